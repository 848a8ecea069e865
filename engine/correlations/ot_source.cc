#include "engine/correlations/ot_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr auto kSourceNames = std::to_array<std::string_view>({"auto", "alsz", "softspoken", "ferret"});

// With fewer tiles than these, SoftSpokenOT's trees and Ferret's start cost more bytes than they save.
constexpr std::uint64_t kLeastTilesForSoftSpoken = 3;
constexpr std::uint64_t kLeastTilesForFerret = 2048;

}  // namespace

std::string_view OtSourceName(OtSource source) { return kSourceNames.at(static_cast<std::size_t>(source)); }

std::span<const std::string_view> OtSourceNames() { return std::span(kSourceNames).subspan(1); }

OtSource ParseOtSource(std::string_view name) {
  const auto* found = std::ranges::find(kSourceNames, name);
  if (found == kSourceNames.end())
    throw BadInput("'{}' is not a source of OTs; they are {}", Printable(name), fmt::join(kSourceNames, ", "));
  return static_cast<OtSource>(found - kSourceNames.begin());
}

OtSource OtSourceOnWire(std::uint32_t number) {
  if (number >= kSourceNames.size()) throw PeerMisbehaved("the peer named an unknown source of OTs");
  return static_cast<OtSource>(number);
}

OtSource AgreeOnOtSource(OtSource ours, OtSource theirs) {
  return ours == OtSource::kAuto || theirs == OtSource::kAuto ? std::max(ours, theirs) : std::min(ours, theirs);
}

OtSource SourceForShortfall(OtSource agreed, std::uint64_t tiles) {
  if (agreed != OtSource::kAuto) return agreed;
  if (tiles >= kLeastTilesForFerret) return OtSource::kFerret;
  return tiles >= kLeastTilesForSoftSpoken ? OtSource::kSoftSpoken : OtSource::kAlsz;
}

}  // namespace duet
