#include <algorithm>
#include <utility>

#include "engine/base/scope_exit.h"
#include "engine/base/text.h"
#include "engine/frontend/duet/unroller.h"
#include "engine/values/notations.h"

namespace duet {

Unroller::Value Unroller::Evaluate(const Expression& expression) {
  using Kind = Expression::Kind;
  const Deeper deeper(*this, expression.place);
  switch (expression.kind) {
    case Kind::kNumber:
      return {.exact = expression.number};
    case Kind::kFloat:
    case Kind::kString:
      return Literal(expression);
    case Kind::kTruth:
      return {.node = graph_.Constant(kBool, expression.index)};
    case Kind::kName:
      return Read(expression.index);
    case Kind::kUnary:
      return Unary(expression);
    case Kind::kBinary:
      return Binary(expression);
    case Kind::kCast:
      return Cast(expression);
    case Kind::kIndex:
      return Index(expression);
    case Kind::kSlice:
      return Slice(expression);
    case Kind::kList:
      return Join(EvaluateAll(expression.operands), expression);
    case Kind::kBuiltin:
    case Kind::kFunction:
    case Kind::kImport:
      break;
  }
  Arguments results = EvaluateResults(expression);
  if (results.size() != 1)
    Fail(expression.place, fmt::format("{} has {} results; bind them first, like: let a, b = {}(...)", expression.text,
                                       results.size(), expression.text));
  return std::move(results[0]);
}

Unroller::Arguments Unroller::EvaluateAll(const std::vector<Expression>& expressions) {
  Arguments values;
  values.reserve(expressions.size());
  for (const Expression& expression : expressions) values.push_back(Evaluate(expression));
  return values;
}

Unroller::Arguments Unroller::EvaluateResults(const Expression& expression) {
  if (expression.kind == Expression::Kind::kBuiltin) return CallBuiltin(expression);
  if (expression.kind == Expression::Kind::kFunction) return CallFunction(expression);
  return expression.kind == Expression::Kind::kImport ? CallImport(expression) : Arguments{Evaluate(expression)};
}

Unroller::Value Unroller::Read(VariableId id) {
  Variable& variable = variables_[id];
  if (std::exchange(variable.is_stale, false)) {
    std::vector<ViewPiece> pieces;
    pieces.reserve(variable.pieces.size());
    for (const auto& [start, piece] : variable.pieces) pieces.push_back(piece);
    graph_.Charge(pieces.size());
    variable.value.node = graph_.Array(TypeOf(variable.value), pieces);
  }
  if (variable.value.exact) graph_.Charge(mpz_size(variable.value.exact->get_mpz_t()) / 16);
  return variable.value;
}

NodeId Unroller::FloatConstant(const std::string& text, Type type, Place place) {
  try {
    return graph_.Constant(type, ParseFloat(text, type));
  } catch (const BadInput& error) {
    Fail(place, fmt::format("{} {}", Printable(text, 40), error.what()));
  }
}

Unroller::Value Unroller::Literal(const Expression& literal) {
  const bool is_float = literal.kind == Expression::Kind::kFloat;
  Value value = Defer(literal.place, {}, std::nullopt, [this, &literal, is_float](Type type) {
    if (is_float ? !type.is_float() : !type.is_text()) {
      Fail(
          literal.place,
          fmt::format("{} is needed here, and this is {}", type.name(),
                      !is_float        ? "a string; a date or an amount comes in as a public input with a format"
                      : type.is_text() ? "a float"
                                       : "a float; a format does not scale arithmetic, so for decimal(2) write 1.50 as "
                                         "150, or else convert the integer with 'as f64'"));
    }
    std::string text = literal.text;
    if (is_float) std::erase(text, '_');
    if (is_float) return FloatConstant(text, type, literal.place);
    graph_.Charge(text.size());
    Column hash(type, {}, false);
    try {
      hash.AppendText(text);
    } catch (const BadInput& error) {
      Fail(literal.place, fmt::format("this string {}", error.what()));
    }
    return graph_.Constant(type, NumberAt(hash, 0));
  });
  value.untyped->natural = is_float ? kF64 : kText;
  return value;
}

Unroller::Value Unroller::Cast(const Expression& cast) {
  Value value = Evaluate(cast.operands[0]);
  if (value.untyped && value.untyped->natural.is_float() && !cast.type.is_float())
    value = Typed(Settled(value, cast.place), {value});
  if (value.is_typed() && TypeOf(value).is_text() && cast.type.is_text()) return value;
  if (!value.is_typed() || cast.type.is_bool()) return Typed(Convert(value, cast.type, cast.place), {value});
  return Typed(graph_.Cast(value.node, cast.type), {value});
}

// For a list and for concat.
Unroller::Value Unroller::Join(const Arguments& parts, const Expression& where) {
  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (where.kind == Expression::Kind::kList && RowsOf(parts[i]))
      Fail(where.operands[i].place, "an array holds single values; to join arrays, use concat");
    rows += RowsOf(parts[i]).value_or(1);
  }
  if (checking()) rows = 1;
  if (parts.empty())
    return Defer(where.place, {}, rows,
                 [this, rows](Type type) { return graph_.Fill(rows, graph_.Constant(type, 0)); });
  Value joined = Unified(parts, where, rows, [this](const std::vector<NodeId>& nodes) {
    std::vector<ViewPiece> pieces;
    for (const NodeId node : nodes)
      std::ranges::copy(graph_.Pieces(node, 0, graph_[node].rows), std::back_inserter(pieces));
    // Any one row may be the public one, so a check keeps a secret only if all are.
    if (checking())
      pieces = {
          *std::ranges::min_element(pieces, {}, [&](const ViewPiece& piece) { return graph_[piece.node].owner; })};
    return graph_.Array(graph_[nodes[0]].type, pieces);
  });
  if (std::ranges::all_of(parts, [](const Value& part) { return part.exact.has_value(); })) {
    for (const Value& part : parts) joined.untyped->elements.push_back(*part.exact);
  }
  return joined;
}

