// Each check of MASCOT's, against a peer that cheats in just the way that it is there for.
#include "engine/correlations/mascot.h"

#include <numeric>
#include <set>

#include "engine/correlations/field_macs.h"
#include "engine/correlations/ots.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

using Role = std::function<void(MacChecker&, StreamIds&)>;
using Rewrite = std::function<void(std::size_t index, MutableBytes message)>;

// What each side sends for one triple, by message. The checks' are: a turn, a commitment and an opening.
enum TripleMessage : std::uint8_t {
  kMatrix,
  kOtSeed,
  kOtSums,
  kProducts,
  kCope = kProducts + 3,
  kCopeSum = kCope + 3,
  kCopeTurn,
  kCopeOpening = kCopeTurn + 2,
  kSacrifice = kCopeOpening + 3,
  kTripleMessages = kSacrifice + 6,
};

void MakeOneTriple(MacChecker& checker, StreamIds& streams) { MakeFieldTriples(checker, streams, {}, 1); }

// Flips the lowest bit of each of the first blocks of one message.
Rewrite Nudge(std::size_t target, std::size_t blocks = 1) {
  return [=](std::size_t index, MutableBytes message) {
    for (std::size_t i = 0; index == target && i < blocks; ++i) message[i * sizeof(Block)] ^= 1;
  };
}

// The parameters are the cheater's side, of which 0 leads, and the field.
class Mascot : public testing::TestWithParam<std::tuple<std::size_t, FieldId>> {
 protected:
  static std::size_t cheater() { return std::get<0>(GetParam()); }
  static FieldId field() { return std::get<1>(GetParam()); }
  static const DomainKeys& HonestKeys() { return KeysIn(KeyDomain::kSpdz, 1 - cheater()); }

  // How it ends for the honest side. The cheater does the same but for what is rewritten, unless it has its own role.
  std::string Outcome(const Role& role, const Rewrite& rewrite, const Role& cheaters_role = nullptr) {
    taps_ = {};
    guards_ = {};
    taps_.at(cheater()).rewrite = rewrite;
    guards_.at(cheater()).is_lenient = true;
    return ErrorOf([&] {
      RunBoth(taps_, [&](std::size_t side, Channel& peer) {
        const bool cheats = side == cheater();
        StreamIds streams(task_);
        MacChecker checker(peer, {cheats ? *cheaters_keys_ : HonestKeys(), side == 0, guards_.at(side)}, field(),
                           streams.Next(2));
        (cheats && cheaters_role ? cheaters_role : role)(checker, streams);
      });
    });
  }

  TaskId task_ = NewTask();
  const DomainKeys* cheaters_keys_ = &KeysIn(KeyDomain::kSpdz, cheater());
  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
};

INSTANTIATE_TEST_SUITE_P(Roles, Mascot, testing::Combine(testing::Values(0, 1), testing::ValuesIn(kFieldIds)));

TEST_P(Mascot, ChecksTheOtsTheInputsAndTheSacrificeInThatOrder) {
  EXPECT_EQ(Outcome(MakeOneTriple, nullptr), "no error");
  EXPECT_EQ(taps_[0].sizes.size(), kTripleMessages);
  for (const RecordingGuard& guard : guards_) EXPECT_EQ(guard.calls, "jjjj(ojjp)jjj(ojjp)");
}

// A column at which delta is 0 is never read, so a cheater that guesses so is not caught, and changes nothing.
TEST_P(Mascot, CatchesAnInconsistencyInAnyOtColumn) {
  for (std::size_t column = 0; column < kBlockBits; ++column) {
    const std::string outcome = Outcome(MakeOneTriple, [&](std::size_t index, MutableBytes matrix) {
      if (index == kMatrix) matrix[(column % 4 * kBlockBits + column) * sizeof(Block) + 3] ^= 4;
    });
    const bool is_read = BitOf(*HonestKeys().checked_ots().sender.delta, column) == 1;
    ASSERT_EQ(outcome, is_read ? "CHEATING: its OT matrix is inconsistent" : "no error") << column;
  }
}

