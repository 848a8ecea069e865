#include "engine/ir/clear_tables.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "engine/crypto/random.h"

namespace duet {
namespace {

constexpr std::uint32_t kNoRow = ~std::uint32_t{0};

Column AsBitsColumn(const ClearRows& rows) { return rows.ToColumn({TypeKind::kBits, rows.width()}, {}, true); }

std::string_view RowOf(const Column& column, std::size_t row) {
  return AsText(column.bytes().subspan(row * column.stride(), column.stride()));
}

// Row i of each result is row order[i] of its column, or zero for kNoRow.
void AddGathered(std::span<const SharedRows> columns, std::span<const std::uint32_t> order,
                 std::vector<SharedRows>& results) {
  LaneBuffer buffer;
  for (const SharedRows& column : columns) {
    ClearRows& gathered = *results.emplace_back(Shared(ClearRows::Zeros(column->width(), order.size())));
    std::uint8_t* const lane = buffer.Reserve(column->lane_bytes());
    for (std::uint64_t row = 0; row < order.size(); ++row) {
      if (order[row] == kNoRow) continue;
      gathered.Write({.first = row, .step = 1, .count = 1},
                     column->Read({.first = order[row], .step = 1, .count = 1}, lane));
    }
  }
}

// Turns a float's bits into an unsigned number in the same order.
template <typename Float, typename Unsigned>
void RankFloat(MutableBytes key) {
  Float value{};
  std::memcpy(&value, key.data(), sizeof(value));
  const auto bits = std::bit_cast<Unsigned>(value);
  Unsigned rank = value < 0 ? ~bits : bits | Unsigned{1} << (8 * sizeof(Unsigned) - 1);
  if (value != value) rank = ~Unsigned{};  // NOLINT(misc-redundant-expression): a NaN.
  std::memcpy(key.data(), &rank, sizeof(rank));
}

}  // namespace

std::vector<SharedRows> SortRows(Type key, std::span<const SharedRows> columns) {
  Column ranks = AsBitsColumn(*columns[0]);
  for (std::size_t row = 0; row < ranks.rows(); ++row) {
    const MutableBytes rank = ranks.bytes().subspan(row * ranks.stride(), ranks.stride());
    if (key.is_signed()) rank.back() ^= 1 << ((key.width - 1) % 8);
    if (key.is_float()) key == kF32 ? RankFloat<float, std::uint32_t>(rank) : RankFloat<double, std::uint64_t>(rank);
    std::ranges::reverse(rank);
  }
  std::vector<std::uint32_t> order(ranks.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return std::pair(RowOf(ranks, row), row); });
  std::vector<SharedRows> sorted;
  AddGathered(columns, order, sorted);
  return sorted;
}

std::vector<SharedRows> ShuffleRows(std::span<const SharedRows> columns) {
  std::vector<SharedRows> shuffled;
  AddGathered(columns, Shuffled(columns[0]->rows(), Prg(Random<Block>())), shuffled);
  return shuffled;
}

std::vector<SharedRows> LookUpRows(std::span<const SharedRows> operands) {
  const Column keys = AsBitsColumn(*operands[0]);
  const Column table = AsBitsColumn(*operands[1]);
  std::unordered_map<std::string_view, std::uint32_t> first_rows(table.rows());
  for (std::uint32_t row = 0; row < table.rows(); ++row) first_rows.try_emplace(RowOf(table, row), row);
  std::vector<std::uint32_t> order(keys.rows());
  std::vector<SharedRows> results = {Shared(ClearRows::Zeros(1, order.size()))};
  for (std::size_t row = 0; row < order.size(); ++row) {
    const auto found = first_rows.find(RowOf(keys, row));
    order[row] = found == first_rows.end() ? kNoRow : found->second;
    *results[0]->LanesAt(row) = order[row] == kNoRow ? 0 : 1;
  }
  AddGathered(operands.subspan(2), order, results);
  return results;
}

}  // namespace duet
