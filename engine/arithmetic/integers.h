// Integers that wrap, in a field that does not (Catrina, de Hoogh 2010). A number is an integer between known bounds
// that equals its value modulo 2^N. It is reduced only when its value is needed, or when its bounds would outgrow the
// field: it is opened under a random number of shared bits, and those bits are then taken away. A mask that is s bits
// longer than its number fails to hide it with a chance of 2^-s, so a job with n openings needs 40 + log2 n.
//
// An operation may leave an operand reduced, so that no number is reduced twice.
#pragma once

#include <vector>

#include "engine/arithmetic/digits.h"
#include "engine/ir/bounds.h"

namespace duet {

inline constexpr std::uint32_t kWidestNumber = 64;
// For a job that opens one masked number.
inline constexpr std::uint32_t kLeastSpareMaskBits = 40;

// A number of a field's type has no bounds or digits.
struct Number {
  Type type;
  Spot value = 0;
  Bounds bounds;
  Digits digits;  // If it has them, it is reduced.
};

struct NumberPiece {
  Number* number;
  ViewPiece rows;
};

class Integers {
 public:
  // Each mask is `spare_bits` longer than its number. An operation throws TooLarge if the field cannot hold one.
  Integers(Recorder& tape, std::uint32_t spare_bits);

  Number Constant(Type type, const mpz_class& number);
  // From a public vector of two's complements, of which only `bits` may be set.
  Number FromPublic(Type type, Spot complement, std::uint32_t bits);
  Number FromDigits(Type type, Digits digits);

  void Reduce(Number& x);
  const Digits& DigitsOf(Number& x);

  Number Cast(Number& x, Type type);
  // x + sign * y.
  Number Add(Number& x, Number& y, int sign = 1);
  Number Multiply(Number& x, Number& y);
  Number Not(const Number& x);
  Number Logic(Op op, Number& x, Number& y);
  Number Equal(Number& x, Number& y);
  Number Less(Number& x, Number& y);
  Number Select(Number& condition, const Number& chosen, const Number& otherwise);
  Number Gather(const std::vector<NumberPiece>& pieces);
  Number Sum(Number x, std::uint64_t rows);

 private:
  // x - origin = opened - mask, modulo 2 to the power of their digits.
  struct Masked {
    Digits opened;
    Digits mask;
  };

  Masked Mask(const Number& x, std::uint32_t bits, const mpz_class& origin);
  // The number from `origin` on that equals x modulo 2^bits.
  Spot Remainder(const Number& x, std::uint32_t bits, const mpz_class& origin);
  // Reduces the larger operand, and then the other, while the bounds of the result would be too large.
  Bounds Fitted(Number& x, Number& y, const std::function<Bounds()>& bounds);
  bool Fits(const Bounds& bounds) const;
  // Multiplies numbers whose whole product would outgrow the field.
  Number MultiplyWide(Number& x, Number& y);
  Number MultiplyByLimbs(Type type, const Digits& x, const Digits& y, std::uint32_t limb_bits);
  Number MultiplyByHalves(Type type, const Digits& x, const Digits& y);
  // The number that `count` digits from `first` on make.
  Number PartOf(const Digits& digits, std::uint32_t first, std::uint32_t count);
  Number Gap(const Number& x, const Number& y);
  bool HasFreeDigits(const Number& x) const;

  Recorder& tape_;
  const std::uint32_t spare_bits_;
  const std::uint32_t bound_bits_;  // A number whose size would pass this is reduced.
};

}  // namespace duet
