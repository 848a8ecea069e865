#include <algorithm>
#include <ranges>

#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

void KeepColumns(Expressions& columns, std::vector<Expressions>& rows, const ColumnSet& read) {
  const auto kept_of = [&](const Expressions& row) {
    Expressions kept;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (read.contains(columns[i]->column)) kept.push_back(row[i]);
    }
    return kept;
  };
  for (Expressions& row : rows) row = kept_of(row);
  columns = kept_of(columns);
}

Step MakingOnly(Step step, const ColumnSet& read) {
  const auto is_unread = [&](const auto& part) { return !read.contains(part.column->column); };
  std::visit(
      [&](auto& each) {
        if constexpr (requires { each.reads; }) std::erase_if(each.reads, is_unread);
        if constexpr (requires { each.definitions; }) std::erase_if(each.definitions, is_unread);
        if constexpr (requires { each.calls; }) std::erase_if(each.calls, is_unread);
      },
      step);
  if (auto* rows = std::get_if<Rows>(&step)) KeepColumns(rows->columns, rows->rows, read);
  if (auto* all = std::get_if<Union>(&step)) KeepColumns(all->columns, all->values, read);
  if (std::holds_alternative<Aggregate>(step) && ColumnsMadeBy(step).empty()) return Rows{{}, {Expressions()}};
  return step;
}

// Whether the step gives the rows of its first input as they are.
bool AddsNothing(const Step& step) {
  return (std::holds_alternative<Map>(step) || std::holds_alternative<GroupJoin>(step) ||
          std::holds_alternative<Window>(step)) &&
         ColumnsMadeBy(step).empty();
}

std::size_t InputsUsed(const Step& step, const Relation& relation) {
  if (std::holds_alternative<Rows>(step)) return 0;
  return AddsNothing(step) ? 1 : relation.inputs.size();
}

}  // namespace

Root WithoutUnread(Rewriting& rewriting, Root root) {
  std::map<RelationPtr, ColumnSet> reads;
  std::map<RelationPtr, Step> steps;
  reads[root.relation] = IdsOf(root.outputs);
  const std::vector<RelationPtr> relations = RelationsOf(root.relation);
  for (const RelationPtr& relation : relations | std::views::reverse) {
    if (!reads.contains(relation)) continue;
    ColumnSet read = reads.at(relation);
    const Step& step = steps[relation] = MakingOnly(relation->step, read);
    if (!AddsNothing(step)) {
      read.merge(IdsOf(ExpressionsOf(step)));
      for (const RelationPtr& input : relation->inputs) read.insert(input->outer.begin(), input->outer.end());
    }
    for (const RelationPtr& input : relation->inputs | std::views::take(InputsUsed(step, *relation))) {
      ColumnSet& of_input = reads[input];
      for (const ColumnId id : input->columns) {
        if (read.contains(id)) of_input.insert(id);
      }
    }
  }
  root.relation = Rewriting::Transformed(root.relation, [&](const RelationPtr& old, Inputs inputs) {
    if (!steps.contains(old)) return RelationPtr();
    Step& step = steps.at(old);
    if (AddsNothing(step)) return inputs[0];
    inputs.resize(InputsUsed(step, *old));
    return rewriting.Make(std::move(step), std::move(inputs), old->line);
  });
  return root;
}

}  // namespace duet::relational::rewrites
