// What holds for every row of the table of kinds, and what right triples cannot show.
#include "engine/correlations/kinds.h"

#include <set>

#include "engine/correlations/supply.h"
#include "engine/crypto/aes.h"
#include "engine/ot/matrix.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

// Side 0 makes `kind`.
std::array<std::optional<Correlations>, 2> MakeBoth(Taps& taps, Kind kind, std::size_t count,
                                                    const TaskId& task = NewTask(), GeneratorOptions options = {}) {
  std::array<std::optional<Correlations>, 2> blocks;
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    StreamIds streams(task);
    RecordingGuard guard;
    const KindInfo& own = Describe(side == 0 ? kind : Describe(kind).counterpart);
    blocks.at(side) =
        own.generate(peer, {KeysIn(own.domain, side, options.checks), side == 0, guard}, streams, count, options);
  });
  return blocks;
}

GeneratorOptions WithoutChecks(TripleStrategy strategy = TripleStrategy::kOneOfTwo) {
  return {.strategy = strategy, .checks = OtChecks::kOff};
}

TEST(Kinds, EachRowIsInItsPlaceAndAgreesWithItsCounterpart) {
  for (const KindInfo& kind : Kinds()) {
    const KindInfo& other = Describe(kind.counterpart);
    EXPECT_EQ(&Describe(kind.kind), &kind);
    EXPECT_EQ(ParseKind(kind.name), kind.kind);
    EXPECT_EQ(other.counterpart, kind.kind);
    EXPECT_EQ(std::tie(other.unit_items, other.job_block_items, other.pool_block_items),
              std::tie(kind.unit_items, kind.job_block_items, kind.pool_block_items));
    EXPECT_EQ(kind.job_block_items % kind.unit_items, 0U);
    EXPECT_EQ(kind.refill_step_items, other.refill_step_items);
    EXPECT_EQ(kind.Units(kind.refill_step_items) % std::bit_floor(32 * kKiB / kind.unit_bytes), 0U);
  }
  EXPECT_THAT(ErrorOf([] { ParseKind("triples"); }), IsError("BAD_INPUT", "ot-send, ot-receive, bit-triples"));
}

TEST(Kinds, EveryKindIsCorrelatedAndCostsWhatItsRowSays) {
  for (const KindInfo& kind : Kinds()) {
    for (const std::size_t count : {1, 127, 128, 129, 4095, 4096, 4097}) {
      if (kind.domain == KeyDomain::kSpdz && count > 129) continue;
      Taps taps;
      const auto blocks = MakeBoth(taps, kind.kind, count);
      EXPECT_TRUE(Correlated(kind.kind, *blocks[0], *blocks[1])) << kind.name << " " << count;
      EXPECT_EQ(taps[0].sent.size(), kind.traffic(count, {}));
      if (kind.domain == KeyDomain::kSemiHonest) continue;
      EXPECT_EQ(std::max(taps[0].traffic.flights, taps[1].traffic.flights), kind.flights) << kind.name;
    }
  }
}

TEST(Kinds, EveryKindIsCorrelatedFromEveryOtherSourceAndCostsWhatItsDemandSays) {
  for (const OtSource source : {OtSource::kSoftSpoken, OtSource::kFerret}) {
    for (const KindInfo& kind : Kinds()) {
      for (const std::size_t count : {1, kind.domain == KeyDomain::kSpdz ? 65 : 8193}) {
        Taps taps;
        const Demand demand{kind.kind, std::min(count, kind.job_block_items), {.ot = source}};
        const auto blocks = MakeBoth(taps, kind.kind, demand.items, NewTask(), demand.ResolvedOptions());
        EXPECT_TRUE(Correlated(kind.kind, *blocks[0], *blocks[1])) << kind.name << " " << count;
        EXPECT_EQ(taps[0].sent.size(), demand.BytesSent(kind.kind)) << kind.name;
      }
    }
  }
}

