// Tapes, read in plain integers: their answers, the size of their masks, and the order of their checks.
#include "engine/arithmetic/translation.h"

#include <bit>

#include "engine/arithmetic/integers.h"
#include "engine/arithmetic/schedule.h"
#include "tests/support/errors.h"
#include "tests/support/spdz_job.h"

namespace duet {
namespace {

// Steps that push the bounds of values toward the size of the field, and back.
std::string RandomIntegerProgram(Dice& dice, Type type) {
  static constexpr auto kForms = std::to_array<std::string_view>({"{0} + {1}",
                                                                  "{0} - {1}",
                                                                  "{0} * {1}",
                                                                  "{0} * {1} * {2} - {1}",
                                                                  "-{0}",
                                                                  "~{0}",
                                                                  "{0} & {1}",
                                                                  "{0} ^ {1} | {2}",
                                                                  "{0} * 0",
                                                                  "{0} * public.k + {1}",
                                                                  "{0} * (-3 as i64 as {3})",
                                                                  "min({0}, {1})",
                                                                  "select({0} < {1}, {2}, {0})",
                                                                  "select({0} == {1} or public.k > 0, public.k, {2})",
                                                                  "({0} <= {1}) as {3}",
                                                                  "{0} as {4} as {3}",
                                                                  "({0} as {4} * {1} as {4} > {2} as {4}) as {3}",
                                                                  "reverse({0})",
                                                                  "concat({0}[1:n], {1}[0:1])",
                                                                  "fill(n, sum({0}))",
                                                                  "fill(n, dot({0} as {4}, {1} as {4}) as {3})",
                                                                  "fill(n, max({0}))",
                                                                  "fill(n, argmin({0}) as {3})",
                                                                  "fill(n, {0}[({1}[0] + a.x[0]) as u2])"});
  std::string text =
      fmt::format("input a.x: {0}[n]; input b.x: {0}[n]; input public.x: {0}[n]; input public.k: {0}\n", type.name());
  std::vector<std::string> names = {"public.x", "a.x", "b.x"};
  const auto any = [&] { return names[names.size() - 1 - Roll(dice, Roll(dice, 2) == 0 ? 2 : names.size())]; };
  for (std::uint32_t steps = 1 + Roll(dice, 6); steps > 0; --steps) {
    const std::array operands = {any(), any(), any()};
    const Type other{Roll(dice, 2) == 0 ? TypeKind::kSigned : TypeKind::kUnsigned, 1 + Roll(dice, 64)};
    names.push_back(fmt::format("v{}", steps));
    text += fmt::format("let {} = {}\n", names.back(),
                        fmt::format(fmt::runtime(kForms.at(Roll(dice, kForms.size()))), operands[0], operands[1],
                                    operands[2], type.name(), other.name()));
  }
  return text + fmt::format("output last = v1 to a; output other = {} to a, b", any());
}

// Half of the bytes make values that are at the ends of their ranges.
Values RandomIntegers(Dice& dice, Type type, std::size_t rows) {
  Values inputs(3, Column(type, {}, true, rows));
  inputs.emplace_back(Column(type, {}, false, 1));
  for (std::optional<Column>& input : inputs) {
    const std::uint64_t mode = Roll(dice, 4);
    std::ranges::generate(input->bytes(), [&] { return mode < 2 ? dice() : mode - 3; });
    input->Canonicalise();
  }
  return inputs;
}

std::uint64_t MaskedOpenings(const Tape& tape) {
  std::uint64_t openings = 0;
  for (const Instruction& each : tape.instructions)
    openings += each.code == Opcode::kOpen && each.detail == 0 ? each.rows : 0;
  return openings;
}

// Runs a tape on whole values, with masks that are all zeros, all ones or random. It is far quicker than the protocol.
// Work that goes row by row can be read in its first rows alone.
class TapeReader {
 public:
  TapeReader(const SpdzJob& job, Dice& dice, std::uint64_t most_rows) : job_(job), dice_(dice), most_rows_(most_rows) {
    const Tape& tape = *TapeOf(job.plan);
    if (tape.clear) publics_ = Evaluate(*tape.clear, job.inputs);
    for (const Instruction& instruction : tape.instructions) {
      std::vector<mpz_class> rows(std::min(instruction.rows, most_rows_));
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = Wrapped(Row(instruction, row), kFp);
      if (instruction.code == Opcode::kOpen && instruction.detail == 0) CheckMask(instruction);
      vectors_.push_back(std::move(rows));
    }
  }

