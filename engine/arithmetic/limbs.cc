#include "engine/arithmetic/limbs.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace duet {
namespace {

// A limb may always hold the sum of two products, even in a job whose masks are then too long for the field.
constexpr std::uint32_t kLeastLimbBits = 2 * kCutLimbBits + 1;

Bounds Times(const Bounds& bounds, const mpz_class& factor) { return bounds * Bounds{factor, factor}; }

Bounds BoundsOfLimbs(const LimbsByShift& limbs) {
  Bounds bounds;
  for (const auto& [shift, limb] : limbs) bounds = bounds + Times(limb.bounds, TwoTo(shift));
  return bounds;
}

}  // namespace

mpz_class LimbSum::limb_size() const {
  mpz_class size;
  for (const auto& [shift, limb] : limbs) size = std::max(size, limb.bounds.size());
  return size;
}

LimbArithmetic::LimbArithmetic(Recorder& tape, Masker& masker)
    : tape_(tape), masker_(masker), limb_bits_(std::max(masker.maskable_bits(), kLeastLimbBits)) {}

LimbSum LimbArithmetic::Constant(const mpz_class& number) {
  LimbSum constant = LimbSum::Of({tape_.Constant(number), {number, number}});
  Carry(constant.limbs, limb_bits_);
  return constant;
}

LimbSum LimbArithmetic::FromDigits(std::span<const Spot> digits, bool is_signed, std::uint32_t limb_bits) {
  LimbsByShift limbs;
  for (std::uint32_t shift = 0; shift < digits.size(); shift += limb_bits) {
    const std::size_t count = std::min<std::size_t>(limb_bits, digits.size() - shift);
    AddLimb(limbs, shift,
            LimbOfDigits(tape_, digits.subspan(shift, count), is_signed && shift + count == digits.size()));
  }
  return {limbs, BoundsOfLimbs(limbs)};
}

Spot LimbArithmetic::Element(const LimbSum& x) {
  if (x.is_one_limb()) return x.limbs.at(0).value;
  Recorder::Multiples multiples;
  for (const auto& [shift, limb] : x.limbs) multiples.emplace_back(limb.value, TwoTo(shift));
  return multiples.empty() ? tape_.Constant(0) : tape_.Linear(multiples);
}

bool LimbArithmetic::IsPublic(const LimbSum& x) const {
  return std::ranges::all_of(x.limbs, [&](const auto& each) { return tape_[each.second.value].is_public; });
}

LimbSum LimbArithmetic::Merged(LimbSum x) {
  if (x.limbs.empty()) return Constant(0);
  if (x.is_one_limb() || Fits(x.bounds)) {
    const Bounds own = BoundsOfLimbs(x.limbs);
    return LimbSum::Of({Element(x), {std::max(own.low, x.bounds.low), std::min(own.high, x.bounds.high)}});
  }
  return x;
}

Limb LimbArithmetic::LimbAt(const LimbSum& x, std::uint32_t shift) {
  const auto found = x.limbs.find(shift);
  return found != x.limbs.end() ? found->second : Limb{tape_.Constant(0)};
}

void LimbArithmetic::AddLimb(LimbsByShift& limbs, std::uint32_t shift, const Limb& limb, int sign) {
  if (limb.bounds.size() == 0) return;
  const auto [place, is_new] = limbs.try_emplace(shift);
  Recorder::Multiples multiples = {{limb.value, sign}};
  if (!is_new) multiples.emplace_back(place->second.value, 1);
  place->second = {tape_.Linear(multiples), place->second.bounds + Times(limb.bounds, sign)};
}

void LimbArithmetic::Carry(LimbsByShift& limbs, std::uint32_t most_bits) {
  LimbsByShift rest = std::exchange(limbs, {});
  while (!rest.empty()) {
    const auto lowest = rest.extract(rest.begin());
    if (lowest.mapped().bounds.size() <= TwoTo(most_bits)) {
      limbs.emplace(lowest.key(), lowest.mapped());
      continue;
    }
    const auto [high, low] = masker_.DivideRoughly(lowest.mapped(), kCutLimbBits);
    AddLimb(limbs, lowest.key(), low);
    AddLimb(rest, lowest.key() + kCutLimbBits, high);
  }
}

