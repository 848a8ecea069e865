#include "engine/compiler/circuit_printer.h"

#include <fmt/format.h>

#include <array>

#include "engine/arithmetic/tape_printer.h"

namespace duet {
namespace {

constexpr auto kPartNames = std::to_array<std::string_view>(
    {"once in the clear", "once jointly", "for each row in the clear", "for each row jointly"});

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
  auto list = [&text, spot = Spot{0}](std::span<const Instruction> instructions) mutable {
    for (const Instruction& instruction : instructions) text += InstructionLine(instruction, spot++);
  };
  ForEachLevel(part.circuit, part.tape.instructions, [&](const MixedLevel& level) {
    list(level.local);
    for (const auto [left, right, out] : level.xors) text += fmt::format("  s{} = s{} ^ s{}\n", out, left, right);
    for (const auto [left, right, out] : level.ands) text += fmt::format("  s{} = s{} & s{}\n", out, left, right);
    list(level.exchanged);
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
