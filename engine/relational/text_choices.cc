// The part of TextDemands that works within one step: it finds the demands in an expression, and takes apart those that
// cannot go down as a whole.
#include <algorithm>

#include "engine/base/text.h"
#include "engine/ir/graph.h"
#include "engine/relational/term_evaluator.h"
#include "engine/relational/terms.h"
#include "engine/relational/text_demands.h"
#include "engine/relational/text_lookups.h"
#include "engine/values/spelling.h"
#include "engine/values/text_hash.h"

namespace duet::relational {
namespace {

constexpr SqlType kHashType{SqlType::Kind::kHash};
constexpr SqlType kBitsType{SqlType::Kind::kBits};
constexpr std::uint64_t kFewConstants = 256;

// A boolean that is cast to a text is a choice of two words.
Expression AsChoice(const Expression& expression) {
  if (IsChoice(expression)) return expression;
  if (expression->function != Function::kCast || !IsText(expression) || expression[0]->type != kBooleanType) return {};
  const auto word = [&](const char* text) { return WithOperands(expression, {TextOf(text)}); };
  return Call(
      Function::kCase, expression->type,
      {expression[0], word("true"), Test(Function::kNot, {expression[0]}), word("false"), NullOf(expression->type)});
}

// The first and outermost.
Expression FirstChoiceIn(const Expression& expression) {
  if (AsChoice(expression)) return expression;
  for (const Expression& operand : expression->operands) {
    if (Expression choice = FirstChoiceIn(operand)) return choice;
  }
  return {};
}

// More than kFewConstants if it reads a column other than in a condition.
std::uint64_t CountOfOutcomes(const Expression& term) {
  if (term->columns.empty()) return 1;
  if (IsColumn(term)) return kFewConstants + 1;
  const Expression choice = AsChoice(term);
  std::uint64_t count = choice ? 0 : 1;
  for (const Expression& part : choice ? AlternativesOf(choice) : term->operands)
    count = std::min(choice ? count + CountOfOutcomes(part) : count * CountOfOutcomes(part), kFewConstants + 1);
  return count;
}

mpz_class NumberOfBytes(Bytes bytes) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), bytes.size(), -1, 1, 0, 0, bytes.data());
  return number;
}

// In words, the outermost function that works on texts.
std::string_view FunctionOnTextsIn(const Expression& expression) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"LIKE", "lower", "upper", "trim", "trim", "substring", "left", "right", "replace", "length", "position", "||"});
  const Function function = expression->function;
  if (function >= Function::kLike && function <= Function::kConcatenate)
    return kNames.at(static_cast<std::size_t>(function) - static_cast<std::size_t>(Function::kLike));
  if (function == Function::kCast && IsText(expression) && WithoutIdleCasts(expression) != expression)
    return FunctionOnTextsIn(expression[0]);
  return function == Function::kCast ? "a cast to or from a text" : "a comparison";
}

}  // namespace

bool IsAmongFewConstants(const Expression& term) { return CountOfOutcomes(term) <= kFewConstants; }

SqlType TextDemands::TypeOf(const Demand& demand) {
  if (demand.form.kind == Form::Kind::kResult) return demand.value->type;
  if (demand.form.kind == Form::Kind::kPresence) return kBooleanType;
  return demand.form.kind == Form::Kind::kHash ? kHashType : kBitsType;
}

TextDemands::Met TextDemands::Combined(const std::vector<Met>& parts, const Combine& combine) {
  const auto over_parts = [&](const auto& pick) {
    Expressions picked;
    std::ranges::transform(parts, std::back_inserter(picked), pick);
    return combine(picked);
  };
  Met met{.value = over_parts([](const Met& part) { return part.value; }), .sources = parts[0].sources};
  for (const Mark mark : kMarks) {
    if (std::ranges::none_of(parts, [&](const Met& part) { return part.failures.contains(mark); })) continue;
    met.failures[mark] = over_parts(
        [&](const Met& part) { return part.failures.contains(mark) ? part.failures.at(mark) : BooleanOf(false); });
  }
  if (met.sources && parts.size() > 1) {
    TextSources all;
    for (const Met& part : parts) all.Add(*part.sources);
    met.sources = std::make_shared<TextSources>(std::move(all));
  }
  return met;
}

