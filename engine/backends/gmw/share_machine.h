// The machine of the back ends on XOR shares. It cuts a large batch into shards of rows, which run at once on lanes of
// their own. While one shard waits for the peer, the others send and compute, so round trips and bytes do not add up.
//
// A shard has whole words of rows, and sends what a batch of its rows would. So the outputs, the bytes and the
// correlations are the same for any number of shards.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/base/mutex.h"
#include "engine/correlations/supply_in_turns.h"
#include "engine/runtime/sliced_machine.h"

namespace duet {

// A job's progress, to which all its shards add.
class WorkDone {
 public:
  explicit WorkDone(Observer& observer) : observer_(observer) {}

  // Throws to stop the job.
  void Add(std::uint64_t work) {
    const Lock lock(mutex_);
    observer_.Progress(total_ += work);
  }

 private:
  Observer& observer_;
  Mutex mutex_;
  std::uint64_t total_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Runs the levels of a batch, or of one shard of it, and keeps its buffers for the next.
class LevelRunner {
 public:
  virtual ~LevelRunner() = default;

  virtual void Run(const Batch& batch, BitMatrix& slots) = 0;
};

class ShareMachine : public SlicedMachine {
 public:
  ShareMachine(const Plan& plan, const Values& inputs, const Context& context);

  // Adds how many shards the plan can use, and their memory.
  static void PriceShards(const Plan& plan, Cost& cost);

  // Runs the whole plan, and returns the outputs that this side learns.
  Values RunPlan();

  void Locate(const Batch& batch) override { batch_ = batch; }
  void Run() override;

 private:
  struct Shard {
    Context context;
    std::unique_ptr<LevelRunner> levels;
    BitMatrix slots;
  };

  // The context outlives the runner.
  virtual std::unique_ptr<LevelRunner> NewRunner(const Context& context, WorkDone& work) = 0;

  // Makes them anew if their number changes, since the fewer they are, the larger their buffers grow.
  void HaveShards(std::size_t count);
  void RunShard(Shard& shard, std::uint64_t first_word, std::uint64_t words);

  const Plan& plan_;
  const Context& context_;
  LocalInputStream local_inputs_;
  WorkDone work_;
  Batch batch_{};
  std::unique_ptr<LevelRunner> whole_;
  std::optional<SupplyInTurns> turns_;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace duet
