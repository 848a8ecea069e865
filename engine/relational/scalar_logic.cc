#include "engine/relational/scalar_logic.h"

#include <map>
#include <span>

#include "engine/relational/scalar_floats.h"
#include "engine/relational/scalar_numbers.h"

namespace duet::relational {
namespace {

// By a tree, since a long list would otherwise cost a round for each of its items.
NodeId AllHold(Builder& builder, std::span<const NodeId> flags) {
  if (flags.size() < 2) return flags.empty() ? builder.Bool(true) : flags[0];
  const NodeId first_half = AllHold(builder, flags.first(flags.size() / 2));
  return builder.And(first_half, AllHold(builder, flags.subspan(flags.size() / 2)));
}

// Those of all the operands, but none where an operand that has no mark is false.
MarkFlags MarksOfConjunction(Builder& builder, const std::vector<Value>& operands) {
  MarkFlags all;
  for (const Value& operand : operands) all.Add(builder.graph(), operand.marks);
  if (all.empty()) return all;
  std::vector<NodeId> leave_it_open;
  for (const Value& operand : operands) {
    const NodeId is_not_false = builder.Or(operand.node, builder.Not(builder.Present(operand)));
    leave_it_open.push_back(operand.marks.empty() ? is_not_false
                                                  : builder.Or(is_not_false, operand.marks.Any(builder.graph())));
  }
  return builder.MarksWhere(AllHold(builder, leave_it_open), all);
}

bool IsAlwaysNull(const Builder& builder, const Value& value) { return value.present && builder.Is(*value.present, 0); }

// `is_better` tells where y is to be taken, if neither is NULL.
Value BetterOf(Builder& builder, const Value& x, const Value& y, NodeId is_better) {
  const NodeId has_x = builder.Present(x);
  const NodeId has_y = builder.Present(y);
  const NodeId takes_y = builder.And(has_y, builder.Or(builder.Not(has_x), is_better));
  Value best{.node = builder.Select(takes_y, y.node, x.node), .present = builder.Or(has_x, has_y), .marks = x.marks};
  best.marks.Add(builder.graph(), y.marks);
  return best;
}

}  // namespace

NodeId CompareOperands(Builder& builder, Op op, const Operand& x, const Operand& y) {
  if (x.type.is_float()) return CompareFloats(builder, op, x.node, y.node);
  if (x.type.kind == SqlType::Kind::kBoolean) {
    return op == Op::kLess ? builder.And(builder.Not(x.node), y.node)
                           : builder.Not(builder.Apply(Op::kXor, {x.node, y.node}));
  }
  if (!x.type.is_exact_number()) return builder.Compare(op, x.node, y.node);
  const auto [a, b] = AtOneScale(builder, x, y);
  return builder.Compare(op, a, b);
}

Value Conjunction(Builder& builder, const std::vector<Value>& operands) {
  // Operands that are NULL in the same rows, as those of IN and BETWEEN are, combine as if they never were.
  std::map<NodeId, std::vector<NodeId>> by_presence;
  for (const Value& operand : operands) by_presence[builder.Present(operand)].push_back(operand.node);
  Value all{.marks = MarksOfConjunction(builder, operands)};
  if (by_presence.size() == 1) {
    all.present = by_presence.begin()->first;
    all.node = AllHold(builder, by_presence.begin()->second);
    return all;
  }
  std::vector<NodeId> are_true;
  std::vector<NodeId> are_not_false;
  for (const auto& [present, nodes] : by_presence) {
    const NodeId holds = AllHold(builder, nodes);
    are_true.push_back(builder.And(present, holds));
    are_not_false.push_back(builder.Or(builder.Not(present), holds));
  }
  all.node = AllHold(builder, are_true);
  const NodeId is_false = builder.Not(AllHold(builder, are_not_false));
  all.present = builder.Or(all.node, is_false);
  builder.NoteZeroUnless(*all.present, all.node);
  builder.NoteZeroUnless(*all.present, is_false);
  // Whoever asks where it is false then reads that, and not `present`.
  builder.NoteBoth(*all.present, builder.Not(all.node), is_false);
  return all;
}

Value Disjunction(Builder& builder, std::vector<Value> operands) {
  for (Value& operand : operands) operand.node = builder.Not(operand.node);
  Value none = Conjunction(builder, operands);
  none.node = builder.Not(none.node);
  return none;
}

Value Chosen(Builder& builder, const Value& condition, const Value& chosen, const Value& otherwise) {
  const NodeId holds = builder.IsTrue(condition);
  MarkFlags marks = builder.MarksWhere(holds, chosen.marks);
  marks.Add(builder.graph(), builder.MarksWhere(builder.Not(holds), otherwise.marks));
  const NodeId has_chosen = builder.Present(chosen);
  const NodeId has_otherwise = builder.Present(otherwise);
  return {.node = IsAlwaysNull(builder, otherwise) ? chosen.node
                  : IsAlwaysNull(builder, chosen)  ? otherwise.node
                                                   : builder.Select(holds, chosen.node, otherwise.node),
          .present = builder.Select(holds, has_chosen, has_otherwise),
          .marks = condition.marks.Steering(builder.graph(), marks)};
}

Value Coalesced(Builder& builder, const Value& first, const Value& second) {
  return Chosen(builder, {.node = builder.Present(first), .marks = first.marks}, {.node = first.node}, second);
}

Value LesserOf(Builder& builder, const Value& x, const Value& y, SqlType type) {
  return BetterOf(builder, x, y, CompareOperands(builder, Op::kLess, {y.node, type}, {x.node, type}));
}

Value GreaterOf(Builder& builder, const Value& x, const Value& y, SqlType type) {
  return BetterOf(builder, x, y, CompareOperands(builder, Op::kLess, {x.node, type}, {y.node, type}));
}

}  // namespace duet::relational
