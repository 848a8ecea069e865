#include "engine/relational/text_inputs.h"

#include <algorithm>

#include "engine/relational/ports.h"
#include "engine/relational/terms.h"
#include "engine/values/dictionary.h"

namespace duet::relational {
namespace {

bool IsCodeForm(Form form) { return form.kind == Form::Kind::kCode || form.kind == Form::Kind::kFirstCode; }

// A spelling enters once, in as many characters as its term can have, however wide its readers want it.
Derivation AsItEnters(Derivation derivation) {
  if (derivation.form.kind == Form::Kind::kSpelling)
    derivation.form.number = std::max(1U, CharactersOf(derivation.value).value());
  return derivation;
}

Type TypeOfDerived(const TableColumn& column, Form form) {
  if (IsCodeForm(form)) return kCodeType;
  return form.kind == Form::Kind::kSpelling ? Unsigned(Spelling(form.number).width) : PortTypeOf(column.type);
}

// Otherwise it is never NULL, or just where one of the columns that it reads is.
bool HasOwnPresence(const Derivation& derivation) {
  if (derivation.form.kind == Form::Kind::kFailure) return false;
  return derivation.form.kind == Form::Kind::kFirstCode || !IsNullJustWithItsColumns(derivation.value);
}

std::size_t AddHiddenPort(Signature& signature, InputPort port) {
  if (port.part != InputPort::Part::kPresence) port.declared = signature.inputs.size();
  signature.inputs.push_back(std::move(port));
  return signature.inputs.size() - 1;
}

std::size_t AddDerivedPort(const Query& query, std::size_t table, const TableColumn& column, Signature& signature) {
  const Derivation derivation = AsItEnters(column.derivation.value());
  const Form form = derivation.form;
  InputPort port{.name = fmt::format("{} ({})", QuotedName(query.tables[table].name), column.name),
                 .type = TypeOfDerived(column, form),
                 .owner = IsCodeForm(form) ? query.dictionaries[form.number].owner : query.tables[table].owner,
                 .rows = IsConstant(derivation.value) ? InputPort::Rows::kOne : InputPort::Rows::kArray,
                 .length = table,
                 .part = InputPort::Part::kDerived};
  port.declared = AddHiddenPort(signature, port);
  if (HasOwnPresence(derivation) && form.kind != Form::Kind::kPresence) {
    port.name += " (present)";
    port.type = kBool;
    port.part = InputPort::Part::kPresence;
    AddHiddenPort(signature, port);
  }
  return port.declared;
}

// The dictionary has no more texts than this.
std::uint64_t MostTextsOf(const Dictionary& dictionary, const Shape& shape) {
  std::uint64_t texts = 1 + dictionary.constants.size();
  for (const Term& term : dictionary.terms) texts += shape.lengths.at(term.table).value();
  return std::min(texts, kMaxValueBytes / sizeof(std::uint32_t));
}

void NoteTextsRead(const Query& query, const Term& term, std::set<std::size_t>& inputs) {
  const auto note = [&](std::size_t table, std::size_t place) {
    const TableColumn& column = query.tables[table].columns[place];
    if (column.type.is_text()) inputs.insert(column.input.value());
  };
  for (const ColumnId place : term.value->columns) note(term.table, place);
  for (const Expression& lookup : LookupsIn(term.value)) {
    const LookupKey& key = query.lookups[lookup->number.get_ui()];
    note(key.table, lookup->column);
    for (const std::size_t place : key.places) note(key.table, place);
  }
}

}  // namespace

void AddTextInputs(Query& query, Signature& signature) {
  for (std::size_t table = 0; table < query.tables.size(); ++table) {
    std::map<Derivation, std::size_t> ports;
    for (TableColumn& column : query.tables[table].columns) {
      if (!column.derivation) continue;
      if (column.derivation->form.kind == Form::Kind::kPresence && !HasOwnPresence(*column.derivation)) continue;
      const auto [port, is_new] = ports.try_emplace(AsItEnters(*column.derivation));
      if (is_new) port->second = AddDerivedPort(query, table, column, signature);
      column.input = port->second;
    }
  }
  for (Dictionary& dictionary : query.dictionaries) {
    if (!dictionary.is_shown || dictionary.terms.empty()) continue;
    const std::size_t table = dictionary.terms.front().table;
    dictionary.input = AddHiddenPort(signature, {.name = QuotedName(query.tables[table].name) + " (shown texts)",
                                                 .type = kDictionaryType,
                                                 .owner = dictionary.owner,
                                                 .rows = InputPort::Rows::kArray,
                                                 .length = table,
                                                 .part = InputPort::Part::kDictionary});
  }
}

Value ReadDerivedColumn(Builder& builder, const Query& query, const Signature& signature, const Shape& shape,
                        std::size_t table, std::size_t place) {
  const std::vector<TableColumn>& columns = query.tables.at(table).columns;
  const TableColumn& column = columns.at(place);
  const auto& [term, form] = column.derivation.value();
  const std::uint64_t rows = shape.lengths.at(table).value();
  const auto read = [&](std::size_t input) {
    const InputPort& port = signature.inputs.at(input);
    const auto index = static_cast<std::uint32_t>(input);
    if (port.rows == InputPort::Rows::kArray) return builder.Input(index, port.type, OwnerOf(port.owner), rows);
    return builder.Spread(builder.graph().Input(index, port.type, OwnerOf(port.owner), {}, port.type.width), rows);
  };
  const bool is_presence = form.kind == Form::Kind::kPresence;
  Value value{.node = is_presence ? builder.Spread(builder.Bool(true), rows) : read(column.input.value())};
  if (HasOwnPresence(*column.derivation)) {
    value.present = read(is_presence ? column.input.value()
                                     : signature.CompanionOf(*column.input, InputPort::Part::kPresence).value());
  } else if (form.kind != Form::Kind::kFailure) {
    for (const ColumnId source : term->columns) {
      if (const auto presence = signature.CompanionOf(columns[source].input.value(), InputPort::Part::kPresence))
        value.present = builder.And(builder.Present(value), read(*presence));
    }
  }
  const std::uint32_t width = builder[value.node].type.width;
  if (IsCodeForm(form)) {
    value.node = builder.Within(value.node, {0, MostTextsOf(query.dictionaries[form.number], shape) - 1});
  } else if (form.kind == Form::Kind::kSpelling && Spelling(form.number).width > width) {
    value.node = builder.Pack({builder.Constant(Unsigned(Spelling(form.number).width - width), 0), value.node});
  } else if (form.kind == Form::Kind::kResult &&
             (term->function == Function::kLength || term->function == Function::kPosition)) {
    value.node = builder.Within(value.node, {0, std::max(1U, CharactersOf(term[0]).value_or(kMaxComputedTextBytes))});
  }
  return value;
}

std::set<std::size_t> InputsReadAsTexts(const Query& query) {
  std::set<std::size_t> inputs;
  for (std::size_t table = 0; table < query.tables.size(); ++table) {
    for (const TableColumn& column : query.tables[table].columns) {
      if (column.derivation && column.input) NoteTextsRead(query, {table, column.derivation->value}, inputs);
    }
  }
  for (const Dictionary& dictionary : query.dictionaries) {
    for (const Term& term : dictionary.terms) NoteTextsRead(query, term, inputs);
  }
  return inputs;
}

}  // namespace duet::relational
