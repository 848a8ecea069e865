#include "engine/arithmetic/translation.h"

#include <bit>
#include <map>
#include <set>
#include <utility>

#include "engine/arithmetic/integers.h"
#include "engine/arithmetic/schedule.h"
#include "engine/ir/cells.h"
#include "engine/ir/gates.h"

namespace duet {
namespace {

// `is_port` says that the node is an input or an output.
std::string WhyUnsupported(const Graph& graph, const GraphNode& node, bool is_port) {
  if (IsOnTables(node.op)) return "sort, shuffle or lookup";
  if (node.type.is_float() || IsOnFloats(graph.nodes(), node)) return "floats";
  if (node.type.is_text()) return "text";
  if (node.type.kind == TypeKind::kBits || node.op == Op::kCall) return "Bristol circuits";
  if (is_port && !node.type.is_field() && node.type.width > kWordOfNumber)
    return fmt::format("inputs or outputs that are integers of more than {} bits", kWordOfNumber);
  if (node.type.width > kWidestOnTape) return fmt::format("integers of more than {} bits", kWidestOnTape);
  switch (node.op) {
    case Op::kCast:
      return node.type == kGf128 ? "optional secret inputs of gf128, or a secret bool as gf128" : "";
    case Op::kDivide:
    case Op::kRemainder:
      return "division of secrets";
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return "shifts or single bits of secrets";
    case Op::kAbs:
      return "abs of secrets";
    case Op::kPopcount:
      return "popcount of secrets";
    case Op::kHighestBit:
      return "highest_bit of secrets";
    case Op::kAes:
    case Op::kPresent:
      return "block ciphers";
    case Op::kWavefront:
      return "edit_distance";
    default:
      return "";
  }
}

class Translator {
 public:
  Translator(const Computation& computation, std::uint32_t spare_bits,
             const std::function<void(std::uint64_t)>& on_growth)
      : from_(computation),
        graph_(computation.graph),
        bounds_(BoundsOfValues(graph_)),
        integers_(tape_, spare_bits),
        numbers_(graph_.nodes().size()) {
    tape_.CallOnGrowth(on_growth);
  }

  Tape Run() && {
    const std::vector<bool> live = Ancestors(graph_, from_.outputs);
    for (NodeId id = 0; id < live.size(); ++id) {
      if (live[id] && graph_[id].op == Op::kOverflows)
        checks_[graph_[id].operands[0]].push_back({graph_[id].Get<TypeAttribute>().type});
    }
    for (NodeId id = 0; id < live.size(); ++id) {
      if (live[id] && graph_[id].owner != Owner::kPublic && graph_[id].op != Op::kCopy)
        numbers_[id] = Translate(graph_[id]);
    }
    for (std::size_t i = 0; i < from_.outputs.size(); ++i) {
      Number& number = Of(from_.outputs[i]);
      const Spot element = integers_.Element(number);
      const mpz_class lift = number.type.is_signed() ? mpz_class(1) << number.type.width : mpz_class(0);
      tape_.Output(tape_.Linear({{element, 1}}, lift), from_.signature.outputs[i].audience);
    }
    Tape tape = std::move(tape_).Finish();
    if (publics_.empty()) return tape;
    Computation clear{from_.signature, from_.shape, graph_};
    clear.signature.outputs.clear();
    for (const auto& [id, first_bit] : publics_) {
      const Type type = graph_[id].type;
      const Type word = Unsigned(std::min(type.width - first_bit, kWordOfNumber));
      clear.AddOutput(type.is_field() || type.width == word.width ? id : clear.graph.Field(id, first_bit, word));
    }
    tape.clear = std::move(clear);
    return tape;
  }

 private:
  // Whether a node's value overflows the type. It is worked out together with the cast to that type.
  struct Check {
    Type type;
    std::optional<CheckedCast> results;
  };

  // A copy is the same number as its operand, so that reducing one reduces both.
  Number& Of(NodeId id) {
    while (graph_[id].op == Op::kCopy) id = graph_[id].operands[0];
    std::optional<Number>& number = numbers_[id];
    if (number) return *number;
    const GraphNode& node = graph_[id];
    if (node.op == Op::kConstant) return number.emplace(integers_.Constant(node.type, node.number()));
    if (node.type.is_field()) return number.emplace(Number::InField(node.type, PublicVector(id, 0)));
    std::vector<Spot> words;
    for (std::uint32_t bit = 0; bit < bounds_[id].bits(); bit += kWordOfNumber) words.push_back(PublicVector(id, bit));
    return number.emplace(integers_.FromPublic(node.type, words, bounds_[id]));
  }

  // An element of a field, or one word of an integer.
  Spot PublicVector(NodeId id, std::uint32_t first_bit) {
    publics_.emplace_back(id, first_bit);
    return tape_.Add({.code = Opcode::kPublic,
                      .domain = FieldOfType(graph_[id].type),
                      .is_public = true,
                      .rows = graph_[id].rows,
                      .detail = static_cast<std::uint32_t>(publics_.size() - 1)});
  }

  CheckedCast& ResultsOf(NodeId id, Check& check) {
    return check.results ? *check.results : check.results.emplace(integers_.CastAndCheck(Of(id), check.type));
  }

  Number Overflows(NodeId id, Type type) {
    return ResultsOf(id, *std::ranges::find(checks_.at(id), type, &Check::type)).overflows;
  }

