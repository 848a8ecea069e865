// The protocols on sets agree with plain models, and cost what their prices say.
#include <gmock/gmock.h>
#include <gmpxx.h>

#include <set>

#include "engine/sets/chosen_voles.h"
#include "engine/sets/parameters.h"
#include "tests/support/errors.h"
#include "tests/support/run_protocol.h"
#include "tests/support/sets.h"

namespace duet {
namespace {

struct SetsCase {
  KeyNumbers keys;
  KeyNumbers table;
  std::uint32_t key_bits = 64;
  std::uint32_t payload_bits = 9;
  std::uint32_t statistical_bits = 40;

  SetShape shape() const {
    return {.keys = keys.size(),
            .table_rows = table.size(),
            .payload_bits = payload_bits,
            .statistical_bits = statistical_bits};
  }
  std::string Name() const {
    return fmt::format("{} keys of {} bits, {} rows with {} bits, {} statistical bits", keys.size(), key_bits,
                       table.size(), payload_bits, statistical_bits);
  }
};

void ExpectPrice(const SetRun& run, const SetPrice& price, Kind received) {
  EXPECT_EQ(run.taps[0].traffic.bytes_sent, price.from_querier);
  EXPECT_EQ(run.taps[1].traffic.bytes_sent, price.from_table);
  const std::uint64_t dealt = DivideRoundingUp(price.voles, run.dealing.block) * run.dealing.block;
  for (const std::size_t side : {0, 1}) {
    EXPECT_EQ(run.taps.at(side).traffic.flights, price.flights);
    EXPECT_THAT(run.taken.at(side),
                testing::ElementsAre(testing::Pair(side == 0 ? received : Describe(received).counterpart, dealt)));
  }
}

// Says what is wrong with the shares, if anything is.
std::string FaultOfMatch(const SetsCase& each, const ClearRows* payloads, const QuerierMatch& ours,
                         const MatchShares& theirs) {
  std::map<std::uint64_t, std::size_t> first_rows;
  for (std::size_t row = 0; row < each.table.size(); ++row) first_rows.emplace(each.table[row], row);
  const KeyNumbers order = NumbersIn(*ours.rows.order);
  const KeyNumbers ends = NumbersIn(*ours.rows.ends);
  KeyNumbers sorted = order;
  std::ranges::sort(sorted);
  if (sorted != KeysFrom(0, each.keys.size())) return "the order is no permutation";
  if (ends.size() != BinsOf(each.shape()) || ends.back() != order.size() || !std::ranges::is_sorted(ends))
    return "the ends are wrong";
  std::set<std::uint64_t> placed;
  for (std::size_t bin = 0, begin = 0; bin < ends.size(); begin = ends[bin++]) {
    auto row = first_rows.end();
    if (begin < ends[bin]) {
      const std::uint64_t key = each.keys[order[begin]];
      if (!placed.insert(key).second) return "a key is in two bins";
      for (std::size_t at = begin; at < ends[bin]; ++at) {
        if (each.keys[order[at]] != key) return "a bin has two keys";
      }
      row = first_rows.find(key);
    }
    const bool is_found = row != first_rows.end();
    if ((LaneAt(*ours.shares.tags, bin) == LaneAt(*theirs.tags, bin)) != is_found) return "a tag is wrong";
    if (!is_found || payloads == nullptr) continue;
    std::vector<std::uint8_t> payload = LaneAt(*ours.shares.payloads, bin);
    std::ranges::transform(payload, LaneAt(*theirs.payloads, bin), payload.begin(), std::bit_xor());
    if (payload != LaneAt(*payloads, row->second)) return "a payload is wrong";
  }
  return "";
}

void ExpectMatch(const SetsCase& each) {
  SCOPED_TRACE(each.Name());
  const SharedRows payloads =
      each.payload_bits > 0 ? Shared(RandomClearRows(each.payload_bits, each.table.size())) : nullptr;
  SetRun run;
  run.Match(each.shape(), RowsOfNumbers(each.keys, each.key_bits), RowsOfNumbers(each.table, each.key_bits),
            payloads.get());
  EXPECT_EQ(FaultOfMatch(each, payloads.get(), run.queried, run.of_table), "");
  for (const MatchShares& shares : {run.queried.shares, run.of_table}) {
    EXPECT_EQ(shares.tags->width(), TagBitsOf(each.shape()));
    EXPECT_TRUE(shares.tags->ToColumn({TypeKind::kBits, shares.tags->width()}, kHex, true).IsCanonical());
    EXPECT_EQ(shares.payloads != nullptr ? shares.payloads->width() : 0, each.payload_bits);
  }
  ExpectPrice(run, PriceOfMatch(each.shape()), Kind::kVoleReceive);
}

KeyNumbers FlagsOf(const SetsCase& each) {
  const std::set<std::uint64_t> table(each.table.begin(), each.table.end());
  KeyNumbers flags;
  for (const std::uint64_t key : each.keys) flags.push_back(table.count(key));
  return flags;
}

void ExpectEveryProtocol(const SetsCase& each) {
  ExpectMatch(each);
  for (const IntersectionForm& form : kIntersectionForms) {
    SCOPED_TRACE(form.name + (": " + each.Name()));
    SetRun run;
    EXPECT_EQ(
        form.Run(run, each.shape(), RowsOfNumbers(each.keys, each.key_bits), RowsOfNumbers(each.table, each.key_bits)),
        FlagsOf(each));
    ExpectPrice(run, form.price(each.shape()), form.received);
  }
}

SetsCase PartlyCommon(std::uint64_t keys, std::uint64_t rows) {
  const std::uint64_t bound = std::max(keys, rows) + 1;
  SetsCase each{.keys = KeysBelow(bound, keys), .table = KeysBelow(bound + 1, rows)};
  each.keys.back() = each.table.front();
  return each;
}

TEST(SetAnswers, OneRow) {
  ExpectEveryProtocol({.keys = {5}, .table = {5}});
  ExpectEveryProtocol({.keys = {5}, .table = {6}});
  ExpectEveryProtocol({.keys = {0}, .table = {0}});
}

// The steps are: more than three bins; a store that is no longer dense; a batch; bins by the keys' number alone; a
// second segment, message and bucket.
TEST(SetAnswers, SizesAroundEachStep) {
  for (const std::uint64_t keys : {2, 3, 4, 5, 87, 88, 511, 512, 513, 12'568, 12'569, 16'384, 16'385})
    ExpectEveryProtocol(PartlyCommon(keys, 40));
  for (const std::uint64_t rows : {2, 3, 28, 29, 511, 512, 513, 5'461, 5'462, 10'923, 16'384, 16'385})
    ExpectEveryProtocol(PartlyCommon(40, rows));
  EXPECT_EQ(LayoutOfMatch({40, 28}).starts, 1U);
  EXPECT_GT(LayoutOfMatch({40, 29}).starts, 1U);
  EXPECT_EQ(LayoutOfMatch({40, 5'462}).segments, 2U);
  EXPECT_EQ(BinsOf({12'568, 40}), kLabelsPerMessage);
}

TEST(SetAnswers, LargeAndVeryUnequalSides) {
  ExpectEveryProtocol(PartlyCommon(40'000, 35'000));
  ExpectEveryProtocol(PartlyCommon(1, 70'000));
  ExpectEveryProtocol(PartlyCommon(40'000, 1));
}

TEST(SetAnswers, ThreadsChangeNeitherTheMatchNorItsBytes) {
  const SetsCase each = {.keys = KeysBelow(90'000, 70'000), .table = KeysBelow(100'000, 140'000)};
  const ClearRows payloads = RandomClearRows(each.payload_bits, each.table.size());
  std::size_t most_steps = 0;
  std::mutex mutex;
  SetRun run;
  run.threads = {3, [&](std::size_t count, const std::function<void(std::size_t)>& step) {
                   AllAtOnce(count, step);
                   const std::lock_guard lock(mutex);
                   most_steps = std::max(most_steps, count);
                 }};
  run.Match(each.shape(), RowsOfNumbers(each.keys, 64), RowsOfNumbers(each.table, 64), &payloads);
  EXPECT_EQ(FaultOfMatch(each, &payloads, run.queried, run.of_table), "");
  ExpectPrice(run, PriceOfMatch(each.shape()), Kind::kVoleReceive);
  EXPECT_GE(most_steps, 3U);
}

TEST(SetAnswers, EqualKeysAndEveryOverlap) {
  ExpectEveryProtocol({.keys = KeyNumbers(3000, 8), .table = KeyNumbers(7000, 8)});
  ExpectEveryProtocol({.keys = KeyNumbers(3000, 8), .table = KeyNumbers(7000, 9)});
  ExpectEveryProtocol({.keys = KeysFrom(0, 3000), .table = KeysFrom(3000, 3000)});
  ExpectEveryProtocol({.keys = KeysFrom(0, 3000), .table = KeysFrom(0, 3000)});
}

TEST(SetAnswers, EveryWidthOfKeyAndPayload) {
  for (const std::uint32_t bits : {1, 7, 16, 24, 32, 33, 63, 65, 127, 128, 129, 200, 256, 321, 65'536}) {
    const std::uint64_t bound = bits == 1 ? 2 : 100;
    ExpectEveryProtocol(
        {.keys = KeysBelow(bound, 60), .table = KeysBelow(bound - 1, 70), .key_bits = bits, .payload_bits = bits});
  }
  ExpectMatch({.keys = KeysBelow(100, 60), .table = KeysBelow(100, 70), .payload_bits = 0});
}

TEST(SetAnswers, LabelsAndTagsOfTwoWords) {
  for (const std::uint32_t bits : {50, 52, 53, 60, 64}) {
    SetsCase each = PartlyCommon(bits == 60 ? 14'000 : 600, 6000);
    each.statistical_bits = bits;
    EXPECT_EQ(ParametersOfMatch(each.shape()).label_words, 2U);
    ExpectEveryProtocol(each);
  }
}

TEST(SetAnswers, RealVolesServe) {
  SetsCase each = PartlyCommon(300, 500);
  each.payload_bits = 0;
  const ClearRows keys = RowsOfNumbers(each.keys, 64);
  const ClearRows table = RowsOfNumbers(each.table, 64);
  const auto run = [&](KeyDomain domain, Kind received, std::uint64_t voles, const auto& role) {
    Taps taps;
    const TaskId task = NewTask();
    KeysIn(domain, 0);
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      RecordingGuard guard;
      const Demand demand{.kind = side == 0 ? received : Describe(received).counterpart, .items = voles};
      InlineSupply supply(peer, taps.at(side), {KeysIn(domain, side), side == 1, guard}, task, {demand});
      role(side, SetSession{.peer = peer, .supply = supply, .task = task, .number = 0, .tick = [] {}});
      EXPECT_TRUE(supply.used_up());
    });
  };
  QuerierMatch ours;
  MatchShares theirs;
  run(KeyDomain::kSemiHonest, Kind::kVoleReceive, PriceOfMatch(each.shape()).voles,
      [&](std::size_t side, const SetSession& session) {
        if (side == 0) ours = MatchAsQuerier(session, each.shape(), keys);
        if (side == 1) theirs = MatchAsTable(session, each.shape(), table, nullptr);
      });
  EXPECT_EQ(FaultOfMatch(each, nullptr, ours, theirs), "");
  for (const IntersectionForm& form : kIntersectionForms) {
    run(Describe(form.received).domain, form.received, form.price(each.shape()).voles,
        [&](std::size_t side, const SetSession& session) {
          if (side == 1) return form.table(session, each.shape(), table, [] {});
          EXPECT_EQ(NumbersIn(*form.querier(session, each.shape(), keys)), FlagsOf(each));
        });
  }
}

TEST(SetAnswers, ShapesOutOfRangeAreRefused) {
  EXPECT_THAT(ErrorOf([] { PriceOfMatch({1, kMaxSetRows + 1}); }), IsError("RESOURCE_EXHAUSTED", "33554432 rows"));
  EXPECT_THAT(ErrorOf([] { PriceOfIntersection({1, 1, 0, 65}); }), IsError("RESOURCE_EXHAUSTED", "at most 64 bits"));
  EXPECT_THAT(ErrorOf([] { PriceOfCheckedIntersection({0, 1}); }), IsError("INTERNAL", "no rows"));
  const ClearRows two = RowsOfNumbers({1, 2}, 8);
  EXPECT_THAT(ErrorOf([&] { SetRun().Match({3, 2}, two, two, nullptr); }), IsError("INTERNAL", "has 2 rows"));
  EXPECT_THAT(ErrorOf([&] { SetRun().Match({2, 2, 9}, two, two, &two); }), IsError("INTERNAL", "not as wide"));
}

}  // namespace
}  // namespace duet
