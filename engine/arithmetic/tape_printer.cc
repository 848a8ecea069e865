#include "engine/arithmetic/tape_printer.h"

#include <fmt/format.h>

#include <vector>

#include "engine/ir/printer.h"

namespace duet {
namespace {

// An element of the upper half of the prime field or of a ring is shown as a negative number.
std::string ElementText(Block element, Type domain) {
  mpz_class number = (mpz_class(element.high) << 64) + element.low;
  if (domain == kGf128) return number.get_str();
  const mpz_class modulus = domain.is_ring() ? mpz_class(mpz_class(1) << domain.width) : Prime();
  number %= modulus;
  if (2 * number > modulus) number -= modulus;
  return number.get_str();
}

std::string LinearText(const Instruction& linear) {
  std::vector<std::string> parts;
  parts.reserve(linear.terms.size() + 1);
  for (const auto& [spot, factor] : linear.terms)
    parts.push_back(fmt::format("{}v{}", factor == kFieldOne ? "" : ElementText(factor, linear.domain) + " ", spot));
  if (parts.empty() || linear.constant != Block{}) parts.push_back(ElementText(linear.constant, linear.domain));
  return fmt::to_string(fmt::join(parts, " + "));
}

std::string InstructionText(const Instruction& instruction) {
  if (instruction.code == Opcode::kLinear) return LinearText(instruction);
  std::string text(instruction.info().name);
  for (const Term& term : instruction.terms) text += fmt::format(" v{}", term.spot);
  for (const ViewPiece& piece : instruction.pieces)
    text += fmt::format(" ({} of v{} from {} by {})", piece.count, piece.node, piece.first, piece.step);
  text += fmt::format(fmt::runtime(instruction.info().detail), instruction.detail);
  for (const WireTerm& term : instruction.wires) text += fmt::format(" s{}", term.wire);
  if (instruction.constant != Block{}) text += " + " + ElementText(instruction.constant, instruction.domain);
  if (instruction.bit) text += fmt::format(", bit {}", *instruction.bit);
  return instruction.code == Opcode::kOpen && instruction.detail != 0 ? text + " for an output" : text;
}

}  // namespace

std::string InstructionLine(const Instruction& instruction, Spot spot) {
  const Type domain = instruction.domain;
  const std::string type =
      domain.is_ring() ? fmt::format("ring{}", domain.width) : fmt::format("{}[{}]", domain.name(), instruction.rows);
  return fmt::format("  v{}: {}{} = {}\n", spot, instruction.is_public ? "public " : "", type,
                     InstructionText(instruction));
}

std::string Print(const Tape& tape) {
  std::string text = tape.clear ? "in the clear:\n" + Print(*tape.clear) : "";
  for (Spot spot = 0; spot < tape.instructions.size(); ++spot) {
    const Instruction& instruction = tape.instructions[spot];
    if (spot == 0 || instruction.phase != tape.instructions[spot - 1].phase)
      text += fmt::format("round {}, {}:\n", instruction.phase / 2, instruction.is_exchanged() ? "exchanged" : "local");
    text += InstructionLine(instruction, spot);
  }
  for (const auto& [value, mask] : tape.outputs)
    text += mask ? fmt::format("output v{} less v{}\n", value, *mask) : fmt::format("output v{}\n", value);
  return text;
}

}  // namespace duet
