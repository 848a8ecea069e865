// What is known of a planned relation from public facts: its rows, who can know each column, its keys, and about what
// it costs. The costs only compare the ways to run one query. The plan that they lead to is then priced exactly.
#pragma once

#include <limits>
#include <map>

#include "engine/ir/attributes.h"
#include "engine/relational/dependencies.h"
#include "engine/relational/join_keys.h"
#include "engine/relational/query.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// Of a join that has no equality.
inline constexpr std::uint64_t kMaxAllPairs = 1 << 24;

// In about ten nanoseconds of a core, or of the link.
using Price = __uint128_t;

struct Estimate {
  std::uint64_t rows = 1;  // With those that do not count.
  Price price = 0;
  std::map<ColumnId, Owner> owners;
  Owner validity = Owner::kPublic;  // Who can know which rows count.
  Dependencies dependencies;
  // Columns that add up rows of another relation, each of which is in at most one row here. The bounds of such a column
  // allow for all those rows, so they also hold for its sum.
  ColumnSet totals;
};

enum class JoinMethod : std::uint8_t {
  kLookup,    // Each left row has at most one right row.
  kAllPairs,  // There is no equality.
  kExpand,    // The pairs are spelled out, up to a bound.
};

class Estimator {
 public:
  // Both outlive it.
  Estimator(const Query& query, const Shape& shape) : query_(query), shape_(shape) {}

  const Estimate& Of(const RelationPtr& relation);
  Owner OwnerOf(const Expressions& values, const Estimate& input);
  JoinMethod MethodOf(const JoinKeys& keys, const RelationPtr& right);
  // The rows that a join has room for, by kExpand.
  std::uint64_t PairsOf(std::uint64_t left_rows, std::uint64_t right_rows) const;
  // Of the keys of a grouping, those that its rows must be put in order of. The others follow from them.
  Expressions DecidingKeys(const Expressions& keys, const Estimate& input);
  std::size_t relations_seen() const { return estimates_.size(); }

 private:
  Estimate Make(const Relation& relation);
  Estimate Fresh(const Relation& relation, std::uint64_t rows, Owner owner);
  Estimate OfScan(const Relation& relation, const Scan& scan);
  Estimate OfJoin(const Relation& relation, const Join& join);
  Price PriceOfLookup(const Relation& relation, const JoinKeys& keys);
  Estimate OfAggregate(const Relation& relation, const Aggregate& aggregate);
  Estimate OfUnion(const Relation& relation, const Union& all);
  Estimate OfOneInput(const Relation& relation);

  const Query& query_;
  const Shape& shape_;
  std::map<RelationPtr, Estimate> estimates_;
  ColumnId next_identity_ = std::numeric_limits<ColumnId>::max();
};

// The declared keys that the planner relies on, which are those whose columns are all read.
std::vector<Expressions> KeysRead(const Table& table, const Scan& scan);
// Whether what Estimate::totals says of its columns is true of this value.
bool IsTotal(const Expression& value, const ColumnSet& totals);
Expressions ValuesOf(const std::vector<Definition>& definitions);

}  // namespace duet::relational
