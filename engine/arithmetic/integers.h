// Integers that wrap, in a field that does not. A number is an integer between known bounds that equals its value
// modulo 2^N. It is reduced only when its value is needed. A number of up to 64 bits is always one limb, so it is also
// reduced when it would outgrow the field. A wider one takes more limbs instead.
//
// An operation may leave an operand reduced, or in smaller limbs, so that no such work is done twice.
#pragma once

#include <functional>
#include <vector>

#include "engine/arithmetic/limbs.h"

namespace duet {

// Of an input or an output, of a number that is always one limb, and of each vector of a public number.
inline constexpr std::uint32_t kWordOfNumber = 64;

// A number of a field's type is one limb, with no bounds or digits.
struct Number {
  Type type;
  LimbSum value;
  Digits digits;  // If it has them, it is reduced.

  static Number InField(Type type, Spot element) { return {type, LimbSum::Of({element})}; }
  const Bounds& bounds() const { return value.bounds; }
};

struct NumberPiece {
  Number* number;
  ViewPiece rows;
};

// A number as another type, and a bool for whether that type does not hold it.
struct CheckedCast {
  Number number;
  Number overflows;
};

class Integers {
 public:
  // Each mask is `spare_bits` longer than its number. An operation throws TooLarge if the field cannot hold one.
  Integers(Recorder& tape, std::uint32_t spare_bits) : tape_(tape), masker_(tape, spare_bits), limbs_(tape, masker_) {}

  Number Constant(Type type, const mpz_class& number);
  // From public vectors with the low words of its two's complement, which are enough for its bounds.
  Number FromPublic(Type type, std::span<const Spot> words, const Bounds& bounds);
  Number FromDigits(Type type, Digits digits);

  void Reduce(Number& x);
  // Its value in the field.
  Spot Element(Number& x);

  Number Cast(Number& x, Type type);
  CheckedCast CastAndCheck(Number& x, Type type);
  // Its bits from `first_bit` on, taken for a value of the type.
  Number BitsFrom(Number& x, std::uint32_t first_bit, Type type);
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
  // Of rows that are all exactly zero, but for one at most.
  Number SumOfOne(const Number& x, std::uint64_t rows);

 private:
  // The number that equals the integer modulo 2^N.
  Number Typed(Type type, LimbSum integer);
  // The integer less the least value of the type, and back.
  LimbSum AboveLeast(const LimbSum& integer, Type type);
  Number FromAboveLeast(const LimbSum& integer, Type type);

  const Digits& DigitsOf(Number& x);
  bool HasFreeDigits(const Number& x) const;
  // Cuts them short, or adds zeros or copies of the sign.
  Digits Resized(Digits digits, std::uint32_t count, bool is_signed);

  bool Fits(const Bounds& bounds) const { return bounds.size() <= TwoTo(masker_.maskable_bits()); }
  // Reduces the larger operand, and then the other, while the bounds of the result would not fit.
  void ReduceToFit(Number& x, Number& y, const std::function<Bounds()>& bounds);
  // Cuts one factor into smaller limbs, and then the other, while the products of their limbs would not fit.
  void CutToFit(Number& x, Number& y);
  void Cut(Number& x);

  Recorder& tape_;
  Masker masker_;
  LimbArithmetic limbs_;
};

}  // namespace duet
