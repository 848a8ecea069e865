#include "engine/values/bit_matrix.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "engine/circuit/circuit.h"
#include "engine/crypto/transpose.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

// Entry k has the first 2^k of every 2^(k + 1) bits.
constexpr std::array<std::uint64_t, 6> kStrides = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                                   0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

// The bits that kStrides[k] has, brought together.
std::uint64_t Gathered(std::uint64_t word, std::size_t k) {
  for (word &= kStrides[k]; k + 1 < kStrides.size(); ++k) word = (word | word >> (1U << k)) & kStrides[k + 1];
  return word;
}

// Undoes Gathered.
std::uint64_t Scattered(std::uint64_t word, std::size_t k) {
  for (std::size_t j = kStrides.size() - 1; j-- > k;) word = (word | word << (1U << j)) & kStrides[j];
  return word;
}

// Cuts a run whose step is 1 into stretches of neighbouring rows, for `plain(done, first, count)`, and, where its
// stride is one of kStrides, into 32 rows that lie within `span` rows from `first`, for `fine(done, first, span, k)`.
void CutIntoWords(const RowRun& run, const auto& plain, const auto& fine) {
  const auto& [length, period, phase] = run.stride;
  if (period != 2 * length || !std::has_single_bit(length) || length >= 32) return ForEachStretch(run, plain);
  std::uint64_t done = std::min(run.count, length - phase);
  plain(0, run.first, done);
  std::uint64_t first = run.first - phase + period;
  for (; done + 32 <= run.count; done += 32, first += 64) fine(done, first, 64 - length, std::countr_zero(length));
  ForEachStretch({first, 1, run.count - done, {length, period}},
                 [&](std::uint64_t more, std::uint64_t row, std::uint64_t count) { plain(done + more, row, count); });
}

// These move at most 64 bits.
std::uint64_t BitsAt(const std::uint64_t* from, std::uint64_t first, std::uint64_t count) {
  std::array<std::uint64_t, 2> words{};
  AppendBits(from, first, words.data(), 0, count);
  return words[0];
}

void AppendWord(std::uint64_t word, std::uint64_t* to, std::uint64_t at, std::uint64_t count) {
  const std::array<std::uint64_t, 2> words = {word};
  AppendBits(words.data(), 0, to, at, count);
}

// As AppendBits, but it keeps the bits after those too.
void ReplaceBits(const std::uint64_t* from, std::uint64_t source, std::uint64_t* to, std::uint64_t target,
                 std::uint64_t count) {
  const std::uint64_t end = target + count;
  const std::uint64_t after = end % 64 == 0 ? 0 : to[end / 64] >> (end % 64) << (end % 64);
  AppendBits(from, source, to, target, count);
  to[(end - 1) / 64] |= after;
}

std::uint64_t Mirrored(std::uint64_t word) {
  word = (word & 0x5555555555555555) << 1 | ((word >> 1) & 0x5555555555555555);
  word = (word & 0x3333333333333333) << 2 | ((word >> 2) & 0x3333333333333333);
  return __builtin_bswap64((word & 0x0f0f0f0f0f0f0f0f) << 4 | ((word >> 4) & 0x0f0f0f0f0f0f0f0f));
}

// Of a run of at most 64 rows whose step is not 1.
std::uint64_t GatherWord(const std::uint64_t* line, RowRun run) {
  if (run.step == 0) return 0 - ((line[run.first / 64] >> (run.first % 64)) & 1);
  std::array<std::uint64_t, 2> words{};
  if (run.step < 0) {
    AppendBits(line, run.first + 1 - run.count, words.data(), 0, run.count);
    return Mirrored(words[0]) >> (64 - run.count);
  }
  AppendBits(line, run.first, words.data(), 0, 2 * run.count - 1);
  return Gathered(words[0], 0) | Gathered(words[1], 0) << 32;
}

// Up to 128 rows of up to 128 of a value's bits.
struct Tile {
  std::size_t row;
  std::size_t rows;
  std::size_t bit;
  std::size_t bits;
};

void ForEachTile(std::size_t rows, std::size_t width, auto move) {
  for (std::size_t row = 0; row < rows; row += kBlockBits) {
    for (std::size_t bit = 0; bit < width; bit += kBlockBits) {
      move(Tile{row, std::min(kBlockBits, rows - row), bit, std::min(kBlockBits, width - bit)});
    }
  }
}

void ApplyGates(BitMatrix& slots, std::span<const SlotGate> gates, auto operation) {
  std::uint64_t* const words = slots[0];
  const std::size_t stride = slots.stride();
  if (stride == 1) {
    for (const auto [left, right, out] : gates) words[out] = operation(words[left], words[right]);
    return;
  }
  for (const auto [left, right, out] : gates) {
    for (std::size_t i = 0; i < stride; ++i)
      words[out * stride + i] = operation(words[left * stride + i], words[right * stride + i]);
  }
}

}  // namespace

void BitMatrix::ShapeForGates(std::size_t slots, std::uint64_t rows, bool one) {
  Shape(slots, rows);
  std::fill_n((*this)[kZeroWire], stride_, 0);
  std::fill_n((*this)[kOneWire], stride_, one ? ~std::uint64_t{0} : 0);
}

