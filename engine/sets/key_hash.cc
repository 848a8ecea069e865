#include "engine/sets/key_hash.h"

#include <algorithm>
#include <bit>

#include "engine/crypto/aes.h"
#include "engine/crypto/hash.h"

namespace duet {
namespace {

// Takes a number below `bound` from the fraction, and leaves the rest of its randomness there.
std::uint32_t DrawBelow(std::uint64_t bound, Block& fraction) {
  const __uint128_t low = __uint128_t{fraction.low} * bound;
  const __uint128_t high = __uint128_t{fraction.high} * bound + (low >> 64);
  fraction = {static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high)};
  return high >> 64;
}

}  // namespace

SetCoins::SetCoins(const SetSession& session)
    : id_{Hasher("duet set operator").Add(session.task.digest).Add(session.number).Finish()},
      commitments_(session.peer, session.supply.task_keys(), StreamIds(id_).Next(kJobsLabels)) {}

Block SetCoins::Toss() {
  std::array<Block, 1> coins{};
  commitments_.TossCoins().Fill(coins);
  return Hasher("duet set seed").Add(id_.digest).Add(AsBytes(coins)).FinishAsBlocks()[0];
}

Block KeyHash::KeyFor(Use use, std::uint64_t index) const {
  Block key{static_cast<std::uint64_t>(use), index};
  Aes().encrypt(*seed_, &key, &key, 1);
  return key;
}

void KeyHash::Fingerprints(const ClearRows& keys, std::uint64_t first, std::span<Block> out) const {
  const Secret<Block> key(KeyFor(Use::kFingerprint));
  const std::uint32_t words = WordsOfRow(keys.width());
  RowWords reader;
  SecretArray<std::uint64_t> values(out.size());
  std::ranges::fill(out, Block{});
  for (std::uint32_t word = 0; word < words; ++word) {
    reader.Read(keys, first, word, values);
    const auto half = word % 2 == 0 ? &Block::low : &Block::high;
    for (std::size_t i = 0; i < out.size(); ++i) out[i].*half ^= values[i];
    if (word % 2 == 1 || word + 1 == words) Aes().encrypt(*key, out.data(), out.data(), out.size());
  }
}

void KeyHash::StrongFingerprints(const ClearRows& keys, std::uint64_t first, std::span<Block> out) const {
  if (keys.width() <= kBlockBits) return Fingerprints(keys, first, out);
  const std::array salt = {KeyFor(Use::kFingerprint)};
  LaneBuffer scratch;
  const Bytes lanes = keys.Read({.first = first, .step = 1, .count = out.size()}, scratch);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Bytes key = lanes.subspan(i * keys.lane_bytes(), keys.lane_bytes());
    out[i] = Hasher("duet set key").Add(AsBytes(salt)).Add(key).FinishAsBlocks()[0];
  }
}

// Each later bin is drawn from those that are left, by stepping over the earlier ones.
void KeyHash::Bins(std::span<const Block> fingerprints, std::uint32_t bins, std::span<KeyBins> out) const {
  SecretArray<Block> fractions(fingerprints.size());
  Aes().encrypt(KeyFor(Use::kBins), fingerprints.data(), fractions.data(), fractions.size());
  for (std::size_t i = 0; i < fractions.size(); ++i) {
    Block fraction = fractions[i];
    const std::uint32_t first = DrawBelow(bins, fraction);
    std::uint32_t second = DrawBelow(bins - 1, fraction);
    std::uint32_t third = DrawBelow(bins - 2, fraction);
    third += third >= second ? 1 : 0;
    third += third >= first ? 1 : 0;
    second += second >= first ? 1 : 0;
    out[i] = {first, second, third};
  }
}

void KeyHash::ToBands(std::span<Block> blocks, std::uint32_t width) const {
  Aes().encrypt(KeyFor(Use::kBand), blocks.data(), blocks.data(), blocks.size());
  if (width == kBlockBits) return;
  const auto mask = std::bit_cast<Block>((__uint128_t{1} << width) - 1);
  for (Block& block : blocks) block = block & mask;
}

}  // namespace duet
