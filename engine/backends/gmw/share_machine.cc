#include "engine/backends/gmw/share_machine.h"

#include <algorithm>

#include "engine/runtime/executor.h"

namespace duet {
namespace {

// In an average level. Fewer would not pay for waking the shard's thread.
constexpr std::uint64_t kLeastBitsOfShard = 8 * 32 * kKiB;

// Party 0 holds the public bits.
std::vector<Owner> OwnersSuppliedBy(Party party) {
  return party == Party::k0 ? std::vector{Owner::kParty0, Owner::kPublic} : std::vector{Owner::kParty1};
}

// How many shards a batch is worth. Running sums need their rows in order.
std::size_t ShardsOf(const WiredCircuit& part, std::uint64_t rows) {
  if (rows <= 64) return 1;
  std::uint64_t bits = 2 * std::uint64_t{part.circuit->and_gates};
  for (const Instruction& instruction : part.tape) {
    if (instruction.code == Opcode::kStoreRunningSums) return 1;
    if (instruction.code == Opcode::kMultiply) bits += 2 * std::uint64_t{instruction.domain.width};
    if (instruction.phase % 2 == 1) bits += instruction.wires.size() * instruction.domain.width / 2;
  }
  const std::uint64_t levels = std::max<std::size_t>(part.circuit->levels.size(), 1);
  return std::clamp<std::uint64_t>(bits * rows / levels / kLeastBitsOfShard, 1, std::min(kMostShards, WordsFor(rows)));
}

}  // namespace

ShareMachine::ShareMachine(const Plan& plan, const Values& inputs, const Context& context)
    : SlicedMachine(plan, local_inputs_, context.party == Party::k0),
      plan_(plan),
      context_(context),
      local_inputs_(
          plan, kSlicedBatching, inputs, OwnersSuppliedBy(context.party), [&context] { context.observer.CheckStop(); },
          context.task),
      work_(context.observer) {}

// The shards have their own slots and buffers, and each holds the items of one request, in blocks that it shares with
// the shards beside it.
void ShareMachine::PriceShards(const Plan& plan, Cost& cost) {
  constexpr std::uint64_t kMostBytesOfItem = 48;
  std::uint64_t memory = 0;
  ForEachJointBatch(plan, kSlicedBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t /*times*/) {
    const std::size_t shards = ShardsOf(part, rows);
    cost.shards.for_round_trips = std::max(cost.shards.for_round_trips, shards);
    if (shards > 1)
      memory = std::max(memory, rows * (SlicedBitsOfRow(part) / 4 + (part.tape.empty() ? 0 : kMostBytesOfItem)));
  });
  cost.memory += memory;
}

Values ShareMachine::RunPlan() { return RunOperators(plan_, kSlicedBatching, *this, local_inputs_, context_); }

void ShareMachine::Run() {
  std::size_t count = context_.shard_lanes != nullptr ? ShardsOf(part(), rows()) : 1;
  if (count > 1) count = std::min(count, context_.shard_lanes->Agree().size());
  if (count <= 1) {
    if (!whole_) whole_ = NewRunner(context_, work_);
    return whole_->Run(batch_, slots());
  }
  HaveShards(count);
  SupplyInTurns& turns = turns_.value();
  turns.Begin(count);
  const std::uint64_t words = WordsFor(rows());
  context_.shard_lanes->Run(count, [&](std::size_t shard) {
    const std::uint64_t first = words * shard / count;
    turns.Run(shard, [&] { RunShard(*shards_[shard], first, words * (shard + 1) / count - first); });
  });
}

void ShareMachine::HaveShards(std::size_t count) {
  if (shards_.size() == count) return;
  shards_.clear();
  SupplyInTurns& turns = turns_.emplace(context_.supply, count);
  for (Channel* const lane : context_.shard_lanes->Agree().first(count)) {
    const Context context{.party = context_.party,
                          .task = context_.task,
                          .peer = *lane,
                          .supply = turns.Of(shards_.size()),
                          .observer = context_.observer};
    Shard& shard = *shards_.emplace_back(std::make_unique<Shard>(Shard{.context = context}));
    shard.levels = NewRunner(shard.context, work_);
  }
}

void ShareMachine::RunShard(Shard& shard, std::uint64_t first_word, std::uint64_t words) {
  const Batch batch = batch_.Part(64 * first_word, std::min(64 * words, rows() - 64 * first_word));
  shard.slots.ShapeForGates(part().circuit->slots, batch.rows, context_.party == Party::k0);
  for (Slot slot = kFirstInputWire; const Load& load : part().loads) {
    for (const Slot end = slot + load.bits.size(); slot < end; ++slot)
      std::copy_n(slots()[slot] + first_word, words, shard.slots[slot]);
  }
  shard.levels->Run(batch, shard.slots);
  for (const Slot slot : part().circuit->outputs) std::copy_n(shard.slots[slot], words, slots()[slot] + first_word);
}

}  // namespace duet
