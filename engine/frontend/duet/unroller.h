// Runs a program's public control flow, and leaves a graph of what remains. values.cc has the typing of values,
// expressions.cc, operators.cc, builtins.cc and table_functions.cc the expressions, and statements.cc the statements.
//
// The same code checks a program before its lengths and public inputs are known. Every array then has one row, a loop
// runs once, both branches run, and only errors that hold for all lengths and values are reported.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/frontend/program.h"

namespace duet {

class Unroller {
 public:
  // Checks the program, and returns it with the outputs' types and one row in every array.
  static Computation Check(const Syntax& syntax);
  // Throws BadInput with the place, or Refused if a requirement fails. A job has every public input. To price one, some
  // may be absent: requirements on them are then passed over, and control flow that needs them is an error.
  static Computation Unroll(const Syntax& syntax, const Signature& signature, const Shape& shape, const Values& inputs,
                            Requirements requirements);

 private:
  // A value made of literals that is no exact integer, such as 1.5, "EUR", [1, 2] or select(c, 1, 0), which waits for a
  // type.
  struct Untyped {
    std::function<NodeId(Type)> make;
    std::optional<std::uint64_t> rows;
    Type natural;  // What it takes if nothing else gives it one.
    int depth = 1;
    std::vector<mpz_class> elements;  // If all are exact.
    std::vector<std::pair<Type, NodeId>> made;
  };

  struct Value {
    std::optional<mpz_class> exact;
    std::shared_ptr<Untyped> untyped;
    NodeId node = 0;
    // For checking: it depends on a length, a counter or a public input; and it came by way of a var.
    bool varies = false;
    bool via_var = false;

    bool is_typed() const { return !exact && !untyped; }
  };
  using Arguments = std::vector<Value>;

  // Once its rows have been assigned one by one, an array is held as pieces by their first row.
  struct Variable {
    Value value;
    bool has_fixed_length = false;
    bool is_stale = false;  // `value` lacks some of those assignments.
    std::map<std::uint64_t, ViewPiece> pieces;
  };

  // Counts a level of operators, blocks or calls for as long as it lives.
  class Deeper {
   public:
    Deeper(Unroller& unroller, Place place);
    Deeper(const Deeper&) = delete;
    ~Deeper() { --unroller_.depth_; }

   private:
    Unroller& unroller_;
  };

  Unroller(const Syntax& syntax, Computation& computation, const Values* inputs);
  void Run();
  bool checking() const { return inputs_ == nullptr; }

  [[noreturn]] void Fail(Place place, std::string_view message, Code code = Code::kBadInput) const;
  // For an error that depends on lengths or public values. It returns when checking.
  void FailOnData(Place place, std::string_view message) const;

  // Values and their types.
  static Value Typed(NodeId node, const Arguments& from);
  static Value Exact(mpz_class number, const Arguments& from);
  Value Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows, std::function<NodeId(Type)> make);
  std::string Describe(const Value& value) const;
  Type TypeOf(const Value& value) const { return graph_[value.node].type; }
  // For values without a type too.
  Type NaturalType(const Arguments& values) const;
  std::optional<std::uint64_t> RowsOf(const Value& value) const;
  std::uint64_t ArrayRows(const Value& value, const Expression& where, std::string_view user) const;
  // That of the arrays among them, which must agree.
  std::optional<std::uint64_t> CommonRows(const Arguments& values, Place place) const;
  std::optional<Type> CommonType(const Arguments& values, Place place, std::string_view user) const;
  // Likewise, or else the one that they take when nothing gives them one.
  Type SettledType(const Arguments& values, Place place, std::string_view user) const {
    return CommonType(values, place, user).value_or(NaturalType(values));
  }
  NodeId Convert(const Value& value, Type type, Place place);
  // Gives the values one type and passes them to `make`: at once if one has a type, and else when the result gets one.
  Value Unified(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                const std::function<NodeId(const std::vector<NodeId>&)>& make);
  // For a value whose type does not matter, if it has none.
  NodeId Settled(const Value& value, Place place);
  NodeId NeedType(const Value& value, Place place, std::string_view user) const;
  void NeedInteger(const Value& value, Place place, std::string_view user) const;
  // An integer, a float or an element of a field.
  void NeedNumber(const Value& value, Place place, std::string_view user) const;
  NodeId NeedBool(const Value& value, Place place, std::string_view user) const;
  // The value now, of something that steers the program. `hint` says what to do about a secret.
  enum class Wraps : std::uint8_t { kAllowed, kRefused };
  mpz_class Public(const Value& value, Place place, std::string_view what, std::string_view hint,
                   Wraps wraps = Wraps::kRefused);
  mpz_class PublicInteger(const Expression& expression, std::string_view what);
  std::uint64_t LengthOf(const Value& value, Place place);
  struct Computed {
    Column column;
    std::uint32_t wrapped_at;
  };
  const Computed& ComputeNow(NodeId node, Place place, std::string_view what);

