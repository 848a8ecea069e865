// The bits that a lookup keeps of a text: keyed anew for each job, and enough for the whole job.
#include <gmock/gmock.h>

#include "engine/runtime/local_input_stream.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

const char* const kOneLookup = "input a.keys: text[n]; input b.table: text[m]; output r = lookup(a.keys, b.table) to a";

std::vector<const Backend*> ProtocolsThatCutKeys() {
  std::vector<const Backend*> cutting;
  for (const Backend* protocol : Backends()) {
    if (protocol->security() == Security::kSemiHonest && protocol->garbling() == kDefaultGarbling)
      cutting.push_back(protocol);
  }
  return cutting;
}

// Party a learns every output.
void ExpectEverywhere(const Program& program, const Values& inputs, const std::string& expected) {
  const auto text_of = [](const Values& outputs) {
    std::vector<std::string> texts;
    for (const auto& output : outputs) texts.push_back(TextOf(output.value()));
    return fmt::to_string(fmt::join(texts, " "));
  };
  const Computation computation = GraphOf(program, inputs);
  EXPECT_EQ(text_of(Evaluate(computation, inputs)), expected);
  EXPECT_EQ(text_of(RunInClear(PlanOf(computation), inputs)), expected);
  for (const Backend* protocol : ProtocolsThatCutKeys()) {
    ProtocolRun run;
    run.Run(*protocol, PlanUnder(protocol->name(), computation), inputs);
    EXPECT_EQ(text_of(run.sides[0].outputs), expected) << protocol->name();
  }
}

// The hashes of these two agree in their lowest 40 bits, which is as many as one key and one row keep.
TEST(TextKey, ATextThatWasSearchedForMatchesNothing) {
  const SharedProgram program = ProgramOf(kOneLookup);
  ExpectEverywhere(*program, InputsOf(*program, {{"keys", "[k582352]"}, {"table", "[k67682]"}}), "[false]");
}

// With one row the lookup is a scan, and with many a merge.
TEST(TextKey, HashesThatDifferInAnyOneBitStayApart) {
  const SharedProgram program = ProgramOf(kOneLookup);
  for (const std::size_t rows : {1, 100}) {
    Values inputs = {Column(kText, {}, true, kBlockBits + 1), Column(kText, {}, true, rows)};
    inputs[1]->Randomise();
    for (std::size_t row = 0; row <= kBlockBits; ++row) {
      for (std::size_t bit = 0; bit < kBlockBits; ++bit)
        inputs[0]->SetBit(row, bit, inputs[1]->Bit(row % rows, bit) ^ (bit == row ? 1 : 0));
    }
    ExpectEverywhere(*program, inputs, fmt::format("[{},true]", fmt::join(std::vector(kBlockBits, false), ",")));
  }
}

TEST(TextKey, LiteralsAndTextsThatNeitherPartyHasAreKeyedAlike) {
  const SharedProgram program = ProgramOf(R"(
    input a.code: text[3]; input b.pick: bool[3]; input b.codes: text[2]; input b.names: text[2]; input public.home: text
    let code = select(b.pick, a.code, "usd")
    let known, name = lookup_first(code, b.codes, b.names)
    let listed, place = lookup(code, ["usd", "eur"], [1, 2] as u2)
    output known to a; output is_euro = name == "euro" to a; output place to a
    output is_home = code == public.home to a; output own = a.code == "eur" to a
    output picked = name[place[0] ^ 2] == "euro" to a; output none = name[1] == name[2] to a)");
  ExpectEverywhere(*program,
                   InputsOf(*program, {{"code", "[eur,gbp,eur]"},
                                       {"pick", "[true,true,false]"},
                                       {"codes", "[chf,eur]"},
                                       {"names", "[franc,euro]"},
                                       {"home", "gbp"}}),
                   "[true,false,false] [true,false,false] [2,0,1] [false,true,false] [true,false,true] true true");
}

TEST(TextKey, OnePlanServesEveryJobAndEachJobHasItsOwnKey) {
  const SharedProgram program = ProgramOf(kOneLookup);
  const Values inputs = InputsOf(*program, {{"keys", "[x]"}, {"table", "[y]"}});
  const Plan plan = PlanOf(GraphOf(*program, inputs));
  const auto fed = [&](const TaskId& task) {
    LocalInputStream local_inputs(plan, kSlicedBatching, inputs, {Owner::kParty0}, [] {}, task);
    std::uint64_t bits = 0;
    EXPECT_EQ(plan.FedBits(Owner::kParty0), 40U);
    local_inputs.Take(&bits, 0, 40);
    return bits;
  };
  const TaskId task = NewTask();
  EXPECT_EQ(fed(task), fed(task));
  EXPECT_NE(fed(task), fed(NewTask()));
  EXPECT_EQ(plan.hash, PlanOf(GraphOf(*program, inputs)).hash);
}

// The bits of b's tables that enter the circuit, each of which is scanned for one key.
std::uint64_t TableBits(const std::vector<std::uint64_t>& tables, std::uint64_t parts = 1) {
  std::string body = "input a.key: text\n";
  for (std::size_t i = 0; i < tables.size(); ++i)
    body += fmt::format("input b.t{0}: text[{1}]; output r{0} = lookup(a.key, b.t{0}) to a\n", i, tables[i]);
  const SharedProgram program = ProgramOf(body);
  const Values none(program->signature().inputs.size());
  Shape shape = ShapeOf(program->signature(), none);
  shape.parts = parts;
  return PlanOf(program->Unroll(program->signature(), shape, none)).FedBits(Owner::kParty1);
}

TEST(TextKey, AllOfAJobsLookupsAndPartsShareOneChanceOfAFalseMatch) {
  EXPECT_EQ(TableBits({1024}), 50U * 1024);
  EXPECT_EQ(TableBits({1024, 1024}), 2U * 51 * 1024);
  EXPECT_EQ(TableBits({1024, 1024, 1024}), 3U * 52 * 1024);
  EXPECT_EQ(TableBits({1024, 1024}, 50), 2U * 57 * 1024);
  // Small lookups leave most of it to a large one, where bits cost more.
  EXPECT_EQ(TableBits({1000, 3, 3, 3}), 50U * 1000 + 3 * 50 * 3);
}

}  // namespace
}  // namespace duet