Expression TextDemands::Raised(const Met& met) const {
  Expression value = met.value;
  for (const auto& [mark, condition] : met.failures) {
    value = Expression({.function = Function::kFailIf,
                        .type = value->type,
                        .operands = {condition, value},
                        .number = static_cast<int>(mark),
                        .line = line_});
  }
  return value;
}

TextDemands::Contents TextDemands::ContentsOf(const Expression& expression) {
  Contents contents{.has_text = IsText(expression) || expression->function == Function::kLookUp,
                    .has_scalar = expression->function == Function::kScalar};
  if (expression->operands.empty()) return contents;
  if (const auto found = contents_.find(expression); found != contents_.end()) return found->second;
  for (const Expression& operand : expression->operands) {
    const Contents inner = ContentsOf(operand);
    contents = {contents.has_text || inner.has_text, contents.has_scalar || inner.has_scalar};
  }
  return contents_[expression] = contents;
}

Expression TextDemands::Lowered(TextNode& node, const Expression& expression) {
  return Replace(expression, [&](const Expression& part) {
    if (part->relation) plan_.NodeOf(part->relation);
    const Contents contents = ContentsOf(part);
    if (!contents.has_text) return contents.has_scalar ? Expression() : part;
    NoteLine(part->line);
    if (part->function == Function::kIsNull && IsText(part[0])) return WithOperands(part, {Presence(node, part[0])});
    if (IsResultOfTexts(part)) return Raised(Meet(node, {part, {}}));
    return part->function == Function::kAnd || part->function == Function::kOr ? LoweredConnective(node, part)
                                                                               : Expression();
  });
}

// All the constants that one text is tested against make one demand.
Expression TextDemands::LoweredConnective(TextNode& node, const Expression& connective) {
  std::vector<Expressions> groups;
  std::map<Expression, std::size_t> group_of;
  for (const Expression& operand : connective->operands) {
    const Expression text = MemberTestedBy(operand, connective->function);
    const std::size_t group = text ? group_of.try_emplace(text, groups.size()).first->second : groups.size();
    (group == groups.size() ? groups.emplace_back() : groups[group]).push_back(operand);
  }
  Expressions operands;
  for (const Expressions& group : groups)
    operands.push_back(Lowered(node, group.size() == 1 ? group[0] : WithOperands(connective, group)));
  return WithOperands(connective, std::move(operands));
}

const TextSources& TextDemands::SourcesOf(TextNode& node, const Expression& text) {
  NoteLine(text->line);
  return *Meet(node, {text, {Form::Kind::kPresence}}).sources;
}

Expression TextDemands::Grouped(TextNode& node, const Expression& value) {
  if (!IsText(value)) return Lowered(node, value);
  const TextSources& sources = SourcesOf(node, value);
  return InForm(node, value, forms_.ForGrouping(sources, line_));
}

Expression TextDemands::Ordered(TextNode& node, const Expression& value) {
  if (!IsText(value)) return Lowered(node, value);
  const TextSources& sources = SourcesOf(node, value);
  return InForm(node, value, forms_.ForOrder(sources, line_));
}

Expression TextDemands::Presence(TextNode& node, const Expression& value) {
  return IsText(value) ? InForm(node, value, {Form::Kind::kPresence}) : Lowered(node, value);
}

