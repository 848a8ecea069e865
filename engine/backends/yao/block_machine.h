// A machine whose wires are one or two blocks each, such as labels. A subclass gives them their inputs and gates.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/backends/yao/half_gates.h"
#include "engine/base/secret.h"
#include "engine/runtime/executor.h"

namespace duet {

// As many rows as have their labels fit a core's cache.
std::uint64_t MostGarbledRows(const WiredCircuit& part);
inline constexpr Batching kGarbledBatching = {MostGarbledRows, true};

// Of machines that have this many blocks for each wire between them, and of a LocalInputStream.
std::uint64_t MemoryOfWires(const Plan& plan, const Batching& batching, std::uint64_t blocks);

class BlockMachine : public Machine {
 public:
  void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) override;
  void Release(RegisterId id) override { registers_[id] = {}; }
  void Begin(const WiredCircuit& part, std::uint64_t rows) override;
  void Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) override;
  void Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) override;
  void Run() override;
  void Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) override;
  // The lowest bit of each wire.
  void Share(Slot slot, std::uint64_t* words) override;

  // For RunGates.
  virtual void Xor(std::span<const SlotGate> gates);
  virtual void And(std::span<const SlotGate> gates) = 0;

  // The batch's rows of a slot.
  std::span<Block> Wires(Slot slot) { return {&slots_[(slot * rows_) << width_bits_], rows_ << width_bits_}; }
  // Hands a batch that is loaded, or has run, to another machine.
  void SwapSlots(SecretArray<Block>& other) { std::swap(slots_, other); }

 protected:
  // `constants` is the wire for 0 and then the wire for 1. `report` is called every few milliseconds.
  BlockMachine(const Plan& plan, std::span<const Block> constants, std::function<void()> report);

  std::uint64_t rows() const { return rows_; }
  // This and Xor are for batches whose rows are a power of two.
  GateRun RunOf(std::span<const SlotGate> gates) { return {slots_.data(), row_bits_, gates.data(), gates.size()}; }
  // For each row of the batch.
  void CountWork(std::size_t gates);

 private:
  // Makes the wires of an owner's next input bits.
  virtual void NextInputs(Owner owner, std::span<Block> wires) = 0;

  // Row by row within each bit.
  struct Held {
    SecretArray<Block> wires{0};
    std::uint32_t bits = 0;
    std::uint64_t rows = 0;
  };

  const HalfGatesKernel& kernel_;
  const SecretVector<Block> constants_;
  const unsigned width_bits_;
  const std::function<void()> report_;
  const CompiledCircuit* circuit_ = nullptr;
  std::vector<Held> registers_;
  SecretArray<Block> slots_{0};
  std::uint64_t rows_ = 0;
  unsigned row_bits_ = 0;
  std::uint64_t unreported_ = 0;
};

}  // namespace duet
