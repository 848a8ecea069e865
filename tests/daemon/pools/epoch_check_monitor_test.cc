// What becomes of a real daemon's MAC keys when its peer cheats, or walks away from a check.
#include "daemon/pools/epoch_check_monitor.h"

#include <future>

#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

std::array<Submission, 2> ProductHalves(const std::string& id) {
  const SharedProgram program = ProgramOf("input a.x: fp; input b.y: fp; output r = a.x * b.y to a, b");
  return {HalfOf(id, program, Party::k0, {{"x", "6"}}, "malicious"),
          HalfOf(id, program, Party::k1, {{"y", "7"}}, "malicious")};
}

std::int64_t EpochsAtRisk(const Config& config) {
  return Database(config.state_dir / "duet.db", Database::Access::kRead)
      .Number("SELECT count(*) FROM epochs WHERE at_risk");
}

std::int64_t UnfinishedChecksOf(const Config& config) {
  return Database(config.state_dir / "duet.db", Database::Access::kRead).Number("SELECT count FROM unfinished_checks");
}

class Guarding : public ScriptedLeader {
 protected:
  void ConnectWithPool() {
    ConnectWithKeys();
    MakeKeys(KeyDomain::kSpdz);
    Refill(Kind::kGf128Triples, 3);
    ASSERT_TRUE(Eventually([&] { return HasPool() && EpochsAtRisk(configs_[1]) == 0; }));
  }

  bool HasPool() { return Level(1, Kind::kGf128Triples) == 3; }
  void ExpectEpochEnded() {
    EXPECT_TRUE(Eventually([&] { return !PoolsOf(1)->keyring(KeyDomain::kSpdz).epoch() && !HasPool(); }));
    EXPECT_FALSE(std::filesystem::exists(configs_[1].state_dir / "keys" / "peer@spdz"));
    EXPECT_NE(PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch(), nullptr);
  }

  // This side's part in the job that was just accepted. Returns its output, or its error.
  std::string Play(Lane& lane, const TaskId& task, Guard& guard) {
    const auto halves = ProductHalves("any");
    const Choice choice = ChoiceOf(halves[0], halves[1]);
    ProtocolRun::Side side;
    const Tap tap;
    side.tap = &tap;
    InlineSupply supply(lane, tap, {*keys_, true, guard}, task, choice.Price(Party::k0).demands);
    const std::string error = ErrorOf([&] {
      side.outputs = choice.protocol->Run(choice.plan, *halves[0].inputs, {Party::k0, task, lane, supply, side});
    });
    return side.outputs.empty() ? error : TextOf(*side.outputs[0]);
  }

  // Starts a job, and leaves it with the follower's half of a check in hand.
  void TakeOpening() {
    ASSERT_TRUE(Order(Agreed(ProductHalves("first"))));
    RecordingGuard guard;
    guard.on_opening = [&] {
      Receive(4 * sizeof(Block));
      throw Refused("it has what it came for");
    };
    ASSERT_THAT(Play(*lane_, LastTask(), guard), IsError("REFUSED", "came for"));
    EXPECT_EQ(EpochsAtRisk(configs_[1]), 1);
  }
};

TEST_F(Guarding, AnHonestJobClearsTheMarkAndKeepsThePool) {
  ConnectWithPool();
  ASSERT_TRUE(Order(Agreed(ProductHalves("job"))));
  EXPECT_EQ(Play(*lane_, LastTask(), guard_), "42");
  EndTask();
  EXPECT_EQ(EndOf(job_), "SUCCEEDED");
  EXPECT_TRUE(Eventually([&] { return EpochsAtRisk(configs_[1]) == 0; }));
  EXPECT_TRUE(HasPool());
}

TEST_F(Guarding, APeerWithOtherKeysIsCaughtAndMustWaitForNewOnes) {
  ConnectWithPool();
  Taps taps;
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    DomainKeys other(KeyDomain::kSpdz, peer, {}, side == 0, OneByOne);
    if (side == 0) keys_ = std::move(other);
  });
  guard_.is_lenient = true;
  ASSERT_TRUE(Order(Agreed(ProductHalves("job"))));
  EXPECT_THAT(Play(*lane_, LastTask(), guard_), testing::StartsWith("LINK_LOST"));
  EXPECT_THAT(EndOf(job_), IsError("CHEATING", "under another key"));
  EXPECT_FALSE(job_->view().result || job_->view().record.peer_may_have_output);
  ExpectEpochEnded();
  const Clock::time_point not_before = PoolsOf(1)->keyring(KeyDomain::kSpdz).not_before();
  lane_ = session()->OpenLane(1);
  MakeKeys(KeyDomain::kSpdz);
  EXPECT_GE(Clock::now(), not_before);
}

