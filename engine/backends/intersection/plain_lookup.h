// Which computations are nothing but a set intersection, so that a cheater gains nothing from the protocol's freedoms.
//
// Either side can put any bits in its set, so each key column must be an input that can have any bits. Nothing binds a
// set to its owner's other values, so no output may go to the table's owner, or read its inputs. And the querier sees
// whether each key is found, so that must be one of its outputs.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/ir/computation.h"

namespace duet {

// One side's keys.
struct PlainKeys {
  std::vector<NodeId> columns;
  std::optional<NodeId> is_present;  // If a key can be missing. It then matches nothing.
};

struct PlainLookup {
  Party querier;
  std::optional<NodeId> node;  // A graph has no lookup left if either side has no rows.
  PlainKeys keys;
  PlainKeys table_keys;
  std::vector<bool> is_needed;  // By node: whether the outputs come from it other than through the lookup.
};

// The bits of the random value that sets a table's missing keys apart from all that a querier could ask about.
inline constexpr std::uint32_t kMissingKeyBits = 128;

// The lookup, or else in words what the computation has that a plain intersection has not.
std::variant<PlainLookup, std::string> FindPlainLookup(const Computation& computation);

// Whether one of the party's outputs says of each of the lookup's keys whether it is found.
bool LearnsWhichAreFound(const Computation& computation, NodeId lookup, Party party);

}  // namespace duet
