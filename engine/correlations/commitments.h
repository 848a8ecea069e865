// Commitments, coin tosses and guarded comparisons (Keller, Orsini, Scholl 2016, Protocols 2 and 3). Malicious.
//
// A commitment is a hash of the task's label, who commits, a counter, the value and 256 random bits. Both sides send
// theirs, and then both open. A coin toss does that to two seeds. A comparison is:
//
//   follower -> leader   a byte: it is ready
//   leader -> follower   a byte, once it has entered its guard; the follower then enters its own
//   both                 commit to, and open, their values
//
// So the leader orders the comparisons, among those that are ready on both sides.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "engine/channel/channel.h"
#include "engine/correlations/keys.h"
#include "engine/crypto/random.h"

namespace duet {

// The directions of the streams that label commitments and checks, in a generator and in a job. OTs use 0 and 1.
inline constexpr std::uint64_t kGeneratorsLabels = 2;
inline constexpr std::uint64_t kJobsLabels = 3;

// One task's commitments under one label. Both sides make the same calls.
class Commitments {
 public:
  // The bytes that each side sends for a coin toss, and for a comparison.
  static constexpr std::uint64_t kTossBytes = 2 * sizeof(Digest) + sizeof(Block);
  static constexpr std::uint64_t ComparisonBytes(std::uint64_t values) {
    return 1 + 2 * sizeof(Digest) + values * sizeof(Block);
  }

  Commitments(Channel& peer, const TaskKeys& task_keys, StreamId label)
      : peer_(peer), task_keys_(task_keys), label_(label.Consume()) {}

  Channel& peer() const { return peer_; }
  const TaskKeys& task_keys() const { return task_keys_; }

  // Returns a stream that neither side could foresee or steer. `opening` is called before the peer can know it.
  Prg TossCoins(const std::function<void()>& opening = [] {});
  // Exchanges values that depend on the keys, one such exchange at a time. `agree` is given the peer's.
  void Compare(Elements values, const std::function<bool(SecretElements theirs)>& agree, std::string_view otherwise);

 private:
  Digest Commitment(bool of_leader, Bytes opening) const;
  // Returns the peer's values. `opening` is called before this side's values are sent.
  SecretElements CommitAndOpen(Channel& peer, Elements values, const std::function<void()>& opening);

  Channel& peer_;
  const TaskKeys task_keys_;
  const StreamId::Parameters label_;
  std::uint64_t commitments_ = 0;
};

// A toss that a cheater could walk away from once it has seen the coins, and so have a free try. The keys are lost if
// that happens before it is Answered.
//
// A cancellation waits while this lives, so that an honest side is not taken for a cheater. It must live until the
// peer has sent something after its own verdict.
class ChallengeToss {
 public:
  explicit ChallengeToss(Commitments& commitments);
  ChallengeToss(const ChallengeToss&) = delete;
  ~ChallengeToss();

  Prg Toss() {
    return commitments_.TossCoins([this] { guard_.Opening(); });
  }
  void Answered() { guard_.Passed(); }

 private:
  Commitments& commitments_;
  Guard& guard_ = commitments_.task_keys().guard;
};

}  // namespace duet
