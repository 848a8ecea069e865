// A job's outputs, printed or saved as JSON or CSV.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/cli/commands.h"
#include "daemon/cli/output.h"
#include "daemon/csv/csv_inputs.h"
#include "engine/ir/graph.h"

namespace duet {

using NamedColumns = std::vector<std::pair<std::string, Column>>;

// Refuses, before any work is done, what CheckWritable does, and a name that DeliverOutputs could not write.
void CheckOutputFile(const std::string& file, const std::vector<std::string>& inputs = {});
// Refuses --keep with no CSV file to write.
void CheckKeep(const CsvOptions& options, const std::string& file);

// Writes the outputs to `file` if one is named, though a CSV file takes only the arrays if there are any. The others go
// to standard output: as text, or if there is a `json` object, as its last member. That is printed in any case.
void DeliverOutputs(const NamedColumns& outputs, const std::string& file, const Json* json,
                    const std::vector<KeptColumn>& kept = {});

}  // namespace duet