void BitMatrix::Xor(std::span<const SlotGate> gates) { ApplyGates(*this, gates, std::bit_xor()); }
void BitMatrix::And(std::span<const SlotGate> gates) { ApplyGates(*this, gates, std::bit_and()); }

void BitMatrix::Shape(std::size_t lines, std::uint64_t rows) {
  lines_ = lines;
  stride_ = WordsFor(rows);
  if (words_.size() >= lines * stride_) return;
  words_ = SecretVector<std::uint64_t>();
  words_.resize(lines * stride_);
}

void BitMatrix::Read(std::size_t line, const RowRun& run, std::uint64_t* to, std::uint64_t at) const {
  if (line < lines_ && run.step == 1) {
    const std::uint64_t* const from = (*this)[line];
    return CutIntoWords(
        run,
        [&](std::uint64_t done, std::uint64_t first, std::uint64_t count) {
          AppendBits(from, first, to, at + done, count);
        },
        [&](std::uint64_t done, std::uint64_t first, std::uint64_t span, std::size_t k) {
          AppendWord(Gathered(BitsAt(from, first, span), k), to, at + done, 32);
        });
  }
  for (std::uint64_t done = 0; done < run.count; done += 64) {
    const RowRun part{run.first + run.step * done, run.step, std::min<std::uint64_t>(64, run.count - done)};
    const std::uint64_t word = line < lines_ ? GatherWord((*this)[line], part) : 0;
    AppendWord(word, to, at + done, part.count);
  }
}

void BitMatrix::Write(std::size_t line, const RowRun& run, const std::uint64_t* from) {
  std::uint64_t* const to = (*this)[line];
  CutIntoWords(
      run,
      [&](std::uint64_t done, std::uint64_t first, std::uint64_t count) { ReplaceBits(from, done, to, first, count); },
      [&](std::uint64_t done, std::uint64_t first, std::uint64_t span, std::size_t k) {
        const std::array<std::uint64_t, 2> word = {(BitsAt(to, first, span) & ~kStrides[k]) |
                                                   Scattered(BitsAt(from, done, 32), k)};
        ReplaceBits(word.data(), 0, to, first, span);
      });
}

void BitMatrix::Slice(Bytes values, std::size_t stride, std::uint32_t width) {
  const std::size_t rows = values.size() / stride;
  Shape(width, rows);
  if (rows == 1) {
    for (std::size_t bit = 0; bit < width; ++bit) words_[bit] = (values[bit / 8] >> (bit % 8)) & 1;
    return;
  }
  if (width == 1 && stride == 1) return PackLowBits(values, AsMutableBytes(std::span(words_).first(stride_)));
  if (tiles_.size() == 0) tiles_ = SecretArray<Block>(2 * kBlockBits);
  Block* const by_row = tiles_.data();
  Block* const by_bit = by_row + kBlockBits;
  std::fill_n(by_row, kBlockBits, Block{});
  ForEachTile(rows, width, [&](const Tile& tile) {
    for (std::size_t row = 0; row < tile.rows; ++row) {
      // Whatever follows the value lands in lines that are not kept.
      const std::size_t at = (tile.row + row) * stride + tile.bit / 8;
      if (at + sizeof(Block) <= values.size()) {
        std::memcpy(&by_row[row], &values[at], sizeof(Block));
      } else {
        std::memcpy(&by_row[row], &values[at], values.size() - at);
      }
    }
    Transposer().transpose(by_row, by_bit, 1);
    for (std::size_t bit = 0; bit < tile.bits; ++bit) {
      std::uint64_t* words = (*this)[tile.bit + bit] + tile.row / 64;
      words[0] = by_bit[bit].low;
      if (tile.rows > 64) words[1] = by_bit[bit].high;
    }
  });
}

void BitMatrix::Unslice(MutableBytes values, std::size_t stride, std::uint32_t width) {
  if (width == 1 && stride == 1) return UnpackLowBits(AsBytes(words_), values);
  if (tiles_.size() == 0) tiles_ = SecretArray<Block>(2 * kBlockBits);
  Block* const by_row = tiles_.data();
  Block* const by_bit = by_row + kBlockBits;
  ForEachTile(values.size() / stride, width, [&](const Tile& tile) {
    for (std::size_t bit = 0; bit < tile.bits; ++bit) {
      const std::uint64_t* words = (*this)[tile.bit + bit] + tile.row / 64;
      by_bit[bit] = {words[0], tile.rows > 64 ? words[1] : 0};
    }
    std::fill(by_bit + tile.bits, by_bit + kBlockBits, Block{});
    Transposer().transpose(by_bit, by_row, 1);
    std::uint8_t* const to = &values[tile.row * stride + tile.bit / 8];
    const std::size_t bytes = DivideRoundingUp(tile.bits, 8);
    for (std::size_t row = 0; row < tile.rows; ++row) {
      if (bytes == 1) {
        to[row * stride] = static_cast<std::uint8_t>(by_row[row].low);
      } else {
        std::memcpy(to + row * stride, &by_row[row], bytes);
      }
    }
  });
}

}  // namespace duet
