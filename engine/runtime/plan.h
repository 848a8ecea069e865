// How a job runs: a list of operators, and the registers between them. Nothing in it depends on the CPU or on timing,
// and its size does not depend on the rows.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/runtime/operator.h"

namespace duet {

inline constexpr std::uint64_t kMaxJobAndGates = std::uint64_t{1} << 48;

// What the joint circuits of one operator, or of a whole plan, come to.
struct Totals {
  std::uint64_t and_gates = 0;
  std::uint64_t xor_gates = 0;
  std::uint64_t depth = 0;                  // ANDs on the longest path, if each pass waits for the one before.
  std::uint32_t working_set = 0;            // The most wires of one row that are live at once.
  std::array<std::uint64_t, 3> fed_bits{};  // That enter the circuits from the clear, by Owner.

  std::uint64_t FedBits(Owner owner) const { return fed_bits.at(static_cast<std::size_t>(owner)); }
};

struct PlannedOperator {
  std::shared_ptr<const Operator> op;
  Totals totals;
  std::vector<RegisterId> makes;     // Before it starts.
  std::vector<RegisterId> releases;  // After it ends.
};

struct Plan : Totals {
  std::shared_ptr<const Computation> computation;
  std::vector<Register> registers;  // If the plan has circuits, the first are the outputs' shares, in order.
  std::vector<PlannedOperator> operators;
  Party larger_giver = Party::k0;  // The party that brings more bits to the circuits.
  // Covers the gates and their wiring, so that two releases that would run a job differently find out first.
  Digest hash{};

  const Signature& signature() const { return computation->signature; }
};

// From operators whose circuits are compiled. Throws BadInput if the job would pass a limit.
Plan AssemblePlan(std::shared_ptr<const Computation> computation, std::vector<Register> registers,
                  const std::vector<std::shared_ptr<Operator>>& operators);

// The bits that these owners bring to the circuits, for each run of operators that send no messages of their own.
std::vector<std::uint64_t> FedBitsByStretch(const Plan& plan, const std::vector<Owner>& owners);

}  // namespace duet
