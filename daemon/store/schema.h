// The database's tables, and the steps from each released format to the next.
#pragma once

#include "daemon/store/database.h"

namespace duet {

// Throws, changing nothing, unless the file is Duet's database, in a format that this release reads.
Database OpenToRead(const Path& file);
// In an empty database, in the first released format.
void CreateTables(Database& database);
// Brings it to this release's format. Each step is one commit.
void Migrate(Database& database);

}  // namespace duet
