#include "engine/backends/yao/sharded_garbling.h"

#include <algorithm>

namespace duet {
namespace {

// In a group. With fewer, or smaller ones, the threads would spend their time waking each other.
constexpr std::uint64_t kBatchesOfShard = 8;
constexpr std::uint64_t kLeastTablesOfBatch = 4096;
constexpr std::uint64_t kMostWiresOfBatch = 1 << 16;

std::uint64_t TablesOf(const Scheme& scheme, const WiredCircuit& part, std::uint64_t rows) {
  return scheme.Tables(part.circuit->and_gates, part.circuit->xor_gates()) * rows;
}

// How many shards so many equal batches are worth.
std::size_t ShardsOf(const Scheme& scheme, const WiredCircuit& part, std::uint64_t rows, std::uint64_t batches) {
  if (TablesOf(scheme, part, rows) < kLeastTablesOfBatch || part.circuit->slots * rows > kMostWiresOfBatch) return 1;
  return std::clamp<std::uint64_t>(batches / kBatchesOfShard, 1, kMostShards);
}

}  // namespace

void ShardedGarbling::PriceShards(const Plan& plan, const Scheme& scheme, Cost& cost) {
  std::uint64_t most_wires = 0;
  ForEachJointBatch(plan, kGarbledBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t times) {
    const std::size_t shards = ShardsOf(scheme, part, rows, times);
    cost.shards.for_cores = std::max(cost.shards.for_cores, shards);
    if (shards > 1) most_wires = std::max(most_wires, part.circuit->slots * rows);
  });
  if (most_wires == 0) return;
  const std::uint64_t of_batch = most_wires * (scheme.free_xor ? 1 : 2) * sizeof(Block);
  cost.memory += cost.shards.for_cores * (kBatchesOfShard * of_batch + BytesOfPiece(scheme));
}

std::uint64_t ShardedGarbling::BeginGroup(const Batch& first, std::uint64_t most) {
  if (batches_ > 1) Select(0);
  batches_ = 1;
  if (context_.shard_lanes == nullptr) return 1;
  const std::size_t worth = ShardsOf(setting().scheme, first.step->joint, first.rows, most);
  if (worth == 1) return 1;
  const std::span<Channel* const> lanes = context_.shard_lanes->Agree();
  if (lanes.size() < 2) return 1;
  while (shards_.size() < lanes.size()) AddShard(*lanes[shards_.size()]);
  first_ = first;
  batches_ = std::min(worth, lanes.size()) * kBatchesOfShard;
  while (slots_.size() < batches_) slots_.emplace_back(0);
  return batches_;
}

void ShardedGarbling::AddShard(Channel& lane) {
  Setting of_shard = setting();
  of_shard.pass_tables = [&lane, garbles = setting().offset != nullptr](MutableBytes piece) {
    garbles ? lane.Send(piece) : lane.Receive(piece);
  };
  of_shard.report = [this](std::uint64_t /*tables*/) { context_.observer.CheckStop(); };
  shards_.push_back(std::make_unique<Garbling>(plan_, std::move(of_shard)));
}

void ShardedGarbling::Select(std::uint64_t place) {
  if (place == selected_) return;
  SwapSlots(slots_[selected_]);
  SwapSlots(slots_[selected_ = place]);
}

void ShardedGarbling::Run() {
  if (batches_ == 1) return Garbling::Run();
  const WiredCircuit& part = first_.step->joint;
  const std::uint64_t tables = TablesOf(setting().scheme, part, first_.rows);
  SwapSlots(slots_[selected_]);
  context_.shard_lanes->Run(batches_ / kBatchesOfShard, [&](std::size_t index) {
    Garbling& shard = *shards_[index];
    shard.SkipTo(tables_done() + index * kBatchesOfShard * tables);
    for (SecretArray<Block>& slots : std::span(slots_).subspan(index * kBatchesOfShard, kBatchesOfShard)) {
      shard.SwapSlots(slots);
      shard.Begin(part, first_.rows);
      shard.Run();
      shard.SwapSlots(slots);
    }
  });
  SwapSlots(slots_[selected_]);
  SkipTo(tables_done() + batches_ * tables);
  setting().report(tables_done());
}

}  // namespace duet
