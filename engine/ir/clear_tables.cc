#include "engine/ir/clear_tables.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <string_view>

#include "engine/crypto/random.h"

namespace duet {
namespace {

constexpr std::uint32_t kNoRow = ~std::uint32_t{0};

Column AsBitsColumn(const ClearRows& rows) { return rows.ToColumn({TypeKind::kBits, rows.width()}, {}, true); }

std::string_view RowOf(const Column& column, std::size_t row) {
  return AsText(column.bytes().subspan(row * column.stride(), column.stride()));
}

// Each row has those of the columns side by side, in whole bytes.
Column SideBySideRows(std::span<const SharedRows> columns) {
  if (columns.size() == 1) return AsBitsColumn(*columns[0]);
  std::uint32_t bytes = 0;
  for (const SharedRows& column : columns) bytes += StrideOf(column->width());
  Column all(8 * bytes, true, columns[0]->rows());
  for (std::size_t at = 0; const SharedRows& rows : columns) {
    const Column column = AsBitsColumn(*rows);
    for (std::size_t row = 0, count = column.rows(); row < count; ++row)
      std::ranges::copy(RowOf(column, row), &all.bytes()[row * bytes + at]);
    at += column.stride();
  }
  return all;
}

// The first row that has each key, in a hash table with linear probing.
class FirstRows {
 public:
  explicit FirstRows(const Column& keys) : keys_(keys), slots_(std::bit_ceil(2 * keys.rows() + 1), kNoRow) {}

  // Returns the first row that has this row's key.
  std::uint32_t Add(std::uint32_t row) {
    std::uint32_t& first = SlotOf(RowOf(keys_, row));
    if (first == kNoRow) first = row;
    return first;
  }
  // It holds kNoRow if no row has the key.
  std::uint32_t& SlotOf(std::string_view key) {
    for (std::size_t slot = std::hash<std::string_view>()(key);; ++slot) {
      std::uint32_t& row = slots_[slot & (slots_.size() - 1)];
      if (row == kNoRow || RowOf(keys_, row) == key) return row;
    }
  }

 private:
  const Column& keys_;
  SecretVector<std::uint32_t> slots_;
};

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

std::vector<SharedRows> LookUpRows(std::span<const SharedRows> operands, std::size_t key_columns) {
  const Column keys = SideBySideRows(operands.first(key_columns));
  const Column table = SideBySideRows(operands.subspan(key_columns, key_columns));
  FirstRows first_rows(table);
  for (std::uint32_t row = 0, rows = table.rows(); row < rows; ++row) first_rows.Add(row);
  std::vector<std::uint32_t> order(keys.rows());
  std::vector<SharedRows> results = {Shared(ClearRows::Zeros(1, order.size()))};
  for (std::size_t row = 0; row < order.size(); ++row) {
    order[row] = first_rows.SlotOf(RowOf(keys, row));
    *results[0]->LanesAt(row) = order[row] == kNoRow ? 0 : 1;
  }
  AddGathered(operands.subspan(2 * key_columns), order, results);
  return results;
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> FindRepeatedRows(std::span<const SharedRows> table,
                                                                        std::size_t key_columns) {
  const Column keys = SideBySideRows(table.first(key_columns));
  const Column values = SideBySideRows(table.subspan(key_columns));
  FirstRows first_rows(keys);
  for (std::uint32_t row = 0, rows = keys.rows(); row < rows; ++row) {
    const std::uint32_t first = first_rows.Add(row);
    if (RowOf(values, first) != RowOf(values, row)) return std::pair(first, row);
  }
  return std::nullopt;
}

}  // namespace duet
