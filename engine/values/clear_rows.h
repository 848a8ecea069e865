// The rows of a value that is known in the clear. They are read and written as lanes: a row of up to 128 bits in the
// smallest machine word that holds it, and a wider one in whole bytes. The bits above its width are zero.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>

#include "engine/crypto/block.h"
#include "engine/values/column.h"
#include "engine/values/row_run.h"

namespace duet {

constexpr std::size_t LaneBytes(std::uint32_t width) {
  return width <= kBlockBits ? std::bit_ceil(StrideOf(width)) : StrideOf(width);
}

// Room for lanes, aligned for any of them.
class LaneBuffer {
 public:
  // The contents are anything once it has grown.
  std::uint8_t* Reserve(std::size_t bytes);

 private:
  SecretVector<Block> blocks_;
};

class ClearRows {
 public:
  static ClearRows Zeros(std::uint32_t width, std::uint64_t rows);
  // Of bools, which are stored eight to a byte.
  static ClearRows PackedZeros(std::uint64_t rows);
  // The column must outlive it. With a key, its rows are texts, and read as their products with the key in gf128.
  static ClearRows Borrowed(const Column& column, const std::optional<Block>& key = std::nullopt);
  // Each row is its own number, as a u32.
  static ClearRows Numbers(std::uint64_t rows);

  std::uint32_t width() const { return width_; }
  std::uint64_t rows() const { return rows_; }
  std::size_t lane_bytes() const { return LaneBytes(width_); }

  // Returns the lanes, which are in `scratch` unless they lie ready.
  const std::uint8_t* Read(const RowRun& run, std::uint8_t* scratch) const;
  Bytes Read(const RowRun& run, LaneBuffer& scratch) const;
  void CopyTo(const RowRun& run, std::uint8_t* lanes) const;

  // These are for one that was made of zeros. The run's step is 1.
  void Write(const RowRun& run, const std::uint8_t* lanes);
  // Where the lanes from that row on can be written in place, or null if they are not stored as lanes.
  std::uint8_t* LanesAt(std::uint64_t row);
  std::uint64_t* packed_words() { return packed_.data(); }
  const std::uint64_t* packed_words() const { return packed_.data(); }

  // A copy that can be written.
  ClearRows Writable() const;
  Column ToColumn(Type type, Format format, bool is_array) const&;
  Column ToColumn(Type type, Format format, bool is_array) &&;

 private:
  enum class Storage : std::uint8_t { kColumn, kPacked, kNumbers };

  ClearRows(Storage storage, std::uint32_t width, std::uint64_t rows) : storage_(storage), width_(width), rows_(rows) {}

  const Column& column() const { return owned_ ? *owned_ : *borrowed_; }
  bool IsStoredAsLanes() const { return storage_ == Storage::kColumn && !key_ && StrideOf(width_) == lane_bytes(); }

  Storage storage_;
  std::uint32_t width_;
  std::uint64_t rows_;
  std::optional<Column> owned_;
  const Column* borrowed_ = nullptr;
  SecretVector<std::uint64_t> packed_;
  std::optional<Block> key_;
};
using SharedRows = std::shared_ptr<ClearRows>;

inline SharedRows Shared(ClearRows rows) { return std::make_shared<ClearRows>(std::move(rows)); }

}  // namespace duet
