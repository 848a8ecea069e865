#include "engine/frontend/duet/walker.h"

#include <fmt/ranges.h>

#include <exception>
#include <utility>

#include "engine/base/scope_exit.h"

namespace duet::language {
namespace {

// A statement reads a name whose own statement has an error, so nothing can be said of it.
class FollowsFromError : public Error {
 public:
  FollowsFromError() : Error(Code::kBadInput, "this follows from an earlier error") {}
};

// Another job's branches and loops may assign a var anything.
constexpr Sources kSourcesOfVar{.parties = Owner::kJoint, .has_public_input = true, .has_checks = true};

// Both sides know a length before the job if each of them has an input of it.
Sources SourcesOfLength(const Signature& signature, std::size_t length) {
  Owner parties = Owner::kPublic;
  for (const InputPort& port : signature.inputs) {
    if (port.rows == InputPort::Rows::kArray && port.length == length)
      parties = parties | (port.is_shared ? Owner::kJoint : OwnerOf(port.owner));
  }
  return {.parties = parties == Owner::kJoint ? Owner::kPublic : parties,
          .has_public_input = parties == Owner::kPublic};
}

}  // namespace

Walker::Deeper::Deeper(Walker& walker, Place place) : walker_(walker) {
  walker.graph_.Charge(1);
  if (walker.depth_ == kMaxDepth + kMaxNesting)
    walker.errors_.Fail(place, fmt::format("operators, blocks and calls are nested past the limit of {}", kMaxDepth));
  ++walker.depth_;
}

Walker::Walker(const Syntax& syntax, Computation& computation, ErrorReporter& errors, Pass& pass)
    : syntax_(syntax),
      shape_(computation.shape),
      graph_(computation.graph),
      errors_(errors),
      pass_(pass),
      types_(graph_, errors),
      scales_(graph_, errors),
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
      variables_[*variable] = Variable(
          pass_.Varying({.exact = shape_.lengths[i].value(), .sources = SourcesOfLength(syntax_.signature, i)}));
  }
  std::vector<std::string> messages;
  for (const Statement& statement : syntax_.statements) {
    try {
      Execute(statement);
    } catch (const TooLarge& error) {
      messages.push_back(syntax_.source.Describe(place_, error.what()));
      break;
    } catch (const TypeError& error) {
      messages.push_back(syntax_.source.Describe(place_, error.what()));
    } catch (const BadInput& error) {
      if (pass_.most_errors() == 1) throw;
      messages.emplace_back(error.what());
    } catch (const FollowsFromError&) {
      continue;
    }
    if (messages.size() == pass_.most_errors()) break;
  }
  if (!messages.empty()) throw BadInput("{}", fmt::join(messages, "\n"));
}

Variable& Walker::VariableOf(VariableId id) {
  if (!variables_[id].is_set()) throw FollowsFromError();
  return variables_[id];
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
  const ScopeExit add_outer([this, outer = std::exchange(read_, {})] { read_ |= outer; });
  switch (statement.kind) {
    case Kind::kInput:
      variables_[statement.targets[0]] = Variable(ports_.Input(statement.port));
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
    if (statement.type) value = conversions_.Declared(value, *statement.type, expression.place);
    if (statement.length) {
      const std::uint64_t rows = numbers_.Length(Evaluate(*statement.length), statement.length->place);
      value = conversions_.Spread(value, rows, expression.place);
      value.sources |= read_;
    }
    if (is_var && !value.is_typed()) {
      errors_.Fail(statement.place, fmt::format("a var needs a type; write it like: var {}: u32{} = ...",
                                                statement.text, types_.RowsOf(value) ? "[n]" : ""));
    }
    value.owner_varies = value.owner_varies || is_var;
    if (is_var) value.sources = kSourcesOfVar;
    variables_[statement.targets[i]] = Variable(std::move(value), statement.length.has_value());
  }
}

void Walker::Assign(const Statement& statement) {
  const Expression& expression = statement.value.value();
  const Value value = Evaluate(expression);
  if (!statement.bounds.empty()) return AssignRows(statement, value);
  Variable& variable = VariableOf(statement.targets[0]);
  const std::optional<std::uint64_t> rows = types_.RowsOf(variable.last_whole());
  const Value assigned = Assignable(value, variable, expression.place);
  const bool is_array = types_.RowsOf(assigned).has_value();
  if (!rows && is_array)
    errors_.Fail(expression.place, fmt::format("'{}' holds a single value, and this is an array", statement.text));
  variable.Assign(rows && (variable.has_fixed_length() || !is_array)
                      ? conversions_.Spread(assigned, *rows, expression.place)
                      : assigned);
}

// A var that has held only zeros takes the scale of the first other value.
Value Walker::Assignable(const Value& value, const Variable& variable, Place place) {
  const Value& before = variable.last_whole();
  const Scale scale = scales_.Of(before).fits_any ? scales_.Of(value) : scales_.Of(before);
  Value assigned{.node = conversions_.Convert(value, types_.TypeOf(before), scale, place, "this assignment"),
                 .scale = scale};
  if (value.present || before.present) assigned.present = conversions_.PresenceOf(value);
  if (before.spelling) assigned.spelling = conversions_.SpellingOf(value, graph_[*before.spelling].type, place);
  return assigned;
}

