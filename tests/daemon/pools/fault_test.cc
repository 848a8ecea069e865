// The real ledger, pools, scheduler and link, with one fault at every write, sync and send of a seeded schedule.
// The usual run strikes at every third step. DUET_FAULT_SEEDS=N strikes at all of N schedules for each fault and side.
#include <gtest/gtest.h>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"
#include "tests/support/machines.h"
#include "tests/support/pool_node.h"

namespace duet {
namespace {

constexpr std::uint64_t kHighMark = 12 * kBlockBits;
constexpr std::array kTakenKinds = {Kind::kOtSend, Kind::kOtReceive, Kind::kBitTriples};
constexpr std::uint64_t kNoStep = ~std::uint64_t{0};

// What every schedule starts from: the configurations, and state folders with keys and full pools.
class Setting {
 public:
  Setting() {
    SetLogLevel(secure_getenv("DUET_FAULT_LOG") != nullptr ? "debug" : "error");
    for (const std::size_t side : {0, 1}) {
      Config& config = configs.at(side);
      config.state_dir = folder.path() / fmt::format("state{}", side);
      config.link.lanes = 3;
      config.limits.free_disk = 0;
      PeerConfig& peer = config.peers["peer"] = {"peer", std::nullopt, {identities.at(1 - side).fingerprint()}};
      peer.pools.generators.ot = OtSource::kAlsz;
      for (const Kind kind : kTakenKinds) peer.pools.marks[kind] = Marks{kHighMark / 2, kHighMark};
    }
    configs[0].peers.at("peer").address = configs[1].link.listen = UnusedAddress();
  }

  TemporaryFolder folder;
  std::array<Identity, 2> identities = TwoIdentities();
  std::array<TlsContext, 2> tls = {TlsContext(identities[0]), TlsContext(identities[1])};
  std::array<Config, 2> configs;
  std::array<DiskImage, 2> images;
};

class Schedule {
 public:
  Schedule(const Setting& setting, const Machines::Strike& strike) : setting_(setting), strike_(strike) {
    std::array<Path, 2> folders;
    for (const std::size_t side : {0, 1}) {
      WriteImage(setting.images.at(side), folders.at(side) = setting.configs.at(side).state_dir);
    }
    machines_.emplace(folders, setting.configs[1].link.listen->port, strike);
  }

  Machines& machines() { return *machines_; }
  const Auditor& auditor() const { return auditor_; }

  // Jobs side by side, refills, a clean restart and a change of keys, until the fault strikes.
  void Play(std::uint64_t seed, bool with_rekey) {
    Dice dice(seed);
    const std::uint32_t restart_round = Roll(dice, kRounds);
    StartBoth();
    for (std::uint32_t round = 0; round < kRounds && !machines_->struck(); ++round) {
      std::vector<Job> jobs;
      for (std::uint32_t count = 1 + Roll(dice, 2); count > 0; --count) {
        jobs.push_back(Submit({{Roll(dice, 2) == 0 ? Kind::kOtSend : Kind::kOtReceive, 1 + Roll(dice, kHighMark / 2)},
                               {Kind::kBitTriples, 1 + Roll(dice, kHighMark * 3 / 4)}}));
      }
      const std::size_t side = Roll(dice, 2);
      if (with_rekey && round == 1) Rekey(side);
      // Jobs outlive a cut, so the auditor sees all of their items.
      const bool is_cut = strike_.fault == Fault::kCutLink || strike_.fault == Fault::kCutConnection;
      Await([&] {
        return machines_->struck() ? !is_cut || std::ranges::all_of(jobs, Succeeded)
                                   : std::ranges::all_of(jobs, Succeeded) && AtRest();
      });
      if (round == restart_round && !machines_->struck()) {
        nodes_.at(side).reset();
        StartBoth();
      }
    }
  }

