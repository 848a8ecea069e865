#include "engine/arithmetic/tape_printer.h"

#include <fmt/format.h>

#include <vector>

#include "engine/base/text.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// An element of the upper half of the prime field is shown as a negative number.
std::string ElementText(Block element, FieldId field) {
  mpz_class number = (mpz_class(element.high) << 64) + element.low;
  if (field == FieldId::kPrime && 2 * number > Prime()) number -= Prime();
  return number.get_str();
}

std::string LinearText(const Instruction& linear) {
  std::vector<std::string> parts;
  parts.reserve(linear.terms.size() + 1);
  for (const auto& [spot, factor] : linear.terms)
    parts.push_back(fmt::format("{}v{}", factor == kFieldOne ? "" : ElementText(factor, linear.field) + " ", spot));
  if (parts.empty() || linear.constant != Block{}) parts.push_back(ElementText(linear.constant, linear.field));
  return fmt::to_string(fmt::join(parts, " + "));
}

std::string GatherText(const Instruction& gather) {
  std::vector<std::string> parts;
  parts.reserve(gather.pieces.size());
  for (const ViewPiece& piece : gather.pieces)
    parts.push_back(fmt::format("{} of v{} from {} by {}", piece.count, piece.node, piece.first, piece.step));
  return fmt::format("gather {}", fmt::join(parts, ", "));
}

std::string InstructionText(const Instruction& instruction) {
  const auto operand = [&](std::size_t index) { return instruction.terms.at(index).spot; };
  const std::uint32_t detail = instruction.detail;
  switch (instruction.code) {
    case Opcode::kPublic:
      return fmt::format("public value {}", detail);
    case Opcode::kRandom:
      return "random " + Counted(detail, "bit");
    case Opcode::kMask:
      return fmt::format("mask of party {}", detail);
    case Opcode::kLinear:
      return LinearText(instruction);
    case Opcode::kScale:
      return fmt::format("scale v{} by v{}", operand(0), operand(1));
    case Opcode::kGather:
      return GatherText(instruction);
    case Opcode::kSum:
      return fmt::format("sum v{} in groups of {}", operand(0), detail);
    case Opcode::kBitOf:
      return fmt::format("bit {} of v{}", detail, operand(0));
    case Opcode::kZero:
      return fmt::format("claim that v{} is zero", operand(0));
    case Opcode::kInput:
      return instruction.bit ? fmt::format("bit {} of input {}", *instruction.bit, detail)
                             : fmt::format("input {}", detail);
    case Opcode::kMultiply:
      return fmt::format("multiply v{} v{}", operand(0), operand(1));
    case Opcode::kOpen:
      return fmt::format("open v{}{}", operand(0), detail != 0 ? " for an output" : "");
  }
  return "";
}

}  // namespace

std::string Print(const Tape& tape) {
  std::string text = tape.clear ? "in the clear:\n" + Print(*tape.clear) : "";
  for (Spot spot = 0; spot < tape.instructions.size(); ++spot) {
    const Instruction& instruction = tape.instructions[spot];
    if (spot == 0 || instruction.phase != tape.instructions[spot - 1].phase)
      text += fmt::format("round {}, {}:\n", instruction.phase / 2, instruction.is_exchanged() ? "exchanged" : "local");
    text += fmt::format("  v{}: {}{}[{}] = {}\n", spot, instruction.is_public ? "public " : "",
                        (instruction.field == FieldId::kPrime ? kFp : kGf128).name(), instruction.rows,
                        InstructionText(instruction));
  }
  for (const auto& [value, mask] : tape.outputs)
    text += mask ? fmt::format("output v{} less v{}\n", value, *mask) : fmt::format("output v{}\n", value);
  return text;
}

}  // namespace duet
