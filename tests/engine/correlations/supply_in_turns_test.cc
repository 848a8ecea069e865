#include "engine/correlations/supply_in_turns.h"

#include <gmock/gmock.h>

#include <chrono>
#include <random>

#include "tests/support/two_parties.h"

namespace duet {
namespace {

using testing::ElementsAre;
using ItemNumbers = std::vector<std::uint64_t>;

// Its items are numbered from 0, in blocks of five.
class NumberedItems final : public Supply {
 public:
  Correlations Take(Kind /*kind*/) override {
    if (next_ == fails_at) throw LinkLost("no more blocks");
    RingTriples<std::uint64_t> block(5);
    for (std::uint64_t& number : block.a) number = next_++;
    return block;
  }
  const TaskKeys& task_keys() const override { throw InternalError("it has no keys"); }

  std::uint64_t fails_at = 1000;

 private:
  std::uint64_t next_ = 0;
};

// Each shard makes its requests after pauses of its own. Returns the items that each got.
std::vector<ItemNumbers> ItemsOfShards(SupplyInTurns& turns, const std::vector<ItemNumbers>& requests) {
  std::vector<ItemNumbers> items(requests.size());
  turns.Begin(requests.size());
  AllAtOnce(requests.size(), [&](std::size_t shard) {
    std::mt19937 dice(std::random_device{}());
    Supply& supply = turns.Of(shard);
    const auto keep = [&](const RingTriples<std::uint64_t>& block, std::size_t first, std::uint64_t /*done*/,
                          std::uint64_t count) {
      // Pads are bound to this number, so no two shards may be told the same.
      EXPECT_EQ(supply.HandedOut(Kind::kRing64Triples), block.a[first]);
      items[shard].insert(items[shard].end(), &block.a[first], &block.a[first] + count);
    };
    turns.Run(shard, [&] {
      for (const std::uint64_t count : requests[shard]) {
        std::this_thread::sleep_for(std::chrono::microseconds(dice() % 300));
        supply.Use<RingTriples<std::uint64_t>>(Kind::kRing64Triples, count, keep);
      }
    });
  });
  return items;
}

TEST(SupplyInTurns, HandsOutTheSameItemsHoweverTheShardsAreTimed) {
  for (int run = 0; run < 50; ++run) {
    NumberedItems supply;
    SupplyInTurns turns(supply, 4);
    EXPECT_THAT(ItemsOfShards(turns, {{2, 1}, {}, {7}, {1, 0, 3}}),
                ElementsAre(ItemNumbers{0, 1, 10}, ItemNumbers{}, ItemNumbers{2, 3, 4, 5, 6, 7, 8},
                            ItemNumbers{9, 11, 12, 13}));
    EXPECT_THAT(ItemsOfShards(turns, {{1}, {2}}), ElementsAre(ItemNumbers{14}, ItemNumbers{15, 16}));
  }
}

TEST(SupplyInTurns, PassesOnOnlyTheFailureOfTheShardThatFailed) {
  NumberedItems supply;
  supply.fails_at = 10;
  SupplyInTurns turns(supply, 3);
  EXPECT_THAT([&] { ItemsOfShards(turns, {{3, 1, 1}, {3, 1, 1}, {5, 1, 1}}); },
              testing::ThrowsMessage<LinkLost>("no more blocks"));
}

}  // namespace
}  // namespace duet
