// The nodes that open an index's entries (sets/table_index.h).
#pragma once

#include <span>

#include "engine/ir/graph.h"
#include "engine/sets/table_index.h"

namespace duet {

struct OpenedEntries {
  NodeId found;
  NodeId plain;  // The tag, and above it the payload. Where nothing is found, it is anything.
};

// `keys` are the owner's, as in BuiltIndex, and the others are the caller's, as in DecodedEntries.
OpenedEntries OpenEntries(Graph& graph, const IndexShape& shape, std::span<const NodeId> keys, NodeId fingerprints,
                          NodeId entries);

}  // namespace duet
