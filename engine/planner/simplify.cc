#include "engine/planner/simplify.h"

#include "engine/ir/equal_nodes.h"

namespace duet {

Computation Simplify(const Computation& computation) {
  return WithEqualNodesShared(computation, [](const GraphNode& node) { return node.owner != Owner::kJoint; });
}

}  // namespace duet
