// A copy of the database, which can be made while a daemon is writing it.
#pragma once

#include "daemon/system/files.h"

namespace duet {

// `file` is replaced only by a copy that has been read back, found sound, and synced. It is private to the caller.
void BackUpDatabase(const Path& state_folder, const Path& file);

}  // namespace duet
