// Work on what one party knows, or both do. It runs in the clear, on machine words (ir/interpreter.h).
#pragma once

#include <functional>
#include <vector>

#include "engine/ir/interpreter.h"
#include "engine/operators/plan_builder.h"

namespace duet {

class LocalOperator final : public Operator {
 public:
  // It computes the roots, which are the owner's, from inputs and from the nodes for which `is_leaf` holds.
  LocalOperator(PlanBuilder& builder, Owner owner, const Roots& roots, const std::function<bool(NodeId)>& is_leaf);

  void AddToHash(Hasher& hasher) const override { hasher.Add(Listing()); }
  std::string Listing() const override;
  std::uint64_t scratch_bytes() const override { return scratch_bytes_; }
  void RunAhead(ClearRegisters& clear) const override;

 private:
  std::uint64_t BytesHeldForWindows() const;

  Graph graph_;
  Roots roots_;  // `writes` has the registers of the whole ones, and then of the streamed ones.
  std::vector<Source> inputs_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace duet
