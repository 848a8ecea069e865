// Row-by-row expressions, in the interpreter. tests/e2e/test_sql_answers.py compares them with PostgreSQL itself.
#include "engine/relational/scalars.h"

#include <gmock/gmock.h>

#include <bit>
#include <chrono>
#include <cmath>

#include "engine/ir/interpreter.h"

namespace duet::relational {
namespace {

using ::testing::ElementsAre;
using Kind = SqlType::Kind;
using Cells = std::vector<std::optional<mpz_class>>;

constexpr SqlType kDateType{Kind::kDate};
constexpr SqlType kTimestampType{Kind::kTimestamp};
constexpr SqlType kDoubleType{Kind::kDouble};
constexpr auto kNull = std::nullopt;

mpz_class BitsOf(double value) { return std::bit_cast<std::uint64_t>(value); }
Expression Int(int number) { return NumberOf(number, kIntegerType); }

class ScalarsTest : public ::testing::Test {
 protected:
  Expression NewColumn(SqlType type, Type stored, const Cells& cells) {
    Cells presence;
    for (const auto& cell : cells) presence.emplace_back(cell ? 1 : 0);
    Value value{.node = NewInput(stored, cells)};
    if (std::ranges::count(presence, 0) > 0) value.present = NewInput(kBool, presence);
    return known_.emplace(ColumnOf(inputs_.size(), type), value).first->first;
  }

  Expression NewIntegers(const Cells& cells) { return NewColumn(kIntegerType, Signed(32), cells); }
  Value Lower(const Expression& expression) { return scalars_.Lower(expression, known_); }

  // In each row the units, NULL, or the mark.
  std::vector<std::string> Shown(const Expression& expression) {
    const Value value = Lower(expression);
    Computation computation{.graph = graph_};
    const auto add = [&](NodeId node) {
      Graph& graph = computation.graph;
      computation.AddOutput(graph[node].is_array ? node : graph.Fill(inputs_[0]->rows(), node));
    };
    add(value.node);
    add(value.present.value_or(computation.graph.Constant(kBool, 1)));
    add(value.marks.Number(computation.graph));
    const Values outputs = Evaluate(computation, inputs_);
    std::vector<std::string> shown;
    for (std::size_t row = 0; row < inputs_[0]->rows(); ++row) {
      const mpz_class mark = NumberAt(*outputs[2], row);
      shown.push_back(mark != 0                         ? (mark == 1 ? "overflow" : "by zero")
                      : NumberAt(*outputs[1], row) == 0 ? "NULL"
                                                        : outputs[0]->Text(row));
    }
    return shown;
  }

  Graph graph_;
  Builder builder_{graph_};
  Scalars scalars_{builder_, {.raises = [](std::uint32_t line) { return line != 7; }}};
  KnownValues known_;

 private:
  NodeId NewInput(Type type, const Cells& cells) {
    Column& column = inputs_.emplace_back(std::in_place, type, Format{}, true, cells.size()).value();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const mpz_class bits = BitsOfValue(cells[row].value_or(0), type.width);
      mpz_export(&column.bytes()[row * column.stride()], nullptr, -1, 1, 0, 0, bits.get_mpz_t());
    }
    return graph_.Input(inputs_.size() - 1, type, Owner::kJoint, cells.size(), type.width);
  }

