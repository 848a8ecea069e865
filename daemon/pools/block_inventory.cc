#include "daemon/pools/block_inventory.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kMostDroppedUnknown = 256;

}  // namespace

bool BlockInventory::Change::Remove(const SharedBlock& block) {
  inventory_.mutex_.AssumeHeld();
  removed_.push_back(block);
  const PoolBlock& gone = *removed_.back();
  if (std::erase(inventory_.blocks_, removed_.back()) == 0) return false;
  if (gone.file) gone.file->Discard();
  if (gone.state == PoolBlock::State::kCounted) {
    const Kind kind = gone.record.kind;
    inventory_.MetricsOf(kind).dropped.Increment(static_cast<double>(gone.free.count() * Describe(kind).unit_items));
  }
  return true;
}

bool BlockInventory::Change::Drop(const SharedBlock& block, bool damaged) {
  if (!Remove(block)) return false;
  if (block->file) {
    inventory_.ledger_.PostDeleteBlock(block->record.id);
    inventory_.TellDropped(block->record.id, damaged);
  }
  return true;
}

BlockInventory::BlockInventory(Ledger& ledger, PoolNotifier& notifier, PeerMetrics& metrics)
    : ledger_(ledger), notifier_(notifier), metrics_(metrics) {
  for (const KindInfo& kind : Kinds()) MetricsOf(kind.kind);
}

PoolLevels BlockInventory::levels() const {
  const Lock lock(mutex_);
  return levels_;
}

void BlockInventory::Load(const std::optional<TaskId>& epoch) {
  const Change change(*this);
  epoch_ = epoch;
  std::set<std::string> names;
  ByKind<std::uint64_t> forfeited;
  for (BlockRecord& record : epoch ? ledger_.ReadBlocks(*epoch) : std::vector<BlockRecord>()) {
    const std::uint64_t lost = record.leased - std::exchange(record.used, record.leased);
    forfeited[record.kind] += lost;
    MetricsOf(record.kind).dropped.Increment(static_cast<double>(lost * Describe(record.kind).unit_items));
    if (record.leased >= record.units) {
      ledger_.PostDeleteBlock(record.id);
      continue;
    }
    if (lost > 0) ledger_.PostLeaseAsUsed(record.id);
    blocks_.push_back(std::make_shared<PoolBlock>(
        PoolBlock{record, PoolBlock::State::kCounted, {record.leased, record.units}, 0, FileOf(record)}));
    names.insert(ToHex(AsBytes(record.id)));
  }
  if (const std::string items = InWords(forfeited); !items.empty()) {
    LogPeer(Severity::kWarning, ledger_.peer(),
            "dropped up to {}, because the last stop was not clean and they may have been used", items);
  }
  std::error_code ignored;
  std::size_t deleted = 0;
  for (const auto& entry : std::filesystem::directory_iterator(ledger_.block_folder(), ignored)) {
    if (!names.contains(entry.path().filename()) && std::filesystem::remove(entry, ignored)) ++deleted;
  }
  if (deleted > 0) {
    LogPeer(Severity::kInfo, ledger_.peer(), "deleted {} pool files that were unfinished or used up", deleted);
  }
}

std::string BlockInventory::Reset(const std::optional<TaskId>& new_epoch) {
  Change change(*this);
  ByKind<std::uint64_t> held;
  for (const KindInfo& kind : Kinds()) held[kind.kind] = levels_.pools[kind.kind].units;
  while (!blocks_.empty()) change.Remove(blocks_.back());
  epoch_ = new_epoch;
  return InWords(held);
}

void BlockInventory::Scrub(const std::function<bool()>& stop) {
  std::vector<std::weak_ptr<PoolBlock>> all;
  {
    const Lock lock(mutex_);
    for (const SharedBlock& block : blocks_) {
      if (block->state == PoolBlock::State::kCounted) all.push_back(block);
    }
  }
  for (auto next = all.begin(); next != all.end() && !stop(); ++next) {
    const SharedBlock block = next->lock();
    try {
      if (block) block->file->Verify({0, block->record.units});
    } catch (const SystemError& error) {
      DropDamaged(block, error);
    } catch (const LimitPassed&) {
      return;  // Each job checks what it takes in any case.
    }
  }
}

SharedBlock BlockInventory::Reserve(const TaskId& epoch, Kind kind, std::uint64_t units) {
  const Change change(*this);
  if (!IsEpoch(epoch)) return nullptr;
  return blocks_.emplace_back(
      std::make_shared<PoolBlock>(PoolBlock{{"", kind, units}, PoolBlock::State::kMaking, {0, units}}));
}

