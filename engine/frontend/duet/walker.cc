#include "engine/frontend/duet/walker.h"

#include <utility>

#include "engine/base/scope_exit.h"

namespace duet::language {

Walker::Deeper::Deeper(Walker& walker, Place place) : walker_(walker) {
  walker.graph_.Charge(1);
  if (++walker.depth_ > kMaxDepth + kMaxNesting)
    walker.errors_.Fail(place, fmt::format("operators, blocks and calls are nested past the limit of {}", kMaxDepth));
}

Walker::Walker(const Syntax& syntax, Computation& computation, ErrorReporter& errors, Pass& pass)
    : syntax_(syntax),
      shape_(computation.shape),
      graph_(computation.graph),
      errors_(errors),
      pass_(pass),
      types_(graph_, errors),
      conversions_(graph_, errors),
      numbers_(graph_, errors, pass),
      operators_(graph_, errors),
      arrays_(graph_, errors, pass),
      builtins_(graph_, errors, pass),
      ports_(computation, errors, pass),
      variables_(syntax.variables) {}

void Walker::Run() {
  for (std::size_t i = 0; i < syntax_.length_variables.size(); ++i) {
    if (const std::optional<VariableId> variable = syntax_.length_variables[i])
      variables_[*variable] = Variable(pass_.Varying({.exact = shape_.lengths[i].value()}));
  }
  try {
    Execute(syntax_.statements);
  } catch (const TypeError& error) {
    errors_.Fail(place_, error.what());
  }
}

void Walker::Execute(const std::vector<Statement>& statements) {
  const Place outer = place_;
  for (const Statement& statement : statements) Execute(statement);
  place_ = outer;
  graph_.NoteStatement(place_.line);
}

void Walker::Execute(const Statement& statement) {
  using Kind = Statement::Kind;
  place_ = statement.place;
  graph_.NoteStatement(place_.line);
  const Deeper deeper(*this, statement.place);
  switch (statement.kind) {
    case Kind::kInput:
      variables_[statement.targets[0]] =
          Variable({.node = ports_.Input(statement.port, syntax_.signature.inputs[statement.port])});
      return;
    case Kind::kOutput:
      return Output(statement);
    case Kind::kLet:
    case Kind::kVar:
      return Bind(statement);
    case Kind::kAssign:
      return Assign(statement);
    case Kind::kFor:
      return Loop(statement);
    case Kind::kIf:
      return Branch(statement);
    case Kind::kRequire:
      return Require(statement);
  }
}

void Walker::Output(const Statement& statement) {
  Value value = Evaluate(statement.value.value());
  ports_.Output(statement.port, value, statement.place);
  if (!statement.targets.empty()) variables_[statement.targets[0]] = Variable(std::move(value));
}

void Walker::Bind(const Statement& statement) {
  const Expression& expression = statement.value.value();
  Arguments values = statement.targets.size() == 1 ? Arguments{Evaluate(expression)} : EvaluateResults(expression);
  if (values.size() != statement.targets.size()) {
    errors_.Fail(expression.place, fmt::format("there are {} names, and this has {} result{}", statement.targets.size(),
                                               values.size(), values.size() == 1 ? "" : "s"));
  }
  const bool is_var = statement.kind == Statement::Kind::kVar;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& value = values[i];
    if (statement.type && !statement.length && types_.RowsOf(value)) {
      errors_.Fail(expression.place,
                   fmt::format("this is an array, so its type needs a length, like {}[n]", statement.type->name()));
    }
    // A declaration does not say whether text is caseless.
    const bool is_text = statement.type == kText && value.is_typed() && types_.TypeOf(value).is_text();
    if (statement.type && !is_text)
      value = Typed(conversions_.Convert(value, *statement.type, expression.place), {value});
    if (statement.length) {
      const std::uint64_t rows = numbers_.Length(Evaluate(*statement.length), statement.length->place);
      value.node = conversions_.Spread(value.node, rows, expression.place);
    }
    if (is_var && !value.is_typed()) {
      errors_.Fail(statement.place, fmt::format("a var needs a type; write it like: var {}: u32{} = ...",
                                                statement.text, types_.RowsOf(value) ? "[n]" : ""));
    }
    value.owner_varies = value.owner_varies || is_var;
    variables_[statement.targets[i]] = Variable(std::move(value), statement.length.has_value());
  }
}

