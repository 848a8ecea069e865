#include "engine/marks/exact_values.h"

#include <algorithm>
#include <array>
#include <utility>

namespace duet {
namespace {

// Machine words and additive shares hold this many bits. Wider arithmetic is much slower in the clear, and takes gates.
constexpr std::uint32_t kWidestWord = 128;

}  // namespace

std::optional<NodeId> ExactValues::Compute(NodeId id) {
  Exact& value = values_[id] = Make(id);
  const Type widest = Signed(MostExactBits(from_[id].type) + 1);
  const std::optional<NodeId> too_large = Outside(value, widest);
  if (too_large) value = {As(value, widest), Bounds::Of(widest)};
  return too_large;
}

ExactValues::Exact ExactValues::Of(NodeId id) const {
  return ranges_[id].is_exact ? values_.at(id) : Exact{plain_[id], ranges_[id].bounds};
}

NodeId ExactValues::As(const Exact& value, Type type) {
  const auto [cast, is_new] = casts_.try_emplace({value.node, type.kind, type.width});
  return is_new ? cast->second = to_.Cast(value.node, type) : cast->second;
}

std::optional<NodeId> ExactValues::Outside(const Exact& value, Type type) {
  if (value.bounds.IsWithin(Bounds::Of(type))) return std::nullopt;
  return to_.Overflows(value.node, type);
}

ExactValues::Exact ExactValues::Make(NodeId id) {
  const GraphNode& node = from_[id];
  const std::vector<NodeId> operands = ExactOperandsOf(from_, node);
  switch (node.op) {
    case Op::kView:
      return View(node);
    case Op::kSelect: {
      const auto [chosen, otherwise] = std::pair(Of(operands[0]), Of(operands[1]));
      const Bounds bounds = Either(chosen.bounds, otherwise.bounds);
      const Type type = bounds.type(node.type.width);
      return {to_.Apply(node.op, {plain_[node.operands[0]], As(chosen, type), As(otherwise, type)}), bounds};
    }
    case Op::kAdd:
    case Op::kSubtract: {
      const auto [x, y] = std::pair(Of(operands[0]), Of(operands[1]));
      return Arithmetic(node.op, x, y, node.op == Op::kAdd ? x.bounds + y.bounds : x.bounds - y.bounds, node.type);
    }
    case Op::kMultiply:
      return Product(id);
    case Op::kSum:
      return Sum(node);
    case Op::kCumulativeSum:
      return Total(node.op, Of(operands[0]), node.type);
    case Op::kAbs:
      return {to_.Cast(plain_[id], Unsigned(node.type.width)), ranges_[id].bounds};
    case Op::kDivide:
      return Quotient(id);
    case Op::kCast:
      return {plain_[node.operands[0]], ranges_[id].bounds};
    default:
      throw InternalError("{} has no exact value", InfoOf(node.op).name);
  }
}

ExactValues::Exact ExactValues::Arithmetic(Op op, const Exact& x, const Exact& y, const Bounds& bounds, Type type) {
  const Type wide = bounds.type(type.width);
  return {to_.Apply(op, {As(x, wide), As(y, wide)}), bounds};
}

// Without the clamps, a chain of products would grow with each factor.
ExactValues::Exact ExactValues::Product(NodeId id) {
  const GraphNode& node = from_[id];
  std::array factors = {Of(node.operands[0]), Of(node.operands[1])};
  if ((factors[0].bounds * factors[1].bounds).bits() > std::min(kWidestWord, 3 * node.type.width)) {
    for (Exact& factor : factors) factor = Clamped(factor, ranges_[id].reach, node.type);
  }
  return Arithmetic(Op::kMultiply, factors[0], factors[1], factors[0].bounds * factors[1].bounds, node.type);
}

ExactValues::Exact ExactValues::Clamped(const Exact& value, const mpz_class& reach, Type type) {
  const std::uint32_t bits = std::max(WidthOf(reach), type.width);
  const Type kept = value.bounds.low < 0 ? Signed(bits + 1) : Unsigned(bits);
  const Type clamped{kept.kind, kept.width + 1};
  if (value.bounds.bits() <= clamped.width) return value;
  const NodeId low = to_.Cast(As(value, Unsigned(type.width)), clamped);
  const NodeId large = to_.Apply(Op::kOr, {low, to_.Constant(clamped, mpz_class(1) << bits)});
  const NodeId small = to_.Cast(As(value, kept), clamped);
  return {to_.Apply(Op::kSelect, {to_.Overflows(value.node, kept), large, small}),
          {Bounds::Of(kept).low, Bounds::Of(clamped).high}};
}

ExactValues::Exact ExactValues::Total(Op op, const Exact& array, Type type) {
  const std::uint64_t rows = to_[array.node].rows;
  const Bounds bounds = SumOf(array.bounds, rows);
  Type wide = bounds.type(type.width);
  if (op != Op::kSum) return {to_.Scan(op, As(array, wide)), bounds};
  // Graph::Reduce adds signed rows as cheaply as unsigned ones if it has this much room.
  if (wide.is_signed()) wide.width = std::max(wide.width, to_[array.node].type.width + WidthOf(rows - 1) + 1);
  return {to_.Reduce(op, As(array, wide)), bounds};
}

// A sum of products that is too wide for a word is taken in two halves, by splitting the factor that is cheaper to
// split.
ExactValues::Exact ExactValues::Sum(const GraphNode& node) {
  const Exact array = Of(node.operands[0]);
  const GraphNode& product = from_[node.operands[0]];
  const std::uint32_t levels = WidthOf(product.rows - 1) + 1;
  if (product.op != Op::kMultiply || !ranges_[node.operands[0]].is_exact || array.bounds.bits() + levels <= kWidestWord)
    return Total(Op::kSum, array, node.type);
  auto [x, y] = std::pair(Of(product.operands[0]), Of(product.operands[1]));
  if (to_[x.node].owner == Owner::kJoint) std::swap(x, y);
  const Type whole = to_[x.node].type;
  const std::uint32_t low_bits = whole.width / 2;
  if (whole.width - low_bits + y.bounds.bits() + 1 + levels > kWidestWord) return Total(Op::kSum, array, node.type);

  const auto half = [&](std::uint32_t first_bit, Type type) {
    const Exact part{to_.Field(x.node, first_bit, type), Bounds::Of(type)};
    return Total(Op::kSum, Arithmetic(Op::kMultiply, part, y, part.bounds * y.bounds, node.type), node.type);
  };
  const Exact low = half(0, Unsigned(low_bits));
  const Exact high = half(low_bits, {whole.kind, whole.width - low_bits});
  const mpz_class weight = mpz_class(1) << low_bits;
  const Exact factor{to_.Constant(Unsigned(low_bits + 1), weight), {weight, weight}};
  const Exact raised = Arithmetic(Op::kMultiply, high, factor, high.bounds * factor.bounds, node.type);
  return Arithmetic(Op::kAdd, raised, low, raised.bounds + low.bounds, node.type);
}

// A quotient of two negative numbers is negative only if it has wrapped.
ExactValues::Exact ExactValues::Quotient(NodeId id) {
  const GraphNode& node = from_[id];
  const auto is_negative = [&](NodeId value) {
    return to_.Apply(Op::kLess, {plain_[value], to_.Constant(node.type, 0)});
  };
  const NodeId both = to_.Apply(Op::kAnd, {is_negative(node.operands[0]), is_negative(node.operands[1])});
  const Type wide = Signed(node.type.width + 1);
  const NodeId magnitude = to_.Cast(to_.Cast(plain_[id], Unsigned(node.type.width)), wide);
  return {to_.Apply(Op::kSelect, {both, magnitude, to_.Cast(plain_[id], wide)}), ranges_[id].bounds};
}

ExactValues::Exact ExactValues::View(const GraphNode& node) {
  Bounds bounds = Of(node.pieces()[0].node).bounds;
  for (const ViewPiece& piece : node.pieces()) bounds = Either(bounds, Of(piece.node).bounds);
  const Type type = bounds.type(node.type.width);
  std::vector<ViewPiece> pieces;
  for (const ViewPiece& piece : node.pieces())
    pieces.emplace_back(piece).node = Showable(to_, As(Of(piece.node), type));
  return {node.is_array ? to_.Array(type, pieces) : to_.Element(pieces[0]), bounds};
}

}  // namespace duet
