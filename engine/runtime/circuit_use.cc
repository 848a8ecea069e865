#include "engine/runtime/circuit_use.h"

namespace duet {

void CircuitUse::Compile(Family family, CircuitCache& cache, std::vector<Register>& registers,
                         const std::function<void()>& before_making) {
  circuit = cache.Get(fragment, family, before_making);
  fragment.nodes = std::vector<GraphNode>();
  const std::array parts = {&once.clear, &once.joint, &rows.clear, &rows.joint};
  std::array<RegisterId, 2> singles{};
  for (const std::size_t index : {kClearOnce, kJointOnce}) {
    const auto bits = static_cast<std::uint32_t>(circuit->parts.at(index).circuit.outputs.size());
    singles.at(index) = static_cast<RegisterId>(registers.size());
    if (bits == 0) continue;
    // In the clear, both sides run the gates, and each reads only the bits that follow from what it knows.
    registers.push_back(index == kJointOnce ? Register{bits, 1, Owner::kJoint, Representation::kSecretBits}
                                            : Register{bits, 1, Owner::kPublic, Representation::kWords});
    parts.at(index)->sinks.push_back({singles.at(index), bits});
  }
  rows.joint.sinks = sinks;

  const auto leaf_of = [&](const Wiring& wiring, std::size_t part) -> Leaf {
    if (!wiring.from_part) return leaves.at(wiring.index);
    if (wiring.index + 1 == part)
      return {{{{Source::Kind::kClearPart, 0, wiring.owner}, 0, kMaxRows, 0, 1}}, kBatchAxis};
    return {{{{Source::Kind::kRegister, singles.at(wiring.index), wiring.owner}, 0, kMaxRows, 0, 0}}, kBatchAxis};
  };
  for (std::size_t index = 0; index < kCircuitParts; ++index) {
    const CircuitPart& from = circuit->parts.at(index);
    if (!from.has_outputs()) continue;
    parts.at(index)->circuit = &from.circuit;
    parts.at(index)->tape = from.tape.instructions;
    for (const Wiring& wiring : from.inputs) parts.at(index)->loads.push_back({leaf_of(wiring, index), wiring.bits});
  }
}

}  // namespace duet
