#include "engine/ir/network.h"

#include <gmock/gmock.h>

#include <numeric>

#include "engine/operators/permuter_router.h"
#include "tests/support/circuits.h"

namespace duet {
namespace {

using Net = RowNetwork::Kind;
using Numbers = std::vector<std::uint32_t>;

// Calls `visit(low, high, pair)`, and checks that no layer has a row twice.
void RunNetwork(const RowNetwork& network, Numbers& rows, const auto& visit) {
  for (const Layer& layer : network.Layers()) {
    std::vector<bool> used(rows.size());
    for (std::uint64_t done = 0; done < layer.pairs; ++done) {
      const std::uint64_t low = layer.first + layer.stride.Offset(done);
      for (const std::uint64_t row : {low, low + layer.distance}) {
        if (row >= rows.size() || used[row]) FAIL() << row << " of " << rows.size();
        used[row] = true;
      }
      visit(rows[low], rows[low + layer.distance], layer.before + done);
    }
  }
}

bool EndsSorted(const RowNetwork& network, Numbers rows) {
  RunNetwork(network, rows, [](auto& low, auto& high, std::uint64_t /*pair*/) {
    if (high < low) std::swap(low, high);
  });
  return std::ranges::is_sorted(rows);
}

Numbers InRandomOrder(std::uint32_t count, Dice& dice) {
  Numbers rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, dice);
  return rows;
}

// A network that sorts all zeros and ones sorts everything.
TEST(RowNetwork, ASorterSortsAnyLength) {
  for (std::uint32_t count = 0; count <= 11; ++count) {
    for (std::uint32_t pattern = 0; pattern < 1U << count; ++pattern) {
      Numbers rows(count);
      for (std::uint32_t row = 0; row < count; ++row) rows[row] = (pattern >> row) & 1;
      ASSERT_TRUE(EndsSorted({Net::kSorter, count}, rows)) << count;
    }
  }
  Dice dice(1);
  for (const std::uint32_t count : {17, 100, 127, 128, 129, 1023, 1025})
    EXPECT_TRUE(EndsSorted({Net::kSorter, count}, InRandomOrder(count, dice))) << count;
}

TEST(RowNetwork, AMergerMergesAnyTwoLengths) {
  for (const std::uint32_t first : {1, 2, 3, 4, 5, 7, 8, 9, 13, 33}) {
    for (const std::uint32_t second : {1, 2, 3, 4, 5, 6, 8, 9, 15, 17, 40}) {
      for (std::uint32_t zeros = 0; zeros < (first + 1) * (second + 1); ++zeros) {
        Numbers rows(first + second, 1);
        std::fill_n(rows.begin(), zeros % (first + 1), 0);
        std::fill_n(rows.begin() + first, zeros / (first + 1), 0);
        ASSERT_TRUE(EndsSorted({Net::kMerger, rows.size(), first}, rows)) << first << " " << second;
      }
    }
  }
}

TEST(RowNetwork, AMergerCostsByTheShorterRun) {
  const auto pairs = [](std::uint64_t a, std::uint64_t b) { return RowNetwork{Net::kMerger, a + b, a}.Pairs(); };
  EXPECT_EQ(pairs(1024, 1024), 10 * 1024 + 1);
  EXPECT_LT(pairs(1024, 1 << 20), 13 << 19);
  EXPECT_LT(pairs(1 << 20, 1024), 13 << 19);
}

TEST(RowNetwork, APermuterGivesAnyOrderAndUndoesIt) {
  Dice dice(2);
  for (std::uint32_t trial = 0; trial < 600; ++trial) {
    const std::uint32_t count = trial < 595 ? trial % 70 : 1022 + trial % 5;
    const Numbers wanted = InRandomOrder(count, dice);
    RowNetwork network{Net::kPermuter, count};
    std::vector<std::uint64_t> swaps(network.Pairs() / 64 + 1);
    Prg coins({trial, 0});
    std::vector<RowLabels> order(count);
    for (RowLabel row = 0; row < count; ++row) order[row] = {row, wanted[row]};
    PermuterRouter<SecretVector>(order, coins, [] {}).Route(swaps.data());
    const auto follow = [&](auto& low, auto& high, std::uint64_t pair) {
      if (((swaps[pair / 64] >> (pair % 64)) & 1) != 0) std::swap(low, high);
    };
    Numbers rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    RunNetwork(network, rows, follow);
    ASSERT_EQ(rows, wanted);
    network.backward = true;
    RunNetwork(network, rows, follow);
    ASSERT_TRUE(std::ranges::is_sorted(rows));
  }
}

TEST(RowNetwork, AScannerGivesRunningTotals) {
  Dice dice(3);
  for (std::uint32_t count = 0; count < 140; ++count) {
    Numbers rows = InRandomOrder(count, dice);
    Numbers totals(count);
    std::partial_sum(rows.begin(), rows.end(), totals.begin());
    RunNetwork({Net::kScanner, count}, rows, [](auto& low, auto& high, std::uint64_t /*pair*/) { high += low; });
    ASSERT_EQ(rows, totals);
  }
}

}  // namespace
}  // namespace duet
