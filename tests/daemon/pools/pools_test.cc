#include "daemon/pools/pools.h"

#include <future>
#include <numeric>

#include "daemon/scheduler/refill_planner.h"
#include "engine/base/text.h"
#include "engine/channel/memory_channel.h"
#include "tests/support/errors.h"
#include "tests/support/nodes.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

constexpr Kind kTriples = Kind::kBitTriples;

class Pooling : public TwoNodes {
 protected:
  void AwaitLevel(Kind leaders_kind, std::uint64_t items) {
    ASSERT_TRUE(Eventually([&] {
      return Level(0, leaders_kind) == items && Level(1, Describe(leaders_kind).counterpart) == items;
    })) << Level(0, leaders_kind);
  }

  // It takes 64 triples for each row.
  JobStats RunGmw(const std::string& id, std::size_t rows) {
    std::array halves = {Half(0, id, rows), Half(1, id, rows)};
    for (Submission& half : halves) half.method.protocol = "gmw";
    const std::array jobs = {Submit(0, halves[0]), Submit(1, halves[1])};
    ExpectRight(jobs, rows);
    return jobs[0]->view().record.stats;
  }

  PoolStatus Fill(std::size_t side, Kind kind, std::uint64_t count, Milliseconds patience = 30s) {
    return PoolsOf(side)->Fill(kind, count, patience, [](const PoolStatus& /*status*/) {});
  }

  SharedEpoch EpochOf(std::size_t side) { return PoolsOf(side)->keyring(KeyDomain::kSemiHonest).epoch(); }
  void AwaitEpochAfter(const SharedEpoch& old) {
    ASSERT_TRUE(Eventually([&] {
      const std::array epochs = {EpochOf(0), EpochOf(1)};
      return epochs[0] && epochs[1] && epochs[0]->wire_id() == epochs[1]->wire_id() &&
             epochs[0]->wire_id() != old->wire_id();
    }));
  }
};

