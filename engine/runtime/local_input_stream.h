// The bits that one side brings to the joint circuits, in the order in which those take them. It does the side's work
// in the clear as it goes. That work never depends on a joint result, so a protocol may read as far ahead as it likes.
//
// If a lookup cuts its keys short, each text is first multiplied in gf128 by the job's text key. Equal texts stay equal
// and others stay apart, and any two that differ agree in their lowest k bits under one key in 2^k, however they were
// chosen. The key follows from the task's id, for which both sides draw nonces once their inputs are fixed.
#pragma once

#include <functional>
#include <vector>

#include "engine/crypto/stream.h"
#include "engine/runtime/sliced_machine.h"

namespace duet {

class LocalInputStream {
 public:
  // An input that is absent reads as zeros. `tick` is called after each batch, and may throw.
  LocalInputStream(const Plan& plan, const Batching& batching, const Values& inputs, std::vector<Owner> supplied,
       std::function<void()> tick, const TaskId& task);

  bool Supplies(Owner owner) const { return std::ranges::find(supplied_, owner) != supplied_.end(); }
  // Of all that it supplies.
  std::uint64_t total_bits() const;
  // As AppendBits writes them.
  void Take(std::uint64_t* to, std::uint64_t at, std::uint64_t count);
  // By output: the random values that party 0 takes from those that leave as shares, and keeps as its own share.
  Values TakeMasks() { return std::move(masks_); }

 private:
  void Advance();
  void Route(const Routing& routing, std::uint64_t rows);
  // Returns a sheet that has these rows of the source, and makes the run refer to that.
  const BitMatrix& Fetch(const Source& source, RowRun& run);
  // An input, a mask or a literal. Null if this side does not have it.
  const Column* InputAt(std::size_t index) const;
  void SliceInput(const Column& input, std::uint64_t first, std::uint64_t rows);

  const Plan& plan_;
  const Values& inputs_;
  const std::vector<Owner> supplied_;
  const std::function<void()> tick_;
  const Block text_key_;
  SlicedMachine machine_;
  Batches batches_;
  Values masks_;
  BitMatrix scratch_;
  SecretVector<std::uint64_t> waiting_;
  std::uint64_t filled_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace duet
