// What a job computes once every length is known: typed operations on single values and on arrays, with all control
// flow gone. Its size follows the program's steps and not its rows. Both daemons derive the same graph from public
// facts.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/errors.h"
#include "engine/ir/node.h"
#include "engine/values/column.h"

namespace duet {

inline constexpr std::uint64_t kMaxSteps = 1 << 21;
inline constexpr std::uint64_t kMaxNodes = 1 << 18;
// A graph that a pass has rebuilt may be this many times as large.
inline constexpr std::uint64_t kRebuiltGraphFactor = 4;
// Of the two arrays of an edit distance together.
inline constexpr std::uint64_t kMaxEditRows = 1 << 20;
// Of an array that is sorted or shuffled, and of a lookup's keys and table together.
inline constexpr std::uint64_t kMaxTableRows = 1 << 25;

// A graph cannot take an operation. The front end adds the place.
class TypeError : public BadInput {
 public:
  using BadInput::BadInput;
};

// The graph has passed a limit.
class TooLarge : public TypeError {
 public:
  using TypeError::TypeError;
};

struct CombinedColumn {
  NodeId column;
  Combination combination;
};

// The types and the lengths of operands must fit their operation. An operation on constants gives a constant.
class Graph {
 public:
  Graph() = default;
  // Of nodes that were cut from another graph, and so need no checks.
  explicit Graph(std::vector<GraphNode> nodes) : nodes_(std::move(nodes)) {}

  const GraphNode& operator[](NodeId id) const { return nodes_[id]; }
  // An operand comes before its users.
  std::span<const GraphNode> nodes() const { return nodes_; }
  std::vector<GraphNode> TakeNodes() && { return std::move(nodes_); }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  void NoteStatement(std::uint32_t line) { statement_ = line; }
  // For a pass that rebuilds a graph, and spells out what one node of a program's stands for.
  void RaiseLimits() { limit_factor_ = kRebuiltGraphFactor; }

  // While this holds, each new node wraps and has no line. Returns what held before.
  bool SetWrapping(bool wraps) { return std::exchange(is_wrapping_, wraps); }
  bool is_wrapping() const { return is_wrapping_; }
  // How many operations have been given a line, including those that were worked out at once.
  std::uint64_t checked_operations() const { return checked_operations_; }

  // Counts work against kMaxSteps.
  void Charge(std::uint64_t steps);

  // `rows` is absent for a single value.
  NodeId Input(std::uint32_t index, Type type, Owner owner, std::optional<std::uint64_t> rows, std::uint32_t bits);
  // It wraps a value that the type does not hold.
  NodeId Constant(Type type, const mpz_class& value);
  NodeId Iota(std::uint64_t rows);

  // For the row-by-row operations whose type follows from their operands.
  NodeId Apply(Op op, std::vector<NodeId> operands, std::uint32_t line = 0);
  // With a line, a cast between integers is exact arithmetic, and so drops no bits.
  NodeId Cast(NodeId value, Type type, std::uint32_t line = 0);
  // An exact result modulo 2^N.
  NodeId Wrap(NodeId value);
  NodeId Overflows(NodeId value, Type type);
  NodeId Field(NodeId value, std::uint32_t first_bit, Type type);
  NodeId Pack(std::vector<NodeId> parts);
  NodeId Copy(NodeId value, Owner owner);
  // One value for each of the circuit's outputs, of the kind given.
  std::vector<NodeId> Call(const std::shared_ptr<const NamedCircuit>& circuit, std::vector<NodeId> operands,
                           TypeKind kind);

  // Adds a node as it is, but for the rows and the owners that its operands give it.
  NodeId Append(GraphNode node);
  // Appends an operation that has `results`, and returns a node for each of them.
  std::vector<NodeId> AppendWithResults(GraphNode node);
  // Adds a node of another graph, whose operands are at these places here.
  NodeId Adopt(GraphNode node, std::span<const NodeId> places);

  // A single value counts as an array whose every row is that value.
  std::vector<ViewPiece> Pieces(NodeId value, std::uint64_t first, std::uint64_t count);
  NodeId Array(Type type, const std::vector<ViewPiece>& pieces);
  // Of one piece of one row.
  NodeId Element(const ViewPiece& piece);
  NodeId Row(NodeId array, std::uint64_t row) { return Element(Pieces(array, row, 1)[0]); }
  NodeId Fill(std::uint64_t rows, NodeId value) { return Array(nodes_[value].type, Pieces(value, 0, rows)); }
  NodeId Slice(NodeId array, std::uint64_t first, std::uint64_t count) {
    return Array(nodes_[array].type, Pieces(array, first, count));
  }
  // A single value counts as one row.
  NodeId Concat(NodeId first, NodeId second);
  NodeId Reverse(NodeId array);
  // A public value, as if it were that party's input.
  NodeId HeldBy(NodeId value, Party party);
  // By a secret index: 0 if it is out of range.
  NodeId Pick(NodeId array, NodeId index);