TEST_F(Guarding, APeerThatTakesOurOpeningAndStallsEndsTheEpoch) {
  configs_[1].link.stall_timeout = 2s;
  ConnectWithPool();
  TakeOpening();
  EXPECT_THAT(EndOf(job_), IsError("LINK_LOST", "no progress"));
  ExpectEpochEnded();
}

TEST_F(Guarding, SoDoesACancellation) {
  ConnectWithPool();
  TakeOpening();
  NodeOf(1).CancelJob({"peer", "first"}, ClientConfig::Local());
  EXPECT_THAT(EndOf(job_), testing::StartsWith("CANCELLED"));
  ExpectEpochEnded();
}

TEST_F(Guarding, SoDoesACrash) {
  ConnectWithPool();
  TakeOpening();
  const Path crashed = folder_.path() / "crashed";
  std::filesystem::copy(configs_[1].state_dir, crashed, std::filesystem::copy_options::recursive);
  lane_->Interrupt();
  Stop(1);
  // The copy stands for the folder itself.
  Store(crashed).writer().Apply([](Database& database) { database.Run("UPDATE epochs SET copied = 0"); });
  configs_[1].state_dir = crashed;
  Start(1);
  ExpectEpochEnded();
  Stop(1);
  EXPECT_EQ(UnfinishedChecksOf(configs_[1]), 1);
}

TEST_F(Guarding, SoDoesHangingUpAndNoOtherJobGetsThroughMeanwhile) {
  ConnectWithPool();
  TakeOpening();
  const auto stalled = std::exchange(lane_, session()->OpenLane(1));
  ASSERT_TRUE(Order(Agreed(ProductHalves("second"))));
  auto second = std::async(std::launch::async, [&] { return Play(*lane_, LastTask(), guard_); });
  EXPECT_EQ(second.wait_for(500ms), std::future_status::timeout);
  stalled->Interrupt();
  EXPECT_THAT(second.get(), testing::StartsWith("LINK_LOST"));
  EXPECT_THAT(guard_.calls, testing::EndsWith("j()"));
  EXPECT_THAT(EndOf(job_), IsError("PEER_FAILED", "left unfinished"));
  EXPECT_FALSE(job_->view().record.peer_may_have_output);
  ExpectEpochEnded();
}

TEST_F(Guarding, HangingUpInACheckIsCountedAcrossRestarts) {
  ConnectWithPool();
  TakeOpening();
  lane_->Interrupt();
  ExpectEpochEnded();
  Stop(1);
  EXPECT_EQ(UnfinishedChecksOf(configs_[1]), 1);
}

// This side opens nothing in these, so a hang-up there is no free try, and an honest one must not cost the pools.
TEST_F(Guarding, HangingUpInTheCheckOfOtsCostsNothing) {
  ConnectWithKeys();
  Refill(Kind::kBitTriples, 2);
  const SharedEpoch epoch = PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch();
  ASSERT_TRUE(Order(RefillOrder(Kind::kBitTriples, 1)));
  std::vector<Block> matrix(2 * kBlockBits);
  lane_->Exchange(AsBytes(std::vector(matrix)), AsMutableBytes(matrix));
  Receive(sizeof(Block));
  EXPECT_EQ(EpochsAtRisk(configs_[1]), 0);
  lane_->Interrupt();
  ASSERT_TRUE(Eventually([&] { return !PoolsOf(1)->Status(Kind::kBitTriples).refilling; }));
  EXPECT_EQ(PoolsOf(1)->keyring(KeyDomain::kSemiHonest).epoch(), epoch);
  EXPECT_EQ(Level(1, Kind::kBitTriples), 2 * kBlockBits);
}

TEST_F(Guarding, HangingUpBetweenChecksCostsNothing) {
  ConnectWithPool();
  ASSERT_TRUE(Order(Agreed(ProductHalves("job"))));
  lane_->Interrupt();
  EXPECT_THAT(EndOf(job_), testing::StartsWith("LINK_LOST"));
  EXPECT_TRUE(HasPool());
}

