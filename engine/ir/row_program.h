// Row-by-row work in the clear, on a chunk of rows at a time so that its values stay in the cache. A node runs on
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
#include "engine/ir/word_kernels.h"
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

  // With `first_root`, that root's lanes are written there if it is computed here.
  void Run(std::uint64_t rows, const Read& read, std::uint8_t* first_root = nullptr);
  // After Run.
  const std::uint8_t* LanesOf(NodeId root) const { return lanes_[root]; }

 private:
  struct Instruction {
    NodeId node;
    std::size_t offset;  // Of its lanes, in bytes for each row of a chunk.
    std::vector<WordCall> calls;
    const CompiledCircuit* circuit = nullptr;
  };

  std::uint8_t* RoomOf(const Instruction& instruction) const { return room_ + instruction.offset * chunk_rows_; }
  void RunAsGates(const GraphNode& node, const CompiledCircuit& circuit, std::uint64_t rows, std::uint8_t* out);

  const Graph& graph_;
  const NodeId first_root_;
  std::vector<Instruction> instructions_;
  std::uint64_t chunk_rows_ = 0;
  LaneBuffer buffer_;
  std::uint8_t* room_ = nullptr;
  std::vector<const std::uint8_t*> lanes_;  // By node.
  BitMatrix slots_;
  BitMatrix lines_;
};

// The bits of a constant, as one row.
ClearRows RowsOfConstant(const GraphNode& constant);

}  // namespace duet
