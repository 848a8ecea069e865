#include "daemon/scheduler/prefetch_queue.h"

#include <gtest/gtest.h>

#include <future>

namespace duet {
namespace {

using Reach = PrefetchQueue::Reach;
using Answer = PrefetchQueue::Answer;

Demand BlocksOfOts(std::uint64_t blocks) { return {Kind::kOtSend, blocks * Describe(Kind::kOtSend).job_block_items}; }

int StartAll(PrefetchQueue& prefetch, Reach reach) {
  int started = 0;
  while (prefetch.StartNext(reach)) ++started;
  return started;
}

TEST(PrefetchQueue, GivesMoreLanesABlockEachWhileMemoryIsPlentyAndTheyWouldHaveSeveralToMake) {
  const std::uint64_t each = BlocksOfOts(1000).MemoryOfBlock();
  for (const auto& [blocks, room, ahead] : {std::tuple(1000, 100, 13), {48, 100, 5}, {1000, 9, 5}}) {
    Budget memory(room * each);
    Reservation jobs_own(memory);
    ASSERT_TRUE(jobs_own.Grow(each));
    PrefetchQueue prefetch({BlocksOfOts(blocks)}, memory, 14);
    EXPECT_EQ(StartAll(prefetch, Reach::kOwnMemory), 2);
    EXPECT_EQ(StartAll(prefetch, Reach::kSpareMemory), ahead - 2);
    for (int block = 0; block <= ahead; ++block) prefetch.TakeNext(0);
    EXPECT_TRUE(jobs_own.Grow((room - 1) * each));
  }
}

TEST(PrefetchQueue, GoesOnWithinItsOwnMemoryOnceTheFollowerHasLackedMore) {
  Budget memory(kGiB);
  Budget none(0);
  PrefetchQueue leaders({BlocksOfOts(1000)}, memory, 14);
  PrefetchQueue followers({BlocksOfOts(1000)}, none, 14);
  StartAll(leaders, Reach::kSpareMemory);
  EXPECT_EQ(followers.Start({0, 4}), Answer::kStarted);
  EXPECT_EQ(followers.Start({0, 13}), Answer::kLacksMemory);
  leaders.Withdraw({0, 13});
  for (int block = 0; block < 12; ++block) leaders.TakeNext(0);
  EXPECT_EQ(StartAll(leaders, Reach::kSpareMemory), 2);
  leaders.Withdraw({0, 13});
  EXPECT_EQ(StartAll(leaders, Reach::kSpareMemory), 0);
}

TEST(PrefetchQueue, HoldsOnlyBlocksThatTheJobWillSoonNeed) {
  Budget memory(kGiB);
  PrefetchQueue prefetch({BlocksOfOts(100)}, memory, 2);
  for (const std::uint64_t block : {1, 2}) EXPECT_EQ(prefetch.StartNext(Reach::kSpareMemory)->block, block);
  EXPECT_FALSE(prefetch.StartNext(Reach::kSpareMemory).has_value());
  for (const JobBlockRef ref : {JobBlockRef{0, 0}, {0, 1}, {0, 100}, {1, 3}})
    EXPECT_EQ(prefetch.Start(ref), Answer::kNotNeeded);
  EXPECT_EQ(prefetch.Start({0, 3}), Answer::kStarted);

  prefetch.Deliver({0, 1}, SenderOts{SecretArray<Block>(0), SecretArray<Block>(0)}, {});
  prefetch.Abandon({0, 2});
  for (const bool made_ahead : {false, true, false}) EXPECT_EQ(prefetch.TakeNext(0).second.has_value(), made_ahead);
}

class FollowersPrefetchQueue : public testing::Test {
 protected:
  static constexpr std::uint64_t kFarBlock = kBlocksAhead + kBlocksOfFollowersLag;

  // An order for the first block that is out of the job's reach.
  std::future<Answer> OrderFarAhead() {
    auto answer = std::async(std::launch::async, [this] { return queue_.Start({0, kFarBlock}); });
    EXPECT_EQ(answer.wait_for(Milliseconds(50)), std::future_status::timeout);
    return answer;
  }

  Budget memory_{kGiB};
  PrefetchQueue queue_{{BlocksOfOts(20)}, memory_, 2};
};

// A refusal would end all help for the job.
TEST_F(FollowersPrefetchQueue, WaitsForItsJobToCatchUpWithTheLeaders) {
  auto answer = OrderFarAhead();
  queue_.TakeNext(0);
  EXPECT_EQ(answer.get(), Answer::kStarted);
}

TEST_F(FollowersPrefetchQueue, StopsWaitingWhenItsJobEnds) {
  auto answer = OrderFarAhead();
  queue_.Close();
  EXPECT_EQ(answer.get(), Answer::kNotNeeded);
}

}  // namespace
}  // namespace duet
