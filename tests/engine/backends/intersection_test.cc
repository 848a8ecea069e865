// The back end `intersection`: which jobs it takes, its answers, altered peers, and the bounds on extra keys.
#include <gmock/gmock.h>

#include <set>

#include "engine/ir/leak_bound.h"
#include "engine/sets/checked_intersection.h"
#include "engine/sets/intersection.h"
#include "tests/support/by_messages.h"
#include "tests/support/cheating.h"
#include "tests/support/property.h"

namespace duet {
namespace {

constexpr const char* kWhichKeys =
    "input a.k: u32[n]; input b.t: u32[m]; let found = lookup(a.k, b.t); output found to a";

SharedProgram Allowing(const std::string& body) { return ProgramOf("allow extra_keys; " + body); }

// `blanks` of each ten rows are missing.
std::string KeyListFrom(Dice& dice, std::size_t rows, std::uint64_t range, std::uint64_t blanks = 0) {
  std::vector<std::string> keys(rows);
  for (std::string& key : keys) key = Roll(dice, 10) < blanks ? " " : std::to_string(Roll(dice, range));
  return fmt::format("[{}]", fmt::join(keys, ","));
}

struct IntersectionJob {
  IntersectionJob(const std::string& body, const Texts& texts)
      : program(Allowing(body)),
        inputs(InputsOf(*program, texts)),
        plan(PlanUnder("intersection", GraphOf(*program, inputs))) {}

  void Run(ProtocolRun& run) const { run.Run(BackendNamed("intersection"), plan, inputs); }

  SharedProgram program;
  Values inputs;
  Plan plan;
};

void ExpectIntersectionAgreesWithClear(const std::string& body, const Texts& texts, std::size_t querier = 0) {
  SCOPED_TRACE(body);
  const IntersectionJob job(body, texts);
  EXPECT_EQ(BackendNamed("intersection").WhyUnsupported(job.program->sketch()), "");
  ProtocolRun run;
  OutputsOfRun("intersection", job.plan, job.inputs, run);
  const Values expected = Evaluate(GraphOf(*job.program, job.inputs), job.inputs);
  EXPECT_TRUE(run.sides.at(querier).outputs == expected);
  EXPECT_TRUE(run.sides.at(1 - querier).outputs == Values(expected.size()));
  EXPECT_FALSE(run.sides.at(querier).released_at);
}

TEST(WholeIntersection, AgreesWithClearForEachKindOfKeyAndEitherQuerier) {
  Dice dice(1);
  for (const std::string type :
       {"u8[$]", "i40[$]", "u200[$]", "text[$]", "text[$] format caseless", "text(5)[$]", "i64[$] format decimal(2)"}) {
    const auto column = [&](const char* length) { return std::string(type).replace(type.find('$'), 1, length); };
    for (const int optional : {0, 1, 2, 3}) {
      const bool swaps = Roll(dice, 2) == 0;
      const std::string body =
          fmt::format("input {0}.k: {2}{3}; input {1}.t: {4}{5}; output r = lookup({0}.k, {1}.t) to {0}",
                      swaps ? "b" : "a", swaps ? "a" : "b", optional % 2 == 1 ? "optional " : "", column("n"),
                      optional >= 2 ? "optional " : "", column("m"));
      // So few values that zero, which a missing number reads as, is often on one side and not on the other.
      ExpectIntersectionAgreesWithClear(body,
                                        {{"k", KeyListFrom(dice, 40, 6, optional % 2 == 1 ? 3 : 0)},
                                         {"t", KeyListFrom(dice, 5, 6, optional >= 2 ? 4 : 0)}},
                                        swaps ? 1 : 0);
    }
  }
}

TEST(WholeIntersection, AMissingKeyIsNotZeroOnEitherSide) {
  const std::string body = "input a.k: optional u8[n]; input b.t: optional u8[m]; output r = lookup(a.k, b.t) to a";
  for (const char* table : {"[ ,1]", "[0,1]", "[ , ]"})
    ExpectIntersectionAgreesWithClear(body, {{"k", "[0, ,1,2]"}, {"t", table}});
}

TEST(WholeIntersection, AgreesWithClearOnSeveralColumnsOneKeyNoRowsAndTheQueriersOwnWork) {
  Dice dice(2);
  ExpectIntersectionAgreesWithClear(
      R"(input a.k: optional text[n]; input a.j: optional u8[n]; input b.t: optional text[m]; input b.u: optional u8[m]
         output r = not lookup((a.k, a.j), (b.t, b.u)) to a)",
      {{"k", KeyListFrom(dice, 300, 9, 1)},
       {"j", KeyListFrom(dice, 300, 9, 1)},
       {"t", KeyListFrom(dice, 70, 9, 1)},
       {"u", KeyListFrom(dice, 70, 9, 1)}});
  for (const char* key : {"3", "4", " "}) {
    ExpectIntersectionAgreesWithClear("input a.k: optional u32; input b.t: u32[m]; output r = lookup(a.k, b.t) to a",
                                      {{"k", key}, {"t", "[0,3]"}});
  }
  const std::string own_work = std::string(kWhichKeys) + R"(
      input a.x: u8[n]; input public.p: u8
      output c = count(found) to a; output s = sum(select(found, a.x, public.p)) to a
      output running = cumsum(found as u32) to a; output back = reverse(found) to a)";
  for (const std::size_t n : {0, 1, 2, 1000}) {
    for (const std::size_t m : {0, 1, 700}) {
      ExpectIntersectionAgreesWithClear(own_work, {{"k", KeyListFrom(dice, n, 2 * m + 1)},
                                                   {"x", KeyListFrom(dice, n, 100)},
                                                   {"p", "1"},
                                                   {"t", KeyListFrom(dice, m, 2 * m)}});
    }
  }
}

