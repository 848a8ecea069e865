// Garbling on several lanes and threads. The job's own thread loads a group of batches, the shards garble or evaluate
// some of them each, and the job's thread stores them. Every table has the number, and so the tweak, that it would
// have without shards. Only its lane differs.
#pragma once

#include <memory>
#include <vector>

#include "engine/backends/yao/garbling.h"

namespace duet {

class ShardedGarbling final : public Garbling {
 public:
  // The setting's tables pass on the job's own channel.
  ShardedGarbling(const Plan& plan, const Setting& setting, const Context& context)
      : Garbling(plan, setting), plan_(plan), context_(context) {}

  // Adds how many shards the plan can use, and their memory.
  static void PriceShards(const Plan& plan, const Scheme& scheme, Cost& cost);

  std::uint64_t BeginGroup(const Batch& first, std::uint64_t most) override;
  void Select(std::uint64_t place) override;
  void Run() override;

 private:
  void AddShard(Channel& lane);

  const Plan& plan_;
  const Context& context_;
  std::vector<std::unique_ptr<Garbling>> shards_;
  Batch first_{};
  std::uint64_t batches_ = 1;  // In the group.
  // The slots of each batch of the group. The selected one's are in the machine, and its place here is empty.
  std::vector<SecretArray<Block>> slots_;
  std::uint64_t selected_ = 0;
};

}  // namespace duet
