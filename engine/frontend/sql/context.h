// What a file has declared so far, and the limits on the work of binding it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/frontend/sql/term.h"
#include "engine/relational/rewrites/rewriting.h"

namespace duet::sql {

using relational::AllOf;
using relational::AnyOf;
using relational::BooleanOf;
using relational::ColumnOf;
using relational::ExpressionsOf;
using relational::NullOf;
using relational::NumberOf;
using relational::Step;

inline constexpr std::size_t kMaxColumns = 1'600;  // Of a table or a query.
// These two count a view or a WITH query again at each use.
inline constexpr std::size_t kMaxBoundDepth = 400;
inline constexpr std::uint64_t kMaxBoundParts = 1'000'000;
// Comparing two names is far less work than the other parts that are counted.
inline constexpr std::size_t kNamesInAPart = 32;

struct Output {
  std::string name;
  Term term;
};

using Outputs = std::vector<Output>;

Terms TermsOf(const Outputs& outputs);
// Gives the first of them these names.
void Rename(Outputs& outputs, const std::vector<std::string_view>& names, Place place);
void CheckColumnCount(std::size_t columns, Place place);

// A query that has been bound. Its outputs and its order read the relation's columns.
struct Selection {
  RelationPtr relation;
  Outputs outputs;
  SortKeys order;
  bool needs_bound = false;  // It has GROUP BY and no LIMIT.
};

struct Scope;

// A view or a WITH query. Each use binds it anew, and so has columns of its own.
struct NamedQuery {
  std::string_view name;
  const Node* select;
  std::vector<std::string_view> column_names;
  Scope* outer = nullptr;
  bool is_shared = false;  // It is a WITH query that is named more than once.
  bool is_used = false;
};

struct DeclaredTable {
  std::size_t index;  // Among the query's tables.
  std::vector<bool> is_varchar;
  std::vector<std::size_t> primary_key;
};

using Declaration = std::variant<DeclaredTable, NamedQuery>;

// Of a RangeVar.
std::string_view SchemaOf(const Node& name);

class Context {
 public:
  // Lives as long as the binding of one expression or query.
  class Level {
   public:
    Level(Context& context, Place place);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --context_.depth_; }

   private:
    Context& context_;
  };

  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  relational::Query& query() { return query_; }
  // Of what was begun last, for an error that has no place of its own.
  Place place() const { return place_; }

  // These take a RangeVar. The first is null if nothing has that name.
  Declaration* Find(const Node& name);
  // `others` are further names that the writer may have meant.
  [[noreturn]] void RefuseUnknown(const Node& name, std::vector<std::string_view> others = {}) const;
  void Declare(const Node& name, const Declaration& declaration);
  // Of the schema that has that name. It is nothing for public.
  std::optional<Party> OwnerOf(std::string_view schema, Place place) const;

  // Whether what is being bound lies in a NamedQuery that is shared. The second returns what it was before.
  bool is_in_shared_query() const { return is_in_shared_query_; }
  bool SetInSharedQuery(bool value) { return std::exchange(is_in_shared_query_, value); }

  void Spend(std::uint64_t parts);
  // For one use of it, which costs more if it has many parts or is a long literal.
  void SpendOn(const Term& term);
  Expression NewColumn(SqlType type, Place place);
  RelationPtr Make(Step step, std::vector<RelationPtr> inputs, Place place);
  // With values in the place of columns that it reads from outside.
  RelationPtr WithOuter(const RelationPtr& relation, const std::map<ColumnId, Expression>& values) {
    return rewriting_.WithOuter(relation, values);
  }

 private:
  relational::Query query_;
  relational::rewrites::Rewriting rewriting_{query_};
  std::map<std::pair<std::string_view, std::string_view>, Declaration> declared_;  // By schema and name.
  std::size_t depth_ = 0;
  std::uint64_t parts_ = 0;
  bool is_in_shared_query_ = false;
  Place place_{.line = 1};
};

}  // namespace duet::sql