const BlockFile& BlockInventory::Name(const SharedBlock& block, const TaskId& task) {
  Change change(*this);
  block->record.id = AsText(task.digest);
  block->file = FileOf(block->record);
  if (std::ranges::count(dropped_unknown_, block->record.id) > 0) change.Remove(block);
  if (std::ranges::find(blocks_, block) == blocks_.end()) block->file->Discard();
  return *block->file;
}

void BlockInventory::Record(const TaskId& epoch, const SharedBlock& block) {
  ledger_.AddBlock(epoch, block->record);
  const Lock lock(mutex_);
  block->state = PoolBlock::State::kStored;
  // The peer may have dropped it before its entry was made.
  if (std::ranges::find(blocks_, block) == blocks_.end()) ledger_.PostDeleteBlock(block->record.id);
}

void BlockInventory::Count(const SharedBlock& block) {
  const Change change(*this);
  if (std::ranges::find(blocks_, block) == blocks_.end()) return;
  block->state = PoolBlock::State::kCounted;
  const Kind kind = block->record.kind;
  MetricsOf(kind).generated.Increment(static_cast<double>(block->record.units * Describe(kind).unit_items));
}

void BlockInventory::Abandon(const SharedBlock& block) { Change(*this).Drop(block, false); }

void BlockInventory::DropDamaged(const SharedBlock& block, const Error& cause) {
  {
    Change change(*this);
    if (!change.Drop(block, true)) return;
    const KindInfo& kind = Describe(block->record.kind);
    LogPeer(Severity::kWarning, ledger_.peer(), "dropped {} {}, because their block cannot be read: {}",
            block->free.count() * kind.unit_items, kind.name, cause.what());
  }
  notifier_.Wake();
}

void BlockInventory::Hear(const wire::BlockDropped& dropped) {
  {
    Change change(*this);
    const SharedBlock block = Find(dropped.block());
    if (!block) {
      if (dropped_unknown_.size() == kMostDroppedUnknown) dropped_unknown_.pop_front();
      dropped_unknown_.push_back(dropped.block().substr(0, sizeof(Digest)));
      return;
    }
    change.Remove(block);
    ledger_.PostDeleteBlock(block->record.id);
    const KindInfo& kind = Describe(block->record.kind);
    if (dropped.damaged()) {
      LogPeer(Severity::kWarning, ledger_.peer(), "dropped {} {}, because the peer cannot read their block",
              block->free.count() * kind.unit_items, kind.name);
    }
  }
  notifier_.Wake();
}

std::unique_ptr<BlockFile> BlockInventory::FileOf(const BlockRecord& record) const {
  const std::string hex = ToHex(AsBytes(record.id));
  return std::make_unique<BlockFile>(
      ledger_.vault(), ledger_.block_folder() / hex,
      fmt::format("peers/{}/pools/{}/blocks/{}", ledger_.peer(), Describe(record.kind).name, hex), record.kind,
      record.units);
}

std::string BlockInventory::InWords(const ByKind<std::uint64_t>& units) {
  std::vector<std::string> parts;
  for (const KindInfo& kind : Kinds()) {
    if (units[kind.kind] > 0) parts.push_back(fmt::format("{} {}", units[kind.kind] * kind.unit_items, kind.name));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

SharedBlock BlockInventory::Find(const std::string& id) const {
  const auto found =
      std::ranges::find_if(blocks_, [&](const SharedBlock& block) { return block->file && block->record.id == id; });
  return found == blocks_.end() ? nullptr : *found;
}

void BlockInventory::TellDropped(const std::string& id, bool damaged) {
  wire::Control message;
  message.mutable_block_dropped()->set_block(id);
  message.mutable_block_dropped()->set_damaged(damaged);
  notifier_.Tell(message);
}

void BlockInventory::UpdateLevels() {
  levels_ = {.blocks = blocks_.size()};
  for (const SharedBlock& block : blocks_) {
    const BlockRecord& record = block->record;
    PoolLevel& level = levels_.pools[record.kind];
    if (block->state == PoolBlock::State::kCounted) {
      level.units += block->free.count();
    } else {
      level.incoming_units += record.units;
      ++level.refills;
    }
    const std::uint64_t bytes = BlockFile::SizeOf(record.kind, record.units);
    level.disk_bytes += bytes;
    levels_.own_bytes += bytes;
    levels_.peers_bytes += BlockFile::SizeOf(Describe(record.kind).counterpart, record.units);
  }
  for (const KindInfo& kind : Kinds()) {
    if (kind.domain != ledger_.domain()) continue;
    const PoolLevel& level = levels_.pools[kind.kind];
    MetricsOf(kind.kind).available.Set(static_cast<double>(level.units * kind.unit_items));
    MetricsOf(kind.kind).disk_bytes.Set(static_cast<double>(level.disk_bytes));
  }
}

}  // namespace duet
