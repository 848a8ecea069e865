#include "engine/planner/flatten.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/circuit/optimiser.h"
#include "engine/ir/cells.h"
#include "engine/ir/gates.h"
#include "engine/planner/tables.h"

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
      if (IsNetwork(node.op)) cells = 4 * node.Get<NetworkAttribute>().network.Layers().size();
      gates += live[id] ? std::min(kMaxWires, EstimateGates(graph_.nodes(), node) * cells) * node.rows : 0;
      if (gates > 2 * kMaxWires) throw BadInput("the circuit would have more than the limit of {} gates", kMaxGates);
    }
    for (NodeId id = 0; id < live.size(); ++id) {
      if (live[id]) rows_[id] = RowsOf(id);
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
    return Lower(builder_, {}, {.op = Op::kConstant, .type = type, .attribute = ConstantAttribute{number}}, {});
  }

  Rows RowsOf(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op == Op::kWavefront) return Wavefront(node);
    if (IsNetwork(node.op)) return (results_[id] = RunNetwork(node))[0];
    if (node.op == Op::kResult) return results_.at(node.operands[0]).at(node.Get<ResultAttribute>().index);
    if (node.op == Op::kInput && node.owner != Owner::kPublic) return PrivateInput(node);
    Rows rows;
    for (const ViewPiece& piece : node.pieces()) {
      for (std::uint64_t row = 0; row < piece.count; ++row)
        rows.push_back(rows_[piece.node][piece.first + piece.step * row]);
    }
    for (std::uint64_t row = rows.size(); row < node.rows; ++row) {
      if (node.op == Op::kInput || node.op == Op::kIota) {
        rows.push_back(ConstantOf(
            node.type, node.op == Op::kIota ? mpz_class(row) : NumberAt(inputs_.at(node.input()).value(), row)));
        continue;
      }
      Rows operands;
      for (const NodeId operand : node.operands) operands.push_back(rows_[operand][graph_[operand].is_array ? row : 0]);
      rows.push_back(Lower(builder_, graph_.nodes(), node, operands));
    }
    return rows;
  }

  Rows PrivateInput(const GraphNode& node) const {
    const std::span ports = std::span(computation_.signature.inputs).first(node.input());
    const Word all =
        builder_.Input(std::ranges::count_if(ports, [](const InputPort& port) { return port.owner.has_value(); }));
    Rows rows;
    for (auto at = all.begin(); rows.size() < node.rows; at += node.type.width)
      rows.emplace_back(at, at + node.type.width);
    return rows;
  }

  // Returns the cell's outputs.
  Rows RunCell(const Cell& cell, const Rows& inputs) {
    Rows words;
    for (const GraphNode& node : cell.graph.nodes()) {
      Rows operands;
      for (const NodeId operand : node.operands) operands.push_back(words[operand]);
      words.push_back(node.op == Op::kInput ? inputs[node.input()]
                                            : Lower(builder_, cell.graph.nodes(), node, operands));
    }
    Rows outputs;
    for (const NodeId output : cell.outputs) outputs.push_back(words[output]);
    return outputs;
  }

  Rows Wavefront(const GraphNode& node) {
    const Cell cell = WavefrontCell(graph_, node);
    Rows across = rows_[node.operands[3]];
    for (std::size_t row = 0; row < rows_[node.operands[0]].size(); ++row) {
      Word down = rows_[node.operands[2]][row];
      for (std::size_t column = across.size(); column-- > 0;) {
        const Rows out =
            RunCell(cell, {rows_[node.operands[0]][row], rows_[node.operands[1]][column], down, across[column]});
        down = out[0];
        across[column] = out[1];
      }
    }
    return across;
  }

  // Returns the columns, and then the swaps that it made.
  std::vector<Rows> RunNetwork(const GraphNode& node) {
    const auto& attribute = node.Get<NetworkAttribute>();
    const std::size_t count = attribute.columns.size();
    const Cell cell = NetworkCell(graph_, node);
    std::vector<Rows> columns(count + 1);
    for (std::size_t i = 0; i < count; ++i) columns[i] = rows_[node.operands[i]];
    for (const Layer& layer : attribute.network.Layers()) {
      for (std::uint64_t pair = 0; pair < layer.pairs; ++pair) {
        const auto word_at = [&](std::size_t place) -> Word& {
          return columns[place % count][layer.first + layer.stride.Offset(pair) + (place < count ? 0 : layer.distance)];
        };
        Rows inputs;
        for (std::size_t place = 0; place < 2 * count; ++place) inputs.push_back(word_at(place));
        if (ReadsPairs(node.op)) inputs.push_back(rows_[node.operands.back()][layer.before + pair]);
        const Rows out = RunCell(cell, inputs);
        for (std::size_t place = 0; place < 2 * count; ++place) word_at(place) = out[place];
        if (out.size() > 2 * count) columns.back().push_back(out.back());
      }
    }
    return columns;
  }

  const Computation& computation_;
  const Graph& graph_;
  const Values& inputs_;
  Builder builder_;
  std::vector<Rows> rows_;
  std::map<NodeId, std::vector<Rows>> results_;  // Of the networks.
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
  const Computation expanded = UnrollTrees(ExpandTables(computation, OwnRows::kInCircuit),
                                           [](const GraphNode& node) { return IsReduction(node.op); });
  return Flattener(expanded, inputs, widths, family).Finish();
}

}  // namespace duet
