#include "engine/backends/additive/words.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "engine/crypto/transpose.h"

namespace duet {
namespace {

// A tile has the words of 128 rows, and beside them, if they have 64 bits, those of the next 128.
template <typename Word>
constexpr std::uint64_t kWordsPerBlock = sizeof(Block) / sizeof(Word);

}  // namespace

template <typename Word>
void RingWords<Word>::Begin(const Batch& batch, std::span<const Instruction> tape, std::size_t slots) {
  batch_ = batch;
  tape_ = tape;
  const std::uint64_t needed = slots * batch.rows + kLinearRows;
  if (words_.size() >= needed) return;
  words_ = SecretVector<Word>();
  words_.resize(needed);
}

template <typename Word>
void RingWords<Word>::RunLocal(const Instruction& instruction, BitMatrix& bits) {
  const Word* const first = instruction.terms.empty() ? nullptr : Operand(instruction, 0);
  Word* const out = Result(instruction);
  switch (instruction.code) {
    case Opcode::kLinear:
      return Linear(instruction);
    case Opcode::kScale:
      std::transform(first, first + rows(), Operand(instruction, 1), out, std::multiplies());
      return;
    case Opcode::kSum:
      out[0] = std::accumulate(first, first + rows(), Word{0});
      return;
    case Opcode::kKeep:
      std::transform(first, first + rows(), out,
                     [kept = (Word{1} << instruction.detail) - 1](Word word) { return word & kept; });
      return;
    case Opcode::kPack:
      return Pack(instruction.wires, bits, out);
    case Opcode::kUnpack:
      if (Includes(static_cast<Audience>(instruction.detail), party_)) return Unpack(first, instruction.wires, bits);
      for (const WireTerm& term : instruction.wires) std::fill_n(bits[term.wire], bits.stride(), 0);
      return;
    case Opcode::kLoad:
      if (!instruction.wires.empty()) Pack(instruction.wires, bits, out);
      return LoadRows(instruction, out);
    case Opcode::kStore:
    case Opcode::kStoreRunningSums:
      return StoreRows(instruction, first);
    default:
      throw InternalError("{} is no local instruction in a ring", instruction.info().name);
  }
}

// The result may have the slot of any term, so it is written only once all the terms of its rows are read.
template <typename Word>
void RingWords<Word>::Linear(const Instruction& linear) {
  Word* const sums = &words_[words_.size() - kLinearRows];
  const Word constant = ShareOfConstant(linear);
  if (linear.terms.empty()) std::fill_n(Result(linear), rows(), constant);
  for (std::uint64_t done = 0; done < rows(); done += kLinearRows) {
    const std::uint64_t count = std::min(kLinearRows, rows() - done);
    for (std::size_t index = 0; index < linear.terms.size(); ++index) {
      const Word* const term = Operand(linear, index) + done;
      Word* const to = index + 1 == linear.terms.size() ? Result(linear) + done : sums;
      const auto add = [&](auto multiple_of) {
        if (index == 0) {
          std::transform(term, term + count, to, [=](Word word) { return constant + multiple_of(word); });
        } else {
          std::transform(term, term + count, sums, to, [=](Word word, Word sum) { return sum + multiple_of(word); });
        }
      };
      const Word factor = LowWordOf<Word>(linear.terms[index].factor);
      if (factor == 1) {
        add(std::identity());
      } else if (factor == ~Word{0}) {
        add(std::negate());
      } else {
        add([factor](Word word) { return factor * word; });
      }
    }
  }
}

template <typename Word>
void RingWords<Word>::LoadRows(const Instruction& instruction, Word* words) {
  const Load& load = batch_.step->joint.loads.at(instruction.detail);
  ForEachPiece(load, batch_, [&](const Source& source, std::uint64_t row, const RowRun& run) {
    const Lock lock(registers_.mutex);
    if (source.kind == Source::Kind::kRegister && registers_.by_id[source.index].is_allocated()) {
      registers_.by_id[source.index].Read(run, words + row);
    } else if (instruction.wires.empty()) {
      std::fill_n(words + row, run.count, 0);
    }
  });
}

template <typename Word>
void RingWords<Word>::StoreRows(const Instruction& instruction, const Word* words) {
  const Sink& sink = batch_.step->joint.sinks.at(instruction.detail);
  const Lock lock(registers_.mutex);
  RingRegister& to = registers_.by_id[sink.to];
  const std::uint64_t first = batch_.place.at(sink.axis);
  if (tape_[instruction.terms[0].spot].code == Opcode::kSum)
    return to.Write<Word>(0, 1, [total = to.At<Word>(0) + words[0]](std::uint64_t /*row*/) { return total; });
  if (instruction.code == Opcode::kStore)
    return to.Write<Word>(first, rows(), [words](std::uint64_t row) { return words[row]; });
  Word sum = first == 0 ? 0 : to.At<Word>(first - 1);
  to.Write<Word>(first, rows(), [&sum, words](std::uint64_t row) { return sum += words[row]; });
}

template <typename Word>
void RingWords<Word>::Pack(std::span<const WireTerm> terms, const BitMatrix& bits, Word* words) {
  constexpr std::uint64_t kSides = kWordsPerBlock<Word>;
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_bit, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows(); first += kSides * kBlockBits) {
    const std::uint64_t count = std::min(kSides * kBlockBits, rows() - first);
    const std::uint64_t last = WordsFor(count) - 1;
    for (const WireTerm& term : terms) {
      const std::uint64_t* const line = bits[term.wire] + first / 64;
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
void RingWords<Word>::Unpack(const Word* words, std::span<const WireTerm> terms, BitMatrix& bits) {
  constexpr std::uint64_t kSides = kWordsPerBlock<Word>;
  Block* const by_bit = tiles_.data();
  Block* const by_row = by_bit + kBlockBits;
  std::fill_n(by_row, kBlockBits, Block{});
  for (std::uint64_t first = 0; first < rows(); first += kSides * kBlockBits) {
    const std::uint64_t count = std::min(kSides * kBlockBits, rows() - first);
    for (std::uint64_t row = 0; row < std::min(count, kBlockBits); ++row) by_row[row] = BlockOfWord(words[first + row]);
    for (std::uint64_t row = kBlockBits; row < count; ++row)
      by_row[row - kBlockBits].high = static_cast<std::uint64_t>(words[first + row]);
    Transposer().transpose(by_row, by_bit, 1);
    for (const WireTerm& term : terms) {
      std::array<std::uint64_t, 2 * kSides> line{};
      for (std::uint64_t side = 0; side < kSides; ++side) {
        line[2 * side] = by_bit[64 * side + term.shift].low;
        line[2 * side + 1] = by_bit[64 * side + term.shift].high;
      }
      if (count == kSides * kBlockBits) {
        std::ranges::copy(line, bits[term.wire] + first / 64);
      } else {
        std::copy_n(line.begin(), WordsFor(count), bits[term.wire] + first / 64);
      }
    }
  }
}

template class RingWords<std::uint64_t>;
template class RingWords<__uint128_t>;

}  // namespace duet
