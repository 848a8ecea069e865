// A running job's correlations: first its reservation from the pools, and then the shortfall, which never touches the
// disk. The job can make every block of that on its own lane; free lanes make some ahead of it.
//
// The leader decides. Before each of those blocks but the first, it sends one byte on the job's lane to say whether
// that block was made ahead or is to be made now. While it waits for a free lane, it says so every second.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "daemon/pools/pool_reservation.h"
#include "daemon/system/descriptor.h"
#include "daemon/telemetry/metrics.h"
#include "engine/correlations/supply.h"

namespace duet {

struct JobBlockRef {
  std::size_t demand;
  std::uint64_t block;
};

// The blocks that free lanes have started or finished for one job. Thread-safe.
class PrefetchQueue {
 public:
  // The demands are what the pools lack.
  explicit PrefetchQueue(std::vector<Demand> demands);

  // The most that a job's blocks and Ferrets hold at once.
  static std::uint64_t MemoryFor(const std::vector<Demand>& demands);

  const std::vector<Demand>& demands() const { return demands_; }

  // For free lanes. The leader picks a block to start; the follower starts the one that it is told to, if the job may
  // need it soon. Each start is followed by Deliver or by Abandon, after which the job gets no more help.
  std::optional<JobBlockRef> StartNext();
  bool Start(JobBlockRef ref);
  void Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic);
  void Abandon(JobBlockRef ref);

  // For the job. Returns false if a free lane is still making the next block after `most`.
  bool AwaitNext(std::size_t demand, Milliseconds most);
  // The number of the next block, and that block if a free lane has made it. One that comes later is dropped.
  std::pair<std::uint64_t, std::optional<Correlations>> TakeNext(std::size_t demand);
  std::uint64_t NextBlock(std::size_t demand) const;
  bool IsUsedUp() const;

  // Of the blocks delivered.
  Traffic traffic() const;

 private:
  struct Row {
    std::uint64_t next = 0;
    std::map<std::uint64_t, std::optional<Correlations>> ahead;  // Empty while it is being made.
  };

  bool StartLocked(JobBlockRef ref, std::uint64_t window);

  const std::vector<Demand> demands_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Row> rows_;
  Traffic traffic_;
  bool abandoned_ = false;
};

// What is left of each demand after the reservation.
std::vector<Demand> ShortfallOf(std::vector<Demand> demands, const PoolReservation& reservation);

class JobSupply final : public Supply {
 public:
  struct Sources {
    PoolReservation& reservation;
    PrefetchQueue& prefetch;
    const TaskKeys& task_keys;
  };

  struct Events {
    std::function<void()> on_room;     // There may be another block for a free lane to start.
    std::function<void()> on_used_up;  // The last block of the shortfall has been made.
  };

  JobSupply(const std::vector<Demand>& demands, const Sources& sources, Channel& lane, const TaskId& task,
            PeerMetrics& metrics, Events events);

  Correlations Take(Kind kind) override;
  const TaskKeys& task_keys() const override { return sources_.task_keys; }

  // What the job's blocks cost on other lanes.
  Traffic traffic_elsewhere() const { return sources_.prefetch.traffic(); }

 private:
  Correlations TakeFresh(std::size_t index);
  void AwaitFreeLane(std::size_t index);

  Sources sources_;
  std::vector<std::uint64_t> pooled_left_;  // By demand.
  Channel& lane_;
  StreamIds streams_;
  bool leads_;
  PeerMetrics& metrics_;
  Events events_;
};

}  // namespace duet
