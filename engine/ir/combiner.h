// What a Combination makes of two rows in words (wide_rows.h), in a time that shows neither. It adds no floats.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/wide_rows.h"

namespace duet {

class Combiner {
 public:
  Combiner(Combination combination, Type type)
      : combination_(combination), sign_(type.is_signed() ? std::uint64_t{1} << (type.width - 1) % 64 : 0) {}

  // If the mask is set, `row` becomes the combination of the two. A sum may set bits above its width.
  void Step(auto words, std::uint64_t mask, const std::uint64_t* earlier, std::uint64_t* row) const {
    if (combination_ == Combination::kSum) {
      __uint128_t sum = 0;
      for (std::size_t word = 0; word < words; ++word)
        row[word] = sum = (sum >> 64) + row[word] + (earlier[word] & mask);
      return;
    }
    if (combination_ == Combination::kLeast) mask &= MaskOfLess(words, earlier, row);
    if (combination_ == Combination::kGreatest) mask &= MaskOfLess(words, row, earlier);
    for (std::size_t word = 0; word < words; ++word) row[word] = ByMask(mask, earlier[word], row[word]);
  }

 private:
  std::uint64_t MaskOfLess(auto words, const std::uint64_t* a, const std::uint64_t* b) const {
    std::uint64_t borrow = 0;
    for (std::size_t word = 0; word < words; ++word) {
      const std::uint64_t flip = word + 1 == words ? sign_ : 0;
      borrow = (__uint128_t{a[word] ^ flip} - (b[word] ^ flip) - borrow) >> 127;
    }
    return MaskOfFlag(borrow);
  }

  Combination combination_;
  std::uint64_t sign_;  // In the last word.
};

// For each result of a node that has a CombineAttribute.
inline std::vector<Combiner> CombinersOf(const GraphNode& node) {
  std::vector<Combiner> combiners;
  for (const Combination combination : node.Get<CombineAttribute>().combinations)
    combiners.emplace_back(combination, node.results.at(combiners.size()).type);
  return combiners;
}

}  // namespace duet
