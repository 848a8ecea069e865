// A machine whose bits are sliced into words. As it is, they are plain values; a subclass can make them XOR shares.
#pragma once

#include <span>
#include <vector>

#include "engine/runtime/local_input_stream.h"
#include "engine/runtime/machine.h"

namespace duet {

class SlicedMachine : public Machine {
 public:
  // `one` is the value, or the share, of the constant 1. The inputs that the stream does not supply are zeros.
  SlicedMachine(const Plan& plan, LocalInputStream& local_inputs, bool one)
      : local_inputs_(local_inputs), one_(one), registers_(plan.registers.size()) {}

  void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) override { registers_[id].Shape(bits, rows); }
  void Release(RegisterId id) override { registers_[id] = {}; }
  void Begin(const WiredCircuit& part, std::uint64_t rows) override;
  void Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) override;
  void Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) override {
    registers_[id].Read(bit, run, slots_[slot], row);
  }
  void Run() override { RunGates(*part_->circuit, slots_); }
  void Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) override {
    registers_[id].Write(bit, run, slots_[slot]);
  }
  void Share(Slot slot, std::uint64_t* words) override { std::copy_n(slots_[slot], slots_.stride(), words); }

 protected:
  const WiredCircuit& part() const { return *part_; }
  std::uint64_t rows() const { return rows_; }
  // The bits past the last row hold anything.
  BitMatrix& slots() { return slots_; }

 private:
  LocalInputStream& local_inputs_;
  const bool one_;
  std::vector<BitMatrix> registers_;
  BitMatrix slots_;
  const WiredCircuit* part_ = nullptr;
  std::uint64_t rows_ = 0;
};

}  // namespace duet
