#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/scripted_leader.h"

namespace duet {
namespace {

using Agreement = TwoNodes;

TEST_F(Agreement, BothSidesAreToldWhichTermDiffersAndMayTryAgain) {
  Start();
  const std::vector<std::pair<std::string, std::function<void(Submission&)>>> changes = {
      {"'program'", [](Submission& half) { half.program = ProgramOf(Comparison(64, true)); }},
      {"'party'", [&](Submission& half) { half = Half(0, half.id); }},
      {"'owners'", [](Submission& half) { half.signature.inputs[0].owner = Party::k1; }},
      {"'reveal-to'", [](Submission& half) { half.signature.outputs[0].audience = Audience::kParty1; }},
      {"'security'", [](Submission& half) { half.method.security = Security::kCovert; }},
      {"'protocol'", [](Submission& half) { half.method.protocol = "gmw"; }},
      {"'garbling'", [](Submission& half) { half.method.garbling = "another"; }},
      {"'rows'", [&](Submission& half) { half = Half(1, half.id, 2); }},
  };
  for (const auto& [term, change] : changes) {
    Submission odd = Half(1, "job");
    change(odd);
    for (const auto& job : {Submit(0, Half(0, "job")), Submit(1, odd)})
      EXPECT_THAT(EndOf(job), IsError("TERMS_MISMATCH", term));
  }
  ExpectRight(SubmitBoth("job"));
}

TEST(Terms, AContextThatNamesPartsWidensTheKeysOfLookups) {
  const SharedProgram program = ProgramOf("input a.k: text; input b.t: text[1]; output r = lookup(a.k, b.t) to shares");
  const auto key_bits = [&](const std::string& context) {
    std::array halves = {HalfOf("job", program, Party::k0, {{"k", "x"}}),
                         HalfOf("job", program, Party::k1, {{"t", "[y]"}})};
    for (Submission& half : halves) half.context = context;
    return ChoiceOf(halves[0], halves[1]).plan.FedBits(Owner::kParty1);
  };
  for (const char* context : {"", "50", "spare parts, April", "18446744073709551615 parts, 1 pairs"})
    EXPECT_EQ(key_bits(context), 40U) << context;
  EXPECT_EQ(key_bits("50 parts, 3 pairs, 3 attempts, by ranges"), 46U);
  EXPECT_EQ(key_bits("100000 parts, 1 pairs"), 57U);
}

TEST_F(Agreement, ComparesPublicInputsAndSharedLengthsAndExchangesTheOthers) {
  Start();
  const SharedProgram program = ProgramOf(R"(
    input a.x: u8[n]; input b.y: u8[n]; input b.z: u8[m]; input public.k: u8 format decimal(1); input public.t: u8[2]
    require m > 0, "no z"
    output s = sum(a.x * b.y) + b.z[1] * to_units(public.k) + public.t[1] to a)");
  const Texts bobs = {{"y", "[3,4]"}, {"z", "[5,6,7]"}, {"k", "0.2"}, {"t", "[0,9]"}};
  const auto submit = [&](Texts changes, std::uint64_t max_rows = kMaxRows) {
    changes.insert(bobs.begin(), bobs.end());
    Submission alices = HalfOf("job", program, Party::k0, {{"x", "[1,2]"}, {"k", ".2"}, {"t", "[0,9]"}});
    alices.max_rows = max_rows;
    return std::array{Submit(0, alices), Submit(1, HalfOf("job", program, Party::k1, changes))};
  };
  for (const auto& job : submit({{"k", "0.3"}}))
    EXPECT_THAT(EndOf(job), testing::ContainsRegex("^TERMS_MISMATCH.*'public.k' differs: 0.[23] here"));
  for (const auto& job : submit({{"t", "[1,9]"}})) EXPECT_THAT(EndOf(job), IsError("TERMS_MISMATCH", "'public.t'"));
  for (const auto& job : submit({{"y", "[1]"}})) EXPECT_THAT(EndOf(job), IsError("TERMS_MISMATCH", "'length n'"));
  for (const auto& job : submit({}, 2)) EXPECT_THAT(EndOf(job), IsError("REFUSED", "rows"));
  // Whichever side plans first, each gets the program's own words.
  for (int round = 0; round < 10; ++round) {
    for (const auto& job : submit({{"z", "[]"}}))
      EXPECT_THAT(EndOf(job), IsError("REFUSED", "p.duet:4:5: the program refuses this job: no z"));
    for (const auto& job : submit({{"z", "[1]"}}))
      EXPECT_THAT(EndOf(job), IsError("BAD_INPUT", "index 1 is out of range"));
  }
  const auto jobs = submit({});
  for (const auto& job : jobs) ASSERT_EQ(EndOf(job), "SUCCEEDED");
  EXPECT_EQ(TextOf(jobs[0]->view().result->outputs.at(0).value), "32");
  EXPECT_THAT(jobs[1]->view().result->outputs, testing::IsEmpty());
}

TEST_F(Agreement, AJobThatIsSlowToPlanHoldsUpNoOtherAndCanBeCancelled) {
  Start();
  const SharedProgram slow = ProgramOf("input a.x: u1024; input b.y: u1024; output q = a.x / b.y to a");
  const std::array jobs = {Submit(0, HalfOf("slow", slow, Party::k0, {{"x", "1"}})),
                           Submit(1, HalfOf("slow", slow, Party::k1, {{"y", "1"}}))};
  ExpectRight(SubmitBoth("quick"));
  EXPECT_EQ(NodeOf(0).CancelJob({"peer", "slow"}, ClientConfig::Local())->view().record.started, std::nullopt);
  for (const auto& job : jobs) EXPECT_THAT(EndOf(job), testing::StartsWith("CANCELLED"));
}

TEST_F(Agreement, TheSameRequestIsTheSameJobAndAnotherIsRefused) {
  Start();
  const auto first = Submit(0, Half(0, "job"));
  Submission patient = Half(0, "job");
  patient.timeout = 100s;
  EXPECT_EQ(Submit(0, patient), first);
  Submission other = Half(0, "job");
  other.inputs = Half(0, "another job").inputs;
  EXPECT_THAT(ErrorOf([&] { Submit(0, other); }), IsError("ID_IN_USE", "other terms or inputs"));
  ExpectRight({first, Submit(1, Half(1, "job"))});
  EXPECT_EQ(Submit(0, Half(0, "job"))->view().record.started, first->view().record.started);
  EXPECT_THAT(ErrorOf([&] { Submit(0, other); }), IsError("ID_IN_USE", "other terms or inputs"));
}

TEST_F(Agreement, AnIdThatStartedIsUsedForGoodEvenIfThePeerForgets) {
  Start();
  ExpectRight(SubmitBoth("job"));
  NodeOf(0).DeleteJob({"peer", "job"}, ClientConfig::Local());
  EXPECT_THAT(ErrorOf([&] { Submit(0, Half(0, "job")); }), IsError("ID_IN_USE", "its record is gone"));
  Stop(1);
  std::filesystem::remove_all(configs_[1].state_dir);
  Start(1);
  EXPECT_THAT(EndOf(Submit(1, Half(1, "job"))), IsError("ID_IN_USE", "SUCCEEDED there"));
}

TEST_F(Agreement, CapsWhatWaits) {
  configs_[0].limits.waiting_jobs = 2;
  configs_[0].limits.waiting_inputs = 100;
  Start();
  const auto first = Submit(0, Half(0, "a", 10));
  EXPECT_THAT(ErrorOf([&] { Submit(0, Half(0, "b", 10)); }), IsError("RESOURCE_EXHAUSTED", "waiting_inputs"));
  Submit(0, Half(0, "b"));
  EXPECT_THAT(ErrorOf([&] { Submit(0, Half(0, "c")); }), IsError("RESOURCE_EXHAUSTED", "waiting_jobs"));
  ExpectRight({first, Submit(1, Half(1, "a", 10))}, 10);
  ExpectRight(SubmitBoth("c", 10), 10);
}

TEST_F(Agreement, RefusesLessThanThePeersLeastSecurity) {
  Start(0);
  const auto waiting = Submit(0, Half(0, "waiting"));
  PeerOf(0).min_security = Security::kMalicious;
  NodeOf(0).Reload(configs_[0]);
  EXPECT_THAT(EndOf(waiting), IsError("REFUSED", "min_security is malicious"));
  EXPECT_THAT(ErrorOf([&] { Submit(0, Half(0, "job")); }), IsError("REFUSED", "min_security is malicious"));
}

TEST_F(Agreement, ASingleValueServesNoMoreRowsThanItsOwnerAllows) {
  Start();
  Submission single = SubmissionOf("job", comparison_, Party::k0, Column(64, false, 1));
  single.max_rows = 10;
  for (const auto& job : {Submit(0, single), Submit(1, Half(1, "job", 11))})
    EXPECT_THAT(EndOf(job), IsError("REFUSED", "rows"));
  for (const auto& job : {Submit(0, single), Submit(1, Half(1, "job", 10))}) EXPECT_EQ(EndOf(job), "SUCCEEDED");
}

TEST_F(Agreement, StoredHashesDoNotShowWhichJobsHadEqualInputs) {
  Start(0);
  Submission twin = Half(0, "job");
  twin.id = "twin";
  EXPECT_NE(Submit(0, twin)->view().record.request_hash, Submit(0, Half(0, "job"))->view().record.request_hash);
}

using Announcements = ScriptedLeader;

TEST_F(Announcements, TermsThatDoNotFitFailTheJob) {
  ConnectWithKeys();
  const std::vector<std::pair<std::string, std::function<void(wire::Terms&)>>> lies = {
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.set_party(7); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.clear_owners(); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.set_audiences("\x09"); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.set_arrays("\1"); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.set_arrays("\1\1"); }},
      {"BAD_INPUT", [](wire::Terms& terms) { terms.set_lengths(0, 1ULL << 60); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.set_lengths(0, 0); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.add_lengths(1); }},
      {"PEER_MISBEHAVED", [](wire::Terms& terms) { terms.add_public_inputs("1"); }},
  };
  for (const auto& [code, lie] : lies) {
    const auto job = Submit(1, SubmissionOf("job", comparison_, Party::k1, Column(64, false, 1)));
    wire::Terms terms = TermsOf(Half(0, "job"));
    lie(terms);
    Announce("job", terms);
    EXPECT_THAT(EndOf(job), testing::StartsWith(code));
  }
}

