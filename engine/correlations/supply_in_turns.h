// One job's supply, shared by shards that run at once. They take from it in turns, one request each, from the first
// shard to the last and round again; a shard that has ended loses its turns. So the two sides hand the same items to
// the same shard, however their threads are timed, and only one shard at a time talks on the supply's channel.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <vector>

#include "engine/base/mutex.h"
#include "engine/correlations/supply.h"

namespace duet {

class SupplyInTurns {
 public:
  SupplyInTurns(Supply& supply, std::size_t most_shards);
  ~SupplyInTurns();

  Supply& Of(std::size_t shard);

  // Before the first `shards` start.
  void Begin(std::size_t shards);
  // Does one shard's work, on its own thread. Once the work of one has thrown, the others' ends at its next request,
  // and throws nothing.
  void Run(std::size_t shard, const std::function<void()>& work);

 private:
  class OfShard;

  void InTurn(std::size_t shard, const std::function<void()>& request);
  void PassTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Supply& supply_;
  std::vector<std::unique_ptr<OfShard>> shards_;
  Mutex mutex_;
  std::vector<std::condition_variable> has_turn_;  // By shard.
  std::vector<bool> is_running_ ABSL_GUARDED_BY(mutex_);
  std::size_t turn_ ABSL_GUARDED_BY(mutex_) = 0;
  bool has_failed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace duet
