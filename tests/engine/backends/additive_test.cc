#include "engine/backends/additive/additive.h"

#include <gmock/gmock.h>

#include <bit>
#include <numeric>
#include <set>

#include "engine/base/text.h"
#include "engine/runtime/plan_printer.h"
#include "tests/support/correlations.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

// x and y are additive, p and q bitwise, and c is a shared bit, all at no cost.
SharedProgram SuiteProgram(Type type, const std::string& outputs) {
  return ProgramOf(fmt::format(R"(
    input shares.x: {0}[n]; input shares.y: {0}[n]; input a.p: {0}[n]; input b.p: {0}[n]
    let x = shares.x; let y = shares.y; let p = a.p ^ b.p; let q = a.p ^ b.p << 1; let c = bit(p, 0)
    {1})",
                               type.name(), outputs));
}

TEST(Additive, NoOperationTakesMoreThanInTheThesisTable11) {
  struct Row {
    std::string value;
    std::uint64_t rounds;
    std::uint64_t ring_triples;  // An OT, which costs far less, counts as one.
    std::uint64_t bit_triples;
  };
  for (const std::uint64_t bits : {8, 16, 32, 64}) {
    const std::uint64_t log = std::countr_zero(bits);
    std::vector<Row> rows = {{"x + y * 3 - 1", 0, 0, 0},
                             {"x as u4", 0, 0, 0},
                             {"x * y", 1, 1, 0},
                             {"x < y", log + 2, 0, (3 * bits * (log + 1) + 2 * bits) / (bits == 64 ? 4 : 1)},
                             {"x == y", log, 0, bits - 1},
                             {fmt::format("bit(x, {})", bits - 1), log + 1, 0, bits * (log + 1)},
                             {"x ^ p", log + 1, 0, bits * (2 * log + 1)},
                             {"p + q", log + 1, 0, bits * (2 * log + 1)},
                             {"p & q", 1, 0, bits},
                             {"p | q", 1, 0, bits},
                             {"highest_bit(p)", log, 0, bits * log},
                             {"p < q", log + 1, 0, bits * (log + 1)},
                             {"p == q", log, 0, bits - 1},
                             {"count(c)", 1, 1, 0},
                             {"x + p", 1, bits, 0}};
    if (bits < 64) rows.push_back({"sum(x as i64)", log + 2, 1, bits * (log + 1)});
    for (const Type type : {Unsigned(bits), Signed(bits)}) {
      for (const Row& row : rows) {
        const Plan plan =
            PlanUnder("additive", GraphAt(*SuiteProgram(type, "output r = wrap(" + row.value + ") to a"), {2}));
        const Cost cost = Additive().Price(plan, Party::k0);
        std::uint64_t others = 0;
        for (const Demand& demand : cost.demands) others += demand.kind == Kind::kBitTriples ? 0 : demand.items;
        EXPECT_LE(cost.flights - 1, row.rounds) << type.name() << " " << row.value;
        EXPECT_LE(others, 2 * row.ring_triples) << type.name() << " " << row.value;
        EXPECT_LE(cost.and_gates, 2 * row.bit_triples) << type.name() << " " << row.value;
      }
    }
  }
}

TEST(Additive, IndependentOperationsShareRounds) {
  const auto flights = [](const std::string& outputs) {
    return Additive()
        .Price(PlanUnder("additive", GraphAt(*SuiteProgram(Unsigned(64), outputs), {100})), Party::k0)
        .flights;
  };
  EXPECT_EQ(flights("output r = x < y to a; output s = wrap(x * y * x * x + p) to a; output t = p < q to b"),
            flights("output r = x < y to a"));
  EXPECT_EQ(flights("var s: u64 = 0; for i in 0..n { s = wrap(s + x[i] * y[i]) }; output s to a"), 2U);
}

TEST(Additive, AValueInAWideTypeIsComparedAndConvertedInTheBitsOfItsBounds) {
  const auto gates = [](const std::string& value, const std::string& type) {
    const SharedProgram program = ProgramOf(fmt::format(
        "input a.x: i8[n]; input b.y: i8[n]; let v = a.x as {0} * b.y as {0}; output r = {1} to a", type, value));
    return PlanUnder("additive", GraphAt(*program, {1})).and_gates;
  };
  for (const char* value : {"v < 5", "v == 5", "v >> 1"}) EXPECT_EQ(gates(value, "i128"), gates(value, "i17")) << value;
}

using Sharing = std::function<std::array<Column, 2>(const Column&)>;

