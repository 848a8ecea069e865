#include "engine/ir/bounds.h"

#include <algorithm>
#include <optional>

namespace duet {

std::uint32_t WidthOf(const mpz_class& number) { return mpz_sizeinbase(number.get_mpz_t(), 2); }

Bounds Bounds::Of(Type type, std::uint32_t bits) {
  const mpz_class count = mpz_class(1) << bits;
  const mpz_class least = type.is_signed() && bits == type.width ? mpz_class(-count / 2) : mpz_class(0);
  return {least, least + count - 1};
}

mpz_class Bounds::size() const { return std::max<mpz_class>(-low, high); }

std::uint32_t Bounds::bits() const {
  return low >= 0 ? WidthOf(high) : WidthOf(2 * std::max<mpz_class>(-low - 1, high) + 1);
}

Type Bounds::type(std::uint32_t least_width) const {
  return {low < 0 ? TypeKind::kSigned : TypeKind::kUnsigned, std::max(bits(), least_width)};
}

Bounds operator+(const Bounds& x, const Bounds& y) { return {x.low + y.low, x.high + y.high}; }

Bounds operator-(const Bounds& x, const Bounds& y) { return {x.low - y.high, x.high - y.low}; }

Bounds operator*(const Bounds& x, const Bounds& y) {
  const auto [low, high] = std::minmax<mpz_class>({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
  return {low, high};
}

Bounds Either(const Bounds& x, const Bounds& y) { return {std::min(x.low, y.low), std::max(x.high, y.high)}; }

Bounds SumOf(const Bounds& each, std::uint64_t rows) { return each * Bounds{1, rows}; }

std::optional<Bounds> BoundsBeforeWrapping(const Graph& graph, const GraphNode& node,
                                           const std::function<Bounds(NodeId)>& bounds_of) {
  const auto operand = [&](std::size_t index) { return bounds_of(node.operands[index]); };
  switch (node.op) {
    case Op::kConstant:
      return Bounds{node.number(), node.number()};
    case Op::kView: {
      std::optional<Bounds> all;
      for (const ViewPiece& piece : node.pieces())
        all = all ? Either(*all, bounds_of(piece.node)) : bounds_of(piece.node);
      return all;
    }
    case Op::kCast:
    case Op::kCopy:
    case Op::kMin:
    case Op::kMax:
      return graph[node.operands[0]].type.is_integral() ? std::optional(operand(0)) : std::nullopt;
    case Op::kAdd:
      return operand(0) + operand(1);
    case Op::kSubtract:
      return operand(0) - operand(1);
    case Op::kMultiply:
      return operand(0) * operand(1);
    case Op::kDivide: {
      const auto [x, y] = std::pair(operand(0), operand(1));
      if (y.Has(0)) return std::nullopt;
      const auto [low, high] = std::minmax<mpz_class>({x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high});
      return Bounds{low, high};
    }
    case Op::kRemainder: {
      const auto [x, y] = std::pair(operand(0), operand(1));
      if (y.Has(0)) return std::nullopt;
      return Bounds{std::max<mpz_class>(std::min<mpz_class>(x.low, 0), 1 - y.size()),
                    std::min<mpz_class>(std::max<mpz_class>(x.high, 0), y.size() - 1)};
    }
    case Op::kShiftRight: {
      const GraphNode& amount = graph[node.operands[1]];
      const auto places =
          amount.op == Op::kConstant ? std::min<mpz_class>(amount.number(), node.type.width).get_ui() : 0;
      const Bounds shifted{operand(0).low >> places, operand(0).high >> places};
      return amount.op == Op::kConstant ? shifted : Either(shifted, {0, 0});
    }
    case Op::kAbs:
      return Bounds{0, operand(0).size()};
    case Op::kSelect:
      return Either(operand(1), operand(2));
    case Op::kSum:
    case Op::kCumulativeSum:
      return SumOf(operand(0), graph[node.operands[0]].rows);
    default:
      return std::nullopt;
  }
}

Bounds BoundsAfterWrapping(const GraphNode& node, const std::optional<Bounds>& before) {
  Bounds bounds = Bounds::Of(node.type, node.bits);
  if (!before || !before->IsWithin(Bounds::Of(node.type))) return bounds;
  return {std::max(bounds.low, before->low), std::min(bounds.high, before->high)};
}

std::vector<Bounds> BoundsOfValues(const Graph& graph) {
  std::vector<Bounds> known(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (node.type.is_integral())
      known[id] =
          BoundsAfterWrapping(node, BoundsBeforeWrapping(graph, node, [&](NodeId read) { return known[read]; }));
  }
  return known;
}

}  // namespace duet
