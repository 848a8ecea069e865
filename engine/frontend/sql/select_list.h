// What a query selects, and how its other clauses refer to that.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

class SelectList {
 public:
  // Of a SelectStmt, once its FROM is visible in the scope.
  SelectList(Scope& scope, const Node& select);
  // Of a set operation, whose ORDER BY can only pick among them.
  SelectList(Scope& scope, Outputs outputs);

  const Outputs& outputs() const { return outputs_; }
  // An item of GROUP BY, or of ORDER BY or DISTINCT ON. It is an output's name or position, or an expression.
  Expression GroupKey(const Node& item);
  Expression OrderKey(const Node& item);
  // Of the SelectStmt's ORDER BY.
  SortKeys Order(const Node& select);

 private:
  struct Written {
    const Node* node = nullptr;  // There is none for a column of *.
    bool has_calls = false;
  };

  // The output that the item stands for, if any.
  std::optional<std::size_t> Find(const Node& item, std::string_view clause);

  Scope& scope_;
  Outputs outputs_;
  std::vector<Written> written_;
  bool takes_expressions_ = true;
};

}  // namespace duet::sql