TEST_F(Announcements, ALengthThatWouldPassALimitIsRefusedAtOnce) {
  ConnectWithKeys();
  const std::vector<std::tuple<std::string, std::uint64_t, std::string>> cases = {
      {"output s = sum(a.x) to b", kMaxRows + 1, "rows are more than the limit"},
      {"output s = sum(a.x) to b", kMaxRows, "one party's inputs would be larger"},
      {"output s = a.x as u64 to b", 100'000'000, "the outputs would take"},
      {"var s = b.y; for i in 0..n { s = s + a.x[i] }; output s to b", 1'000'000, "more than the limit of"},
      {"output d = edit_distance(a.x, [b.y]) to b", 2'000'000, "edit_distance has"},
      {"let w = (a.x ^ b.y) as i4096 * 3; output s = max(w + reverse(w)) to b", 100'000'000, "between its stages"},
  };
  for (const auto& [body, rows, cause] : cases) {
    const SharedProgram program = ProgramOf("input a.x: i8[n]; input b.y: i8\n" + body);
    const auto job = Submit(1, HalfOf("job", program, Party::k1, {{"y", "1"}}));
    wire::Terms terms = TermsOf(HalfOf("job", program, Party::k0, {{"x", "[]"}}));
    terms.set_lengths(0, rows + 1);
    Announce("job", terms);
    EXPECT_THAT(EndOf(job), IsError("BAD_INPUT", cause));
  }
}