// These cancel out unless each tile has a weight of its own.
TEST_P(Mascot, CatchesTheSameInconsistencyInTwoTiles) {
  EXPECT_THAT(Outcome(MakeOneTriple, Nudge(kMatrix, 2 * kBlockBits)), IsError("CHEATING", "OT matrix"));
}

TEST_P(Mascot, CatchesDifferentValuesWithinOneInput) {
  EXPECT_THAT(Outcome(MakeOneTriple, Nudge(kCope, 64)), IsError("CHEATING", "authenticated its values inconsistently"));
  EXPECT_THAT(Outcome(MakeOneTriple, Nudge(kCopeSum)), IsError("CHEATING", "authenticated its values inconsistently"));
  const auto masks = [](bool owns) -> Role {
    return [owns](MacChecker& checker, StreamIds& streams) { MakeInputMasks(checker, streams, {}, owns, 3); };
  };
  EXPECT_THAT(Outcome(masks(false), Nudge(0, 64), masks(true)), IsError("CHEATING", "authenticated its values"));
}

TEST_P(Mascot, CatchesAnAlteredProductOrSacrifice) {
  EXPECT_EQ(Outcome(MakeOneTriple, Nudge(kProducts, kBlockBits)), "CHEATING: a triple failed its sacrifice");
  EXPECT_EQ(Outcome(MakeOneTriple, Nudge(kSacrifice)), "CHEATING: a triple failed its sacrifice");
  EXPECT_THAT(guards_.at(1 - cheater()).calls, testing::EndsWith("(ojF)"));
}

TEST_P(Mascot, CatchesAnAlteredSquareOrANumberOutsideTheField) {
  if (field() != FieldId::kPrime) return;
  const Role bits = [](MacChecker& checker, StreamIds& streams) { MakeRandomBits(checker, streams, {}, 1); };
  for (const std::size_t message : {0, 1})
    EXPECT_THAT(Outcome(bits, Nudge(kTripleMessages + message)), IsError("CHEATING", "altered a value"));
  for (const std::size_t target : {kProducts, kCope, kCopeSum, kSacrifice}) {
    const auto overflow = [&](std::size_t index, MutableBytes message) {
      if (index == target) std::ranges::fill(message.last(sizeof(Block)), 0xff);
    };
    EXPECT_THAT(Outcome(MakeOneTriple, overflow), IsError("CHEATING", "not in the field")) << target;
  }
}

// The prime itself would add up to zero with this side's share.
TEST_P(Mascot, CatchesAShareOfACheckOutsideTheField) {
  if (field() != FieldId::kPrime) return;
  const auto check = [](Block share) -> Role {
    return [share](MacChecker& checker, StreamIds& /*streams*/) { checker.CheckZero(Single(share), "it is not zero"); };
  };
  EXPECT_THAT(Outcome(check({}), nullptr, check({0 - kPrimeOffset, ~0ULL})), IsError("CHEATING", "not in the field"));
}

// They would cancel out in a plain sum.
TEST_P(Mascot, CatchesTwoOppositeErrorsInOneCheck) {
  const Role role = [](MacChecker& checker, StreamIds& /*streams*/) {
    checker.Note(std::array{kFieldOne, checker.field().Negative(kFieldOne)}, SecretElements(2));
    checker.Check("caught");
  };
  EXPECT_EQ(Outcome(role, nullptr), "CHEATING: caught");
}

TEST_P(Mascot, CatchesAnOpeningThatWasNotCommittedTo) {
  for (const std::size_t message : {kProducts + 1, kProducts + 2, int{kCopeOpening}})
    EXPECT_THAT(Outcome(MakeOneTriple, Nudge(message)), IsError("CHEATING", "had not committed to"));
  EXPECT_THAT(Outcome(MakeOneTriple, Nudge(kCopeTurn)), IsError("CHEATING", "began a check wrongly"));
}

