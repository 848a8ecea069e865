// The check that a party makes of its tables' PRIMARY KEY and UNIQUE constraints, before a job.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/values/inputs.h"

namespace duet::relational {

// Of each table that `inputs` has. `reserve` is told the working memory of each key beforehand, and may throw. Throws
// BadInput, which names the table, the columns and two rows.
void CheckKeys(const Signature& signature, const Values& inputs, const std::function<void(std::uint64_t)>& reserve);

}  // namespace duet::relational
