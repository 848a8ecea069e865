#include "engine/runtime/footprint.h"

#include <algorithm>
#include <functional>
#include <map>

namespace duet {
namespace {

std::uint64_t InWholeWords(std::uint64_t rows) { return DivideRoundingUp(rows, 64) * 64; }

Footprint OfSecretBits(std::uint64_t bits, std::uint64_t rows) { return {bits * rows, bits * InWholeWords(rows), 0}; }
Footprint OfSlicedBits(std::uint64_t bits, std::uint64_t rows) { return {.clear = bits * InWholeWords(rows)}; }

void Merge(Footprint& into, const Footprint& other, auto how) {
  for (const auto part : {&Footprint::joint, &Footprint::sliced_joint, &Footprint::clear})
    into.*part = how(into.*part, other.*part);
}

void KeepLarger(Footprint& most, const Footprint& other) {
  Merge(most, other, [](std::uint64_t a, std::uint64_t b) { return std::max(a, b); });
}

Footprint OfRegister(const Register& held, std::uint64_t batch_rows) {
  if (IsInMachine(held.representation) && held.representation != Representation::kRingWords)
    return OfSecretBits(held.bits, RowsHeld(held, batch_rows));
  if (held.representation == Representation::kStreamedWords) return {};
  return {.clear = (held.representation == Representation::kPackedBits ? 1 : 8 * StrideOf(held.bits)) * held.rows};
}

void AddSlots(const Step& step, std::uint64_t rows, Footprint& most) {
  if (step.clear.circuit != nullptr) KeepLarger(most, OfSlicedBits(step.clear.circuit->slots, rows));
  const CompiledCircuit* joint = step.joint.circuit;
  if (joint == nullptr) return;
  KeepLarger(most, OfSecretBits(joint->slots, rows));
  // Its inputs as they are read and as they wait, and its outputs.
  KeepLarger(most, OfSlicedBits(2 * std::uint64_t{joint->slots} + joint->outputs.size(), rows));
}

std::uint64_t BitsOfWindows(const Plan& plan, const Operator& op, std::uint64_t batch_rows) {
  std::uint64_t bits = 0;
  for (const RegisterId id : RegistersRead(op)) {
    const Register& read = plan.registers[id];
    if (read.representation == Representation::kStreamedWords)
      bits += 8 * StrideOf(read.bits) * std::min(read.rows, std::max(batch_rows, kWindowRows));
  }
  return bits;
}

}  // namespace

Footprint FootprintOf(const Plan& plan, const Batching& batching) {
  std::map<RegisterId, Footprint> sizes;
  Footprint held;
  Footprint most_held;
  Footprint most_slots;
  std::uint64_t most_scratch = 0;
  for (const PlannedOperator& planned : plan.operators) {
    const Operator& op = *planned.op;
    const std::uint64_t batch_rows = BatchRows(op, batching);
    for (const RegisterId id : planned.makes)
      Merge(held, sizes[id] = OfRegister(plan.registers[id], batch_rows), std::plus());
    KeepLarger(most_held, {held.joint, held.sliced_joint, held.clear + BitsOfWindows(plan, op, batch_rows)});
    most_scratch = std::max(most_scratch, op.scratch_bytes());
    for (const CircuitUse& use : op.circuits()) {
      AddSlots(use.once, 1, most_slots);
      AddSlots(use.rows, std::min(batch_rows, op.description().rows), most_slots);
    }
    for (const RegisterId id : planned.releases) Merge(held, sizes[id], std::minus());
  }
  most_slots.clear = 2 * most_slots.clear + 8 * most_scratch;
  Merge(most_held, most_slots, std::plus());
  return most_held;
}

}  // namespace duet
