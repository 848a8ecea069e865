// The ways to cut a product into OTs (Siim 2016, §4.4), what each sends, and which one a link gets.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/correlations/ot_source.h"

namespace duet {

// The link has these numbers, so they never change.
enum class TripleStrategy : std::uint8_t {
  kOneOfTwo = 0,          // An OT for each bit of a factor, in each direction.
  kOneOfPowerOfTwo = 1,   // An OT for each digit of L bits, in each direction.
  kOneOfPowerOfFour = 2,  // An OT for each digit of both factors at once, in one direction.
};
inline constexpr unsigned kTripleStrategies = 3;

// "1-of-2", "1-of-2^L" or "1-of-4^L".
std::string_view StrategyName(TripleStrategy strategy);
// Returns nothing for "auto". Throws BadInput for a name that is no strategy's.
std::optional<TripleStrategy> ParseStrategy(std::string_view name);

// What one side's configuration says.
struct TriplePreference {
  std::optional<TripleStrategy> named;
  std::uint64_t bits_per_second = 0;  // Zero if it is not given.
};
// Both sides get the same strategy.
TripleStrategy AgreeOnStrategy(const TriplePreference& ours, const TriplePreference& theirs, OtSource agreed);

// The digits that share one size of OT.
struct DigitGroup {
  unsigned digit_bits;
  unsigned choice_bits;
  std::vector<unsigned> shifts;  // The place of each digit.
};

// The cut of `width` bits into digits that sends least, found by search.
std::vector<DigitGroup> SplitIntoDigits(unsigned width, TripleStrategy strategy);
// The bits that the sender sends for one run of all the digits.
std::uint64_t CorrectionBits(unsigned width, const std::vector<DigitGroup>& groups);

}  // namespace duet
