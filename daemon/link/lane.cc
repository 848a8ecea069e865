#include "daemon/link/lane.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/scope_exit.h"

namespace duet {
namespace {

constexpr std::size_t kSmallWrite = 4 * kKiB;
constexpr std::chrono::nanoseconds kSpinPerByte(1);
constexpr std::chrono::microseconds kLongestSpin(500);
constexpr std::array<std::uint8_t, 1> kEndOfTask = {0xe7};

}  // namespace

Lane::InTask::InTask(Lane& lane) : lane_(lane) {
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  lane_.task_clock_ = clock;
  lane_.in_task_ = true;
}

Lane::InTask::~InTask() {
  lane_.received_at_rest_ = lane_.stream_.received();
  lane_.in_task_ = false;
}

void Lane::SendMessage(const WireMessage& message) {
  spin_credit_ = kLongestSpin / kSpinPerByte;  // A task's first exchanges are small, and quick if the peer is near.
  WriteAndRead(AsBytes(Frame(message)), {});
}

void Lane::ReceiveMessage(WireMessage& message, Waiting waiting) {
  Flush();
  std::string body;
  for (CheckInterrupt(); !stream_.ReadFrame(body); stream_.Flush()) Await(true, waiting);
  ParseFrame(body, message);
}

void Lane::SendEnd() { WriteAndRead(kEndOfTask, {}); }

void Lane::ReceiveEnd() {
  std::array<std::uint8_t, 1> mark{};
  WriteAndRead({}, mark);
  if (mark != kEndOfTask) throw PeerMisbehaved("the peer sent more than its part of the task");
}

void Lane::ExpectNoResumption(Milliseconds patience) {
  last_patience_ = patience;
  stream_.NoteChange();
}

std::chrono::nanoseconds Lane::TaskCpuTime() const {
  timespec time{};
  if (!in_task_ || clock_gettime(task_clock_, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool Lane::IsAtRest() const {
  return !in_task_ && stream_.received() == received_at_rest_ && stream_.unacknowledged() == 0;
}

void Lane::Write(Bytes bytes) {
  CheckInterrupt();
  if (bytes.size() >= kSendBatch || !HasRoom()) {
    WriteAndRead(bytes, {});
    return;
  }
  if (bytes.size() < kSmallWrite) {
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
    if (gathered_.size() < 3 * kSmallWrite) return;
    bytes = {};
  }
  WriteGathered();
  stream_.Write(bytes);
  if (stream_.unsent() >= kSendBatch) Flush();
}

void Lane::Flush() {
  WriteGathered();
  while (stream_.unsent() > 0) {
    CheckInterrupt();
    spin_credit_ += stream_.Flush();
    if (stream_.unsent() > 0) Await(false, Waiting::kBusy);
  }
}

void Lane::WriteOrRead(Bytes& out, MutableBytes& in) {
  WriteGathered();
  const bool sending = !out.empty();
  const bool receiving = !in.empty();
  const auto can_send = [&] { return sending && HasRoom() && stream_.unsent() < kSendBatch; };
  for (;;) {
    CheckInterrupt();
    if (can_send()) {
      const std::size_t size = std::min(out.size(), kSendBatch);
      stream_.Write(out.first(size));
      out = out.subspan(size);
    }
    spin_credit_ += stream_.Flush();
    const std::size_t received = stream_.Read(in);
    spin_credit_ += received;
    in = in.subspan(received);
    if ((sending && out.empty()) || (receiving && in.empty())) return;
    if (!can_send()) Await(receiving, Waiting::kBusy);
  }
}

void Lane::WriteGathered() {
  stream_.Write(gathered_);
  gathered_.clear();
}

// Whichever of this and InterruptAfterCheck comes second sees the other.
void Lane::BeginCheck() noexcept {
  in_check_ = true;
  if (interrupt_at_.load() != kNever) Interrupt();
}

void Lane::EndCheck() noexcept {
  in_check_ = false;
  if (interrupt_at_.load() != kNever) Interrupt();
}

void Lane::InterruptAfterCheck() {
  Clock::time_point unset = kNever;
  interrupt_at_.compare_exchange_strong(unset, Clock::now() + kPatienceWithCheck);
  in_check_ ? stream_.NoteChange() : Interrupt();
}

void Lane::CheckInterrupt() {
  if (const Clock::time_point time = interrupt_at_; time != kNever && Clock::now() >= time) Interrupt();
  if (stream_.closed()) throw LinkLost("{}", stream_.reason());
}

// Going to sleep and being woken can take longer than a nearby peer does, above all in a virtual machine. So a lane
// first polls for a moment, giving way to any thread that has work. It earns that time by moving bytes, which keeps a
// slow link from burning a core.
bool Lane::Spin(std::span<pollfd> entries) {
  const Clock::time_point start = Clock::now();
  const Clock::duration allowed = std::min<Clock::duration>(kSpinPerByte * spin_credit_, kLongestSpin);
  Clock::duration spent{};
  bool ready = false;
  for (; !ready && spent < allowed; spent = Clock::now() - start) {
    std::this_thread::yield();
    ready = Poll(entries, start);
  }
  spin_credit_ = std::max(allowed - spent, Clock::duration()) / kSpinPerByte;
  return ready;
}

void Lane::Await(bool reading, Waiting waiting) {
  ResumableStream::Watch watch = stream_.WatchFor(reading);
  const Milliseconds patience = last_patience_;
  const bool is_last = patience != Milliseconds();
  holds_up_task_ = waiting == Waiting::kBusy;
  awaits_bytes_ = reading;
  const ScopeExit done([&] { holds_up_task_ = awaits_bytes_ = false; });
  CheckInterrupt();
  if (is_last && !watch.connection) throw LinkLost("the peer closed the lane");
  const bool is_ready = waiting == Waiting::kBusy && Spin(watch.entries);
  if (!is_ready && !Poll(watch.entries, is_last ? Clock::now() + patience : interrupt_at_.load()) && is_last)
    throw LinkLost("the peer closed the lane");
  if (watch.entries[1].revents != 0) stream_.ClearChange();
  CheckInterrupt();
}

}  // namespace duet