Sharing AllAt(std::size_t side) {
  return [side](const Column& value) {
    std::array halves = {value, value};
    std::ranges::fill(halves.at(1 - side).bytes(), 0);
    return halves;
  };
}

// Row r has x = r / 256 and y = r % 256, and the parties' p are the same two.
Values EveryPairOfBytes(Type type) {
  Values inputs(4, Column(type, {}, true, 1 << 16));
  for (std::size_t row = 0; row < 1 << 16; ++row) {
    for (std::size_t i = 0; i < 4; ++i)
      inputs[i]->bytes()[row] = static_cast<std::uint8_t>(i % 2 == 0 ? row / 256 : row);
  }
  return inputs;
}

Values OpenedInClear(const Program& program, const Values& inputs) {
  Signature opened = program.signature();
  opened.is_opened = true;
  Values all = inputs;
  all.resize(opened.inputs.size());
  return Evaluate(program.Unroll(opened, ShapeOf(opened, all), all), all);
}

class EveryByte : public testing::TestWithParam<TypeKind> {};
INSTANTIATE_TEST_SUITE_P(Additive, EveryByte, testing::Values(TypeKind::kUnsigned, TypeKind::kSigned));

TEST_P(EveryByte, EachProtocolIsRightOnEveryPairWhateverTheSharing) {
  const Type type{GetParam(), 8};
  std::string outputs;
  for (int index = 0;
       const char* value : {"x + y",     "x - y",       "~x * 3 << 2", "x * y",           "x < y",
                            "x == y",    "x < 5",       "x < a.p",     "bit(x, 7)",       "bit(x, 3)",
                            "x ^ y",     "x + p",       "x & p",       "x | p",           "highest_bit(x)",
                            "p < q",     "x as u3 + 1", "abs(x) + y",  "select(c, x, y)", "select(c, b.p, 0) + x",
                            "sum(x * y)"}) {
    outputs += fmt::format("output r{} = {} to a\n", index++, value);
  }
  const SharedProgram program = SuiteProgram(type, outputs);
  const Values inputs = EveryPairOfBytes(type);
  const Plan plan = PlanUnder("additive", GraphOf(*program, inputs));
  const Values expected = OpenedInClear(*program, inputs);
  for (const Sharing& split : {Sharing(SplitIntoShares), AllAt(0), AllAt(1)}) {
    ProtocolRun run{.split = split};
    run.Run(Additive(), plan, inputs);
    for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(run.sides[0].outputs[i] == expected[i]) << "r" << i;
  }
}

// Here the rows are every pair of shares.
TEST_P(EveryByte, EachConversionIsRightOnEverySharing) {
  const Type type{GetParam(), 8};
  const SharedProgram program = ProgramOf(fmt::format(R"(
    input a.s: {0}[n]; input b.s: {0}[n]; input public.t: i16[n]
    let x = a.s + b.s
    output up = x as i16 * (b.s as i16 - 1) to b; output scaled = (x as u9 as i16 + 1) * public.t to b
    output total = sum(x as i16 * public.t) to b
    output bits = x >> 1 to b; output zero = x == 0 to b; output top = bit(x, 7) to b)",
                                                      type.name()));
  Values inputs = EveryPairOfBytes(type);
  inputs.resize(2);
  inputs.emplace_back(Column(Signed(16), {}, true, 1 << 16))->Randomise();
  ProtocolRun run;
  run.Run(Additive(), PlanUnder("additive", GraphOf(*program, inputs)), inputs);
  EXPECT_TRUE(run.sides[1].outputs == OpenedInClear(*program, inputs));
}

// Every input is zero and shared as zeros, so only the masks can make anything random.
TEST(Additive, AllThatIsSentAndAllThatIsOpenedIsUniform) {
  constexpr std::size_t kRows = 1 << 15;
  for (const char* value : {"x * y", "x * x", "select(c, x, y)", "x + p", "select(x < y, x * y, 0)"}) {
    const SharedProgram program = SuiteProgram(Unsigned(8), fmt::format("output r = sum({}) to a", value));
    const Values zeros(4, Column(Unsigned(8), {}, true, kRows));
    ProtocolRun run{.split = AllAt(0)};
    run.Run(Additive(), PlanUnder("additive", GraphOf(*program, zeros)), zeros);
    for (const ProtocolRun::Side& side : run.sides) {
      for (std::size_t at = 0; at + kRows / 8 <= side.online.size(); at += kRows / 8) {
        ASSERT_TRUE(LooksUniform(Bytes(side.online).subspan(at, kRows / 8))) << value << " at " << at;
      }
    }
    if (value[2] != '*') continue;
    // The opened d and e, and their difference, which a shared mask would make zero.
    std::vector<std::uint8_t> opened(2 * kRows);
    for (const ProtocolRun::Side& side : run.sides)
      std::ranges::transform(opened, side.online, opened.begin(), std::plus());
    EXPECT_TRUE(LooksUniform(opened));
    std::adjacent_difference(opened.begin(), opened.end(), opened.begin());
    EXPECT_TRUE(LooksUniform(opened));
  }
}

