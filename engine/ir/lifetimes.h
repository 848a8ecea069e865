// When the interpreter computes each node of a graph, which values it holds whole, and until when.
//
// Time is counted in node ids. A node's *home* is the time at which it is computed. Row-by-row nodes and reductions
// with one home are computed in one go over their rows, so a value that only they read is never held.
#pragma once

#include <map>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// The nodes whose values are wanted.
struct Roots {
  std::vector<NodeId> whole;
  std::vector<NodeId> streamed;  // Row-by-row arrays of one length, which are never held whole.
};

class Lifetimes {
 public:
  // The home of a node that no root needs. That of the streamed roots is the graph's size.
  static constexpr NodeId kDead = ~NodeId{0};

  Lifetimes(const Graph& graph, const Roots& roots);

  NodeId HomeOf(NodeId id) const { return nodes_[id].home; }
  bool IsHeld(NodeId id) const { return nodes_[id].is_held; }
  NodeId LastUseOf(NodeId id) const { return nodes_[id].last_use; }
  std::map<NodeId, std::vector<NodeId>> HeldByHome() const;

  // Whether it is a root that is either a constant or an array, by a single condition. That array is held.
  bool IsZeroedOutput(NodeId id) const { return nodes_[id].is_zeroed_output; }
  // Whether it widens a single integer for arrays. They do that again themselves, so that their steps can stay narrow.
  bool IsWidenedByArrays(NodeId id) const { return nodes_[id].is_widened_by_arrays; }

 private:
  class Finder;

  struct Lifetime {
    NodeId home = kDead;
    NodeId last_use = 0;
    bool is_held = false;
    bool is_zeroed_output = false;
    bool is_widened_by_arrays = false;
  };

  std::vector<Lifetime> nodes_;
};

}  // namespace duet
