// Circuit PSI (Rindal and Schoppmann 2021) up to its equality test, with the OPRF of oprf.h. It is right against a
// semi-honest peer, and private against an altered one. docs/joins-security.md has the argument.
//
//   both               toss a seed
//   querier -> table   the OPRF's message for each bin of its cuckoo table
//   table -> querier   a band store that holds, for each key of the table and each of its bins,
//                      (the bin's tag, the key's payload ^ the bin's share) ^ F(bin, key)
//
// Keys have any width, the same on both sides, and may repeat.
#pragma once

#include <cstdint>
#include <span>

#include "engine/sets/key_groups.h"
#include "engine/sets/session.h"
#include "engine/values/clear_rows.h"

namespace duet {

// At least as many as the keys.
std::uint64_t BinsOf(const SetShape& shape);
std::uint32_t TagBitsOf(const SetShape& shape);
SetPrice PriceOfMatch(const SetShape& shape);

// A row for each bin. The two sides' tags are equal exactly where the bin's key is in the table, and there the payloads
// XOR to that of the table's first row with the key. An empty bin matches nothing.
struct MatchShares {
  SharedRows tags;
  SharedRows payloads;  // Null if they have no bits.
};

struct QuerierMatch {
  MatchShares shares;
  RowsInGroups rows;  // The groups are the bins.
};

QuerierMatch MatchAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys);
// `tags` may give this side's tags, each in whole words. They must be uniformly random, and unknown to the querier.
MatchShares MatchAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                         const ClearRows* payloads, std::span<const std::uint64_t> tags = {});

}  // namespace duet
