#include "engine/sets/cuckoo.h"

#include <algorithm>
#include <bit>

#include "engine/base/errors.h"

namespace duet {
namespace {

std::uint32_t BitOfBin(const SecretVector<std::uint64_t>& bits, std::uint32_t bin) {
  return (bits[bin / 64] >> (bin % 64)) & 1;
}

void MarkBin(SecretVector<std::uint64_t>& bits, std::uint32_t bin) { bits[bin / 64] |= std::uint64_t{1} << (bin % 64); }

}  // namespace

CuckooTable::CuckooTable(std::uint32_t bins) : occupants_(bins), taken_(bins / 64 + 1), reached_(bins / 64 + 1) {}

bool CuckooTable::Insert(const KeyBins& bins) {
  std::uint32_t choice =
      std::countr_one(BitOfBin(taken_, bins[0]) | BitOfBin(taken_, bins[1]) << 1 | BitOfBin(taken_, bins[2]) << 2);
  if (choice == kBinsPerKey) choice = MakeRoom(bins);
  if (choice == kBinsPerKey) return false;
  occupants_[bins[choice]] = {keys_++, {bins[(choice + 1) % kBinsPerKey], bins[(choice + 2) % kBinsPerKey]}};
  MarkBin(taken_, bins[choice]);
  return true;
}

std::uint32_t CuckooTable::MakeRoom(const KeyBins& bins) {
  const auto reach = [&](std::uint32_t bin, std::uint32_t from) {
    if (BitOfBin(reached_, bin) == 1) return;
    MarkBin(reached_, bin);
    __builtin_prefetch(&occupants_[bin]);
    steps_.push_back({bin, from});
  };
  for (const std::uint32_t bin : bins) reach(bin, 0);
  std::uint32_t choice = kBinsPerKey;
  for (std::uint32_t step = 0; step < steps_.size(); ++step) {
    const auto others = occupants_[steps_[step].bin].other_bins;
    const std::uint32_t other = others[BitOfBin(taken_, others[0])];
    if (BitOfBin(taken_, other) == 0) {
      choice = MoveAlong(step, other);
      break;
    }
    for (const std::uint32_t bin : others) reach(bin, step);
  }
  for (const Step& step : steps_) reached_[step.bin / 64] = 0;
  steps_.clear();
  return choice;
}

std::uint32_t CuckooTable::MoveAlong(std::uint32_t step, std::uint32_t empty) {
  MarkBin(taken_, empty);
  for (;; step = steps_[step].from) {
    const std::uint32_t bin = steps_[step].bin;
    const Occupant moved = occupants_[bin];
    occupants_[empty] = {moved.key, {bin, moved.other_bins[0] ^ moved.other_bins[1] ^ empty}};
    empty = bin;
    if (step < kBinsPerKey) return step;
  }
}

SecretArray<std::uint32_t> CuckooTable::KeysByBin() const {
  SecretArray<std::uint32_t> keys(occupants_.size());
  std::ranges::fill(keys, keys_);
  for (std::uint32_t word = 0; word < taken_.size(); ++word) {
    for (std::uint64_t bits = taken_[word]; bits != 0; bits &= bits - 1) {
      const std::uint32_t bin = 64 * word + std::countr_zero(bits);
      keys[bin] = occupants_[bin].key;
    }
  }
  return keys;
}

SecretArray<std::uint32_t> PlaceInBins(std::span<const Block> fingerprints, const KeyHash& hash, std::uint32_t bins,
                                       const std::function<void()>& tick) {
  constexpr std::size_t kKeysAhead = 16;
  CuckooTable table(bins);
  SecretArray<KeyBins> batch(kSetBatch);
  ForEachSetBatch(fingerprints.size(), tick, [&](std::size_t first, std::size_t count) {
    hash.Bins(fingerprints.subspan(first, count), bins, batch);
    for (std::size_t i = 0; i < count; ++i) {
      if (i + kKeysAhead < count) table.Prefetch(batch[i + kKeysAhead]);
      if (!table.Insert(batch[i])) FailToPlaceKeys();
    }
  });
  return table.KeysByBin();
}

void FailToPlaceKeys() {
  throw InternalError(
      "the keys did not fit their hash table, which happens by chance in fewer than one job in 2^40; run the job "
      "again");
}

}  // namespace duet