TEST_F(Guarding, BaseOtsNeverRunUnderAStoredKey) {
  ConnectWithPool();
  const SharedEpoch first = PoolsOf(1)->keyring(KeyDomain::kSpdz).epoch();
  MakeKeys(KeyDomain::kSpdz);
  const SharedEpoch second = PoolsOf(1)->keyring(KeyDomain::kSpdz).epoch();
  for (const FieldId field : kFieldIds)
    EXPECT_NE(*first->keys.macs(field).sender.delta, *second->keys.macs(field).sender.delta);
  EXPECT_FALSE(HasPool());
}

TEST_F(Guarding, TheFollowerRefusesALowerTauAndTheKeysOfAnotherDomain) {
  PeerOf(1).pools.generators.tau = 4;
  ConnectWithKeys();
  const wire::Order under_weak_keys = Agreed(ProductHalves("job"));
  MakeKeys(KeyDomain::kSpdz);
  EXPECT_FALSE(Order(RefillOrder(Kind::kFpTriples, 1)));
  lane_->SendMessage(under_weak_keys);
  EXPECT_THAT(Goodbye(), testing::HasSubstr("spdz work under semi-honest keys"));
}

TEST_F(Guarding, TheFollowerRefusesASourceThatItsConfigurationRulesOut) {
  PeerOf(1).pools.generators.ot = OtSource::kAlsz;
  ConnectWithKeys();
  EXPECT_FALSE(Order(RefillOrder(Kind::kBitTriples, 1, OtSource::kSoftSpoken)));
  EXPECT_FALSE(Order(RefillOrder(Kind::kBitTriples, 1, OtSource::kFerret)));
  lane_->SendMessage(RefillOrder(Kind::kBitTriples, 1, OtSource::kAuto));
  EXPECT_THAT(Goodbye(), testing::HasSubstr("no source of OTs"));
}

TEST_F(Guarding, AFerretIsContinuedOnlyOnce) {
  ConnectWithKeys();
  wire::Order order = RefillOrder(Kind::kBitTriples, 1, OtSource::kFerret);
  const TaskKeys task_keys{*keys_, true, guard_};
  for (const bool has_generator_state : {false, true}) {
    ASSERT_TRUE(Order(order));
    ASSERT_EQ(answer_.has_generator_state(), has_generator_state);
    StreamIds streams(LastTask());
    MakeBitTriples({*lane_, task_keys, streams, {.ot = OtSource::kFerret}}, kBlockBits);
    EndTask();
    if (!has_generator_state) order.set_generator_state(std::string(AsText(LastTask().digest)));
  }
  ASSERT_TRUE(Order(order));
  EXPECT_FALSE(answer_.has_generator_state());
}

// This side extends other keys than those of its base VOLEs.
TEST_F(Guarding, WrongTreesForVolesEndTheEpochAndStoreNothing) {
  ConnectWithKeys();
  MakeKeys(KeyDomain::kCutAndChoose);
  ASSERT_TRUE(Order(RefillOrder(Kind::kCheckedVoleSend, 1, OtSource::kFerret)));
  StreamIds streams(LastTask());
  const TaskKeys task_keys{*keys_, true, guard_};
  OtTask task{*lane_, task_keys, streams, {.ot = OtSource::kFerret, .ferret = FerretSize::kLarge}};
  SenderVoles base = MakeSenderVoles(task, keys_->cut_and_choose(), VoleExtension::kBase);
  base.keys[VoleExtension::kSet.rows].high ^= 1;
  task_keys.generators->voles(std::nullopt)
      .sender.emplace(SubfieldArithmetic(), Block{}, VoleSender::Deltas{*base.delta, *base.delta}, base.keys);
  task.options.extends_voles = true;
  ASSERT_NE(PoolsOf(1)->keyring(KeyDomain::kCutAndChoose).epoch(), nullptr);
  MakeSenderVoles(task, keys_->cut_and_choose(), 1);
  EXPECT_TRUE(Eventually([&] { return !PoolsOf(1)->keyring(KeyDomain::kCutAndChoose).epoch(); }));
  EXPECT_EQ(Level(1, Kind::kCheckedVoleReceive), 0U);
}

