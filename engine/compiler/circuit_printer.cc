#include "engine/compiler/circuit_printer.h"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace duet {
namespace {

constexpr auto kPartNames = std::to_array<std::string_view>(
    {"once in the clear", "once jointly", "for each row in the clear", "for each row jointly"});

std::string RingGateText(const RingCircuit& ring, const RingGate& gate) {
  std::string text = fmt::format("{} ring{}", RingOpName(gate.op), gate.width);
  for (const std::array operands = {gate.left, gate.right};
       const Slot slot : std::span(operands).first(OperandCount(gate.op)))
    text += fmt::format(" r{}", slot);
  for (const RingTerm& term : ring.TermsOf(gate)) text += fmt::format(" s{}", term.slot);
  if (gate.number != 0 || (gate.op >= RingOp::kLoad && !gate.is_exchanged())) text += fmt::format(" {}", gate.number);
  return HasResult(gate.op) ? fmt::format("r{} = {}", gate.out, text) : text;
}

std::string PartText(const CircuitPart& part) {
  std::string text;
  Slot slot = kFirstInputWire;
  for (std::size_t load = 0; load < part.inputs.size(); ++load) {
    const Wiring& wiring = part.inputs[load];
    const std::string source = wiring.from_part ? fmt::format("the outputs {}", kPartNames.at(wiring.index))
                                                : fmt::format("leaf {}", wiring.index);
    text += wiring.bits.empty() ? fmt::format("  load {}: the words of {}\n", load, source)
                                : fmt::format("  from s{}: bits {} of {}\n", slot, fmt::join(wiring.bits, " "), source);
    slot += static_cast<Slot>(wiring.bits.size());
  }
  ForEachLevel(part.circuit, &part.ring, [&](const MixedLevel& level) {
    for (const RingGate& gate : level.local) text += fmt::format("  {}\n", RingGateText(part.ring, gate));
    for (const auto [left, right, out] : level.xors) text += fmt::format("  s{} = s{} ^ s{}\n", out, left, right);
    for (const auto [left, right, out] : level.ands) text += fmt::format("  s{} = s{} & s{}\n", out, left, right);
    for (const RingGate& gate : level.exchanged) text += fmt::format("  {}\n", RingGateText(part.ring, gate));
  });
  return part.circuit.outputs.empty() ? text
                                      : text + fmt::format("  outputs s{}\n", fmt::join(part.circuit.outputs, " s"));
}

}  // namespace

std::string Print(const SplitCircuit& split) {
  std::string text;
  for (std::size_t index = 0; const CircuitPart& part : split.parts) {
    if (part.has_outputs()) text += fmt::format("{}:\n{}", kPartNames.at(index), PartText(part));
    ++index;
  }
  return text;
}

}  // namespace duet
