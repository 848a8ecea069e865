// An input is a script, which a broken peer plays to a real node over TLS on loopback, as its leader or its follower.
// The node lives from one input to the next. After each it must take a new connection and end its job, and now and then
// it must run two jobs with an honest daemon that has the same key, one of them from its standing offer.
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

#include "daemon/telemetry/log.h"
#include "tests/fuzz/broken_peer.h"
#include "tests/support/nodes.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

constexpr std::uint64_t kInputsPerHonestJob = 100;

// The peer's half of a job, and then the node's.
using Halves = std::array<Submission, 2>;

Halves HalvesOf(const SharedProgram& program, std::string_view protocol, const std::array<Texts, 2>& inputs) {
  const auto half = [&](Party party) {
    Submission submission = SubmissionOf("", program, party, Column(0, false));
    submission.method = ResolveMethod("", protocol, "");
    submission.inputs = std::make_shared<Values>(InputsOf(*program, inputs.at(IndexOf(party)), party));
    return submission;
  };
  return {half(Party::k0), half(Party::k1)};
}

std::vector<Halves> FuzzedJobs() {
  const SharedProgram product = ProgramOf("input a.x: u8[n]\ninput b.y: u8\noutput z = sum(a.x * b.y) to a, b");
  const SharedProgram mixed = ProgramOf(
      "input a.x: u4[n]\ninput b.y: u4[n]\ninput a.more: u4[m]\ninput public.k: u4\ninput public.list: u4[2]\n"
      "output p = max(concat(a.x ^ b.y, a.more, public.list)) to a\noutput q = a.more[1 : m] < b.y[0] + public.k to b");
  const std::array<Texts, 2> factors = {Texts{{"x", "[1,2,3]"}}, Texts{{"y", "4"}}};
  std::vector<Halves> jobs = {HalvesOf(product, "gmw", factors), HalvesOf(product, "additive", factors),
                              HalvesOf(product, "spdz", factors),
                              HalvesOf(ProgramOf(Comparison(8)), "yao", {Texts{{"in0", "[1,2]"}}, Texts{{"in1", "3"}}}),
                              HalvesOf(mixed, "auto",
                                       {Texts{{"x", "[1,2]"}, {"more", "[3,4,5]"}, {"k", "1"}, {"list", "[6,7]"}},
                                        Texts{{"y", "[8,9]"}, {"k", "1"}, {"list", "[6,7]"}}})};
  jobs.back()[1].max_rows = 1000;
  return jobs;
}

// The node's offer leaves `k` and `list` free, and bounds `n`.
constexpr std::string_view kOfferedProgram = R"(parties a, b
input public.fixed: u4
input public.k: u4
input public.list: u12[m]
input a.x: u4[n]
input b.y: u4
output z = sum(a.x >> public.k) - b.y + public.fixed + (max(public.list) as u4) to a)";
constexpr std::uint64_t kMostRowsOffered = 4;

Halves OfferedJob(std::string_view protocol) {
  const auto program = std::make_shared<const Program>(ProgramSource{"p.duet", std::string(kOfferedProgram)});
  return HalvesOf(program, protocol,
                  {Texts{{"fixed", "2"}, {"k", "1"}, {"list", "[1,3]"}, {"x", "[4,8]"}},
                   Texts{{"fixed", "2"}, {"k", "1"}, {"list", "[1,3]"}, {"y", "4"}}});
}

Offer FuzzedOffer() {
  Offer offer{.job = OfferedJob("gmw")[1], .unlimited = true, .protocol = "gmw"};
  const auto inputs = std::make_shared<Values>(*offer.job.inputs);
  inputs->at(1) = inputs->at(2) = std::nullopt;
  offer.job.inputs = inputs;
  offer.max_lengths[offer.job.signature.inputs.at(3).length] = kMostRowsOffered;
  return offer;
}

// With a higher fingerprint, so that the node leads it.
Identity FollowerOf(const Identity& node) {
  for (;;) {
    if (Identity key = Identity::Generate(); key.fingerprint() > node.fingerprint()) return key;
  }
}

template <typename Message>
ScriptStep StepOf(Move move, const std::string& text) {
  Message message;
  Require(google::protobuf::TextFormat::ParseFromString(text, &message), "a seed is well formed");
  return {move, StableBytes(message)};
}

