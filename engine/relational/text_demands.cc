#include "engine/relational/text_demands.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/relational/terms.h"

namespace duet::relational {
namespace {

bool TellsTextsApart(Form form) { return form.kind != Form::Kind::kResult && form.kind != Form::Kind::kPresence; }

bool KeepsOrder(Form form) { return form.kind == Form::Kind::kCode || form.kind == Form::Kind::kSpelling; }

std::map<ColumnId, Expression> ValuesByColumn(const std::vector<Definition>& definitions) {
  std::map<ColumnId, Expression> values;
  for (const Definition& definition : definitions) values.emplace(definition.column->column, definition.value);
  return values;
}

// The call that makes a text which the expression reads, if there is one.
template <typename Call>
const Call* TextCallReadBy(const std::vector<Call>& calls, const Expression& expression) {
  const auto found = std::ranges::find_if(
      calls, [&](const Call& call) { return IsText(call.column) && ReadsAny(expression, {call.column->column}); });
  return found != calls.end() ? &*found : nullptr;
}

}  // namespace

TextDemands::Met TextDemands::Meet(TextNode& node, const Demand& demand) {
  if (const auto found = met_.find({&node, demand}); found != met_.end()) return found->second;
  if (met_.size() >= kMaxTextDemands || depth_ >= kMaxTextDemandDepth) {
    throw QueryError(
        line_,
        "the functions of texts are too many or too deeply nested, once each is applied to every branch of "
        "a CASE and every part of a UNION; apply them to the tables' columns first");
  }
  ++depth_;
  Met met = Route(node, demand);
  --depth_;
  return met_.emplace(std::pair(&node, demand), std::move(met)).first->second;
}

TextDemands::Met TextDemands::Route(TextNode& node, const Demand& demand) {
  const Expression& value = demand.value;
  if (ContentsOf(value).has_scalar) return AtScalar(node, demand);
  if (value->columns.empty() && !LookupsIn(value).empty()) Refuse(plan_.nowhere(), demand);
  if (value->columns.empty()) return &node == &plan_.nowhere() ? OfConstant(demand) : Meet(plan_.nowhere(), demand);
  if (const auto* scan = node.Was<Scan>()) return AtScan(node, *scan, demand);
  if (const auto* rows = node.Was<Rows>()) return AtValues(node, rows->columns, rows->rows, demand);
  if (const auto* all = node.Was<Union>()) return AtValues(node, all->columns, all->values, demand);
  if (const auto* aggregate = node.Was<Aggregate>()) {
    if (const auto* call = TextCallReadBy(aggregate->calls, value)) return AtCall(node, *call, aggregate->keys, demand);
    const auto is_read = [&](const AggregateCall& call) { return ReadsAny(value, {call.column->column}); };
    return std::ranges::any_of(aggregate->calls, is_read) ? Split(node, demand)
                                                          : AtDefinitions(node, aggregate->keys, demand);
  }
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    if (ReadsOnly(value, node.inputs[input]->original->columns)) return AtInput(node, input, demand);
  }
  if (const auto* map = node.Was<Map>()) return AtDefinitions(node, map->definitions, demand);
  const AggregateCall* call = nullptr;
  if (const auto* join = node.Was<GroupJoin>()) call = TextCallReadBy(join->calls, value);
  if (const auto* fold = node.Was<Fold>()) call = TextCallReadBy(fold->calls, value);
  if (call != nullptr) return AtCall(node, *call, {}, demand);
  const auto* window = node.Was<Window>();
  const WindowCall* window_call = window != nullptr ? TextCallReadBy(window->calls, value) : nullptr;
  return window_call != nullptr ? AtWindowCall(node, *window_call, demand) : Split(node, demand);
}

// For a value that the node has just gained as a column.
TextDemands::Met TextDemands::Noted(const TextNode& node, const Demand& demand, Met met) {
  if (TellsTextsApart(demand.form) && IsColumn(met.value))
    plan_.NoteForm(node, met.value, WithoutIdleCasts(demand.value));
  return met;
}

