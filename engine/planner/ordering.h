// Puts the rows of a graph's tables in order. Columns come back unsigned, in NarrowTypeOf their originals.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/ir/table.h"
#include "engine/planner/selection.h"
#include "engine/planner/tables.h"

namespace duet {

inline constexpr const char* kKeyColumn = "key";

// Just wide enough for the bits that may be set.
inline Type NarrowTypeOf(const GraphNode& node) { return Unsigned(std::max(node.bits, 1U)); }

// Where a function takes `keys`, the last so many of the table's columns decide the order, the very last above all.
class Ordering {
 public:
  // Makes an unsigned value of a key. It has one type for all parts of the keys.
  using Rank = std::function<NodeId(NodeId key)>;

  // The swaps that a network made, or is to make. With fewer than two rows there are none.
  struct Moves {
    RowNetwork network;
    std::optional<NodeId> swaps;
    std::optional<NodeId> order;  // Of a permuter: what its swaps come from.
  };
  struct Ordered {
    ColumnTable rows;
    Moves moves;
  };

  Ordering(Graph& graph, OwnRows own_rows) : graph_(graph), own_rows_(own_rows) {}

  Graph& graph() { return graph_; }
  // Single bools, which are true if every party gave the swaps that sort its rows.
  const std::vector<NodeId>& checks() const { return checks_; }

  // The columns, and the ranks as kKeyColumn, in stable order of rank. Each party's rows are sorted apart, and then
  // merged. If some ranges are `wanted`, the result has only those, end to end.
  ColumnTable Sorted(NodeId keys, const Rank& rank, const ColumnTable& columns, std::span<const RowRange> wanted = {});
  // Each party permutes the rows at random.
  ColumnTable Shuffled(const ColumnTable& columns);

  // Rows with equal keys end up in any order, unless a trusted party sorts them alone.
  Ordered InOrder(ColumnTable rows, std::size_t keys);
  // Of two tables with the same columns, each of which is in order.
  Ordered Merged(const ColumnTable& first, const ColumnTable& second, std::size_t keys);
  // Moves more rows in the same way.
  ColumnTable Follow(const Moves& moves, const ColumnTable& rows);
  // Takes rows back to where they were before the moves.
  ColumnTable Undo(Moves moves, const ColumnTable& rows);
  // Each row whose first column is false becomes the nearest before it in which that is true, or else the first.
  ColumnTable CarryDown(const ColumnTable& rows);

  // About what InOrder costs, in AND gates for each bit of a key.
  std::uint64_t CostOfOrdering(NodeId keys) const;

  NodeId Narrowed(NodeId value) { return graph_.Field(value, 0, NarrowTypeOf(graph_[value])); }
  // Whether work on that owner's values is left to the owner.
  bool IsDoneAlone(Owner owner) const {
    return own_rows_ != OwnRows::kInCircuit && owner != Owner::kJoint &&
           (own_rows_ != OwnRows::kVerified || owner == Owner::kPublic);
  }
  bool MovesByOts() const { return own_rows_ == OwnRows::kPermutedByOts; }
  // The columns that stay in the clear when that owner moves them, and the others.
  std::array<ColumnTable, 2> SplitAt(Owner mover, const ColumnTable& rows) const;
  std::uint64_t RowsOf(const ColumnTable& rows) const { return graph_[rows.columns()[0]].rows; }
  NodeId Gather(NodeId array, std::span<const RowRange> ranges);
  ColumnTable Gather(const ColumnTable& rows, std::span<const RowRange> ranges);

 private:
  bool CanRoute(NodeId keys) const { return own_rows_ != OwnRows::kInCircuit && graph_[keys].owner != Owner::kJoint; }
  bool MustVerify(NodeId keys) const { return own_rows_ == OwnRows::kVerified && graph_[keys].owner != Owner::kPublic; }
  Owner OwnerOfAll(const ColumnTable& rows) const;
  std::map<Owner, std::vector<RowRange>> RowsByOwner(NodeId array);
  ColumnTable Concat(const ColumnTable& first, const ColumnTable& second);
  // The deciding columns side by side, as one number.
  NodeId KeyOf(const ColumnTable& rows, std::size_t keys);

  // On copies of the columns. It returns them, and for kCompareRows the swaps after them.
  std::vector<NodeId> RunNetwork(Op op, const RowNetwork& network, const ColumnTable& rows, std::size_t keys = 0,
                                 std::optional<NodeId> swaps = {});
  Ordered Compared(const RowNetwork& network, const ColumnTable& rows, std::size_t keys);
  Moves Route(std::vector<NodeId> keys, Owner owner, std::uint64_t rows);
  NodeId MovedAlone(const Moves& moves, NodeId column);
  // Those rows of the merge of two tables, each of which is in order.
  ColumnTable Searched(std::array<ColumnTable, 2> tables, std::size_t keys, RowRange wanted);

  Graph& graph_;
  const OwnRows own_rows_;
  std::vector<NodeId> checks_;
  std::map<std::pair<NodeId, Owner>, NodeId> handed_over_;  // Swaps, by where they come from and who runs them.
};

}  // namespace duet