  // Then takes all that the pools hold, so that any item that came back is handed out again.
  void RecoverAndDrain() {
    if (strike_.fault == Fault::kFullDisk) std::this_thread::sleep_for(5ms);
    machines_->FreeTheDisks();
    for (const std::size_t side : {0, 1}) {
      if (!machines_->IsDead(side)) continue;
      nodes_.at(side).reset();
      const bool restored = strike_.fault == Fault::kPowerLossAndRestore && side != strike_.side;
      machines_->Revive(side, restored ? std::optional(setting_.images.at(side)) : std::nullopt);
    }
    StartBoth();
    // The first job may meet a connection that the fault broke.
    for (bool drained = false; !drained;) {
      const Job job =
          Submit({{Kind::kOtSend, kHighMark}, {Kind::kOtReceive, kHighMark}, {Kind::kBitTriples, kHighMark}});
      Await([&] { return (drained = Succeeded(job)) || job[0]->failed() || job[1]->failed(); });
    }
    AwaitRest();
  }

  void StartBoth() {
    for (const std::size_t side : {1, 0}) {
      try {
        if (!nodes_.at(side)) nodes_.at(side).emplace(setting_.tls.at(side), setting_.configs.at(side));
      } catch (const SystemError&) {
        if (strike_.fault != Fault::kFullDisk || !machines_->struck()) throw;
      }
    }
  }

  void AwaitRest() {
    Await([&] { return AtRest(); });
  }

  void StopBoth() {
    for (auto& node : nodes_) node.reset();
  }

 private:
  static constexpr std::uint32_t kRounds = 4;
  using Job = std::array<std::shared_ptr<TakingWork>, 2>;

  static bool Succeeded(const Job& job) { return job[0]->succeeded() && job[1]->succeeded(); }

  void Await(const std::function<bool()>& condition) {
    for (const auto deadline = Clock::now() + 60s; !condition();
         std::this_thread::sleep_for(std::chrono::microseconds(200))) {
      if (Clock::now() > deadline) throw InternalError("the schedule hangs: {}", Situation());
    }
  }

  std::string Situation() {
    std::string text = fmt::format("step {}, struck {}, {} jobs", strike_.step, machines_->struck(), jobs_);
    for (const Kind kind : kTakenKinds) {
      for (const std::size_t side : {0, 1}) {
        const PoolStatus pool = nodes_.at(side).value().pools().Status(side == 0 ? kind : Describe(kind).counterpart);
        text += fmt::format("; side {} has {} {}, refilling {} {}", side, pool.available, Describe(pool.kind).name,
                            pool.refilling, pool.problem);
      }
    }
    return text;
  }

  // The demands are the leader's.
  Job Submit(std::vector<Demand> demands) {
    const std::string id = std::to_string(jobs_++);
    Job job;
    for (Demand& demand : demands) demand.options.ot = setting_.configs[0].peers.at("peer").pools.generators.ot;
    for (const std::size_t side : {1, 0}) {
      for (Demand& demand : demands) demand.kind = Describe(demand.kind).counterpart;
      job.at(side) =
          std::make_shared<TakingWork>(id, demands, [this, side](const std::string& place, Correlations block) {
            if (!machines_->IsDead(side)) auditor_.Report(side, place, std::move(block));
          });
      if (nodes_.at(side)) nodes_.at(side)->Submit(job.at(side));
    }
    return job;
  }

  void Rekey(std::size_t side) {
    try {
      nodes_.at(side)->pools().Rekey();
    } catch (const SystemError&) {
      if (strike_.fault != Fault::kFullDisk) throw;
    }
  }

  // Every pool is above its low mark. The follower may count a range whose order was lost with its lane.
  bool AtRest() {
    return std::ranges::all_of(kTakenKinds, [&](Kind kind) {
      const PoolStatus ours = nodes_[0]->pools().Status(kind);
      const PoolStatus theirs = nodes_[1]->pools().Status(Describe(kind).counterpart);
      return ours.available > ours.marks.low && theirs.available >= ours.available && !ours.refilling &&
             !theirs.refilling;
    });
  }

  const Setting& setting_;
  const Machines::Strike strike_;
  std::optional<Machines> machines_;
  Auditor auditor_;
  std::size_t jobs_ = 0;
  std::array<std::optional<PoolNode>, 2> nodes_;
};

class Faults : public testing::TestWithParam<std::tuple<Fault, std::size_t>> {
 protected:
  Faults() {
    Schedule first(setting_, {Fault::kKill, 0, kNoStep});
    first.StartBoth();
    first.AwaitRest();
    first.StopBoth();
    for (const std::size_t side : {0, 1}) setting_.images.at(side) = ReadImage(setting_.configs.at(side).state_dir);
  }

