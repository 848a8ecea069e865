// The cuckoo table and the band store fail no more often than the bounds of docs/joins-security.md say, and those
// bounds give the statistical security that a shape asks for.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <set>

#include "engine/base/text.h"
#include "engine/sets/cuckoo.h"
#include "engine/sets/match_store.h"
#include "tests/support/errors.h"
#include "tests/support/sets.h"

namespace duet {
namespace {

double LogOfFactorial(double n) {
  int sign = 0;
  return lgamma_r(n + 1, &sign);
}

double LogOfChoices(double n, double k) { return LogOfFactorial(n) - LogOfFactorial(k) - LogOfFactorial(n - k); }

// The chance that some k keys have only k - 1 bins, each of them at least twice. For many keys the terms change slowly,
// and the greater of two that lie close together stands for those between them.
double CuckooBound(std::uint64_t keys, double bins) {
  const auto term = [&](double k) {
    constexpr double kSaddle = 2.149;
    const double within = k * std::log((k - 1) * (k - 2) * (k - 3));
    const double twice =
        LogOfFactorial(3 * k) + (k - 1) * std::log(std::expm1(kSaddle) - kSaddle) - 3 * k * std::log(kSaddle);
    return std::exp(LogOfChoices(keys, k) + LogOfChoices(bins, k - 1) + std::min(within, twice) -
                    k * std::log(bins * (bins - 1) * (bins - 2)));
  };
  double sum = 0;
  for (std::uint64_t k = 4, step = 1; k <= keys; k += step) {
    step = 1 + k / 500;
    sum += step == 1 ? term(k) : step * std::max(term(k), term(std::min(keys, k + step - 1)));
  }
  return sum;
}

// The chance that the bands within some stretch of cells are dependent, by Chernoff's bound at the best exponent.
double BandBound(const BandLayout& layout, double entries) {
  if (layout.starts == 1) return std::exp2(entries - layout.width);
  const double starts = 1.0 * layout.segments * layout.starts;
  double best = 1;
  for (int step = 1; step <= 500; ++step) {
    const double theta = std::numbers::ln2 * step / 500;
    const double ratio = std::exp(entries / starts * std::expm1(theta) - theta);
    if (ratio < 1) best = std::min(best, starts * std::exp(-theta * (layout.width - 1)) * ratio / (1 - ratio));
  }
  return best;
}

std::uint64_t TableTrials() {
  const char* soak = secure_getenv("DUET_TABLE_TRIALS");
  return ParseUnsigned(soak != nullptr ? soak : "").value_or(2000);
}

// Allows five deviations.
void ExpectRateUnder(double failures, double trials, double bound) {
  EXPECT_LE(failures, trials * bound + 5 * std::sqrt(trials * bound) + 1);
}

struct HashedKeys {
  HashedKeys(std::size_t keys, std::uint32_t bin_count, std::uint64_t seed)
      : hash({seed, keys}), fingerprints(keys), bins(keys) {
    hash.Fingerprints(ClearRows::Numbers(keys), 0, fingerprints);
    hash.Bins(fingerprints, bin_count, bins);
  }

  KeyHash hash;
  std::vector<Block> fingerprints;
  std::vector<KeyBins> bins;
};

bool FitsTable(const HashedKeys& keys, CuckooTable& table) {
  return std::ranges::all_of(keys.bins, [&](const KeyBins& bins) { return table.Insert(bins); });
}

TEST(TableFailures, CuckooTablesFailUnderTheirCurve) {
  const std::uint64_t trials = 5 * TableTrials();
  for (const auto& [keys, bins] : {std::pair{4, 4}, {4, 5}, {6, 7}, {8, 10}, {16, 21}, {40, 55}, {128, 170}}) {
    double failures = 0;
    for (std::uint64_t seed = 0; seed < trials; ++seed) {
      CuckooTable table(bins);
      failures += FitsTable(HashedKeys(keys, bins, seed), table) ? 0 : 1;
    }
    const double bound = CuckooBound(keys, bins);
    fmt::print("{} keys in {} bins: {:.2g} measured, {:.2g} bound\n", keys, bins, failures / trials, bound);
    EXPECT_LT(bound, 1);
    ExpectRateUnder(failures, trials, bound);
    EXPECT_TRUE(keys > 16 || failures > 0);
  }
}

// By Hall's theorem, which tries every subset.
TEST(TableFailures, ACuckooTableFailsOnlyIfNoPlacingExists) {
  constexpr std::uint32_t kKeys = 9;
  std::array<int, 2> outcomes{};
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const HashedKeys keys(kKeys, kKeys, seed);
    std::vector<std::uint32_t> reached = {0};
    bool exists = true;
    for (std::uint32_t subset = 1; subset < 1U << kKeys; ++subset) {
      const KeyBins& bins = keys.bins[std::countr_zero(subset)];
      reached.push_back(reached[subset & (subset - 1)] | 1U << bins[0] | 1U << bins[1] | 1U << bins[2]);
      exists = exists && std::popcount(reached.back()) >= std::popcount(subset);
    }
    CuckooTable table(kKeys);
    ASSERT_EQ(FitsTable(keys, table), exists);
    ++outcomes.at(exists ? 1 : 0);
    const SecretArray<std::uint32_t> placed = table.KeysByBin();
    for (std::uint32_t bin = 0; exists && bin < kKeys; ++bin)
      EXPECT_THAT(keys.bins.at(placed[bin]), testing::Contains(bin));
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(20)));
}

