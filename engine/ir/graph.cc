// A graph's leaves and its row-by-row operations. graph_arrays.cc and graph_tables.cc have the rest.
#include "engine/ir/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/crypto/field.h"
#include "engine/ir/gates.h"

namespace duet {
namespace {

// Constants are folded by running their gates. Past this, that is left to the job.
constexpr std::uint64_t kMostGatesFolded = 1 << 20;
constexpr std::uint64_t kGatesPerStep = 32;

void CheckUse(const GraphNode& node, Type operand) {
  const OperandTypes takes = InfoOf(node.op).takes;
  if (node.op == Op::kCast && node.type.is_text()) throw TypeError("{} does not convert to text", operand.name());
  if (node.op == Op::kSqrt && !operand.is_float())
    throw TypeError("sqrt is for floats, and this is {}; convert it with 'as f64'", operand.name());
  if (operand.is_text() && !takes.texts)
    throw TypeError("text has only == and !=, is a key for lookup, and converts to no other type");
  if (operand.is_float() && !takes.floats)
    throw TypeError("{} has no remainder, shifts or operations on bits; convert it, like 'as i64'", operand.name());
  if (node.op == Op::kCast && node.type.is_field() && !operand.is_bool() &&
      (node.type != kFp || !operand.is_integral()))
    throw TypeError("{} does not convert to {}", operand.name(), node.type.name());
  if (operand.is_field() && !takes.fields)
    throw TypeError("{} has only +, -, *, sum and dot, and converts to no other type", operand.name());
}

std::uint32_t BitLength(const mpz_class& number) { return number == 0 ? 0 : mpz_sizeinbase(number.get_mpz_t(), 2); }

// Of a quotient or a remainder.
std::uint32_t BitsAfterDivision(Op op, const GraphNode& dividend, const GraphNode& divisor) {
  const bool may_be_negative = dividend.type.is_signed() && dividend.bits == dividend.type.width;
  if (may_be_negative || divisor.op != Op::kConstant || divisor.number() <= 0) return dividend.type.width;
  if (op == Op::kRemainder) return std::min(dividend.bits, BitLength(divisor.number() - 1));
  return BitLength(((mpz_class(1) << dividend.bits) - 1) / divisor.number());
}

}  // namespace

const mpz_class& Prime() {
  static const mpz_class kPrime = (mpz_class(1) << kBlockBits) - kPrimeOffset;
  return kPrime;
}

mpz_class BitsOfValue(const mpz_class& value, std::uint32_t width) {
  mpz_class bits;
  mpz_fdiv_r_2exp(bits.get_mpz_t(), value.get_mpz_t(), width);
  return bits;
}

mpz_class Wrapped(const mpz_class& value, Type type) {
  if (type == kFp) return (value % Prime() + Prime()) % Prime();
  mpz_class bits = BitsOfValue(value, type.width);
  if (type.is_signed() && mpz_tstbit(bits.get_mpz_t(), type.width - 1) == 1) bits -= mpz_class(1) << type.width;
  return bits;
}

mpz_class NumberAt(const Column& column, std::size_t row) {
  mpz_class bits;
  mpz_import(bits.get_mpz_t(), column.stride(), -1, 1, 0, 0, &column.bytes()[row * column.stride()]);
  return Wrapped(bits, column.type());
}

Type ResultTypeOf(const Graph& graph, Op op, std::span<const NodeId> operands) {
  switch (InfoOf(op).result) {
    case ResultType::kOfFirstOperand:
      return graph[operands[0]].type;
    case ResultType::kOfSecondOperand:
      return graph[operands[1]].type;
    case ResultType::kOneBool:
      return kBool;
    case ResultType::kU32:
      return Unsigned(32);
    case ResultType::kGiven:
      break;
  }
  throw InternalError("the type of {} does not follow from its operands", InfoOf(op).name);
}

bool IsReceived(const Graph& graph, const GraphNode& node) {
  return node.op == Op::kResult && ClassOf(graph[node.operands[0]].op) == OpClass::kMessages;
}

std::vector<bool> Ancestors(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> live(graph.size());
  for (const NodeId root : roots) live[root] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (live[id]) ForEachRead(graph[id], [&](NodeId read) { live[read] = true; });
  }
  return live;
}

void Graph::Charge(std::uint64_t steps) {
  steps_ += steps;
  if (steps_ > kMaxSteps * limit_factor_) {
    throw TooLarge(
        "the program takes more than the limit of {} steps to plan; work on whole arrays rather than in loops",
        kMaxSteps);
  }
}

NodeId Graph::Add(GraphNode node) {
  if (nodes_.size() == kMaxNodes * limit_factor_) {
    throw TooLarge("the program has more than the limit of {} operations; work on whole arrays rather than in loops",
                   kMaxNodes);
  }
  if (node.rows > kMaxRows) throw TooLarge("{} rows are more than the limit of {}", node.rows, kMaxRows);
  Charge(1 + node.operands.size() + node.pieces().size() +
         (node.op == Op::kConstant ? mpz_size(node.number().get_mpz_t()) : 0));
  for (const NodeId operand : node.operands) {
    CheckUse(node, nodes_[operand].type);
    if (!IsReceived(*this, node)) node.owner = node.owner | nodes_[operand].owner;
  }
  node.wraps = is_wrapping_ && node.op != Op::kView;
  if (node.statement == 0) node.statement = statement_;
  nodes_.push_back(std::move(node));
  return static_cast<NodeId>(nodes_.size() - 1);
}

