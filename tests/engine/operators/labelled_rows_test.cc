// A party's own sort and routing do the same work whatever its keys. The work is counted, and never timed.
#include "engine/operators/labelled_rows.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/support/circuits.h"

namespace duet {

struct CountedWork {
  double accesses = 0;
  double misses = 0;
};

inline CountedWork& WorkSoFar() {
  static CountedWork work;
  return work;
}

// Has a small cache of its own, with eight elements to a line, of the lines that its last accesses used.
template <typename T>
class WatchedArray : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  T& operator[](std::size_t index) { return this->at(Watched(index)); }
  const T& operator[](std::size_t index) const { return this->at(Watched(index)); }

 private:
  std::size_t Watched(std::size_t index) const {
    const std::size_t before = std::exchange(last_used_.at(index / 8), ++clock_);
    ++WorkSoFar().accesses;
    WorkSoFar().misses += clock_ - before > kRemembered ? 1 : 0;
    return index;
  }

  static constexpr std::size_t kRemembered = 128;

  mutable std::vector<std::size_t> last_used_ = std::vector<std::size_t>(this->size());
  mutable std::size_t clock_ = kRemembered;
};

namespace {

constexpr std::uint32_t kWatchedRows = 3001;

// The keys differ only in their lowest bits or only in their highest.
std::map<std::string, Column> KeysOfEveryKind() {
  Dice dice(1);
  const std::map<std::string, std::function<std::uint32_t(std::uint32_t)>> kinds = {
      {"sorted", [](std::uint32_t row) { return row; }},
      {"reversed", [](std::uint32_t row) { return kWatchedRows - row; }},
      {"rotated", [](std::uint32_t row) { return (row + 1) % kWatchedRows; }},
      {"equal", [](std::uint32_t /*row*/) { return 7; }},
      {"few", [&](std::uint32_t /*row*/) { return Roll(dice, 3); }},
      {"random", [&](std::uint32_t /*row*/) { return Roll(dice, 1 << 16); }}};
  std::map<std::string, Column> columns;
  for (const auto& [name, key_of] : kinds) {
    Column& keys = columns.try_emplace(name, 96, true, kWatchedRows).first->second;
    const std::size_t first_bit = name == "random" ? 80 : 0;
    for (std::uint32_t row = 0; row < kWatchedRows; ++row) {
      const std::uint32_t key = key_of(row);
      for (std::size_t bit = 0; bit < 16; ++bit) keys.SetBit(row, first_bit + bit, (key >> bit) & 1);
    }
  }
  return columns;
}

CountedWork WorkOfSorting(const Column& keys, std::uint64_t seed) {
  Prg coins({seed, 0});
  const auto labels = RandomLabels<WatchedArray>(keys.rows(), coins);
  WorkSoFar() = {};
  LabelsByKey<WatchedArray>(keys, labels);
  return WorkSoFar();
}

CountedWork WorkOfRouting(const Column& keys) {
  Prg coins({1, 0});
  const auto entering = RandomLabels<WatchedArray>(keys.rows(), coins);
  const auto leaving = LabelsByKey<WatchedArray>(keys, entering);
  std::vector<std::uint64_t> swaps(RowNetwork{RowNetwork::Kind::kPermuter, keys.rows()}.Pairs() / 64 + 1);
  WorkSoFar() = {};
  PermuterRouter<WatchedArray>(entering, leaving, coins).Route(swaps.data(), [] {});
  return WorkSoFar();
}

// One sort's work varies by about 2% with its labels.
TEST(LabelledRows, ASortsComparisonsAndCacheMissesDoNotShowItsKeys) {
  std::map<std::string, CountedWork> sums;
  for (const auto& [name, keys] : KeysOfEveryKind()) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const CountedWork work = WorkOfSorting(keys, seed);
      sums[name].accesses += work.accesses;
      sums[name].misses += work.misses;
    }
  }
  for (const auto& [name, sum] : sums) {
    EXPECT_NEAR(sum.accesses / sums.at("random").accesses, 1, 0.025) << name;
    EXPECT_NEAR(sum.misses / sums.at("random").misses, 1, 0.025) << name;
  }
}

TEST(LabelledRows, RoutingsStepsAndCacheMissesDoNotShowTheOrder) {
  const std::map<std::string, Column> columns = KeysOfEveryKind();
  const CountedWork usual = WorkOfRouting(columns.at("random"));
  for (const auto& [name, keys] : columns) {
    const CountedWork work = WorkOfRouting(keys);
    EXPECT_EQ(work.accesses, usual.accesses) << name;
    EXPECT_NEAR(work.misses / usual.misses, 1, 0.01) << name;
  }
}

TEST(LabelledRows, EveryOrderOfTheLabelsIsAsLikely) {
  Prg coins({2, 0});
  std::map<SecretVector<RowLabel>, int> seen;
  for (int trial = 0; trial < 24'000; ++trial) ++seen[RandomLabels<SecretVector>(4, coins)];
  EXPECT_EQ(seen.size(), 24U);
  for (const auto& [order, times] : seen) EXPECT_NEAR(times, 1000, 130);
}

}  // namespace
}  // namespace duet
