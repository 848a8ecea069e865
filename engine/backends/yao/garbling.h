// One side of a garbled circuit in motion: the labels of a batch of rows, and the stream of tables between the sides.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/backends/yao/block_machine.h"
#include "engine/backends/yao/scheme.h"

namespace duet {

// All that one side holds, but for the outputs and the OTs.
std::uint64_t GarblingMemory(const Plan& plan, const Scheme& scheme);
// Of the tables that one machine holds.
std::uint64_t BytesOfPiece(const Scheme& scheme);

// The garbler holds each wire's label for 0, and the evaluator the label for the wire's value. The evaluator's label
// for both constants is zero.
class Garbling : public BlockMachine {
 public:
  struct Setting {
    const Scheme& scheme;
    Block hash_key;
    const Block* offset;  // Null at the evaluator. Its lowest bit is 1, and it outlives the machine.
    std::function<void(Owner owner, std::span<Block> wires)> next_inputs;
    // Tables pass in pieces, none of which outlasts its batch. This takes the garbler's, or fills the evaluator's.
    std::function<void(MutableBytes piece)> pass_tables;
    std::function<void(std::uint64_t tables)> report;
  };

  Garbling(const Plan& plan, Setting setting);

  void Begin(const WiredCircuit& part, std::uint64_t rows) override;
  void Xor(std::span<const SlotGate> gates) override;
  void And(std::span<const SlotGate> gates) override { RunWithTables(GateKind::kAnd, gates); }

  // The next table gets this number. No two of a job's tables may have the same.
  void SkipTo(std::uint64_t table) { tables_done_ = table; }

 protected:
  const Setting& setting() const { return setting_; }
  std::uint64_t tables_done() const { return tables_done_; }

 private:
  void NextInputs(Owner owner, std::span<Block> wires) override { setting_.next_inputs(owner, wires); }
  void RunWithTables(GateKind kind, std::span<const SlotGate> gates);

  const Setting setting_;
  SecretArray<Block> piece_;
  std::uint64_t tables_done_ = 0;  // In the whole job, so that no tweak repeats.
  std::uint64_t batch_end_ = 0;
  std::size_t piece_size_ = 0;  // In tables.
  std::size_t piece_used_ = 0;
};

}  // namespace duet
