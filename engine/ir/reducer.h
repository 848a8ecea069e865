// A reduction in the clear, which takes its rows as they are computed.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/ir/row_program.h"

namespace duet {

class Reducer {
 public:
  virtual ~Reducer() = default;

  // The next rows, as lanes of each of the reduction's operands.
  virtual void Add(std::span<const std::uint8_t* const> lanes, std::uint64_t rows) = 0;
  // A value for each of the node's results.
  virtual std::vector<SharedRows> Finish() = 0;
};

// `circuits` outlives it.
std::unique_ptr<Reducer> ReducerFor(const Graph& graph, const GraphNode& reduction, Timing timing,
                                    NodeCircuits& circuits);

// The sums of the rows up to each, for integers of up to 128 bits. Unlike a scan's network, it reads each row once.
ClearRows RunningSums(const ClearRows& rows);

}  // namespace duet
