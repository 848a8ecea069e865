// A party's own sort, moves and routing are right, and do the same work whatever its keys. The work is counted, and
// never timed.
#include "engine/operators/labelled_rows.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "engine/ir/clear_tables.h"
#include "engine/operators/permuter_router.h"
#include "tests/support/watched_arrays.h"

namespace duet {
namespace {

using Order = std::vector<RowLabels>;

Order RandomOrder(std::size_t rows, std::uint64_t seed) {
  Prg coins({seed, 0});
  Order order(rows);
  for (const auto which : {&RowLabels::entering, &RowLabels::leaving})
    DrawLabels<SecretArray>(order, which, coins, [] {});
  return order;
}

Order SortedOrder(const Column& keys, std::uint64_t seed) {
  Order order = RandomOrder(keys.rows(), seed);
  OrderByKey<SecretArray>(ClearRows::Borrowed(keys), order, [] {});
  return order;
}

template <template <typename> class Array>
std::vector<std::uint64_t> SwapsOf(const Order& order, const std::function<void()>& tick = [] {}) {
  Prg coins({1, 1});
  std::vector<std::uint64_t> swaps(DivideRoundingUp(RowNetwork{RowNetwork::Kind::kPermuter, order.size()}.Pairs(), 64));
  PermuterRouter<Array>(order, coins, tick).Route(swaps.data());
  return swaps;
}

bool SwapsGiveTheOrder(const std::vector<std::uint64_t>& swaps, Order order) {
  for (const Layer& layer : RowNetwork{RowNetwork::Kind::kPermuter, order.size()}.Layers()) {
    for (std::uint64_t pair = 0, at = layer.before; pair < layer.pairs; ++pair, ++at) {
      const std::uint64_t row = layer.first + layer.stride.Offset(pair);
      if ((swaps[at / 64] >> at % 64 & 1) != 0) std::swap(order[row].entering, order[row + layer.distance].entering);
    }
  }
  return std::ranges::all_of(order, [](const RowLabels& labels) { return labels.entering == labels.leaving; });
}

// One sort's work varies by about 2% with its labels, so this adds up ten runs of `work(keys, seed)`.
void ExpectEqualWork(double tolerance_of_accesses, double tolerance_of_misses, const auto& work) {
  std::map<std::string, CountedWork> sums;
  for (const auto& [name, keys] : KeysOfEveryKind()) {
    WorkSoFar() = {};
    for (std::uint64_t seed = 0; seed < 10; ++seed) work(keys, seed);
    sums[name] = WorkSoFar();
  }
  for (const auto& [name, sum] : sums) {
    EXPECT_NEAR(sum.accesses / sums.at("random").accesses, 1, tolerance_of_accesses) << name;
    EXPECT_NEAR(sum.misses / sums.at("random").misses, 1, tolerance_of_misses) << name;
  }
}

TEST(LabelledRows, ASortsComparisonsAndCacheMissesDoNotShowItsKeys) {
  ExpectEqualWork(0.025, 0.025, [](const Column& keys, std::uint64_t seed) {
    Order order = RandomOrder(keys.rows(), seed);
    OrderByKey<WatchedArray>(ClearRows::Borrowed(keys), order, [] {});
  });
}

TEST(LabelledRows, AMovesStepsAndCacheMissesDoNotShowTheOrder) {
  ExpectEqualWork(0, 0.01, [](const Column& keys, std::uint64_t seed) {
    MovedRows<WatchedArray>(ClearRows::Borrowed(keys), SortedOrder(keys, seed), seed % 2 == 1, [] {});
  });
}

TEST(LabelledRows, RoutingsStepsAndCacheMissesDoNotShowTheOrder) {
  ExpectEqualWork(0, 0.01, [](const Column& keys, std::uint64_t seed) {
    if (seed < 2) SwapsOf<WatchedArray>(SortedOrder(keys, seed));
  });
}

TEST(LabelledRows, KeysOfEveryWidthAreSortedStablyAndMovedBack) {
  Dice dice(3);
  for (const std::uint32_t width : {1, 24, 64, 65, 128, 129, 192, 193, 500}) {
    for (const std::size_t rows : {1, 2, 13, 512, 513}) {
      Column keys(width, true, rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const bool is_greatest = Roll(dice, 4) == 0;
        for (std::size_t bit = 0; bit < width; ++bit)
          keys.SetBit(row, bit, is_greatest || ((width - 1 - bit) % 60 == 0 && Roll(dice, 2) == 0) ? 1 : 0);
      }
      const std::array columns = {Shared(ClearRows::Borrowed(keys)), Shared(ClearRows::Numbers(rows))};
      const std::vector<SharedRows> expected = SortRows(Unsigned(width), columns);
      const Order order = SortedOrder(keys, width);
      const auto whole = [](const SharedRows& some) { return some->ToColumn(Unsigned(some->width()), {}, true); };
      for (const std::size_t i : {0, 1}) {
        const SharedRows moved = MovedRows<SecretArray>(*columns.at(i), order, false, [] {});
        EXPECT_TRUE(whole(moved) == whole(expected[i])) << width << " " << rows;
        EXPECT_TRUE(whole(MovedRows<SecretArray>(*moved, order, true, [] {})) == whole(columns.at(i)));
      }
    }
  }
}

TEST(LabelledRows, EveryOrderOfAFewRowsIsRouted) {
  for (std::size_t rows = 1; rows <= 7; ++rows) {
    Order order = RandomOrder(rows, rows);
    std::vector<RowLabel> leaving(rows);
    std::iota(leaving.begin(), leaving.end(), 0);
    for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(leaving).found) {
      for (std::size_t place = 0; place < rows; ++place) order[place].leaving = leaving[place];
      ASSERT_TRUE(SwapsGiveTheOrder(SwapsOf<WatchedArray>(order), order)) << rows;
    }
  }
}

TEST(LabelledRows, OrdersOfEverySizeAndKindAreRouted) {
  std::vector<std::size_t> sizes(300);
  std::iota(sizes.begin(), sizes.end(), 0);
  sizes.insert(sizes.end(), {1023, 1024, 1025, 4097});
  for (const std::size_t rows : sizes) {
    const Order order = RandomOrder(rows, rows);
    ASSERT_TRUE(SwapsGiveTheOrder(SwapsOf<WatchedArray>(order), order)) << rows;
  }
  for (const auto& [name, keys] : KeysOfEveryKind()) {
    const Order order = SortedOrder(keys, 1);
    EXPECT_TRUE(SwapsGiveTheOrder(SwapsOf<SecretArray>(order), order)) << name;
  }
}

// Its first sub-networks are too large to take turns.
TEST(LabelledRows, ALargeOrderIsRoutedWithTicksInEveryLevel) {
  const Order order = RandomOrder(140'001, 1);
  std::size_t ticks = 0;
  EXPECT_TRUE(SwapsGiveTheOrder(SwapsOf<SecretArray>(order, [&] { ++ticks; }), order));
  EXPECT_GE(ticks, 2 * 18U);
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
