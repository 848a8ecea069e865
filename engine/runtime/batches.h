// The one walk over an operator's rows. A run follows it batch by batch, and a price adds it up.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "engine/runtime/plan.h"

namespace duet {

// How a back end cuts rows. It sets the order of the messages, so it follows from the plan alone.
struct Batching {
  std::uint64_t (*most_rows)(const WiredCircuit& joint);
  bool powers_of_two;  // Every batch of a joint circuit has such a number of rows.
};

// For circuits that hold a wire of 64 rows in a word. While a level's ANDs are opened, each takes three bits for its
// triple, two for each side's message, and one for its second operand.
inline constexpr std::uint64_t kBitsPerOpenAnd = 8;
std::uint64_t SlicedBitsOfRow(const WiredCircuit& part);
std::uint64_t MostSlicedRows(const WiredCircuit& part);
inline constexpr Batching kSlicedBatching = {MostSlicedRows, false};

// The most rows in a batch of this operator.
std::uint64_t BatchRows(const Operator& op, const Batching& batching);
std::uint64_t RowsHeld(const Register& held, std::uint64_t batch_rows);

// Some rows of a pass, which run as `times` batches of one size.
struct EqualBatches {
  Batch all;
  std::uint64_t times;

  std::uint64_t rows_each() const { return all.rows / times; }
  Batch At(std::uint64_t place) const { return all.Part(place * rows_each(), rows_each()); }
};
Sequence<EqualBatches> EqualBatchesOf(const Operator& op, Batching batching);
Sequence<Batch> BatchesOf(const Operator& op, Batching batching);

// Calls `visit(circuit, rows, times)` for each size of batch of each of a plan's joint circuits, in any order.
void ForEachJointBatch(const Plan& plan, const Batching& batching, const auto& visit) {
  for (const PlannedOperator& planned : plan.operators) {
    std::map<std::pair<const Step*, std::uint64_t>, std::uint64_t> times;
    EqualBatchesOf(*planned.op, batching).ForEach([&](const EqualBatches& batches) {
      times[{batches.all.step, batches.rows_each()}] += batches.times;
    });
    for (const auto& [batch, count] : times) {
      if (batch.first->joint.circuit != nullptr) visit(batch.first->joint, batch.second, count);
    }
  }
}

// The most AND gates in one level of one batch.
std::uint64_t WidestLevel(const Plan& plan, const Batching& batching);

}  // namespace duet
