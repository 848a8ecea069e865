#include "daemon/cli/table_pieces.h"

#include <vector>

#include "daemon/messages/tables.h"
#include "daemon/messages/values.h"

namespace duet {
namespace {

// Each piece reuses the strings of the one before, and is small enough for the caches at both ends.
constexpr std::size_t kTablePieceBytes = 256 * kKiB;

struct ColumnToSend {
  const Column* values = nullptr;
  const TextRows* texts = nullptr;   // In place of `values`.
  const Column* presence = nullptr;  // A text needs none, since it is empty where it is NULL.
  v1::TableColumn* message = nullptr;

  std::size_t BytesAt(std::size_t row) const {
    constexpr std::size_t kFramingBytes = 4;
    return texts != nullptr ? kFramingBytes + (*texts)[row].size() : values->stride();
  }

  void Write(std::size_t first, std::size_t rows) const {
    if (texts != nullptr) {
      message->clear_texts();
      for (std::size_t row = first; row < first + rows; ++row) message->add_texts()->append((*texts)[row]);
      return;
    }
    WritePacked(*values, first, rows, *message->mutable_packed());
    if (presence != nullptr) WriteValid(presence->bytes().subspan(first, rows), *message);
  }
};

}  // namespace

bool SendTable(const Signature& signature, const TablePort& table, const Values& inputs,
               const std::map<std::size_t, TextRows>& texts, v1::Table& piece, const std::function<bool()>& send) {
  piece.Clear();
  piece.set_name(signature.NameOf(table));
  std::vector<ColumnToSend> columns;
  for (const TablePort::Column& column : table.columns) {
    if (!column.input) continue;
    const auto presence = signature.CompanionOf(*column.input, InputPort::Part::kPresence);
    columns.push_back({.values = &inputs[*column.input].value(),
                       .texts = texts.contains(*column.input) ? &texts.at(*column.input) : nullptr,
                       .presence = presence ? &inputs[*presence].value() : nullptr,
                       .message = piece.add_columns()});
    columns.back().message->set_name(column.name);
  }
  const std::size_t rows = table.row_input ? inputs[*table.row_input].value().rows() : columns.at(0).values->rows();
  std::size_t end = 0;
  do {
    const std::size_t first = end;
    for (std::size_t bytes = 0; end < rows && bytes < kTablePieceBytes; ++end) {
      for (const ColumnToSend& column : columns) bytes += column.BytesAt(end);
    }
    piece.set_rows(end - first);
    for (const ColumnToSend& column : columns) column.Write(first, end - first);
    if (!send()) return false;
  } while (end < rows);
  return true;
}

}  // namespace duet
