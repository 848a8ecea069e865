#include "daemon/store/store.h"

#include <cstdlib>
#include <optional>

#include "daemon/store/schema.h"
#include "daemon/system/copies.h"
#include "engine/base/errors.h"

namespace duet {
namespace {

Descriptor LockFolder(const Path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error))
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  if (error) throw SystemError("cannot make the state folder {}: {}", folder.string(), error.message());
  return LockFile(folder / "lock", "the state folder " + folder.string());
}

Path KeyFileOf(const Path& folder, const Path& configured) {
  if (!configured.empty()) return configured;
  const char* credentials = secure_getenv("CREDENTIALS_DIRECTORY");
  const bool supplied = credentials != nullptr && std::filesystem::exists(Path(credentials) / kStorageKeyFile);
  return (supplied ? Path(credentials) : folder) / kStorageKeyFile;
}

Digest MarkOf(const Vault& vault) { return Hasher("duet storage key mark", vault.hash_key()).Finish(); }

// Nothing for a folder that has never had one. To start anew without a word would forget quotas and used job ids.
std::optional<Database> OpenStored(const Path& folder) {
  const Path path = folder / kDatabaseFile;
  if (std::filesystem::exists(path)) return OpenToRead(path);
  for (const Path& trace : {Path(path.string() + "-wal"), folder / kKeysFolder, folder / kPoolsFolder}) {
    if (!std::filesystem::exists(trace)) continue;
    throw SystemError("{} is missing, though its folder has been used; restore a backup, or move {} away to start anew",
                      path.string(), folder.string());
  }
  return std::nullopt;
}

// Under another key, every pool and epoch would be taken for damaged and deleted.
void CheckState(const Path& folder, const Path& key_file) {
  std::optional<Database> database = OpenStored(folder);
  if (!std::filesystem::exists(key_file)) {
    if (!database) return;
    throw SystemError(
        "{} is missing, and the stored results and keys need it; if it is lost, move {} away to start anew",
        key_file.string(), folder.string());
  }
  const Digest mark = MarkOf(Vault(key_file));
  if (database && database->Number("SELECT count(*) FROM storage_key WHERE mark != ?", Bytes(mark)) > 0)
    throw SystemError("{} is not the storage key that the state folder was written with", key_file.string());
}

// It gets its name only when it has its tables, so no crash leaves an empty one. SQLite gives its other files this
// one's mode.
void CreateDatabase(const Path& path) {
  MakePrivateFileAtomically(path, [](const Path& empty) {
    Database database(empty, Database::Access::kWrite);
    database.RunScript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY");
    CreateTables(database);
  });
}

bool CanShrink(Database& database) { return database.Number("PRAGMA auto_vacuum") != 0; }

// The first release made databases that cannot. Changing that takes room for two copies, so a start that lacks it goes
// on, and the next one tries again.
void LetShrink(Database& database) {
  try {
    database.RunScript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
  } catch (const SystemError&) {
    database.EmptyLog({});
  }
}

Database OpenDatabase(const Path& folder, const Path& key_file) {
  const Path path = folder / kDatabaseFile;
  CheckState(folder, key_file);
  if (!std::filesystem::exists(key_file)) Vault::CreateKeyFile(key_file);
  if (!std::filesystem::exists(path)) CreateDatabase(path);
  Database database(path, Database::Access::kWrite);
  // The change to WAL mode is one write. A journal for it, left by a crash, would stop the next start's read-only
  // check.
  if (database.Number("SELECT journal_mode != 'wal' FROM pragma_journal_mode") != 0)
    database.RunScript("PRAGMA journal_mode = MEMORY");
  database.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; "
      "PRAGMA journal_size_limit = 67108864");
  Migrate(database);
  if (!CanShrink(database)) LetShrink(database);
  return database;
}

}  // namespace

void Store::Check(const Path& folder, const Path& key_file) { CheckState(folder, KeyFileOf(folder, key_file)); }

Store::Store(const Path& folder, const Path& key_file)
    : folder_(folder),
      lock_(LockFolder(folder)),
      reserve_(folder),
      database_(OpenDatabase(folder, KeyFileOf(folder, key_file))),
      vault_(KeyFileOf(folder, key_file)),
      lookups_(folder / kDatabaseFile),
      bulk_reads_(folder / kDatabaseFile),
      writer_(database_, reserve_),
      origin_(folder / kDatabaseFile, writer_) {
  for (const char* name : {kKeysFolder, kPoolsFolder}) MakeFolderThatBackupsSkip(folder / name);
  writer_.Apply([mark = MarkOf(vault_)](Database& database) {
    database.Run("INSERT INTO storage_key SELECT ? WHERE NOT EXISTS (SELECT * FROM storage_key)", Bytes(mark));
  });
}

// Overwriting what is deleted takes as much room in the log as it frees. Where that is lacking, the freed pages are
// left as they are, and then all cut off the file.
void Store::Erase(const Writer::Change& change) {
  constexpr const char* kOverwriteDeleted = "PRAGMA secure_delete = ON";
  constexpr std::int64_t kPagesWorthGivingBack = 256;
  std::int64_t free_pages = 0;
  const auto count_free = [&](Database& database) {
    free_pages = CanShrink(database) ? database.Number("PRAGMA freelist_count") : 0;
  };
  try {
    writer_.Apply(
        [&](Database& database) {
          change(database);
          count_free(database);
        },
        Durability::kEssential);
    if (free_pages < kPagesWorthGivingBack) return;
  } catch (const Error& error) {
    if (error.code() != Code::kSystem) throw;
    writer_.Apply(
        [&](Database& database) {
          if (!CanShrink(database)) throw Error(error);
          database.RunScript("PRAGMA secure_delete = FAST");
          try {
            change(database);
          } catch (const std::exception&) {
            database.RunScript(kOverwriteDeleted);
            throw;
          }
          database.RunScript(kOverwriteDeleted);
          count_free(database);
        },
        Durability::kEssential);
  }
  // In small steps, which the reserve can hold, and between which jobs' commits get in.
  while (free_pages > 0) {
    writer_.Apply(
        [&](Database& database) {
          database.RunScript("PRAGMA incremental_vacuum(512)");
          count_free(database);
        },
        Durability::kEssential);
  }
  writer_.EmptyLog();
}

}  // namespace duet
