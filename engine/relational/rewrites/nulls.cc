#include "engine/relational/rewrites/nulls.h"

#include <algorithm>

namespace duet::relational::rewrites {
namespace {

bool IsCountOrExists(const AggregateCall& call) { return !ValueOverNoRows(call)->is_null; }

bool IsScalarNeverNull(const Expression& scalar) {
  const auto* aggregate = scalar->relation->As<Aggregate>();
  return aggregate != nullptr && std::ranges::any_of(aggregate->calls, [&](const AggregateCall& call) {
           return call.column->column == scalar->column && IsCountOrExists(call);
         });
}

// Adds columns of which the expression is NULL if any one is. Those that take more to find are left out.
void AddColumnsNeeded(const Expression& value, ColumnSet& columns) {
  if (IsColumn(value)) columns.insert(value->column);
  if (value->function <= Function::kFailIf) return;
  for (const Expression& operand : value->operands) AddColumnsNeeded(operand, columns);
}

void AddColumnsTested(const Expression& condition, ColumnSet& columns) {
  for (const Expression& conjunct : ConjunctsOf(condition)) {
    const Function function = conjunct->function;
    if (function >= Function::kEqual && function <= Function::kLessOrEqual) {
      for (const Expression& operand : conjunct->operands) AddColumnsNeeded(operand, columns);
    } else if (function == Function::kNot) {
      AddColumnsNeeded(conjunct[0]->function == Function::kIsNull ? conjunct[0][0] : conjunct[0], columns);
    } else {
      AddColumnsNeeded(conjunct, columns);
    }
  }
}

// Those of the columns that have a value in every row, where `not_null` gives what each row may rely on.
ColumnSet FullColumns(const Expressions& columns, const std::vector<Expressions>& rows,
                      const std::function<const ColumnSet&(std::size_t row)>& not_null) {
  ColumnSet full;
  for (const Expression& column : columns) full.insert(column->column);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!IsNeverNull(rows[row][i], not_null(row))) full.erase(columns[i]->column);
    }
  }
  return full;
}

void AddDefined(const std::vector<Definition>& definitions, const ColumnSet& not_null, ColumnSet& columns) {
  for (const Definition& definition : definitions) {
    if (IsNeverNull(definition.value, not_null)) columns.insert(definition.column->column);
  }
}

void AddCalls(const AggregateCalls& calls, bool has_rows, const ColumnSet& not_null, ColumnSet& columns) {
  for (const AggregateCall& call : calls) {
    if (IsCountOrExists(call) || (has_rows && !call.filter && IsNeverNull(call.argument, not_null)))
      columns.insert(call.column->column);
  }
}

}  // namespace

bool RejectsNulls(const Expression& condition, const ColumnSet& nulls) {
  const auto rejects = [&](const Expression& operand) { return RejectsNulls(operand, nulls); };
  switch (condition->function) {
    case Function::kAnd:
      return std::ranges::any_of(condition->operands, rejects);
    case Function::kOr:
      return std::ranges::all_of(condition->operands, rejects);
    case Function::kNot:
      return IsNullWith(condition[0]->function == Function::kIsNull ? condition[0][0] : condition[0], nulls);
    default:
      return IsNullWith(condition, nulls);
  }
}

bool IsNeverNull(const Expression& expression, const ColumnSet& not_null) {
  const auto has_value = [&](const Expression& operand) { return IsNeverNull(operand, not_null); };
  const Expressions& operands = expression->operands;
  switch (expression->function) {
    case Function::kColumn:
      return not_null.contains(expression->column);
    case Function::kConstant:
      return !expression->is_null;
    case Function::kScalar:
      return IsScalarNeverNull(expression);
    case Function::kIsNull:
    case Function::kNotDistinct:
      return true;
    case Function::kCoalesce:
    case Function::kLeast:
    case Function::kGreatest:
      return std::ranges::any_of(operands, has_value);
    case Function::kCase:
      for (std::size_t i = 1; i < operands.size(); i += 2) {
        if (!has_value(operands[i])) return false;
      }
      return has_value(operands.back());
    case Function::kFailIf:
      return has_value(operands[1]);
    default:
      return std::ranges::all_of(operands, has_value);
  }
}

const ColumnSet& NotNullColumns::Of(const RelationPtr& relation) {
  if (const auto found = known_.find(relation); found != known_.end()) return found->second;
  ColumnSet columns = MadeBy(*relation);
  for (std::size_t i = 0; i < relation->inputs.size(); ++i) {
    if (PadsInput(*relation, i)) continue;
    const ColumnSet& passed = Of(relation->inputs[i]);
    columns.insert(passed.begin(), passed.end());
  }
  if (const auto* filter = relation->As<Filter>()) AddColumnsTested(filter->condition, columns);
  if (const auto* join = relation->As<Join>(); join != nullptr && join->kind == Join::Kind::kInner)
    AddColumnsTested(join->condition, columns);
  std::erase_if(columns, [&](ColumnId id) { return !relation->columns.contains(id); });
  return known_[relation] = std::move(columns);
}

ColumnSet NotNullColumns::Of(const Inputs& inputs) {
  ColumnSet columns;
  for (const RelationPtr& input : inputs) {
    const ColumnSet& of_input = Of(input);
    columns.insert(of_input.begin(), of_input.end());
  }
  return columns;
}

ColumnSet NotNullColumns::MadeBy(const Relation& relation) {
  ColumnSet columns;
  if (const auto* scan = relation.As<Scan>()) {
    for (const Scan::Read& read : scan->reads) {
      if (query_.tables.at(scan->table).columns.at(read.place).is_not_null) columns.insert(read.column->column);
    }
  } else if (const auto* rows = relation.As<Rows>()) {
    const ColumnSet none;
    return FullColumns(rows->columns, rows->rows, [&](std::size_t) -> const ColumnSet& { return none; });
  } else if (const auto* all = relation.As<Union>()) {
    return FullColumns(all->columns, all->values,
                       [&](std::size_t input) -> const ColumnSet& { return Of(relation.inputs[input]); });
  } else if (const auto* map = relation.As<Map>()) {
    AddDefined(map->definitions, Of(relation.inputs[0]), columns);
  } else if (const auto* aggregate = relation.As<Aggregate>()) {
    AddDefined(aggregate->keys, Of(relation.inputs[0]), columns);
    AddCalls(aggregate->calls, !aggregate->keys.empty(), Of(relation.inputs[0]), columns);
  } else if (const auto* join = relation.As<GroupJoin>()) {
    AddCalls(join->calls, false, {}, columns);
  } else if (const auto* window = relation.As<Window>()) {
    for (const WindowCall& call : window->calls) {
      if (call.kind <= WindowCall::Kind::kDenseRank || call.kind == WindowCall::Kind::kCount)
        columns.insert(call.column->column);
    }
  }
  return columns;
}

}  // namespace duet::relational::rewrites
