// What the protocols on two parties' sets of keys run in, their public sizes, and their prices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "engine/base/threads.h"
#include "engine/channel/channel.h"
#include "engine/correlations/supply.h"
#include "engine/crypto/stream.h"

namespace duet {

inline constexpr std::uint64_t kMaxSetRows = std::uint64_t{1} << 25;  // Of each side.
inline constexpr std::uint32_t kMaxSetStatisticalBits = 64;

struct SetSession {
  Channel& peer;
  Supply& supply;
  TaskId task;
  std::uint64_t number;        // It differs for each operator of the job.
  std::function<void()> tick;  // It is called every few milliseconds of long work, and may throw.
  Threads threads;             // Any of which may call `tick`.
};

struct SetShape {
  std::uint64_t keys;        // The querier's rows: at least one.
  std::uint64_t table_rows;  // Likewise.
  std::uint32_t payload_bits = 0;
  // All of the protocol's ways to fail or err have together a chance of less than 2 to the minus this.
  std::uint32_t statistical_bits = 40;
};

struct SetPrice {
  std::uint64_t from_querier;  // Bytes.
  std::uint64_t from_table;
  std::uint64_t flights;
  std::uint64_t voles;           // The querier receives them, and the table's owner sends them.
  std::uint64_t querier_memory;  // With the results, and without the inputs or the supply's blocks.
  std::uint64_t table_memory;
  std::uint64_t triples = 0;  // Of bits, each for one AND gate.
};

// So many rows' temporary values stay in a core's first cache.
inline constexpr std::size_t kSetBatch = 512;

// More than all the buffers whose sizes do not follow the rows.
inline constexpr std::uint64_t kSetScratchBytes = 6 * kMiB;

// Calls `work(first, count)` for each batch of the rows, and ticks now and then.
void ForEachSetBatch(std::size_t rows, const std::function<void()>& tick, const auto& work) {
  constexpr std::size_t kRowsPerTick = 64 * kSetBatch;
  for (std::size_t first = 0; first < rows; first += kSetBatch) {
    work(first, std::min(kSetBatch, rows - first));
    if ((first + kSetBatch) % kRowsPerTick == 0) tick();
  }
}

// As ForEachSetBatch, with a share of the batches on each thread. `new_work` makes the `work` of one share.
void ForEachSetBatchOn(const Threads& threads, std::size_t rows, const std::function<void()>& tick,
                       const auto& new_work) {
  constexpr std::size_t kLeastRowsOfShare = 64 * kSetBatch;
  const std::size_t shares = std::clamp<std::size_t>(rows / kLeastRowsOfShare, 1, threads.count);
  threads.for_each(shares, [&](std::size_t share) {
    const std::size_t start = rows * share / shares;
    auto work = new_work();
    ForEachSetBatch(rows * (share + 1) / shares - start, tick,
                    [&](std::size_t first, std::size_t count) { work(start + first, count); });
  });
}

void ForEachSetRow(std::size_t rows, const std::function<void()>& tick, const auto& work) {
  ForEachSetBatch(rows, tick, [&](std::size_t first, std::size_t count) {
    for (std::size_t row = first; row < first + count; ++row) work(row);
  });
}

}  // namespace duet
