#include <utility>

#include "engine/base/text.h"
#include "engine/frontend/duet/unroller.h"

namespace duet {

Unroller::Unroller(const Syntax& syntax, Computation& computation, const Values* inputs)
    : syntax_(syntax),
      computation_(computation),
      graph_(computation.graph),
      inputs_(inputs),
      variables_(syntax.variables) {}

Computation Unroller::Check(const Syntax& syntax) {
  Computation computation{syntax.signature};
  computation.shape.lengths.assign(syntax.signature.lengths.size(), 1);
  Unroller(syntax, computation, nullptr).Run();
  return computation;
}

Computation Unroller::Unroll(const Syntax& syntax, const Signature& signature, const Shape& shape, const Values& inputs,
                             Requirements requirements) {
  Computation computation{signature, shape};
  Unroller unroller(syntax, computation, &inputs);
  unroller.requirements_ = requirements;
  unroller.Run();
  return computation;
}

void Unroller::Run() {
  for (std::size_t i = 0; i < syntax_.length_variables.size(); ++i) {
    const std::optional<VariableId> variable = syntax_.length_variables[i];
    if (variable) variables_[*variable].value = {.exact = computation_.shape.lengths[i].value(), .varies = true};
  }
  try {
    Execute(syntax_.statements);
  } catch (const TypeError& error) {
    Fail(place_, error.what());
  }
}

void Unroller::Execute(const std::vector<Statement>& statements) {
  const Place outer = place_;
  for (const Statement& statement : statements) Execute(statement);
  place_ = outer;
  computation_.graph.NoteStatement(place_.line);
}

void Unroller::Execute(const Statement& statement) {
  using Kind = Statement::Kind;
  place_ = statement.place;
  computation_.graph.NoteStatement(place_.line);
  const Deeper deeper(*this, statement.place);
  switch (statement.kind) {
    case Kind::kInput:
      return Input(statement);
    case Kind::kOutput:
      return Output(statement);
    case Kind::kLet:
    case Kind::kVar:
      return Bind(statement);
    case Kind::kAssign:
      return Assign(statement);
    case Kind::kFor:
      return Loop(statement);
    case Kind::kIf: {
      const bool holds = Condition(statement, "choose between values with select(condition, a, b)");
      if (holds || checking()) Execute(statement.body);
      if (!holds || checking()) Execute(statement.otherwise);
      return;
    }
    case Kind::kRequire:
      return Require(statement);
  }
}

void Unroller::Require(const Statement& statement) {
  if (requirements_ == Requirements::kIgnored) return;
  try {
    if (Condition(statement, "a requirement can test lengths and public inputs") || checking()) return;
  } catch (const Undecided&) {
    return;
  }
  Fail(statement.place, "the program refuses this job: " + Printable(statement.text, 300), Code::kRefused);
}

bool Unroller::Condition(const Statement& statement, std::string_view hint) {
  const Expression& expression = statement.value.value();
  const Value value = Evaluate(expression);
  NeedBool(value, expression.place, "a condition");
  return Public(value, expression.place, "the condition",
                RowsOf(value) ? "use any or all, or choose row by row with select" : hint,
                statement.kind == Statement::Kind::kIf ? Wraps::kAllowed : Wraps::kRefused) != 0;
}

void Unroller::Input(const Statement& statement) {
  const InputPort& port = syntax_.signature.inputs[statement.port];
  const auto rows = port.rows == InputPort::Rows::kArray ? computation_.shape.lengths[port.length] : std::nullopt;
  const auto from = [&](Owner owner) { return graph_.Input(statement.port, port.type, owner, rows, port.type.width); };
  NodeId node = 0;
  if (port.is_shared && computation_.signature.is_opened) {
    node = from(Owner::kParty0);
  } else if (port.is_shared) {
    node = graph_.Apply(port.type.is_bool() ? Op::kXor : Op::kAdd, {from(Owner::kParty0), from(Owner::kParty1)});
  } else if (port.owner || rows || checking() || !inputs_->at(statement.port)) {
    node = from(OwnerOf(port.owner));
  } else {
    node = graph_.Constant(port.type, NumberAt(inputs_->at(statement.port).value(), 0));
  }
  variables_[statement.targets[0]].value = {.node = node, .varies = true};
}

void Unroller::Output(const Statement& statement) {
  const Value value = Evaluate(statement.value.value());
  NodeId node = NeedType(value, statement.place, "an output");
  OutputPort& port = computation_.signature.outputs[statement.port];
  port.type = graph_[node].type;
  port.is_array = graph_[node].is_array;
  if (port.type.is_text()) {
    Fail(statement.place,
         "text cannot be output, since only its hash is known; output a result for each row, and show the text beside "
         "it with --keep");
  }
  if (const std::string why = WhyFormatIsUnfit(port.format, port.type); !why.empty()) Fail(statement.place, why);
  if (port.is_shared && !port.type.is_integral())
    Fail(statement.place, "shares are of bool and integers, and not of " + port.type.name());
  if (port.is_shared && !computation_.signature.is_opened) {
    const auto index = static_cast<std::uint32_t>(computation_.signature.inputs.size() + statement.port);
    const NodeId mask = graph_.Input(index, port.type, Owner::kParty0, RowsOf(value), port.type.width);
    node = graph_.Apply(port.type.is_bool() ? Op::kXor : Op::kSubtract, {node, mask});
  }
  computation_.outputs.push_back(graph_.Copy(node, Owner::kJoint));
  if (!statement.targets.empty()) variables_[statement.targets[0]].value = value;
}

NodeId Unroller::Spread(NodeId node, std::uint64_t rows, Place place) {
  if (!graph_[node].is_array) return graph_.Fill(rows, node);
  if (graph_[node].rows != rows)
    Fail(place, fmt::format("{} rows are needed here, and this array has {}", rows, graph_[node].rows));
  return node;
}

void Unroller::Bind(const Statement& statement) {
  const Expression& expression = statement.value.value();
  Arguments values = statement.targets.size() == 1 ? Arguments{Evaluate(expression)} : EvaluateResults(expression);
  if (values.size() != statement.targets.size()) {
    Fail(expression.place, fmt::format("there are {} names, and this has {} result{}", statement.targets.size(),
                                       values.size(), values.size() == 1 ? "" : "s"));
  }
  const bool is_var = statement.kind == Statement::Kind::kVar;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value& value = values[i];
    if (statement.type && !statement.length && RowsOf(value)) {
      Fail(expression.place,
           fmt::format("this is an array, so its type needs a length, like {}[n]", statement.type->name()));
    }
    // A declaration does not say whether text is caseless.
    const bool is_text = statement.type == kText && value.is_typed() && TypeOf(value).is_text();
    if (statement.type && !is_text) value = Typed(Convert(value, *statement.type, expression.place), {value});
    if (statement.length)
      value.node = Spread(value.node, LengthOf(Evaluate(*statement.length), statement.length->place), expression.place);
    if (is_var && !value.is_typed()) {
      Fail(statement.place, fmt::format("a var needs a type; write it like: var {}: u32{} = ...", statement.text,
                                        RowsOf(value) ? "[n]" : ""));
    }
    value.via_var = value.via_var || is_var;
    value.varies = value.varies || is_var;
    variables_[statement.targets[i]] = {.value = value, .has_fixed_length = statement.length.has_value()};
  }
}

