// Adds networks to a graph.
#pragma once

#include <optional>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// It works on copies of the columns, and returns them, and then the swaps if it RecordsSwaps. `by_pair` is for an
// operation that ReadsPairs. Columns that the attribute does not name are named by their places.
std::vector<NodeId> AddNetwork(Graph& graph, Op op, NetworkAttribute attribute, const std::vector<NodeId>& columns,
                               std::optional<NodeId> by_pair = {});

// Graph::ScanRuns as Brent and Kung's network. Whether a run starts between the rows of each pair is worked out apart
// from the columns, so it stays with the owner of `starts`.
class RunScanner {
 public:
  // Of at least two rows.
  RunScanner(Graph& graph, NodeId starts);

  // Runs some of the network's layers, on integers or floats. After the first k, a row has combined at most 2^k.
  std::vector<NodeId> Run(const std::vector<CombinedColumn>& columns, std::uint32_t first_layer = 0,
                          std::uint32_t layers = RowNetwork::kAllLayers);

 private:
  Graph& graph_;
  std::vector<NodeId> starts_;  // At place k: for each whole block of 2^k rows, whether a run starts in it.
};

}  // namespace duet