std::uint32_t Graph::CheckedLine(std::uint32_t line, Type type) {
  if (line == 0 || is_wrapping_ || !type.is_integer()) return 0;
  ++checked_operations_;
  return line;
}

NodeId Graph::Input(std::uint32_t index, Type type, Owner owner, std::optional<std::uint64_t> rows,
                    std::uint32_t bits) {
  return Add({.op = Op::kInput,
              .type = type,
              .bits = bits,
              .owner = owner,
              .is_array = rows.has_value(),
              .rows = rows.value_or(1),
              .attribute = InputAttribute{index}});
}

NodeId Graph::Constant(Type type, const mpz_class& value) {
  mpz_class number = Wrapped(value, type);
  const std::uint32_t bits = number < 0 ? type.width : BitLength(number);
  return Add({.op = Op::kConstant, .type = type, .bits = bits, .attribute = ConstantAttribute{std::move(number)}});
}

NodeId Graph::Iota(std::uint64_t rows) {
  const auto bits = static_cast<std::uint32_t>(std::bit_width(std::max<std::uint64_t>(rows, 1) - 1));
  return Add({.op = Op::kIota, .type = Unsigned(32), .bits = bits, .is_array = true, .rows = rows});
}

NodeId Graph::Apply(Op op, std::vector<NodeId> operands, std::uint32_t line) {
  const GraphNode& first = nodes_[operands[0]];
  if (op == Op::kSelect && first.op == Op::kConstant) {
    const NodeId taken = operands[first.number() != 0 ? 1 : 2];
    const GraphNode& other = nodes_[operands[first.number() != 0 ? 2 : 1]];
    return other.is_array && !nodes_[taken].is_array ? Fill(other.rows, taken) : taken;
  }
  const Type type = ResultTypeOf(*this, op, operands);
  return AddRowByRow({.op = op, .type = type, .operands = std::move(operands), .line = line});
}

NodeId Graph::Cast(NodeId value, Type type, std::uint32_t line) {
  if (nodes_[value].type == type) return value;
  return AddRowByRow({.op = Op::kCast, .type = type, .operands = {value}, .line = line});
}

NodeId Graph::Wrap(NodeId value) {
  const GraphNode& node = nodes_[value];
  const bool may_be_exact = node.line > 0 || node.op == Op::kView || (node.op == Op::kSelect && !node.wraps);
  if (!node.type.is_integer() || !may_be_exact) return value;
  const WrappingScope scope(*this, true);
  return AddRowByRow({.op = Op::kCast, .type = node.type, .operands = {value}});
}

NodeId Graph::Overflows(NodeId value, Type type) {
  return AddRowByRow({.op = Op::kOverflows, .type = kBool, .operands = {value}, .attribute = TypeAttribute{type}});
}

NodeId Graph::Field(NodeId value, std::uint32_t first_bit, Type type) {
  return AddRowByRow({.op = Op::kField, .type = type, .operands = {value}, .attribute = FieldAttribute{first_bit}});
}

std::vector<Type> Graph::TypesOf(std::span<const NodeId> values) const {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const NodeId value : values) types.push_back(nodes_[value].type);
  return types;
}

NodeId Graph::Pack(std::vector<NodeId> parts) {
  std::uint32_t width = 0;
  for (const NodeId part : parts) width += nodes_[part].type.width;
  return AddRowByRow({.op = Op::kPack, .type = Unsigned(width), .operands = std::move(parts)});
}

NodeId Graph::Copy(NodeId value, Owner owner) {
  const GraphNode& from = nodes_[value];
  return Add({.op = Op::kCopy,
              .type = from.type,
              .bits = from.type.width,
              .owner = owner,
              .is_array = from.is_array,
              .rows = from.rows,
              .operands = {value}});
}

NodeId Graph::Append(GraphNode node) {
  for (const NodeId id : node.operands) {
    if (!IsRowByRow(node.op) || !nodes_[id].is_array) continue;
    node.is_array = true;
    node.rows = nodes_[id].rows;
  }
  return Add(std::move(node));
}

std::vector<NodeId> Graph::AppendWithResults(GraphNode node) {
  const std::vector<NodeResult> results = node.results;
  const bool is_row_by_row = IsRowByRow(node.op);
  node.bits = 0;
  for (const NodeResult& result : results) node.bits += result.type.width;
  node.type = {TypeKind::kBits, node.bits};
  const NodeId all = is_row_by_row ? AddRowByRow(std::move(node)) : Add(std::move(node));
  std::vector<NodeId> values;
  for (std::uint32_t index = 0, first_bit = 0; index < results.size(); first_bit += results[index++].type.width) {
    const auto& [type, bits, rows, owner] = results[index];
    if (nodes_[all].op == Op::kConstant) {
      values.push_back(Field(all, first_bit, type));
      continue;
    }
    values.push_back(Append({.op = is_row_by_row ? Op::kCallResult : Op::kResult,
                             .type = type,
                             .bits = bits,
                             .owner = owner,
                             .is_array = nodes_[all].is_array,
                             .rows = rows,
                             .operands = {all},
                             .attribute = ResultAttribute{index}}));
  }
  return values;
}

