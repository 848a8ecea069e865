// Computes terms in the clear, on a few thousand rows of one table at a time. What has no text in it runs as a graph,
// so it has the meaning that it has in a job.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "engine/relational/expression.h"
#include "engine/values/column.h"
#include "engine/values/marks.h"

namespace duet::relational {

// An expression's value in some rows.
struct Cells {
  SecretVector<std::string_view> texts;  // Of a text. They are empty where it is NULL or marked.
  std::optional<Column> numbers;  // Of anything else, in its PortTypeOf. A numeric with no precision has any type.
  SecretBytes present;            // 1, or 0 for NULL.
  SecretVector<Mark> marks;

  // Of an integer.
  std::int64_t IntegerAt(std::size_t row) const;
};

// Of all the texts that are computed for the rows of one evaluator.
inline constexpr std::uint64_t kMaxEvaluatorBytes = 256 * kMiB;

class TermEvaluator {
 public:
  // Gives the rows of a column, or of a kLookUp with its operands, without marks. Its texts outlive the evaluator.
  using Read = std::function<Cells(const Expression& column, const std::vector<const Cells*>& keys)>;

  TermEvaluator(std::size_t rows, Read read) : rows_(rows), read_(std::move(read)) {}

  // The result lives as long as the evaluator and the term. Throws BadInput if the texts pass a limit.
  const Cells& Evaluate(const Expression& term);

 private:
  Cells Compute(const Expression& term);
  std::vector<const Cells*> OperandsOf(const Expression& call);
  Cells Blank(const Expression& term) const;
  Cells Constant(const Expression& constant) const;
  Cells Arithmetic(const Expression& term);
  Cells Choose(const Expression& choice);
  // Calls `compute(row, cells)` for each row where all the operands are present and unmarked. It returns false to mark
  // the row.
  Cells Strict(const Expression& call, const Expressions& operands, const auto& compute);
  Cells TextFunction(const Expression& call);
  Cells CastToTexts(const Expression& cast);
  Cells ResultOfTexts(const Expression& call);
  Cells TestOfNulls(const Expression& test);
  Cells Like(const Expression& call);

  // A text is built in `building_`, and then kept.
  void Build(std::string_view part);
  std::string_view Keep();

  const std::size_t rows_;
  const Read read_;
  std::map<Expression, Cells> known_;
  SecretVector<char> building_;
  std::vector<SecretArray<char>> kept_;
  std::span<char> room_;
  std::uint64_t kept_bytes_ = 0;
};

}  // namespace duet::relational