TextDemands::Met TextDemands::OfConstant(const Demand& demand) {
  // A lookup that reads no column is one for a padded row, whose key is NULL.
  const Expression constant = Replace(demand.value, [](const Expression& part) {
    return part->function == Function::kLookUp ? NullOf(part->type) : Expression();
  });
  TermEvaluator evaluator(1, nullptr);
  const Cells& cells = evaluator.Evaluate(constant);
  const SqlType type = TypeOf(demand);
  const Form form = demand.form;
  const bool is_present = cells.present[0] == 1;
  Met met{.value = NullOf(type)};
  if (cells.marks[0] != Mark::kNone) met.failures[cells.marks[0]] = BooleanOf(true);
  if (form.kind == Form::Kind::kPresence) {
    TextSources sources;
    if (is_present) sources.constants.emplace(cells.texts[0]);
    met.sources = std::make_shared<TextSources>(std::move(sources));
  }
  if (!is_present) return met;
  if (form.kind == Form::Kind::kCode) {
    met.value = CodeOfConstant(TextOf(std::string(cells.texts[0])), form.number);
  } else if (form.kind == Form::Kind::kSpelling) {
    SecretBytes spelling(StrideOf(Spelling(form.number).width));
    WriteOrderedSpelling(cells.texts[0], Spelling(form.number), spelling);
    met.value = NumberOf(NumberOfBytes(spelling), type);
  } else if (form.kind == Form::Kind::kHash) {
    met.value = NumberOf(NumberOfBytes(HashNormalText(AsBytes(cells.texts[0]))), type);
  } else {
    met.value = NumberOf(form.kind == Form::Kind::kResult ? NumberAt(cells.numbers.value(), 0) : mpz_class(1), type);
  }
  return met;
}

// Every row of each of the dictionary's tables has the code. If they have no rows, the dictionary has only constants.
Expression TextDemands::CodeOfConstant(const Expression& constant, std::uint32_t dictionary) {
  const Dictionary& known = query_.dictionaries[dictionary];
  const bool adds_empty_text = !known.terms.empty() && !known.constants.at(0).empty();
  const auto place = std::ranges::lower_bound(known.constants, constant->text) - known.constants.begin();
  std::set<std::size_t> tables;
  for (const Term& term : known.terms) tables.insert(term.table);
  if (constant->text.empty()) tables.clear();
  Expressions codes;
  for (const std::size_t table : tables) {
    RelationPtr& row = single_rows_[table];
    if (!row) row = MakeRelation(Aggregate{}, {MakeRelation(Scan{table}, {}, line_)}, line_);
    TextNode& node = plan_.NodeOf(row);
    const Expression code = plan_.Add(*node.scope, kBitsType, Derivation{constant, {Form::Kind::kCode, dictionary}});
    const Expression column =
        plan_.Add(node, kBitsType, AggregateCall{.kind = AggregateCall::Kind::kMax, .argument = code});
    codes.emplace_back(
        ExpressionNode{.function = Function::kScalar, .type = kBitsType, .column = column->column, .relation = row});
  }
  codes.push_back(NumberOf(place + (adds_empty_text ? 1 : 0), kBitsType));
  return codes.size() == 1 ? codes[0] : Call(Function::kCoalesce, kBitsType, std::move(codes));
}

TextDemands::Met TextDemands::Split(TextNode& node, const Demand& demand) {
  const Expression& value = demand.value;
  const Expression choice = FirstChoiceIn(value);
  if (IsComparison(value) && !(choice && std::ranges::any_of(value->operands, IsConstant))) return Compare(node, value);
  if (choice) return Distribute(node, demand, choice);
  if (const Expression on_one_table = WithLookups(query_, node, value)) return Meet(node, {on_one_table, demand.form});
  if (!MembershipOf(value)) Refuse(node, demand);
  Expressions tests;
  for (const Expression& test : value->operands) tests.push_back(Compare(node, test).value);
  return {.value = WithOperands(value, std::move(tests))};
}

TextDemands::Met TextDemands::Compare(TextNode& node, const Expression& comparison) {
  const TextSources& left = SourcesOf(node, comparison[0]);
  const TextSources& right = SourcesOf(node, comparison[1]);
  NoteLine(comparison->line);
  TextSources both = left;
  both.Add(right);
  const bool is_order = comparison->function == Function::kLess || comparison->function == Function::kLessOrEqual;
  const Form form = is_order ? forms_.ForOrder(both, line_) : forms_.ForEquality(left, right, line_);
  const std::vector sides = {Meet(node, {comparison[0], form}), Meet(node, {comparison[1], form})};
  // A failure stays with its side, so that a join still finds an equality of its two inputs.
  return {.value = WithOperands(comparison, {Raised(sides[0]), Raised(sides[1])})};
}

