#include "daemon/scheduler/prefetch_queue.h"

#include <algorithm>
#include <utility>

namespace duet {

PrefetchQueue::PrefetchQueue(std::vector<Demand> demands, Budget& memory, std::size_t lanes)
    : demands_(std::move(demands)), memory_(memory), rows_(demands_.size()), lanes_(lanes) {}

std::optional<JobBlockRef> PrefetchQueue::StartNext(Reach reach) {
  const Lock lock(mutex_);
  for (std::uint64_t distance = 0; distance < std::max(kBlocksAhead, lanes_); ++distance) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const Demand& demand = demands_[index];
      const JobBlockRef ref{index, rows_[index].next + distance};
      if (rows_[index].ahead.contains(ref.block) || !demand.IsWorthMakingAhead()) continue;
      if (reach == Reach::kOwnMemory && distance >= demand.blocks_ahead()) continue;
      if (StartLocked(ref, 0) == Answer::kStarted) return ref;
    }
  }
  return std::nullopt;
}

PrefetchQueue::Answer PrefetchQueue::Start(JobBlockRef ref) {
  if (ref.demand >= demands_.size() || ref.block >= demands_[ref.demand].blocks()) return Answer::kNotNeeded;
  // The leader's job takes the blocks that are ready without waiting for this side's, which may be busy.
  Lock lock(mutex_);
  changed_.wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return abandoned_ || ref.block < EndOfReach(ref.demand, kBlocksOfFollowersLag);
  });
  return StartLocked(ref, kBlocksOfFollowersLag);
}

std::uint64_t PrefetchQueue::EndOfReach(std::size_t demand, std::uint64_t lag) const {
  return std::min(rows_[demand].next + demands_[demand].MostBlocksAhead(lanes_) + lag, demands_[demand].blocks());
}

PrefetchQueue::Answer PrefetchQueue::StartLocked(JobBlockRef ref, std::uint64_t lag) {
  if (abandoned_) return Answer::kNotNeeded;
  Row& row = rows_[ref.demand];
  const Demand& demand = demands_[ref.demand];
  if (ref.block < std::max<std::uint64_t>(row.next, 1) || ref.block >= EndOfReach(ref.demand, lag) ||
      row.ahead.contains(ref.block))
    return Answer::kNotNeeded;
  Reservation memory(memory_);
  if (ref.block >= row.next + demand.blocks_ahead() + lag && !memory.GrowIfPlenty(demand.MemoryOfBlock()))
    return Answer::kLacksMemory;
  row.ahead.emplace(ref.block, Ahead{std::move(memory)});
  return Answer::kStarted;
}

void PrefetchQueue::Withdraw(JobBlockRef ref) {
  const Lock lock(mutex_);
  const auto withdrawn = rows_[ref.demand].ahead.extract(ref.block);
  // An honest follower has reserved for the other blocks, as this side has.
  if (withdrawn.empty() || withdrawn.mapped().memory.bytes() == 0) abandoned_ = true;
  lanes_ = 0;
  changed_.notify_all();
}

void PrefetchQueue::Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic) {
  const Lock lock(mutex_);
  traffic_.bytes_sent += traffic.bytes_sent;
  traffic_.bytes_received += traffic.bytes_received;
  auto& ahead = rows_[ref.demand].ahead;
  if (const auto place = ahead.find(ref.block); place != ahead.end()) place->second.block = std::move(block);
  changed_.notify_all();
}

void PrefetchQueue::Abandon(JobBlockRef ref) {
  const Lock lock(mutex_);
  abandoned_ = true;
  rows_[ref.demand].ahead.erase(ref.block);
  changed_.notify_all();
}

bool PrefetchQueue::AwaitNext(std::size_t demand, Milliseconds most) {
  Lock lock(mutex_);
  const Row& row = rows_.at(demand);
  return changed_.wait_for(lock, most,
                           [&] { return !row.ahead.contains(row.next) || row.ahead.at(row.next).block.has_value(); });
}

std::pair<std::uint64_t, std::optional<Correlations>> PrefetchQueue::TakeNext(std::size_t demand) {
  const Lock lock(mutex_);
  Row& row = rows_.at(demand);
  auto node = row.ahead.extract(row.next);
  changed_.notify_all();
  return {row.next++, node.empty() ? std::nullopt : std::move(node.mapped().block)};
}

std::uint64_t PrefetchQueue::NextBlock(std::size_t demand) const {
  const Lock lock(mutex_);
  return rows_.at(demand).next;
}

bool PrefetchQueue::IsUsedUp() const {
  const Lock lock(mutex_);
  return std::ranges::equal(rows_, demands_, {}, &Row::next, &Demand::blocks);
}

void PrefetchQueue::Close() {
  const Lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

Traffic PrefetchQueue::traffic() const {
  const Lock lock(mutex_);
  return traffic_;
}

}  // namespace duet
