#include "engine/correlations/generator_options.h"

#include <gmock/gmock.h>

#include "tests/support/errors.h"

namespace duet {
namespace {

TEST(GeneratorPreferences, CrossTheLinkWhole) {
  for (const GeneratorPreferences& preferences :
       {GeneratorPreferences{},
        {.strategy = TripleStrategy::kOneOfTwo, .ot = OtSource::kFerret},
        {.strategy = TripleStrategy::kOneOfPowerOfFour, .tau = kMostTau, .ot = OtSource::kAlsz}}) {
    EXPECT_EQ(DecodeGeneratorPreferences(EncodeGeneratorPreferences(preferences)), preferences);
  }
  EXPECT_EQ(DecodeGeneratorPreferences(""), GeneratorPreferences{});
}

TEST(GeneratorPreferences, ThatNoReleaseSendsAreRefused) {
  const auto error = [](std::string_view bytes) { return ErrorOf([&] { DecodeGeneratorPreferences(bytes); }); };
  EXPECT_THAT(error("\1\3"), IsError("PEER_MISBEHAVED", "wrong length"));
  EXPECT_THAT(error("\1\3\1\1"), IsError("PEER_MISBEHAVED", "wrong length"));
  EXPECT_THAT(error("\4\3\1"), IsError("PEER_MISBEHAVED", "unknown strategy"));
  EXPECT_THAT(error("\1\3\377"), IsError("PEER_MISBEHAVED", "unknown source"));
}

TEST(GeneratorPreferences, ThePeerCanNeitherLowerTauNorRaiseItPastTheMost) {
  EXPECT_EQ(AgreeOnGenerators({.tau = kMostTau}, {.tau = 0}, 0).tau, kMostTau);
  EXPECT_EQ(AgreeOnGenerators({}, {.tau = 255}, 0).tau, kMostTau);
}

TEST(GeneratorOptions, CrossTheLinkWithTheirFlagsAndNoOthers) {
  const GeneratorOptions fast = OptionsFrom(AgreeOnGenerators({}, {}, 2'000'000'000), OtChecks::kOn);
  EXPECT_EQ(DecodeGeneratorOptions(EncodeGeneratorOptions(fast)).link, LinkSpeed::kFast);
  for (const std::uint64_t speed : {0, 100'000'000, 1'000'000'000})
    EXPECT_EQ(AgreeOnGenerators({}, {}, speed).link, LinkSpeed::kUsual);
  EXPECT_EQ(AgreeOnGenerators({}, {}, 99'000'000).link, LinkSpeed::kSlow);
  for (const std::string_view bytes : {"", "\1\3\1", "\1\3\1\6"})
    EXPECT_THAT(ErrorOf([&] { DecodeGeneratorOptions(bytes); }), testing::StartsWith("PEER_MISBEHAVED"));
}

TEST(GeneratorOptions, AreAcceptedForARefillOnlyWithinThisSidesPreferences) {
  const auto accepts = [](GeneratorOptions ordered, KeyDomain domain, const GeneratorPreferences& ours) {
    return AcceptRefillOptions(EncodeGeneratorOptions(ordered), domain, ours).has_value();
  };
  EXPECT_TRUE(accepts({}, KeyDomain::kSpdz, {}));
  EXPECT_FALSE(accepts({}, KeyDomain::kSpdz, {.tau = kMostTau}));
  EXPECT_TRUE(accepts({}, KeyDomain::kSemiHonest, {.tau = kMostTau}));
  EXPECT_FALSE(accepts({.tau = kMostTau + 1}, KeyDomain::kSpdz, {}));
  EXPECT_FALSE(accepts({.ot = OtSource::kFerret}, KeyDomain::kSemiHonest, {.ot = OtSource::kSoftSpoken}));
  EXPECT_TRUE(accepts({.ot = OtSource::kAlsz}, KeyDomain::kSemiHonest, {.ot = OtSource::kSoftSpoken}));
}

}  // namespace
}  // namespace duet