TEST(TableFailures, EveryThreeDistinctBinsAreAsLikely) {
  std::map<KeyBins, int> seen;
  for (const KeyBins& bins : HashedKeys(60'000, 5, 1).bins) ++seen[bins];
  EXPECT_EQ(seen.size(), 5U * 4 * 3);
  for (const auto& [bins, times] : seen) {
    EXPECT_EQ(std::set(bins.begin(), bins.end()).size(), 3U);
    EXPECT_NEAR(times, 1000, 150);
  }
}

// With the starts that a match gives its entries, which follow their bins.
double BandFailureRate(const SetShape& shape, const BandLayout& layout, std::uint64_t trials) {
  const MatchStore store(shape);
  BandSolver solver(layout);
  std::vector<std::uint32_t> starts(kBinsPerKey * shape.table_rows);
  std::vector<Block> bands(starts.size());
  double failures = 0;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    const HashedKeys keys(shape.table_rows, store.parameters().bins, seed);
    for (std::size_t entry = 0; entry < starts.size(); ++entry) {
      const Block& fingerprint = keys.fingerprints[entry / kBinsPerKey];
      const std::uint32_t bin = keys.bins[entry / kBinsPerKey][entry % kBinsPerKey];
      starts[entry] = layout.StartAt(store.PositionOf(bin, fingerprint));
      bands[entry] = {fingerprint.low ^ bin, fingerprint.high};
    }
    keys.hash.ToBands(bands, layout.width);
    failures += solver.Eliminate(starts, bands.data()) ? 0 : 1;
  }
  fmt::print("{} entries in {} bins, {} starts, width {}: {:.2g} measured, {:.2g} bound\n", starts.size(),
             store.parameters().bins, layout.starts, layout.width, failures / trials, BandBound(layout, starts.size()));
  ExpectRateUnder(failures, trials, BandBound(layout, starts.size()));
  return failures / trials;
}

TEST(TableFailures, NarrowBandsFailUnderTheirCurve) {
  EXPECT_GT(BandFailureRate({1, 10}, {.segments = 1, .starts = 1, .width = 34}, TableTrials()), 0.03);
  for (const std::uint64_t keys : {1, 100}) {
    for (const std::uint32_t width : {14, 17}) {
      const BandLayout sparse{.segments = 1, .starts = 600, .width = width};
      EXPECT_LT(BandBound(sparse, 300), 0.5);
      EXPECT_GT(BandFailureRate({keys, 100}, sparse, TableTrials()), 0);
    }
  }
}

// At the real load the bound is loose for narrow bands, so this also extends the measured line to the real width.
TEST(TableFailures, TheLineOfNarrowBandsPassesUnderTheBoundOfWideOnes) {
  const SetShape shape{.keys = 300, .table_rows = 300};
  const auto rate_at = [&](std::uint32_t width) {
    BandLayout layout = LayoutOfMatch(shape);
    layout.width = width;
    return std::log2(BandFailureRate(shape, layout, TableTrials()));
  };
  const double narrow = rate_at(18);
  const double wider = rate_at(24);
  ASSERT_TRUE(std::isfinite(wider));
  EXPECT_LT(wider + (wider - narrow) / 6 * (128 - 24), std::log2(BandBound(LayoutOfMatch(shape), 900)));
}

TEST(TableFailures, AFailedTableEndsTheJobWithNoSecondSeed) {
  const SetShape shape{.keys = 2, .table_rows = 2, .statistical_bits = 0};
  const ClearRows keys = RowsOfNumbers({1, 2}, 8);
  const auto failure = IsError("INTERNAL", "did not fit their hash table");
  std::string error = "no error";
  for (int trial = 0; trial < 2000 && error == "no error"; ++trial) {
    SetRun run;
    error = ErrorOf([&] { run.Match(shape, keys, keys, nullptr); });
    EXPECT_EQ(run.taps[1].sent.size(), error == "no error" ? PriceOfMatch(shape).from_table : Commitments::kTossBytes);
  }
  EXPECT_THAT(error, failure);
  const HashedKeys four(4, 3, 0);
  EXPECT_THAT(ErrorOf([&] { PlaceInBins(four.fingerprints, four.hash, 3, [] {}); }), failure);
}

std::vector<std::uint64_t> SizesOfSets() {
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t size = 1; size < kMaxSetRows; size += 1 + size / 5) sizes.push_back(size);
  for (std::uint64_t size = 32; size <= kMaxSetRows; size *= 2) sizes.insert(sizes.end(), {size / 3, size});
  return sizes;
}

