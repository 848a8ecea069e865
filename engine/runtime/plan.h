// An outline with its circuits made, in one family of blocks: all that a Boolean protocol needs to price a job and to
// run it. Nothing in it depends on the CPU or on timing, and its size does not depend on the rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/compiler/circuit_cache.h"
#include "engine/planner/planner.h"

namespace duet {

inline constexpr std::uint64_t kMaxJobAndGates = std::uint64_t{1} << 48;

// The next inputs of a circuit.
struct Load {
  Leaf leaf;
  std::span<const std::uint32_t> bits;
};

// Its sinks take its first outputs.
struct WiredCircuit {
  const CompiledCircuit* circuit = nullptr;  // Null if the part has nothing to do.
  const RingCircuit* ring = nullptr;         // Null if it has no additive values.
  std::vector<Load> loads;
  std::vector<Sink> sinks;
};

// What runs on a batch of rows: each side's own work in the clear, and then the joint circuit.
struct Step {
  WiredCircuit clear;
  WiredCircuit joint;
};

struct Stage {
  std::uint64_t rows;
  std::uint64_t columns = 0;
  Step step;
  std::vector<std::array<Step, 2>> tree;
  std::vector<Layer> layers;
  std::optional<Routing> routing;
  std::vector<RegisterId> makes;
  std::vector<RegisterId> releases;  // After its last batch.
};

struct Tape;

struct Plan {
  std::shared_ptr<const Computation> computation;
  std::vector<SharedCircuit> circuits;  // What the parts point into.
  std::vector<Register> registers;
  std::vector<Stage> stages;

  // Of the joint circuits.
  std::uint64_t and_gates = 0;
  std::uint64_t xor_gates = 0;
  std::uint64_t depth = 0;                  // ANDs on the longest path, if each stage waits for the one before.
  std::uint32_t working_set = 0;            // The most wires of one row that are live at once.
  std::array<std::uint64_t, 3> fed_bits{};  // That enter them from the clear, by Owner.
  // Covers the gates and their wiring, so that two releases that would run a job differently find out first.
  Digest hash{};

  std::shared_ptr<const Tape> tape;  // For a protocol that computes in fields. The plan then has no stages.

  const Signature& signature() const { return computation->signature; }
  std::uint64_t FedBits(Owner owner) const { return fed_bits.at(static_cast<std::size_t>(owner)); }
};

// Throws BadInput if the job would pass a limit.
Plan MakePlan(const Outline& outline, Family family, CircuitCache& cache);

void ForEachStep(const Stage& stage, const auto& visit) {
  visit(stage.step);
  for (const auto& level : stage.tree) std::ranges::for_each(level, visit);
}

// Calls `visit` with each step of a stage, the rows that it runs on at once, not yet cut into batches, and how many
// times.
using PassVisitor = std::function<void(const Step&, std::uint64_t rows, std::uint64_t times)>;
void ForEachPass(const Stage& stage, const PassVisitor& visit);

}  // namespace duet
