// Ferret's rounds, and its check against a peer that cheats in just the way that it is there for.
#include "engine/ot/ferret.h"

#include <cstring>
#include <set>

#include "engine/correlations/ots.h"
#include "engine/crypto/field.h"
#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

constexpr LpnParameters kFirst = ParametersOf(FerretSize::kSmall);

// Two generators, which outlive their tasks.
class Ferrets : public testing::TestWithParam<KeyDomain> {
 protected:
  // What each side sends in a checked start.
  enum Message : std::uint8_t { kSeedOpening = 15, kTrees, kChallenge, kHash };

  // The semi-honest key domain stands for the unchecked form here. Its checked one is that of every other key domain.
  static const DomainKeys& KeysOf(std::size_t side) { return KeysIn(GetParam(), side, OtChecks::kOff); }

  // Returns whether the OTs were right, and new.
  bool Take(std::size_t tiles, FerretSize size = FerretSize::kSmall, const TaskId& id = NewTask()) {
    std::array<std::vector<Block>, 2> sent;
    std::array<std::vector<Block>, 2> received;
    RunBoth(taps_, [&](std::size_t side, Channel& peer) {
      StreamIds streams(id);
      const TaskKeys task_keys{KeysOf(side), side == 0, guards_.at(side), ferrets_.at(side)};
      const OtTask task{peer, task_keys, streams, {.ot = OtSource::kFerret, .ferret = size}};
      const auto keep_in = [](std::vector<Block>& all) {
        return [&all](const OtRows& piece) { all.insert(all.end(), piece.rows.begin(), piece.rows.end()); };
      };
      choices_.at(side).resize(tiles);
      if (GetParam() == KeyDomain::kSemiHonest)
        return MakeOts(task, tiles, choices_.at(side), keep_in(sent.at(side)), keep_in(received.at(side)));
      const CheckedOts ots = MakeCheckedOts(task, task_keys.keys.cut_and_choose(), tiles, tiles);
      sent.at(side).assign(ots.sent.rows.begin(), ots.sent.rows.end());
      received.at(side).assign(ots.received.rows.begin(), ots.received.rows.end());
      std::ranges::copy(ots.choices, choices_.at(side).begin());
    });
    bool are_right = true;
    for (const std::size_t side : {0, 1}) {
      const Block delta = WithLowestBit(*KeysOf(side).sets()[0].sender.delta, 1);
      // One OT in 37 is enough: a wrong base OT or tree spoils thousands.
      for (std::size_t i = 0; i < tiles * kBlockBits; i += 37) {
        are_right &=
            received.at(1 - side).at(i) == (sent.at(side).at(i) ^ Times(ChoiceAt(choices_.at(1 - side), i), delta));
        if (i < 5000) are_right &= seen_.insert(sent.at(side)[i].high).second;
      }
    }
    return are_right;
  }

  std::string OutcomeAfter(std::size_t cheater, const std::function<void(Tap&)>& cheat, std::size_t tiles = 1) {
    taps_ = {};
    guards_ = {};
    ferrets_ = {std::make_shared<GeneratorState>(), std::make_shared<GeneratorState>()};
    guards_.at(cheater).is_lenient = true;
    cheat(taps_.at(cheater));
    return ErrorOf([&] { EXPECT_TRUE(Take(tiles)); });
  }

  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
  std::array<std::shared_ptr<GeneratorState>, 2> ferrets_ = {std::make_shared<GeneratorState>(),
                                                             std::make_shared<GeneratorState>()};
  std::array<std::vector<Block>, 2> choices_;
  std::set<std::uint64_t> seen_;
};

INSTANTIATE_TEST_SUITE_P(KeyDomains, Ferrets, testing::Values(KeyDomain::kSemiHonest, KeyDomain::kCutAndChoose));

