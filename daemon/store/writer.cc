#include "daemon/store/writer.h"

#include <algorithm>
#include <future>
#include <utility>

#include "engine/base/scope_exit.h"

namespace duet {

Writer::Writer(Database& database) : database_(database), thread_([this] { Work(); }) {}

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

void Writer::Apply(Change change) {
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  auto future = outcome->get_future();
  Post(std::move(change), Durability::kSynced,
       [outcome](const std::optional<Error>& failure) { outcome->set_value(failure); });
  if (const std::optional<Error> failure = future.get()) throw Error(*failure);
}

void Writer::Work() {
  database_.FlagDeletedSecrets(&log_has_secrets_);
  const ScopeExit unflag([&] { database_.FlagDeletedSecrets(nullptr); });
  for (;;) {
    EmptyLogIfDue();
    std::vector<Entry> batch;
    {
      Lock lock(mutex_);
      const auto has_work = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return stopping_ || !queue_.empty(); };
      if (!log_has_secrets_) posted_.wait(lock, has_work);
      if (!posted_.wait_until(lock, next_emptying_, has_work)) continue;
      if (queue_.empty()) return;
      batch.swap(queue_);
    }
    const std::optional<Error> failure = Commit(batch);
    EmptyLogIfDue();
    for (const Entry& entry : batch) entry.done(failure && batch.size() > 1 ? Commit({&entry, 1}) : failure);
  }
}

void Writer::EmptyLogIfDue() {
  constexpr Milliseconds kPatience(20);  // How long lookups get to end. Jobs' commits wait meanwhile.
  if (!log_has_secrets_ || Clock::now() < next_emptying_) return;
  log_has_secrets_ = !database_.EmptyLog(kPatience);
  if (log_has_secrets_) next_emptying_ = Clock::now() + std::chrono::seconds(1);
}

std::optional<Error> Writer::Commit(std::span<const Entry> entries) {
  try {
    try {
      const Durability needed = std::ranges::max_element(entries, {}, &Entry::durability)->durability;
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
