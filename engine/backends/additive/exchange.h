// One level's instructions on additive shares that need messages. See additive.h for those.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/backends/additive/words.h"
#include "engine/base/bit_stream.h"
#include "engine/runtime/backend.h"

namespace duet {

// What some exchanged instructions take for each row.
struct ExchangeCost {
  explicit ExchangeCost(std::span<const Instruction> exchanged);

  std::array<std::uint64_t, 2> bits{};  // By the party that sends them.
  std::array<std::uint64_t, 2> ots{};   // By their sender.
  ByKind<std::uint64_t> triples;
  std::uint64_t work = 0;  // In AND gates that take about as long.
};

template <typename Word>
class RingExchange {
 public:
  RingExchange(const Context& context, RingWords<Word>& words) : context_(context), words_(words) {}

  // Takes the correlations, reads the Boolean slots, and returns this side's message.
  Bytes Mask(std::span<const Instruction> exchanged, const ExchangeCost& cost, const BitMatrix& bits);
  // Where the peer's goes.
  MutableBytes incoming() { return theirs_.bytes(); }
  void Unmask(std::span<const Instruction> exchanged);

 private:
  // Calls `use(block, first item, first row, count)` until every row has an item of its own.
  template <typename Items>
  void Take(Kind kind, const auto& use);
  void MaskProduct(const Instruction& instruction);
  template <typename Factor>
  void MaskProductWith(const Instruction& instruction, Kind kind);
  void MaskAsSender(const Instruction& instruction, const WireTerm& term, const std::uint64_t* line, Word* kept);
  void MaskAsReceiver(const Instruction& instruction, const WireTerm& term, const std::uint64_t* line, Word* kept);
  void UnmaskProduct(const Instruction& instruction);
  void UnmaskTerm(const Instruction& instruction, const WireTerm& term, const Word* kept);

  const Context& context_;
  RingWords<Word>& words_;
  BitStream ours_;
  BitStream theirs_;
  SecretVector<Word> kept_;  // A word for each OT.
};

}  // namespace duet
