// The check that a party makes of its own lookup tables, before a job.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/ir/computation.h"

namespace duet {

// Whether a front end's graph has a table for the party to check. With no party, one for either.
bool HasOwnTables(const Graph& graph, std::optional<Party> party);

struct TableSearch {
  // Passes over the tables whose repeats the job marks. A peer may have steered those, so they must refuse no job that
  // it has heard of.
  bool skips_marked = false;
  // Is told the working memory of each table beforehand, and may throw.
  std::function<void(std::uint64_t bytes)> reserve = [](std::uint64_t /*bytes*/) {};
};

struct RepeatedKey {
  std::uint32_t line;  // Of the lookup.
  std::uint32_t first_row;
  std::uint32_t second_row;
  std::vector<std::uint32_t> key_inputs;  // The declared inputs that the table's keys come from.
};

// The first such table that has one key twice, with different values. A table that needs an input which is not given is
// passed over. The time that this takes shows the data, so it must end before the peer hears of the job.
std::optional<RepeatedKey> FindRepeatedKey(const Computation& source, const Values& inputs, std::optional<Party> party,
                                           const TableSearch& search);

}  // namespace duet