// One for each alternative but the last.
Expressions TextDemands::ConditionsOf(TextNode& node, const Expression& choice) {
  const Expressions& operands = choice->operands;
  Expressions conditions;
  if (choice->function == Function::kCase) {
    for (std::size_t i = 0; i + 1 < operands.size(); i += 2) conditions.push_back(Lowered(node, operands[i]));
  } else if (choice->function == Function::kCoalesce) {
    for (std::size_t i = 0; i + 1 < operands.size(); ++i) conditions.push_back(IsNotNull(Presence(node, operands[i])));
  } else if (choice->function != Function::kFailIf) {
    TextSources all;
    for (const Expression& operand : IsText(choice) ? operands : Expressions()) all.Add(SourcesOf(node, operand));
    Expressions ranks;
    for (const Expression& operand : operands)
      ranks.push_back(IsText(choice) ? InForm(node, operand, forms_.ForOrder(all, line_)) : Lowered(node, operand));
    const Expression best = Call(choice->function, IsText(choice) ? kBitsType : choice->type, ranks, choice->line);
    for (std::size_t i = 0; i + 1 < ranks.size(); ++i) conditions.push_back(Test(Function::kEqual, {ranks[i], best}));
  }
  return conditions;
}

TextDemands::Met TextDemands::Distribute(TextNode& node, const Demand& demand, const Expression& part) {
  const Expression choice = AsChoice(part);
  std::vector<Met> outcomes;
  for (const Expression& alternative : AlternativesOf(choice)) {
    const auto in_its_place = [&](const Expression& each) { return each == part ? alternative : Expression(); };
    outcomes.push_back(Meet(node, {Replace(demand.value, in_its_place), demand.form}));
  }
  const Expressions conditions = ConditionsOf(node, choice);
  Met met = Combined(outcomes, [&](const Expressions& values) {
    Expressions operands;
    for (std::size_t i = 0; i < conditions.size(); ++i) operands.insert(operands.end(), {conditions[i], values[i]});
    operands.push_back(values.back());
    return conditions.empty() ? values[0] : Call(Function::kCase, values[0]->type, std::move(operands), choice->line);
  });
  if (choice->function == Function::kFailIf) {
    Expression& failure = met.failures[static_cast<Mark>(choice->number.get_ui())];
    failure = AnyOf({failure, Lowered(node, choice[0])});
  }
  // A form is NULL just where its text is.
  if (choice->function == Function::kCoalesce && demand.value == part && outcomes.size() > 1) {
    Expressions forms;
    std::ranges::transform(outcomes, std::back_inserter(forms), &Met::value);
    met.value = Call(Function::kCoalesce, TypeOf(demand), std::move(forms), choice->line);
  }
  return met;
}

void TextDemands::Refuse(const TextNode& node, const Demand& demand) {
  const std::uint32_t line = demand.value->line > 0 ? demand.value->line : line_;
  const std::string_view function = FunctionOnTextsIn(demand.value);
  if (const auto* scan = node.Was<Scan>(); scan != nullptr && !ContentsOf(demand.value).has_scalar) {
    throw QueryError(line,
                     "a covert or malicious job cannot use {}, since the owner of '{}' would compute it alone and "
                     "nothing could check it; compute it beforehand, and give it as a column of that table",
                     function, Printable(query_.tables[scan->table].name));
  }
  const auto is_extreme_read = [&](const WindowCall& call) {
    return IsText(call.column) && call.kind != WindowCall::Kind::kLag && ReadsAny(demand.value, {call.column->column});
  };
  if (const auto* window = node.Was<Window>();
      window != nullptr && std::ranges::any_of(window->calls, is_extreme_read)) {
    throw QueryError(line,
                     "a window's min or max of texts can only be compared, grouped, ordered and shown; write {} inside "
                     "it, or use an aggregate",
                     function);
  }
  throw QueryError(
      line,
      "{} needs operands that one party has in one row: constants, a table's columns, and those of its own or "
      "public tables that are joined to it by their PRIMARY KEY or a UNIQUE key; apply it before the tables "
      "meet or are aggregated, or select the parts as columns of their own. To hide a small count, give NULL",
      function);
}

}  // namespace duet::relational
