// Lookups that run as matches: against plain models, and which way the planner takes.
#include "engine/planner/matches.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "engine/ir/leak_bound.h"
#include "engine/sets/intersection.h"
#include "tests/support/by_messages.h"

namespace duet {
namespace {

using Cells = std::vector<std::int64_t>;

constexpr const char* kTwoTables = R"(
    input a.k: i24[n]; input a.x: i16[n]; input a.c: bool[n]; input a.s: i16
    input b.t: i24[m]; input b.y: i16[m]; input b.s: i16
    let found, y = lookup_first(a.k, b.t, b.y)
)";

std::string Listed(const auto& values) { return fmt::format("[{}]", fmt::join(values, ",")); }

Cells CellsFrom(Dice& dice, std::size_t count, std::int64_t low, std::uint64_t range) {
  Cells values(count);
  for (std::int64_t& value : values) value = low + Roll(dice, range);
  return values;
}

// Seeded inputs of kTwoTables, and the plain join of them.
struct TwoTables {
  struct Row {
    std::int64_t x, c, found, y;
  };

  TwoTables(Dice& dice, std::size_t n, std::size_t m) {
    // All keys are equal, or many repeat, or few do. The two sides then have all, some or none in common.
    const std::uint64_t range = std::array<std::uint64_t, 4>{1, 7, n + m, 8 * (n + m)}.at(Roll(dice, 4));
    const Cells table = CellsFrom(dice, m, -3, range);
    Cells keys = CellsFrom(dice, n, Roll(dice, 6) == 0 ? 1'000'000 : -3, range);
    if (Roll(dice, 6) == 0 && m > 0) std::ranges::generate(keys, [&] { return table[Roll(dice, m)]; });
    const Cells x = CellsFrom(dice, n, -32768, 65536);
    const Cells c = CellsFrom(dice, n, 0, 2);
    const Cells y = CellsFrom(dice, m, -32768, 65536);
    std::map<std::int64_t, std::int64_t> first;
    for (std::size_t row = 0; row < m; ++row) first.try_emplace(table[row], y[row]);
    for (std::size_t row = 0; row < n; ++row) {
      const auto at = first.find(keys[row]);
      rows.push_back({x[row], c[row], at != first.end() ? 1 : 0, at != first.end() ? at->second : 0});
    }
    texts = {{"k", Listed(keys)},  {"x", Listed(x)}, {"c", Listed(c)}, {"a.s", "-7"},
             {"t", Listed(table)}, {"y", Listed(y)}, {"b.s", "300"}};
  }

  std::int64_t Sum(const std::function<std::int64_t(const Row&)>& of) const {
    std::int64_t sum = 0;
    for (const Row& row : rows) sum += of(row);
    return sum;
  }

