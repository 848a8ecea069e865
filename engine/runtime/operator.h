// One step of a plan. Everything about it follows from public facts, so both sides build the same one. An operator
// does one of three kinds of work, and overrides that kind's functions.
//
// Circuits: it says which rows each of its circuits runs on. The back end runs them, and prices them from the same
// list.
//
// Clear work: its owner runs it alone, as far ahead of the circuits as their inputs are wanted.
//
// Messages: it talks to the peer itself. Nothing after it starts until it has ended, so it can read the shares that
// circuits have written, and write words for later circuits to read.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/sequence.h"
#include "engine/crypto/hash.h"
#include "engine/runtime/circuit_use.h"
#include "engine/runtime/clear_registers.h"
#include "engine/runtime/context.h"
#include "engine/runtime/cost.h"

namespace duet {

// What an operator that sends messages works on.
struct Exchange {
  const Context& context;
  ClearRegisters& clear;
  Values& shares;   // By register. This side's, of those that are kShares.
  Values& outputs;  // By port. Only the outputs that this side learns.
};

class Operator {
 public:
  // Its line in the printed plan. The plan's hash covers it.
  struct Description {
    std::string_view name;
    std::uint64_t rows;
    std::string work;
    Owner owner = Owner::kJoint;
  };

  virtual ~Operator() = default;

  const Description& description() const { return description_; }
  // Of the program's statements that its work comes from. The two sides' may differ.
  const std::set<std::uint32_t>& lines() const { return lines_; }
  void NoteLineOf(const GraphNode& node) {
    if (node.statement > 0) lines_.insert(node.statement);
  }
  // The registers that it reads and writes beside those of its circuits.
  const std::vector<RegisterId>& reads() const { return reads_; }
  const std::vector<RegisterId>& writes() const { return writes_; }
  // Adds whatever decides how it runs, beside its description, its registers and its circuits.
  virtual void AddToHash(Hasher& /*hasher*/) const {}
  // Its work in full, if that is no circuit.
  virtual std::string Listing() const { return ""; }
  // The most bytes that it holds outside registers and circuits.
  virtual std::uint64_t scratch_bytes() const { return 0; }

  // Circuits.
  const std::vector<CircuitUse>& circuits() const { return circuits_; }
  std::vector<CircuitUse>& circuits() { return circuits_; }
  // The rows for its circuits' steps, in order. A pass may have more rows than a batch, and is then cut.
  virtual Sequence<Batch> Passes(std::uint64_t /*batch_rows*/) const { return {}; }
  // Whether its registers hold several batches, which are then made smaller.
  virtual bool holds_batches() const { return false; }

  // Clear work.
  virtual void RunAhead(ClearRegisters& /*clear*/) const {}

  // Messages.
  virtual bool sends_messages() const { return false; }
  virtual void PriceMessages(Party /*party*/, Cost& /*cost*/) const {}
  virtual void RunMessages(const Exchange& /*exchange*/) const {}

 protected:
  explicit Operator(Description description) : description_(std::move(description)) {}

  Description description_;
  std::set<std::uint32_t> lines_;
  std::vector<RegisterId> reads_;
  std::vector<RegisterId> writes_;
  std::vector<CircuitUse> circuits_;
};

// Calls `visit` with each step of an operator's circuits.
void ForEachStep(const Operator& op, const auto& visit) {
  for (const CircuitUse& use : op.circuits()) {
    visit(use.once);
    visit(use.rows);
  }
}

// The operator's passes, after the steps that its circuits run only once.
Sequence<Batch> PassesOf(const Operator& op, std::uint64_t batch_rows);

// Each in order and once, with those of its compiled circuits.
std::vector<RegisterId> RegistersRead(const Operator& op);
std::vector<RegisterId> RegistersWritten(const Operator& op);

}  // namespace duet
