// The bits that one side brings to the joint circuits, in the order in which those take them. It runs the side's work
// in the clear as it goes. A back end may read as far ahead as it likes, up to the next operator that sends messages.
#pragma once

#include <functional>
#include <vector>

#include "engine/runtime/batches.h"
#include "engine/values/bit_matrix.h"

namespace duet {

class LocalInputStream {
 public:
  // It has the bits of the `supplied` owners. `tick` is called after each batch, and may throw.
  LocalInputStream(const Plan& plan, const Batching& batching, const Values& inputs, std::vector<Owner> supplied,
                   std::function<void()> tick, const TaskId& task);

  ClearRegisters& clear() { return clear_; }
  bool Supplies(Owner owner) const { return clear_.Supplies(owner); }
  // Writes the next `count` bits to `to`, from bit `at` on, and zeroes the rest of the last word.
  void Take(std::uint64_t* to, std::uint64_t at, std::uint64_t count);

  // `index` is that of an operator that sends messages. This runs all the clear work that comes before it.
  void CatchUpTo(std::size_t index);
  // The operator at `index` has sent its messages, so the stream may go past it.
  void NoteEnded(std::size_t index) { ended_ = index + 1; }

 private:
  void BeginNextOperator();
  void ReleaseLastBegun();
  bool Feeds(const PlannedOperator& planned) const;
  void RunClearCircuit(const Batch& batch);
  void QueueBits(const Batch& batch);
  // Returns a matrix that has these rows of the source, and makes the run refer to that. It has no lines, and so reads
  // as zeros, if this side does not have the source.
  const BitMatrix& Fetch(const Source& source, const Load& load, RowRun& run);

  const Plan& plan_;
  const Batching batching_;
  ClearRegisters clear_;
  std::size_t begun_ = 0;  // Operators.
  std::size_t ended_ = 0;  // The operators up to the last that has sent its messages.
  Sequence<Batch> batches_;
  BitMatrix slots_;
  BitMatrix scratch_;
  LaneBuffer lanes_;
  SecretVector<std::uint64_t> waiting_;
  std::uint64_t filled_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace duet
