#include "engine/relational/range_keys.h"

#include <algorithm>

#include "engine/ir/graph.h"
#include "engine/relational/scalar_dates.h"

namespace duet::relational {
namespace {

constexpr std::uint64_t kMostCopiesForRange = 256;
// A key costs a match about this many times as much as a row of its table does.
constexpr std::uint64_t kRowsForKey = 4;

// A sum of values, each times a whole number. The absent expression stands for 1.
using LinearForm = std::map<Expression, mpz_class>;

bool IsWhole(SqlType type) { return (type.is_exact_number() && type.scale == 0) || type.kind == SqlType::Kind::kDate; }

bool IsCounted(SqlType type) { return IsWhole(type) || type.is_timestamp() || type.kind == SqlType::Kind::kInterval; }

void AddToForm(const Expression& value, const mpz_class& times, LinearForm& form) {
  const auto all_are = [&](const auto& test) {
    return test(value->type) &&
           std::ranges::all_of(value->operands, test, [](const Expression& each) { return each->type; });
  };
  const bool is_cast = value->function == Function::kCast;
  if (IsConstant(value) && !value->is_null) {
    form[{}] += times * value->number;
  } else if ((value->function == Function::kAdd || value->function == Function::kSubtract) && all_are(IsCounted)) {
    AddToForm(value[0], times, form);
    AddToForm(value[1], value->function == Function::kAdd ? times : mpz_class(-times), form);
  } else if (is_cast && value->type.is_timestamp() && value[0]->type.kind == SqlType::Kind::kDate) {
    AddToForm(value[0], times * mpz_class(kMicrosecondsInDay), form);
  } else {
    form[value] += times;
  }
}

// Forms that are all at least zero just where the condition holds.
std::vector<LinearForm> FormsOf(const Expression& condition) {
  if (condition->function != Function::kLess && condition->function != Function::kLessOrEqual) return {};
  if (!IsCounted(condition[0]->type) || !IsCounted(condition[1]->type)) return {};
  const bool is_distance = condition[0]->function == Function::kAbs;
  std::vector<LinearForm> forms(is_distance ? 2 : 1);
  for (int sign = -1; LinearForm & form : forms) {
    form[{}] = condition->function == Function::kLess ? -1 : 0;
    AddToForm(condition[1], 1, form);
    AddToForm(is_distance ? condition[0][0] : condition[0], std::exchange(sign, 1), form);
  }
  return forms;
}

Expression WholeConstant(const mpz_class& number) { return NumberOf(number, NumericType(0)); }
Expression Reckon(Function function, const Expression& x, const Expression& y) {
  return Call(function, NumericType(0), {x, y});
}
Expression AsWhole(const Expression& value) {
  if (value->type.kind != SqlType::Kind::kDate) return value;
  return Call(Function::kSubtract, kIntegerType, {value, NumberOf(0, value->type)});
}

// The range that has the fewest whole blocks has the most keys.
std::uint64_t KeysForRange(std::uint64_t width, std::uint64_t block) {
  return block == 1 ? width : width - (width - block + 1) / block * (block - 1);
}

// Whether the form has one value of each side, which are the range's if it has any yet.
bool TakeSides(const LinearForm& form, const ColumnSet& right_columns, ConstantRange& range) {
  if (form.size() != 3) return false;
  for (const auto& [value, times] : form) {
    if (!value) continue;
    const bool is_right = ReadsAny(value, right_columns);
    Expression& side = is_right ? range.right : range.left;
    if (!IsWhole(value->type) || (side && side != value) || (is_right && !ReadsOnly(value, right_columns)))
      return false;
    side = value;
  }
  return true;
}

}  // namespace

std::optional<ConstantRange> RangeOf(const Expressions& conditions, const ColumnSet& right_columns) {
  ConstantRange range;
  std::optional<mpz_class> low;
  std::optional<mpz_class> high;
  for (const Expression& condition : conditions) {
    const std::vector<LinearForm> forms = FormsOf(condition);
    if (forms.empty()) return std::nullopt;
    for (const LinearForm& form : forms) {
      if (!TakeSides(form, right_columns, range)) return std::nullopt;
      const mpz_class& times = form.at(range.right);
      if (times == 0 || form.at(range.left) != -times) return std::nullopt;
      mpz_class room;
      mpz_fdiv_q(room.get_mpz_t(), form.at({}).get_mpz_t(), mpz_class(abs(times)).get_mpz_t());
      if (times > 0) low = std::max<mpz_class>(low.value_or(-room), -room);
      if (times < 0) high = std::min<mpz_class>(high.value_or(room), room);
    }
  }
  if (!low || !high || *low > *high) return std::nullopt;
  range.low = *low;
  range.high = *high;
  return range;
}

std::optional<RangeKeys> KeysOf(const ConstantRange& range, std::uint64_t left_rows, std::uint64_t right_rows,
                                Query& query) {
  if (range.high - range.low >= kMostCopiesForRange * kMostCopiesForRange) return std::nullopt;
  const std::uint64_t width = mpz_class(range.high - range.low + 1).get_ui();
  std::uint64_t block = 0;
  std::uint64_t least = 0;
  for (std::uint64_t each = 1; each <= std::min(width, kMostCopiesForRange); ++each) {
    const auto [keys, rows] = std::pair(left_rows * KeysForRange(width, each), right_rows * (each == 1 ? 1 : 2));
    if (KeysForRange(width, each) > kMostCopiesForRange || keys + rows > kMaxTableRows) continue;
    if (block > 0 && kRowsForKey * keys + rows >= least) continue;
    block = each;
    least = kRowsForKey * keys + rows;
  }
  if (block == 0) return std::nullopt;

  RangeKeys keys{.left_copies = {static_cast<std::uint32_t>(KeysForRange(width, block)), query.NewColumn(kIntegerType)},
                 .right_copies = {block == 1 ? 1U : 2U, query.NewColumn(kIntegerType)}};
  const Expression copy = keys.left_copies.number;
  const Expression start = Reckon(Function::kAdd, AsWhole(range.left), WholeConstant(range.low));
  const Expression value = AsWhole(range.right);
  if (block == 1) {
    keys.left = {Reckon(Function::kAdd, start, copy)};
    keys.right = {value};
    return keys;
  }
  const auto block_of = [&](const Expression& of, std::uint64_t further) {
    return Reckon(Function::kFloorDivide, Reckon(Function::kAdd, of, WholeConstant(further)), WholeConstant(block));
  };
  const auto less = [](const Expression& x, const Expression& y) { return Test(Function::kLess, {x, y}); };
  const Expression first_block = block_of(start, block - 1);
  const Expression blocks = Reckon(Function::kSubtract, block_of(start, width), first_block);
  // The copies after those for the blocks go through the single values, and leap over the blocks.
  const Expression before = Reckon(Function::kAdd, Reckon(Function::kSubtract, start, blocks), copy);
  const Expression after = Reckon(Function::kAdd, before, Reckon(Function::kMultiply, blocks, WholeConstant(block)));
  keys.left = {less(copy, blocks),
               Call(Function::kCase, NumericType(0),
                    {less(copy, blocks), Reckon(Function::kAdd, first_block, copy),
                     less(before, Reckon(Function::kMultiply, first_block, WholeConstant(block))), before,
                     less(after, Reckon(Function::kAdd, start, WholeConstant(width))), after, NullOf(NumericType(0))})};
  const Expression is_block = less(WholeConstant(0), keys.right_copies.number);
  keys.right = {is_block, Call(Function::kCase, NumericType(0), {is_block, block_of(value, 0), value})};
  return keys;
}

}  // namespace duet::relational
