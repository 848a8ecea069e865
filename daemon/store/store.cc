#include "daemon/store/store.h"

#include <cstdlib>

#include "daemon/store/schema.h"
#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr const char* kDatabaseFile = "duet.db";
constexpr const char* kKeyFile = "storage.key";

Descriptor LockFolder(const Path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error))
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  if (error) throw SystemError("cannot make the state folder {}: {}", folder.string(), error.message());
  return LockFile(folder / "lock", "the state folder " + folder.string());
}

// Opened read-only, since closing a connection that can write would fold the write-ahead log into the file.
bool HasTables(const Path& path) {
  if (!std::filesystem::exists(path)) return false;
  Database database(path, Database::Access::kRead);
  if (database.Number("SELECT count(*) FROM sqlite_schema") == 0) return false;
  CheckFormat(database);
  return true;
}

Path KeyFileOf(const Path& folder, const Path& configured) {
  if (!configured.empty()) return configured;
  const char* credentials = secure_getenv("CREDENTIALS_DIRECTORY");
  const bool supplied = credentials != nullptr && std::filesystem::exists(Path(credentials) / kKeyFile);
  return (supplied ? Path(credentials) : folder) / kKeyFile;
}

Digest MarkOf(const Vault& vault) { return Hasher("duet storage key mark", vault.hash_key()).Finish(); }

// Under another key, every pool and epoch would be taken for damaged and deleted.
bool CheckedFormat(const Path& folder, const Path& key_file) {
  const bool format = HasTables(folder / kDatabaseFile);
  if (!std::filesystem::exists(key_file)) {
    if (!format) return format;
    throw SystemError(
        "{} is missing, and the stored results and keys need it; if it is lost, move {} away to start anew",
        key_file.string(), folder.string());
  }
  const Digest mark = MarkOf(Vault(key_file));
  if (format && Database(folder / kDatabaseFile, Database::Access::kRead)
                             .Number("SELECT count(*) FROM storage_key WHERE mark != ?", Bytes(mark)) > 0) {
    throw SystemError("{} is not the storage key that the state folder was written with", key_file.string());
  }
  return format;
}

Database OpenDatabase(const Path& folder, const Path& key_file) {
  const Path path = folder / kDatabaseFile;
  const bool has_tables = CheckedFormat(folder, key_file);
  if (!std::filesystem::exists(key_file)) {
    Vault::CreateKeyFile(key_file);
  }
  // SQLite gives its other files this one's mode.
  if (!std::filesystem::exists(path)) WriteFileAtomically(path, "", kPrivateFile);
  Database database(path, Database::Access::kWrite);
  database.RunScript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864");
  if (!has_tables) CreateTables(database);
  Migrate(database);
  return database;
}

}  // namespace

void Store::Check(const Path& folder, const Path& key_file) { CheckedFormat(folder, KeyFileOf(folder, key_file)); }

Store::Store(const Path& folder, const Path& key_file)
    : folder_(folder),
      lock_(LockFolder(folder)),
      database_(OpenDatabase(folder, KeyFileOf(folder, key_file))),
      vault_(KeyFileOf(folder, key_file)),
      lookups_(folder / kDatabaseFile),
      bulk_reads_(folder / kDatabaseFile),
      writer_(database_) {
  writer_.Apply([mark = MarkOf(vault_)](Database& database) {
    database.Run("INSERT INTO storage_key SELECT ? WHERE NOT EXISTS (SELECT * FROM storage_key)", Bytes(mark));
  });
}

}  // namespace duet
