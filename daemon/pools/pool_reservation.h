// What one job has of the pools. Whatever it has not taken when it is destroyed is lost, as the peer may have used it.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/pools/block_inventory.h"

namespace duet {

class PoolReservation {
 public:
  // Returns once the ranges have been checked and leased. If either fails it gives them back, drops any damaged block,
  // and is empty: the job is then slower, and does not fail.
  PoolReservation(BlockInventory& inventory, const std::string& peer, std::vector<PoolRange> ranges);
  PoolReservation(const PoolReservation&) = delete;
  PoolReservation& operator=(const PoolReservation&) = delete;
  ~PoolReservation();

  bool empty() const { return ranges_.empty(); }
  void AddTo(wire::Order& order) const;
  // Returns the ranges to the pools. Neither side may have used any of them.
  void GiveBack();

  // The items left for one of the job's demands.
  std::uint64_t Items(std::size_t demand) const;
  // The next `count` items of that demand. The rest of the last unit is lost.
  Correlations Take(std::size_t demand, Kind kind, std::size_t count);

 private:
  void Check(const PoolRange& range, const std::function<void(const BlockFile&)>& read);

  BlockInventory& inventory_;
  std::vector<PoolRange> ranges_;
  std::vector<UnitRun> left_;  // What is left of each range.
};

}  // namespace duet
