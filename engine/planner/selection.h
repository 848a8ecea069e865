// A few rows of the merge of two sorted tables, without the merge.
//
// One comparison of two middle rows shows that the low rows of one table come before those that are wanted, and the
// high rows of the other after them. The comparison stays secret, and selects what is left of each table, which is as
// long either way. So each step halves both tables, and all steps together select about as many rows as the tables
// have.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

struct RowRange {
  std::uint64_t first;
  std::uint64_t count;
};

// What a search does, which follows from the lengths alone.
struct HalvingSearch {
  // If the second table's probed row is less than the first's, the second drops low rows and the first drops high ones.
  struct Step {
    std::array<std::uint64_t, 2> probes;
    std::uint64_t dropped;
  };

  HalvingSearch(std::array<std::uint64_t, 2> rows, RowRange wanted);

  std::array<RowRange, 2> candidates{};  // The rows of each table that it starts with. Neither is empty.
  std::vector<Step> steps;
  std::array<std::uint64_t, 2> left{};  // The lengths after the steps.
  RowRange among_left{};                // The wanted rows, in the merge of those.
};

// Whether a search for each range costs less than one merge, in gates and rounds.
bool SearchesAreCheaper(std::array<std::uint64_t, 2> rows, std::span<const RowRange> wanted);

// For each sort whose results are read only through views: ranges that hold all the rows shown, in order and apart.
std::map<NodeId, std::vector<RowRange>> RowsReadOfSorts(const Graph& graph, const std::vector<bool>& live);

// Where a row of one of the ranges is once they are put end to end.
std::uint64_t PlaceAmong(std::span<const RowRange> ranges, std::uint64_t row);

}  // namespace duet
