#include "engine/arithmetic/encoding.h"

#include "engine/ir/printer.h"

namespace duet {

void Walk(Coder& coder, Instruction& instruction) {
  auto& [code, domain, is_public, rows, terms, pieces, wires, constant, detail, bit, phase, last_use, slot] =
      instruction;
  std::uint32_t bit_from_one = bit ? *bit + 1 : 0;
  coder.Fields(code, domain.kind, domain.width, is_public, rows, constant, detail, bit_from_one, phase, last_use, slot);
  if (bit_from_one > 0) bit = bit_from_one - 1;
  coder.Each(terms, [&](Term& term) { coder.Fields(term.spot, term.factor); });
  coder.Each(pieces, [&](ViewPiece& each) { coder.Fields(each.node, each.first, each.count, each.step, each.start); });
  coder.Each(wires, [&](WireTerm& term) { coder.Fields(term.wire, term.sender, term.shift, term.weight); });
}

Digest HashOf(const Tape& tape) {
  Hasher hasher("duet tape");
  if (tape.clear) hasher.Add(Print(*tape.clear));
  Coder coder;
  Instruction copy{};
  for (const Instruction& instruction : tape.instructions) {
    Walk(coder, copy = instruction);
    hasher.Add(coder.written());
    coder.written().clear();
  }
  for (const TapeOutput& output : tape.outputs) hasher.Add(output.value);
  return hasher.Finish();
}

}  // namespace duet
