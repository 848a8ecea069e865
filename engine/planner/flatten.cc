#include "engine/planner/flatten.h"

#include <algorithm>
#include <utility>

#include "engine/circuit/optimiser.h"
#include "engine/ir/gates.h"
#include "engine/planner/tables.h"
#include "engine/ir/wraps.h"

namespace duet {
namespace {

using Rows = std::vector<Word>;

class Flattener {
 public:
  Flattener(const Computation& computation, const Values& inputs, const std::vector<std::uint32_t>& widths,
            Family family)
      : computation_(computation),
        graph_(computation.graph),
        inputs_(inputs),
        builder_(widths, family),
        rows_(graph_.nodes().size()) {}

  Circuit Finish() && {
    const std::vector<bool> live = Ancestors(graph_, computation_.outputs);
    std::uint64_t gates = 0;
    for (NodeId id = 0; id < live.size(); ++id) {
      const GraphNode& node = graph_[id];
      std::uint64_t cells = node.op == Op::kWavefront ? 16 * graph_[node.operands[0]].rows : 1;
      if (IsNetwork(node.op)) cells = 4 * node.network.Layers().size();
      gates += live[id] ? std::min(kMaxWires, EstimateGates(graph_.nodes(), node) * cells) * node.rows : 0;
      if (gates > 2 * kMaxWires) throw BadInput("the circuit would have more than the limit of {} gates", kMaxGates);
    }
    for (NodeId id = 0; id < live.size(); ++id) {
      if (live[id]) rows_[id] = RowsOf(graph_[id]);
    }
    for (const NodeId output : computation_.outputs) {
      Word all;
      for (const Word& row : rows_[output]) all.insert(all.end(), row.begin(), row.end());
      builder_.Output(all);
    }
    return Optimise(std::move(builder_).Finish());
  }

 private:
  Word ConstantOf(Type type, const mpz_class& number) {
    return Lower(builder_, {}, {.op = Op::kConstant, .type = type, .number = number}, {});
  }

  Rows RowsOf(const GraphNode& node) {
    if (node.op == Op::kWavefront) return Wavefront(node);
    if (IsNetwork(node.op)) return RunNetwork(node);
    if (node.op == Op::kSwaps) return swaps_;
    if (IsReduction(node.op)) return {Reduce(node)};
    if (node.op == Op::kInput && node.owner != Owner::kPublic) return PrivateInput(node);
    Rows rows;
    for (const ViewPiece& piece : node.pieces) {
      for (std::uint64_t row = 0; row < piece.count; ++row)
        rows.push_back(rows_[piece.node][piece.first + piece.step * row]);
    }
    for (std::uint64_t row = rows.size(); row < node.rows; ++row) {
      if (node.op == Op::kInput || node.op == Op::kIota) {
        rows.push_back(ConstantOf(
            node.type, node.op == Op::kIota ? mpz_class(row) : NumberAt(inputs_.at(node.detail).value(), row)));
        continue;
      }
      Rows operands;
      for (const NodeId operand : node.operands) operands.push_back(rows_[operand][graph_[operand].is_array ? row : 0]);
      rows.push_back(Lower(builder_, graph_.nodes(), node, operands));
    }
    return rows;
  }

  Rows PrivateInput(const GraphNode& node) const {
    const std::span ports = std::span(computation_.signature.inputs).first(node.detail);
    const Word all =
        builder_.Input(std::ranges::count_if(ports, [](const InputPort& port) { return port.owner.has_value(); }));
    Rows rows;
    for (auto at = all.begin(); rows.size() < node.rows; at += node.type.width)
      rows.emplace_back(at, at + node.type.width);
    return rows;
  }

  // Runs what `make` adds to a graph whose inputs are these words.
  Rows Run(const std::vector<Type>& types, Rows words, const auto& make) {
    Graph graph;
    std::vector<NodeId> inputs;
    inputs.reserve(types.size());
    for (const Type type : types) inputs.push_back(graph.Input(0, type, Owner::kJoint, std::nullopt, type.width));
    const auto results = make(graph, inputs);
    for (const GraphNode& node : graph.nodes().subspan(words.size())) {
      Rows operands;
      for (const NodeId operand : node.operands) operands.push_back(words[operand]);
      words.push_back(Lower(builder_, graph.nodes(), node, operands));
    }
    Rows outputs;
    for (const NodeId result : results) outputs.push_back(words[result]);
    return outputs;
  }