TextDemands::Met TextDemands::AtScalar(TextNode& node, const Demand& demand) {
  RelationPtr relation;
  bool has_one_source = demand.value->columns.empty();
  const Expression inside = Replace(demand.value, [&](const Expression& part) {
    if (!part->relation) return Expression();
    if (!relation) relation = part->relation;
    has_one_source = has_one_source && relation == part->relation;
    return ColumnOf(part->column, part->type, part->line);
  });
  if (!has_one_source) return Split(node, demand);
  return Combined({Meet(plan_.NodeOf(relation), {inside, demand.form})}, [&](const Expressions& parts) {
    return Replace(parts[0], [&](const Expression& part) {
      if (!IsColumn(part)) return Expression();
      return Expression({.function = Function::kScalar,
                         .type = part->type,
                         .column = part->column,
                         .relation = relation,
                         .line = part->line});
    });
  });
}

TextDemands::Met TextDemands::AtScan(TextNode& node, const Scan& scan, const Demand& demand) {
  // The constants are public, and so is their dictionary.
  if (IsAmongFewConstants(demand.value)) return Split(node, demand);
  std::map<ColumnId, Expression> places;
  for (const Scan::Read& read : scan.reads)
    places.emplace(read.column->column, ColumnOf(read.place, query_.tables[scan.table].columns[read.place].type));
  const Expression term = BareTerm(Substitute(demand.value, places));
  if (!forms_.Trusts(scan.table) && !IsColumn(term)) return Split(node, demand);
  for (const Expression& lookup : LookupsIn(term)) {
    const std::optional<Party> owner = query_.tables[query_.lookups[lookup->number.get_ui()].table].owner;
    if (owner && owner != query_.tables[scan.table].owner) Refuse(plan_.nowhere(), demand);
  }
  Met met{.value = plan_.Add(node, TypeOf(demand), Derivation{term, demand.form})};
  if (TellsTextsApart(demand.form)) plan_.NoteForm(node, met.value, term);
  for (const Mark mark : MarksOf(term)) {
    met.failures[mark] =
        plan_.Add(node, kBooleanType, Derivation{term, {Form::Kind::kFailure, static_cast<std::uint32_t>(mark)}});
  }
  if (demand.form.kind == Form::Kind::kPresence)
    met.sources = std::make_shared<TextSources>(TextSources{.terms = {{scan.table, term}}});
  return met;
}

// Where an outer join pads a row, what is computed below it is NULL. So only that may go down which would be NULL
// there.
TextDemands::Met TextDemands::AtInput(TextNode& node, std::size_t input, const Demand& demand) {
  TextNode& below = *node.inputs[input];
  const auto* join = node.Was<Join>();
  const bool is_padded =
      join != nullptr && (join->kind == Join::Kind::kFull || (join->kind == Join::Kind::kLeft && input == 1));
  if (!is_padded) return Meet(below, demand);
  if (!IsNullWith(demand.value, below.original->columns)) return Split(node, demand);
  const Met met = Meet(below, demand);
  const Met padded = Combined({met}, [&](const Expressions& parts) {
    const Expression& part = parts[0];
    const bool is_null_there = IsNullWith(part, {part->columns.begin(), part->columns.end()});
    return is_null_there ? part : plan_.Add(below, part->type, TextNode::Above{part});
  });
  return padded.value == met.value ? padded : Noted(below, demand, padded);
}

// Of a Map, or of an Aggregate's keys. A function of keys changes no group, so it may be one more key.
TextDemands::Met TextDemands::AtDefinitions(TextNode& node, const std::vector<Definition>& definitions,
                                            const Demand& demand) {
  const bool is_map = node.Was<Map>() != nullptr;
  Met met = Meet(*node.scope, {Substitute(demand.value, ValuesByColumn(definitions)), demand.form});
  if (is_map && IsColumn(met.value) &&
      std::ranges::all_of(met.failures, [](const auto& each) { return IsColumn(each.second); }))
    return met;
  if (!is_map && demand.form.kind == Form::Kind::kPresence && IsColumn(demand.value)) {
    const Expression key = KeyFor(node, *std::ranges::find(definitions, demand.value, &Definition::column));
    return {.value = Call(Function::kCase, kBooleanType, {IsNotNull(key), BooleanOf(true), NullOf(kBooleanType)}),
            .sources = met.sources};
  }
  return Noted(node, demand, Combined({met}, [&](const Expressions& parts) {
                 return IsConstant(parts[0]) ? parts[0] : plan_.Add(node, parts[0]->type, parts);
               }));
}

Expression TextDemands::KeyFor(TextNode& aggregate, const Definition& key) {
  const Expression value = Grouped(*aggregate.scope, key.value);
  Expression column = plan_.Add(aggregate, value->type, TextNode::Values{value});
  plan_.NoteForm(aggregate, column, key.column);
  return column;
}

