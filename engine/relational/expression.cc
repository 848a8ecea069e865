#include "engine/relational/expression.h"

#include <algorithm>
#include <iterator>

#include "engine/base/errors.h"

namespace duet::relational {
namespace {

Expression Connected(Function function, const Expressions& conditions) {
  const Expression neutral = BooleanOf(function == Function::kAnd);
  Expressions operands;
  std::set<Expression> seen = {neutral, Expression()};
  for (const Expression& condition : conditions) {
    for (const Expression& each :
         condition && condition->function == function ? condition->operands : Expressions{condition}) {
      if (seen.insert(each).second) operands.push_back(each);
    }
  }
  if (operands.size() < 2) return operands.empty() ? neutral : operands[0];
  const std::uint32_t line = operands[0]->line;
  return Test(function, std::move(operands), line);
}

}  // namespace

Expression::Expression(ExpressionNode node) {
  Hasher hasher("duet expression");
  const SqlType& type = node.type;
  hasher.Add(static_cast<std::uint64_t>(node.function)).Add(node.column);
  // A column is itself, whatever type its reader takes it for.
  if (node.function != Function::kColumn) {
    hasher.Add(static_cast<std::uint64_t>(type.kind)).Add(type.precision).Add(type.scale).Add(type.characters);
    hasher.Add(type.is_padded ? 1 : 0).Add(node.is_null ? 1 : 0).Add(node.number.get_str(16)).Add(node.text);
  }
  node.columns.clear();
  node.size = node.depth = 1;
  if (node.function == Function::kColumn) node.columns.push_back(node.column);
  for (const Expression& operand : node.operands) {
    hasher.Add(operand->digest);
    node.columns.insert(node.columns.end(), operand->columns.begin(), operand->columns.end());
    node.size += operand->size;
    node.depth = std::max(node.depth, operand->depth + 1);
    if (node.size > kMaxExpressionSize) {
      throw BadInput("an expression, with the columns of subqueries written out, has more than the limit of {} parts",
                     kMaxExpressionSize);
    }
  }
  if (node.depth > kMaxExpressionDepth)
    throw BadInput("an expression is nested more deeply than the limit of {}", kMaxExpressionDepth);
  std::ranges::sort(node.columns);
  node.columns.erase(std::ranges::unique(node.columns).begin(), node.columns.end());
  node.digest = hasher.Finish();
  node_ = std::make_shared<const ExpressionNode>(std::move(node));
}

const Expression& Expression::operator[](std::size_t operand) const { return node_->operands.at(operand); }

std::strong_ordering Expression::operator<=>(const Expression& other) const {
  if (!node_ || !other.node_) return (node_ ? 1 : 0) <=> (other.node_ ? 1 : 0);
  return node_->digest <=> other.node_->digest;
}

Expression ColumnOf(ColumnId column, SqlType type, std::uint32_t line) {
  return Expression({.function = Function::kColumn, .type = type, .column = column, .line = line});
}

Expression NullOf(SqlType type) { return Expression({.function = Function::kConstant, .type = type, .is_null = true}); }

Expression NumberOf(mpz_class number, SqlType type) {
  return Expression({.function = Function::kConstant, .type = type, .number = std::move(number)});
}

Expression BooleanOf(bool value) { return NumberOf(value ? 1 : 0, kBooleanType); }

Expression TextOf(std::string text) {
  return Expression({.function = Function::kConstant, .type = kTextType, .text = std::move(text)});
}

Expression Call(Function function, SqlType type, Expressions operands, std::uint32_t line) {
  return Expression({.function = function, .type = type, .operands = std::move(operands), .line = line});
}

Expression Test(Function function, Expressions operands, std::uint32_t line) {
  return Call(function, kBooleanType, std::move(operands), line);
}

Expression IsNotNull(const Expression& value) {
  return Test(Function::kNot, {Test(Function::kIsNull, {value}, value->line)}, value->line);
}

Expression AllOf(const Expressions& conditions) { return Connected(Function::kAnd, conditions); }
Expression AnyOf(const Expressions& conditions) { return Connected(Function::kOr, conditions); }

Expressions ConjunctsOf(const Expression& condition) {
  if (!condition || condition == BooleanOf(true)) return {};
  if (condition->function != Function::kAnd) return {condition};
  Expressions conjuncts;
  for (const Expression& operand : condition->operands)
    std::ranges::move(ConjunctsOf(operand), std::back_inserter(conjuncts));
  return conjuncts;
}

bool IsColumn(const Expression& expression) { return expression->function == Function::kColumn; }
bool IsConstant(const Expression& expression) { return expression->function == Function::kConstant; }

bool ReadsOnly(const Expression& expression, const ColumnSet& columns) {
  return !expression || std::ranges::all_of(expression->columns, [&](ColumnId id) { return columns.contains(id); });
}

bool ReadsAny(const Expression& expression, const ColumnSet& columns) {
  return expression && std::ranges::any_of(expression->columns, [&](ColumnId id) { return columns.contains(id); });
}

bool IsNullWith(const Expression& expression, const ColumnSet& nulls) {
  const auto is_null = [&](const Expression& operand) { return IsNullWith(operand, nulls); };
  const Expressions& operands = expression->operands;
  switch (expression->function) {
    case Function::kColumn:
      return nulls.contains(expression->column);
    case Function::kConstant:
      return expression->is_null;
    case Function::kScalar:
    case Function::kIsNull:
    case Function::kNotDistinct:
      return false;
    case Function::kAnd:
    case Function::kOr:
    case Function::kCoalesce:
    case Function::kLeast:
    case Function::kGreatest:
      return std::ranges::all_of(operands, is_null);
    case Function::kCase:
      for (std::size_t i = 1; i < operands.size(); i += 2) {
        if (!is_null(operands[i]) && !is_null(operands[i - 1])) return false;
      }
      return is_null(operands.back());
    case Function::kFailIf:
      return is_null(operands[1]);
    default:
      return std::ranges::any_of(operands, is_null);
  }
}

Expression WithOperands(const Expression& expression, Expressions operands) {
  ExpressionNode node = *expression;
  node.operands = std::move(operands);
  return Expression(std::move(node));
}

Expression Replace(const Expression& expression, const std::function<Expression(const Expression&)>& replacement) {
  if (!expression) return expression;
  if (Expression replaced = replacement(expression)) return replaced;
  Expressions operands;
  bool has_changed = false;
  for (const Expression& operand : expression->operands) {
    // Equal kScalars may have different relations, so only the very same node is unchanged.
    has_changed = &*operands.emplace_back(Replace(operand, replacement)) != &*operand || has_changed;
  }
  return has_changed ? WithOperands(expression, std::move(operands)) : expression;
}

Expression Substitute(const Expression& expression, const std::map<ColumnId, Expression>& columns) {
  return Replace(expression, [&](const Expression& part) {
    if (std::ranges::none_of(part->columns, [&](ColumnId id) { return columns.contains(id); })) return part;
    return IsColumn(part) ? columns.at(part->column) : Expression();
  });
}

}  // namespace duet::relational
