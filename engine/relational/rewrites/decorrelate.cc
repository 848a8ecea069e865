#include <algorithm>

#include "engine/relational/rewrites/passes.h"
#include "engine/relational/rewrites/subqueries.h"

namespace duet::relational::rewrites {
namespace {

using CallKind = AggregateCall::Kind;

bool IgnoresRepeatedRows(const AggregateCall& call) {
  return call.is_distinct || call.kind == CallKind::kExists || call.kind == CallKind::kMin ||
         call.kind == CallKind::kMax || call.kind == CallKind::kFirst;
}

bool KeepsFirstRow(const Limit& limit) { return limit.offset == 0 && limit.count != 0; }

// Whether the relation is one row, or none if that fails a filter.
bool IsOneRow(const Relation& relation) {
  if (const auto* aggregate = relation.As<Aggregate>()) return aggregate->keys.empty();
  if (const auto* rows = relation.As<Rows>()) return rows->rows.size() == 1;
  const auto* limit = relation.As<Limit>();
  return (relation.As<Filter>() != nullptr || relation.As<GroupJoin>() != nullptr ||
          (limit != nullptr && KeepsFirstRow(*limit))) &&
         IsOneRow(*relation.inputs[0]);
}

// What the call gives over one row, which is there if the conjuncts are true.
Expression ValueOverOneRow(const AggregateCall& call, Expressions conjuncts) {
  const SqlType type = call.column->type;
  conjuncts.push_back(call.filter);
  Expression value = call.argument;
  if (call.kind == CallKind::kCount || call.kind == CallKind::kExists) {
    if (call.kind == CallKind::kCount && call.argument) conjuncts.push_back(IsNotNull(call.argument));
    value = NumberOf(1, type);
  } else if (value->type != type) {
    value = Call(Function::kCast, type, {value}, call.column->line);
  }
  return Either(ConditionOf(conjuncts), value, ValueOverNoRows(call));
}

class JoinDecorrelator {
 public:
  JoinDecorrelator(Rewriting& rewriting, RelationPtr left, RelationPtr right, GroupJoin join, std::uint32_t line)
      : rewriting_(rewriting), left_(std::move(left)), right_(std::move(right)), join_(std::move(join)), line_(line) {}

  RelationPtr Run() {
    InlineRight();
    while (TakeTopOfRight()) right_ = RelationPtr(right_->inputs[0]);
    if (IsOneRow(*right_)) {
      JoinOneRow();
    } else {
      JoinRows();
    }
    return Mapped(left_, std::move(values_));
  }

 private:
  // Decorrelating the GroupJoins inside it may have left Maps.
  void InlineRight() {
    const auto is_map = [](const RelationPtr& each) { return each->As<Map>() != nullptr; };
    if (std::ranges::none_of(RelationsOf(right_), is_map)) return;
    const Root root = WithMapsInlined(rewriting_, {right_, ExpressionsOf(join_)});
    Step step = std::move(join_);
    std::size_t i = 0;
    ForEachExpression(step, [&](Expression& expression) { expression = root.outputs[i++]; });
    join_ = std::get<GroupJoin>(std::move(step));
    right_ = root.relation;
  }

  // Whether the right input's last step can go, because the join now does its work or does not need it.
  bool TakeTopOfRight() {
    if (const auto* filter = right_->As<Filter>()) {
      join_.condition = ConditionOf({filter->condition, join_.condition});
    } else if (const auto* aggregate = right_->As<Aggregate>()) {
      if (aggregate->keys.empty() || !aggregate->calls.empty() ||
          !std::ranges::all_of(join_.calls, IgnoresRepeatedRows))
        return false;
      join_ = std::get<GroupJoin>(Substituted(join_, SubstitutionOf(aggregate->keys)));
      rewriting_.Count(ExpressionsOf(join_));
    } else if (const auto* limit = right_->As<Limit>(); limit == nullptr || !TakeLimit(*limit)) {
      return false;
    }
    return true;
  }

  bool TakeLimit(const Limit& limit) {
    if (!KeepsFirstRow(limit)) return false;
    if (!limit.count) return true;
    const auto reads_right = [&](const Expression& condition) { return ReadsAny(condition, right_->columns); };
    if (reads_right(join_.condition) || std::ranges::any_of(join_.calls, reads_right, &AggregateCall::filter))
      return false;
    const auto calls_of = [&](CallKind kind) {
      return static_cast<std::size_t>(std::ranges::count_if(join_.calls, [&](const AggregateCall& call) {
        return call.kind == kind && (kind != CallKind::kCount || !call.argument);
      }));
    };
    if (calls_of(CallKind::kExists) == join_.calls.size()) return true;
    // Two kFirsts might take their values from different rows that tie.
    if (limit.count != 1 || calls_of(CallKind::kFirst) != 1 ||
        calls_of(CallKind::kExists) + calls_of(CallKind::kCount) + 1 != join_.calls.size())
      return false;
    for (AggregateCall& call : join_.calls) {
      if (call.kind == CallKind::kFirst) call.order = limit.order;
      if (call.kind != CallKind::kCount) continue;
      const Expression exists = rewriting_.NewColumn(kBooleanType, line_);
      values_.push_back({call.column, Either(exists, NumberOf(1, call.column->type), ValueOverNoRows(call))});
      call = {.kind = CallKind::kExists, .column = exists, .filter = call.filter};
    }
    return true;
  }

