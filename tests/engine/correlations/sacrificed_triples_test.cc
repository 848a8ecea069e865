// The sizes of the buckets, and each check against a peer that cheats in just the way that it is there for.
#include "engine/correlations/sacrificed_triples.h"

#include <mutex>
#include <set>

#include "engine/correlations/supply.h"
#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

// The peer's wrong triples pass if none is opened and they fill some buckets exactly.
double ChanceOfWrongTriple(const SacrificeSizes& sizes) {
  const auto buckets = static_cast<double>(sizes.checked());
  const auto size = static_cast<double>(sizes.per_sacrifice);
  const auto raw = static_cast<double>(sizes.raw());
  double most = 0;
  double log2_chance = 0;
  for (std::uint64_t filled = 0; filled < sizes.checked(); ++filled) {
    const double taken = static_cast<double>(filled) * size;
    double step = (buckets - static_cast<double>(filled)) / static_cast<double>(filled + 1);
    for (int i = 0; i < size; ++i) step *= (taken + i + 1) / (raw - taken - i);
    log2_chance += std::log2(step);
    most = std::max(most, std::exp2(log2_chance));
  }
  return most;
}

// It probes t shares of x, passes with a chance of 2^-t, and wins if they fill a bucket. Having passed and not won, it
// may try again in the next block, so all its tries together come to its chance of a fill over 2^t - 1.
double ChanceOfKnownFactor(const SacrificeSizes& sizes) {
  const auto size = static_cast<double>(sizes.per_combination);
  double most = 0;
  for (int probed = static_cast<int>(size); probed < 60; ++probed) {
    const double fills = static_cast<double>(sizes.triples) *
                         std::exp2(Log2Choose(probed, size) - Log2Choose(static_cast<double>(sizes.checked()), size));
    most = std::max(most, fills / (std::exp2(probed) - 1));
  }
  return most;
}

double Log2OfChance(const SacrificeSizes& sizes) {
  return std::log2(ChanceOfWrongTriple(sizes) + ChanceOfKnownFactor(sizes));
}

