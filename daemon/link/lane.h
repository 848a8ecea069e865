// A Channel over a stream of its own. While the stream has no connection, calls wait for the next one.
//
// One thread at a time moves a lane's bytes. The calls from Interrupt on are thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>
#include <memory>
#include <string>

#include "daemon/link/handshake.h"
#include "daemon/link/resumable_stream.h"
#include "engine/base/secret.h"
#include "engine/channel/channel.h"

namespace duet {

// A lane waits rather than send more than this past the peer's last acknowledgement.
inline constexpr std::uint64_t kMostUnacknowledged = 4 * kBytesPerAcknowledgement;

inline constexpr std::chrono::seconds kPatienceWithCheck(10);

class Lane final : public Channel {
 public:
  Lane(const Digest& id, std::shared_ptr<Event> attention) : id_(id), stream_(std::move(attention)) {}

  // A secret that the two ends share with no other lane.
  const Digest& id() const { return id_; }

  void Flush() override;
  void WriteOrRead(Bytes& out, MutableBytes& in) override;

  void BeginCheck() noexcept override;
  void EndCheck() noexcept override;

  // Messages frame a task and are not part of its Traffic. An idle lane may wait for its next order without a limit.
  enum class Waiting : std::uint8_t { kBusy, kIdle };
  void SendMessage(const WireMessage& message);
  void ReceiveMessage(WireMessage& message, Waiting waiting);

  // A lane is fit for another task only once both sides have said that they ended this one.
  void SendEnd();
  void ReceiveEnd();

  // While one of these lives, its thread runs a task on the lane, and the CPU time of that thread counts as progress.
  class InTask {
   public:
    explicit InTask(Lane& lane);
    InTask(const InTask&) = delete;
    ~InTask();

   private:
    Lane& lane_;
  };

  // While one of these lives, the lane's task is part of a job on several lanes, and may be waiting for another of
  // them. The peer then does not take it for stuck while any other lane is active.
  class RelyingOnOthers {
   public:
    explicit RelyingOnOthers(Lane& lane) : lane_(lane) { lane_.relies_on_others_ = true; }
    RelyingOnOthers(const RelyingOnOthers&) = delete;
    ~RelyingOnOthers() { lane_.relies_on_others_ = false; }

   private:
    Lane& lane_;
  };

  // Makes every call that moves bytes, now and later, throw LinkLost, here and at the peer.
  void Interrupt(const std::string& reason = "the lane was closed") { stream_.Close(reason); }
  // The same, once a check that is under way has ended or has had kPatienceWithCheck.
  void InterruptAfterCheck();
  bool interrupted() const { return stream_.closed(); }
  // The connection is the lane's last. Calls throw LinkLost once it ends, or is silent for `patience`.
  void ExpectNoResumption(Milliseconds patience);

  ResumableStream& stream() { return stream_; }
  // Whether a task waits for bytes or for room. One that only waits for an order does not count.
  bool holds_up_task() const { return holds_up_task_; }
  bool awaits_bytes() const { return awaits_bytes_; }
  bool in_task() const { return in_task_; }
  bool relies_on_others() const { return relies_on_others_; }
  // The CPU time of the task's thread so far, or zero outside a task.
  std::chrono::nanoseconds TaskCpuTime() const;
  // Whether nothing would be lost with the lane: it has no task, and the peer has all that was sent.
  bool IsAtRest() const;

 private:
  void Write(Bytes bytes) override;

  void WriteGathered();
  bool HasRoom() const { return stream_.unacknowledged() + kSendBatch <= kMostUnacknowledged; }
  void CheckInterrupt();
  bool Spin(std::span<pollfd> entries);
  void Await(bool reading, Waiting waiting);

  const Digest id_;
  ResumableStream stream_;
  SecretBytes gathered_;           // Small writes, until they are worth a record.
  std::uint64_t spin_credit_ = 0;  // In bytes.

  std::atomic<bool> in_check_ = false;
  std::atomic<Clock::time_point> interrupt_at_ = kNever;
  std::atomic<Milliseconds> last_patience_{};  // Zero until ExpectNoResumption.
  std::atomic<bool> holds_up_task_ = false;
  std::atomic<bool> awaits_bytes_ = false;
  std::atomic<bool> in_task_ = false;
  std::atomic<bool> relies_on_others_ = false;
  std::atomic<clockid_t> task_clock_{};
  std::atomic<std::uint64_t> received_at_rest_ = 0;  // Any byte past these is part of a task.
};

}  // namespace duet
