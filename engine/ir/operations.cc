#include "engine/ir/operations.h"

#include <array>

namespace duet {
namespace {

constexpr OperandTypes kFloats{.floats = true};
constexpr OperandTypes kNumbers{.floats = true, .fields = true};
constexpr OperandTypes kAllButFields{.floats = true, .texts = true};
constexpr OperandTypes kAllTypes{.floats = true, .texts = true, .fields = true};
constexpr std::size_t kMany = OpInfo::kAnyNumber;

// clang-format off
constexpr auto kOperations = std::to_array<OpInfo>({
  {.op = Op::kInput, .name = "input", .op_class = OpClass::kLeaf, .least_operands = 0,
   .has_attribute = Holds<InputAttribute>, .result = ResultType::kGiven},
  {.op = Op::kConstant, .name = "constant", .op_class = OpClass::kLeaf, .least_operands = 0,
   .has_attribute = Holds<ConstantAttribute>, .result = ResultType::kGiven},
  {.op = Op::kIota, .name = "iota", .op_class = OpClass::kLeaf, .least_operands = 0, .result = ResultType::kU32},
  {.op = Op::kView, .name = "view", .op_class = OpClass::kView, .least_operands = 0,
   .has_attribute = Holds<ViewAttribute>, .result = ResultType::kGiven},
  {.op = Op::kResult, .name = "result", .op_class = OpClass::kResult, .has_attribute = Holds<ResultAttribute>,
   .result = ResultType::kGiven},

  // Hands a value to the node's owner.
  {.op = Op::kCopy, .name = "copy", .op_class = OpClass::kRowByRow, .takes = kAllTypes, .gates = Gates::kNone},
  {.op = Op::kCast, .name = "cast", .op_class = OpClass::kRowByRow, .takes = kFloats, .result = ResultType::kGiven,
   .gates = Gates::kNone},
  // Some of the operand's bits, taken for a value of the node's type.
  {.op = Op::kField, .name = "field", .op_class = OpClass::kRowByRow, .has_attribute = Holds<FieldAttribute>,
   .takes = kAllButFields, .result = ResultType::kGiven, .gates = Gates::kNone},
  // The operands' bits side by side, the first lowest.
  {.op = Op::kPack, .name = "pack", .op_class = OpClass::kRowByRow, .most_operands = kMany, .takes = kAllButFields,
   .result = ResultType::kGiven, .gates = Gates::kNone},
  {.op = Op::kNot, .name = "not", .op_class = OpClass::kRowByRow, .gates = Gates::kBitwise},
  {.op = Op::kAnd, .name = "and", .op_class = OpClass::kRowByRow, .least_operands = 2, .gates = Gates::kBitwise},
  {.op = Op::kOr, .name = "or", .op_class = OpClass::kRowByRow, .least_operands = 2, .gates = Gates::kBitwise},
  {.op = Op::kXor, .name = "xor", .op_class = OpClass::kRowByRow, .least_operands = 2, .gates = Gates::kBitwise},
  {.op = Op::kSelect, .name = "select", .op_class = OpClass::kRowByRow, .least_operands = 3, .takes = kAllButFields,
   .result = ResultType::kOfSecondOperand, .gates = Gates::kBitwise},
  {.op = Op::kAdd, .name = "add", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kNumbers},
  {.op = Op::kSubtract, .name = "subtract", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kNumbers},
  {.op = Op::kMultiply, .name = "multiply", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kNumbers},
  {.op = Op::kDivide, .name = "divide", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kFloats},
  {.op = Op::kRemainder, .name = "remainder", .op_class = OpClass::kRowByRow, .least_operands = 2},
  {.op = Op::kShiftLeft, .name = "shift_left", .op_class = OpClass::kRowByRow, .least_operands = 2},
  {.op = Op::kShiftRight, .name = "shift_right", .op_class = OpClass::kRowByRow, .least_operands = 2},
  {.op = Op::kEqual, .name = "equal", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kAllButFields,
   .result = ResultType::kOneBool},
  {.op = Op::kLess, .name = "less", .op_class = OpClass::kRowByRow, .least_operands = 2, .takes = kFloats,
   .result = ResultType::kOneBool},
  // Whether an integer lies outside the values of the attribute's type.
  {.op = Op::kOverflows, .name = "overflows", .op_class = OpClass::kRowByRow, .has_attribute = Holds<TypeAttribute>,
   .result = ResultType::kOneBool},
  {.op = Op::kAbs, .name = "abs", .op_class = OpClass::kRowByRow, .takes = kFloats},
  // Of a float.
  {.op = Op::kNegate, .name = "negate", .op_class = OpClass::kRowByRow, .takes = kFloats},
  {.op = Op::kSqrt, .name = "sqrt", .op_class = OpClass::kRowByRow, .takes = kFloats},
  {.op = Op::kPopcount, .name = "popcount", .op_class = OpClass::kRowByRow, .result = ResultType::kU32},
  {.op = Op::kHighestBit, .name = "highest_bit", .op_class = OpClass::kRowByRow},
  {.op = Op::kAes, .name = "aes128", .op_class = OpClass::kRowByRow, .least_operands = 2,
   .result = ResultType::kOfSecondOperand},
  {.op = Op::kPresent, .name = "present80", .op_class = OpClass::kRowByRow, .least_operands = 2,
   .result = ResultType::kOfSecondOperand},
  // Of a Bristol circuit, with a result for each of its outputs.
  {.op = Op::kCall, .name = "call", .op_class = OpClass::kRowByRow, .least_operands = 0, .most_operands = kMany,
   .has_attribute = Holds<CallAttribute>, .result = ResultType::kGiven, .gates = Gates::kGiven},
  {.op = Op::kCallResult, .name = "call_result", .op_class = OpClass::kRowByRow,
   .has_attribute = Holds<ResultAttribute>, .result = ResultType::kGiven, .gates = Gates::kNone},

  // The planner makes these when it moves arithmetic onto additive shares.
  {.op = Op::kToRing, .name = "to_ring", .op_class = OpClass::kRowByRow, .has_attribute = Holds<ToRingAttribute>,
   .result = ResultType::kGiven},
  // The low bits of one party's additive share.
  {.op = Op::kShareOf, .name = "share_of", .op_class = OpClass::kRowByRow, .has_attribute = Holds<ShareAttribute>,
   .result = ResultType::kGiven},
  // A bool times a value.
  {.op = Op::kBitTimes, .name = "bit_times", .op_class = OpClass::kRowByRow, .least_operands = 2,
   .has_attribute = Holds<HoldersAttribute>, .result = ResultType::kGiven},
  // A value times one that each side has whole, in place of a share.
  {.op = Op::kTimesHeld, .name = "times_held", .op_class = OpClass::kRowByRow, .least_operands = 2,
   .result = ResultType::kGiven},

  {.op = Op::kSum, .name = "sum", .op_class = OpClass::kReduction, .takes = kNumbers, .step = Op::kAdd},
  {.op = Op::kMin, .name = "min", .op_class = OpClass::kReduction, .takes = kFloats},
  {.op = Op::kMax, .name = "max", .op_class = OpClass::kReduction, .takes = kFloats},
  {.op = Op::kArgMin, .name = "argmin", .op_class = OpClass::kReduction, .takes = kFloats, .result = ResultType::kU32},
  {.op = Op::kArgMax, .name = "argmax", .op_class = OpClass::kReduction, .takes = kFloats, .result = ResultType::kU32},
  {.op = Op::kAny, .name = "any", .op_class = OpClass::kReduction, .step = Op::kOr},
  {.op = Op::kAll, .name = "all", .op_class = OpClass::kReduction, .step = Op::kAnd},
  {.op = Op::kXorAll, .name = "xor_all", .op_class = OpClass::kReduction, .step = Op::kXor},
  // Of columns: the first row in which the first column is true, or else the last row.
  {.op = Op::kFirst, .name = "first", .op_class = OpClass::kReduction, .most_operands = kMany,
   .result = ResultType::kGiven},

  {.op = Op::kCumulativeSum, .name = "cumsum", .op_class = OpClass::kScan, .has_attribute = Holds<NetworkAttribute>,
   .takes = kNumbers, .step = Op::kAdd, .usage = "cumsum(array)"},
  {.op = Op::kCumulativeAny, .name = "cumulative_any", .op_class = OpClass::kScan,
   .has_attribute = Holds<NetworkAttribute>, .step = Op::kOr},
  {.op = Op::kCumulativeXor, .name = "cumulative_xor", .op_class = OpClass::kScan,
   .has_attribute = Holds<NetworkAttribute>, .step = Op::kXor},

  // The last row of edit distance's table, as differences. See Graph::EditDistance.
  {.op = Op::kWavefront, .name = "wavefront", .op_class = OpClass::kWavefront, .least_operands = 4,
   .takes = kAllButFields, .result = ResultType::kGiven},

  // Of keys and then columns, with a result for each.
  {.op = Op::kSort, .name = "sort", .op_class = OpClass::kTable, .most_operands = kMany, .takes = kAllButFields,
   .result = ResultType::kGiven},
  {.op = Op::kShuffle, .name = "shuffle", .op_class = OpClass::kTable, .most_operands = kMany, .takes = kAllButFields,
   .result = ResultType::kGiven},
  // Of the columns of some keys, those of a table's keys, and its other columns.
  // The results are whether each key is found, and the columns' values there.
  {.op = Op::kLookup, .name = "lookup", .op_class = OpClass::kTable, .least_operands = 2, .most_operands = kMany,
   .has_attribute = Holds<LookupAttribute>, .takes = kAllButFields, .result = ResultType::kGiven},
  // Of the array that steers the rows, and then columns. graph.h lists the results.
  {.op = Op::kScanRuns, .name = "scan_runs", .op_class = OpClass::kTable, .least_operands = 2, .most_operands = kMany,
   .has_attribute = Holds<CombineAttribute>, .takes = kAllButFields, .result = ResultType::kGiven},
  {.op = Op::kCombineByKey, .name = "combine_by_key", .op_class = OpClass::kTable, .least_operands = 2,
   .most_operands = kMany, .has_attribute = Holds<CombineAttribute>, .takes = kAllButFields,
   .result = ResultType::kGiven},
  {.op = Op::kCompact, .name = "compact", .op_class = OpClass::kTable, .most_operands = kMany, .takes = kAllButFields,
   .result = ResultType::kGiven},
  {.op = Op::kRepeat, .name = "repeat", .op_class = OpClass::kTable, .most_operands = kMany, .takes = kAllButFields,
   .result = ResultType::kGiven},

  // The order that sorts the operand, stably, or a random one if there is none. A row is a RowLabels.
  {.op = Op::kOrder, .name = "order", .op_class = OpClass::kAlone, .least_operands = 0, .most_operands = 1,
   .result = ResultType::kGiven},
  // Of an order and a column: the column in that order, or as it was before it.
  {.op = Op::kMove, .name = "move", .op_class = OpClass::kAlone, .least_operands = 2,
   .result = ResultType::kOfSecondOperand},
  {.op = Op::kMoveBack, .name = "move_back", .op_class = OpClass::kAlone, .least_operands = 2,
   .result = ResultType::kOfSecondOperand},
  // Of an order: the swaps with which a permuter gives it.
  {.op = Op::kRoute, .name = "route", .op_class = OpClass::kAlone, .has_attribute = Holds<NetworkAttribute>,
   .result = ResultType::kOneBool},
  // Of a match's order and ends, and a column of the querier's: for each bin, the total of its rows, or its first row.
  {.op = Op::kGroupTotals, .name = "group_totals", .op_class = OpClass::kAlone, .least_operands = 3,
   .result = ResultType::kGiven},
  {.op = Op::kGroupFirsts, .name = "group_firsts", .op_class = OpClass::kAlone, .least_operands = 3,
   .result = ResultType::kGiven},
  // Of u32s in order: for each number below the node's rows, how many of them are no greater.
  {.op = Op::kGroupEnds, .name = "group_ends", .op_class = OpClass::kAlone},
  // combine_by_key, of a party's own rows.
  {.op = Op::kKeyTotals, .name = "key_totals", .op_class = OpClass::kAlone, .least_operands = 2, .most_operands = kMany,
   .has_attribute = Holds<CombineAttribute>, .takes = kAllButFields, .result = ResultType::kGiven},

  // Of the querier's keys, the table's keys, and perhaps its payload. operators/match.h lists the results.
  {.op = Op::kMatch, .name = "match", .op_class = OpClass::kMessages, .least_operands = 2, .most_operands = 3,
   .has_attribute = Holds<SetAttribute>, .result = ResultType::kGiven},
  // Of the same keys. The querier learns whether the table has each of its own.
  {.op = Op::kIntersect, .name = "intersect", .op_class = OpClass::kMessages, .least_operands = 2,
   .has_attribute = Holds<SetAttribute>, .result = ResultType::kGiven},
  // Of one party's swaps and an array. The results are that party's share of the permuted array, and the other's.
  {.op = Op::kPermute, .name = "permute", .op_class = OpClass::kMessages, .least_operands = 2,
   .has_attribute = Holds<NetworkAttribute>, .result = ResultType::kGiven},
  // Of a match's order and ends, and an array by bin. The results are the two shares of each row's bin's value.
  // With distinct keys, a bin goes only to its first row, and any other row gets a bin that has none.
  {.op = Op::kSpread, .name = "spread", .op_class = OpClass::kMessages, .least_operands = 3,
   .has_attribute = Holds<LookupAttribute>, .result = ResultType::kGiven},

  // A pair is put in the order of its keys. The results are the columns, and then the swaps that were made.
  {.op = Op::kCompareRows, .name = "compare_rows", .op_class = OpClass::kNetwork, .most_operands = kMany,
   .has_attribute = Holds<NetworkAttribute>, .result = ResultType::kGiven},
  // A pair is swapped if its row of the last operand is set.
  {.op = Op::kSwitchRows, .name = "switch_rows", .op_class = OpClass::kNetwork, .least_operands = 2,
   .most_operands = kMany, .has_attribute = Holds<NetworkAttribute>, .result = ResultType::kGiven},
  // The higher row becomes the lower, unless its first column is true.
  {.op = Op::kCarryRows, .name = "carry_rows", .op_class = OpClass::kNetwork, .most_operands = kMany,
   .has_attribute = Holds<NetworkAttribute>, .result = ResultType::kGiven},
  // A pair is swapped unless its lower row's last column is true. The results are the columns, and then the swaps.
  {.op = Op::kSteerRows, .name = "steer_rows", .op_class = OpClass::kNetwork, .most_operands = kMany,
   .has_attribute = Holds<NetworkAttribute>, .result = ResultType::kGiven},
  // The higher row becomes the combination of the two, unless the pair's row of the last operand is set.
  {.op = Op::kCombineRows, .name = "combine_rows", .op_class = OpClass::kNetwork, .least_operands = 2,
   .most_operands = kMany, .has_attribute = Holds<NetworkAttribute>, .takes = kFloats, .result = ResultType::kGiven},
});
// clang-format on

constexpr auto kRowOfOp = [] {
  std::array<std::size_t, kOperations.size()> rows{};
  for (std::size_t row = 0; row < kOperations.size(); ++row)
    rows.at(static_cast<std::size_t>(kOperations.at(row).op)) = row;
  return rows;
}();

}  // namespace

std::span<const OpInfo> Operations() { return kOperations; }

const OpInfo& InfoOf(Op op) { return kOperations.at(kRowOfOp.at(static_cast<std::size_t>(op))); }

}  // namespace duet
