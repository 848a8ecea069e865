// Which rows of an array a piece of work reads or writes.
#pragma once

#include <algorithm>
#include <cstdint>

namespace duet {

// Of every `period` rows the first `length`, starting `phase` rows into such a stretch. With no length, every row.
struct StridedRange {
  std::uint64_t length = 0;
  std::uint64_t period = 0;
  std::uint64_t phase = 0;

  // How far the row that is `count` places on lies from the first, and the range from there.
  std::uint64_t Offset(std::uint64_t count) const {
    return length == 0 ? count : (phase + count) / length * period + (phase + count) % length - phase;
  }
  StridedRange After(std::uint64_t count) const {
    return {.length = length, .period = period, .phase = length == 0 ? 0 : (phase + count) % length};
  }
};

// `count` rows: row `first`, and then every `step`-th.
struct RowRun {
  std::uint64_t first;
  int step;  // From -1 to 2, and 1 with a stride.
  std::uint64_t count;
  StridedRange stride;
};

// Calls `visit(done, first, count)` for each stretch of neighbouring rows in a run whose step is 1.
void ForEachStretch(const RowRun& run, const auto& visit) {
  if (run.stride.length == 0) return visit(0, run.first, run.count);
  for (std::uint64_t done = 0, first = run.first, phase = run.stride.phase; done < run.count; phase = 0) {
    const std::uint64_t count = std::min(run.count - done, run.stride.length - phase);
    visit(done, first, count);
    done += count;
    first += run.stride.period - phase;
  }
}

}  // namespace duet