std::uint64_t Unroller::RowWithin(const Value& index, Place place, std::uint64_t rows) {
  NeedInteger(index, place, "an index");
  const mpz_class row =
      Public(index, place, "the index",
             "to assign by a secret, update every row with select(iota(n) == index, new, old)", Wraps::kAllowed);
  if (row < 0 || row >= rows)
    FailOnData(place,
               fmt::format("index {} is out of range: the array has {} rows", Printable(row.get_str(), 40), rows));
  return checking() ? 0 : row.get_ui();
}

std::pair<std::uint64_t, std::uint64_t> Unroller::RowsWithin(const Expression& from, const Expression& to,
                                                             std::uint64_t rows) {
  const mpz_class first = PublicInteger(from, "a slice's start");
  const mpz_class end = PublicInteger(to, "a slice's end");
  if (checking()) return {0, 1};
  if (first < 0 || first > end || end > rows) {
    Fail(from.place, fmt::format("the slice {}:{} is out of range: it needs 0 <= start <= end <= {}",
                                 Printable(first.get_str(), 40), Printable(end.get_str(), 40), rows));
  }
  return {first.get_ui(), end.get_ui() - first.get_ui()};
}

NodeId Unroller::ElementOf(const ViewPiece& piece) {
  const GraphNode& from = graph_[piece.node];
  if (checking() || from.op != Op::kInput || from.owner != Owner::kPublic || !inputs_->at(from.input()))
    return graph_.Element(piece);
  return graph_.Constant(from.type, NumberAt(inputs_->at(from.input()).value(), piece.first));
}

Unroller::Value Unroller::Index(const Expression& index) {
  const Expression& base = index.operands[0];
  const Place place = index.operands[1].place;
  const Value row = Evaluate(index.operands[1]);
  if (RowsOf(row))
    Fail(place,
         "an index is a single value, and this is an array; to keep some rows write select(c, a, 0), to take a run of "
         "them a[i:j], and to look each up use a loop");
  const bool by_secret = !row.exact && graph_[Settled(row, place)].owner != Owner::kPublic;
  // Reading one row of a var does not put its pieces together.
  if (base.kind == Expression::Kind::kName && variables_[base.index].is_stale && !by_secret) {
    Variable& variable = variables_[base.index];
    const std::uint64_t at = RowWithin(row, place, graph_[variable.value.node].rows);
    return Typed(ElementOf(SplitAt(variable, at)->second), {variable.value, row});
  }
  const Value array = Evaluate(base);
  const std::uint64_t rows = ArrayRows(array, base, "an index");
  Value element;
  if (by_secret) {
    NeedInteger(row, place, "an index");
    element = Unified({array}, index, std::nullopt,
                      [this, by = Settled(row, place)](const auto& nodes) { return graph_.Pick(nodes[0], by); });
  } else if (const std::uint64_t at = RowWithin(row, place, rows); array.untyped && !array.untyped->elements.empty()) {
    element = Exact(array.untyped->elements[at], {array});
  } else {
    element = Unified({array}, index, std::nullopt,
                      [this, at](const auto& nodes) { return ElementOf(graph_.Pieces(nodes[0], at, 1)[0]); });
  }
  element.varies = true;
  element.via_var = element.via_var || row.via_var;
  return element;
}

Unroller::Value Unroller::Slice(const Expression& slice) {
  const Value array = Evaluate(slice.operands[0]);
  const auto range = RowsWithin(slice.operands[1], slice.operands[2], ArrayRows(array, slice.operands[0], "a slice"));
  return Unified({array}, slice, range.second,
                 [this, range](const auto& nodes) { return graph_.Slice(nodes[0], range.first, range.second); });
}

Unroller::Arguments Unroller::CallFunction(const Expression& call) {
  const Deeper deeper(*this, call.place);
  const Function& function = syntax_.functions[call.index];
  Arguments arguments = EvaluateAll(call.operands);
  for (std::size_t i = 0; i < arguments.size(); ++i) variables_[function.parameters[i]] = {std::move(arguments[i])};
  calls_.push_back(&call);
  const ScopeExit leave([&] { calls_.pop_back(); });
  Execute(function.body);
  return EvaluateAll(function.results);
}

Unroller::Arguments Unroller::CallImport(const Expression& call) {
  const auto& circuit = syntax_.imports[call.index];
  const Arguments arguments = EvaluateAll(call.operands);
  CommonRows(arguments, call.place);
  std::vector<NodeId> operands;
  for (std::size_t given = 0; const std::uint32_t width : circuit->circuit.widths.inputs) {
    operands.push_back(width == 0 ? graph_.Constant(Unsigned(0), 0)
                                  : Convert(arguments[given], Unsigned(width), call.operands[given].place));
    given += width == 0 ? 0 : 1;
  }
  Arguments results;
  for (const NodeId output : graph_.Call(circuit, std::move(operands), TypeKind::kUnsigned))
    results.push_back(Typed(output, arguments));
  return results;
}

}  // namespace duet
