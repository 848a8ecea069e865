// What a peer gains by departing from a protocol on sets.
#include <gmock/gmock.h>

#include <set>

#include "engine/sets/match_store.h"
#include "engine/sets/tag_list.h"
#include "tests/support/errors.h"
#include "tests/support/sets.h"

namespace duet {
namespace {

// A querier that knows the table's keys, and tries to confirm several of them in each bin.
class GreedyQuerier {
 public:
  // Makes a bin's label from the fingerprints of the table's keys there.
  using Strategy = std::function<Block(const std::vector<Block>&)>;

  struct Guess {
    std::uint32_t bin;
    Block fingerprint;
    Block mask;  // F for that bin and key, if the bin's mac serves for it.
  };

  GreedyQuerier(const SetSession& session, const BinParameters& parameters, const ClearRows& table,
                const Strategy& strategy)
      : hash(SetCoins(session).Toss()) {
    std::vector<Block> fingerprints(table.rows());
    std::vector<KeyBins> bins(table.rows());
    hash.Fingerprints(table, 0, fingerprints);
    hash.Bins(fingerprints, parameters.bins, bins);
    std::vector<std::vector<Block>> by_bin(parameters.bins);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      for (const std::uint32_t bin : bins[row]) by_bin[bin].push_back(fingerprints[row]);
    }
    std::vector<Block> labels(parameters.bins);
    std::vector<Block> macs(parameters.bins);
    std::ranges::transform(by_bin, labels.begin(), strategy);
    ChooseVoles(session, VoleChecks::kAsTheKeysSay, parameters.label_words, labels, macs);
    OprfValues values(hash, parameters.label_words);
    for (std::uint32_t bin = 0; bin < parameters.bins; ++bin) {
      for (const Block& fingerprint : by_bin[bin]) {
        values.Set(&bin, &fingerprint, Single(macs[bin]));
        values.CopyFirstBlocks(&guesses.emplace_back(Guess{bin, fingerprint}).mask);
      }
    }
  }

  const KeyHash hash;
  std::vector<Guess> guesses;
};

// Three bins, each of which has every key of the table.
constexpr std::uint64_t kGuessedRows = 20;
using ConfirmedByBin = std::array<std::uint64_t, 3>;

ConfirmedByBin ConfirmedInMatch(SetRun& run, const SetShape& shape, const GreedyQuerier::Strategy& strategy) {
  const ClearRows table = RowsOfNumbers(KeysFrom(0, kGuessedRows), 64);
  MatchStore store(shape);
  std::vector<std::pair<std::uint32_t, std::uint64_t>> tags;
  run.Run(
      [&](const SetSession& session) {
        const GreedyQuerier querier(session, store.parameters(), table, strategy);
        std::vector<BandCells> cells(store.words().size(), BandCells(store.layout()));
        for (std::size_t i = 0; i < cells.size(); ++i) store.ReceiveCells(session.peer, store.words()[i], cells[i]);
        for (const GreedyQuerier::Guess& guess : querier.guesses) {
          std::uint32_t start = 0;
          Block band{};
          std::uint64_t tag = guess.mask.low;
          store.Locate(querier.hash, &guess.bin, Single(guess.fingerprint), &start, &band);
          cells[0].AddValues(&start, &band, {&tag, 1});
          tags.emplace_back(guess.bin, LowBits(tag, store.words()[0].bits));
        }
      },
      [&](const SetSession& session) { run.of_table = MatchAsTable(session, shape, table, nullptr); });
  KeyNumbers right(store.parameters().bins);
  RowWords().Read(*run.of_table.tags, 0, 0, right);
  ConfirmedByBin confirmed{};
  for (const auto& [bin, tag] : tags) confirmed.at(bin) += tag == right[bin] ? 1 : 0;
  return confirmed;
}

// Reads the list one bit at a time.
std::vector<__uint128_t> TagsInList(Bytes list, const TagListCode& code) {
  const auto bit = [&](std::uint64_t at) { return (list[at / 8] >> (at % 8)) & 1; };
  std::vector<__uint128_t> tags;
  std::uint64_t low = 8 * DivideRoundingUp(code.length_of_highs(), 8);
  for (std::uint64_t at = 0; at < code.length_of_highs(); ++at) {
    if (bit(at) == 0) continue;
    __uint128_t tag = __uint128_t{at - tags.size()} << code.low_bits();
    for (std::uint32_t place = 0; place < code.low_bits(); ++place)
      tag |= static_cast<__uint128_t>(bit(low++)) << place;
    tags.push_back(tag);
  }
  return tags;
}

ConfirmedByBin ConfirmedInIntersection(SetRun& run, const SetShape& shape, const GreedyQuerier::Strategy& strategy) {
  const ClearRows table = RowsOfNumbers(KeysFrom(0, kGuessedRows), 64);
  const BinParameters parameters = ParametersOfIntersection(shape);
  const TagListCode code(kBinsPerKey * kGuessedRows, parameters.tag_bits);
  ConfirmedByBin confirmed{};
  run.Run(
      [&](const SetSession& session) {
        const GreedyQuerier querier(session, parameters, table, strategy);
        std::vector<std::uint8_t> list(code.bytes());
        session.peer.Receive(list);
        const std::vector<__uint128_t> tags = TagsInList(list, code);
        for (const GreedyQuerier::Guess& guess : querier.guesses)
          confirmed.at(guess.bin) += std::ranges::count(tags, code.TagIn(guess.mask));
      },
      [&](const SetSession& session) { IntersectAsTable(session, shape, table, [] {}); });
  return confirmed;
}

TEST(AlteredSetPeer, AQuerierCannotTestTwoKeysInOneBin) {
  const auto one = [](const std::vector<Block>& keys) { return keys[4]; };
  const auto sum = [](const std::vector<Block>& keys) { return keys[0] ^ keys[1]; };
  const auto halves = [](const std::vector<Block>& keys) { return Block{keys[0].low, keys[1].high}; };
  for (const auto confirmed : {ConfirmedInMatch, ConfirmedInIntersection}) {
    for (const std::uint32_t bits : {40, 64}) {
      const SetShape shape{.keys = 1, .table_rows = kGuessedRows, .statistical_bits = bits};
      ASSERT_EQ(ParametersOfMatch(shape).label_words, bits == 40 ? 1U : 2U);
      std::array<SetRun, 4> runs;
      EXPECT_THAT(confirmed(runs[0], shape, one), testing::Each(1U));
      EXPECT_THAT(confirmed(runs[1], shape, sum), testing::Each(0U));
      EXPECT_THAT(confirmed(runs[2], shape, halves), testing::Each(bits == 40 ? 1U : 0U));
      // Without delta, nothing stops it.
      runs[3].dealing.delta = {};
      EXPECT_THAT(confirmed(runs[3], shape, sum), testing::Each(kGuessedRows));
    }
  }
  EXPECT_EQ(AnswersOfIntersection({1, kGuessedRows}), 3U);
}

// Half of the keys are in the table.
class AlteredSetBytes : public testing::Test {
 protected:
  static constexpr SetShape kShape = {.keys = 100, .table_rows = 150};

