#include "engine/backends/gmw/and_level.h"

#include <algorithm>
#include <functional>

#include "engine/runtime/batches.h"
#include "engine/values/bit_string.h"

namespace duet {

AndLevel::AndLevel(const Plan& plan, const Context& context)
    : context_(context),
      level_(WidestLevel(plan, kSlicedBatching)),
      ours_(2 * WordsFor(level_.count)),
      theirs_(ours_.size()),
      e_(WordsFor(level_.count)) {}

Bytes AndLevel::Mask(const BitMatrix& slots, std::span<const SlotGate> gates, std::uint64_t rows) {
  ands_ = gates.size() * rows;
  if (ands_ == 0) return {};
  TakeTriples();
  std::uint64_t* const d = ours_.data();
  std::uint64_t* const e = e_.data();
  for (std::size_t i = 0; i < gates.size(); ++i) {
    AppendBits(slots[gates[i].left], 0, d, i * rows, rows);
    AppendBits(slots[gates[i].right], 0, e, i * rows, rows);
  }
  std::transform(d, d + WordsFor(ands_), level_.a.data(), d, std::bit_xor());
  std::transform(e, e + WordsFor(ands_), level_.b.data(), e, std::bit_xor());
  AppendBits(e, 0, d, ands_, ands_);
  theirs_[WordsFor(2 * ands_) - 1] = 0;
  return AsBytes(ours_).first(MessageBytes(ands_));
}

void AndLevel::Unmask(BitMatrix& slots, std::span<const SlotGate> gates, std::uint64_t rows) {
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
  for (std::size_t i = 0; i < gates.size(); ++i) AppendBits(c, i * rows, slots[gates[i].out], 0, rows);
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
