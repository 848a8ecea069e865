#include "engine/backends/additive/exchange.h"

#include <algorithm>
#include <bit>

namespace duet {
namespace {

Kind TriplesFor(std::uint32_t width) {
  if (width <= 16) return width <= 8 ? Kind::kRing8Triples : Kind::kRing16Triples;
  return width <= 32 ? Kind::kRing32Triples : Kind::kRing64Triples;
}

// A term's message leaves out the low bits that its weight makes zero.
unsigned ShiftOf(const RingTerm& term) { return std::countr_zero(term.weight); }

std::uint64_t BitAt(const std::uint64_t* line, std::uint64_t row) { return (line[row / 64] >> (row % 64)) & 1; }
std::uint64_t NegatedIf(std::uint64_t bit, std::uint64_t word) { return word - Times(bit, 2 * word); }

std::size_t ItemsIn(const SenderOts& ots) { return ots.zero.size(); }
std::size_t ItemsIn(const ReceiverOts& ots) { return ots.messages.size(); }
template <typename Word>
std::size_t ItemsIn(const RingTriples<Word>& triples) {
  return triples.a.size();
}

}  // namespace

ExchangeCost::ExchangeCost(const RingCircuit& ring, std::span<const RingGate> gates) {
  for (const RingGate& gate : gates) {
    if (gate.op == RingOp::kMultiply) {
      for (std::uint64_t& sent : bits) sent += 2 * std::uint64_t{gate.width};
      ++triples[TriplesFor(gate.width)];
      work += gate.width;
    }
    for (const RingTerm& term : ring.TermsOf(gate)) {
      bits.at(term.party) += gate.width - ShiftOf(term);
      ++bits.at(1 - term.party);
      ++ots.at(term.party);
      ++work;
    }
  }
}

template <typename Items>
void RingExchange::Take(Kind kind, const auto& use) {
  auto& [block, used] = taken_[kind];
  for (std::uint64_t row = 0; row < words_.rows();) {
    if (!block || used == ItemsIn(std::get<Items>(*block))) {
      context_.observer.CheckStop();
      block.reset();
      block = context_.supply.Take(kind);
      used = 0;
    }
    const Items& items = std::get<Items>(*block);
    const std::uint64_t count = std::min<std::uint64_t>(words_.rows() - row, ItemsIn(items) - used);
    use(items, used, row, count);
    used += count;
    row += count;
  }
}

template <typename Word>
void RingExchange::MaskProduct(const RingGate& gate, Kind kind) {
  const std::uint64_t* const x = words_[gate.left];
  const std::uint64_t* const y = words_[gate.right];
  std::uint64_t* const out = words_[gate.out];
  Take<RingTriples<Word>>(
      kind, [&](const RingTriples<Word>& triples, std::size_t first, std::uint64_t row, std::uint64_t count) {
        BitStream::Writer message(ours_);
        const unsigned width = gate.width;
        const Word* const a = &triples.a[first];
        const Word* const b = &triples.b[first];
        for (std::uint64_t i = 0; i < count; ++i) {
          message.Put(x[row + i] - a[i], width);
          message.Put(y[row + i] - b[i], width);
        }
        std::copy_n(&triples.c[first], count, out + row);
      });
}

void RingExchange::UnmaskProduct(const RingGate& gate) {
  BitStream::Reader ours(ours_);
  BitStream::Reader theirs(theirs_);
  const std::uint64_t* const x = words_[gate.left];
  const std::uint64_t* const y = words_[gate.right];
  std::uint64_t* const out = words_[gate.out];
  const unsigned width = gate.width;
  const std::uint64_t at_party_0 = context_.party == Party::k0 ? ~std::uint64_t{0} : 0;
  for (std::uint64_t row = 0, rows = words_.rows(); row < rows; ++row) {
    const std::uint64_t d = ours.GetAndMore(width) + theirs.GetAndMore(width);
    const std::uint64_t e = ours.GetAndMore(width) + theirs.GetAndMore(width);
    out[row] += (x[row] - (d & at_party_0)) * e + y[row] * d;
  }
}

// Keeps its share of (its bit ^ r) * x.
void RingExchange::MaskAsSender(const RingGate& gate, const RingTerm& term, const std::uint64_t* line,
                                std::uint64_t* kept) {
  const std::uint64_t* const shares = gate.op == RingOp::kBitTimes ? words_[gate.left] : nullptr;
  const unsigned shift = ShiftOf(term);
  Take<SenderOts>(Kind::kOtSend, [&](const SenderOts& ots, std::size_t item, std::uint64_t first, std::uint64_t count) {
    BitStream::Writer message(ours_);
    for (std::uint64_t row = first; row < first + count; ++row, ++item) {
      const std::uint64_t x = shares != nullptr ? shares[row] : term.weight >> shift;
      const std::uint64_t bit = BitAt(line, row);
      message.Put(ots.zero[item].low - ots.one[item].low + NegatedIf(bit, x), gate.width - shift);
      kept[row] = (Times(bit, x) - ots.zero[item].low) << shift;
    }
  });
}

// Keeps what the sender's message is to be multiplied by.
void RingExchange::MaskAsReceiver(const RingGate& gate, const RingTerm& term, const std::uint64_t* line,
                                  std::uint64_t* kept) {
  std::uint64_t* const out = words_[gate.out];
  const unsigned shift = ShiftOf(term);
  Take<ReceiverOts>(Kind::kOtReceive,
                    [&](const ReceiverOts& ots, std::size_t item, std::uint64_t first, std::uint64_t count) {
                      BitStream::Writer message(ours_);
                      for (std::uint64_t row = first; row < first + count; ++row, ++item) {
                        const std::uint64_t choice = ots.choices[item];
                        const std::uint64_t flip = BitAt(line, row) ^ choice;
                        message.Put(flip, 1);
                        out[row] += NegatedIf(flip, ots.messages[item].low << shift);
                        kept[row] = NegatedIf(flip, choice << shift);
                      }
                    });
}

void RingExchange::UnmaskTerm(const RingGate& gate, const RingTerm& term, const std::uint64_t* kept) {
  BitStream::Reader theirs(theirs_);
  std::uint64_t* const out = words_[gate.out];
  const std::uint64_t rows = words_.rows();
  if (term.party != IndexOf(context_.party)) {
    const unsigned bits = gate.width - ShiftOf(term);
    ours_.Skip(rows);
    for (std::uint64_t row = 0; row < rows; ++row) out[row] += kept[row] * theirs.Get(bits);
    return;
  }
  ours_.Skip(rows * (gate.width - ShiftOf(term)));
  const std::uint64_t* const shares = gate.op == RingOp::kBitTimes ? words_[gate.left] : nullptr;
  for (std::uint64_t row = 0; row < rows; ++row) {
    out[row] += kept[row] + Times(theirs.Get(1), (shares != nullptr ? shares[row] : term.weight) - 2 * kept[row]);
  }
}

Bytes RingExchange::Mask(const RingCircuit& ring, std::span<const RingGate> gates, const ExchangeCost& cost,
                         const BitMatrix& bits) {
  const std::size_t side = IndexOf(context_.party);
  const std::uint64_t rows = words_.rows();
  ours_.Reset(cost.bits.at(side) * rows);
  theirs_.Reset(cost.bits.at(1 - side) * rows);
  kept_.resize(std::max<std::size_t>(kept_.size(), (cost.ots[0] + cost.ots[1]) * rows));
  std::uint64_t* kept = kept_.data();
  for (const RingGate& gate : gates) {
    if (gate.op != RingOp::kMultiply) {
      words_.Fill(gate.out, gate.number);
    } else if (const Kind kind = TriplesFor(gate.width); kind == Kind::kRing8Triples) {
      MaskProduct<std::uint8_t>(gate, kind);
    } else if (kind == Kind::kRing16Triples) {
      MaskProduct<std::uint16_t>(gate, kind);
    } else if (kind == Kind::kRing32Triples) {
      MaskProduct<std::uint32_t>(gate, kind);
    } else {
      MaskProduct<std::uint64_t>(gate, kind);
    }
    for (const RingTerm& term : ring.TermsOf(gate)) {
      (this->*(term.party == side ? &RingExchange::MaskAsSender : &RingExchange::MaskAsReceiver))(
          gate, term, bits[term.slot], kept);
      kept += rows;
    }
  }
  return ours_.bytes();
}

void RingExchange::Unmask(const RingCircuit& ring, std::span<const RingGate> gates) {
  ours_.Rewind();
  const std::uint64_t* kept = kept_.data();
  for (const RingGate& gate : gates) {
    if (gate.op == RingOp::kMultiply) UnmaskProduct(gate);
    for (const RingTerm& term : ring.TermsOf(gate)) {
      UnmaskTerm(gate, term, kept);
      kept += words_.rows();
    }
  }
}

}  // namespace duet
