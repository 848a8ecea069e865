// What a query's texts become, and what each party sees of them. tests/e2e/test_sql_answers.py holds the answers
// against PostgreSQL's.
#include "engine/relational/texts.h"

#include <gmock/gmock.h>

#include "engine/frontend/sql/binder.h"
#include "engine/ir/leak_bound.h"
#include "engine/relational/normalise.h"
#include "engine/relational/terms.h"
#include "engine/values/dictionary.h"
#include "engine/values/spelling.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/queries.h"
#include "tests/support/run_protocol.h"

namespace duet::relational {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Strings = std::vector<std::string>;

constexpr std::string_view kTextTables = R"(CREATE SCHEMA club; CREATE SCHEMA shop;
CREATE TABLE club.members (email text PRIMARY KEY, tier varchar(6), nick varchar(4) UNIQUE, age integer);
CREATE TABLE shop.orders (email text, item varchar(5), nick varchar(9), size integer NOT NULL);
)";
constexpr std::string_view kJoined = " FROM club.members m JOIN shop.orders o ON m.email = o.email ";

const QueryCells kColumns = {
    {"members.email", {"ann@a", "bo@b", "cy@c", "di@d", "ed@e"}},
    {"members.tier", {"gold", "", "rosé", "amber", "gold"}},
    {"members.nick", {"an", "bo", "", "di", "ed"}},
    {"members.age", {"3", "-1", "2", "1", ""}},
    {"orders.email", {"ann@a", "cy@c", "bo@b", "zed@z", "ann@a", ""}},
    {"orders.item", {"pen", "ink", "pen", "nib", "", "ink"}},
    {"orders.nick", {"an", "cy", "bo", "an", "annabelle", ""}},
    {"orders.size", {"1", "2", "3", "4", "5", "0"}},
};

std::string FileOf(std::string_view select, std::string_view audience) {
  return fmt::format("{}CREATE VIEW v AS {};\nGRANT SELECT ON v TO {};", kTextTables, select, audience);
}

std::string Over(std::string_view columns, std::string_view rest = "") {
  return fmt::format("SELECT {}{}{}", columns, kJoined, rest);
}

Query Textless(std::string_view select, std::string_view audience, bool is_verified = false) {
  return WithoutTexts(Normalised(BindSql({"q.sql", FileOf(select, audience)}).query), is_verified);
}

// Those that are more than a declared column's presence.
Strings DerivedColumnsOf(const Query& query) {
  Strings names;
  for (const Table& table : query.tables) {
    for (const TableColumn& column : table.columns) {
      if (!column.derivation || column.derivation->form.kind == Form::Kind::kPresence) continue;
      names.push_back(table.name + ": " + column.name.substr(0, column.name.find(" of expression")));
    }
  }
  return names;
}

Strings RowsOf(const Views& views) {
  Strings rows(views.at(0).rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const ViewCells& cells : views[0].columns)
      rows[row] += (&cells == views[0].columns.data() ? "" : "|") + (cells.IsNull(row) ? "NULL" : cells.Text(row));
  }
  return rows;
}

struct TextJob {
  TextJob(std::string_view select, std::string_view audience, bool is_verified = false,
          const std::string& settings = "")
      : program(ProgramSource{"q.sql", FileOf(select, audience) + settings}) {
    inputs = InputsFrom(program, kColumns, is_verified);
    Shape shape = ShapeOf(program.signature(), inputs);
    shape.is_verified = is_verified;
    computation = program.Unroll(program.signature(), shape, inputs);
  }

  Strings Evaluated() const { return RowsOf(program.EvaluateViews(inputs, computation.shape.is_verified)); }

  void Run(std::string_view protocol) {
    choice = ChoiceFor(ResolveMethod("", protocol, ""), computation, {1000, 1'000'000'000'000});
    run.Run(*choice->protocol, choice->plan, inputs);
  }

  // It reads only what that party gave.
  Strings LearnedBy(Party party) const {
    Values own = inputs;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!Includes(program.signature().inputs[i].givers(), party)) own[i].reset();
    }
    return RowsOf(program.ViewsOf(*choice->plan.computation, run.sides.at(IndexOf(party)).outputs, own, party));
  }

  std::size_t SentOutput() const {
    const std::vector<OutputPort>& ports = computation.signature.outputs;
    return std::ranges::find_if(ports, [](const OutputPort& port) { return port.sent_texts.has_value(); }) -
           ports.begin();
  }

  Program program;
  Values inputs;
  Computation computation;
  std::optional<Choice> choice;
  ProtocolRun run;
};