  mpz_class Output(std::size_t index, std::size_t row) const {
    return At(TapeOf(job_.plan)->outputs[index].value, row);
  }

 private:
  static mpz_class Whole(Block element) { return (mpz_class(element.high) << 64) + element.low; }
  const mpz_class& At(Spot spot, std::size_t row) const {
    return vectors_[spot].at(vectors_[spot].size() == 1 ? 0 : row);
  }

  mpz_class Row(const Instruction& each, std::size_t row) {
    const auto operand = [&](std::size_t index) { return At(each.terms[index].spot, row); };
    const auto bits = [&](const Column& column) { return BitsOfValue(NumberAt(column, row), column.width()); };
    mpz_class sum = Whole(each.constant);
    switch (each.code) {
      case Opcode::kPublic:
        return bits(*publics_[each.detail]);
      case Opcode::kInput:
        return bits(*job_.inputs[each.detail]) >> *each.bit & 1;
      case Opcode::kRandom:
        return BitsOfValue(mode_ < 2 ? mpz_class(-mode_) : Whole({dice_(), dice_()}), each.detail);
      case Opcode::kScale:
      case Opcode::kMultiply:
        return operand(0) * operand(1);
      case Opcode::kBitOf:
        return operand(0) >> each.detail & 1;
      case Opcode::kGather: {
        const ViewPiece& piece = *(std::ranges::upper_bound(each.pieces, row, {}, &ViewPiece::start) - 1);
        return At(piece.node, piece.first + piece.step * (row - piece.start));
      }
      case Opcode::kSum:
        for (std::size_t i = row * each.detail;
             i < std::min((row + 1) * each.detail, vectors_[each.terms[0].spot].size()); ++i)
          sum += At(each.terms[0].spot, i);
        return sum;
      default:
        for (const Term& term : each.terms) sum += At(term.spot, row) * Whole(term.factor);
        EXPECT_TRUE(each.code != Opcode::kZero || sum == 0);
        return sum;
    }
  }

  // The mask is a fresh number with no gaps in its bits, and long enough that all the job's masks together fail
  // with a chance of 2^-40.
  void CheckMask(const Instruction& open) const {
    const std::vector<Instruction>& all = TapeOf(job_.plan)->instructions;
    const Spot hidden = open.terms[0].spot;
    const std::uint32_t spare = 40 + std::bit_width(MaskedOpenings(*TapeOf(job_.plan)) - 1);
    for (std::size_t row = 0; row < std::min(open.rows, most_rows_); ++row) {
      mpz_class secret = At(hidden, row);
      std::uint32_t bits = 0;
      for (const auto& [spot, factor] : all[hidden].terms) {
        if (all[spot].code != Opcode::kRandom) continue;
        ASSERT_EQ(factor, OnlyBit(bits));
        ASSERT_EQ(all[spot].rows, open.rows);
        secret -= At(spot, row) << std::exchange(bits, bits + all[spot].detail);
      }
      ASSERT_TRUE(bits <= 127 && secret >= 0 && (secret << spare) < (mpz_class(1) << bits)) << secret << " " << bits;
    }
  }

