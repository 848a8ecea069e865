#include "engine/operators/match.h"

#include <fmt/format.h>

#include <bit>

#include "engine/base/text.h"
#include "engine/sets/halved_match.h"
#include "engine/sets/intersection.h"

namespace duet {

std::uint32_t StatisticalBitsOfLookups(std::uint64_t lookups, const Shape& shape) {
  constexpr std::uint32_t kStatisticalBitsOfJob = 40;
  return kStatisticalBitsOfJob + std::bit_width(std::max<std::uint64_t>(lookups * shape.parts, 1) - 1);
}

SetShape ShapeOfSets(const Graph& graph, const GraphNode& node) {
  return {.keys = graph[node.operands[0]].rows,
          .table_rows = graph[node.operands[1]].rows,
          .payload_bits = node.operands.size() > 2 ? graph[node.operands[2]].type.width : 0,
          .statistical_bits = node.Get<SetAttribute>().statistical_bits};
}

SetSession SessionOfSets(const Exchange& exchange, std::uint64_t number) {
  const Context& context = exchange.context;
  return {.peer = context.peer,
          .supply = context.supply,
          .task = context.task,
          .number = number,
          .tick = exchange.clear.tick(),
          .threads = context.threads};
}

void ReleaseTags(const Context& context) {
  context.supply.task_keys().guard.RequireKeys();  // The peer may have been caught on another lane.
  context.observer.Releasing();
}

void AddSetPrice(const SetPrice& price, bool queries, Cost& cost, VoleChecks checks) {
  cost.sent += queries ? price.from_querier : price.from_table;
  cost.received += queries ? price.from_table : price.from_querier;
  cost.flights += price.flights;
  cost.and_gates += price.triples;
  cost.Use(Kind::kBitTriples, price.triples);
  const bool is_checked = checks == VoleChecks::kChecked;
  const Kind received = is_checked ? Kind::kCheckedVoleReceive : Kind::kVoleReceive;
  const Kind sent = is_checked ? Kind::kCheckedVoleSend : Kind::kVoleSend;
  cost.Use(queries ? received : sent, price.voles);
}

SetOperator::SetOperator(PlanBuilder& builder, NodeId id, SetPrice (*price_of)(const SetShape&))
    : Operator({InfoOf(builder.graph()[id].op).name, builder.graph()[id].rows}),
      shape_(ShapeOfSets(builder.graph(), builder.graph()[id])),
      price_(price_of(shape_)),
      querier_(builder.graph()[builder.graph()[id].operands[0]].owner),
      number_(id) {
  const GraphNode& node = builder.graph()[id];
  for (const NodeId operand : node.operands) reads_.push_back(builder.WordsOf(operand));
  for (std::uint32_t result = 0; result < node.results.size(); ++result)
    writes_.push_back(builder.RegisterOf(id, result));
  description_.work = fmt::format("{} against {}", Counted(shape_.keys, "key"), Counted(shape_.table_rows, "row"));
}

void SetOperator::AddToHash(Hasher& hasher) const {
  hasher.Add(shape_.payload_bits).Add(shape_.statistical_bits).Add(static_cast<std::uint64_t>(querier_)).Add(number_);
}

MatchOperator::MatchOperator(PlanBuilder& builder, NodeId id) : SetOperator(builder, id, PriceOfHalvedMatch) {
  description_.work += fmt::format(", in {}", Counted(BinsOf(shape_), "bin"));
  if (shape_.payload_bits > 0) description_.work += fmt::format(", with {} each", Counted(shape_.payload_bits, "bit"));
}

void MatchOperator::RunMessages(const Exchange& exchange) const {
  ClearRegisters& clear = exchange.clear;
  const bool has_payload = shape_.payload_bits > 0;
  const auto keep = [&](MatchShares shares, MatchResult tags, MatchResult payloads) {
    clear.Set(writes_[tags], std::move(shares.tags));
    if (has_payload) clear.Set(writes_[payloads], std::move(shares.payloads));
  };
  if (!Queries(exchange.context.party)) {
    const ClearRows* const payloads = has_payload ? &clear.At(reads_[2]) : nullptr;
    return keep(HalvedMatchAsTable(SessionOf(exchange), shape_, clear.At(reads_[1]), payloads), kTableTags,
                kTablePayloads);
  }
  QuerierMatch match = HalvedMatchAsQuerier(SessionOf(exchange), shape_, clear.At(reads_[0]));
  clear.Set(writes_[kMatchOrder], std::move(match.rows.order));
  clear.Set(writes_[kMatchEnds], std::move(match.rows.ends));
  keep(std::move(match.shares), kQuerierTags, kQuerierPayloads);
}

IntersectOperator::IntersectOperator(PlanBuilder& builder, NodeId id) : SetOperator(builder, id, PriceOfIntersection) {}

void IntersectOperator::RunMessages(const Exchange& exchange) const {
  const Context& context = exchange.context;
  if (Queries(context.party))
    return exchange.clear.Set(writes_[0],
                              IntersectAsQuerier(SessionOf(exchange), shape_, exchange.clear.At(reads_[0])));
  IntersectAsTable(SessionOf(exchange), shape_, exchange.clear.At(reads_[1]), [&] { ReleaseTags(context); });
}

}  // namespace duet
