#include "engine/relational/relation.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace duet::relational {
namespace {

class ExpressionVisitor {
 public:
  explicit ExpressionVisitor(const std::function<void(Expression&)>& visit) : visit_(visit) {}

  void operator()(Scan& /*scan*/) const {}
  void operator()(Rows& rows) const { Visit(rows.rows); }
  void operator()(Filter& filter) const { Visit(filter.condition); }
  void operator()(Map& map) const { Visit(map.definitions); }
  void operator()(Join& join) const { Visit(join.condition); }
  void operator()(GroupJoin& join) const { VisitAll(join.condition, join.calls); }
  void operator()(Aggregate& aggregate) const { VisitAll(aggregate.keys, aggregate.calls); }
  void operator()(Window& window) const { VisitAll(window.partition, window.order, window.calls); }
  void operator()(Union& all) const { Visit(all.values); }
  void operator()(Limit& limit) const { Visit(limit.order); }
  void operator()(Bound& /*bound*/) const {}
  void operator()(Copies& /*copies*/) const {}
  void operator()(Fold& fold) const { Visit(fold.calls); }

 private:
  void Visit(Expression& expression) const {
    if (expression) visit_(expression);
  }
  void Visit(SortKey& key) const { Visit(key.value); }
  void Visit(Definition& definition) const { Visit(definition.value); }
  void Visit(AggregateCall& call) const { VisitAll(call.argument, call.filter, call.order); }
  void Visit(WindowCall& call) const { VisitAll(call.argument, call.filter, call.fallback); }
  template <typename Part>
  void Visit(std::vector<Part>& parts) const {
    for (Part& part : parts) Visit(part);
  }
  template <typename... Parts>
  void VisitAll(Parts&... parts) const {
    (Visit(parts), ...);
  }

  const std::function<void(Expression&)>& visit_;
};

// How many of the inputs, from the first, pass their columns on.
std::size_t InputsThatPass(const Relation& relation) {
  if (relation.As<Aggregate>() != nullptr || relation.As<Union>() != nullptr || relation.As<Fold>() != nullptr)
    return 0;
  return relation.As<GroupJoin>() != nullptr ? 1 : relation.inputs.size();
}

}  // namespace

void ForEachExpression(Step& step, const std::function<void(Expression&)>& visit) {
  std::visit(ExpressionVisitor(visit), step);
}

Expressions ExpressionsOf(Step step) {
  Expressions expressions;
  ForEachExpression(step, [&](Expression& expression) { expressions.push_back(expression); });
  return expressions;
}

Expressions ColumnsMadeBy(const Step& step) {
  Expressions columns;
  const auto add = [&](const auto& parts) {
    for (const auto& part : parts) columns.push_back(part.column);
  };
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { each.columns; }) columns = each.columns;
        if constexpr (requires { each.reads; }) add(each.reads);
        if constexpr (requires { each.definitions; }) add(each.definitions);
        if constexpr (requires { each.keys; }) add(each.keys);
        if constexpr (requires { each.calls; }) add(each.calls);
        if constexpr (requires { each.number; }) columns.push_back(each.number);
      },
      step);
  if (const auto* join = std::get_if<Join>(&step); join != nullptr && join->found) columns.push_back(join->found);
  return columns;
}

Expressions TypedColumnsOf(const RelationPtr& relation) {
  std::map<ColumnId, Expression> typed;
  for (std::vector waiting = {relation.get()}; typed.size() < relation->columns.size();) {
    const Relation* const each = waiting.back();
    waiting.pop_back();
    for (const Expression& column : ColumnsMadeBy(each->step)) {
      if (relation->columns.contains(column->column)) typed.try_emplace(column->column, column);
    }
    for (const RelationPtr& input : each->inputs) waiting.push_back(input.get());
  }
  Expressions columns;
  for (const auto& [id, column] : typed) columns.push_back(column);
  return columns;
}

RelationPtr MakeRelation(Step step, std::vector<RelationPtr> inputs, std::uint32_t line) {
  Relation relation{.step = std::move(step), .inputs = std::move(inputs), .line = line};
  for (const Expression& expression : ExpressionsOf(relation.step))
    relation.outer.insert(expression->columns.begin(), expression->columns.end());
  for (std::size_t i = 0; const RelationPtr& input : relation.inputs) {
    relation.outer.insert(input->outer.begin(), input->outer.end());
    if (i++ < InputsThatPass(relation)) relation.columns.insert(input->columns.begin(), input->columns.end());
    relation.size += input->size;
    relation.depth = std::max(relation.depth, input->depth + 1);
    if (relation.size > kMaxPlanSteps)
      throw BadInput("the query, with its views written out, has more than the limit of {} steps", kMaxPlanSteps);
  }
  if (relation.depth > kMaxPlanDepth)
    throw BadInput("the query, with its views written out, is nested more deeply than the limit of {}", kMaxPlanDepth);
  for (const RelationPtr& input : relation.inputs)
    std::erase_if(relation.outer, [&](ColumnId id) { return input->columns.contains(id); });
  if (const auto* fold = relation.As<Fold>()) relation.columns = fold->original->columns;
  for (const Expression& column : ColumnsMadeBy(relation.step)) relation.columns.insert(column->column);
  return std::make_shared<const Relation>(std::move(relation));
}

RelationPtr Filtered(RelationPtr input, const Expression& condition) {
  if (ConjunctsOf(condition).empty()) return input;
  return MakeRelation(Filter{condition}, {std::move(input)}, condition->line);
}

RelationPtr Mapped(RelationPtr input, std::vector<Definition> definitions) {
  if (definitions.empty()) return input;
  const std::uint32_t line = input->line;
  return MakeRelation(Map{std::move(definitions)}, {std::move(input)}, line);
}

}  // namespace duet::relational
