#include "engine/backends/spdz/spdz.h"

#include <set>

#include "engine/arithmetic/schedule.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"
#include "tests/support/spdz_job.h"

namespace duet {
namespace {

TEST(Spdz, ComputesInBothFieldsAtOnce) {
  const std::string body = R"(
    input a.x: fp[n]; input b.y: fp[n]; input a.u: gf128[n]; input b.v: gf128; input public.k: gf128; input b.i: i8
    output prime = dot(a.x, b.y) - 5 to a, b
    output rows = concat(reverse(a.x) * b.y, [b.i as fp, 7]) * 3 to a
    output binary = (sum(a.u * b.v) - public.k * a.u[0]) * 3 + 1 to b format hex)";
  const Texts texts = {{"x", "[340282366920938463463374607431768211282,2]"},
                       {"y", "[340282366920938463463374607431768211281,9]"},
                       {"u", "[0x80000000000000000000000000000000,0]"},
                       {"v", "2"},
                       {"k", "0"},
                       {"i", "-1"}};
  EXPECT_EQ(Evaluated(body, texts),
            "15 [340282366920938463463374607431768211271,340282366920938463463374607431768211256,"
            "340282366920938463463374607431768211280,21] 0x00000000000000000000000000000188");
  for (const std::size_t leader : {0, 1}) SpdzJob(body, texts).ExpectAsInClear(leader);
}

TEST(Spdz, IsRightAtTheEdgesOfItsWidestTypes) {
  for (const auto& [type, edges] : {std::pair("u64", "[0,1,18446744073709551615,9223372036854775808]"),
                                    std::pair("i64", "[0,-1,9223372036854775807,-9223372036854775808]")}) {
    SpdzJob(fmt::format(R"(
      input a.x: {0}[n]; input b.y: {0}[n]
      let y = concat(b.y[1:n], b.y[0:1])
      output product = wrap(a.x * y * b.y) to a; output total = wrap(dot(a.x, b.y)) to b
      output less = wrap(a.x - y < b.y) to a; output same = wrap(a.x + y == b.y - 1) to b
      output best = wrap(argmin(-a.x)) to a
      output marked = a.x * y to b; output exact = dot(a.x, y) - dot(y, a.x) + a.x[1] to a)",
                        type),
            Texts{{"x", edges}, {"y", edges}})
        .ExpectAsInClear();
  }
}

TEST(Spdz, ReducesManyRowsByChainsAndTheFirstExtremeWins) {
  Texts texts = {{"x", "[3,1,7,0,7,2,0,5,6,7,1,1,4,0,2,3,5,6,7,0,1,2,3,4,5,6,7,0,3,3,3,1,2,4,6]"}};
  texts["y"] = texts["x"];
  SpdzJob(R"(
    input a.x: u3[n]; input b.y: u3[n]
    output wrapped = wrap(a.x + reverse(b.y)) to b; output low = argmin(a.x) to a; output high = argmax(b.y) to a
    output many = count(a.x < reverse(b.y)) to a; output some = any(a.x == 5) and not all(b.y > 0) to b
    output picked = b.y[a.x[2]] to a)",
          texts)
      .ExpectAsInClear();
}

// A party that gives a value and says that it is missing gets zero for it.
TEST(Spdz, ReadsAMissingValueAsZero) {
  for (const Type type : {kFp, Signed(64)}) {
    Values inputs = {Column(type, {}, true, 2), Column(kBool, {}, true, 2)};
    inputs[0]->SetBit(0, 1, 1);
    inputs[0]->SetBit(1, 2, 1);
    inputs[1]->SetBit(1, 0, 1);
    const SpdzJob job(fmt::format("input a.x: optional {}[n]; output r = a.x * 3 + 1 to b", type.name()), inputs);
    EXPECT_EQ(TextOf(*Evaluate(job.computation, inputs)[0]), "[1,13]");
    job.ExpectAsInClear();
  }
}

TEST(Spdz, TakesRoundsAndChecksInTurnOnLongArrays) {
  Values inputs = {Column(kFp, {}, true, kRoundRows + 5), Column(kFp, {}, true, kRoundRows + 5)};
  for (std::optional<Column>& input : inputs) input->Randomise();
  SpdzJob("input a.x: fp[n]; input b.y: fp[n]; output r = sum(a.x) * sum(b.y * 3) to a", inputs).ExpectAsInClear();
  const auto flights = [](std::uint64_t rows) {
    const SharedProgram program = ProgramOf("input a.x: fp[n]; input b.y: fp[n]; output r = dot(a.x, b.y) to a");
    return Spdz().Price(PlanUnder("spdz", GraphAt(*program, {rows})), Party::k0).flights;
  };
  EXPECT_EQ(flights(1), 3 + 2 * MacChecker::kCheckFlights);
  EXPECT_EQ(flights(kMostUnchecked), 3 * kMostUnchecked / kRoundRows + 1 + 3 * MacChecker::kCheckFlights);
}

TEST(Spdz, NeedsNothingForNoRowsOrForPublicOutputs) {
  const SpdzJob job(
      "input a.x: i8[n]; input public.k: i8; output r = a.x * a.x < 3 to a; output s = public.k / 2 + sum(a.x) to b",
      Texts{{"x", "[]"}, {"k", "-7"}});
  job.ExpectAsInClear();
  EXPECT_EQ(Spdz().Price(job.plan, Party::k0).unpooled_bytes(), 0U);
}

