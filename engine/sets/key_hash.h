// The hashes of one run of a protocol on sets, all keyed by a seed that is tossed once the inputs are fixed.
//
// A key's fingerprint is 128 bits that stand for it from then on. Its label is the fingerprint's low word, or all of
// it. Its bins and its bands are further hashes of the fingerprint.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/correlations/commitments.h"
#include "engine/sets/row_words.h"
#include "engine/sets/session.h"

namespace duet {

inline constexpr std::uint32_t kBinsPerKey = 3;
using KeyBins = std::array<std::uint32_t, kBinsPerKey>;

// The coin tosses of one session. Each takes two flights.
class SetCoins {
 public:
  explicit SetCoins(const SetSession& session);

  // It is bound to the task and the operator.
  Block Toss();

 private:
  const TaskId id_;
  Commitments commitments_;
};

class KeyHash {
 public:
  // The uses of the seed, each of which has an AES key of its own.
  enum class Use : std::uint8_t { kFingerprint, kBins, kBand, kOprf, kLongLabel };

  explicit KeyHash(const Block& seed) : seed_(seed) {}

  Block KeyFor(Use use, std::uint64_t index = 0) const;

  // CBC-MAC of the keys from row `first` on. Keys of up to 128 bits never collide. Wider ones almost never do, if they
  // were fixed before the seed.
  void Fingerprints(const ClearRows& keys, std::uint64_t first, std::span<Block> out) const;
  // The same for keys of up to 128 bits. Wider ones are hashed by BLAKE2b, which resists a peer that knows the seed.
  void StrongFingerprints(const ClearRows& keys, std::uint64_t first, std::span<Block> out) const;

  // Three distinct bins for each fingerprint, of at most one batch.
  void Bins(std::span<const Block> fingerprints, std::uint32_t bins, std::span<KeyBins> out) const;
  // Replaces each block with a random band of that width.
  void ToBands(std::span<Block> blocks, std::uint32_t width) const;

 private:
  Secret<Block> seed_;
};

}  // namespace duet