// A mirrored seed would make a toss zero, and in gf128 a mirrored share would pass any check.
TEST_P(Mascot, CatchesAMirroredCommitment) {
  const auto mirror = [](bool takes_turn) -> Role {
    return [takes_turn](MacChecker& checker, StreamIds& /*streams*/) {
      std::vector<std::uint8_t> message = {0x5c};
      if (takes_turn) checker.peer().Exchange(std::vector(message), message);
      for (const std::size_t size : {32, 48}) {
        message.resize(size);
        checker.peer().Receive(message);
        checker.peer().Send(message);
      }
    };
  };
  const Role toss = [](MacChecker& checker, StreamIds& /*streams*/) { checker.Toss(1); };
  const Role check = [](MacChecker& checker, StreamIds& /*streams*/) {
    checker.CheckZero(Single(kFieldOne), "not zero");
  };
  EXPECT_THAT(Outcome(toss, nullptr, mirror(false)), IsError("CHEATING", "had not committed to"));
  EXPECT_THAT(Outcome(check, nullptr, mirror(true)), IsError("CHEATING", "had not committed to"));
}

TEST_P(Mascot, CatchesACommitmentReplayedInItsTaskOrAnother) {
  const Role tosses = [](MacChecker& checker, StreamIds& /*streams*/) { EXPECT_NE(checker.Toss(1), checker.Toss(1)); };
  std::array<std::vector<std::uint8_t>, 2> first;
  const auto replay_from = [&](std::size_t start) -> Rewrite {
    return [&first, start](std::size_t index, MutableBytes message) {
      if (index < start) first.at(index).assign(message.begin(), message.end());
      if (index >= start) std::ranges::copy(first.at(index % 2), message.begin());
    };
  };
  EXPECT_THAT(Outcome(tosses, replay_from(2)), IsError("CHEATING", "had not committed to"));
  task_ = NewTask();
  const Role toss = [](MacChecker& checker, StreamIds& /*streams*/) { checker.Toss(1); };
  EXPECT_THAT(Outcome(toss, replay_from(0)), IsError("CHEATING", "had not committed to"));
}

TEST_P(Mascot, CatchesAChangedKeyShare) {
  const auto copy = [](const SecretArray<Block>& from) {
    SecretArray<Block> to(from.size());
    std::ranges::copy(from, to.begin());
    return to;
  };
  std::vector<EpochKeys> sets;
  for (const auto& [sender, receiver] : cheaters_keys_->sets()) {
    sets.push_back({{Secret(*sender.delta ^ Times(sets.empty() ? 0 : 1, OnlyBit(9))), copy(sender.seeds)},
                    {copy(receiver.zero_seeds), copy(receiver.one_seeds)}});
  }
  const DomainKeys changed(KeyDomain::kSpdz, OtChecks::kOn, std::move(sets));
  cheaters_keys_ = &changed;
  EXPECT_THAT(Outcome(MakeOneTriple, nullptr), IsError("CHEATING", "under another key"));
}

