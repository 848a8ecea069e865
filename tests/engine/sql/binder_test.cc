// What the binder refuses, and what it decides that no answer shows. The end-to-end tests hold answers against
// PostgreSQL's.
#include "engine/frontend/sql/binder.h"

#include <gmock/gmock.h>

#include <set>

#include "engine/relational/rewrites/rewriting.h"
#include "tests/support/errors.h"

namespace duet::relational {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr std::string_view kBoundTables = R"(CREATE SCHEMA a; CREATE SCHEMA b;
CREATE TABLE a.t (id int PRIMARY KEY, k int, x numeric(6, 2), name varchar(5), d date, r real, f boolean);
CREATE TABLE b.u (k bigint, y smallint, note text, UNIQUE (k, y));
)";

std::string FileWithView(std::string_view select, std::string_view before = "") {
  return fmt::format("{}{}CREATE VIEW v AS {};\nGRANT SELECT ON v TO a;\n", kBoundTables, before, select);
}

BoundSql BindFile(std::string text) { return BindSql({"q.sql", std::move(text)}); }
View BoundView(std::string_view select) { return BindFile(FileWithView(select)).query.views.at(0); }

std::string ErrorOfFile(const std::string& text) {
  return ErrorOf([&] { BindFile(text); });
}

std::string Repeated(std::string_view part, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += fmt::format(fmt::runtime(part), i, i + 1);
  return text;
}

std::vector<std::pair<std::string, std::string>> NamesAndTypes(std::string_view select) {
  std::vector<std::pair<std::string, std::string>> columns;
  for (const ViewColumn& column : BoundView(select).columns) columns.emplace_back(column.name, column.type.name());
  return columns;
}

template <typename Kind>
std::vector<Kind> StepsOfView(std::string_view select) {
  std::vector<Kind> steps;
  for (const RelationPtr& relation : rewrites::RelationsOf(BoundView(select).relation)) {
    if (const Kind* step = relation->As<Kind>()) steps.push_back(*step);
  }
  return steps;
}

using Refusals = std::initializer_list<std::pair<std::string_view, std::string>>;

void ExpectViewsRefused(Refusals refusals) {
  for (const auto& [select, message] : refusals)
    EXPECT_THAT(ErrorOfFile(FileWithView(select)),
                AllOf(IsError("BAD_INPUT", message), testing::HasSubstr("q.sql:4:")));
}

TEST(Binder, ReadsTablesGrantsAndSettings) {
  const Query query = BindFile(fmt::format(R"({}
    CREATE ROLE a; CREATE SCHEMA IF NOT EXISTS public; COMMENT ON TABLE a.t IS 'Ours';
    CREATE TABLE "The Days" (first date NOT NULL, "Last" date NULL, CONSTRAINT one PRIMARY KEY (first));
    CREATE VIEW secret AS SELECT k FROM a.t;
    CREATE VIEW early (n) AS SELECT count(*) FROM secret GROUP BY k;
    CREATE VIEW b.late AS TABLE "The Days";
    GRANT SELECT ON b.late TO b; GRANT ALL ON TABLE early TO a; GRANT SELECT ON early TO b;
    SET duet.max_join_rows = 12; SET duet.max_result_rows TO '34')",
                                           kBoundTables))
                          .query;
  EXPECT_THAT(query.parties, ElementsAre("a", "b"));
  ASSERT_EQ(query.tables.size(), 3U);
  EXPECT_EQ(query.tables[1].owner, Party::k1);
  EXPECT_THAT(query.tables[1].keys, ElementsAre(ElementsAre(0, 1)));
  EXPECT_FALSE(query.tables[1].columns[0].is_not_null);
  EXPECT_TRUE(query.tables[0].columns[0].is_not_null);
  EXPECT_EQ(query.tables[2].owner, std::nullopt);
  EXPECT_EQ(query.tables[2].columns[1].name, "Last");
  ASSERT_EQ(query.views.size(), 2U);
  EXPECT_EQ(query.views[0].columns[0].name, "n");
  EXPECT_EQ(query.views[0].audience, Audience::kBoth);
  EXPECT_EQ(query.views[1].audience, Audience::kParty1);
  EXPECT_EQ(query.max_join_rows, 12U);
  ASSERT_NE(query.views[0].relation->As<Bound>(), nullptr);
  EXPECT_EQ(query.views[0].relation->As<Bound>()->rows, 34U);
}

