#include "daemon/messages/tables.h"

#include <algorithm>

#include "daemon/messages/values.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

// With its validity bit and what marks its place in a message.
constexpr std::size_t kBytesAroundText = 5;

void WriteViewRows(const ViewRows& view, std::size_t first, std::size_t rows, v1::Table& message,
                   const auto& goes_as_texts) {
  message.set_name(view.name);
  message.set_rows(rows);
  for (const ViewCells& cells : view.columns) {
    v1::TableColumn& column = *message.add_columns();
    column.set_name(cells.name);
    column.set_sql_type(cells.type);
    column.set_type(cells.values.type().name());
    column.set_format(cells.values.format().name());
    WriteValid(Bytes(cells.present).subspan(first, rows), column);
    if (!goes_as_texts(cells)) {
      WritePacked(cells.values, first, rows, *column.mutable_packed());
      continue;
    }
    for (std::size_t row = first; row < first + rows; ++row) column.add_texts(cells.Text(row));
  }
}

}  // namespace

void WriteValid(Bytes present, v1::TableColumn& message) {
  message.clear_valid();
  if (std::ranges::count(present, 0) == 0) return;
  message.mutable_valid()->resize(DivideRoundingUp(present.size(), 8));
  PackLowBits(present, AsMutableBytes(*message.mutable_valid()));
}

void CheckValid(const v1::TableColumn& message, std::size_t rows) {
  const std::size_t bytes = message.valid().size();
  if (bytes > 0 && bytes != DivideRoundingUp(rows, 8))
    throw BadInput("has {} in valid, and needs a bit for each of {}", Counted(bytes, "byte"), Counted(rows, "row"));
}

std::size_t RowsOf(const v1::TableColumn& message) {
  if (!message.has_packed()) return message.texts_size();
  return message.packed().data().size() / std::max<std::size_t>(message.packed().element_size(), 1);
}

std::size_t WritePiece(const ViewRows& view, std::size_t first, std::size_t most_bytes, v1::Table& message) {
  std::size_t end = first;
  for (std::size_t bytes = 0; end < view.rows && bytes < most_bytes; ++end) {
    for (const ViewCells& cells : view.columns)
      bytes += cells.is_text() ? kBytesAroundText + cells.texts[end].size() : cells.values.stride();
  }
  WriteViewRows(view, first, end - first, message, [](const ViewCells& cells) { return cells.is_text(); });
  return end;
}

void AppendPiece(const v1::Table& piece, Views& views) {
  if (views.empty() || views.back().name != piece.name()) {
    views.push_back({.name = piece.name()});
    for (const v1::TableColumn& column : piece.columns()) {
      views.back().columns.push_back({.name = column.name(),
                                      .type = column.sql_type(),
                                      .values = EmptyColumn(column.type(), column.format(), true)});
    }
  }
  ViewRows& view = views.back();
  view.rows += piece.rows();
  for (int place = 0; ViewCells & cells : view.columns) {
    const v1::TableColumn& column = piece.columns().at(place++);
    const v1::PackedArray& packed = column.packed();
    if (RowsOf(column) != piece.rows() || column.has_packed() == cells.is_text())
      throw InternalError("the daemon sent a view whose columns do not fit it");
    CheckValid(column, piece.rows());
    for (std::size_t row = 0; row < piece.rows(); ++row) cells.present.push_back(IsValid(column, row) ? 1 : 0);
    for (const std::string& text : column.texts()) cells.texts.Add(text);
    if (!cells.is_text()) cells.values.AppendPacked(AsBytes(packed.data()), packed.element_size(), packed.is_signed());
  }
}

void WriteAsTexts(const ViewRows& view, v1::Table& message) {
  WriteViewRows(view, 0, view.rows, message, [](const ViewCells& /*cells*/) { return true; });
}

std::uint64_t MostBytesAsTexts(const ViewRows& view) {
  constexpr std::size_t kLongestShortValue = 40;  // A timestamp or an interval, say.
  std::uint64_t bytes = view.memory();
  for (const ViewCells& cells : view.columns) {
    const std::size_t digits = 2 * cells.values.stride() + cells.values.format().places;
    bytes += view.rows * (kBytesAroundText + (cells.is_text() ? 0 : std::max(kLongestShortValue, digits)));
  }
  return bytes;
}

}  // namespace duet