TEST(TextForms, DeriveOnlyWhatTheReadersNeed) {
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("count(m.tier)"), "club")), ElementsAre());
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("m.tier, count(*)", "GROUP BY 1 ORDER BY 1"), "club, shop")),
              ElementsAre("members: code of tier"));
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("count(*)", "WHERE o.item IN ('a', 'b', 'c') OR m.age > 3"), "club")),
              ElementsAre("orders: value"));
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("count(*)", "WHERE m.nick < o.nick"), "club")),
              ElementsAre("members: spelling of nick", "orders: spelling of nick"));
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("CASE WHEN m.age < 18 THEN 'minor' ELSE 'adult' END"), "shop")),
              ElementsAre());
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("m.tier"), "shop")), ElementsAre("members: spelling of tier"));
  EXPECT_THAT(
      DerivedColumnsOf(Textless(Over("m.tier", "ORDER BY o.size LIMIT 2"), "shop")),
      UnorderedElementsAre("members: code of tier", "members: first code of tier", "members: spelling of tier"));
}

TEST(TextForms, KeepKeysAndTellWhichColumnsAreOneText) {
  const Query query = Textless(Over("m.email, lower(m.email)"), "club");
  const Table& members = query.tables[0];
  ASSERT_EQ(members.keys.size(), 3);
  EXPECT_EQ(members.columns.at(members.keys[2].at(0)).name, "code of email");
  const ColumnId email = query.text_of.at(query.views[0].columns[0].value->column);
  EXPECT_EQ(std::ranges::count(query.text_of, email, &std::pair<const ColumnId, ColumnId>::second), 2);
  EXPECT_NE(query.text_of.at(query.views[0].columns[1].value->column), email);
}

TEST(TextForms, RefuseWhatNoPartyCanCompute) {
  const auto error = [](const std::string& select, std::string_view audience) {
    return ErrorOf([&] { Textless(select, audience); });
  };
  EXPECT_THAT(error(Over("m.email"), "shop"),
              HasSubstr("club.members.email needs a length of at most 2,000 characters to be shown to the partner"));
  EXPECT_THAT(error(Over("lower(m.email)"), "club, shop"), HasSubstr("or cast the text to varchar(n)"));
  EXPECT_THAT(error(Over("coalesce(m.tier, o.email)"), "club"), HasSubstr("shown among the other party's texts"));
  EXPECT_THAT(error(Over("count(*)", "WHERE m.email < o.item"), "club"),
              HasSubstr("to be ordered among the other party's"));
  EXPECT_THAT(error(Over("m.tier || o.item"), "club"), HasSubstr("|| needs operands that one party has in one row"));
  EXPECT_THAT(error(Over("count(*)::text"), "club"), HasSubstr("a cast to or from a text needs operands"));
  EXPECT_THAT(error(Over("length(max(m.tier) OVER ())"), "club"), HasSubstr("write length inside it"));
  EXPECT_EQ(error(Over("m.email::varchar(9)"), "shop"), "no error");
}

