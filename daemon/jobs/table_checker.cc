#include "daemon/jobs/table_checker.h"

#include <thread>
#include <utility>

#include "engine/base/text.h"

namespace duet {

auto TableChecker::InTurn(const Submission& job, std::string_view what, TableSearch search, const auto& work) {
  constexpr Milliseconds kPause(5);
  const Clock::time_point deadline = Clock::now() + job.timeout;
  const auto pause = [&] {
    if (Clock::now() >= deadline) {
      throw Error(Code::kQueueTimeout, "no memory came free within {} for {}", FormatDuration(job.timeout), what);
    }
    std::this_thread::sleep_for(kPause);
  };
  Reservation turn(turns_);
  while (!turn.Grow(1)) pause();
  std::optional<Reservation> held;
  std::uint64_t bytes = 0;
  search.reserve = [&](std::uint64_t more) {
    // What a query derives stays, and a lookup's search leaves nothing. Waiting while holding some could deadlock.
    bytes = (job.signature.is_query() ? bytes : 0) + more;
    held.emplace(memory_);
    for (; !held->GrowLeavingRoom(bytes); pause()) CheckFits(memory_, bytes, what);
  };
  return work(search);
}

void TableChecker::Prepare(Submission& job, InputCollector&& collected) {
  const auto prepare = [&](const TableSearch& search) {
    return job.program->Prepare(std::move(collected), job.is_verified(), search);
  };
  // Nothing else has work to do here, and so need not wait behind a large table.
  Values inputs = job.signature.is_query() ? InTurn(job, "checking this side's table", {}, prepare) : prepare({});
  if (job.msb_first) ReverseBits(inputs);
  job.inputs = std::make_shared<const Values>(std::move(inputs));
}

void TableChecker::CheckEarly(Submission& job) {
  const bool is_done =
      !HasOwnTables(job.sketch().graph, job.party) || Check(job, ShapeOf(job.signature, *job.inputs), *job.inputs, {});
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

void TableChecker::WithMemory(const Submission& job, std::uint64_t bytes, std::string_view what,
                              const std::function<void()>& work) {
  InTurn(job, what, {}, [&](const TableSearch& search) {
    search.reserve(bytes);
    work();
  });
}

bool TableChecker::Check(const Submission& job, const Shape& shape, const Values& inputs, TableSearch search) {
  return InTurn(job, "checking this side's lookup table", std::move(search), [&](const TableSearch& within_limits) {
    return job.program->CheckOwnTables(job.signature, shape, inputs, job.party, within_limits);
  });
}

}  // namespace duet