TEST_F(Announcements, AJobThatEndedBeforeItMetOursDoesNotEndOurs) {
  ConnectWithKeys();
  const std::string theirs = Agreed("job").job().follower_submission();
  ASSERT_TRUE(Reaches(job_, JobState::kQueued));
  wire::Control message;
  message.mutable_ending()->set_job_id("job");
  message.mutable_ending()->set_submission("ours");
  message.mutable_ending()->set_code("CANCELLED");
  session()->Send(message);
  ASSERT_TRUE(Reaches(job_, JobState::kWaiting));

  Announce("job", TermsOf(Half(0, "job")));
  message.mutable_ending()->set_compared_with(theirs);
  session()->Send(message);
  EXPECT_THAT(EndOf(job_), IsError("CANCELLED", "the peer cancelled"));
}

TEST_F(Announcements, TooManyCloseTheLink) {
  Connect();
  for (std::uint64_t i = 0; i <= kMaxWaitingJobs; ++i) Announce(std::to_string(i), {});
  EXPECT_THAT(Goodbye(), testing::HasSubstr("more than 16384 waiting jobs"));
}

TEST_F(Announcements, AnIdThatIsNoNameClosesTheLink) {
  Connect();
  Announce("a\nforged log line", {});
  EXPECT_THAT(Goodbye(), testing::HasSubstr("job id 'a\\x0aforged"));
}

}  // namespace
}  // namespace duet
