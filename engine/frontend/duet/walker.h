// Goes through a program's statements and expressions in order, and keeps the values of its names. It hands each
// operator, built-in function and port to the class that types it, and asks the pass which way control flows.
#pragma once

#include <vector>

#include "engine/frontend/duet/arrays.h"
#include "engine/frontend/duet/builtins.h"
#include "engine/frontend/duet/conversions.h"
#include "engine/frontend/duet/operators.h"
#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/ports.h"
#include "engine/frontend/duet/public_numbers.h"
#include "engine/frontend/duet/variable.h"

namespace duet::language {

class Walker {
 public:
  // The computation has its signature and its shape.
  Walker(const Syntax& syntax, Computation& computation, ErrorReporter& errors, Pass& pass);

  // Fills in the computation's graph and outputs.
  void Run();

 private:
  // Counts a level of operators, blocks or calls for as long as it lives.
  class Deeper {
   public:
    Deeper(Walker& walker, Place place);
    Deeper(const Deeper&) = delete;
    ~Deeper() { --walker_.depth_; }

   private:
    Walker& walker_;
  };

  Variable& VariableOf(VariableId id);
  void Execute(const std::vector<Statement>& statements);
  void Execute(const Statement& statement);
  void Output(const Statement& statement);
  void Bind(const Statement& statement);
  void Assign(const Statement& statement);
  void AssignRows(const Statement& statement, const Value& value);
  // The value in the variable's type, with the companions that the variable has.
  Value Assignable(const Value& value, const Variable& variable, Place place);
  // Runs statements that run only, or as often, as values from those sources say.
  void ExecuteControlled(const std::vector<Statement>& statements, Sources control);
  void Loop(const Statement& statement);
  void Branch(const Statement& statement);
  void Require(const Statement& statement);

  Value Evaluate(const Expression& expression);
  Arguments EvaluateAll(const std::vector<Expression>& expressions);
  // A call may have several results.
  Arguments EvaluateResults(const Expression& expression);
  // The same, without their sources.
  Arguments ResultsOf(const Expression& expression);
  mpz_class EvaluateBound(const Expression& bound, std::string_view what);
  // The rows `from:to` of an array that has `rows`.
  RowRange EvaluateRange(const Expression& from, const Expression& to, std::uint64_t rows);
  Value Index(const Expression& index);
  Value Slice(const Expression& slice);
  Arguments CallBuiltin(const Expression& call);
  Arguments CallFunction(const Expression& call);
  Arguments CallImport(const Expression& call);

  const Syntax& syntax_;
  const Shape& shape_;
  Graph& graph_;
  ErrorReporter& errors_;
  Pass& pass_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
  PublicNumbers numbers_;
  Operators operators_;
  Arrays arrays_;
  Builtins builtins_;
  Ports ports_;
  std::vector<Variable> variables_;
  Place place_;  // Where the statement that is running starts.
  int depth_ = 0;
  Sources read_;     // Of all that the innermost expression or statement has read so far.
  Sources control_;  // Of the conditions and bounds around it.
};

}  // namespace duet::language