// Both chances fall as a block grows, so it is enough to look where the sizes change.
TEST(SacrificeSizes, AreLargeEnoughForFortyBitsAndNotMuchLarger) {
  int changes = 0;
  for (std::uint64_t count = 1; count < 400'000; ++count) {
    const auto sizes = SacrificeSizes::For(count);
    const auto before = SacrificeSizes::For(count - 1);
    ASSERT_TRUE(sizes.triples >= count && sizes.raw() >= before.raw()) << count;
    if (count > 1 && sizes.per_sacrifice * sizes.per_combination == before.per_sacrifice * before.per_combination)
      continue;
    ++changes;
    EXPECT_LT(Log2OfChance(sizes), -40) << count;
    SacrificeSizes fewer = sizes;
    fewer.triples -= fewer.triples / 50;
    EXPECT_GT(Log2OfChance(fewer), -40) << count;
  }
  EXPECT_EQ(changes, 5);
  EXPECT_EQ(SacrificeSizes::For(Describe(Kind::kTinyOtTriples).job_block_items).raw(), 9 * 326'656 + 3U);
}

// The parameter is the cheater's side.
class Sacrificing : public testing::TestWithParam<std::size_t> {
 protected:
  // What each side sends after the OTs. A toss is a commitment and a seed.
  enum Message : std::uint8_t {
    kMaskedY,
    kCorrections,
    kFirstSeed = 3,
    kGaps,
    kHash,
    kSecondSeed = 7,
    kLinks,
    kLastHash
  };
  static constexpr std::size_t kCount = SacrificeSizes::For(1).triples;
  static constexpr std::size_t kBytesOfRawBits = 1024;
  using Cheat = std::function<void(std::size_t message, MutableBytes bytes)>;

  static Cheat Flip(Message target, std::size_t first_bit, std::size_t bits = 1) {
    return [=](std::size_t message, MutableBytes bytes) {
      for (std::size_t bit = first_bit; message == target && bit < first_bit + bits; ++bit)
        bytes[bit / 8] ^= 1 << (bit % 8);
    };
  }

  // `heard` alters what the cheater receives, so that it goes on as one that had meant what it sent.
  std::string Outcome(const Cheat& said, const Cheat& heard = nullptr) {
    taps_ = {};
    guards_ = {};
    guards_.at(GetParam()).is_lenient = true;
    guards_.at(1 - GetParam()).is_lenient = lets_all_pass_;
    std::array<std::optional<std::size_t>, 2> first;
    for (const std::size_t side : {0, 1}) {
      taps_.at(side).rewrite = [&, side](std::size_t index, MutableBytes bytes) {
        if (!first.at(side) && bytes.size() == kBytesOfRawBits) first.at(side) = index;
        const Cheat& cheat = side == GetParam() ? said : heard;
        if (first.at(side) && cheat) cheat(index - *first.at(side), bytes);
      };
    }
    return ErrorOf([&, task = NewTask()] {
      RunBoth(taps_, [&](std::size_t side, Channel& peer) {
        StreamIds streams(task);
        const TaskKeys keys{KeysIn(KeyDomain::kAuthenticated, side), side == 0, guards_.at(side), states_.at(side)};
        made_.at(side) = MakeShortTriplesBySacrifice({peer, keys, streams, {.ot = OtSource::kFerret}}, kCount);
      });
    });
  }

  const std::string& HonestCalls() const { return guards_.at(1 - GetParam()).calls; }

  bool lets_all_pass_ = false;
  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
  std::array<std::shared_ptr<GeneratorState>, 2> states_ = {std::make_shared<GeneratorState>(),
                                                            std::make_shared<GeneratorState>()};
  std::array<std::optional<ShortTriples>, 2> made_;
};

INSTANTIATE_TEST_SUITE_P(Roles, Sacrificing, testing::Values(0, 1));

TEST_P(Sacrificing, MarksTheKeysBeforeTheFirstTossAndTossesAgainOnlyAfterTheVerdict) {
  ASSERT_EQ(Outcome(nullptr), "no error");
  EXPECT_TRUE(AreShortTriples(*made_[0], *made_[1]));
  EXPECT_THAT(HonestCalls(), testing::EndsWith("[ojjjpj)j"));
  const Tap& tap = taps_.at(GetParam());
  const std::size_t first = tap.sizes.size() - kLastHash - 1;
  EXPECT_THAT(tap.check, testing::ElementsAre(first + kFirstSeed - 1, first + kSecondSeed + 1));
  ASSERT_THAT(Outcome(Flip(kHash, 0)), IsError("CHEATING", "failed its sacrifice"));
  EXPECT_EQ(taps_.at(1 - GetParam()).sizes.size(), kHash + 1U);
}

// With no check in the way, the errors that are planted in raw triples show where each of those went.
TEST_P(Sacrificing, EachTripleJoinsTheWholeBucketThatTheTwoTossesGiveIt) {
  const Bits planted = Bits::Random(8 * kBytesOfRawBits);
  std::array<Block, 2> seeds{};
  const Cheat plant = [&, mutex = std::make_shared<std::mutex>()](std::size_t message, MutableBytes bytes) {
    const std::lock_guard lock(*mutex);
    if (message == kCorrections) std::ranges::transform(bytes, planted.bytes(), bytes.begin(), std::bit_xor());
    if (message != kFirstSeed && message != kSecondSeed) return;
    const MutableBytes seed = AsMutableBytes(std::span(&seeds.at(message == kFirstSeed ? 0 : 1), 1));
    std::ranges::transform(seed, bytes, seed.begin(), std::bit_xor());
  };
  lets_all_pass_ = true;
  ASSERT_EQ(Outcome(plant, plant), "no error");
  constexpr auto kSizes = SacrificeSizes::For(kCount);
  const std::vector<std::uint32_t> raw = Shuffled(kSizes.raw(), Prg(seeds[0]));
  const std::vector<std::uint32_t> checked = Shuffled(kSizes.checked(), Prg(seeds[1]));
  for (std::size_t triple = 0; triple < kCount; ++triple) {
    std::uint64_t error = 0;
    for (std::size_t i = 0; i < kSizes.per_combination; ++i)
      error ^= planted[raw[checked[triple * kSizes.per_combination + i] * kSizes.per_sacrifice]];
    const auto value = [&](auto part) {
      return (made_[0]->items[triple].*part ^ made_[1]->items[triple].*part).share();
    };
    ASSERT_EQ(value(&ShortTriple::c) ^ (value(&ShortTriple::a) & value(&ShortTriple::b)), error) << triple;
  }
}

TEST_P(Sacrificing, AWrongTripleIsCaughtInItsBucket) {
  for (const std::size_t triple : {0, 1, 4000, 8104}) {
    EXPECT_THAT(Outcome(Flip(kCorrections, triple), Flip(kCorrections, triple)), testing::StartsWith("CHEATING"))
        << triple;
  }
}

// Without a permutation they would fill one.
TEST_P(Sacrificing, SoAreAsManyNeighboursAsABucketHolds) {
  EXPECT_THAT(Outcome(Flip(kCorrections, 0, 5), Flip(kCorrections, 0, 5)), IsError("CHEATING", "failed its sacrifice"));
}

TEST_P(Sacrificing, TriplesThatAreAllWrongAreCaughtByThoseThatAreOpened) {
  const Cheat all = Flip(kCorrections, 0, 8 * kBytesOfRawBits);
  EXPECT_THAT(Outcome(all, all), IsError("CHEATING", "that was opened is wrong"));
}

TEST_P(Sacrificing, AProbeIsAGuessAtOneShareAndLeavesRightTriples) {
  constexpr int kTries = 200;
  double caught = 0;
  for (int i = 0; i < kTries; ++i) {
    const std::string outcome = Outcome(Flip(kMaskedY, 37 * i));
    caught += outcome != "no error" ? 1 : 0;
    EXPECT_TRUE(outcome == "no error" ? AreShortTriples(*made_[0], *made_[1]) : outcome.starts_with("CHEATING"));
  }
  EXPECT_THAT(caught, IsAboutShare(0.5, kTries));
  EXPECT_THAT(Outcome(Flip(kMaskedY, 0, 50)), IsError("CHEATING", "failed its sacrifice"));
}

TEST_P(Sacrificing, EveryOtherLieIsCaught) {
  const std::size_t last_gap = 2 * 4 * 5 * kCount + 3 * 5 - 1;
  for (const std::size_t bit : {std::size_t{0}, std::size_t{1}, last_gap - 2, last_gap - 1, last_gap})
    EXPECT_THAT(Outcome(Flip(kGaps, bit), Flip(kGaps, bit)), IsError("CHEATING", "failed its sacrifice")) << bit;
  EXPECT_THAT(Outcome(Flip(kLinks, 77), Flip(kLinks, 77)), IsError("CHEATING", "altered a share that it opened"));
  EXPECT_THAT(Outcome(Flip(kLinks, 0, 2)), IsError("CHEATING", "altered a share that it opened"));
  EXPECT_THAT(Outcome(Flip(kLastHash, 255)), IsError("CHEATING", "altered a share that it opened"));
  for (const Message seed : {kFirstSeed, kSecondSeed})
    EXPECT_THAT(Outcome(Flip(seed, 0)), IsError("CHEATING", "had not committed to"));
}

TEST_P(Sacrificing, APeerThatLeavesHasHadAFreeTryOnlyBetweenTheFirstTossAndItsHash) {
  for (std::size_t last = kMaskedY; last <= kLastHash; ++last) {
    const auto leave = [&](std::size_t message, MutableBytes /*bytes*/) {
      if (message == last) throw LinkLost("the test hung up");
    };
    ASSERT_THAT(Outcome(leave), testing::StartsWith("LINK_LOST"));
    // Whether a message is read before the hanging up is seen depends on the threads.
    if (last == kFirstSeed - 1U || last == kFirstSeed || last == kHash + 1U) continue;
    EXPECT_EQ(HonestCalls().find('o') != std::string::npos && HonestCalls().find('p') == std::string::npos,
              last > kFirstSeed && last <= kHash)
        << last;
  }
}

TEST_P(Sacrificing, AllThatIsSentAndAllThatIsKeptLooksRandom) {
  std::array<std::vector<std::uint8_t>, kLinks + 1> sent;
  std::vector<std::uint8_t> shares;
  for (int run = 0; run < 20; ++run) {
    const auto keep = [&](std::size_t message, MutableBytes bytes) {
      if (message < sent.size()) sent.at(message).insert(sent.at(message).end(), bytes.begin(), bytes.end() - 1);
    };
    ASSERT_EQ(Outcome(keep), "no error");
    for (std::size_t i = 0; i < kCount; i += 2) {
      std::uint8_t byte = 0;
      for (const std::size_t triple : {i, i + 1}) {
        for (const std::optional<ShortTriples>& side : made_)
          byte = 4 * byte + 2 * side->items[triple].a.share() + side->items[triple].b.share();
      }
      shares.push_back(byte);
    }
  }
  for (const Message message : {kMaskedY, kCorrections, kGaps, kLinks}) EXPECT_TRUE(LooksUniform(sent.at(message)));
  EXPECT_TRUE(LooksUniform(shares));
}

TEST(MacHashes, DependOnEveryMacAndOnItsPlace) {
  const auto hash_of = [](std::size_t first, std::size_t second, std::uint64_t mac) {
    MacHash hash(StreamIds(TaskId{}).Next(0));
    for (std::size_t i = 0; i < 5000; ++i) hash.Add(i == first || i == second ? mac : 0);
    return hash.Finish();
  };
  std::set<Digest> seen = {hash_of(0, 0, 0)};
  const std::array<std::size_t, 9> places = {0, 1, 2, 255, 256, 2047, 2048, 2050, 4999};
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (std::size_t j = i; j < places.size(); ++j)
      EXPECT_TRUE(seen.insert(hash_of(places.at(i), places.at(j), 7)).second);
  }
}

