// A circuit inside an operator, with where its inputs come from and where its outputs go.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/compiler/circuit_cache.h"
#include "engine/runtime/registers.h"
#include "engine/values/row_run.h"

namespace duet {

// Row `start + r` of a leaf is row `first + step * r` of the source.
struct Piece {
  Source source;
  std::uint64_t start;
  std::uint64_t count;
  std::uint64_t first;
  int step;
};

// A batch of rows has a place along each axis, and a leaf or a sink follows one of them. kRowAxis is the operator's
// rows, or a pair's lower row. kSecondAxis is a pair's higher row, a table's columns, or the rows of a tree's next
// level. kBatchAxis starts at 0 in every batch. kPairAxis counts a network's pairs, for its swaps.
enum Axis : std::uint8_t { kRowAxis, kSecondAxis, kBatchAxis, kPairAxis, kAxes };

// A value that a circuit reads.
struct Leaf {
  std::vector<Piece> pieces;
  Axis axis = kRowAxis;
};

// A value that a circuit writes. It has no bits if the tape stores it in words.
struct Sink {
  RegisterId to;
  std::uint32_t bits;
  Axis axis = kRowAxis;
};

// The next inputs of a circuit. It has no bits if the tape loads it in words.
struct Load {
  Leaf leaf;
  std::span<const std::uint32_t> bits;
};

// One part of a SplitCircuit. Its sinks take its first outputs.
struct WiredCircuit {
  const CompiledCircuit* circuit = nullptr;  // Null if the part has nothing to do.
  std::span<const Instruction> tape;         // Empty if it has no additive values.
  std::vector<Load> loads;
  std::vector<Sink> sinks;
};

// What runs on a batch of rows: the gates on one side's own bits, in the clear, and then the joint circuit.
struct Step {
  WiredCircuit clear;
  WiredCircuit joint;
};

struct CircuitUse {
  // Compiles the fragment and lets go of its nodes. What the circuit computes only once gets new registers.
  void Compile(Family family, CircuitCache& cache, std::vector<Register>& registers,
               const std::function<void()>& before_making = {});

  Fragment fragment;
  std::vector<Leaf> leaves;  // By the fragment's leaves.
  std::vector<Sink> sinks;   // By the fragment's outputs.

  SharedCircuit circuit;  // What the steps point into.
  Step once;              // It runs ahead of the operator's rows.
  Step rows;
};

// Some rows for a step.
struct Batch {
  const Step* step;
  std::uint64_t rows;
  std::array<std::uint64_t, kAxes> place;
  StridedRange stride;  // Of the first two axes.

  RowRun Along(Axis axis) const { return {place.at(axis), 1, rows, axis <= kSecondAxis ? stride : StridedRange{}}; }
  // The `count` rows that come after the first `done`.
  Batch Part(std::uint64_t done, std::uint64_t count) const {
    const std::uint64_t offset = stride.Offset(done);
    return {step,
            count,
            {place[kRowAxis] + offset, place[kSecondAxis] + offset, 0, place[kPairAxis] + done},
            stride.After(done)};
  }
};

// Calls `visit(source, row, run)` for each piece of a load that a batch reads: that run of the source's rows goes to
// the batch's rows from `row` on.
void ForEachPiece(const Load& load, const Batch& batch, const auto& visit) {
  const std::vector<Piece>& pieces = load.leaf.pieces;
  if (batch.stride.length > 0 && load.leaf.axis != kBatchAxis)
    return visit(pieces[0].source, 0, batch.Along(load.leaf.axis));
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
