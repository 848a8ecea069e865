#include "engine/relational/view_rows.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "engine/base/text.h"
#include "engine/relational/opened_views.h"
#include "engine/relational/sql_notations.h"
#include "tests/support/errors.h"

namespace duet::relational {
namespace {

using Kind = SqlType::Kind;
using CellTexts = std::vector<std::string>;
using testing::ElementsAre;

Column ColumnOfTexts(Type type, const CellTexts& texts, Format format = {}) {
  Column column(type, format, true);
  for (const std::string& text : texts) column.AppendText(text);
  return column;
}

std::string Printed(Type type, Format format, const std::string& text) {
  return SqlText(ColumnOfTexts(type, {text}).As(type, format, true), 0);
}

CellTexts LinesOf(const ViewRows& view) {
  CellTexts lines;
  for (std::size_t row = 0; row < view.rows; ++row) {
    CellTexts cells;
    for (const ViewCells& column : view.columns) cells.push_back(column.IsNull(row) ? "NULL" : column.Text(row));
    lines.push_back(fmt::to_string(fmt::join(cells, "|")));
  }
  return lines;
}

// One view, and the outputs that a job might open for it.
class Opening {
 public:
  explicit Opening(const CellTexts& real) {
    query_.views.push_back({.name = "v", .audience = Audience::kBoth});
    AddPart(ViewPart::Kind::kRows, ColumnOfTexts(kBool, real));
  }

  void Add(SqlType type, Column values, const CellTexts& present = {}) {
    AddPart(ViewPart::Kind::kValue, std::move(values));
    if (!present.empty()) AddPart(ViewPart::Kind::kPresence, ColumnOfTexts(kBool, present));
    view().columns.push_back({.name = "c", .type = type, .form = {Form::Kind::kSpelling}});
  }
  View& view() { return query_.views[0]; }
  Values& outputs() { return outputs_; }
  ViewRows Rows() const { return OpenedView(query_, 0, signature_, outputs_, {}); }

 private:
  void AddPart(ViewPart::Kind kind, Column column) {
    signature_.outputs.push_back({.part_of_view = ViewPart{0, kind, view().columns.size()}});
    outputs_.emplace_back(std::move(column));
  }

  Query query_;
  Signature signature_;
  Values outputs_;
};

TEST(SqlNotations, PrintFloatsWithAnExponentOnlyPastTheirDigits) {
  EXPECT_EQ(Printed(kF64, {}, "1e14"), "100000000000000");
  EXPECT_EQ(Printed(kF64, {}, "1e15"), "1e+15");
  EXPECT_EQ(Printed(kF64, {}, "0.0001"), "0.0001");
  EXPECT_EQ(Printed(kF64, {}, "0.000015"), "1.5e-05");
  EXPECT_EQ(Printed(kF32, {}, "123456"), "123456");
  EXPECT_EQ(Printed(kF32, {}, "1234567"), "1.234567e+06");
  EXPECT_EQ(Printed(kF64, {}, "-0"), "-0");
  EXPECT_EQ(Printed(kF64, {}, "-inf"), "-Infinity");
  EXPECT_EQ(Printed(kF32, {}, "nan"), "NaN");
}

TEST(SqlNotations, PrintDatesAndTimesOfAnyYear) {
  EXPECT_EQ(Printed(Signed(32), kDate, "-719162"), "0001-01-01");
  EXPECT_EQ(Printed(Signed(32), kDate, "-719163"), "0001-12-31 BC");
  EXPECT_EQ(Printed(Signed(32), kDate, "2145042905"), "5874897-12-31");
  EXPECT_EQ(Printed(Signed(64), kTimestamp, "-250000"), "1969-12-31 23:59:59.75");
  EXPECT_EQ(Printed(Signed(64), kTimestampWithZone, "60000000"), "1970-01-01 00:01:00+00");
  EXPECT_EQ(Printed(Signed(64), kTimestampWithZone, "-62135596801000000"), "0001-12-31 23:59:59+00 BC");
  EXPECT_EQ(Printed(Signed(64), kInterval, "0"), "00:00:00");
  EXPECT_EQ(Printed(Signed(64), kInterval, "86400000000"), "1 day");
  EXPECT_EQ(Printed(Signed(64), kInterval, "-93600500000"), "-1 days -02:00:00.5");
  EXPECT_EQ(Printed(Signed(64), kInterval, "-9223372036854775808"), "-106751991 days -04:00:54.775808");
}

TEST(OpenedViews, DropPaddingAndWidenNarrowNumbers) {
  Opening opening({"1", "0", "1", "1"});
  opening.Add(kIntegerType, ColumnOfTexts(Signed(3), {"3", "1", "-4", "2"}), {"1", "1", "1", "0"});
  opening.Add(NumericType(2), ColumnOfTexts(Unsigned(64), {"18446744073709551615", "0", "5", "0"}));
  opening.Add(kBigintType, ColumnOfTexts(kBool, {"1", "1", "0", "1"}));
  EXPECT_THAT(LinesOf(opening.Rows()), ElementsAre("-4|0.05|0", "3|184467440737095516.15|1", "NULL|0.00|1"));
  opening.view().keeps_order = true;
  EXPECT_THAT(LinesOf(opening.Rows()), ElementsAre("3|184467440737095516.15|1", "-4|0.05|0", "NULL|0.00|1"));
}

TEST(OpenedViews, OrderFloatsAsPostgresDoes) {
  Opening opening(CellTexts(7, "1"));
  opening.Add(kIntegerType, ColumnOfTexts(Signed(8), {"1", "2", "3", "4", "5", "6", "7"}));
  opening.Add({Kind::kReal}, ColumnOfTexts(kF32, {"-0", "nan", "0", "-2", "inf", "0", "-0"}),
              {"1", "1", "1", "1", "1", "0", "1"});
  opening.view().order = {{.column = 1, .is_descending = true, .nulls_first = true}};
  EXPECT_THAT(LinesOf(opening.Rows()), ElementsAre("6|NULL", "2|NaN", "5|Infinity", "1|-0", "3|0", "7|-0", "4|-2"));
}

TEST(OpenedViews, PadACharOnlyAfterItIsSorted) {
  Opening opening(CellTexts(3, "1"));
  opening.Add({.kind = Kind::kText, .characters = 3, .is_padded = true},
              ColumnOfTexts(Spelling(3), {"é", "a\x01z", "a"}));
  EXPECT_THAT(LinesOf(opening.Rows()), ElementsAre("a  ", "a\x01z", "é  "));
}

TEST(OpenedViews, HaveOneOrderWhateverOrderTheyWereOpenedIn) {
  std::mt19937 random(7);
  using Row = std::tuple<std::string, mpz_class, std::string>;
  std::vector<Row> rows;
  for (int i = 0; i < 500; ++i) {
    const std::string text = std::string(random() % 17, 'a') + std::array{"", "b", "é", "😀"}[random() % 4];
    const mpz_class number = (mpz_class(random() % 3) - 1) * (mpz_class(1) << 70) + random() % 3 - 1;
    rows.emplace_back(text, number, random() % 2 == 0 ? "0" : "-0");
  }
  std::array<CellTexts, 3> columns;
  for (const auto& [text, number, zero] : rows) {
    columns[0].push_back(text);
    columns[1].push_back(number.get_str());
    columns[2].push_back(zero);
  }
  Opening opening(CellTexts(rows.size(), "1"));
  opening.Add(kTextType, ColumnOfTexts(Spelling(17), columns[0]));
  opening.Add(NumericType(0), ColumnOfTexts(Signed(73), columns[1]));
  opening.Add({Kind::kDouble}, ColumnOfTexts(kF64, columns[2]));
  opening.view().order = {{.column = 0, .is_descending = true}};

  std::ranges::sort(rows);
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return std::get<0>(row); });
  CellTexts expected;
  for (const auto& [text, number, zero] : rows)
    expected.push_back(fmt::format("{}|{}|{}", text, number.get_str(), zero));
  EXPECT_EQ(LinesOf(opening.Rows()), expected);
}