TEST(TriplePrices, FollowTheLinkAndTheSourceOfOts) {
  const auto bytes = [](Kind kind, GeneratorOptions options) {
    constexpr std::uint64_t kItems = 100 * 326'656;
    const auto traffic = TrafficToMake(std::array{Demand{kind, kItems, options}});
    return static_cast<double>(traffic[0] + traffic[1]) / kItems;
  };
  EXPECT_NEAR(bytes(Kind::kTinyOtTriples, {.ot = OtSource::kAuto}), 16.9, 0.1);
  EXPECT_NEAR(bytes(Kind::kTinyOtTriples, {.ot = OtSource::kAuto, .link = LinkSpeed::kSlow}), 12.9, 0.1);
  EXPECT_NEAR(bytes(Kind::kAuthenticatedTriples, {.ot = OtSource::kAuto}), 17.3, 0.1);
  for (const Kind kind : {Kind::kTinyOtTriples, Kind::kAuthenticatedTriples}) {
    EXPECT_NEAR(bytes(kind, {.ot = OtSource::kAuto, .link = LinkSpeed::kFast}), 100.6, 0.1);
    EXPECT_NEAR(bytes(kind, {.ot = OtSource::kSoftSpoken}), 177.3, 0.1);
  }
}

}  // namespace
}  // namespace duet
