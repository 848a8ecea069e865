#include "engine/backends/gmw/and_level.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "engine/runtime/batches.h"
#include "engine/values/bit_string.h"

namespace duet {

void AndLevel::Price(const Plan& plan, Party party, WideAndsByOts when, Cost& cost) {
  const WideChoice choice(plan, when);
  std::uint64_t triples = 0;
  std::array<std::uint64_t, 2> ots{};
  WideLevel::Memory wide_memory;
  ForEachJointBatch(plan, kSlicedBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t times) {
    ForEachLevel(*part.circuit, {}, [&](const MixedLevel& level) {
      const std::span<const WideAnd> wides = choice.At(part, level.ands);
      const WideCost wide(wides);
      const std::uint64_t ands = (level.ands.size() - wide.gates) * rows;
      const auto bytes_from = [&](Party side) {
        return MessageBytes(ands) + DivideRoundingUp(wide.bits.at(IndexOf(side)) * rows, 8);
      };
      cost.sent += times * bytes_from(party);
      cost.received += times * bytes_from(Other(party));
      if (!level.ands.empty()) cost.flights += times;
      triples += times * ands;
      for (const std::size_t sender : {0, 1}) ots.at(sender) += times * wide.ots.at(sender) * rows;
      wide_memory.Fit(wides, rows);
    });
  });
  cost.memory += kBitsPerOpenAnd * WidestLevel(plan, kSlicedBatching) / 8 + wide_memory.bytes();
  cost.Use(Kind::kBitTriples, triples);
  UseOts(ots, party, cost);
}

void AndLevel::Mask(const BitMatrix& slots, const WiredCircuit& part, std::span<const SlotGate> gates,
                    std::uint64_t rows) {
  const std::span<const WideAnd> wides = choice_.At(part, gates);
  gates_ = gates.first(gates.size() - WideCost(wides).gates);
  rows_ = rows;
  ands_ = gates_.size() * rows;
  if (ands_ > level_.count) MakeRoom(part.circuit->widest * rows);
  if (ands_ > 0) MaskWithTriples(slots);
  wide_message_ = wide_.Mask(slots, wides, gates.subspan(gates_.size()), rows);
}

void AndLevel::Exchange(Bytes more_out, MutableBytes more_in) {
  std::array out = {AsBytes(ours_).first(MessageBytes(ands_)), wide_message_, more_out};
  std::array in = {AsMutableBytes(theirs_).first(MessageBytes(ands_)), wide_.incoming(), more_in};
  const auto next = [](auto& parts) {
    const auto is_left = [](const auto& part) { return !part.empty(); };
    return std::exchange(*std::find_if(parts.begin(), parts.end() - 1, is_left), {});
  };
  context_.peer.Stream([&] { return next(out); }, [&] { return next(in); });
}

void AndLevel::Unmask(BitMatrix& slots) {
  UnmaskWithTriples(slots);
  wide_.Unmask(slots);
}

void AndLevel::MakeRoom(std::uint64_t ands) {
  level_ = BitTriples(ands);
  ours_ = SecretArray<std::uint64_t>(2 * WordsFor(ands));
  theirs_ = SecretArray<std::uint64_t>(ours_.size());
  e_ = SecretArray<std::uint64_t>(WordsFor(ands));
}

void AndLevel::MaskWithTriples(const BitMatrix& slots) {
  TakeTriples();
  std::uint64_t* const d = ours_.data();
  std::uint64_t* const e = e_.data();
  for (std::size_t i = 0; i < gates_.size(); ++i) {
    AppendBits(slots[gates_[i].left], 0, d, i * rows_, rows_);
    AppendBits(slots[gates_[i].right], 0, e, i * rows_, rows_);
  }
  std::transform(d, d + WordsFor(ands_), level_.a.data(), d, std::bit_xor());
  std::transform(e, e + WordsFor(ands_), level_.b.data(), e, std::bit_xor());
  AppendBits(e, 0, d, ands_, ands_);
  theirs_[WordsFor(2 * ands_) - 1] = 0;
}

void AndLevel::UnmaskWithTriples(BitMatrix& slots) {
  std::uint64_t* const d = ours_.data();
  std::uint64_t* const e = e_.data();
  std::transform(d, d + WordsFor(2 * ands_), theirs_.data(), d, std::bit_xor());
  AppendBits(d, ands_, e, 0, ands_);
  const std::uint64_t* const a = level_.a.data();
  const std::uint64_t* const b = level_.b.data();
  std::uint64_t* const c = level_.c.data();
  const std::uint64_t ones_for_party_0 = context_.party == Party::k0 ? ~std::uint64_t{0} : 0;
  for (std::size_t i = 0, words = WordsFor(ands_); i < words; ++i)
    c[i] ^= (d[i] & b[i]) ^ (e[i] & a[i]) ^ (d[i] & e[i] & ones_for_party_0);
  for (std::size_t i = 0; i < gates_.size(); ++i) AppendBits(c, i * rows_, slots[gates_[i].out], 0, rows_);
}

void AndLevel::TakeTriples() {
  context_.supply.Use<BitTriples>(
      Kind::kBitTriples, ands_,
      [&](const BitTriples& block, std::size_t first, std::uint64_t taken, std::uint64_t now) {
        if (first == 0) context_.observer.CheckStop();
        for (const auto part : {&BitTriples::a, &BitTriples::b, &BitTriples::c})
          AppendBits((block.*part).data(), first, (level_.*part).data(), taken, now);
      });
}

}  // namespace duet
