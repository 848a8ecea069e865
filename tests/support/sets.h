// Runs the protocols on sets of keys in one process, on VOLEs from a dealer.
#pragma once

#include <cstring>
#include <map>
#include <random>

#include "engine/correlations/voles.h"
#include "engine/crypto/subfield.h"
#include "engine/sets/checked_intersection.h"
#include "engine/sets/intersection.h"
#include "engine/sets/match.h"
#include "tests/support/two_parties.h"

namespace duet {

using KeyNumbers = std::vector<std::uint64_t>;

struct VoleDealing {
  Block seed = Random<Block>();
  Block delta = Random<Block>();
  bool has_zero_factors = false;
  std::size_t block = 1000;  // No message or batch is a multiple of it.
};

class DealtVoles final : public Supply {
 public:
  DealtVoles(const VoleDealing& dealing, const TaskKeys& task_keys)
      : dealing_(dealing), task_keys_(task_keys), coins_(dealing.seed) {}

  const TaskKeys& task_keys() const override { return task_keys_; }

  Correlations Take(Kind kind) override {
    taken[kind] += dealing_.block;
    SecretArray<Block> vectors(dealing_.block);
    SecretArray<Block> draws(dealing_.block / 2 + 1);
    coins_.Fill(vectors);
    coins_.Fill(draws);
    if (kind == Kind::kVoleSend) return SenderVoles{Secret(dealing_.delta), std::move(vectors)};
    if (kind == Kind::kCheckedVoleSend) return duet::Checked<SenderVoles>{{Secret(dealing_.delta), std::move(vectors)}};
    if (dealing_.has_zero_factors) std::ranges::fill(draws, Block{});
    SecretArray<std::uint64_t> factors(dealing_.block);
    std::memcpy(factors.data(), draws.data(), 8 * factors.size());
    AddScaled(vectors, factors, dealing_.delta);
    ReceiverVoles voles{std::move(factors), std::move(vectors)};
    if (kind == Kind::kVoleReceive) return voles;
    return duet::Checked<ReceiverVoles>{std::move(voles)};
  }

  std::map<Kind, std::uint64_t> taken;

 private:
  const VoleDealing dealing_;
  const TaskKeys task_keys_;
  Prg coins_;
};

// The number is in the row's highest bytes, and in a wide row's lowest too if it is odd.
inline ClearRows RowsOfNumbers(const KeyNumbers& numbers, std::uint32_t width) {
  ClearRows rows = ClearRows::Zeros(width, numbers.size());
  std::vector<std::uint8_t> lanes(numbers.size() * rows.lane_bytes());
  const std::size_t bytes = std::min<std::size_t>(8, StrideOf(width));
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    std::uint8_t* const lane = &lanes[row * rows.lane_bytes()];
    std::memcpy(lane + (width > 64 ? width / 8 - 8 : 0), &numbers[row], bytes);
    if (width >= 128 && numbers[row] % 2 == 1) std::memcpy(lane, &numbers[row], bytes);
  }
  rows.Write({.first = 0, .step = 1, .count = numbers.size()}, lanes.data());
  return rows;
}

inline ClearRows RandomClearRows(std::uint32_t width, std::uint64_t rows) {
  Column column(width, true, rows);
  column.Randomise();
  return ClearRows::Borrowed(column).Writable();
}

inline std::vector<std::uint8_t> LaneAt(const ClearRows& rows, std::uint64_t row) {
  std::vector<std::uint8_t> lane(rows.lane_bytes());
  rows.CopyTo({.first = row, .step = 1, .count = 1}, lane.data());
  return lane;
}

// Of rows of up to 64 bits.
inline KeyNumbers NumbersIn(const ClearRows& rows) {
  KeyNumbers numbers(rows.rows());
  for (std::size_t row = 0; row < numbers.size(); ++row)
    std::memcpy(&numbers[row], LaneAt(rows, row).data(), rows.lane_bytes());
  return numbers;
}

inline KeyNumbers KeysFrom(std::uint64_t first, std::uint64_t count) {
  KeyNumbers keys(count);
  for (std::uint64_t& key : keys) key = first++;
  return keys;
}

inline KeyNumbers KeysBelow(std::uint64_t bound, std::uint64_t count) {
  std::mt19937_64 dice(bound + 1000 * count);
  KeyNumbers keys(count);
  for (std::uint64_t& key : keys) key = dice() % bound;
  return keys;
}

// Side 0 is the querier.
struct SetRun {
  using Role = std::function<void(const SetSession&)>;

  void Run(const Role& querier, const Role& table) {
    KeysOfSide(0);
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      DealtVoles supply(dealing, {UncheckedKeys(side), side == 0, guards.at(side)});
      (side == 0 ? querier : table)(
          {.peer = peer, .supply = supply, .task = task, .number = number, .tick = tick, .threads = threads});
      taken.at(side) = supply.taken;
    });
  }

  void Match(const SetShape& shape, const ClearRows& keys, const ClearRows& table, const ClearRows* payloads) {
    Run([&](const SetSession& session) { queried = MatchAsQuerier(session, shape, keys); },
        [&](const SetSession& session) { of_table = MatchAsTable(session, shape, table, payloads); });
  }

  VoleDealing dealing;
  TaskId task = NewTask();
  std::uint64_t number = 7;
  std::function<void()> tick = [] {};
  Threads threads;
  Taps taps;
  std::array<RecordingGuard, 2> guards;
  std::array<std::map<Kind, std::uint64_t>, 2> taken;
  QuerierMatch queried;
  MatchShares of_table;
};

struct IntersectionForm {
  const char* name;
  decltype(&PriceOfIntersection) price;
  decltype(&IntersectAsQuerier) querier;
  decltype(&IntersectAsTable) table;
  Kind received;

  KeyNumbers Run(SetRun& run, const SetShape& shape, const ClearRows& keys, const ClearRows& rows) const {
    SharedRows flags;
    run.Run([&](const SetSession& session) { flags = querier(session, shape, keys); },
            [&](const SetSession& session) { table(session, shape, rows, [] {}); });
    return NumbersIn(*flags);
  }
};

inline constexpr std::array kIntersectionForms = {
    IntersectionForm{"plain", PriceOfIntersection, IntersectAsQuerier, IntersectAsTable, Kind::kVoleReceive},
    IntersectionForm{"checked", PriceOfCheckedIntersection, CheckedIntersectAsQuerier, CheckedIntersectAsTable,
                     Kind::kCheckedVoleReceive}};

}  // namespace duet