LimbSum LimbArithmetic::Cut(LimbSum x) {
  Carry(x.limbs, limb_bits_ / 2);
  return x;
}

LimbSum LimbArithmetic::LowLimbs(LimbSum x, std::uint32_t bits) {
  if (x.limbs.lower_bound(bits) == x.limbs.end()) return x;
  x.limbs.erase(x.limbs.lower_bound(bits), x.limbs.end());
  return Merged({x.limbs, BoundsOfLimbs(x.limbs)});
}

LimbSum LimbArithmetic::Gap(const LimbSum& x, const LimbSum& y) {
  LimbSum gap{x.limbs, x.bounds - y.bounds};
  for (const auto& [shift, limb] : y.limbs) AddLimb(gap.limbs, shift, limb, -1);
  return Merged(std::move(gap));
}

LimbSum LimbArithmetic::Add(const LimbSum& x, const LimbSum& y, int sign) {
  LimbSum sum{x.limbs, x.bounds + Times(y.bounds, sign)};
  for (const auto& [shift, limb] : y.limbs) AddLimb(sum.limbs, shift, limb, sign);
  sum = Merged(std::move(sum));
  Carry(sum.limbs, limb_bits_);
  return sum;
}

bool LimbArithmetic::CanMultiply(const LimbSum& x, const LimbSum& y) const {
  return Fits({0, x.limb_size() * y.limb_size()});
}

LimbSum LimbArithmetic::Multiply(const LimbSum& x, const LimbSum& y) {
  LimbSum product{{}, x.bounds * y.bounds};
  for (const auto& [x_shift, a] : x.limbs) {
    for (const auto& [y_shift, b] : y.limbs)
      AddLimb(product.limbs, x_shift + y_shift, {tape_.Times(a.value, b.value), a.bounds * b.bounds});
    if (!Fits(product.bounds)) Carry(product.limbs, limb_bits_);
  }
  return Merged(std::move(product));
}

LimbSum LimbArithmetic::Select(Spot digit, const LimbSum& chosen, const LimbSum& otherwise) {
  LimbSum either{chosen.limbs, Either(chosen.bounds, otherwise.bounds)};
  either.limbs.insert(otherwise.limbs.begin(), otherwise.limbs.end());
  for (auto& [shift, limb] : either.limbs) {
    const Limb a = LimbAt(chosen, shift);
    const Limb b = LimbAt(otherwise, shift);
    const Spot step = tape_.Times(digit, tape_.Linear({{a.value, 1}, {b.value, -1}}));
    limb = {tape_.Linear({{b.value, 1}, {step, 1}}), Either(a.bounds, b.bounds)};
  }
  return Merged(std::move(either));
}

LimbSum LimbArithmetic::Gather(const std::vector<LimbSumPiece>& pieces) {
  LimbSum all = *pieces.at(0).integer;
  for (const auto& [integer, rows] : pieces) {
    all.bounds = Either(all.bounds, integer->bounds);
    all.limbs.insert(integer->limbs.begin(), integer->limbs.end());
  }
  for (auto& [shift, limb] : all.limbs) {
    std::vector<ViewPiece> parts;
    parts.reserve(pieces.size());
    for (const auto& [integer, rows] : pieces) {
      const Limb part = LimbAt(*integer, shift);
      parts.emplace_back(rows).node = part.value;
      limb.bounds = Either(limb.bounds, part.bounds);
    }
    limb.value = tape_.Gather(std::move(parts));
  }
  return Merged(std::move(all));
}

LimbSum LimbArithmetic::Sum(const LimbSum& x, std::uint64_t rows, std::uint64_t group) {
  const auto bounds = [&](const Bounds& each) { return rows % group == 0 ? Times(each, group) : SumOf(each, group); };
  LimbSum sum{{}, bounds(x.bounds)};
  for (const auto& [shift, limb] : x.limbs)
    sum.limbs[shift] = {tape_.Sum(limb.value, rows, group), bounds(limb.bounds)};
  return Merged(std::move(sum));
}

