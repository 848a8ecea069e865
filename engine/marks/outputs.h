// What becomes of outputs that may carry marks.
#pragma once

#include <vector>

#include "engine/ir/computation.h"
#include "engine/marks/flags.h"

namespace duet {

// Zero in every row where the condition holds.
NodeId ZeroedIf(Graph& graph, NodeId condition, NodeId value);

// The value for one of the ports in a computation's signature.
struct MarkedValue {
  NodeId node;
  MarkFlags marks;            // Single values.
  bool reports_marks = true;  // Of outputs that fail together, one is enough.
  std::uint32_t statement = 0;
};

// Fills in the computation's outputs. One that may be marked is zero if it is, and gets a further port for its mark.
// Outputs that leave as shares have party 0's masks taken away.
void AddOutputs(std::vector<MarkedValue> values, Computation& computation);

}  // namespace duet
