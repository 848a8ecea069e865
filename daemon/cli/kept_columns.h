// Whether the columns that --keep names belong beside a job's results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/csv/csv_inputs.h"
#include "engine/frontend/program.h"

namespace duet {

// Throws BadInput unless every array that the party learns is, row for row, that of each kept column's file. Without a
// party, all outputs count.
void CheckKeptColumns(const std::vector<KeptColumn>& kept, const Program& program, std::optional<Party> party);

}  // namespace duet
