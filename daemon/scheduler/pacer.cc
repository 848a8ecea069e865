#include "daemon/scheduler/pacer.h"

#include <algorithm>

namespace duet {
namespace {

// Well within the shortest link.stall_timeout.
constexpr Milliseconds kLongestPause(500);
// In all, since a long job may be waiting for the block's lane.
constexpr std::chrono::seconds kPausesPerBlock(2);
// Time that was not used may be made up, so that waking late does not lower the rate.
constexpr Milliseconds kLongestBurst(20);
// Bytes are paid for after they are sent, so this is what a lane can put in the link's queues at once.
constexpr std::size_t kLargestPiece = 64 * kKiB;
constexpr std::chrono::seconds kQuietAfter(2);

}  // namespace

void Pacer::BeginShortJob() {
  const Lock lock(mutex_);
  ++jobs_begun_;
  quiet_from_ = Clock::now() + kQuietAfter;
}

void Pacer::EndShortJob() {
  const Lock lock(mutex_);
  ++jobs_ended_;
  changed_.notify_all();
}

Priority Pacer::priority() {
  const Lock lock(mutex_);
  return Clock::now() < quiet_from_ ? Priority::kIdle : Priority::kLow;
}

void Pacer::Stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

// Jobs that begin during the pause do not lengthen it.
void Pacer::AwaitShortJobs(Clock::duration most) {
  Lock lock(mutex_);
  changed_.wait_for(lock, most, [&, begun = jobs_begun_] {
    mutex_.AssumeHeld();
    return stopping_ || jobs_ended_ >= begun;
  });
}

void Pacer::AwaitBandwidth() {
  Lock lock(mutex_);
  if (const Clock::time_point until = paid_until_; until > Clock::now())
    changed_.wait_until(lock, until, [&] {
      mutex_.AssumeHeld();
      return stopping_;
    });
}

void Pacer::Charge(std::uint64_t bytes, std::uint64_t bits_per_second) {
  if (bits_per_second == 0) return;
  const Lock lock(mutex_);
  paid_until_ = std::max(paid_until_, Clock::now() - kLongestBurst) +
                std::chrono::nanoseconds(bytes * 8'000'000'000 / bits_per_second);
}

void PacedChannel::GiveWay() {
  if (paused_ >= kPausesPerBlock) return;
  const Clock::time_point start = Clock::now();
  pacer_.AwaitShortJobs(kLongestPause);
  paused_ += Clock::now() - start;
}

void PacedChannel::WriteOrRead(Bytes& out, MutableBytes& in) {
  const std::size_t most = bits_per_second_ == 0 ? out.size() : kLargestPiece;
  const bool receiving = !in.empty();
  do {
    if (!out.empty()) pacer_.AwaitBandwidth();
    GiveWay();
    const std::size_t size = std::min(out.size(), most);
    Bytes left = out.first(size);
    lane_.WriteOrRead(left, in);
    out = out.subspan(size - left.size());
    pacer_.Charge(size - left.size(), bits_per_second_);
  } while (!out.empty() && !(receiving && in.empty()));
}

}  // namespace duet
