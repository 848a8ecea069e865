// The sizes of the tables, labels and tags, from the chances of failure that docs/joins-security.md derives. They use
// integers alone, so that any two machines agree on them.
#pragma once

#include <cstdint>

#include "engine/sets/band.h"
#include "engine/sets/session.h"
#include "engine/values/clear_rows.h"

namespace duet {

// Enough that the keys fail to fit with a chance of less than 2^-failure_bits.
std::uint32_t CuckooBinsFor(std::uint64_t keys, std::uint32_t failure_bits);
BandLayout BandLayoutFor(std::uint64_t entries, std::uint32_t failure_bits);

struct BinParameters {
  std::uint32_t bins;
  std::uint32_t label_words;  // 1 or 2, and as many VOLEs for each bin.
  std::uint32_t tag_bits;

  std::uint64_t voles() const { return std::uint64_t{bins} * label_words; }
};

// These throw for a shape that is out of range.
BinParameters ParametersOfMatch(const SetShape& shape);
BandLayout LayoutOfMatch(const SetShape& shape);
BinParameters ParametersOfIntersection(const SetShape& shape);
BandLayout LayoutOfCheckedIntersection(const SetShape& shape);

// Throws unless there are that many.
void RequireRows(const ClearRows& rows, std::uint64_t count);

}  // namespace duet
