#include "engine/relational/text_plan.h"

#include <algorithm>

#include "engine/relational/terms.h"

namespace duet::relational {
namespace {

// What an addition reads, and the rest that tells it from another of its step.
struct AdditionParts {
  Expressions reads;
  std::vector<std::int64_t> numbers;

  void operator()(const Derivation& derivation) {
    reads = {derivation.value};
    numbers = {static_cast<std::int64_t>(derivation.form.kind), derivation.form.number};
  }
  void operator()(const TextNode::Values& values) { reads = values; }
  void operator()(const TextNode::Above& above) { reads = {above.value}; }
  void operator()(const AggregateCall& call) {
    reads = {call.argument, call.filter, NumberOf(call.fraction.get_num(), kBigintType),
             NumberOf(call.fraction.get_den(), kBigintType)};
    numbers = {static_cast<std::int64_t>(call.kind), call.is_distinct ? 1 : 0};
    for (const SortKey& key : call.order) {
      reads.push_back(key.value);
      numbers.push_back((key.is_descending ? 2 : 0) + (key.nulls_first ? 1 : 0));
    }
  }
  void operator()(const WindowCall& call) {
    reads = {call.argument, call.filter, call.fallback};
    numbers = {static_cast<std::int64_t>(call.kind), static_cast<std::int64_t>(call.end), call.offset};
  }
};

std::string NameOfDerived(const Table& table, const Derivation& derivation, std::size_t place) {
  constexpr auto kForms =
      std::to_array<std::string_view>({"value", "failure", "presence", "hash", "code", "first code", "spelling"});
  const Expression& term = derivation.value;
  return fmt::format(
      "{} of {}", kForms.at(static_cast<std::size_t>(derivation.form.kind)),
      IsColumn(term) ? QuotedName(table.columns[term->column].name) : fmt::format("expression {}", place));
}

bool IsOneToOne(Form form) {
  return form.kind == Form::Kind::kHash || form.kind == Form::Kind::kCode || form.kind == Form::Kind::kSpelling;
}

}  // namespace

TextNode& TextPlan::NodeOf(const RelationPtr& relation) {
  if (const auto found = by_relation_.find(relation.get()); found != by_relation_.end()) return *found->second;
  std::vector<TextNode*> inputs;
  for (const RelationPtr& input : relation->inputs) inputs.push_back(&NodeOf(input));
  TextNode* scope = inputs.empty() ? &nowhere_ : inputs[0];
  if (inputs.size() > 1 && relation->As<Union>() == nullptr) scope = &nodes_.emplace_back(TextNode{.inputs = inputs});
  nodes_.push_back({.original = relation, .step = relation->step, .inputs = inputs, .scope = scope});
  if (!scope->original && scope != &nowhere_) scope->pairs_for = &nodes_.back();
  return *(by_relation_[relation.get()] = &nodes_.back());
}

Expression TextPlan::Add(TextNode& node, SqlType type, TextNode::Addition addition) {
  AdditionParts parts;
  std::visit(parts, addition);
  Expression& column = columns_[{&node, addition.index(), parts.reads, parts.numbers}];
  if (column) return column;
  column = query_.NewColumn(type, node.original->line);
  if (std::holds_alternative<Derivation>(addition)) parts.reads.clear();
  added_.emplace(column->column, Added{std::move(addition), std::move(parts.reads)});
  node.added.push_back(column);
  return column;
}

void TextPlan::NoteForm(const TextNode& node, const Expression& column, const Expression& text) {
  // One column may be a form of several expressions, which are then one text.
  const ColumnId own = text_of_.try_emplace(column->column, column->column).first->second;
  const ColumnId number = text_numbers_.try_emplace({&node, text}, own).first->second;
  if (own == column->column) text_of_[own] = number;
}

void TextPlan::FindNeeded() {
  std::vector<const TextNode*> nodes;
  Expressions expressions;
  for (const View& view : query_.views) {
    nodes.push_back(&NodeOf(view.relation));
    for (const ViewColumn& column : view.columns) expressions.push_back(column.value);
  }
  std::set<const void*> seen;
  const auto follow = [&](const Expressions& more) { expressions.insert(expressions.end(), more.begin(), more.end()); };
  while (!nodes.empty() || !expressions.empty()) {
    if (expressions.empty()) {
      const TextNode* node = nodes.back();
      nodes.pop_back();
      if (!seen.insert(node).second) continue;
      nodes.insert(nodes.end(), node->inputs.begin(), node->inputs.end());
      follow(ExpressionsOf(node->step));
      follow(kept_[node]);
      continue;
    }
    const Expression expression = std::move(expressions.back());
    expressions.pop_back();
    if (!expression || !seen.insert(&*expression).second) continue;
    follow(expression->operands);
    if (expression->relation) nodes.push_back(&NodeOf(expression->relation));
    const auto added = IsColumn(expression) || expression->relation ? added_.find(expression->column) : added_.end();
    if (added != added_.end() && !std::exchange(added->second.is_needed, true)) follow(added->second.reads);
  }
}

std::size_t TextPlan::PlaceOf(std::size_t table, const Derivation& derivation, SqlType type, std::uint32_t line) {
  if (derivation.form.kind == Form::Kind::kHash && IsColumn(derivation.value)) return derivation.value->column;
  Table& owner = query_.tables[table];
  const auto [place, is_new] = places_.try_emplace({table, derivation}, owner.columns.size());
  if (!is_new) return place->second;
  if (places_.size() > kMaxDerivedColumns)
    throw QueryError(line, "the query computes more than the limit of {} columns from its texts", kMaxDerivedColumns);
  owner.columns.push_back(
      {.name = NameOfDerived(owner, derivation, place->second), .type = type, .derivation = derivation});
  if (derivation.form.kind == Form::Kind::kFirstCode) owner.keys.push_back({place->second});
  return place->second;
}

// A declared key also holds of any forms of its texts that the scan reads.
void TextPlan::AddKeysFor(const Scan& scan) {
  Table& table = query_.tables[scan.table];
  std::map<std::size_t, std::size_t> stand_ins;
  for (const Scan::Read& read : scan.reads) {
    const std::optional<Derivation>& derivation = table.columns[read.place].derivation;
    if (derivation && IsOneToOne(derivation->form) && IsColumn(derivation->value))
      stand_ins.emplace(derivation->value->column, read.place);
  }
  const auto is_derived = [&](std::size_t place) { return table.columns[place].derivation.has_value(); };
  for (std::vector<std::size_t> key : std::vector(table.keys)) {
    if (std::ranges::any_of(key, is_derived)) continue;
    for (std::size_t& place : key) place = stand_ins.contains(place) ? stand_ins.at(place) : place;
    if (std::ranges::count(table.keys, key) == 0) table.keys.push_back(std::move(key));
  }
}

void TextPlan::BuildInto(Step& step, const Expression& column, const TextNode::Addition& addition, std::uint32_t line) {
  std::visit(
      [&]<typename Kind>(Kind& each) {
        if constexpr (std::is_same_v<Kind, Scan>)
          each.reads.push_back({column, PlaceOf(each.table, std::get<Derivation>(addition), column->type, line)});
        if constexpr (requires { each.calls; }) {
          if (const auto* call = std::get_if<typename decltype(each.calls)::value_type>(&addition))
            each.calls.emplace_back(*call).column = column;
        }
        const auto* values = std::get_if<TextNode::Values>(&addition);
        if (values == nullptr) return;
        if constexpr (requires { each.definitions; }) each.definitions.push_back({column, values->at(0)});
        if constexpr (requires { each.keys; }) each.keys.push_back({column, values->at(0)});
        if constexpr (requires { each.columns; }) each.columns.push_back(column);
        for (std::size_t i = 0; i < values->size(); ++i) {
          if constexpr (requires { each.values; }) each.values[i].push_back((*values)[i]);
          if constexpr (std::is_same_v<Kind, Rows>) each.rows[i].push_back((*values)[i]);
        }
      },
      step);
}

Expression TextPlan::Built(const Expression& expression) {
  return Replace(expression, [&](const Expression& part) {
    if (!part->relation) return Expression();
    ExpressionNode scalar = *part;
    scalar.relation = Built(NodeOf(part->relation));
    return Expression(std::move(scalar));
  });
}

RelationPtr TextPlan::Built(const TextNode& node) {
  if (const auto found = built_.find(&node); found != built_.end()) return found->second;
  std::vector<RelationPtr> inputs;
  inputs.reserve(node.inputs.size());
  for (const TextNode* input : node.inputs) inputs.push_back(Built(*input));
  const std::uint32_t line = node.original->line;
  Step step = node.step;
  std::vector<Definition> above;
  for (const Expression& column : node.added) {
    const Added& added = added_.at(column->column);
    if (!added.is_needed) continue;
    if (const auto text = text_of_.find(column->column); text != text_of_.end()) query_.text_of.insert(*text);
    if (const auto* definition = std::get_if<TextNode::Above>(&added.addition)) {
      above.push_back({column, Built(definition->value)});
    } else {
      BuildInto(step, column, added.addition, line);
    }
  }
  ForEachExpression(step, [&](Expression& expression) { expression = Built(expression); });
  if (const auto* scan = std::get_if<Scan>(&step)) AddKeysFor(*scan);
  const auto* map = std::get_if<Map>(&step);
  RelationPtr relation =
      map != nullptr && map->definitions.empty() ? inputs[0] : MakeRelation(std::move(step), inputs, line);
  return built_[&node] = Mapped(std::move(relation), std::move(above));
}

void TextPlan::Finish() {
  FindNeeded();
  for (View& view : query_.views) {
    view.relation = Built(NodeOf(view.relation));
    for (ViewColumn& column : view.columns) column.value = Built(column.value);
  }
}

}  // namespace duet::relational
