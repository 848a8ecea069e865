// Integers of any size in fp, with no wrapping. An integer is a sum of limbs, each times its own power of two. Limbs
// may overlap and be negative, so sums need no carries. One is made only when a limb would grow too large to be masked,
// or when the integer's bits are needed. A result whose bounds fit one limb is one limb.
#pragma once

#include <map>
#include <vector>

#include "engine/arithmetic/masks.h"

namespace duet {

// The product of two limbs of this many bits always fits one.
inline constexpr std::uint32_t kCutLimbBits = 32;

// By the exponents of their powers of two.
using LimbsByShift = std::map<std::uint32_t, Limb>;

struct LimbSum {
  LimbsByShift limbs;
  Bounds bounds;  // They may be tighter than the limbs' own show.

  static LimbSum Of(const Limb& limb) { return {{{0, limb}}, limb.bounds}; }

  bool is_one_limb() const { return limbs.size() == 1 && limbs.contains(0); }
  // The greatest distance from zero of any limb.
  mpz_class limb_size() const;
};

// Some rows of an integer.
struct LimbSumPiece {
  const LimbSum* integer;
  ViewPiece rows;
};

class LimbArithmetic {
 public:
  LimbArithmetic(Recorder& tape, Masker& masker);

  LimbSum Constant(const mpz_class& number);
  // With a limb for each `limb_bits` digits, even if one would hold them all.
  LimbSum FromDigits(std::span<const Spot> digits, bool is_signed, std::uint32_t limb_bits);
  // The integer modulo p.
  Spot Element(const LimbSum& x);
  bool IsPublic(const LimbSum& x) const;

  // As one limb, if that fits.
  LimbSum Merged(LimbSum x);
  // In limbs so small that the product of any two such fits.
  LimbSum Cut(LimbSum x);
  // Without the limbs that are multiples of 2^bits.
  LimbSum LowLimbs(LimbSum x, std::uint32_t bits);

  // x + sign * y.
  LimbSum Add(const LimbSum& x, const LimbSum& y, int sign = 1);
  // x - y with no carries. Only Divide, Truncate and IsZero take its limbs, which may be twice as large as any others.
  LimbSum Gap(const LimbSum& x, const LimbSum& y);
  bool CanMultiply(const LimbSum& x, const LimbSum& y) const;
  LimbSum Multiply(const LimbSum& x, const LimbSum& y);
  LimbSum Select(Spot digit, const LimbSum& chosen, const LimbSum& otherwise);
  LimbSum Gather(const std::vector<LimbSumPiece>& pieces);
  // Of each `group` rows. The sum of that many of any limb must fit.
  LimbSum Sum(const LimbSum& x, std::uint64_t rows, std::uint64_t group);

  // The low part is the remainder by 2^bits, which is not negative.
  HighAndLow<LimbSum> Divide(const LimbSum& x, std::uint32_t bits);
  Truncated<LimbSum> Truncate(const LimbSum& x, std::uint32_t bits);
  // Whether the low `bits` bits all are.
  Spot IsZero(const LimbSum& x, std::uint32_t bits);
  Digits LowDigits(LimbSum x, std::uint32_t count);

 private:
  // A limb that is to be carried into the one `bits` above it.
  struct Lowest {
    std::uint32_t shift;
    Limb limb;
    std::uint32_t bits;
  };

  bool Fits(const Bounds& bounds) const { return bounds.size() <= TwoTo(limb_bits_); }
  Limb LimbAt(const LimbSum& x, std::uint32_t shift);
  void AddLimb(LimbsByShift& limbs, std::uint32_t shift, const Limb& limb, int sign = 1);
  // Moves the high part of each limb that is larger than 2^most_bits into a higher one.
  void Carry(LimbsByShift& limbs, std::uint32_t most_bits);
  // Removes the lowest limb, with as many of the next below `end` as fit with it, so that they share an opening.
  Lowest TakeLowest(LimbsByShift& limbs, std::uint32_t end);

  Recorder& tape_;
  Masker& masker_;
  const std::uint32_t limb_bits_;  // No limb's size passes 2 to this power.
};

}  // namespace duet
