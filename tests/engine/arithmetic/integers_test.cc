// Integers on a tape, checked and wrapped: their values and marks against the interpreter's, and their costs.
#include "engine/arithmetic/integers.h"

#include "tests/support/tape_reader.h"

namespace duet {
namespace {

// A marked output is all zeros. These further outputs show each row's checks, and the low bits of each wide value.
void ShowEveryRow(SpdzJob& job) {
  Graph& graph = job.computation.graph;
  const std::vector<bool> live = Ancestors(graph, job.computation.outputs);
  for (NodeId id = 0; id < live.size(); ++id) {
    const bool narrows = graph[id].op == Op::kCast && graph[id].type.width <= kWordOfNumber &&
                         graph[id].type.width < graph[graph[id].operands[0]].type.width;
    if (live[id] && (narrows || graph[id].op == Op::kOverflows)) job.computation.AddOutput(id);
  }
  job.plan = PlanUnder("spdz", job.computation);
}

bool HasMarkedOutput(const SpdzJob& job) {
  const Values values = Evaluate(job.computation, job.inputs);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (job.computation.signature.outputs[i].mark_of && NumberAt(*values[i], 0) != 0) return true;
  }
  return false;
}

Column ColumnOfNumbers(Type type, const std::vector<mpz_class>& numbers, bool is_array = true) {
  Column column(type, {}, is_array, numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const mpz_class bits = BitsOfValue(numbers[row], type.width);
    mpz_export(&column.bytes()[row * column.stride()], nullptr, -1, 1, 0, 0, bits.get_mpz_t());
  }
  return column;
}

// Each value meets each.
Values AllPairsOf(Type type, const std::vector<mpz_class>& values) {
  std::array<std::vector<mpz_class>, 2> sides;
  for (const mpz_class& x : values) {
    sides[0].insert(sides[0].end(), values.size(), x);
    sides[1].insert(sides[1].end(), values.begin(), values.end());
  }
  return {ColumnOfNumbers(type, sides[0]), ColumnOfNumbers(type, sides[1])};
}

std::string OnTwoArrays(Type type, std::string_view value) {
  return fmt::format("input a.x: {0}[n]; input b.y: {0}[n]; output r = {1} to a", type.name(), value);
}

// Steps that push the bounds of values toward the size of the field, and back. Some quarters of them wrap.
std::string RandomIntegerProgram(Dice& dice, Type type) {
  static constexpr auto kForms = std::to_array<std::string_view>({
      "{0} + {1}",
      "{0} - {1}",
      "{0} * {1}",
      "{0} * {1} * {2} - {1}",
      "{0} * {1} * {2} * {0} + {2} - {0} * {0} * {2} * {1}",
      "-{0}",
      "~{0}",
      "{0} & {1}",
      "{0} ^ {1} | {2}",
      "{0} * 0",
      "{0} * public.k + {1}",
      "public.x * public.x * public.k - {0}",
      "{0} * (-3 as i64 as {3})",
      "min({0}, {1})",
      "select({0} < {1}, {2}, {0})",
      "select({0} == {1} or public.k > 0, public.k, {2})",
      "select(a.x < b.x, {0} * {1}, {2}) - {0} * {1}",
      "({0} <= {1}) as {3}",
      "{0} as {4} as {3}",
      "({0} as {4} * {1} as {4} > {2} as {4}) as {3}",
      "({0} as {4} * {1} as {4} * {2} as {4} == {2} as {4} * {0} as {4} * {0} as {4}) as {3}",
      "(({0} as {4} * {1} as {4} ^ ~({2} as {4})) < public.x as {4} * public.k as {4}) as {3}",
      "fill(n, argmax({0} as {4} * {1} as {4} - {2} as {4}) as {3})",
      "fill(n, ({0} as {4} * {1} as {4})[b.x[0] as u1] as {3})",
      "to_units(round(from_units({0}, 1), 2))",
      "to_units(round(from_units({0}, 1), 24))",
      "reverse({0})",
      "concat({0}[1:n], {1}[0:1])",
      "cumsum({0})",
      "fill(n, sum({0}))",
      "fill(n, dot({0}, {1}))",
      "fill(n, dot({0} as {4}, {1} as {4}) as {3})",
      "fill(n, max({0}))",
      "fill(n, argmin({0}) as {3})",
      "fill(n, {0}[({1}[0] + a.x[0]) as u2])",
  });
  std::string text =
      fmt::format("input a.x: {0}[n]; input b.x: {0}[n]; input public.x: {0}[n]; input public.k: {0}\n", type.name());
  std::vector<std::string> names = {"public.x", "a.x", "b.x"};
  const auto any = [&] { return names[names.size() - 1 - Roll(dice, Roll(dice, 2) == 0 ? 2 : names.size())]; };
  const std::uint32_t wrapping_quarters = std::array{0, 0, 1, 4}.at(Roll(dice, 4));
  for (std::uint32_t steps = 1 + Roll(dice, 6); steps > 0; --steps) {
    const std::array operands = {any(), any(), any()};
    const Type other{Roll(dice, 2) == 0 ? TypeKind::kSigned : TypeKind::kUnsigned,
                     1 + Roll(dice, Roll(dice, 2) == 0 ? 64 : 200)};
    const std::string value = fmt::format(fmt::runtime(kForms.at(Roll(dice, kForms.size()))), operands[0], operands[1],
                                          operands[2], type.name(), other.name());
    names.push_back(fmt::format("v{}", steps));
    text += fmt::format("let {} = {}({})\n", names.back(), Roll(dice, 4) < wrapping_quarters ? "wrap" : "", value);
  }
  return text + fmt::format("output last = v1 to a; output other = {} to a, b", any());
}

// Values that are small, or random, or beside a power of two, which may be at the end of their range.
Values RandomIntegers(Dice& dice, Type type, std::size_t rows) {
  const bool all_are_small = Roll(dice, 3) == 0;
  const auto numbers = [&](std::size_t count) {
    std::vector<mpz_class> all(count);
    for (mpz_class& number : all) {
      const std::uint32_t mode = all_are_small ? 0 : Roll(dice, 5);
      number = mode == 1 ? mpz_class(dice()) : mpz_class(Roll(dice, 4)) - (all_are_small && !type.is_signed() ? 0 : 2);
      if (mode > 1) number += TwoTo(mode == 2 ? Roll(dice, type.width) : type.width + 3 - mode);
    }
    return all;
  };
  return {ColumnOfNumbers(type, numbers(rows)), ColumnOfNumbers(type, numbers(rows)),
          ColumnOfNumbers(type, numbers(rows)), ColumnOfNumbers(type, numbers(1), false)};
}

TEST(TapeIntegers, AgreeWithTheInterpreterOnRandomArithmetic) {
  const char* soak = secure_getenv("DUET_ARITHMETIC_SEEDS");
  const std::uint64_t seeds = ParseUnsigned(soak != nullptr ? soak : "").value_or(420);
  std::uint64_t marked = 0;
  for (std::uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const Type type{seed % 2 == 0 ? TypeKind::kSigned : TypeKind::kUnsigned,
                    std::array{2U, 7U, 21U, 41U, 42U, 63U, 64U}.at(seed % 7)};
    const std::string text = RandomIntegerProgram(dice, type);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    SpdzJob job(text, RandomIntegers(dice, type, 1 + seed % 3));
    marked += HasMarkedOutput(job) ? 1 : 0;
    ExpectTapeAsInClear(job, dice);
    if (seed % 23 == 0) job.ExpectAsInClear(seed / 46 % 2);
    ShowEveryRow(job);
    ExpectTapeAsInClear(job, dice);
  }
  EXPECT_GT(marked, seeds / 5);
  EXPECT_LT(marked, seeds - seeds / 5);
}

TEST(TapeIntegers, AgreeOnEveryPairOfBytes) {
  Dice dice(1);
  std::vector<mpz_class> bytes(256);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = i;
  for (const Type type : {Unsigned(8), Signed(8)}) {
    for (const char* value : {"a.x + b.y", "a.x - b.y", "a.x * b.y", "-a.x"}) {
      SCOPED_TRACE(OnTwoArrays(type, value));
      SpdzJob job(OnTwoArrays(type, value), AllPairsOf(type, bytes));
      ShowEveryRow(job);
      ASSERT_EQ(job.computation.outputs.size(), 4U);
      ExpectTapeAsInClear(job, dice);
    }
  }
}

TEST(TapeIntegers, AgreeAtTheEdgesOfTheirTypesAndLimbs) {
  Dice dice(2);
  std::vector<mpz_class> edges = {3'037'000'499, 3'037'000'500, -3'037'000'500};  // Around the root of 2^63.
  for (const std::uint32_t bits : {1, 31, 32, 63, 64}) {
    for (const int offset : {-1, 0, 1}) edges.insert(edges.end(), {TwoTo(bits) + offset, offset - TwoTo(bits)});
  }
  for (const Type type : {Unsigned(64), Signed(64), Signed(33)}) {
    for (const char* value :
         {"a.x + b.y", "-a.x - b.y", "a.x * b.y", "(a.x + b.y) * (a.x - b.y)", "a.x * b.y * a.x + b.y",
          "a.x * b.y * a.x * b.y - b.y * b.y * a.x * a.x + a.x", "dot(a.x - 1, b.y + 1) - dot(a.x, b.y)",
          "cumsum(a.x * b.y)", "round(from_units(a.x, 1), 10) > 0", "(a.x as i200 * b.y as i200 * a.x as i200) as fp",
          "wrap(a.x as u128 * b.y as u128 * a.x as u128 < b.y as u128 * b.y as u128)"}) {
      SCOPED_TRACE(OnTwoArrays(type, value));
      SpdzJob job(OnTwoArrays(type, value), AllPairsOf(type, edges));
      ShowEveryRow(job);
      ExpectTapeAsInClear(job, dice);
    }
  }
}

TEST(TapeIntegers, AValueThatGrowsPastWhatIsFollowedIsMarked) {
  Dice dice(3);
  const std::string body = R"(input a.x: i64[n]; input b.y: i64[n]
    var power = a.x; for i in 0..6 { power = power * a.x }
    output r = sum(power) - sum(power) + b.y to a)";
  for (const auto& [x, is_marked] : {std::pair("[35184372088832,-7]", false), std::pair("[70368744177664,-7]", true)}) {
    const SpdzJob job(body, Texts{{"x", x}, {"y", "[1,2]"}});
    EXPECT_EQ(HasMarkedOutput(job), is_marked);
    ExpectTapeAsInClear(job, dice);
  }
}

TEST(TapeIntegers, WideProductsAreAddedUpInGroupsThatFitTheField) {
  Dice dice(1);
  for (const std::uint32_t width : {38, 41, 64}) {
    const Values inputs(2, ColumnOfNumbers(Unsigned(width), std::vector<mpz_class>(600, -1)));
    for (const char* value : {"wrap(dot(a.x as u64, b.y as u33 as u64))", "wrap(dot(a.x[0:9], b.y[0:9]))",
                              "dot(a.x, b.y)", "sum(a.x * b.y + a.x)", "dot(a.x, b.y) > 0 and any(a.x * a.x < b.y)"}) {
      SpdzJob job(OnTwoArrays(Unsigned(width), value), inputs);
      ShowEveryRow(job);
      ExpectTapeAsInClear(job, dice);
    }
  }
}

// With these rows, a wrapping product takes slices of each width in turn, and then halves.
TEST(TapeIntegers, MasksGrowWithAJobsOpeningsAndProductsStillFitTheField) {
  Dice dice(2);
  for (const Type type : {Unsigned(64), Signed(64), Signed(63)}) {
    const std::string body = fmt::format(R"(input a.x: {0}[n]; input b.x: {0}[n]; input public.x: {0}[n]
      input public.k: {0}; let p = wrap(a.x * b.x); output p to a; output same = wrap(p - a.x == p * public.k) to a, b)",
                                         type.name());
    for (const std::size_t rows : {1, 100, 600, 1500, 3000, 40'000}) {
      SCOPED_TRACE(fmt::format("{} rows of {}", rows, type.name()));
      const SpdzJob job(body, RandomIntegers(dice, type, rows));
      EXPECT_GE(MaskedOpenings(*TapeOf(job.plan)), 2 * rows);
      ExpectTapeAsInClear(job, dice, 8);
    }
  }
}

// The long array's openings lengthen every mask, which leaves the short arrays' limbs the least room.
TEST(TapeIntegers, LimbsShrinkAsMasksGrow) {
  Dice dice(4);
  for (const std::size_t rows : {1 << 12, 1 << 15, 1 << 17}) {
    Values inputs = AllPairsOf(Signed(64), {-TwoTo(63), TwoTo(63) - 1, -1, 0, 5, TwoTo(32)});
    inputs.emplace_back(Column(Unsigned(2), {}, true, rows));
    SpdzJob job(OnTwoArrays(Signed(64), "a.x * b.y * b.y * a.x - dot(a.x + 1, b.y - 1) * sum(a.x * b.y)") +
                    "; input a.z: u2[m]; output long = wrap(a.z + 1) to a",
                inputs);
    ShowEveryRow(job);
    ExpectTapeAsInClear(job, dice, 36);
  }
}

struct TapeUse {
  std::uint64_t triples;
  std::uint64_t bits;
  std::uint64_t openings;
};

// Beyond the proofs of the inputs' bits.
TapeUse UseOf(Type type, std::string_view value, std::size_t rows) {
  const SpdzJob job(OnTwoArrays(type, value), Values(2, Column(type, {}, true, rows)));
  return {.triples = job.Uses(Kind::kFpTriples) - 2 * type.width * rows,
          .bits = job.Uses(Kind::kFpBits),
          .openings = MaskedOpenings(*TapeOf(job.plan))};
}

TEST(TapeIntegers, ACheckSharesItsOpeningWithTheReductionThatFollows) {
  constexpr std::uint64_t kRows = 1000;
  for (const auto& [type, value, triples_to_check] :
       {std::tuple(Unsigned(64), "a.x + b.y", 0), std::tuple(Signed(64), "a.x - b.y", 1),
        std::tuple(Unsigned(32), "a.x * b.y", 32)}) {
    const TapeUse wrapped = UseOf(type, fmt::format("wrap({})", value), kRows);
    const TapeUse checked = UseOf(type, value, kRows);
    EXPECT_EQ(checked.openings, kRows);
    EXPECT_LE(checked.bits, wrapped.bits + kRows);
    // One more triple gathers the row's mark, and one makes the output zero.
    EXPECT_LE(checked.triples, wrapped.triples + (triples_to_check + 2) * kRows);
  }
}

TEST(TapeIntegers, ACheckedProductOfWordsTakesFourTriplesAndItsSumsAreFree) {
  const TapeUse few = UseOf(Signed(64), "dot(a.x, b.y)", 1000);
  const TapeUse many = UseOf(Signed(64), "dot(a.x, b.y)", 21'000);
  EXPECT_NEAR(many.triples - few.triples, 4 * 20'000, 20);
  EXPECT_LT(many.openings, 10U);
  EXPECT_EQ(UseOf(Signed(64), "a.x * b.y", 1000).openings, 3 * 1000U);
}

TEST(TapeIntegers, AWideValueThatFitsTheFieldIsOneLimb) {
  const TapeUse use = UseOf(Unsigned(32), "wrap(sum(a.x as u200 * b.y as u200) as u64)", 1000);
  EXPECT_EQ(use.triples, 1000 + UseOf(Unsigned(64), "wrap(sum(a.x + b.y))", 1000).triples);
  EXPECT_EQ(use.openings, 1U);
}

TEST(TapeIntegers, WrappingProductsAreAddedUpWithOneOpening) {
  for (const std::uint64_t rows : {1, 512, 513, 16'000})
    EXPECT_EQ(UseOf(Unsigned(64), "wrap(dot(a.x, b.y))", rows).openings, 1U) << rows;
}

TEST(TapeIntegers, NarrowValuesAreReducedOnlyWhenTheyMustBe) {
  const TapeUse widened = UseOf(Unsigned(8), "dot(a.x as u32, b.y as u32)", 3);
  EXPECT_EQ(widened.triples, 3U);
  EXPECT_EQ(widened.bits, 0U);
  EXPECT_EQ(UseOf(Unsigned(8), "a.x < b.y", 3).bits, 0U);
  EXPECT_EQ(UseOf(Unsigned(8), "wrap(sum(a.x * b.y * a.x + b.y))", 3).bits, 26 + kLeastSpareMaskBits);
  EXPECT_EQ(UseOf(Unsigned(8), "sum(a.x as u16 + b.y as u16)", 3).triples, 0U);
}

TEST(TapeIntegers, ATreeReducesEachRowOnceAndItsIndexTakesNoOpening) {
  for (const char* value : {"wrap(min(a.x + b.y))", "wrap(argmin(a.x + b.y))", "argmin(a.x + b.y)"})
    EXPECT_EQ(UseOf(Unsigned(16), value, 101).openings, 101 + 100U) << value;
}

}  // namespace
}  // namespace duet
