#include "engine/backends/cut_and_choose/cut_and_choose.h"

#include <map>
#include <set>

#include "engine/backends/cut_and_choose/output_mac.h"
#include "engine/backends/cut_and_choose/roles.h"
#include "engine/crypto/aes.h"
#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

// Few enough to try often. One wrong copy never has the majority.
constexpr Odds kFiveCopies = {Security::kMalicious, 5, 2, 80, 240};
using Sources = std::vector<CopySource>;

// Its garbler makes some copies from other things.
class AlteredCopies final : public BoundBackend {
 public:
  AlteredCopies(const Odds& odds, std::function<void(Sources&)> alter) : odds_(odds), alter_(std::move(alter)) {}

  std::string_view name() const override { return "altered"; }
  Security security() const override { return odds_.security; }
  Cost Price(const Plan& plan, Party party) const override { return CutAndChoose(odds_).Price(plan, party); }

  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override {
    const Layout layout(plan, odds_, kHalfGates);
    if (context.party != layout.garbler) return CutAndChoose(odds_).Run(plan, inputs, context);
    Sources sources = PrepareCopies(layout, inputs, context);
    alter_(sources);
    GarbleCopies(sources);
    return {};
  }

 private:
  const Odds& odds_;
  const std::function<void(Sources&)> alter_;
};

// How often the evaluator of 1 & `input` ends with each output, or with "caught" for that reason.
std::map<std::string, double> Outcomes(int tries, const Odds& odds, std::uint64_t input, const std::string& reason,
                                       const std::function<void(Sources&)>& alter) {
  const Values inputs = TwoBits(1, input);
  const Plan plan = OneGate(inputs, Audience::kParty1);
  std::map<std::string, double> counts;
  for (int i = 0; i < tries; ++i) {
    ProtocolRun run;
    const std::string outcome = AgainstCheater(0, run, AlteredCopies(odds, alter), plan, inputs);
    ++counts[testing::Matches(IsError("CHEATING", reason))(outcome) ? "caught" : outcome];
  }
  return counts;
}

// Its first copies give 0 where the others give the evaluator's input.
std::map<std::string, double> WithWrongCopies(int tries, const Odds& odds, std::uint64_t input, std::size_t copies) {
  const Plan wrong = FittedTo(CutAndChoose(odds), OneGate(TwoBits(1, input), Audience::kParty1, true));
  const Layout layout(wrong, odds, kHalfGates);
  return Outcomes(tries, odds, input, "an opened copy is not the circuit", [&](Sources& sources) {
    const Common& right = *sources[0].common;
    const auto common =
        std::make_shared<const Common>(Common{layout, right.context, right.encoding, right.public_bits});
    for (std::size_t i = 0; i < copies; ++i) sources[i].common = common;
  });
}

// The message for choice 1 is wrong in the first OTs.
std::map<std::string, double> WithSpoiledOts(int tries, const Odds& odds, std::uint64_t input, std::size_t count) {
  return Outcomes(tries, odds, input, "spoiled an OT", [&](Sources& sources) {
    const SenderOts& right = *sources[0].ots;
    const auto ots = std::make_shared<SenderOts>(
        SenderOts{SecretArray<Block>(right.zero.size()), SecretArray<Block>(right.one.size())});
    std::ranges::copy(right.zero, ots->zero.begin());
    std::ranges::copy(right.one, ots->one.begin());
    for (std::size_t i = 0; i < count; ++i) ots->one[i] = {};
    for (CopySource& source : sources) source.ots = ots;
  });
}

using testing::ElementsAre;
using testing::Pair;

TEST(CutAndChoose, HasTheOddsThatItClaims) {
  const auto [security, copies, opened, data_bits, spare_bits] = kMaliciousOdds;
  const std::uint32_t majority = kMaliciousOdds.evaluated() / 2 + 1;
  EXPECT_NEAR(Log2Choose(copies - majority, opened) - Log2Choose(copies, opened), -40.26, 0.01);
  // The expected number of words of the code with at most 40 ones.
  double light = 0;
  for (int weight = 1; weight <= 40; ++weight)
    light += std::exp2(Log2Choose(data_bits + spare_bits, weight) - spare_bits);
  EXPECT_LT(std::log2(light), -60);
}

TEST(CutAndChoose, ACovertGarblersWrongCopyIsCaughtFifteenTimesInSixteen) {
  constexpr int kTries = 1600;
  EXPECT_THAT(WithWrongCopies(kTries, kCovertOdds, 1, 1),
              ElementsAre(Pair("0x0", IsAboutShare(1. / 16, kTries)), Pair("caught", testing::_)));
}

