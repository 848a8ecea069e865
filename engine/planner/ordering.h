// Puts the rows of a graph's arrays in order, by networks. Columns come back unsigned, in NarrowTypeOf their originals.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/planner/tables.h"

namespace duet {

// Just wide enough for the bits that may be set.
inline Type NarrowTypeOf(const GraphNode& node) { return Unsigned(std::max(node.bits, 1U)); }

class Ordering {
 public:
  // Makes an unsigned value of a key. It has one type for all parts of the keys.
  using Rank = std::function<NodeId(NodeId key)>;

  // The swaps that a network made, or is to make. With fewer than two rows there are none.
  struct Moves {
    RowNetwork network;
    std::optional<NodeId> swaps;
  };
  struct Ordered {
    NodeId rows;
    Moves moves;
  };

  Ordering(Graph& graph, OwnRows own_rows) : graph_(graph), own_rows_(own_rows) {}

  Graph& graph() { return graph_; }
  // Single bools, which are true if every party gave the swaps that sort its rows.
  const std::vector<NodeId>& checks() const { return checks_; }

  // The ranks and then the columns, in stable order of rank. Each party's rows are sorted apart, and then merged.
  std::vector<NodeId> Sorted(NodeId keys, const Rank& rank, const std::vector<NodeId>& columns);
  // Each party permutes the rows at random.
  std::vector<NodeId> Shuffled(const std::vector<NodeId>& columns);

  // Of unsigned values. Equal ones end up in any order.
  Ordered InOrder(NodeId ranks);
  // Likewise of two sorted runs, whose bits from `first_key_bit` on decide.
  Ordered Merged(NodeId first, NodeId second, std::uint32_t first_key_bit);
  // Takes rows back to where they were before the moves.
  NodeId Undo(Moves moves, NodeId rows);
  // Each row whose lowest bit is clear becomes the nearest before it whose lowest bit is set, or else the first.
  NodeId CarryDown(NodeId rows);

  // About what InOrder costs, in AND gates for each bit of a key.
  std::uint64_t CostOfOrdering(NodeId keys) const;

  NodeId Concat(NodeId first, NodeId second);
  // The lowest bits, as that type.
  NodeId Narrowed(NodeId value, Type type) { return graph_.Field(value, 0, type); }

 private:
  struct RowRange {
    std::uint64_t first;
    std::uint64_t count;
  };

  bool CanRoute(NodeId keys) const { return own_rows_ != OwnRows::kInCircuit && graph_[keys].owner != Owner::kJoint; }
  bool MustVerify(NodeId keys) const { return own_rows_ == OwnRows::kVerified && graph_[keys].owner != Owner::kPublic; }
  std::map<Owner, std::vector<RowRange>> RowsByOwner(NodeId array);
  NodeId Gather(NodeId array, const std::vector<RowRange>& ranges);
  // The columns and then the ranks, which decide.
  std::vector<NodeId> SortedPart(std::vector<NodeId> part);

  // On a copy of the first operand, the rows. A second is the swaps to follow.
  NodeId RunNetwork(Op op, const RowNetwork& network, std::vector<NodeId> operands, std::uint32_t detail = 0);
  Ordered Compared(const RowNetwork& network, NodeId rows, std::uint32_t first_key_bit);
  Moves Route(std::vector<NodeId> keys, Owner owner, std::uint64_t rows);
  NodeId Follow(const Moves& moves, NodeId rows);

  Graph& graph_;
  const OwnRows own_rows_;
  std::vector<NodeId> checks_;
  std::map<std::pair<NodeId, Owner>, NodeId> handed_over_;  // Swaps, by where they come from and who runs them.
};

}  // namespace duet
