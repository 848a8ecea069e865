#include "engine/relational/early_aggregation.h"

#include <algorithm>
#include <bit>

#include "engine/relational/range_keys.h"
#include "engine/relational/split_calls.h"

namespace duet::relational {
namespace {

// Past these, the best plan so far stands.
constexpr std::size_t kMostRelationsTried = 20'000;
constexpr std::size_t kMostTablesCut = 10;

// A join of two parts, of which the right one may be aggregated first.
struct Cut {
  RelationPtr left;
  RelationPtr right;
  Expression condition;
  bool pads = false;
};

bool IsConnected(std::uint64_t tables, const std::vector<std::uint64_t>& links) {
  std::uint64_t reached = tables & -tables;
  for (std::uint64_t before = 0; std::exchange(before, reached) != reached;) {
    for (const std::uint64_t link : links) reached |= (link & reached) != 0 ? link & tables : 0;
  }
  return reached == tables;
}

RelationPtr JoinOfSome(const JoinRegion& region, std::uint64_t tables, const Expressions& conditions) {
  RelationPtr joined;
  for (std::size_t i = 0; i < region.tables.size(); ++i) {
    if ((tables >> i & 1) == 0) continue;
    joined = joined ? MakeRelation(Join{}, {joined, region.tables[i]}, region.line) : region.tables[i];
  }
  return Filtered(joined, AllOf(conditions));
}

std::vector<Cut> CutsOf(const JoinRegion& region) {
  const auto* outer = region.tables.size() == 1 ? region.tables[0]->As<Join>() : nullptr;
  if (outer != nullptr && outer->kind == Join::Kind::kLeft && !outer->found && region.conditions.empty()) {
    const std::vector<RelationPtr>& sides = region.tables[0]->inputs;
    return {{.left = sides[0], .right = sides[1], .condition = outer->condition, .pads = true}};
  }
  if (region.tables.size() > kMostTablesCut) return {};
  std::vector<std::uint64_t> links;
  for (const Expression& condition : region.conditions) links.push_back(region.TablesOf(condition));
  const std::uint64_t all = (std::uint64_t{1} << region.tables.size()) - 1;
  std::vector<Cut> cuts;
  for (std::uint64_t right = 1; right < all; ++right) {
    if (!IsConnected(right, links) || (IsConnected(all, links) && !IsConnected(all - right, links))) continue;
    std::array<Expressions, 3> sides;
    for (std::size_t i = 0; i < links.size(); ++i)
      sides.at((links[i] & right) == 0 ? 0 : (links[i] & ~right) == 0 ? 1 : 2).push_back(region.conditions[i]);
    cuts.push_back({.left = JoinOfSome(region, all - right, sides[0]),
                    .right = JoinOfSome(region, right, sides[1]),
                    .condition = AllOf(sides[2])});
  }
  return cuts;
}

class AggregatePlanner {
 public:
  AggregatePlanner(const PlanningContext& context, const std::function<JoinRegion(const RelationPtr&)>& region_of)
      : context_(context), estimator_(context.estimator), region_of_(region_of), first_(estimator_.relations_seen()) {}

  RelationPtr Plan(const Aggregate& aggregate, const RelationPtr& input) {
    RelationPtr joined = context_.plan(input);
    for (const Waiting& each : waiting_)
      joined = Filtered(PlanGroupJoin(each.join, joined, each.right, context_), each.exists);
    RelationPtr best = MakeRelation(aggregate, {joined}, input->line);
    for (const Cut& cut : CutsOf(region_of_(input))) {
      if (estimator_.relations_seen() > first_ + kMostRelationsTried) break;
      const RelationPtr plan = WithRightFirst(aggregate, cut);
      if (plan && estimator_.Of(plan).price < estimator_.Of(best).price) best = plan;
    }
    return best;
  }

 private:
  // A part that has been cut off, and is joined once the rest has been planned.
  struct Waiting {
    GroupJoin join;
    RelationPtr right;
    Expression exists;
  };

  // Null if the right part cannot be aggregated first.
  RelationPtr WithRightFirst(Aggregate aggregate, const Cut& cut) {
    const ColumnSet& right = cut.right->columns;
    const JoinKeys keys(cut.condition, cut.left->columns, right);
    Expressions of_both = keys.rest;
    std::erase_if(of_both, [&](const Expression& each) { return !ReadsAny(each, right) || ReadsOnly(each, right); });
    if (!of_both.empty() && !RangeOf(of_both, right)) return nullptr;
    if (std::ranges::any_of(waiting_, [&](const Waiting& each) { return ReadsAny(each.join.condition, right); }))
      return nullptr;
    const std::map<ColumnId, Expression> aliases = cut.pads ? decltype(aliases)() : LeftAliasesOf(keys);
    for (Definition& key : aggregate.keys) {
      key.value = Substitute(key.value, aliases);
      if (ReadsAny(key.value, right)) return nullptr;
    }
    for (AggregateCall& call : aggregate.calls) {
      if (call.is_distinct) call.argument = Substitute(call.argument, aliases);
    }
    const auto has_one_left_row = [&](const Expression& value) {
      const Dependencies& of_right = estimator_.Of(context_.plan(cut.right)).dependencies;
      return estimator_.Of(context_.plan(cut.left)).dependencies.IsKey(keys.left, keys.Strict(keys.left)) &&
             std::ranges::all_of(keys.right, [&](const Expression& key) { return of_right.Determines({value}, key); });
    };
    std::optional<SplitCalls> split = Split(
        aggregate.calls, {.right = right, .pads = cut.pads, .has_one_left_row = has_one_left_row}, context_.query);
    if (!split) return nullptr;

    Waiting& waiting = waiting_.emplace_back(Waiting{.join = {cut.condition, split->of_right}, .right = cut.right});
    if (!cut.pads) waiting.exists = ExistsIn(waiting.join.calls);
    aggregate.calls = split->of_left;
    // Every row that is left has a match.
    for (AggregateCall& call : aggregate.calls) {
      Expressions conditions = ConjunctsOf(call.filter);
      std::erase(conditions, waiting.exists);
      call.filter = conditions.empty() ? Expression() : AllOf(conditions);
    }
    const RelationPtr plan = Plan(aggregate, cut.left);
    waiting_.pop_back();
    return Mapped(plan, split->results);
  }

  Expression ExistsIn(AggregateCalls& calls) const {
    const auto is_it = [](const AggregateCall& call) {
      return call.kind == AggregateCall::Kind::kExists && !call.filter;
    };
    if (const auto found = std::ranges::find_if(calls, is_it); found != calls.end()) return found->column;
    calls.push_back({.kind = AggregateCall::Kind::kExists, .column = context_.query.NewColumn(kBooleanType)});
    return calls.back().column;
  }

  const PlanningContext& context_;
  Estimator& estimator_;
  const std::function<JoinRegion(const RelationPtr&)>& region_of_;
  const std::size_t first_;
  std::vector<Waiting> waiting_;
};

}  // namespace

RelationPtr PlanAggregate(const Aggregate& aggregate, const RelationPtr& input, const PlanningContext& context,
                          const std::function<JoinRegion(const RelationPtr&)>& region_of) {
  return AggregatePlanner(context, region_of).Plan(aggregate, input);
}

}  // namespace duet::relational