  Word Reduce(const GraphNode& node) {
    const Type type = graph_[node.operands[0]].type;
    std::vector<Rows> partials;
    for (const Word& row : rows_[node.operands[0]]) {
      partials.push_back(
          Run({type}, {row}, [&](Graph& graph, const Partial& in) { return StartPartial(graph, node.op, in[0]); }));
    }
    const auto size = static_cast<std::ptrdiff_t>(partials[0].size());
    const std::vector<Type> types = size == 1 ? std::vector{type, type} : std::vector{type, node.type, type, node.type};
    for (std::uint32_t level = 0; partials.size() > 1; ++level) {
      for (std::size_t i = 0; i < partials.size(); i += 2) {
        Rows both = std::move(partials[i]);
        if (i + 1 < partials.size()) {
          both.insert(both.end(), partials[i + 1].begin(), partials[i + 1].end());
          both = Run(types, std::move(both), [&](Graph& graph, const Partial& in) {
            return Combine(graph, node.op, level, {in.begin(), in.begin() + size}, {in.begin() + size, in.end()});
          });
        }
        partials[i / 2] = std::move(both);
      }
      partials.resize(DivideRoundingUp(partials.size(), 2));
    }
    return partials[0].back();
  }

  Rows Wavefront(const GraphNode& node) {
    const Type type = graph_[node.operands[0]].type;
    Rows across = rows_[node.operands[3]];
    for (std::size_t row = 0; row < rows_[node.operands[0]].size(); ++row) {
      Word down = rows_[node.operands[2]][row];
      for (std::size_t column = across.size(); column-- > 0;) {
        const Rows out = Run(
            {type, type, node.type, node.type},
            {rows_[node.operands[0]][row], rows_[node.operands[1]][column], down, across[column]},
            [](Graph& graph, const std::vector<NodeId>& in) { return EditCell(graph, in[0], in[1], in[2], in[3]); });
        down = out[0];
        across[column] = out[1];
      }
    }
    return across;
  }

  Rows RunNetwork(const GraphNode& node) {
    Rows rows = rows_[node.operands[0]];
    swaps_.clear();
    for (const Layer& layer : node.network.Layers()) {
      for (std::uint64_t done = 0; done < layer.pairs; ++done) {
        const Layer pair = layer.After(done);
        Word& low = rows[pair.first];
        Word& high = rows[pair.first + pair.distance];
        const Word bit = node.op == Op::kSwitchRows ? rows_[node.operands[1]][pair.before] : Word{kZeroWire};
        const Rows out = Run({node.type, node.type, kBool}, {low, high, bit},
                             [&](Graph& graph, const std::vector<NodeId>& in) { return NetworkCell(graph, node, in); });
        low = out[0];
        high = out[1];
        swaps_.push_back(out[2]);
      }
    }
    return rows;
  }

  const Computation& computation_;
  const Graph& graph_;
  const Values& inputs_;
  Builder builder_;
  std::vector<Rows> rows_;
  Rows swaps_;  // Of the last network. Their node comes straight after it.
};

}  // namespace

Circuit Flatten(const Computation& computation, const Values& inputs, Family family) {
  std::vector<std::uint32_t> widths;
  std::array<std::uint64_t, 2> bits{};
  for (std::size_t i = 0; i < computation.signature.inputs.size(); ++i) {
    const InputPort& port = computation.signature.inputs[i];
    if (!port.owner) continue;
    const std::uint64_t width =
        port.type.width * (computation.shape.is_array[i] ? computation.shape.lengths[port.length].value() : 1);
    bits[0] += width;
    widths.push_back(static_cast<std::uint32_t>(width));
  }
  for (const NodeId output : computation.outputs)
    bits[1] += computation.graph[output].type.width * computation.graph[output].rows;
  if (std::ranges::max(bits) > kMaxValueBits) {
    throw BadInput("the circuit's inputs or its outputs would have more than the limit of {} bits", kMaxValueBits);
  }
  const Computation expanded = ExpandTables(computation, OwnRows::kInCircuit);
  return Flattener(expanded, inputs, widths, family).Finish();
}

}  // namespace duet
