// Operations on tables that have the same keys, as one, with only the columns that are read.
#pragma once

#include <cstdint>
#include <string>

#include "engine/ir/computation.h"

namespace duet {

// Whether it is an operation on tables whose columns can be dropped or added without changing the others' results.
bool HasIndependentColumns(const GraphNode& node);
// Equal for two operations on tables that differ only in their columns, and have the same owner.
std::string TextOfKeys(const GraphNode& table);
// Equal for two results of such operations that have the same value.
std::string TextOfResult(const GraphNode& table, std::uint32_t result);

// It also drops the nodes that no output needs.
Computation WithTablesMerged(const Computation& computation);

}  // namespace duet