TEST(Kinds, TheSemiHonestKindsAreCheckedUnlessTheirKeysAreNot) {
  for (const KindInfo& kind : Kinds()) {
    if (kind.domain != KeyDomain::kSemiHonest) continue;
    const std::size_t count = std::min<std::size_t>(2500, kind.job_block_items);
    for (const OtSource source : {OtSource::kAlsz, OtSource::kSoftSpoken, OtSource::kFerret}) {
      for (const OtChecks checks : {OtChecks::kOn, OtChecks::kOff}) {
        Taps taps;
        std::array<RecordingGuard, 2> guards;
        std::array<std::optional<Correlations>, 2> blocks;
        RunBoth(taps, [&, task = NewTask()](std::size_t side, Channel& peer) {
          StreamIds streams(task);
          const GeneratorOptions options{.ot = source, .checks = OtChecks::kOff};
          blocks.at(side) = Describe(side == 0 ? kind.kind : kind.counterpart)
                                .generate(peer, {KeysIn(kind.domain, side, checks), side == 0, guards.at(side)},
                                          streams, count, options);
        });
        EXPECT_TRUE(Correlated(*blocks[0], *blocks[1])) << kind.name;
        EXPECT_EQ((guards[0].calls + guards[1].calls).empty(), checks == OtChecks::kOff) << kind.name;
        EXPECT_EQ(taps[0].sent.size(),
                  (Demand{kind.kind, count, {.ot = source, .checks = checks}}.BytesSent(kind.kind)));
      }
    }
  }
}

TEST(Kinds, CheckedKeysNeverRunOneOfN) {
  Taps taps;
  RunBoth(taps, [&, task = NewTask()](std::size_t side, Channel& peer) {
    StreamIds streams(task);
    RecordingGuard guard;
    Describe(Kind::kRing8Triples)
        .generate(peer, {KeysIn(KeyDomain::kSemiHonest, side), side == 0, guard}, streams, 1000,
                  WithoutChecks(TripleStrategy::kOneOfPowerOfFour));
  });
  EXPECT_EQ(taps[0].sent.size(), Describe(Kind::kRing8Triples).traffic(1000, {}));
}

