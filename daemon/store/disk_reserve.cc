#include "daemon/store/disk_reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "engine/base/text.h"

namespace duet {
namespace {

// A result goes to the write-ahead log, and from there to the database.
std::uint64_t RoomFor(std::uint64_t result_bytes) { return 2 * result_bytes; }

// Returns false only if the disk is full.
bool Allocate(const Descriptor& file, std::uint64_t from, std::uint64_t bytes) {
  return fallocate(file.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from), static_cast<off_t>(bytes)) == 0 ||
         (errno != ENOSPC && errno != EDQUOT);
}

Error NoRoomForResult(const Path& state_folder, std::uint64_t result_bytes) {
  return LimitPassed("storing the result needs {} of the state folder's disk, which has {} free",
                     FormatSize(RoomFor(result_bytes)), FormatSize(FreeSpaceAt(state_folder)));
}

}  // namespace

StandingReserve::StandingReserve(const Path& state_folder) : path_(state_folder / "reserve") { Release(); }

void StandingReserve::Restore() {
  constexpr std::uint64_t kStep = 256 * kKiB;
  constexpr std::uint64_t kBytesPerBlock = 512;
  const Lock lock(mutex_);
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivateFile));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || status.st_blocks * kBytesPerBlock >= kStandingReserve) return;
  for (std::uint64_t held = 0; held < kStandingReserve && Allocate(file, held, kStep);) held += kStep;
}

void StandingReserve::Lend(const std::function<void()>& work) {
  Lock lock(mutex_);
  Release();
  work();
  lock.Release();
  Restore();
}

void StandingReserve::Release() const { [[maybe_unused]] const int failed = truncate(path_.c_str(), 0); }

ResultRoom::ResultRoom(const Path& state_folder, std::uint64_t bytes)
    : file_(open(state_folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kPrivateFile)) {
  if (FreeSpaceAt(state_folder) >= RoomFor(bytes) && Allocate(file_, 0, RoomFor(bytes))) return;
  file_ = Descriptor();
  throw NoRoomForResult(state_folder, bytes);
}

std::optional<Error> LackOfDisk(const Path& state_folder, std::uint64_t result_bytes) {
  const std::uint64_t free = FreeSpaceAt(state_folder);
  if (free < kLeastFreeSpace) {
    return LimitPassed("the state folder's disk is full, with {} free, so no job can start; delete jobs or other files",
                       FormatSize(free));
  }
  return free < RoomFor(result_bytes) ? std::optional(NoRoomForResult(state_folder, result_bytes)) : std::nullopt;
}

}  // namespace duet
