// Refuses a job or an offer whose own lookup table repeats a key with different values, or whose tables break a query's
// PRIMARY KEY or UNIQUE. Thread-safe.
//
// The check is made before the peer hears of the job. If the program cannot be unrolled without the peer's lengths or
// free inputs, it is put off until the terms are agreed, which is still before any secret is sent.
#pragma once

#include <optional>

#include "daemon/jobs/terms.h"
#include "engine/base/budget.h"
#include "engine/base/mutex.h"

namespace duet {

// A check that was put off. An offer's jobs share one, and the first of them settles it for all, since it covers only
// the tables that are the same in every job.
class LateTableCheck {
 public:
  // Why the tables were refused, once they have been. It does not wait for a check that is running.
  std::optional<Error> refusal() const {
    const Lock lock(mutex_);
    return refusal_;
  }

 private:
  friend class TableChecker;

  Mutex running_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  bool passed_ ABSL_GUARDED_BY(running_mutex_) = false;
  mutable Mutex mutex_;
  std::optional<Error> refusal_ ABSL_GUARDED_BY(mutex_);
};

class TableChecker {
 public:
  explicit TableChecker(Budget& memory) : memory_(memory) {}

  // These throw BadInput, naming the two rows. They may take seconds, and wait for working memory for as long as the
  // job's timeout.
  //
  // Sets the job's `inputs`, which for a query are checked, and have what is derived from its texts.
  void Prepare(Submission& job, InputCollector&& collected);
  // Sets the job's `late_check`.
  void CheckEarly(Submission& job);
  // `shape` is the agreed one, with which the program is known to unroll.
  void CheckLate(const Submission& job, const Shape& shape);

  // Runs other work on a table, which needs that much memory, in the same way. `what` is like "building the index".
  void WithMemory(const Submission& job, std::uint64_t bytes, std::string_view what, const std::function<void()>& work);

 private:
  // Returns false if the program does not unroll.
  bool Check(const Submission& job, const Shape& shape, const Values& inputs, TableSearch search);
  // Waits for a turn, and runs `work` with a `reserve` that waits for memory.
  auto InTurn(const Submission& job, std::string_view what, TableSearch search, const auto& work);

  Budget& memory_;
  Budget turns_{2};  // An unrolled program is outside `memory_`, so only two are held at once.
};

}  // namespace duet
