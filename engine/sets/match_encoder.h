// The table's side of a match (match.h), from the coin toss on. Several threads encode the segments of a burst.
#pragma once

#include "engine/sets/match_store.h"

namespace duet {

// As MatchAsTable takes them.
struct TableOfMatch {
  const ClearRows& keys;
  const ClearRows* payloads;
  std::span<const std::uint64_t> tags;
};

// Receives the OPRF's message, sends the store, and returns this side's shares.
MatchShares SendStore(const SetSession& session, const KeyHash& hash, const MatchStore& store,
                      const TableOfMatch& table);

// The most that the threads after the first hold.
std::uint64_t BytesOfMoreEncoders(const MatchStore& store);

}  // namespace duet
