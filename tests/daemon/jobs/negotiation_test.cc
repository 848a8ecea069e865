#include "daemon/jobs/negotiation.h"

#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

TEST(JobStages, AJobRunsOnlyFromTheQueueAndNeverGoesBack) {
  Negotiation job;
  EXPECT_THROW(job.Run(), InternalError);
  EXPECT_THROW(job.Queue(nullptr), InternalError);
  job.BeginPlanning("theirs", 1);
  EXPECT_THROW(job.Run(), InternalError);
  EXPECT_THROW(job.BeginPlanning("another", 2), InternalError);
  job.Queue(nullptr);
  job.Run();
  EXPECT_THROW(job.Run(), InternalError);
  EXPECT_THROW(job.WaitAgain(), InternalError);
  job.End();
  EXPECT_THROW(job.End(), InternalError);
  EXPECT_THROW(job.WaitAgain(), InternalError);
  EXPECT_EQ(job.peers_nonce(), "theirs");
}

TEST(JobStages, AJobThatThePeerAbandonedIsNotQueued) {
  Negotiation job;
  job.BeginPlanning("theirs", 1);
  job.Abandon(Refused("no"));
  EXPECT_TRUE(job.Awaits(1));
  EXPECT_THROW(job.Queue(nullptr), InternalError);
  EXPECT_EQ(job.peers_end().value().code(), Code::kRefused);
}

TEST(JobStages, WaitingAgainForgetsThePeersSubmissionAndItsPlan) {
  Negotiation job;
  job.BeginPlanning("first", 1);
  job.Abandon(Refused("no"));
  job.WaitAgain();
  EXPECT_EQ(job.peers_nonce(), "");
  EXPECT_FALSE(job.peers_end());
  EXPECT_FALSE(job.Awaits(1));
  job.BeginPlanning("second", 2);
  EXPECT_FALSE(job.Awaits(1));
  EXPECT_TRUE(job.Awaits(2));
}

using Endings = ScriptedLeader;

// The endings find the job at whichever stage its planner has brought it to.
TEST_F(Endings, AJobOutlastsAnyNumberOfThePeersThatNeverMetIt) {
  ConnectWithKeys();
  const std::string theirs = Agreed("job").job().follower_submission();
  wire::Control message;
  message.mutable_ending()->set_job_id("job");
  message.mutable_ending()->set_submission("ours");
  message.mutable_ending()->set_code("CANCELLED");
  for (int round = 0; round < 200; ++round) {
    for (int copy = 0; copy <= round % 2; ++copy) session()->Send(message);
    Announce("job", TermsOf(Half(0, "job")));
  }
  message.mutable_ending()->set_compared_with(theirs);
  message.mutable_ending()->set_code("DEADLINE_EXCEEDED");
  for (int copy = 0; copy < 2; ++copy) session()->Send(message);
  EXPECT_THAT(EndOf(job_), IsError("DEADLINE_EXCEEDED", "the peer's deadline"));
}

}  // namespace
}  // namespace duet