ScriptStep HelloStep(const std::string& text) {
  return StepOf<wire::Hello>(Move::kHello, fmt::format("link_version: {} {}", kLinkVersion, text));
}
ScriptStep ControlStep(const std::string& text) { return StepOf<wire::Control>(Move::kControl, text); }
ScriptStep OrderStep(const std::string& text) { return StepOf<wire::Order>(Move::kOrder, "epoch: '$epoch' " + text); }
ScriptStep HoldingsStep(const std::string& text) { return StepOf<wire::Holdings>(Move::kHoldings, text); }
ScriptStep AnswerStep(const std::string& text) { return StepOf<wire::Answer>(Move::kAnswer, text); }
ScriptStep ByteStep(Move move, std::size_t byte) { return {move, {static_cast<char>(byte)}}; }
ScriptStep SubmitStep(std::size_t job) { return ByteStep(Move::kSubmit, job); }

ScriptStep AnnounceStep(const wire::Terms& terms) {
  return ControlStep(
      fmt::format("announcement {{ job_id: '$job' submission: 'ours' terms {{ {} }} }}", terms.DebugString()));
}

ScriptStep RefillStep(Kind kind) {
  wire::RefillOrder refill;
  refill.set_kind(std::string(Describe(kind).name));
  refill.set_units(4);
  refill.set_generator_options(EncodeGeneratorOptions({.ot = OtSource::kSoftSpoken}));
  return OrderStep(fmt::format("refill {{ {} }}", refill.DebugString()));
}

ScriptStep JobStep(const std::string& ranges = "") {
  return OrderStep(
      "job { job_id: '$job' leader_submission: 'ours' follower_submission: '$submission' plan_hash: '$plan' } " +
      ranges);
}

