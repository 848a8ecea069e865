// The one thread that writes the database. Changes apply in order, and those that arrive together share a commit.
//
// The write-ahead log keeps old versions of pages, so it is emptied after a commit that deletes a secret. While a
// reader such as a backup prevents that, it is tried again every second.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "daemon/store/database.h"
#include "daemon/store/disk_reserve.h"
#include "engine/base/errors.h"
#include "engine/base/mutex.h"

namespace duet {

enum class Durability : std::uint8_t {
  kWritten,    // Survives the daemon's crash.
  kSynced,     // Survives the machine's.
  kEssential,  // The same, and on a full disk it may use the standing reserve.
};

class Writer {
 public:
  // If a shared commit fails, each change is run again alone.
  using Change = std::function<void(Database&)>;
  // Runs on the writer's thread, so it must not wait for another change.
  using Done = std::function<void(const std::optional<Error>& failure)>;

  Writer(Database& database, StandingReserve& reserve);
  // Finishes what is queued.
  ~Writer();

  void Post(Change change, Durability durability, Done done);
  // Waits until the change is synced, and throws if it failed.
  void Apply(Change change, Durability durability = Durability::kSynced);
  // Gives back the space of the write-ahead log, or arranges to if a reader is in the way.
  void EmptyLog();

 private:
  struct Entry {
    Change change;
    Durability durability;
    Done done;
  };

  void Work();
  std::optional<Error> Commit(std::span<const Entry> entries);
  // After its batch has failed.
  std::optional<Error> CommitAgain(const Entry& entry, std::optional<Error> failure, bool was_alone);
  void EmptyLogIfDue();

  Database& database_;
  StandingReserve& reserve_;

  // Used by the writer's thread alone.
  std::optional<Durability> durability_;  // What the connection is set to.
  bool must_empty_log_ = true;            // True at first, since a crash may have come before it was emptied.
  Clock::time_point next_emptying_;

  Mutex mutex_;
  std::condition_variable posted_;
  std::vector<Entry> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace duet
