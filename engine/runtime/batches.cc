#include "engine/runtime/batches.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/operators/route.h"

namespace duet {
namespace {

// Under gmw every batch pays the circuit's rounds again, so batches are much larger than a core's cache.
constexpr std::uint64_t kSlicedBatchBytes = 8 * kMiB;

std::uint64_t InWholeWords(std::uint64_t rows) { return DivideRoundingUp(rows, 64) * 64; }

}  // namespace

std::uint64_t MostSlicedRows(const WiredCircuit& part) {
  const CompiledCircuit& circuit = *part.circuit;
  const std::uint64_t bits = circuit.slots + circuit.outputs.size() + kBitsPerOpenAnd * circuit.widest +
                             (part.ring != nullptr ? std::uint64_t{64} * part.ring->words : 0);
  return std::max<std::uint64_t>(8 * kSlicedBatchBytes / bits / 64, 1) * 64;
}

std::uint64_t BatchRows(const Stage& stage, const Batching& batching) {
  std::uint64_t rows = kMaxRows;
  bool is_joint = false;
  ForEachStep(stage, [&](const Step& step) {
    if (step.clear.circuit != nullptr) rows = std::min(rows, MostSlicedRows(step.clear));
    if (step.joint.circuit != nullptr) rows = std::min(rows, batching.most_rows(step.joint));
    is_joint = is_joint || step.joint.circuit != nullptr;
  });
  if (batching.powers_of_two && is_joint) return std::bit_floor(rows);
  // Each level of a tree holds two batches, so sliced ones are made smaller for it.
  return stage.tree.empty() ? rows : std::max<std::uint64_t>(rows / 4 / 64, 1) * 64;
}

std::uint64_t RowsHeld(const Register& held, std::uint64_t batch_rows) {
  return held.is_level ? std::min(held.rows, 2 * batch_rows) : held.rows;
}

Footprint FootprintOf(const Plan& plan, const Batching& batching) {
  std::vector<Footprint> sizes(plan.registers.size());
  Footprint held;
  Footprint most_held;
  Footprint most_slots;
  const auto size_of = [](bool joint, std::uint64_t bits, std::uint64_t rows) {
    return joint ? Footprint{bits * rows, bits * InWholeWords(rows), 0} : Footprint{0, 0, bits * InWholeWords(rows)};
  };
  const auto merge = [](Footprint& into, const Footprint& other, auto how) {
    for (const auto part : {&Footprint::joint, &Footprint::sliced_joint, &Footprint::clear})
      into.*part = how(into.*part, other.*part);
  };
  const auto larger = [](std::uint64_t a, std::uint64_t b) { return std::max(a, b); };
  for (const Stage& stage : plan.stages) {
    const std::uint64_t batch_rows = BatchRows(stage, batching);
    for (const RegisterId id : stage.makes) {
      const Register& made = plan.registers[id];
      merge(held, sizes[id] = size_of(made.joint, made.bits, RowsHeld(made, batch_rows)), std::plus());
    }
    merge(most_held, held, larger);
    if (stage.routing) merge(most_slots, {.clear = 8 * RoutingMemory(plan, stage)}, larger);
    const std::uint64_t rows = std::min(batch_rows, stage.rows);
    ForEachStep(stage, [&](const Step& step) {
      if (step.clear.circuit != nullptr) merge(most_slots, size_of(false, step.clear.circuit->slots, rows), larger);
      if (step.joint.circuit == nullptr) return;
      merge(most_slots, size_of(true, step.joint.circuit->slots, rows), larger);
      // Its inputs as they are read and as they wait, and its outputs.
      merge(most_slots,
            size_of(false, 2 * std::uint64_t{step.joint.circuit->slots} + step.joint.circuit->outputs.size(), rows),
            larger);
    });
    for (const RegisterId id : stage.releases) merge(held, sizes[id], std::minus());
  }
  most_slots.clear *= 2;
  merge(most_held, most_slots, std::plus());
  return most_held;
}

std::optional<Batch> Batches::Next() {
  while (queue_.empty()) {
    if (!stage_has_more_) {
      if (stages_begun_ == plan_.stages.size()) return std::nullopt;
      const Stage* ended = std::exchange(stage_, &plan_.stages[stages_begun_++]);
      batch_rows_ = BatchRows(*stage_, batching_);
      done_ = 0;
      held_.assign(stage_->tree.size() + 1, 0);
      on_stage_(ended, *stage_, batch_rows_);
    }
    if (stage_->routing) return Batch{.step = &stage_->step, .rows = stage_->rows, .routing = &*stage_->routing};
    stage_has_more_ = !stage_->layers.empty() ? QueuePairs() : stage_->columns > 0 ? QueueDiagonal() : QueueRows();
  }
  const Batch batch = queue_.front();
  queue_.pop_front();
  return batch;
}

bool Batches::QueueRows() {
  const std::uint64_t rows = std::min(batch_rows_, stage_->rows - done_);
  Queue(stage_->step, rows, done_, held_[0]);
  done_ += rows;
  held_[0] += rows;
  const bool has_more = done_ < stage_->rows;
  for (std::size_t level = 0; level < stage_->tree.size() && (!has_more || held_[level] == 2 * batch_rows_); ++level)
    Raise(level);
  return has_more;
}

void Batches::Raise(std::size_t level) {
  const std::uint64_t rows = std::exchange(held_[level], 0);
  const auto& [pair, alone] = stage_->tree[level];
  Queue(pair, rows / 2, 0, held_[level + 1]);
  Queue(alone, rows % 2, rows - 1, held_[level + 1] + rows / 2);
  held_[level + 1] += DivideRoundingUp(rows, 2);
}

// The columns are held last first, so that both places rise along a diagonal.
bool Batches::QueueDiagonal() {
  const std::uint64_t diagonal = done_++;
  const std::uint64_t first = diagonal - std::min(diagonal, stage_->columns - 1);
  Queue(stage_->step, std::min(diagonal + 1, stage_->rows) - first, first, stage_->columns - 1 - (diagonal - first));
  return done_ + 1 < stage_->rows + stage_->columns;
}

bool Batches::QueuePairs() {
  const Layer rest = stage_->layers[done_].After(pairs_done_);
  const std::uint64_t pairs = NextRows(stage_->step, rest.pairs);
  queue_.push_back({&stage_->step, pairs, {rest.first, rest.first + rest.distance, 0, rest.before}, rest.stride});
  pairs_done_ = pairs < rest.pairs ? pairs_done_ + pairs : 0;
  return pairs_done_ > 0 || ++done_ < stage_->layers.size();
}

std::uint64_t Batches::NextRows(const Step& step, std::uint64_t rows) const {
  rows = std::min(rows, batch_rows_);
  return batching_.powers_of_two && step.joint.circuit != nullptr ? std::bit_floor(rows) : rows;
}

void Batches::Queue(const Step& step, std::uint64_t rows, std::uint64_t row_place, std::uint64_t second_place) {
  for (std::uint64_t done = 0, now = 0; done < rows; done += now) {
    now = NextRows(step, rows - done);
    queue_.push_back({&step, now, {row_place + done, second_place + done, 0}});
  }
}

}  // namespace duet
