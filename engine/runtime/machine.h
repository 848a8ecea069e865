// What a Boolean protocol supplies to run a plan: its own kind of secret bit, in slots and in registers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/crypto/bits.h"
#include "engine/values/bit_matrix.h"

namespace duet {

// A batch is Begin, then Input or Read for every input slot's rows in rising order, then Run, then Write or Share.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) = 0;
  virtual void Release(RegisterId id) = 0;

  virtual void Begin(const WiredCircuit& part, std::uint64_t rows) = 0;
  // The next `count` bits that this owner has in the clear. They come from a LocalInputStream.
  virtual void Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) = 0;
  // A bit above the register's is zero.
  virtual void Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) = 0;
  virtual void Run() = 0;
  virtual void Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) = 0;
  // This side's share of the slot's rows, 64 to a word.
  virtual void Share(Slot slot, std::uint64_t* words) = 0;
};

// Is told of the slots that hold a batch's rows of an output, from its lowest bit.
using OnOutput = std::function<void(const Sink& sink, const Batch& batch, std::span<const Slot> slots)>;

// Runs the joint part of every batch.
void Execute(const Plan& plan, const Batching& batching, Machine& machine, const OnOutput& on_output);
// Returns this side's shares of the outputs: additive ones for a ring type, and else XOR shares.
Values Execute(const Plan& plan, const Batching& batching, Machine& machine);

// The steps of Execute. The first is for Batches: it makes and releases the joint registers, or the others.
Batches::OnStage KeepRegisters(const Plan& plan, Machine& machine, bool joint);
void BeginJointPart(const Batch& batch, Machine& machine);
void StoreResults(const WiredCircuit& part, const Batch& batch, Machine& machine, const OnOutput& on_output);

// The bits of the outputs that a party learns, in the order in which Execute comes to them, and the values that they
// make.
std::uint64_t OutputBits(const Plan& plan, Party party);
Values OutputsFrom(const Bits& bits, const Plan& plan, const Batching& batching, Party party);

}  // namespace duet
