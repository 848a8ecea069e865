#include "engine/values/clear_rows.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/crypto/field.h"

namespace duet {
namespace {

constexpr std::uint64_t kRowsCopiedAtOnce = 4096;

// Calls `visit(place, row)` for each row of the run.
void ForEachRow(const RowRun& run, const auto& visit) {
  if (run.stride.length == 0) {
    for (std::uint64_t place = 0; place < run.count; ++place) visit(place, run.first + run.step * place);
    return;
  }
  ForEachStretch(run, [&](std::uint64_t done, std::uint64_t first, std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) visit(done + i, first + i);
  });
}

// Passes a usual size as a constant, so that a row is copied without a call.
void WithSize(std::size_t bytes, const auto& use) {
  const auto matches = [&]<std::size_t kBytes>(std::integral_constant<std::size_t, kBytes> size) {
    if (bytes == kBytes) use(size);
    return bytes == kBytes;
  };
  const auto any = [&]<std::size_t... kSizes>(std::index_sequence<kSizes...> /*sizes*/) {
    return (matches(std::integral_constant<std::size_t, kSizes>()) || ...);
  };
  if (!any(std::index_sequence<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16>())) use(bytes);
}

bool IsContiguous(const RowRun& run) { return run.step == 1 && run.stride.length == 0; }

}  // namespace

std::uint8_t* LaneBuffer::Reserve(std::size_t bytes) {
  if (const std::size_t blocks = bytes / sizeof(Block) + 1; blocks_.size() < blocks) {
    blocks_ = SecretVector<Block>();
    blocks_.resize(blocks);
  }
  return AsMutableBytes(blocks_).data();
}

ClearRows ClearRows::Zeros(std::uint32_t width, std::uint64_t rows) {
  ClearRows zeros(Storage::kColumn, width, rows);
  zeros.owned_.emplace(width, true, rows);
  return zeros;
}

ClearRows ClearRows::PackedZeros(std::uint64_t rows) {
  ClearRows zeros(Storage::kPacked, 1, rows);
  zeros.packed_.resize(DivideRoundingUp(rows, 64));
  return zeros;
}

ClearRows ClearRows::Borrowed(const Column& column, const std::optional<Block>& key) {
  ClearRows borrowed(Storage::kColumn, column.width(), column.rows());
  borrowed.borrowed_ = &column;
  borrowed.key_ = key;
  return borrowed;
}

ClearRows ClearRows::Numbers(std::uint64_t rows) { return {Storage::kNumbers, 32, rows}; }

const std::uint8_t* ClearRows::Read(const RowRun& run, std::uint8_t* scratch) const {
  if (IsStoredAsLanes() && IsContiguous(run)) return column().bytes().data() + run.first * lane_bytes();
  CopyTo(run, scratch);
  return scratch;
}

Bytes ClearRows::Read(const RowRun& run, LaneBuffer& scratch) const {
  const std::size_t bytes = run.count * lane_bytes();
  return {Read(run, IsStoredAsLanes() && IsContiguous(run) ? nullptr : scratch.Reserve(bytes)), bytes};
}

void ClearRows::CopyTo(const RowRun& run, std::uint8_t* lanes) const {
  if (storage_ == Storage::kPacked) {
    const std::uint64_t* const words = packed_.data();
    return ForEachRow(
        run, [=](std::uint64_t place, std::uint64_t row) { lanes[place] = (words[row / 64] >> (row % 64)) & 1; });
  }
  if (storage_ == Storage::kNumbers) {
    auto* const numbers = reinterpret_cast<std::uint32_t*>(lanes);
    return ForEachRow(
        run, [=](std::uint64_t place, std::uint64_t row) { numbers[place] = static_cast<std::uint32_t>(row); });
  }
  const std::uint8_t* const stored = column().bytes().data();
  const std::size_t lane = lane_bytes();
  if (lane == StrideOf(width_) && IsContiguous(run)) {
    std::copy_n(stored + run.first * lane, run.count * lane, lanes);
  } else {
    if (lane != StrideOf(width_)) std::fill_n(lanes, run.count * lane, 0);
    WithSize(StrideOf(width_), [&](auto stride) {
      ForEachRow(run, [=](std::uint64_t place, std::uint64_t row) {
        std::memcpy(lanes + place * lane, stored + row * stride, stride);
      });
    });
  }
  if (!key_ || run.count == 0) return;
  const MutableElements texts(reinterpret_cast<Block*>(lanes), run.count);
  // x + x * (key + 1) is x * key.
  FieldOf(FieldId::kBinary).MultiplyAdd(texts, texts, Single(*key_ ^ kFieldOne));
}

void ClearRows::Write(const RowRun& run, const std::uint8_t* lanes) {
  if (storage_ == Storage::kPacked) {
    std::uint64_t* const words = packed_.data();
    return ForEachRow(run, [=](std::uint64_t place, std::uint64_t row) {
      words[row / 64] = (words[row / 64] & ~(std::uint64_t{1} << (row % 64))) | std::uint64_t{lanes[place]}
                                                                                    << (row % 64);
    });
  }
  std::uint8_t* const stored = owned_.value().bytes().data();
  const std::size_t lane = lane_bytes();
  if (IsStoredAsLanes() && IsContiguous(run)) {
    if (lanes != stored + run.first * lane) std::copy_n(lanes, run.count * lane, stored + run.first * lane);
    return;
  }
  WithSize(StrideOf(width_), [&](auto stride) {
    ForEachRow(run, [=](std::uint64_t place, std::uint64_t row) {
      std::memcpy(stored + row * stride, lanes + place * lane, stride);
    });
  });
}

std::uint8_t* ClearRows::LanesAt(std::uint64_t row) {
  return IsStoredAsLanes() ? owned_.value().bytes().data() + row * lane_bytes() : nullptr;
}

ClearRows ClearRows::Writable() const {
  ClearRows copy = Zeros(width_, rows_);
  LaneBuffer buffer;
  std::uint8_t* const scratch = buffer.Reserve(std::min(kRowsCopiedAtOnce, rows_) * lane_bytes());
  for (std::uint64_t first = 0; first < rows_; first += kRowsCopiedAtOnce) {
    const RowRun run{.first = first, .step = 1, .count = std::min(kRowsCopiedAtOnce, rows_ - first)};
    copy.Write(run, Read(run, scratch));
  }
  return copy;
}

Column ClearRows::ToColumn(Type type, Format format, bool is_array) const& {
  return Writable().ToColumn(type, format, is_array);
}

Column ClearRows::ToColumn(Type type, Format format, bool is_array) && {
  return owned_ ? std::move(*owned_).As(type, format, is_array) : std::as_const(*this).ToColumn(type, format, is_array);
}

}  // namespace duet
