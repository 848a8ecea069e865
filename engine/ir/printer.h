// A graph as text, with a line for each node:
//
//   %2 = less %0, %1 : bool, joint
#pragma once

#include <string>

#include "engine/ir/computation.h"

namespace duet {

// "public", "joint", or a party's name.
std::string OwnerName(const Signature& signature, Owner owner);

// Such as "merger after row 5 of value, key; by the last 1".
std::string NetworkText(const NetworkAttribute& attribute);

// The operation, its attribute, its operands and its types. Two nodes with the same text compute the same, row for row.
std::string NodeText(const GraphNode& node);

// The nodes that the outputs come from, and then the outputs.
std::string Print(const Computation& computation);

}  // namespace duet