  void JoinRows() {
    if (!right_->outer.empty()) {
      Subquery subquery = WithCorrelationPulledUp(rewriting_, right_);
      // Unnesting starts again, since it needs the equalities to join the outer values with the subquery's tables.
      if (HaveAnyInCommon(subquery.relation->outer, left_->columns)) subquery = UnnestedRight();
      right_ = subquery.relation;
      subquery.conjuncts.push_back(join_.condition);
      join_.condition = ConditionOf(subquery.conjuncts);
    }
    left_ = rewriting_.Make(std::move(join_), {left_, right_}, line_);
  }

  // The conjuncts that can restrict the pairs of outer values and inner rows go in with the subquery.
  Subquery UnnestedRight() {
    ColumnSet known = right_->columns;
    known.insert(right_->outer.begin(), right_->outer.end());
    Expressions conjuncts = ConjunctsOf(join_.condition);
    const Expressions inner = Take(conjuncts, [&](const Expression& each) {
      return ReadsOnly(each, known) || (each->function == Function::kEqual && ReadsAny(each, right_->columns));
    });
    join_.condition = ConditionOf(conjuncts);
    return Unnested(rewriting_, left_, Filtered(right_, AllOf(inner)));
  }

  void JoinOneRow() {
    Substitution row;
    Expressions conjuncts;
    Attach(*right_, row, conjuncts);
    const GroupJoin join = std::get<GroupJoin>(Substituted(join_, row));
    conjuncts.push_back(join.condition);
    std::vector<Definition> values;
    for (const AggregateCall& call : join.calls) values.push_back({call.column, ValueOverOneRow(call, conjuncts)});
    left_ = rewriting_.Make(Map{std::move(values)}, {left_}, line_);
  }

  // Gives each left row the values of the relation's one row, and the conjuncts under which that row is there.
  void Attach(const Relation& relation, Substitution& row, Expressions& conjuncts) {
    if (const auto* rows = relation.As<Rows>()) {
      for (std::size_t i = 0; i < rows->columns.size(); ++i) row[rows->columns[i]->column] = rows->rows[0][i];
    } else if (const auto* aggregate = relation.As<Aggregate>()) {
      AttachCalls(relation.inputs[0], {{}, aggregate->calls}, relation.line, row);
    } else {
      Attach(*relation.inputs[0], row, conjuncts);
      if (const auto* filter = relation.As<Filter>()) conjuncts.push_back(Substitute(filter->condition, row));
      if (relation.As<GroupJoin>() != nullptr)
        AttachCalls(relation.inputs[1], std::get<GroupJoin>(Substituted(relation.step, row)), relation.line, row);
    }
  }

  // The calls get new columns, since another GroupJoin on the same rows may have the same right input.
  void AttachCalls(const RelationPtr& right, GroupJoin join, std::uint32_t line, Substitution& row) {
    for (AggregateCall& call : join.calls) {
      const ColumnId id = call.column->column;
      row[id] = call.column = rewriting_.NewColumnLike(call.column);
    }
    left_ = DecorrelatedJoin(rewriting_, left_, right, std::move(join), line);
  }

  Rewriting& rewriting_;
  RelationPtr left_;
  RelationPtr right_;
  GroupJoin join_;
  const std::uint32_t line_;
  std::vector<Definition> values_;  // Of the calls that others have replaced.
};

}  // namespace

RelationPtr DecorrelatedJoin(Rewriting& rewriting, RelationPtr left, RelationPtr right, GroupJoin join,
                             std::uint32_t line) {
  return JoinDecorrelator(rewriting, std::move(left), std::move(right), std::move(join), line).Run();
}

Root Decorrelated(Rewriting& rewriting, Root root) {
  root.relation = Rewriting::Transformed(root.relation, [&](const RelationPtr& old, Inputs inputs) {
    if (const auto* join = old->As<GroupJoin>())
      return DecorrelatedJoin(rewriting, inputs[0], inputs[1], *join, old->line);
    return rewriting.Make(old->step, std::move(inputs), old->line);
  });
  return root;
}

}  // namespace duet::relational::rewrites