// What is common to the protocols: two fingerprints, or two bands' inputs, that are equal by chance. The CBC-MAC of the
// widest keys collides less than 50 times as often as a random function.
double CoincidenceBound(double keys, double rows) {
  return (50 * std::pow(keys + rows, 2) + std::pow(3 * rows + 1.4 * keys, 2)) / 2 * std::exp2(-128);
}

TEST(SetParameters, AllWaysToFailAddUpToLessThanTheShapeAllows) {
  const std::vector<std::uint64_t> sizes = SizesOfSets();
  for (const std::uint32_t bits : {40U, 41U, 47U, 60U, kMaxSetStatisticalBits}) {
    std::map<std::uint64_t, double> stores;
    for (const std::uint64_t rows : sizes) stores[rows] = BandBound(LayoutOfMatch({1, rows, 0, bits}), 3.0 * rows);
    for (const std::uint64_t keys : sizes) {
      const double bins = BinsOf({keys, 1, 0, bits});
      const double cuckoo = CuckooBound(keys, bins);
      const double checked = BandBound(LayoutOfCheckedIntersection({keys, 1, 0, bits}), keys);
      ASSERT_GE(bins, keys);
      for (const std::uint64_t rows : sizes) {
        const BinParameters match = ParametersOfMatch({keys, rows, 0, bits});
        const BinParameters plain = ParametersOfIntersection({keys, rows, 0, bits});
        const double pairs = rows * (rows - 1) / 2.0 * std::min(1.0, 9 / bins);
        const double rest = CoincidenceBound(keys, rows);
        const std::array sums = {
            rest + cuckoo + stores[rows] + std::ldexp(pairs, -64 * static_cast<int>(match.label_words)) +
                bins * std::exp2(-1.0 * match.tag_bits),
            rest + cuckoo + std::ldexp(pairs + 3.0 * rows, -64 * static_cast<int>(plain.label_words)) +
                3.0 * rows * keys * std::exp2(-1.0 * plain.tag_bits),
            rest + checked + 2.0 * rows * keys * std::exp2(-128)};
        ASSERT_LT(std::ranges::max(sums), std::exp2(-1.0 * bits)) << keys << " keys, " << rows << " rows, " << bits;
        ASSERT_EQ(plain.bins, bins);
        ASSERT_LE(plain.tag_bits, kBlockBits);
      }
    }
  }
}

TEST(SetParameters, TheyAreThoseOfTheManual) {
  const auto of = [](std::uint64_t rows) {
    const BinParameters parameters = ParametersOfMatch({rows, rows});
    return std::array{parameters.bins, 64 * parameters.label_words, parameters.tag_bits};
  };
  EXPECT_THAT(of(1), testing::ElementsAre(3, 64, 42));
  EXPECT_THAT(of(1000), testing::ElementsAre(1345, 64, 51));
  EXPECT_THAT(of(1'000'000), testing::ElementsAre(1'300'045, 64, 61));
  EXPECT_THAT(of(10'000'000), testing::ElementsAre(13'000'045, 128, 64));
}

TEST(SetParameters, NoStoreHoldsMoreLabelsThanTheAnswersAllow) {
  for (const std::uint64_t keys : SizesOfSets()) {
    const double too_many = AnswersOfCheckedIntersection({keys, 1}) + 1;
    const double store_bits = 64.0 * PriceOfCheckedIntersection({keys, 1}).voles;
    const double set_bits = 128 * too_many - LogOfFactorial(too_many) / std::numbers::ln2;
    EXPECT_LT(store_bits + set_bits - 384 * too_many, -128) << keys;
  }
  EXPECT_LT(AnswersOfCheckedIntersection({1'000'000, 1}), 1'750'000U);
}

TEST(BandKernels, EachAgreesWithThePortableOne) {
  const BandKernel& portable = BandKernels().front();
  for (const BandKernel& kernel : BandKernels()) {
    for (const std::size_t count : {1, 7, 8, 9, 127, 128, 301}) {
      std::vector<Block> rows(count);
      std::vector<std::uint64_t> cells(count + kBlockBits);
      std::vector<std::uint32_t> starts(count);
      for (const MutableBytes bytes : {AsMutableBytes(rows), AsMutableBytes(cells), AsMutableBytes(starts)})
        FillPseudorandom(bytes);
      for (std::uint32_t& start : starts) start %= count;
      const auto results_of = [&](const BandKernel& each) {
        std::vector<std::uint64_t> sums(cells.begin(), cells.begin() + count);
        each.add_values(cells.data(), starts.data(), rows.data(), sums.data(), count);
        std::vector<Block> odd = rows;
        for (Block& row : odd) row.low |= 1;
        std::vector<std::uint64_t> solved = cells;
        each.substitute(odd.data(), solved.data(), count);
        return std::pair(sums, solved);
      };
      EXPECT_EQ(results_of(kernel), results_of(portable)) << kernel.name << ", " << count;
    }
  }
}

}  // namespace
}  // namespace duet
