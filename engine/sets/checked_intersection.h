// Set intersection whose result goes to the querier alone (Raghuraman and Rindal 2022). Malicious, except that a
// cheating querier can ask about more keys than it has rows (Han, Kim, Lee, Son 2024). docs/joins-security.md has the
// argument.
//
//   both               toss a seed
//   querier -> table   a band store that gives each of its keys' labels, as the factors of checked VOLEs
//   both               toss a salt
//   table -> querier   a tag of 128 bits for each of its keys, sorted
//
// Unlike the paper's, a label has 384 bits, in three parts with a store each, and the store is that of band.h.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/sets/session.h"
#include "engine/values/clear_rows.h"

namespace duet {

// Its VOLEs are of the checked kinds.
SetPrice PriceOfCheckedIntersection(const SetShape& shape);
// How many keys a cheating querier can ask about, however long it searches.
std::uint64_t AnswersOfCheckedIntersection(const SetShape& shape);

// One bool for each of its rows.
SharedRows CheckedIntersectAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys);
// `releasing` is called before anything from which the querier can learn a result. It may throw.
void CheckedIntersectAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                             const std::function<void()>& releasing);

}  // namespace duet