// Every value is zero, and the gates take their correlations from the middle of one block.
TEST(Additive, EveryWordThatIsSentHasAMaskOfItsOwn) {
  constexpr std::size_t kRows = 64;  // So that the receiver's bits for a term are a word too.
  const SharedProgram program = SuiteProgram(Unsigned(64), R"(
    let once = x * y + x * x + y * y + select(c, x, y) + select(bit(p, 1), x, 0) + select(bit(p, 2), y, 0)
    output r = sum(once * x + once * once + select(c, once, 0) + select(bit(p, 1), once, 0)) to a)");
  const Values zeros(4, Column(Unsigned(64), {}, true, kRows));
  ProtocolRun run{.split = AllAt(0)};
  run.Run(Additive(), PlanUnder("additive", GraphOf(*program, zeros)), zeros);
  std::set<std::uint64_t> seen;
  for (const ProtocolRun::Side& side : run.sides) {
    std::vector<std::uint64_t> words(side.online.size() / 8);
    ASSERT_GE(words.size(), (5 * 2 + 5) * kRows + 5);
    std::copy_n(side.online.begin(), 8 * words.size(), AsMutableBytes(words).begin());
    for (const std::uint64_t word : words) ASSERT_TRUE(seen.insert(word).second);
  }
}

// Dense in what moves a value between its two forms, which programs of every kind seldom are.
std::string RandomArithmetic(Dice& dice, Type type, bool wraps) {
  static constexpr auto kForms =
      std::to_array<std::string_view>({"{0} + {1}",
                                       "{0} - {1}",
                                       "{0} * {1}",
                                       "{0} * {1} + {2}",
                                       "-{0}",
                                       "~{0}",
                                       "abs({0})",
                                       "{0} << 1",
                                       "{0} >> 1",
                                       "{0} & {1}",
                                       "{0} & 0",
                                       "{0} & 1",
                                       "{0} * 0",
                                       "{0} * public.k",
                                       "min({0}, {1})",
                                       "select({0} < {1}, {2}, {0})",
                                       "select({0} == {1}, 1, {2})",
                                       "select(bit({0}, 0), {1}, 0)",
                                       "({0} <= {1}) as {3}",
                                       "{0} as {4} as {3}",
                                       "({0} as {4} * {1} as {4} >> 1) as {3}",
                                       "({0} as {4} + {1} as {4} < {2} as {4}) as {3}",
                                       "({0} as {4} as i100 * {1} as {4} as i100 - 3 < {2} as i100) as {3}",
                                       "({0} as i3 as i9 - {1} as u2 as i9 == {2} as i4 as i9) as {3}",
                                       "(({0} as i3 as i9 * {1} as i4 as i9 - 60) as i70 * {2} as i70 >> 1) as {3}",
                                       "abs({0} as u3 as i9 * {1} as u2 as i9 - {2} as u1 as i9) as {3}",
                                       "reverse({0})",
                                       "concat({0}[1:n], {1}[0:1])",
                                       "fill(n, {0}[0])",
                                       "fill(n, {0}[n - 1] * {1}[0])",
                                       "fill(n, sum({0}))",
                                       "fill(n, sum({0} as {4}) as {3})",
                                       "fill(n, max({0}))",
                                       "{0} - sum({1})",
                                       "fill(n, {0}[({1}[0] ^ a.x[0]) as u1])"});
  std::string text = fmt::format(
      "input shares.x: {0}[n]; input a.x: {0}[n]; input b.x: {0}[n]; input public.x: {0}[n]; input public.k: {0}\n",
      type.name());
  std::vector<std::string> names = {"public.x", "a.x", "b.x", "shares.x"};
  const auto any = [&] { return names[names.size() - 1 - Roll(dice, Roll(dice, 2) == 0 ? 2 : names.size())]; };
  for (std::uint32_t steps = 2 + Roll(dice, 8); steps > 0; --steps) {
    const std::array operands = {any(), any(), any()};
    const Type other{Roll(dice, 2) == 0 ? TypeKind::kSigned : TypeKind::kUnsigned,
                     1 + Roll(dice, Roll(dice, 4) == 0 ? 130 : 66)};
    names.push_back(fmt::format("v{}", steps));
    text += fmt::format("let {} = {}({})\n", names.back(), wraps || Roll(dice, 3) == 0 ? "wrap" : "",
                        fmt::format(fmt::runtime(kForms.at(Roll(dice, kForms.size()))), operands[0], operands[1],
                                    operands[2], type.name(), other.name()));
  }
  return text + fmt::format("output last = v1 to a; output split = {} to shares", any());
}

