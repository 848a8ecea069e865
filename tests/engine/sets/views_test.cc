// What each side of a protocol on sets sees tells it nothing of the other's keys. Each test of a mask also runs without
// the mask, and must then notice.
#include <gmock/gmock.h>

#include <set>

#include "engine/sets/match_store.h"
#include "tests/support/correlations.h"
#include "tests/support/sets.h"

namespace duet {
namespace {

constexpr SetShape kViewedShape = {.keys = 2000, .table_rows = 6000, .payload_bits = 64};

// One run of each protocol.
std::vector<std::unique_ptr<SetRun>> RunsOn(const KeyNumbers& keys, const KeyNumbers& table,
                                            const VoleDealing& dealing = {}) {
  const ClearRows ours = RowsOfNumbers(keys, 64);
  const ClearRows theirs = RowsOfNumbers(table, 64);
  const ClearRows zeros = ClearRows::Zeros(64, table.size());
  std::vector<std::unique_ptr<SetRun>> runs;
  const auto next = [&]() -> SetRun& {
    runs.emplace_back(std::make_unique<SetRun>())->dealing = dealing;
    return *runs.back();
  };
  next().Match(kViewedShape, ours, theirs, &zeros);
  for (const IntersectionForm& form : kIntersectionForms) form.Run(next(), kViewedShape, ours, theirs);
  return runs;
}

Bytes SentAfterToss(const Tap& tap) { return Bytes(tap.sent).subspan(Commitments::kTossBytes); }

std::set<std::uint64_t> WordsIn(Bytes bytes) {
  KeyNumbers words(bytes.size() / 8);
  std::memcpy(words.data(), bytes.data(), 8 * words.size());
  return {words.begin(), words.end()};
}

TEST(SetViews, TheSizesOfMessagesFollowFromTheLengthsAlone) {
  const auto usual = RunsOn(KeysFrom(0, 2000), KeysFrom(0, 6000));
  for (const auto& [keys, table] : {std::pair{KeyNumbers(2000, 1), KeyNumbers(6000, 1)},
                                    {KeysFrom(6000, 2000), KeysFrom(0, 6000)},
                                    {KeysBelow(50, 2000), KeysBelow(3000, 6000)}}) {
    const auto runs = RunsOn(keys, table);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (const std::size_t side : {0, 1}) EXPECT_EQ(runs[i]->taps.at(side).sizes, usual[i]->taps.at(side).sizes);
    }
  }
}

TEST(SetViews, MessagesAndSharesAreUniformEvenIfAllKeysAreEqual) {
  const auto runs = RunsOn(KeyNumbers(2000, 1), KeyNumbers(6000, 1));
  for (const auto& run : runs) EXPECT_TRUE(LooksUniform(SentAfterToss(run->taps[0])));
  const SetRun& match = *runs[0];
  EXPECT_TRUE(LooksUniform(SentAfterToss(match.taps[1])));
  for (const MatchShares& shares : {match.queried.shares, match.of_table}) {
    EXPECT_TRUE(LooksUniform(AsBytes(NumbersIn(*shares.payloads))));
    KeyNumbers tags = NumbersIn(*shares.tags);
    std::vector<std::uint32_t> low(tags.begin(), tags.end());
    EXPECT_TRUE(LooksUniform(AsBytes(low)));
    // A payload's share must not give the tag away.
    std::ranges::transform(low, NumbersIn(*shares.payloads), low.begin(), std::bit_xor());
    EXPECT_TRUE(LooksUniform(AsBytes(low)));
  }
  for (const std::size_t i : {1, 2}) {
    const std::vector<std::uint8_t>& sent = runs[i]->taps[1].sent;
    EXPECT_TRUE(LooksUniform(Bytes(sent).last(sent.size() * 9 / 10)));
  }
}

// The table's owner knows the seed, so it can look for the labels of keys that it suspects.
TEST(SetViews, TheQueriersLabelsAreHiddenByTheVolesFactors) {
  const ClearRows keys = RowsOfNumbers(KeysFrom(0, kViewedShape.keys), 64);
  for (const bool is_masked : {true, false}) {
    SetRun run;
    run.dealing.has_zero_factors = !is_masked;
    std::vector<Block> suspected(kViewedShape.keys);
    run.Run([&](const SetSession& session) { MatchAsQuerier(session, kViewedShape, keys); },
            [&](const SetSession& session) {
              const KeyHash hash(SetCoins(session).Toss());
              hash.Fingerprints(keys, 0, suspected);
              const OprfKeys received(session, ParametersOfMatch(kViewedShape));
              session.peer.Send(std::vector<std::uint8_t>(MatchStore(kViewedShape).bytes()));
            });
    const std::set<std::uint64_t> seen = WordsIn(SentAfterToss(run.taps[0]));
    EXPECT_EQ(std::ranges::count_if(suspected, [&](const Block& key) { return seen.contains(key.low); }),
              is_masked ? 0 : kViewedShape.keys);
    // Empty bins have labels too.
    EXPECT_EQ(seen.size(), BinsOf(kViewedShape));
  }
}

TEST(SetViews, AStoresFreeCellsAreRandom) {
  const BandLayout layout{.segments = 1, .starts = 1000, .width = 128};
  std::vector<std::uint32_t> starts(800);
  std::vector<Block> bands(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = i * 5 / 4;
  FillPseudorandom(AsMutableBytes(bands));
  BandSolver solver(layout);
  ASSERT_TRUE(solver.Eliminate(starts, bands.data()));
  KeyNumbers values(starts.size());
  BandCells cells(layout);
  solver.Encode(values.data(), cells);
  EXPECT_TRUE(LooksUniform(AsBytes(cells.words())));
  cells.AddValues(starts.data(), bands.data(), values);
  EXPECT_THAT(values, testing::Each(0U));
}

// With the same VOLEs and no masks, only a fresh seed makes two runs differ.
TEST(SetViews, EachRunHasItsOwnSeedAndShares) {
  const ClearRows keys = RowsOfNumbers(KeysFrom(0, 50), 64);
  std::array<SetRun, 2> runs;
  for (SetRun& run : runs) {
    run.task = {};
    run.dealing = {.seed = {}, .delta = {1, 2}, .has_zero_factors = true};
    run.Match({50, 50}, keys, keys, nullptr);
  }
  for (const std::uint64_t label : WordsIn(SentAfterToss(runs[0].taps[0])))
    EXPECT_FALSE(WordsIn(SentAfterToss(runs[1].taps[0])).contains(label));
  EXPECT_NE(NumbersIn(*runs[0].of_table.tags), NumbersIn(*runs[1].of_table.tags));
}

TEST(SetViews, EachBinLabelAndWordHasItsOwnHash) {
  const KeyHash hash(Random<Block>());
  for (const std::uint32_t label_words : {1, 2}) {
    const std::array<std::uint32_t, 4> bins = {0, 1, 0, 0};
    const std::array<Block, 4> fingerprints = {Block{5, 0}, {5, 0}, {6, 0}, {5, 8}};
    const std::array<Block, 4> points{};
    OprfValues values(hash, label_words);
    values.Set(bins.data(), fingerprints.data(), points);
    std::set<std::uint64_t> distinct;
    for (std::uint32_t word = 0; word < 10; ++word) {
      std::array<std::uint64_t, 4> sums{};
      values.AddWord(word, sums.data());
      distinct.insert(sums.begin(), sums.end());
    }
    EXPECT_EQ(distinct.size(), label_words == 1 ? 30U : 40U);
  }
}

// Otherwise some offsets would leave only 64 bits of delta to guess. X^2 + X + c has no root if the trace of c is 1.
TEST(SetViews, LabelsOfTwoWordsLieInAField) {
  constexpr Block kX = {0, 1};
  SetRun run;
  run.dealing.delta = kX;
  std::array<Block, 1> square{};
  run.Run(
      [&](const SetSession& session) {
        std::array<Block, 1> mac{};
        ChooseVoles(session, VoleChecks::kChecked, 2, Single(kX), mac);
      },
      [&](const SetSession& session) {
        ChosenVoleKeys keys(session, VoleChecks::kChecked, 2);
        std::array<Block, 1> key{};
        keys.Receive(key);
        keys.AddProducts(square, Single(kX));
      });
  EXPECT_EQ(square[0].high, 1U);
  std::uint64_t trace = 0;
  std::uint64_t power = square[0].low;
  for (std::size_t i = 0; i < kSubfieldBits; ++i, power = Scaled(power, {power, 0}).low) trace ^= power;
  EXPECT_EQ(trace, 1U);
}

TEST(SetViews, TheTablesOwnerSendsNothingBetweenTheSegmentsOfABurst) {
  const SetShape shape{.keys = 1000, .table_rows = 100'000};
  const ClearRows keys = RowsOfNumbers(KeysFrom(0, shape.keys), 64);
  const ClearRows table = RowsOfNumbers(KeysFrom(0, shape.table_rows), 64);
  SetRun run;
  std::size_t ticks = 0;
  std::size_t most_sent = 0;
  run.Run([&](const SetSession& session) { MatchAsQuerier(session, shape, keys); },
          [&](SetSession session) {
            session.tick = [&] {
              if (run.taps[1].sent.size() == PriceOfMatch(shape).from_table) return;
              most_sent = std::max(most_sent, run.taps[1].sent.size());
              ++ticks;
            };
            MatchAsTable(session, shape, table, nullptr);
          });
  EXPECT_GT(ticks, 18U);
  EXPECT_LE(most_sent, Commitments::kTossBytes);
}

}  // namespace
}  // namespace duet
