#include "engine/planner/phases.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "engine/ir/gates.h"

namespace duet {
namespace {

// A longer run of work is cut into several circuits. Those of a loop are often equal, and are then compiled once. A cut
// through arrays keeps them whole, so there it comes later.
constexpr std::uint64_t kGatesPerSingleGroup = 1 << 18;
constexpr std::uint64_t kGatesPerArrayGroup = 1 << 22;

// An array of up to this many bits is kept. A garbled bit takes 16 bytes.
constexpr std::uint64_t kBitsWorthKeeping = 1 << 20;
constexpr std::uint64_t kMostGatesRepeatedPerBit = 64;

bool OnArrays(const GraphNode& node) { return node.is_array || IsReduction(node.op); }
bool IsComputed(const GraphNode& node) {
  const OpClass op_class = ClassOf(node.op);
  return op_class != OpClass::kLeaf && op_class != OpClass::kView && op_class != OpClass::kResult;
}
bool HasOwnOperator(const GraphNode& node) { return !IsRowByRow(node.op) && !IsReduction(node.op); }

bool Fuses(const GraphNode& operand, const GraphNode& user) {
  return IsRowByRow(operand.op) && !HasOwnOperator(user) && operand.is_array == OnArrays(user);
}

// Single values are computed in even phases, and arrays in odd ones. A view has the phase of its last piece.
std::vector<int> EarliestPhases(const Graph& graph, const std::vector<bool>& live) {
  std::vector<int> phases(live.size(), -1);
  for (NodeId id = 0; id < live.size(); ++id) {
    const GraphNode& node = graph[id];
    if (!live[id]) continue;
    for (const ViewPiece& piece : node.pieces()) phases[id] = std::max(phases[id], phases[piece.node]);
    if (node.op == Op::kResult) phases[id] = phases[node.operands[0]];
    if (!IsComputed(node)) continue;
    int phase = 0;
    for (const NodeId operand : node.operands)
      phase = std::max(phase, phases[operand] + (Fuses(graph[operand], node) ? 0 : 1));
    phases[id] = phase + (phase % 2 == (OnArrays(node) ? 1 : 0) ? 0 : 1);
  }
  return phases;
}

// An array that waits would have its operands kept or computed again. If it is narrower than those that are computed
// earlier anyway, it is computed with them, and kept in their place.
void HoistNarrowArrays(const Graph& graph, const std::vector<bool>& live, const std::vector<int>& earliest,
                       std::vector<int>& phases) {
  for (NodeId id = 0; id < live.size(); ++id) {
    const GraphNode& node = graph[id];
    if (!live[id] || !node.is_array || !IsRowByRow(node.op) || node.owner != Owner::kJoint) continue;
    int phase = earliest[id];
    std::uint64_t bits = 0;
    for (const NodeId operand : node.operands) {
      const GraphNode& read = graph[operand];
      if (!Fuses(read, node) || read.owner != Owner::kJoint) continue;
      phase = std::max(phase, phases[operand]);
      bits += read.bits;
    }
    if (bits >= node.bits) phases[id] = std::min(phases[id], phase);
  }
}

// An array waits for its first user, so that it need not be kept until then.
std::vector<int> Phases(const Graph& graph, const std::vector<bool>& live) {
  const std::vector<int> earliest = EarliestPhases(graph, live);
  std::vector<int> phases = earliest;
  std::vector<int> wanted(live.size(), std::numeric_limits<int>::max());
  for (auto id = static_cast<NodeId>(live.size()); id-- > 0;) {
    const GraphNode& node = graph[id];
    if (!live[id]) continue;
    if (node.is_array && IsRowByRow(node.op) && node.op != Op::kCopy) phases[id] = wanted[id];
    for (const ViewPiece& piece : node.pieces()) wanted[piece.node] = phases[piece.node];
    for (const NodeId operand : node.operands) {
      wanted[operand] = std::min(wanted[operand], Fuses(graph[operand], node) ? phases[id] : phases[operand]);
    }
  }
  HoistNarrowArrays(graph, live, earliest, phases);
  return phases;
}

}  // namespace

std::vector<Group> GroupNodes(const Graph& graph, std::span<const NodeId> roots) {
  const std::vector<bool> live = Ancestors(graph, roots);
  const std::vector<int> phases = Phases(graph, live);
  struct Open {
    Group* group;
    std::uint64_t gates;
  };
  std::multimap<int, Group> by_phase;
  std::map<std::pair<int, std::uint64_t>, Open> open;
  for (NodeId id = 0; id < live.size(); ++id) {
    const GraphNode& node = graph[id];
    if (!live[id] || !IsComputed(node) || node.owner != Owner::kJoint || node.rows == 0) continue;
    const std::uint64_t rows = IsReduction(node.op) ? graph[node.operands[0]].rows : node.rows;
    const auto begin = [&] { return &by_phase.emplace(phases[id], Group{OnArrays(node), rows})->second; };
    if (HasOwnOperator(node)) {
      begin()->nodes.push_back(id);
      continue;
    }
    Open& current = open[{phases[id], rows}];
    // What makes no gates stays with its operand.
    const bool may_cut = IsRowByRow(node.op) && InfoOf(node.op).gates != Gates::kNone;
    if (current.group == nullptr ||
        (may_cut && current.gates > (OnArrays(node) ? kGatesPerArrayGroup : kGatesPerSingleGroup))) {
      current = {begin(), 0};
    }
    current.group->nodes.push_back(id);
    current.gates += EstimateGates(graph.nodes(), node);
  }
  std::vector<Group> groups;
  groups.reserve(by_phase.size());
  for (auto& [phase, group] : by_phase) groups.push_back(std::move(group));
  return groups;
}

std::vector<bool> WorthRepeating(const Graph& graph) {
  std::vector<bool> repeated(graph.nodes().size());
  std::vector<std::uint64_t> gates(repeated.size());  // With those of the operands that would be repeated too.
  for (NodeId id = 0; id < repeated.size(); ++id) {
    const GraphNode& node = graph[id];
    // Additive shares may come out differently a second time, and those of two runs do not belong together.
    if (!node.is_array || node.owner != Owner::kJoint || !IsRowByRow(node.op) || node.op == Op::kCopy ||
        node.type.is_ring())
      continue;
    std::uint64_t width = node.type.width;
    gates[id] = EstimateGates(graph.nodes(), node);
    for (const NodeId operand : node.operands) {
      if (repeated[operand]) gates[id] += gates[operand];
      width = std::max<std::uint64_t>(width, graph[operand].type.width);
    }
    const bool widens = node.op == Op::kCast && node.type.width >= graph[node.operands[0]].type.width;
    repeated[id] =
        (widens || node.rows * node.bits > kBitsWorthKeeping) && gates[id] <= kMostGatesRepeatedPerBit * width;
  }
  return repeated;
}

}  // namespace duet
