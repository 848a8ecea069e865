#include "engine/ir/row_program.h"

#include <algorithm>
#include <utility>

#include "engine/ir/gates.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// A few arrays of this many bytes fit the first cache.
constexpr std::uint64_t kChunkBytes = 8 * kKiB;

const CompiledCircuit& CircuitOf(const Graph& graph, const GraphNode& node, NodeCircuits& circuits) {
  GraphNode alone = node;
  std::ranges::fill(alone.operands, 0);
  std::string key = NodeText(alone);
  std::vector<std::uint32_t> widths;
  for (const NodeId id : node.operands) {
    widths.push_back(graph[id].type.width);
    key += graph[id].op == Op::kConstant ? NodeText(graph[id])
                                         : fmt::format(" {} {}", graph[id].type.name(), graph[id].bits);
  }
  if (node.op == Op::kCallResult) key += fmt::format(" {}", FirstBitOf(graph.nodes(), node));
  const auto [found, is_new] = circuits.by_key.try_emplace(key);
  if (!is_new) return found->second;
  CheckGatesOfJob(circuits.estimated_gates += EstimateGates(graph.nodes(), node));
  Builder builder(widths);
  std::vector<Word> operands;
  for (const NodeId id : node.operands) {
    Word word = graph[id].op == Op::kConstant ? Lower(builder, {}, graph[id], {}) : builder.Input(operands.size());
    std::fill(word.begin() + graph[id].bits, word.end(), kZeroWire);
    operands.push_back(std::move(word));
  }
  builder.Output(Lower(builder, graph.nodes(), node, operands));
  return found->second = Compile(std::move(builder).Finish());
}

}  // namespace

ClearRows RowsOfConstant(const GraphNode& constant) {
  ClearRows rows = ClearRows::Zeros(constant.type.width, 1);
  std::vector<std::uint8_t> lane(rows.lane_bytes());
  mpz_export(lane.data(), nullptr, -1, 1, 0, 0, BitsOfValue(constant.number(), constant.type.width).get_mpz_t());
  rows.Write({.first = 0, .step = 1, .count = 1}, lane.data());
  return rows;
}

RowProgram::RowProgram(const Graph& graph, std::span<const NodeId> roots, std::uint64_t most_rows, Timing timing,
                       NodeCircuits& circuits)
    : graph_(graph), first_root_(roots.front()), lanes_(graph.size()) {
  std::vector<NodeId> last_use(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) ForEachRead(graph[id], [&](NodeId read) { last_use[read] = id; });
  for (const NodeId root : roots) last_use[root] = graph.size();

  // A constant's lanes are filled once, so they are its alone. The others' are reused after their last reader.
  std::multimap<std::size_t, std::size_t> free_by_size;
  std::size_t row_bytes = 0;
  std::size_t widest = 2;
  const auto size_of = [&](NodeId id) {
    return DivideRoundingUp(LaneBytes(graph[id].type.width), sizeof(Block)) * sizeof(Block);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    widest = std::max(widest, std::min(LaneBytes(node.type.width), sizeof(std::uint64_t)));
    const auto reused =
        node.op == Op::kConstant ? decltype(free_by_size)::node_type() : free_by_size.extract(size_of(id));
    Instruction& instruction = instructions_.emplace_back(Instruction{
        .node = id, .offset = reused ? reused.mapped() : std::exchange(row_bytes, row_bytes + size_of(id))});
    if (!IsRowByRow(node.op)) continue;
    instruction.calls = WordCallsFor(graph, node, timing);
    if (instruction.calls.empty()) instruction.circuit = &CircuitOf(graph, node, circuits);
    for (const NodeId operand : node.operands) {
      if (last_use[operand] != id || graph[operand].op == Op::kConstant) continue;
      free_by_size.emplace(size_of(operand), instructions_[operand].offset);
      last_use[operand] = 0;
    }
  }
  chunk_rows_ = std::max<std::uint64_t>(std::min({most_rows, kChunkBytes / widest, kMostLaneBytes / row_bytes}), 1);
  room_ = buffer_.Reserve(row_bytes * chunk_rows_);
  std::erase_if(instructions_, [&](const Instruction& instruction) {
    if (graph[instruction.node].op != Op::kConstant) return false;
    RowsOfConstant(graph[instruction.node]).CopyTo({.first = 0, .step = 0, .count = chunk_rows_}, RoomOf(instruction));
    lanes_[instruction.node] = RoomOf(instruction);
    return true;
  });
}

void RowProgram::Run(std::uint64_t rows, const Read& read, std::uint8_t* first_root) {
  for (Instruction& instruction : instructions_) {
    const GraphNode& node = graph_[instruction.node];
    if (node.op == Op::kInput) {
      lanes_[instruction.node] = read(node.input(), RoomOf(instruction));
      continue;
    }
    std::uint8_t* const out =
        instruction.node == first_root_ && first_root != nullptr ? first_root : RoomOf(instruction);
    if (instruction.circuit != nullptr) RunAsGates(node, *instruction.circuit, rows, out);
    for (WordCall& call : instruction.calls) {
      std::ranges::transform(call.operands, call.in.begin(), [&](NodeId operand) { return lanes_[operand]; });
      call.out = out;
      call.kernel(call, rows);
    }
    lanes_[instruction.node] = out;
  }
}

void RowProgram::RunAsGates(const GraphNode& node, const CompiledCircuit& circuit, std::uint64_t rows,
                            std::uint8_t* out) {
  slots_.ShapeForGates(circuit.slots, rows);
  Slot slot = kFirstInputWire;
  for (const NodeId operand : node.operands) {
    const std::uint32_t width = graph_[operand].type.width;
    lines_.Slice({lanes_[operand], rows * LaneBytes(width)}, LaneBytes(width), width);
    for (std::uint32_t bit = 0; bit < width; ++bit) std::copy_n(lines_[bit], lines_.stride(), slots_[slot++]);
  }
  RunGates(circuit, slots_);
  lines_.Shape(node.type.width, rows);
  for (std::size_t bit = 0; const Slot output : circuit.outputs)
    std::copy_n(slots_[output], slots_.stride(), lines_[bit++]);
  const MutableBytes lanes(out, rows * LaneBytes(node.type.width));
  std::ranges::fill(lanes, 0);
  lines_.Unslice(lanes, LaneBytes(node.type.width), node.type.width);
}

}  // namespace duet
