// A mark says that a value is no right answer, and why. It is secret like the value, and travels with it. An output
// that carries one is zeroed, and fails for those who would have learned it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/base/errors.h"
#include "engine/values/inputs.h"

namespace duet {

// Shares are stored with these numbers, so they never change. Of several marks, the greatest is reported.
enum class Mark : std::uint8_t {
  kNone = 0,
  kOverflow = 1,
  kDivisionByZero = 2,
  kRepeatedKey = 3,
  // Only a query raises these.
  kSeveralRows = 4,  // A subquery that stands for one value has more than one row.
  kResultBound = 5,
  kJoinBound = 6,
  kUnfitText = 7,  // A cast cannot read a text, or a text function has an operand that it does not take.
};

inline constexpr std::array kMarksOfShares = {Mark::kOverflow, Mark::kDivisionByZero, Mark::kRepeatedKey};
inline constexpr std::array kMarks = {Mark::kOverflow,    Mark::kDivisionByZero, Mark::kRepeatedKey, Mark::kSeveralRows,
                                      Mark::kResultBound, Mark::kJoinBound,      Mark::kUnfitText};
// It holds the number of every mark.
inline constexpr Type kWideMarkType = Unsigned(3);

// Whether a job with this error ran to its end. The peer must not be able to tell it from one that succeeded.
bool IsCodeOfMark(Code code);

// Where such a mark comes from, and the edit to make, in words that follow the value's name.
std::string_view AdviceFor(Mark mark);
// Names the output and the edit to make. `place` is like "p.duet:7", if it is known.
Error MarkedOutput(Mark mark, std::string_view output, std::string_view place = "");

struct MarkOnOutput {
  std::size_t output;
  Mark mark;
};
// The same for an output of a computation. A query's speaks of its view, in the words of SQL.
Error MarkedOutput(const Signature& signature, MarkOnOutput marked, std::string_view place = "");
// In these, the signature is a computation's, with its ports for marks, and `outputs` has those that a party learns.
// The first output that failed. A share of a mark tells nothing.
std::optional<MarkOnOutput> FirstMarked(const Signature& signature, const Values& outputs);
// The program's own outputs, where each share has the share of its mark in its label. Throws if one of them failed.
Values WithoutMarks(const Signature& signature, Values outputs);

}  // namespace duet