  // A least or a greatest needs a row.
  NodeId Reduce(Op op, NodeId array, std::uint32_t line = 0);
  // The columns' first row in which the first of them, a bool, is true, or else their last row.
  std::vector<NodeId> First(const std::vector<NodeId>& columns);
  NodeId Scan(Op op, NodeId array, std::uint32_t line = 0);
  NodeId EditDistance(NodeId a, NodeId b);

  // For kSort, whose first column is the keys, and for kShuffle: the columns, which are arrays, in their new order.
  // A sorted column belongs to its own owner and that of the keys.
  std::vector<NodeId> Reorder(Op op, const std::vector<NodeId>& columns);
  // Whether the table has each key, and then each column's value there. A key has the same columns on both sides.
  // Whether it is found belongs to the owners of both sides' keys, and a column's value to those and its own.
  std::vector<NodeId> Lookup(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys,
                             const std::vector<NodeId>& columns, LookupAttribute attribute = {});
  // The same two as one node each, whose results all belong to the owners of all its operands. Marks need that.
  std::vector<NodeId> ReorderTogether(Op op, const std::vector<NodeId>& columns);
  std::vector<NodeId> LookupTogether(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys,
                                     const std::vector<NodeId>& columns, LookupAttribute attribute = {},
                                     std::uint32_t line = 0);

  // The next four carry no marks, so a front end that calls them moves its marks as columns. All columns are arrays of
  // one length. A result's owner follows from its own column and from the first operand, as for kSort.
  //
  // Rows lie in runs, each of which begins at the first row or where `starts` is true. Each row becomes the combination
  // of its run's rows up to it. Floats are added in a tree over the whole array, so a run's place decides its rounding.
  std::vector<NodeId> ScanRuns(NodeId starts, const std::vector<CombinedColumn>& columns);
  // Each row becomes the combination of all the rows that have its key, which is unsigned.
  std::vector<NodeId> CombineByKey(NodeId keys, const std::vector<CombinedColumn>& columns);
  // The first `rows` of the rows where `keeps` is true, in order, and then zeros. The results are `keeps` itself, the
  // columns, and a single bool that tells whether there were more. `rows` is at most the columns' length.
  std::vector<NodeId> Compact(NodeId keeps, const std::vector<NodeId>& columns, std::uint64_t rows);
  // Each row as many times as its unsigned count says, in order, cut to `rows` or padded with more copies of the last.
  // The results are each copy's number among its row's, as a u32 from 0 that may wrap in the padding, and the columns.
  std::vector<NodeId> Repeat(NodeId counts, const std::vector<NodeId>& columns, std::uint64_t rows);

 private:
  std::vector<Type> TypesOf(std::span<const NodeId> values) const;
  NodeId Add(GraphNode node);
  // The line that arithmetic on that type keeps.
  std::uint32_t CheckedLine(std::uint32_t line, Type type);
  // Fills in what follows from the operands, and folds constants.
  NodeId AddRowByRow(GraphNode node);
  std::uint32_t BitsOf(const GraphNode& node) const;
  std::optional<mpz_class> Fold(const GraphNode& node);
  std::optional<mpz_class> FoldByGates(const GraphNode& node);

  std::vector<GraphNode> nodes_;
  std::uint64_t steps_ = 0;
  std::uint64_t limit_factor_ = 1;
  std::uint64_t checked_operations_ = 0;
  std::uint32_t statement_ = 0;
  bool is_wrapping_ = false;
};

// Sets whether a graph's new nodes wrap, for as long as it lives.
class WrappingScope {
 public:
  WrappingScope(Graph& graph, bool wraps) : graph_(graph), before_(graph.SetWrapping(wraps)) {}
  WrappingScope(const WrappingScope&) = delete;
  ~WrappingScope() { graph_.SetWrapping(before_); }

 private:
  Graph& graph_;
  const bool before_;
};

// Of an operation on tables: how many of its first operands steer the rows. The others are columns, whose values are
// its last results.
std::size_t KeyOperandsOf(const GraphNode& table);
inline std::size_t ResultOfColumn(const GraphNode& table, std::size_t operand) {
  return table.results.size() + operand - table.operands.size();
}

// Whether each row is the first, or differs from the one before it. There is at least one.
NodeId RunStartsOf(Graph& graph, NodeId keys);

// The value as a node that a view may show, which no view is.
NodeId Showable(Graph& graph, NodeId value);

// The type of an operation's result, for one whose row in the table says how that follows from its operands.
Type ResultTypeOf(const Graph& graph, Op op, std::span<const NodeId> operands);

// Whether the node is a result of an operation that sends messages, which one party gets in the clear.
bool IsReceived(const Graph& graph, const GraphNode& node);

// Which nodes those of `roots` come from, themselves included.
std::vector<bool> Ancestors(const Graph& graph, std::span<const NodeId> roots);

// Between a type's values and its bits.
const mpz_class& Prime();
mpz_class Wrapped(const mpz_class& value, Type type);
mpz_class BitsOfValue(const mpz_class& value, std::uint32_t width);
mpz_class NumberAt(const Column& column, std::size_t row);

}  // namespace duet
