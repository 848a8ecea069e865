// Finds the lookups for which an index can stand: one party's keys in a large table that the other has alone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/crypto/hash.h"
#include "engine/ir/computation.h"
#include "engine/ir/subgraph.h"
#include "engine/sets/table_index.h"

namespace duet {

// A scan of a smaller table costs about as much as one key does through an index.
inline constexpr std::uint64_t kFewestIndexedRows = 1 << 10;

// What an index holds.
struct IndexedTable {
  // Names the table by how it follows from its owner's inputs. Jobs with other lengths of the caller's give the same.
  Digest name;
  IndexShape shape;
  Subgraph contents;  // Its roots are the keys, and the payload if that has any bits.
};

struct IndexableLookup {
  IndexedTable table;
  Subgraph keys;  // Its root is the caller's keys, packed as the table's are.
  std::uint32_t line;
  std::vector<std::size_t> read_operands;  // The places of the columns whose results something reads.
  // The nodes whose rows make the payload, from its lowest bits up. In a checked index these are inputs, and the
  // circuit works the lookup's columns out from them. Otherwise they are those columns.
  std::vector<NodeId> stored;
  // In a checked index: the places of the key's parts that the circuit compares, since a cheater could not be left to
  // choose them freely.
  std::vector<std::size_t> compared;
};

struct IndexableLookups {
  std::map<NodeId, IndexableLookup> found;
  std::string why_not;  // Of a lookup that only the job's security rules out. Empty if there is none.
};

// The computation is a front end's. The indexes are checked ones if its shape is verified.
IndexableLookups FindIndexableLookups(const Computation& source, Party owner);

// The one value that a view shows in every row, or else the node itself.
NodeId WithoutFill(const Graph& graph, NodeId node);

}  // namespace duet