  Texts texts;
  std::vector<Row> rows;
};

struct Summed {
  std::string expression;
  std::function<std::int64_t(const TwoTables::Row&)> of_row;
};

const std::vector<Summed>& SummedExpressions() {
  static const std::vector<Summed> kAll = {
      {"count(found)", [](const auto& r) { return r.found; }},
      {"count(not found)", [](const auto& r) { return 1 - r.found; }},
      {"count(found and a.c)", [](const auto& r) { return r.found & r.c; }},
      {"count(found or a.c)", [](const auto& r) { return r.found | r.c; }},
      {"count(not (found ^ a.c))", [](const auto& r) { return 1 - (r.found ^ r.c); }},
      {"count(y > b.s and a.x < 0)", [](const auto& r) { return r.y > 300 && r.x < 0 ? 1 : 0; }},
      {"count(y < a.s)", [](const auto& r) { return r.y < -7 ? 1 : 0; }},
      {"sum(y as i64)", [](const auto& r) { return r.y; }},
      {"sum(select(found, a.x, 0) as i64)", [](const auto& r) { return r.found * r.x; }},
      {"sum(select(found, a.x, -5) as i64)", [](const auto& r) { return r.found != 0 ? r.x : -5; }},
      {"sum(select(a.c, y, a.x) as i64)", [](const auto& r) { return r.c != 0 ? r.y : r.x; }},
      {"dot(a.x as i64, y as i64)", [](const auto& r) { return r.x * r.y; }},
      {"dot(a.x as i64 - y as i64, a.x as i64 - y as i64)", [](const auto& r) { return (r.x - r.y) * (r.x - r.y); }},
      {"sum(select(found, a.x as i64, 0) * b.s as i64)", [](const auto& r) { return r.found * r.x * 300; }},
      {"sum((y / 3 + 1) as i64 * a.x as i64)", [](const auto& r) { return (r.y / 3 + 1) * r.x; }}};
  return kAll;
}

std::vector<std::string> TextsOfRun(std::string_view protocol, const std::string& body, const Texts& texts,
                                    std::string* messages = nullptr) {
  const SharedProgram program = ProgramOf(body);
  const Values inputs = InputsOf(*program, texts);
  const Computation computation = GraphOf(*program, inputs);
  const Plan plan = PlanByMessages(protocol, computation);
  if (messages != nullptr) *messages = MessagesIn(plan);
  const Values outputs = OutputsOfRun(protocol, plan, inputs);
  EXPECT_TRUE(outputs == Evaluate(computation, inputs)) << body;
  std::vector<std::string> all;
  for (const auto& output : outputs) all.push_back(TextOf(output.value()));
  return all;
}

std::string SwappedParties(std::string body) {
  for (std::size_t at = 0; at + 1 < body.size(); ++at) {
    const bool is_party = body[at + 1] == '.' && (at == 0 || std::isalnum(body[at - 1]) == 0);
    if (is_party && (body[at] == 'a' || body[at] == 'b')) body[at] ^= 'a' ^ 'b';
  }
  return body;
}

const Operator::Description& MatchIn(const Plan& plan) {
  return std::ranges::find_if(plan.operators, [](const auto& each) { return each.op->description().name == "match"; })
      ->op->description();
}

Computation GraphOfJoin(const std::string& outputs, std::uint64_t n, std::uint64_t m) {
  return GraphAt(*ProgramOf(kTwoTables + outputs), {n, m});
}

TEST(Matches, SumsAgreeWithAPlainJoinWhicheverSideQueries) {
  Dice dice(1);
  std::set<std::uint64_t> queried;
  for (std::size_t turn = 0; const auto& [expression, of_row] : SummedExpressions()) {
    for (const auto& [n, m] : {std::pair{400, 900}, {6000, 100}}) {
      TwoTables tables(dice, n, m);
      std::string body = fmt::format("{}output r = {} to a", kTwoTables, expression);
      if (++turn % 3 == 0) {
        body = SwappedParties(body);
        std::swap(tables.texts["a.s"], tables.texts["b.s"]);
      }
      std::string messages;
      EXPECT_THAT(TextsOfRun(turn % 5 == 0 ? "gmw" : "additive", body, tables.texts, &messages),
                  testing::ElementsAre(std::to_string(tables.Sum(of_row))))
          << expression << ", " << n;
      ASSERT_EQ(messages, "match open") << expression << ", " << n;
      queried.insert(MatchIn(PlanByMessages("additive", GraphAt(*ProgramOf(body), {n, m}))).rows);
    }
  }
  EXPECT_THAT(queried, testing::IsSupersetOf({400, 100}));
}

TEST(Matches, SeveralSumsAndTheirMarksShareOneMatch) {
  Dice dice(6);
  for (int turn = 0; turn < 16; ++turn) {
    const TwoTables tables(dice, turn % 2 == 0 ? 4000 : 500, turn % 2 == 0 ? 80 : 700);
    std::string body = std::string(kTwoTables) + R"(
      output some = any(found and a.c) to a; output every = all(found or a.c) to b
      output wrapped = wrap(dot(a.x, y)) to b; output may_fail = sum(select(found, a.x, 0)) to a)";
    for (const char* name : {"p", "q"}) {
      const Summed& summed = SummedExpressions().at(Roll(dice, SummedExpressions().size()));
      body += fmt::format("\noutput {} = {} to a, b", name, summed.expression);
    }
    SCOPED_TRACE(body);
    std::string messages;
    const std::vector<std::string> outputs = TextsOfRun("additive", body, tables.texts, &messages);
    EXPECT_EQ(messages, "match open");
    EXPECT_EQ(outputs[0] == "true", tables.Sum([](const auto& r) { return r.found & r.c; }) > 0);
    EXPECT_EQ(outputs[1] == "true", tables.Sum([](const auto& r) { return 1 - (r.found | r.c); }) == 0);
    EXPECT_EQ(std::stoi(outputs[2]), static_cast<std::int16_t>(tables.Sum([](const auto& r) { return r.x * r.y; })));
  }
}

