// Grouping a party's rows does the same work whatever its keys.
#include "engine/sets/grouped_rows.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <set>

#include "engine/operators/combined_groups.h"
#include "tests/support/errors.h"
#include "tests/support/sets.h"
#include "tests/support/watched_arrays.h"

namespace duet {
namespace {

// Of the sort, and then of each use of the groups.
std::vector<CountedWork> WorkOfGrouping(const Column& column, bool shuffles_groups) {
  const std::function<void()> tick = [] {};
  const ClearRows keys = ClearRows::Borrowed(column);
  Prg coins(Random<Block>());
  const auto places = RandomLabels<WatchedArray>(keys.rows(), coins);
  std::vector<CountedWork> work;
  const auto note = [&] { work.push_back(std::exchange(WorkSoFar(), {})); };
  WorkSoFar() = {};
  const GroupedRows<WatchedArray> groups(keys, KeyHash(Random<Block>()), {.shuffles_groups = shuffles_groups}, tick);
  note();
  shuffles_groups ? groups.InBins(places).order
                  : CombinedInGroups(groups, keys, Combiner(Combination::kSum, column.type()), tick);
  note();
  return work;
}

// One sort's accesses vary by about 3% with its labels, its misses by 5%, and a later pass's misses by under 1%.
TEST(GroupedRows, StepsAndCacheMissesDoNotShowTheKeys) {
  constexpr int kRuns = 24;
  for (const bool shuffles_groups : {false, true}) {
    std::map<std::string, std::array<CountedWork, 2>> sums;
    for (const auto& [name, keys] : KeysOfEveryKind()) {
      for (int run = 0; run < kRuns; ++run) {
        const std::vector<CountedWork> work = WorkOfGrouping(keys, shuffles_groups);
        for (const std::size_t step : {0, 1}) {
          sums[name].at(step).accesses += work[step].accesses;
          sums[name].at(step).misses += work[step].misses;
        }
      }
    }
    const auto [usual_sort, usual_use] = sums.at("random");
    for (const auto& [name, sum] : sums) {
      EXPECT_NEAR(sum[0].accesses / usual_sort.accesses, 1, 0.05) << name;
      EXPECT_NEAR(sum[0].misses / usual_sort.misses, 1, 0.05) << name;
      EXPECT_EQ(sum[1].accesses, usual_use.accesses) << name;
      EXPECT_NEAR(sum[1].misses / usual_use.misses, 1, 0.01) << name;
    }
  }
}

TEST(GroupedRows, RepeatedKeysBecomeDistinctFingerprints) {
  const std::function<void()> tick = [] {};
  const SecretArray<Block> fingerprints =
      GroupedKeys(RowsOfNumbers(KeyNumbers(1500, 3), 64), KeyHash(Block{}), {}, tick).TakeFingerprints();
  std::set<std::uint64_t> distinct;
  for (const Block& fingerprint : fingerprints) distinct.insert(fingerprint.low);
  EXPECT_EQ(distinct.size(), 1500U);
}

TEST(GroupedRows, EveryOrderWithinAGroupIsAsLikely) {
  const std::function<void()> tick = [] {};
  const ClearRows keys = RowsOfNumbers({9, 9, 9}, 8);
  const KeyHash hash(Block{});
  SecretArray<std::uint32_t> places(3);
  std::ranges::copy(std::array{2, 0, 1}, places.begin());
  std::map<KeyNumbers, int> seen;
  for (int trial = 0; trial < 3000; ++trial)
    ++seen[NumbersIn(*GroupedKeys(keys, hash, {.shuffles_groups = true}, tick).InBins(places).order)];
  EXPECT_EQ(seen.size(), 6U);
  for (const auto& [order, times] : seen) EXPECT_NEAR(times, 500, 130);
}

TEST(SetResources, ATickCanStopEitherSide) {
  const ClearRows keys = RowsOfNumbers(KeysFrom(0, 100), 64);
  SetRun run;
  run.tick = [] { throw Error(Code::kCancelled, "stopped"); };
  EXPECT_THAT(ErrorOf([&] { run.Match({100, 100}, keys, keys, nullptr); }), IsError("CANCELLED", "stopped"));
}

// The most that the heap grows by at any tick. The channels keep no record here.
std::uint64_t MemoryOfRoles(const std::function<void(std::size_t side, const SetSession&)>& role) {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  KeysOfSide(0);
  const auto ends = MakeMemoryChannels();
  const TaskId task = NewTask();
  const VoleDealing dealing;
  const std::uint64_t before = in_use();
  std::array<std::uint64_t, 2> most = {before, before};
  const auto run = [&](std::size_t side) {
    RecordingGuard guard;
    DealtVoles supply(dealing, {UncheckedKeys(side), side == 0, guard});
    role(side, {.peer = *ends.at(side), .supply = supply, .task = task, .number = 0, .tick = [&] {
                  most.at(side) = std::max<std::uint64_t>(most.at(side), in_use());
                }});
  };
  std::thread other(run, 1);
  run(0);
  other.join();
  return std::ranges::max(most) - before;
}

// The heap is both sides', so each shape gives one of them all the rows.
TEST(SetResources, MemoryIsWithinThePrice) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced the heap";
  constexpr std::uint64_t kMany = 500'000;
  const ClearRows many = RandomClearRows(64, kMany);
  const ClearRows one = RandomClearRows(64, 1);
  for (const bool has_many_keys : {false, true}) {
    const ClearRows& keys = has_many_keys ? many : one;
    const ClearRows& table = has_many_keys ? one : many;
    const SetShape shape{.keys = keys.rows(), .table_rows = table.rows(), .payload_bits = 64};
    const auto expect = [&](const SetPrice& price, std::uint64_t used) {
      const std::uint64_t both = price.querier_memory + price.table_memory - kSetScratchBytes;
      EXPECT_LE(used, both);
      EXPECT_GE(used, both / 2);
    };
    expect(PriceOfMatch(shape), MemoryOfRoles([&](std::size_t side, const SetSession& session) {
             side == 0 ? MatchAsQuerier(session, shape, keys).shares : MatchAsTable(session, shape, table, &table);
           }));
    for (const IntersectionForm& form : kIntersectionForms) {
      expect(form.price(shape), MemoryOfRoles([&](std::size_t side, const SetSession& session) {
               if (side == 0) form.querier(session, shape, keys);
               if (side == 1) form.table(session, shape, table, [] {});
             }));
    }
  }
}

TEST(SetResources, PricesOfLargeAndTinyShapes) {
  constexpr std::uint64_t kMillion = 1'000'000;
  const auto bytes = [](const SetPrice& price) { return price.from_querier + price.from_table; };
  EXPECT_LE(PriceOfMatch({kMillion, kMillion}).from_querier, 10.5 * kMillion);
  EXPECT_LE(PriceOfMatch({kMillion, kMillion}).from_table, 30 * kMillion);
  EXPECT_LE(bytes(PriceOfMatch({1000, kMillion})), 26 * kMillion);
  EXPECT_LE(bytes(PriceOfIntersection({kMillion, kMillion})), 36 * kMillion);
  EXPECT_LE(bytes(PriceOfCheckedIntersection({kMillion, kMillion})), 74 * kMillion);
  EXPECT_LE(bytes(PriceOfMatch({1, 1})), 500U);
  const SetShape large{.keys = 10 * kMillion, .table_rows = 10 * kMillion, .payload_bits = 64};
  for (const SetPrice& price : {PriceOfMatch(large), PriceOfIntersection(large), PriceOfCheckedIntersection(large)})
    EXPECT_LE(std::max(price.querier_memory, price.table_memory), 720 * kMiB);
}

}  // namespace
}  // namespace duet