TEST(WholeIntersection, RefusesWhatIsNotProvablyAnIntersectionAndSaysWhy) {
  const auto why = [](const std::string& outputs) {
    const SharedProgram program = Allowing(R"(
        input a.k: u32[n]; input a.small: u16[n]; input a.one: u32; input a.maybe: optional u32[n]
        input b.t: u32[m]; input b.small: u16[m]; input b.y: u32[m]; input b.one: u32
        input public.p: optional u32[n]; let found = lookup(a.k, b.t)
    )" + outputs);
    return BackendNamed("intersection").WhyUnsupported(GraphAt(*program, {10, 20}));
  };
  const auto keys = [](const char* both) { return fmt::format("output r = lookup({}) to a", both); };
  EXPECT_EQ(why("output found to a"), "");
  for (const auto& [outputs, cause] : std::vector<std::pair<std::string, std::string>>{
           {"output found to a, b", "outputs for the table's owner, b"},
           {"output found to a; output r = b.one to b", "outputs for the table's owner, b"},
           {"output found to shares", "shares"},
           {"output r = count(found) to a", "hide from a which keys are found"},
           {"output r = found[1:n] to a", "hide from a which keys are found"},
           {"output r = found and a.k > 5 to a", "hide from a which keys are found"},
           {"output found to a; output r = b.one to a", "depend on b's inputs"},
           {"output found to a; output r = count(a.k > b.t[0]) to a", "depend on b's inputs"},
           {"output found to a; output r = sort(a.k) to a", "a sort"},
           {"output found to a; output r = shuffle(found) to a", "a shuffle"},
           {"output found to a; output r = lookup(a.k, b.y) to a", "more than one lookup"},
           {"output found to a; output r = a.one as fp to a", "the field fp"},
           {"let f, y = lookup(a.k, b.t, b.y); output f to a; output y to a", "a lookup with columns"},
           {keys("a.k & 0xf0, b.t"), "keys that are computed"},
           {keys("a.small as u32, b.t"), "keys that are computed"},
           {keys("a.k ^ b.one, b.t"), "keys that are computed"},
           {keys("public.p, b.t"), "depend on b's inputs"},
           {keys("(a.k, a.k), (b.t, b.y)"), "keys that are computed"},
           {keys("(a.k, a.one), (b.t, b.y)"), "keys that are computed"},
           {keys("(a.k, 7), (b.t, b.y)"), "keys that are computed"},
           {keys("select(present(public.p), a.k, 0), b.t"), "keys that are computed"},
           {keys("(a.k, select(present(a.maybe) and present(public.p), 0, 1 as u2)), (b.t, 0)"),
            "keys that are computed"},
           {keys("a.k, b.t | 1"), "a table whose keys are computed"},
           {keys("a.k, b.small as u32"), "a table whose keys are computed"},
           {keys("a.k, concat(b.t, b.t)"), "a table whose keys are computed"},
           {keys("a.k, b.t[0:3]"), "a table whose keys are computed"},
           {keys("(a.k, a.maybe), (b.t, b.t)"), "a table whose keys are computed"}})
    EXPECT_THAT(why(outputs), testing::HasSubstr(cause)) << outputs;
  EXPECT_THAT(BackendNamed("intersection").WhyUnsupported(ProgramOf(kWhichKeys)->sketch()),
              testing::HasSubstr("'allow extra_keys'"));
}

