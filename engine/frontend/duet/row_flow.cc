#include "engine/frontend/duet/row_flow.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/frontend/duet/builtins.h"

namespace duet {
namespace {

// What is known of a value.
struct Trace {
  bool is_array = false;
  // An array has the rows of `in_place` in their own order, and those of `moved` in another. So does a single value
  // that is the row at the loop counter `row` of such an array.
  LengthSet in_place;
  LengthSet moved;
  std::optional<VariableId> row;
  LengthSet picked;  // It comes from some other single row of these.
  LengthSet totals;  // It comes from several of their rows, or from their number.

  // These are set if the value is exactly an input, a length or a loop's counter.
  std::optional<std::size_t> input;
  Type type;  // Of that input, after any conversions.
  LengthSet length_of;
  std::optional<VariableId> counter;
  LengthSet counts_through;  // The counter takes every row of these.

  LengthSet rows() const { return in_place | moved; }
  bool operator==(const Trace&) const = default;
};
using Traces = std::vector<Trace>;

// Once its loop has gone on, a single value is from some earlier row.
void ForgetRow(Trace& value) {
  value.picked |= value.rows();
  value.totals |= value.rows();
  value.in_place.reset();
  value.moved.reset();
  value.row.reset();
}

// What is known of a value that may be either of two.
Trace Either(Trace a, const Trace& b) {
  const bool rows_differ = a.row && b.row && a.row != b.row;
  if (a.is_array && a.in_place.any() && b.in_place.any()) a.moved |= a.in_place ^ b.in_place;
  a.in_place |= b.in_place;
  a.moved |= b.moved;
  a.picked |= b.picked;
  a.totals |= b.totals;
  if (!a.row) a.row = b.row;
  if (rows_differ) ForgetRow(a);
  if (a.input != b.input) a.input.reset();
  if (a.counter != b.counter) a.counter.reset();
  a.length_of &= b.length_of;
  a.counts_through &= b.counts_through;
  return a;
}

bool IsLiteralZero(const Expression& expression) {
  return expression.kind == Expression::Kind::kNumber && expression.number == 0;
}

class RowTracer {
 public:
  explicit RowTracer(const Syntax& syntax) : syntax_(syntax), variables_(syntax.variables) {}

  RowFlow Run() && {
    flow_.outputs.resize(syntax_.signature.outputs.size());
    for (std::size_t i = 0; i < syntax_.length_variables.size(); ++i) {
      if (const std::optional<VariableId> variable = syntax_.length_variables[i])
        variables_[*variable].totals = variables_[*variable].length_of.set(i);
    }
    try {
      Execute(syntax_.statements);
    } catch (const TooLarge&) {
      std::ranges::fill(flow_.outputs, LengthSet());
      Relate("is too intricate for its rows to be followed", LengthSet().set());
    }
    return std::move(flow_);
  }

 private:
  using Variables = std::map<VariableId, Trace>;

  void Charge() {
    if (++steps_ > kMaxSteps) throw TooLarge("too many steps");
  }

  void Relate(std::string_view description, const LengthSet& lengths) {
    if (lengths.none()) return;
    const auto [place, is_new] = relations_.try_emplace({line_, description}, flow_.relations.size());
    if (is_new) flow_.relations.push_back({.line = line_, .description = description});
    flow_.relations[place->second].lengths |= lengths;
  }

  // Notes a relation if the array's rows depend on totals.
  Trace WithTotalsNoted(Trace array) {
    if (array.rows().any()) Relate("uses a value from other rows in each row", std::exchange(array.totals, {}));
    return array;
  }

  Trace RowByRow(const Traces& operands) {
    Trace result{.is_array = std::ranges::any_of(operands, &Trace::is_array)};
    for (Trace operand : operands) {
      Relate("uses the numbers of rows", operand.counts_through);
      if (operand.row && (result.is_array || result.row.value_or(*operand.row) != operand.row)) {
        Relate("compares rows with other rows", operand.rows() | result.rows());
        ForgetRow(operand);
      }
      if (result.rows().any() && operand.rows().any() && result.rows() != operand.rows())
        Relate("pairs the rows of two lengths by position", result.rows() | operand.rows());
      result.in_place |= operand.in_place;
      result.moved |= operand.moved;
      result.totals |= operand.totals;
      if (!result.is_array) result.picked |= operand.picked;
      if (operand.row) result.row = operand.row;
    }
    return result.is_array ? WithTotalsNoted(result) : result;
  }

  Trace Rearranged(std::string_view description, const Traces& parts) {
    Trace result{.is_array = true};
    for (const Trace& part : parts) {
      result.moved |= part.rows() | part.picked;
      result.totals |= part.totals;
    }
    Relate(description, result.moved);
    return result;
  }

  static Trace TotalOf(const Traces& arrays) {
    Trace total;
    for (const Trace& array : arrays) total.totals |= array.rows() | array.totals;
    return total;
  }

