#include "engine/relational/table_keys.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "engine/base/text.h"
#include "engine/ir/clear_tables.h"

namespace duet::relational {
namespace {

// The hash table, the rows' numbers, and the column that tells NULLs apart.
constexpr std::uint64_t kKeySearchBytesPerRow = 32;

// A float's two zeros are one key. Its NaNs have one form already.
Column WithOneZero(Column floats) {
  for (std::size_t row = 0; row < floats.rows(); ++row) {
    const MutableBytes value = floats.bytes().subspan(row * floats.stride(), floats.stride());
    const auto is_zero = [](std::uint8_t byte) { return byte == 0; };
    if (value.back() == 0x80 && std::ranges::all_of(value.first(value.size() - 1), is_zero)) value.back() = 0;
  }
  return floats;
}

// A row with a NULL repeats no other, so it gets its own number in a further column of the key.
void NumberNulls(const Column& presence, std::optional<Column>& numbers) {
  const Bytes present = presence.bytes();
  for (std::uint32_t row = 0; row < present.size(); ++row) {
    if (present[row] == 1) continue;
    if (!numbers) numbers.emplace(Unsigned(32), Format{}, true, present.size());
    const std::uint32_t number = row + 1;
    std::memcpy(&numbers->bytes()[row * sizeof(number)], &number, sizeof(number));
  }
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> RepeatIn(const Signature& signature, const Values& inputs,
                                                                const std::vector<std::size_t>& key_inputs) {
  std::vector<SharedRows> columns;
  std::optional<Column> null_numbers;
  std::vector<Column> floats;
  floats.reserve(key_inputs.size());
  for (const std::size_t input : key_inputs) {
    const Column& given = inputs[input].value();
    columns.push_back(
        Shared(ClearRows::Borrowed(given.type().is_float() ? floats.emplace_back(WithOneZero(given)) : given)));
    if (const auto presence = signature.CompanionOf(input, InputPort::Part::kPresence))
      NumberNulls(inputs[*presence].value(), null_numbers);
  }
  if (null_numbers) columns.push_back(Shared(ClearRows::Borrowed(*null_numbers)));
  // Only rows that differ somewhere else count as repeats.
  columns.push_back(Shared(ClearRows::Numbers(columns[0]->rows())));
  return FindRepeatedRows(columns, columns.size() - 1);
}

}  // namespace

std::string DescribeRepeat(const Signature& signature, const KeyRepeat& repeat) {
  const TablePort& table = signature.tables.at(repeat.table);
  std::vector<std::string> names;
  for (const std::size_t place : table.keys.at(repeat.key))
    names.push_back(Printable(QuotedName(table.columns[place].name)));
  return fmt::format(
      "have the same ({}), which is a PRIMARY KEY or UNIQUE in {}; remove one of them, or drop that constraint from "
      "the query",
      fmt::join(names, ", "), Printable(signature.NameOf(table), 200));
}

RepeatedKeyError::RepeatedKeyError(const Signature& signature, const KeyRepeat& repeat)
    : BadInput("rows {} and {} (indexes {} and {}) {}", repeat.rows[0] + 1, repeat.rows[1] + 1, repeat.rows[0],
               repeat.rows[1], DescribeRepeat(signature, repeat)),
      repeat_(repeat) {}

void CheckKeys(const Signature& signature, const Values& inputs, const std::function<void(std::uint64_t)>& reserve) {
  for (std::size_t index = 0; index < signature.tables.size(); ++index) {
    const TablePort& table = signature.tables[index];
    for (std::size_t key = 0; key < table.keys.size(); ++key) {
      std::vector<std::size_t> key_inputs;
      for (const std::size_t place : table.keys[key]) key_inputs.push_back(table.columns[place].input.value());
      const std::optional<Column>& first = inputs.at(key_inputs.at(0));
      if (!first || first->rows() < 2) continue;
      // The columns are copied twice: one at a time, and side by side.
      std::uint64_t bytes = kKeySearchBytesPerRow * first->rows();
      for (const std::size_t input : key_inputs) bytes += 2 * inputs[input].value().bytes().size();
      reserve(bytes);
      if (const auto rows = RepeatIn(signature, inputs, key_inputs))
        throw RepeatedKeyError(signature, {.table = index, .key = key, .rows = {rows->first, rows->second}});
    }
  }
}

}  // namespace duet::relational