// This side's Ferret starts from other rows than those of its base OTs.
TEST_F(Guarding, WrongTreesForFerretEndTheEpochAndStoreNothing) {
  ConnectWithPool();
  guard_.is_lenient = true;
  ASSERT_TRUE(Order(RefillOrder(Kind::kFpTriples, 1, OtSource::kFerret)));
  StreamIds streams(LastTask());
  const TaskKeys task_keys{*keys_, true, guard_};
  MacChecker checker(*lane_, task_keys, FieldId::kPrime, streams.Next(kGeneratorsLabels));
  MakeCheckedOts({*lane_, task_keys, streams, {.ot = OtSource::kSoftSpoken}}, keys_->checked_ots(),
                 Ferret::kFirstBaseTiles, Ferret::kFirstBaseTiles);
  Commitments(*lane_, task_keys, streams.Next(kGeneratorsLabels)).TossCoins();
  task_keys.generators->ferret().Start({*lane_, streams, true, &guard_, FerretSize::kSmall}, {}, {},
                                       [](std::span<Block> sent, std::span<Block> received) {
                                         for (const std::span<Block> rows : {sent, received})
                                           std::ranges::fill(rows, Block{});
                                       });
  ExpectEpochEnded();
  EXPECT_EQ(Level(1, Kind::kFpTriples), 0U);
}

class LostKeys : public testing::Test {
 protected:
  SharedEpoch Begin() {
    Taps taps;
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      DomainKeys keys(KeyDomain::kSpdz, peer, {}, side == 0, OneByOne);
      if (side == 0) keyring_.Begin({NewTask(), "ours", "theirs", Now(), std::move(keys)});
    });
    return keyring_.epoch();
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
  Metrics registry_;
  PeerMetrics metrics_{registry_, "peer"};
  Pools pools_{store_, {.name = "peer"}, {}, metrics_};
  Keyring& keyring_ = pools_.keyring(KeyDomain::kSpdz);
  UnfinishedChecks unfinished_{store_, "peer", metrics_};
};

TEST_F(LostKeys, EachFailedCheckEndsItsEpochIsCountedAndDoublesThePause) {
  for (const int failures : {1, 2}) {
    const SharedEpoch epoch = Begin();
    const Clock::time_point start = Clock::now();
    EXPECT_THAT(ErrorOf([&] { TaskGuard(*epoch->monitor).Judge(false, "a bad matrix"); }),
                IsError("CHEATING", "a bad matrix"));
    EXPECT_THAT(ErrorOf([&] { TaskGuard(*epoch->monitor).Judge(true, ""); }), IsError("CHEATING", "a bad matrix"));
    EXPECT_EQ(keyring_.epoch(), nullptr);
    EXPECT_EQ(metrics_.cheating.Value(), failures);
    EXPECT_GE(keyring_.not_before(), start + std::chrono::seconds(failures));
  }
}

TEST_F(LostKeys, AreMarkedOnTheDiskBeforeAFailedCheckHasAnyOtherEffect) {
  Ledger ledger(store_, "peer", KeyDomain::kSpdz);
  bool was_marked = false;
  EpochCheckMonitor monitor(ledger, unfinished_, Begin()->id,
                            [&](const Error& /*cause*/) { was_marked = ledger.IsAtRisk(); });
  TaskGuard guard(monitor);
  guard.Judge(true, "");
  EXPECT_FALSE(ledger.IsAtRisk());
  ErrorOf([&] { guard.Judge(false, ""); });
  EXPECT_TRUE(was_marked);
}

TEST_F(LostKeys, AreNotMadeAgainAfterFiveUnfinishedChecksUntilARekey) {
  for (int unfinished = 0; unfinished < 5; ++unfinished) {
    EXPECT_NE(keyring_.not_before(), kNever);
    const SharedEpoch epoch = Begin();
    TaskGuard(*epoch->monitor).Unanswered();
  }
  Begin();  // As the keys of another protocol may still stand.
  pools_.EndOldEpochs();
  EXPECT_EQ(keyring_.epoch(), nullptr);
  store_.writer().Apply([](Database& /*after the earlier writes*/) {});
  Pools restarted(store_, {.name = "peer"}, {}, metrics_);
  for (const KeyDomain domain : kKeyDomains)
    EXPECT_EQ(restarted.keyring(domain).not_before() == kNever, domain != KeyDomain::kSemiHonest);
  restarted.Rekey();
  EXPECT_NE(restarted.keyring(KeyDomain::kSpdz).not_before(), kNever);
  EXPECT_FALSE(UnfinishedChecks(store_, "peer", metrics_).has_reached_limit());
}

TEST_F(LostKeys, AWeekWithoutAnUnfinishedCheckForgetsTheCountUnlessItHasReachedItsLimit) {
  UnfinishedChecks checks(store_, "other", metrics_);
  const auto count_then_wait = [&](int count, int days) {
    for (int i = 0; i < count; ++i) checks.Count(Now());
    checks.ForgetOld(Now() + std::chrono::days(days));
    return checks.has_reached_limit();
  };
  EXPECT_FALSE(count_then_wait(4, 8));
  EXPECT_FALSE(count_then_wait(4, 6));
  EXPECT_TRUE(count_then_wait(1, 8));
}