NodeId Graph::Adopt(GraphNode node, std::span<const NodeId> places) {
  ForEachRead(node, [&](NodeId& read) { read = places[read]; });
  return Add(std::move(node));
}

std::vector<NodeId> Graph::Call(const std::shared_ptr<const NamedCircuit>& circuit, std::vector<NodeId> operands,
                                TypeKind kind) {
  GraphNode node{.op = Op::kCall, .operands = std::move(operands), .attribute = CallAttribute{circuit}};
  for (const std::uint32_t width : circuit->circuit.widths.outputs) node.results.push_back({{kind, width}, width, 1});
  return AppendWithResults(std::move(node));
}

NodeId Graph::AddRowByRow(GraphNode node) {
  bool constant = true;
  for (const NodeId id : node.operands) {
    const GraphNode& operand = nodes_[id];
    CheckUse(node, operand.type);
    constant = constant && operand.op == Op::kConstant;
    node.is_array = node.is_array || operand.is_array;
    if (operand.is_array) node.rows = operand.rows;
  }
  const bool is_on_bits = node.type.is_integral() && !IsOnFloats(nodes_, node);
  node.bits = is_on_bits ? std::min(BitsOf(node), node.type.width) : node.type.width;
  node.line = CheckedLine(node.line, node.type);
  // An exact result that does not fit its type stays an operation, since later ones may bring it back in range.
  const std::optional<mpz_class> value = constant ? Fold(node) : std::nullopt;
  if (value && (node.line == 0 || Wrapped(*value, node.type) == *value)) return Constant(node.type, *value);
  if (EstimateGates(nodes_, node) > kMaxGates) {
    throw TooLarge("this operation on {} would take more than the limit of {} gates for each row", node.type.name(),
                   kMaxGates);
  }
  return Add(std::move(node));
}

std::uint32_t Graph::BitsOf(const GraphNode& node) const {
  const auto bits = [&](std::size_t operand) { return nodes_[node.operands[operand]].bits; };
  switch (node.op) {
    case Op::kCast: {
      const Type from = nodes_[node.operands[0]].type;
      return from.is_signed() && bits(0) == from.width ? node.type.width : bits(0);
    }
    case Op::kField:
      return bits(0) - std::min(bits(0), FirstBitOf(nodes_, node));
    case Op::kDivide:
    case Op::kRemainder:
      return BitsAfterDivision(node.op, nodes_[node.operands[0]], nodes_[node.operands[1]]);
    case Op::kAnd:
      return std::min(bits(0), bits(1));
    case Op::kOr:
    case Op::kXor:
      return std::max(bits(0), bits(1));
    case Op::kSelect:
      return std::max(bits(1), bits(2));
    case Op::kAdd:
      return std::max(bits(0), bits(1)) + 1;
    case Op::kMultiply:
      return bits(0) + bits(1);
    case Op::kShiftRight:
    case Op::kHighestBit:
      return bits(0);
    case Op::kPopcount:
      return std::bit_width(bits(0));
    default:
      return node.type.width;
  }
}

// The result of exact arithmetic comes back before it wraps. A division that marks its result has none.
std::optional<mpz_class> Graph::Fold(const GraphNode& node) {
  const auto number = [&](std::size_t operand) -> const mpz_class& { return nodes_[node.operands[operand]].number(); };
  if ((node.type == kGf128 && node.op != Op::kCast) || IsOnFloats(nodes_, node)) return FoldByGates(node);
  if (node.op == Op::kAdd) return number(0) + number(1);
  if (node.op == Op::kSubtract) return number(0) - number(1);
  if (node.op == Op::kMultiply) return number(0) * number(1);
  if (node.op == Op::kCast) return number(0);
  if (node.op == Op::kAbs) return abs(number(0));
  if (node.op == Op::kDivide && number(1) != 0) return number(0) / number(1);
  if ((node.op == Op::kDivide || node.op == Op::kRemainder) && number(1) == 0 && node.line > 0) return std::nullopt;
  return FoldByGates(node);
}

std::optional<mpz_class> Graph::FoldByGates(const GraphNode& node) {
  const std::uint64_t gates = EstimateGates(nodes_, node);
  if (gates > kMostGatesFolded) return std::nullopt;
  Charge(gates / kGatesPerStep);
  Builder builder({});
  std::vector<Word> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(Lower(builder, nodes_, nodes_[operand], {}));
  const Word word = Lower(builder, nodes_, node, operands);
  mpz_class value;
  for (std::size_t bit = word.size(); bit-- > 0;) {
    if (word[bit] == kOneWire) mpz_setbit(value.get_mpz_t(), bit);
  }
  return Wrapped(value, node.type);
}

}  // namespace duet
