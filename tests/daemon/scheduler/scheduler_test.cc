#include "daemon/scheduler/scheduler.h"

#include "tests/support/errors.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

using Scheduling = TwoNodes;

bool WaitsFor(const std::shared_ptr<Job>& job, std::string_view what) {
  return Eventually([&] { return job->view().waiting_for.ends_with(what); });
}

TEST_F(Scheduling, RunsAHundredJobsSubmittedInOppositeOrders) {
  Start();
  constexpr std::size_t kJobs = 100;
  std::vector<std::array<std::shared_ptr<Job>, 2>> jobs(kJobs);
  std::thread other([&] {
    for (std::size_t i = kJobs; i-- > 0;) jobs[i][1] = Submit(1, Half(1, std::to_string(i), i));
  });
  for (std::size_t i = 0; i < kJobs; ++i) jobs[i][0] = Submit(0, Half(0, std::to_string(i), i));
  other.join();
  for (std::size_t i = 0; i < kJobs; ++i) ExpectRight(jobs[i], i);
}

TEST_F(Scheduling, AJobOfManyBlocksIsRightWithAndWithoutFreeLanes) {
  constexpr std::size_t kRows = 12'000;
  PeerOf(0).network.generators.ot = OtSource::kAlsz;  // Its price is exact, where Ferret's is an estimate.
  for (const std::uint32_t lanes : {2, 6}) {
    configs_[0].link.lanes = configs_[1].link.lanes = lanes;
    Start();
    const auto jobs = SubmitBoth(std::to_string(lanes), kRows);
    ExpectRight(jobs, kRows);
    // The blocks are counted wherever they were made. Each after the first costs one byte more.
    const JobStats stats = jobs[0]->view().record.stats;
    const Choice choice = ChoiceOf(Half(0, "job", kRows), Half(1, "job", kRows));
    EXPECT_EQ(stats.bytes_sent + stats.bytes_received, choice.Price(Party::k0).unpooled_bytes() + 11);
    Stop(0);
    Stop(1);
  }
}

TEST_F(Scheduling, LongJobsLeaveTheLastLaneForShortOnes) {
  configs_[0].link.lanes = 2;
  Start();
  const auto first = SubmitEndless("first");
  ASSERT_TRUE(Reaches(first[0], JobState::kRunning));
  const auto second = SubmitEndless("second");
  ExpectRight(SubmitBoth("short"));
  EXPECT_EQ(second[0]->view().record.state, JobState::kQueued);
  for (const auto& job : second) EXPECT_TRUE(WaitsFor(job, "a free lane"));
  NodeOf(1).CancelJob({"peer", "first"}, ClientConfig::Local());
  EXPECT_TRUE(Reaches(second[0], JobState::kRunning));
}

TEST_F(Scheduling, ALongJobOvertakesMuchLongerOnesAndNoOthers) {
  constexpr std::size_t kRows = 12'000;
  ASSERT_GT(ChoiceOf(Half(0, "job", kRows), Half(1, "job", kRows)).Price(Party::k0).unpooled_bytes(), 4 * kMiB);
  configs_[0].link.lanes = 2;
  Start();
  ASSERT_TRUE(Reaches(SubmitEndless("first")[0], JobState::kRunning));
  const auto second = SubmitEndless("second");
  ASSERT_TRUE(Reaches(second[0], JobState::kQueued));
  ExpectRight(SubmitBoth("long", kRows), kRows);
  EXPECT_EQ(second[0]->view().record.state, JobState::kQueued);
}

TEST_F(Scheduling, AJobWaitsForMemoryOnEitherSide) {
  Start();
  for (const std::size_t side : {0, 1}) {
    Config tight = configs_.at(side);
    tight.limits.memory = 80 * kMiB;  // One endless job takes 57 MiB.
    NodeOf(side).Reload(tight);
    const std::string id = std::to_string(side);
    ASSERT_TRUE(Reaches(SubmitEndless("a" + id)[1], JobState::kRunning));
    const auto second = SubmitEndless("b" + id);
    ExpectRight(SubmitBoth("small" + id));
    EXPECT_EQ(second[1]->AwaitChange(JobState::kQueued, 200ms).record.state, JobState::kQueued);
    EXPECT_TRUE(WaitsFor(second.at(side), "holds here"));
    EXPECT_TRUE(WaitsFor(second.at(1 - side), "holds at the peer"));
    NodeOf(0).CancelJob({"peer", "a" + id}, ClientConfig::Local());
    ASSERT_TRUE(Reaches(second[0], JobState::kRunning));
    NodeOf(0).CancelJob({"peer", "b" + id}, ClientConfig::Local());
    NodeOf(side).Reload(configs_.at(side));
  }
}

TEST_F(Scheduling, AJobThatCouldNeverFitFailsOnBothSides) {
  configs_[1].limits.memory = kMiB;
  Start();
  const auto jobs = SubmitEndless("job");
  EXPECT_THAT(EndOf(jobs[1]), IsError("RESOURCE_EXHAUSTED", "limits.memory"));
  EXPECT_THAT(EndOf(jobs[0]), IsError("PEER_FAILED", "RESOURCE_EXHAUSTED"));
}

TEST_F(Scheduling, ACancelAtAnyMomentEndsBothSidesAndSpoilsNoLane) {
  Start();
  constexpr std::size_t kRows = 4000;
  for (int round = 0; round < 30; ++round) {
    const std::string id = std::to_string(round);
    const auto jobs = SubmitBoth(id, kRows);
    for (const auto& job : jobs) job->AwaitChange(JobState::kWaiting, 30s);
    std::this_thread::sleep_for(std::chrono::microseconds(30 * round * round));
    NodeOf(round % 2).CancelJob({"peer", id}, ClientConfig::Local());
    for (const auto& job : jobs) {
      EXPECT_THAT(EndOf(job),
                  testing::AnyOf("SUCCEEDED", testing::StartsWith("CANCELLED"), testing::StartsWith("LINK_LOST")));
    }
    ExpectRight(SubmitBoth("after" + id));
  }
}

TEST_F(Scheduling, StoppingEitherSideFailsItsRunningJobsOnBoth) {
  Start();
  for (const std::size_t side : {0, 1}) {
    const auto jobs = SubmitEndless(std::to_string(side));
    ASSERT_TRUE(Reaches(jobs[0], JobState::kRunning));
    Stop(side);
    EXPECT_THAT(EndOf(jobs.at(side)), IsError("RESTARTED", "stopping"));
    EXPECT_THAT(EndOf(jobs.at(1 - side)), IsError("LINK_LOST", "stopping"));
    EXPECT_FALSE(jobs.at(1 - side)->view().record.peer_may_have_output);
    Start(side);
    AwaitUp();
  }
}

TEST(TaskIds, DependOnBothNoncesTheLaneAndTheEpoch) {
  const Digest id = HashTaskId({1}, {{2}}, "a", "b").digest;
  EXPECT_NE(id, HashTaskId({9}, {{2}}, "a", "b").digest);
  EXPECT_NE(id, HashTaskId({1}, {{9}}, "a", "b").digest);
  EXPECT_NE(id, HashTaskId({1}, {{2}}, "x", "b").digest);
  EXPECT_NE(id, HashTaskId({1}, {{2}}, "a", "x").digest);
}

}  // namespace
}  // namespace duet
