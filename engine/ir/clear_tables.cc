#include "engine/ir/clear_tables.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <string_view>

#include "engine/crypto/random.h"
#include "engine/ir/wide_rows.h"

namespace duet {
namespace {

constexpr std::uint32_t kNoRow = ~std::uint32_t{0};

Column AsBitsColumn(const ClearRows& rows) { return rows.ToColumn({TypeKind::kBits, rows.width()}, {}, true); }

std::string_view RowOf(const Column& column, std::size_t row) {
  return AsText(column.bytes().subspan(row * column.stride(), column.stride()));
}

// The rows of some columns, each as a string of bytes.
class RowBytes {
 public:
  explicit RowBytes(std::span<const SharedRows> columns) : rows_(columns[0]->rows()) {
    const RowRun all{.first = 0, .step = 1, .count = rows_};
    if (columns.size() == 1 && columns[0]->lane_bytes() == StrideOf(columns[0]->width())) {
      stride_ = columns[0]->lane_bytes();
      bytes_ = columns[0]->Read(all, buffer_).data();
      return;
    }
    for (const SharedRows& column : columns) stride_ += StrideOf(column->width());
    std::uint8_t* place = buffer_.Reserve(rows_ * stride_);
    bytes_ = place;
    for (const SharedRows& rows : columns) {
      const Column column = AsBitsColumn(*rows);
      for (std::size_t row = 0; row < rows_; ++row) std::ranges::copy(RowOf(column, row), place + row * stride_);
      place += rows_ > 0 ? column.stride() : 0;
    }
  }

  std::uint32_t rows() const { return rows_; }
  std::string_view operator[](std::size_t row) const { return AsText({bytes_ + row * stride_, stride_}); }

 private:
  std::uint32_t rows_;
  std::size_t stride_ = 0;
  LaneBuffer buffer_;
  const std::uint8_t* bytes_ = nullptr;
};

// The first row that has each key, in a hash table with linear probing. Above its row, a slot has some bits of the
// key's hash, so that few other keys are read.
class FirstRows {
 public:
  explicit FirstRows(const RowBytes& keys)
      : keys_(keys),
        row_mask_(std::bit_ceil(keys.rows() + 1) - 1),
        slots_(std::bit_ceil(2 * std::size_t{keys.rows()} + 1), kNoRow) {}

  // Adds the rows in order, for as long as `go_on(row, first row that has its key)` is true.
  void AddAll(const auto& go_on) {
    ForEachHash(keys_, [&](std::uint32_t row, std::size_t hash) {
      std::uint32_t& slot = SlotOf(keys_[row], hash);
      if (slot == kNoRow) slot = TagOf(hash) | row;
      return go_on(row, slot & row_mask_);
    });
  }

  // For each of the wanted keys its first row, or kNoRow.
  std::vector<std::uint32_t> Find(const RowBytes& wanted) {
    std::vector<std::uint32_t> found(wanted.rows());
    ForEachHash(wanted, [&](std::uint32_t row, std::size_t hash) {
      const std::uint32_t slot = SlotOf(wanted[row], hash);
      found[row] = slot == kNoRow ? kNoRow : slot & row_mask_;
      return true;
    });
    return found;
  }

 private:
  // Each slot is fetched some rows before it is needed.
  void ForEachHash(const RowBytes& keys, const auto& visit) const {
    std::array<std::size_t, 32> hashes{};
    for (std::size_t row = 0; row < keys.rows() + hashes.size(); ++row) {
      std::size_t& hash = hashes[row % hashes.size()];
      if (row >= hashes.size() && !visit(row - hashes.size(), hash)) return;
      if (row >= keys.rows()) continue;
      hash = std::hash<std::string_view>()(keys[row]);
      __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    }
  }

  std::uint32_t TagOf(std::size_t hash) const { return static_cast<std::uint32_t>(hash >> 32) & ~row_mask_; }

  // It holds kNoRow if no row has the key.
  std::uint32_t& SlotOf(std::string_view key, std::size_t hash) {
    for (std::size_t place = hash;; ++place) {
      std::uint32_t& slot = slots_[place & (slots_.size() - 1)];
      if (slot == kNoRow || ((slot & ~row_mask_) == TagOf(hash) && keys_[slot & row_mask_] == key)) return slot;
    }
  }

  const RowBytes& keys_;
  std::uint32_t row_mask_;  // No row has all these bits, so no slot that is in use is kNoRow.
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
  const RowBytes table(operands.subspan(key_columns, key_columns));
  FirstRows first_rows(table);
  first_rows.AddAll([](std::uint32_t /*row*/, std::uint32_t /*first*/) { return true; });
  const std::vector<std::uint32_t> order = first_rows.Find(RowBytes(operands.first(key_columns)));
  std::vector<SharedRows> results = {Shared(ClearRows::Zeros(1, order.size()))};
  for (std::size_t row = 0; row < order.size(); ++row) *results[0]->LanesAt(row) = order[row] == kNoRow ? 0 : 1;
  AddGathered(operands.subspan(2 * key_columns), order, results);
  return results;
}

std::vector<SharedRows> CombineRowsByKey(std::span<const SharedRows> operands, std::span<const Combiner> combiners) {
  constexpr std::size_t kRowsAhead = 16;
  const RowBytes keys(operands.first(1));
  SecretVector<std::uint32_t> firsts(keys.rows() + kRowsAhead, 0);
  FirstRows(keys).AddAll([&](std::uint32_t row, std::uint32_t first) {
    firsts[row] = first;
    return true;
  });
  std::vector<SharedRows> results;
  for (const Combiner& combiner : combiners) {
    const ClearRows& column = *operands[1 + results.size()];
    SecretArray<std::uint64_t> all = AllWordsOf(column);
    WithWordsOfRow(column.width(), [&](auto words) {
      for (std::size_t row = 0; row < keys.rows(); ++row) {
        __builtin_prefetch(&all[firsts[row + kRowsAhead] * words]);
        if (firsts[row] == row) continue;
        combiner.Step(words, ~std::uint64_t{0}, &all[firsts[row] * words], &all[row * words]);
        std::copy_n(&all[row * words], std::size_t{words}, &all[firsts[row] * words]);
      }
      for (std::size_t row = 0; row < keys.rows(); ++row) {
        __builtin_prefetch(&all[firsts[row + kRowsAhead] * words]);
        for (std::size_t word = 0; word < words; ++word) all[row * words + word] = all[firsts[row] * words + word];
      }
    });
    results.push_back(RowsOfWords(column.width(), keys.rows(), all.data()));
  }
  return results;
}

std::uint64_t BytesOfCombiningByKey(const GraphNode& node) {
  constexpr std::uint64_t kHashTableBytesPerRow = 20;
  return node.rows * (kHashTableBytesPerRow + BytesOfWidestResult(node));
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> FindRepeatedRows(std::span<const SharedRows> table,
                                                                        std::size_t key_columns) {
  const RowBytes keys(table.first(key_columns));
  const RowBytes values(table.subspan(key_columns));
  std::optional<std::pair<std::uint32_t, std::uint32_t>> repeat;
  FirstRows(keys).AddAll([&](std::uint32_t row, std::uint32_t first) {
    if (first != row && values[first] != values[row]) repeat = {first, row};
    return !repeat;
  });
  return repeat;
}

}  // namespace duet
