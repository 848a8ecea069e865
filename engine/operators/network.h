// Runs a circuit on each pair of rows of a network, layer by layer and in place: it sorts, merges, permutes or scans.
#pragma once

#include <vector>

#include "engine/operators/plan_builder.h"

namespace duet {

class NetworkOperator final : public Operator {
 public:
  // A column that no later operator reads is left out, unless the network goes by it.
  NetworkOperator(PlanBuilder& builder, NodeId id);

  void AddToHash(Hasher& hasher) const override { hasher.Add(AsBytes(layers_)); }
  Sequence<Batch> Passes(std::uint64_t batch_rows) const override;

 private:
  std::vector<Layer> layers_;
  std::vector<std::size_t> circuit_of_layer_;
};

}  // namespace duet
