#include "daemon/scheduler/prefetch_queue.h"

#include <algorithm>
#include <utility>

namespace duet {
PrefetchQueue::PrefetchQueue(std::vector<Demand> demands) : demands_(std::move(demands)), rows_(demands_.size()) {}

std::optional<JobBlockRef> PrefetchQueue::StartNext() {
  const Lock lock(mutex_);
  for (std::uint64_t distance = 0; distance < kBlocksAhead; ++distance) {
    for (std::size_t demand = 0; demand < rows_.size(); ++demand) {
      const JobBlockRef ref{demand, rows_[demand].next + distance};
      if (demands_[demand].IsWorthMakingAhead() && StartLocked(ref, 0)) return ref;
    }
  }
  return std::nullopt;
}

bool PrefetchQueue::Start(JobBlockRef ref) {
  const Lock lock(mutex_);
  return StartLocked(ref, kBlocksOfFollowersLag);
}

bool PrefetchQueue::StartLocked(JobBlockRef ref, std::uint64_t lag) {
  if (abandoned_ || ref.demand >= rows_.size()) return false;
  Row& row = rows_[ref.demand];
  const std::uint64_t end =
      std::min(row.next + demands_[ref.demand].blocks_ahead() + lag, demands_[ref.demand].blocks());
  return ref.block >= std::max<std::uint64_t>(row.next, 1) && ref.block < end &&
         row.ahead.try_emplace(ref.block).second;
}

void PrefetchQueue::Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic) {
  const Lock lock(mutex_);
  traffic_.bytes_sent += traffic.bytes_sent;
  traffic_.bytes_received += traffic.bytes_received;
  auto& ahead = rows_[ref.demand].ahead;
  if (const auto place = ahead.find(ref.block); place != ahead.end()) place->second = std::move(block);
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
                           [&] { return !row.ahead.contains(row.next) || row.ahead.at(row.next).has_value(); });
}

std::pair<std::uint64_t, std::optional<Correlations>> PrefetchQueue::TakeNext(std::size_t demand) {
  const Lock lock(mutex_);
  Row& row = rows_.at(demand);
  auto node = row.ahead.extract(row.next);
  return {row.next++, node.empty() ? std::nullopt : std::move(node.mapped())};
}

std::uint64_t PrefetchQueue::NextBlock(std::size_t demand) const {
  const Lock lock(mutex_);
  return rows_.at(demand).next;
}

bool PrefetchQueue::IsUsedUp() const {
  const Lock lock(mutex_);
  return std::ranges::equal(rows_, demands_, {}, &Row::next, &Demand::blocks);
}

Traffic PrefetchQueue::traffic() const {
  const Lock lock(mutex_);
  return traffic_;
}

}  // namespace duet
