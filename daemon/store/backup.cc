#include "daemon/store/backup.h"

#include "daemon/store/schema.h"
#include "daemon/store/store.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// However the copy is restored, its keys and pools then count as copied.
void ForgetOrigin(const Path& copy) {
  Database database(copy, Database::Access::kWrite);
  if (database.Number("SELECT count(*) FROM sqlite_schema WHERE name = 'origin'") > 0)
    database.RunScript("PRAGMA journal_mode = OFF; DELETE FROM origin");
}

void CheckSound(const Path& copy) {
  Database database = OpenToRead(copy);
  Rows verdict = database.Query("PRAGMA integrity_check(1)");
  if (!verdict.Next() || verdict.Text(0) != "ok")
    throw SystemError("the database is damaged: {}", Printable(verdict.Text(0)));
  if (Rows orphan = database.Query("PRAGMA foreign_key_check"); orphan.Next())
    throw SystemError("the database is damaged: a row of {} belongs to none of {}", orphan.Text(0), orphan.Text(2));
}

}  // namespace

void BackUpDatabase(const Path& state_folder, const Path& file) {
  Database database = OpenToRead(state_folder / kDatabaseFile);
  MakePrivateFileAtomically(file, [&](const Path& copy) {
    try {
      database.Run("VACUUM INTO ?", copy.native());
    } catch (const SystemError& error) {
      throw SystemError("cannot copy {}", error.what());
    }
    ForgetOrigin(copy);
    CheckSound(copy);
  });
}

}  // namespace duet
