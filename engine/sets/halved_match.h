// A match with the first level of its equality test, which is half of that test's AND gates, at half their traffic.
//
// An AND gate of GMW has each side send its shares of the operands, under the factors of a triple. The table's owner is
// free to choose its tags, so it takes the factors themselves for them. Its message would then be all zeros, and is not
// sent.
//
//   both               take a triple for each pair of a tag's bits, and run match.h
//   querier -> table   its tags, inverted, under its own factors
//
// The results are those of match.h, with one bit of the tags for each pair.
#pragma once

#include "engine/sets/match.h"

namespace duet {

std::uint32_t HalvedTagBitsOf(const SetShape& shape);
SetPrice PriceOfHalvedMatch(const SetShape& shape);

QuerierMatch HalvedMatchAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys);
MatchShares HalvedMatchAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                               const ClearRows* payloads);

}  // namespace duet
