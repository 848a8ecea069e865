#include "engine/sets/band.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "engine/crypto/random.h"
#include "engine/sets/session.h"

namespace duet {
namespace {

std::uint64_t SelectPortably(const std::uint64_t* cells, const Block& band) {
  std::uint64_t sum = 0;
  for (std::size_t bit = 0; bit < 64; ++bit)
    sum ^= Times((band.low >> bit) & 1, cells[bit]) ^ Times((band.high >> bit) & 1, cells[64 + bit]);
  return sum;
}

void SubstitutePortably(const Block* rows, std::uint64_t* cells, std::size_t count) {
  for (std::size_t cell = count; cell-- > 0;) cells[cell] = SelectPortably(cells + cell, rows[cell]);
}

void AddValuesPortably(const std::uint64_t* cells, const std::uint32_t* starts, const Block* bands, std::uint64_t* sums,
                       std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] ^= SelectPortably(cells + starts[i], bands[i]);
}

std::vector<BandKernel> DetectBandKernels() {
  std::vector<BandKernel> kernels = {
      {.name = "portable", .substitute = SubstitutePortably, .add_values = AddValuesPortably}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) kernels.push_back(avx2::kBand);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    kernels.push_back(avx512::kBand);
  }
#endif
  return kernels;
}

// Shifts the row down to its lowest bit, and moves its cell on as far. Returns false if it has none.
bool SkipZeros(Block& row, std::uint32_t& cell) {
  if (row.low == 0) [[unlikely]] {
    if (row.high == 0) return false;
    row = {row.high, 0};
    cell += 64;
  }
  const int zeros = std::countr_zero(row.low);
  row = {row.low >> zeros | row.high << 1 << (63 - zeros), row.high >> zeros};
  cell += zeros;
  return true;
}

}  // namespace

std::span<const BandKernel> BandKernels() {
  static const std::vector<BandKernel> kKernels = DetectBandKernels();
  return kKernels;
}

BandSolver::BandSolver(const BandLayout& layout) : rows_(layout.cells()) {}

bool BandSolver::Eliminate(std::span<const std::uint32_t> starts, const Block* bands) {
  std::ranges::fill(rows_, Block{});
  pivots_.resize(starts.size());
  additions_.clear();
  for (std::uint32_t entry = 0; entry < starts.size(); ++entry) {
    Block row = bands[entry];
    std::uint32_t cell = starts[entry];
    for (;;) {
      if (!SkipZeros(row, cell)) return false;
      const Block& there = rows_[cell];
      if (there.low == 0) break;
      row = {row.low ^ there.low, row.high ^ there.high};
      additions_.push_back({entry, cell});
    }
    rows_[cell] = row;
    pivots_[entry] = cell;
  }
  // A free cell selects only itself, and so keeps its random value.
  for (Block& row : rows_) row.low |= 1;
  return true;
}

void BandSolver::Encode(const std::uint64_t* values, BandCells& cells) const {
  const std::span<std::uint64_t> words = cells.words();
  FillPseudorandom(AsMutableBytes(words));
  for (std::size_t entry = 0; entry < pivots_.size(); ++entry) words[pivots_[entry]] = values[entry];
  for (const Addition& addition : additions_) words[pivots_[addition.entry]] ^= words[addition.cell];
  BandKernels().back().substitute(rows_.data(), words.data(), words.size());
}

EntriesBySegment::EntriesBySegment(const SecretArray<std::uint16_t>& segments, const BandLayout& layout,
                                   const std::function<void()>& tick)
    : entries_(segments.size()), bounds_(layout.segments + 2) {
  ForEachSetRow(segments.size(), tick, [&](std::size_t entry) { ++bounds_[segments[entry] + 2]; });
  std::partial_sum(bounds_.begin(), bounds_.end(), bounds_.begin());
  ForEachSetRow(segments.size(), tick, [&](std::size_t entry) { entries_[bounds_[segments[entry] + 1]++] = entry; });
}

}  // namespace duet
