#include "engine/backends/additive/exchange.h"

#include <algorithm>

#include "engine/crypto/ring_word.h"

namespace duet {
namespace {

Kind TriplesFor(std::uint32_t width) {
  if (width <= 16) return width <= 8 ? Kind::kRing8Triples : Kind::kRing16Triples;
  if (width <= 64) return width <= 32 ? Kind::kRing32Triples : Kind::kRing64Triples;
  return Kind::kRing128Triples;
}

std::uint64_t BitAt(const std::uint64_t* line, std::uint64_t row) { return (line[row / 64] >> (row % 64)) & 1; }
template <typename Word>
Word NegatedIf(std::uint64_t bit, Word word) {
  return word - Times(bit, 2 * word);
}

}  // namespace

ExchangeCost::ExchangeCost(std::span<const Instruction> exchanged) {
  for (const Instruction& instruction : exchanged) {
    if (instruction.code == Opcode::kMultiply) {
      for (std::uint64_t& sent : bits) sent += 2 * std::uint64_t{instruction.domain.width};
      ++triples[TriplesFor(instruction.domain.width)];
      work += instruction.domain.width;
    }
    for (const WireTerm& term : instruction.wires) {
      bits.at(IndexOf(term.sender)) += instruction.domain.width - term.shift;
      ++bits.at(IndexOf(Other(term.sender)));
      ++ots.at(IndexOf(term.sender));
      ++work;
    }
  }
}

template <typename Word>
template <typename Items>
void RingExchange<Word>::Take(Kind kind, const auto& use) {
  context_.observer.CheckStop();
  context_.supply.Use<Items>(kind, words_.rows(), use);
}

template <typename Word>
void RingExchange<Word>::MaskProduct(const Instruction& instruction) {
  const Kind kind = TriplesFor(instruction.domain.width);
  if (kind == Kind::kRing8Triples) return MaskProductWith<std::uint8_t>(instruction, kind);
  if (kind == Kind::kRing16Triples) return MaskProductWith<std::uint16_t>(instruction, kind);
  if (kind == Kind::kRing32Triples) return MaskProductWith<std::uint32_t>(instruction, kind);
  if (kind == Kind::kRing64Triples) return MaskProductWith<std::uint64_t>(instruction, kind);
  MaskProductWith<Word>(instruction, kind);
}

template <typename Word>
template <typename Factor>
void RingExchange<Word>::MaskProductWith(const Instruction& instruction, Kind kind) {
  const Word* const x = words_.Operand(instruction, 0);
  const Word* const y = words_.Operand(instruction, 1);
  Word* const out = words_.Result(instruction);
  Take<RingTriples<Factor>>(
      kind, [&](const RingTriples<Factor>& triples, std::size_t first, std::uint64_t row, std::uint64_t count) {
        const unsigned width = instruction.domain.width;
        const auto mask = [=, a = &triples.a[first], b = &triples.b[first]](const auto& put) {
          for (std::uint64_t i = 0; i < count; ++i) {
            put(x[row + i] - a[i]);
            put(y[row + i] - b[i]);
          }
        };
        if (width == 64 && ours_.is_at_whole_word()) {
          std::uint64_t* next = ours_.WholeWords(2 * count);
          mask([&next](Word word) { *next++ = static_cast<std::uint64_t>(word); });
        } else {
          BitStream::Writer message(ours_);
          mask([&](Word word) { PutWord(message, word, width); });
        }
        std::copy_n(&triples.c[first], count, out + row);
      });
}

template <typename Word>
void RingExchange<Word>::UnmaskProduct(const Instruction& instruction) {
  const Word* const x = words_.Operand(instruction, 0);
  const Word* const y = words_.Operand(instruction, 1);
  Word* const out = words_.Result(instruction);
  const unsigned width = instruction.domain.width;
  const Word at_party_0 = context_.party == Party::k0 ? ~Word{0} : 0;
  const std::uint64_t rows = words_.rows();
  const auto unmask = [=](const auto& next_opened) {
    for (std::uint64_t row = 0; row < rows; ++row) {
      const Word d = next_opened();
      const Word e = next_opened();
      out[row] += (x[row] - (d & at_party_0)) * e + y[row] * d;
    }
  };
  if (width == 64 && ours_.is_at_whole_word() && theirs_.is_at_whole_word()) {
    const std::uint64_t* ours = ours_.WholeWords(2 * rows);
    const std::uint64_t* theirs = theirs_.WholeWords(2 * rows);
    return unmask([&] { return *ours++ + *theirs++; });
  }
  BitStream::Reader ours(ours_);
  BitStream::Reader theirs(theirs_);
  unmask([&] { return GetWord<Word>(ours, width) + GetWord<Word>(theirs, width); });
}

// The sender keeps its share of (its bit ^ r) * x.
template <typename Word>
void RingExchange<Word>::MaskAsSender(const Instruction& instruction, const WireTerm& term, const std::uint64_t* line,
                                      Word* kept) {
  const Word* const shares = instruction.code == Opcode::kBitTimes ? words_.Operand(instruction, 0) : nullptr;
  const unsigned shift = term.shift;
  const auto odd_weight = static_cast<Word>(term.weight >> shift);
  Take<SenderOts>(Kind::kOtSend, [&](const SenderOts& ots, std::size_t item, std::uint64_t first, std::uint64_t count) {
    BitStream::Writer message(ours_);
    for (std::uint64_t row = first; row < first + count; ++row, ++item) {
      const Word x = shares != nullptr ? shares[row] : odd_weight;
      const Word zero = LowWordOf<Word>(ots.zero[item]);
      const std::uint64_t bit = BitAt(line, row);
      PutWord(message, zero - LowWordOf<Word>(ots.one[item]) + NegatedIf(bit, x), instruction.domain.width - shift);
      kept[row] = (Times(bit, x) - zero) << shift;
    }
  });
}

// The receiver keeps what the sender's message is to be multiplied by.
template <typename Word>
void RingExchange<Word>::MaskAsReceiver(const Instruction& instruction, const WireTerm& term, const std::uint64_t* line,
                                        Word* kept) {
  Word* const out = words_.Result(instruction);
  const unsigned shift = term.shift;
  Take<ReceiverOts>(Kind::kOtReceive,
                    [&](const ReceiverOts& ots, std::size_t item, std::uint64_t first, std::uint64_t count) {
                      BitStream::Writer message(ours_);
                      for (std::uint64_t row = first; row < first + count; ++row, ++item) {
                        const std::uint64_t choice = ots.choices[item];
                        const std::uint64_t flip = BitAt(line, row) ^ choice;
                        message.Put(flip, 1);
                        out[row] += NegatedIf(flip, LowWordOf<Word>(ots.messages[item]) << shift);
                        kept[row] = NegatedIf(flip, Word{choice} << shift);
                      }
                    });
}

template <typename Word>
void RingExchange<Word>::UnmaskTerm(const Instruction& instruction, const WireTerm& term, const Word* kept) {
  BitStream::Reader theirs(theirs_);
  Word* const out = words_.Result(instruction);
  const std::uint64_t rows = words_.rows();
  if (term.sender != context_.party) {
    const unsigned bits = instruction.domain.width - term.shift;
    ours_.Skip(rows);
    for (std::uint64_t row = 0; row < rows; ++row) out[row] += kept[row] * GetWord<Word>(theirs, bits);
    return;
  }
  ours_.Skip(rows * (instruction.domain.width - term.shift));
  const Word* const shares = instruction.code == Opcode::kBitTimes ? words_.Operand(instruction, 0) : nullptr;
  const auto weight = static_cast<Word>(term.weight);
  for (std::uint64_t row = 0; row < rows; ++row) {
    out[row] += kept[row] + Times(theirs.Get(1), (shares != nullptr ? shares[row] : weight) - 2 * kept[row]);
  }
}

template <typename Word>
Bytes RingExchange<Word>::Mask(std::span<const Instruction> exchanged, const ExchangeCost& cost,
                               const BitMatrix& bits) {
  const std::size_t side = IndexOf(context_.party);
  const std::uint64_t rows = words_.rows();
  ours_.Reset(cost.bits.at(side) * rows);
  theirs_.Reset(cost.bits.at(1 - side) * rows);
  kept_.resize(std::max<std::size_t>(kept_.size(), (cost.ots[0] + cost.ots[1]) * rows));
  Word* kept = kept_.data();
  for (const Instruction& instruction : exchanged) {
    if (instruction.code == Opcode::kMultiply) {
      MaskProduct(instruction);
    } else {
      std::fill_n(words_.Result(instruction), rows, words_.ShareOfConstant(instruction));
    }
    for (const WireTerm& term : instruction.wires) {
      (this->*(term.sender == context_.party ? &RingExchange::MaskAsSender : &RingExchange::MaskAsReceiver))(
          instruction, term, bits[term.wire], kept);
      kept += rows;
    }
  }
  return ours_.bytes();
}

template <typename Word>
void RingExchange<Word>::Unmask(std::span<const Instruction> exchanged) {
  ours_.Rewind();
  const Word* kept = kept_.data();
  for (const Instruction& instruction : exchanged) {
    if (instruction.code == Opcode::kMultiply) UnmaskProduct(instruction);
    for (const WireTerm& term : instruction.wires) {
      UnmaskTerm(instruction, term, kept);
      kept += words_.rows();
    }
  }
}

template class RingExchange<std::uint64_t>;
template class RingExchange<__uint128_t>;

}  // namespace duet