void Unroller::Assign(const Statement& statement) {
  const Expression& expression = statement.value.value();
  const Value value = Evaluate(expression);
  if (!statement.bounds.empty()) return AssignRows(statement, value);
  Variable& variable = variables_[statement.targets[0]];
  const std::optional<std::uint64_t> rows = RowsOf(variable.value);
  NodeId node = Convert(value, TypeOf(variable.value), expression.place);
  if (!rows && graph_[node].is_array)
    Fail(expression.place, fmt::format("'{}' holds a single value, and this is an array", statement.text));
  if (rows && (variable.has_fixed_length || !graph_[node].is_array)) node = Spread(node, *rows, expression.place);
  variable.value.node = node;
  variable.pieces.clear();
  variable.is_stale = false;
}

// Returns the piece that starts at that row, or the end.
std::map<std::uint64_t, ViewPiece>::iterator Unroller::SplitAt(Variable& variable, std::uint64_t row) {
  const auto after = variable.pieces.upper_bound(row);
  auto& [start, piece] = *std::prev(after);
  const std::uint64_t kept = row - start;
  if (kept == 0) return std::prev(after);
  if (kept == piece.count) return after;
  const ViewPiece rest{piece.node, piece.first + piece.step * kept, piece.count - kept, piece.step};
  piece.count = kept;
  return variable.pieces.emplace_hint(after, row, rest);
}

void Unroller::AssignRows(const Statement& statement, const Value& value) {
  Variable& variable = variables_[statement.targets[0]];
  const Place place = statement.value.value().place;
  const std::vector<Expression>& bounds = statement.bounds;
  const std::optional<std::uint64_t> rows = RowsOf(variable.value);
  if (!rows)
    Fail(statement.place, fmt::format("'{}' holds a single value, so it has no rows to assign", statement.text));
  if (bounds.size() == 1 && RowsOf(value)) Fail(place, "one row takes a single value, and this is an array");
  const auto [first, count] = bounds.size() == 2 ? RowsWithin(bounds[0], bounds[1], *rows)
                                                 : std::pair<std::uint64_t, std::uint64_t>(
                                                       RowWithin(Evaluate(bounds[0]), bounds[0].place, *rows), 1);
  NodeId node = Convert(value, TypeOf(variable.value), place);
  if (graph_[node].is_array) node = Spread(node, count, place);
  if (count == 0) return;
  const auto insert = [&](NodeId from, std::uint64_t start, std::uint64_t size) {
    for (const ViewPiece& piece : graph_.Pieces(from, 0, size))
      variable.pieces.emplace(std::exchange(start, start + piece.count), piece);
  };
  if (variable.pieces.empty()) insert(variable.value.node, 0, *rows);
  const auto begin = SplitAt(variable, first);
  variable.pieces.erase(begin, SplitAt(variable, first + count));
  insert(node, first, count);
  variable.is_stale = true;
}

void Unroller::Loop(const Statement& statement) {
  mpz_class counter = PublicInteger(statement.bounds[0], "a loop's bound");
  mpz_class end = PublicInteger(statement.bounds[1], "a loop's bound");
  if (checking()) end = counter + 1;
  if (end > counter)
    graph_.Charge(end - counter > kMaxSteps ? kMaxSteps + 1
                                            : mpz_class(end - counter).get_ui() * (1 + mpz_size(end.get_mpz_t()) / 16));
  for (; counter < end; ++counter) {
    variables_[statement.targets[0]].value = {.exact = counter, .varies = true};
    Execute(statement.body);
  }
}

}  // namespace duet