  // An array with no contents yet.
  static Trace OfLength(const Trace& length) {
    return {.is_array = true, .in_place = length.length_of, .totals = length.totals & ~length.length_of};
  }

  Trace Number(const mpz_class& number) const {
    Trace value;
    for (std::size_t i = 0; const Length& length : syntax_.signature.lengths)
      value.length_of[i++] = length.fixed && number == *length.fixed;
    return value;
  }

  Trace Converted(const Trace& value, Type type) {
    const bool keeps_values = value.type.is_text() ||
                              (value.type.is_integral() && type.is_integral() && TypeForBoth(value.type, type) == type);
    Trace result = value.input && keeps_values ? value : RowByRow({value});
    if (result.input && !value.type.is_text()) result.type = type;
    return result;
  }

  Trace Element(const Trace& array, const Trace& index) {
    if ((index.counts_through & array.rows()).none()) Relate("picks a row by its position", array.rows());
    Trace element{.in_place = array.in_place, .moved = array.moved, .row = index.counter, .totals = array.totals};
    if (index.counter && element.rows().any()) return element;
    ForgetRow(element);
    return index.counter ? element : RowByRow({element, index});
  }

  Traces LookUp(const Expression& call, const Traces& arguments) {
    const Trace& keys = arguments[0];
    const Trace table = RowByRow({arguments.begin() + 1, arguments.end()});
    const RowFlow::Lookup lookup{
        .line = call.place.line, .keys = {keys.input, keys.rows()}, .table = {arguments[1].input, table.rows()}};
    // A call in a function or a loop is met again, perhaps with other arguments.
    const auto digits = [](const RowFlow::Keys& side) { return std::pair(side.input, side.lengths.to_string()); };
    if (lookups_.emplace(lookup.line, digits(lookup.keys), digits(lookup.table)).second) {
      if (lookups_.size() > kMostLookups) throw TooLarge("too many lookups");
      flow_.lookups.push_back(lookup);
    }
    Trace result = RowByRow({keys, {.totals = table.totals}});
    if (keys.rows().none()) result.totals |= table.rows();
    Traces results(arguments.size() - 1, result);
    return results;
  }

  Traces CallBuiltin(const Expression& call, const Traces& arguments) {
    const auto is = [&](auto... names) { return ((call.text == names) || ...); };
    if (language::Builtins::IsLookup(call.text)) return LookUp(call, arguments);
    if (is("sort", "shuffle")) {
      Traces columns(arguments.size(), Rearranged(is("sort") ? "sorts rows" : "shuffles rows", arguments));
      return columns;
    }
    if (is("concat", "reverse"))
      return {Rearranged(is("concat") ? "joins arrays end to end" : "reverses rows", arguments)};
    if (is("len")) return {{.totals = arguments[0].rows(), .length_of = arguments[0].in_place}};
    if (is("fill")) return {RowByRow({OfLength(arguments[0]), arguments[1]})};
    if (is("iota")) {
      Relate("uses the numbers of rows", arguments[0].length_of | arguments[0].totals);
      return {OfLength(arguments[0])};
    }
    if (is("argmin", "argmax", "edit_distance")) {
      Relate("depends on the order of rows", TotalOf(arguments).totals);
      return {TotalOf(arguments)};
    }
    if (language::Builtins::IsScan(call.text))
      Relate("combines each row with the rows before it", TotalOf(arguments).totals);
    const bool is_total =
        is("sum", "dot", "mean", "count", "any", "all") || (is("min", "max") && arguments.size() == 1);
    return {is_total ? TotalOf({RowByRow(arguments)}) : RowByRow(arguments)};
  }

  Traces CallFunction(const Function& function, const Traces& arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) variables_[function.parameters[i]] = arguments[i];
    Execute(function.body);
    return EvaluateAll(function.results);
  }

  Traces EvaluateAll(const std::vector<Expression>& expressions) {
    Traces values;
    values.reserve(expressions.size());
    for (const Expression& expression : expressions) values.push_back(Evaluate(expression));
    return values;
  }

  Trace Evaluate(const Expression& expression) { return ResultsOf(expression).at(0); }

  Traces ResultsOf(const Expression& expression) {
    using Kind = Expression::Kind;
    Charge();
    const Traces operands = EvaluateAll(expression.operands);
    line_ = expression.place.line;
    switch (expression.kind) {
      case Kind::kNumber:
        return {Number(expression.number)};
      case Kind::kName:
        return {variables_[expression.index]};
      case Kind::kCast:
        return {Converted(operands[0], expression.type)};
      case Kind::kIndex:
        return {Element(operands[0], operands[1])};
      case Kind::kSlice:
        if (IsLiteralZero(expression.operands[1]) && (operands[2].length_of & operands[0].in_place).any())
          return {operands[0]};
        return {Rearranged("takes a slice of rows", {operands[0]})};
      case Kind::kList:
        return {Rearranged("picks a row by its position", operands)};
      case Kind::kKey: {  // Equal keys are equal in their first column, so rows may be split by that.
        Trace key = RowByRow(operands);
        key.input = operands[0].input;
        return {key};
      }
      case Kind::kBuiltin:
        return CallBuiltin(expression, operands);
      case Kind::kFunction:
        return CallFunction(syntax_.functions[expression.index], operands);
      case Kind::kImport: {
        Traces outputs(syntax_.imports[expression.index]->circuit.widths.outputs.size(), RowByRow(operands));
        return outputs;
      }
      default:
        return {RowByRow(operands)};
    }
  }

