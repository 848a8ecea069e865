#include "engine/runtime/sliced_machine.h"

namespace duet {

void SlicedMachine::Begin(const WiredCircuit& part, std::uint64_t rows) {
  part_ = &part;
  rows_ = rows;
  slots_.ShapeForGates(part.circuit->slots, rows, one_);
}

void SlicedMachine::Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) {
  if (local_inputs_.Supplies(owner)) return local_inputs_.Take(slots_[slot], row, count);
  slots_.Read(slots_.lines(), {0, 0, count}, slots_[slot], row);
}

}  // namespace duet
