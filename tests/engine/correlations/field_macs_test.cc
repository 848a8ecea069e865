// MACs from VOLEs that LPN extends: that they are right, what they cost, and peers that cheat.
#include "engine/correlations/field_macs.h"

#include "engine/correlations/supply.h"
#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

constexpr GeneratorOptions kExtended{.ot = OtSource::kFerret, .extends_voles = true};

class FieldMacs : public testing::TestWithParam<FieldId> {
 protected:
  static Kind Of(Kind of_prime) {
    const int shift = static_cast<int>(Kind::kGf128Triples) - static_cast<int>(Kind::kFpTriples);
    return static_cast<Kind>(static_cast<int>(of_prime) + (GetParam() == FieldId::kBinary ? shift : 0));
  }

  // Side 0 makes `kind`, from the generators of the last call. Returns the error, if there is one.
  std::string Make(Kind kind, std::size_t count, GeneratorOptions options, Taps taps = {}) {
    taps_ = std::move(taps);
    std::string error = ErrorOf([&, task = NewTask()] {
      RunBoth(taps_, [&](std::size_t side, Channel& peer) {
        StreamIds streams(task);
        const TaskKeys keys{KeysIn(KeyDomain::kSpdz, side), side == 0, guards_.at(side), states_.at(side)};
        made_.at(side) =
            Describe(side == 0 ? kind : Describe(kind).counterpart).generate(peer, keys, streams, count, options);
      });
    });
    return error != "no error" || Correlated(kind, *made_[0], *made_[1]) ? error : "wrong items";
  }
  std::size_t Traffic() const { return taps_[0].sent.size() + taps_[1].sent.size(); }

  // Alters the messages of that size, of a side that goes on whatever it finds.
  Taps Cheating(std::size_t side, std::size_t size, const std::function<void(MutableBytes)>& alter) {
    guards_.at(side).is_lenient = true;
    Taps taps;
    taps.at(side).rewrite = [=](std::size_t /*index*/, MutableBytes message) {
      if (message.size() == size) alter(message);
    };
    return taps;
  }

  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
  std::array<std::shared_ptr<GeneratorState>, 2> states_ = {std::make_shared<GeneratorState>(),
                                                            std::make_shared<GeneratorState>()};
  std::array<std::optional<Correlations>, 2> made_;
};

INSTANTIATE_TEST_SUITE_P(Fields, FieldMacs, testing::ValuesIn(kFieldIds));

TEST_P(FieldMacs, StartOnceAndThenServeEveryKindThatMayUseLpn) {
  const Demand masks{Of(Kind::kFpOwnMasks), VoleExtension::kOutputs + 1, {.ot = OtSource::kAuto}};
  ASSERT_EQ(Make(masks.kind, masks.items, masks.ResolvedOptions()), "no error");
  EXPECT_THAT(TrafficToMake({&masks, 1}), testing::ElementsAre(taps_[0].sent.size(), taps_[1].sent.size()));
  EXPECT_TRUE(LooksUniform(AsBytes(std::get<CheckedItems>(*made_[0]).elements).last(1 << 16)));
  EXPECT_TRUE(states_[0]->can_continue() && states_[0]->was_costly() && Suits(*states_[0], {&masks, 1}));
  EXPECT_LE(states_[0]->memory(), masks.MemoryToMake(1));

  ASSERT_EQ(Make(masks.kind, 1000, {.ot = OtSource::kFerret}), "no error");
  EXPECT_EQ(Traffic(), 0U);
  ASSERT_EQ(Make(masks.kind, 1000, {.ot = OtSource::kSoftSpoken}), "no error");
  EXPECT_EQ(Traffic(), CopeTraffic(1000) + CopeTraffic(0));

  ASSERT_EQ(Make(Of(Kind::kFpTriples), 1, kExtended), "no error");
  EXPECT_LT(taps_[0].sent.size(), 1'000'000U);
  ASSERT_EQ(Make(Of(Kind::kFpTriples), 100, kExtended), "no error");
  EXPECT_EQ(Traffic(), 2 * FieldTripleTraffic(kExtended, 100));
  EXPECT_EQ(Make(Of(Kind::kFpPeerMasks), 4097, kExtended), "no error");

  // Another gap only authenticates another value, which is then no triple's.
  const auto nudge = [](MutableBytes gaps) { gaps[0] ^= 1; };
  EXPECT_EQ(Make(Of(Kind::kFpTriples), 1, kExtended, Cheating(1, kValuesPerTriple * sizeof(Block), nudge)),
            "CHEATING: a triple failed its sacrifice");
  if (GetParam() != FieldId::kPrime) return;
  EXPECT_EQ(Make(Kind::kFpBits, 10, kExtended), "no error");
  const auto overflow = [](MutableBytes gaps) { std::ranges::fill(gaps.first(sizeof(Block)), 0xff); };
  EXPECT_THAT(Make(Kind::kFpTriples, 1, kExtended, Cheating(1, kValuesPerTriple * sizeof(Block), overflow)),
              IsError("CHEATING", "not in the field"));
}

