#include "daemon/csv/row_batches.h"

#include <algorithm>
#include <utility>

#include "daemon/csv/spellings.h"
#include "engine/base/ascii.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kCellsInABatch = 1 << 17;
constexpr std::size_t kBytesInABatch = 2 * kMiB;

bool NeedsDecimalComma(std::string_view cell) {
  return ascii::HasAny(cell, ',') && PlainNumber(Trim(cell), ',') && !PlainNumber(Trim(cell), '.');
}

}  // namespace

RowBatches::RowBatches(DataRows& rows, std::vector<std::size_t> columns) : rows_(rows), columns_(std::move(columns)) {
  std::ranges::sort(columns_);
  columns_.erase(std::ranges::unique(columns_).begin(), columns_.end());
  places_.resize(columns_.empty() ? 0 : columns_.back() + 1);
  for (std::size_t place = 0; place < columns_.size(); ++place) places_[columns_[place]] = place;
}

void RowBatches::AddRow(Batch& batch) {
  const std::vector<std::string_view>& cells = rows_.cells();
  batch.rows.push_back({.line = rows_.line(), .lines = rows_.lines(), .width = cells.size()});
  for (const std::size_t column : columns_) {
    const std::string_view cell = column < cells.size() ? cells[column] : "";
    const std::size_t start = batch.starts.back();
    if (start + cell.size() > batch.bytes.size()) batch.bytes.resize(2 * (start + cell.size()));
    std::ranges::copy(cell, batch.bytes.data() + start);
    batch.starts.push_back(start + cell.size());
  }
  if (!has_decimal_comma_ && rows_.has_inner_comma())
    has_decimal_comma_ = std::ranges::any_of(cells, NeedsDecimalComma);
}

RowBatches::Batch RowBatches::Refilled(Batch batch) {
  batch.rows.clear();
  batch.starts.assign(1, 0);
  try {
    while (batch.rows.size() + batch.starts.size() < kCellsInABatch && batch.starts.back() < kBytesInABatch) {
      batch.is_last = !rows_.Next();
      if (batch.is_last) break;
      AddRow(batch);
    }
  } catch (const BadInput&) {
    batch.error = std::current_exception();
    batch.is_last = true;
  }
  return batch;
}

bool RowBatches::Next() {
  while (next_row_ == batch_.rows.size()) {
    if (batch_.error) std::rethrow_exception(batch_.error);
    if (batch_.is_last) return false;
    // A small file needs no thread.
    Batch spare = std::exchange(batch_, next_batch_.valid() ? next_batch_.get() : Refilled({}));
    next_row_ = 0;
    if (!batch_.is_last) next_batch_ = std::async(&RowBatches::Refilled, this, std::move(spare));
  }
  ++next_row_;
  return true;
}

}  // namespace duet