TEST(CutAndChoose, ACovertGarblerThatProbesAnInputBitIsCaughtAtLeastSevenTimesInEight) {
  constexpr int kTries = 800;
  EXPECT_THAT(WithSpoiledOts(kTries, kCovertOdds, 0, 4),
              ElementsAre(Pair("0x0", IsAboutShare(1. / 8, kTries)), Pair("caught", testing::_)));
  EXPECT_THAT(WithSpoiledOts(50, kCovertOdds, 1, 4), ElementsAre(Pair("caught", 50)));
}

TEST(CutAndChoose, AWrongCopyIsOpenedOrOutvotedWhateverTheInput) {
  for (const auto& [odds, tries] : {std::pair(&kFiveCopies, 300), std::pair(&kMaliciousOdds, 50)}) {
    for (const std::uint64_t input : {0, 1}) {
      EXPECT_THAT(WithWrongCopies(tries, *odds, input, 1),
                  ElementsAre(Pair(fmt::format("0x{}", input), testing::_),
                              Pair("caught", IsAboutShare(1. * odds->opened / odds->copies, tries))));
    }
  }
  EXPECT_THAT(WithWrongCopies(5, kMaliciousOdds, 1, 25), ElementsAre(Pair("caught", 5)));
}

TEST(CutAndChoose, WhetherASpoiledOtIsCaughtDoesNotDependOnTheInput) {
  for (const auto& [odds, tries] : {std::pair(&kCovertOdds, 100), std::pair(&kMaliciousOdds, 50)}) {
    for (const std::uint64_t input : {0, 1}) {
      EXPECT_THAT(WithSpoiledOts(tries, *odds, input, 1),
                  ElementsAre(Pair(fmt::format("0x{}", input), testing::_), Pair("caught", IsAboutShare(0.5, tries))));
    }
  }
}

TEST(CutAndChoose, DifferentInputsInDifferentCopiesAreCaught) {
  // Its own bit; that and one of the random ones, which a plain sum would cancel; the random ones alone.
  for (const std::vector<std::uint64_t>& places : {std::vector<std::uint64_t>{128}, {0, 128}, {5}}) {
    const auto alter = [&](Sources& sources) {
      const auto other = std::make_shared<Bits>(*sources[0].input);
      for (const std::uint64_t place : places) other->Flip(place, 1);
      for (std::size_t i = 0; i < sources.size(); i += 2) sources[i].input = other;
    };
    for (const std::uint64_t input : {0, 1})
      EXPECT_THAT(Outcomes(2, kMaliciousOdds, input, "different inputs to different copies", alter),
                  ElementsAre(Pair("caught", 2)));
  }
}

// Party 0 garbles one gate, whose output both learn.
class AlteredMessages : public testing::Test {
 protected:
  // The garbler's messages under kFiveCopies, after the OTs' one. Each group has a run of messages for each copy.
  static constexpr std::size_t kCommitments = 1;
  static constexpr std::size_t kPromises = kCommitments + 2 * 5 + 2;
  static constexpr std::size_t kSeeds = kPromises + 2 * 5 + 2;
  static constexpr std::size_t kColours = kSeeds + 2 * 2;
  static constexpr std::size_t kBodies = kColours + 2 * 3;
  enum Body : std::uint8_t { kCorrections, kLabels, kTables, kMacTables, kResultColours, kBodyMessages };

  AlteredMessages() { honest_.Run(CutAndChoose(kFiveCopies), plan_, inputs_); }

  std::string Flipped(std::size_t cheater, std::size_t message, std::size_t bit = 0) {
    run_.emplace();
    FlipIn(run_->taps.at(cheater), message, bit);
    return AgainstCheater(cheater, *run_, CutAndChoose(kFiveCopies), plan_, inputs_);
  }

  const Values inputs_ = TwoBits(1, 1);
  const Plan plan_ = OneGate(inputs_, Audience::kBoth);
  ProtocolRun honest_;
  std::optional<ProtocolRun> run_;
};

TEST_F(AlteredMessages, AnOpenedCopyMustBeWhatWasPromised) {
  ASSERT_EQ(honest_.taps[0].sizes.size(), kBodies + 3 * kBodyMessages);
  EXPECT_THAT(Flipped(0, kSeeds + 1, 200), IsError("CHEATING", "another seed"));
  for (const auto& [byte, reason] : {std::pair(offsetof(Promise, input_hash), "is not the circuit"),
                                     std::pair(offsetof(Promise, ot_labels), "spoiled an OT"),
                                     std::pair(offsetof(Promise, body), "is not the circuit")}) {
    ProtocolRun run;
    run.taps[0].rewrite = [&, at = byte](std::size_t index, MutableBytes message) {
      if (index >= kPromises && index < kSeeds && message.size() == sizeof(Promise)) message[at] ^= 1;
    };
    EXPECT_THAT(AgainstCheater(0, run, CutAndChoose(kFiveCopies), plan_, inputs_), IsError("CHEATING", reason));
  }
}

