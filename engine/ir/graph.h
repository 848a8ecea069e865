// What a job computes once every length is known: typed operations on single values and on arrays, with all control
// flow gone. Its size follows the program's steps and not its rows. Both daemons derive the same graph from public
// facts.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/base/errors.h"
#include "engine/circuit/circuit.h"
#include "engine/values/inputs.h"
#include "engine/ir/network.h"

namespace duet {

inline constexpr std::uint64_t kMaxSteps = 1 << 21;
inline constexpr std::uint64_t kMaxNodes = 1 << 18;
// Of the two arrays together.
inline constexpr std::uint64_t kMaxEditRows = 1 << 20;
// Of an array that is sorted or shuffled, and of a lookup's keys and table together.
inline constexpr std::uint64_t kMaxTableRows = 1 << 24;

// Who can know a value. It is a set of the parties on whose inputs the value depends.
enum class Owner : std::uint8_t { kPublic = 0, kParty0 = 1, kParty1 = 2, kJoint = 3 };

constexpr Owner operator|(Owner a, Owner b) {
  return static_cast<Owner>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr Owner OwnerOf(std::optional<Party> party) {
  return party ? static_cast<Owner>(1 + IndexOf(*party)) : Owner::kPublic;
}

enum class Op : std::uint8_t {
  kInput,
  kConstant,
  kIota,
  kView,  // Rows of other nodes, rearranged.

  // Row by row. An operand that is a single value serves every row.
  kCopy,  // Hands a value to its `owner`.
  kCast,
  kField,  // The bits from `detail` on.
  kPack,   // Its operands' bits side by side, the first lowest.
  kNot,
  kAnd,
  kOr,
  kXor,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kLess,
  kSelect,
  kAbs,
  kNegate,  // Of a float.
  kSqrt,
  kPopcount,
  kHighestBit,
  kAes,
  kPresent,
  // These come only from Arithmetise. On a ring type, kCopy, kCast, kAdd, kSubtract, kMultiply and kSum do too.
  kToRing,     // `detail` is 1 if one side has each bit whole, which is then an additive sharing too.
  kShareOf,    // The low bits of party `detail`'s additive share.
  kBitTimes,   // A bool times a value. `detail` is the Owner whose shares of the value may not be zero.
  kTimesHeld,  // A value times one that each side has whole, in place of a share.
  kCall,       // Of a Bristol circuit. The value is all its outputs, side by side.

  // From an array of two or more rows to one value.
  kSum,
  kMin,
  kMax,
  kArgMin,
  kArgMax,
  kAny,
  kAll,
  kXorAll,
  kFirst,  // The first row whose lowest bit is set, or else the last.

  // The last row of edit distance's table, as differences. See Graph::EditDistance.
  kWavefront,

  // On tables. The value is all the results, side by side. ExpandTables replaces these with the next.
  kSort,     // Of keys and columns.
  kShuffle,  // Of columns.
  kLookup,   // Of keys, a table's keys and its columns.

  // The swaps with which a permuter sorts the operand, stably, or shuffles if there is none. Its owner finds them in
  // the clear.
  kRoute,
  // Each runs a network in place on its first operand, which is a copy that nothing else reads.
  kCompareRows,  // A pair is put in the order of its bits from `detail` on.
  kSwitchRows,   // A pair is swapped if its row of the second operand is set.
  kCarryRows,    // The higher row becomes the lower, unless its lowest bit is set.
  kSwaps,        // Those that a kCompareRows made.
};

constexpr bool IsRowByRow(Op op) { return op >= Op::kCopy && op <= Op::kCall; }
constexpr bool IsReduction(Op op) { return op >= Op::kSum && op <= Op::kFirst; }
constexpr bool IsOnTables(Op op) { return op >= Op::kSort && op <= Op::kLookup; }
constexpr bool IsNetwork(Op op) { return op >= Op::kCompareRows && op <= Op::kCarryRows; }

using NodeId = std::uint32_t;

// `count` rows of a node that is no view: row `first`, and then every `step`-th, which is -1, 0 or 1.
struct ViewPiece {
  NodeId node;
  std::uint64_t first;
  std::uint64_t count;
  int step;
  std::uint64_t start = 0;  // Its first row within the view.
};

struct NamedCircuit {
  std::string digest;
  Circuit circuit;
};

struct GraphNode {
  Op op;
  Type type;
  std::uint32_t bits = 0;  // Those above these are known to be zero.
  Owner owner = Owner::kPublic;
  bool is_array = false;
  std::uint64_t rows = 1;
  std::vector<NodeId> operands;
  std::uint32_t detail = 0;      // An input's index, or a field's first bit. In a view, 1 for HeldBy.
  std::uint32_t line = 0;        // Of arithmetic that a program wrote, where a wrap is worth a warning.
  std::uint32_t wrapped_at = 0;  // The line of a wrap among the constants that this comes from.
  std::uint32_t statement = 0;   // The line of the statement that made it, for errors.
  mpz_class number;              // A constant's value, with its sign; a float's or a text's bits.
  std::vector<ViewPiece> pieces;
  std::shared_ptr<const NamedCircuit> circuit;
  RowNetwork network;
};

// A graph cannot take an operation. The language adds the place.
class TypeError : public BadInput {
 public:
  using BadInput::BadInput;
};

// It has passed a limit.
class TooLarge : public TypeError {
 public:
  using TypeError::TypeError;
};

// The types and the lengths of operands must fit their operation. An operation on constants gives a constant.
class Graph {
 public:
  const GraphNode& operator[](NodeId id) const { return nodes_[id]; }
  // An operand comes before its users.
  std::span<const GraphNode> nodes() const { return nodes_; }
  // The lines at which public values wrapped as they were worked out.
  const std::set<std::uint32_t>& wraps() const { return wraps_; }
  void NoteStatement(std::uint32_t line) { statement_ = line; }
  void NoteWrap(std::uint32_t line) { wraps_.insert(line); }

  // A graph of a node and those that it comes from, with that node last.
  Graph Only(NodeId root) const;

  // Counts work against kMaxSteps.
  void Charge(std::uint64_t steps);

  // `rows` is absent for a single value.
  NodeId Input(std::uint32_t index, Type type, Owner owner, std::optional<std::uint64_t> rows, std::uint32_t bits);
  // It wraps a value that the type does not hold.
  NodeId Constant(Type type, const mpz_class& value);
  NodeId Iota(std::uint64_t rows);

  // For the operations whose type follows from their operands.
  NodeId Apply(Op op, std::vector<NodeId> operands, std::uint32_t line = 0);
  NodeId Cast(NodeId value, Type type);
  NodeId Field(NodeId value, std::uint32_t first_bit, Type type);
  std::vector<Type> TypesOf(std::span<const NodeId> values) const;
  NodeId Pack(std::vector<NodeId> parts);
  // The reverse.
  std::vector<NodeId> Unpack(NodeId packed, const std::vector<Type>& types);
  NodeId Copy(NodeId value, Owner owner);
  // Adds an operation that is no view as it is, but for the rows and the owners that its operands give it.
  NodeId Append(GraphNode node);
  // Adds a node of another graph, whose operands are at these places here.
  NodeId Adopt(GraphNode node, std::span<const NodeId> places);
  // One value for each of the circuit's outputs, of the sort given.
  std::vector<NodeId> Call(const std::shared_ptr<const NamedCircuit>& circuit, std::vector<NodeId> operands, TypeKind sort);

  // A single value counts as an array whose every row is that value.
  std::vector<ViewPiece> Pieces(NodeId value, std::uint64_t first, std::uint64_t count);
  NodeId Array(Type type, const std::vector<ViewPiece>& pieces);
  // Of one piece of one row.
  NodeId Element(const ViewPiece& piece);
  NodeId Fill(std::uint64_t rows, NodeId value) { return Array(nodes_[value].type, Pieces(value, 0, rows)); }
  NodeId Slice(NodeId array, std::uint64_t first, std::uint64_t count) {
    return Array(nodes_[array].type, Pieces(array, first, count));
  }
  NodeId Reverse(NodeId array);
  // A public value, as if it were that party's input.
  NodeId HeldBy(NodeId value, Party party);
  // By a secret index: 0 if it is out of range.
  NodeId Pick(NodeId array, NodeId index);

  // A least or a greatest needs a row.
  NodeId Reduce(Op op, NodeId array, std::uint32_t line = 0);
  NodeId EditDistance(NodeId a, NodeId b);

  // For kSort, whose first column is the keys, and for kShuffle: the columns, which are arrays, in their new order.
  std::vector<NodeId> Reorder(Op op, const std::vector<NodeId>& columns);
  // Whether the table, of keys and then columns, has each key; and then each column's value there.
  std::vector<NodeId> Lookup(NodeId keys, const std::vector<NodeId>& table);

 private:
  std::vector<NodeId> AddOnTables(GraphNode node, std::uint64_t rows, const std::vector<Type>& results);
  NodeId Add(GraphNode node);
  // Fills in what follows from the operands, and folds constants.
  NodeId AddRowByRow(GraphNode node);
  std::uint32_t BitsOf(const GraphNode& node) const;
  std::optional<mpz_class> Fold(const GraphNode& node);
  std::optional<mpz_class> FoldByGates(const GraphNode& node);

  std::vector<GraphNode> nodes_;
  std::set<std::uint32_t> wraps_;
  std::uint64_t steps_ = 0;
  std::uint32_t statement_ = 0;
};

// A graph with its ports. Past the signature's inputs come party 0's random masks, one for each output,
// and then the literals.
struct Computation {
  Signature signature;
  Shape shape;
  Graph graph;
  std::vector<NodeId> outputs;  // Each is a joint copy.
  // The last output is not the program's. It is false, and the others are zeros, if a party's claimed order was wrong.
  bool has_verdict = false;
  // A lookup cuts its keys short, so every text is multiplied by the job's text key as it enters. See plan/feed.h.
  bool keys_texts = false;
  std::vector<Column> literals;  // The program's own texts, which are then public inputs.

  // With a port that both parties learn, for work in the clear.
  void AddOutput(NodeId value);

  // Zeros in the shape of every output.
  Values BlankOutputs() const;
  std::uint64_t OutputBytes() const;
};

// Between a type's values and its bits.
const mpz_class& Prime();
mpz_class Wrapped(const mpz_class& value, Type type);
mpz_class BitsOfValue(const mpz_class& value, std::uint32_t width);
mpz_class NumberAt(const Column& column, std::size_t row);

}  // namespace duet