TEST(Additive, AgreesWithClearOnRandomArithmetic) {
  const char* soak = secure_getenv("DUET_ARITHMETIC_SEEDS");
  for (std::uint64_t seed = 0; seed < ParseUnsigned(soak != nullptr ? soak : "").value_or(1000); ++seed) {
    Dice dice(seed);
    const Type type{seed % 2 == 0 ? TypeKind::kSigned : TypeKind::kUnsigned,
                    std::array{2U, 7U, 8U, 33U, 64U, 65U, 128U}.at(seed % 7)};
    const bool wraps = seed % 4 < 2 || type.width > 65;
    const std::string text = RandomArithmetic(dice, type, wraps);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    Values inputs(4, Column(type, {}, true, std::array{1, 2, 5}.at(seed % 3)));
    inputs.emplace_back(Column(type, {}, false, 1));
    for (std::optional<Column>& input : inputs) {
      std::ranges::generate(input->bytes(), std::ref(dice));
      for (std::size_t i = 0; i < input->bytes().size() && !wraps; ++i)
        input->bytes()[i] &= i % input->stride() == 0 ? 7 : 0;
      input->Canonicalise();
    }
    const SharedProgram program = ProgramOf(text);
    const Values expected = OpenedInClear(*program, inputs);
    ProtocolRun run;
    run.Run(Additive(), PlanUnder("additive", GraphOf(*program, inputs)), inputs);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Column& ours = *run.sides[0].outputs[i];
      ASSERT_TRUE((ours.share() ? JoinShares(ours, *run.sides[1].outputs[i]) : ours) == *expected[i]) << i;
    }
  }
}

Values RandomColumns(Type type, std::size_t count, std::uint64_t rows) {
  Values inputs(count, Column(type, {}, true, rows));
  for (std::optional<Column>& input : inputs) input->Randomise();
  return inputs;
}

TEST(Additive, IntegersOfUpTo128BitsTakeATripleForAProductAndNoGatesForASum) {
  for (const Type type : {Unsigned(65), Signed(100), Unsigned(128), Signed(128)}) {
    const SharedProgram program = SuiteProgram(
        type,
        "output r = wrap(x * y - (x << 60) * 3 + select(c, x, y) + p) to a; output s = wrap(sum(x * a.p + y)) to a");
    for (const std::uint64_t rows : {2, 127, 129, 300}) {
      const Values inputs = RandomColumns(type, 4, rows);
      const Plan plan = PlanUnder("additive", GraphOf(*program, inputs));
      const Cost cost = Additive().Price(plan, Party::k0);
      EXPECT_EQ(cost.and_gates, 0U);
      const auto triples = std::ranges::find(cost.demands, Kind::kRing128Triples, &Demand::kind);
      ASSERT_NE(triples, cost.demands.end());
      EXPECT_EQ(triples->items, 2 * rows);
      ProtocolRun run;
      run.Run(Additive(), plan, inputs);
      EXPECT_TRUE(run.sides[0].outputs == OpenedInClear(*program, inputs)) << type.name() << " " << rows;
      EXPECT_EQ(run.sides[0].online.size(), cost.sent);
      EXPECT_EQ(run.sides[1].online.size(), cost.received);
    }
  }
}

