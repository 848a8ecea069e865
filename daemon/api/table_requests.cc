#include "daemon/api/table_requests.h"

#include <algorithm>
#include <utility>

#include "daemon/messages/tables.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// By their places in the table, the piece's columns that the query needs. The others are null.
std::vector<const v1::TableColumn*> NeededColumnsOf(const v1::Table& piece, const TablePort& table) {
  std::vector<const v1::TableColumn*> given(table.columns.size());
  for (const v1::TableColumn& column : piece.columns()) {
    auto found = std::ranges::find(table.columns, column.name(), &TablePort::Column::name);
    if (found == table.columns.end())
      found = std::ranges::find(table.columns, Lowercase(column.name()), &TablePort::Column::name);
    if (found == table.columns.end()) throw BadInput("it has no column '{}'", Printable(column.name()));
    if (found->input && std::exchange(given[found - table.columns.begin()], &column) != nullptr)
      throw BadInput("the column '{}' is given twice", Printable(found->name));
  }
  return given;
}

void CheckColumnOfPiece(const v1::TableColumn& column, std::uint64_t rows) {
  const v1::PackedArray& packed = column.packed();
  if (column.has_packed() && !column.texts().empty()) throw BadInput("has both texts and packed");
  if (column.has_packed() && packed.element_size() == 0) throw BadInput("needs the element_size of its packed array");
  if (!packed.present().empty()) throw BadInput("has packed.present; a table's NULLs are told by valid");
  if (RowsOf(column) != rows) throw BadInput("has {}, in a piece of {}", Counted(RowsOf(column), "row"), rows);
  CheckValid(column, rows);
}

// Checks that all the columns have them.
std::uint64_t RowsOfPiece(const v1::Table& piece) {
  if (!piece.has_rows() && piece.columns().empty()) throw BadInput("a piece with no columns needs its rows");
  const std::uint64_t rows = piece.has_rows() ? piece.rows() : RowsOf(piece.columns(0));
  for (const v1::TableColumn& column : piece.columns()) {
    try {
      CheckColumnOfPiece(column, rows);
    } catch (const BadInput& error) {
      throw BadInput("the column '{}' {}", Printable(column.name()), error.what());
    }
  }
  return rows;
}

void AddCells(const v1::TableColumn& column, std::size_t input, InputCollector& inputs) {
  if (column.has_packed()) {
    const v1::PackedArray& packed = column.packed();
    return inputs.AddPacked(input, AsBytes(packed.data()), packed.element_size(), packed.is_signed(),
                            AsBytes(column.valid()));
  }
  std::vector<std::string_view> texts(column.texts().begin(), column.texts().end());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!IsValid(column, row)) texts[row] = "";
  }
  inputs.AddTexts(input, texts);
}

}  // namespace

void AddTablePiece(const v1::Table& piece, Party party, InputCollector& inputs) {
  const Signature& signature = inputs.signature();
  if (!signature.is_query()) throw BadInput("tables are for a query; a program or a circuit takes inputs");
  const std::size_t index = signature.FindTable(piece.name(), party);
  const TablePort& table = signature.tables[index];
  const std::string name = "table " + Printable(signature.NameOf(table), 200);
  const auto given = Reading(name, [&] { return NeededColumnsOf(piece, table); });
  const std::uint64_t rows = Reading(name, [&] { return RowsOfPiece(piece); });
  for (std::size_t place = 0; place < given.size(); ++place) {
    const TablePort::Column& column = table.columns[place];
    if (!column.input) continue;
    if (given[place] == nullptr && rows > 0)
      throw BadInput("{}: the column '{}' is missing, and the query needs it", name, Printable(column.name));
    const std::size_t input = inputs.Continue(signature.NameOf(signature.inputs[*column.input]));
    if (given[place] != nullptr) AddCells(*given[place], input, inputs);
  }
  inputs.CountRows(index, rows);
}

}  // namespace duet
