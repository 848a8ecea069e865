// What `duet inspect` says of the indexes that a party's standing offer of the program would have.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/cli/inspection.h"
#include "engine/sets/table_index.h"

namespace duet {

struct InspectedIndexes {
  Party owner;
  std::vector<IndexShape> shapes;
  std::optional<Choice> choice;  // Through them, if a job of these lengths would go that way.
  std::string why_none;
};

// For each party that has a table of the size for one, which the other looks keys up in.
std::vector<InspectedIndexes> InspectIndexes(const Program& program, const Values& given, OtSource ot,
                                             const Inspection& inspection);
std::string DescribeIndexes(const InspectedIndexes& indexes, const Signature& signature);
Json IndexesJson(const InspectedIndexes& indexes, const Signature& signature);

}  // namespace duet
