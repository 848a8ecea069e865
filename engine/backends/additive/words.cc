#include "engine/backends/additive/words.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "engine/crypto/ring_word.h"
#include "engine/crypto/transpose.h"

namespace duet {
namespace {

// A tile has the words of 128 rows, and beside them, if they have 64 bits, those of the next 128.
template <typename Word>
constexpr std::uint64_t kWordsPerBlock = sizeof(Block) / sizeof(Word);

}  // namespace

template <typename Word>
void RingWords<Word>::Begin(const Batch& batch, std::size_t slots) {
  batch_ = batch;
  const std::uint64_t needed = slots * batch.rows;
  if (words_.size() >= needed) return;
  words_ = SecretVector<Word>();
  words_.resize(needed);
}

template <typename Word>
void RingWords<Word>::RunLocal(const RingGate& gate, std::span<const RingTerm> terms, BitMatrix& bits) {
  const auto number = static_cast<Word>(gate.number);
  const Word* const left = (*this)[gate.left];
  Word* const out = (*this)[gate.out];
  const auto of_both = [&](auto operation) {
    std::transform(left, left + rows(), (*this)[gate.right], out, operation);
  };
  const auto with_number = [&](auto operation) {
    std::transform(left, left + rows(), out, [operation, number](Word word) { return operation(word, number); });
  };
  switch (gate.op) {
    case RingOp::kPack:
      return Pack(terms, bits, out);
    case RingOp::kUnpack:
      if (Includes(static_cast<Audience>(gate.parties), party_)) return Unpack(left, terms, bits);
      for (const RingTerm& term : terms) std::fill_n(bits[term.slot], bits.stride(), 0);
      return;
    case RingOp::kConstant:
      return Fill(gate.out, number);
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
    case RingOp::kLoad:
      if (!terms.empty()) Pack(terms, bits, out);
      return LoadRows(gate, out);
    case RingOp::kStore:
    case RingOp::kStoreTotal:
    case RingOp::kStoreRunningSums:
      return StoreRows(gate, left);
    default:
      throw InternalError("a gate that needs messages was run alone");
  }
}

template <typename Word>
void RingWords<Word>::LoadRows(const RingGate& gate, Word* words) {
  const Load& load = batch_.step->joint.loads.at(static_cast<std::size_t>(gate.number));
  ForEachPiece(load, batch_, [&](const Source& source, std::uint64_t row, const RowRun& run) {
    if (source.kind == Source::Kind::kRegister && registers_[source.index].is_allocated()) {
      registers_[source.index].Read(run, words + row);
    } else if (gate.terms == 0) {
      std::fill_n(words + row, run.count, 0);
    }
  });
}

template <typename Word>
void RingWords<Word>::StoreRows(const RingGate& gate, const Word* words) {
  const Sink& sink = batch_.step->joint.sinks.at(static_cast<std::size_t>(gate.number));
  RingRegister& to = registers_[sink.to];
  const std::uint64_t first = batch_.place.at(sink.axis);
  if (gate.op == RingOp::kStore)
    return to.Write<Word>(first, rows(), [words](std::uint64_t row) { return words[row]; });
  if (gate.op == RingOp::kStoreTotal) {
    const Word total = std::accumulate(words, words + rows(), to.At<Word>(0));
    return to.Write<Word>(0, 1, [total](std::uint64_t /*row*/) { return total; });
  }
  Word sum = first == 0 ? 0 : to.At<Word>(first - 1);
  to.Write<Word>(first, rows(), [&sum, words](std::uint64_t row) { return sum += words[row]; });
}

template <typename Word>
void RingWords<Word>::Pack(std::span<const RingTerm> terms, const BitMatrix& bits, Word* words) {
  constexpr std::uint64_t kSides = kWordsPerBlock<Word>;
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_bit, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows(); first += kSides * kBlockBits) {
    const std::uint64_t count = std::min(kSides * kBlockBits, rows() - first);
    const std::uint64_t last = WordsFor(count) - 1;
    for (const RingTerm& term : terms) {
      const std::uint64_t* const line = bits[term.slot] + first / 64;
      for (std::uint64_t side = 0; side < kSides; ++side)
        by_bit[64 * side + term.shift] = {line[std::min(2 * side, last)], line[std::min(2 * side + 1, last)]};
    }
    Transposer().transpose(by_bit, by_row, 1);
    for (std::uint64_t row = 0; row < std::min(count, kBlockBits); ++row)
      words[first + row] = LowWordOf<Word>(by_row[row]);
    for (std::uint64_t row = kBlockBits; row < count; ++row) words[first + row] = by_row[row - kBlockBits].high;
  }
}

template <typename Word>
void RingWords<Word>::Unpack(const Word* words, std::span<const RingTerm> terms, BitMatrix& bits) {
  constexpr std::uint64_t kSides = kWordsPerBlock<Word>;
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_row, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows(); first += kSides * kBlockBits) {
    const std::uint64_t count = std::min(kSides * kBlockBits, rows() - first);
    for (std::uint64_t row = 0; row < std::min(count, kBlockBits); ++row) {
      const __uint128_t word = words[first + row];
      by_row[row] = {static_cast<std::uint64_t>(word), static_cast<std::uint64_t>(word >> 64)};
    }
    for (std::uint64_t row = kBlockBits; row < count; ++row)
      by_row[row - kBlockBits].high = static_cast<std::uint64_t>(words[first + row]);
    Transposer().transpose(by_row, by_bit, 1);
    for (const RingTerm& term : terms) {
      std::array<std::uint64_t, 2 * kSides> line{};
      for (std::uint64_t side = 0; side < kSides; ++side) {
        line[2 * side] = by_bit[64 * side + term.shift].low;
        line[2 * side + 1] = by_bit[64 * side + term.shift].high;
      }
      if (count == kSides * kBlockBits) {
        std::ranges::copy(line, bits[term.slot] + first / 64);
      } else {
        std::copy_n(line.begin(), WordsFor(count), bits[term.slot] + first / 64);
      }
    }
  }
}

template class RingWords<std::uint64_t>;
template class RingWords<__uint128_t>;

}  // namespace duet