  const SpdzJob& job_;
  Dice& dice_;
  const std::uint64_t most_rows_;
  const int mode_ = static_cast<int>(Roll(dice_, 5));
  Values publics_;
  std::vector<std::vector<mpz_class>> vectors_;
};

void ExpectTapeAsInClear(const SpdzJob& job, Dice& dice, std::uint64_t most_rows = kMaxRows) {
  const TapeReader reader(job, dice, most_rows);
  for (std::size_t index = 0; const std::optional<Column>& expected : Evaluate(job.computation, job.inputs)) {
    // Anything else in the opened number would tell more than the output.
    const mpz_class lift = expected->type().is_signed() ? mpz_class(1) << expected->width() : mpz_class(0);
    for (std::size_t row = 0; row < std::min(expected->rows(), most_rows); ++row)
      ASSERT_EQ(reader.Output(index, row), NumberAt(*expected, row) + lift);
    ++index;
  }
}

TEST(Tapes, AgreesWithClearOnRandomArithmetic) {
  const char* soak = secure_getenv("DUET_ARITHMETIC_SEEDS");
  for (std::uint64_t seed = 0; seed < ParseUnsigned(soak != nullptr ? soak : "").value_or(420) && !HasFailure();
       ++seed) {
    Dice dice(seed);
    const Type type{seed % 2 == 0 ? TypeKind::kSigned : TypeKind::kUnsigned,
                    std::array{2U, 7U, 21U, 41U, 42U, 63U, 64U}.at(seed % 7)};
    const std::string text = RandomIntegerProgram(dice, type);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    const SpdzJob job(text, RandomIntegers(dice, type, 1 + seed % 3));
    ExpectTapeAsInClear(job, dice);
    if (seed % 11 == 0) job.ExpectAsInClear(seed / 22 % 2);
  }
}

TEST(Tapes, AddsUpWideProductsInGroupsThatFitTheField) {
  Dice dice(1);
  Values inputs(2, Column(Unsigned(41), {}, true, 600));
  for (std::optional<Column>& input : inputs) {
    std::ranges::fill(input->bytes(), 0xff);
    input->Canonicalise();
  }
  ExpectTapeAsInClear({R"(input a.x: u41[n]; input b.y: u41[n]
    output grouped = dot(a.x as u64, b.y as u33 as u64) to a; output reduced = dot(a.x[0:9], b.y[0:9]) to a)",
                       inputs},
                      dice);
}

// These rows take limbs of each width in turn, and then halves.
TEST(Tapes, MasksGrowWithAJobsOpeningsAndProductsStillFitTheField) {
  Dice dice(2);
  for (const Type type : {Unsigned(64), Type{TypeKind::kSigned, 64}, Type{TypeKind::kSigned, 63}}) {
    const std::string body = fmt::format(R"(input a.x: {0}[n]; input b.x: {0}[n]; input public.x: {0}[n]
      input public.k: {0}; let p = a.x * b.x; output p to a; output same = p - a.x == p * public.k to a, b)",
                                         type.name());
    for (const std::size_t rows : {1, 100, 600, 1500, 3000, 40'000}) {
      SCOPED_TRACE(fmt::format("{} rows of {}", rows, type.name()));
      const SpdzJob job(body, RandomIntegers(dice, type, rows));
      EXPECT_GE(MaskedOpenings(*TapeOf(job.plan)), 2 * rows);
      ExpectTapeAsInClear(job, dice, 8);
    }
  }
}

TEST(Tapes, AddsUpWideProductsWithOneOpening) {
  const SharedProgram program = ProgramOf("input a.x: u64[n]; input b.y: u64[n]; output r = dot(a.x, b.y) to a");
  for (const std::uint64_t rows : {1, 512, 513, 16'000})
    EXPECT_EQ(MaskedOpenings(*TapeOf(PlanUnder("spdz", GraphAt(*program, {rows})))), 1U) << rows;
}

TEST(Tapes, ReducesNarrowValuesOnlyWhenItMust) {
  const auto uses = [](const std::string& value) {
    const SpdzJob job("input a.x: u8[n]; input b.y: u8[n]; output r = " + value + " to a",
                      Texts{{"x", "[1,2,3]"}, {"y", "[4,5,6]"}});
    return std::pair(job.Uses(Kind::kFpTriples), job.Uses(Kind::kFpBits));
  };
  constexpr std::uint64_t kProofs = 2 * 3 * 8;
  EXPECT_EQ(uses("dot(a.x as u32, b.y as u32)"), std::pair(kProofs + 3, std::uint64_t{0}));
  EXPECT_EQ(uses("a.x < b.y").second, 0U);
  EXPECT_EQ(uses("sum(a.x * b.y * a.x + b.y)").second, 26 + kLeastSpareMaskBits);
  EXPECT_EQ(uses("sum(a.x as u16)").first, kProofs / 2);
}

TEST(Tapes, ATreeReducesEachRowOnceAndItsIndexTakesNoOpening) {
  const auto openings = [](const std::string& value) {
    const SharedProgram program = ProgramOf("input a.x: u16[n]; input b.y: u16[n]; output r = " + value + " to a");
    return MaskedOpenings(*TapeOf(PlanUnder("spdz", GraphAt(*program, {101}))));
  };
  EXPECT_EQ(openings("min(a.x + b.y)"), 101 + 100U);
  EXPECT_EQ(openings("argmin(a.x + b.y)"), 101 + 100U);
}

TEST(Tapes, PrintsItsRounds) {
  const SharedProgram program = ProgramOf("input a.x: fp[n]; input b.y: fp[n]; output r = dot(a.x, b.y) - 7 to a, b");
  EXPECT_EQ(PlanUnder("spdz", GraphAt(*program, {3})).operators.at(0).op->Listing(), R"(round 0, exchanged:
  v0: fp[3] = input 0
  v1: fp[3] = input 1
round 1, exchanged:
  v2: fp[3] = multiply v0 v1
round 2, local:
  v3: fp[1] = sum v2 in groups of 3
  v4: fp[1] = v3 + -7
round 3, exchanged:
  v5: public fp[1] = open v4 for an output
output v5
)");
}

TEST(Tapes, RefusesAJobPastItsLimits) {
  const auto error = [](const std::string& body, std::uint64_t rows) {
    return ErrorOf([&] { PlanUnder("spdz", GraphAt(*ProgramOf("input a.x: u64[n]\n" + body), {rows})); });
  };
  EXPECT_THAT(error("output r = max(a.x * a.x) to a", 1 << 26), IsError("BAD_INPUT", "field elements; split it"));
  EXPECT_EQ(error("output r = a.x * a.x to a", 1 << 18), "no error");
  EXPECT_THAT(error("output r = a.x * a.x to a", 1 << 22), IsError("BAD_INPUT", "hide them all; split it"));
  EXPECT_THAT(error("var s = a.x[0]; for i in 1..n { s = s * s }; output s to a", 5000),
              IsError("BAD_INPUT", "steps in the field"));
}

// A letter for each round of inputs, of multiplications or of openings, each claim of zero, and each check.
struct Diary final : Performer {
  explicit Diary(const Tape& tape) : all(tape.instructions) {}

  void Local(Spot spot) override { letters += all[spot].code == Opcode::kZero ? "z" : ""; }
  void Round(std::span<const Slice> slices) override {
    const Opcode code = all[slices.back().spot].code;
    letters += code == Opcode::kOpen ? 'o' : code == Opcode::kInput ? 'i' : 'm';
  }
  void Check(FieldId /*field*/) override { letters += '!'; }
  void Forget(Spot /*spot*/) override {}

  const std::vector<Instruction>& all;
  std::string letters;
};

TEST(Tapes, NeitherAClaimNorAnOpeningRestsOnAnythingUnchecked) {
  const SpdzJob job("input a.x: u1; input b.y: u1; output r = a.x + b.y to a", Texts{{"x", "1"}, {"y", "0"}});
  Diary diary(*TapeOf(job.plan));
  Perform(*TapeOf(job.plan), diary);
  EXPECT_EQ(diary.letters, "im!zz!o!o");
}

}  // namespace
}  // namespace duet
