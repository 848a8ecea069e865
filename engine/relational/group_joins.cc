#include "engine/relational/group_joins.h"

#include <algorithm>

#include "engine/relational/range_keys.h"
#include "engine/relational/split_calls.h"

namespace duet::relational {
namespace {

class GroupJoinPlanner {
  using Kind = AggregateCall::Kind;

 public:
  GroupJoinPlanner(const GroupJoin& join, RelationPtr left, RelationPtr right, const PlanningContext& context)
      : join_(join),
        left_(std::move(left)),
        right_(std::move(right)),
        context_(context),
        query_(context.query),
        line_(right_->line),
        keys_(join.condition, left_->columns, right_->columns) {
    Expressions of_right;
    for (const Expression& condition : keys_.rest) {
      (!ReadsAny(condition, right_->columns) ? of_left_
       : ReadsAny(condition, left_->columns) ? of_both_
                                             : of_right)
          .push_back(condition);
    }
    right_ = Filtered(right_, AllOf(of_right));
  }

  RelationPtr Run() {
    const auto is_of_right = [&](const Expression& each) { return ReadsOnly(each, right_->columns); };
    const bool calls_read_right = std::ranges::all_of(ExpressionsOf(GroupJoin{.calls = join_.calls}), is_of_right);
    if (of_both_.empty() && calls_read_right) return WithTotals(join_.calls);
    const RelationPtr right = context_.plan(right_);
    if (context_.estimator.MethodOf(keys_, right) == JoinMethod::kLookup) return ByOneMatch(right);
    if (RelationPtr plan = calls_read_right ? ByExtremes() : nullptr) return plan;
    if (RelationPtr plan = BySplitCalls(context_.estimator.Of(right).rows)) return plan;
    return ByDistinctValues();
  }

 private:
  // Each left row, with the right side's aggregates under its keys.
  RelationPtr LookUp(const RelationPtr& left, const RelationPtr& right, const JoinKeys& keys, AggregateCalls calls,
                     const Expression& found = {}) {
    Aggregate aggregate{.calls = std::move(calls)};
    Expressions columns;
    for (const Expression& key : keys.right)
      aggregate.keys.push_back({columns.emplace_back(query_.NewColumn(key->type, key->line)), key});
    const Expression condition = AllOf({AllOf(keys.EqualitiesWith(columns)), AllOf(of_left_)});
    const RelationPtr totals = context_.plan(MakeRelation(std::move(aggregate), {right}, line_));
    return MakeRelation(Join{.kind = Join::Kind::kLeft, .condition = condition, .found = found}, {left, totals}, line_);
  }

  // For calls that read the right side alone.
  RelationPtr WithTotals(const AggregateCalls& calls) {
    const Expression found = query_.NewColumn(kBooleanType);
    AggregateCalls totals;
    std::vector<Definition> results;
    for (const AggregateCall& call : calls) {
      const SqlType type = call.column->type;
      if (call.kind == Kind::kExists && !call.filter && !keys_.right.empty()) {
        results.push_back({call.column, found});
        continue;
      }
      Expression& column = totals.emplace_back(call).column;
      if (call.kind != Kind::kCount && call.kind != Kind::kExists) continue;
      column = query_.NewColumn(type, call.column->line);
      results.push_back({call.column, Call(Function::kCoalesce, type, {column, NumberOf(0, type)})});
    }
    return Mapped(LookUp(left_, right_, keys_, std::move(totals), found), std::move(results));
  }

  RelationPtr ByOneMatch(const RelationPtr& right) {
    const Expression found = query_.NewColumn(kBooleanType);
    const Join join{.kind = Join::Kind::kLeft, .condition = join_.condition, .found = found};
    Fold fold{.count = 1, .original = left_, .calls = join_.calls};
    for (AggregateCall& call : fold.calls) call.filter = AllOf({found, call.filter});
    return MakeRelation(std::move(fold), {MakeRelation(join, {left_, right}, line_)}, line_);
  }

