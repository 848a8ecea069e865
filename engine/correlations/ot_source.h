// Where correlated OTs come from, and which source two peers and a piece of work get.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace duet {

// The sources with fewer assumptions come first. The link has these numbers, so they never change.
enum class OtSource : std::uint8_t { kAuto = 0, kAlsz = 1, kSoftSpoken = 2, kFerret = 3 };

std::string_view OtSourceName(OtSource source);
// The names of the sources, without "auto".
std::span<const std::string_view> OtSourceNames();
// Throws BadInput for a name that is no source's.
OtSource ParseOtSource(std::string_view name);
// Throws PeerMisbehaved for a number that is no source's.
OtSource OtSourceOnWire(std::uint32_t number);

// Both sides get the same source. It never has Ferret's assumption if one side has named a source without it.
OtSource AgreeOnOtSource(OtSource ours, OtSource theirs);
constexpr bool AllowsFerret(OtSource source) { return source == OtSource::kAuto || source == OtSource::kFerret; }

// Neither of these two functions gives kAuto.
constexpr OtSource SourceForRefills(OtSource agreed) { return AllowsFerret(agreed) ? OtSource::kFerret : agreed; }
OtSource SourceForShortfall(OtSource agreed, std::uint64_t tiles);

}  // namespace duet
