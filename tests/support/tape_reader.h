// Runs a tape in fp on whole values, which is far quicker than the protocol, and checks every mask on the way.
#pragma once

#include <bit>
#include <set>

#include "engine/arithmetic/recorder.h"
#include "engine/backends/spdz/player.h"
#include "tests/support/spdz_job.h"

namespace duet {

inline bool IsMaskedOpening(const Instruction& each) { return each.code == Opcode::kOpen && each.detail == 0; }

inline std::uint64_t MaskedOpenings(const Tape& tape) {
  std::uint64_t openings = 0;
  for (const Instruction& each : tape.instructions) openings += IsMaskedOpening(each) ? each.rows : 0;
  return openings;
}

// Its masks are all zeros, all ones, each one of those two, or random. Work that goes row by row can be read in its
// first rows alone.
class TapeReader {
 public:
  TapeReader(const SpdzJob& job, Dice& dice, std::uint64_t most_rows)
      : job_(job), tape_(*TapeOf(job.plan)), dice_(dice), vectors_(tape_.instructions.size()) {
    if (tape_.clear) publics_ = Evaluate(*tape_.clear, job.inputs);
    std::multiset<Spot> hidden;
    for (const Instruction& each : tape_.instructions) {
      if (IsMaskedOpening(each)) hidden.insert(each.terms[0].spot);
    }
    for (Spot spot = 0; spot < vectors_.size(); ++spot) {
      const Instruction& each = tape_.instructions[spot];
      vectors_[spot].resize(std::min(each.rows, most_rows));
      Compute(each, vectors_[spot]);
      for (std::size_t uses = hidden.count(spot); uses > 0; --uses) CheckMask(each, vectors_[spot]);
      ForEachOperand(each, [&](Spot operand) {
        if (tape_.instructions[operand].last_use == spot) vectors_[operand] = std::vector<Block>();
      });
    }
  }

  Block Output(std::size_t index, std::size_t row) const { return At(tape_.outputs[index].value, row); }

 private:
  static __uint128_t Whole(Block element) { return __uint128_t{element.high} << 64 | element.low; }
  Block At(Spot spot, std::size_t row) const { return vectors_[spot].at(vectors_[spot].size() == 1 ? 0 : row); }

  void Compute(const Instruction& each, MutableElements rows) {
    const auto operand = [&](std::size_t index) -> Elements { return vectors_[each.terms[index].spot]; };
    const auto keep_bit = [&](std::uint32_t bit) {
      for (Block& row : rows) row = {BitOf(row, bit), 0};
    };
    switch (each.code) {
      case Opcode::kPublic:
        return ReadRows(*publics_[each.detail], 0, rows);
      case Opcode::kInput:
        ReadRows(*job_.inputs[each.detail], 0, rows);
        return each.bit ? keep_bit(*each.bit) : void();
      case Opcode::kRandom:
        return Randomise(each.detail, rows);
      case Opcode::kScale:
      case Opcode::kMultiply:
        return field_.MultiplyAdd(rows, operand(0), operand(1));
      case Opcode::kBitOf:
        field_.Add(rows, operand(0));
        return keep_bit(each.detail);
      case Opcode::kGather:
        for (const auto& [spot, first, count, step, start] : each.pieces) {
          for (std::uint64_t i = 0; i < count; ++i) rows[start + i] = At(spot, first + step * i);
        }
        return;
      case Opcode::kSum:
        for (Elements rest = operand(0); Block & sum : rows) {
          sum = field_.Sum(rest.first(std::min<std::size_t>(each.detail, rest.size())));
          rest = rest.subspan(std::min<std::size_t>(each.detail, rest.size()));
        }
        return;
      case Opcode::kZero:
        EXPECT_EQ(field_.Dot(operand(0), operand(0)), Block{});
        return;
      default:
        field_.Add(rows, Single(each.constant));
        for (const Term& term : each.terms) field_.MultiplyAdd(rows, vectors_[term.spot], Single(term.factor));
    }
  }

  void Randomise(std::uint32_t bits, MutableElements rows) {
    const Block ones = ElementOf((mpz_class(1) << bits) - 1);
    for (Block& row : rows) {
      const std::uint64_t mode = mode_ == 2 ? dice_() % 2 : mode_;
      row = mode < 2 ? Block{ones.low * mode, ones.high * mode} : Block{ones.low & dice_(), ones.high & dice_()};
    }
  }

  // The mask is a fresh number with no gaps in its bits, and long enough that all the job's masks together fail
  // with a chance of 2^-40.
  void CheckMask(const Instruction& hidden, Elements rows) {
    std::vector<Block> secrets(rows.begin(), rows.end());
    std::uint32_t bits = 0;
    for (const auto& [spot, factor] : hidden.terms) {
      const Instruction& term = tape_.instructions[spot];
      if (term.code != Opcode::kRandom) continue;
      ASSERT_TRUE(used_masks_.insert(spot).second);
      ASSERT_EQ(factor, OnlyBit(std::exchange(bits, bits + term.detail)));
      ASSERT_EQ(term.rows, hidden.rows);
      field_.MultiplyAdd(secrets, vectors_[spot], Single(field_.Negative(factor)));
    }
    ASSERT_TRUE(bits <= 127 && bits > spare_bits_) << bits;
    ASSERT_TRUE(std::ranges::all_of(secrets, [&](Block secret) { return Whole(secret) >> (bits - spare_bits_) == 0; }));
  }

  const SpdzJob& job_;
  const Tape& tape_;
  const Field& field_ = FieldOf(FieldId::kPrime);
  const std::uint32_t spare_bits_ = 40 + std::bit_width(MaskedOpenings(tape_) - 1);
  Dice& dice_;
  const std::uint32_t mode_ = Roll(dice_, 5);
  Values publics_;
  std::vector<std::vector<Block>> vectors_;
  std::set<Spot> used_masks_;
};

inline void ExpectTapeAsInClear(const SpdzJob& job, Dice& dice, std::uint64_t most_rows = kMaxRows) {
  const TapeReader reader(job, dice, most_rows);
  for (std::size_t index = 0; const std::optional<Column>& expected : Evaluate(job.computation, job.inputs)) {
    // Anything else in the opened number would tell more than the output.
    const mpz_class lift = expected->type().is_signed() ? mpz_class(1) << expected->width() : mpz_class(0);
    for (std::size_t row = 0; row < std::min(expected->rows(), most_rows); ++row) {
      ASSERT_EQ(reader.Output(index, row), ElementOf(NumberAt(*expected, row) + lift))
          << "output " << index << ", row " << row;
    }
    ++index;
  }
}

}  // namespace duet