TEST(TextForms, LimitHowFarFunctionsAreMultipliedOut) {
  std::string text = "m.tier";
  for (int i = 0; i < 24; ++i) text = fmt::format("{} || CASE WHEN o.size = {} THEN 'a{}' ELSE 'b' END", text, i, i);
  EXPECT_THAT(ErrorOf([&] { Textless(Over(text), "club"); }), HasSubstr("too many or too deeply nested"));
  std::string tests = "false";
  for (int i = 0; i <= 2'000; ++i) tests += fmt::format(" OR m.tier LIKE '{}%'", i);
  EXPECT_THAT(ErrorOf([&] { Textless(Over(tests), "club"); }), HasSubstr("more than the limit of 2000 columns"));
}

TEST(DerivedColumns, LimitTheTextsThatFunctionsGive) {
  std::string text = "m.email";
  for (int i = 0; i < 7; ++i) text = fmt::format("replace({}, '@', '@@@@@@@@@@')", text);
  EXPECT_THAT(ErrorOf([&] { TextJob(Over("length(" + text + ")"), "club"); }),
              HasSubstr("longer than the limit of 1 MiB"));
}

TEST(DerivedColumns, FailOnlyForRowsThatCount) {
  const auto error = [](const std::string& select) { return ErrorOf([&] { TextJob(select, "club").Evaluated(); }); };
  EXPECT_THAT(error(Over("substring(m.email, 1, m.age)")), IsError("OVERFLOW", "negative length"));
  EXPECT_THAT(TextJob(Over("substring(m.email, 1, m.age)", "WHERE o.size <> 3 ORDER BY 1"), "club").Evaluated(),
              ElementsAre("ann", "ann", "cy"));
  EXPECT_THAT(error(Over("left(m.email, 6 / (m.age - 2))")), IsError("DIVISION_BY_ZERO", ""));
  EXPECT_EQ(error(Over("left(m.email, 6 / (m.age - 1))")), "no error");
  // The group of ink is cast before anyone knows whether it counts.
  const std::string cast = "replace(o.item, 'pen', '7')::integer";
  EXPECT_THAT(error(Over(cast, "GROUP BY o.item")), IsError("OVERFLOW", "cast"));
  EXPECT_THAT(TextJob(Over(cast, "GROUP BY o.item HAVING count(*) > 1"), "club").Evaluated(), ElementsAre("7"));
  EXPECT_THAT(TextJob(Over("replace(max(o.item), 'pen', '7')::integer"), "club").Evaluated(), ElementsAre("7"));
}

TEST(DerivedColumns, TakeAsFewBitsAsTheLengthsAllow) {
  const TextJob job(Over("m.tier"), "club");
  EXPECT_EQ(job.computation.signature.outputs.at(1).type, Unsigned(3));
}

TEST(VerifiedTexts, EnterAsTheyAreAndInOneForm) {
  EXPECT_THAT(
      DerivedColumnsOf(Textless(Over("m.email, m.tier", "WHERE o.item = 'pen' AND m.nick = o.nick"), "club", true)),
      UnorderedElementsAre("members: spelling of tier", "orders: spelling of item"));
  // A column of 9 characters is compared as a hash, unless the characters of one that it meets are needed.
  // m.nick is widened to each of the two that it meets.
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("m.email", "WHERE m.nick = o.nick AND m.nick < m.tier"), "club", true)),
              UnorderedElementsAre("members: spelling of tier", "members: spelling of nick",
                                   "members: spelling of nick", "orders: spelling of nick"));
  // One comparison makes a hash of o.nick, and so the other of m.nick.
  EXPECT_THAT(DerivedColumnsOf(Textless(Over("m.nick", "WHERE m.nick = o.nick OR o.nick = m.email"), "club", true)),
              ElementsAre());
  const auto error = [](const std::string& select, std::string_view audience) {
    return ErrorOf([&] { Textless(select, audience, true); });
  };
  EXPECT_THAT(error(Over("o.nick", "WHERE o.nick <> m.email"), "club"), HasSubstr("nothing checks that the two agree"));
  EXPECT_THAT(error(Over("count(*)", "WHERE o.item LIKE 'p%'"), "club"),
              HasSubstr("cannot use LIKE, since the owner of 'orders'"));
  EXPECT_THAT(error(Over("m.tier::varchar(2)"), "club"), HasSubstr("cannot use a cast to or from a text"));
  EXPECT_THAT(error(Over("min(m.email)"), "club"),
              HasSubstr("club.members.email needs a length of at most 2,000 characters to be ordered"));
}

TEST(VerifiedTexts, BindEachColumnOnceAtAnyWidth) {
  const TextJob job(Over("m.email, m.nick", "WHERE m.nick < o.nick AND m.nick <> 'a longer literal'"), "club", true);
  EXPECT_THAT(job.Evaluated(), ElementsAre("ann@a|an"));
  Strings read;
  for (const GraphNode& node : job.computation.graph.nodes()) {
    if (node.op != Op::kInput) continue;
    const InputPort& port = job.computation.signature.inputs[node.input()];
    if (port.owner == Party::k0 && port.part != InputPort::Part::kPresence) read.push_back(port.name);
  }
  EXPECT_THAT(read, UnorderedElementsAre("members.email", "members (spelling of nick)"));
}

class SentTexts : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, SentTexts, testing::Values("yao", "gmw", "additive"),
                         [](const auto& each) { return each.param; });