  Values inputs_;
};

TEST_F(ScalarsTest, MarksCountOnlyWhereTheyWouldBeEvaluated) {
  const Expression x = NewIntegers({6, 6, kNull, -2'147'483'648, 6});
  const Expression y = NewIntegers({4, 0, 0, -1, kNull});
  const Expression quotient = Call(Function::kDivide, kIntegerType, {x, y});
  EXPECT_THAT(Shown(quotient), ElementsAre("1", "by zero", "NULL", "overflow", "NULL"));
  const Expression is_positive = relational::Test(Function::kLess, {Int(0), y});
  EXPECT_THAT(Shown(Call(Function::kCase, kIntegerType, {is_positive, quotient, Int(9)})),
              ElementsAre("1", "9", "9", "9", "9"));
  EXPECT_THAT(Shown(Call(Function::kCoalesce, kIntegerType, {x, quotient, Int(9)})),
              ElementsAre("6", "6", "9", "-2147483648", "6"));
  const Expression is_one = relational::Test(Function::kEqual, {quotient, Int(1)});
  EXPECT_THAT(Shown(AllOf({is_one, is_positive})), ElementsAre("true", "false", "false", "false", "NULL"));
  EXPECT_THAT(Shown(AnyOf({is_one, is_positive})), ElementsAre("true", "by zero", "NULL", "overflow", "NULL"));
  EXPECT_TRUE(Lower(Call(Function::kAdd, kIntegerType, {x, y}, 7)).marks.empty());
}

TEST_F(ScalarsTest, ACheckedCastLeavesItsOperandsBoundsAlone) {
  const Expression x = NewColumn(kIntegerType, Signed(11), {999, 1'000});
  EXPECT_THAT(Shown(Call(Function::kCast, {.kind = Kind::kNumeric, .precision = 3}, {x})),
              ElementsAre("999", "overflow"));
  EXPECT_THAT(Shown(relational::Test(Function::kLess, {x, Int(1'000)})), ElementsAre("true", "false"));
}

TEST_F(ScalarsTest, AQuotientIsRoundedOnceAndComparedWithoutDividing) {
  const Expression total = NewColumn(NumericType(2), Signed(20), {5, -5, 100, 7});
  const Expression count = NewColumn(kBigintType, Unsigned(4), {2, 2, 3, 0});
  const Expression mean = Call(Function::kDivide, NumericType(20), {total, count});
  EXPECT_THAT(Shown(relational::Test(Function::kLess, {NumberOf(2, NumericType(2)), mean})),
              ElementsAre("true", "false", "true", "by zero"));
  EXPECT_EQ(std::ranges::count(graph_.nodes(), Op::kDivide, &GraphNode::op), 0);
  EXPECT_THAT(
      Shown(Expression({.function = Function::kRound, .type = NumericType(2), .operands = {mean}, .number = 2})),
      ElementsAre("3", "-3", "33", "by zero"));
  for (const GraphNode& node : graph_.nodes()) EXPECT_LE(node.type.width, 32);
  EXPECT_EQ(Shown(mean)[2], "33333333333333333333");
}

TEST_F(ScalarsTest, FloatsRoundAsInPostgres) {
  const Expression x = NewColumn(
      kDoubleType, kF64, {BitsOf(2.675), BitsOf(-2.5), BitsOf(3.5), BitsOf(1e300), BitsOf(NAN), BitsOf(1e-300)});
  EXPECT_THAT(Shown(Call(Function::kCast, kIntegerType, {x})),
              ElementsAre("3", "-2", "4", "overflow", "overflow", "0"));
  EXPECT_THAT(Shown(Call(Function::kCast, {.kind = Kind::kNumeric, .precision = 5, .scale = 2}, {x})),
              ElementsAre("268", "-250", "350", "overflow", "overflow", "0"));
  EXPECT_THAT(Shown(Call(Function::kCast, kBigintType, {Call(Function::kFloor, kDoubleType, {x})})),
              ElementsAre("2", "-3", "3", "overflow", "overflow", "0"));
  const Expression square = Call(Function::kMultiply, kDoubleType, {x, x});
  EXPECT_THAT(Shown(relational::Test(Function::kLessOrEqual, {x, square})),
              ElementsAre("true", "true", "true", "overflow", "true", "overflow"));
}

TEST_F(ScalarsTest, AWideNumericBecomesTheNearestDouble) {
  const Expression x = NewColumn(NumericType(20), Signed(90), {mpz_class("-1234567890123456789012"), 1, 0});
  const Expression nearest = NewColumn(kDoubleType, kF64, {BitsOf(-12.34567890123456789012), BitsOf(1e-20), 0});
  EXPECT_THAT(Shown(relational::Test(Function::kEqual, {Call(Function::kCast, kDoubleType, {x}), nearest})),
              ElementsAre("true", "true", "true"));
}

TEST_F(ScalarsTest, TheCalendarIsGregorianInWordsAndWithNoMarks) {
  constexpr int kFirstDay = -719'162;
  constexpr int kLastDay = 2'932'896;
  Cells days;
  for (int day = kFirstDay; day <= kLastDay; day += day > 10'000 && day < 12'000 ? 1 : 499) days.emplace_back(day);
  const Expression date = NewColumn(kDateType, Signed(32), days);
  known_[date].node = builder_.Within(known_[date].node, {kFirstDay, kLastDay});
  const auto field = [&](const Expression& of, const char* name) {
    return Shown(Expression({.function = Function::kExtract, .type = NumericType(0), .operands = {of}, .text = name}));
  };
  const Expression later({.function = Function::kAddMonths,
                          .type = kTimestampType,
                          .operands = {Call(Function::kCast, kTimestampType, {date})},
                          .number = 13});
  const std::vector shown = {field(date, "year"), field(date, "month"), field(date, "day"), field(date, "dow"),
                             field(later, "day")};
  for (std::size_t row = 0; row < days.size(); ++row) {
    const std::chrono::sys_days day{std::chrono::days(days[row]->get_si())};
    const std::chrono::year_month_day civil(day);
    const auto last = ((civil.year() / civil.month() + std::chrono::months(13)) / std::chrono::last).day();
    ASSERT_EQ(fmt::format("{} {} {} {} {}", shown[0][row], shown[1][row], shown[2][row], shown[3][row], shown[4][row]),
              fmt::format("{} {} {} {} {}", int{civil.year()}, unsigned{civil.month()}, unsigned{civil.day()},
                          std::chrono::weekday(day).c_encoding(), unsigned{std::min(civil.day(), last)}));
  }
  EXPECT_TRUE(Lower(later).marks.empty());
  EXPECT_TRUE(Lower(Call(Function::kAdd, kDateType, {date, Int(-30)})).marks.empty());
  EXPECT_FALSE(Lower(later).present);
  for (const GraphNode& node : graph_.nodes()) EXPECT_LE(node.type.width, 64);
}

}  // namespace
}  // namespace duet::relational
