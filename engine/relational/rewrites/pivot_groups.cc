#include <algorithm>

#include "engine/relational/rewrites/passes.h"
#include "engine/relational/rewrites/possible_values.h"

namespace duet::relational::rewrites {
namespace {

// The keys' values in each possible group. There are none if the Aggregate is to stay as it is.
std::vector<Expressions> FewGroupsOf(Rewriting& rewriting, const Relation& relation) {
  const auto* aggregate = relation.As<Aggregate>();
  const auto needs_order = [](const AggregateCall& call) {
    return call.is_distinct || call.kind == AggregateCall::Kind::kFirst ||
           call.kind == AggregateCall::Kind::kPercentile;
  };
  if (aggregate == nullptr || aggregate->keys.empty() || std::ranges::any_of(aggregate->calls, needs_order) ||
      !ReadsBothParties(rewriting.query(), relation.inputs))
    return {};
  std::vector<Expressions> groups(1);
  for (const Definition& key : aggregate->keys) {
    const auto values = PossibleValues(rewriting, key.value, relation.inputs[0], kMaxPivotedGroups / groups.size());
    if (!values || values->empty() || key.value->type != key.column->type) return {};
    std::vector<Expressions> longer;
    for (const Expressions& group : groups) {
      for (const Expression& value : *values) longer.emplace_back(group).push_back(value);
    }
    groups = std::move(longer);
  }
  return groups;
}

Expression HasValue(const Expression& key, const Expression& constant) {
  if (constant->is_null) return Test(Function::kIsNull, {key}, key->line);
  if (key->type != kBooleanType) return Test(Function::kEqual, {key, constant}, key->line);
  return constant->number != 0 ? key : Test(Function::kNot, {key}, key->line);
}

RelationPtr Pivoted(Rewriting& rewriting, const Relation& relation, const RelationPtr& input,
                    std::vector<Expressions> groups) {
  Aggregate grouped = *relation.As<Aggregate>();
  const Expression exists = rewriting.NewColumn(kBooleanType, relation.line);
  grouped.calls.push_back({.kind = AggregateCall::Kind::kExists, .column = exists});
  AggregateCalls calls;
  for (const Expressions& group : groups) {
    Expressions in_group;
    for (std::size_t i = 0; i < group.size(); ++i) in_group.push_back(HasValue(grouped.keys[i].value, group[i]));
    for (AggregateCall call : grouped.calls) {
      call.column = rewriting.NewColumnLike(call.column);
      call.filter = AllOf({AllOf(in_group), call.filter});
      calls.push_back(std::move(call));
    }
  }
  const RelationPtr row = rewriting.Make(Aggregate{{}, calls}, {input}, relation.line);
  for (std::size_t i = 0; i < calls.size(); ++i)
    groups[i / grouped.calls.size()].push_back(ScalarOf(calls[i].column, row));
  return Filtered(rewriting.Make(Rows{ColumnsMadeBy(grouped), std::move(groups)}, {}, relation.line), exists);
}

}  // namespace

Root WithFewGroupsPivoted(Rewriting& rewriting, Root root) {
  root.relation = Rewriting::Transformed(root.relation, [&](const RelationPtr& old, Inputs inputs) {
    std::vector<Expressions> groups = FewGroupsOf(rewriting, *old);
    if (!groups.empty()) return Pivoted(rewriting, *old, inputs[0], std::move(groups));
    return rewriting.Make(old->step, std::move(inputs), old->line);
  });
  return root;
}

}  // namespace duet::relational::rewrites
