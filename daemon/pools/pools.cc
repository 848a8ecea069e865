#include "daemon/pools/pools.h"

#include <utility>

#include "daemon/system/background.h"
#include "daemon/telemetry/log.h"
#include "engine/base/scope_exit.h"
#include "engine/base/text.h"

namespace duet {

Pools::Pools(Store& store, const PeerConfig& peer, const Limits& limits, PeerMetrics& metrics)
    : unfinished_(store, peer.name, metrics), targets_(notifier_, metrics) {
  for (const KeyDomain domain : kKeyDomains)
    domains_.emplace_back(store, peer.name, domain, unfinished_, notifier_, metrics);
  Configure(peer.pools, limits);
  EndOldEpochs();
  scrubber_ = std::jthread([this](const std::stop_token& stop) {
    LowerThreadPriority(Priority::kLow);
    for (OfDomain& each : domains_) each.inventory.Scrub([&] { return stop.stop_requested(); });
  });
}

PoolLevels Pools::levels() const {
  PoolLevels all;
  for (const OfDomain& each : domains_) {
    const PoolLevels part = each.inventory.levels();
    for (const KindInfo& kind : Kinds()) {
      if (kind.domain == each.ledger.domain()) all.pools[kind.kind] = part.pools[kind.kind];
    }
    all.own_bytes += part.own_bytes;
    all.peers_bytes += part.peers_bytes;
    all.blocks += part.blocks;
  }
  return all;
}

void Pools::Configure(const PoolConfig& config, const Limits& limits) {
  {
    const Lock lock(mutex_);
    max_key_age_ = config.max_key_age;
    free_disk_ = limits.free_disk;
  }
  keyring(KeyDomain::kSemiHonest).SetOwnChecks(config.checks());
  targets_.Configure(config);
}

void Pools::EndOldEpochs() {
  Lock lock(mutex_);
  const Timestamp oldest = Now() - max_key_age_;
  lock.Release();
  for (OfDomain& each : domains_) {
    const SharedEpoch epoch = each.keyring.epoch();
    if (epoch) epoch->generators->DropIdle(Clock::now());
    if (epoch && epoch->created <= oldest) each.keyring.End(epoch->wire_id(), EpochEnd::kAge);
    if (epoch && each.keyring.not_before() == kNever) each.keyring.End(epoch->wire_id(), EpochEnd::kUnfinishedCheck);
  }
  Keyring& usual = keyring(KeyDomain::kSemiHonest);
  if (const SharedEpoch epoch = usual.epoch();
      epoch && epoch->keys.checks() == OtChecks::kOn && targets().options.checks == OtChecks::kOff) {
    usual.End(epoch->wire_id(), EpochEnd::kCheckedOt);
  }
  unfinished_.ForgetOld(Now());
}

void Pools::EndEpochs(EpochEnd reason) {
  for (OfDomain& each : domains_) {
    if (const SharedEpoch epoch = each.keyring.epoch()) each.keyring.End(epoch->wire_id(), reason);
  }
}

void Pools::Rekey() {
  unfinished_.Clear();
  for (OfDomain& each : domains_) each.keyring.EndDurably(EpochEnd::kRekey);
}

std::uint64_t Pools::TrimGenerators(std::uint64_t most) {
  std::uint64_t held = 0;
  for (const OfDomain& each : domains_) {
    if (const SharedEpoch epoch = each.keyring.epoch()) held += epoch->generators->TrimTo(most - held);
  }
  return held;
}

void Pools::OnUp(std::shared_ptr<Session> session, std::function<void()> wake) {
  notifier_.Attach(std::move(session), std::move(wake));
  targets_.Restart();
}

void Pools::Hear(const wire::Control& message) {
  if (message.has_pool_demand()) targets_.Hear(message.pool_demand());
  for (OfDomain& each : domains_) {
    if (message.has_block_dropped()) each.inventory.Hear(message.block_dropped());
    if (message.has_epoch_ended()) each.keyring.End(message.epoch_ended().epoch(), EpochEnd::kPeer);
  }
}

PoolStatus Pools::Status(Kind kind) const {
  const PoolTargets targets = targets_.current();
  const PoolLevels levels = this->levels();
  const PoolLevel& level = levels.pools[kind];
  PoolStatus status{kind, level.units * Describe(kind).unit_items, targets.marks[kind], level.disk_bytes,
                    level.refills > 0};
  if (status.available < status.marks.low && !status.refilling) {
    const Lock lock(mutex_);
    status.problem = refill_problem_;
    if (targets.RoomInUnits(kind, levels) == 0) status.problem = "pool_disk, here or at the peer, leaves no room";
    const Clock::time_point keys = domains_.at(static_cast<std::size_t>(Describe(kind).domain)).keyring.not_before();
    if (Clock::now() < keys)
      status.problem = "a check failed or was left unfinished, and new keys follow after a pause";
    if (keys == kNever) status.problem = unfinished_.WhyNoKeys();
    if (!targets.agreed) status.problem = "the link is down";
  }
  if (status.problem.empty() && targets.marks_cut)
    status.problem = "the marks are lowered to fit pool_disk, here or at the peer";
  return status;
}

PoolStatus Pools::Fill(Kind kind, std::uint64_t count, Milliseconds patience,
                       const std::function<void(const PoolStatus&)>& report) {
  const KindInfo& info = Describe(kind);
  if (count > kMaxItemCount) throw BadInput("the count is above the limit of {}", kMaxItemCount);
  const auto check_fit = [&](std::uint64_t room) {
    if (room >= info.Units(count)) return;
    const PoolTargets targets = targets_.current();
    throw LimitPassed(
        "beside the other pools there is room for {} {}, not {}: pool_disk is {} here{}, and that many need {} and {}",
        room * info.unit_items, info.name, count, FormatSize(targets.own_disk),
        targets.agreed ? " and " + FormatSize(targets.peers_disk) + " at the peer" : "",
        FormatSize(BlockFile::SizeOf(kind, info.Units(count))),
        FormatSize(BlockFile::SizeOf(info.counterpart, info.Units(count))));
  };
  const auto level_if_it_can_grow = [&] {
    if (const Lock lock(mutex_); closed_) throw Error(*closed_);
    const PoolLevels levels = this->levels();
    const PoolLevel& level = levels.pools[kind];
    check_fit(level.units + level.incoming_units + targets_.current().RoomInUnits(kind, levels));
    return level.units;
  };
  if (std::uint64_t units = level_if_it_can_grow(); units < info.Units(count)) {
    targets_.OpenFill(kind, count);
    const ScopeExit close([&] { targets_.CloseFill(kind, count); });
    for (Clock::time_point last_growth = Clock::now(); units < info.Units(count);) {
      const PoolStatus status = Status(kind);
      report(status);
      if (Clock::now() - last_growth > patience) {
        throw Error(Code::kDeadlineExceeded, "the pool of {} has stayed at {} for {}: {}", info.name, status.available,
                    FormatDuration(patience),
                    status.problem.empty() ? "the lanes are busy, or the peer's log says why" : status.problem);
      }
      std::this_thread::sleep_for(Milliseconds(5));
      const std::uint64_t before = std::exchange(units, level_if_it_can_grow());
      if (units > before) last_growth = Clock::now();
    }
  }
  return Status(kind);
}

SharedBlock Pools::Reserve(const TaskId& epoch, Kind kind, std::uint64_t units) {
  Lock settings(mutex_);
  const std::uint64_t free_disk = free_disk_;
  settings.Release();
  const Lock lock(reserve_mutex_);
  const PoolLevels levels = this->levels();
  if (units > targets_.current().RoomInUnits(kind, levels)) throw LimitPassed("pool_disk leaves no room for a block");
  if (FreeSpaceAt(domains_.front().ledger.state_folder()) <
      free_disk + BlockFile::SizeOf(kind, units + levels.pools[kind].incoming_units)) {
    throw LimitPassed("the disk would have less than {} free (limits.free_disk)", FormatSize(free_disk));
  }
  return inventory(Describe(kind).domain).Reserve(epoch, kind, units);
}

void Pools::NoteRefill(const std::string& problem) {
  const Lock lock(mutex_);
  const bool was_well = refill_problem_.empty();
  refill_problem_ = problem;
  if (was_well && !problem.empty() && !closed_) LogPeer(Severity::kWarning, peer(), "refills pause: {}", problem);
  if (!was_well && problem.empty()) LogPeer(Severity::kInfo, peer(), "refills go on");
}

void Pools::Close(const Error& reason) {
  {
    const Lock lock(mutex_);
    closed_ = reason;
  }
  targets_.Close();
  scrubber_ = {};
}

void Pools::FinishChecks() {
  for (const OfDomain& each : domains_) {
    if (const SharedEpoch epoch = each.keyring.epoch()) epoch->monitor->Close();
  }
}

void Pools::Settle() {
  try {
    for (OfDomain& each : domains_) each.inventory.Settle();
  } catch (const Error& error) {
    LogPeer(Severity::kWarning, peer(), "the unused part of the pools' leases is lost: {}", error.what());
  }
}

}  // namespace duet