// Writes arrays of a lookup's results and the keys' owner's columns, which may wrap, overflow or divide by zero.
class RandomTerms {
 public:
  explicit RandomTerms(Dice& dice) : dice_(dice) {}

  std::string Output() {
    const std::string type = OneOf({"i8", "u8", "i16", "u20", "i32", "i64", "u64", "i100"});
    const std::string total = Roll(dice_, 4) == 0 ? fmt::format("{}({})", OneOf({"count", "any", "all"}), Bool(3))
                                                  : fmt::format("sum({})", Number(type, 3));
    return Roll(dice_, 2) == 0 ? "wrap(" + total + ")" : total;
  }

 private:
  std::string OneOf(std::initializer_list<const char*> choices) { return choices.begin()[Roll(dice_, choices.size())]; }

  std::string Bool(int depth) {
    if (depth == 0 || Roll(dice_, 3) == 0)
      return OneOf({"found", "found", "a.c", "(y > 100)", "(a.x < a.s)", "(y < b.s)", "(not found)", "(y % 3 == 0)"});
    const std::string first = Bool(depth - 1);
    if (Roll(dice_, 5) == 0) return "(not " + first + ")";
    const std::string second = Bool(depth - 1);
    if (Roll(dice_, 5) == 0) return fmt::format("select({}, {}, {})", Bool(0), first, second);
    return fmt::format("({} {} {})", first, OneOf({"and", "or", "^"}), second);
  }

  std::string Number(const std::string& type, int depth) {
    if (depth == 0 || Roll(dice_, 5) == 0)
      return fmt::format("({} as {})",
                         OneOf({"y", "y", "a.x", "a.x", "found", "a.c", "(y >> 9)", "(a.x & 7)", "(7 / y)"}), type);
    const std::uint64_t choice = Roll(dice_, 8);
    if (choice == 0) return fmt::format("({} as {})", Number(OneOf({"i12", "u16", "i40"}), depth - 1), type);
    const std::string first = Number(type, depth - 1);
    const std::string second = Roll(dice_, 3) == 0
                                   ? fmt::format("({} as {})", OneOf({"0", "1", "5", "a.s", "b.s"}), type)
                                   : Number(type, depth - 1);
    if (choice <= 3) return fmt::format("select({}, {}, {})", Bool(1), first, second);
    return fmt::format("({} {} {})", first, OneOf({"+", "-", "*"}), second);
  }

  Dice& dice_;
};

TEST(Matches, RandomSumsAgreeWithTheInterpreterMarksIncluded) {
  const std::uint64_t programs =
      std::getenv("DUET_TABLE_TRIALS") != nullptr ? 3000 : 150;  // NOLINT(concurrency-mt-unsafe)
  std::map<std::string, std::uint64_t> ways;
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    Dice dice(seed);
    const TwoTables tables(dice, seed % 2 == 0 ? 3000 : 300, seed % 2 == 0 ? 70 : 400);
    std::string body = fmt::format("{}output r = {} to a", kTwoTables, RandomTerms(dice).Output());
    std::string messages;
    TextsOfRun("additive", seed % 3 == 0 ? SwappedParties(body) : body, tables.texts, &messages);
    ++ways[messages];
  }
  EXPECT_GT(ways["match open"], programs / 3);
  EXPECT_GT(ways["match spread open"], programs / 30);
}

