#include "engine/relational/ports.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/relational/outline.h"
#include "engine/relational/text_inputs.h"

namespace duet::relational {
namespace {

// These hold the days and the microseconds from 1970 to the years 1 and 9999.
constexpr Type kNarrowDate = Signed(23);
constexpr Type kNarrowTimestamp = Signed(59);

Type NarrowTypeOf(const SqlType& type) {
  if (type.kind == SqlType::Kind::kDate) return kNarrowDate;
  if (type.is_timestamp()) return kNarrowTimestamp;
  if (type.kind != SqlType::Kind::kNumeric) return PortTypeOf(type);
  mpz_class end;
  mpz_ui_pow_ui(end.get_mpz_t(), 10, type.precision);
  return Bounds{1 - end, end - 1}.type();
}

InputPort PortOfColumn(const Table& table, const TableColumn& column) {
  const SqlType& type = column.type;
  if (type.kind == SqlType::Kind::kNumeric && type.precision == 0) {
    throw QueryError(table.line, "the column '{}' needs a precision, like numeric(12, 2)", Printable(column.name));
  }
  return {.name = QuotedName(table.name) + '.' + QuotedName(column.name),
          .type = PortTypeOf(type),
          .format = FormatOf(type),
          .is_optional = !column.is_not_null,
          .rules = ColumnRules{.type = type.name(), .digits = type.precision, .characters = type.characters}};
}

void DeclareTable(Query& query, std::size_t index, const TablePlaces& read, Signature& signature) {
  Table& table = query.tables[index];
  const auto add = [&](InputPort input) {
    input.owner = table.owner;
    input.rows = InputPort::Rows::kArray;
    input.length = index;
    signature.inputs.push_back(std::move(input));
    return signature.inputs.size() - 1;
  };
  TablePort port{.name = table.name, .owner = table.owner, .keys = table.keys};
  const std::size_t inputs_before = signature.inputs.size();
  for (std::size_t place = 0; TableColumn & column : table.columns) {
    const auto has_it = [&](const std::vector<std::size_t>& key) { return std::ranges::count(key, place) > 0; };
    if (read.contains({index, place}) || std::ranges::any_of(table.keys, has_it))
      column.input = add(PortOfColumn(table, column));
    port.columns.push_back(
        {.name = column.name, .type = column.type.name(), .is_not_null = column.is_not_null, .input = column.input});
    ++place;
  }
  if (signature.inputs.size() == inputs_before)
    port.row_input = add({.name = QuotedName(table.name) + " (rows)", .type = kBool});
  const bool is_ambiguous = std::ranges::count(query.tables, table.name, &Table::name) > 1;
  signature.lengths.push_back({is_ambiguous ? signature.NameOf(port) : QuotedName(table.name)});
  signature.tables.push_back(std::move(port));
}

}  // namespace

Type PortTypeOf(const SqlType& type) {
  switch (type.kind) {
    case SqlType::Kind::kBoolean:
      return kBool;
    case SqlType::Kind::kSmallint:
      return Signed(16);
    case SqlType::Kind::kInteger:
    case SqlType::Kind::kDate:
      return Signed(32);
    case SqlType::Kind::kNumeric: {
      const std::uint32_t bits = NarrowTypeOf(type).width;
      return Signed(bits <= 32 ? 32 : 64 * DivideRoundingUp(bits, 64));
    }
    case SqlType::Kind::kReal:
      return kF32;
    case SqlType::Kind::kDouble:
      return kF64;
    case SqlType::Kind::kUuid:
      return Unsigned(128);
    case SqlType::Kind::kText:
    case SqlType::Kind::kHash:
      return kText;
    default:
      return Signed(64);
  }
}

Format FormatOf(const SqlType& type) {
  switch (type.kind) {
    case SqlType::Kind::kNumeric:
      return {Format::Notation::kDecimal, type.scale};
    case SqlType::Kind::kDate:
      return kDate;
    case SqlType::Kind::kTimestamp:
      return kTimestamp;
    case SqlType::Kind::kTimestampTz:
      return kTimestampWithZone;
    case SqlType::Kind::kInterval:
      return kInterval;
    case SqlType::Kind::kUuid:
      return kUuid;
    default:
      return {};
  }
}

Signature DeclarePorts(Query& query) {
  Signature signature{.parties = query.parties};
  for (const View& view : query.views) {
    signature.outputs.push_back({.name = view.name,
                                 .type = kBool,
                                 .audience = view.audience,
                                 .is_array = true,
                                 .may_be_marked = true,
                                 .part_of_view = ViewPart{signature.views.size(), ViewPart::Kind::kRows}});
    ViewPort& port = signature.views.emplace_back(ViewPort{.name = view.name, .audience = view.audience});
    for (const ViewColumn& column : view.columns) port.columns.push_back({column.name, column.type.name()});
  }
  TablePlaces read;
  for (const View& view : query.views) read.merge(ColumnsReadBy(view));
  for (std::size_t table = 0; table < query.tables.size(); ++table) DeclareTable(query, table, read, signature);
  signature.AddCompanions();
  return signature;
}

Value ReadColumn(Builder& builder, const Query& query, const Signature& signature, const Shape& shape,
                 std::size_t table, std::size_t place) {
  const TableColumn& column = query.tables.at(table).columns.at(place);
  if (column.derivation) return ReadDerivedColumn(builder, query, signature, shape, table, place);
  const auto read = [&](std::size_t index) {
    const InputPort& port = signature.inputs.at(index);
    return builder.Input(static_cast<std::uint32_t>(index), port.type, OwnerOf(port.owner),
                         shape.lengths.at(table).value());
  };
  Value value{.node = read(column.input.value())};
  const bool is_narrowed = column.type.kind == SqlType::Kind::kNumeric || column.type.kind == SqlType::Kind::kDate ||
                           column.type.is_timestamp();
  if (is_narrowed) value.node = builder.Cast(value.node, NarrowTypeOf(column.type));
  if (const auto presence = signature.CompanionOf(*column.input, InputPort::Part::kPresence))
    value.present = read(*presence);
  return value;
}

}  // namespace duet::relational
