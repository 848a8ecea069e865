#include "engine/relational/join_keys.h"

#include <algorithm>

namespace duet::relational {
namespace {

Expression InScaleOf(const Expression& value, const Expression& other) {
  if (value->type.scale >= other->type.scale) return value;
  return Call(Function::kCast, NumericType(other->type.scale), {value}, value->line);
}

}  // namespace

JoinKeys::JoinKeys(const Expression& condition, const ColumnSet& left_columns, const ColumnSet& right_columns) {
  const auto is_of = [](const Expression& value, const ColumnSet& columns) {
    return !value->columns.empty() && ReadsOnly(value, columns);
  };
  for (const Expression& conjunct : ConjunctsOf(condition)) {
    const bool is_equality = conjunct->function == Function::kEqual || conjunct->function == Function::kNotDistinct;
    const std::size_t first = is_equality && is_of(conjunct[0], left_columns) ? 0 : 1;
    if (!is_equality || !is_of(conjunct[first], left_columns) || !is_of(conjunct[1 - first], right_columns)) {
      rest.push_back(conjunct);
      continue;
    }
    left.push_back(InScaleOf(conjunct[first], conjunct[1 - first]));
    right.push_back(InScaleOf(conjunct[1 - first], conjunct[first]));
    matches_nulls.push_back(conjunct->function == Function::kNotDistinct);
  }
}

Expressions JoinKeys::Strict(const Expressions& side) const {
  Expressions strict;
  for (std::size_t i = 0; i < side.size(); ++i) {
    if (!matches_nulls[i]) strict.push_back(side[i]);
  }
  return strict;
}

Expressions JoinKeys::EqualitiesWith(const Expressions& others) const {
  Expressions equalities;
  equalities.reserve(left.size());
  for (std::size_t i = 0; i < left.size(); ++i) {
    equalities.push_back(
        Test(matches_nulls[i] ? Function::kNotDistinct : Function::kEqual, {left[i], others[i]}, left[i]->line));
  }
  return equalities;
}

std::map<ColumnId, Expression> LeftAliasesOf(const JoinKeys& keys) {
  std::map<ColumnId, Expression> aliases;
  for (std::size_t i = 0; i < keys.left.size(); ++i) {
    const Expression& right = keys.right[i];
    if (IsColumn(right) && !right->type.is_float()) aliases.try_emplace(right->column, keys.left[i]);
  }
  return aliases;
}

}  // namespace duet::relational