TEST(FerretParameters, AreThoseThatWereRated) {
  EXPECT_THAT(kFirst, testing::FieldsAre(65'536, 2400, 9));
  EXPECT_THAT(ParametersOf(FerretSize::kMedium), testing::FieldsAre(131'072, 2800, 10));
  EXPECT_THAT(ParametersOf(FerretSize::kLarge), testing::FieldsAre(262'144, 3800, 11));
  for (const auto& [size, outputs] :
       {std::pair(FerretSize::kSmall, 1'141'248), {FerretSize::kMedium, 2'707'456}, {FerretSize::kLarge, 7'477'248}}) {
    const std::uint64_t round = ParametersOf(size).trees * ParametersOf(size).depth * sizeof(Block);
    EXPECT_EQ(Ferret::Traffic(size, 1000ULL * outputs, false) - Ferret::Traffic(size, outputs, false), 999 * round);
  }
}

TEST_P(Ferrets, GoOnFromTaskToTaskThroughEverySize) {
  std::size_t tiles = 0;
  for (const std::size_t more : {1, 31, 33, 8851, 1}) {  // The first round ends before the last of these.
    ASSERT_TRUE(Take(more));
    EXPECT_EQ(taps_[0].sent.size(), FerretTraffic(KeysOf(0).checks(), FerretSize::kSmall, tiles += more));
  }
  ASSERT_TRUE(Take(8000, FerretSize::kLarge));
  EXPECT_EQ(ferrets_[0]->ferret().size(), FerretSize::kLarge);
  ASSERT_TRUE(Take(60'000, FerretSize::kMedium));
  EXPECT_EQ(ferrets_[0]->ferret().size(), FerretSize::kMedium);
  EXPECT_TRUE(LooksUniform(AsBytes(choices_[0])));
}

TEST_P(Ferrets, ARoundThatIsTooFarGoneForALargerBaseIsFollowedByOneOfItsOwnSize) {
  ASSERT_TRUE(Take(8900));
  ASSERT_TRUE(Take(100, FerretSize::kLarge));
  EXPECT_EQ(ferrets_[0]->ferret().size(), FerretSize::kSmall);
  ASSERT_TRUE(Take(8000, FerretSize::kLarge));
  EXPECT_EQ(ferrets_[0]->ferret().size(), FerretSize::kLarge);
}

TEST_P(Ferrets, TakeTheirMatrixFromBothSidesSeeds) {
  ASSERT_TRUE(Take(1));
  const std::size_t message = GetParam() == KeyDomain::kSemiHonest ? 0 : kSeedOpening;
  Block key = taps_[0].BlocksAt(StartOf(taps_[0], message), 1)[0] ^ taps_[1].BlocksAt(StartOf(taps_[1], message), 1)[0];
  if (GetParam() != KeyDomain::kSemiHonest) Prg(key).Fill({&key, 1});
  EXPECT_TRUE(ferrets_[0]->ferret().matrix_key() == key && ferrets_[1]->ferret().matrix_key() == key);
}

TEST_P(Ferrets, AreFreshEvenUnderOneTaskId) {
  for (int run = 0; run < 2; ++run) {
    ferrets_ = {std::make_shared<GeneratorState>(), std::make_shared<GeneratorState>()};
    EXPECT_TRUE(Take(4, FerretSize::kSmall, {}));
  }
}

TEST_P(Ferrets, HashEachBlockUnderItsOwnStream) {
  Take(1);
  const TaskId id = NewTask();
  RunBoth(taps_, [&](std::size_t side, Channel& peer) {
    StreamIds streams(id);
    StreamIds expected(id);
    const TaskKeys task_keys{KeysOf(side), side == 0, guards_.at(side), ferrets_.at(side)};
    const OtTask task{peer, task_keys, streams, {.ot = OtSource::kFerret}};
    for (int block = 0; block < 2; ++block) {
      auto [sending, receiving] = expected.NextBothWays(side == 0);
      std::array<Block, 2> keys{};
      std::array<Block, 1> choices{};
      if (GetParam() == KeyDomain::kSemiHonest) {
        MakeOts(
            task, 1, choices, [&](const OtRows& piece) { keys[0] = piece.hash.stream().hash_key; },
            [&](const OtRows& piece) { keys[1] = piece.hash.stream().hash_key; });
      } else {
        const CheckedOts ots = MakeCheckedOts(task, task_keys.keys.cut_and_choose(), 1, 1);
        keys = {ots.sent.hash.stream().hash_key, ots.received.hash.stream().hash_key};
      }
      EXPECT_TRUE(keys[0] == sending.Consume().hash_key && keys[1] == receiving.Consume().hash_key);
    }
  });
}

class CheckedFerrets : public Ferrets {};
INSTANTIATE_TEST_SUITE_P(KeyDomains, CheckedFerrets, testing::Values(KeyDomain::kCutAndChoose));

TEST_P(CheckedFerrets, CheckTheirBaseTossTheirMatrixAndCheckEachRound) {
  ASSERT_EQ(OutcomeAfter(1, [](Tap& /*tap*/) {}), "no error");
  EXPECT_EQ(guards_[0].calls, "jjjj");
  EXPECT_EQ(taps_[0].sizes.at(kTrees), kFirst.trees * kFirst.depth * sizeof(Block));
  EXPECT_EQ(taps_[0].sizes.at(kHash), sizeof(Digest));
  ASSERT_TRUE(Take(9000));
  EXPECT_EQ(guards_[0].calls, "jjjjj");
  EXPECT_THAT(OutcomeAfter(1, [](Tap& tap) { FlipIn(tap, kSeedOpening); }),
              IsError("CHEATING", "had not committed to"));
  EXPECT_THAT(OutcomeAfter(1, [](Tap& tap) { FlipIn(tap, 0, 8 * sizeof(Block) * kTreeBlocks); }),
              IsError("CHEATING", "OT trees"));
}

// An error in the last level is the same in two leaves, and would cancel but for their places' weights.
TEST_P(CheckedFerrets, CatchAWrongSumInAnyLevelOfAnyTree) {
  for (std::size_t level = 0; level < kFirst.depth; ++level) {
    const std::size_t tree = level == 0 ? 0 : (kFirst.trees - 1) / level;
    const auto spoil = [&](Tap& tap) { FlipIn(tap, kTrees, (tree * kFirst.depth + level) * kBlockBits + 77); };
    EXPECT_EQ(OutcomeAfter(level % 2, spoil), "CHEATING: its trees for silent OT are inconsistent") << level;
  }
  EXPECT_THAT(OutcomeAfter(0, [](Tap& tap) { FlipIn(tap, kHash, 255); }), IsError("CHEATING", "silent OT"));
}

TEST_P(CheckedFerrets, CatchAWrongSumInALaterRound) {
  EXPECT_THAT(OutcomeAfter(0, [](Tap& tap) { FlipIn(tap, kHash + 1, 77); }, 9000), IsError("CHEATING", "silent OT"));
}

TEST_P(CheckedFerrets, GiveNothingAfterACheckThatWasCutOffOrOnceTheKeysAreLost) {
  ASSERT_TRUE(Take(1));
  guards_[0].has_lost_keys = true;
  EXPECT_THAT(ErrorOf([&] { Take(1); }), IsError("CHEATING", "keys are lost"));
  const std::size_t all = taps_[1].sent.size();
  EXPECT_THAT(OutcomeAfter(1, [&](Tap& tap) { tap.cut_after = all - 1; }), testing::StartsWith("LINK_LOST"));
  EXPECT_FALSE(ferrets_[0]->ferret().is_ready());
  EXPECT_THAT(ErrorOf([&] { Take(1); }), IsError("INTERNAL", "did not begin well"));
}

TEST_P(CheckedFerrets, LetNoSenderMoveThePath) {
  const auto set_lowest_bits = [](Tap& tap) {
    tap.rewrite = [](std::size_t index, MutableBytes words) {
      for (std::size_t at = 0; index == kTrees && at < words.size(); at += sizeof(Block)) words[at] ^= 1;
    };
  };
  EXPECT_EQ(OutcomeAfter(0, set_lowest_bits, 100), "no error");
}

// The receiver's part of one small round, step by step. The base is the matrix's rows, the trees' pads, and then from
// the next tile the check's.
struct ModelRound {
  static constexpr std::size_t kWords = kFirst.trees * kFirst.depth;
  static constexpr std::size_t kColumns = kFirst.trees << kFirst.depth;
  static constexpr std::size_t kOutputs = 1'141'248;

  ModelRound(std::span<const Block> base, std::vector<Block> words, const Block& tree_key, const Block& matrix_key,
             std::uint64_t round) {
    std::vector<RowPair> rows(kFirst.rows);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].received = base[i];
    for (std::size_t i = 0; i < kWords; ++i) words[i] = WithLowestBit(words[i], 0) ^ base[kFirst.rows + i];
    for (std::size_t tree = 0; tree < kFirst.trees; ++tree) {
      OtKernels().grow_punctured_trees({tree_key ^ Block{tree / 8 * 4096, 0}, kFirst.depth, 1,
                                        &words[tree * kFirst.depth], &noise[tree << kFirst.depth]});
    }
    std::vector<Block> unused(kColumns);
    OtKernels().encode({matrix_key, round, 0, kColumns, rows.data(), rows.size()}, noise.data(), noise.data(),
                       unused.data(), columns.data());
  }

  Digest HashOfCheck(std::span<const Block> base, const Block& seed, const StreamId::Parameters& label) const {
    const Field& field = FieldOf(FieldId::kBinary);
    std::vector<Block> weights(kFirst.trees + 512);
    Prg(seed).Fill(weights);
    Block sum{};
    for (std::size_t tree = 0; tree < kFirst.trees; ++tree) {
      const Block of_tree = field.Dot(std::span(noise).subspan(512 * tree, 512), std::span(weights).last(512));
      sum ^= field.Dot(Single(of_tree), Single(weights[tree]));
    }
    for (std::size_t i = 0; i < kBlockBits; ++i)
      sum ^= field.Dot(Single(base[(Ferret::kFirstBaseTiles - 1) * kBlockBits + i]), Single(OnlyBit(i)));
    return Hasher("duet ferret check").Add(AsBytes(std::span(&label, 1))).Add(AsBytes(Single(sum))).Finish();
  }

  std::vector<Block> noise = std::vector<Block>(kColumns);
  std::vector<Block> columns = noise;
};

// Right OTs cannot show a base that is used twice, a key that is ignored, or a check's sum that is sent bare.
TEST(FerretRounds, UseEachBaseOtOnceAndEveryKeyAndSendOnlyAHash) {
  constexpr Block kMatrixKey = {11, 13};
  const Block delta = WithLowestBit(Random<Block>(), 1);
  std::array<std::vector<Block>, 2> bases = {SeededBlocks(Ferret::kFirstBaseTiles * kBlockBits, 1)};
  for (Block& row : bases[0]) {
    bases[1].push_back(WithLowestBit(row, 0) ^ Times(BitOf(row, 0), delta));
    row = WithLowestBit(row, 0);
  }
  const TaskId id = NewTask();
  std::array<std::vector<Block>, 2> received;
  Taps taps;
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    StreamIds streams(id);
    RecordingGuard guard;
    const Ferret::Task task{peer, streams, side == 0, &guard, FerretSize::kSmall};
    Ferret ferret;
    std::size_t given = 0;
    ferret.Start(task, delta, kMatrixKey, [&](std::span<Block> ours, std::span<Block> theirs) {
      std::copy_n(&bases[0][given], ours.size(), ours.begin());
      std::copy_n(&bases[1][given], ours.size(), theirs.begin());
      given += ours.size();
    });
    std::vector<Block> sent(ModelRound::kOutputs + 1024);
    received.at(side) = sent;
    ferret.Take(task, sent, received.at(side));
  });

  StreamIds streams(id);
  std::vector<Block> base = bases[1];
  for (const std::size_t round : {0, 1}) {
    const Block tree_key = streams.NextBothWays(false)[1].Consume().hash_key;
    const ModelRound model(base, taps[0].BlocksAt(StartOf(taps[0], 3 * round), ModelRound::kWords), tree_key,
                           kMatrixKey, round + 1);
    const std::span<const Block> taken =
        std::span(received[1]).subspan(round * ModelRound::kOutputs, round == 0 ? ModelRound::kOutputs : 1024);
    EXPECT_EQ(std::memcmp(taken.data(), model.columns.data(), taken.size_bytes()), 0) << round;
    const Block seed = taps[1].BlocksAt(StartOf(taps[1], 3 * round + 1), 1)[0];
    EXPECT_THAT(Bytes(taps[0].sent).subspan(StartOf(taps[0], 3 * round + 2), sizeof(Digest)),
                testing::ElementsAreArray(model.HashOfCheck(base, seed, streams.NextBothWays(false)[1].Consume())));
    base.assign(model.columns.begin() + ModelRound::kOutputs, model.columns.end());
  }
}

// With a base of zeros, a receiver's rows are the noise alone, and what a sender sends is its trees' own sums.
class FerretsOnZeros : public testing::Test {
 protected:
  void Run(bool is_checked, const Block& choices_of_the_check = {}) {
    RunBoth(taps_, [&](std::size_t side, Channel& peer) {
      StreamIds streams(TaskId{});
      RecordingGuard guard{};
      guard.is_lenient = true;
      const Ferret::Task task{peer, streams, side == 0, is_checked ? &guard : nullptr, FerretSize::kSmall};
      Ferret ferret;
      std::size_t given = 0;
      ferret.Start(task, kDelta, {}, [&](std::span<Block> sent, std::span<Block> received) {
        std::ranges::fill(sent, Block{});
        for (Block& row : received) {
          const std::size_t from_end = Ferret::kFirstBaseTiles * kBlockBits - given++;
          row = from_end <= kBlockBits ? Times(BitOf(choices_of_the_check, kBlockBits - from_end), kDelta) : Block{};
        }
      });
      EXPECT_EQ(given, Ferret::kFirstBaseTiles * kBlockBits);
      ferret.Take(task, sent_.at(side), received_.at(side));
    });
  }

  static constexpr Block kDelta = {0x1235, 0x5678};
  Taps taps_;
  std::array<std::vector<Block>, 2> sent_ = {std::vector<Block>(8192), std::vector<Block>(8192)};
  std::array<std::vector<Block>, 2> received_ = sent_;
};

TEST_F(FerretsOnZeros, EachTreeHasOneNoisyLeafAndARootOfItsOwn) {
  Run(false);
  for (std::size_t i = 0; i < sent_[0].size(); ++i)
    ASSERT_TRUE((sent_[0][i] ^ received_[1][i]) == Times(i % 512 == 511 ? 1 : 0, kDelta)) << i;
  Run(false);
  std::set<std::uint64_t> words;
  for (const Block& word : taps_[0].BlocksAt(0, 2 * kFirst.trees * kFirst.depth)) words.insert(word.high);
  EXPECT_EQ(words.size(), 2 * kFirst.trees * kFirst.depth);
}

TEST_F(FerretsOnZeros, TheNoisesWeightTravelsUnderTheLastChoices) {
  const Block choices{0xabcdef, 0x13579b};
  Run(true, choices);
  const std::vector<Block> challenge = taps_[0].BlocksAt(StartOf(taps_[0], 1), 2);
  std::vector<Block> weights(kFirst.trees + 512);
  Prg(challenge[0]).Fill(weights);
  const Field& field = FieldOf(FieldId::kBinary);
  const Block of_trees = field.Sum(std::span(weights).first(kFirst.trees));
  EXPECT_TRUE(challenge[1] == (field.Dot(Single(of_trees), Single(weights.back())) ^ choices));
  EXPECT_FALSE(challenge[0] == taps_[1].BlocksAt(StartOf(taps_[1], 1), 1)[0]);
}

}  // namespace
}  // namespace duet
