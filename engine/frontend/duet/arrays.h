// Puts arrays together and takes rows out of them: lists, concat, indexes and slices.
#pragma once

#include "engine/frontend/duet/conversions.h"
#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/public_numbers.h"
#include "engine/frontend/duet/variable.h"

namespace duet::language {

class Arrays {
 public:
  Arrays(Graph& graph, const ErrorReporter& errors, Pass& pass)
      : graph_(graph),
        errors_(errors),
        pass_(pass),
        types_(graph, errors),
        scales_(graph, errors),
        conversions_(graph, errors),
        numbers_(graph, errors, pass) {}

  // `[a, b, ...]`, of single values.
  Value List(const Expression& list, const Arguments& items);
  // Arrays and single values, end to end.
  Value Join(const Expression& where, const Arguments& parts);

  // In these, `index` is the expression `array[row]`, and `row` is the value between its brackets.
  // Refuses a row that is not a single value.
  bool IsSecretIndex(const Expression& index, const Value& row);
  Value AtSecretIndex(const Expression& index, const Value& array, const Value& row);
  Value AtPublicIndex(const Expression& index, const Value& array, const Value& row);
  // For a variable that has newer rows. It does not put the variable's pieces together.
  Value AtPublicIndex(const Expression& index, Variable& variable, const Value& row);

  Value Slice(const Expression& slice, const Value& array, RowRange range);

 private:
  // A row of a public input becomes a constant, if the pass knows it.
  NodeId FirstRowOf(const ViewPiece& piece);
  Value PickedBy(const Value& row, Value element) const;

  Graph& graph_;
  const ErrorReporter& errors_;
  Pass& pass_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
  PublicNumbers numbers_;
};

}  // namespace duet::language