Opening OpeningOfRandomBits() {
  constexpr std::size_t kRows = 300;
  Opening opening(CellTexts(kRows, "1"));
  const auto add = [&](SqlType type, Type opened) {
    opening.Add(type, Column(opened, {}, true, kRows), CellTexts(kRows, "1"));
  };
  for (const Kind kind : {Kind::kSmallint, Kind::kBigint, Kind::kDate, Kind::kTimestampTz, Kind::kInterval})
    add({kind}, Signed(67));
  add(kBooleanType, kBool);
  add(NumericType(30), Signed(131));
  add({Kind::kReal}, kF32);
  add({Kind::kDouble}, kF64);
  add({Kind::kUuid}, Unsigned(128));
  add({.kind = Kind::kText, .characters = 2, .is_padded = true}, Spelling(4));
  std::mt19937 random(3);
  for (std::optional<Column>& output : opening.outputs()) std::ranges::generate(output->bytes(), std::ref(random));
  return opening;
}

TEST(OpenedViews, TakeAnyBitsAndAreStoredWhole) {
  Views views;
  views.push_back(OpeningOfRandomBits().Rows());
  views.push_back(Opening({"0"}).Rows());
  ASSERT_GT(views[0].rows, 100U);
  SecretBytes stored = EncodeViews(views);
  stored.resize(stored.size() + 9);
  const Views again = DecodeViews(stored);
  ASSERT_EQ(again.size(), 2U);
  EXPECT_EQ(LinesOf(again[0]), LinesOf(views[0]));
  EXPECT_EQ(again[0].columns.back().type, "char(2)");
  EXPECT_EQ(again[1].rows, 0U);
}

TEST(ViewRows, KeepTheirStoredForm) {
  Opening opening({"1", "1"});
  opening.Add({Kind::kDate}, ColumnOfTexts(Signed(9), {"-2", "0"}), {"1", "0"});
  opening.Add(kTextType, ColumnOfTexts(Spelling(1), {"a", "b"}));
  const ViewRows view = opening.Rows();
  const SecretBytes stored = EncodeViews({&view, 1});
  EXPECT_EQ(ToHex(stored),
            "01"
            "01000000"
            "0100000076"
            "02000000"
            "02000000"
            "0100000063"
            "0400000064617465"
            "03000000"
            "20000000"
            "03000000"
            "00000000"
            "0100"
            "feffffff00000000"
            "0100000063"
            "0400000074657874"
            "08000000"
            "80000000"
            "00000000"
            "00000000"
            "0101"
            "01000000610100000062");

  for (std::size_t size = 0; size < stored.size(); ++size)
    EXPECT_THAT(ErrorOf([&] { DecodeViews(Bytes(stored).first(size)); }), IsError("SYSTEM", "damaged"));
  for (std::size_t at = 0; at < stored.size(); ++at) {
    SecretBytes altered = stored;
    altered[at] ^= 0x81;
    const std::string error = ErrorOf([&] { std::ranges::for_each(DecodeViews(altered), LinesOf); });
    EXPECT_THAT(error, testing::AnyOf("no error", IsError("SYSTEM", at == 0 ? "format 128" : "damaged")));
  }
}

}  // namespace
}  // namespace duet::relational
