#include "daemon/scheduler/job_supply.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::uint8_t kMakeNow = 0;
constexpr std::uint8_t kMadeAhead = 1;
constexpr std::uint8_t kStillWaiting = 2;

}  // namespace

std::vector<Demand> ShortfallOf(std::vector<Demand> demands, const PoolReservation& reservation) {
  for (std::size_t i = 0; i < demands.size(); ++i) demands[i].items -= std::min(demands[i].items, reservation.Items(i));
  return demands;
}

JobSupply::JobSupply(const std::vector<Demand>& demands, const Sources& sources, Channel& lane, const TaskId& task,
                     PeerMetrics& metrics, Events events)
    : sources_(sources),
      lane_(lane),
      streams_(task),
      leads_(sources.task_keys.leads),
      metrics_(metrics),
      events_(std::move(events)) {
  for (std::size_t i = 0; i < demands.size(); ++i) {
    const Demand& shortfall = sources.prefetch.demands().at(i);
    pooled_left_.push_back(demands[i].items - shortfall.items);
    metrics_.Pool(Describe(shortfall.kind).name).shortfall.Increment(static_cast<double>(shortfall.items));
  }
}

Correlations JobSupply::Take(Kind kind) {
  task_keys().guard.RequireKeys();
  const std::vector<Demand>& shortfall = sources_.prefetch.demands();
  const auto demand = std::ranges::find(shortfall, kind, &Demand::kind);
  const std::size_t index = demand - shortfall.begin();
  if (demand == shortfall.end() ||
      (pooled_left_[index] == 0 && sources_.prefetch.NextBlock(index) == demand->blocks())) {
    throw InternalError("the job took more {} than it planned", Describe(kind).name);
  }
  if (pooled_left_[index] == 0) {
    Correlations block = TakeFresh(index);
    if (sources_.prefetch.IsUsedUp()) events_.on_used_up();
    return block;
  }
  const std::size_t count = std::min<std::uint64_t>(pooled_left_[index], Describe(kind).job_block_items);
  pooled_left_[index] -= count;
  return sources_.reservation.Take(index, kind, count);
}

Correlations JobSupply::TakeFresh(std::size_t index) {
  PrefetchQueue& prefetch = sources_.prefetch;
  const Demand& demand = prefetch.demands()[index];
  // The follower waits for each announcement, so there is none where no free lane would make the block.
  const bool announced = prefetch.NextBlock(index) > 0 && demand.IsWorthMakingAhead();
  std::array word = {announced && !leads_ ? kStillWaiting : kMakeNow};
  while (word[0] == kStillWaiting) lane_.Receive(word);
  if (announced && leads_) AwaitFreeLane(index);
  auto [number, block] = prefetch.TakeNext(index);
  if (announced && leads_) {
    word[0] = block ? kMadeAhead : kMakeNow;
    lane_.Send(word);
    lane_.Flush();
  }
  if (number + 1 < demand.blocks()) events_.on_room();

  if (word[0] == kMakeNow) {
    metrics_.own_lane_blocks.Increment();
    return Describe(demand.kind)
        .generate(lane_, task_keys(), streams_, demand.ItemsInBlock(number), demand.ResolvedOptions());
  }
  if (!block) throw PeerMisbehaved("the peer named a block that was never made");
  metrics_.free_lane_blocks.Increment();
  return std::move(*block);
}

// A free lane that stalls fails its block, which ends the wait. Sending throws if the job has been stopped.
void JobSupply::AwaitFreeLane(std::size_t index) {
  for (lane_.Flush(); !sources_.prefetch.AwaitNext(index, std::chrono::seconds(1)); lane_.Flush())
    lane_.Send(std::array{kStillWaiting});
}

}  // namespace duet
