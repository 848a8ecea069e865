// A share in a JSON file of inputs or outputs, where it stands in place of the value.
#pragma once

#include "daemon/cli/output.h"
#include "engine/values/column.h"

namespace duet {

Json ShareJson(const Column& share);
bool IsShare(const Json& json);
// Throws BadInput if it is of a newer format, or has been changed.
Column ShareFromJson(const Json& json);

}  // namespace duet
