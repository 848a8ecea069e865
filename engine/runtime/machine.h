// What a back end supplies to run circuits: its own kind of secret bit, in slots and in registers.
#pragma once

#include <cstdint>

#include "engine/runtime/circuit_use.h"

namespace duet {

// A batch is Begin, then Input or Read for every input slot's rows in rising order, then Run, then Write or Share.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) = 0;
  virtual void Release(RegisterId id) = 0;

  // Of the `most` equal batches of one pass from `first` on, returns how many it takes as a group. Each of those is
  // loaded after a Select, one Run runs them all, and each is stored after another Select.
  virtual std::uint64_t BeginGroup(const Batch& /*first*/, std::uint64_t /*most*/) { return 1; }
  virtual void Select(std::uint64_t /*place*/) {}

  virtual void Begin(const WiredCircuit& part, std::uint64_t rows) = 0;
  // Comes with Begin, for a machine whose gates read and write registers themselves.
  virtual void Locate(const Batch& /*batch*/) {}
  // The next `count` bits that this owner has in the clear. They come from a LocalInputStream.
  virtual void Input(Owner owner, Slot slot, std::uint64_t row, std::uint64_t count) = 0;
  // A bit above the register's is zero.
  virtual void Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) = 0;
  virtual void Run() = 0;
  virtual void Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) = 0;
  // This side's share of the slot's rows, 64 to a word.
  virtual void Share(Slot slot, std::uint64_t* words) = 0;
};

}  // namespace duet
