#include "engine/arithmetic/digits.h"

namespace duet {
namespace {

// A tree takes twice the products of a chain, and a few triples cost as much time as a round.
constexpr std::uint64_t kMostRowsForTrees = 16;

// Of a run of digits.
struct Ranking {
  Spot below;
  Spot same;
};

Ranking Rank(Recorder& tape, Spot a, Spot b) {
  const Spot both = tape.Times(a, b);
  return {tape.Linear({{b, 1}, {both, -1}}), tape.Linear({{a, -1}, {b, -1}, {both, 2}}, 1)};
}

Spot BorrowAfter(Recorder& tape, Ranking high, Spot borrow) {
  return tape.Linear({{high.below, 1}, {tape.Times(high.same, borrow), 1}});
}

Ranking RankByTree(Recorder& tape, std::span<const Spot> a, std::span<const Spot> b) {
  if (a.size() == 1) return Rank(tape, a[0], b[0]);
  const std::size_t half = a.size() / 2;
  const Ranking low = RankByTree(tape, a.first(half), b.first(half));
  const Ranking high = RankByTree(tape, a.subspan(half), b.subspan(half));
  return {BorrowAfter(tape, high, low.below), tape.Times(high.same, low.same)};
}

// Into each digit of a - b, and then out of the last.
Digits Borrows(Recorder& tape, const Digits& a, const Digits& b) {
  Digits borrows = {tape.Constant(0)};
  for (std::size_t i = 0; i < a.size(); ++i)
    borrows.push_back(BorrowAfter(tape, Rank(tape, a[i], b[i]), borrows.back()));
  return borrows;
}

// How many digits differ.
Spot Mismatches(Recorder& tape, const Digits& a, const Digits& b) {
  Recorder::Multiples each;
  for (std::size_t i = 0; i < a.size(); ++i) each.emplace_back(Joined(tape, Op::kXor, a[i], b[i]), 1);
  return tape.Linear(each);
}

// It is 0 for a count from `least` to `most`, and 1 for a count of 0.
Spot IsNoneOf(Recorder& tape, Spot count, std::size_t least, std::size_t most) {
  if (least == most) return tape.Linear({{count, -InverseInFp(least)}}, 1);
  const std::size_t middle = (least + most) / 2;
  const Spot lower = IsNoneOf(tape, count, least, middle);
  return tape.Times(lower, IsNoneOf(tape, count, middle + 1, most));
}

}  // namespace

mpz_class InverseInFp(const mpz_class& number) {
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), number.get_mpz_t(), Prime().get_mpz_t());
  return inverse;
}

Spot Flipped(Recorder& tape, Spot digit) { return tape.Linear({{digit, -1}}, 1); }

Spot Joined(Recorder& tape, Op op, Spot a, Spot b) {
  const Spot both = tape.Times(a, b);
  return op == Op::kAnd ? both : tape.Linear({{a, 1}, {b, 1}, {both, op == Op::kOr ? -1 : -2}});
}

Spot AreSame(Recorder& tape, const Digits& a, const Digits& b) { return RankByTree(tape, a, b).same; }

Spot AreSameAfterBorrow(Recorder& tape, const Digits& a, const Digits& b, Spot borrow) {
  Digits one(a.size(), tape.Constant(0));
  one[0] = tape.Constant(1);
  const Spot without = Mismatches(tape, a, b);
  const Spot with = Mismatches(tape, Difference(tape, a, one), b);
  const Spot step = tape.Times(borrow, tape.Linear({{with, 1}, {without, -1}}));
  return IsNoneOf(tape, tape.Linear({{without, 1}, {step, 1}}), 1, a.size());
}

Spot IsBelow(Recorder& tape, const Digits& a, const Digits& b) {
  const bool few = std::max(tape[a[0]].rows, tape[b[0]].rows) <= kMostRowsForTrees;
  return few ? RankByTree(tape, a, b).below : Borrows(tape, a, b).back();
}

Digits Difference(Recorder& tape, const Digits& a, const Digits& b) {
  const Digits borrows = Borrows(tape, a, b);
  Digits difference(a.size());
  for (std::size_t i = 0; i < a.size(); ++i)
    difference[i] = tape.Linear({{a[i], 1}, {b[i], -1}, {borrows[i], -1}, {borrows[i + 1], 2}});
  return difference;
}

}  // namespace duet
