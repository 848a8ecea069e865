// The functions that every program has: the types that they take, and the nodes that they make. Among them is every
// scan that has a `usage` in the table of operations. A program's own function of the same name comes first.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/frontend/duet/arrays.h"
#include "engine/frontend/duet/conversions.h"
#include "engine/frontend/duet/decimals.h"
#include "engine/frontend/duet/operators.h"
#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/public_numbers.h"
#include "engine/frontend/duet/tables.h"

namespace duet::language {

class Builtins {
 public:
  struct Definition;

  Builtins(Graph& graph, const ErrorReporter& errors, Pass& pass)
      : graph_(graph),
        errors_(errors),
        pass_(pass),
        types_(graph, errors),
        scales_(graph, errors),
        conversions_(graph, errors),
        numbers_(graph, errors, pass),
        operators_(graph, errors),
        arrays_(graph, errors, pass),
        decimals_(graph, errors),
        tables_(graph, errors) {}

  static std::vector<std::string_view> Names();
  // `name` is one of Names().
  static bool IsScan(std::string_view name);
  static bool IsLookup(std::string_view name);

  // The function that a call names. Refuses a call with too few or too many arguments.
  const Definition& Resolve(const Expression& call) const;
  // Returns the function's results.
  Arguments Call(const Definition& definition, const Expression& call, const Arguments& arguments);

 private:
  static std::span<const Definition> Definitions();
  static const Definition& Named(std::string_view name);

  // Each of these serves one or more functions, and is given the operation from the function's definition.
  Value Select(const Expression& call, const Arguments& arguments, Op op);
  Value Length(const Expression& call, const Arguments& arguments, Op op);
  Value Iota(const Expression& call, const Arguments& arguments, Op op);
  Value Fill(const Expression& call, const Arguments& arguments, Op op);
  Value Concat(const Expression& call, const Arguments& arguments, Op op);
  Value Reverse(const Expression& call, const Arguments& arguments, Op op);
  Value Total(const Expression& call, const Arguments& arguments, Op op);
  Value Scan(const Expression& call, const Arguments& arguments, Op op);
  Value OfBools(const Expression& call, const Arguments& arguments, Op op);
  Value Extreme(const Expression& call, const Arguments& arguments, Op op);
  Value OfNumber(const Expression& call, const Arguments& arguments, Op op);
  Value OfBits(const Expression& call, const Arguments& arguments, Op op);
  Arguments Reorder(const Expression& call, const Arguments& arguments, Op op);
  template <Repeats kRepeats>
  Arguments Lookup(const Expression& call, const Arguments& arguments, Op op);
  Value Wrap(const Expression& call, const Arguments& arguments, Op op);
  Value OnlyIf(const Expression& call, const Arguments& arguments, Op op);
  Value Present(const Expression& call, const Arguments& arguments, Op op);
  Value EditDistance(const Expression& call, const Arguments& arguments, Op op);
  Value Cipher(const Expression& call, const Arguments& arguments, Op op);

  Graph& graph_;
  const ErrorReporter& errors_;
  Pass& pass_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
  PublicNumbers numbers_;
  Operators operators_;
  Arrays arrays_;
  Decimals decimals_;
  Tables tables_;
};

}  // namespace duet::language