void Walker::Assign(const Statement& statement) {
  const Expression& expression = statement.value.value();
  const Value value = Evaluate(expression);
  if (!statement.bounds.empty()) return AssignRows(statement, value);
  Variable& variable = variables_[statement.targets[0]];
  const std::optional<std::uint64_t> rows = types_.RowsOf(variable.last_whole());
  NodeId node = conversions_.Convert(value, types_.TypeOf(variable.last_whole()), expression.place);
  if (!rows && graph_[node].is_array)
    errors_.Fail(expression.place, fmt::format("'{}' holds a single value, and this is an array", statement.text));
  if (rows && (variable.has_fixed_length() || !graph_[node].is_array))
    node = conversions_.Spread(node, *rows, expression.place);
  variable.Assign(node);
}

void Walker::AssignRows(const Statement& statement, const Value& value) {
  Variable& variable = variables_[statement.targets[0]];
  const Place place = statement.value.value().place;
  const std::vector<Expression>& bounds = statement.bounds;
  const std::optional<std::uint64_t> rows = types_.RowsOf(variable.last_whole());
  if (!rows)
    errors_.Fail(statement.place,
                 fmt::format("'{}' holds a single value, so it has no rows to assign", statement.text));
  if (bounds.size() == 1 && types_.RowsOf(value))
    errors_.Fail(place, "one row takes a single value, and this is an array");
  const RowRange range = bounds.size() == 2 ? EvaluateRange(bounds[0], bounds[1], *rows)
                                            : RowRange{numbers_.Row(Evaluate(bounds[0]), bounds[0].place, *rows), 1};
  NodeId node = conversions_.Convert(value, types_.TypeOf(variable.last_whole()), place);
  if (graph_[node].is_array) node = conversions_.Spread(node, range.count, place);
  variable.AssignRows(graph_, range, node);
}

void Walker::Loop(const Statement& statement) {
  mpz_class counter = EvaluateBound(statement.bounds[0], "a loop's bound");
  const mpz_class end = pass_.LoopEnd(counter, EvaluateBound(statement.bounds[1], "a loop's bound"));
  if (end > counter) {
    const mpz_class turns = end - counter;
    graph_.Charge(turns > kMaxSteps ? kMaxSteps + 1 : turns.get_ui() * (1 + mpz_size(end.get_mpz_t()) / 16));
  }
  for (; counter < end; ++counter) {
    variables_[statement.targets[0]] = Variable(pass_.Varying({.exact = counter}));
    Execute(statement.body);
  }
}

void Walker::Branch(const Statement& statement) {
  const Expression& condition = statement.value.value();
  const Branches branches = pass_.BranchesFor(numbers_.Condition(
      Evaluate(condition), condition.place, "choose between values with select(condition, a, b)", Wraps::kAllowed));
  if (branches.body) Execute(statement.body);
  if (branches.otherwise) Execute(statement.otherwise);
}

void Walker::Require(const Statement& statement) {
  const Expression& condition = statement.value.value();
  pass_.Require(statement, [&] {
    return numbers_.Condition(Evaluate(condition), condition.place, "a requirement can test lengths and public inputs",
                              Wraps::kRefused);
  });
}