TEST(Kinds, WithFerretATripleTakesTheseBytes) {
  const auto bytes = [](Kind kind, std::uint64_t count) {
    const Demand demand{kind, count, Describe(kind).ForRefill({.ot = OtSource::kFerret})};
    return 2 * static_cast<double>(demand.BytesSent(kind)) / static_cast<double>(count);
  };
  EXPECT_NEAR(bytes(Kind::kBitTriples, 100'000'000), 0.2012, 0.0001);
  EXPECT_NEAR(bytes(Kind::kRing64Triples, 1'000'000), 560, 1);
  EXPECT_NEAR(bytes(Kind::kRing128Triples, 1'000'000), 2150, 20);
  EXPECT_NEAR(bytes(Kind::kFpTriples, 10'000), 33'160, 10);
}

TEST(Kinds, AnyRunOfPackedUnitsUnpacksToCorrelatedItems) {
  for (const KindInfo& kind : Kinds()) {
    Taps taps;
    const auto blocks = MakeBoth(taps, kind.kind, 5 * kind.unit_items);
    const auto from = [&](std::size_t side, std::size_t unit) {
      const KindInfo& own = side == 0 ? kind : Describe(kind.counterpart);
      SecretBytes units(5 * own.unit_bytes);
      own.pack(*blocks.at(side), units);
      return own.unpack(Bytes(units).subspan(unit * own.unit_bytes, 3 * own.unit_bytes), 2 * own.unit_items + 1);
    };
    EXPECT_TRUE(Correlated(kind.kind, from(0, 2), from(1, 2))) << kind.name;
    EXPECT_FALSE(Correlated(kind.kind, from(0, 2), from(1, 1))) << kind.name;
  }
}

TEST(Kinds, NoneIsMadeUnderTheKeysOfAnotherDomain) {
  const auto ends = MakeMemoryChannels();
  for (const KindInfo& kind : Kinds()) {
    StreamIds streams(NewTask());
    RecordingGuard guard;
    const TaskKeys task_keys{KeysIn(kind.domain == KeyDomain::kSpdz ? KeyDomain::kSemiHonest : KeyDomain::kSpdz, 0),
                             true, guard};
    for (const OtSource source : {OtSource::kAlsz, OtSource::kFerret}) {
      EXPECT_THAT(ErrorOf([&] { kind.generate(*ends[0], task_keys, streams, 1, {.ot = source}); }),
                  IsError("INTERNAL", "keys were asked of"));
    }
  }
}

TEST(Kinds, TheDefaultMarksCostUnderAHundredMegabytesAndATripleIsThreeBits) {
  for (const OtSource source : {OtSource::kAlsz, OtSource::kSoftSpoken, OtSource::kFerret}) {
    std::uint64_t traffic = 0;
    for (const KindInfo& kind : Kinds()) {
      const Demand fill{kind.kind, kind.DefaultMarks({.ot = source}).high, kind.ForRefill({.ot = source})};
      const std::uint64_t both_ways = fill.BytesSent(kind.kind) + fill.BytesSent(kind.counterpart);
      EXPECT_LT(both_ways, 70'000'000U);
      traffic += kind.is_costly ? 0 : both_ways;
    }
    EXPECT_LT(traffic, 100'000'000U);
  }
  EXPECT_EQ(8 * Describe(Kind::kBitTriples).unit_bytes, 3 * Describe(Kind::kBitTriples).unit_items);
}

// A side that could predict the other's a or b would see its inputs.
TEST(BitTriples, NoXorOfTheFiveFreeSharesIsBiased) {
  constexpr std::size_t kCount = 1 << 16;
  Taps taps;
  const auto blocks = MakeBoth(taps, Kind::kBitTriples, kCount);
  const auto& ours = std::get<BitTriples>(*blocks[0]);
  const auto& theirs = std::get<BitTriples>(*blocks[1]);
  const std::array shares = {&ours.a, &ours.b, &ours.c, &theirs.a, &theirs.b};
  for (unsigned subset = 1; subset < 1U << shares.size(); ++subset) {
    std::vector<std::uint64_t> sum(kCount / 64);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (((subset >> i) & 1) != 0) std::ranges::transform(sum, *shares.at(i), sum.begin(), std::bit_xor());
    }
    EXPECT_NEAR(ShareOfOnes(AsBytes(sum)), 0.5, 0.015) << subset;
  }
}

// Without the hash, or with a repeated stream, b would give away delta or an earlier block's triples.
TEST(BitTriples, EachDirectionHashesItsOwnStream) {
  const TaskId task = NewTask();
  Taps taps;
  const auto blocks = MakeBoth(taps, Kind::kBitTriples, kBlockBits, task, WithoutChecks());
  StreamIds streams(task);
  for (const std::size_t side : {0, 1}) {
    const SenderKeys& keys = KeysOfSide(side).sender;
    SenderMatrix matrix(keys, Extension::kAlsz, streams.Next(side), 1);
    std::ranges::copy(taps.at(1 - side).sent, matrix.NextPiece().begin());
    const Block* rows = matrix.Rows().data();
    std::array<Block, 2> bits{};
    Aes().hash_to_bits(matrix.stream().hash_key, {}, rows, bits.data(), 1);
    Aes().hash_to_bits(matrix.stream().hash_key, *keys.delta, rows, &bits[1], 1);
    EXPECT_EQ(std::get<BitTriples>(*blocks.at(side)).b[0], (bits[0] ^ bits[1]).low);
  }
}

TEST(BitTriples, TheChoicesAreFreshEvenUnderOneTaskId) {
  std::set<std::uint64_t> seen;
  for (int i = 0; i < 4; ++i) {
    Taps taps;
    for (const auto& block : MakeBoth(taps, Kind::kBitTriples, 64, {})) seen.insert(std::get<BitTriples>(*block).a[0]);
  }
  EXPECT_EQ(seen.size(), 8U);
}