  KeyNumbers Intersect(const IntersectionForm& form, SetRun& run) const { return form.Run(run, kShape, keys_, table_); }
  void Match(SetRun& run) const { run.Match(kShape, keys_, table_, nullptr); }

  static void Flip(SetRun& run, std::size_t side, std::size_t position, std::uint8_t bits) {
    run.taps.at(side).alter = [=](std::size_t at, std::uint8_t& byte) { byte ^= at == position ? bits : 0; };
  }

  const ClearRows keys_ = RowsOfNumbers(KeysFrom(0, kShape.keys), 200);
  const ClearRows table_ = RowsOfNumbers(KeysFrom(50, kShape.table_rows), 200);
  const IntersectionForm& checked_ = kIntersectionForms[1];
};

TEST_F(AlteredSetBytes, NeitherSideCanSteerTheSeed) {
  for (const std::size_t side : {0, 1}) {
    SetRun run;
    Flip(run, side, sizeof(Digest), 1);
    EXPECT_THAT(ErrorOf([&] { Match(run); }), IsError("CHEATING", "had not committed"));
    EXPECT_EQ(run.taps.at(1 - side).sent.size(), Commitments::kTossBytes);
  }
}

TEST_F(AlteredSetBytes, TwoOperatorsDoNotShareACommitment) {
  const auto toss_as = [](std::uint64_t number) {
    return [=](SetSession session) {
      session.number = number;
      SetCoins(session).Toss();
    };
  };
  EXPECT_THAT(ErrorOf([&] { SetRun().Run(toss_as(1), toss_as(2)); }), IsError("CHEATING", "had not committed"));
}

TEST_F(AlteredSetBytes, AnyByteGivesAnErrorOrAMissAndNeverAFalseMatch) {
  const auto is_harmless =
      testing::AnyOf("no error", IsError("CHEATING", "committed"), IsError("PEER_MISBEHAVED", "list of tags"));
  for (const std::size_t side : {0, 1}) {
    for (const IntersectionForm& form : kIntersectionForms) {
      const SetPrice price = form.price(kShape);
      for (std::size_t at = 0; at < (side == 0 ? price.from_querier : price.from_table); at += 13 + at / 8) {
        SetRun run;
        Flip(run, side, at, 0x41);
        KeyNumbers flags(kShape.keys);
        EXPECT_THAT(ErrorOf([&] { flags = Intersect(form, run); }), is_harmless);
        EXPECT_THAT(std::span(flags).first(50), testing::Each(0U));
      }
    }
    SetRun run;
    run.taps.at(side).alter = [](std::size_t at, std::uint8_t& byte) {
      if (at >= Commitments::kTossBytes) byte = 0xff;
    };
    Match(run);
    EXPECT_EQ(run.queried.shares.tags->rows(), BinsOf(kShape));
  }
}

TEST_F(AlteredSetBytes, AListWithMoreOrFewerTagsIsRefused) {
  const TagListCode code(kShape.table_rows, kBlockBits);
  ASSERT_NE(code.length_of_highs() % 8, 0U);
  const std::array<std::function<void(MutableBytes)>, 3> changes = {
      [](MutableBytes highs) { std::ranges::fill(highs, 0); },
      [](MutableBytes highs) { std::ranges::fill(highs.first(highs.size() - 1), 0xff); },
      [](MutableBytes highs) {  // One tag moves past the end.
        std::uint8_t& byte = *std::ranges::find_if(highs, [](std::uint8_t each) { return each != 0; });
        byte &= byte - 1;
        highs.back() |= 0x80;
      }};
  for (const auto& change : changes) {
    SetRun run;
    run.taps[1].rewrite = [&](std::size_t index, MutableBytes message) {
      if (index == 4) change(message);
    };
    EXPECT_THAT(ErrorOf([&] { Intersect(checked_, run); }), IsError("PEER_MISBEHAVED", "not of the agreed length"));
  }
}

TEST_F(AlteredSetBytes, NoTagLeavesBeforeTheResultIsReleased) {
  for (const IntersectionForm& form : kIntersectionForms) {
    SetRun run;
    const auto refuse = [] { throw Refused("not released"); };
    EXPECT_THAT(ErrorOf([&] {
                  run.Run([&](const SetSession& session) { form.querier(session, kShape, keys_); },
                          [&](const SetSession& session) { form.table(session, kShape, table_, refuse); });
                }),
                IsError("REFUSED", "not released"));
    EXPECT_EQ(run.taps[1].sent.size(), (&form == &checked_ ? 2 : 1) * Commitments::kTossBytes);
  }
}

TEST_F(AlteredSetBytes, TheSaltIsNotTossedUntilTheWholeStoreHasCome) {
  SetRun run;
  run.taps[0].cut_after = checked_.price(kShape).from_querier - Commitments::kTossBytes - 1;
  EXPECT_THROW(Intersect(checked_, run), LinkLost);
  EXPECT_EQ(run.taps[1].sent.size(), Commitments::kTossBytes);
}

// Each of the six messages after the toss has one word of every label.
TEST_F(AlteredSetBytes, AStoreAnswersOnlyForKeysWhoseWholeLabelItHolds) {
  for (std::size_t word = 0; word < 6; ++word) {
    for (const bool has_delta : {true, false}) {
      SetRun run;
      if (!has_delta) run.dealing.delta = {};
      run.taps[0].rewrite = [&](std::size_t index, MutableBytes message) {
        if (index == 2 + word) FillPseudorandom(message);
      };
      EXPECT_EQ(std::ranges::count(Intersect(checked_, run), 1), has_delta ? 0 : 50);
    }
  }
}

TEST_F(AlteredSetBytes, TagsFromAnotherRunMatchNothing) {
  SetRun earlier;
  EXPECT_EQ(std::ranges::count(Intersect(checked_, earlier), 1), 50);
  SetRun run;
  run.task = earlier.task;
  run.dealing = earlier.dealing;
  run.taps[1].alter = [&](std::size_t at, std::uint8_t& byte) {
    if (at >= 2 * Commitments::kTossBytes) byte = earlier.taps[1].sent.at(at);
  };
  EXPECT_THAT(Intersect(checked_, run), testing::Each(0U));
}

// A querier that chooses its macs could crowd the tags that it knows into one bucket.
TEST(AlteredSetPeer, SteeredTagsAreStillSentInOrder) {
  const TagListCode code(20'000, 70);
  for (const std::uint64_t mask : {~std::uint64_t{0}, std::uint64_t{0}}) {
    std::vector<Block> hashes(code.tags());
    FillPseudorandom(AsMutableBytes(hashes));
    std::vector<__uint128_t> sorted;
    for (Block& hash : hashes) {
      hash = hash & Block{mask | 0xffff, mask};
      sorted.push_back(code.TagIn(hash));
    }
    std::ranges::sort(sorted);
    std::vector<std::uint8_t> list(code.bytes());
    Taps taps;
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      if (side == 0) return peer.Receive(list);
      TagListWriter writer(code);
      writer.Add(hashes);
      std::move(writer).Send(peer, [] {});
    });
    EXPECT_TRUE(TagsInList(list, code) == sorted);
  }
}

}  // namespace
}  // namespace duet
