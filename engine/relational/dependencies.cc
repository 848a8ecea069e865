#include "engine/relational/dependencies.h"

#include <algorithm>

namespace duet::relational {
namespace {

// The column whose value can be had back from the expression's. A float's two zeros count as one value, as in SQL.
std::optional<ColumnId> ColumnToldBy(const Expression& value) {
  if (IsColumn(value)) return value->column;
  if (value->function != Function::kCast) return std::nullopt;
  const auto [from, to] = std::pair(value[0]->type, value->type);
  const bool loses_nothing = from.is_exact_number() ? to.is_exact_number() && to.scale >= from.scale
                                                    : to.is_timestamp() && from.kind == SqlType::Kind::kDate;
  return loses_nothing ? ColumnToldBy(value[0]) : std::nullopt;
}

}  // namespace

Dependencies::Dependencies(const std::map<ColumnId, ColumnId>& text_of, ColumnId identity, const ColumnSet& columns)
    : text_of_(&text_of), identity_{identity} {
  Add(identity_, {columns.begin(), columns.end()});
}

ColumnId Dependencies::Canonical(ColumnId column) const {
  const auto text = text_of_->find(column);
  return text != text_of_->end() ? text->second : column;
}

void Dependencies::Add(const std::vector<ColumnId>& from, const std::vector<ColumnId>& to, bool needs_values) {
  Rule& rule = rules_.emplace_back(Rule{.from = from, .to = to, .needs_values = needs_values});
  for (auto* columns : {&rule.from, &rule.to}) {
    for (ColumnId& column : *columns) column = Canonical(column);
  }
}

void Dependencies::AddKey(const std::vector<ColumnId>& key, bool needs_values) { Add(key, identity_, needs_values); }

void Dependencies::AddFromRow(const Expressions& columns) {
  for (const Expression& column : columns) Add(identity_, {column->column});
}

void Dependencies::AddCondition(const Expression& condition) {
  for (const Expression& conjunct : ConjunctsOf(condition)) {
    const bool is_null_test = conjunct->function == Function::kNot && conjunct[0]->function == Function::kIsNull;
    for (const ColumnId column : conjunct->columns) {
      if (IsNullWith(is_null_test ? conjunct[0][0] : conjunct, {column})) AddNotNull(column);
    }
    if (conjunct->function != Function::kEqual && conjunct->function != Function::kNotDistinct) continue;
    for (const std::size_t side : {0, 1}) {
      if (const auto column = ColumnToldBy(conjunct[side])) Add(conjunct[1 - side]->columns, {*column});
    }
  }
}

void Dependencies::AddPairsWith(const Dependencies& other) {
  identity_.insert(identity_.end(), other.identity_.begin(), other.identity_.end());
  not_null_.insert(other.not_null_.begin(), other.not_null_.end());
  rules_.insert(rules_.end(), other.rules_.begin(), other.rules_.end());
}

void Dependencies::AddPadded(const Dependencies& other, const Expressions& columns) {
  AddFromRow(columns);
  Add(identity_, other.identity_);
  for (Rule rule : other.rules_) {
    rule.needs_values = rule.needs_values || rule.from != other.identity_;
    if (!rule.from.empty()) rules_.push_back(std::move(rule));
  }
}

ColumnSet Dependencies::Closure(const Expressions& values, const Expressions& present) const {
  const auto columns_of = [&](const Expressions& expressions, ColumnSet columns) {
    for (const Expression& each : expressions) {
      if (const std::optional<ColumnId> column = ColumnToldBy(each)) columns.insert(Canonical(*column));
    }
    return columns;
  };
  ColumnSet known = columns_of(values, {});
  const ColumnSet not_null = columns_of(present, not_null_);
  for (std::size_t before = known.size() + 1; std::exchange(before, known.size()) != known.size();) {
    for (const Rule& rule : rules_) {
      const auto holds = [&](ColumnId id) {
        return known.contains(id) && (!rule.needs_values || not_null.contains(id));
      };
      if (std::ranges::all_of(rule.from, holds)) known.insert(rule.to.begin(), rule.to.end());
    }
  }
  return known;
}

bool Dependencies::IsKey(const Expressions& values, const Expressions& present) const {
  const ColumnSet known = Closure(values, present);
  return std::ranges::all_of(identity_, [&](ColumnId id) { return known.contains(id); });
}

bool Dependencies::Determines(const Expressions& values, const Expression& other) const {
  if (std::ranges::count(values, other) > 0) return true;
  const ColumnSet known = Closure(values, {});
  return std::ranges::all_of(other->columns, [&](ColumnId id) { return known.contains(Canonical(id)); });
}

Expressions Dependencies::Reduced(Expressions values, const Expressions& given) const {
  for (std::size_t i = values.size(); i-- > 0;) {
    Expressions others = values;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    Expressions known = given;
    known.insert(known.end(), others.begin(), others.end());
    if (Determines(known, values[i])) values = std::move(others);
  }
  return values;
}

}  // namespace duet::relational