TEST_F(AlteredMessages, TheGarblersInputMustBeTheOneThatItCommittedTo) {
  for (std::size_t message = kColours; message < kBodies; ++message)
    EXPECT_THAT(Flipped(0, message), IsError("CHEATING", "another input than it had committed to"));
}

// Even a part that the evaluator does not use, such as a row or a correction that it did not choose.
TEST_F(AlteredMessages, AnEvaluatedCopyMustBeWhatWasPromisedInEveryPartAndOutputsWaitForAll) {
  for (std::size_t message = kBodies; message < honest_.taps[0].sizes.size(); ++message) {
    for (const std::size_t bit : {0, 1, 130, 259}) {
      EXPECT_THAT(Flipped(0, message, bit), IsError("CHEATING", "another copy than it had committed to"));
      EXPECT_EQ(run_->sides[1].released_at, std::nullopt);
    }
  }
}

TEST_F(AlteredMessages, AnEvaluatorCannotForgeEvenAOneBitOutput) {
  const std::size_t last = honest_.taps[1].sizes.size() - 1;
  for (const std::size_t bit : {0, 63, 127, 128})
    EXPECT_THAT(Flipped(1, last, bit), IsError("CHEATING", "forged an output"));
  // A tag of one bit would pass half of the time.
  for (int i = 0; i < 30; ++i) EXPECT_THAT(Flipped(1, last, 128), IsError("CHEATING", "forged an output"));
}

TEST_F(AlteredMessages, NoneBringsAWrongAnswer) {
  const Values zero_is_honest = TwoBits(0, 0);
  for (const std::size_t cheater : {0, 1}) {
    for (std::size_t turn = 0; turn < 2 * honest_.taps.at(cheater).sizes.size(); ++turn) {
      ProtocolRun run;
      FlipIn(run.taps.at(cheater), turn / 2, turn % 2 * 131);
      EXPECT_THAT(AgainstCheater(cheater, run, CutAndChoose(kFiveCopies), plan_, zero_is_honest),
                  testing::AnyOf("0x0", testing::StartsWith("CHEATING")));
    }
  }
}

TEST_F(AlteredMessages, TheGarblerSaysThatOutputsMayLeaveBeforeTheFirstTables) {
  EXPECT_EQ(honest_.sides[0].released_at, StartOf(honest_.taps[0], kBodies));
}

TEST_F(AlteredMessages, ARefusalToOpenCountsAsCheatingInACovertJob) {
  static constexpr Odds kCovertFive = {Security::kCovert, 5, 2, 80, 240};
  const auto cut_before = [&](std::size_t message, const Odds& odds, bool stopped_here = false) {
    ProtocolRun run;
    run.taps[0].cut_after = StartOf(honest_.taps[0], message);
    run.sides[1].stopped_here = stopped_here;
    return AgainstCheater(0, run, CutAndChoose(odds), plan_, inputs_);
  };
  // From its half of the challenge's toss to the last opened copy's corrections.
  for (std::size_t message = kSeeds - 1; message < kColours; ++message) {
    EXPECT_THAT(cut_before(message, kCovertFive), testing::StartsWith("BROKEN_OFF")) << message;
    EXPECT_THAT(cut_before(message, kCovertFive, true), testing::StartsWith("LINK_LOST"));
    EXPECT_THAT(cut_before(message, kFiveCopies), testing::StartsWith("LINK_LOST"));
  }
  for (const std::size_t message : {kSeeds - 2, kColours})
    EXPECT_THAT(cut_before(message, kCovertFive), testing::StartsWith("LINK_LOST"));
}

TEST_F(AlteredMessages, AMaliciousGarblerThatLeavesAfterTheChallengeIsCounted) {
  const Values inputs = TwoBits(1, 1);
  const Plan plan = OneGate(inputs, Audience::kParty1);
  ProtocolRun whole;
  whole.Run(CutAndChoose(kFiveCopies), plan, inputs);
  EXPECT_THAT(whole.sides[1].guard.calls, testing::Not(testing::HasSubstr("U")));
  ProtocolRun run;
  run.taps[0].cut_after = StartOf(whole.taps[0], kSeeds);
  EXPECT_THROW(run.Run(CutAndChoose(kFiveCopies), plan, inputs), LinkLost);
  EXPECT_THAT(run.sides[1].guard.calls, testing::EndsWith("?jU"));
}

