// Row-by-row work in the clear, on a chunk of rows at a time so that its values stay in the cache. A step runs on
// machine words if word_kernels.h can do that, and otherwise as its gates, on 64 rows to a word.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/circuit/compiler.h"
#include "engine/ir/word_steps.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/clear_rows.h"

namespace duet {

// The circuits of the nodes that run as gates, by their operations and types. A loop's rounds share theirs.
struct NodeCircuits {
  std::map<std::string, CompiledCircuit> by_key;
  std::uint64_t estimated_gates = 0;
};

class RowProgram {
 public:
  // The most that its lanes take, unless one row needs more.
  static constexpr std::size_t kMostLaneBytes = 4 * kMiB;

  // Returns an input's lanes for the chunk, in `scratch` unless they lie ready.
  using Read = std::function<const std::uint8_t*(std::uint32_t input, std::uint8_t* scratch)>;

  // The graph has only inputs, constants and row-by-row nodes, and outlives this. No chunk has more than `most_rows`.
  RowProgram(const Graph& graph, std::span<const NodeId> roots, std::uint64_t most_rows, Timing timing,
             NodeCircuits& circuits);

  std::uint64_t chunk_rows() const { return chunk_rows_; }

  // A root that is computed here is written to its entry of `places`, if it has one that is not null.
  void Run(std::uint64_t rows, const Read& read, std::span<std::uint8_t* const> places = {});
  // After Run, by the root's place among the roots.
  const std::uint8_t* LanesOf(std::size_t root) const { return lanes_[program_.roots[root]]; }

 private:
  struct Instruction {
    StepId step;
    std::uint8_t* room = nullptr;
    std::size_t root = 0;  // Past the last if it is none.
    const CompiledCircuit* circuit = nullptr;
  };

  void GiveRoom(std::span<Instruction> instructions, std::span<const StepId> last_use, std::uint64_t most_rows);
  void RunStep(const Instruction& instruction, std::uint64_t rows, const Read& read, std::uint8_t* out);
  void RunAsGates(const WordStep& step, const CompiledCircuit& circuit, std::uint64_t rows, std::uint8_t* out);

  const Graph& graph_;
  WordSteps program_;
  // The steps whose rows are all alike run only when more of their rows are needed than are ready.
  std::vector<Instruction> uniform_;
  std::uint64_t uniform_rows_ = 0;
  std::vector<Instruction> varying_;
  std::uint64_t chunk_rows_ = 0;
  LaneBuffer buffer_;
  std::vector<const std::uint8_t*> lanes_;  // By step.
  BitMatrix slots_;
  BitMatrix lines_;
};

// The bits of a constant, as one row.
ClearRows RowsOfConstant(const GraphNode& constant);

}  // namespace duet