TEST_P(SentTexts, ReachThePartnerWithoutTheirCodes) {
  TextJob job(Over("m.tier, o.item", "ORDER BY 1, 2"), "club, shop");
  job.Run(GetParam());
  const auto rows = ElementsAre("gold|pen", "gold|NULL", "rosé|ink", "NULL|pen");
  EXPECT_THAT(job.LearnedBy(Party::k0), rows);
  EXPECT_THAT(job.LearnedBy(Party::k1), rows);

  const std::size_t tier = job.SentOutput();
  EXPECT_EQ(job.choice->plan.signature().outputs.at(tier).audience, Audience::kParty0);
  const Column& spelled = job.run.sides[1].outputs.at(tier).value();
  ASSERT_EQ(spelled.type(), Spelling(6));
  Strings texts;
  for (std::size_t row = 0; row < spelled.rows(); ++row) texts.push_back(spelled.Text(row));
  EXPECT_GT(texts.size(), 4);
  std::erase(texts, "");
  EXPECT_THAT(texts, UnorderedElementsAre("gold", "gold", "rosé"));
  // Those rows are the last that the club sends, and the price has them.
  EXPECT_TRUE(std::ranges::equal(Bytes(job.run.taps[0].sent).last(spelled.bytes().size()), spelled.bytes()));
  for (const Party party : {Party::k0, Party::k1})
    EXPECT_EQ(job.run.sides.at(IndexOf(party)).online.size(),
              job.choice->protocol->Price(job.choice->plan, party).sent);
}

TEST_P(SentTexts, AreZerosForAViewThatFails) {
  TextJob job(Over("m.tier, count(*)", "GROUP BY 1"), "club, shop", false, "SET duet.max_result_rows = 2;");
  job.Run(GetParam());
  EXPECT_TRUE(FirstMarked(job.choice->plan.signature(), job.run.sides[1].outputs));
  const Bytes last = Bytes(job.run.taps[0].sent).last(2 * StrideOf(Spelling(6).width));
  EXPECT_EQ(std::ranges::count(last, 0), last.size());
  EXPECT_TRUE(std::ranges::equal(last, job.run.sides[1].outputs.at(job.SentOutput()).value().bytes()));
}

TEST(SentText, CountsInTheLeakBound) {
  const TextJob job(Over("m.tier", "ORDER BY o.size LIMIT 3"), "club, shop");
  const std::uint64_t code_bits = job.computation.signature.outputs.at(job.SentOutput()).type.width;
  EXPECT_EQ(LeakBoundBits(job.computation, Party::k1) - 3 * Spelling(6).width,
            LeakBoundBits(job.computation, Party::k0) - 3 * code_bits);
}

TEST(SentText, IsZerosForACodeThatTheDictionaryLacks) {
  TextJob job(Over("max(m.tier)"), "club, shop");
  DictionaryBuilder smaller;
  smaller.Add("");
  smaller.Sort();
  job.inputs.at(job.computation.signature.outputs.at(job.SentOutput()).sent_texts->dictionary) = smaller.Kept();
  job.Run("gmw");
  EXPECT_THAT(job.LearnedBy(Party::k1), ElementsAre(""));
}

TEST(SentText, IsRefusedWithBitsPastItsWidth) {
  TextJob job(Over("max(m.tier)"), "club, shop");
  job.run.taps[0].rewrite = [](std::size_t /*index*/, MutableBytes message) {
    if (message.size() == StrideOf(Spelling(6).width) && ReadSpelling(message, Spelling(6)) == "rosé")
      message.back() = 0x80;
  };
  EXPECT_THAT(ErrorOf([&] { job.Run("gmw"); }), IsError("PEER_MISBEHAVED", "more bits than v.max has"));
}

TEST(SentText, NeedsAProtocolThatOpensItsOutputsInThePlan) {
  const TextJob job(Over("max(m.tier)"), "club, shop");
  EXPECT_THAT(ErrorOf([&] { BoundPlanOf(job.computation); }), HasSubstr("cannot show a party's texts"));
}

TEST(TextsForThePartnerAlone, AreSpelledWithinTheJob) {
  TextJob job(Over("coalesce(m.tier, 'none'), count(*)", "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"), "shop");
  EXPECT_EQ(job.SentOutput(), job.computation.outputs.size());
  job.Run("gmw");
  EXPECT_THAT(job.LearnedBy(Party::k1), ElementsAre("gold|2", "none|1", "rosé|1"));
  EXPECT_EQ(LeakBoundBits(job.computation, Party::k0), 0);
}

}  // namespace
}  // namespace duet::relational