TEST_F(LostKeys, AChallengePassesOnlyOnceThoseThatWereTossedBeforeItHave) {
  for (const bool is_answered : {true, false}) {
    const SharedEpoch epoch = Begin();
    TaskGuard first(*epoch->monitor);
    TaskGuard second(*epoch->monitor);
    for (TaskGuard* guard : {&second, &first}) guard->Enter(Guard::Turn::kBesideOthers);
    for (TaskGuard* guard : {&first, &second}) guard->Opening();
    auto passing = std::async(std::launch::async, [&] { return ErrorOf([&] { second.Passed(); }); });
    EXPECT_EQ(passing.wait_for(100ms), std::future_status::timeout);
    if (is_answered) first.Passed();
    first.Leave();
    EXPECT_THAT(passing.get(), testing::HasSubstr(is_answered ? "no error" : "left unfinished"));
    second.Leave();
  }
}

TEST_F(LostKeys, AreNotLostToAStopWhichWaitsForAChallengeAndLetsNoOtherBegin) {
  const SharedEpoch epoch = Begin();
  std::optional<TaskGuard> guard(*epoch->monitor);
  guard->Enter(Guard::Turn::kBesideOthers);
  guard->Opening();
  auto closing = std::async(std::launch::async, [&] { epoch->monitor->Close(); });
  EXPECT_EQ(closing.wait_for(2500ms), std::future_status::timeout);
  EXPECT_THAT(ErrorOf([&] { TaskGuard(*epoch->monitor).Enter(Guard::Turn::kBesideOthers); }),
              IsError("RESTARTED", "stopping"));
  guard->Passed();
  guard->Leave();
  guard.reset();
  closing.get();
  EXPECT_FALSE(epoch->monitor->loss());
}

// As if the daemon died before it could delete them.
TEST_F(LostKeys, KeepTheirMark) {
  Ledger ledger(store_, "peer", KeyDomain::kSpdz);
  EpochCheckMonitor monitor(ledger, unfinished_, Begin()->id, [](const Error& /*cause*/) {});
  for (const bool passes : {true, false}) {
    ErrorOf([&] { TaskGuard(monitor).Judge(passes, ""); });
    store_.writer().Apply([](Database& /*after the earlier writes*/) {});
    EXPECT_EQ(ledger.IsAtRisk(), !passes);
  }
}

using GuardedNodes = TwoNodes;

TEST_F(GuardedNodes, KeepTheirKeysThroughCleanStopsAmidRefillsAndJobs) {
  PeerOf(0).pools.marks[Kind::kFpOwnMasks] = Marks{1'000'000, 1'000'000};
  PeerOf(0).pools.bits_per_second = 20'000'000;  // So that the blocks are small, and checks are many.
  Start();
  const auto epoch = [&](std::size_t side) { return PoolsOf(side)->keyring(KeyDomain::kSpdz).epoch(); };
  ASSERT_TRUE(Eventually([&] { return epoch(0) && epoch(1); }));
  const Digest first = epoch(0)->id.digest;
  for (std::size_t turn = 0; turn < 6; ++turn) {
    std::vector<std::shared_ptr<Job>> jobs;
    for (int i = 0; i < 12; ++i) {
      for (const Submission& half : ProductHalves(fmt::format("job-{}-{}", turn, i)))
        jobs.push_back(Submit(IndexOf(half.party), half));
    }
    ASSERT_EQ(EndOf(jobs[0]), "SUCCEEDED");
    Stop(turn % 2);
    Start(turn % 2);
    AwaitUp();
    for (const std::size_t side : {0, 1}) ASSERT_TRUE(epoch(side) && epoch(side)->id.digest == first) << turn;
  }
}

