#include "engine/runtime/batches.h"

#include <algorithm>
#include <bit>

namespace duet {
namespace {

// Under gmw every batch pays the circuit's rounds again, so batches are much larger than a core's cache.
constexpr std::uint64_t kSlicedBatchBytes = 8 * kMiB;

}  // namespace

std::uint64_t SlicedBitsOfRow(const WiredCircuit& part) {
  const CompiledCircuit& circuit = *part.circuit;
  return circuit.slots + circuit.outputs.size() + kBitsPerOpenAnd * circuit.widest +
         std::uint64_t{64} * RoomOf(part.tape).words;
}

std::uint64_t MostSlicedRows(const WiredCircuit& part) {
  return std::max<std::uint64_t>(8 * kSlicedBatchBytes / SlicedBitsOfRow(part) / 64, 1) * 64;
}

std::uint64_t BatchRows(const Operator& op, const Batching& batching) {
  std::uint64_t rows = kMaxRows;
  for (const CircuitUse& use : op.circuits()) {
    if (use.rows.clear.circuit != nullptr) rows = std::min(rows, MostSlicedRows(use.rows.clear));
    if (use.rows.joint.circuit != nullptr) rows = std::min(rows, batching.most_rows(use.rows.joint));
  }
  if (batching.powers_of_two) return std::bit_floor(rows);
  return op.holds_batches() ? std::max<std::uint64_t>(rows / 4 / 64, 1) * 64 : rows;
}

std::uint64_t RowsHeld(const Register& held, std::uint64_t batch_rows) {
  return held.representation == Representation::kTreeLevel ? std::min(held.rows, 2 * batch_rows) : held.rows;
}

Sequence<EqualBatches> EqualBatchesOf(const Operator& op, Batching batching) {
  const std::uint64_t batch_rows = BatchRows(op, batching);
  Sequence<Batch> passes = PassesOf(op, batch_rows);
  while (const std::optional<Batch> pass = passes.Next()) {
    for (std::uint64_t done = 0; done < pass->rows;) {
      const std::uint64_t most = std::min(pass->rows - done, batch_rows);
      const std::uint64_t rows = batching.powers_of_two ? std::bit_floor(most) : most;
      const std::uint64_t times = (pass->rows - done) / rows;
      co_yield EqualBatches{pass->Part(done, rows * times), times};
      done += rows * times;
    }
  }
}

Sequence<Batch> BatchesOf(const Operator& op, Batching batching) {
  Sequence<EqualBatches> all = EqualBatchesOf(op, batching);
  while (const std::optional<EqualBatches> batches = all.Next()) {
    for (std::uint64_t place = 0; place < batches->times; ++place) co_yield batches->At(place);
  }
}

std::uint64_t WidestLevel(const Plan& plan, const Batching& batching) {
  std::uint64_t most = 0;
  for (const PlannedOperator& planned : plan.operators) {
    const std::uint64_t rows = std::min(planned.op->description().rows, BatchRows(*planned.op, batching));
    for (const CircuitUse& use : planned.op->circuits()) {
      if (use.once.joint.circuit != nullptr) most = std::max<std::uint64_t>(most, use.once.joint.circuit->widest);
      if (use.rows.joint.circuit != nullptr) most = std::max(most, use.rows.joint.circuit->widest * rows);
    }
  }
  return most;
}

}  // namespace duet
