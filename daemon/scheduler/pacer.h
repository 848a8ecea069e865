// Holds back one peer's refills: to their bandwidth limit, and while a short job is running, so that it has the link,
// the cores and the disk to itself. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>

#include "daemon/system/background.h"
#include "daemon/system/descriptor.h"
#include "engine/base/mutex.h"
#include "engine/channel/channel.h"

namespace duet {

class Pacer {
 public:
  void BeginShortJob();
  void EndShortJob();
  // For a refill that starts now: idle while short jobs keep coming.
  Priority priority();
  // Ends every wait, now and later.
  void Stop();

 private:
  friend class PacedChannel;

  void AwaitShortJobs(Clock::duration most);
  void AwaitBandwidth();
  void Charge(std::uint64_t bytes, std::uint64_t bits_per_second);
  Mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t jobs_begun_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t jobs_ended_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point quiet_from_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point paid_until_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
};

// A refill's view of its lane. It holds no bytes back, since the peer would wait for them through a pause.
class PacedChannel final : public Channel {
 public:
  // A rate of zero is no limit.
  PacedChannel(Channel& lane, Pacer& pacer, std::uint64_t bits_per_second)
      : lane_(lane), pacer_(pacer), bits_per_second_(bits_per_second) {}

  // Also for the refill's other small steps.
  void GiveWay();

  void Flush() override { lane_.Flush(); }
  void WriteOrRead(Bytes& out, MutableBytes& in) override;
  Channel& Urgent() override { return lane_; }

 private:
  void Write(Bytes bytes) override { WriteAndRead(bytes, {}); }

  Channel& lane_;
  Pacer& pacer_;
  std::uint64_t bits_per_second_;
  Clock::duration paused_{};
};

}  // namespace duet
