#include "daemon/store/writer.h"

#include <algorithm>
#include <future>
#include <utility>

#include "engine/base/scope_exit.h"

namespace duet {
namespace {

// How long lookups get to end before the log is emptied. Jobs' commits wait meanwhile.
constexpr Milliseconds kPatienceWithReaders(20);

}  // namespace

Writer::Writer(Database& database, StandingReserve& reserve)
    : database_(database), reserve_(reserve), thread_([this] { Work(); }) {}

Writer::~Writer() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_one();
  thread_.join();
}

void Writer::Post(Change change, Durability durability, Done done) {
  {
    const Lock lock(mutex_);
    queue_.push_back({std::move(change), durability, std::move(done)});
  }
  posted_.notify_one();
}

void Writer::Apply(Change change, Durability durability) {
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  auto future = outcome->get_future();
  Post(std::move(change), durability, [outcome](const std::optional<Error>& failure) { outcome->set_value(failure); });
  if (const std::optional<Error> failure = future.get()) throw Error(*failure);
}

void Writer::EmptyLog() {
  Apply([this](Database& /*database*/) { must_empty_log_ = true; });
}

void Writer::Work() {
  database_.FlagDeletedSecrets(&must_empty_log_);
  database_.TidyLogOnlyWhenTold();
  const ScopeExit unflag([&] { database_.FlagDeletedSecrets(nullptr); });
  for (;;) {
    EmptyLogIfDue();
    std::vector<Entry> batch;
    {
      Lock lock(mutex_);
      const auto has_work = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return stopping_ || !queue_.empty(); };
      if (!must_empty_log_) posted_.wait(lock, has_work);
      if (!posted_.wait_until(lock, next_emptying_, has_work)) continue;
      if (queue_.empty()) return;
      batch.swap(queue_);
    }
    const std::optional<Error> failure = Commit(batch);
    EmptyLogIfDue();
    for (const Entry& entry : batch) entry.done(failure ? CommitAgain(entry, failure, batch.size() == 1) : failure);
    database_.TidyLog();
  }
}

// A failed commit leaves the log as long as it got, which may be all the room that the disk had.
std::optional<Error> Writer::CommitAgain(const Entry& entry, std::optional<Error> failure, bool was_alone) {
  if (!was_alone) failure = Commit({&entry, 1});
  if (!failure || failure->code() != Code::kSystem) return failure;
  must_empty_log_ = true;
  if (entry.durability != Durability::kEssential) return failure;
  reserve_.Lend([&] {
    database_.EmptyLog(kPatienceWithReaders);
    failure = Commit({&entry, 1});
    must_empty_log_ = !database_.EmptyLog(kPatienceWithReaders);
  });
  return failure;
}

void Writer::EmptyLogIfDue() {
  if (!must_empty_log_ || Clock::now() < next_emptying_) return;
  must_empty_log_ = !database_.EmptyLog(kPatienceWithReaders);
  if (must_empty_log_) next_emptying_ = Clock::now() + std::chrono::seconds(1);
}

std::optional<Error> Writer::Commit(std::span<const Entry> entries) {
  try {
    try {
      const Durability needed =
          std::min(std::ranges::max_element(entries, {}, &Entry::durability)->durability, Durability::kSynced);
      if (durability_ != needed) {
        database_.RunScript(needed == Durability::kSynced ? "PRAGMA synchronous = FULL"
                                                          : "PRAGMA synchronous = NORMAL");
        durability_ = needed;
      }
      database_.Run("BEGIN IMMEDIATE");
      for (const Entry& entry : entries) entry.change(database_);
      database_.Run("COMMIT");
      return std::nullopt;
    } catch (const std::exception&) {
      if (database_.InTransaction()) database_.Run("ROLLBACK");
      throw;
    }
  } catch (const std::exception& exception) {
    return AsError(exception);
  }
}

}  // namespace duet
