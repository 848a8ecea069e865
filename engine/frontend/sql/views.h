// CREATE VIEW, and the views that are granted.
#pragma once

#include "engine/frontend/sql/context.h"

namespace duet::sql {

class ViewList {
 public:
  explicit ViewList(Context& context) : context_(context) {}

  // Of a ViewStmt, and of a GrantStmt.
  void Create(const Node& statement);
  void Grant(const Node& statement);
  // Adds those that are granted to the query, in the order in which they were created.
  void Finish(std::uint64_t max_result_rows, Place end);

 private:
  struct Created {
    const Node* name;
    const Node* select;
    Selection selection;
    unsigned audience = 0;
  };

  Audience AudienceOf(const Node& role) const;
  relational::View Granted(const Created& created, std::uint64_t max_result_rows);

  Context& context_;
  std::vector<Created> views_;
};

}  // namespace duet::sql
