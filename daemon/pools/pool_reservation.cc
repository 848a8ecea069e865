#include "daemon/pools/pool_reservation.h"

#include <algorithm>
#include <utility>

#include "daemon/telemetry/log.h"

namespace duet {

PoolReservation::PoolReservation(BlockInventory& inventory, const std::string& peer, std::vector<PoolRange> ranges)
    : inventory_(inventory), ranges_(std::move(ranges)), left_(ranges_.size()) {
  std::ranges::transform(ranges_, left_.begin(), &PoolRange::run);
  try {
    for (const PoolRange& range : ranges_) Check(range, [&](const BlockFile& file) { file.Verify(range.run); });
    inventory_.Lease(ranges_);
  } catch (const Error& error) {
    LogPeer(Severity::kWarning, peer, "a job goes without the pools: {}", error.what());
    GiveBack();
  }
}

PoolReservation::~PoolReservation() {
  for (const PoolRange& range : ranges_) {
    if (range.block) inventory_.Spend(range);
  }
}

void PoolReservation::AddTo(wire::Order& order) const {
  for (const PoolRange& range : ranges_) {
    wire::PoolRange& message = *order.add_ranges();
    message.set_demand(range.demand);
    message.set_block(range.block->record.id);
    message.set_first(range.run.first);
    message.set_units(range.run.units);
  }
}

void PoolReservation::GiveBack() {
  for (const PoolRange& range : std::exchange(ranges_, {})) inventory_.GiveBack(range);
}

std::uint64_t PoolReservation::Items(std::size_t demand) const {
  std::uint64_t items = 0;
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    const PoolRange& range = ranges_[i];
    if (range.block && range.demand == demand) items += left_[i].units * Describe(range.block->record.kind).unit_items;
  }
  return items;
}

Correlations PoolReservation::Take(std::size_t demand, Kind kind, std::size_t count) {
  const KindInfo& info = Describe(kind);
  SecretArray<std::uint8_t> units(info.Units(count) * info.unit_bytes);
  MutableBytes room = units;
  for (std::size_t i = 0; !room.empty(); ++i) {
    PoolRange& range = ranges_.at(i);
    if (!range.block || range.demand != demand) continue;
    const UnitRun run{left_[i].first, std::min(left_[i].units, room.size() / info.unit_bytes)};
    left_[i] = {run.end(), left_[i].units - run.units};
    Check(range, [&](const BlockFile& file) { file.Read(run, room.first(run.units * info.unit_bytes)); });
    room = room.subspan(run.units * info.unit_bytes);
    if (left_[i].units > 0) continue;
    inventory_.Spend(range);
    range.block.reset();  // So that a long job does not keep the files that it has used up.
  }
  return info.unpack(units, count);
}

void PoolReservation::Check(const PoolRange& range, const std::function<void(const BlockFile&)>& read) {
  try {
    read(*range.block->file);
  } catch (const SystemError& error) {
    inventory_.DropDamaged(range.block, error);
    throw;
  }
}

}  // namespace duet
