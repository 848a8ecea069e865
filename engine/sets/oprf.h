// An oblivious pseudorandom function for each bin of the querier's cuckoo table. Private against an altered peer.
//
//   querier -> table   a chosen VOLE for each bin, whose factor is the label of the key there
//
// F(bin, label) = H(bin, label, key[bin] + label * delta). The table's owner can evaluate it anywhere, and the querier
// at one label in each bin. Rindal and Schoppmann (2021) put the labels in one key-value store instead, in which an
// altered querier could fit two keys of one bin.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/sets/chosen_voles.h"
#include "engine/sets/key_hash.h"
#include "engine/sets/parameters.h"

namespace duet {

// F at up to one batch of points. Its values have any number of words.
class OprfValues {
 public:
  OprfValues(const KeyHash& hash, std::uint32_t label_words) : hash_(hash), label_words_(label_words) {}

  // A point is key[bin] + label * delta.
  void Set(const std::uint32_t* bins, const Block* fingerprints, std::span<const Block> points);
  // XORs that word of each value into its sum.
  void AddWord(std::uint32_t word, std::uint64_t* sums);
  // The first two words of each value.
  void CopyFirstBlocks(Block* out);

 private:
  static constexpr std::uint32_t kWordsPerPart = 4;

  void HashPart(std::uint32_t part);

  const KeyHash& hash_;
  const std::uint32_t label_words_;
  SecretArray<Block> tweaks_{kSetBatch};
  std::span<const Block> points_;
  SecretArray<Block> hashes_{2 * kSetBatch};
  std::optional<std::uint32_t> part_;  // Which words those are.
};

// The fingerprint in each bin, from the place in each. An empty bin gets a random one.
SecretArray<Block> FingerprintsByBin(std::span<const Block> by_place, std::span<const std::uint32_t> places,
                                     const SetSession& session);

// Calls `use(first bin, count, values)` for each batch of the bins.
void QueryOprf(const SetSession& session, const KeyHash& hash, std::uint32_t label_words,
               std::span<const Block> fingerprints_by_bin,
               const std::function<void(std::size_t, std::size_t, OprfValues&)>& use);

class OprfKeys {
 public:
  // Receives the querier's message.
  OprfKeys(const SetSession& session, const BinParameters& parameters);

  std::uint32_t label_words() const { return label_words_; }
  // key[bin] + label * delta, for each of the fingerprints.
  void PointsAt(const std::uint32_t* bins, std::span<const Block> fingerprints, std::span<Block> points) const;

 private:
  const std::uint32_t label_words_;
  ChosenVoleKeys voles_;
  SecretArray<Block> keys_;
};

// F at the table's owner, for one thread.
class OprfEvaluator {
 public:
  OprfEvaluator(const OprfKeys& keys, const KeyHash& hash) : keys_(keys), values_(hash, keys.label_words()) {}

  // Of up to one batch. They last until the next call.
  OprfValues& ValuesAt(const std::uint32_t* bins, std::span<const Block> fingerprints);

 private:
  const OprfKeys& keys_;
  SecretArray<Block> points_{kSetBatch};
  OprfValues values_;
};

}  // namespace duet
