#include "engine/relational/planning.h"

#include <algorithm>

#include "engine/relational/early_aggregation.h"

namespace duet::relational {
namespace {

class QueryPlanner {
 public:
  QueryPlanner(Query& query, const Shape& shape)
      : query_(query),
        estimator_(query, shape),
        context_{query, estimator_, [this](const RelationPtr& relation) { return Plan(relation); }} {}

  void Run() {
    for (View& view : query_.views) {
      view.relation = Plan(WithScalarsPlanned(view.relation));
      for (ViewColumn& column : view.columns) column.value = WithScalarsPlanned(column.value);
    }
  }

 private:
  Expression WithScalarsPlanned(const Expression& expression) {
    return Replace(expression, [&](const Expression& part) {
      if (part->function != Function::kScalar) return Expression();
      ExpressionNode node = *part;
      node.relation = Plan(WithScalarsPlanned(node.relation));
      return Expression(std::move(node));
    });
  }

  RelationPtr WithScalarsPlanned(const RelationPtr& relation) {
    if (const auto found = with_scalars_.find(relation); found != with_scalars_.end()) return found->second;
    Step step = relation->step;
    ForEachExpression(step, [&](Expression& each) { each = WithScalarsPlanned(each); });
    std::vector<RelationPtr> inputs = relation->inputs;
    for (RelationPtr& input : inputs) input = WithScalarsPlanned(input);
    return with_scalars_[relation] = MakeRelation(std::move(step), std::move(inputs), relation->line);
  }

  bool IsPlanned(const RelationPtr& relation) const {
    const auto found = plans_.find(relation);
    return found != plans_.end() && found->second == relation;
  }

  RelationPtr Plan(const RelationPtr& relation) {
    if (const auto found = plans_.find(relation); found != plans_.end()) return found->second;
    RelationPtr plan = PlanAnew(relation);
    return plans_[relation] = plans_[plan] = plan;
  }

  RelationPtr PlanAnew(const RelationPtr& relation) {
    const std::vector<RelationPtr>& inputs = relation->inputs;
    const auto* join = relation->As<Join>();
    if (join != nullptr && join->kind != Join::Kind::kInner) return PlanOuterJoin(*relation, *join);
    if (join != nullptr || relation->As<Filter>() != nullptr) {
      JoinRegion region = RegionOf(relation);
      for (RelationPtr& table : region.tables) table = Plan(table);
      return OrderJoins(region, estimator_);
    }
    if (const auto* aggregate = relation->As<Aggregate>())
      return PlanAggregate(*aggregate, inputs[0], context_, [this](const RelationPtr& of) { return RegionOf(of); });
    if (const auto* group_join = relation->As<GroupJoin>())
      return PlanGroupJoin(*group_join, Plan(inputs[0]), inputs[1], context_);
    std::vector<RelationPtr> planned = inputs;
    for (RelationPtr& input : planned) input = Plan(input);
    return MakeRelation(relation->step, std::move(planned), relation->line);
  }

  JoinRegion RegionOf(const RelationPtr& relation) const {
    JoinRegion region{.line = relation->line};
    for (std::vector waiting = {relation}; !waiting.empty();) {
      const RelationPtr each = waiting.back();
      waiting.pop_back();
      const auto [join, filter] = std::pair(each->As<Join>(), each->As<Filter>());
      if (IsPlanned(each) || (filter == nullptr && (join == nullptr || join->kind != Join::Kind::kInner))) {
        region.tables.push_back(each);
        continue;
      }
      std::ranges::move(ConjunctsOf(filter != nullptr ? filter->condition : join->condition),
                        std::back_inserter(region.conditions));
      waiting.insert(waiting.end(), each->inputs.rbegin(), each->inputs.rend());
    }
    return region;
  }

  // The rows of one side that match nothing.
  RelationPtr Unmatched(const RelationPtr& side, const RelationPtr& other, const Expression& condition) {
    const Expression exists = query_.NewColumn(kBooleanType);
    const GroupJoin join{condition, {{.kind = AggregateCall::Kind::kExists, .column = exists}}};
    return Filtered(MakeRelation(join, {side, other}, other->line), Test(Function::kNot, {exists}));
  }

  // One that is no lookup becomes the matched pairs and then the unmatched rows.
  RelationPtr PlanOuterJoin(const Relation& relation, const Join& join) {
    const auto [left, right] = std::pair(relation.inputs[0], relation.inputs[1]);
    const auto looks_up = [&](const RelationPtr& side, const RelationPtr& other) {
      return estimator_.MethodOf({join.condition, side->columns, other->columns}, Plan(other)) == JoinMethod::kLookup;
    };
    const auto made = [&](Join::Kind kind, const RelationPtr& first, const RelationPtr& second) {
      return MakeRelation(Join{.kind = kind, .condition = join.condition}, {first, second}, relation.line);
    };
    std::vector<RelationPtr> arms;
    if (join.kind == Join::Kind::kLeft) {
      if (looks_up(left, right)) return MakeRelation(join, {Plan(left), Plan(right)}, relation.line);
      arms = {made(Join::Kind::kInner, left, right), Unmatched(left, right, join.condition)};
    } else if (looks_up(right, left)) {
      arms = {made(Join::Kind::kLeft, right, left), Unmatched(left, right, join.condition)};
    } else {
      arms = {made(Join::Kind::kLeft, left, right), Unmatched(right, left, join.condition)};
    }
    Union all{.columns = TypedColumnsOf(arms[0])};
    all.values = {all.columns, all.columns};
    for (Expression& value : all.values[1]) {
      if (!arms[1]->columns.contains(value->column)) value = NullOf(value->type);
    }
    if (join.found) {
      all.columns.push_back(join.found);
      for (const std::size_t arm : {0, 1}) all.values[arm].push_back(BooleanOf(arm == 0));
    }
    return MakeRelation(std::move(all), {Plan(arms[0]), Plan(arms[1])}, relation.line);
  }

  Query& query_;
  Estimator estimator_;
  const PlanningContext context_;
  std::map<RelationPtr, RelationPtr> with_scalars_;
  std::map<RelationPtr, RelationPtr> plans_;  // A plan is its own.
};

}  // namespace

Query Planned(Query query, const Shape& shape) {
  QueryPlanner(query, shape).Run();
  return query;
}

}  // namespace duet::relational
