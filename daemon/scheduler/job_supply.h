// A running job's correlations: first its reservation from the pools, and then the shortfall, which never touches the
// disk. The job can make every block of that on its own lane; free lanes make some ahead of it.
//
// The leader decides. Before each of those blocks but the first, it sends one byte on the job's lane to say whether
// that block was made ahead or is to be made now. While it waits for a free lane, it says so every second.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "daemon/pools/pool_reservation.h"
#include "daemon/scheduler/prefetch_queue.h"
#include "daemon/telemetry/metrics.h"
#include "engine/correlations/supply.h"

namespace duet {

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
