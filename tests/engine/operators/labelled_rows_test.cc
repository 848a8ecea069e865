// A party's own sort and routing do the same work whatever its keys. The work is counted, and never timed.
#include "engine/operators/labelled_rows.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/support/watched_arrays.h"

namespace duet {
namespace {

CountedWork WorkOfSorting(const Column& keys, std::uint64_t seed) {
  Prg coins({seed, 0});
  const auto labels = RandomLabels<WatchedArray>(keys.rows(), coins);
  WorkSoFar() = {};
  LabelsByKey<WatchedArray>(keys, labels);
  return WorkSoFar();
}

CountedWork WorkOfRouting(const Column& keys) {
  Prg coins({1, 0});
  const auto entering = RandomLabels<WatchedArray>(keys.rows(), coins);
  const auto leaving = LabelsByKey<WatchedArray>(keys, entering);
  std::vector<std::uint64_t> swaps(RowNetwork{RowNetwork::Kind::kPermuter, keys.rows()}.Pairs() / 64 + 1);
  WorkSoFar() = {};
  PermuterRouter<WatchedArray>(entering, leaving, coins).Route(swaps.data(), [] {});
  return WorkSoFar();
}

// One sort's work varies by about 2% with its labels.
TEST(LabelledRows, ASortsComparisonsAndCacheMissesDoNotShowItsKeys) {
  std::map<std::string, CountedWork> sums;
  for (const auto& [name, keys] : KeysOfEveryKind()) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const CountedWork work = WorkOfSorting(keys, seed);
      sums[name].accesses += work.accesses;
      sums[name].misses += work.misses;
    }
  }
  for (const auto& [name, sum] : sums) {
    EXPECT_NEAR(sum.accesses / sums.at("random").accesses, 1, 0.025) << name;
    EXPECT_NEAR(sum.misses / sums.at("random").misses, 1, 0.025) << name;
  }
}

TEST(LabelledRows, RoutingsStepsAndCacheMissesDoNotShowTheOrder) {
  const std::map<std::string, Column> columns = KeysOfEveryKind();
  const CountedWork usual = WorkOfRouting(columns.at("random"));
  for (const auto& [name, keys] : columns) {
    const CountedWork work = WorkOfRouting(keys);
    EXPECT_EQ(work.accesses, usual.accesses) << name;
    EXPECT_NEAR(work.misses / usual.misses, 1, 0.01) << name;
  }
}

TEST(LabelledRows, EveryOrderOfTheLabelsIsAsLikely) {
  Prg coins({2, 0});
  std::map<SecretVector<RowLabel>, int> seen;
  for (int trial = 0; trial < 24'000; ++trial) ++seen[RandomLabels<SecretVector>(4, coins)];
  EXPECT_EQ(seen.size(), 24U);
  for (const auto& [order, times] : seen) EXPECT_NEAR(times, 1000, 130);
}

}  // namespace
}  // namespace duet
