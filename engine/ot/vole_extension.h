// VOLEs from LPN (Weng, Yang, Katz, Wang 2021), in one direction: mac = key + factor * delta, in the arithmetic that it
// is given. A round takes a base of VOLEs: one for each row of the matrix, one for each tree, whose factor is that
// tree's noise, and two for the check. It is:
//
//   sender -> receiver   the trees of lpn.h; for each, the sum of its leaves' hashes less its base VOLE's key
//
// Hashing makes all 128 bits of a leaf random, and parts it from the delta of the trees' OTs, which need not be that of
// the VOLEs. From the sum the receiver gets the one hash that it lacks, plus the noise times delta. Against a malicious
// peer, before any of the round is used:
//
//   receiver -> sender   a seed for a weight for each leaf; the weighted sum of the noise, under a base VOLE's factor
//   sender -> receiver   a hash of what the receiver's weighted sum of its leaves must then be
//
// Over gf64 that is done with two weights at once, where the paper has one from a larger field. Each column is then its
// leaf plus ten rows of the base, each times a random coefficient: in a binary field, under a matrix of zeros and ones,
// each bit of the factors would be a binary instance with half of the noise. The last columns of a round are the next
// one's base.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>

#include "engine/channel/channel.h"
#include "engine/crypto/random.h"
#include "engine/ot/guard.h"
#include "engine/ot/lpn.h"
#include "engine/ot/ot_hash.h"
#include "engine/ot/vole_arithmetic.h"

namespace duet {

enum class VoleRole : std::uint8_t { kSender, kReceiver };

// What the two roles share. Both sides make the same calls. After an exception an extension gives nothing more.
class VoleExtension {
 public:
  // What a call that starts a round talks through.
  struct Task {
    Channel& peer;
    StreamIds& streams;
    std::uint64_t direction;
    Guard* guard;  // Null if the rounds go unchecked.
    // Fills whole tiles with the rows of correlated OTs, which follow the rule for the lowest bit.
    std::function<void(std::span<Block>)> take_ots;
  };

  // The larger sets would save a sixth of a byte for each VOLE, and take two or four times the OTs to start.
  static constexpr LpnParameters kSet = ParametersOf(FerretSize::kSmall);
  static constexpr std::size_t kBase = kSet.rows + kSet.trees + 2;
  static constexpr std::size_t kOutputs = (kSet.columns() - kBase) / kLeavesPerGroup * kLeavesPerGroup;
  static constexpr std::size_t kTilesPerRound = DivideRoundingUp(kSet.levels(), kBlockBits);
  // More than either side holds at a time.
  static constexpr std::uint64_t kMemory = 8 * kMiB;

  static constexpr std::uint64_t Rounds(std::uint64_t voles) { return DivideRoundingUp(voles, kOutputs); }
  // The bytes that this side sends in a round.
  static constexpr std::uint64_t RoundTraffic(VoleRole role, bool is_checked) {
    if (role == VoleRole::kReceiver) return is_checked ? sizeof(CheckRequest) : 0;
    return (kSet.levels() + kSet.trees) * sizeof(Block) + (is_checked ? sizeof(Digest) : 0);
  }

  virtual ~VoleExtension() = default;

  // Whether no round was cut short or failed its check.
  bool is_ready() const { return is_ready_; }

 protected:
  using Sums = std::array<Block, 2>;  // One for each check of the arithmetic's, and then zeros.
  struct CheckRequest {
    Block seed;
    Sums factors;
  };

  // A VOLE has one or two parts: a key or a MAC, and perhaps a factor. `base` has kBase of each.
  VoleExtension(const VoleArithmetic& arithmetic, const Block& matrix_key, std::initializer_list<Elements> base);

  Block& Base(std::size_t index, std::size_t part = 0) { return base_[index * parts_ + part]; }
  std::span<Block> Group(std::size_t part = 0) {
    return std::span(group_).subspan(part * kLeavesPerGroup, kLeavesPerGroup);
  }
  // Fills each part with that of the next VOLEs.
  void Give(const Task& task, std::initializer_list<MutableElements> parts);

  // Puts the hashes of a group's leaves in Group.
  void HashLeaves(std::size_t column, std::span<const Block> leaves);
  // Grows the trees again, and returns the weighted sums of each part of the noise, each with its base VOLE.
  Secret<std::array<Sums, 2>> WeighNoise(const Block& seed);

  const VoleArithmetic& arithmetic_;
  const Field& field_ = arithmetic_.sums();
  NoiseTrees trees_;

 private:
  // Sets trees_, and checks them.
  virtual void ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) = 0;
  // Puts a group's noise in Group.
  virtual void MakeNoise(std::size_t column, std::span<const Block> leaves) = 0;

  void BeginRound(const Task& task);
  void EncodeGroup(std::size_t column);

  const std::size_t parts_;
  Prg matrix_;
  SecretArray<Block> base_;
  SecretArray<Block> group_;
  std::optional<OtHash> hash_;     // The hash of this round's leaves, once a round has begun.
  std::size_t column_ = kOutputs;  // The next column to hand out.
  bool is_ready_ = true;
};

// Each role starts from kBase VOLEs, and from a key for the matrix that neither side alone chose.
class VoleSender final : public VoleExtension {
 public:
  struct Deltas {
    Block of_voles;
    Block of_ots;
  };

  VoleSender(const VoleArithmetic& arithmetic, const Block& matrix_key, const Deltas& deltas, Elements keys)
      : VoleExtension(arithmetic, matrix_key, {keys}), deltas_(deltas) {}

  void Take(const Task& task, MutableElements keys) { Give(task, {keys}); }

 private:
  void ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) override;
  void MakeNoise(std::size_t column, std::span<const Block> leaves) override { HashLeaves(column, leaves); }

  const Secret<Deltas> deltas_;
};

class VoleReceiver final : public VoleExtension {
 public:
  VoleReceiver(const VoleArithmetic& arithmetic, const Block& matrix_key, Elements macs, Elements factors)
      : VoleExtension(arithmetic, matrix_key, {macs, factors}) {}

  void Take(const Task& task, MutableElements macs, MutableElements factors) { Give(task, {macs, factors}); }

 private:
  void ExchangeTrees(const Task& task, const Block& key, std::span<Block> ots) override;
  void MakeNoise(std::size_t column, std::span<const Block> leaves) override;
  void Check(const Task& task);

  std::vector<Block> sums_ = std::vector<Block>(kSet.trees);  // The sum that the sender sent for each tree.
};

}  // namespace duet
