#include "engine/arithmetic/wrapping_product.h"

#include <algorithm>
#include <bit>

namespace duet {
namespace {

constexpr std::uint32_t kWidestSlice = 8;

// Each slice of x meets only the digits of y that stay within N bits when they are shifted to its place.
Limb ProductBySlices(Recorder& tape, std::span<const Spot> x, std::span<const Spot> y, std::size_t slice_bits) {
  Bounds bounds;
  Recorder::Multiples parts;
  for (std::size_t at = 0; at < x.size(); at += slice_bits) {
    const Limb slice = LimbOfDigits(tape, x.subspan(at, std::min(slice_bits, x.size() - at)));
    const Limb rest = LimbOfDigits(tape, y.first(y.size() - at));
    parts.emplace_back(tape.Times(slice.value, rest.value), TwoTo(at));
    bounds.high += slice.bounds.high * rest.bounds.high << at;
  }
  return {tape.Linear(parts), bounds};
}

// The two products of a low half and a high one are reduced before they are shifted, at the cost of an opening.
Limb ProductByHalves(Recorder& tape, Masker& masker, std::span<const Spot> x, std::span<const Spot> y) {
  const std::uint32_t high_bits = x.size() / 2;
  const std::uint32_t low_bits = x.size() - high_bits;
  const auto product = [&](std::span<const Spot> a, std::span<const Spot> b) {
    const Limb left = LimbOfDigits(tape, a);
    const Limb right = LimbOfDigits(tape, b);
    return Limb{tape.Times(left.value, right.value), {0, left.bounds.high * right.bounds.high}};
  };
  const Limb lows = product(x.first(low_bits), y.first(low_bits));
  const Limb one = product(x.first(high_bits), y.last(high_bits));
  const Limb other = product(y.first(high_bits), x.last(high_bits));
  const Limb middle =
      masker.Divide({tape.Linear({{one.value, 1}, {other.value, 1}}), one.bounds + other.bounds}, high_bits).low;
  return {tape.Linear({{lows.value, 1}, {middle.value, TwoTo(low_bits)}}),
          {0, lows.bounds.high + (middle.bounds.high << low_bits)}};
}

}  // namespace

// Narrower slices take more triples, and give a smaller number. That leaves room for longer masks, or for a sum of all
// the rows with one opening.
Limb WrappingProduct(Recorder& tape, Masker& masker, std::span<const Spot> x, std::span<const Spot> y,
                     std::uint64_t rows) {
  const std::uint32_t room =
      std::min(masker.maskable_bits(), MaskableBits(kLeastSpareMaskBits + std::bit_width(rows - 1)));
  for (std::uint32_t slice_bits = kWidestSlice; slice_bits > 0; slice_bits /= 2) {
    const mpz_class most = (TwoTo(slice_bits) - 1) * DivideRoundingUp(x.size(), slice_bits) << x.size();
    if (most <= TwoTo(room)) return ProductBySlices(tape, x, y, slice_bits);
  }
  return ProductByHalves(tape, masker, x, y);
}

}  // namespace duet