Value Walker::Evaluate(const Expression& expression) {
  using Kind = Expression::Kind;
  const Deeper deeper(*this, expression.place);
  switch (expression.kind) {
    case Kind::kNumber:
      return {.exact = expression.number};
    case Kind::kFloat:
    case Kind::kString:
      return conversions_.Literal(expression);
    case Kind::kTruth:
      return {.node = graph_.Constant(kBool, expression.index)};
    case Kind::kName:
      return variables_[expression.index].Read(graph_);
    case Kind::kUnary:
      return operators_.Unary(expression, Evaluate(expression.operands[0]));
    case Kind::kBinary:
      return operators_.Binary(expression, EvaluateAll(expression.operands));
    case Kind::kCast:
      return conversions_.Cast(expression, Evaluate(expression.operands[0]));
    case Kind::kIndex:
      return Index(expression);
    case Kind::kSlice:
      return Slice(expression);
    case Kind::kList:
      return arrays_.List(expression, EvaluateAll(expression.operands));
    case Kind::kBuiltin:
    case Kind::kFunction:
    case Kind::kImport:
      break;
  }
  Arguments results = EvaluateResults(expression);
  if (results.size() != 1) {
    errors_.Fail(expression.place, fmt::format("{} has {} results; bind them first, like: let a, b = {}(...)",
                                               expression.text, results.size(), expression.text));
  }
  return std::move(results[0]);
}

Arguments Walker::EvaluateAll(const std::vector<Expression>& expressions) {
  Arguments values;
  values.reserve(expressions.size());
  for (const Expression& expression : expressions) values.push_back(Evaluate(expression));
  return values;
}

Arguments Walker::EvaluateResults(const Expression& expression) {
  if (expression.kind == Expression::Kind::kBuiltin) return CallBuiltin(expression);
  if (expression.kind == Expression::Kind::kFunction) return CallFunction(expression);
  return expression.kind == Expression::Kind::kImport ? CallImport(expression) : Arguments{Evaluate(expression)};
}

mpz_class Walker::EvaluateBound(const Expression& bound, std::string_view what) {
  return numbers_.Bound(Evaluate(bound), bound.place, what);
}

RowRange Walker::EvaluateRange(const Expression& from, const Expression& to, std::uint64_t rows) {
  const mpz_class first = EvaluateBound(from, "a slice's start");
  const mpz_class end = EvaluateBound(to, "a slice's end");
  return pass_.RowsBetween(first, end, rows, from.place);
}

Value Walker::Index(const Expression& index) {
  const Expression& base = index.operands[0];
  const Value row = Evaluate(index.operands[1]);
  if (arrays_.IsSecretIndex(index, row)) return arrays_.AtSecretIndex(index, Evaluate(base), row);
  if (base.kind == Expression::Kind::kName && variables_[base.index].has_newer_rows())
    return arrays_.AtPublicIndex(index, variables_[base.index], row);
  return arrays_.AtPublicIndex(index, Evaluate(base), row);
}

Value Walker::Slice(const Expression& slice) {
  const Value array = Evaluate(slice.operands[0]);
  const std::uint64_t rows = types_.NeedArray(array, slice.operands[0].place, "a slice");
  return arrays_.Slice(slice, array, EvaluateRange(slice.operands[1], slice.operands[2], rows));
}

Arguments Walker::CallBuiltin(const Expression& call) {
  const Builtins::Definition& definition = builtins_.Resolve(call);
  return builtins_.Call(definition, call, EvaluateAll(call.operands));
}

Arguments Walker::CallFunction(const Expression& call) {
  const Deeper deeper(*this, call.place);
  const Function& function = syntax_.functions[call.index];
  Arguments arguments = EvaluateAll(call.operands);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    variables_[function.parameters[i]] = Variable(std::move(arguments[i]));
  errors_.EnterCall(call);
  const ScopeExit leave([&] { errors_.LeaveCall(); });
  Execute(function.body);
  return EvaluateAll(function.results);
}

Arguments Walker::CallImport(const Expression& call) {
  const auto& circuit = syntax_.imports[call.index];
  const Arguments arguments = EvaluateAll(call.operands);
  types_.CommonRows(arguments, call.place);
  std::vector<NodeId> operands;
  for (std::size_t given = 0; const std::uint32_t width : circuit->circuit.widths.inputs) {
    operands.push_back(width == 0
                           ? graph_.Constant(Unsigned(0), 0)
                           : conversions_.Convert(arguments[given], Unsigned(width), call.operands[given].place));
    given += width == 0 ? 0 : 1;
  }
  return AllTyped(graph_.Call(circuit, std::move(operands), TypeKind::kUnsigned), arguments);
}

}  // namespace duet::language
