#include "engine/arithmetic/tape_verifier.h"

#include <algorithm>

namespace duet {
namespace {

// Each FaultOf function returns what is wrong with an instruction, or an empty text.

std::string_view FaultOfForm(const Instruction& each, std::uint32_t wire_slots) {
  const OpcodeInfo& info = each.info();
  const bool in_ring = each.domain.is_ring();
  if (in_ring ? info.domains == OpcodeInfo::Domains::kFields || each.domain.width > kWidestRing
              : info.domains == OpcodeInfo::Domains::kRings || !each.domain.is_field())
    return "is in a domain that lacks it";
  if (each.terms.size() != info.terms.value_or(each.terms.size()) ||
      each.pieces.empty() == (each.code == Opcode::kGather) ||
      (info.wires == OpcodeInfo::Wires::kNone && !each.wires.empty()))
    return "has the wrong operands";
  const auto is_in_range = [&](const WireTerm& term) {
    return term.wire < wire_slots && term.shift < each.domain.width;
  };
  return std::ranges::all_of(each.wires, is_in_range) ? "" : "has a wire outside its circuit or its ring";
}

std::string_view FaultOfOperand(std::span<const Instruction> all, Spot spot, Spot read) {
  const Instruction& each = all[spot];
  if (read >= spot || !all[read].info().has_result) return "reads a vector that nothing has made";
  const Instruction& operand = all[read];
  if ((operand.is_exchanged() && operand.phase == each.phase) || operand.last_use < spot)
    return "reads a vector that is not there in its round";
  if (operand.domain.kind != each.domain.kind ||
      operand.domain.width < (each.code == Opcode::kKeep ? each.detail : each.domain.width))
    return "reads a vector of another field or of a narrower ring";
  return each.is_public && !operand.is_public && each.code != Opcode::kOpen ? "is public but reads a secret" : "";
}

bool HasItsRows(std::span<const Instruction> all, const Instruction& each) {
  if (each.code == Opcode::kSum)
    return each.detail > 0 && each.rows == DivideRoundingUp(all[each.terms[0].spot].rows, each.detail);
  std::uint64_t gathered = 0;
  for (const auto& [spot, first, count, step, start] : each.pieces) {
    if (start != gathered || (count > 0 && std::max(first, first + step * (count - 1)) >= all[spot].rows)) return false;
    gathered += count;
  }
  const auto serves = [&](const Term& term) { return all[term.spot].rows == 1 || all[term.spot].rows == each.rows; };
  return each.code == Opcode::kGather ? gathered == each.rows : std::ranges::all_of(each.terms, serves);
}

std::string_view FaultOf(std::span<const Instruction> all, Spot spot, std::uint32_t wire_slots) {
  const Instruction& each = all[spot];
  std::string_view fault = FaultOfForm(each, wire_slots);
  ForEachOperand(each, [&](Spot read) { fault = fault.empty() ? FaultOfOperand(all, spot, read) : fault; });
  if (!fault.empty()) return fault;
  if ((each.phase % 2 == 1) != each.is_exchanged() || (spot > 0 && each.phase < all[spot - 1].phase))
    return "is out of its round";
  if (each.domain.is_field() && (each.code == Opcode::kScale || each.code == Opcode::kBitOf) &&
      !all[each.terms.back().spot].is_public)
    return "takes a secret for a public value";
  return HasItsRows(all, each) ? "" : "has other rows than its operands";
}

}  // namespace

void Verify(const Tape& tape, std::uint32_t wire_slots) {
  const std::vector<Instruction>& all = tape.instructions;
  for (Spot spot = 0; spot < all.size(); ++spot) {
    if (const std::string_view fault = FaultOf(all, spot, wire_slots); !fault.empty())
      throw InternalError("instruction v{} of a tape, {}, {}", spot, all[spot].info().name, fault);
  }
  const auto is_kept = [&](Spot spot) { return spot < all.size() && all[spot].last_use == all.size(); };
  for (const auto& [value, mask] : tape.outputs) {
    if (!is_kept(value) || !all[value].is_public || (mask && !is_kept(*mask)))
      throw InternalError("the output v{} of a tape is not opened and kept to the end", value);
  }
}

}  // namespace duet
