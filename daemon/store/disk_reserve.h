// Room on the disk that is set aside for later, so that the database can still be written when the disk has filled up.
// It is held as blocks past the end of an empty file, which copies and backups do not see. A file system that cannot
// allocate ahead holds nothing, and then only its free space is checked.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "daemon/system/files.h"
#include "engine/base/errors.h"
#include "engine/base/mutex.h"

namespace duet {

// For starting, for the ends of jobs, and for deleting.
inline constexpr std::uint64_t kStandingReserve = 16 * kMiB;
// With less than this free beside the reserve, the disk counts as full.
inline constexpr std::uint64_t kLeastFreeSpace = 4 * kMiB;

// Outlasts the daemon. Thread-safe.
class StandingReserve {
 public:
  // It starts released, which leaves room for the start.
  explicit StandingReserve(const Path& state_folder);

  // Takes as much as the disk has, up to kStandingReserve.
  void Restore();
  // Releases it for as long as `work` runs.
  void Lend(const std::function<void()>& work);

 private:
  void Release() const;

  const Path path_;
  Mutex mutex_;  // Keeps Restore from taking back what is lent.
};

// Room for one result, until this is destroyed.
class ResultRoom {
 public:
  // Throws LimitPassed if the disk lacks it.
  ResultRoom(const Path& state_folder, std::uint64_t bytes);

 private:
  Descriptor file_;
};

// Why the disk cannot take a new job with a result of that size, if it cannot.
std::optional<Error> LackOfDisk(const Path& state_folder, std::uint64_t result_bytes = 0);

}  // namespace duet
