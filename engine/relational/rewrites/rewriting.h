// What the rewrites of a query have in common.
//
// A relation that is used in several places stays one relation. That saves work, and it matters to the answer: two
// copies of a LIMIT might choose differently among rows that tie.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "engine/relational/query.h"

namespace duet::relational::rewrites {

// The parts of expressions, and the columns of steps, that all the rewrites of one query may go through.
inline constexpr std::uint64_t kMaxRewrittenParts = 30'000'000;
inline constexpr std::uint32_t kMaxScalarNesting = 100;

using Substitution = std::map<ColumnId, Expression>;
using Inputs = std::vector<RelationPtr>;

// A view, or the relation of some kScalars, with what is read from its rows.
struct Root {
  RelationPtr relation;
  Expressions outputs;
};

Root RootOf(const View& view);

class Rewriting {
 public:
  explicit Rewriting(Query& query) : query_(query) {}

  const Query& query() const { return query_; }
  Expression NewColumn(SqlType type, std::uint32_t line) { return query_.NewColumn(type, line); }
  Expression NewColumnLike(const Expression& value) { return NewColumn(value->type, value->line); }

  // These throw BadInput past kMaxRewrittenParts.
  void Count(const Expressions& expressions);
  RelationPtr Make(Step step, Inputs inputs, std::uint32_t line);

  // Changes each view and each relation of a kScalar, the inner ones first. It does not get to the relations of the
  // kScalars that `rewrite` makes.
  void ForEachRoot(const std::function<Root(Root)>& rewrite);

  // Rebuilds each relation once, from the bottom up. `rewrite` gets the old one and its new inputs.
  static RelationPtr Transformed(const RelationPtr& root,
                                 const std::function<RelationPtr(const RelationPtr&, Inputs)>& rewrite);
  // With values in the place of columns that it reads from outside.
  RelationPtr WithOuter(const RelationPtr& relation, const Substitution& values);

 private:
  void Count(std::uint64_t parts);

  Query& query_;
  std::uint64_t parts_ = 0;
};

// Each relation once, after its inputs. This and the next two do not go into kScalars.
std::vector<RelationPtr> RelationsOf(const RelationPtr& root);
// Those that are an input more than once. Its order means nothing.
std::set<RelationPtr> SharedRelationsOf(const RelationPtr& root);
bool ReadsBothParties(const Query& query, const Inputs& roots);
// The distinct kScalars that are read by the root's outputs and steps.
Expressions ScalarsOf(const Root& root);

Expression ScalarOf(const Expression& column, RelationPtr relation);
Step Substituted(Step step, const Substitution& values);
Expressions Substituted(Expressions expressions, const Substitution& values);
void Append(Expressions& to, const Expressions& more);
// Removes those that are wanted from the list, and returns them.
Expressions Take(Expressions& list, const std::function<bool(const Expression&)>& is_wanted);
Substitution SubstitutionOf(const std::vector<Definition>& definitions);
// The columns that any of them reads.
ColumnSet IdsOf(const Expressions& expressions);
// All of them, or an absent condition if there is none.
Expression ConditionOf(const Expressions& conjuncts);
bool HaveAnyInCommon(const ColumnSet& some, const ColumnSet& others);
// Whether an outer join gives rows in which that input's columns are all NULL.
bool PadsInput(const Relation& relation, std::size_t input);

// What the call gives when there is no row.
Expression ValueOverNoRows(const AggregateCall& call);
// `value` where the condition, which may be absent, is true.
Expression Either(const Expression& condition, const Expression& value, const Expression& otherwise);

}  // namespace duet::relational::rewrites
