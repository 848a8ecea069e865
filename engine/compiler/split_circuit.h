// A fragment, compiled: its circuit, optimised, and split gate by gate so that nothing is computed more securely or
// more often than it must be. A gate that reads only one party's inputs, or public ones, runs in the clear at whoever
// has them, which is sound only against a semi-honest peer: planner/binding.h leaves no such gate. A gate that reads
// only single values runs once, and not for each row.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/circuit/builder.h"
#include "engine/circuit/compiler.h"
#include "engine/compiler/fragment.h"
#include "engine/compiler/ring_circuit.h"
#include "engine/crypto/hash.h"

namespace duet {

// Part of the key of every stored circuit. It goes up whenever a fragment would compile differently.
inline constexpr std::uint32_t kCompilerVersion = 5;

// In the order in which they run.
enum CircuitPartIndex : std::uint8_t { kClearOnce, kJointOnce, kClearRows, kJointRows, kCircuitParts };

// The next inputs of a part: some bits of a leaf, or some outputs of an earlier part. With no bits, it is a leaf
// that the tape loads in words.
struct Wiring {
  bool from_part;
  std::uint32_t index;
  Owner owner;
  std::vector<std::uint32_t> bits;
};

// The outputs of kJointRows are the fragment's. Those of another part are what later parts take from it.
struct CircuitPart {
  CompiledCircuit circuit;
  std::vector<Wiring> inputs;
  Tape tape;  // Empty in a part that has no additive values.

  // If it has none, its tape may still read inputs, for results that are all zero.
  bool has_outputs() const {
    const auto stores = [](const Instruction& each) { return !each.info().has_result && each.code != Opcode::kUnpack; };
    return !circuit.outputs.empty() || std::ranges::any_of(tape.instructions, stores);
  }
};

struct SplitCircuit {
  std::array<CircuitPart, kCircuitParts> parts;
  Digest digest;            // Of its encoding.
  std::uint64_t bytes = 0;  // In memory.
};
using SharedCircuit = std::shared_ptr<const SplitCircuit>;

// The result has no digest or size yet.
SplitCircuit CompileFragment(const Fragment& fragment, Family family);

}  // namespace duet