  // Some value is less or greater than another, or differs from it, just if the least or the greatest one is or does.
  RelationPtr ByExtremes() {
    if (of_both_.size() != 1 ||
        std::ranges::count(join_.calls, Kind::kExists, &AggregateCall::kind) != std::ssize(join_.calls))
      return nullptr;
    const Expression test = of_both_[0];
    if (test->function != Function::kLess && test->function != Function::kLessOrEqual &&
        test->function != Function::kNotEqual)
      return nullptr;
    const std::size_t side = ReadsAny(test[0], right_->columns) ? 0 : 1;
    const Expression& value = test[side];
    if (!ReadsOnly(value, right_->columns) || ReadsAny(test[1 - side], right_->columns)) return nullptr;
    AggregateCalls extremes;
    std::vector<Definition> results;
    for (const AggregateCall& call : join_.calls) {
      Expressions tests;
      for (const Kind kind : {Kind::kMin, Kind::kMax}) {
        if (test->function != Function::kNotEqual && (kind == Kind::kMin) != (side == 0)) continue;
        Expressions operands = test->operands;
        operands[side] = query_.NewColumn(value->type, value->line);
        extremes.push_back({.kind = kind, .column = operands[side], .argument = value, .filter = call.filter});
        tests.push_back(WithOperands(test, std::move(operands)));
      }
      results.push_back({call.column, Call(Function::kCoalesce, kBooleanType, {AnyOf(tests), BooleanOf(false)})});
    }
    return Mapped(WithTotals(extremes), std::move(results));
  }

  RelationPtr BySplitCalls(std::uint64_t right_rows) {
    const std::optional<ConstantRange> range = RangeOf(of_both_, right_->columns);
    const std::uint64_t left_rows = context_.estimator.Of(left_).rows;
    const std::optional<RangeKeys> copies = range ? KeysOf(*range, left_rows, right_rows, query_) : std::nullopt;
    if (!of_both_.empty() && !copies) return nullptr;
    std::optional<SplitCalls> split = Split(join_.calls, {.right = right_->columns}, query_);
    if (!split) return nullptr;
    JoinKeys keys = keys_;
    std::array sides = {left_, right_};
    if (copies) {
      keys.left.insert(keys.left.end(), copies->left.begin(), copies->left.end());
      keys.right.insert(keys.right.end(), copies->right.begin(), copies->right.end());
      keys.matches_nulls.resize(keys.left.size());
      sides[0] = MakeRelation(copies->left_copies, {left_}, line_);
      if (copies->right_copies.count > 1) sides[1] = MakeRelation(copies->right_copies, {right_}, line_);
    }
    const Fold fold{.count = copies ? copies->left_copies.count : 1, .original = left_, .calls = split->of_left};
    return Mapped(MakeRelation(fold, {LookUp(sides[0], sides[1], keys, split->of_right)}, line_), split->results);
  }

  RelationPtr ByDistinctValues() {
    ColumnSet read;
    GroupJoin join = join_;
    for (const Expression& each : ExpressionsOf(join)) read.insert(each->columns.begin(), each->columns.end());
    Aggregate distinct;
    std::map<ColumnId, Expression> renamed;
    keys_ = JoinKeys({}, {}, {});
    of_left_.clear();
    for (const Expression& column : TypedColumnsOf(left_)) {
      if (!read.contains(column->column)) continue;
      distinct.keys.push_back({renamed[column->column] = query_.NewColumn(column->type), column});
      keys_.left.push_back(column);
      keys_.right.push_back(distinct.keys.back().column);
      keys_.matches_nulls.push_back(true);
    }
    Step step = std::move(join);
    ForEachExpression(step, [&](Expression& each) { each = Substitute(each, renamed); });
    const auto& [condition, calls] = std::get<GroupJoin>(step);
    right_ = MakeRelation(Join{.condition = condition}, {MakeRelation(distinct, {left_}, line_), right_}, line_);
    return WithTotals(calls);
  }

  const GroupJoin& join_;
  const RelationPtr left_;
  RelationPtr right_;
  const PlanningContext& context_;
  Query& query_;
  const std::uint32_t line_;
  JoinKeys keys_;
  // The other conditions, by the sides that they read.
  Expressions of_left_;
  Expressions of_both_;
};

}  // namespace

RelationPtr PlanGroupJoin(const GroupJoin& join, const RelationPtr& left, const RelationPtr& right,
                          const PlanningContext& context) {
  return GroupJoinPlanner(join, left, right, context).Run();
}

}  // namespace duet::relational
