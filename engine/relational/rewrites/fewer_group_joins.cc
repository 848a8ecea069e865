#include <algorithm>

#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

bool HaveSameConjuncts(const Expression& one, const Expression& other) {
  const Expressions some = ConjunctsOf(one);
  const Expressions others = ConjunctsOf(other);
  return std::set(some.begin(), some.end()) == std::set(others.begin(), others.end());
}

bool HasFalseConjunct(const Expression& condition) {
  const Expressions conjuncts = ConjunctsOf(condition);
  return std::ranges::find(conjuncts, BooleanOf(false)) != conjuncts.end();
}

class GroupJoinReducer {
 public:
  GroupJoinReducer(Rewriting& rewriting, const RelationPtr& root)
      : rewriting_(rewriting), shared_(SharedRelationsOf(root)) {}

  RelationPtr Rewrite(const RelationPtr& old, Inputs inputs) {
    RelationPtr relation = rewriting_.Make(old->step, std::move(inputs), old->line);
    if (relation->As<GroupJoin>() != nullptr) relation = Reduced(relation);
    if (shared_.contains(old)) shared_.insert(relation);
    return relation;
  }

 private:
  RelationPtr Reduced(const RelationPtr& relation) {
    if (HasFalseConjunct(relation->As<GroupJoin>()->condition) || IsEmpty(*relation->inputs[1])) {
      std::vector<Definition> values;
      for (const AggregateCall& call : relation->As<GroupJoin>()->calls)
        values.push_back({call.column, ValueOverNoRows(call)});
      return Mapped(relation->inputs[0], std::move(values));
    }
    if (RelationPtr scalars = AsScalars(*relation)) return scalars;
    const RelationPtr merged = MergedInto(relation->inputs[0], *relation);
    return merged ? merged : relation;
  }

  static bool IsEmpty(const Relation& relation) {
    return relation.As<Filter>() != nullptr && HasFalseConjunct(relation.As<Filter>()->condition);
  }

  // Nothing, unless each left row meets either all right rows or none.
  RelationPtr AsScalars(const Relation& relation) {
    const GroupJoin& join = *relation.As<GroupJoin>();
    const RelationPtr& right = relation.inputs[1];
    if (!right->outer.empty() || ReadsAny(join.condition, right->columns)) return nullptr;
    AggregateCalls calls = join.calls;
    for (const Expression& each : ExpressionsOf(Aggregate{{}, calls})) {
      if (!ReadsOnly(each, right->columns)) return nullptr;
    }
    for (AggregateCall& call : calls) call.column = rewriting_.NewColumnLike(call.column);
    const RelationPtr row = rewriting_.Make(Aggregate{{}, calls}, {right}, relation.line);
    std::vector<Definition> values;
    values.reserve(calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      values.push_back(
          {join.calls[i].column, Either(join.condition, ScalarOf(calls[i].column, row), ValueOverNoRows(calls[i]))});
    }
    return Mapped(relation.inputs[0], std::move(values));
  }

  // `below`, with the upper GroupJoin's calls added to a GroupJoin in it that matches the same rows. Or nothing.
  RelationPtr MergedInto(const RelationPtr& below, const Relation& upper) {
    const auto* lower = below->As<GroupJoin>();
    if (shared_.contains(below) || (lower == nullptr && below->As<Filter>() == nullptr)) return nullptr;
    if (lower != nullptr) {
      const ColumnSet made = IdsOf(ColumnsMadeBy(below->step));
      if (HaveAnyInCommon(made, IdsOf(ExpressionsOf(upper.step))) || HaveAnyInCommon(made, upper.inputs[1]->outer))
        return nullptr;
      if (RelationPtr merged = Merged(*below, upper)) return merged;
    }
    Inputs inputs = below->inputs;
    inputs[0] = MergedInto(inputs[0], upper);
    return inputs[0] ? rewriting_.Make(below->step, std::move(inputs), below->line) : nullptr;
  }

  RelationPtr Merged(const Relation& lower, const Relation& upper) {
    Substitution renamed;
    const RelationPtr right = Unified(lower.inputs[1], upper.inputs[1], renamed);
    if (!right) return nullptr;
    rewriting_.Count(ExpressionsOf(upper.step));
    GroupJoin join = *lower.As<GroupJoin>();
    const GroupJoin added = std::get<GroupJoin>(Substituted(upper.step, renamed));
    if (!HaveSameConjuncts(join.condition, added.condition)) return nullptr;
    join.calls.insert(join.calls.end(), added.calls.begin(), added.calls.end());
    return rewriting_.Make(std::move(join), {lower.inputs[0], right}, lower.line);
  }

  // If the two have the same rows, one relation with the columns of both, those of `other` being `renamed`.
  RelationPtr Unified(const RelationPtr& one, const RelationPtr& other, Substitution& renamed) {
    if (one == other) return one;
    if (one->step.index() != other->step.index()) return nullptr;
    if (one->As<Scan>() != nullptr) return UnifiedScans(*one, *other->As<Scan>(), renamed);
    const auto* join = one->As<Join>();
    const auto* other_join = other->As<Join>();
    if (join == nullptr ? one->As<Filter>() == nullptr : join->kind != other_join->kind || other_join->found)
      return nullptr;
    Inputs inputs;
    for (std::size_t i = 0; i < one->inputs.size(); ++i) {
      if (!inputs.emplace_back(Unified(one->inputs[i], other->inputs[i], renamed))) return nullptr;
    }
    const Expressions condition = ExpressionsOf(other->step);
    rewriting_.Count(condition);
    if (!HaveSameConjuncts(AllOf(ExpressionsOf(one->step)), AllOf(Substituted(condition, renamed)))) return nullptr;
    return rewriting_.Make(one->step, std::move(inputs), one->line);
  }

  RelationPtr UnifiedScans(const Relation& one, const Scan& other, Substitution& renamed) {
    Scan scan = *one.As<Scan>();
    if (scan.table != other.table) return nullptr;
    for (const Scan::Read& read : other.reads) {
      auto same = std::ranges::find(scan.reads, read.place, &Scan::Read::place);
      if (same == scan.reads.end()) same = scan.reads.insert(same, {rewriting_.NewColumnLike(read.column), read.place});
      renamed[read.column->column] = same->column;
    }
    return rewriting_.Make(std::move(scan), {}, one.line);
  }

  Rewriting& rewriting_;
  std::set<RelationPtr> shared_;
};

}  // namespace

Root WithFewerGroupJoins(Rewriting& rewriting, Root root) {
  GroupJoinReducer reducer(rewriting, root.relation);
  root.relation = Rewriting::Transformed(
      root.relation, [&](const RelationPtr& old, Inputs inputs) { return reducer.Rewrite(old, std::move(inputs)); });
  return root;
}

}  // namespace duet::relational::rewrites
