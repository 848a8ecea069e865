// Which of a relation's columns follow from which, in the rows that count. That tells which columns are a key.
#pragma once

#include <map>
#include <vector>

#include "engine/relational/expression.h"

namespace duet::relational {

// The forms of one text count as one column here.
class Dependencies {
 public:
  // `identity` is a number that no column has, and stands for the row itself. `text_of` outlives it.
  Dependencies(const std::map<ColumnId, ColumnId>& text_of, ColumnId identity, const ColumnSet& columns);

  // Rows that agree in `from` agree in `to`. With `needs_values`, that holds only where none of `from` is NULL.
  void Add(const std::vector<ColumnId>& from, const std::vector<ColumnId>& to, bool needs_values = false);
  void AddKey(const std::vector<ColumnId>& key, bool needs_values);
  void AddFromRow(const Expressions& columns);
  void AddNotNull(ColumnId column) { not_null_.insert(Canonical(column)); }
  // What follows from a condition that holds in every row.
  void AddCondition(const Expression& condition);
  // For the pairs of this relation's rows with another's.
  void AddPairsWith(const Dependencies& other);
  // For at most one row of another relation beside each of this one's, or else NULLs.
  void AddPadded(const Dependencies& other, const Expressions& columns);

  // In these, `present` has the values that are taken not to be NULL.
  bool IsKey(const Expressions& values, const Expressions& present = {}) const;
  bool Determines(const Expressions& values, const Expression& other) const;
  // Without those that follow from the others and from `given`. The last are dropped first.
  Expressions Reduced(Expressions values, const Expressions& given = {}) const;

 private:
  struct Rule {
    std::vector<ColumnId> from;
    std::vector<ColumnId> to;
    bool needs_values;
  };

  ColumnId Canonical(ColumnId column) const;
  ColumnSet Closure(const Expressions& values, const Expressions& present) const;

  const std::map<ColumnId, ColumnId>* text_of_;
  std::vector<ColumnId> identity_;
  ColumnSet not_null_;
  std::vector<Rule> rules_;
};

}  // namespace duet::relational
