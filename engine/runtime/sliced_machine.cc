#include "engine/runtime/sliced_machine.h"

#include <functional>

#include "engine/crypto/random.h"
#include "engine/runtime/local_input_stream.h"

namespace duet {
namespace {

void ApplyGates(BitMatrix& slots, std::span<const SlotGate> gates, auto operation) {
  std::uint64_t* const words = slots[0];
  const std::size_t stride = slots.stride();
  if (stride == 1) {
    for (const auto [left, right, out] : gates) words[out] = operation(words[left], words[right]);
    return;
  }
  for (const auto [left, right, out] : gates) {
    for (std::size_t i = 0; i < stride; ++i)
      words[out * stride + i] = operation(words[left * stride + i], words[right * stride + i]);
  }
}

}  // namespace

void SlicedMachine::Begin(const WiredCircuit& part, std::uint64_t rows) {
  part_ = &part;
  rows_ = rows;
  slots_.Shape(part.circuit->slots, rows);
  std::fill_n(slots_[kZeroWire], slots_.stride(), 0);
  std::fill_n(slots_[kOneWire], slots_.stride(), one_ ? ~std::uint64_t{0} : 0);
}

void SlicedMachine::Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) {
  if (local_inputs_->Supplies(owner)) return local_inputs_->Take(slots_[slot], row, count);
  slots_.Read(slots_.lines(), {0, 0, count}, slots_[slot], row);
}

void SlicedMachine::Xor(std::span<const SlotGate> gates) { ApplyGates(slots_, gates, std::bit_xor()); }
void SlicedMachine::And(std::span<const SlotGate> gates) { ApplyGates(slots_, gates, std::bit_and()); }

Values RunInClear(const Plan& plan, const Values& inputs, const std::function<void()>& tick) {
  LocalInputStream local_inputs(plan, kSlicedBatching, inputs, {Owner::kPublic, Owner::kParty0, Owner::kParty1}, tick, Random<TaskId>());
  SlicedMachine machine(plan, &local_inputs, true);
  return Execute(plan, kSlicedBatching, machine);
}

}  // namespace duet
