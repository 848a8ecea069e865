#include "engine/frontend/sql/tables.h"

#include <algorithm>

#include "engine/frontend/sql/type_names.h"

namespace duet::sql {
namespace {

class TableReader {
 public:
  TableReader(Context& context, const Node& statement) : context_(context), statement_(statement) {}

  void Run() && {
    const Node& name = statement_["relation"];
    std::vector<relational::Table>& tables = context_.query().tables;
    if (tables.size() == kMaxPorts) Fail(name.place, "a file has at most {} tables", kMaxPorts);
    if (statement_.Text("oncommit") != "ONCOMMIT_NOOP")
      Fail(name.place, "remove ON COMMIT; a file has no transactions");
    table_ = {.name = std::string(name.Text("relname")),
              .owner = context_.OwnerOf(SchemaOf(name), name.place),
              .line = name.place.line};
    const std::span<const Node> parts = statement_.List("table_elts");
    for (const Node& part : parts) {
      if (part.Is("ColumnDef")) AddColumn(part);
    }
    if (table_.columns.empty()) Fail(name.place, "a table needs a column");
    for (const Node& part : parts) {
      if (part.Is("Constraint")) AddConstraint(part, PlacesOfKey(part));
    }
    declared_.index = tables.size();
    context_.Declare(name, std::move(declared_));
    tables.push_back(std::move(table_));
  }

 private:
  void AddColumn(const Node& column) {
    const std::string_view name = column.Text("colname");
    CheckColumnCount(names_.size() + 1, column.place);
    if (std::ranges::count(names_, name) > 0) Fail(column.place, "there is already a column called {}", Quoted(name));
    const Node& type_name = column["type_name"];
    const NamedType named = TypeNamed(type_name);
    if (named.type.kind == Kind::kInterval)
      Fail(type_name.place, "a column cannot be an interval; give a number, and write it like n * interval '1 second'");
    if (named.type.is_padded && named.type.characters == 0) Fail(type_name.place, "write char(n), with its length");
    names_.push_back(name);
    table_.columns.push_back({.name = std::string(name), .type = named.type});
    declared_.is_varchar.push_back(named.is_varchar);
    std::set<std::string_view> kinds;
    for (const Node& constraint : column.List("constraints")) {
      AddConstraint(constraint, {names_.size() - 1});
      kinds.insert(constraint.Text("contype"));
    }
    if (kinds.contains("CONSTR_NULL") && table_.columns.back().is_not_null)
      Fail(column.place, "this column is both NULL and NOT NULL; remove one");
  }

  std::vector<std::size_t> PlacesOfKey(const Node& constraint) const {
    std::vector<std::size_t> places;
    for (const std::string_view name : constraint.Names("keys")) {
      const std::size_t place = std::ranges::find(names_, name) - names_.begin();
      if (place == names_.size())
        Fail(constraint.place, "this table has no column {}{}", Quoted(name), DidYouMeanName(name, names_));
      if (std::ranges::count(places, place) > 0) Fail(constraint.place, "this key has {} twice", Quoted(name));
      places.push_back(place);
    }
    return places;
  }

  void AddConstraint(const Node& constraint, const std::vector<std::size_t>& places) {
    const std::string_view kind = constraint.Text("contype");
    if (kind == "CONSTR_CHECK")
      Fail(constraint.place, "CHECK would not be checked; remove it, and put the condition in a WHERE if it matters");
    if (kind == "CONSTR_DEFAULT")
      Fail(constraint.place, "remove DEFAULT; an empty cell is NULL, so write coalesce where the column is used");
    if (!IsAmong(kind, "CONSTR_NULL CONSTR_NOTNULL CONSTR_PRIMARY CONSTR_UNIQUE"))
      Fail(constraint.place, "this is not supported; a table can have NULL, NOT NULL, PRIMARY KEY and UNIQUE");
    if (kind == "CONSTR_PRIMARY") {
      if (!declared_.primary_key.empty())
        Fail(constraint.place, "a table has one primary key; for one of several columns, write PRIMARY KEY (a, b)");
      declared_.primary_key = places;
    }
    if (kind == "CONSTR_PRIMARY" || kind == "CONSTR_NOTNULL") {
      for (const std::size_t place : places) table_.columns[place].is_not_null = true;
    }
    if (kind == "CONSTR_PRIMARY" || kind == "CONSTR_UNIQUE") AddKey(places, constraint.place);
  }

  void AddKey(const std::vector<std::size_t>& places, Place place) {
    if (std::ranges::count(table_.keys, places) > 0) return;
    if (table_.keys.size() == kMaxKeys || places.size() > kMaxColumnsInKey)
      Fail(place, "a table has at most {} keys, each of at most {} columns", kMaxKeys, kMaxColumnsInKey);
    table_.keys.push_back(places);
  }

  static constexpr std::size_t kMaxKeys = 32;
  static constexpr std::size_t kMaxColumnsInKey = 32;

  Context& context_;
  const Node& statement_;
  relational::Table table_;
  DeclaredTable declared_{};
  std::vector<std::string_view> names_;
};

}  // namespace

void DeclareTable(Context& context, const Node& statement) { TableReader(context, statement).Run(); }

}  // namespace duet::sql