// The masks of the high halves must be as fresh as those of the low ones.
TEST(Additive, EveryHalfOfAWideWordThatIsSentHasAMaskOfItsOwn) {
  constexpr std::size_t kRows = 64;
  const SharedProgram program =
      SuiteProgram(Unsigned(128), "output r = wrap(sum(x * y + x * x + select(c, x, y))) to a");
  const Values zeros(4, Column(Unsigned(128), {}, true, kRows));
  ProtocolRun run{.split = AllAt(0)};
  run.Run(Additive(), PlanUnder("additive", GraphOf(*program, zeros)), zeros);
  std::set<std::uint64_t> seen;
  for (const ProtocolRun::Side& side : run.sides) {
    std::vector<std::uint64_t> words(side.online.size() / 8);
    ASSERT_GE(words.size(), 10 * kRows);
    std::copy_n(side.online.begin(), 8 * words.size(), AsMutableBytes(words).begin());
    for (const std::uint64_t word : words) ASSERT_TRUE(seen.insert(word).second);
  }
}

// The rows take several batches. The last view shows ring words beside a party's own rows.
TEST(Additive, RingSharesStayInWordsBetweenOperators) {
  for (const Type type : {Signed(21), Unsigned(72)}) {
    const SharedProgram program = SuiteProgram(type, R"(
      let v = wrap(x + y * 3); let w = wrap(reverse(v) - sum(v) + v[1])
      output r = wrap(sum(concat(w[0:n - 2], a.p[0:2]) * 5 + x)) to a; output s = w[n - 1] to a)");
    const Values inputs = RandomColumns(type, 4, 200'001);
    const Plan plan = PlanUnder("additive", GraphOf(*program, inputs));
    EXPECT_EQ(std::ranges::count(plan.registers, Representation::kSecretBits, &Register::representation), 0);
    EXPECT_THAT(Print(Explain(plan, Additive())), testing::HasSubstr("as ring shares in words"));
    EXPECT_THAT(PrintWork(plan), testing::HasSubstr(fmt::format("ring{} = sum v", type.width)));
    ProtocolRun run;
    run.Run(Additive(), plan, inputs);
    EXPECT_TRUE(run.sides[0].outputs == OpenedInClear(*program, inputs)) << type.name();
  }
}

TEST(Additive, ATrivialStepAmongViewsOrBeforeAReductionKeepsItsValue) {
  for (const auto& [value, expected] :
       {std::pair("abs(reverse(a.x * b.y))[0]", "32"), std::pair("max((a.x * b.y) & 0)", "0"),
        std::pair("wrap(a.x * b.y * [1 as u32, 3, 0, 2])", "[5,36,0,64]")}) {
    const SharedProgram program =
        ProgramOf(fmt::format("input a.x: u32[n]; input b.y: u32[n]; output r = {} to a", value));
    const Values inputs = InputsOf(*program, {{"x", "[1,2,3,4]"}, {"y", "[5,6,7,8]"}});
    ProtocolRun run;
    run.Run(Additive(), PlanUnder("additive", GraphOf(*program, inputs)), inputs);
    EXPECT_EQ(TextOf(*run.sides[0].outputs[0]), expected);
  }
}

TEST(Additive, APartyThatIsNotToLearnAnOutputIsSentNothingForIt) {
  const SharedProgram program = ProgramOf("input a.x: u32[n]; input b.y: u32[n]; output d = wrap(dot(a.x, b.y)) to b");
  const Values inputs = InputsOf(*program, {{"x", "[1,2,3]"}, {"y", "[4,5,6]"}});
  ProtocolRun run;
  run.Run(Additive(), PlanUnder("additive", GraphOf(*program, inputs)), inputs);
  EXPECT_EQ(TextOf(*run.sides[1].outputs[0]), "32");
  EXPECT_EQ(run.sides[0].online.size(), 3 * 8 + 4U);
  EXPECT_EQ(run.sides[1].online.size(), 3 * 8U);
  EXPECT_EQ(run.sides[1].released_at, std::nullopt);
}

// The rows take several batches.
TEST(Additive, RunningSumsTakeNoGatesAndNoRounds) {
  for (const Type type : {Signed(21), Unsigned(72)}) {
    const SharedProgram program = ProgramOf(
        fmt::format("input a.x: {0}[n]; input b.x: {0}[n]; output r = wrap(cumsum(a.x + b.x)) to a", type.name()));
    const Values inputs = RandomColumns(type, 2, type.width > 64 ? 600'001 : 5);
    const Plan plan = PlanUnder("additive", GraphOf(*program, inputs));
    EXPECT_EQ(plan.and_gates, 0U);
    EXPECT_EQ(Additive().Price(plan, Party::k0).flights, 1U);
    ProtocolRun run;
    run.Run(Additive(), plan, inputs);
    EXPECT_TRUE(run.sides[0].outputs == OpenedInClear(*program, inputs)) << type.name();
  }
}

}  // namespace
}  // namespace duet
