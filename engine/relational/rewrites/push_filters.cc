#include <algorithm>
#include <utility>

#include "engine/relational/rewrites/nulls.h"
#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

// Whether it has one value in all rows that agree on the keys.
bool IsFunctionOf(const Expression& expression, const Expressions& keys) {
  if (std::ranges::find(keys, expression) != keys.end()) return true;
  return !IsColumn(expression) &&
         std::ranges::all_of(expression->operands, [&](const Expression& part) { return IsFunctionOf(part, keys); });
}

class FilterPusher {
 public:
  FilterPusher(Rewriting& rewriting, const RelationPtr& root)
      : rewriting_(rewriting), shared_(SharedRelationsOf(root)) {}

  // The rows that meet the conjuncts. Steps further up drop those that fail one of `later`.
  RelationPtr Push(const RelationPtr& relation, Expressions conjuncts, Expressions later) {
    rewriting_.Count(conjuncts);
    if (!shared_.contains(relation)) {
      std::erase_if(later, [&](const Expression& each) { return !ReadsAny(each, relation->columns); });
      rewriting_.Count(later);
      return PushInto(*relation, std::move(conjuncts), std::move(later));
    }
    if (!done_.contains(relation)) done_[relation] = PushInto(*relation, {}, {});
    return Filtered(done_.at(relation), AllOf(conjuncts));
  }

 private:
  RelationPtr PushInto(const Relation& relation, Expressions conjuncts, Expressions later) {
    if (const auto* filter = relation.As<Filter>()) {
      Expressions all = ConjunctsOf(filter->condition);
      Append(all, conjuncts);
      return Push(relation.inputs[0], std::move(all), std::move(later));
    }
    Step step = relation.step;
    Inputs inputs = relation.inputs;
    if (auto* join = std::get_if<Join>(&step)) {
      Append(later, conjuncts);
      DropRejectedPadding(*join, inputs, later);
      PushIntoJoin(*join, inputs, conjuncts, later);
    } else if (auto* group_join = std::get_if<GroupJoin>(&step)) {
      Append(later, conjuncts);
      inputs[0] = Push(inputs[0], TakeThoseNotOn(conjuncts, IdsOf(ColumnsMadeBy(step))), later);
      PushCondition(group_join->condition, inputs[1]);
    } else if (const auto* all = std::get_if<Union>(&step)) {
      const Expressions taken = TakeThoseOn(conjuncts, relation.columns);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        Substitution values;
        for (std::size_t k = 0; k < all->columns.size(); ++k) values[all->columns[k]->column] = all->values[i][k];
        inputs[i] = Push(inputs[i], Substituted(taken, values), {});
      }
    } else if (!inputs.empty()) {
      Expressions taken = TakeThoseThatPass(conjuncts, relation);
      inputs[0] = Push(inputs[0], std::move(taken), relation.As<Map>() != nullptr ? later : Expressions());
    }
    return Filtered(rewriting_.Make(std::move(step), std::move(inputs), relation.line), AllOf(conjuncts));
  }

  static void DropRejectedPadding(Join& join, Inputs& inputs, const Expressions& conditions) {
    if (join.kind == Join::Kind::kInner || join.found) return;
    const auto is_rejected = [&](const RelationPtr& padded) {
      return std::ranges::any_of(conditions,
                                 [&](const Expression& each) { return RejectsNulls(each, padded->columns); });
    };
    if (join.kind == Join::Kind::kFull) {
      if (!is_rejected(inputs[0])) {
        if (!is_rejected(inputs[1])) return;
        std::swap(inputs[0], inputs[1]);
      }
      join.kind = Join::Kind::kLeft;
    }
    if (is_rejected(inputs[1])) join.kind = Join::Kind::kInner;
  }

  void PushIntoJoin(Join& join, Inputs& inputs, Expressions& conjuncts, Expressions later) {
    if (join.kind == Join::Kind::kInner) {
      Expressions all = ConjunctsOf(join.condition);
      Append(later, all);
      Append(all, std::exchange(conjuncts, {}));
      for (RelationPtr& input : inputs) input = Push(input, TakeThoseOn(all, input->columns), later);
      join.condition = ConditionOf(all);
    } else if (join.kind == Join::Kind::kLeft) {
      ColumnSet others = inputs[1]->columns;
      if (join.found) others.insert(join.found->column);
      inputs[0] = Push(inputs[0], TakeThoseNotOn(conjuncts, others), std::move(later));
      PushCondition(join.condition, inputs[1]);
    } else {
      for (RelationPtr& input : inputs) input = Push(input, {}, {});
    }
  }

  // For a step that uses only those right rows which meet its condition.
  void PushCondition(Expression& condition, RelationPtr& right) {
    Expressions conjuncts = ConjunctsOf(condition);
    Expressions taken = TakeThoseOn(conjuncts, right->columns);
    right = Push(right, std::move(taken), conjuncts);
    condition = ConditionOf(conjuncts);
  }

  // Those that can go below a step with one input, as they read there.
  static Expressions TakeThoseThatPass(Expressions& conjuncts, const Relation& relation) {
    if (const auto* map = relation.As<Map>())
      return Substituted(std::exchange(conjuncts, {}), SubstitutionOf(map->definitions));
    if (const auto* aggregate = relation.As<Aggregate>(); aggregate != nullptr && !aggregate->keys.empty()) {
      ColumnSet keys;
      for (const Definition& key : aggregate->keys) keys.insert(key.column->column);
      return Substituted(TakeThoseOn(conjuncts, keys), SubstitutionOf(aggregate->keys));
    }
    if (const auto* window = relation.As<Window>())
      return Take(conjuncts, [&](const Expression& each) { return IsFunctionOf(each, window->partition); });
    const auto* limit = relation.As<Limit>();
    return limit != nullptr && !limit->count && limit->offset == 0 ? std::exchange(conjuncts, {}) : Expressions();
  }

  static Expressions TakeThoseOn(Expressions& conjuncts, const ColumnSet& columns) {
    return Take(conjuncts, [&](const Expression& each) { return ReadsOnly(each, columns); });
  }

  // These may read columns from outside, which keeps them next to their tables for decorrelation.
  static Expressions TakeThoseNotOn(Expressions& conjuncts, const ColumnSet& columns) {
    return Take(conjuncts, [&](const Expression& each) { return !ReadsAny(each, columns); });
  }

  Rewriting& rewriting_;
  const std::set<RelationPtr> shared_;
  std::map<RelationPtr, RelationPtr> done_;
};

}  // namespace

Root WithFiltersPushed(Rewriting& rewriting, Root root) {
  root.relation = FilterPusher(rewriting, root.relation).Push(root.relation, {}, {});
  return root;
}

}  // namespace duet::relational::rewrites