TEST(WholeIntersection, TheStatementIsInTheDigestAndAllowIsStillAName) {
  EXPECT_NE(Allowing(kWhichKeys)->digest(), ProgramOf(kWhichKeys)->digest());
  EXPECT_EQ(
      Evaluated(
          "var allow = 1 as u8; let extra_keys = 2; allow = allow + extra_keys\nallow extra_keys\noutput allow to a"),
      "3");
  EXPECT_THAT(ErrorOf([] { ProgramOf("allow more_keys"); }),
              IsError("BAD_INPUT", "expected 'extra_keys' after 'allow'"));
  EXPECT_THAT(ErrorOf([] { ProgramOf("if true { allow extra_keys }"); }),
              IsError("BAD_INPUT", "belongs at the top level"));
}

TEST(WholeIntersection, OnlyAJobAgainstACheaterWithTheStatementTakesIt) {
  constexpr std::uint64_t kRows = 1'000'000;
  const auto choice = [](const SharedProgram& program, const char* security, std::uint64_t rows) {
    return ChoiceFor(ResolveMethod(security, "", ""), GraphAt(*program, {rows, rows}), AgreeOnNetwork({}, {}));
  };
  const SharedProgram texts = Allowing("input a.k: text[n]; input b.t: text[m]; output r = lookup(a.k, b.t) to a");
  for (const char* security : {"covert", "malicious"}) {
    const Choice large = choice(texts, security, kRows);
    EXPECT_EQ(large.protocol->name(), "intersection");
    EXPECT_LE(large.Price(Party::k0).unpooled_bytes(), 80 * kRows);
    EXPECT_EQ(LeakBoundBits(*large.plan.computation, Party::k0),
              AnswersOfCheckedIntersection({.keys = kRows, .table_rows = kRows}));
    EXPECT_NE(choice(ProgramOf(kWhichKeys), security, 1000).protocol->name(), "intersection");
  }
  EXPECT_EQ(choice(Allowing(kWhichKeys), "", 10'000).plan.hash, choice(ProgramOf(kWhichKeys), "", 10'000).plan.hash);
}

TEST(WholeIntersection, EitherFormIsPlannedExactlyWhenItsAnswersAreWithinTheBounds) {
  constexpr std::uint64_t kRows = 6000;
  const SetShape shape{.keys = kRows, .table_rows = kRows};
  const Computation computation = GraphAt(*Allowing(std::string(kWhichKeys) + "; input a.w: u8[k]"), {kRows, kRows, 1});
  for (const auto& [protocol, answers] : {std::pair("gmw", AnswersOfIntersection(shape)),
                                          std::pair("intersection", AnswersOfCheckedIntersection(shape))}) {
    SCOPED_TRACE(protocol);
    const auto bits = [&](const AnswerBounds& bounds) {
      CircuitCache circuits;
      Planner planner(computation, circuits, bounds);
      const Method method = ResolveMethod("", protocol, "");
      const Choice choice = Choose(method, planner, AgreeOnNetwork({}, {}));
      EXPECT_EQ(choice.protocol->security(), method.security);
      return LeakBoundBits(*choice.plan.computation, Party::k0) - (choice.plan.computation->has_verdict ? 1 : 0);
    };
    const std::map<std::size_t, std::uint64_t> lengths = {{0, answers}, {1, kRows}, {2, 1}};
    EXPECT_EQ(bits({QuerierBounds{.rows = answers, .lengths = lengths, .bits = answers}, QuerierBounds{.rows = 0}}),
              answers);
    EXPECT_EQ(bits({QuerierBounds{.rows = answers - 1}}), kRows);
    EXPECT_EQ(bits({QuerierBounds{.lengths = {{0, answers - 1}}}}), kRows);
    EXPECT_EQ(bits({QuerierBounds{.bits = answers - 1}}), kRows);
  }
}

