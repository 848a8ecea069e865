// What operators are made with: the registers of a graph's values, and the limits on a plan's size.
//
// A plan is built from its last operator to its first. A value gets a register when an operator asks to read it, so
// the operator that computes the value knows whether it is wanted.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/runtime/operator.h"

namespace duet {

using SharedOperator = std::shared_ptr<Operator>;

class PlanBuilder {
 public:
  // The computation outlives it.
  explicit PlanBuilder(const Computation& computation);

  const Graph& graph() const { return graph_; }
  std::vector<Register>& registers() { return registers_; }
  std::uint64_t estimated_gates() const { return estimated_gates_; }

  RegisterId NewRegister(const Register& wanted);
  // Of a node's value, or of one of its several results.
  RegisterId RegisterOf(NodeId id, std::uint32_t result = 0);
  // For an operator that is no circuit: a value in the clear, or a joint copy that nothing else reads, as shares.
  RegisterId WordsOf(NodeId id);
  bool IsWanted(NodeId id, std::uint32_t result = 0) const { return wanted_.contains(HomeOf(id, result)); }
  // The register of its shares, if the node is an output.
  std::optional<RegisterId> OutputOf(NodeId id) const;
  // The node whose value a register has in the clear. Nothing if an operator made the register for itself.
  std::optional<NodeId> NodeInTheClear(RegisterId id) const;

  // Names the family that suits an operator's circuit where each level of gates is a flight. The circuit must not move.
  void Prefer(const CircuitUse& use, Family family) { families_[&use] = family; }
  Family PreferredFamily(const CircuitUse& use, Family otherwise) const {
    return families_.contains(&use) ? families_.at(&use) : otherwise;
  }

  // Of a node that is no view.
  Source SourceOf(NodeId id);
  Leaf LeafOf(NodeId id, Axis axis = kRowAxis);

  // The rest throw BadInput if the job passes a limit.

  // `leaf_of` takes a node of the graph that the fragment was cut from.
  CircuitUse Use(Fragment fragment, const std::function<Leaf(NodeId)>& leaf_of, std::vector<Sink> sinks);
  // For work on one row or one pair, which is a graph of its own. `leaf_of` takes the index of one of its inputs.
  CircuitUse UseOfCell(const Graph& cell, const std::vector<NodeId>& outputs,
                       const std::function<Leaf(std::uint32_t)>& leaf_of, std::vector<Sink> sinks);
  // Counts nodes, or other things of which an operator holds a list.
  void Count(std::uint64_t nodes);

 private:
  using Result = std::pair<NodeId, std::uint32_t>;

  // The result whose register has this one's rows.
  Result HomeOf(NodeId id, std::uint32_t result) const;

  const Graph& graph_;
  std::vector<Register> registers_;
  std::map<NodeId, RegisterId> outputs_;
  std::map<Result, RegisterId> wanted_;
  std::map<RegisterId, NodeId> in_the_clear_;
  std::set<std::string> keys_;  // Of the fragments.
  std::map<const CircuitUse*, Family> families_;
  std::uint64_t estimated_gates_ = 0;
  std::uint64_t nodes_ = 0;
};

}  // namespace duet
