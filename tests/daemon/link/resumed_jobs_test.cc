// Real jobs in each protocol, with a cut or a stall at one send after another. The usual run strikes at some of the
// sends, and with DUET_FAULT_SEEDS set at all of them.
#include <gmock/gmock.h>

#include "daemon/telemetry/log.h"
#include "tests/support/machines.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

constexpr Machines::Strike kNoStrike{Fault::kCutLink, 0, ~std::uint64_t{0}};

struct Way {
  std::string name;
  std::string security;
  std::string protocol;
};

class ResumedJobs : public TwoNodes, public testing::WithParamInterface<Way> {
 protected:
  void SetUp() override {
    SetLogLevel(secure_getenv("DUET_FAULT_LOG") != nullptr ? "debug" : "error");
    for (Config& config : configs_) {
      std::filesystem::create_directories(config.state_dir);
      config.link.lanes = 2;
      config.link.peer_timeout = 700ms;
      config.peers.at("peer").network.generators.ot = OtSource::kSoftSpoken;  // Its bytes are the same in every job.
    }
    machines_.emplace(std::array{configs_[0].state_dir, configs_[1].state_dir}, configs_[1].link.listen->port,
                      kNoStrike);
    machines_->StrikeAgain(kNoStrike);
    Start();
  }

  void TearDown() override {
    Stop(0);
    Stop(1);
  }

  // Returns the bytes of the job at side 0.
  std::uint64_t RunAndCheck() {
    const std::uint64_t x = Roll(dice_, 200);
    const std::uint64_t y = Roll(dice_, 200);
    const bool intersects = GetParam().protocol == "intersection";
    const std::array<Texts, 2> inputs = {Texts{{"x", fmt::format("[{}, 250, 251]", x)}},
                                         Texts{{"y", fmt::format("[{}, 251, 252]", y)}}};
    const std::string id = std::to_string(jobs_++);
    std::array<std::shared_ptr<Job>, 2> jobs;
    for (const std::size_t side : {0, 1}) {
      Submission half = HalfOf(id, intersects ? intersection_ : products_, static_cast<Party>(side), inputs.at(side));
      half.method = ResolveMethod(GetParam().security, GetParam().protocol, "");
      jobs.at(side) = Submit(side, std::move(half));
    }
    for (const auto& job : jobs) EXPECT_EQ(EndOf(job), "SUCCEEDED");
    const JobView first = jobs[0]->view();
    if (!first.result) return 0;
    const Column& output = first.result->outputs.at(0).value;
    if (intersects) {
      EXPECT_THAT((std::array{output.Text(0), output.Text(1), output.Text(2)}),
                  testing::ElementsAre(x == y ? "true" : "false", "false", "true"));
    } else {
      const std::string right = std::to_string(x * y + 250 * 251 + 251 * 252);
      EXPECT_EQ(output.Text(0), right);
      const JobView second = jobs[1]->view();
      EXPECT_EQ(second.result ? second.result->outputs.at(0).value.Text(0) : "", right);
    }
    return first.record.stats.bytes_sent + first.record.stats.bytes_received;
  }

  std::vector<SharedEpoch> Epochs() {
    std::vector<SharedEpoch> epochs;
    for (const std::size_t side : {0, 1}) {
      for (const KeyDomain domain : kKeyDomains) epochs.push_back(PoolsOf(side)->keyring(domain).epoch());
    }
    return epochs;
  }

  // Equal bytes show that nothing was computed twice, and equal keys that no check failed or was left unfinished.
  void StrikeAtEach(const std::vector<Fault>& faults, std::uint64_t usual_strikes) {
    const std::uint64_t bytes = RunAndCheck();
    const std::vector<SharedEpoch> epochs = Epochs();
    const bool is_thorough = secure_getenv("DUET_FAULT_SEEDS") != nullptr;
    std::uint64_t strikes = 0;
    for (const std::size_t side : {0, 1}) {
      machines_->StrikeAgain(kNoStrike);
      RunAndCheck();
      const std::uint64_t sends = machines_->steps(side);
      const std::uint64_t stride = is_thorough ? 1 : DivideRoundingUp(sends, usual_strikes);
      for (std::uint64_t step = Roll(dice_, stride); step < sends && !HasFailure(); step += stride) {
        for (const Fault fault : faults) {
          SCOPED_TRACE(fmt::format("fault {} at send {} of side {}", static_cast<int>(fault), step, side));
          machines_->StrikeAgain({fault, side, step});
          EXPECT_EQ(RunAndCheck(), bytes);
          strikes += machines_->struck() ? 1 : 0;
        }
      }
    }
    EXPECT_GE(strikes, 2U);
    EXPECT_TRUE(Epochs() == epochs);
  }

 private:
  SharedProgram products_ =
      ProgramOf("input a.x: u8[n]\ninput b.y: u8[n]\noutput r = dot(a.x as u32, b.y as u32) to a, b");
  SharedProgram intersection_ = ProgramOf(
      "allow extra_keys\ninput a.x: u64[n]\ninput b.y: u64[m]\nlet found = lookup(a.x, b.y)\noutput found to a");
  std::optional<Machines> machines_;
  Dice dice_{std::hash<std::string>()(GetParam().name)};
  std::uint64_t jobs_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Every, ResumedJobs,
                         testing::Values(Way{"Yao", "", "yao"}, Way{"Gmw", "", "gmw"}, Way{"Additive", "", "additive"},
                                         Way{"Covert", "covert", "cut-and-choose"},
                                         Way{"CutAndChoose", "malicious", "cut-and-choose"},
                                         Way{"Authenticated", "malicious", "authenticated"},
                                         Way{"TinyOt", "malicious", "tinyot"}, Way{"Spdz", "malicious", "spdz"},
                                         Way{"Intersection", "malicious", "intersection"}),
                         [](const auto& test) { return test.param.name; });

TEST_P(ResumedJobs, OutliveCuts) { StrikeAtEach({Fault::kCutLink, Fault::kCutConnection}, 12); }

TEST_P(ResumedJobs, OutliveStalls) { StrikeAtEach({Fault::kStallLink, Fault::kStallConnection}, 2); }

using UnresumedJobs = TwoNodes;

TEST_F(UnresumedJobs, FailWithLinkLostWhereverTheCutComesAndNeverWithIdInUse) {
  SetLogLevel("error");
  for (Config& config : configs_) {
    std::filesystem::create_directories(config.state_dir);
    config.link.resume_timeout = 0ms;
  }
  Machines machines({configs_[0].state_dir, configs_[1].state_dir}, configs_[1].link.listen->port, kNoStrike);
  machines.StrikeAgain(kNoStrike);
  Start();
  std::vector<std::string> ends;
  // The follower's first sends are its announcement and its answer to the order.
  for (std::uint64_t round = 0; round < 8; ++round) {
    AwaitUp();
    machines.StrikeAgain({Fault::kCutLink, 1, round % 4});
    for (const auto& job : SubmitBoth(std::to_string(round))) ends.push_back(EndOf(job));
    machines.StrikeAgain(kNoStrike);
  }
  Stop(0);
  Stop(1);
  EXPECT_THAT(ends, testing::Each(testing::AnyOf("SUCCEEDED", testing::StartsWith("LINK_LOST"))));
  EXPECT_THAT(ends, testing::Contains(testing::HasSubstr("lost as peer started the job")));
}

}  // namespace
}  // namespace duet
