// A plain intersection lets an altered querier ask about more keys than it declared. It is planned only where those
// answers stay within the bounds that the table's owner has set.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "engine/ir/computation.h"

namespace duet {

struct QuerierBounds {
  std::optional<std::uint64_t> rows;             // Of any of its arrays.
  std::map<std::size_t, std::uint64_t> lengths;  // By the index of the length.
  std::optional<std::uint64_t> bits;             // That it learns from the job.
};

// By the querier's party.
using AnswerBounds = std::array<QuerierBounds, 2>;

inline AnswerBounds NoExtraAnswers() { return {QuerierBounds{.rows = 0}, QuerierBounds{.rows = 0}}; }

// Whether the querier's keys in that lookup of the source could have `extra` more rows. `earlier` is how many extra
// answers the job's other lookups give it.
bool AdmitsExtraAnswers(const AnswerBounds& bounds, const Computation& source, NodeId lookup, Party querier,
                        std::uint64_t extra, std::uint64_t earlier = 0);

// The rows of the party's keys in the plain intersections of a plan's computation.
std::uint64_t DeclaredKeys(const Computation& planned, Party querier);

}  // namespace duet
