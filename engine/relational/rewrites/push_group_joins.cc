#include <algorithm>

#include "engine/relational/join_keys.h"
#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

// Whether it only compares columns, and so cannot fail for a row that a join would have dropped.
bool ComparesColumns(const Expression& condition) {
  return std::ranges::all_of(ConjunctsOf(condition), [](const Expression& each) {
    return each->function >= Function::kEqual && each->function <= Function::kNotDistinct &&
           std::ranges::all_of(each->operands, IsColumn);
  });
}

bool KeepsLeftColumns(const Relation& relation) {
  return relation.As<Filter>() != nullptr || relation.As<GroupJoin>() != nullptr;
}

bool IsOfJoin(const Relation& relation) {
  return KeepsLeftColumns(relation) ? IsOfJoin(*relation.inputs[0]) : relation.As<Join>() != nullptr;
}

// For each column of the other side that an inner join makes equal to one of this side's, that column.
Substitution AliasesIn(const Relation& relation, std::size_t side) {
  const Join& join = *relation.As<Join>();
  if (join.kind != Join::Kind::kInner) return {};
  const JoinKeys keys(join.condition, relation.inputs[side]->columns, relation.inputs[1 - side]->columns);
  Substitution aliases;
  for (std::size_t i = 0; i < keys.left.size(); ++i) {
    const auto [ours, theirs] = std::pair(keys.left[i], keys.right[i]);
    if (IsColumn(ours) && IsColumn(theirs) && ours->type == theirs->type && !ours->type.is_float())
      aliases.emplace(theirs->column, ours);
  }
  return aliases;
}

class GroupJoinPusher {
 public:
  GroupJoinPusher(Rewriting& rewriting, const RelationPtr& root)
      : rewriting_(rewriting), shared_(SharedRelationsOf(root)) {}

  RelationPtr Rewrite(const RelationPtr& old, Inputs inputs) {
    const auto* join = old->As<GroupJoin>();
    RelationPtr relation;
    if (join != nullptr && ComparesColumns(join->condition) && inputs[1]->outer.empty() && IsOfJoin(*inputs[0]) &&
        ReadsBothParties(rewriting_.query(), {inputs[0]}))
      relation = PushedInto(inputs[0], *join, inputs[1], old->line);
    if (!relation) relation = rewriting_.Make(old->step, std::move(inputs), old->line);
    if (shared_.contains(old)) shared_.insert(relation);
    return relation;
  }

 private:
  // Null unless the GroupJoin reaches a table that lets one party do it alone.
  RelationPtr PushedInto(const RelationPtr& left, const Step& step, const RelationPtr& right, std::uint32_t line) {
    const Expressions read = ExpressionsOf(step);
    rewriting_.Count(read);
    const auto is_here = [&](ColumnId id) { return left->columns.contains(id) || right->columns.contains(id); };
    if (!std::ranges::all_of(IdsOf(read), is_here)) return nullptr;
    if (!IsOfJoin(*left))
      return ReadsBothParties(rewriting_.query(), {left, right}) ? nullptr : rewriting_.Make(step, {left, right}, line);
    if (shared_.contains(left)) return nullptr;
    for (const std::size_t side : {0, 1}) {
      if (KeepsLeftColumns(*left) ? side > 0 : PadsInput(*left, side)) break;
      Inputs inputs = left->inputs;
      inputs[side] = PushedInto(
          inputs[side], KeepsLeftColumns(*left) ? step : Substituted(step, AliasesIn(*left, side)), right, line);
      if (inputs[side]) return rewriting_.Make(left->step, std::move(inputs), left->line);
    }
    return nullptr;
  }

  Rewriting& rewriting_;
  std::set<RelationPtr> shared_;
};

}  // namespace

Root WithGroupJoinsPushed(Rewriting& rewriting, Root root) {
  GroupJoinPusher pusher(rewriting, root.relation);
  root.relation = Rewriting::Transformed(
      root.relation, [&](const RelationPtr& old, Inputs inputs) { return pusher.Rewrite(old, std::move(inputs)); });
  return root;
}

}  // namespace duet::relational::rewrites
