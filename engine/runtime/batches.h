// A plan's work in the order in which it runs, a batch of rows at a time. A reduction's tree runs as its rows come:
// each level waits for two full batches, so that it needs no more room than that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "engine/runtime/plan.h"

namespace duet {

// How a protocol cuts rows. It sets the order of the messages, so it follows from the plan alone.
struct Batching {
  std::uint64_t (*most_rows)(const WiredCircuit& joint);
  bool powers_of_two;  // Every batch of a joint circuit has such a number of rows.
};

// For circuits that hold a wire of 64 rows in a word. While a level's ANDs are opened, each takes three bits for its
// triple, two for each side's message, and one for its second operand.
inline constexpr std::uint64_t kBitsPerOpenAnd = 8;
std::uint64_t MostSlicedRows(const WiredCircuit& part);
inline constexpr Batching kSlicedBatching = {MostSlicedRows, false};

// The most rows in a batch of this stage.
std::uint64_t BatchRows(const Stage& stage, const Batching& batching);
std::uint64_t RowsHeld(const Register& held, std::uint64_t batch_rows);

// The most bits, over all rows, that are held at one time in registers and in a circuit's slots.
struct Footprint {
  std::uint64_t joint = 0;
  std::uint64_t sliced_joint = 0;  // With each wire's rows in whole words.
  std::uint64_t clear = 0;         // Likewise.
};
Footprint FootprintOf(const Plan& plan, const Batching& batching);

struct RowRun {
  std::uint64_t first;
  int step;  // From -1 to 2, and 1 with a comb.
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

struct Batch {
  const Step* step;
  std::uint64_t rows;
  std::array<std::uint64_t, kAxes> place;
  StridedRange stride;                         // Of the first two axes.
  const Routing* routing = nullptr;  // In place of the step's work.

  RowRun Along(Axis axis) const { return {place.at(axis), 1, rows, axis <= kSecondAxis ? stride : StridedRange{}}; }
};

class Batches {
 public:
  // `on_stage` is called ahead of a stage's first batch, with the stage that has ended, if any, and the new one's rows.
  using OnStage = std::function<void(const Stage* ended, const Stage& next, std::uint64_t batch_rows)>;
  Batches(const Plan& plan, const Batching& batching, OnStage on_stage)
      : plan_(plan), batching_(batching), on_stage_(std::move(on_stage)) {}

  std::optional<Batch> Next();

 private:
  // Each queues some of the stage's batches, and returns whether there are more.
  bool QueueRows();
  bool QueueDiagonal();
  bool QueuePairs();
  // Of these rows, how many the next batch takes.
  std::uint64_t NextRows(const Step& step, std::uint64_t rows) const;
  void Queue(const Step& step, std::uint64_t rows, std::uint64_t row_place, std::uint64_t second_place);
  // Moves all that a level of the tree holds to the next.
  void Raise(std::size_t level);

  const Plan& plan_;
  const Batching batching_;
  const OnStage on_stage_;
  std::size_t stages_begun_ = 0;
  const Stage* stage_ = nullptr;
  bool stage_has_more_ = false;
  std::uint64_t batch_rows_ = 0;
  std::uint64_t done_ = 0;           // Rows, diagonals or layers.
  std::uint64_t pairs_done_ = 0;     // Of the layer.
  std::vector<std::uint64_t> held_;  // By each level of the tree.
  std::deque<Batch> queue_;
};

// Calls `visit(source, row, run)` for each piece of a load that a batch reads: that run of the source's rows goes to
// the batch's rows from `row` on.
void ForEachPiece(const Load& load, const Batch& batch, const auto& visit) {
  const std::vector<Piece>& pieces = load.leaf.pieces;
  if (batch.stride.length > 0) return visit(pieces[0].source, 0, batch.Along(load.leaf.axis));
  const std::uint64_t start = batch.place.at(load.leaf.axis);
  auto piece = std::ranges::upper_bound(pieces, start, {}, &Piece::start) - 1;
  for (std::uint64_t row = 0; row < batch.rows; ++piece) {
    const std::uint64_t skipped = start + row - piece->start;
    const RowRun run{piece->first + piece->step * skipped, piece->step,
                     std::min(batch.rows - row, piece->count - skipped)};
    visit(piece->source, row, run);
    row += run.count;
  }
}

}  // namespace duet
