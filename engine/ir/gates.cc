#include "engine/ir/gates.h"

#include <algorithm>
#include <bit>

#include "engine/circuit/arithmetic.h"
#include "engine/circuit/ciphers.h"
#include "engine/circuit/constants.h"
#include "engine/circuit/fields.h"
#include "engine/circuit/floats.h"

namespace duet {
namespace {

Word Bitwise(const Word& a, const Word& b, auto gate) {
  Word result(a.size());
  std::ranges::transform(a, b, result.begin(), gate);
  return result;
}

Word SideBySide(std::span<const Word> words) {
  Word all;
  for (const Word& word : words) all.insert(all.end(), word.begin(), word.end());
  return all;
}

// The bits that a value of the type lacks are copies of its sign, or zeros if it has none.
Wire Overflows(Builder& builder, Word value, bool is_signed, Type type) {
  value.resize(std::max<std::size_t>(value.size(), type.width) + 1, is_signed ? value.back() : kZeroWire);
  Word high(value.begin() + type.width, value.end());
  high.erase(std::ranges::unique(high).begin(), high.end());
  return builder.Not(Equal(builder, high, Word(high.size(), type.is_signed() ? value[type.width - 1] : kZeroWire)));
}

Word FloatWordOf(Builder& builder, const GraphNode& node, Type from, std::span<const Word> x) {
  switch (node.op) {
    case Op::kCast:
      if (!from.is_float()) return FloatOfInteger(builder, x[0], from.is_signed(), node.type.width);
      if (node.type.is_float()) return FloatOfFloat(builder, x[0], node.type.width);
      return IntegerOfFloat(builder, x[0], node.type.is_signed(), node.type.width);
    case Op::kAdd:
      return AddFloats(builder, x[0], x[1]);
    case Op::kSubtract:
      return SubtractFloats(builder, x[0], x[1]);
    case Op::kMultiply:
      return MultiplyFloats(builder, x[0], x[1]);
    case Op::kDivide:
      return DivideFloats(builder, x[0], x[1]);
    case Op::kEqual:
      return {FloatsEqual(builder, x[0], x[1])};
    case Op::kLess:
      return {FloatLess(builder, x[0], x[1])};
    case Op::kAbs:
      return {x[0].begin(), x[0].end() - 1};
    case Op::kNegate:
      return NegateFloat(builder, x[0]);
    case Op::kSqrt:
      return SquareRoot(builder, x[0]);
    default:
      throw InternalError("an operation on floats has no gates");
  }
}

Word FieldWordOf(Builder& builder, const GraphNode& node, bool is_signed, std::span<const Word> x) {
  if (node.type == kGf128) {
    if (node.op == Op::kCast) return x[0];
    if (node.op == Op::kMultiply) return MultiplyInBinaryField(builder, x[0], x[1]);
    return Bitwise(x[0], x[1], [&](Wire a, Wire b) { return builder.Xor(a, b); });
  }
  if (node.op == Op::kCast) return ToPrimeField(builder, x[0], is_signed);
  const auto wide = [&](std::size_t operand) {
    Word word = x[operand];
    word.resize(node.op == Op::kMultiply ? 2 * word.size() : word.size() + 1, kZeroWire);
    return word;
  };
  if (node.op == Op::kSubtract) return ToPrimeField(builder, Subtract(builder, wide(0), wide(1)), true);
  return ToPrimeField(
      builder, node.op == Op::kAdd ? Add(builder, wide(0), wide(1)) : Multiply(builder, wide(0), wide(1)), false);
}

// The word may be shorter or longer than the node's type.
Word WordOf(Builder& builder, std::span<const GraphNode> nodes, const GraphNode& node, bool is_signed,
            std::span<const Word> x) {
  if (node.type.is_field() && node.op != Op::kCopy) return FieldWordOf(builder, node, is_signed, x);
  switch (node.op) {
    case Op::kCast: {
      Word word = x[0];
      word.resize(node.type.width, is_signed ? x[0].back() : kZeroWire);
      return word;
    }
    case Op::kField:
    case Op::kCallResult: {
      const auto first = x[0].begin() + FirstBitOf(nodes, node);
      return {first, first + node.type.width};
    }
    case Op::kPack:
      return SideBySide(x);
    case Op::kNot:
      return Bitwise(x[0], x[0], [&](Wire a, Wire /*same*/) { return builder.Not(a); });
    case Op::kAnd:
      return Bitwise(x[0], x[1], [&](Wire a, Wire b) { return builder.And(a, b); });
    case Op::kOr:
      return Bitwise(x[0], x[1], [&](Wire a, Wire b) { return builder.Or(a, b); });
    case Op::kXor:
      return Bitwise(x[0], x[1], [&](Wire a, Wire b) { return builder.Xor(a, b); });
    case Op::kAdd:
      return Add(builder, x[0], x[1]);
    case Op::kSubtract:
      return Subtract(builder, x[0], x[1]);
    case Op::kMultiply:
      return Multiply(builder, x[0], x[1]);
    case Op::kDivide:
      return Divide(builder, x[0], x[1], is_signed).quotient;
    case Op::kRemainder:
      return Divide(builder, x[0], x[1], is_signed).remainder;
    case Op::kShiftLeft:
      return ShiftLeft(builder, x[0], x[1]);
    case Op::kShiftRight:
      return ShiftRight(builder, x[0], x[1], is_signed);
    case Op::kEqual:
      return {Equal(builder, x[0], x[1])};
    case Op::kLess:
      return {LessThan(builder, x[0], x[1], is_signed)};
    case Op::kOverflows:
      return {Overflows(builder, x[0], is_signed, node.Get<TypeAttribute>().type)};
    case Op::kSelect:
      return Select(builder, x[0][0], x[1], x[2]);
    case Op::kAbs:
      return is_signed ? Abs(builder, x[0]) : x[0];
    case Op::kPopcount:
      return Popcount(builder, x[0]);
    case Op::kHighestBit:
      return HighestBit(builder, x[0]);
    case Op::kAes:
      return Aes128(builder, x[0], x[1]);
    case Op::kPresent:
      return Present80(builder, x[0], x[1]);
    case Op::kCall:
      return SideBySide(builder.Inline(node.Get<CallAttribute>().circuit->circuit, x));
    case Op::kCopy:
      return x[0];
    default:
      throw InternalError("an operation has no gates");
  }
}

std::uint64_t ProductGates(std::uint64_t shorter, std::uint64_t longer) {
  constexpr std::uint64_t kKaratsubaFrom = 32;
  if (shorter < kKaratsubaFrom) return 6 * shorter * longer;
  return (3 * ProductGates(shorter / 2, shorter / 2) + 20 * shorter) * longer / shorter;
}

std::uint64_t FloatGates(Op op, std::uint64_t width) {
  if (op == Op::kMultiply || op == Op::kDivide || op == Op::kSqrt) return width * (100 + 5 * width);
  return width * (op == Op::kCast || op == Op::kAdd || op == Op::kSubtract ? 100 : 10);
}

}  // namespace

bool IsOnFloats(std::span<const GraphNode> nodes, const GraphNode& node) {
  if (node.op == Op::kCast) return node.type.is_float() || nodes[node.operands[0]].type.is_float();
  return IsRowByRow(node.op) && InfoOf(node.op).gates == Gates::kBlocks && nodes[node.operands[0]].type.is_float();
}

Word Lower(Builder& builder, std::span<const GraphNode> nodes, const GraphNode& node, std::span<const Word> operands) {
  if (node.op == Op::kConstant) return WordOfConstant(node.number(), node.type.width);
  const Type first = node.operands.empty() ? node.type : nodes[node.operands[0]].type;
  Word word = IsOnFloats(nodes, node) ? FloatWordOf(builder, node, first, operands)
                                      : WordOf(builder, nodes, node, first.is_signed(), operands);
  word.resize(std::min<std::size_t>(word.size(), node.bits));
  word.resize(node.type.width, kZeroWire);
  return word;
}

std::uint64_t EstimateGates(std::span<const GraphNode> nodes, const GraphNode& node) {
  if (node.op == Op::kCall)
    return std::max<std::uint64_t>(node.Get<CallAttribute>().circuit->circuit.gates.size(), node.type.width);
  if (IsOnFloats(nodes, node))
    return FloatGates(node.op, std::max(node.type.width, nodes[node.operands[0]].type.width));
  if (node.type == kFp && node.op == Op::kCast)
    return 64 * std::uint64_t{nodes[node.operands[0]].type.width + kFp.width};
  if (!IsRowByRow(node.op) || InfoOf(node.op).gates == Gates::kNone || node.op == Op::kNot || node.type.is_ring())
    return node.type.width;
  const GraphNode& first = nodes[node.operands.front()];
  const GraphNode& last = nodes[node.operands.back()];
  const std::uint64_t width = std::max(first.type.width, last.type.width);
  switch (node.op) {
    case Op::kMultiply:
      return width + ProductGates(std::min(first.bits, last.bits), std::max(first.bits, last.bits));
    case Op::kDivide:
    case Op::kRemainder:
      return width * (20 + 5 * std::uint64_t{last.bits});
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return last.op == Op::kConstant ? width : 3 * width * (1 + std::bit_width(width));
    case Op::kAes:
    case Op::kPresent:
      return 256 * width;
    default:
      return 6 * width;
  }
}

void CheckGatesOfJob(std::uint64_t gates) {
  if (gates <= kMaxPlanGates) return;
  throw BadInput(
      "the job's circuits would have more than the limit of {} gates; work on whole arrays rather than in loops",
      kMaxPlanGates);
}

std::uint32_t FirstBitOf(std::span<const GraphNode> nodes, const GraphNode& node) {
  if (node.op == Op::kField) return node.Get<FieldAttribute>().first_bit;
  std::uint32_t first = 0;
  for (const NodeResult& result : std::span(nodes[node.operands[0]].results).first(node.Get<ResultAttribute>().index))
    first += result.type.width;
  return first;
}

}  // namespace duet