TEST_P(FieldMacs, TheBaseIsCheckedBeforeAnExtensionIsKept) {
  const auto nudge = [](MutableBytes piece) {
    for (std::size_t bit = 0; bit < 64; ++bit) piece[bit * sizeof(Block)] ^= 1;
  };
  EXPECT_THAT(Make(Of(Kind::kFpOwnMasks), 1, kExtended, Cheating(0, 32 * kBlockBits * sizeof(Block), nudge)),
              IsError("CHEATING", "authenticated its values inconsistently"));
  EXPECT_FALSE(states_[1]->was_costly());
}

TEST_P(FieldMacs, WrongTreesAreCaughtAndEndTheExtension) {
  const auto nudge = [](MutableBytes sums) { sums[0] ^= 1; };
  EXPECT_THAT(Make(Of(Kind::kFpOwnMasks), 1, kExtended, Cheating(1, VoleExtension::kSet.trees * sizeof(Block), nudge)),
              IsError("CHEATING", "trees for VOLE are inconsistent"));
  EXPECT_FALSE(states_[0]->can_continue());
}

TEST(FieldMacPrices, AreTheseBytesEach) {
  const auto bytes = [](std::vector<Demand> demands, OtSource source = OtSource::kAuto) {
    for (Demand& demand : demands) demand.options.ot = source;
    const auto traffic = TrafficToMake(demands);
    return static_cast<double>(traffic[0] + traffic[1]) / static_cast<double>(demands[0].items);
  };
  EXPECT_NEAR(bytes({{Kind::kFpTriples, 1'000'000}}), 12'995, 10);
  EXPECT_NEAR(bytes({{Kind::kFpTriples, 1'000'000}, {Kind::kFpOwnMasks, 1'000'000}}), 12'995, 10);
  EXPECT_NEAR(bytes({{Kind::kFpOwnMasks, 10'000'000}}), 14.4, 0.1);
  EXPECT_NEAR(bytes({{Kind::kFpOwnMasks, kLeastVolesToExtend - 1}}), 2048, 1);
  EXPECT_LT(bytes({{Kind::kFpOwnMasks, kLeastVolesToExtend}}), 2048);
  EXPECT_NEAR(bytes({{Kind::kFpOwnMasks, 10'000'000}}, OtSource::kSoftSpoken), 2048, 1);
}

TEST(FieldMacRefills, StartAnExtensionOnlyForAPoolThatLacksMany) {
  const KindInfo& triples = Describe(Kind::kFpTriples);
  EXPECT_FALSE(triples.ForRefill({.ot = OtSource::kAuto}, triples.default_marks_with_ferret.high).extends_voles);
  const GeneratorOptions many = triples.ForRefill({.ot = OtSource::kAuto}, 20'000);
  EXPECT_TRUE(triples.ForRefill(DecodeGeneratorOptions(EncodeGeneratorOptions(many))).extends_voles);
}

}  // namespace
}  // namespace duet
