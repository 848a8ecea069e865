// Runs one circuit on each row. Row-by-row work is fused into it, so only what a later operator reads is kept.
#pragma once

#include <utility>

#include "engine/runtime/operator.h"

namespace duet {

class MapOperator : public Operator {
 public:
  MapOperator(std::uint64_t rows, CircuitUse use);

  Sequence<Batch> Passes(std::uint64_t batch_rows) const final;

 protected:
  // The derived class adds the circuit.
  explicit MapOperator(Description description) : Operator(std::move(description)) {}
};

}  // namespace duet
