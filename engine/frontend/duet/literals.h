// Turns the text of a literal into a constant of the type that it meets.
#pragma once

#include <string>

#include "engine/frontend/duet/error_reporter.h"
#include "engine/frontend/duet/value.h"

namespace duet::language {

class Literals {
 public:
  Literals(Graph& graph, const ErrorReporter& errors) : graph_(graph), errors_(errors) {}

  NodeId Float(const std::string& text, Type type, Place place);
  // A literal with a point or an exponent. In an integer type it is a decimal, with the places of ScaleOfFraction.
  NodeId Fraction(const Expression& literal, Type type);
  static Scale ScaleOfFraction(const Expression& literal);
  // As a text or as its spelling.
  NodeId String(const Expression& literal, Type type);
  std::uint32_t CharactersOfString(const Expression& literal) const;

 private:
  Graph& graph_;
  const ErrorReporter& errors_;
};

}  // namespace duet::language