// Without the owner's mask, the two shares that are sent would add up to the output.
TEST(Spdz, AnOutputForOnePartyIsOpenedOnlyUnderItsMask) {
  const SpdzJob job("input a.x: gf128[n]; output r = a.x to a", Values{Column(kGf128, {}, true, 256)});
  ProtocolRun run;
  run.Run(Spdz(), job.plan, job.inputs);
  std::vector<std::uint8_t> opened(256 * sizeof(Block));
  for (const ProtocolRun::Side& side : run.sides)
    std::ranges::transform(opened, std::span(side.online).last(MacChecker::kCheckBytes + opened.size()), opened.begin(),
                           std::bit_xor());
  EXPECT_TRUE(LooksUniform(opened));
  EXPECT_TRUE(LooksUniform(run.sides[0].online));
  EXPECT_EQ(run.sides[0].released_at, std::nullopt);
  EXPECT_NE(run.sides[1].released_at, std::nullopt);
}

// The parameter is the cheater's side.
class CheatingAtSpdz : public testing::TestWithParam<std::size_t> {
 protected:
  // The honest side's first output, or its error.
  static std::string Outcome(const SpdzJob& job, ProtocolRun& run) {
    run.sides.at(GetParam()).guard.is_lenient = true;
    const std::string error = ErrorOf([&] { run.Run(Spdz(), job.plan, job.inputs); });
    const Values& outputs = run.sides.at(1 - GetParam()).outputs;
    return outputs.empty() ? error : TextOf(*outputs[0]);
  }
};

INSTANTIATE_TEST_SUITE_P(Roles, CheatingAtSpdz, testing::Values(0, 1));

// Its bit is 2, in its own shares as well as in what it sends.
TEST_P(CheatingAtSpdz, AnInputOutOfRangeIsCaughtBeforeAnythingIsOpened) {
  for (const char* value : {"a.x as u8 + b.y as u8", "wrap(a.x + b.y)", "a.x + b.y"}) {
    SpdzJob job(fmt::format("input a.x: u1; input b.y: u1; output r = {} to a, b", value),
                Texts{{"x", "1"}, {"y", "1"}});
    job.inputs[GetParam()]->bytes()[0] = 2;
    Tape tape = *TapeOf(job.plan);
    for (Instruction& instruction : tape.instructions) instruction.bit.reset();
    ProtocolRun run;
    run.sides.at(GetParam()).plan.emplace(job.plan).operators = {{std::make_shared<ArithmeticOperator>(tape)}};
    EXPECT_THAT(Outcome(job, run), IsError("CHEATING", "an input out of range"));
    // The last that it sent was its two shares for each of the two proofs, and then two checks of five messages.
    const std::vector<std::size_t>& sizes = run.taps.at(1 - GetParam()).sizes;
    EXPECT_EQ(sizes.at(sizes.size() - 11), 4 * sizeof(Block));
    EXPECT_EQ(run.sides.at(1 - GetParam()).released_at, std::nullopt);
  }
}

TEST_P(CheatingAtSpdz, AnAlteredOpeningIsCaughtInEitherField) {
  for (const char* type : {"fp", "gf128"}) {
    const SpdzJob job(fmt::format("input a.x: {0}; input b.y: {0}; output r = a.x * b.y to a, b", type),
                      Texts{{"x", "4"}, {"y", "3"}});
    ProtocolRun honest;
    ASSERT_EQ(Outcome(job, honest), "12");
    for (const bool of_output : {false, true}) {
      ProtocolRun run;
      run.taps.at(GetParam()).rewrite = [&](std::size_t index, MutableBytes message) {
        if (index == honest.taps.at(GetParam()).sizes.size() - (of_output ? 6 : 12)) message[0] ^= 1;
      };
      EXPECT_THAT(Outcome(job, run), IsError("CHEATING", "altered a value that it opened"));
      EXPECT_EQ(run.sides.at(1 - GetParam()).released_at.has_value(), of_output);
    }
  }
}

TEST_P(CheatingAtSpdz, AShareOutsideTheFieldIsRejected) {
  const SpdzJob job("input a.x: fp; input b.y: fp; output r = a.x + b.y to a, b", Texts{{"x", "4"}, {"y", "3"}});
  ProtocolRun honest;
  ASSERT_EQ(Outcome(job, honest), "7");
  ProtocolRun run;
  run.taps.at(GetParam()).rewrite = [&](std::size_t index, MutableBytes message) {
    if (index == honest.taps.at(GetParam()).sizes.size() - 6) std::ranges::fill(message, 0xff);
  };
  EXPECT_THAT(Outcome(job, run), IsError("CHEATING", "not in the field"));
}

TEST_P(CheatingAtSpdz, NoAlteredMessageBringsAnAnswerThatNoInputCouldGive) {
  const SpdzJob job("input a.x: u2; input b.y: u2; output r = wrap(a.x * b.y + 1) as u8 * 50 + 7 to a, b",
                    Texts{{"x", "2"}, {"y", "2"}});
  ProtocolRun honest;
  ASSERT_EQ(Outcome(job, honest), "57");
  std::multiset<std::string> outcomes;
  const std::size_t messages = honest.taps.at(GetParam()).sizes.size();
  for (std::size_t turn = 0; turn < 2 * messages; ++turn) {
    ProtocolRun run;
    run.taps.at(GetParam()).rewrite = [&](std::size_t index, MutableBytes message) {
      if (index == turn / 2) (turn % 2 == 0 ? message.front() : message.back()) ^= 1;
    };
    outcomes.insert(Outcome(job, run).substr(0, 8));
  }
  // A change in a part of an OT that the honest side did not choose has no effect.
  EXPECT_EQ(outcomes.count("57") + outcomes.count("157") + outcomes.count("CHEATING"), 2 * messages);
  EXPECT_GT(outcomes.count("CHEATING"), messages);
}

}  // namespace
}  // namespace duet
