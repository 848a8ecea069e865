#include <cstring>

#include "engine/crypto/vector.h"
#include "engine/sets/band.h"

namespace duet::DUET_ISA {
namespace {

constexpr std::size_t kCells = sizeof(Vector) / sizeof(std::uint64_t);

// The XOR of those of 64 cells that the bits select, still spread over a vector.
[[gnu::always_inline]] inline Vector SelectByWord(const std::uint64_t* cells, std::uint64_t bits) {
  Vector sum{};
#pragma GCC unroll 16
  for (std::size_t first = 0; first < 64; first += kCells) {
    Vector some;
    std::memcpy(&some, cells + first, sizeof(some));
#ifdef __AVX512F__
    sum = Wrap(_mm512_mask_xor_epi64(Raw(sum), static_cast<__mmask8>(bits >> first), Raw(sum), Raw(some)));
#else
    using Signed = std::int64_t __attribute__((vector_size(sizeof(Vector))));
    const Vector at_top = (Vector{bits, bits, bits, bits} << Vector{3, 2, 1, 0}) << (60 - first);
    sum ^= some & reinterpret_cast<Vector>(reinterpret_cast<Signed>(at_top) < 0);
#endif
  }
  return sum;
}

[[gnu::always_inline]] inline std::uint64_t Select(const std::uint64_t* cells, const Block& band) {
  const Vector sum = SelectByWord(cells, band.low) ^ SelectByWord(cells + 64, band.high);
#ifdef __AVX512F__
  const auto four = __builtin_shufflevector(sum, sum, 0, 1, 2, 3) ^ __builtin_shufflevector(sum, sum, 4, 5, 6, 7);
#else
  const Vector four = sum;
#endif
  const auto two = __builtin_shufflevector(four, four, 0, 1) ^ __builtin_shufflevector(four, four, 2, 3);
  return two[0] ^ two[1];
}

// Loading a vector waits for a word that was just stored in it. So a run of cells first takes all that it selects from
// later runs, and then its own cells, one word at a time.
void Substitute(const Block* rows, std::uint64_t* cells, std::size_t count) {
  constexpr std::size_t kRun = 8;
  for (; count % kRun != 0; --count) cells[count - 1] = Select(cells + count - 1, rows[count - 1]);
  for (; count > 0; count -= kRun) {
    const Block* const run = rows + count - kRun;
    std::array<std::uint64_t, kRun> sums;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRun; ++i) {
      const __uint128_t later = (__uint128_t{run[i].high} << 64 | run[i].low) >> (kRun - i);
      sums[i] = cells[count - kRun + i] ^
                Select(cells + count, {static_cast<std::uint64_t>(later), static_cast<std::uint64_t>(later >> 64)});
    }
#pragma GCC unroll 8
    for (std::size_t i = kRun; i-- > 0;) {
#pragma GCC unroll 8
      for (std::size_t j = kRun - 1; j > i; --j) sums[i] ^= Times((run[i].low >> (j - i)) & 1, sums[j]);
      cells[count - kRun + i] = sums[i];
    }
  }
}

void AddValues(const std::uint64_t* cells, const std::uint32_t* starts, const Block* bands, std::uint64_t* sums,
               std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] ^= Select(cells + starts[i], bands[i]);
}

}  // namespace

const BandKernel kBand = {.name = kCells == 8 ? "avx-512" : "avx2", .substitute = Substitute, .add_values = AddValues};

}  // namespace duet::DUET_ISA