std::vector<Script> LinkSeeds(const std::vector<Halves>& jobs) {
  const ScriptStep reconcile = OrderStep("reconcile {}");
  const ScriptStep refill = RefillStep(Kind::kBitTriples);
  const ScriptStep announce = AnnounceStep(TermsOf(jobs[0][0]));
  const ScriptStep pooled = JobStep("ranges { block: '$block0' first: 1 units: 1 }");
  const ScriptStep ending =
      ControlStep("ending { job_id: '$job' submission: 'ours' code: 'CANCELLED' compared_with: '$submission' }");
  wire::Terms many_rows = TermsOf(jobs[0][0]);
  many_rows.set_lengths(0, 50'000);
  wire::Control heartbeat;
  heartbeat.mutable_heartbeat();

  std::vector<Script> seeds = {
      {HelloStep("lanes: 3 release: '1'"), HelloStep("session_id: '$connection' lane: 1"), reconcile},
      {{Move::kControlBytes, Frame(heartbeat)}, {Move::kLaneBytes, Frame(heartbeat)}, {Move::kControlBytes, "\1"}},
      {announce, SubmitStep(0), ending, announce, {Move::kSubmit, ""}, ControlStep("goodbye { reason: 'done' }")},
      {SubmitStep(0), ControlStep("spent { job_id: '$job' submission: '$submission' state: 'SUCCEEDED' }")},
      {reconcile, ControlStep("pool_demand { pools { kind: 'ot-send' low: 1 high: 999 fill: 5 } disk_bytes: 999999 }"),
       RefillStep(Kind::kOtReceive), ControlStep("block_dropped { block: '$block0' damaged: true }"),
       ControlStep("epoch_ended { epoch: '$epoch' }"), refill},
      {reconcile, refill, refill, HelloStep(""), HoldingsStep("blocks { id: '$block1' } more: true"),
       HoldingsStep("epoch: '$epoch' blocks { id: '$block0' used: 1 }"), reconcile, SubmitStep(0), announce, pooled},
      {reconcile, refill, SubmitStep(0), announce, pooled, ending, SubmitStep(0), announce, pooled},
      {reconcile, SubmitStep(0), AnnounceStep(many_rows), JobStep(),
       OrderStep("block { job_task_id: '$task' block: 1 }")},
      {reconcile, SubmitStep(0), AnnounceStep(many_rows), JobStep(),
       OrderStep("seat { job_task_id: '$task' seat: 1 }")}};
  const auto add = [&](const Script& script) { seeds.push_back(script); };
  add({SubmitStep(0), ControlStep("inquiry { job_id: '$job' number: 1 }"),
       ControlStep("queued_job { job_id: '$job' reason: 1 }"),
       ControlStep("heartbeat { received: 1 lanes { sent: 9 lost_connection: 1 computes: true } }")});
  add({ControlStep("inquiry_answer { number: 1 }"), ControlStep("index_news { program_digest: 'none' }"),
       ControlStep("index_piece { digest: '$connection' content: 'x' }"),
       ControlStep("index_holding { digest: '$connection' }"),
       ControlStep("index_request { digest: '$connection' pieces: 1 }")});
  add({SubmitStep(0), ControlStep("chosen {}"), ControlStep("heartbeat {}"),
       ControlStep("refusal { job_id: '$job' submission: '$submission' reason: 'no' }")});

  const ScriptStep garbage = {Move::kLaneBytes, std::string(64, '\1')};
  const ScriptStep ask = AnnounceStep(TermsOf(OfferedJob("gmw")[0]));
  wire::Terms too_long = TermsOf(OfferedJob(kAuto)[0]);
  too_long.set_lengths(1, kMostRowsOffered + 2);
  add({ask, ending, ask});
  add({AnnounceStep(too_long), ask});
  add({reconcile, refill, ask, pooled, garbage});
  add({reconcile, AnnounceStep(TermsOf(OfferedJob(kAuto)[0])), JobStep(), garbage});

  const ScriptStep second_key = ByteStep(Move::kKey, 1);
  const ScriptStep redial = HelloStep("");
  const ScriptStep prove = ControlStep(
      "identities { proofs { public_key: '$key0' signature: '$proof0' } "
      "proofs { public_key: '$key1' signature: '$proof1' } pins: '$fingerprint' }");
  add({prove, ByteStep(Move::kPin, 1), second_key, reconcile, ControlStep("identities {}")});
  add({second_key, redial, prove, ByteStep(Move::kPin, 0), ByteStep(Move::kKey, 0),
       HelloStep("session_id: '$connection'")});

  const ScriptStep accept = AnswerStep("accepted: true nonce: 'ours'");
  add({second_key, redial, accept, SubmitStep(0), announce, AnswerStep(""), accept, garbage});
  add({second_key, redial, accept, SubmitStep(0), AnnounceStep(many_rows), accept, accept});
  add({second_key, redial, HoldingsStep("epoch: '$epoch' blocks { id: '$block0' }"), accept,
       ControlStep(fmt::format("pool_demand {{ pools {{ kind: '{}' fill: 999 }} disk_bytes: 999999 }}",
                               Describe(Kind::kBitTriples).name)),
       accept, ask, AnswerStep("accepted: true pooled: true"), garbage});

  for (const std::string_view code : {"DEADLINE_EXCEEDED", "PEER_TIMEOUT", "TERMS_MISMATCH", "REFUSED", "LINK_LOST"}) {
    seeds[2].push_back(ControlStep(fmt::format("ending {{ code: '{}' }}", code)));
  }
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Cost cost = ChoiceOf(jobs[index][0], jobs[index][1]).Price(Party::k0);
    seeds.push_back({SubmitStep(index), AnnounceStep(TermsOf(jobs[index][0]))});
    seeds.push_back({OrderStep(fmt::format("reconcile {{ domain: {} }}", static_cast<int>(cost.domain))),
                     RefillStep(cost.demands.at(0).kind), SubmitStep(index), AnnounceStep(TermsOf(jobs[index][0])),
                     JobStep("ranges { block: '$block0' units: 1 }"), garbage});
  }
  return seeds;
}

// Side 1 is the node that is fuzzed. Side 0 runs only for an honest job.
class LinkFuzzer final : public Fuzzer, private TwoNodes {
 public:
  LinkFuzzer() {
    GTEST_FLAG_SET(break_on_failure, true);
    SetLogLevel("error");
    for (const Script& script : LinkSeeds(jobs_)) seeds_.push_back(EncodeScript(script));
    // The broken peer sends no heartbeats, and must be the one to notice a silence.
    configs_[1].link.peer_timeout = configs_[1].link.stall_timeout = 2 * kFuzzPatience;
    PeerOf(1).network.generators.ot = OtSource::kAlsz;
    PeerOf(1).fingerprints.push_back(keys_[1].fingerprint());
    Start(1);
    NodeOf(1).programs().Add({"p.duet", std::string(kOfferedProgram)});
    NodeOf(1).PutOffer("peer", offer_, ClientConfig::Local());
    RunHonestJob();
    peer_.CatchUp();
  }

