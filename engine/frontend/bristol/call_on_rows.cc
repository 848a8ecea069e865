#include "engine/frontend/bristol/call_on_rows.h"

#include <utility>
#include <vector>

namespace duet {

Computation CallOnRows(const std::shared_ptr<const NamedCircuit>& circuit, const Signature& signature,
                       const Shape& shape) {
  Computation computation{signature, shape};
  Graph& graph = computation.graph;
  std::vector<NodeId> operands;
  for (std::uint32_t i = 0; i < signature.inputs.size(); ++i) {
    const InputPort& port = signature.inputs[i];
    operands.push_back(graph.Input(i, port.type, OwnerOf(port.owner),
                                   shape.is_array[i] ? shape.lengths[0] : std::nullopt, port.type.width));
  }
  for (const NodeId output : graph.Call(circuit, std::move(operands), TypeKind::kBits))
    computation.outputs.push_back(graph.Copy(output, Owner::kJoint));
  return computation;
}

}  // namespace duet
