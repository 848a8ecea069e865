// Tapes as a whole: what they refuse, how they print, and the order of their checks.
#include "engine/arithmetic/translation.h"

#include "engine/arithmetic/schedule.h"
#include "tests/support/errors.h"
#include "tests/support/spdz_job.h"

namespace duet {
namespace {

TEST(Tapes, RefusesWideInputsAndOutputsButNotWideValuesBetweenThem) {
  const auto lack = [](const std::string& body) {
    return WhyNoTape(GraphAt(*ProgramOf("input a.x: u64[n]; input b.y: u64[n]\n" + body), {3}));
  };
  const std::string ports = "inputs or outputs that are integers of more than 64 bits (line 3)";
  EXPECT_EQ(lack("input a.z: u65; output r = a.z > 1 to a"), ports);
  EXPECT_EQ(lack("output r = a.x as u65 to a"), ports);
  EXPECT_EQ(lack("output r = a.x as u2048 < b.y as u2048 to a"), "");
  EXPECT_EQ(lack("output r = a.x as u2049 < b.y as u2049 to a"), "integers of more than 2048 bits (line 3)");
  EXPECT_EQ(lack("var p = a.x as i128; for i in 0..9 { p = p * p }; output r = dot(p, p) > 0 to a"), "");
  EXPECT_EQ(lack("output r = bit(a.x, 0) to a"), "shifts or single bits of secrets (line 3)");
  EXPECT_THAT(lack("input a.z: optional gf128; output r = a.z to a"), testing::HasSubstr("optional secret inputs"));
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
  EXPECT_THAT(error("output r = wrap(max(a.x * a.x)) to a", 1 << 26), IsError("BAD_INPUT", "field elements; split it"));
  EXPECT_EQ(error("output r = a.x * a.x to a", 1 << 18), "no error");
  EXPECT_THAT(error("output r = a.x * a.x to a", 1 << 22), IsError("BAD_INPUT", "hide them all; split it"));
  EXPECT_THAT(error("var s = a.x[0]; for i in 1..n { s = wrap(s * s) }; output s to a", 5000),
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
  const SpdzJob job("input a.x: u1; input b.y: u1; output r = wrap(a.x + b.y) to a", Texts{{"x", "1"}, {"y", "0"}});
  Diary diary(*TapeOf(job.plan));
  Perform(*TapeOf(job.plan), diary);
  EXPECT_EQ(diary.letters, "im!zz!o!o");
}

}  // namespace
}  // namespace duet