  const std::vector<std::string>& seeds() const override { return seeds_; }

  void Mutate(std::string& input, Dice& dice) const override {
    Script script = DecodeScript(input);
    mutator_.Mutate(script, dice);
    input = EncodeScript(script);
  }

  // It starts on the new connection that ended the one before.
  bool Run(const std::string& input) override {
    NameJob();
    const Script script = DecodeScript(input);
    for (const ScriptStep& step : script) Survive([&] { Play(step, &step == &script.back()); });
    peer_.Forget();
    EndJob();
    if (PeerOf(1).fingerprints.size() < keys_.size()) Pin(KeySet().set());
    if (++inputs_ % kInputsPerHonestJob == 0) RunHonestJob();
    peer_.CatchUp();
    return true;
  }

 private:
  void TestBody() override {}

  void RunHonestJob() {
    Start(0);
    ExpectRight(SubmitBoth(fmt::format("honest-{}", inputs_)));
    Submission asked = OfferedJob(kAuto)[0];
    asked.id = fmt::format("asked-{}", inputs_);
    const JobView answered = Submit(0, asked)->AwaitEnd(kFuzzPatience);
    Require(answered.result && answered.result->outputs.at(0).value.Text(0) == "7", "the offer answers an honest job");
    Stop(0);
  }

  void Survive(const std::function<void()>& action) {
    const Clock::time_point start = Clock::now();
    if (Passes({Code::kLinkLost, Code::kRefused}, action)) return;
    Require(Clock::now() - start < kFuzzPatience, "the node answers or hangs up");
    peer_.HangUp();
    announced_.reset();
  }

  void Play(const ScriptStep& step, bool last) {
    const std::size_t choice = step.body.empty() ? 0 : AsBytes(step.body)[0];
    switch (step.move) {
      case Move::kHello:
        announced_.reset();
        return peer_.Greet(step.body);
      case Move::kControl:
        return Tell(step.body);
      case Move::kOrder:
      case Move::kAnswer:
        return peer_.leads() ? Order(step.body) : Answer(step.body);
      case Move::kKey:
        return peer_.UseKey(choice % keys_.size());
      case Move::kPin:
        Pin(1 + choice % 3);
        return peer_.CatchUp();
      case Move::kHoldings:
        return peer_.Hold(step.body);
      case Move::kControlBytes:
        return peer_.TellBytes(step.body, last);
      case Move::kLaneBytes:
        return peer_.SendOnLane(step.body);
      default:
        EndJob();
        if (!step.body.empty()) SubmitJob(jobs_[choice % jobs_.size()][1]);
        peer_.CatchUp();
    }
  }