TEST(Binder, GivesColumnsTheNamesAndTypesThatPostgresDoes) {
  EXPECT_THAT(NamesAndTypes("SELECT count(*), sum(id), avg(r), max(d), min(id) + 1.5, bool_or(f) FROM a.t"),
              ElementsAre(Pair("count", "bigint"), Pair("sum", "bigint"), Pair("avg", "double precision"),
                          Pair("max", "date"), Pair("?column?", "numeric"), Pair("bool_or", "boolean")));
  EXPECT_THAT(NamesAndTypes("SELECT k, 1::int8, d::timestamp, CASE WHEN f THEN y END, CASE WHEN f THEN 1 ELSE r END, "
                            "(SELECT sum(k) AS s FROM b.u), EXISTS (SELECT), trim(note), nullif(y, 0.5) "
                            "FROM a.t JOIN b.u USING (k)"),
              ElementsAre(Pair("k", "bigint"), Pair("int8", "bigint"), Pair("d", "timestamp"), Pair("case", "smallint"),
                          Pair("r", "real"), Pair("s", "numeric"), Pair("exists", "boolean"), Pair("btrim", "text"),
                          Pair("nullif", "numeric")));
}

TEST(Binder, BoundsOnlyAGroupedViewWithNoLimit) {
  EXPECT_THAT(StepsOfView<Bound>("SELECT k FROM a.t GROUP BY k OFFSET 2"), ElementsAre(testing::FieldsAre(1'000)));
  for (const char* select : {"SELECT k FROM a.t GROUP BY k LIMIT 5000", "SELECT count(*) FROM a.t",
                             "SELECT max(k) FROM (SELECT k FROM a.t GROUP BY k) s"})
    EXPECT_THAT(StepsOfView<Bound>(select), testing::IsEmpty()) << select;
}

TEST(Binder, KeepsAnOrderOnlyWhereTheViewAsksForOneThatItDoesNotShow) {
  const View shown = BoundView("SELECT k, x + 1 FROM a.t ORDER BY x + 1 DESC, 1 NULLS FIRST");
  EXPECT_THAT(shown.order, ElementsAre(testing::FieldsAre(1, true, true), testing::FieldsAre(0, false, true)));
  EXPECT_FALSE(shown.keeps_order);
  const View hidden = BoundView("SELECT k FROM a.t GROUP BY k ORDER BY sum(x) OFFSET 1");
  EXPECT_TRUE(hidden.keeps_order);
  EXPECT_NE(hidden.relation->As<Limit>(), nullptr);
  // The subquery's order picks the rows, but their places would tell of x.
  const View inner = BoundView("SELECT k FROM (SELECT k FROM a.t ORDER BY x) s LIMIT 3");
  EXPECT_FALSE(inner.keeps_order);
  EXPECT_EQ(inner.relation->As<Limit>()->order.size(), 1U);
}

TEST(Binder, LeavesNoTiesInAWithQueryThatIsUsedTwice) {
  const std::string top = "WITH w AS (SELECT id, k, x FROM a.t ORDER BY k LIMIT 2) ";
  EXPECT_EQ(StepsOfView<Limit>(top + "SELECT id FROM w").at(0).order.size(), 1U);
  EXPECT_EQ(StepsOfView<Limit>(top + "SELECT id FROM w UNION SELECT x FROM w").at(0).order.size(), 3U);
  const std::vector<Window> windows = StepsOfView<Window>(
      "WITH w AS (SELECT x, row_number() OVER o AS n, rank() OVER o AS r FROM a.t WINDOW o AS (ORDER BY k)) "
      "SELECT n FROM w UNION SELECT r FROM w");
  ASSERT_EQ(windows.size(), 4U);
  for (const Window& window : windows)
    EXPECT_EQ(window.order.size(), window.calls.at(0).kind == WindowCall::Kind::kRank ? 1U : 2U);
}

TEST(Binder, PointsAtAMistake) {
  EXPECT_EQ(ErrorOfFile(FileWithView("\nSELECT id,\n\tt.nmae FROM a.t")),
            "BAD_INPUT: q.sql:6:2: 't' has no column 'nmae'; did you mean 'name'?\n 6 |  t.nmae FROM a.t;\n   |  ^");
  EXPECT_THAT(ErrorOfFile(FileWithView("SELECT 'é', /* é */ FROM a.t")),
              IsError("BAD_INPUT", "4:40: syntax error at or near \"FROM\"; remove the comma before it"));
}

TEST(Binder, RefusesNamesThatPostgresDoes) {
  ExpectViewsRefused({
      {"SELECT 1 FROM t", "did you mean 'a.t'?"},
      {"SELECT 1 FROM c.t", "there is no party called 'c'"},
      {"WITH early AS (SELECT 1) SELECT 1 FROM erly", "did you mean 'early'?"},
      {"WITH w AS (SELECT 1 FROM w) SELECT 1", "no table or view called 'w'"},
      {"WITH w AS (SELECT 1), w AS (SELECT 2) SELECT 1", "already a WITH query"},
      {"SELECT 1 FROM v", "no table or view called 'v'"},
      {"SELECT \"Name\" FROM a.t", "did you mean 'name'?"},
      {"SELECT k FROM a.t, b.u", "more than one column here is called 'k'"},
      {"SELECT t.k FROM a.t s", "goes by that alone"},
      {"SELECT 1 FROM a.t, a.t", "give one an alias"},
      {"SELECT 1 FROM a.t, (SELECT t.k) s", "nothing in FROM that can be read here"},
      {"SELECT 1 FROM a.t, b.u JOIN b.u z ON z.k = t.k", "nothing in FROM that can be read here"},
      {"SELECT 1 FROM a.t JOIN b.u USING (y)", "on the left side"},
      {"SELECT 1 FROM b.u z (p, q, r, s)", "4 names for 3 columns"},
      {"SELECT count(t) FROM a.t", "a whole row cannot be a value"},
      {"SELECT k AS key FROM a.t WHERE key > 0", "there is no column 'key'"},
      {"SELECT k AS total FROM a.t ORDER BY totl", "did you mean 'total'?"},
      {"SELECT k, k FROM a.t", "two columns called 'k'"},
      {"SELECT k FROM a.t ORDER BY 2", "from 1 to 1"},
      {"SELECT k FROM a.t UNION SELECT k FROM b.u ORDER BY k + 1", "only the name or the position"},
      {"SELECT rank() OVER w FROM a.t", "no window called 'w'"},
      {"SELECT lowr(name) FROM a.t", "did you mean 'lower'?"},
  });
}

TEST(Binder, RefusesCallsAndColumnsThatAreOutOfPlace) {
  ExpectViewsRefused({
      {"SELECT x FROM a.t GROUP BY k", "the column 'x' has no one value"},
      {"SELECT note FROM b.u GROUP BY k, y", "the column 'note' has no one value"},
      {"SELECT k FROM a.t GROUP BY k + 1", "the column 'k' has no one value"},
      {"SELECT count(*) FROM a.t ORDER BY x", "the column 'x' has no one value"},
      {"SELECT (SELECT max(y) FROM b.u WHERE y = x) FROM a.t GROUP BY k", "the column 'x' has no one value"},
      {"SELECT rank() OVER (ORDER BY x) FROM a.t GROUP BY k", "the column 'x' has no one value"},
      {"SELECT 1 FROM a.t WHERE count(*) > 1", "put the condition in HAVING"},
      {"SELECT sum(max(x)) FROM a.t", "cannot be in another aggregate"},
      {"SELECT count(*) IN (SELECT k FROM b.u) FROM a.t GROUP BY 1", "cannot be in GROUP BY"},
      {"SELECT 1 FROM a.t HAVING rank() OVER () = 1", "cannot be in HAVING"},
      {"SELECT (SELECT max(x) FROM b.u) FROM a.t", "reads only an outer query's columns"},
      {"SELECT DISTINCT k FROM a.t ORDER BY x", "only what is selected"},
      {"SELECT DISTINCT ON (k) k FROM a.t ORDER BY x, k", "must start with"},
      {"SELECT (SELECT k, y FROM b.u)", "needs one column"},
      {"SELECT 1 FROM a.t WHERE k IN (SELECT k, y FROM b.u)", "have 1 and 2 columns"},
      {"SELECT 1 FROM a.t WHERE k", "WHERE needs boolean"},
      {"SELECT k FROM a.t UNION SELECT note FROM b.u", "UNION cannot mix integer and text"},
      {"SELECT 1 FROM a.t WHERE d > '2026-02-30'", "cannot be read as date"},
  });
}

TEST(Binder, RefusesWhatWouldHaveAnotherMeaning) {
  ExpectViewsRefused({
      {"SELECT k FROM a.t GROUP BY ROLLUP (k)", "ROLLUP"},
      {"SELECT k FROM a.t ORDER BY k USING >", "write ASC or DESC"},
      {"SELECT k FROM a.t ORDER BY k FETCH FIRST 2 ROWS WITH TIES", "WITH TIES"},
      {"SELECT k FROM a.t LIMIT (SELECT 1)", "LIMIT needs a whole number"},
      {"SELECT k FROM a.t LIMIT -1", "LIMIT needs a whole number"},
      {"SELECT k FROM a.t TABLESAMPLE system (1)", "TABLESAMPLE"},
      {"SELECT 1 FROM a.t, LATERAL (SELECT k) s", "LATERAL"},
      {"WITH RECURSIVE w AS (SELECT 1) SELECT 1", "WITH RECURSIVE"},
      {"WITH w AS (DELETE FROM a.t) SELECT 1", "cannot change rows"},
      {"SELECT sum(x) OVER (ORDER BY k ROWS 2 PRECEDING) FROM a.t", "a window's frame"},
      {"SELECT sum(x) OVER (ROWS UNBOUNDED PRECEDING EXCLUDE TIES) FROM a.t", "a window's frame"},
      {"SELECT count(DISTINCT x) OVER () FROM a.t", "cannot have OVER"},
      {"SELECT lag(x, k) OVER () FROM a.t", "needs a constant"},
      {"SELECT abs(x) FILTER (WHERE f) FROM a.t", "takes no DISTINCT, FILTER"},
      {"SELECT name COLLATE \"C\" FROM a.t", "remove COLLATE"},
      {"SELECT name SIMILAR TO 'a' FROM a.t", "use LIKE"},
      {"SELECT k = ANY ('{1}') FROM a.t", "no array"},
      {"SELECT k ^ 2 FROM a.t", "multiply"},
      {"SELECT current_date", "the clock"},
      {"SELECT interval '1 month'", "an interval with months"},
      {"SELECT (x / 3)::text FROM a.t", "no fixed number of places"},
      {"SELECT 1 FROM a.t LEFT JOIN b.u ON y = (SELECT max(k) FROM b.u z WHERE z.k = x + u.k)",
       "only one of the join's sides"},
      {"SELECT 'a'\n'b'", "nothing between them"},
      {"SELECT 'a' /* */ 'b'", "nothing between them"},
      {"SELECT 1 WHERE 'a' = ‘a’", "typographic quote"},
      {"SELECT `k` FROM a.t", "backticks"},
  });
}

TEST(Binder, RefusesOtherStatements) {
  for (const auto& [statement, message] : Refusals{
           {"CREATE SCHEMA c", "already two"},
           {"CREATE SCHEMA \"x y\"", "a party's name"},
           {"CREATE TABLE a.t (k int)", "already a table or a view"},
           {"CREATE OR REPLACE VIEW v AS SELECT 2", "already a table or a view"},
           {"CREATE TEMP TABLE z (k int)", "remove TEMPORARY"},
           {"CREATE TABLE z (k int, k int)", "already a column"},
           {"CREATE TABLE z (k int CHECK (k > 0))", "CHECK would not be checked"},
           {"CREATE TABLE z (k int REFERENCES a.t)", "foreign key"},
           {"CREATE TABLE z (k int DEFAULT 0)", "remove DEFAULT"},
           {"CREATE TABLE z (k int GENERATED ALWAYS AS IDENTITY)", "a table can have"},
           {"CREATE TABLE z (k int UNIQUE DEFERRABLE)", "a table can have"},
           {"CREATE TABLE z (k int, UNIQUE NULLS NOT DISTINCT (k))", "NULLS NOT DISTINCT"},
           {"CREATE TABLE z (k int PRIMARY KEY, j int PRIMARY KEY)", "one primary key"},
           {"CREATE TABLE z (key int, UNIQUE (kay))", "did you mean 'key'?"},
           {"CREATE TABLE z (k datetime)", "use timestamp"},
           {"CREATE VIEW z WITH (security_barrier) AS SELECT 1", "is not supported; remove it"},
           {"CREATE VIEW b.v AS SELECT 1; GRANT SELECT ON b.v TO b", "two views that are granted"},
           {"GRANT SELECT ON a.t TO b", "a table cannot be granted"},
           {"GRANT SELECT ON v TO c", "there is no party called 'c'"},
           {"GRANT SELECT (k) ON v TO b", "some columns"},
           {"GRANT INSERT ON v TO b", "only SELECT"},
           {"GRANT SELECT ON ALL TABLES IN SCHEMA public TO b", "by its name"},
           {"REVOKE SELECT ON v FROM a", "REVOKE is not supported"},
           {"SET search_path = a", "can be set"},
           {"SET duet.max_join_row = 1", "did you mean 'duet.max_join_rows'?"},
           {"SET duet.max_join_rows = -1", "a whole number from 1"},
           {"SET duet.max_join_rows = 1; SET duet.max_join_rows = 2", "set twice"},
           {"SELECT * FROM v", "put CREATE VIEW"},
           {"INSERT INTO a.t VALUES (1)", "cannot change rows"},
           {"\\copy a.t from 't.csv' csv", "psql's commands"},
       })
    EXPECT_THAT(ErrorOfFile(FileWithView("SELECT 1") + std::string(statement)), IsError("BAD_INPUT", message));
  EXPECT_THAT(ErrorOfFile(""), IsError("BAD_INPUT", "needs two parties"));
  EXPECT_THAT(ErrorOfFile(fmt::format("{}CREATE VIEW v AS SELECT 1", kBoundTables)),
              IsError("BAD_INPUT", "GRANT SELECT ON v TO a;"));
  EXPECT_THAT(ErrorOfFile(FileWithView("SELECT 1") + '\0' + "GRANT SELECT ON v TO b;"),
              IsError("BAD_INPUT", "invisible"));
}

TEST(Binder, HasOneDigestHoweverAFileIsLaidOutOrSaved) {
  const std::string text = FileWithView("SELECT k, 1e3, E'a\nb' AS e FROM a.t WHERE k NOT IN (1, -2)");
  std::string windows = "\xef\xbb\xbf";
  std::string wide = "\xff\xfe";
  for (const char c : text) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    wide += {c, '\0'};
  }
  for (const std::string& other :
       {windows, wide, text.substr(0, text.size() - 2), ";" + text + ";; -- That's all.",
        FileWithView("select K,1E3,e'a\nb' as E -- Why?\n\tfrom A . T where k not /* a /* b */ */ in(1,- 2)")})
    EXPECT_EQ(BindFile(other).digest, BindFile(text).digest) << other;
}

TEST(Binder, HasAnotherDigestForAnotherMeaning) {
  std::set<std::string> digests;
  for (const char* value :
       {"'a'",     "'A'",      "'a '",     "'a  '", "'a--'", "'a/**/'",      "'a''b'",     "'a\\n'",
        "E'a\\n'", "E'a\\N'",  "E'a\\'b'", "$$a$$", "$$A$$", "$$'a'\n'b'$$", "U&'\\0041'", "U&'\\0041' UESCAPE '!'",
        "1 ab",    "1 \"Ab\"", "1 \"aB\"", "1 É",   "1 é",   "1 e1",         "1e1",        "1 - -1",
        "1 --1\n", "1.0",      "1.00"})
    EXPECT_TRUE(digests.insert(BindFile(FileWithView(fmt::format("SELECT {}", value))).digest).second) << value;
}

TEST(Binder, RefusesWhatIsTooDeep) {
  for (const std::size_t depth : {500, 2'400, 60'000}) {
    for (const auto& [before, after] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {"1 + ", ""}, {"NOT ", ""}, {"", "::int"}, {"abs(", ")"}, {"(SELECT ", ")"}, {"", " UNION SELECT 1"}}) {
      const std::string select = "SELECT " + Repeated(before, depth) + "1" + Repeated(after, depth);
      EXPECT_THAT(ErrorOfFile(FileWithView(select)),
                  IsError("BAD_INPUT", depth < 60'000 ? "nested more deeply" : "has at most"));
    }
  }
  EXPECT_EQ(ErrorOfFile(FileWithView("SELECT " + Repeated("k + ", 390) + "1 FROM a.t")), "no error");
  const std::string first = "CREATE VIEW v0 AS SELECT 1 AS k;";
  const std::string_view next = "CREATE VIEW v{1} AS SELECT k FROM v{0};";
  EXPECT_EQ(ErrorOfFile(FileWithView("TABLE v100", first + Repeated(next, 100))), "no error");
  EXPECT_THAT(
      ErrorOfFile(FileWithView("WITH w0 AS (SELECT 1)" + Repeated(", w{1} AS (TABLE w{0})", 300) + " TABLE w300")),
      IsError("BAD_INPUT", "nested more deeply than the limit of 400"));
  EXPECT_THAT(ErrorOfFile(FileWithView("SELECT 1 FROM a.t" + Repeated(", b.u u{}", 600))),
              IsError("BAD_INPUT", "nested more deeply than the limit of 500"));
}

TEST(Binder, RefusesWhatGrowsTooLarge) {
  const std::string doubling = Repeated(", w{1} AS (SELECT (SELECT k FROM w{0}) + (SELECT k FROM w{0}) AS k)", 40);
  for (const auto& [select, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"WITH w0 AS (SELECT 1 AS k)" + doubling + " TABLE w40", "limit of 1,000,000 parts"},
           {"WITH w0 AS (SELECT 1)" + Repeated(", w{1} AS (TABLE w{0} UNION ALL TABLE w{0})", 40) + " TABLE w40",
            "steps"},
           {"SELECT " + Repeated("nullif(", 40) + "k" + Repeated(", 1)", 40) + " FROM a.t", "limit of 200000 parts"},
           {"SELECT " + Repeated("*, ", 300) + "1 FROM a.t", "at most 1,600 columns"},
           {"SELECT 1 AS " + std::string(64, 'n'), "at most 63 bytes"},
           {"SELECT '" + std::string(60'000, ' ') + "1' IN (" + Repeated("k, ", 5'000) + "k) FROM a.t",
            "1,000,000 parts"},
           {"SELECT 1e999999999", "at most 1,000 digits"},
           {"SELECT 1" + std::string(kMaxProgramBytes, ' '), "larger than the limit"}})
    EXPECT_THAT(ErrorOfFile(FileWithView(select)), IsError("BAD_INPUT", message));
  EXPECT_THAT(ErrorOfFile(FileWithView("SELECT 1", Repeated("CREATE TABLE t{} (k int);", 255))),
              IsError("BAD_INPUT", "at most 256 tables"));
  EXPECT_EQ(ErrorOfFile(FileWithView("SELECT k IN (" + Repeated("{}, ", 5'000) + "0) FROM a.t")), "no error");
}

}  // namespace
}  // namespace duet::relational
