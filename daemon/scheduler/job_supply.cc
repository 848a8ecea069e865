#include "daemon/scheduler/job_supply.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::uint64_t kBlocksAhead = 3;
// The follower's job may be a little behind the leader's when an order arrives.
constexpr std::uint64_t kBlocksAheadOfFollower = kBlocksAhead + 2;

constexpr std::uint8_t kMakeNow = 0;
constexpr std::uint8_t kMadeAhead = 1;
constexpr std::uint8_t kStillWaiting = 2;

// With Ferret, a free lane may have to start one of its own, and its order may take longer than the block. That pays
// only for blocks that have much to send, or for many that have much to compute.
bool IsWorthHelping(const Demand& demand) {
  constexpr std::uint64_t kManyBlocks = 4;
  if (!demand.uses_ferret() || demand.BytesSentBesideFerret(demand.kind) >= 16 * kMiB) return true;
  return Describe(demand.kind).ferret_job_blocks > 1 && demand.blocks() >= kManyBlocks;
}

}  // namespace

PrefetchQueue::PrefetchQueue(std::vector<Demand> demands) : demands_(std::move(demands)), rows_(demands_.size()) {}

std::uint64_t PrefetchQueue::MemoryFor(const std::vector<Demand>& demands) {
  std::uint64_t bytes = 0;
  for (const Demand& demand : demands) {
    const KindInfo& kind = Describe(demand.kind);
    // A block from a pool is held twice as it is unpacked.
    bytes +=
        std::min(2 * demand.units(), (kBlocksAheadOfFollower + 1) * kind.Units(demand.block_items())) * kind.unit_bytes;
    if (demand.uses_ferret())
      bytes += (IsWorthHelping(demand) ? kBlocksAhead + 1 : 1) * Ferret::Memory(demand.ResolvedOptions().ferret);
    if (kind.domain == KeyDomain::kSemiHonest && demand.checks() == OtChecks::kOn && !demand.uses_ferret()) {
      // A checked extension holds a block's rows, in both directions, until its check.
      const std::uint64_t tiles = kind.tiles(std::min(demand.items, demand.block_items()), demand.options);
      bytes += std::min(demand.blocks(), kBlocksAhead + 1) * 2 * tiles * kBlockBits * sizeof(Block);
    }
  }
  return bytes;
}

std::optional<JobBlockRef> PrefetchQueue::StartNext() {
  const std::lock_guard lock(mutex_);
  for (std::uint64_t distance = 0; distance < kBlocksAhead; ++distance) {
    for (std::size_t demand = 0; demand < rows_.size(); ++demand) {
      const JobBlockRef ref{demand, rows_[demand].next + distance};
      if (IsWorthHelping(demands_[demand]) && StartLocked(ref, kBlocksAhead)) return ref;
    }
  }
  return std::nullopt;
}

bool PrefetchQueue::Start(JobBlockRef ref) {
  const std::lock_guard lock(mutex_);
  return StartLocked(ref, kBlocksAheadOfFollower);
}

bool PrefetchQueue::StartLocked(JobBlockRef ref, std::uint64_t window) {
  if (abandoned_ || ref.demand >= rows_.size()) return false;
  Row& row = rows_[ref.demand];
  const std::uint64_t end = std::min(row.next + window, demands_[ref.demand].blocks());
  return ref.block >= std::max<std::uint64_t>(row.next, 1) && ref.block < end &&
         row.ahead.try_emplace(ref.block).second;
}

void PrefetchQueue::Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic) {
  const std::lock_guard lock(mutex_);
  traffic_.bytes_sent += traffic.bytes_sent;
  traffic_.bytes_received += traffic.bytes_received;
  auto& ahead = rows_[ref.demand].ahead;
  if (const auto place = ahead.find(ref.block); place != ahead.end()) place->second = std::move(block);
  changed_.notify_all();
}

void PrefetchQueue::Abandon(JobBlockRef ref) {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  rows_[ref.demand].ahead.erase(ref.block);
  changed_.notify_all();
}

bool PrefetchQueue::AwaitNext(std::size_t demand, Milliseconds most) {
  std::unique_lock lock(mutex_);
  const Row& row = rows_.at(demand);
  return changed_.wait_for(lock, most,
                           [&] { return !row.ahead.contains(row.next) || row.ahead.at(row.next).has_value(); });
}

std::pair<std::uint64_t, std::optional<Correlations>> PrefetchQueue::TakeNext(std::size_t demand) {
  const std::lock_guard lock(mutex_);
  Row& row = rows_.at(demand);
  auto node = row.ahead.extract(row.next);
  return {row.next++, node.empty() ? std::nullopt : std::move(node.mapped())};
}

std::uint64_t PrefetchQueue::NextBlock(std::size_t demand) const {
  const std::lock_guard lock(mutex_);
  return rows_.at(demand).next;
}

bool PrefetchQueue::IsUsedUp() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::equal(rows_, demands_, {}, &Row::next, &Demand::blocks);
}

Traffic PrefetchQueue::traffic() const {
  const std::lock_guard lock(mutex_);
  return traffic_;
}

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
  const bool announced = prefetch.NextBlock(index) > 0;
  std::array word = {announced && !leads_ ? kStillWaiting : kMakeNow};
  while (word[0] == kStillWaiting) lane_.Receive(word);
  if (announced && leads_) AwaitFreeLane(index);
  auto [number, block] = prefetch.TakeNext(index);
  if (announced && leads_) {
    word[0] = block ? kMadeAhead : kMakeNow;
    lane_.Send(word);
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