TEST_F(Pooling, FillsToTheLargerDemandAndRefillsOnlyFromTheLowMark) {
  PeerOf(0).pools.marks[kTriples] = Marks{6400, 6400};
  PeerOf(1).pools.marks[kTriples] = Marks{0, 12'800};
  PeerOf(1).pools.marks[Kind::kOtSend] = Marks{0, 1000};
  Start();
  AwaitLevel(kTriples, 12'800);
  AwaitLevel(Kind::kOtReceive, 1024);
  EXPECT_EQ(Level(0, Kind::kOtSend), 0U);
  EXPECT_EQ(RunGmw("a", 96).bytes_sent, 96 * (64 * 2 + 1U) / 8);
  std::this_thread::sleep_for(100ms);
  AwaitLevel(kTriples, 6656);
  RunGmw("b", 4);
  AwaitLevel(kTriples, 12'800);
}

TEST_F(Pooling, AJobTakesWhatThePoolHasAndMakesTheRest) {
  PeerOf(0).network.generators.ot = OtSource::kAlsz;
  for (const std::size_t side : {0, 1}) {
    PeerOf(side).pools.checked_ot = false;
    PeerOf(side).network.checks = OtChecks::kOff;
  }
  Start();
  constexpr std::size_t kRows = 10'000;
  for (const std::uint64_t pooled : {128, 300'032, 640'000}) {
    Fill(1, kTriples, pooled);
    AwaitLevel(kTriples, pooled);
    const JobStats stats = RunGmw(std::to_string(pooled), kRows);
    EXPECT_NEAR(static_cast<double>(stats.bytes_received),
                static_cast<double>(16 * (64 * kRows - pooled) + 16 * kRows + DivideRoundingUp(kRows, 8)), 8);
    AwaitLevel(kTriples, 0);
  }
  EXPECT_TRUE(Eventually([&] { return std::filesystem::is_empty(configs_[1].state_dir / "pools" / "peer"); }));
}

TEST_F(Pooling, RefillsAndJobsGoOnWithOneFerretUntilEitherSideDropsIt) {
  const std::uint64_t start = FerretTraffic(OtChecks::kOn, FerretSize::kSmall, 1);
  int jobs = 0;
  // The leader keeps a Ferret a moment after its task has shown as ended.
  const auto bytes_for_ferret = [&](std::optional<std::size_t> dropping) {
    EXPECT_TRUE(Eventually([&] { return EpochOf(0)->generators->size() > 0; }));
    if (dropping) EpochOf(*dropping)->generators->DropIdle(Clock::now() + kGeneratorIdleTime);
    return RunGmw(std::to_string(jobs++), 800).bytes_sent - 800 * (64 * 2 + 1U) / 8;
  };
  PeerOf(0).network.generators.ot = OtSource::kFerret;
  Start();
  Fill(0, kTriples, 1280);
  EXPECT_EQ(bytes_for_ferret(std::nullopt), 0U);
  for (const std::size_t side : {0, 1}) {
    EXPECT_EQ(bytes_for_ferret(side), start);
    EXPECT_EQ(bytes_for_ferret(std::nullopt), 0U);
  }
}

TEST_F(Pooling, YaoTakesItsOtsFromThePool) {
  Start();
  Fill(0, Kind::kOtSend, 100'096);
  const auto jobs = SubmitBoth("job", 1564);
  ExpectRight(jobs, 1564);
  EXPECT_EQ(jobs[0]->view().record.stats.bytes_received, 1564 * 8 + (1564 + 7U) / 8);
  AwaitLevel(Kind::kOtSend, 0);
}

TEST_F(Pooling, AJobThatIsPutOffBurnsNothing) {
  configs_[1].limits.memory = 110 * kMiB;  // One endless job takes 57 MiB, which leaves room for a refill.
  Start();
  ASSERT_TRUE(Reaches(SubmitEndless("first")[1], JobState::kRunning));
  Fill(0, Kind::kOtReceive, 1280);
  const auto second = SubmitEndless("second");
  std::this_thread::sleep_for(200ms);
  NodeOf(0).CancelJob({"peer", "second"}, ClientConfig::Local());
  EXPECT_THAT(EndOf(second[1]), testing::StartsWith("CANCELLED"));
  AwaitLevel(Kind::kOtReceive, 1280);
}

TEST_F(Pooling, TheSmallerCapLowersTheMarksAndRefusesAFill) {
  PeerOf(0).pools.marks[Kind::kOtReceive] = Marks{64'000, 128'000};
  PeerOf(0).pools.marks[kTriples] = Marks{640'000, 1'280'000};
  PeerOf(1).pools.disk = kMiB;
  Start();
  ASSERT_TRUE(Eventually([&] { return PoolsOf(0)->Status(kTriples).marks.high < 1'280'000; }));
  for (const Kind kind : {Kind::kOtReceive, kTriples}) AwaitLevel(kind, PoolsOf(0)->Status(kind).marks.high);
  EXPECT_THAT(PoolsOf(1)->levels().own_bytes, testing::AllOf(testing::Gt(0.95 * kMiB), testing::Le(kMiB)));
  EXPECT_THAT(PoolsOf(0)->Status(kTriples).problem, testing::HasSubstr("pool_disk"));
  EXPECT_THAT(ErrorOf([&] { Fill(0, kTriples, 2'000'000); }), IsError("RESOURCE_EXHAUSTED", "pool_disk"));
}

TEST_F(Pooling, RefillsLeaveFreeSpaceAndGoOnWhenThereIsMore) {
  for (const std::size_t side : {0, 1}) {
    configs_.at(side).limits.free_disk = ~0ULL / 2;
    Start();
    const std::uint64_t count = 1280 * (side + 1);
    EXPECT_THAT(ErrorOf([&] { Fill(side, kTriples, count, 300ms); }), IsError("DEADLINE_EXCEEDED", "limits.free_disk"));
    configs_.at(side).limits.free_disk = 0;
    NodeOf(side).Reload(configs_.at(side));
    EXPECT_EQ(Fill(side, kTriples, count).available, count);
    Stop(0);
    Stop(1);
  }
}

TEST_F(Pooling, EitherSidesBandwidthLimitHolds) {
  PeerOf(0).pools.generators.ot = OtSource::kAlsz;
  PeerOf(1).pools.bits_per_second = 40'000'000;
  Start();
  const Clock::time_point start = Clock::now();
  Fill(0, Kind::kOtReceive, 128'000);  // The leader sends 2 MB, of which each lane's last piece need not wait.
  EXPECT_GT(Clock::now() - start, 340ms);
}

TEST_F(Pooling, ARunningJobOutlivesItsKeysAndTheNextGetsNewOnes) {
  PeerOf(0).pools.marks[kTriples] = Marks{0, 1280};
  Start();
  const auto endless = SubmitEndless("endless");
  ASSERT_TRUE(Reaches(endless[1], JobState::kRunning));
  for (const std::size_t side : {0, 1}) {
    const SharedEpoch old = EpochOf(0);
    PoolsOf(side)->Rekey();
    RunGmw(std::to_string(side), 100);
    AwaitEpochAfter(old);
    EXPECT_FALSE(*EpochOf(0)->keys.semi_honest().sender.delta == *old->keys.semi_honest().sender.delta);
    AwaitLevel(kTriples, 1280);
  }
  EXPECT_EQ(endless[0]->view().record.state, JobState::kRunning);
}

TEST_F(Pooling, RekeyingAmongSubmissionsStopsNoJob) {
  Start();
  std::jthread rekeyer([&](const std::stop_token& stop) {
    for (std::size_t turn = 0; !stop.stop_requested(); ++turn) {
      if (EpochOf(0) && EpochOf(1)) PoolsOf(turn % 3 / 2)->Rekey();
      std::this_thread::sleep_for(60ms);
    }
  });
  std::vector<std::jthread> callers;
  callers.reserve(6);
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([&, caller] {
      for (int job = 0; job < 100; ++job) ExpectRight(SubmitBoth(fmt::format("{}-{}", caller, job)));
    });
  }
}

// The callback of a job's record wants the job table's lock, whose holder may be looking at the keys.
TEST_F(Pooling, TheKeysCanBeLookedAtWhileARekeyWaitsForTheDisk) {
  Start();
  Database database(configs_[0].state_dir / "duet.db", Database::Access::kWrite);
  database.Run("BEGIN IMMEDIATE");
  auto rekey = std::async(std::launch::async, [&] { PoolsOf(0)->Rekey(); });
  EXPECT_TRUE(Eventually([&] { return EpochOf(0) == nullptr; }));
  EXPECT_EQ(rekey.wait_for(0s), std::future_status::timeout);
  database.Run("ROLLBACK");
  rekey.get();
}

TEST_F(Pooling, KeysAreStoredEncryptedAndBoundToBothIdentities) {
  Start();
  const SharedEpoch first = EpochOf(0);
  Stop(0);
  const EpochKeys& keys = first->keys.semi_honest();
  for (const SecretArray<Block>* seeds : {&keys.sender.seeds, &keys.receiver.one_seeds}) {
    EXPECT_EQ(ReadFile(configs_[0].state_dir / "keys" / "peer", kGiB).find(AsText(AsBytes(*seeds).first(16))),
              std::string::npos);
  }
  Start(0);
  AwaitUp();
  EXPECT_TRUE(*EpochOf(0)->keys.semi_honest().sender.delta == *first->keys.semi_honest().sender.delta);
  ExpectRight(SubmitBoth("stored"));

  Stop(0);
  const Identity changed = Identity::Generate();
  configs_[0].identity += ".new";
  changed.Save(configs_[0].identity);
  PeerOf(1).fingerprints.push_back(changed.fingerprint());
  NodeOf(1).Reload(configs_[1]);
  Start(0);
  AwaitEpochAfter(first);
}

TEST_F(Pooling, KeysThatCannotBeDecryptedAreReplaced) {
  Start();
  const SharedEpoch first = EpochOf(0);
  Stop(1);
  Database(configs_[1].state_dir / "duet.db", Database::Access::kWrite)
      .Run("UPDATE epochs SET own_fingerprint = 'other'");
  Start(1);
  AwaitEpochAfter(first);
}

TEST_F(Pooling, MoreBlocksThanOneMessageHoldsAreReconciled) {
  Start();
  Stop(0);
  Stop(1);
  for (const std::size_t side : {0, 1}) {
    Store store(configs_.at(side).state_dir);
    store.writer().Apply([&](Database& database) {
      for (std::uint64_t number = side; number < 1100 + side; ++number) {
        database.Run("INSERT INTO blocks SELECT ?, id, 'bit-triples', 8, ?, 0 FROM epochs",
                     AsBytes(fmt::format("{:32}", number)), 1 + side);
      }
    });
    for (std::uint64_t number = side; number < 1100 + side; ++number) {
      const std::string name = ToHex(AsBytes(fmt::format("{:32}", number)));
      BlockFile(store.vault(), store.folder() / "pools" / "peer" / name, "peers/peer/pools/bit-triples/blocks/" + name,
                kTriples, 8)
          .Write([](std::size_t count) { return Describe(kTriples).unpack(std::vector<std::uint8_t>(count), count); });
    }
  }
  Start();
  AwaitLevel(kTriples, 1099 * 6 * kBlockBits);
}

TEST(RefillPlanner, KeepsBothDirectionsBusyWithBlocksThatFitTheLink) {
  PoolTargets targets{.agreed = true, .own_disk = kGiB, .peers_disk = kGiB};
  for (const KindInfo& kind : Kinds()) targets.marks[kind.kind] = {0, 10'000'000};
  PoolLevels levels;
  RefillPlanner planner;
  std::set<Kind> kinds;
  std::set<std::uint64_t> sizes;
  while (const std::optional<Refill> refill = planner.Next(targets, levels, 3)) {
    levels.pools[refill->kind] = {.incoming_units = refill->units, .refills = 1};
    kinds.insert(refill->kind);
    sizes.insert(refill->units);
  }
  EXPECT_EQ(kinds.size(), 3U);
  EXPECT_EQ(sizes.size(), 3U);

  planner.Succeeded({kTriples, 2000}, 100ms, 30s);
  EXPECT_NEAR(planner.Next(targets, {}, 1).value().units, 200, 1);
  targets.bits_per_second = kMinBandwidth;
  EXPECT_EQ(planner.Next(targets, {}, 3).value().units, 128U);
  for (int i = 0; i < 10; ++i) planner.Failed();
  EXPECT_FALSE(planner.Next(targets, {}, 1).has_value());
}

TEST(Pacer, SpreadsOneLargeWriteOverItsTime) {
  auto ends = MakeMemoryChannels();
  Pacer pacer;
  PacedChannel channel(*ends[0], pacer, 40'000'000);
  std::vector<std::uint8_t> sent(1'000'001);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<std::uint8_t> received(sent.size());
  const Clock::time_point start = Clock::now();
  std::jthread reader([&] { ends[1]->Receive(received); });
  channel.Send(sent);
  reader.join();
  EXPECT_GT(Clock::now() - start, 160ms);  // 200, less the last piece and the time that may be made up.
  EXPECT_TRUE(received == sent);
}

TEST(Pacer, ARefillWaitsForAShortJobButNotForEver) {
  auto ends = MakeMemoryChannels();
  Pacer pacer;
  PacedChannel channel(*ends[0], pacer, 0);
  pacer.BeginShortJob();
  const Clock::time_point start = Clock::now();
  for (int step = 0; step < 1000; ++step) channel.Send(std::array<std::uint8_t, 1>{});
  EXPECT_THAT(Clock::now() - start, testing::AllOf(testing::Ge(2s), testing::Lt(100s)));
}

}  // namespace
}  // namespace duet
