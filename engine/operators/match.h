// The operators on two parties' sets of keys, whose protocols are in sets/. The querier is the owner of the first
// operand.
#pragma once

#include "engine/operators/plan_builder.h"
#include "engine/sets/chosen_voles.h"
#include "engine/sets/session.h"

namespace duet {

// The results of a match. The last two are there only with a payload.
enum MatchResult : std::uint8_t { kMatchOrder, kMatchEnds, kQuerierTags, kTableTags, kQuerierPayloads, kTablePayloads };

// Adds a protocol's price to one side's cost.
void AddSetPrice(const SetPrice& price, bool queries, Cost& cost, VoleChecks checks = VoleChecks::kAsTheKeysSay);

// For each of a job's lookups, which share the chance of an error equally, in all the job's parts.
std::uint32_t StatisticalBitsOfLookups(std::uint64_t lookups, const Shape& shape);

// Of a match or an intersection.
SetShape ShapeOfSets(const Graph& graph, const GraphNode& node);
// `number` differs for each operator of the job.
SetSession SessionOfSets(const Exchange& exchange, std::uint64_t number);
// What the table's owner does before it sends the tags of an intersection.
void ReleaseTags(const Context& context);

class SetOperator : public Operator {
 public:
  void AddToHash(Hasher& hasher) const override;
  std::uint64_t scratch_bytes() const override { return std::max(price_.querier_memory, price_.table_memory); }
  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override { AddSetPrice(price_, Queries(party), cost); }

 protected:
  SetOperator(PlanBuilder& builder, NodeId id, SetPrice (*price_of)(const SetShape&));
  bool Queries(Party party) const { return OwnerOf(party) == querier_; }
  SetSession SessionOf(const Exchange& exchange) const { return SessionOfSets(exchange, number_); }

  const SetShape shape_;

 private:
  const SetPrice price_;
  const Owner querier_;
  const NodeId number_;
};

class MatchOperator final : public SetOperator {
 public:
  MatchOperator(PlanBuilder& builder, NodeId id);
  void RunMessages(const Exchange& exchange) const override;
};

// Its result is one of the querier's outputs, which that party thus learns before the job's end.
class IntersectOperator final : public SetOperator {
 public:
  IntersectOperator(PlanBuilder& builder, NodeId id);
  void RunMessages(const Exchange& exchange) const override;
};

}  // namespace duet
