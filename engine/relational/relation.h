// The relational algebra of a query. A relation is a bag of rows, made by one step from the relations below it.
// Relations never change, and are shared. Columns pass through a step unless it says otherwise.
#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "engine/relational/expression.h"

namespace duet::relational {

// A column that a step makes is given as its kColumn expression, which has its number and its type.

struct SortKey {
  Expression value;
  bool is_descending = false;
  bool nulls_first = false;
};

using SortKeys = std::vector<SortKey>;

struct Definition {
  Expression column;
  Expression value;
};

struct AggregateCall {
  enum class Kind : std::uint8_t {
    kCount,  // With no argument, of the rows.
    kSum,
    kMin,  // On booleans, this and the next are bool_and and bool_or.
    kMax,
    kExists,  // Whether there is a row.
    kFirst,   // The argument, NULL or not, of the first row in `order`. Of rows that tie, the least argument counts.
    kPercentile,  // The argument of the row that percentile_disc picks by the one key in `order`.
  };

  Kind kind;
  Expression column;
  Expression argument;
  Expression filter;  // It may be absent.
  bool is_distinct = false;
  SortKeys order;
  mpq_class fraction;  // Of kPercentile.
};

using AggregateCalls = std::vector<AggregateCall>;

struct WindowCall {
  enum class Kind : std::uint8_t { kRowNumber, kRank, kDenseRank, kLag, kCount, kSum, kMin, kMax };
  // Of the last four kinds: where the rows end that they take. Those start with the partition.
  enum class End : std::uint8_t { kRow, kLastPeer, kPartition };

  Kind kind;
  Expression column;
  Expression argument;
  Expression filter;
  End end = End::kLastPeer;
  std::int64_t offset = 0;  // Of kLag. It is negative for lead.
  Expression fallback;      // Of kLag: the result where there is no such row. It may be absent.
};

// No input. Some columns of one of the query's tables.
struct Scan {
  struct Read {
    Expression column;
    std::size_t place;  // Among the table's columns.
  };

  std::size_t table;
  std::vector<Read> reads;
};

// No input. Its expressions read no column, unless it is the right input of a GroupJoin or lies below one.
struct Rows {
  Expressions columns;
  std::vector<Expressions> rows;
};

struct Filter {
  Expression condition;
};

// Adds columns. No definition reads another of the same step.
struct Map {
  std::vector<Definition> definitions;
};

// Two inputs.
struct Join {
  enum class Kind : std::uint8_t { kInner, kLeft, kFull };

  Kind kind = Kind::kInner;
  Expression condition;  // It may be absent.
  Expression found;      // Perhaps, for kLeft: a column that tells whether the row has a right part.
};

// Two inputs. Each left row, with aggregates over the right rows that meet the condition. The right input's columns do
// not pass. The condition and the calls may read both inputs. As the binder makes it, the right input may also read the
// left one's columns, and those of any GroupJoin further out.
struct GroupJoin {
  Expression condition;  // It may be absent.
  AggregateCalls calls;
};

// Only its keys and its calls come out. With no keys, it has exactly one row.
struct Aggregate {
  std::vector<Definition> keys;
  AggregateCalls calls;
};

struct Window {
  Expressions partition;
  SortKeys order;
  std::vector<WindowCall> calls;
};

// Two or more inputs, all of whose rows it has. Only its own columns come out.
struct Union {
  Expressions columns;
  std::vector<Expressions> values;  // By input, and then by column. They have the columns' types.
};

// Sorts the rows, and keeps some.
struct Limit {
  SortKeys order;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> count;
};

// The same rows, in room for that many. The view fails if there are more.
struct Bound {
  std::uint64_t rows;
};

// Only the planner makes the last two. This one has each row that many times, numbered from 0.
struct Copies {
  std::uint32_t count;
  Expression number;
};

// Takes the rows of a Copies back to one for each, with aggregates over its copies. Only steps that keep every row in
// its place lie between the two. With a count of 1, there is no Copies.
struct Fold {
  std::uint32_t count;
  RelationPtr original;  // What was copied. Only its columns pass.
  AggregateCalls calls;
};

using Step =
    std::variant<Scan, Rows, Filter, Map, Join, GroupJoin, Aggregate, Window, Union, Limit, Bound, Copies, Fold>;

// With each use of a shared input counted.
inline constexpr std::uint32_t kMaxPlanSteps = 20'000;
inline constexpr std::uint32_t kMaxPlanDepth = 500;

struct Relation {
  Step step;
  std::vector<RelationPtr> inputs;
  std::uint32_t line = 0;

  // MakeRelation fills these in.
  ColumnSet columns;  // Those that come out.
  ColumnSet outer;    // Those that it, or a relation below it, reads from outside.
  std::uint32_t size = 1;
  std::uint32_t depth = 1;

  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&step);
  }
};

// Throws BadInput past the limits.
RelationPtr MakeRelation(Step step, std::vector<RelationPtr> inputs, std::uint32_t line = 0);
// These two return the input itself if they would do nothing.
RelationPtr Filtered(RelationPtr input, const Expression& condition);
RelationPtr Mapped(RelationPtr input, std::vector<Definition> definitions);

// Visits each expression that the step evaluates, but for absent ones, and may change it.
void ForEachExpression(Step& step, const std::function<void(Expression&)>& visit);
Expressions ExpressionsOf(Step step);
// The columns that the step makes.
Expressions ColumnsMadeBy(const Step& step);
// Those that come out of the relation.
Expressions TypedColumnsOf(const RelationPtr& relation);

}  // namespace duet::relational
