#include "daemon/scheduler/refill_planner.h"

#include <algorithm>
#include <utility>

#include "daemon/system/cores.h"

namespace duet {
namespace {

constexpr Milliseconds kFirstBackOff(25);
constexpr Milliseconds kLastBackOff(5000);

// A block idles its lane for two round trips, and a long job may have to wait for it to end. So it is sized to last
// many round trips and few seconds.
constexpr int kRoundTripsPerBlock = 30;
constexpr std::chrono::seconds kShortestBlock(1);
constexpr std::chrono::seconds kLongestBlock(5);
// A job takes only so many blocks, so even the slowest link's are not tiny.
constexpr std::uint64_t kLeastBlockTraffic = 256 * kKiB;
constexpr double kMostBlockTraffic = kGiB;

// A file goes only when all of it is used, so no block may be much of a disk cap.
constexpr std::uint64_t kBlocksPerCap = 8;

std::uint64_t TrafficPerUnit(const Refill& refill) {
  const Demand block{refill.kind, Describe(refill.kind).pool_block_items, refill.options};
  return std::max(block.BytesSent(block.kind), block.BytesSent(Describe(block.kind).counterpart)) / block.units();
}

// How many refills of one pool run at once when they are bound by the cores. Each more has a generator to start, and
// two hide each other's waits.
std::size_t MostCoreBoundRefills() { return std::max(2U, UsableCores() / 2); }

}  // namespace

std::optional<Refill> RefillPlanner::Next(const PoolTargets& targets, const PoolLevels& levels, std::size_t lanes) {
  std::size_t running = 0;
  std::optional<Refill> best;
  // The pool with the fewest refills, so that both directions of the link are busy, and then the emptiest.
  std::pair<std::size_t, double> best_rank;
  for (const KindInfo& kind : Kinds()) {
    const PoolLevel& level = levels.pools[kind.kind];
    const Marks& marks = targets.marks[kind.kind];
    const std::uint64_t high = kind.Units(marks.high);
    const std::uint64_t coming = level.units + level.incoming_units;
    bool& filling = filling_[kind.kind];
    filling = targets.agreed && level.units < high && (filling || level.units * kind.unit_items <= marks.low);
    if (!filling) has_extended_[kind.kind] = false;
    running += level.refills;
    if (!filling || coming >= high) continue;
    const Refill refill{kind.kind, std::min(high - coming, targets.RoomInUnits(kind.kind, levels)),
                        kind.ForRefill(targets.options, (high - coming) * kind.unit_items)};
    const std::pair rank(level.refills, static_cast<double>(coming) / static_cast<double>(high));
    if (refill.AsDemand().IsBoundByCores() && level.refills >= MostCoreBoundRefills()) continue;
    if (kind.voles.field && level.refills > 0 && has_extended_[kind.kind]) continue;
    if (refill.units == 0 || (best && rank >= best_rank)) continue;
    best = refill;
    best_rank = rank;
  }
  if (!best || running >= lanes || Clock::now() < not_before_) return std::nullopt;

  const KindInfo& kind = Describe(best->kind);
  if (best->options.extends_voles) has_extended_[kind.kind] = true;
  const std::uint64_t traffic =
      targets.bits_per_second == 0 ? block_traffic_ : std::min(block_traffic_, targets.bits_per_second / 8);
  const std::uint64_t full = std::min(traffic / TrafficPerUnit(*best), kind.Units(kind.pool_block_items));
  // Refills that start together get blocks of different sizes, or their lanes would all fall idle at the same moments.
  const std::uint64_t staggered =
      std::max(full * (running + 1) / lanes, DivideRoundingUp(kLeastBlockTraffic, TrafficPerUnit(*best)));
  best->units = std::min({best->units, staggered, DivideRoundingUp(targets.RoomInUnits(kind.kind, {}), kBlocksPerCap)});
  return best;
}

void RefillPlanner::Succeeded(const Refill& refill, Clock::duration round_trip, Clock::duration time) {
  pause_ = {};
  const std::chrono::duration<double> wanted =
      std::clamp<Clock::duration>(kRoundTripsPerBlock * round_trip, kShortestBlock, kLongestBlock);
  const double fitting = static_cast<double>(refill.units * TrafficPerUnit(refill)) * (wanted / time);
  const auto traffic = static_cast<std::uint64_t>(std::min(fitting, kMostBlockTraffic));
  // A short block is mostly waiting, and so says only that the link is at least that fast.
  block_traffic_ = time < wanted ? std::max(block_traffic_, traffic) : traffic;
}

void RefillPlanner::Failed() {
  pause_ = std::clamp(2 * pause_, kFirstBackOff, kLastBackOff);
  not_before_ = Clock::now() + pause_;
}

}  // namespace duet
