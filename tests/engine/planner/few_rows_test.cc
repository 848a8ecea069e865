// The first rows of a long sort, and few keys in a long table. The interpreter, which sorts and hashes, is the model.
#include "engine/planner/few_rows.h"

#include "engine/planner/blocks.h"
#include "tests/support/by_messages.h"

namespace duet {
namespace {

// All its values are equal, or are the greatest two of a u8, or are any.
std::string BytesDrawn(Dice& dice, std::size_t rows, std::uint32_t range) {
  std::vector<std::uint32_t> values(rows);
  for (std::uint32_t& value : values) value = 255 - Roll(dice, range);
  return fmt::format("[{}]", fmt::join(values, ","));
}

void ExpectEveryPlanAgrees(const std::string& body, const Texts& texts, bool by_messages) {
  SCOPED_TRACE(body);
  const SharedProgram program = ProgramOf(body);
  const Values inputs = InputsOf(*program, texts);
  const Computation computation = GraphOf(*program, inputs);
  const Values expected = Evaluate(computation, inputs);
  EXPECT_TRUE(RunInClear(PlanOf(computation), inputs) == expected);
  Values checked = RunInClear(BoundPlanOf(computation), inputs);
  checked.resize(expected.size());
  EXPECT_TRUE(checked == expected);
  if (by_messages) {
    EXPECT_TRUE(OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs) == expected);
  }
}

Cost DefaultPriceOf(const std::string& body, const std::vector<std::optional<std::uint64_t>>& lengths) {
  const Computation computation = GraphAt(*ProgramOf(body), lengths);
  return ChoiceFor(ResolveMethod("", "", ""), computation, AgreeOnNetwork({}, {})).Price(Party::k0);
}

TEST(FewRows, BlocksAlwaysLeaveFewerRowsAndAreEnoughToChooseFrom) {
  for (std::uint64_t rows = 1; rows <= kMaxTableRows; rows += rows / 7 + 1) {
    for (std::uint64_t wanted = 0; wanted < 2000; wanted += wanted / 5 + 1) {
      const std::optional<BlockShape> shape = BlocksFor(rows, wanted);
      if (!shape) continue;
      ASSERT_LE(2 * wanted * shape->rows_each, rows);
      ASSERT_LE(2 * wanted, shape->blocks);
      ASSERT_LE(shape->blocks, 4096U);
    }
  }
}

TEST(FewRows, TheFirstRowsOfASortAreThoseOfTheWholeStableSort) {
  const std::array keys = {"a.x ^ b.y ^ 255", "a.x", "b.y as i8", "concat((a.x & b.y)[0:n - 9], b.y[0:9])",
                           "concat(a.x[0:n / 2], b.y[n / 2:n])"};
  Dice dice(1);
  for (std::size_t turn = 0; turn < 30; ++turn) {
    const std::uint64_t count = std::array{1, 2, 3, 8, 9, 20}.at(turn % 6);
    const std::uint64_t rows =
        std::array<std::uint64_t, 4>{1023, 1024, 1025, 1100 + Roll(dice, 9000)}.at(Roll(dice, 4));
    const std::uint32_t range = std::array{1, 2, 256}.at(Roll(dice, 3));
    ExpectEveryPlanAgrees(
        fmt::format("input a.x: u8[n]; input b.y: u8[n]; input b.z: u8[n]; let all = wrap({0})\n"
                    "let keys, rows, own, both = sort(all, iota(n), b.z, a.x ^ b.z); output k = keys[{1}:{2}] to a\n"
                    "output r = rows[0:{2}] to b; output o = own[{1}:{2}] to a; output j = both[0:{2}] to a\n"
                    "output alone = sort(all)[0:{2}] to a",
                    keys.at(turn % keys.size()), Roll(dice, count), count),
        {{"x", BytesDrawn(dice, rows, range)},
         {"y", BytesDrawn(dice, rows, range)},
         {"z", BytesDrawn(dice, rows, 256)}},
        turn % 4 == 0);
  }
}

// The keys are equal but for a few bits, which lie anywhere.
TEST(FewRows, WideKeysInManyRowsAreComparedInEveryBit) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: u8[n]; input b.y: u8[n]; let one = iota(n) as u101 * 0 + 1
    let keys, rows = sort(wrap((one << a.x % 101) | (one << b.y % 101) | (one << (a.x ^ b.y) % 101)), iota(n))
    output r = rows[0:30] to a)");
  Dice dice(3);
  const Values inputs =
      InputsOf(*program, {{"x", BytesDrawn(dice, 70'001, 256)}, {"y", BytesDrawn(dice, 70'001, 256)}});
  const Computation computation = GraphOf(*program, inputs);
  EXPECT_TRUE(OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs) == Evaluate(computation, inputs));
}

