#include "engine/relational/totals.h"

#include <algorithm>

#include "engine/relational/scalar_checks.h"
#include "engine/values/notations.h"

namespace duet::relational {
namespace {

std::vector<NodeId> Plus(std::vector<NodeId> conditions, std::optional<NodeId> more) {
  if (more) conditions.push_back(*more);
  return conditions;
}

NodeId IsFiniteFloat(Builder& builder, NodeId value) {
  const Type type = builder[value].type;
  return builder.Apply(Op::kLess, {builder.Apply(Op::kAbs, {value}), builder.Constant(type, ParseFloat("inf", type))});
}

}  // namespace

Expressions ExpressionsOf(const AggregateCalls& calls) {
  Expressions expressions;
  for (AggregateCall call : calls) {
    std::ranges::move(ConjunctsOf(std::exchange(call.filter, {})), std::back_inserter(expressions));
    std::ranges::move(ExpressionsOf(GroupJoin{.calls = {call}}), std::back_inserter(expressions));
  }
  return expressions;
}

Totals::Node Totals::AddColumn(NodeId column, Combination combination, const std::optional<Bounds>& bounds) {
  const CombinedColumn wanted{lowerer_.builder().Spread(column, frame_.rows), combination};
  const auto is_it = [&](const CombinedColumn& each) {
    return each.column == wanted.column && each.combination == combination;
  };
  const std::size_t place = std::ranges::find_if(columns_, is_it) - columns_.begin();
  if (place == columns_.size()) columns_.push_back(wanted);
  return
      [this, place, bounds] { return bounds ? lowerer_.builder().Within(results_[place], *bounds) : results_[place]; };
}

Totals::Node Totals::AddSum(NodeId column, bool is_total) {
  Builder& builder = lowerer_.builder();
  if (builder[column].type.is_float()) return AddColumn(column, Combination::kSum);
  const Bounds each = builder.BoundsOf(column);
  // The bounds of a value that may have overflowed are cut short.
  const bool holds_sum = is_total && each.bits() + 1 < kMaxNumericBits;
  const Bounds bounds = holds_sum ? Either(each, {0, 0}) : SumOf(each, groups_.most_rows);
  return AddColumn(builder.Cast(column, bounds.type()), Combination::kSum, bounds);
}

Totals::Node Totals::AddAny(const Conditions& conditions) {
  Builder& builder = lowerer_.builder();
  const NodeId all = lowerer_.AllOf(conditions);
  if (!groups_.may_be_empty && all == lowerer_.AllOf(frame_.conditions))
    return [&builder] { return builder.Bool(true); };
  if (!builder[all].is_array) return [all] { return all; };
  return AddColumn(all, Combination::kGreatest);
}

std::function<MarkFlags()> Totals::AddMarks(const MarkFlags& marks, const Conditions& conditions) {
  std::map<Mark, Node> flags;
  for (const Mark mark : kMarks) {
    if (marks[mark]) flags[mark] = AddColumn(lowerer_.AllOf(Plus(conditions, marks[mark])), Combination::kGreatest);
  }
  return [this, flags] {
    MarkFlags combined;
    for (const auto& [mark, flag] : flags) combined.Add(lowerer_.graph(), mark, flag());
    return combined;
  };
}

Totals::Result Totals::AddExistence() {
  const NodeId all = lowerer_.AllOf(frame_.conditions);
  const Node any = lowerer_.builder()[all].is_array ? AddColumn(all, Combination::kGreatest) : [all] { return all; };
  return [any, marks = AddMarks(frame_.marks, frame_.conditions)] { return Value{.node = any(), .marks = marks()}; };
}

Totals::Result Totals::AddSumOf(const AggregateCall& call, const Value& argument, const Conditions& conditions) {
  Builder& builder = lowerer_.builder();
  const SqlType type = call.column->type;
  const std::uint32_t line = call.argument->line;
  const NodeId terms = lowerer_.Masked(conditions, argument.node);
  const Node sum = AddSum(terms, IsTotal(call.argument, groups_.totals));
  const Node any = AddAny(conditions);
  Node has_infinity;
  if (type.is_float() && groups_.most_rows > 1 && lowerer_.MayRaise(line))
    has_infinity = AddColumn(builder.Not(IsFiniteFloat(builder, terms)), Combination::kGreatest);
  const SqlType exact = type.is_exact_number() ? NumericType(call.argument->type.scale) : type;
  return [=, this, &builder] {
    Value total{.node = sum(), .present = any()};
    builder.NoteZeroUnless(*total.present, total.node);
    if (has_infinity)
      total.marks.Add(builder.graph(), Mark::kOverflow,
                      builder.Not(builder.Or(IsFiniteFloat(builder, total.node), has_infinity())));
    return lowerer_.scalars().Converted(total, exact, type, line);
  };
}

Totals::Result Totals::AddExtreme(Combination combination, NodeId argument, const Conditions& conditions) {
  Builder& builder = lowerer_.builder();
  const Bounds bounds = builder.BoundsOf(argument);
  const bool is_bool = builder[argument].type.is_bool();
  const bool is_least = combination == Combination::kLeast;
  const NodeId loser = is_bool ? builder.Bool(is_least) : builder.Integer(is_least ? bounds.high : bounds.low);
  const Node extreme = AddColumn(builder.Select(lowerer_.AllOf(conditions), argument, loser), combination,
                                 is_bool ? std::nullopt : std::optional(bounds));
  return [extreme, any = AddAny(conditions)] { return Value{.node = extreme(), .present = any()}; };
}

// The value rides below the order's bits. A row that is not taken has all its bits set, and so loses or is the same.
Totals::Result Totals::AddFirst(NodeId order, const Value& argument, const Conditions& conditions) {
  Builder& builder = lowerer_.builder();
  const NodeId value = builder.Zeroed(argument);
  const Type type = builder[value].type;
  const NodeId row = builder.Pack({value, builder.Rank(value), builder.Not(builder.Present(argument)), order});
  const std::uint32_t lacks_bit = type.width + builder[builder.Rank(value)].type.width;
  const Node least = AddColumn(builder.Select(lowerer_.AllOf(conditions), row, builder.Constant(builder[row].type, -1)),
                               Combination::kLeast);
  return [=, &builder, any = AddAny(conditions), is_optional = argument.present.has_value()] {
    const NodeId has_value = is_optional ? builder.Not(builder.Field(least(), lacks_bit, kBool)) : builder.Bool(true);
    return Value{.node = builder.Field(least(), 0, type), .present = builder.And(any(), has_value)};
  };
}

Totals::Result Totals::Add(const AggregateCall& call, const Narrowing& narrow) {
  using Kind = AggregateCall::Kind;
  Builder& builder = lowerer_.builder();
  Frame filtered{
      .rows = frame_.rows, .conditions = frame_.conditions, .marks = frame_.marks, .known = std::move(frame_.known)};
  lowerer_.Require(filtered, call.filter);
  frame_.known = std::move(filtered.known);
  const Value argument = call.argument ? lowerer_.Evaluate(frame_, call.argument) : Value{.node = builder.Bool(true)};
  filtered.marks.Add(builder.graph(), argument.marks);
  for (const SortKey& key : call.order) filtered.marks.Add(builder.graph(), lowerer_.Evaluate(frame_, key.value).marks);
  const auto marks = AddMarks(filtered.marks, filtered.conditions);

  Conditions taken = Plus(filtered.conditions, call.kind == Kind::kFirst ? std::nullopt : argument.present);
  if (call.kind == Kind::kPercentile) taken = Plus(taken, lowerer_.Evaluate(frame_, call.order.at(0).value).present);
  if (narrow) taken = narrow(taken);
  const Type type = builder[argument.node].type;
  const bool is_plain = type.is_bool() || type.is_integer();
  Result result;
  if (call.kind == Kind::kCount || call.kind == Kind::kExists) {
    const Node node = call.kind == Kind::kCount ? AddSum(lowerer_.AllOf(taken)) : AddAny(taken);
    result = [node] { return Value{.node = node()}; };
  } else if (call.kind == Kind::kSum) {
    result = AddSumOf(call, argument, taken);
  } else if (call.kind == Kind::kFirst) {
    result = AddFirst(lowerer_.UncheckedBitsOf(frame_, call.order), argument, taken);
  } else if (is_plain) {
    result = AddExtreme(call.kind == Kind::kMin ? Combination::kLeast : Combination::kGreatest, argument.node, taken);
  } else {
    const NodeId rank = builder.Rank(argument.node);
    result = AddFirst(call.kind == Kind::kMin ? rank : builder.Not(rank), {.node = argument.node}, taken);
  }
  return [&builder, result, marks] {
    Value value = result();
    if (value.present && builder.Is(*value.present, 1)) value.present.reset();
    value.marks = marks().Steering(builder.graph(), value.marks);
    return value;
  };
}

void Totals::Combine(const Combiner& combine) {
  if (!columns_.empty()) results_ = combine(columns_);
}

}  // namespace duet::relational
