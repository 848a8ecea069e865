// What the system offers for telling a file from a copy of it, and for asking that none be made.
#pragma once

#include <string>

#include "daemon/system/files.h"

namespace duet {

// The inode's number and, where the file system keeps it, its time of birth. They outlast a reboot, a rename and any
// write, and no copy is given both. Empty if there is no such file.
std::string InodeOf(const Path& path);
// When the file's contents, owner or mode last changed. Unlike the time of modification, no program can set it.
std::string ChangeTimeOf(const Path& path);
// Empty if the system has none.
std::string MachineId();

inline constexpr const char* kBackupTagFile = "CACHEDIR.TAG";
// Makes the folder if it is missing, and gives it that file and, where the file system has it, the nodump attribute.
void MakeFolderThatBackupsSkip(const Path& folder);

}  // namespace duet
