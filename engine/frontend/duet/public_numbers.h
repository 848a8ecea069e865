// Reads the values that steer a program: conditions, bounds, lengths and indexes. Each must be single and public.
#pragma once

#include <string_view>

#include "engine/frontend/duet/conversions.h"
#include "engine/frontend/duet/pass.h"

namespace duet::language {

class PublicNumbers {
 public:
  PublicNumbers(Graph& graph, const ErrorReporter& errors, Pass& pass)
      : graph_(graph),
        errors_(errors),
        pass_(pass),
        types_(graph, errors),
        scales_(graph, errors),
        conversions_(graph, errors) {}

  // `hint` says what to write in place of a condition that is secret.
  bool Condition(const Value& value, Place place, std::string_view hint);
  // An end of a loop or of a slice, which `what` names.
  mpz_class Bound(const Value& value, Place place, std::string_view what);
  // The rows of a new array.
  std::uint64_t Length(const Value& value, Place place);
  // The row that an index picks in an array that has `rows`.
  std::uint64_t Row(const Value& index, Place place, std::uint64_t rows);

 private:
  mpz_class NumberOf(const Value& value, Place place, std::string_view what, std::string_view hint);

  const Graph& graph_;
  const ErrorReporter& errors_;
  Pass& pass_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
};

}  // namespace duet::language
