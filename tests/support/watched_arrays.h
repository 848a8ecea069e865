// For tests that a party's work on its own rows does not show their keys. The work is counted, and never timed.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/values/column.h"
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

inline constexpr std::uint32_t kWatchedRows = 3001;

// The keys differ only in their lowest bits or only in their highest.
inline std::map<std::string, Column> KeysOfEveryKind() {
  Dice dice(1);
  const std::map<std::string, std::function<std::uint32_t(std::uint32_t)>> kinds = {
      {"sorted", [](std::uint32_t row) { return row; }},
      {"reversed", [](std::uint32_t row) { return kWatchedRows - row; }},
      {"rotated", [](std::uint32_t row) { return (row + 1) % kWatchedRows; }},
      {"equal", [](std::uint32_t /*row*/) { return 7; }},
      {"in runs", [](std::uint32_t row) { return row / 100; }},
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

}  // namespace duet