  // A check finds the value's low bits anyway, so a cast starts from the nearest that has all those that it keeps.
  Number Cast(NodeId id, Type type) {
    const auto rank = [&](const Check& check) { return std::pair(check.type.width, check.type != type); };
    Check* nearest = nullptr;
    for (Check& check : checks_[id]) {
      const bool serves = !type.is_field() && type.width <= std::min(check.type.width, graph_[id].type.width);
      if (serves && (nearest == nullptr || rank(check) < rank(*nearest))) nearest = &check;
    }
    return integers_.Cast(nearest != nullptr ? ResultsOf(id, *nearest).number : Of(id), type);
  }

  Number Translate(const GraphNode& node) {
    if (node.op == Op::kInput) return Input(node);
    if (node.op == Op::kView) return View(node);
    // In this order on every compiler, since Of may add to the tape.
    for (const NodeId operand : node.operands) Of(operand);
    Number& x = Of(node.operands.front());
    Number& y = Of(node.operands.back());
    const std::uint64_t rows = graph_[node.operands[0]].rows;
    switch (node.op) {
      case Op::kCast:
        return Cast(node.operands[0], node.type);
      case Op::kOverflows:
        return Overflows(node.operands[0], node.Get<TypeAttribute>().type);
      case Op::kField:
        return integers_.BitsFrom(x, node.Get<FieldAttribute>().first_bit, node.type);
      case Op::kNot:
        return integers_.Not(x);
      case Op::kAnd:
      case Op::kOr:
      case Op::kXor:
        return integers_.Logic(node.op, x, y);
      case Op::kAdd:
      case Op::kSubtract:
        return integers_.Add(x, y, node.op == Op::kAdd ? 1 : -1);
      case Op::kMultiply:
        return integers_.Multiply(x, y);
      case Op::kEqual:
        return integers_.Equal(x, y);
      case Op::kLess:
        return integers_.Less(x, y);
      case Op::kSelect:
        return integers_.Select(x, Of(node.operands[1]), y);
      case Op::kSum:
        return integers_.Sum(x, rows);
      case Op::kXorAll:  // It comes from Graph::Pick, which leaves at most one row that is not zero.
        return integers_.SumOfOne(x, rows);
      default:
        throw InternalError("{} has no form on a tape", InfoOf(node.op).name);
    }
  }

  Number Input(const GraphNode& node) {
    Instruction input{
        .code = Opcode::kInput, .domain = FieldOfType(node.type), .rows = node.rows, .detail = node.input()};
    if (node.type.is_field()) return Number::InField(node.type, tape_.Add(input));
    Digits digits;
    for (std::uint32_t bit = 0; bit < node.type.width; ++bit) {
      input.bit = bit;
      digits.push_back(tape_.Add(input));
    }
    return integers_.FromDigits(node.type, std::move(digits));
  }

  Number View(const GraphNode& node) {
    std::vector<NumberPiece> pieces;
    pieces.reserve(node.pieces().size());
    for (const ViewPiece& piece : node.pieces()) {
      Number& shown = Of(piece.node);
      // Only a tree takes every second row. It needs the value of every row, and one that it carries up unreduced would
      // make the whole next level need reducing again.
      if (piece.step == 2) integers_.Reduce(shown);
      pieces.push_back({&shown, piece});
    }
    return integers_.Gather(pieces);
  }

  const Computation& from_;
  const Graph& graph_;
  const std::vector<Bounds> bounds_;
  Recorder tape_;
  Integers integers_;
  std::vector<std::optional<Number>> numbers_;
  std::map<NodeId, std::vector<Check>> checks_;            // By the node that is checked.
  std::vector<std::pair<NodeId, std::uint32_t>> publics_;  // Each with its first bit.
};

std::uint32_t SpareBitsNeededBy(const Tape& tape) {
  std::uint64_t openings = 0;
  for (const Instruction& each : tape.instructions) {
    if (each.code == Opcode::kOpen && each.detail == 0) openings += each.rows;
  }
  return kLeastSpareMaskBits + std::bit_width(std::max<std::uint64_t>(openings, 1) - 1);
}

}  // namespace

std::string WhyNoTape(const Computation& computation) {
  const Signature& signature = computation.signature;
  if (signature.is_bristol()) return "Bristol circuits";
  if (signature.has_shares()) return "shares as inputs or outputs";
  const Graph& graph = computation.graph;
  const std::vector<bool> live = Ancestors(graph, computation.outputs);
  const std::set<NodeId> outputs(computation.outputs.begin(), computation.outputs.end());
  for (NodeId id = 0; id < live.size(); ++id) {
    if (!live[id] || graph[id].owner == Owner::kPublic) continue;
    if (std::string lack = WhyUnsupported(graph, graph[id], graph[id].op == Op::kInput || outputs.contains(id));
        !lack.empty())
      return fmt::format("{} (line {})", lack, graph[id].statement);
  }
  return "";
}

// Longer masks leave less room in the field, which may take more openings, and so longer masks again.
Tape TranslateToTape(const Computation& computation, const std::function<void(std::uint64_t steps)>& on_growth) {
  const Computation unrolled = UnrollTrees(computation, [](const GraphNode& node) {
    return node.owner != Owner::kPublic && node.op != Op::kSum && node.op != Op::kXorAll;  // Those two are local sums.
  });
  for (std::uint32_t spare_bits = kLeastSpareMaskBits;;) {
    Tape tape = Translator(unrolled, spare_bits, on_growth).Run();
    const std::uint32_t needed = SpareBitsNeededBy(tape);
    if (needed <= spare_bits) return tape;
    spare_bits = needed;
  }
}

}  // namespace duet
