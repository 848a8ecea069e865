#include "engine/operators/groups.h"

#include <algorithm>
#include <cstring>

#include "engine/operators/labelled_rows.h"

namespace duet {
namespace {

constexpr std::uint64_t kGroupsAtOnce = 4096;

Bytes AllLanes(const ClearRows& rows, LaneBuffer& buffer) {
  return rows.Read({.first = 0, .step = 1, .count = rows.rows()}, buffer);
}

std::span<const std::uint32_t> NumbersIn(const ClearRows& rows, LaneBuffer& buffer) {
  return {reinterpret_cast<const std::uint32_t*>(AllLanes(rows, buffer).data()), rows.rows()};
}

// A group's total is the difference of two running sums.
template <typename Word>
void WriteTotals(const Groups& groups, Bytes lanes, ClearRows& totals) {
  SecretArray<Word> sums(groups.order().size() + 1);
  sums[0] = 0;
  for (std::size_t place = 0; const std::uint32_t row : groups.order())
    std::memcpy(&sums[++place], &lanes[row * sizeof(Word)], sizeof(Word));
  for (std::size_t place = 1; place < sums.size(); ++place) sums[place] += sums[place - 1];
  const Word mask = static_cast<Word>(~Word{0}) >> (8 * sizeof(Word) - totals.width());
  SecretArray<Word> piece(kGroupsAtOnce);
  std::uint32_t start = 0;
  for (std::uint64_t first = 0; first < totals.rows(); first += kGroupsAtOnce) {
    const std::uint64_t count = std::min(kGroupsAtOnce, totals.rows() - first);
    for (std::uint64_t i = 0; i < count; start = groups.ends()[first + i++])
      piece[i] = static_cast<Word>(sums[groups.ends()[first + i]] - sums[start]) & mask;
    totals.Write({.first = first, .step = 1, .count = count}, AsBytes(piece).data());
  }
}

// Each step takes the next number, or ends the group, so the steps are as many whatever the numbers are.
SharedRows EndsOfSorted(const ClearRows& sorted, std::uint64_t groups) {
  LaneBuffer buffer;
  const std::span<const std::uint32_t> numbers = NumbersIn(sorted, buffer);
  const SharedRows result = Shared(ClearRows::Zeros(32, groups));
  auto* const ends = reinterpret_cast<std::uint32_t*>(result->LanesAt(0));
  const auto rows = static_cast<std::uint32_t>(numbers.size());
  for (std::uint32_t place = 0, group = 0; group < groups;) {
    const std::uint32_t is_left = Differ(place, rows);
    const std::uint32_t is_no_greater = 1 - ((std::uint64_t{group} - numbers[Chosen(is_left, place, 0)]) >> 63);
    const std::uint32_t takes_row = is_left & (is_no_greater | (1 - Differ(group + 1, groups)));
    ends[group] = place;
    place += takes_row;
    group += 1 - takes_row;
  }
  return result;
}

}  // namespace

Groups::Groups(const ClearRows& order, const ClearRows& ends)
    : order_(NumbersIn(order, buffers_[0])), ends_(NumbersIn(ends, buffers_[1])) {}

SharedRows Groups::Totals(const ClearRows& column) const {
  const SharedRows totals = Shared(ClearRows::Zeros(column.width(), ends_.size()));
  constexpr std::array kByLane = {WriteTotals<std::uint8_t>, WriteTotals<std::uint16_t>, WriteTotals<std::uint32_t>,
                                  WriteTotals<std::uint64_t>, WriteTotals<__uint128_t>};
  LaneBuffer buffer;
  kByLane.at(std::countr_zero(column.lane_bytes()))(*this, AllLanes(column, buffer), *totals);
  return totals;
}

SharedRows Groups::Firsts(const ClearRows& column) const {
  // Each step takes the next row, or ends the group. A group with no rows keeps a row that differs from its
  // neighbours', so that the gather below takes as long however many are empty.
  const auto rows = static_cast<std::uint32_t>(order_.size());
  SecretVector<std::uint32_t> firsts(ends_.size());
  std::uint32_t least = rows;
  for (std::uint32_t place = 0, group = 0; group < ends_.size();) {
    const std::uint32_t takes_row = Differ(place, ends_[group]);
    const std::uint32_t row = order_[Chosen(takes_row, place, group % rows)];
    firsts[group] = Chosen(Differ(least, rows), least, row);
    least = Chosen(takes_row, Chosen((std::uint64_t{row} - least) >> 63, row, least), rows);
    place += takes_row;
    group += 1 - takes_row;
  }
  const SharedRows result = Shared(ClearRows::Zeros(column.width(), ends_.size()));
  LaneBuffer buffer;
  const Bytes lanes = AllLanes(column, buffer);
  const std::size_t lane = column.lane_bytes();
  SecretBytes piece(kGroupsAtOnce * lane);
  for (std::uint64_t first = 0; first < firsts.size(); first += kGroupsAtOnce) {
    const std::uint64_t count = std::min(kGroupsAtOnce, firsts.size() - first);
    for (std::uint64_t i = 0; i < count; ++i) std::memcpy(&piece[i * lane], &lanes[firsts[first + i] * lane], lane);
    result->Write({.first = first, .step = 1, .count = count}, piece.data());
  }
  return result;
}

GroupOperator::GroupOperator(PlanBuilder& builder, NodeId id)
    : Operator({"groups", builder.graph()[id].rows, std::string(InfoOf(builder.graph()[id].op).name),
                builder.graph()[id].owner}),
      op_(builder.graph()[id].op) {
  const GraphNode& node = builder.graph()[id];
  for (const NodeId operand : node.operands) reads_.push_back(builder.WordsOf(operand));
  writes_ = {builder.RegisterOf(id)};
  const std::uint64_t rows = builder.graph()[node.operands.back()].rows;
  scratch_bytes_ = 2 * rows * LaneBytes(node.type.width) + node.rows * sizeof(std::uint32_t);
}

void GroupOperator::RunAhead(ClearRegisters& clear) const {
  if (op_ == Op::kGroupEnds) return clear.Set(writes_[0], EndsOfSorted(clear.At(reads_[0]), description_.rows));
  const Groups groups(clear.At(reads_[0]), clear.At(reads_[1]));
  const ClearRows& column = clear.At(reads_[2]);
  clear.Set(writes_[0], op_ == Op::kGroupTotals ? groups.Totals(column) : groups.Firsts(column));
}

}  // namespace duet
