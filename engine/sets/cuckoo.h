// A cuckoo table with three bins for each key, one key in a bin and no stash. The search for room is breadth-first and
// complete, so it fails only if the keys cannot be placed at all.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/sets/key_hash.h"

namespace duet {

class CuckooTable {
 public:
  // With the result, and a search that reaches every bin.
  static constexpr std::uint64_t kMostBytesPerBin = 37;

  explicit CuckooTable(std::uint32_t bins);

  // Keys are numbered as they come. Returns false if this one does not fit.
  bool Insert(const KeyBins& bins);
  // Of a key that will come soon.
  void Prefetch(const KeyBins& bins) const {
    for (const std::uint32_t bin : bins) __builtin_prefetch(&occupants_[bin]);
  }
  // The key in each bin, or the number of keys for an empty one.
  SecretArray<std::uint32_t> KeysByBin() const;

 private:
  struct Occupant {
    std::uint32_t key;
    std::array<std::uint32_t, kBinsPerKey - 1> other_bins;
  };
  struct Step {
    std::uint32_t bin;
    std::uint32_t from;  // The step whose occupant would move here. The first three have none.
  };

  // Empties one of the bins, which are all taken, and returns which; or kBinsPerKey if it cannot.
  std::uint32_t MakeRoom(const KeyBins& bins);
  // Moves the occupants along the search's path to the empty bin, and returns the path's first step.
  std::uint32_t MoveAlong(std::uint32_t step, std::uint32_t empty);

  std::uint32_t keys_ = 0;
  SecretArray<Occupant> occupants_;
  // A bit for each bin. Most keys need no more than `taken_`, which stays in a cache.
  SecretVector<std::uint64_t> taken_;
  SecretVector<std::uint64_t> reached_;
  SecretVector<Step> steps_;
};

// KeysByBin for the keys with these fingerprints. Throws if they do not fit.
SecretArray<std::uint32_t> PlaceInBins(std::span<const Block> fingerprints, const KeyHash& hash, std::uint32_t bins,
                                       const std::function<void()>& tick);

// Ends the job. Going on under another seed would tell the peer something about the keys.
[[noreturn]] void FailToPlaceKeys();

}  // namespace duet
