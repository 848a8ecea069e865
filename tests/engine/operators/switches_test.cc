// Shared rows that move by OTs: against plain models, and what each side sees of them.
#include "engine/operators/switches.h"

#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <set>

#include "engine/ot/pads.h"
#include "tests/support/by_messages.h"

namespace duet {
namespace {

std::vector<std::string> RowsAsText(const Column& column) {
  std::vector<std::string> rows(column.rows());
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = column.Text(row);
  return rows;
}

Column RandomArray(Dice& dice, std::uint32_t width, std::size_t rows) {
  return RandomColumn(dice, width, true, rows).As(Unsigned(width), {}, true);
}

TEST(Switches, ASortByOnePartysKeysMovesSharedAndPeersRowsOfAnyWidth) {
  Dice dice(1);
  for (std::size_t turn = 0; const std::size_t rows : {0, 1, 2, 3, 5, 64, 127, 128, 129, 1023, 1024, 1025}) {
    const std::uint32_t width = std::array{1, 7, 33, 64, 65, 128, 129, 700}.at(turn++ % 8);
    const SharedProgram program = ProgramOf(fmt::format(
        "input a.k: u3[n]; input a.x: u{0}[n]; input b.y: u{0}[n]; let k, moved = sort(a.k, {1}); output moved to b",
        width, turn % 3 == 0 ? "b.y" : "a.x ^ b.y"));
    Values inputs = {RandomArray(dice, 3, rows), RandomArray(dice, width, rows), RandomArray(dice, width, rows)};
    Column shared = inputs[2].value();
    for (std::size_t i = 0; i < shared.bytes().size() && turn % 3 != 0; ++i) shared.bytes()[i] ^= inputs[1]->bytes()[i];
    std::vector<std::size_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return inputs[0]->bytes()[row]; });
    std::vector<std::string> expected;
    expected.reserve(rows);
    for (const std::size_t row : order) expected.push_back(shared.Text(row));
    const Plan plan = PlanByMessages("gmw", GraphOf(*program, inputs));
    EXPECT_EQ(MessagesIn(plan), rows < 2 ? "open" : "permute open");
    EXPECT_EQ(plan.and_gates, 0U);
    EXPECT_EQ(RowsAsText(OutputsOfRun("gmw", plan, inputs)[0].value()), expected) << rows << " rows of " << width;
  }
}

// The second is wide, so that its switches take several round trips.
TEST(Switches, AShuffleKeepsRowsWholeAndLosesNone) {
  Dice dice(2);
  for (const auto& [rows, width] : {std::pair{5000, 20}, {700, 30'000}}) {
    const SharedProgram program =
        ProgramOf(fmt::format("input a.x: u{}[n]; input b.y: u8[n]; let x, y, row = shuffle(a.x, b.y, iota(n))\n"
                              "output x to a; output y to a; output row to a",
                              width));
    const Values inputs = {RandomArray(dice, width, rows), RandomArray(dice, 8, rows)};
    const Plan plan = PlanByMessages("gmw", GraphOf(*program, inputs));
    const Values outputs = OutputsOfRun("gmw", plan, inputs);
    std::set<std::size_t> seen;
    std::size_t unmoved = 0;
    for (int place = 0; place < rows; ++place) {
      const std::size_t row = std::stoul(outputs[2]->Text(place));
      seen.insert(row);
      unmoved += std::cmp_equal(row, place) ? 1 : 0;
      for (const std::size_t i : {0, 1}) {
        const auto bytes_of = [](const Column& of, std::size_t at) {
          return AsText(of.bytes().subspan(at * of.stride(), of.stride()));
        };
        ASSERT_EQ(bytes_of(*outputs[i], place), bytes_of(*inputs[i], row));
      }
    }
    EXPECT_EQ(seen.size(), rows);
    EXPECT_LT(unmoved, 16U);
  }
}

TEST(Switches, EveryOrderOfAShuffleIsAsLikely) {
  const SharedProgram program = ProgramOf("input a.x: u2[3]; input b.y: u2[3]; output r = shuffle(a.x ^ b.y) to a");
  const Values inputs = InputsOf(*program, {{"x", "[0,1,2]"}, {"y", "[0,0,0]"}});
  const Plan plan = PlanByMessages("gmw", GraphOf(*program, inputs));
  ASSERT_EQ(MessagesIn(plan), "permute permute open");
  std::map<std::string, int> counts;
  for (int run = 0; run < 600; ++run) ++counts[TextOf(OutputsOfRun("gmw", plan, inputs)[0].value())];
  EXPECT_EQ(counts.size(), 6U);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 100, 55) << order;
}

TEST(Switches, NoWordOfALongPadRepeatsEvenIfItsMessageDoes) {
  constexpr std::size_t kWords = 11;
  const std::vector<Block> messages(600, Random<Block>());
  const std::array tasks = {NewTask(), NewTask()};
  std::set<std::uint64_t> seen;
  for (const PadPlace& place : {PadPlace{tasks[0], 0}, PadPlace{tasks[0], 600}, PadPlace{tasks[1], 0}}) {
    std::vector<std::uint64_t> pads(messages.size() * kWords);
    PadsFrom(messages, place, kWords, pads.data());
    seen.insert(pads.begin(), pads.end());
  }
  EXPECT_EQ(seen.size(), 3 * messages.size() * kWords);
}

// Without its pad, either side's message here would be all zeros, or nearly so.
TEST(Switches, WhatEachSideSeesIsUniformAndAsLongWhateverTheRows) {
  const SharedProgram program =
      ProgramOf("input a.k: u8[n]; input b.y: u150[n]; let k, y = sort(a.k, b.y); output r = y[0] == 1 to a");
  Dice dice(3);
  std::set<std::array<std::size_t, 2>> lengths;
  for (const bool are_zeros : {true, false}) {
    const auto array = [&](std::uint32_t width) {
      return are_zeros ? Column(Unsigned(width), {}, true, 2000) : RandomArray(dice, width, 2000);
    };
    const Values inputs = {array(8), array(150)};
    ProtocolRun run;
    OutputsOfRun("gmw", PlanByMessages("gmw", GraphOf(*program, inputs)), inputs, run);
    for (const ProtocolRun::Side& side : run.sides) EXPECT_LT(BiasOf(side.online), 6);
    lengths.insert({run.taps[0].sent.size(), run.taps[1].sent.size()});
  }
  EXPECT_EQ(lengths.size(), 1U);
}

}  // namespace
}  // namespace duet