void Walker::AssignRows(const Statement& statement, const Value& value) {
  Variable& variable = VariableOf(statement.targets[0]);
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
  const Value assigned = Assignable(value, variable, place);
  variable.AssignRows(graph_, range,
                      types_.RowsOf(assigned) ? conversions_.Spread(assigned, range.count, place) : assigned);
}

void Walker::ExecuteControlled(const std::vector<Statement>& statements, Sources control) {
  const ScopeExit restore([this, outer = control_] { control_ = outer; });
  control_ |= control;
  Execute(statements);
}

void Walker::Loop(const Statement& statement) {
  mpz_class counter = EvaluateBound(statement.bounds[0], "a loop's bound");
  const mpz_class end = pass_.LoopEnd(counter, EvaluateBound(statement.bounds[1], "a loop's bound"));
  if (end > counter) {
    const mpz_class turns = end - counter;
    graph_.Charge(turns > kMaxSteps ? kMaxSteps + 1 : turns.get_ui() * (1 + mpz_size(end.get_mpz_t()) / 16));
  }
  for (const Sources bounds = read_; counter < end; ++counter) {
    variables_[statement.targets[0]] = Variable(pass_.Varying({.exact = counter, .sources = bounds}));
    ExecuteControlled(statement.body, bounds);
  }
}

void Walker::Branch(const Statement& statement) {
  const Expression& condition = statement.value.value();
  const Branches branches = pass_.BranchesFor(
      numbers_.Condition(Evaluate(condition), condition.place, "choose between values with select(condition, a, b)"));
  const Sources control = read_;
  if (branches.body) ExecuteControlled(statement.body, control);
  if (branches.otherwise) ExecuteControlled(statement.otherwise, control);
}

void Walker::Require(const Statement& statement) {
  const Expression& condition = statement.value.value();
  pass_.Require(statement, [&] {
    return numbers_.Condition(Evaluate(condition), condition.place, "a requirement can test lengths and public inputs");
  });
}

Value Walker::Evaluate(const Expression& expression) {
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

// Sources are gathered here, from every name that is read, so no operator or function can forget one.
Arguments Walker::EvaluateResults(const Expression& expression) {
  const Deeper deeper(*this, expression.place);
  const ScopeExit add_outer([this, outer = std::exchange(read_, control_)] { read_ |= outer; });
  const std::uint64_t checked_before = graph_.checked_operations();
  Arguments results = ResultsOf(expression);
  // Arithmetic on literals is made only once it meets a type.
  const bool may_compute_later = results[0].untyped && results[0].untyped->depth > 1;
  read_.has_checks = read_.has_checks || may_compute_later || graph_.checked_operations() > checked_before;
  for (Value& result : results) result.sources = read_;
  return results;
}

Arguments Walker::ResultsOf(const Expression& expression) {
  using Kind = Expression::Kind;
  switch (expression.kind) {
    case Kind::kNumber:
      return {{.exact = expression.number}};
    case Kind::kFloat:
    case Kind::kString:
      return {conversions_.Literal(expression)};
    case Kind::kTruth:
      return {{.node = graph_.Constant(kBool, expression.index)}};
    case Kind::kName:
      read_ |= VariableOf(expression.index).last_whole().sources;
      return {variables_[expression.index].Read(graph_)};
    case Kind::kUnary:
      return {operators_.Unary(expression, Evaluate(expression.operands[0]))};
    case Kind::kBinary:
      return {operators_.Binary(expression, EvaluateAll(expression.operands))};
    case Kind::kCast:
      return {conversions_.Cast(expression, Evaluate(expression.operands[0]))};
    case Kind::kIndex:
      return {Index(expression)};
    case Kind::kSlice:
      return {Slice(expression)};
    case Kind::kList:
      return {arrays_.List(expression, EvaluateAll(expression.operands))};
    case Kind::kBuiltin:
      return CallBuiltin(expression);
    case Kind::kFunction:
      return CallFunction(expression);
    case Kind::kImport:
      return CallImport(expression);
    case Kind::kKey:
      break;
  }
  errors_.Fail(expression.place,
               "values in brackets, like (a, b), are only for the keys of lookup; an array is written [a, b]");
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
  if (base.kind == Expression::Kind::kName && variables_[base.index].has_newer_rows()) {
    read_ |= kSourcesOfVar;
    return arrays_.AtPublicIndex(index, variables_[base.index], row);
  }
  return arrays_.AtPublicIndex(index, Evaluate(base), row);
}

Value Walker::Slice(const Expression& slice) {
  const Value array = Evaluate(slice.operands[0]);
  const std::uint64_t rows = types_.NeedArray(array, slice.operands[0].place, "a slice");
  return arrays_.Slice(slice, array, EvaluateRange(slice.operands[1], slice.operands[2], rows));
}

Arguments Walker::CallBuiltin(const Expression& call) {
  const Builtins::Definition& definition = builtins_.Resolve(call);
  const WrappingScope scope(graph_, graph_.is_wrapping() || call.text == "wrap");
  if (!Builtins::IsLookup(call.text)) return builtins_.Call(definition, call, EvaluateAll(call.operands));
  Arguments arguments;
  for (const Expression* operand : LookupOperands(call)) arguments.push_back(Evaluate(*operand));
  return builtins_.Call(definition, call, arguments);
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
  Arguments results;
  for (const NodeId node : graph_.Call(circuit, std::move(operands), TypeKind::kUnsigned))
    results.push_back(Typed(node, arguments));
  return results;
}

}  // namespace duet::language
