#include "engine/operators/route.h"

#include <algorithm>
#include <utility>

#include "engine/operators/permuter_router.h"

namespace duet {
namespace {

// Many sets of swaps give one order, and for a public order both sides must find the same.
Prg CoinsOf(Owner owner) { return Prg(owner == Owner::kPublic ? Block{} : Random<Block>()); }

std::span<RowLabels> LabelsIn(ClearRows& order) {
  return {reinterpret_cast<RowLabels*>(order.LanesAt(0)), order.rows()};
}

SharedRows FindRegister(ClearRegisters& clear, RegisterId id, Owner owner) {
  return clear.Find({Source::Kind::kRegister, id, owner});
}

}  // namespace

OrderOperator::OrderOperator(const std::vector<Register>& registers, std::optional<RegisterId> keys, RegisterId order)
    : Operator({"order", registers[order].rows, keys ? "sorted" : "random", registers[order].owner}),
      key_bits_(keys ? registers[*keys].bits : 0) {
  if (keys) reads_.push_back(*keys);
  writes_.push_back(order);
}

std::uint64_t OrderOperator::scratch_bytes() const { return description_.rows * BytesOfSortingARow(key_bits_); }

void OrderOperator::RunAhead(ClearRegisters& clear) const {
  Prg coins = CoinsOf(description_.owner);
  const SharedRows order = Shared(ClearRows::Zeros(8 * sizeof(RowLabels), description_.rows));
  DrawLabels<SecretArray>(LabelsIn(*order), &RowLabels::entering, coins, clear.tick());
  if (reads_.empty()) {
    DrawLabels<SecretArray>(LabelsIn(*order), &RowLabels::leaving, coins, clear.tick());
  } else {
    OrderByKey<SecretArray>(clear.At(reads_[0]), LabelsIn(*order), clear.tick());
  }
  clear.Set(writes_[0], order);
}

MoveOperator::MoveOperator(PlanBuilder& builder, NodeId id)
    : Operator({"move", builder.graph()[id].rows, "", builder.graph()[id].owner}),
      backward_(builder.graph()[id].op == Op::kMoveBack) {
  description_.work = backward_ ? "a column, back from an order" : "a column, into an order";
  for (const NodeId operand : builder.graph()[id].operands) reads_.push_back(builder.RegisterOf(operand));
  writes_ = {builder.RegisterOf(id)};
}

std::uint64_t MoveOperator::scratch_bytes() const { return description_.rows * sizeof(std::uint64_t); }

void MoveOperator::RunAhead(ClearRegisters& clear) const {
  const SharedRows order = FindRegister(clear, reads_[0], description_.owner);
  clear.Set(writes_[0], MovedRows<SecretArray>(clear.At(reads_[1]), LabelsIn(*order), backward_, clear.tick()));
}

RouteOperator::RouteOperator(PlanBuilder& builder, NodeId id)
    : Operator({"route", builder.graph()[builder.graph()[id].operands[0]].rows, "the swaps of an order",
                builder.graph()[id].owner}),
      pairs_(builder.graph()[id].rows) {
  reads_ = {builder.RegisterOf(builder.graph()[id].operands[0])};
  writes_ = {builder.RegisterOf(id)};
}

std::uint64_t RouteOperator::scratch_bytes() const { return PermuterRouter<SecretArray>::BytesFor(description_.rows); }

void RouteOperator::RunAhead(ClearRegisters& clear) const {
  Prg coins = CoinsOf(description_.owner);
  const SharedRows order = FindRegister(clear, reads_[0], description_.owner);
  const SharedRows swaps = Shared(ClearRows::PackedZeros(pairs_));
  PermuterRouter<SecretArray>(LabelsIn(*order), coins, clear.tick()).Route(swaps->packed_words());
  clear.Set(writes_[0], swaps);
}

}  // namespace duet
