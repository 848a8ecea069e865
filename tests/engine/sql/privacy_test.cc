// What a party sees of a query: messages whose sizes follow from the lengths, and opened rows that hold only its views.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/by_messages.h"
#include "tests/support/queries.h"

namespace duet {
namespace {

constexpr std::string_view kTwoTables = R"(
  CREATE TABLE a.people (id integer PRIMARY KEY, name varchar(8), age smallint);
  CREATE TABLE b.visits (person integer, day date, cost numeric(8, 2));
)";

Program ViewFor(std::string_view audience, std::string_view select) {
  return QueryFrom(fmt::format("{} CREATE VIEW v AS {}; GRANT SELECT ON v TO {};", kTwoTables, select, audience));
}

// Five people and six visits. Nothing matches in the first, everything in the second, and the third is nearly all NULL.
const std::array<QueryCells, 3>& UnlikeTables() {
  static const std::array<QueryCells, 3> kTables = {
      QueryCells{{"people.id", {"1", "2", "3", "4", "5"}},
                 {"people.name", {"Ada", "Benedict", "Cleo", "Dev", "Émilie"}},
                 {"people.age", {"50", "40", "30", "20", "10"}},
                 {"visits.person", {"11", "12", "13", "14", "15", "16"}},
                 {"visits.day", {"2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01", "2024-05-01", "2024-06-01"}},
                 {"visits.cost", {"1", "2", "3", "4", "5", "6"}}},
      QueryCells{{"people.id", {"9", "7", "8", "6", "5"}},
                 {"people.name", std::vector<std::string>(5, "x")},
                 {"people.age", std::vector<std::string>(5, "33")},
                 {"visits.person", std::vector<std::string>(6, "7")},
                 {"visits.day", std::vector<std::string>(6, "1999-12-31")},
                 {"visits.cost", std::vector<std::string>(6, "0")}},
      QueryCells{{"people.id", {"1", "2", "3", "4", "5"}},
                 {"people.name", std::vector<std::string>(5, "")},
                 {"people.age", std::vector<std::string>(5, "")},
                 {"visits.person", std::vector<std::string>(6, "")},
                 {"visits.day", std::vector<std::string>(6, "")},
                 {"visits.cost", std::vector<std::string>(6, "")}}};
  return kTables;
}

// The third divides by zero, and the fourth passes its bound, on the second tables alone.
constexpr std::array kQueriesOfEveryKind = {
    "SELECT name, count(*), sum(cost), max(day) FROM a.people JOIN b.visits ON person = id GROUP BY name",
    "SELECT id, name FROM a.people WHERE age > 18 AND id NOT IN (SELECT person FROM b.visits)",
    "SELECT name, round(age / cost) FROM a.people JOIN b.visits ON person = id ORDER BY day, id LIMIT 2",
    "SELECT name, cost FROM a.people JOIN b.visits ON person = age - 26 AND cost < id",
    "SELECT id, rank() OVER (PARTITION BY age ORDER BY cost) FROM a.people FULL JOIN b.visits ON person = id",
    "SELECT id FROM a.people EXCEPT SELECT person FROM b.visits"};

std::array<std::vector<std::size_t>, 2> MessageSizes(std::string_view protocol, const Program& query,
                                                     const QueryCells& cells) {
  const bool is_verified = protocol == "authenticated";
  const Values inputs = InputsFrom(query, cells, is_verified);
  Shape shape = ShapeOf(query.signature(), inputs);
  shape.is_verified = is_verified;
  const Computation graph = query.Unroll(query.signature(), shape, inputs);
  ProtocolRun run;
  run.source = OtSource::kSoftSpoken;
  run.Run(BackendNamed(protocol), protocol == "additive" ? PlanByMessages(protocol, graph) : PlanUnder(protocol, graph),
          inputs);
  return {run.taps[0].sizes, run.taps[1].sizes};
}

TEST(QueryPrivacy, MessagesHaveTheSameSizesForAnyTablesOfEqualLengths) {
  for (const std::string_view select : kQueriesOfEveryKind) {
    const Program query = ViewFor("a, b", select);
    for (const std::string_view protocol : {"additive", "yao", "authenticated"}) {
      const auto first = MessageSizes(protocol, query, UnlikeTables()[0]);
      ASSERT_FALSE(first[0].empty());
      for (const QueryCells& cells : std::span(UnlikeTables()).subspan(1))
        EXPECT_EQ(MessageSizes(protocol, query, cells), first) << protocol << ": " << select;
    }
  }
}

// Every bit that is opened to party a, padding included: a text for each row. A mark makes no row.
class OpenedRows {
 public:
  OpenedRows(std::string_view select, const QueryCells& cells)
      : query_(ViewFor("a", select)),
        inputs_(InputsFrom(query_, cells)),
        plan_(PlanByMessages("gmw", GraphOf(query_, inputs_))) {}

  std::vector<std::string> OfOneRun() const {
    ProtocolRun run;
    run.source = OtSource::kSoftSpoken;
    run.Run(BackendNamed("gmw"), plan_, inputs_);
    EXPECT_THAT(run.sides[1].outputs, testing::Each(std::nullopt));
    std::vector<std::string> rows;
    for (std::size_t i = 0; i < run.sides[0].outputs.size(); ++i) {
      if (plan_.signature().outputs[i].mark_of) continue;
      const Column& column = run.sides[0].outputs[i].value();
      rows.resize(column.rows());
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row] += NumberAt(column, row).get_str() + ' ';
    }
    return rows;
  }

