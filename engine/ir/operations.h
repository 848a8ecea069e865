// The operations of a graph, and the one table that describes them. The order of `Op` means nothing: code asks the
// table.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "engine/ir/attributes.h"

namespace duet {

enum class Op : std::uint8_t {
  kInput,
  kConstant,
  kIota,
  kView,
  kResult,
  kCopy,
  kCast,
  kField,
  kPack,
  kNot,
  kAnd,
  kOr,
  kXor,
  kSelect,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kLess,
  kOverflows,
  kAbs,
  kNegate,
  kSqrt,
  kPopcount,
  kHighestBit,
  kAes,
  kPresent,
  kCall,
  kCallResult,
  kToRing,
  kShareOf,
  kBitTimes,
  kTimesHeld,
  kSum,
  kMin,
  kMax,
  kArgMin,
  kArgMax,
  kAny,
  kAll,
  kXorAll,
  kFirst,
  kCumulativeSum,
  kCumulativeAny,
  kCumulativeXor,
  kWavefront,
  kSort,
  kShuffle,
  kLookup,
  kScanRuns,
  kCombineByKey,
  kCompact,
  kRepeat,
  kOrder,
  kMove,
  kMoveBack,
  kRoute,
  kGroupTotals,
  kGroupFirsts,
  kGroupEnds,
  kKeyTotals,
  kMatch,
  kIntersect,
  kPermute,
  kSpread,
  kCompareRows,
  kSwitchRows,
  kCarryRows,
  kSteerRows,
  kCombineRows,
};

// How an operation goes over the rows, which decides the operator that runs it.
enum class OpClass : std::uint8_t {
  kLeaf,       // It has no operands.
  kView,       // Rows of other nodes, rearranged. It moves nothing.
  kResult,     // One result of a node that has several and is not row by row.
  kRowByRow,   // An operand that is a single value serves every row.
  kReduction,  // From arrays of two or more rows to single values, by a tree.
  kScan,       // Each row becomes the combination of the rows up to it. It runs as a network with one result.
  kWavefront,  // A table of cells, by anti-diagonals.
  kTable,      // On the columns of a table. The planner replaces it once it knows the protocol.
  kAlone,      // One party's work on whole arrays, in a time that does not show its keys.
  kMessages,   // A protocol of its own. Each of its results is one party's, though the node is joint.
  kNetwork,    // Layers of pairs of rows, in place on copies that nothing else reads.
};

// What a row-by-row operation is made of.
enum class Gates : std::uint8_t {
  kNone,     // It only moves bits.
  kBitwise,  // A gate or two for each bit.
  kBlocks,   // Adders and the like, which come in a small and a shallow family.
  kGiven,    // A Bristol circuit's.
};

// The types that an operation takes beside bools and integers.
struct OperandTypes {
  bool floats = false;
  bool texts = false;
  bool fields = false;
};

enum class ResultType : std::uint8_t { kGiven, kOfFirstOperand, kOfSecondOperand, kOneBool, kU32 };

template <typename Alternative>
bool Holds(const Attribute& attribute) {
  return std::holds_alternative<Alternative>(attribute);
}

struct OpInfo {
  static constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

  Op op;
  std::string_view name;
  OpClass op_class;
  std::size_t least_operands = 1;
  std::size_t most_operands = least_operands;
  bool (*has_attribute)(const Attribute&) = Holds<NoAttribute>;
  OperandTypes takes;
  ResultType result = ResultType::kOfFirstOperand;
  Gates gates = Gates::kBlocks;
  // Of a reduction or a scan: the operation that combines two rows, if one does that alone.
  std::optional<Op> step;
  // Of a scan that a program can call by its name: how the call is written.
  std::string_view usage;
};

std::span<const OpInfo> Operations();
const OpInfo& InfoOf(Op op);

inline OpClass ClassOf(Op op) { return InfoOf(op).op_class; }
inline bool IsRowByRow(Op op) { return ClassOf(op) == OpClass::kRowByRow; }
inline bool IsReduction(Op op) { return ClassOf(op) == OpClass::kReduction; }
inline bool IsOnTables(Op op) { return ClassOf(op) == OpClass::kTable; }
inline bool IsNetwork(Op op) { return ClassOf(op) == OpClass::kNetwork || ClassOf(op) == OpClass::kScan; }
// These networks have a bool for each pair: as their last operand, and as their last result.
inline bool ReadsPairs(Op op) { return op == Op::kSwitchRows || op == Op::kCombineRows; }
inline bool RecordsSwaps(Op op) { return op == Op::kCompareRows || op == Op::kSteerRows; }

}  // namespace duet
