#include "engine/sets/chosen_voles.h"

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/correlations/voles.h"
#include "engine/crypto/aes.h"
#include "engine/crypto/subfield.h"

namespace duet {
namespace {

// X times the blocks {1, 0} and {0, 1}. The trace of x^61 is 1, so X^2 + X + x^61 has no root in gf64.
constexpr std::array<Block, 2> kUnitsTimesX = {Block{0, 1}, Block{std::uint64_t{1} << 61, 1}};

// sums[i] += factors[i].low * vectors[0] + factors[i].high * vectors[1], for as many words as there are vectors.
void AddCombinations(std::span<Block> sums, std::span<const Block> factors, std::span<const Block> vectors) {
  SecretArray<std::uint64_t> words(sums.size());
  for (std::size_t word = 0; word < vectors.size(); ++word) {
    for (std::size_t i = 0; i < sums.size(); ++i) words[i] = word == 0 ? factors[i].low : factors[i].high;
    AddScaled(sums, words, vectors[word]);
  }
}

// Word 0's vectors are copied to the sums, and word 1's are added times X.
void AddWord(std::uint32_t word, std::span<Block> sums, std::span<const Block> vectors) {
  if (word == 1) return AddCombinations(sums, vectors, kUnitsTimesX);
  std::ranges::copy(vectors, sums.begin());
}

template <typename Voles>
void UseVoles(Supply& supply, VoleChecks checks, std::array<Kind, 2> kinds, std::size_t wanted, const auto& use) {
  if (checks == VoleChecks::kAsTheKeysSay) return supply.Use<Voles>(kinds[0], wanted, use);
  supply.Use<Checked<Voles>>(kinds[1], wanted,
                             [&](const Checked<Voles>& voles, auto... run) { use(voles.items, run...); });
}

}  // namespace

void ChooseVoles(const SetSession& session, VoleChecks checks, std::uint32_t label_words, std::span<const Block> labels,
                 std::span<Block> macs) {
  SecretArray<std::uint64_t> masked(labels.size());
  for (std::uint32_t word = 0; word < label_words; ++word) {
    UseVoles<ReceiverVoles>(session.supply, checks, {Kind::kVoleReceive, Kind::kCheckedVoleReceive}, labels.size(),
                            [&](const ReceiverVoles& voles, std::size_t first, std::size_t done, std::size_t count) {
                              AddWord(word, macs.subspan(done, count), std::span(voles.macs).subspan(first, count));
                              std::copy_n(&voles.factors[first], count, &masked[done]);
                            });
    for (std::size_t i = 0; i < labels.size(); ++i) masked[i] ^= word == 0 ? labels[i].low : labels[i].high;
    session.peer.Send(AsBytes(masked));
  }
  session.tick();
}

void ChosenVoleKeys::Receive(std::span<Block> keys) {
  SecretArray<Block> shifted(keys.size());
  SecretArray<std::uint64_t> masked(keys.size());
  for (std::uint32_t word = 0; word < label_words_; ++word) {
    UseVoles<SenderVoles>(session_.supply, checks_, {Kind::kVoleSend, Kind::kCheckedVoleSend}, keys.size(),
                          [&](const SenderVoles& voles, std::size_t first, std::size_t done, std::size_t count) {
                            if (!delta_) delta_.emplace(*voles.delta);
                            if (*voles.delta != **delta_) throw InternalError("one job's VOLEs have two deltas");
                            std::copy_n(&voles.keys[first], count, &shifted[done]);
                          });
    session_.peer.Receive(AsMutableBytes(masked));
    AddScaled(shifted, masked, *delta_.value());
    AddWord(word, keys, shifted);
  }
  session_.tick();
}

void ChosenVoleKeys::AddProducts(std::span<Block> sums, std::span<const Block> labels) const {
  const Block& delta = *delta_.value();
  const Secret<std::array<Block, 2>> multiples(
      {delta, Scaled(delta.low, kUnitsTimesX[0]) ^ Scaled(delta.high, kUnitsTimesX[1])});
  AddCombinations(sums, labels, std::span(*multiples).first(label_words_));
}

void HashVolePoints(const Block& key, std::span<const Block> tweaks, std::span<const Block> points, Block* out) {
  SecretArray<Block> keys(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) keys[i] = key ^ tweaks[i];
  Aes().twice_under_each(keys.data(), points.data(), out, points.size());
  for (std::size_t i = 0; i < 2 * points.size(); ++i) out[i] ^= points[i / 2];
}

}  // namespace duet
