#include "engine/ir/verifier.h"

#include <algorithm>

#include "engine/ir/printer.h"

namespace duet {
namespace {

class GraphVerifier {
 public:
  GraphVerifier(const Graph& graph, NodeId id) : graph_(graph), id_(id), node_(graph[id]), info_(InfoOf(node_.op)) {}

  void Run() const {
    Require(info_.has_attribute(node_.attribute), "has another operation's attribute");
    Require(node_.operands.size() >= info_.least_operands && node_.operands.size() <= info_.most_operands,
            "has the wrong number of operands");
    Require(node_.bits <= node_.type.width && (node_.is_array || node_.rows == 1), "has an impossible size");
    const bool picks = node_.op == Op::kResult || node_.op == Op::kCallResult;
    ForEachRead(node_, [&](NodeId read) {
      Require(read < id_, "reads a later node");
      Require((node_.owner | graph_[read].owner) == node_.owner || IsReceived(graph_, node_),
              "has an owner who could not know what it reads");
      Require(graph_[read].results.empty() != picks,
              "takes a node with several results for one with one, or the reverse");
    });
    // A sum or a product of additive shares may be narrower than its operands.
    if (info_.result != ResultType::kGiven && !node_.type.is_ring())
      Require(node_.type == ResultTypeOf(graph_, node_.op, node_.operands), "has the wrong type");
    if (picks) CheckResult();
    if (node_.op == Op::kView) CheckView();
    if (IsRowByRow(node_.op)) CheckRows(node_.operands, node_.rows, true);
    if (IsReduction(node_.op)) CheckRows(node_.operands, graph_[node_.operands[0]].rows, false);
    if (IsNetwork(node_.op)) CheckNetwork();
    if (IsOnTables(node_.op) && node_.op != Op::kLookup)
      CheckRows(node_.operands, graph_[node_.operands[0]].rows, false);
  }

 private:
  void Require(bool holds, std::string_view otherwise) const {
    if (!holds) throw InternalError("node %{} of the graph, {}, {}", id_, NodeText(node_), otherwise);
  }

  void CheckRows(std::span<const NodeId> operands, std::uint64_t rows, bool may_be_single) const {
    for (const NodeId operand : operands)
      Require(graph_[operand].is_array ? graph_[operand].rows == rows : may_be_single, "has operands of other lengths");
  }

  void CheckResult() const {
    const std::vector<NodeResult>& results = graph_[node_.operands[0]].results;
    const std::uint32_t index = node_.Get<ResultAttribute>().index;
    Require(index < results.size() && results[index].type == node_.type, "is no result of its operand");
    Require(!IsReceived(graph_, node_) || node_.owner == results[index].owner, "is received by another party");
  }

  void CheckView() const {
    std::uint64_t rows = 0;
    for (const ViewPiece& piece : node_.pieces()) {
      const GraphNode& shown = graph_[piece.node];
      Require(shown.op != Op::kView && piece.start == rows, "shows a view, or has a gap");
      Require(piece.count == 0 || std::max(piece.first, piece.first + piece.step * (piece.count - 1)) < shown.rows,
              "shows rows that do not exist");
      rows += piece.count;
    }
    Require(rows == node_.rows, "has other rows than its pieces");
  }

  void CheckNetwork() const {
    const auto& attribute = node_.Get<NetworkAttribute>();
    Require(attribute.columns.size() <= node_.operands.size() && attribute.keys <= attribute.columns.size(),
            "names columns that it lacks");
    const std::span columns = std::span(node_.operands).first(attribute.columns.size());
    CheckRows(columns, attribute.network.rows, false);
    if (ReadsPairs(node_.op)) CheckRows(std::span(node_.operands).last(1), attribute.network.Pairs(), false);
    Require(std::ranges::all_of(columns, [&](NodeId id) { return graph_[id].op == Op::kCopy; }),
            "would work in place on a value that is no copy");
  }

  const Graph& graph_;
  const NodeId id_;
  const GraphNode& node_;
  const OpInfo& info_;
};

}  // namespace

void Verify(const Computation& computation) {
  const Graph& graph = computation.graph;
  for (NodeId id = 0; id < graph.size(); ++id) GraphVerifier(graph, id).Run();
  const auto is_joint_copy = [&](NodeId id) {
    return id < graph.size() && graph[id].op == Op::kCopy && graph[id].owner == Owner::kJoint;
  };
  if (computation.outputs.size() != computation.signature.outputs.size() ||
      !std::ranges::all_of(computation.outputs, is_joint_copy)) {
    throw InternalError("the graph's outputs are not a joint copy for each port");
  }
}

}  // namespace duet
