#include "engine/relational/view_order.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace duet::relational {
namespace {

constexpr std::uint64_t kTopBitOfWord = std::uint64_t{1} << 63;
// A word of a text has this many of its bytes, and then how many were left, up to one more.
constexpr std::size_t kTextBytesInAWord = 7;

// A cell is compared as a series of words. The first tells whether it is NULL.
class OrderWords {
 public:
  // Of two rows that ORDER BY finds equal, one may still have -0 and the other 0.
  OrderWords(const ViewCells& cells, ShownOrder order, bool tells_zeros_apart)
      : cells_(&cells), order_(order), tells_zeros_apart_(tells_zeros_apart) {}

  std::uint64_t At(std::size_t row, std::size_t depth) const {
    if (depth == 0) return cells_->IsNull(row) == order_.nulls_first ? 0 : 1;
    const std::uint64_t word = cells_->is_text() ? OfText(cells_->texts[row], depth - 1) : OfValue(row, depth - 1);
    return order_.is_descending ? ~word : word;
  }

  bool IsLast(std::size_t row, std::size_t depth) const {
    if (depth == 0) return cells_->IsNull(row);
    if (cells_->is_text()) return cells_->texts[row].size() <= depth * kTextBytesInAWord;
    return cells_->values.stride() <= depth * sizeof(std::uint64_t);
  }

 private:
  static std::uint64_t OfText(std::string_view text, std::size_t place) {
    text.remove_prefix(place * kTextBytesInAWord);
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < kTextBytesInAWord; ++i)
      word = word << 8 | (i < text.size() ? static_cast<std::uint8_t>(text[i]) : 0);
    return word << 8 | std::min(text.size(), kTextBytesInAWord + 1);
  }

  std::uint64_t OfValue(std::size_t row, std::size_t place) const {
    const Column& column = cells_->values;
    const std::size_t size = std::min(column.stride(), sizeof(std::uint64_t));
    std::uint64_t word = 0;
    std::memcpy(&word, &column.bytes()[(row + 1) * column.stride() - (place + 1) * size], size);
    word <<= 8 * (sizeof(word) - size);
    if (!column.type().is_float()) return column.type().is_signed() && place == 0 ? word ^ kTopBitOfWord : word;
    if (word == kTopBitOfWord && !tells_zeros_apart_) word = 0;
    return word >= kTopBitOfWord ? ~word : word | kTopBitOfWord;
  }

  const ViewCells* cells_;
  ShownOrder order_;
  bool tells_zeros_apart_;
};

struct RowWithWord {
  std::uint64_t word;
  std::uint32_t row;
};

// Rows that are equal in all the words before this one.
struct TiedRows {
  std::span<RowWithWord> rows;
  std::size_t key;
  std::size_t depth;
};

}  // namespace

SecretVector<std::uint32_t> OrderOfRows(const ViewRows& view, std::span<const ShownOrder> order) {
  std::vector<OrderWords> keys;
  for (const ShownOrder& key : order) keys.emplace_back(view.columns.at(key.column), key, false);
  for (const ViewCells& cells : view.columns) keys.emplace_back(cells, ShownOrder{}, true);
  SecretVector<RowWithWord> all(view.rows);
  for (std::uint32_t row = 0; row < all.size(); ++row) all[row].row = row;

  std::vector<TiedRows> waiting;
  if (!keys.empty()) waiting.push_back({.rows = all, .key = 0, .depth = 0});
  while (!waiting.empty()) {
    auto [rows, key, depth] = waiting.back();
    waiting.pop_back();
    for (RowWithWord& each : rows) each.word = keys[key].At(each.row, depth);
    if (!std::ranges::is_sorted(rows, {}, &RowWithWord::word)) std::ranges::sort(rows, {}, &RowWithWord::word);
    for (std::size_t count = 0; !rows.empty(); rows = rows.subspan(count)) {
      for (count = 1; count < rows.size() && rows[count].word == rows[0].word;) ++count;
      if (count == 1) continue;
      if (!keys[key].IsLast(rows[0].row, depth)) {
        waiting.push_back({.rows = rows.first(count), .key = key, .depth = depth + 1});
      } else if (key + 1 < keys.size()) {
        waiting.push_back({.rows = rows.first(count), .key = key + 1, .depth = 0});
      }
    }
  }
  SecretVector<std::uint32_t> sorted(all.size());
  std::ranges::transform(all, sorted.begin(), &RowWithWord::row);
  return sorted;
}

}  // namespace duet::relational
