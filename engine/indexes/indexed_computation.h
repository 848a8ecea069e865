// A computation whose lookups go through indexes, and the inputs that it then takes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/indexes/indexable_lookups.h"

namespace duet {

struct IndexUse {
  IndexableLookup lookup;
  // Of the hidden inputs: the owner's keys, and then the caller's fingerprints and entries.
  std::size_t first_input;
};

struct IndexedComputation {
  Computation computation;
  Party owner;
  std::vector<IndexUse> uses;  // With none, the computation is not to be run.
  std::string why_not;         // As in IndexableLookups.
};

// `source` is what a front end gave for a shape that names its `indexer`. `has` tells the tables that have an index.
IndexedComputation WithIndexes(const Computation& source, const std::function<bool(const IndexedTable&)>& has);

// A caller with no more rows than this in any array would expect an index.
inline constexpr std::uint64_t kMostKeysExpectingIndex = 1000;
// For a job with few rows of the caller's and no use of an index. Empty if no lookup reads a large table of the
// owner's.
std::string WhyNoIndex(const IndexedComputation& job, const Computation& source);

// Gives one of a job's inputs by its index, or null if this side lacks it.
using InputFinder = std::function<const Column*(std::size_t input)>;

bool HasInputsOf(const IndexedTable& table, const InputFinder& inputs);
// The most that BuildIndexOf holds, with its result. Throws BadInput past a limit.
std::uint64_t MemoryToBuild(const IndexedTable& table);
BuiltIndex BuildIndexOf(const IndexedTable& table, const InputFinder& inputs, const std::function<void()>& tick);

// A job's inputs at either side. They leave out what it does not read, so their size does not follow the table's.
Values InputsOfOwner(const IndexedComputation& job, const InputFinder& inputs,
                     const std::function<std::span<const Block>(const IndexedTable&)>& keys_of);
Values InputsOfCaller(const IndexedComputation& job, const InputFinder& inputs,
                      const std::function<const TableIndex&(const IndexedTable&)>& index_of);

}  // namespace duet
