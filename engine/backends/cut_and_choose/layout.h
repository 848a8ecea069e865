// How many copies there are, and the sizes of a copy's parts.
#pragma once

#include <cstdint>

#include "engine/backends/yao/scheme.h"
#include "engine/runtime/backend.h"

namespace duet {

struct Odds {
  Security security;
  std::uint32_t copies;
  std::uint32_t opened;
  // Each so many of the evaluator's bits are encoded with so many random ones.
  std::uint32_t data_bits;
  std::uint32_t spare_bits;

  std::uint32_t evaluated() const { return copies - opened; }
};

// A garbler that cheats is caught with a chance of at least (1 - 1/16)(1 - 1/8).
inline constexpr Odds kCovertOdds = {Security::kCovert, 16, 15, 1, 3};
// It wins the majority with a chance of 2^-40.3.
inline constexpr Odds kMaliciousOdds = {Security::kMalicious, 123, 74, 80, 240};

// The garbler's outputs are authenticated in words of this many bits.
inline constexpr std::uint64_t kMacWordBits = 64;

struct Layout {
  Layout(const Plan& planned, const Odds& chosen, const Scheme& garbling);

  // The garbler's input is 128 bits that hide its hash. If it has outputs, the tag's pad, a MAC key for each word of
  // them, and their pad follow. Its own bits come last.
  static constexpr std::uint64_t kTagPadAt = kBlockBits;
  std::uint64_t mac_keys_at() const { return kTagPadAt + tag_bits(); }
  std::uint64_t pad_at() const { return mac_keys_at() + mac_words() * kMacWordBits; }
  std::uint64_t own_bits_at() const { return pad_at() + garblers_outputs; }
  std::uint64_t garblers_bits() const { return own_bits_at() + plan.FedBits(OwnerOf(garbler)); }

  std::uint64_t evaluators_bits() const { return plan.FedBits(OwnerOf(Other(garbler))); }
  std::uint64_t encoded_bits() const {
    return evaluators_bits() + DivideRoundingUp(evaluators_bits(), odds.data_bits) * odds.spare_bits;
  }

  // A copy's results are the evaluator's outputs, and then what goes back: the tag, and the garbler's padded outputs.
  std::uint64_t mac_words() const { return DivideRoundingUp(garblers_outputs, kMacWordBits); }
  std::uint64_t tag_bits() const { return garblers_outputs > 0 ? kBlockBits : 0; }
  std::uint64_t returned_bits() const { return tag_bits() + garblers_outputs; }
  std::uint64_t result_bits() const { return evaluators_outputs + returned_bits(); }

  std::uint64_t and_gates() const;
  // The bytes that are sent while a copy is garbled unseen: one for each so many bytes of its tables, and one at its
  // end.
  static constexpr std::uint64_t kTableBytesPerPulse = 64 * kMiB;
  std::uint64_t pulses() const { return 1 + and_gates() * scheme.table_bytes() / kTableBytesPerPulse; }

  const Plan& plan;
  const Odds& odds;
  const Scheme& scheme;
  Party garbler;
  std::uint64_t garblers_outputs;
  std::uint64_t evaluators_outputs;
};

}  // namespace duet
