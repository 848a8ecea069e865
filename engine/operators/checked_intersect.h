// A whole job that is one checked intersection (sets/checked_intersection.h). Each side packs its keys in the clear,
// and the querier works out every output by itself, so nothing is opened.
#pragma once

#include <memory>
#include <optional>

#include "engine/ir/subgraph.h"
#include "engine/runtime/operator.h"
#include "engine/sets/session.h"

namespace duet {

class CheckedIntersectOperator final : public Operator {
 public:
  // All of the graph is one party's work, but for the copies of the outputs and a kIntersect, which it lacks if a side
  // has no rows. An input that the signature does not have is a secret random value.
  CheckedIntersectOperator(std::shared_ptr<const Computation> computation, Party querier);

  void AddToHash(Hasher& hasher) const override;
  std::string Listing() const override;
  std::uint64_t scratch_bytes() const override { return scratch_bytes_; }
  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override;
  void RunMessages(const Exchange& exchange) const override;

 private:
  struct Sets {
    SetShape shape;
    Subgraph keys;
    Subgraph table_keys;
  };

  // The values of the part's roots. `found` is the intersection's result, if the part reads that.
  std::vector<SharedRows> WorkOut(const Subgraph& part, ClearRegisters& clear, const SharedRows& found = nullptr) const;

  const std::shared_ptr<const Computation> computation_;
  const Party querier_;
  std::optional<Sets> sets_;
  Subgraph outputs_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace duet
