// How a block of correlations is made, where there is a choice, and how two sides come to the same choice. The daemon
// passes these values along, and sends them as bytes, without reading them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/correlations/keys.h"
#include "engine/correlations/ot_source.h"
#include "engine/correlations/triple_strategy.h"
#include "engine/ot/ferret.h"

namespace duet {

// MASCOT's products for each triple. Three give 64 bits of statistical security, and four give 128.
inline constexpr std::uint32_t kLeastTau = 3;
inline constexpr std::uint32_t kMostTau = 4;

// Where a generator can trade bytes for CPU time, this decides. The link has these numbers.
enum class LinkSpeed : std::uint8_t { kUsual = 0, kSlow = 1, kFast = 2 };

// The options leave no trace in the block, and both sides must be told the same ones.
struct GeneratorOptions {
  TripleStrategy strategy = TripleStrategy::kOneOfTwo;
  std::uint32_t tau = kLeastTau;
  OtSource ot = OtSource::kAlsz;
  FerretSize ferret = FerretSize::kSmall;
  bool extends_voles = false;  // Whether VOLEs are extended by LPN, where the source is Ferret.
  LinkSpeed link = LinkSpeed::kUsual;
  OtChecks checks = OtChecks::kOn;  // Only prices read this. A generator follows the checks of its keys.

  // 1-of-N OT has no check.
  constexpr bool UsesOneOfN(OtChecks under) const {
    return under == OtChecks::kOff && strategy != TripleStrategy::kOneOfTwo;
  }
};

// What one side's configuration asks of the generators.
struct GeneratorPreferences {
  std::optional<TripleStrategy> strategy;
  std::uint32_t tau = kLeastTau;  // The least tau that this side allows.
  OtSource ot = OtSource::kAuto;
  LinkSpeed link = LinkSpeed::kUsual;  // Only the two sides' agreement sets this.

  bool operator==(const GeneratorPreferences&) const = default;
};

// Both sides get the same preferences. `bits_per_second` is the link's speed, or zero if neither side has given it.
GeneratorPreferences AgreeOnGenerators(const GeneratorPreferences& ours, const GeneratorPreferences& theirs,
                                       std::uint64_t bits_per_second);
// The source of OTs may still be kAuto, which KindInfo::ForRefill or Demand::ResolvedOptions settles.
GeneratorOptions OptionsFrom(const GeneratorPreferences& agreed, OtChecks checks);

// On the link, preferences are three bytes: the strategy plus one or else zero, tau, and the source of OTs.
std::string EncodeGeneratorPreferences(const GeneratorPreferences& preferences);
// No bytes at all stand for the defaults. Throws PeerMisbehaved.
GeneratorPreferences DecodeGeneratorPreferences(std::string_view bytes);

// Options are those three bytes, and one that is twice the LinkSpeed, plus 1 for extends_voles. The rest follow from
// the kind of correlation and the keys.
std::string EncodeGeneratorOptions(const GeneratorOptions& options);
// Throws PeerMisbehaved.
GeneratorOptions DecodeGeneratorOptions(std::string_view bytes);
// The options that the leader has ordered for a refill under the keys of `domain`, or nothing if this side's
// preferences rule them out. Throws PeerMisbehaved if no leader could have ordered them.
std::optional<GeneratorOptions> AcceptRefillOptions(std::string_view ordered, KeyDomain domain,
                                                    const GeneratorPreferences& ours);

}  // namespace duet
