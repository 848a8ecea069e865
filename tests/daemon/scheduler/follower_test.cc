// The follower trusts no order.
#include <set>

#include "tests/support/errors.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

using Following = ScriptedLeader;

TEST_F(Following, RefusesATaskBeforeTheKeysAreAgreed) {
  Connect();
  lane_->SendMessage(Agreed("job"));
  EXPECT_THAT(Goodbye(), testing::HasSubstr("before the keys were agreed"));
}

TEST_F(Following, RunsBaseOtsOnlyForNewKeys) {
  ConnectWithKeys();
  Refill(Kind::kBitTriples, 2);
  const SharedEpoch first = PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch();
  const wire::Order under_old_keys = Agreed("job");
  MakeKeys();
  EXPECT_FALSE(*PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch()->keys.semi_honest().sender.delta ==
               *first->keys.semi_honest().sender.delta);
  EXPECT_EQ(Level(1, Kind::kBitTriples), 0U);
  EXPECT_FALSE(Order(under_old_keys));
}

TEST_F(Following, StartsNothingOnTheLeadersWordAlone) {
  ConnectWithKeys();
  const wire::Order honest = Agreed("job");
  wire::Order order = honest;
  order.mutable_job()->set_job_id("never-submitted");
  EXPECT_FALSE(Order(order));
  const std::string first_nonce = answer_.nonce();
  order = honest;
  order.mutable_job()->set_follower_submission("an earlier one");
  EXPECT_FALSE(Order(order));
  order = honest;
  order.mutable_job()->set_leader_submission("another");
  EXPECT_FALSE(Order(order));
  order.mutable_block()->set_job_task_id("no such job");
  EXPECT_FALSE(Order(order));
  EXPECT_TRUE(Order(honest));
  EXPECT_NE(answer_.nonce(), first_nonce);
}

TEST_F(Following, RunsAJobOnce) {
  ConnectWithKeys();
  const wire::Order order = Agreed("job");
  ASSERT_TRUE(Order(order));
  const auto first_lane = std::exchange(lane_, session()->OpenLane(1));
  EXPECT_FALSE(Order(order));
}

TEST_F(Following, RefusesAnotherPlan) {
  ConnectWithKeys();
  wire::Order order = Agreed("job");
  order.mutable_job()->set_plan_hash("different");
  EXPECT_FALSE(Order(order));
  EXPECT_THAT(EndOf(job_), IsError("TERMS_MISMATCH", "'plan'"));
}

TEST_F(Following, HasRecordedAJobAsRunningBeforeItsFirstByte) {
  ConnectWithKeys();
  const wire::Order order = Agreed("job");
  Database database(configs_[1].state_dir / "duet.db", Database::Access::kWrite);
  database.Run("BEGIN IMMEDIATE");  // Holds up the follower's commit.
  ASSERT_TRUE(Order(order));
  std::atomic<bool> heard = false;
  std::jthread listener([&] {
    Receive(1);
    heard = true;
  });
  std::this_thread::sleep_for(300ms);
  EXPECT_FALSE(heard);
  database.Run("ROLLBACK");
  listener.join();
  EXPECT_EQ(database.Number("SELECT count(*) FROM jobs WHERE state = 'RUNNING'"), 1);
}

TEST_F(Following, FailsAJobThatMakesNoProgress) {
  configs_[1].link.stall_timeout = 2s;
  ConnectWithKeys();
  ASSERT_TRUE(Order(Agreed("job")));
  EXPECT_THAT(EndOf(job_), IsError("LINK_LOST", "no progress for 2s"));
}

TEST_F(Following, WaitsForALaneThatReliesOnOthersOnlyWhileAnotherIsActive) {
  configs_[1].link.stall_timeout = 2s;
  ConnectWithKeys();
  ASSERT_TRUE(Order(Agreed("job")));
  const Lane::RelyingOnOthers relying(*lane_);
  {
    const std::shared_ptr<Lane> other = session()->OpenLane(1);
    const Lane::InTask computing(*other);
    for (const auto end = Clock::now() + 4s; Clock::now() < end;) std::this_thread::sleep_for(20ms);
  }
  EXPECT_EQ(job_->view().record.state, JobState::kRunning);
  EXPECT_THAT(EndOf(job_), IsError("LINK_LOST", "no progress for 2s"));
}

TEST(LaneSet, GivesUpALaneThatIsCutOffAlthoughItsOtherEndReliesOnActiveOnes) {
  const LinkConfig config;
  LaneSet lanes(2, {}, config, std::make_shared<Event>());
  const std::shared_ptr<Lane> lane = lanes.At(0).lane;
  auto waiting = std::async(std::launch::async, [&] { return ErrorOf([&] { lane->ReceiveEnd(); }); });
  ASSERT_TRUE(Eventually([&] { return lane->holds_up_task(); }));
  wire::Heartbeat heartbeat;
  heartbeat.add_lanes()->set_relies_on_others(true);
  heartbeat.add_lanes()->set_computes(true);
  for (int half = 0; half < 2; ++half) lanes.Hear(heartbeat, config.resume_timeout / 2);
  EXPECT_TRUE(lane->interrupted());
  lanes.Close();
  EXPECT_THAT(waiting.get(), IsError("LINK_LOST", "no progress"));
}

