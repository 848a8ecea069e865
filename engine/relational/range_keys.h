// A join on a range of constant width, as a join on equal keys. Each left row is copied for the values in its range.
// A wide range is covered by aligned blocks of values, with single values at its ends, and each right row then has a
// second copy for its block. So a range of 30 days takes 10 keys.
#pragma once

#include <optional>

#include "engine/relational/query.h"

namespace duet::relational {

// The right value, less the left one, lies from `low` to `high`. Both are integers or dates.
struct ConstantRange {
  Expression left;
  Expression right;
  mpz_class low;
  mpz_class high;
};

// Nothing unless the conditions together say just that.
std::optional<ConstantRange> RangeOf(const Expressions& conditions, const ColumnSet& right_columns);

// A right row is in a left row's range just if one pair of their copies has equal keys, and no more pairs than one do.
struct RangeKeys {
  Copies left_copies;
  Copies right_copies;
  Expressions left;
  Expressions right;
};

// Nothing if the copies would be too many.
std::optional<RangeKeys> KeysOf(const ConstantRange& range, std::uint64_t left_rows, std::uint64_t right_rows,
                                Query& query);

}  // namespace duet::relational
