// A secret value of one type, or an array of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/bytes.h"
#include "engine/base/errors.h"
#include "engine/base/secret.h"
#include "engine/values/type.h"

namespace duet {

inline constexpr std::uint64_t kMaxRows = std::uint64_t{1} << 30;
// Of one party's inputs to a job, and likewise of all its outputs.
inline constexpr std::uint64_t kMaxValueBytes = 512 * kMiB;

// The bytes of one value, which are little-endian. The bits above its width are zero, whatever its sign.
constexpr std::size_t StrideOf(std::uint32_t width) { return std::max<std::size_t>(1, DivideRoundingUp(width, 8)); }

// Marks a column as one half of an additive sharing. The other half has the same tag.
struct ShareLabel {
  std::array<std::uint8_t, 16> tag;
  std::uint8_t half;  // 0 or 1.
  // This half's share of the value's mark (marks.h). Neither half has one if the value cannot be marked.
  std::optional<std::uint8_t> mark = std::nullopt;

  bool operator==(const ShareLabel&) const = default;
};

// A value that is well written, and that its column's type does not hold.
class OutOfRange : public BadInput {
 public:
  using BadInput::BadInput;
};

class Column {
 public:
  // `rows` zeros. A column that is no array ends up with one row, which serves every row of a job.
  Column(Type type, Format format, bool is_array, std::size_t rows = 0);
  // Of a Bristol value.
  Column(std::uint32_t width, bool is_array, std::size_t rows = 0)
      : Column({TypeKind::kBits, width}, kHex, is_array, rows) {}

  Type type() const { return type_; }
  Format format() const { return format_; }
  std::uint32_t width() const { return type_.width; }
  bool is_array() const { return is_array_; }
  std::size_t stride() const { return StrideOf(width()); }
  std::size_t rows() const { return data_.size() / stride(); }
  Bytes bytes() const { return data_; }
  MutableBytes bytes() { return data_; }
  const std::optional<ShareLabel>& share() const { return share_; }
  void set_share(const ShareLabel& label) { share_ = label; }

  std::uint8_t Bit(std::size_t row, std::size_t bit) const {
    return (data_[row * stride() + bit / 8] >> (bit % 8)) & 1;
  }
  // The same rows, taken for another type of that width.
  Column As(Type type, Format format, bool is_array) && {
    type_ = type;
    format_ = format;
    is_array_ = is_array;
    return std::move(*this);
  }
  // The bit must be 0 until now.
  void SetBit(std::size_t row, std::size_t bit, std::uint8_t value) {
    data_[row * stride() + bit / 8] |= value << (bit % 8);
  }

  // These take a value that its type holds. An error names the row and never the value. Text is as the column's type
  // and format write it. Packed elements are little-endian integers, whatever the format, or floats of the column's
  // width.
  void AppendText(std::string_view text);
  void AppendPacked(Bytes elements, std::size_t element_size, bool is_signed);
  // A quick way to the row that AppendText gives, for an integer or a decimal like -12.5, with `mark` for its point.
  // Returns false, and appends nothing, for any text that takes more care, or that AppendText refuses.
  bool AppendShortNumber(std::string_view text, std::optional<char> mark);
  // The same for a date like 2026-03-01.
  bool AppendPlainDate(std::string_view text);
  // Returns the new rows' bytes.
  MutableBytes AppendZeros(std::size_t rows) {
    data_.resize(data_.size() + rows * stride());
    return bytes().last(rows * stride());
  }
  // Throws BadInput for that row.
  [[noreturn]] void FailAt(std::size_t row, std::string_view problem) const;

  // Whether the bits above the width are zero in every row, and an fp is below its prime.
  bool IsCanonical() const { return AreCanonical(data_); }
  // Makes every row uniformly random.
  void Randomise();
  // Clears the bits above the width.
  void Canonicalise();
  // Makes each value's most significant bit its least.
  void ReverseBits();
  // It reads back as the same value, except that a text gives its hash. Hex has every digit of the width.
  std::string Text(std::size_t row) const;
  // Elements of `stride` bytes, with a signed type's sign extended.
  std::string Packed(std::size_t first, std::size_t rows) const;

  bool operator==(const Column&) const = default;

 private:
  void AppendInteger(std::string_view text);
  void AppendDate(std::string_view text);
  void AppendTimestamp(std::string_view text);
  void AppendUuid(std::string_view text);
  void AppendSpelling(std::string_view text);
  void AppendFloats(Bytes elements, std::size_t element_size);
  std::string IntegerText(std::size_t row) const;
  // Of a type of up to 64 bits, in decimal digits.
  std::string ShortIntegerText(std::size_t row) const;
  // The digits of the integer that a decimal stands for.
  SecretBytes Scaled(std::string_view text) const;
  bool AreCanonical(Bytes rows) const;
  void AppendTwosComplement(Bytes value, std::uint8_t fill, std::string_view hint = "");
  // For the row that would come next.
  [[noreturn]] void Fail(std::string_view problem) const { FailAt(rows(), problem); }
  [[noreturn]] void FailTooWide(std::string_view hint = "") const;
  std::uint8_t TopByteMask() const { return width() == 0 ? 0 : 0xff >> ((8 - width() % 8) % 8); }

  Type type_;
  Format format_;
  bool is_array_;
  SecretBytes data_;
  std::optional<ShareLabel> share_;
};

}  // namespace duet
