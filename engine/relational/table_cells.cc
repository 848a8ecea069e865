#include "engine/relational/table_cells.h"

#include <algorithm>

namespace duet::relational {
namespace {

// Bytes that are equal just where the keys are, though integers may be of any width. Nothing if a part is NULL.
std::optional<std::string_view> KeyInCells(const Table& table, const LookupKey& key,
                                           const std::vector<const Cells*>& parts, std::size_t row,
                                           SecretBytes& bytes) {
  bytes.clear();
  const auto add = [&](Bytes more) { bytes.insert(bytes.end(), more.begin(), more.end()); };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Cells& cells = *parts[i];
    const SqlType& type = table.columns[key.places[i]].type;
    if (cells.present[row] == 0) return std::nullopt;
    if (type.is_text() || type.is_integer()) {
      const std::int64_t number = type.is_text() ? std::ssize(cells.texts[row]) : cells.IntegerAt(row);
      add(AsBytes(std::span(&number, 1)));
      if (type.is_text()) add(AsBytes(cells.texts[row]));
    } else {
      const Column& numbers = cells.numbers.value();
      add(numbers.bytes().subspan(row * numbers.stride(), numbers.stride()));
    }
  }
  return AsText(bytes);
}

}  // namespace

Cells TableCells::Gather(const TableColumn& column, std::size_t rows, const auto& row_of) const {
  const std::size_t input = column.input.value();
  const std::optional<std::size_t> presence = signature_.CompanionOf(input, InputPort::Part::kPresence);
  const Bytes present = presence ? inputs_[*presence].value().bytes() : Bytes();
  const TextRows* const texts = column.type.is_text() ? &texts_.at(input) : nullptr;
  const Column& all = inputs_[input].value();
  Cells cells{.texts = SecretVector<std::string_view>(texts != nullptr ? rows : 0), .present = SecretBytes(rows)};
  Column* const numbers = texts != nullptr ? nullptr : &cells.numbers.emplace(all.type(), all.format(), true, rows);
  for (std::size_t i = 0; i < rows; ++i) {
    const std::optional<std::size_t> row = row_of(i);
    if (!row) continue;
    cells.present[i] = presence ? present[*row] : 1;
    if (texts != nullptr) {
      cells.texts[i] = (*texts)[*row];
    } else {
      std::ranges::copy(all.bytes().subspan(*row * all.stride(), all.stride()), &numbers->bytes()[i * all.stride()]);
    }
  }
  return cells;
}

Cells TableCells::Read(std::size_t table, std::size_t place, std::size_t first, std::size_t rows) const {
  return Gather(query_.tables[table].columns[place], rows, [first](std::size_t i) { return first + i; });
}

const TableCells::Index& TableCells::IndexOf(std::size_t lookup) {
  const auto [found, is_new] = indexes_.try_emplace(lookup);
  Index& index = found->second;
  if (!is_new) return index;
  const LookupKey& key = query_.lookups[lookup];
  const Table& table = query_.tables[key.table];
  const std::size_t length = inputs_[table.columns[key.places[0]].input.value()].value().rows();
  SecretBytes bytes;
  for (std::size_t first = 0, reserved = 0; first < length; first += kRowsOfCells) {
    const std::size_t rows = std::min(kRowsOfCells, length - first);
    std::vector<Cells> columns(key.places.size());
    std::vector<const Cells*> parts;
    parts.reserve(key.places.size());
    for (const std::size_t place : key.places)
      parts.push_back(&(columns[parts.size()] = Read(key.table, place, first, rows)));
    for (std::size_t row = 0; row < rows; ++row) {
      const std::optional<std::string_view> text = KeyInCells(table, key, parts, row, bytes);
      if (text && index.keys.Add(*text) == index.rows.size()) index.rows.push_back(first + row);
    }
    if (const std::size_t memory = index.keys.memory(); reserve_ && memory > reserved)
      reserve_(memory - std::exchange(reserved, memory));
  }
  return index;
}

Cells TableCells::LookUp(const Expression& lookup, const std::vector<const Cells*>& keys) {
  const LookupKey& key = query_.lookups[lookup->number.get_ui()];
  const Table& table = query_.tables[key.table];
  const Index& index = IndexOf(lookup->number.get_ui());
  SecretBytes bytes;
  return Gather(table.columns[lookup->column], keys[0]->present.size(),
                [&](std::size_t i) -> std::optional<std::size_t> {
                  const std::optional<std::string_view> text = KeyInCells(table, key, keys, i, bytes);
                  const std::optional<std::uint32_t> number = text ? index.keys.Find(*text) : std::nullopt;
                  if (!number) return std::nullopt;
                  return index.rows[*number];
                });
}

}  // namespace duet::relational