TEST_F(GuardedNodes, RefuseMaliciousJobsAfterTooManyUnfinishedChecksAndRunTheOthers) {
  for (const std::size_t side : {0, 1}) {
    Start();
    Stop(side);
    Database(configs_.at(side).state_dir / "duet.db", Database::Access::kWrite)
        .Run("INSERT OR REPLACE INTO unfinished_checks (peer, count, last_at) VALUES ('peer', 5, 0)");
    Start(side);
    AwaitUp();
    const auto submit = [&](const std::string& id) {
      const auto halves = ProductHalves(fmt::format("{}-{}", id, side));
      return std::array{Submit(0, halves[0]), Submit(1, halves[1])};
    };
    EXPECT_THAT(EndOf(submit("stopped").at(side)), IsError("REFUSED", "duet rekey --peer peer"));
    ExpectRight(SubmitBoth(fmt::format("default-{}", side)));
    PoolsOf(side)->Rekey();
    EXPECT_EQ(EndOf(submit("allowed").at(side)), "SUCCEEDED");
    PoolsOf(0)->Rekey();
    PoolsOf(1)->Rekey();
    Stop(0);
    Stop(1);
  }
}

TEST_F(GuardedNodes, MakeDefaultKeysAgainAfterAFailedCheckOnEitherSide) {
  Start();
  for (const std::size_t side : {0, 1}) {
    Keyring& keyring = PoolsOf(side)->keyring(KeyDomain::kSemiHonest);
    const SharedEpoch epoch = keyring.epoch();
    ErrorOf([&] { TaskGuard(*epoch->monitor).Judge(false, ""); });
    ExpectRight(SubmitBoth(fmt::format("after-{}", side)));
    EXPECT_GE(Clock::now(), keyring.not_before());
    EXPECT_NE(keyring.epoch(), epoch);
  }
}

TEST_F(GuardedNodes, RunMaliciousJobsWhileTheDefaultKeysWaitEvenAfterAReconnection) {
  Start();
  Keyring& keyring = PoolsOf(1)->keyring(KeyDomain::kSemiHonest);
  Stop(0);
  for (int loss = 0; loss < 8; ++loss) {
    std::vector<EpochKeys> none;
    keyring.Begin({NewTask(), "ours", "theirs", Now(), {KeyDomain::kSemiHonest, OtChecks::kOn, std::move(none)}});
    const SharedEpoch next = keyring.epoch();
    ErrorOf([&] { TaskGuard(*next->monitor).Judge(false, ""); });
  }
  ASSERT_GT(keyring.not_before(), Clock::now() + 60s);
  Start(0);
  AwaitUp();
  const auto halves = ProductHalves("job");
  Submit(0, halves[0]);
  EXPECT_EQ(EndOf(Submit(1, halves[1])), "SUCCEEDED");
  EXPECT_EQ(keyring.epoch(), nullptr);
}

TEST_F(GuardedNodes, HaveUncheckedKeysOnlyWhileBothConfigurationsSaySo) {
  Start();
  const auto configure = [&](std::size_t side, bool checked) {
    PeerOf(side).pools.checked_ot = checked;
    PeerOf(side).network.checks = PeerOf(side).pools.checks();
    NodeOf(side).Reload(configs_.at(side));
  };
  const auto has = [&](std::size_t side, OtChecks checks) {
    const SharedEpoch epoch = PoolsOf(side)->keyring(KeyDomain::kSemiHonest).epoch();
    return epoch && epoch->keys.checks() == checks;
  };
  for (const std::size_t side : {0, 1}) {
    configure(side, false);
    PoolsOf(side)->Rekey();
    ExpectRight(SubmitBoth(fmt::format("one-{}", side)));
    EXPECT_TRUE(has(0, OtChecks::kOn) && has(1, OtChecks::kOn));
    configure(1 - side, false);
    ASSERT_TRUE(Eventually([&] { return has(0, OtChecks::kOff) && has(1, OtChecks::kOff); }));
    Stop(side);
    Start(side);
    EXPECT_TRUE(has(side, OtChecks::kOff));
    AwaitUp();
    ExpectRight(SubmitBoth(fmt::format("both-{}", side)));
    configure(side, true);
    EXPECT_FALSE(has(side, OtChecks::kOff));
    ExpectRight(SubmitBoth(fmt::format("back-{}", side)));
    configure(1 - side, true);
  }
}

TEST_F(GuardedNodes, APeerCannotTalkTheSecurityDown) {
  PeerOf(1).min_security = Security::kMalicious;
  Start();
  auto halves = ProductHalves("job");
  halves[0].method = halves[1].method = ResolveMethod("", "", "");
  EXPECT_THAT(ErrorOf([&] { Submit(1, halves[1]); }), IsError("REFUSED", "min_security is malicious"));
  Submit(0, halves[0]);
  EXPECT_THAT(EndOf(Submit(1, ProductHalves("job")[1])), IsError("TERMS_MISMATCH", "'security'"));
}

}  // namespace
}  // namespace duet