  // Nothing if the schedule ended before that step.
  std::optional<Auditor::Counts> RunOnce(const Machines::Strike& strike, std::uint64_t seed, bool syncs_work = true) {
    Schedule schedule(setting_, strike);
    if (!syncs_work) schedule.machines().IgnoreSyncs();
    schedule.Play(seed, seed % 4 == 0);
    if (!schedule.machines().struck()) return std::nullopt;
    schedule.RecoverAndDrain();
    schedule.StopBoth();
    for (const Config& config : setting_.configs) ExpectOnlyListedFiles(config.state_dir);
    return schedule.auditor().counts();
  }

  static void ExpectOnlyListedFiles(const Path& state) {
    Database database(state / "duet.db", Database::Access::kRead);
    for (const auto& [name, bytes] : ReadImage(state / "pools" / "peer")) {
      EXPECT_EQ(database.Number("SELECT count(*) FROM blocks WHERE lower(hex(id)) = ?", name.native()), 1) << name;
    }
  }

  Setting setting_;
};

std::string NameOf(const testing::TestParamInfo<Faults::ParamType>& info) {
  constexpr std::array kNames = {"Kill",    "PowerLoss",     "PowerLossOnBoth", "PowerLossAndRestore",
                                 "CutLink", "CutConnection", "FullDisk"};
  const auto [fault, side] = info.param;
  return fmt::format("{}AtThe{}", kNames.at(static_cast<std::size_t>(fault)), side == 0 ? "Leader" : "Follower");
}

INSTANTIATE_TEST_SUITE_P(Every, Faults,
                         testing::Combine(testing::Values(Fault::kKill, Fault::kPowerLoss, Fault::kPowerLossOnBoth,
                                                          Fault::kPowerLossAndRestore, Fault::kCutLink,
                                                          Fault::kCutConnection, Fault::kFullDisk),
                                          testing::Values(0, 1)),
                         NameOf);

TEST_P(Faults, AtNoStepIsAnItemReusedOrMismatched) {
  const auto [fault, side] = GetParam();
  const char* wanted = secure_getenv("DUET_FAULT_SEEDS");
  const std::uint64_t seeds = ParseUnsigned(wanted != nullptr ? wanted : "").value_or(1);
  const std::uint64_t first_seed = 3 * static_cast<std::uint64_t>(fault) + side;
  const std::uint64_t stride = wanted != nullptr ? 1 : 3;
  std::uint64_t schedules = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    for (std::uint64_t step = static_cast<std::uint64_t>(fault) % stride;; step += stride, ++schedules) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      const std::optional<Auditor::Counts> counts = RunOnce({fault, side, step}, seed);
      if (!counts) break;
      ASSERT_EQ(counts->reused, 0U);
      ASSERT_EQ(counts->mismatched, 0U);
      ASSERT_GE(counts->matched, 3U);
    }
  }
  EXPECT_GE(schedules, 80 * seeds / stride);
  fmt::print("{} schedules\n", schedules);
}

// A Ferret that one side continued, or continued twice, would give items that are mismatched or reused. These schedules
// are slower, so the usual run strikes at fewer of their steps.
TEST_P(Faults, NorWithFerret) {
  const auto [fault, side] = GetParam();
  for (Config& config : setting_.configs) config.peers.at("peer").pools.generators.ot = OtSource::kFerret;
  const std::uint64_t seed = 3 * static_cast<std::uint64_t>(fault) + side;
  const std::uint64_t stride = secure_getenv("DUET_FAULT_SEEDS") != nullptr ? 1 : 17;
  std::uint64_t step = seed % stride;
  for (; const std::optional<Auditor::Counts> counts = RunOnce({fault, side, step}, seed); step += stride) {
    ASSERT_EQ(counts->reused, 0U) << step;
    ASSERT_EQ(counts->mismatched, 0U) << step;
    ASSERT_GE(counts->matched, 3U) << step;
  }
  EXPECT_GE(step, 80U);
}

TEST_F(Faults, TheAuditorSeesReuseWhenSyncsDoNothing) {
  std::size_t reused = 0;
  for (std::uint64_t step = 0; reused == 0; ++step) {
    reused = RunOnce({Fault::kPowerLossOnBoth, 0, step}, 1, false).value().reused;
  }
  EXPECT_GT(reused, 0U);
}

}  // namespace
}  // namespace duet