TEST(FewRows, FewKeysFindTheFirstOfTheirRowsInALongTable) {
  const std::array tables = {"b.t as u16", "iota(m) as u16", "(b.t ^ a.s) as u16", "b.t as u16 * 257"};
  const std::array keys = {"(a.k ^ b.k ^ 255) as u16", "a.k as u16 * 257", "(a.k ^ b.k) as u16 * 9"};
  Dice dice(2);
  for (std::size_t turn = 0; turn < 24; ++turn) {
    const std::uint64_t count = std::array{2, 3, 7, 16, 33}.at(turn % 5);
    const std::uint64_t rows = std::array<std::uint64_t, 3>{2048, 2049, 2100 + Roll(dice, 5000)}.at(Roll(dice, 3));
    const auto range = [&] { return std::array{1, 3, 256}.at(Roll(dice, 3)); };
    ExpectEveryPlanAgrees(
        fmt::format("input a.k: u8[n]; input b.k: u8[n]; input a.s: u8; input b.t: u8[m]; input a.x: u8[m]\n"
                    "input b.y: u8[m]; let found, x, y = lookup_first({0}, {1}, a.x, b.y); output found to a\n"
                    "output x to b; output y to a; output alone = lookup({0}, {1}) to a",
                    keys.at(turn % keys.size()), tables.at(turn % tables.size())),
        {{"a.k", BytesDrawn(dice, count, range())},
         {"b.k", BytesDrawn(dice, count, range())},
         {"s", "1"},
         {"t", BytesDrawn(dice, rows, range())},
         {"x", BytesDrawn(dice, rows, 256)},
         {"y", BytesDrawn(dice, rows, 256)}},
        turn % 5 == 0);
  }
}

constexpr std::uint64_t kManyRows = 1'500'000;

Cost PriceOfTop(const std::string& key, std::uint64_t count) {
  return DefaultPriceOf(fmt::format("input a.x: u180[n]; input b.y: u180[n]; input b.z: u200[n]\n"
                                    "let k, z = sort({0}, b.z); output r = k[0:{1}] to a; output s = z[0:{1}] to a",
                                    key, count),
                        {kManyRows});
}

std::uint64_t TriplesOf(const Cost& cost) {
  return std::ranges::find(cost.demands, Kind::kBitTriples, &Demand::kind)->items;
}

TEST(FewRows, TheFirstRowsTakeAboutOneComparisonForEachRow) {
  for (const auto& [count, percent, bytes] :
       {std::array<std::uint64_t, 3>{10, 130, 640}, {20, 140, 700}, {1000, 510, 1900}}) {
    const Cost cost = PriceOfTop("a.x ^ b.y", count);
    EXPECT_LE(TriplesOf(cost), kManyRows * 180 * percent / 100) << count;
    EXPECT_LE(cost.unpooled_bytes(), kManyRows * bytes) << count;
    EXPECT_LE(cost.memory, 700 * kMiB) << count;
  }
}

TEST(FewRows, AFewRowsOfAPartysOwnOrderTakeNoPermuter) {
  EXPECT_LE(PriceOfTop("a.x", 10).unpooled_bytes(), kManyRows * 100);
}

TEST(FewRows, FewJointKeysMoveEachRowOfALongTableAFewTimes) {
  const auto bytes = [](const char* table, std::uint64_t keys) {
    return DefaultPriceOf(fmt::format("input a.k: u32[n]; input b.k: u32[n]; input b.t: u32[m]; input b.y: u64[m]\n"
                                      "let f, y = lookup_first(a.k ^ b.k, {}, b.y); output y to a",
                                      table),
                          {keys, kManyRows})
        .unpooled_bytes();
  };
  EXPECT_LE(bytes("b.t", 20), kManyRows * 110);
  EXPECT_LE(bytes("b.t", 1000), kManyRows * 330);
  EXPECT_LE(bytes("iota(m)", 20), kManyRows * 110);
}

}  // namespace
}  // namespace duet