  void Pin(KeySet pinned) {
    PeerOf(1).fingerprints.clear();
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      if (pinned[key]) PeerOf(1).fingerprints.push_back(keys_.at(key).fingerprint());
    }
    NodeOf(1).Reload(configs_[1]);
    peer_.NotePins(pinned);
  }

  void Tell(const std::string& body) {
    const std::string heard_before = peer_.heard().submission();
    const wire::Control message = peer_.Tell(body);
    const wire::Announcement& told = message.announcement();
    if (told.job_id() == id_) announced_ = told;
    if (message.ending().job_id() == id_) announced_.reset();
    const wire::Announcement& heard = peer_.heard();
    if (heard.submission() != heard_before && heard.job_id() == told.job_id() && !heard.answers().empty())
      NoteAnswered(told);
  }

  void NoteAnswered(const wire::Announcement& question) {
    const wire::Terms offered = TermsOf(offer_.job);
    const wire::Terms& asked = question.terms();
    Require(question.answers().empty(), "no offer answers an answer");
    Require(asked.program_digest() == offered.program_digest() && asked.party() == 0 &&
                asked.owners() == offered.owners() && asked.audiences() == offered.audiences() &&
                asked.public_inputs(0) == offered.public_inputs(0) &&
                asked.lengths(offer_.max_lengths.begin()->first) <= kMostRowsOffered + 1,
            "an offer answers only within its bounds");
    ++tally()["answers from the offer"];
    if (question.job_id() != id_) return;
    submitted_ = Complete(offer_, offered, asked).first;
    job_ = NodeOf(1).FindJob({"peer", id_}, ClientConfig::Local());
  }

  // Returns whether the node's job is queued, once the node has planned what the two sides agree on.
  bool AwaitPlan() {
    if (!job_ || !announced_ || !announced_->answers().empty()) return false;
    if (job_->view().record.state > JobState::kQueued || peer_.heard().job_id() != id_) return false;
    const auto plan = [&] {
      const Agreed agreed = Agree(*submitted_, peer_.heard().terms(), announced_->terms());
      peer_.placeholders()["$plan"] = PlanHash(PlanJob(*submitted_, agreed, circuits_));
    };
    if (!Passes({Code::kBadInput, Code::kTermsMismatch, Code::kPeerMisbehaved, Code::kRefused}, plan)) return false;
    const Clock::time_point deadline = Clock::now() + kFuzzPatience;
    while (job_->AwaitChange(JobState::kWaiting, 20ms).record.state == JobState::kWaiting) {
      peer_.CatchUp();  // The node may have hung up.
      Require(Clock::now() < deadline, "a job on which both sides agree is planned");
    }
    return job_->view().record.state == JobState::kQueued;
  }

  void Order(const std::string& body) {
    wire::Order order;
    FillIn(body, peer_.placeholders(), order);
    const bool is_for_job = order.job().job_id() == id_ && job_;
    // Without a plan, the node would wait a second for one.
    if (is_for_job && !AwaitPlan() && job_->view().record.state == JobState::kWaiting) return;
    peer_.Order(body);
  }

  // Other keys than the semi-honest ones may have to wait, after cheating.
  void Answer(const std::string& body) {
    const bool is_queued = AwaitPlan();
    peer_.Answer(body, [&] {
      if (!is_queued) return false;
      const JobRecord record = job_->view().record;
      return record.state == JobState::kQueued && record.security == SecurityName(Security::kSemiHonest);
    });
  }

  void NameJob() {
    peer_.placeholders()["$job"] = id_ = fmt::format("job-{}", ++ids_);
    announced_.reset();
  }

  void SubmitJob(const Submission& half) {
    submitted_ = half;
    submitted_->id = id_;
    Passes({Code::kIdInUse}, [&] { job_ = Submit(1, *submitted_); });  // The offer may have taken the id.
  }

  void EndJob() {
    if (!job_) return;
    NodeOf(1).CancelJob({"peer", id_}, ClientConfig::Local());
    const JobRecord record = std::exchange(job_, nullptr)->AwaitEnd(kFuzzPatience).record;
    Require(HasEnded(record.state), "a job that is cancelled ends");
    Require(!record.error || record.error->code() != Code::kInternal, "no job fails with INTERNAL");
    announced_.reset();  // The node forgets it with the job that it agreed with.
    if (!record.started) return;
    ++tally()[record.offer.empty() ? "submitted jobs started" : "offered jobs started"];
    NameJob();
  }

  const google::protobuf::LogSilencer silencer_;  // It would report each string that is not UTF-8.
  const std::vector<Halves> jobs_ = FuzzedJobs();
  const ScriptMutator mutator_{LinkSeeds(jobs_)};
  std::vector<std::string> seeds_;
  const Offer offer_ = FuzzedOffer();
  const std::array<Identity, 2> keys_ = {identities_[0], FollowerOf(identities_[1])};
  BrokenPeer peer_{keys_, PeerOf(0), "honest-0", tally()};
  CircuitCache circuits_;
  std::uint64_t inputs_ = 0;
  std::uint64_t ids_ = 0;

  // Of the node's job.
  std::string id_;
  std::optional<Submission> submitted_;
  std::shared_ptr<Job> job_;
  std::optional<wire::Announcement> announced_;  // By the peer, on this connection.
};

}  // namespace

std::unique_ptr<Fuzzer> MakeLinkFuzzer() { return std::make_unique<LinkFuzzer>(); }

}  // namespace duet