  void Input(const Statement& statement) {
    const InputPort& port = syntax_.signature.inputs[statement.port];
    Trace value{.is_array = port.rows == InputPort::Rows::kArray, .input = statement.port, .type = port.type};
    if (value.is_array) value.in_place.set(port.length);
    variables_[statement.targets[0]] = value;
  }

  void Bind(const Statement& statement) {
    const Traces values = ResultsOf(statement.value.value());
    for (std::size_t i = 0; i < statement.targets.size(); ++i) {
      const bool is_spread = statement.length && !values[i].is_array;
      variables_[statement.targets[i]] =
          is_spread ? RowByRow({OfLength(Evaluate(*statement.length)), values[i]}) : values[i];
    }
    if (statement.kind == Statement::Kind::kOutput && values[0].is_array)
      flow_.outputs[statement.port] = values[0].in_place & ~values[0].moved;
  }

  void Assign(const Statement& statement) {
    const Trace value = Evaluate(statement.value.value());
    const Traces bounds = EvaluateAll(statement.bounds);
    Trace& target = variables_[statement.targets[0]];
    line_ = statement.place.line;
    if (bounds.empty()) {
      target = target.is_array && !value.is_array ? RowByRow({{.is_array = true, .in_place = target.in_place}, value})
                                                  : value;
      return;
    }
    const bool is_own_row = bounds.size() == 1 && value.row && value.row == bounds[0].counter;
    const LengthSet in_place = is_own_row ? value.in_place : LengthSet();
    target.in_place |= in_place;
    target.moved |= value.moved | ((value.in_place | value.picked) & ~in_place);
    target.totals |= value.totals;
    target.input.reset();
    if (bounds.size() > 1 || (bounds[0].counts_through & target.rows()).none())
      Relate("assigns rows by their position", target.rows());
    target = WithTotalsNoted(target);
  }

  // Adds the variables that the statements assign, with what is known of them now.
  void CollectAssigned(const std::vector<Statement>& statements, Variables& assigned) {
    for (const Statement& statement : statements) {
      Charge();
      if (statement.kind == Statement::Kind::kAssign) assigned[statement.targets[0]] = variables_[statement.targets[0]];
      CollectAssigned(statement.body, assigned);
      CollectAssigned(statement.otherwise, assigned);
    }
  }

  void Branch(const Statement& statement) {
    Variables other;
    CollectAssigned(statement.body, other);
    CollectAssigned(statement.otherwise, other);
    Execute(statement.body);
    for (auto& [id, value] : other) std::swap(value, variables_[id]);
    Execute(statement.otherwise);
    for (const auto& [id, value] : other) variables_[id] = Either(value, variables_[id]);
  }

  // The body runs any number of times, so it is followed until nothing more is learned.
  void Loop(const Statement& statement) {
    const VariableId counter = statement.targets[0];
    const Traces bounds = EvaluateAll(statement.bounds);
    variables_[counter] = {.counter = counter,
                           .counts_through = IsLiteralZero(statement.bounds[0]) ? bounds[1].length_of : LengthSet()};
    Variables known;
    CollectAssigned(statement.body, known);
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      Execute(statement.body);
      for (auto& [id, value] : known) {
        if (variables_[id].row == counter) ForgetRow(variables_[id]);
        variables_[id] = Either(value, variables_[id]);
        has_changed = std::exchange(value, variables_[id]) != variables_[id] || has_changed;
      }
    }
  }

  void Execute(const std::vector<Statement>& statements) {
    using Kind = Statement::Kind;
    for (const Statement& statement : statements) {
      Charge();
      if (statement.kind == Kind::kInput) Input(statement);
      if (statement.kind == Kind::kOutput || statement.kind == Kind::kLet || statement.kind == Kind::kVar)
        Bind(statement);
      if (statement.kind == Kind::kAssign) Assign(statement);
      if (statement.kind == Kind::kIf) Branch(statement);
      if (statement.kind == Kind::kFor) Loop(statement);
    }
  }

  static constexpr std::size_t kMostLookups = 1000;
  using KeysSeen = std::pair<std::optional<std::size_t>, std::string>;

  const Syntax& syntax_;
  Traces variables_;
  RowFlow flow_;
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> relations_;  // Each relation's place in `flow_`.
  std::set<std::tuple<std::uint32_t, KeysSeen, KeysSeen>> lookups_;
  std::uint32_t line_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace

RowFlow TraceRows(const Syntax& syntax) { return RowTracer(syntax).Run(); }

}  // namespace duet