LimbArithmetic::Lowest LimbArithmetic::TakeLowest(LimbsByShift& limbs, std::uint32_t end) {
  auto [shift, limb] = *limbs.begin();
  for (limbs.erase(shift); !limbs.empty() && limbs.begin()->first < end; limbs.erase(limbs.begin())) {
    const auto& [next_shift, next] = *limbs.begin();
    const mpz_class weight = TwoTo(next_shift - shift);
    const Bounds both = limb.bounds + Times(next.bounds, weight);
    if (!Fits(both)) {
      end = next_shift;
      break;
    }
    limb = {tape_.Linear({{limb.value, 1}, {next.value, weight}}), both};
  }
  return {shift, limb, std::min(end - shift, limb_bits_)};
}

HighAndLow<LimbSum> LimbArithmetic::Divide(const LimbSum& x, std::uint32_t bits) {
  LimbSum high{{}, QuotientOf(x.bounds, bits)};
  if (high.bounds.low == high.bounds.high)
    return {Constant(high.bounds.low), Add(x, Constant(high.bounds.low << bits), -1)};
  LimbSum low{{}, {0, TwoTo(bits) - 1}};
  LimbsByShift rest = x.limbs;
  while (!rest.empty() && rest.begin()->first < bits) {
    const Lowest lowest = TakeLowest(rest, bits);
    const HighAndLow<Limb> parts = masker_.Divide(lowest.limb, lowest.bits);
    AddLimb(low.limbs, lowest.shift, parts.low);
    AddLimb(rest, lowest.shift + lowest.bits, parts.high);
  }
  for (const auto& [shift, limb] : rest) high.limbs[shift - bits] = limb;
  return {Merged(std::move(high)), Merged(std::move(low))};
}

// If the highest limb reaches below 2^bits, its one opening gives the last of the low bits and tests the high ones.
Truncated<LimbSum> LimbArithmetic::Truncate(const LimbSum& x, std::uint32_t bits) {
  const std::uint32_t top = x.limbs.empty() ? 0 : x.limbs.rbegin()->first;
  const std::uint32_t first_bits = top < bits && bits - top <= limb_bits_ ? top : bits;
  const auto [high, low] = first_bits > 0 ? Divide(x, first_bits) : HighAndLow<LimbSum>{x, Constant(0)};
  if (first_bits == bits) return {low, Flipped(tape_, IsZero(high, high.bounds.bits_to_tell_zero()))};
  const Truncated<Limb> last = masker_.Truncate({Element(high), high.bounds}, bits - top);
  const LimbSum raised{{{top, last.low}}, Times(last.low.bounds, TwoTo(top))};
  return {Add(low, raised), last.has_changed};
}

// A rough carry is exact if the bits below it are zero. If they are not, the answer no longer depends on it.
Spot LimbArithmetic::IsZero(const LimbSum& x, std::uint32_t bits) {
  MaskedDigits all;
  LimbsByShift rest = x.limbs;
  while (!rest.empty() && rest.begin()->first < bits) {
    const Lowest lowest = TakeLowest(rest, bits);
    const bool is_last = rest.empty() || rest.begin()->first >= bits;
    const std::uint32_t count =
        is_last ? std::min(bits - lowest.shift, lowest.limb.bounds.bits_to_tell_zero()) : lowest.bits;
    const MaskedDigits masked = masker_.Mask(lowest.limb, count);
    all.opened.insert(all.opened.end(), masked.opened.begin(), masked.opened.end());
    all.mask.insert(all.mask.end(), masked.mask.begin(), masked.mask.end());
    if (!is_last) AddLimb(rest, lowest.shift + count, masker_.DivideRoughly(lowest.limb, masked).high);
  }
  return all.opened.empty() ? tape_.Constant(1) : AreSame(tape_, all.opened, all.mask);
}

Digits LimbArithmetic::LowDigits(LimbSum x, std::uint32_t count) {
  Digits digits;
  for (x = Merged(std::move(x)); digits.size() < count;) {
    const std::uint32_t bits = std::min<std::uint32_t>(count - digits.size(), 2 * kCutLimbBits);
    LimbSum low = x;
    if (!x.is_one_limb() || digits.size() + bits < count) {
      const HighAndLow<LimbSum> parts = Divide(x, bits);
      x = parts.high;
      low = parts.low;
    }
    const auto [opened, mask] = masker_.Mask({Element(low), low.bounds}, bits);
    std::ranges::copy(Difference(tape_, opened, mask), std::back_inserter(digits));
  }
  return digits;
}

}  // namespace duet
