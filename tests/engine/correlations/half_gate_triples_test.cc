#include "engine/correlations/half_gate_triples.h"

#include <map>
#include <set>

#include "engine/correlations/commitments.h"
#include "engine/crypto/aes.h"
#include "engine/ot/matrix.h"
#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

// The peer spoils t triples, passes with a chance of 2^-t, and wins if they fill a bucket.
TEST(AndTriples, BucketsAreLargeEnoughForFortyBits) {
  for (const std::uint64_t buckets : {320, 3099, 3100, 279'999, 280'000}) {
    const auto size = static_cast<double>(BucketSize(buckets));
    for (int spoiled = static_cast<int>(size); spoiled < 50; ++spoiled) {
      const auto count = static_cast<double>(buckets);
      EXPECT_LT(std::log2(count) + Log2Choose(spoiled, size) - Log2Choose(count * size, size) - spoiled, -40)
          << buckets;
    }
  }
  EXPECT_EQ(CostOfHalfGateTriples(OtSource::kAlsz, 1).traffic, CostOfHalfGateTriples(OtSource::kAlsz, 320).traffic);
  EXPECT_EQ(2 * CostOfHalfGateTriples(OtSource::kFerret, 280'064).traffic / 280'064, 97U);
  EXPECT_EQ(2 * CostOfHalfGateTriples(OtSource::kAlsz, 280'064).traffic / 280'064, 417U);
}

TEST(AndTriples, EveryOrderIsAsLikelyAsAnother) {
  std::map<std::vector<std::uint32_t>, double> counts;
  for (std::uint64_t seed = 0; seed < 24'000; ++seed) ++counts[Shuffled(4, Prg({seed, 0}))];
  EXPECT_THAT(counts, testing::AllOf(testing::SizeIs(24),
                                     testing::Each(testing::Pair(testing::_, IsAboutShare(1. / 24, 24'000)))));
  std::vector<std::uint32_t> order = Shuffled(1000, Prg({1, 0}));
  EXPECT_NEAR(std::accumulate(order.begin(), order.begin() + 500, 0.) / 500, 500, 50);
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), 1000U);
}

// The parameter is the cheater's side.
class MakingAndTriples : public testing::TestWithParam<std::size_t> {
 protected:
  // Each side's messages for the least block, whose matrix has two pieces.
  enum Message : std::uint8_t {
    kMatrix = 0,
    kHalfGatesSent = 4,
    kCorrections,
    kWeightsSeed = 7,
    kCompared = 10,
    kOrdersSeed = 12,
    kLinks,
  };

  std::string Outcome(const std::function<void(Tap&)>& cheat, std::size_t count = kLeastBuckets) {
    taps_ = {};
    guards_ = {};
    guards_.at(GetParam()).is_lenient = true;
    cheat(taps_.at(GetParam()));
    return ErrorOf([&] {
      RunBoth(taps_, [&](std::size_t side, Channel& peer) {
        StreamIds streams(task_);
        made_.at(side) = MakeAndTriplesByHalfGates(
            {peer, {KeysIn(KeyDomain::kAuthenticated, side), side == 0, guards_.at(side)}, streams}, count);
      });
    });
  }

  static Block DeltaOf(std::size_t side) {
    return *KeysIn(KeyDomain::kAuthenticated, side).authenticated().sender.delta;
  }

  // The XOR of the first blocks of both sides' message.
  Block JointBlockAt(Message message) const {
    return taps_[0].BlocksAt(StartOf(taps_[0], message), 1)[0] ^ taps_[1].BlocksAt(StartOf(taps_[1], message), 1)[0];
  }
  Prg TossedAt(Message message) const { return Prg(JointBlockAt(message)); }

  // The cheater's side's, from the keys and what was sent. A matrix of no choices differs from its own by its shares.
  std::vector<SharedBit> BitsFromTheMatrices(StreamIds& streams) const {
    const EpochKeys& keys = KeysIn(KeyDomain::kAuthenticated, GetParam()).authenticated();
    const std::vector<Block> zeros(41);
    auto [sending, receiving] = streams.NextBothWays(GetParam() == 0);
    SenderMatrix sender(keys.sender, Extension::kAlsz, std::move(sending), zeros.size());
    ReceiverMatrix receiver(keys.receiver, Extension::kAlsz, std::move(receiving), zeros);
    std::vector<SharedBit> bits;
    for (Bytes piece = receiver.NextPiece(); !piece.empty(); piece = receiver.NextPiece()) {
      const std::size_t start = bits.size() * sizeof(Block);
      std::copy_n(&taps_.at(1 - GetParam()).sent[start], piece.size(), sender.NextPiece().begin());
      for (const Block& key : sender.Rows()) {
        const std::size_t row = bits.size() - start / sizeof(Block);
        const std::size_t byte = row / kBlockBits * kBlockBits * sizeof(Block) + row % kBlockBits / 8;
        const std::uint64_t share = ((piece[byte] ^ taps_.at(GetParam()).sent[start + byte]) >> (row % 8)) & 1;
        bits.push_back({{share, 0}, WithLowestBit(key, 0)});
      }
      for (std::size_t at = start / sizeof(Block); const Block& mac : receiver.Rows())
        bits[at++].mac ^= WithLowestBit(mac, 0);
    }
    return bits;
  }

  TaskId task_ = NewTask();
  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
  std::array<std::optional<AndTriples>, 2> made_;
};

INSTANTIATE_TEST_SUITE_P(Roles, MakingAndTriples, testing::Values(0, 1));

TEST_P(MakingAndTriples, ComparesUnderTheGuardAndOnlyThenTossesTheOrder) {
  ASSERT_EQ(Outcome([](Tap& /*tap*/) {}), "no error");
  EXPECT_EQ(guards_.at(GetParam()).calls, "jjj(ojjp)jj");
  EXPECT_EQ(taps_.at(GetParam()).sizes.at(kCompared), 2 * sizeof(Digest));
}

TEST_P(MakingAndTriples, BucketsFollowTheTossedOrder) {
  ASSERT_EQ(Outcome([](Tap& /*tap*/) {}), "no error");
  StreamIds streams(task_);
  const std::vector<SharedBit> bits = BitsFromTheMatrices(streams);
  const std::vector<std::uint32_t> order = Shuffled(5 * kLeastBuckets, TossedAt(kOrdersSeed));
  for (std::size_t bucket = 0; bucket < kLeastBuckets; ++bucket) {
    SharedBit a{};
    for (std::size_t i = 0; i < 5; ++i) a ^= bits[3 * order[5 * bucket + i]];
    const AndTriple& triple = made_.at(GetParam())->items[bucket];
    ASSERT_TRUE(triple.a.mac == a.mac && triple.mask.key == bits[3 * order.size() + bucket].key);
  }
}

TEST_P(MakingAndTriples, EachHalfGateIsHashedUnderItsOwnIndexAndItsDirectionsStream) {
  ASSERT_EQ(Outcome([](Tap& /*tap*/) {}), "no error");
  StreamIds streams(task_);
  const std::vector<SharedBit> bits = BitsFromTheMatrices(streams);
  streams.Next(kGeneratorsLabels);
  const StreamId::Parameters stream = streams.NextBothWays(GetParam() == 0)[0].Consume();
  const Tap& tap = taps_.at(GetParam());
  for (const std::uint64_t gate : {0, 1, 1599}) {
    const SharedBit& y = bits[3 * gate + 1];
    Block expected = y.mac ^ y.key ^ Times(y.share(), WithLowestBit(DeltaOf(GetParam()), 0));
    for (const Block& offset : {Block{}, WithLowestBit(DeltaOf(GetParam()), 1)}) {
      std::vector<Block> tile(kBlockBits, bits[3 * gate].key);
      Aes().tweaked_hash(stream.hash_key, offset, {gate, stream.nonce.high}, tile.data(), tile.data(), 1);
      expected ^= tile[0];
    }
    EXPECT_TRUE(tap.BlocksAt(StartOf(tap, kHalfGatesSent), 1600)[gate] == expected) << gate;
  }
}

// After one wrong correction, the two weighted sums differ by its weight times the honest side's delta.
TEST_P(MakingAndTriples, AFailedComparisonShowsOnlyAHash) {
  ASSERT_THAT(Outcome([](Tap& tap) { FlipIn(tap, kCorrections); }), testing::StartsWith("CHEATING"));
  Block weight{};
  TossedAt(kWeightsSeed).Fill({&weight, 1});
  const Block share_of_d = WithLowestBit(DeltaOf(1 - GetParam()), GetParam());
  EXPECT_FALSE(JointBlockAt(kCompared) == FieldOf(FieldId::kBinary).Dot(Single(weight), Single(share_of_d)));
}

TEST_P(MakingAndTriples, SharesAreFreshAndUniformEvenUnderOneTaskId) {
  std::vector<std::uint8_t> bytes;
  for (int run = 0; run < 2; ++run) {
    ASSERT_EQ(Outcome([](Tap& /*tap*/) {}, 4096), "no error");
    bytes.resize(4096);
    for (std::size_t i = 0; const AndTriple& triple : made_.at(GetParam())->items) {
      for (const SharedBit* bit : {&triple.a, &triple.b, &triple.c, &triple.mask})
        bytes[i] = 2 * bytes[i] + bit->share();
      ++i;
    }
  }
  EXPECT_TRUE(LooksUniform(bytes));
}

TEST_P(MakingAndTriples, ASpoiledHalfGateIsAGuessAtOneBitAndLeavesRightTriples) {
  constexpr int kTries = 200;
  double caught = 0;
  for (int i = 0; i < kTries; ++i) {
    const std::string outcome = Outcome([&](Tap& tap) { FlipIn(tap, kHalfGatesSent, 129 * i); });
    caught += outcome != "no error" ? 1 : 0;
    if (outcome == "no error") {
      EXPECT_TRUE(AreAndTriples(*made_[0], *made_[1]));
    } else {
      EXPECT_THAT(outcome, IsError("CHEATING", "an AND triple failed its check"));
    }
  }
  EXPECT_THAT(caught, IsAboutShare(0.5, kTries));
}

// Equal errors would cancel in a plain sum, half of the time.
TEST_P(MakingAndTriples, ManySpoiledHalfGatesAreAlwaysCaught) {
  for (int i = 0; i < 20; ++i) {
    EXPECT_THAT(Outcome([](Tap& tap) {
                  tap.rewrite = [](std::size_t index, MutableBytes gates) {
                    for (std::size_t gate = 0; index == kHalfGatesSent && gate < 50; ++gate) gates[16 * gate + 3] ^= 1;
                  };
                }),
                IsError("CHEATING", "an AND triple failed its check"));
  }
}

TEST_P(MakingAndTriples, EveryOtherLieIsCaught) {
  EXPECT_THAT(Outcome([](Tap& tap) { FlipIn(tap, kCorrections, 77); }), IsError("CHEATING", "an AND triple failed"));
  EXPECT_THAT(Outcome([](Tap& tap) { FlipIn(tap, kLinks, 77); }),
              IsError("CHEATING", "altered a share that it opened"));
  EXPECT_THAT(Outcome([](Tap& tap) { FlipIn(tap, kOrdersSeed); }), IsError("CHEATING", "had not committed to"));
  EXPECT_THAT(Outcome([](Tap& tap) {
                tap.rewrite = [](std::size_t index, MutableBytes matrix) {
                  for (std::size_t column = 0; index == kMatrix && column < 64; ++column) matrix[16 * column] ^= 1;
                };
              }),
              IsError("CHEATING", "OT matrix is inconsistent"));
}

TEST(CheckedKinds, AnInconsistentMatrixIsCaughtInOneDirectionToo) {
  for (const Kind kind : {Kind::kAuthenticatedOwnMasks, Kind::kCheckedOtReceive}) {
    Taps taps;
    taps[0].alter = [](std::size_t position, std::uint8_t& byte) { byte ^= position < 1024 ? 1 : 0; };
    const TaskId task = NewTask();
    const auto make = [&](std::size_t side, Channel& peer) {
      StreamIds streams(task);
      RecordingGuard guard;
      const KindInfo& own = Describe(side == 0 ? kind : Describe(kind).counterpart);
      own.generate(peer, {KeysIn(own.domain, side), side == 0, guard}, streams, 100, {});
    };
    EXPECT_THAT(ErrorOf([&] { RunBoth(taps, make); }), IsError("CHEATING", "OT matrix is inconsistent"));
  }
}

}  // namespace
}  // namespace duet