TEST(Matches, ResultsByRowAgreeWithAPlainJoinAtEverySize) {
  Dice dice(2);
  std::size_t matched = 0;
  for (const auto& [n, m] : std::vector<std::pair<std::size_t, std::size_t>>{{0, 500},
                                                                             {500, 0},
                                                                             {1, 1},
                                                                             {1, 3000},
                                                                             {2, 3000},
                                                                             {3000, 1},
                                                                             {3, 2000},
                                                                             {127, 1024},
                                                                             {128, 1025},
                                                                             {129, 1023},
                                                                             {1023, 127},
                                                                             {1024, 1024},
                                                                             {1025, 129},
                                                                             {4064, 300},
                                                                             {4066, 300},
                                                                             {5200, 5200}}) {
    const TwoTables tables(dice, n, m);
    Cells y;
    std::vector<bool> greater;
    for (const TwoTables::Row& row : tables.rows) {
      y.push_back(row.y);
      greater.push_back(row.found != 0 && row.y > row.x);
    }
    std::string messages;
    EXPECT_THAT(TextsOfRun(n % 2 == 0 ? "gmw" : "additive",
                           std::string(kTwoTables) + "output y to b; output greater = found and y > a.x to a",
                           tables.texts, &messages),
                testing::ElementsAre(Listed(y), Listed(greater)))
        << n << " and " << m;
    matched += messages == "match spread open" ? 1 : 0;
  }
  EXPECT_GE(matched, 10U);
}

TEST(Matches, CarryTextsFloatsMissingValuesAndKeysOfSeveralColumns) {
  Dice dice(3);
  const auto with_blanks = [&](std::size_t count) {
    std::vector<std::string> names(count);
    for (std::string& name : names) name = Roll(dice, 9) == 0 ? " " : fmt::format("name{}", Roll(dice, 300));
    return Listed(names);
  };
  const std::string tables = R"(
    input a.name: optional text[n]; input a.day: u8[n]
    input b.name: optional text[m]; input b.day: u8[m]; input b.label: optional text(9)[m]; input b.rate: f64[m]
    let found, label, rate = lookup_first((a.name, a.day), (b.name, b.day), b.label, b.rate)
  )";
  for (const auto& [n, m] : {std::pair{700, 900}, {9000, 150}}) {
    const Texts texts = {{"a.name", with_blanks(n)}, {"a.day", Listed(CellsFrom(dice, n, 0, 2))},
                         {"b.name", with_blanks(m)}, {"b.day", Listed(CellsFrom(dice, m, 0, 2))},
                         {"label", with_blanks(m)},  {"rate", Listed(CellsFrom(dice, m, -50, 100))}};
    std::string messages;
    EXPECT_NE(
        TextsOfRun("additive", tables + "output r = count(present(label) and rate > 0.5) to b", texts, &messages)[0],
        "0");
    EXPECT_EQ(messages, "match open");
    if (n > m) continue;
    TextsOfRun("gmw", tables + "output label to a; output rate to a", texts, &messages);
    EXPECT_EQ(messages, "match spread open");
  }
}

TEST(Matches, OneJobCanHaveLookupsOfEveryKind) {
  Dice dice(4);
  const TwoTables tables(dice, 600, 800);
  std::string messages;
  TextsOfRun("additive", std::string(kTwoTables) + R"(
    let back, x = lookup_first(b.t, a.k, a.x)
    let middle = sum(x as i64) / 800
    let again, z = lookup_first(y as i24, b.t, b.y)
    output above = count(x as i64 > middle) to a; output chained = sum(z as i64) to b
    output one = lookup(a.s as i24, b.t) to b; output late = count(lookup(a.k + 1, b.t) and a.x > 0) to a)",
             tables.texts, &messages);
  EXPECT_THAT(messages, testing::HasSubstr("match match match"));
}

