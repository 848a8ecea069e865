#include "engine/sets/parameters.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "engine/base/errors.h"
#include "engine/sets/key_hash.h"

namespace duet {
namespace {

// The parts of a shape's chance of failure. A figure in bits is a share of 2 to the minus that. Labels and tags divide
// their sixteenths between them, and coincidences among 128-bit values take the last 1/32.
constexpr std::uint32_t kCuckooShareBits = 5;
constexpr std::uint32_t kBandShareBits = 4;
constexpr std::uint32_t kMatchSixteenths = 14;
constexpr std::uint32_t kIntersectionSixteenths = 15;

// A segment of so many entries is solved within a core's second cache.
constexpr std::uint64_t kEntriesPerSegment = 1 << 14;

std::uint32_t BitsToCount(std::uint64_t count) { return std::bit_width(count - 1); }

void RequireShape(const SetShape& shape) {
  if (shape.keys == 0 || shape.table_rows == 0 || shape.payload_bits > kMaxIntegerBits)
    throw InternalError("sets of keys were given no rows, or too wide a payload");
  if (const std::uint64_t rows = std::max(shape.keys, shape.table_rows); rows > kMaxSetRows)
    throw LimitPassed("matching takes at most {} rows from each side, and one side has {}", kMaxSetRows, rows);
  if (shape.statistical_bits > kMaxSetStatisticalBits) {
    throw LimitPassed("matching gives at most {} bits of statistical security, and the job needs {}",
                      kMaxSetStatisticalBits, shape.statistical_bits);
  }
}

// How many pairs of the table's keys are expected to have a bin in common, at most.
std::uint64_t PairsInOneBin(std::uint64_t rows, std::uint64_t bins) {
  const std::uint64_t pairs = rows * (rows - 1) / 2;
  return std::min(pairs, DivideRoundingUp(pairs * kBinsPerKey * kBinsPerKey, bins));
}

struct Comparisons {
  std::uint64_t of_labels;  // How many pairs must differ.
  std::uint64_t of_tags;
  std::uint32_t sixteenths;  // The share of the two together.
};

// Labels have one word if that leaves a sixteenth, and tags are as short as what is left allows. The chances here are
// in units of 2^-64 of the shape's whole.
BinParameters ParametersFor(const SetShape& shape, std::uint32_t bins, const Comparisons& comparisons) {
  constexpr __uint128_t kSixteenth = __uint128_t{1} << 60;
  const __uint128_t of_one_word = __uint128_t{comparisons.of_labels} << shape.statistical_bits;
  const bool is_one_word = of_one_word <= (comparisons.sixteenths - 1) * kSixteenth;
  const __uint128_t left = comparisons.sixteenths * kSixteenth - (is_one_word ? of_one_word : (of_one_word >> 64) + 1);
  const std::uint64_t values = (__uint128_t{comparisons.of_tags} << 64) / left + 1;
  return {.bins = bins, .label_words = is_one_word ? 1U : 2U, .tag_bits = shape.statistical_bits + BitsToCount(values)};
}

std::uint32_t BinsOfShape(const SetShape& shape) {
  RequireShape(shape);
  return CuckooBinsFor(shape.keys, shape.statistical_bits + kCuckooShareBits);
}

}  // namespace

// A large table fails when most of its keys crowd together, and a small one when four keys have the same three bins.
std::uint32_t CuckooBinsFor(std::uint64_t keys, std::uint32_t failure_bits) {
  constexpr std::uint32_t kSmall = 1 << 15;
  if (keys <= kBinsPerKey) return kBinsPerKey;
  const __uint128_t few = std::min<std::uint64_t>(keys, kSmall);
  const __uint128_t quartets = few * (few - 1) * (few - 2) * (few - 3) / 24;
  const auto sizes = std::views::iota(kBinsPerKey, kSmall);
  const std::uint32_t for_quartets = *std::ranges::partition_point(sizes, [&](std::uint64_t bins) {
    const __uint128_t triples = bins * (bins - 1) * (bins - 2) / 6;
    return triples * triples * triples < quartets << (failure_bits + 1);
  });
  return std::max<std::uint64_t>(for_quartets, DivideRoundingUp(13 * keys, 10) + failure_bits);
}

BandLayout BandLayoutFor(std::uint64_t entries, std::uint32_t failure_bits) {
  if (entries + failure_bits <= kBlockBits)
    return {.segments = 1, .starts = 1, .width = static_cast<std::uint32_t>(entries + failure_bits)};
  // What one band's width must pay for: the chance, the number of starts, and the sum over a stretch's lengths.
  const std::uint64_t bits = failure_bits + BitsToCount(entries) + 12;
  const std::uint64_t starts_per_million = 1'000'000 + 2'730 * bits + 6 * bits * bits;
  const std::uint64_t segments = DivideRoundingUp(entries, kEntriesPerSegment);
  return {.segments = static_cast<std::uint32_t>(segments),
          .starts = static_cast<std::uint32_t>(DivideRoundingUp(entries * starts_per_million, segments * 1'000'000)),
          .width = kBlockBits};
}

BinParameters ParametersOfMatch(const SetShape& shape) {
  const std::uint32_t bins = BinsOfShape(shape);
  return ParametersFor(
      shape, bins,
      {.of_labels = PairsInOneBin(shape.table_rows, bins), .of_tags = bins, .sixteenths = kMatchSixteenths});
}

BandLayout LayoutOfMatch(const SetShape& shape) {
  RequireShape(shape);
  return BandLayoutFor(kBinsPerKey * shape.table_rows, shape.statistical_bits + kBandShareBits);
}

// Here it also matters that the querier's key in a bin may have the label of one of the table's.
BinParameters ParametersOfIntersection(const SetShape& shape) {
  const std::uint32_t bins = BinsOfShape(shape);
  const std::uint64_t entries = kBinsPerKey * shape.table_rows;
  return ParametersFor(shape, bins,
                       {.of_labels = PairsInOneBin(shape.table_rows, bins) + entries,
                        .of_tags = shape.keys * entries,
                        .sixteenths = kIntersectionSixteenths});
}

BandLayout LayoutOfCheckedIntersection(const SetShape& shape) {
  RequireShape(shape);
  return BandLayoutFor(shape.keys, shape.statistical_bits + 1);
}

void RequireRows(const ClearRows& rows, std::uint64_t count) {
  if (rows.rows() != count) throw InternalError("a set has {} rows, and its shape has {}", rows.rows(), count);
}

}  // namespace duet