// Of a Rows or a Union.
TextDemands::Met TextDemands::AtValues(TextNode& node, const Expressions& columns,
                                       const std::vector<Expressions>& values, const Demand& demand) {
  std::vector<Met> parts;
  for (std::size_t part = 0; part < values.size(); ++part) {
    std::map<ColumnId, Expression> row;
    for (std::size_t i = 0; i < columns.size(); ++i) row.emplace(columns[i]->column, values[part][i]);
    parts.push_back(
        Meet(node.inputs.empty() ? plan_.nowhere() : *node.inputs[part], {Substitute(demand.value, row), demand.form}));
  }
  if (parts.empty()) return {.value = NullOf(TypeOf(demand)), .sources = std::make_shared<TextSources>()};
  return Noted(node, demand,
               Combined(parts, [&](const Expressions& each) { return plan_.Add(node, each[0]->type, each); }));
}

// The call picks a row, and gives whatever is asked of that row's text. All that is asked must be of the same text, so
// the text itself decides between rows that tie.
TextDemands::Met TextDemands::AtCall(TextNode& node, AggregateCall call, const std::vector<Definition>& keys,
                                     const Demand& demand) {
  using Kind = AggregateCall::Kind;
  std::map<ColumnId, Expression> values = ValuesByColumn(keys);
  values.emplace(call.column->column, call.argument);
  const bool reads_others =
      std::ranges::any_of(demand.value->columns, [&](ColumnId id) { return !values.contains(id); });
  if (reads_others || !IsNullWith(demand.value, {call.column->column})) return Split(node, demand);
  TextNode& scope = *node.scope;
  const Met met = Meet(scope, {Substitute(demand.value, values), demand.form});
  const bool is_extreme = call.kind == Kind::kMin || call.kind == Kind::kMax;
  const Expression rank = is_extreme                  ? Ordered(scope, call.argument)
                          : call.kind == Kind::kFirst ? Grouped(scope, call.argument)
                                                      : Expression();
  call.filter = Lowered(scope, call.filter);
  call.is_distinct = false;
  for (SortKey& key : call.order) key.value = Ordered(scope, key.value);
  return Noted(node, demand, Combined({met}, [&](const Expressions& parts) {
                 AggregateCall made = call;
                 made.argument = parts[0];
                 if (is_extreme && made.argument != rank) {
                   made.kind = Kind::kFirst;
                   made.filter = AllOf({call.filter, IsNotNull(rank)});
                   made.order = {{.value = rank, .is_descending = call.kind == Kind::kMax}};
                 } else if (call.kind == Kind::kFirst && std::ranges::count(call.order, rank, &SortKey::value) == 0) {
                   made.order.push_back({rank});
                 }
                 return plan_.Add(node, made.argument->type, made);
               }));
}

TextDemands::Met TextDemands::AtWindowCall(TextNode& node, WindowCall call, const Demand& demand) {
  if (demand.value->columns.size() > 1) return Split(node, demand);
  TextNode& scope = *node.scope;
  const auto of = [&](const Expression& text) {
    return Meet(scope, {Substitute(demand.value, {{call.column->column, text}}), demand.form});
  };
  if (call.kind == WindowCall::Kind::kLag) {
    const std::vector parts = {of(call.argument), of(call.fallback ? call.fallback : NullOf(kTextType))};
    return Noted(node, demand, Combined(parts, [&](const Expressions& each) {
                   call.argument = each[0];
                   call.fallback = each[1]->is_null ? Expression() : each[1];
                   return plan_.Add(node, each[0]->type, call);
                 }));
  }
  const bool is_presence = demand.form.kind == Form::Kind::kPresence;
  if (!IsColumn(WithoutIdleCasts(demand.value)) || !(is_presence || KeepsOrder(demand.form)))
    return Split(node, demand);
  const Met met = of(call.argument);
  call.argument = Raised(met);
  call.filter = Lowered(scope, call.filter);
  Met extreme{.value = plan_.Add(node, met.value->type, call)};
  if (is_presence) {
    TextSources sources = *met.sources;
    sources.needs_order = true;
    extreme.sources = std::make_shared<TextSources>(std::move(sources));
  }
  return Noted(node, demand, extreme);
}

}  // namespace duet::relational
