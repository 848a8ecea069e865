// A tile is a 16 by 16 matrix of 8 by 8 bit squares. Each kernel transposes every square, then the matrix of squares.
#include "engine/crypto/transpose.h"
#include "engine/crypto/vector.h"

namespace duet::DUET_ISA {
namespace {

using ByteMatrix = std::array<Vector, 16>;

// Within each lane, byte j of rows[i] becomes byte i of rows[j].
[[gnu::always_inline]] inline void TransposeBytes(ByteMatrix& rows) {
#pragma GCC unroll 4
  for (int step = 0; step < 4; ++step) {
    const ByteMatrix before = rows;
    for (std::size_t i = 0; i < 8; ++i) {
      const auto [low, high] = InterleaveBytes(before[i], before[i + 8]);
      rows[2 * i] = low;
      rows[2 * i + 1] = high;
    }
  }
}

#ifdef __GFNI__

Native ByteOrder(auto source_of) {
  std::uint8_t __attribute__((vector_size(64))) order{};
#pragma GCC unroll 64
  for (int i = 0; i < 64; ++i) order[i] = static_cast<std::uint8_t>(source_of(i));
  return reinterpret_cast<Native>(order);
}

void Transpose(const Block* in, Block* out, std::size_t tiles) {
  // Collects eight squares from eight rows, last row first, which is how GF2P8AFFINEQB reads a matrix.
  const Native collect = ByteOrder([](int i) { return 16 * (7 - i % 8) + i / 8; });
  // Puts a square's row r in lane r % 4, so that TransposeBytes leaves four whole rows in each vector.
  const Native spread = ByteOrder([](int i) { return 4 * (i % 16) + i / 16; });
  const Native identity = _mm512_set1_epi64(static_cast<std::int64_t>(0x8040201008040201));
  for (; tiles > 0; --tiles, in += kBlockBits, out += kBlockBits) {
    for (std::size_t half = 0; half < 2; ++half) {
      const Native order = Raw(Wrap(collect) + half * 0x0808080808080808);
      ByteMatrix rows;
      for (std::size_t i = 0; i < 16; ++i) {
        const Native squares = _mm512_permutex2var_epi8(Raw(Load(in + 8 * i)), order, Raw(Load(in + 8 * i + 4)));
        rows[i] =
            Wrap(_mm512_maskz_permutexvar_epi8(~0ULL, spread, _mm512_gf2p8affine_epi64_epi8(identity, squares, 0)));
      }
      TransposeBytes(rows);
      for (std::size_t i = 0; i < 16; ++i) Store(out + 64 * half + 4 * i, rows[i]);
    }
  }
}

#else

// Eklundh's three swaps, on the sixteen squares of eight rows at once.
[[gnu::always_inline]] inline void TransposeSquares(Vector* rows) {
  std::uint64_t mask = 0x0f0f0f0f0f0f0f0f;
#pragma GCC unroll 3
  for (std::size_t width = 4; width > 0; width /= 2, mask ^= mask << width) {
    for (std::size_t i = 0; i < 8; ++i) {
      if ((i & width) != 0) continue;
      const Vector moved = ((rows[i] >> width) ^ rows[i + width]) & mask;
      rows[i] ^= moved << width;
      rows[i + width] ^= moved;
    }
  }
}

// Each lane works on its own tile.
void Transpose(const Block* in, Block* out, std::size_t tiles) {
  for (std::size_t first = 0; first < tiles; first += kLanes) {
    const auto start = [&](std::size_t lane) { return kBlockBits * (first + lane < tiles ? first + lane : first); };
    std::array<Vector, kBlockBits> tile;
    for (std::size_t i = 0; i < kBlockBits; i += 8) {
      for (std::size_t r = i; r < i + 8; ++r) tile[r] = Gather([&](std::size_t lane) { return in + start(lane) + r; });
      TransposeSquares(&tile[i]);
    }
    for (std::size_t r = 0; r < 8; ++r) {
      ByteMatrix rows;
      for (std::size_t i = 0; i < 16; ++i) rows[i] = tile[8 * i + r];
      TransposeBytes(rows);
      for (std::size_t i = 0; i < 16; ++i)
        Scatter([&](std::size_t lane) { return out + start(lane) + 8 * i + r; }, rows[i]);
    }
  }
}

#endif

}  // namespace

#if defined(__aarch64__)
const TransposeKernel kTranspose = {"neon", Transpose};
#elif defined(__GFNI__)
const TransposeKernel kTranspose = {"avx512-gfni", Transpose};
#elif defined(__AVX2__)
const TransposeKernel kTranspose = {"avx2", Transpose};
#else
const TransposeKernel kTranspose = {"sse2", Transpose};
#endif

}  // namespace duet::DUET_ISA
