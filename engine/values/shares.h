// Values that are split between the two daemons by an outsider, or for one (Siim 2016, §2.2.2 and §5.2). The two halves
// of a value of N bits add up to it modulo 2^N, and each alone is uniform.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "engine/crypto/hash.h"
#include "engine/values/column.h"

namespace duet {

std::array<Column, 2> SplitIntoShares(const Column& value);
// Throws BadInput unless they are the two halves of one sharing.
Column JoinShares(const Column& first, const Column& second);
// Row by row, modulo 2^width.
void AddShare(const Column& share, Column& total);

ShareLabel LabelOf(const Digest& digest, std::size_t half);
// From 32 hex digits and a half. Throws BadInput.
ShareLabel ParseLabel(std::string_view tag, std::uint64_t half);
// For the rows of `before` and then those of `next`. The holder of the other halves of both gets the same tag.
ShareLabel Concatenated(const Column& before, const ShareLabel& next);

}  // namespace duet
