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

}  // namespace

Spot Flipped(Recorder& tape, Spot digit) { return tape.Linear({{digit, -1}}, 1); }

Spot Joined(Recorder& tape, Op op, Spot a, Spot b) {
  const Spot both = tape.Times(a, b);
  return op == Op::kAnd ? both : tape.Linear({{a, 1}, {b, 1}, {both, op == Op::kOr ? -1 : -2}});
}

Spot AreSame(Recorder& tape, const Digits& a, const Digits& b) { return RankByTree(tape, a, b).same; }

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
