// A program is walked once when it is stored, by the checker, and once for each job, by the evaluator. Both follow the
// same rules of the language and build a graph. They differ in whether they know the lengths and the public inputs, and
// this interface has every question whose answer depends on that.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/frontend/duet/syntax.h"
#include "engine/frontend/duet/value.h"

namespace duet::language {

// The blocks of an `if` that are to be walked.
struct Branches {
  bool body;
  bool otherwise;
};

class Pass {
 public:
  virtual ~Pass() = default;

  // How many of a program's statements may have their errors reported together.
  virtual std::size_t most_errors() const = 0;

  // Every value that may be another number in another job goes through this: a length, a loop's counter, a row that an
  // index picks, and the result of select.
  virtual Value Varying(Value value) const = 0;
  // Whether a value, whose node has that owner, may steer the program.
  virtual bool CountsAsPublic(const Value& value, Owner owner) const = 0;
  // The number in a single value that counts as public. `what` names the value's use, for errors.
  virtual mpz_class NumberOf(NodeId node, Place place, std::string_view what) = 0;
  // A row of a public input, if it is known.
  virtual std::optional<mpz_class> PublicInputAt(std::uint32_t input, std::uint64_t row) const = 0;

  virtual Branches BranchesFor(bool condition) const = 0;
  // Where the counter stops, in a loop that is written `first..end`.
  virtual mpz_class LoopEnd(const mpz_class& first, const mpz_class& end) const = 0;
  // `holds` walks the requirement's condition.
  virtual void Require(const Statement& requirement, const std::function<bool()>& holds) const = 0;

  // The rows that the graph gives to an array of that length.
  virtual std::uint64_t RowsFor(const mpz_class& length) const = 0;
  // The row that an index picks, and the rows that a slice picks, in an array that has `rows`.
  virtual std::uint64_t RowAt(const mpz_class& index, std::uint64_t rows, Place place) const = 0;
  virtual RowRange RowsBetween(const mpz_class& first, const mpz_class& end, std::uint64_t rows, Place place) const = 0;
  // The array that has these pieces end to end.
  virtual NodeId Joined(Type type, const std::vector<ViewPiece>& pieces) = 0;
  // For Op::kArgMin and Op::kArgMax.
  virtual NodeId IndexOfExtreme(Op op, NodeId array) = 0;
};

}  // namespace duet::language
