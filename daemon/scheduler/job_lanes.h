// The lanes on which one running job runs its shards. Thread-safe.
//
// As the job starts, the leader orders some idle lanes to take its seats. When the job first has shards to run, the
// leader says on the job's own lane how many seats are taken. Those lanes stay until the job ends, and any others
// leave.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "daemon/link/lane.h"
#include "engine/base/mutex.h"
#include "engine/runtime/shard_lanes.h"

namespace duet {

class JobLanes final : public ShardLanes {
 public:
  // Only the job's thread uses `own`, and not after End.
  JobLanes(Lane& own, bool leads) : own_(own), leads_(leads) {}

  // For the leader: so many seats have been ordered, or will be; and one of those will stay empty.
  void Expect(std::size_t seats);
  void GiveUpSeat();

  // For a lane's thread. Sit returns false if there is no such seat, or it is taken. Serve then runs the seat's shards
  // until it may leave, and throws LinkLost if the job has failed.
  bool Sit(std::size_t seat, Lane& lane);
  void Serve(std::size_t seat);

  // For the job's thread.
  std::span<Channel* const> Agree() override;
  void Run(std::size_t count, const std::function<void(std::size_t)>& shard) override;
  // The bytes of all the lanes, and the flights of the one that had most.
  Traffic TakeTraffic();
  enum class Ending : std::uint8_t { kSucceeded, kFailed };
  void End(Ending ending);

 private:
  struct Seat {
    Lane* lane = nullptr;
    const std::function<void(std::size_t)>* shard = nullptr;  // Until it has run.
    std::condition_variable has_work;
  };

  std::size_t AwaitSeats();
  std::size_t SeatsTaken() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Lane& own_;
  const bool leads_;
  std::optional<std::vector<Channel*>> agreed_;

  Mutex mutex_;
  std::condition_variable changed_;
  std::array<Seat, kMostShards> seats_ ABSL_GUARDED_BY(mutex_);
  std::size_t awaited_ ABSL_GUARDED_BY(mutex_) = 0;            // Seats.
  std::size_t staying_ ABSL_GUARDED_BY(mutex_) = kMostShards;  // Seats.
  std::size_t running_ ABSL_GUARDED_BY(mutex_) = 0;            // Shards.
  std::exception_ptr failure_ ABSL_GUARDED_BY(mutex_);
  std::optional<Ending> ending_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
