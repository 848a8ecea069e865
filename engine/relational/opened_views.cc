#include "engine/relational/opened_views.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/relational/ports.h"
#include "engine/relational/text_outputs.h"
#include "engine/relational/view_order.h"
#include "engine/values/notations.h"
#include "engine/values/text_hash.h"

namespace duet::relational {
namespace {

using RowNumbers = std::span<const std::uint32_t>;

struct OpenedParts {
  const Column* rows = nullptr;
  std::vector<const Column*> values;
  std::vector<const Column*> presences;  // Null for a column that is never NULL.
};

OpenedParts PartsOfView(const Query& query, std::size_t view, const Signature& signature, const Values& outputs) {
  const std::vector<const Column*> none(query.views.at(view).columns.size());
  OpenedParts parts{.values = none, .presences = none};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const OutputPort& port = signature.outputs.at(i);
    if (!port.part_of_view || port.part_of_view->view != view || port.mark_of) continue;
    const auto [of, kind, column] = *port.part_of_view;
    (kind == ViewPart::Kind::kRows    ? parts.rows
     : kind == ViewPart::Kind::kValue ? parts.values.at(column)
                                      : parts.presences.at(column)) = &outputs[i].value();
  }
  if (parts.rows == nullptr || std::ranges::count(parts.values, nullptr) > 0)
    throw InternalError("the outputs lack a part of a view");
  return parts;
}

// A single value serves every row.
std::size_t RowInPart(const Column& part, std::size_t row) { return part.is_array() ? row : 0; }

// How wide a numeric is follows from the query and the tables' lengths, and never from the values.
Type ShownTypeOf(const SqlType& type, Type opened) {
  if (type.kind != SqlType::Kind::kNumeric) return PortTypeOf(type);
  return Signed(64 * DivideRoundingUp(opened.width + (opened.is_signed() ? 0 : 1), 64));
}

void CopyWidened(const Column& from, std::size_t row, Type type, MutableBytes to) {
  const std::size_t size = std::min(from.stride(), to.size());
  const bool is_negative = from.type().is_signed() && from.Bit(row, from.width() - 1) == 1;
  if (is_negative) std::ranges::fill(to, 0xff);
  std::memcpy(to.data(), &from.bytes()[row * from.stride()], size);
  if (const std::size_t top = from.width() / 8; top < size) {
    const std::uint8_t above = 0xff << (from.width() % 8);
    to[top] = is_negative ? to[top] | above : to[top] & ~above;
  }
  if (type.is_bool()) to[0] &= 1;
  if (!type.is_float()) return;
  std::uint64_t bits = 0;
  std::memcpy(&bits, to.data(), to.size());
  bits = WithCanonicalNan(bits, type);
  std::memcpy(to.data(), &bits, to.size());
}

Column PickedRows(const Column& part, RowNumbers rows) {
  Column picked(part.type(), part.format(), true, rows.size());
  const std::size_t stride = part.stride();
  for (std::size_t i = 0; i < rows.size() && stride > 0; ++i)
    std::memcpy(&picked.bytes()[i * stride], &part.bytes()[RowInPart(part, rows[i]) * stride], stride);
  return picked;
}

// Puts the texts in the place of the values that stand for them.
void Spell(const Query& query, const ViewColumn& column, const Values& inputs, ViewCells& cells) {
  cells.texts = ShownTexts(query, column, std::exchange(cells.values, Column(kText, {}, true)), inputs);
  if (std::ranges::count(cells.present, 0) == 0) return;
  TextRows texts;
  for (std::size_t row = 0; row < cells.rows(); ++row) texts.Add(cells.IsNull(row) ? "" : cells.texts[row]);
  cells.texts = std::move(texts);
}

// Codes are left as they are, since they have their texts' order and are faster to sort.
ViewCells CellsOf(const Query& query, const ViewColumn& column, const Column& opened, const Column* presence,
                  RowNumbers rows, const Values& inputs) {
  const bool has_codes = column.type.is_text() && column.form.kind == Form::Kind::kCode && !opened.type().is_spelling();
  const Type type = has_codes ? Unsigned(64) : ShownTypeOf(column.type, opened.type());
  ViewCells cells{
      .name = column.name,
      .type = column.type.name(),
      .values = type.is_text() ? PickedRows(opened, rows) : Column(type, FormatOf(column.type), true, rows.size()),
      .present = SecretBytes(rows.size(), 1)};
  for (std::size_t i = 0; presence != nullptr && i < rows.size(); ++i)
    cells.present[i] = presence->Bit(RowInPart(*presence, rows[i]), 0);
  if (type.is_text()) {
    Spell(query, column, inputs, cells);
    return cells;
  }
  const std::size_t stride = cells.values.stride();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!cells.IsNull(i))
      CopyWidened(opened, RowInPart(opened, rows[i]), type, cells.values.bytes().subspan(i * stride, stride));
  }
  return cells;
}

void Reorder(ViewCells& cells, RowNumbers order) {
  SecretBytes present(order.size());
  for (std::size_t row = 0; row < order.size(); ++row) present[row] = cells.present[order[row]];
  cells.present = std::move(present);
  if (!cells.is_text()) {
    cells.values = PickedRows(cells.values, order);
    return;
  }
  TextRows texts;
  for (const std::uint32_t row : order) texts.Add(cells.texts[row]);
  cells.texts = std::move(texts);
}

// A char(n) is compared without the spaces at its end, and shown with them.
void PadWithSpaces(ViewCells& cells, std::size_t characters) {
  TextRows padded;
  SecretVector<char> text;
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    const std::string_view bare = cells.texts[row];
    text.assign(bare.begin(), bare.end());
    if (!cells.IsNull(row)) text.insert(text.end(), characters - std::min(characters, CharactersInUtf8(bare)), ' ');
    padded.Add({text.data(), text.size()});
  }
  cells.texts = std::move(padded);
}

}  // namespace

ViewRows OpenedView(const Query& query, std::size_t view, const Signature& signature, const Values& outputs,
                    const Values& inputs) {
  const View& declared = query.views.at(view);
  const OpenedParts parts = PartsOfView(query, view, signature, outputs);
  SecretVector<std::uint32_t> real;
  for (std::uint32_t row = 0, rows = parts.rows->rows(); row < rows; ++row) {
    if (parts.rows->Bit(row, 0) == 1) real.push_back(row);
  }
  ViewRows opened{.name = declared.name, .rows = real.size()};
  for (std::size_t i = 0; i < declared.columns.size(); ++i)
    opened.columns.push_back(CellsOf(query, declared.columns[i], *parts.values[i], parts.presences[i], real, inputs));
  if (!declared.keeps_order) {
    const SecretVector<std::uint32_t> order = OrderOfRows(opened, declared.order);
    for (ViewCells& cells : opened.columns) Reorder(cells, order);
  }
  for (std::size_t i = 0; i < declared.columns.size(); ++i) {
    const SqlType& type = declared.columns[i].type;
    if (type.is_text() && !opened.columns[i].is_text()) Spell(query, declared.columns[i], inputs, opened.columns[i]);
    if (type.is_text() && type.is_padded) PadWithSpaces(opened.columns[i], type.characters);
  }
  return opened;
}

}  // namespace duet::relational
