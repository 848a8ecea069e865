// How a block of correlations is made, where there is a choice. It leaves no trace in the block, and both sides must be
// told the same.
#pragma once

#include <cstdint>

#include "engine/correlations/keys.h"
#include "engine/correlations/ot_source.h"
#include "engine/correlations/triple_strategy.h"
#include "engine/ot/ferret.h"

namespace duet {

// MASCOT's products for each triple. Three give 64 bits of statistical security, and four give 128.
inline constexpr std::uint32_t kLeastTau = 3;
inline constexpr std::uint32_t kMostTau = 4;

struct GeneratorOptions {
  TripleStrategy strategy = TripleStrategy::kOneOfTwo;
  std::uint32_t tau = kLeastTau;
  OtSource ot = OtSource::kAlsz;
  FerretSize ferret = FerretSize::kSmall;
  OtChecks checks = OtChecks::kOn;  // For prices. A generator asks its keys.

  // 1-of-N OT has no check.
  constexpr bool UsesOneOfN(OtChecks under) const {
    return under == OtChecks::kOff && strategy != TripleStrategy::kOneOfTwo;
  }
};

}  // namespace duet
