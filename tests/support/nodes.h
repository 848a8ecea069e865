// Daemons without their API, in this process, on loopback: real TLS and real SQLite.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <thread>

#include "daemon/jobs/node.h"
#include "daemon/system/socket.h"
#include "tests/support/circuits.h"
#include "tests/support/programs.h"

namespace duet {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = testing::TempDir() + "duet-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw SystemError("cannot make a temporary folder");
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
};

inline bool Eventually(const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + 30s; Clock::now() < deadline; std::this_thread::sleep_for(2ms)) {
    if (condition()) return true;
  }
  return false;
}

// A loopback address of its own, so that tests that run at once do not meet.
inline Address UnusedAddress() {
  const auto octet = [] { return 1 + Random<std::uint8_t>() % 254; };
  return {fmt::format("127.{}.{}.{}", octet(), octet(), octet()),
          static_cast<std::uint16_t>(10000 + Random<std::uint16_t>() % 10000)};
}

// The leader's first.
inline std::array<Identity, 2> TwoIdentities() {
  std::array identities = {Identity::Generate(), Identity::Generate()};
  std::ranges::sort(identities, {}, &Identity::fingerprint);
  return identities;
}

// Of an ended job: "CODE: message", or "SUCCEEDED".
inline std::string EndOf(const std::shared_ptr<Job>& job) {
  const JobRecord record = job->AwaitEnd(60s).record;
  return record.error ? fmt::format("{}: {}", CodeName(record.error->code()), record.error->what())
                      : std::string(StateName(record.state));
}

inline bool Reaches(const std::shared_ptr<Job>& job, JobState state) {
  return Eventually([&] { return job->view().record.state == state; });
}

inline Submission SubmissionOf(const std::string& id, const SharedProgram& circuit, Party party, const Column& input) {
  Values inputs(2);
  inputs[IndexOf(party)] = input;
  return {id, circuit, circuit->signature(), party, ResolveMethod("", "yao", ""), std::make_shared<Values>(inputs)};
}

inline Submission HalfOf(const std::string& id, const SharedProgram& program, Party party, const Texts& inputs,
                         const std::string& security = "") {
  return {id,
          program,
          program->signature(),
          party,
          ResolveMethod(security, "", ""),
          std::make_shared<Values>(InputsOf(*program, inputs, party))};
}

// With a node that has that source of OTs.
inline Choice ChoiceOf(const Submission& ours, const Submission& theirs, OtSource source = OtSource::kAlsz,
                       OtChecks checks = OtChecks::kOn) {
  CircuitCache circuits;
  Agreed agreed = Agree(ours, TermsOf(ours), TermsOf(theirs));
  agreed.network.generators.ot = source;
  agreed.network.checks = checks;
  return PlanJob(ours, agreed, circuits);
}

// Side 0 leads, dials and plays party 0. Each calls the other "peer". Their pools stay empty. Change the
// configurations, then Start.
class TwoNodes : public testing::Test {
 protected:
  TwoNodes() {
    for (const std::size_t side : {0, 1}) {
      Config& config = configs_.at(side);
      config.state_dir = folder_.path() / fmt::format("state{}", side);
      config.identity = folder_.path() / fmt::format("identity{}", side);
      config.link.listen = UnusedAddress();
      config.link.lanes = 4;  // Whatever the cores.
      config.limits.shutdown_grace = 1ms;
      config.peers["peer"] = {"peer", std::nullopt, {identities_.at(1 - side).fingerprint()}};
      for (const KindInfo& kind : Kinds()) PeerOf(side).pools.marks[kind.kind] = Marks{};
      config.limits.free_disk = 0;
      identities_.at(side).Save(config.identity);
    }
    PeerOf(0).address = configs_[1].link.listen;
  }

  PeerConfig& PeerOf(std::size_t side) { return configs_.at(side).peers.at("peer"); }
  Node& NodeOf(std::size_t side) { return *nodes_.at(side); }
  PeerStatus StatusOf(std::size_t side) { return NodeOf(side).Peers().at(0); }
  std::shared_ptr<Pools> PoolsOf(std::size_t side) { return NodeOf(side).PoolsOf("peer"); }
  std::uint64_t Level(std::size_t side, Kind kind) { return PoolsOf(side)->Status(kind).available; }
  bool IsUp(std::size_t side) { return StatusOf(side).link.has_value(); }

  void Start(std::size_t side) { nodes_.at(side) = std::make_unique<Node>(configs_.at(side)); }
  void Stop(std::size_t side) { nodes_.at(side).reset(); }
  void AwaitUp() {
    ASSERT_TRUE(Eventually([&] { return IsUp(0) && IsUp(1); }));
  }
  void Start() {
    Start(1);
    Start(0);
    AwaitUp();
  }

  Submission Half(std::size_t side, const std::string& id, std::size_t rows = 1) const {
    return SubmissionOf(id, comparison_, static_cast<Party>(side), InputOf(side, id, rows));
  }
  std::shared_ptr<Job> Submit(std::size_t side, Submission submission) {
    return NodeOf(side).Submit("peer", std::move(submission));
  }
  std::array<std::shared_ptr<Job>, 2> SubmitBoth(const std::string& id, std::size_t rows = 1) {
    return {Submit(0, Half(0, id, rows)), Submit(1, Half(1, id, rows))};
  }

  // Fifteen billion AND gates: it ends only when it is stopped.
  std::array<std::shared_ptr<Job>, 2> SubmitEndless(const std::string& id) {
    const SharedProgram circuit = ProgramOf(Comparison(256, true));
    return {Submit(0, SubmissionOf(id, circuit, Party::k0, Column(256, false, 1))),
            Submit(1, SubmissionOf(id, circuit, Party::k1, Column(256, true, 600'000)))};
  }

  void ExpectRight(const std::array<std::shared_ptr<Job>, 2>& jobs, std::size_t rows = 1) const {
    const std::string id = jobs[0]->view().record.key.id;
    const Values expected = EvaluateWireByWire(Comparison(64), {InputOf(0, id, rows), InputOf(1, id, rows)});
    for (const auto& job : jobs) {
      ASSERT_EQ(EndOf(job), "SUCCEEDED");
      EXPECT_TRUE(job->view().result->outputs.at(0).value == *expected[0]) << id;
    }
  }

  TemporaryFolder folder_;
  std::array<Identity, 2> identities_ = TwoIdentities();
  std::array<Config, 2> configs_;
  SharedProgram comparison_ = ProgramOf(Comparison(64));

 private:
  static Column InputOf(std::size_t side, const std::string& id, std::size_t rows) {
    Dice dice(std::hash<std::string>()(id) + side);
    std::vector<std::uint64_t> values(rows);
    std::ranges::generate(values, std::ref(dice));
    return ColumnOf(64, true, values);
  }

  std::array<std::unique_ptr<Node>, 2> nodes_;
};

}  // namespace duet
