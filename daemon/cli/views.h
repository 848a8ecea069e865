// A query's views, printed or saved as JSON or CSV.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/cli/output.h"
#include "engine/relational/view_rows.h"
#include "engine/values/signature.h"

namespace duet {

// Refuses, before any work is done, a file that could not take the views which the party learns, or with no party all
// of them, or that would overwrite one of `inputs`. A CSV file holds one view, so for several its name needs "{view}".
// An empty name passes, and so does a signature that is no query's.
void CheckViewsFile(const std::string& file, const Signature& signature, std::optional<Party> party,
                    const std::vector<std::string>& inputs);

// Writes the views to `file` if one is named. Otherwise they go to standard output: as tables, or if there is a `json`
// object, as its last member. That is printed in any case.
void DeliverViews(const Views& views, const std::string& file, const Json* json);

}  // namespace duet
