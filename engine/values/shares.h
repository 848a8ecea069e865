// Values that are split between the two daemons by an outsider, or for one (Siim 2016, §2.2.2 and §5.2). The two halves
// of a value of N bits add up to it modulo 2^N, and each alone is uniform.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "engine/crypto/hash.h"
#include "engine/values/column.h"

namespace duet {

inline constexpr std::string_view kMarkedTagPrefix = "marked";

std::array<Column, 2> SplitIntoShares(const Column& value);
// Throws BadInput unless they are the two halves of one sharing, and the error of its mark if the value has one.
Column JoinShares(const Column& first, const Column& second, std::string_view name = "value");
// Row by row, modulo 2^width.
void AddShare(const Column& share, Column& total);

ShareLabel LabelOf(const Digest& digest, std::size_t half);
// Adds a share of the value's mark, and starts the tag with kMarkedTagPrefix. So a share whose mark was dropped on its
// way is recognised, and the tags that two sides compare tell whether both have a mark.
ShareLabel WithMark(ShareLabel label, std::uint8_t mark);
// From 32 hex digits, a half and any mark. Throws BadInput, also if the mark was dropped.
ShareLabel ParseLabel(std::string_view tag, std::uint64_t half, std::optional<std::uint64_t> mark);
// For the rows of `before` and then those of `next`. The holder of the other halves of both gets the same tag.
ShareLabel Concatenated(const Column& before, const ShareLabel& next);

}  // namespace duet
