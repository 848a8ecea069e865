// A quicksort whose partition has no branch on a comparison. Given distinct records in a random order, its time has
// the same distribution whatever they hold.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "engine/base/threads.h"
#include "engine/crypto/random_labels.h"

namespace duet {

struct SortRecord {
  std::uint64_t low;
  std::uint64_t high;
  std::uint32_t tie;  // It orders equal values, and no two records have the same.
  RowLabel label;

  __uint128_t value() const { return __uint128_t{high} << 64 | low; }
  // The sum wraps only for the greatest value, which a hash does not give.
  bool operator<(const SortRecord& other) const { return value() < other.value() + (tie < other.tie ? 1 : 0); }
};

void SortByInsertion(auto& elements, std::size_t first, std::size_t end) {
  for (std::size_t next = first + 1; next < end; ++next) {
    const auto element = elements[next];
    std::size_t at = next;
    for (; at > first && element < elements[at - 1]; --at) elements[at] = elements[at - 1];
    elements[at] = element;
  }
}

// Around the median of the first three records, whose place it returns.
std::size_t PartitionRecords(auto& records, std::size_t first, std::size_t end) {
  SortByInsertion(records, first, first + 3);
  std::swap(records[first], records[first + 1]);
  const auto pivot = records[first];
  std::size_t boundary = first + 2;
  for (std::size_t next = first + 3; next < end; ++next) {
    const auto record = records[next];
    records[next] = records[boundary];
    records[boundary] = record;
    boundary += record < pivot ? 1 : 0;
  }
  std::swap(records[first], records[boundary - 1]);
  return boundary - 1;
}

void SortRecords(auto& records, std::size_t first, std::size_t end, const std::function<void()>& tick) {
  constexpr std::size_t kFew = 12;
  constexpr std::size_t kWorthATick = 1 << 15;
  while (end - first > kFew) {
    if (end - first >= kWorthATick) tick();
    const std::size_t middle = PartitionRecords(records, first, end);
    if (middle - first < end - middle) {
      SortRecords(records, std::exchange(first, middle + 1), middle, tick);
    } else {
      SortRecords(records, middle + 1, std::exchange(end, middle), tick);
    }
  }
  SortByInsertion(records, first, end);
}

// The same sort. Its first partitions leave several pieces for each thread.
void SortRecordsOn(const Threads& threads, auto& records, std::size_t count, const std::function<void()>& tick) {
  constexpr std::size_t kWorthAThread = 1 << 15;
  constexpr std::size_t kPiecesForThread = 4;
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };
  std::vector<Range> pieces = {{0, count}};
  while (threads.count > 1 && pieces.size() < std::min(kPiecesForThread * threads.count, count / kWorthAThread)) {
    std::vector<Range> halves(2 * pieces.size());
    threads.for_each(pieces.size(), [&](std::size_t i) {
      const auto [first, end] = halves[2 * i] = pieces[i];
      if (end - first < kWorthAThread) return;
      tick();
      halves[2 * i].end = PartitionRecords(records, first, end);
      halves[2 * i + 1] = {halves[2 * i].end + 1, end};
    });
    pieces = std::move(halves);
  }
  threads.for_each(pieces.size(), [&](std::size_t i) { SortRecords(records, pieces[i].first, pieces[i].end, tick); });
}

}  // namespace duet
