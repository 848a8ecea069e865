#include "engine/operators/permute.h"

#include <fmt/format.h>

#include <utility>

#include "engine/base/text.h"
#include "engine/operators/groups.h"
#include "engine/operators/permuter_router.h"
#include "engine/values/bit_matrix.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

RowNetwork PermuterOf(std::uint64_t rows) { return {RowNetwork::Kind::kPermuter, rows}; }

// Labels with which each row goes to its place. The rows are visited in a random order, since places that are in order
// would be quicker to read.
SecretArray<RowLabels> OrderOfPlaces(std::span<const std::uint32_t> places, Prg& coins,
                                     const std::function<void()>& tick) {
  const SecretArray<RowLabel> leaving = RandomLabels<SecretArray>(places.size(), coins);
  const SecretArray<RowLabel> turns = RandomLabels<SecretArray>(places.size(), coins);
  SecretArray<RowLabel> by_turn(places.size());
  SecretArray<RowLabels> order(places.size());
  ForEachSetRow(places.size(), tick, [&](std::size_t row) { by_turn[turns[row]] = places[row]; });
  ForEachSetRow(places.size(), tick, [&](std::size_t turn) { by_turn[turn] = leaving[by_turn[turn]]; });
  ForEachSetRow(places.size(), tick, [&](std::size_t row) { order[row] = {by_turn[turns[row]], leaving[row]}; });
  return order;
}

// Appends the settings with which a permuter takes each row to its place. The places follow from secrets, so the rows
// are routed under random labels.
std::uint64_t AppendRoute(std::span<const std::uint32_t> places, const std::function<void()>& tick,
                          std::uint64_t* settings, std::uint64_t at) {
  Prg coins(Random<Block>());
  SecretArray<RowLabels> order = OrderOfPlaces(places, coins, tick);
  const RowNetwork permuter = PermuterOf(places.size());
  SecretVector<std::uint64_t> swaps(WordsFor(permuter.Pairs()), 0);
  PermuterRouter<SecretArray>(order, coins, tick).Route(swaps.data());
  return AppendSettings(permuter, swaps.data(), settings, at);
}

// For each of as many places as there are bins: whether a group starts there.
SecretBytes GroupStarts(std::span<const std::uint32_t> ends) {
  SecretBytes starts(ends.size() + 1, 0);
  starts[0] = 1;
  for (const std::uint32_t end : ends) starts[end] = 1;
  starts[ends.back()] = 0;
  starts.pop_back();
  return starts;
}

// A bin with rows goes to the start of its group. The empty bins fill the other places, which are as many. No step
// branches on a group's size.
SecretVector<std::uint32_t> PlacesOfBins(std::span<const std::uint32_t> ends, Bytes starts) {
  SecretVector<std::uint32_t> spare(ends.size() + 1, 0);
  for (std::uint32_t place = 0, count = 0; place < starts.size(); count += 1 - starts[place++]) spare[count] = place;
  SecretVector<std::uint32_t> places(ends.size());
  for (std::uint32_t bin = 0, start = 0, taken = 0; bin < ends.size(); start = ends[bin++]) {
    const std::uint32_t is_empty = 1 - Differ(ends[bin], start);
    places[bin] = Chosen(is_empty, spare[taken], start);
    taken += is_empty;
  }
  return places;
}

}  // namespace

SwitchingOperator::SwitchingOperator(PlanBuilder& builder, NodeId id)
    : Operator({InfoOf(builder.graph()[id].op).name, builder.graph()[id].rows}),
      array_(),
      router_(builder.graph()[builder.graph()[id].operands[0]].owner) {
  for (const NodeId operand : builder.graph()[id].operands) reads_.push_back(builder.WordsOf(operand));
  writes_ = {builder.RegisterOf(id, 0), builder.RegisterOf(id, 1)};
  array_ = builder.registers()[reads_.back()];
}

std::uint64_t SwitchingOperator::scratch_bytes() const {
  return 2 * WordRows::BytesFor(array_.bits, array_.rows) + network_.ScratchBytes(array_.bits);
}

void SwitchingOperator::PriceMessages(Party party, Cost& cost) const {
  network_.Price(array_.bits, OwnerOf(party) == router_, cost);
}

