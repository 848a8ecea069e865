// Lookups through an index: their answers and costs, what the index shows, and what a cheating caller can do.
#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "engine/indexes/index_choice.h"
#include "tests/support/programs.h"
#include "tests/support/queries.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t kIndexedRows = 1500;

IndexedComputation IndexedAt(const Program& program, Shape shape, const Values& inputs, bool is_checked) {
  shape.is_verified = is_checked;
  shape.indexer = Party::k1;
  return WithIndexes(program.Unroll(program.signature(), shape, inputs), [](const auto& /*table*/) { return true; });
}

// Party a asks, and party b has the table.
IndexedComputation IndexedWith(const Program& program, std::uint64_t keys, std::uint64_t rows, bool is_checked) {
  const Values none(program.signature().inputs.size());
  Shape shape = ShapeOf(program.signature(), none);
  shape.lengths = {keys, rows};
  return IndexedAt(program, shape, none, is_checked);
}

struct IndexedRun {
  IndexedRun(const Program& program, const Values& given, bool is_checked)
      : job(IndexedAt(program, ShapeOf(program.signature(), given), given, is_checked)) {
    const InputFinder find = [&](std::size_t index) { return given[index] ? &*given[index] : nullptr; };
    for (const IndexUse& use : job.uses)
      built.try_emplace(use.lookup.table.name, BuildIndexOf(use.lookup.table, find, [] {}));
    inputs =
        InputsOfOwner(job, find, [&](const auto& table) { return std::span<const Block>(built.at(table.name).keys); });
    Values callers =
        InputsOfCaller(job, find, [&](const auto& table) -> const TableIndex& { return built.at(table.name).index; });
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (callers[i]) inputs[i] = std::move(callers[i]);
    }
  }

  Values Outputs() const { return Evaluate(job.computation, inputs); }
  // Of the last lookup.
  Column& entries() { return inputs.back().value(); }

  IndexedComputation job;
  std::map<Digest, BuiltIndex> built;
  Values inputs;
};

// Every input is random, but that a's row i has the values of b's row 7i in the columns that both have, if i is even.
Values TablesThatHalfMatch(const Program& program, std::uint64_t keys, std::uint64_t rows, std::uint64_t seed) {
  std::mt19937_64 dice(seed);
  const std::vector<InputPort>& ports = program.signature().inputs;
  Values values;
  for (const InputPort& port : ports) {
    const bool is_array = port.rows == InputPort::Rows::kArray;
    Column column(port.type, port.format, is_array, !is_array ? 1 : port.owner == Party::k0 ? keys : rows);
    std::ranges::generate(column.bytes(), [&] { return dice(); });
    column.Canonicalise();
    values.emplace_back(std::move(column));
  }
  for (std::size_t a = 0; a < ports.size(); ++a) {
    for (std::size_t b = 0; b < ports.size(); ++b) {
      if (ports[a].owner != Party::k0 || ports[b].owner != Party::k1 || ports[a].name != ports[b].name) continue;
      const std::size_t stride = values[a]->stride();
      for (std::size_t row = 0; row < values[a]->rows(); row += 2)
        std::ranges::copy(values[b]->bytes().subspan(7 * row * stride, stride), &values[a]->bytes()[row * stride]);
    }
  }
  return values;
}

SharedProgram LookupOfBits(std::uint32_t bits) {
  if (bits == 0) return ProgramOf("input a.k: u64[n]; input b.k: u64[m]; output f = lookup(a.k, b.k) to a");
  return ProgramOf(
      fmt::format("input a.k: u64[n]; input b.k: u64[m]; input b.v: u{}[m]; let f, v = lookup(a.k, b.k, b.v); output f "
                  "to a; output v to a",
                  bits));
}

std::size_t CountTrue(const Column& flags) { return std::ranges::count(flags.bytes(), 1); }

