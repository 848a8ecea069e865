// Inputs from --input, and from the files of --inputs and --table.
#pragma once

#include "daemon/cli/arguments.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/table_files.h"
#include "daemon/csv/csv_inputs.h"
#include "engine/values/inputs.h"

namespace duet {

// Of JSON, which is read whole.
inline constexpr std::uint64_t kMaxInputFileBytes = 2 * kGiB;

struct ReadFiles {
  std::vector<KeptColumn> kept;  // The columns that --keep names.
  TableFiles tables;
};

ReadFiles CollectInputs(const ProgramOptions& options, InputCollector& inputs);
std::vector<std::string> InputFiles(const ProgramOptions& options);

}  // namespace duet
