// What one side of a running job knows in the clear: its inputs, and the registers that hold words.
//
// If a lookup cuts its keys short, each text is first multiplied in gf128 by the job's text key. Equal texts stay equal
// and others stay apart, and any two that differ agree in their lowest k bits under one key in 2^k, however they were
// chosen. The key follows from the task's id, for which both sides draw nonces once their inputs are fixed.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/crypto/stream.h"
#include "engine/ir/computation.h"
#include "engine/runtime/registers.h"
#include "engine/values/clear_rows.h"

namespace duet {

class ClearRegisters {
 public:
  // Computes some rows of each of several streamed registers.
  using Window = std::function<std::vector<SharedRows>(std::uint64_t first, std::uint64_t count)>;

  // The computation and the inputs outlive it. `tick` is for long work to call now and then, and may throw.
  ClearRegisters(const Computation& computation, const Values& inputs, std::vector<Owner> owners, const TaskId& task,
                 std::function<void()> tick);

  // Whether this side brings that owner's bits to the joint circuits.
  bool Supplies(Owner owner) const { return std::ranges::find(owners_, owner) != owners_.end(); }
  // Whether this side does that owner's work in the clear.
  bool Knows(Owner owner) const { return owner == Owner::kPublic || Supplies(owner); }
  const std::function<void()>& tick() const { return tick_; }

  // One that this side gives, as it was given.
  const Column& Given(std::size_t input) const { return given_.at(input).value(); }
  // A value that is held whole. Null if this side does not have it.
  SharedRows Find(const Source& source);
  // Of a register that this side holds whole.
  const ClearRows& At(RegisterId id) const { return *held_.at(id); }
  // A value that may be streamed. The result has the run's rows, and the run is made to refer to it.
  const ClearRows* FindRows(const Source& source, RowRun& run);

  void Set(RegisterId id, SharedRows rows) { held_[id] = std::move(rows); }
  void Stream(const std::vector<RegisterId>& ids, std::uint64_t rows, Window window);
  void Release(RegisterId id);

  // By output: the random values that party 0 takes from those that leave as shares, and keeps as its own share.
  Values TakeMasks() { return std::move(masks_); }

 private:
  struct Streamed {
    Window window;
    std::uint64_t rows;
    std::uint64_t first = 0;  // Of the rows that `columns` have.
    std::vector<SharedRows> columns;
  };

  const Computation& computation_;
  const Values& given_;
  const std::vector<Owner> owners_;
  const std::function<void()> tick_;
  Values masks_;
  std::vector<SharedRows> inputs_;  // With the masks and the literals.
  const SharedRows numbers_ = Shared(ClearRows::Numbers(kMaxRows));
  std::map<NodeId, SharedRows> constants_;
  std::map<RegisterId, SharedRows> held_;
  std::map<RegisterId, std::pair<std::shared_ptr<Streamed>, std::size_t>> streamed_;  // With its place in the window.
};

}  // namespace duet