WordRows SwitchingOperator::SharesOfArray(const Exchange& exchange) const {
  if (array_.owner == Owner::kJoint) {
    const Column& shares = exchange.shares[reads_.back()].value();
    return {array_.bits, shares.bytes(), shares.stride()};
  }
  if (array_.owner != OwnerOf(exchange.context.party)) return {array_.bits, array_.rows};
  const ClearRows& whole = exchange.clear.At(reads_.back());
  LaneBuffer lanes;
  return {array_.bits, whole.Read({.first = 0, .step = 1, .count = array_.rows}, lanes), whole.lane_bytes()};
}

void SwitchingOperator::RunMessages(const Exchange& exchange) const {
  const bool routes = OwnerOf(exchange.context.party) == router_;
  SecretVector<std::uint64_t> settings(routes ? WordsFor(network_.switches()) : 0, 0);
  if (routes) WriteSettings(exchange.clear, settings.data());
  WordRows rows = SharesOfArray(exchange);
  routes ? network_.RunAsRouter(exchange.context, settings.data(), rows) : network_.RunAsHolder(exchange.context, rows);
  exchange.clear.Set(writes_[routes ? 0 : 1], rows.First(description_.rows));
}

PermuteOperator::PermuteOperator(PlanBuilder& builder, NodeId id)
    : SwitchingOperator(builder, id), permuter_(builder.graph()[id].Get<NetworkAttribute>().network) {
  network_.AddSwaps(permuter_);
  description_.work =
      fmt::format("{} switches{}", Grouped(network_.switches()), permuter_.backward ? ", in reverse" : "");
}

void PermuteOperator::WriteSettings(ClearRegisters& clear, std::uint64_t* settings) const {
  AppendSettings(permuter_, clear.At(reads_[0]).packed_words(), settings, 0);
}

SwitchNetwork SpreadNetwork(std::uint64_t bins, std::uint64_t rows, const LookupAttribute& lookup) {
  SwitchNetwork network;
  network.AddSwaps(PermuterOf(bins));
  if (lookup.has_distinct_keys) return network;
  network.AddCopies(rows);
  network.AddSwaps(PermuterOf(rows));
  return network;
}

SpreadOperator::SpreadOperator(PlanBuilder& builder, NodeId id)
    : SwitchingOperator(builder, id), has_distinct_keys_(builder.graph()[id].Get<LookupAttribute>().has_distinct_keys) {
  network_ = SpreadNetwork(array_.rows, description_.rows, builder.graph()[id].Get<LookupAttribute>());
  description_.work = fmt::format("from {}, by {} switches", Counted(array_.rows, "bin"), Grouped(network_.switches()));
}

std::uint64_t SpreadOperator::scratch_bytes() const {
  const std::uint64_t routing =
      PermuterRouter<SecretArray>::BytesFor(array_.rows) + array_.rows * (sizeof(RowLabels) + 2 * sizeof(RowLabel));
  return std::max(routing + network_.switches() / 4, SwitchingOperator::scratch_bytes());
}

void SpreadOperator::WriteSettings(ClearRegisters& clear, std::uint64_t* settings) const {
  const Groups groups(clear.At(reads_[0]), clear.At(reads_[1]));
  const SecretBytes starts = GroupStarts(groups.ends());
  SecretVector<std::uint32_t> places = PlacesOfBins(groups.ends(), starts);
  if (has_distinct_keys_) {
    const auto rows = static_cast<std::uint32_t>(groups.order().size());
    for (std::uint32_t& place : places) {
      const std::uint32_t is_row = (std::uint64_t{place} - rows) >> 63;
      place = Chosen(is_row, groups.order()[Chosen(is_row, place, 0)], place);
    }
  }
  std::uint64_t at = AppendRoute(places, clear.tick(), settings, 0);
  if (has_distinct_keys_) return;
  for (std::size_t place = 1; place < groups.order().size(); ++place, ++at)
    settings[at / 64] |= std::uint64_t{1U - starts[place]} << at % 64;
  AppendRoute(groups.order(), clear.tick(), settings, at);
}

}  // namespace duet
