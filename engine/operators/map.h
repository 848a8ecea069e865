// Runs one circuit on each row. Row-by-row work is fused into it, so only what a later operator reads is kept.
#pragma once

#include "engine/runtime/operator.h"

namespace duet {

class MapOperator final : public Operator {
 public:
  MapOperator(std::uint64_t rows, CircuitUse use);

  Sequence<Batch> Passes(std::uint64_t batch_rows) const override;
};

}  // namespace duet
