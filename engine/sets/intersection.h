// Set intersection whose result goes to the querier alone, on the OPRF of oprf.h. It is right against a semi-honest
// peer, and private against an altered one. docs/joins-security.md has the argument.
//
//   both               toss a seed
//   querier -> table   the OPRF's message for each bin of its cuckoo table
//   table -> querier   F(bin, key) for each key of the table and each of its bins, cut short and sorted
#pragma once

#include <cstdint>
#include <functional>

#include "engine/sets/session.h"
#include "engine/values/clear_rows.h"

namespace duet {

SetPrice PriceOfIntersection(const SetShape& shape);
// How many keys an altered querier can ask about: one for each bin.
std::uint64_t AnswersOfIntersection(const SetShape& shape);

// One bool for each of its rows.
SharedRows IntersectAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys);
// `releasing` is called before anything from which the querier can learn a result. It may throw.
void IntersectAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                      const std::function<void()>& releasing);

}  // namespace duet