constexpr std::array kRingKinds = {Kind::kRing8Triples, Kind::kRing16Triples, Kind::kRing32Triples,
                                   Kind::kRing64Triples};

class EveryStrategy : public testing::TestWithParam<TripleStrategy> {};
INSTANTIATE_TEST_SUITE_P(RingTriples, EveryStrategy,
                         testing::Values(TripleStrategy::kOneOfTwo, TripleStrategy::kOneOfPowerOfTwo,
                                         TripleStrategy::kOneOfPowerOfFour));

TEST_P(EveryStrategy, MakesTriplesAtItsPriceInBothDirectionsAtOnce) {
  for (const Kind kind : kRingKinds) {
    for (const std::size_t count : {1, 2, 3, 127, 128, 129, 1025}) {
      Taps taps;
      const auto blocks = MakeBoth(taps, kind, count, NewTask(), WithoutChecks(GetParam()));
      EXPECT_TRUE(Correlated(*blocks[0], *blocks[1])) << Describe(kind).name << " " << count;
      for (const Tap& tap : taps) {
        EXPECT_EQ(tap.sent.size(), Describe(kind).traffic(count, WithoutChecks(GetParam())));
        EXPECT_EQ(tap.traffic.flights, GetParam() == TripleStrategy::kOneOfTwo ? 2U : 3U);
      }
    }
  }
}

// A side that could predict the other's a or b would see its inputs. Corrections without their pads would show a.
TEST_P(EveryStrategy, TheSharesAndAllThatIsSentLookRandom) {
  constexpr std::size_t kCount = 1 << 13;
  Taps taps;
  const auto blocks = MakeBoth(taps, Kind::kRing8Triples, kCount, {}, WithoutChecks(GetParam()));
  const auto& ours = std::get<RingTriples<std::uint8_t>>(*blocks[0]);
  const auto& theirs = std::get<RingTriples<std::uint8_t>>(*blocks[1]);
  const std::array shares = {&ours.a, &ours.b, &ours.c, &theirs.a, &theirs.b};
  for (unsigned subset = 1; subset < 1U << shares.size(); ++subset) {
    std::vector<std::uint8_t> sum(kCount);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (((subset >> i) & 1) != 0) std::ranges::transform(sum, *shares.at(i), sum.begin(), std::plus());
    }
    EXPECT_TRUE(LooksUniform(sum)) << subset;
  }
  const std::size_t corrections = CorrectionBits(8, SplitIntoDigits(8, GetParam())) * kCount / 16;
  for (const Tap& tap : taps) {
    EXPECT_TRUE(LooksUniform(tap.sent));
    EXPECT_TRUE(LooksUniform(Bytes(tap.sent).last(corrections)));
  }
  Taps again;
  EXPECT_NE(
      std::get<RingTriples<std::uint64_t>>(*MakeBoth(again, Kind::kRing64Triples, 2, {}, WithoutChecks(GetParam()))[0])
          .a[0],
      std::get<RingTriples<std::uint64_t>>(*MakeBoth(again, Kind::kRing64Triples, 2, {}, WithoutChecks(GetParam()))[0])
          .a[0]);
}

TEST(RingTriples, BothHalvesOfEveryShareOf128BitsLookRandomUnderEveryStrategy) {
  Taps taps;
  const auto blocks = MakeBoth(taps, Kind::kRing128Triples, 1024, {}, WithoutChecks(TripleStrategy::kOneOfPowerOfFour));
  EXPECT_TRUE(Correlated(*blocks[0], *blocks[1]));
  const auto& ours = std::get<RingTriples<__uint128_t>>(*blocks[0]);
  for (const auto* share : {&ours.a, &ours.b, &ours.c}) EXPECT_TRUE(LooksUniform(AsBytes(*share)));
  EXPECT_TRUE(LooksUniform(Bytes(taps[0].sent).last(RingCorrectionBytes(128, 1024))));
}