  // Expressions.
  Value Evaluate(const Expression& expression);
  Arguments EvaluateAll(const std::vector<Expression>& expressions);
  // A call may have several results.
  Arguments EvaluateResults(const Expression& expression);
  Value Read(VariableId id);
  Value Literal(const Expression& literal);
  NodeId FloatConstant(const std::string& text, Type type, Place place);
  Value Cast(const Expression& cast);
  Value Join(const Arguments& parts, const Expression& where);
  Value Index(const Expression& index);
  Value Slice(const Expression& slice);
  std::uint64_t RowWithin(const Value& index, Place place, std::uint64_t rows);
  std::pair<std::uint64_t, std::uint64_t> RowsWithin(const Expression& from, const Expression& to, std::uint64_t rows);
  NodeId ElementOf(const ViewPiece& piece);
  Arguments CallFunction(const Expression& call);
  Arguments CallImport(const Expression& call);
  Value Unary(const Expression& unary);
  Value Binary(const Expression& binary);
  Value ExactBinary(const Expression& binary, const Arguments& operands);
  Value Compare(const Expression& binary, const Arguments& operands);
  NodeId ShiftAmount(const Value& amount, Place place);

  struct Builtin;
  friend std::vector<std::string_view> BuiltinNames();
  static std::span<const Builtin> Builtins();
  Arguments CallBuiltin(const Expression& call);
  Value Select(const Expression& call, const Arguments& arguments, Op op);
  Value Arrange(const Expression& call, const Arguments& arguments, Op op);
  Value Total(const Expression& call, const Arguments& arguments, Op op);
  Value OfBools(const Expression& call, const Arguments& arguments, Op op);
  Value Extreme(const Expression& call, const Arguments& arguments, Op op);
  Value OfNumber(const Expression& call, const Arguments& arguments, Op op);
  Value OfBits(const Expression& call, const Arguments& arguments, Op op);
  Value EditDistance(const Expression& call, const Arguments& arguments, Op op);
  Value Cipher(const Expression& call, const Arguments& arguments, Op op);
  Arguments OnTables(const Expression& call, const Arguments& arguments, Op op);
  // The arguments from `first` on, as arrays of one length.
  std::vector<NodeId> TableOf(const Expression& call, const Arguments& arguments, std::size_t first);

  // Statements.
  void Execute(const std::vector<Statement>& statements);
  void Execute(const Statement& statement);
  void Input(const Statement& statement);
  void Output(const Statement& statement);
  void Bind(const Statement& statement);
  void Assign(const Statement& statement);
  void AssignRows(const Statement& statement, const Value& value);
  void Loop(const Statement& statement);
  void Require(const Statement& statement);
  bool Condition(const Statement& statement, std::string_view hint);
  // Makes a value an array of that many rows, if it is a single one.
  NodeId Spread(NodeId node, std::uint64_t rows, Place place);
  static std::map<std::uint64_t, ViewPiece>::iterator SplitAt(Variable& variable, std::uint64_t row);

  const Syntax& syntax_;
  Computation& computation_;
  Graph& graph_;
  const Values* const inputs_;
  Requirements requirements_ = Requirements::kChecked;
  std::vector<Variable> variables_;
  std::map<NodeId, Computed> computed_;
  std::vector<const Expression*> calls_;
  Place place_;  // Of the statement that is running.
  int depth_ = 0;
};

}  // namespace duet