// With every key equal and found, the two sides' tags are equal in one bin and the rest are empty.
TEST(Matches, WhatEachSideSendsIsUniformAndAsLongWhateverTheKeys) {
  const SharedProgram program = ProgramOf(std::string(kTwoTables) + "output r = count(found and y > a.x) to a");
  std::set<std::array<std::size_t, 2>> lengths;
  for (const std::uint64_t range : {1, 2000, 1'000'000}) {
    Dice dice(7);
    Texts texts = TwoTables(dice, 2000, 2000).texts;
    texts["k"] = texts["t"] = Listed(CellsFrom(dice, 2000, 0, range));
    const Values inputs = InputsOf(*program, texts);
    ProtocolRun run;
    OutputsOfRun("gmw", PlanByMessages("gmw", GraphOf(*program, inputs)), inputs, run);
    for (const ProtocolRun::Side& side : run.sides) {
      for (std::size_t at = 0; at + 256 <= side.online.size(); at += 256)
        ASSERT_LT(BiasOf(Bytes(side.online).subspan(at, 256)), 7) << at;
    }
    lengths.insert({run.taps[0].sent.size(), run.taps[1].sent.size()});
  }
  EXPECT_EQ(lengths.size(), 1U);
}

TEST(Matches, APlainIntersectionIsOnlyForManyKeysWhoseOwnerLearnsThem) {
  const auto way = [](const std::string& outputs, std::uint64_t n, const AnswerBounds& extra = {}) {
    return MessagesIn(PlanByMessages("gmw", GraphOfJoin(outputs, n, 10'000), extra));
  };
  EXPECT_EQ(way("output found to a", 10'000), "intersect open");
  EXPECT_EQ(way("output r = not found to a, b; output s = sum(select(found, a.x, 0) as i64) to b", 10'000),
            "intersect open");
  for (const char* outputs :
       {"output found to b", "output found to shares", "output r = found and a.c to a",
        "output found to a; output y to b", "output r = found[1:n] to a", "output r = lookup(a.k + 1, b.t) to a"})
    EXPECT_EQ(way(outputs, 10'000), "match spread open") << outputs;
  EXPECT_EQ(way("output found to a", 100), "match spread open");
  EXPECT_EQ(way("output found to a", 10'000, NoExtraAnswers()), "match spread open");
}

TEST(Matches, APlainIntersectionAgreesWithAPlainJoinAndCountsEveryBinInTheLeakBound) {
  Dice dice(5);
  const TwoTables tables(dice, 6000, 5000);
  const SharedProgram program =
      ProgramOf(std::string(kTwoTables) + "output found to a; output s = sum(select(found, a.x, b.s) as i64) to b");
  const Values inputs = InputsOf(*program, tables.texts);
  const Plan plan = PlanByMessages("additive", GraphOf(*program, inputs));
  ProtocolRun run;
  const Values outputs = OutputsOfRun("additive", plan, inputs, run);
  std::vector<bool> found;
  found.reserve(tables.rows.size());
  for (const TwoTables::Row& row : tables.rows) found.push_back(row.found != 0);
  EXPECT_EQ(TextOf(outputs[0].value()), Listed(found));
  EXPECT_EQ(TextOf(outputs[1].value()),
            std::to_string(tables.Sum([](const auto& r) { return r.found != 0 ? r.x : 300; })));
  EXPECT_EQ(LeakBoundBits(*plan.computation, Party::k0), AnswersOfIntersection({.keys = 6000, .table_rows = 5000}));
  EXPECT_EQ(LeakBoundBits(*plan.computation, Party::k1), 64U);
  // The table's owner knows that the other may have its output before it sends the tags.
  EXPECT_LT(run.sides[1].released_at.value() + 5000 * 3 * 8, run.taps[1].sent.size());
}

TEST(Matches, ATablesOwnerWhoseKeysAreLostSendsNoTags) {
  Dice dice(8);
  const SharedProgram program = ProgramOf(std::string(kTwoTables) + "output found to a");
  const Values inputs = InputsOf(*program, TwoTables(dice, 2000, 2000).texts);
  const Plan plan = PlanByMessages("gmw", GraphOf(*program, inputs));
  ProtocolRun run;
  run.sides[1].guard.has_lost_keys = true;
  EXPECT_THROW(run.Run(BackendNamed("gmw"), plan, inputs), Error);
  EXPECT_LT(run.taps[1].sent.size(), 2000 * 3 * 4);
}

TEST(Matches, AJobsLookupsAndPartsShareTheChanceOfAnError) {
  const auto bits = [](const std::string& outputs, std::uint64_t parts) {
    Computation computation = GraphOfJoin(outputs, 5000, 5000);
    computation.shape.parts = parts;
    const Computation matched = ExpandMatches(computation, {});
    return std::ranges::find(matched.graph.nodes(), Op::kMatch, &GraphNode::op)->Get<SetAttribute>().statistical_bits;
  };
  EXPECT_EQ(bits("output r = count(found) to a", 1), 40U);
  EXPECT_EQ(bits("output r = count(found) to a", 5), 43U);
  EXPECT_EQ(bits("output r = count(found) + count(lookup(b.t, a.k)) + count(lookup(a.x, b.y)) to a", 1), 42U);
}

TEST(Matches, ThePlannerTakesTheCheapestWay) {
  const auto way = [](const std::string& outputs, std::uint64_t n, std::uint64_t m, const char* security = "") {
    return MessagesIn(
        ChoiceFor(ResolveMethod(security, "", ""), GraphOfJoin(outputs, n, m), AgreeOnNetwork({}, {})).plan);
  };
  const std::string count = "output r = count(found) to a";
  EXPECT_EQ(way(count, 5, 5), "open");
  EXPECT_EQ(way(count, 100'000, 100'000), "match open");
  EXPECT_EQ(way(count, 1000, 1000, "malicious"), "");
  EXPECT_EQ(way("output r = count(found and y > a.x) to a", 100'000, 100'000), "match spread open");
  EXPECT_EQ(way("output r = count(lookup(a.k ^ b.s as i24, b.t)) to a", 3000, 3000), "open");
}

TEST(Matches, TrafficForEachRowIsWithinItsBudget) {
  constexpr std::uint64_t kRows = 1'000'000;
  const auto bytes = [](const std::string& outputs, std::uint64_t n, std::uint64_t m) {
    const SharedProgram program = ProgramOf("input a.k: text[n]; input a.x: u64[n]; input b.t: text[m]\n" + outputs);
    return BytesOfJob(GraphAt(*program, {n, m}));
  };
  const std::string count = "let found = lookup(a.k, b.t); output r = count(found) to a, b\n";
  EXPECT_LE(bytes(count, kRows, kRows), 100 * kRows);
  EXPECT_LE(bytes(count + "output s = sum(select(found, a.x, 0)) to a", kRows, kRows), 150 * kRows);
  EXPECT_LE(bytes("output r = lookup(a.k, b.t) to a", kRows, kRows), 45 * kRows);
  EXPECT_LE(bytes("output r = shuffle(a.x ^ lookup(b.t[0], b.t[0:1]) as u64) to a", kRows, 1), 350 * kRows);
  EXPECT_LE(bytes(count, 1000, kRows), 32 * kRows);
  EXPECT_LE(bytes(count, kRows, 1000), 42 * kRows);
  EXPECT_LE(bytes(count, 10 * kRows, 10 * kRows), 12 * bytes(count, kRows, kRows));
}

TEST(Matches, TenMillionRowsASideFitTheDefaultMemory) {
  const SharedProgram program = ProgramOf(R"(
    input a.k: text[n]; input a.x: u64[n]; input b.t: text[m]; input b.y: u64[m]
    let found, y = lookup(a.k, b.t, b.y)
    output r = count(found) to a, b; output s = sum(select(found, a.x, 0)) to a; output u = count(y > a.x) to b)");
  const Choice choice =
      ChoiceFor(ResolveMethod("", "", ""), GraphAt(*program, {10'000'000, 10'000'000}), AgreeOnNetwork({}, {}));
  for (const Party party : {Party::k0, Party::k1}) EXPECT_LE(choice.Price(party).memory, 1700 * kMiB);
}

}  // namespace
}  // namespace duet
