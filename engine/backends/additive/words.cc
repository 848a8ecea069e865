#include "engine/backends/additive/words.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "engine/crypto/transpose.h"

namespace duet {
namespace {

// A tile has the words of 128 rows beside those of the next 128.
constexpr std::uint64_t kRowsPerTile = 2 * kBlockBits;

}  // namespace

void RingWords::Shape(std::size_t slots, std::uint64_t rows) {
  rows_ = rows;
  if (words_.size() >= slots * rows) return;
  words_ = SecretVector<std::uint64_t>();
  words_.resize(slots * rows);
}

void RingWords::RunLocal(const RingGate& gate, std::span<const RingTerm> terms, BitMatrix& bits) {
  const std::uint64_t* const left = (*this)[gate.left];
  std::uint64_t* const out = (*this)[gate.out];
  const auto of_both = [&](auto operation) { std::transform(left, left + rows_, (*this)[gate.right], out, operation); };
  const auto with_number = [&](auto operation) {
    std::transform(left, left + rows_, out,
                   [operation, number = gate.number](std::uint64_t word) { return operation(word, number); });
  };
  switch (gate.op) {
    case RingOp::kPack:
      return Pack(terms, bits, out);
    case RingOp::kUnpack:
      if (Includes(static_cast<Audience>(gate.parties), party_)) return Unpack(left, terms, bits);
      for (const RingTerm& term : terms) std::fill_n(bits[term.slot], bits.stride(), 0);
      return;
    case RingOp::kConstant:
      return Fill(gate.out, gate.number);
    case RingOp::kAdd:
      return of_both(std::plus());
    case RingOp::kSubtract:
      return of_both(std::minus());
    case RingOp::kTimes:
      return of_both(std::multiplies());
    case RingOp::kScale:
      return with_number(std::multiplies());
    case RingOp::kKeep:
      return with_number(std::bit_and());
    default:
      throw InternalError("a gate that needs messages was run alone");
  }
}

void RingWords::Pack(std::span<const RingTerm> terms, const BitMatrix& bits, std::uint64_t* words) {
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_bit, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows_; first += kRowsPerTile) {
    const std::uint64_t count = std::min(kRowsPerTile, rows_ - first);
    const std::uint64_t last = WordsFor(count) - 1;
    for (const RingTerm& term : terms) {
      const std::uint64_t* const line = bits[term.slot] + first / 64;
      const int bit = std::countr_zero(term.weight);
      by_bit[bit] = {line[0], line[std::min<std::uint64_t>(1, last)]};
      by_bit[64 + bit] = {line[std::min<std::uint64_t>(2, last)], line[last]};
    }
    Transposer().transpose(by_bit, by_row, 1);
    for (std::uint64_t row = 0; row < std::min(count, kBlockBits); ++row) words[first + row] = by_row[row].low;
    for (std::uint64_t row = kBlockBits; row < count; ++row) words[first + row] = by_row[row - kBlockBits].high;
  }
}

void RingWords::Unpack(const std::uint64_t* words, std::span<const RingTerm> terms, BitMatrix& bits) {
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_row, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows_; first += kRowsPerTile) {
    const std::uint64_t count = std::min(kRowsPerTile, rows_ - first);
    for (std::uint64_t row = 0; row < std::min(count, kBlockBits); ++row) by_row[row].low = words[first + row];
    for (std::uint64_t row = kBlockBits; row < count; ++row) by_row[row - kBlockBits].high = words[first + row];
    Transposer().transpose(by_row, by_bit, 1);
    for (const RingTerm& term : terms) {
      const int bit = std::countr_zero(term.weight);
      const std::array line = {by_bit[bit].low, by_bit[bit].high, by_bit[64 + bit].low, by_bit[64 + bit].high};
      if (count == kRowsPerTile) {
        std::ranges::copy(line, bits[term.slot] + first / 64);
      } else {
        std::copy_n(line.begin(), WordsFor(count), bits[term.slot] + first / 64);
      }
    }
  }
}

}  // namespace duet
