// The follower trusts no order about its pools.
#include "engine/base/text.h"
#include "tests/support/errors.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

// The follower evaluates these jobs, and takes one unit of ot-receive for every two rows.
class PoolOrders : public ScriptedLeader {
 protected:
  void SetUp() override {
    PeerOf(1).pools.disk = kMiB;
    ConnectWithKeys();
    block_ = Refill(Kind::kOtSend, 16);
  }

  wire::Order WithRange(wire::Order order, std::uint64_t first, std::uint64_t units, std::uint32_t demand = 0) const {
    wire::PoolRange& range = *order.add_ranges();
    range.set_demand(demand);
    range.set_block(block_);
    range.set_first(first);
    range.set_units(units);
    return order;
  }

  void ExpectLinkClosed(const wire::Order& order, const std::string& reason) {
    lane_->SendMessage(order);
    EXPECT_THAT(Goodbye(), testing::HasSubstr(reason));
  }

  Path DatabaseFile() const { return configs_[1].state_dir / "duet.db"; }

  std::string block_;
};

TEST_F(PoolOrders, RangesMayComeInAnyOrder) {
  ASSERT_TRUE(Order(WithRange(Agreed("later", 4), 6, 2)));
  EXPECT_TRUE(answer_.pooled());
  const auto first_lane = std::exchange(lane_, session()->OpenLane(1));
  ASSERT_TRUE(Order(WithRange(Agreed("earlier", 4), 0, 2)));
  EXPECT_TRUE(answer_.pooled());
  EXPECT_EQ(Level(1, Kind::kOtReceive), 12 * kBlockBits);
}

TEST_F(PoolOrders, AStopDeletesABlockWhoseLastUnitWasTakenWithItsFile) {
  ASSERT_TRUE(Order(WithRange(Agreed("first", 4), 11, 2)));
  const auto first_lane = std::exchange(lane_, session()->OpenLane(1));
  ASSERT_TRUE(Order(WithRange(Agreed("last", 4), 14, 2)));
  Stop(1);
  EXPECT_EQ(Database(DatabaseFile(), Database::Access::kRead).Number("SELECT count(*) FROM blocks"), 0);
  EXPECT_TRUE(std::filesystem::is_empty(configs_[1].state_dir / "pools" / "peer"));
}

TEST_F(PoolOrders, NoUnitGoesToASecondJob) {
  ASSERT_TRUE(Order(WithRange(Agreed("first", 4), 0, 2)));
  const auto first_lane = std::exchange(lane_, session()->OpenLane(1));
  ExpectLinkClosed(WithRange(Agreed("second", 4), 1, 2), "used or do not exist");
}

TEST_F(PoolOrders, NoUnitGoesTwiceToOneJob) {
  ExpectLinkClosed(WithRange(WithRange(Agreed("job", 4), 3, 1), 3, 1), "used or do not exist");
}

TEST_F(PoolOrders, ARangeStaysWithinItsBlock) {
  ExpectLinkClosed(WithRange(Agreed("job", 4), 15, 2), "used or do not exist");
}

TEST_F(PoolOrders, AJobTakesNoMoreThanItNeeds) {
  ExpectLinkClosed(WithRange(WithRange(Agreed("job", 4), 0, 2), 2, 1), "does not need");
}

TEST_F(PoolOrders, ARangeIsForADemandThatExists) {
  ExpectLinkClosed(WithRange(Agreed("job", 4), 0, 1, 1), "does not need");
}

TEST_F(PoolOrders, ARangeIsOfTheKindThatTheJobNeeds) {
  block_ = Refill(Kind::kBitTriples, 4);
  ExpectLinkClosed(WithRange(Agreed("job", 4), 0, 1), "does not need");
}

TEST_F(PoolOrders, AJobOnAnUnknownBlockRunsWithoutThePools) {
  block_ = "no such block";
  ASSERT_TRUE(Order(WithRange(Agreed("job"), 0, 1)));
  EXPECT_FALSE(answer_.pooled());
}

TEST_F(PoolOrders, AJobOnADamagedBlockRunsWithoutThePools) {
  std::filesystem::resize_file(configs_[1].state_dir / "pools" / "peer" / ToHex(AsBytes(block_)), 5000);
  ASSERT_TRUE(Order(WithRange(Agreed("job"), 0, 1)));
  EXPECT_FALSE(answer_.pooled());
  EXPECT_EQ(Level(1, Kind::kOtReceive), 0U);
}

TEST_F(PoolOrders, TheLeaseIsRecordedBeforeTheAnswerAndRunsAhead) {
  const wire::Order order = WithRange(Agreed("job"), 0, 1);
  Database database(DatabaseFile(), Database::Access::kWrite);
  database.Run("BEGIN IMMEDIATE");  // Holds up the follower's commit.
  std::atomic<bool> answered = false;
  std::jthread orderer([&] { answered = Order(order); });
  std::this_thread::sleep_for(300ms);
  EXPECT_FALSE(answered);
  database.Run("ROLLBACK");
  orderer.join();
  EXPECT_TRUE(answer_.pooled());
  EXPECT_EQ(database.Number("SELECT leased FROM blocks"), 1 + 16 / 4);

  // The next job is within that lease, so its answer waits for no write.
  const auto first_lane = std::exchange(lane_, session()->OpenLane(1));
  const wire::Order next = WithRange(Agreed("next"), 1, 1);
  database.Run("BEGIN IMMEDIATE");
  ASSERT_TRUE(Order(next));
  EXPECT_TRUE(answer_.pooled());
  database.Run("ROLLBACK");
}

// A crash could bring its entry back with the old lease.
TEST_F(PoolOrders, ABlockWhoseEntryIsGoneIsNotLeased) {
  Database(DatabaseFile(), Database::Access::kWrite).Run("DELETE FROM blocks");
  ASSERT_TRUE(Order(WithRange(Agreed("job"), 0, 1)));
  EXPECT_FALSE(answer_.pooled());
}

TEST_F(PoolOrders, ARefillStaysWithinThisSidesCapAndFreeSpace) {
  EXPECT_FALSE(Order(RefillOrder(Kind::kOtReceive, 256)));
  configs_[1].limits.free_disk = ~0ULL / 2;
  NodeOf(1).Reload(configs_[1]);
  EXPECT_FALSE(Order(RefillOrder(Kind::kOtReceive, 1)));
}

TEST_F(PoolOrders, ARefillIsOfAPossibleSize) {
  ExpectLinkClosed(RefillOrder(Kind::kBitTriples, 1ULL << 60), "impossible size");
}

TEST_F(PoolOrders, ARefillCountsOnlyOnceThePeerHasStoredIt) {
  ASSERT_TRUE(Order(RefillOrder(Kind::kOtReceive, 1)));
  StreamIds streams(LastTask());
  MakeReceiverOts({*lane_, {*keys_, true, guard_}, streams}, kBlockBits);
  lane_->ReceiveEnd();
  EXPECT_EQ(Level(1, Kind::kOtSend), 0U);
  lane_->Interrupt();
  EXPECT_TRUE(Eventually([&] { return PoolsOf(1)->Status(Kind::kOtSend).disk_bytes == 0; }));
}

TEST_F(PoolOrders, AListOfBlocksHasAnEnd) {
  wire::Order order;
  order.mutable_reconcile();
  ASSERT_TRUE(Order(order));
  wire::Holdings page;
  page.set_more(true);
  for (int i = 0; i < 16; ++i) lane_->SendMessage(page);
  EXPECT_THAT(Goodbye(), testing::HasSubstr("more than 16384 blocks"));
}

}  // namespace
}  // namespace duet
