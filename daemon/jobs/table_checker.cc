#include "daemon/jobs/table_checker.h"

#include <thread>

#include "engine/base/text.h"

namespace duet {

void TableChecker::CheckEarly(Submission& job) {
  const bool is_done = !HasOwnTables(job.program->sketch().graph, job.party) ||
                       Check(job, ShapeOf(job.signature, *job.inputs), *job.inputs, {});
  job.late_check = is_done ? nullptr : std::make_shared<LateTableCheck>();
}

void TableChecker::CheckLate(const Submission& job, const Shape& shape) {
  if (!job.late_check) return;
  LateTableCheck& late = *job.late_check;
  const Lock running(late.running_mutex_);
  if (const std::optional<Error> refusal = late.refusal()) throw Error(*refusal);
  try {
    late.passed_ = late.passed_ || Check(job, shape, *job.AllInputs(), {.skips_marked = true});
  } catch (const BadInput& error) {
    const Lock lock(late.mutex_);
    late.refusal_ = error;
    throw;
  }
  if (!late.passed_) throw InternalError("this side's lookup tables could not be checked");
}

bool TableChecker::Check(const Submission& job, const Shape& shape, const Values& inputs, TableSearch search) {
  constexpr Milliseconds kPause(5);
  const Clock::time_point deadline = Clock::now() + job.timeout;
  const auto pause = [&] {
    if (Clock::now() >= deadline) {
      throw Error(Code::kQueueTimeout, "no memory came free within {} for checking this side's lookup tables",
                  FormatDuration(job.timeout));
    }
    std::this_thread::sleep_for(kPause);
  };
  Reservation turn(turns_);
  while (!turn.Grow(1)) pause();
  std::optional<Reservation> held;
  search.reserve = [&](std::uint64_t bytes) {
    held.emplace(memory_);
    while (!held->Grow(bytes)) {
      if (bytes > memory_.limit()) {
        throw LimitPassed("checking this side's lookup table needs {} of working memory, and limits.memory is {}",
                          FormatSize(bytes), FormatSize(memory_.limit()));
      }
      pause();
    }
  };
  return job.program->CheckOwnTables(job.signature, shape, inputs, job.party, search);
}

}  // namespace duet
