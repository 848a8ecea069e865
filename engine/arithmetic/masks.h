// Gets at the low bits of an integer that one field element holds (Catrina, de Hoogh 2010). The integer is opened under
// a random number of shared bits, and those bits are then taken away. A mask that is s bits longer than its integer
// fails to hide it with a chance of 2^-s, so a job with n openings needs 40 + log2 n.
#pragma once

#include <map>
#include <utility>

#include "engine/arithmetic/digits.h"
#include "engine/ir/bounds.h"

namespace duet {

// For a job that opens one masked integer.
inline constexpr std::uint32_t kLeastSpareMaskBits = 40;

// With masks that much longer, an integer of up to this many bits can be masked, and so can the gap of two.
std::uint32_t MaskableBits(std::uint32_t spare_bits);

// Of the values over 2^bits, rounded down.
inline Bounds QuotientOf(const Bounds& x, std::uint32_t bits) { return {x.low >> bits, x.high >> bits}; }

// An element of fp that stands for the one integer between its bounds that it equals modulo p.
struct Limb {
  Spot value = 0;
  Bounds bounds;
};

// If they are signed, the last digit counts negatively.
Limb LimbOfDigits(Recorder& tape, std::span<const Spot> digits, bool is_signed = false);

// An integer as high * 2^bits + low.
template <typename Part>
struct HighAndLow {
  Part high;
  Part low;
};

// An integer modulo 2^bits, and a digit that tells whether the integer is any other than that.
template <typename Part>
struct Truncated {
  Part low;
  Spot has_changed;
};

// An integer as opened - mask, modulo 2 to the power of their digits. `opened` is public.
struct MaskedDigits {
  Digits opened;
  Digits mask;
};

// A public integer takes no mask. Each operation throws TooLarge if the field cannot hold the mask that it needs.
class Masker {
 public:
  // Each mask is `spare_bits` longer than its integer.
  Masker(Recorder& tape, std::uint32_t spare_bits) : tape_(tape), spare_bits_(spare_bits) {}

  std::uint32_t maskable_bits() const { return MaskableBits(spare_bits_); }

  MaskedDigits Mask(const Limb& x, std::uint32_t bits);

  // The low part is the remainder, which is not negative.
  HighAndLow<Limb> Divide(const Limb& x, std::uint32_t bits);
  // The low part may be the remainder less 2^bits. That takes no triples.
  HighAndLow<Limb> DivideRoughly(const Limb& x, std::uint32_t bits);
  HighAndLow<Limb> DivideRoughly(const Limb& x, const MaskedDigits& masked);
  // With one opening for both results.
  Truncated<Limb> Truncate(const Limb& x, std::uint32_t bits);

 private:
  Spot Quotient(const Limb& x, std::uint32_t bits);

  Recorder& tape_;
  const std::uint32_t spare_bits_;
  std::map<std::pair<Spot, std::uint32_t>, Spot> quotients_;
};

}  // namespace duet
