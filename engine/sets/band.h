// An oblivious key-value store from a random band matrix (Bienstock, Patel, Seo, Yeo 2023).
//
// An entry has a start and a band of random bits. Its value is the XOR of the cells that the band selects from its
// start on. Cells that no entry decides are random, so the store of random values is random whatever its keys.
//
// Unlike the paper's, the store is cut into segments that no band crosses, and each is solved and sent alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "engine/base/secret.h"
#include "engine/crypto/block.h"

namespace duet {

struct BandLayout {
  std::uint32_t segments;
  std::uint32_t starts;  // In each segment.
  std::uint32_t width;   // Of a band: at most 128.

  std::uint32_t cells() const { return starts + width - 1; }  // Of each segment.

  // An entry's position is a fraction of 2^64 of the way through the store.
  std::uint32_t SegmentAt(std::uint64_t position) const { return (__uint128_t{position} * segments) >> 64; }
  std::uint32_t StartAt(std::uint64_t position) const { return (__uint128_t{position * segments} * starts) >> 64; }
};

// A segment takes a time that follows its entries. A peer that saw those times could compare them with how many of its
// own keys fall in each segment, and so estimate the overlap. So this many are worked on between two messages.
inline constexpr std::uint32_t kSegmentsPerBurst = 128;

struct BandKernel {
  const char* name;
  // From the last cell to the first: cells[c] = what rows[c] selects from cells[c] on. Each row's bit 0 is set.
  void (*substitute)(const Block* rows, std::uint64_t* cells, std::size_t count);
  // sums[i] ^= what bands[i] selects from cells[starts[i]] on.
  void (*add_values)(const std::uint64_t* cells, const std::uint32_t* starts, const Block* bands, std::uint64_t* sums,
                     std::size_t count);
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const BandKernel> BandKernels();

namespace avx2 {
extern const BandKernel kBand;
}
namespace avx512 {
extern const BandKernel kBand;
}

// One word of each cell of a segment.
class BandCells {
 public:
  explicit BandCells(const BandLayout& layout) : words_(layout.cells() + kBlockBits) {}

  // Zeros follow them, since a kernel reads 128 cells from any start.
  std::span<std::uint64_t> words() { return std::span(words_).first(words_.size() - kBlockBits); }

  // XORs each entry's value into its sum.
  void AddValues(const std::uint32_t* starts, const Block* bands, std::span<std::uint64_t> sums) const {
    BandKernels().back().add_values(words_.data(), starts, bands, sums.data(), sums.size());
  }

 private:
  SecretVector<std::uint64_t> words_;
};

// Eliminates once for a segment's entries, and then encodes any number of words for them.
class BandSolver {
 public:
  explicit BandSolver(const BandLayout& layout);

  // Returns false if the bands are not independent.
  bool Eliminate(std::span<const std::uint32_t> starts, const Block* bands);
  // Takes a value for each of those entries.
  void Encode(const std::uint64_t* values, BandCells& cells) const;

 private:
  struct Addition {
    std::uint32_t entry;
    std::uint32_t cell;  // That of the row which was added to the entry's.
  };

  SecretVector<Block> rows_;            // By the cell of their lowest bit.
  SecretVector<std::uint32_t> pivots_;  // That cell, by entry.
  SecretVector<Addition> additions_;
};

// The numbers of a store's entries, by segment.
class EntriesBySegment {
 public:
  // It takes each entry's segment.
  EntriesBySegment(const SecretArray<std::uint16_t>& segments, const BandLayout& layout,
                   const std::function<void()>& tick);

  std::span<const std::uint32_t> operator[](std::uint32_t segment) const {
    return std::span(entries_).subspan(bounds_[segment], bounds_[segment + 1] - bounds_[segment]);
  }

 private:
  SecretArray<std::uint32_t> entries_;
  SecretVector<std::uint32_t> bounds_;
};

}  // namespace duet
