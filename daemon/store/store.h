// The state folder: its lock, its key and its database.
#pragma once

#include <chrono>
#include <cstdint>

#include "daemon/store/database.h"
#include "daemon/store/origin.h"
#include "daemon/store/vault.h"
#include "daemon/store/writer.h"
#include "engine/base/mutex.h"

namespace duet {

inline constexpr const char* kDatabaseFile = "duet.db";
inline constexpr const char* kKeysFolder = "keys";
inline constexpr const char* kPoolsFolder = "pools";
inline constexpr const char* kStorageKeyFile = "storage.key";

using Timestamp = std::chrono::sys_time<Milliseconds>;
inline Timestamp Now() { return std::chrono::floor<Milliseconds>(std::chrono::system_clock::now()); }
inline std::int64_t StoredTime(Timestamp time) { return time.time_since_epoch().count(); }
inline Timestamp TimeIn(const Rows& row, int column) { return Timestamp(Milliseconds(row.Integer(column))); }

// A connection for reading, shared between threads.
class Reader {
 public:
  explicit Reader(const Path& path) : database_(path, Database::Access::kRead) {}

  auto operator()(auto read) {
    const Lock lock(mutex_);
    return read(database_);
  }

 private:
  Mutex mutex_;
  Database database_ ABSL_GUARDED_BY(mutex_);
};

class Store {
 public:
  // Makes the folder if it is new. Throws, changing nothing, if another daemon has it or Check would.
  // With no `key_file`, the key is the systemd credential storage.key if there is one, and else in the folder.
  explicit Store(const Path& folder, const Path& key_file = {});

  // Throws for a database that is lost, empty, foreign or of another format, and for a missing or wrong key.
  static void Check(const Path& folder, const Path& key_file);

  const Path& folder() const { return folder_; }
  const Vault& vault() const { return vault_; }
  Writer& writer() { return writer_; }
  // Applies a change that deletes something, even on a full disk, and gives the space back to the file system.
  void Erase(const Writer::Change& change);
  // The daemon calls this once it has started, and then now and again.
  void RestoreReserve() { reserve_.Restore(); }
  // There are two readers, so that a job's lookup never waits behind a large program or result.
  Reader& lookups() { return lookups_; }
  Reader& bulk_reads() { return bulk_reads_; }

 private:
  Path folder_;
  Descriptor lock_;
  StandingReserve reserve_;
  Database database_;
  Vault vault_;
  Reader lookups_;
  Reader bulk_reads_;
  Writer writer_;
  Origin origin_;
};

}  // namespace duet