TEST(WholeIntersection, AnAlteredOwnerCanOnlyChangeItsTable) {
  const IntersectionJob job(std::string(kWhichKeys) + "; output c = count(found) to a",
                            {{"k", "[1,2,3,2,9]"}, {"t", "[2,3,4]"}});
  ProtocolRun honest;
  job.Run(honest);
  const std::size_t released = honest.sides[1].released_at.value();
  EXPECT_GE(honest.taps[1].sent.size() - released, 3 * sizeof(Block));  // Every tag comes after that.
  std::set<std::string> outcomes;
  for (std::size_t position = released; position < honest.taps[1].sent.size(); ++position) {
    ProtocolRun run;
    run.taps[1].alter = [&](std::size_t at, std::uint8_t& byte) { byte ^= at == position ? 1 : 0; };
    const std::string error = ErrorOf([&] { job.Run(run); });
    const Values& outputs = run.sides[0].outputs;
    outcomes.insert(outputs.empty() ? error.substr(0, error.find(':')) : TextOf(*outputs[0]) + TextOf(*outputs[1]));
  }
  EXPECT_THAT(outcomes, testing::IsSubsetOf({"[false,true,true,true,false]3", "[false,false,true,false,false]1",
                                             "[false,true,false,true,false]2", "[false,false,false,false,false]0",
                                             "PEER_MISBEHAVED"}));
  EXPECT_GE(outcomes.size(), 3U);
}

TEST(WholeIntersection, AnAlteredQuerierThatIsCaughtGetsNoTags) {
  const IntersectionJob job(kWhichKeys, {{"k", "[1,2,3]"}, {"t", "[2,3,4]"}});
  ProtocolRun honest;
  job.Run(honest);
  int caught = 0;
  for (std::size_t message = 0; message < honest.taps[0].sizes.size(); ++message) {
    ProtocolRun run;
    run.sides[0].guard.is_lenient = true;
    run.taps[0].rewrite = [&](std::size_t index, MutableBytes bytes) {
      for (std::uint8_t& byte : bytes)
        byte ^= index == message ? static_cast<std::uint8_t>(&byte - bytes.data() + 1) % 251 : 0;
    };
    ErrorOf([&] { job.Run(run); });
    if (!run.sides[1].guard.calls.ends_with('F')) continue;
    ++caught;
    EXPECT_FALSE(run.sides[1].released_at) << message;
    EXPECT_TRUE(run.sides[0].outputs.empty()) << message;
  }
  EXPECT_GE(caught, 3);  // In each of the two tosses, and in the OTs under the VOLEs.
}

TEST(WholeIntersection, NothingIsReleasedOnceTheKeysHaveEnded) {
  const IntersectionJob job(kWhichKeys, {{"k", "[1,2,3]"}, {"t", "[2,3,4]"}});
  for (const std::size_t side : {0, 1}) {
    ProtocolRun run;
    run.sides.at(side).guard.has_lost_keys = true;
    EXPECT_THAT(ErrorOf([&] { job.Run(run); }), IsError("CHEATING", "the keys are lost"));
    EXPECT_TRUE(run.sides[0].outputs.empty());
    EXPECT_TRUE(side == 0 || !run.sides[1].released_at);
  }
}

// The altered querier fills in the column that sets the table's missing keys apart.
TEST(WholeIntersection, AnAlteredQuerierCannotAskWhetherAKeyIsMissing) {
  const std::string inputs =
      "input a.k: u8[n]; input a.pad: u128[n]; input b.pad: u128[m]; input b.t: optional u8[m]\n";
  const IntersectionJob job(
      inputs + "output r = lookup(a.k, b.t) to a",
      {{"k", "[7,0,0,0,0,7]"}, {"a.pad", "[0,0,1,2,3,1]"}, {"b.pad", "[0,0,0]"}, {"t", "[ ,7, ]"}});
  const SharedProgram altered = Allowing(
      "input a.k: u8[n]; input a.pad: u128[n]; input b.pad: u128[m]; input b.t: u8[m]\n"
      "output r = lookup((a.k, a.pad), (b.t, b.pad)) to a");
  ProtocolRun run;
  run.sides[0].plan = PlanUnder("intersection", GraphAt(*altered, {6, 3}));
  job.Run(run);
  EXPECT_EQ(TextOf(run.sides[0].outputs[0].value()), "[true,false,false,false,false,false]");
}

}  // namespace
}  // namespace duet
