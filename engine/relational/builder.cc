#include "engine/relational/builder.h"

#include <algorithm>

#include "engine/ir/ranks.h"

namespace duet::relational {
namespace {

// Past this, a value's further conditions are forgotten, which costs only gates.
constexpr std::size_t kMostConditionsKept = 32;

}  // namespace

NodeId Builder::Once(Op op, std::vector<NodeId> operands, Type type, const mpz_class& number, const auto& make) {
  auto key = std::tuple(op, std::move(operands), type.kind, type.width, number);
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  NodeId made = make();
  if (graph_[made].op == Op::kConstant && op != Op::kConstant)
    made = Constant(graph_[made].type, mpz_class(graph_[made].number()));
  return made_[std::move(key)] = made;
}

NodeId Builder::Input(std::uint32_t index, Type type, Owner owner, std::uint64_t rows) {
  return Once(Op::kInput, {}, type, index, [&] { return graph_.Input(index, type, owner, rows, type.width); });
}

NodeId Builder::Constant(Type type, const mpz_class& number) {
  return Once(Op::kConstant, {}, type, Wrapped(number, type), [&] { return graph_.Constant(type, number); });
}

bool Builder::Is(NodeId value, const mpz_class& number) const {
  return graph_[value].op == Op::kConstant && graph_[value].number() == number;
}

NodeId Builder::Apply(Op op, std::vector<NodeId> operands) {
  return Once(op, operands, {}, 0,
              [&] { return IsReduction(op) ? graph_.Reduce(op, operands[0]) : graph_.Apply(op, operands); });
}

NodeId Builder::Cast(NodeId value, Type type) {
  if (graph_[value].type == type) return value;
  if (Is(value, 0)) return Constant(type, 0);
  const NodeId cast = Once(Op::kCast, {value}, type, 0, [&] { return graph_.Cast(value, type); });
  NoteConditionsOf(value, cast);
  return cast;
}

NodeId Builder::Field(NodeId value, std::uint32_t first_bit, Type type) {
  if (first_bit == 0 && graph_[value].type == type) return value;
  return Once(Op::kField, {value}, type, first_bit, [&] { return graph_.Field(value, first_bit, type); });
}

NodeId Builder::Pack(std::vector<NodeId> parts) {
  if (parts.size() == 1 && graph_[parts[0]].type.kind == TypeKind::kUnsigned) return parts[0];
  return Once(Op::kPack, parts, {}, 0, [&] { return graph_.Pack(parts); });
}

NodeId Builder::Spread(NodeId value, std::uint64_t rows) {
  if (graph_[value].is_array) return value;
  return Once(Op::kView, {value}, {}, rows, [&] {
    const NodeId array = graph_.Fill(rows, value);
    if (graph_[value].type.is_integral()) bounds_.try_emplace(array, BoundsOf(value));
    return array;
  });
}

// Nodes are visited in order, so that a long chain of them takes no stack.
const Bounds& Builder::BoundsOf(NodeId value) {
  for (std::vector waiting = {value}; !waiting.empty();) {
    const GraphNode& node = graph_[waiting.back()];
    const std::size_t before = waiting.size();
    const NodeId id = waiting.back();
    if (!bounds_.contains(id)) {
      ForEachRead(node, [&](NodeId read) {
        if (node.op != Op::kResult && graph_[read].type.is_integral() && !bounds_.contains(read))
          waiting.push_back(read);
      });
      if (waiting.size() > before) continue;
      const auto exact = BoundsBeforeWrapping(graph_, node, [&](NodeId read) { return bounds_.at(read); });
      bounds_.emplace(id, BoundsAfterWrapping(node, exact));
    }
    waiting.pop_back();
  }
  return bounds_.at(value);
}

NodeId Builder::Within(NodeId value, const Bounds& bounds) {
  const Bounds known = BoundsOf(value);
  Bounds both{std::max(known.low, bounds.low), std::min(known.high, bounds.high)};
  if (both.low > both.high) both = bounds;
  const NodeId narrow = Cast(value, both.type());
  if (graph_[narrow].op != Op::kConstant) bounds_[narrow] = both;
  return narrow;
}

NodeId Builder::Exact(Op op, NodeId x, NodeId y) {
  if (op == Op::kMultiply ? Is(y, 1) : Is(y, 0)) return x;
  if (op != Op::kSubtract && Is(x, op == Op::kMultiply ? 1 : 0)) return y;
  const auto [of_x, of_y] = std::pair(BoundsOf(x), BoundsOf(y));
  const Bounds bounds = op == Op::kAdd ? of_x + of_y : op == Op::kSubtract ? of_x - of_y : of_x * of_y;
  const Type type = Either(bounds, Either(of_x, of_y)).type();
  const NodeId result = Apply(op, {Cast(x, type), Cast(y, type)});
  if (op == Op::kMultiply) {
    NoteConditionsOf(x, result);
    NoteConditionsOf(y, result);
  }
  return Within(result, bounds);
}

std::vector<NodeId> Builder::InOneType(std::vector<NodeId> values) {
  const auto telling = std::ranges::find_if(values, [&](NodeId value) { return !Is(value, 0); });
  Type type = graph_[telling != values.end() ? *telling : values.at(0)].type;
  const auto differs = [&](NodeId value) { return graph_[value].type != type; };
  if (type.is_integer() && std::ranges::any_of(values, differs)) {
    Bounds all{0, 0};
    for (const NodeId value : values) all = Is(value, 0) ? all : Either(all, BoundsOf(value));
    type = all.type();
  }
  for (NodeId& value : values) value = Cast(value, type);
  return values;
}

NodeId Builder::Compare(Op op, NodeId x, NodeId y) {
  if (graph_[x].type.is_integer() && graph_[y].type.is_integer()) {
    const auto [of_x, of_y] = std::pair(BoundsOf(x), BoundsOf(y));
    if (of_x.high < of_y.low) return Bool(op == Op::kLess);
    if (op == Op::kLess ? of_x.low >= of_y.high : of_x.low > of_y.high) return Bool(false);
  }
  return Apply(op, InOneType({x, y}));
}

NodeId Builder::Not(NodeId x) { return graph_[x].op == Op::kNot ? graph_[x].operands[0] : Apply(Op::kNot, {x}); }

NodeId Builder::And(NodeId x, NodeId y) {
  if (IsZeroUnless(x, y)) return y;
  if (IsZeroUnless(y, x)) return x;
  const NodeId both = Apply(Op::kAnd, {std::min(x, y), std::max(x, y)});
  NoteZeroUnless(x, both);
  NoteZeroUnless(y, both);
  return both;
}

NodeId Builder::Or(NodeId x, NodeId y) {
  if (IsZeroUnless(x, y)) return x;
  if (IsZeroUnless(y, x)) return y;
  return Apply(Op::kOr, {std::min(x, y), std::max(x, y)});
}

NodeId Builder::Select(NodeId condition, NodeId chosen, NodeId otherwise) {
  const std::vector<NodeId> choices = InOneType({chosen, otherwise});
  if (Is(condition, 1) || choices[0] == choices[1]) return choices[0];
  if (Is(condition, 0)) return choices[1];
  if (Is(choices[1], 0)) return Masked(condition, chosen);
  if (Is(choices[0], 0)) return Masked(Not(condition), otherwise);
  return Apply(Op::kSelect, {condition, choices[0], choices[1]});
}

NodeId Builder::Masked(NodeId condition, NodeId value) {
  if (graph_[value].type.is_bool()) return And(condition, value);
  if (IsZeroUnless(condition, value)) return value;
  if (Is(condition, 0)) return ZeroLike(value);
  const NodeId masked = Apply(Op::kSelect, {condition, value, ZeroLike(value)});
  NoteZeroUnless(condition, masked);
  NoteConditionsOf(value, masked);
  return masked;
}

bool Builder::IsZeroUnless(NodeId condition, NodeId value) const {
  if (Is(condition, 1) || Is(value, 0) || condition == value) return true;
  const auto known = zero_unless_.find(value);
  return known != zero_unless_.end() && known->second.contains(condition);
}

void Builder::NoteZeroUnless(NodeId condition, NodeId value) {
  if (zero_unless_[value].size() >= kMostConditionsKept) return;
  zero_unless_[value].insert(condition);
  NoteConditionsOf(condition, value);
}

void Builder::NoteBoth(NodeId x, NodeId y, NodeId both) {
  Once(Op::kAnd, {std::min(x, y), std::max(x, y)}, {}, 0, [&] { return both; });
}

void Builder::NoteConditionsOf(NodeId from, NodeId value) {
  const auto known = zero_unless_.find(from);
  if (known != zero_unless_.end() && from != value && zero_unless_[value].size() < kMostConditionsKept)
    zero_unless_[value].insert(known->second.begin(), known->second.end());
}

MarkFlags Builder::MarksWhere(NodeId condition, const MarkFlags& marks) {
  return marks.Map(graph_, [&](NodeId flag) { return And(condition, flag); });
}

NodeId Builder::Rank(NodeId value) {
  const Type type = graph_[value].type;
  if (type.is_float()) return Once(Op::kSort, {value}, {}, 0, [&] { return RankOfFloat(graph_, value); });
  if (!type.is_integer()) return Pack({value});
  const Bounds bounds = BoundsOf(value);
  if (bounds.low >= 0) return Cast(value, bounds.type());
  const Type bits = Unsigned(bounds.bits());
  return Apply(Op::kXor, {Cast(value, bits), Constant(bits, mpz_class(1) << (bits.width - 1))});
}

}  // namespace duet::relational
