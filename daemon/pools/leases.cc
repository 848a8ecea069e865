// No unit is handed out twice: in one run of the daemon because it leaves its block's free units, across a crash
// because its lease was synced first, and across a restore of this side's files because the peer's lease covered it
// too.
#include <algorithm>
#include <utility>

#include "daemon/pools/block_inventory.h"
#include "daemon/telemetry/log.h"

namespace duet {
namespace {

// A lease runs this part of its block ahead of use. More would spare more jobs a sync, and a crash would forfeit more.
constexpr std::uint64_t kLeasesPerBlock = 4;

}  // namespace

std::vector<PoolRange> BlockInventory::Pick(const TaskId& epoch, const std::vector<Demand>& demands) {
  const Change change(*this);
  std::vector<PoolRange> ranges;
  std::uint64_t bytes = 0;
  for (std::size_t index = 0; IsEpoch(epoch) && index < demands.size(); ++index) {
    const KindInfo& kind = Describe(demands[index].kind);
    std::uint64_t wanted = demands[index].units();
    for (const SharedBlock& block : blocks_) {
      if (block->record.kind != kind.kind || block->state != PoolBlock::State::kCounted) continue;
      while (wanted > 0 && block->free.count() > 0 && ranges.size() < kMaxRangesPerJob && bytes < kMaxPoolBytesPerJob) {
        UnitRun run = block->free.Lowest();
        run.units = std::min(run.units, wanted);
        block->free.Remove(run);
        ++block->ranges_out;
        ranges.push_back({index, block, run});
        wanted -= run.units;
        bytes += run.units * std::max(kind.unit_bytes, Describe(kind.counterpart).unit_bytes);
      }
    }
  }
  return ranges;
}

std::vector<PoolRange> BlockInventory::Claim(const TaskId& epoch, const std::vector<Demand>& demands,
                                             const wire::Order& order) {
  if (std::cmp_greater(order.ranges_size(), kMaxRangesPerJob)) throw PeerMisbehaved("the peer ordered too many ranges");
  const Change change(*this);
  if (!IsEpoch(epoch)) return {};
  std::vector<std::uint64_t> wanted(demands.size());
  std::ranges::transform(demands, wanted.begin(), &Demand::units);
  std::vector<PoolRange> ranges;
  for (const wire::PoolRange& range : order.ranges()) {
    const SharedBlock block = Find(range.block());
    if (!block || block->state == PoolBlock::State::kMaking) {
      TellDropped(range.block(), false);
      return {};
    }
    if (range.demand() >= demands.size() || demands[range.demand()].kind != block->record.kind ||
        range.units() > wanted[range.demand()]) {
      throw PeerMisbehaved("the peer ordered items from a pool that the job does not need");
    }
    wanted[range.demand()] -= range.units();
    ranges.push_back({range.demand(), block, {range.first(), range.units()}});
  }
  for (const PoolRange& range : ranges) {
    if (!range.block->free.Remove(range.run))
      throw PeerMisbehaved("the peer ordered pool items that are used or do not exist");
  }
  for (const PoolRange& range : ranges) ++range.block->ranges_out;
  return ranges;
}

void BlockInventory::Lease(const std::vector<PoolRange>& ranges) {
  std::vector<SharedBlock> blocks;
  std::vector<BlockRecord> leases;
  {
    const Lock lock(mutex_);
    for (const PoolRange& range : ranges) {
      const BlockRecord& record = range.block->record;
      if (range.run.end() <= record.leased) continue;
      blocks.push_back(range.block);
      leases.emplace_back(record).leased = std::min(record.units, range.run.end() + record.units / kLeasesPerBlock);
      leases.back().used = range.run.end();
    }
  }
  if (leases.empty()) return;
  ledger_.ExtendLeases(leases);
  const Lock lock(mutex_);
  for (std::size_t i = 0; i < leases.size(); ++i) {
    blocks[i]->record.leased = std::max(blocks[i]->record.leased, leases[i].leased);
  }
}

void BlockInventory::Spend(const PoolRange& range) {
  Change change(*this);
  const Kind kind = range.block->record.kind;
  MetricsOf(kind).consumed.Increment(static_cast<double>(range.run.units * Describe(kind).unit_items));
  if (--range.block->ranges_out == 0 && range.block->free.count() == 0) change.Drop(range.block, false);
}

void BlockInventory::GiveBack(const PoolRange& range) {
  const Change change(*this);
  --range.block->ranges_out;
  range.block->free.Add(range.run);
}

Holdings BlockInventory::holdings() const {
  const Lock lock(mutex_);
  Holdings holdings;
  for (const SharedBlock& block : blocks_) {
    if (block->state == PoolBlock::State::kCounted) holdings[block->record.id] = block->free.used();
  }
  return holdings;
}

void BlockInventory::Reconcile(const Holdings& theirs) {
  std::vector<BlockRecord> leases;
  ByKind<std::uint64_t> not_held;
  ByKind<std::uint64_t> skipped;
  {
    Change change(*this);
    for (const SharedBlock& block : std::vector(blocks_)) {
      BlockRecord& record = block->record;
      const auto peers = theirs.find(record.id);
      const std::uint64_t used =
          peers == theirs.end() ? record.units : std::clamp(peers->second, block->free.used(), record.units);
      const std::uint64_t lost = block->free.count() - (record.units - used);
      (peers == theirs.end() ? not_held : skipped)[record.kind] += lost;
      MetricsOf(record.kind).dropped.Increment(static_cast<double>(lost * Describe(record.kind).unit_items));
      block->free = {used, record.units};
      // What the peer told us must outlast a crash, since the peer may be restored next.
      if (used > record.leased || used == record.units) leases.emplace_back(record).leased = used;
      if (used == record.units) change.Remove(block);
    }
  }
  if (const std::string items = InWords(not_held); !items.empty()) {
    LogPeer(Severity::kWarning, ledger_.peer(),
            "dropped {}, because the peer does not hold their blocks: a refill was cut short, a block was "
            "damaged, "
            "or one side's state is from an old copy",
            items);
  }
  if (const std::string items = InWords(skipped); !items.empty()) {
    LogPeer(Severity::kWarning, ledger_.peer(),
            "dropped {}, because they may have been used: a daemon or a lane failed, or this side's state is from "
            "an "
            "old copy",
            items);
  }
  ledger_.SetLeases(leases);
}

void BlockInventory::Settle() {
  std::vector<BlockRecord> leases;
  {
    Change change(*this);
    for (const SharedBlock& block : std::vector(blocks_)) {
      BlockRecord& record = block->record;
      if (record.leased <= record.used) continue;
      record.leased = record.used = block->free.used();
      leases.push_back(record);
      if (record.used == record.units) change.Remove(block);  // The ledger cannot name what is free below its end.
    }
  }
  ledger_.SetLeases(leases);
}

}  // namespace duet