  std::vector<std::string> Sorted() const {
    std::vector<std::string> rows = OfOneRun();
    std::ranges::sort(rows);
    return rows;
  }

 private:
  const Program query_;
  const Values inputs_;
  const Plan plan_;
};

bool IsAllZeros(const std::string& row) { return row.find_first_not_of("0 ") == std::string::npos; }

QueryCells WithCells(QueryCells cells, const QueryCells& changes) {
  for (const auto& [name, column] : changes) cells[name] = column;
  return cells;
}

// Person 3 is the only one with a visit, which costs 4.
QueryCells WithOneMatch() {
  return WithCells(UnlikeTables()[0], {{"visits.person", {"11", "12", "13", "3", "15", "16"}}});
}

constexpr std::array kQueriesWithOneRow = {
    "SELECT cost FROM a.people JOIN b.visits ON person = id",
    "SELECT sum(cost) FROM a.people JOIN b.visits ON person = id GROUP BY age",
    "SELECT DISTINCT cost FROM b.visits WHERE person IN (SELECT id FROM a.people)",
    "SELECT cost FROM a.people JOIN b.visits ON person = id ORDER BY cost"};

// The chance that 60 fair draws miss one of six places is 10^-4, and that they miss two, 10^-9.
TEST(QueryPrivacy, ARowOfAViewIsOpenedAtARandomPlace) {
  for (const std::string_view select : kQueriesWithOneRow) {
    const OpenedRows opened(select, WithOneMatch());
    std::set<std::ptrdiff_t> places;
    std::size_t room = 0;
    for (int run = 0; run < 60; ++run) {
      const std::vector<std::string> rows = opened.OfOneRun();
      room = rows.size();
      ASSERT_EQ(std::ranges::count_if(rows, IsAllZeros), room - 1) << select;
      places.insert(std::ranges::find_if_not(rows, IsAllZeros) - rows.begin());
    }
    EXPECT_GE(room, 5) << select;
    EXPECT_GE(places.size(), room - 1) << select;
  }
}

TEST(QueryPrivacy, TablesWithOneAnswerOpenTheSameRowsAndPadding) {
  const QueryCells other = WithCells(UnlikeTables()[0], {{"visits.person", {"5", "", "77", "77", "77", "-1"}},
                                                         {"visits.cost", {"4", "4", "", "999999.99", "-3", "8"}}});
  for (const std::string_view select : kQueriesWithOneRow)
    EXPECT_EQ(OpenedRows(select, WithOneMatch()).Sorted(), OpenedRows(select, other).Sorted()) << select;
}

// These views are not shuffled, so their rows must be the same place by place.
TEST(QueryPrivacy, AViewInOrderShowsNeitherItsHiddenKeysNorWhereItsRowsLay) {
  const QueryCells first = WithCells(UnlikeTables()[0], {{"visits.person", {"1", "2", "3", "14", "15", "16"}},
                                                         {"visits.day", std::vector<std::string>(6, "2024-01-01")}});
  const QueryCells second = WithCells(
      first, {{"visits.person", {"11", "3", "13", "1", "15", "2"}}, {"visits.cost", {"7", "3", "0", "1", "", "2"}}});
  for (const std::string_view select : {"SELECT cost FROM a.people JOIN b.visits ON person = id ORDER BY day LIMIT 5",
                                        "SELECT cost FROM a.people JOIN b.visits ON person = id ORDER BY day",
                                        "SELECT id, cost FROM a.people LEFT JOIN (SELECT person, min(cost) AS cost "
                                        "FROM b.visits GROUP BY person) AS least ON person = id"}) {
    const std::vector<std::string> rows = OpenedRows(select, first).OfOneRun();
    EXPECT_GE(std::ranges::count_if(rows, std::not_fn(IsAllZeros)), 3) << select;
    EXPECT_EQ(OpenedRows(select, second).OfOneRun(), rows) << select;
  }
}

TEST(QueryPrivacy, EqualFloatsAreOpenedAsTheSameBits) {
  const QueryCells cells = WithCells(UnlikeTables()[0], {{"visits.person", {"1", "2", "3", "4", "5", "5"}},
                                                         {"visits.cost", {"-1", "1", "-1", "1", "1", "-1"}}});
  for (const std::string_view value :
       {"cost::real * 0", "cost::float8 * 0", "CASE WHEN cost < 0 THEN -(cost * 'NaN'::float8) ELSE 'NaN' END"}) {
    const std::vector<std::string> rows =
        OpenedRows(fmt::format("SELECT {} AS f FROM a.people JOIN b.visits ON person = id", value), cells).Sorted();
    ASSERT_EQ(rows.size(), 6);
    EXPECT_EQ(rows.front(), rows.back()) << value;
  }
}

TEST(QueryPrivacy, AViewThatFailsIsOpenedAsZeros) {
  for (const std::string_view select : {"SELECT id, age / cost FROM a.people JOIN b.visits ON person = id",
                                        "SELECT id, day FROM a.people JOIN b.visits ON person = age - 26"}) {
    const std::vector<std::string> rows = OpenedRows(select, UnlikeTables()[1]).OfOneRun();
    EXPECT_GE(rows.size(), 6);
    EXPECT_TRUE(std::ranges::all_of(rows, IsAllZeros)) << select;
  }
}

}  // namespace
}  // namespace duet
