// Turns random VOLEs into VOLEs whose factors are the querier's labels.
//
//   querier -> table   each label plus a random VOLE's factor, which hides it
//
// Afterward mac = key + label * delta. A label of one word lies in gf64. One of two words takes two VOLEs, and lies in
// gf64[X] / (X^2 + X + x^61), a field whose elements are the blocks. Either way, a label that is not zero times delta
// is as hard to guess as delta.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/sets/session.h"

namespace duet {

// The two sides' calls must have the same sizes. Checked VOLEs are those of malicious jobs.
enum class VoleChecks : std::uint8_t { kAsTheKeysSay, kChecked };
inline constexpr std::size_t kLabelsPerMessage = 1 << 14;

void ChooseVoles(const SetSession& session, VoleChecks checks, std::uint32_t label_words, std::span<const Block> labels,
                 std::span<Block> macs);

class ChosenVoleKeys {
 public:
  ChosenVoleKeys(const SetSession& session, VoleChecks checks, std::uint32_t label_words)
      : session_(session), checks_(checks), label_words_(label_words) {}

  void Receive(std::span<Block> keys);
  // sums[i] += labels[i] * delta. Some keys must have been received.
  void AddProducts(std::span<Block> sums, std::span<const Block> labels) const;

 private:
  const SetSession& session_;
  const VoleChecks checks_;
  const std::uint32_t label_words_;
  std::optional<Secret<Block>> delta_;
};

// 256 bits from each input x: out[2 * i + j] = AES(key ^ tweaks[i], x ^ j) ^ x. It hides x = mac + offset * delta for
// any offset but zero, and each guess at delta tests one input, since no two have the same tweak.
void HashVolePoints(const Block& key, std::span<const Block> tweaks, std::span<const Block> points, Block* out);

}  // namespace duet