TEST_F(Following, RefusesABlockThatWasNeverMade) {
  TurnChecksOffOnBothSides();
  ConnectWithKeys();
  ASSERT_TRUE(Order(Agreed("job", 1025)));
  // All that a garbler sends for the first 1,024 rows, and then the claim that the next block was made ahead.
  constexpr std::size_t kBits = std::size_t{1024} * 64;
  Receive(kBits * 16 + kBits / 8);
  lane_->Send(std::vector<std::uint8_t>(kBits * 16 + 16));
  lane_->SendMessage(wire::SeatsTaken());
  lane_->Send(std::vector<std::uint8_t>(kBits * 32 + 1, 1));
  lane_->Flush();
  EXPECT_THAT(EndOf(job_), IsError("PEER_MISBEHAVED", "never made"));
}

// If two blocks shared a stream, the same column of their matrices would differ only by the choices, in every column.
TEST_F(Following, NoTwoBlocksShareAStream) {
  TurnChecksOffOnBothSides();
  constexpr std::size_t kBits = std::size_t{1024} * 64;
  std::set<std::string> differences;
  const auto receive_matrix = [&] {
    std::vector<std::uint8_t> matrix = Receive(kBits * 16);
    for (std::size_t i = 0; i < 16; ++i) matrix[i] ^= matrix[16 + i];
    differences.emplace(AsText(matrix).substr(0, 16));
  };
  ConnectWithKeys();
  ASSERT_TRUE(Order(Agreed("job", 4096)));
  wire::Order block;
  block.mutable_block()->set_job_task_id(std::string(AsText(LastTask().digest)));
  receive_matrix();
  Receive(kBits / 8);
  lane_->Send(std::vector<std::uint8_t>(kBits * 16 + 16));
  lane_->SendMessage(wire::SeatsTaken());
  lane_->Send(std::vector<std::uint8_t>(kBits * 32 + 1));
  receive_matrix();

  const auto jobs_lane = std::exchange(lane_, session()->OpenLane(1));
  for (const std::uint64_t number : {2, 3}) {
    block.mutable_block()->set_block(number);
    ASSERT_TRUE(Order(block));
    receive_matrix();
    EndTask();
  }
  EXPECT_EQ(differences.size(), 4U);
}

class FollowingShards : public ScriptedLeader {
 protected:
  // Starts a job, and returns an order for its first seat.
  wire::Order SeatOfNewJob(std::size_t rows) {
    TurnChecksOffOnBothSides();
    ConnectWithKeys();
    EXPECT_TRUE(Order(Agreed("job", rows)));
    wire::Order order;
    order.mutable_seat()->set_job_task_id(std::string(AsText(LastTask().digest)));
    jobs_lane_ = std::exchange(lane_, session()->OpenLane(1));
    return order;
  }

  // All that a garbler sends before its first tables.
  void NameSeats(std::uint32_t seats) {
    constexpr std::size_t kBits = std::size_t{1024} * 64;
    lane_ = jobs_lane_;
    Receive(kBits * 16 + kBits / 8);
    lane_->Send(std::vector<std::uint8_t>(kBits * 16 + 16));
    wire::SeatsTaken message;
    message.set_seats(seats);
    lane_->SendMessage(message);
  }

  std::shared_ptr<Lane> jobs_lane_;
};

TEST_F(FollowingShards, RefusesASeatOfAShortJob) {
  const wire::Order order = SeatOfNewJob(1);
  lane_->SendMessage(order);
  EXPECT_THAT(Goodbye(), testing::HasSubstr("no seat for"));
}

TEST_F(FollowingShards, RefusesASeatPastTheLast) {
  wire::Order order = SeatOfNewJob(4096);
  order.mutable_seat()->set_seat(kMostShards);
  lane_->SendMessage(order);
  EXPECT_THAT(Goodbye(), testing::HasSubstr("no seat for"));
}

TEST_F(FollowingShards, RefusesASeatThatIsTaken) {
  const wire::Order order = SeatOfNewJob(4096);
  ASSERT_TRUE(Order(order));
  session()->OpenLane(2)->SendMessage(order);
  EXPECT_THAT(Goodbye(), testing::HasSubstr("no seat for"));
}

TEST_F(FollowingShards, FreesASeatThatTheLeaderDidNotCount) {
  const wire::Order order = SeatOfNewJob(4096);
  ASSERT_TRUE(Order(order));
  const std::shared_ptr<Lane> seat = lane_;
  NameSeats(0);
  lane_ = seat;
  EndTask();
  EXPECT_TRUE(Order(RefillOrder(Kind::kOtSend, 1)));
  EXPECT_EQ(job_->view().record.state, JobState::kRunning);
}

TEST_F(FollowingShards, RefusesMoreSeatsThanWereTaken) {
  const wire::Order order = SeatOfNewJob(4096);
  ASSERT_TRUE(Order(order));
  NameSeats(2);
  EXPECT_THAT(EndOf(job_), IsError("PEER_MISBEHAVED", "never given"));
}

TEST_F(Following, SaysThatAPeerWhoTookItsOutputAndLeftMayHaveIt) {
  TurnChecksOffOnBothSides();
  ConnectWithKeys();
  ASSERT_TRUE(Order(Agreed("job", 1, Audience::kParty0)));
  Receive(128 * 16 + 8);
  lane_->Send(std::vector<std::uint8_t>(64 * 16 + 16 + 64 * 32));
  Receive(1);
  lane_->Interrupt();
  EXPECT_THAT(EndOf(job_), testing::StartsWith("LINK_LOST"));
  EXPECT_TRUE(job_->view().record.peer_may_have_output);
}

}  // namespace
}  // namespace duet
