// One level's gates on additive shares that need messages. See additive.h for those.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/backends/additive/words.h"
#include "engine/base/bit_stream.h"
#include "engine/runtime/backend.h"

namespace duet {

// What some exchanged gates take for each row.
struct ExchangeCost {
  ExchangeCost(const RingCircuit& ring, std::span<const RingGate> gates);

  std::array<std::uint64_t, 2> bits{};  // By the party that sends them.
  std::array<std::uint64_t, 2> ots{};   // By their sender.
  ByKind<std::uint64_t> triples;
  std::uint64_t work = 0;  // In AND gates that take about as long.
};

// The block of a kind that is being used up. Narrow and wide circuits share it, since a job's demand has no spare
// items.
struct OpenBlock {
  std::optional<Correlations> block;
  std::size_t used = 0;
};

template <typename Word>
class RingExchange {
 public:
  RingExchange(const Context& context, RingWords<Word>& words, ByKind<OpenBlock>& taken)
      : context_(context), words_(words), taken_(taken) {}

  // Takes the correlations, reads the Boolean slots, and returns this side's message.
  Bytes Mask(const RingCircuit& ring, std::span<const RingGate> gates, const ExchangeCost& cost, const BitMatrix& bits);
  // Where the peer's goes.
  MutableBytes incoming() { return theirs_.bytes(); }
  void Unmask(const RingCircuit& ring, std::span<const RingGate> gates);

 private:
  // Calls `use(block, first item, first row, count)` until every row has an item of its own.
  template <typename Items>
  void Take(Kind kind, const auto& use);
  void MaskProduct(const RingGate& gate);
  template <typename Factor>
  void MaskProductWith(const RingGate& gate, Kind kind);
  void MaskAsSender(const RingGate& gate, const RingTerm& term, const std::uint64_t* line, Word* kept);
  void MaskAsReceiver(const RingGate& gate, const RingTerm& term, const std::uint64_t* line, Word* kept);
  void UnmaskProduct(const RingGate& gate);
  void UnmaskTerm(const RingGate& gate, const RingTerm& term, const Word* kept);

  const Context& context_;
  RingWords<Word>& words_;
  ByKind<OpenBlock>& taken_;
  BitStream ours_;
  BitStream theirs_;
  SecretVector<Word> kept_;  // A word for each OT.
};

}  // namespace duet