// Under one task id and one set of keys, so that only fresh randomness can tell two runs apart.
TEST_P(Mascot, WhatAChecksSumsShowIsHiddenByFreshRandomness) {
  std::set<std::uint64_t> seen;
  for (int run = 0; run < 3; ++run) {
    std::array<Block, 2> choices{};
    const Role role = [&](MacChecker& checker, StreamIds& streams) {
      const TaskKeys& task_keys = checker.task_keys();
      choices.at(task_keys.leads ? 0 : 1) =
          MakeCheckedOts({checker.peer(), task_keys, streams}, task_keys.keys.checked_ots(), 1, 1).choices[0];
      Authenticate(checker, streams, {}, SecretElements(1), 1);
    };
    ASSERT_EQ(Outcome(role, nullptr), "no error");
    const Tap& tap = taps_.at(cheater());
    const auto last_of = [&](std::size_t message) {
      return tap
          .BlocksAt(std::accumulate(tap.sizes.begin(), tap.sizes.begin() + message + 1, std::size_t{0}) - sizeof(Block),
                    1)[0]
          .low;
    };
    // The sum of the choices would be the first tile's, times its weight, but for the last tile.
    Block weight{};
    Prg(taps_.at(1 - cheater()).BlocksAt(tap.sizes[kMatrix], 1)[0]).Fill({&weight, 1});
    EXPECT_NE(last_of(kOtSums), FieldOf(FieldId::kBinary).Dot(Single(weight), Single(choices.at(cheater()))).low);
    seen.insert({last_of(kOtSums), last_of(kOtSums + 4)});
  }
  EXPECT_EQ(seen.size(), 6U);
}

TEST(MascotCosts, ATripleTakesUnder46KilobytesAndFourProductsTakeMore) {
  const std::uint64_t block = Describe(Kind::kFpTriples).job_block_items;
  EXPECT_EQ(2 * FieldTripleTraffic({}, block) / block, 45'106U);
  for (const Kind kind : {Kind::kFpTriples, Kind::kGf128Triples, Kind::kFpBits}) {
    Taps taps;
    std::array<std::optional<Correlations>, 2> blocks;
    const TaskId task = NewTask();
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      StreamIds streams(task);
      RecordingGuard guard;
      blocks.at(side) =
          Describe(kind).generate(peer, {KeysIn(KeyDomain::kSpdz, side), side == 0, guard}, streams, 100, {.tau = 4});
    });
    EXPECT_TRUE(Correlated(kind, *blocks[0], *blocks[1]));
    EXPECT_EQ(taps[0].sent.size(), Describe(kind).traffic(100, {.tau = 4}));
    EXPECT_GT(taps[0].sent.size(), 26'000 * 100);
    EXPECT_TRUE(LooksUniform(taps[0].sent));
    EXPECT_TRUE(LooksUniform(AsBytes(std::get<CheckedItems>(*blocks[0]).elements)));
  }
}

TEST(MascotKeys, MatchOnlyThoseOfAPeerThatRunsMaliciousBaseOts) {
  for (const BaseOt kind : {BaseOt::kSemiHonest, BaseOt::kMalicious}) {
    const TaskId task = NewTask();
    std::optional<DomainKeys> ours;
    std::vector<EpochKeys> theirs;
    Taps taps;
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      if (side == 0) ours.emplace(KeyDomain::kSpdz, peer, task, true, OneByOne);
      for (std::size_t set = 0; side == 1 && set < KeySetsOf(KeyDomain::kSpdz); ++set) {
        const TaskId own{
            Hasher("duet key set").Add(task.digest).Add(KeyDomainName(KeyDomain::kSpdz)).Add(set).Finish()};
        theirs.push_back(MakeEpochKeys(peer, own, false, OneByOne, kind));
      }
    });
    for (std::size_t set = 0; const EpochKeys& keys : ours.value().sets()) {
      const ReceiverKeys& both = theirs.at(set++).receiver;
      const Block chosen = (BitOf(*keys.sender.delta, 0) == 0 ? both.zero_seeds : both.one_seeds)[0];
      EXPECT_EQ(chosen == keys.sender.seeds[0], kind == BaseOt::kMalicious);
    }
  }
}

TEST(MascotKeys, EachMacKeyIsIndependentOfTheOtherAndOfTheOtsDelta) {
  std::set<std::uint64_t> seen;
  for (const EpochKeys& keys : KeysIn(KeyDomain::kSpdz, 0).sets())
    seen.insert({keys.sender.delta->low, keys.sender.seeds[0].low});
  EXPECT_EQ(seen.size(), 6U);
}

}  // namespace
}  // namespace duet