TEST(Indexes, HitsAndMissesAgreeWithTheInterpreterForPayloadsOfUpTo100Bytes) {
  for (const std::uint32_t bits : {0, 1, 63, 64, 65, 128, 192, 193, 800}) {
    for (const bool is_checked : {false, true}) {
      const SharedProgram program = LookupOfBits(bits);
      const Values given = TablesThatHalfMatch(*program, 9, kIndexedRows, bits);
      const Values outputs = IndexedRun(*program, given, is_checked).Outputs();
      EXPECT_EQ(outputs, Evaluate(GraphOf(*program, given), given)) << bits << ' ' << is_checked;
      EXPECT_EQ(CountTrue(*outputs[0]), 5);
    }
  }
}

TEST(Indexes, EveryRowIsFoundAtSizesAroundASegment) {
  const SharedProgram program = LookupOfBits(8);
  for (const std::uint64_t rows : {1024, 16'384, 16'385, 40'000}) {
    const Values given = TablesThatHalfMatch(*program, 1, rows, rows);
    const IndexedRun run(*program, given, false);
    const BuiltIndex& built = run.built.begin()->second;
    DecodedEntries all = built.index.Decode(ClearRows::Borrowed(*given[1]), true);
    const IndexedComputation job = IndexedWith(*program, rows, rows, false);
    Values inputs = run.inputs;
    inputs[inputs.size() - 2] = std::move(all.fingerprints);
    inputs.back() = std::move(all.entries);
    const Values outputs = Evaluate(job.computation, inputs);
    EXPECT_EQ(CountTrue(*outputs[0]), rows);
    EXPECT_TRUE(std::ranges::equal(outputs[1]->bytes(), given[2]->bytes())) << rows;
  }
}

constexpr std::array kProgramsWithIndexes = {
    // Keys of several columns, which are wider than a block.
    "input a.x: u100[n]; input a.y: text[n]; input a.z: i8[n]; input b.x: u100[m]; input b.y: text[m]; input b.z: "
    "i8[m]\n"
    "input b.v: i16[m]; let f, v = lookup((a.x, a.y, a.z), (b.x, b.y, b.z), b.v); output f to a; output v to a, b",
    // A single key, and columns that are worked out, repeated or not read.
    "input a.k: u64; input b.k: u64[m]; input b.v: u8[m]; input b.w: u8[m]; input b.step: u8\n"
    "let f, v, w, x = lookup(a.k, b.k, b.v as u16 + b.step as u16, b.w, b.v > 100); output f to a; output v to a; "
    "output x to a",
    // A key with a part that is worked out, and texts that are compared afterwards.
    "input a.k: u64[n]; input a.c: u8[n]; input a.t: text[n]; input b.k: u64[m]; input b.c: u8[m]; input b.t: text[m]\n"
    "let f, t = lookup((a.k, a.c & 3), (b.k, b.c & 3), b.t); output f to a; output same = t == a.t to a",
    // Optional keys and values.
    "input a.k: u64[n]; input b.k: optional u64[m]; input b.v: optional u8[m]\n"
    "let f, v = lookup_first(a.k, b.k, b.v); output f to a; output p = present(v) to a"};

TEST(Indexes, ProgramsOfEveryKindAgreeWithTheInterpreter) {
  for (const char* text : kProgramsWithIndexes) {
    const SharedProgram program = ProgramOf(text);
    for (const bool is_checked : {false, true}) {
      const Values given = TablesThatHalfMatch(*program, 20, kIndexedRows, 1);
      const IndexedRun run(*program, given, is_checked);
      EXPECT_EQ(run.Outputs(), Evaluate(GraphOf(*program, given), given)) << text << is_checked;
      EXPECT_GT(CountTrue(*run.Outputs()[0]), 0) << text;
    }
  }
}

TEST(Indexes, TheFirstRowOfARepeatedKeyCounts) {
  const SharedProgram program = ProgramOf(
      "input a.k: u8[n]; input b.k: u8[m]; input b.v: u32[m]; let f, v = lookup_first(a.k, b.k, b.v); output v to a");
  const Values given = TablesThatHalfMatch(*program, 200, 20'000, 2);
  EXPECT_EQ(IndexedRun(*program, given, false).Outputs(), Evaluate(GraphOf(*program, given), given));
}

std::optional<Choice> ChoiceThrough(const IndexedComputation& job, const Program& program, const Method& method,
                                    OtChecks checks = OtChecks::kOn) {
  CircuitCache circuits;
  const Network network = AgreeOnNetwork({.checks = checks}, {.checks = checks});
  const std::vector lengths(job.computation.shape.lengths.begin(), job.computation.shape.lengths.begin() + 2);
  std::optional<Choice> plain;
  return ChooseWithIndexes(job, method, network, circuits, [&]() -> const Choice& {
    return plain.emplace(ChoiceFor(method, GraphAt(program, lengths), network));
  });
}

TEST(Indexes, TheProtocolsGiveTheSameAnswers) {
  const SharedProgram program = ProgramOf(kProgramsWithIndexes[2]);
  const Values given = TablesThatHalfMatch(*program, 2, 100'000, 3);
  for (const char* protocol : {"yao", "authenticated", "cut-and-choose"}) {
    const Method method = ResolveMethod(protocol == kYaoName ? "" : "malicious", protocol, "");
    const IndexedRun indexed(*program, given, IsVerified(method));
    const Choice choice = ChoiceThrough(indexed.job, *program, method).value();
    ProtocolRun run;
    run.Run(*choice.protocol, choice.plan, indexed.inputs);
    EXPECT_EQ(TextOf(run.sides[0].outputs[0].value()), "[true,false]") << protocol;
    EXPECT_EQ(TextOf(run.sides[0].outputs[1].value()), "[true,false]") << protocol;
  }
}

TEST(Indexes, OneKeyCostsTheSameInAnyTableAndTheIndexIsSmall) {
  for (const std::uint64_t rows : {1'000'000, 10'000'000}) {
    const auto cost_of = [&](std::uint32_t bits) {
      const SharedProgram program = LookupOfBits(bits);
      return ChoiceThrough(IndexedWith(*program, 1, rows, false), *program, ResolveMethod("", "", ""))
          .value()
          .Price(Party::k0);
    };
    EXPECT_LE(cost_of(64).unpooled_bytes(), 250'000);
    EXPECT_LE(DivideRoundingUp(cost_of(64).UnpooledFlights(), 2), 3);
    EXPECT_LE(cost_of(64 + 128).pooled_bytes() - cost_of(64).pooled_bytes(), 171'000);
    EXPECT_LE((IndexShape{.rows = rows, .payload_bits = 64}).bytes(), 20 * rows);
  }
}

TEST(Indexes, ManyKeysOrASmallTableGoWithout) {
  const SharedProgram program = LookupOfBits(64);
  const Method method = ResolveMethod("", "", "");
  EXPECT_TRUE(ChoiceThrough(IndexedWith(*program, 50, 1'000'000, false), *program, method));
  EXPECT_FALSE(ChoiceThrough(IndexedWith(*program, 2000, 1'000'000, false), *program, method));
  EXPECT_TRUE(IndexedWith(*program, 1, kFewestIndexedRows - 1, false).uses.empty());
}

TEST(Indexes, TheKeysEnterOnlyWhereTheirOwnerGarblesOrInAMaliciousJob) {
  const SharedProgram program = LookupOfBits(64);
  for (const Backend* asked : Backends()) {
    for (const OtChecks checks : {OtChecks::kOn, OtChecks::kOff}) {
      const Method method{asked->security(), std::string(asked->name()), std::string(asked->garbling()), Party::k0};
      const IndexedComputation job = IndexedWith(*program, 1, 1'000'000, IsVerified(method));
      const std::optional<Choice> choice = ChoiceThrough(job, *program, method, checks);
      if (asked->security() == Security::kMalicious) {
        EXPECT_EQ(choice.has_value(), CanRun(method, job.computation));
        EXPECT_EQ(choice ? choice->protocol->security() : Security::kMalicious, Security::kMalicious);
      } else if (asked->security() == Security::kCovert || checks == OtChecks::kOff) {
        EXPECT_FALSE(choice) << asked->name();
      } else {
        // The garbler is the one that sends OTs.
        EXPECT_EQ(choice.value().protocol->name(), kYaoName);
        EXPECT_EQ(choice->Price(Party::k1).demands.at(0).kind, Kind::kOtSend) << asked->name();
      }
    }
  }
}

// How far the bits are from half ones, in standard deviations.
double BiasOf(Bytes bytes) {
  double ones = 0;
  for (const std::uint8_t byte : bytes) ones += std::popcount(byte);
  const double bits = 8.0 * bytes.size();
  return std::abs(ones - bits / 2) / std::sqrt(bits / 4);
}

// With one key for both, the entries of a row that has not changed would be equal, and those of an absent key not.
TEST(Indexes, TwoVersionsOfOneTableShareNothing) {
  const SharedProgram program = LookupOfBits(64);
  Values given = TablesThatHalfMatch(*program, 1, kIndexedRows, 4);
  std::ranges::fill(given[2]->bytes(), 0);
  for (const bool is_checked : {false, true}) {
    const IndexedRun first(*program, given, is_checked);
    const IndexedRun second(*program, given, is_checked);
    const BuiltIndex& old = first.built.begin()->second;
    const BuiltIndex& renewed = second.built.begin()->second;
    EXPECT_NE(old.index.seed(), renewed.index.seed());
    for (const Block& key : old.keys) EXPECT_EQ(std::ranges::count(renewed.keys, key), 0);
    const ClearRows members = ClearRows::Borrowed(*given[1]);
    Column gaps = old.index.Decode(members, true).entries;
    EXPECT_LT(BiasOf(gaps.bytes()), 6);
    const Column others = renewed.index.Decode(members, true).entries;
    std::ranges::transform(gaps.bytes(), others.bytes(), gaps.bytes().begin(), std::bit_xor<>());
    EXPECT_LT(BiasOf(gaps.bytes()), 6);
    EXPECT_LT(BiasOf(old.index.bytes()), 6);
  }
}

TEST(Indexes, AnIndexOfEqualKeysLooksLikeAnyOther) {
  const SharedProgram program = LookupOfBits(64);
  Values given = TablesThatHalfMatch(*program, 1, kIndexedRows, 5);
  for (const std::size_t input : {1, 2}) std::ranges::fill(given[input]->bytes(), 0);
  EXPECT_LT(BiasOf(IndexedRun(*program, given, false).built.begin()->second.index.bytes()), 6);
}

TEST(Indexes, ACallerThatChangesAnyBitOfACheckedEntryFindsNothing) {
  const SharedProgram program = LookupOfBits(200);
  IndexedRun run(*program, TablesThatHalfMatch(*program, 1, kIndexedRows, 6), true);
  ASSERT_EQ(CountTrue(*run.Outputs()[0]), 1);
  for (std::uint32_t bit = 0; bit < run.entries().width(); ++bit) {
    run.entries().bytes()[bit / 8] ^= 1U << (bit % 8);
    const Values outputs = run.Outputs();
    EXPECT_EQ(CountTrue(*outputs[0]), 0) << bit;
    EXPECT_EQ(NumberAt(*outputs[1], 0), 0) << bit;
    run.entries().bytes()[bit / 8] ^= 1U << (bit % 8);
  }
}

// If the two blocks of the pad were equal, these MAC keys, both x^-64, would cancel the tag whatever the blocks were.
TEST(Indexes, AnOwnerCannotChooseKeysUnderWhichEveryKeyIsFound) {
  const SharedProgram program = LookupOfBits(192);
  IndexedRun run(*program, TablesThatHalfMatch(*program, 50, kIndexedRows, 8), true);
  mpz_class inverse = 1;
  const mpz_class modulus = (mpz_class(1) << 128) + 0x87;
  for (int bit = 0; bit < 64; ++bit) inverse = (inverse % 2 == 0 ? inverse : mpz_class(inverse ^ modulus)) / 2;
  const std::size_t first = run.job.uses[0].first_input;
  for (std::size_t key = 0; key < 4; ++key) {
    const MutableBytes bytes = run.inputs[first + key].value().bytes();
    std::ranges::fill(bytes, 0);
    if (key >= 2) mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, inverse.get_mpz_t());
  }
  std::ranges::fill(run.entries().bytes(), 0);
  EXPECT_EQ(CountTrue(*run.Outputs()[0]), 0);
}

// Its fingerprint is of the true row, and the circuit is given another value for the part that is worked out.
TEST(Indexes, ACallerCannotAskWithAPartOfAKeyThatItsInputsDoNotGive) {
  const SharedProgram program = ProgramOf(kProgramsWithIndexes[2]);
  IndexedRun run(*program, TablesThatHalfMatch(*program, 1, kIndexedRows, 7), true);
  ASSERT_EQ(CountTrue(*run.Outputs()[0]), 1);
  run.inputs[1].value().bytes()[0] ^= 1;
  EXPECT_EQ(CountTrue(*run.Outputs()[0]), 0);
}

TEST(Indexes, AMaliciousJobTakesNoneThatACheaterCouldMisuse) {
  const std::string ports = "input a.k: u64[n]; input a.s: u16[n]; input b.k: u64[m]; input b.s: u16[m]\n";
  for (const auto& [body, why] : std::vector<std::pair<std::string, std::string>>{
           {"output f = lookup(a.k, b.k) and a.k < 1000 to a", "uses nowhere else"},
           {"output f = lookup(a.k | 1, b.k) to a", "gives as it is"},
           {"output f = lookup(a.s as u64, b.k) to a", "in the same type"},
           {"output f = lookup(a.s, b.s) to a", "at least 32 bits"},
           {"let f, k = lookup(a.k, b.k, b.k); output k to a", "uses nowhere else"},
           {"let f, s = lookup_first(a.k, b.k, cumsum(b.s as u64)); output s to a", "row by row"},
           {"let f, s = lookup(a.k, b.k, b.s); output r = s == max(b.s) to a", "only use"}}) {
    const SharedProgram program = ProgramOf(ports + body);
    EXPECT_EQ(IndexedWith(*program, 1, kIndexedRows, false).uses.size(), 1) << body;
    const IndexedComputation checked = IndexedWith(*program, 1, kIndexedRows, true);
    EXPECT_TRUE(checked.uses.empty()) << body;
    EXPECT_THAT(checked.why_not, HasSubstr(why)) << body;
  }
}

TEST(Indexes, AMaliciousQueryTakesOneOnlyIfItLeavesNoKeyUnchecked) {
  const auto uses = [](std::string_view columns, std::string_view condition) {
    const Program query = QueryFrom(fmt::format(
        "CREATE TABLE a.t (id bigint NOT NULL, x bigint NOT NULL); CREATE TABLE b.u (id bigint PRIMARY KEY, {});"
        "CREATE VIEW v AS SELECT u.x FROM a.t JOIN b.u ON t.id = u.id {}; GRANT SELECT ON v TO a;",
        columns, condition));
    return IndexedWith(query, 4, kIndexedRows, true).uses.size();
  };
  EXPECT_EQ(uses("x numeric(9, 2)", ""), 1);
  EXPECT_EQ(uses("x bigint UNIQUE", ""), 0);
  EXPECT_EQ(uses("x bigint NOT NULL", "AND t.x = u.x"), 0);
}

}  // namespace
}  // namespace duet
