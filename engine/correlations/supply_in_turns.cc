#include "engine/correlations/supply_in_turns.h"

#include <exception>
#include <optional>

namespace duet {
namespace {

class AnotherShardFailed : public std::exception {};

}  // namespace

class SupplyInTurns::OfShard final : public Supply {
 public:
  OfShard(SupplyInTurns& turns, std::size_t shard) : turns_(turns), shard_(shard) {}

  Correlations Take(Kind kind) override {
    std::optional<Correlations> block;
    turns_.InTurn(shard_, [&] { block = turns_.supply_.Take(kind); });
    return std::move(block).value();
  }

  const TaskKeys& task_keys() const override { return turns_.supply_.task_keys(); }

  // The items are used after the turn, while the next shard takes its own.
  void HandOut(Kind kind, std::uint64_t wanted, SizeOfBlock size_of, UseRun use) override {
    std::vector<ItemRun> runs;
    turns_.InTurn(shard_, [&] {
      turns_.supply_.HandOut(kind, wanted, size_of, [&](const ItemRun& run) { runs.push_back(run); });
    });
    for (const ItemRun& run : runs) use(run);
  }

 private:
  SupplyInTurns& turns_;
  const std::size_t shard_;
};

SupplyInTurns::SupplyInTurns(Supply& supply, std::size_t most_shards) : supply_(supply), has_turn_(most_shards) {
  for (std::size_t shard = 0; shard < most_shards; ++shard) shards_.push_back(std::make_unique<OfShard>(*this, shard));
}

SupplyInTurns::~SupplyInTurns() = default;

Supply& SupplyInTurns::Of(std::size_t shard) { return *shards_.at(shard); }

void SupplyInTurns::Begin(std::size_t shards) {
  const Lock lock(mutex_);
  is_running_.assign(shards, true);
  turn_ = 0;
}

void SupplyInTurns::Run(std::size_t shard, const std::function<void()>& work) {
  try {
    work();
  } catch (const AnotherShardFailed&) {
    return;
  } catch (...) {
    const Lock lock(mutex_);
    has_failed_ = true;
    for (std::condition_variable& each : has_turn_) each.notify_one();
    throw;
  }
  const Lock lock(mutex_);
  is_running_[shard] = false;
  if (turn_ == shard) PassTurn();
}

void SupplyInTurns::InTurn(std::size_t shard, const std::function<void()>& request) {
  Lock lock(mutex_);
  has_turn_[shard].wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return turn_ == shard || has_failed_; });
  if (has_failed_) throw AnotherShardFailed();
  lock.Release();
  request();
  lock.Retake();
  PassTurn();
}

void SupplyInTurns::PassTurn() {
  for (std::size_t passed = 0; passed < is_running_.size(); ++passed) {
    turn_ = (turn_ + 1) % is_running_.size();
    if (is_running_[turn_]) break;
  }
  has_turn_[turn_].notify_one();
}

}  // namespace duet
