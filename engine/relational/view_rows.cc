#include "engine/relational/view_rows.h"

#include <algorithm>
#include <cstring>

#include "engine/base/errors.h"
#include "engine/relational/sql_notations.h"

namespace duet {
namespace {

// After this byte, each number takes four bytes, and a name is its size and then its bytes.
//
//   views    their number, and each view
//   view     its name, its rows, its number of columns, and each column
//   column   its name, its SQL type, the kind and width of its type, the notation and places of its format, a byte for
//            each row that tells whether it is present, and then the rows: packed, or each as a name is
constexpr std::uint8_t kViewsFormat = 1;
constexpr std::size_t kBytesOfHeading = 64;

class ViewEncoder {
 public:
  explicit ViewEncoder(std::size_t room) : bytes_(1, kViewsFormat) { bytes_.reserve(room); }

  void Add(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void AddNumber(std::uint32_t number) { Add(AsBytes(std::span(&number, 1))); }
  void AddName(std::string_view name) {
    AddNumber(name.size());
    Add(AsBytes(name));
  }
  void AddCells(const ViewCells& cells) {
    AddName(cells.name);
    AddName(cells.type);
    AddNumber(static_cast<std::uint32_t>(cells.values.type().kind));
    AddNumber(cells.values.width());
    AddNumber(static_cast<std::uint32_t>(cells.values.format().notation));
    AddNumber(cells.values.format().places);
    Add(cells.present);
    Add(cells.values.bytes());
    for (std::size_t row = 0; row < cells.texts.size(); ++row) AddName(cells.texts[row]);
  }
  SecretBytes Finish() && { return std::move(bytes_); }

 private:
  SecretBytes bytes_;
};

class ViewDecoder {
 public:
  explicit ViewDecoder(Bytes bytes) : rest_(bytes) {}

  Bytes Take(std::uint64_t size) {
    Require(size <= rest_.size());
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }
  std::uint32_t TakeNumber() {
    std::uint32_t number = 0;
    std::memcpy(&number, Take(sizeof(number)).data(), sizeof(number));
    return number;
  }
  std::string_view TakeName() { return AsText(Take(TakeNumber())); }
  ViewCells TakeCells(std::uint64_t rows) {
    const std::string name(TakeName());
    const std::string sql_type(TakeName());
    const Type type{static_cast<TypeKind>(TakeNumber()), TakeNumber()};
    const Format format{static_cast<Format::Notation>(TakeNumber()), TakeNumber()};
    const bool is_integer = type.is_integer() && type.width > 0 && type.width <= kMaxIntegerBits;
    Require((is_integer || type == kBool || type == kF32 || type == kF64 || type == kText) &&
            format.places <= kMaxIntegerBits && WhyFormatIsUnfit(format, type).empty());
    const Bytes present = Take(rows);
    ViewCells cells{.name = name,
                    .type = sql_type,
                    .values = Column(type, format, true),
                    .present = SecretBytes(present.begin(), present.end())};
    if (cells.is_text()) {
      for (std::uint64_t row = 0; row < rows; ++row) cells.texts.Add(TakeName());
    } else {
      const Bytes values = Take(rows * cells.values.stride());
      std::ranges::copy(values, cells.values.AppendZeros(rows).begin());
    }
    return cells;
  }

 private:
  static void Require(bool condition) {
    if (!condition) throw SystemError("the stored rows of a view are damaged");
  }

  Bytes rest_;
};

}  // namespace

std::string ViewCells::Text(std::size_t row) const {
  if (IsNull(row)) return "";
  return is_text() ? std::string(texts[row]) : relational::SqlText(values, row);
}

std::uint64_t ViewRows::memory() const {
  std::uint64_t bytes = kBytesOfHeading + name.size();
  for (const ViewCells& cells : columns) {
    bytes += kBytesOfHeading + cells.name.size() + cells.type.size() + cells.present.size() +
             cells.values.bytes().size() + cells.texts.memory();
  }
  return bytes;
}

SecretBytes EncodeViews(std::span<const ViewRows> views) {
  std::size_t room = kBytesOfHeading;
  for (const ViewRows& view : views) room += view.memory();
  ViewEncoder encoder(room);
  encoder.AddNumber(views.size());
  for (const ViewRows& view : views) {
    encoder.AddName(view.name);
    encoder.AddNumber(view.rows);
    encoder.AddNumber(view.columns.size());
    for (const ViewCells& cells : view.columns) encoder.AddCells(cells);
  }
  return std::move(encoder).Finish();
}

Views DecodeViews(Bytes bytes) {
  ViewDecoder decoder(bytes);
  if (const std::uint8_t format = decoder.Take(1).front(); format != kViewsFormat)
    throw SystemError("the stored rows of a view have format {}, which this release cannot read", format);
  Views views;
  for (std::uint32_t left = decoder.TakeNumber(); left > 0; --left) {
    ViewRows& view = views.emplace_back(ViewRows{std::string(decoder.TakeName()), decoder.TakeNumber()});
    for (std::uint32_t columns = decoder.TakeNumber(); columns > 0; --columns)
      view.columns.push_back(decoder.TakeCells(view.rows));
  }
  return views;
}

}  // namespace duet