// All inputs and outputs are zero, and nothing that the evaluator sends may show it.
TEST(CutAndChoose, TheEvaluatorsChoicesAndWhatItSendsBackLookRandom) {
  constexpr std::size_t kBits = 16'385;  // One more than a block of OTs encodes.
  Builder builder({kBits, kBits});
  builder.Output(Add(builder, builder.Input(0), builder.Input(1)));
  const Values zeros = {Column(kBits, false, 1), Column(kBits, false, 1)};
  ProtocolRun run;
  run.Run(CutAndChoose(kCovertOdds), PlanOf(std::move(builder).Finish(), zeros, {}, {Audience::kParty0}), zeros);
  EXPECT_TRUE(run.sides[0].outputs[0] == zeros[0]);
  EXPECT_TRUE(LooksUniform(run.sides[1].online));
  EXPECT_TRUE(LooksUniform(Bytes(run.sides[1].online).last(kBits / 8)));
}

TEST(CutAndChoose, SeedsHidingBitsAndEncodingsAreFreshEvenUnderOneTaskId) {
  const Values inputs = TwoBits(0, 0);
  std::set<std::uint64_t> seen;
  const auto note = [&](Sources& sources) {
    for (const CopySource& source : sources) seen.insert(CopySecrets(source.common->layout, *source.seed).offset->high);
    seen.insert(sources[0].input->blocks()[0].high);
    seen.insert(Hasher("test").Add(sources[0].common->encoding.CombinationOf(0)).FinishAsBlocks()[0].high);
  };
  for (int i = 0; i < 3; ++i) {
    ProtocolRun run{.task = {}};
    run.Run(AlteredCopies(kFiveCopies, note), OneGate(inputs, Audience::kParty1), inputs);
  }
  EXPECT_EQ(seen.size(), 3 * (5 + 2U));
}

// An opened copy shows the pads of both of an OT's messages, so they must serve no other.
TEST_F(AlteredMessages, EachCopyHashesTheOtsUnderAKeyOfItsOwn) {
  std::set<std::uint64_t> seen;
  for (const std::size_t message : {kSeeds + 2, kSeeds + 3, kBodies, kBodies + kBodyMessages}) {
    const std::vector<Block> corrections = honest_.taps[0].BlocksAt(StartOf(honest_.taps[0], message), 2);
    seen.insert((corrections[0] ^ corrections[1]).high);
  }
  EXPECT_EQ(seen.size(), 4U);
}

TEST(CutAndChoose, NoTwoInputBitsShareMostOfTheirCombinations) {
  const Values inputs = {Column(200, false, 1), Column(200, false, 1)};
  const Plan plan = PlanOf(Comparison(200), inputs);
  const Layout layout(plan, kMaliciousOdds, kHalfGates);
  EXPECT_EQ(layout.encoded_bits(), 200 + 3 * 240U);
  const Encoding encoding(layout, SeededBlocks(1, 1)[0]);
  std::vector<std::set<std::uint64_t>> words(201);
  for (std::uint64_t bit = 0; bit < 200; ++bit) {
    for (const std::uint8_t spare : encoding.CombinationOf(bit)) words[bit].insert(encoding.SparesOf(bit) + spare);
    for (const std::uint64_t other : {bit / 2, bit - std::min<std::uint64_t>(bit, 80), std::uint64_t{200}}) {
      std::vector<std::uint64_t> sum;
      std::ranges::set_symmetric_difference(words[bit], words[other], std::back_inserter(sum));
      EXPECT_TRUE(other == bit || sum.size() > 80) << bit << " " << other;
    }
  }
}

TEST(CutAndChoose, MemoryDoesNotFollowTheGates) {
  const SharedProgram program =
      ProgramOf("input a.x: u2[n]; input b.y: u2[m]; output r = edit_distance(a.x, b.y) to a, b");
  const Cost cost = CutAndChoose(kMaliciousOdds).Price(BoundPlanOf(GraphAt(*program, {10'000, 10'000})), Party::k0);
  EXPECT_GT(cost.and_gates, 500'000'000U);
  EXPECT_LT(cost.memory, 16 * kMiB);
  EXPECT_EQ(WordProduct().and_gates, 729U);
}

// The garbler hashes two messages for each OT.
TEST(CutAndChoose, NoKeyHashesMoreThan4096OtMessages) {
  constexpr std::size_t kOts = 2048;
  SecretArray<Block> messages(2 * kOts + kBlockBits);
  Prg({1, 2}).Fill(messages);
  std::array<Block, 3> keys;
  Prg({3, 4}).Fill(keys);
  const SecretArray<Block> hashes = HashOtMessages({3, 4}, messages);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto encrypted = [&](Block block) {
      Aes().encrypt(keys.at(i / kOts), &block, &block, 1);
      return block;
    };
    const Block once = encrypted(messages[i]);
    ASSERT_EQ(hashes[i], encrypted(once ^ Block{i, 0}) ^ once) << i;
  }
}

}  // namespace
}  // namespace duet