TEST(RingTriples, TakeTheseBitsOfTraffic) {
  const auto bits = [](TripleStrategy strategy) {
    std::vector<std::uint64_t> each;
    for (const Kind kind : kRingKinds) {
      const std::size_t count = Describe(kind).job_block_items;
      each.push_back(DivideRoundingUp(16 * Describe(kind).traffic(count, WithoutChecks(strategy)), count));
    }
    return each;
  };
  // The thesis's best are 1,440, 3,360, 7,948 and 19,200.
  EXPECT_THAT(bits(TripleStrategy::kOneOfTwo), testing::ElementsAre(2120, 4368, 9248, 20'544));
  EXPECT_THAT(bits(TripleStrategy::kOneOfPowerOfTwo), testing::ElementsAre(1322, 3040, 7262, 18'110));
  EXPECT_THAT(bits(TripleStrategy::kOneOfPowerOfFour), testing::ElementsAre(1262, 3001, 7253, 18'061));
}

TEST(OtSources, BothSidesPickOneAndNeitherCanForceFerret) {
  const auto agreed = [](std::string_view a, std::string_view b) {
    EXPECT_EQ(AgreeOnOtSource(ParseOtSource(a), ParseOtSource(b)), AgreeOnOtSource(ParseOtSource(b), ParseOtSource(a)));
    return OtSourceName(AgreeOnOtSource(ParseOtSource(a), ParseOtSource(b)));
  };
  EXPECT_EQ(agreed("auto", "auto"), "auto");
  EXPECT_EQ(agreed("auto", "ferret"), "ferret");
  EXPECT_EQ(agreed("auto", "softspoken"), "softspoken");
  EXPECT_EQ(agreed("ferret", "softspoken"), "softspoken");
  EXPECT_EQ(agreed("alsz", "softspoken"), "alsz");
  EXPECT_THAT(ErrorOf([] { ParseOtSource("iknp"); }), IsError("BAD_INPUT", "auto, alsz, softspoken, ferret"));
  EXPECT_THAT(ErrorOf([] { OtSourceOnWire(4); }), IsError("PEER_MISBEHAVED", "unknown source"));
  const auto for_shortfall = [](std::uint64_t items, OtSource source = OtSource::kAuto) {
    return OtSourceName(Demand{Kind::kBitTriples, items, {.ot = source}}.ResolvedOptions().ot);
  };
  EXPECT_EQ(for_shortfall(256), "alsz");
  EXPECT_EQ(for_shortfall(257), "softspoken");
  EXPECT_EQ(for_shortfall(1 << 18), "ferret");
  EXPECT_EQ(for_shortfall(1 << 30, OtSource::kSoftSpoken), "softspoken");
}

TEST(RingTriples, BothSidesPickOneStrategy) {
  const auto agreed = [](TriplePreference a, TriplePreference b, OtSource source = OtSource::kAlsz) {
    EXPECT_EQ(AgreeOnStrategy(a, b, source), AgreeOnStrategy(b, a, source));
    return StrategyName(AgreeOnStrategy(a, b, source));
  };
  EXPECT_EQ(agreed({}, {}), "1-of-2");
  EXPECT_EQ(agreed({{}, 10'000'000'000}, {}), "1-of-2");
  EXPECT_EQ(agreed({{}, 10'000'000'000}, {{}, 70'000'000}), "1-of-2^L");
  EXPECT_EQ(agreed({}, {{}, 70'000'000}, OtSource::kAuto), "1-of-2");
  EXPECT_EQ(agreed({ParseStrategy("1-of-4^L")}, {{}, 70'000'000}), "1-of-4^L");
  EXPECT_EQ(agreed({ParseStrategy("1-of-4^L")}, {ParseStrategy("1-of-2")}), "1-of-2");
  EXPECT_THAT(ErrorOf([] { ParseStrategy("fast"); }), IsError("BAD_INPUT", "auto, 1-of-2, 1-of-2^L, 1-of-4^L"));
}

}  // namespace
}  // namespace duet
