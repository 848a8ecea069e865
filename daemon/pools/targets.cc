#include "daemon/pools/targets.h"

#include <algorithm>
#include <limits>

#include "engine/base/text.h"

namespace duet {
namespace {

// Each block adds a header and a short last part.
constexpr double kShareOfCapForMarks = 0.99;

}  // namespace

std::uint64_t PoolTargets::RoomInUnits(Kind kind, const PoolLevels& levels) const {
  if (levels.blocks >= kMaxPoolBlocks) return 0;
  return std::min(
      BlockFile::UnitsThatFit(kind, own_disk - std::min(own_disk, levels.own_bytes)),
      BlockFile::UnitsThatFit(Describe(kind).counterpart, peers_disk - std::min(peers_disk, levels.peers_bytes)));
}

bool PoolTargets::Wants(KeyDomain domain) const {
  return agreed && own_disk > 0 && peers_disk > 0 && std::ranges::any_of(Kinds(), [&](const KindInfo& kind) {
           return kind.domain == domain && marks[kind.kind].high > 0;
         });
}

PoolTargets Targets::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void Targets::Configure(const PoolConfig& config) {
  Update(true, [&] { config_ = config; });
}

void Targets::NoteUse(Kind kind) {
  if (const std::lock_guard lock(mutex_); used_[kind] || !Describe(kind).is_costly) return;
  Update(true, [&] { used_[kind] = true; });
}

void Targets::OpenFill(Kind kind, std::uint64_t count) {
  Update(true, [&] { fills_[kind].insert(count); });
}

void Targets::CloseFill(Kind kind, std::uint64_t count) {
  Update(true, [&] { fills_[kind].extract(count); });
}

void Targets::Close() {
  Update(false, [&] { closed_ = true; });
}

void Targets::Restart() {
  Update(true, [&] { peers_.reset(); });
}

void Targets::Hear(const wire::PoolDemand& demand) {
  Side side{.disk = demand.disk_bytes(),
            .bits_per_second = demand.bits_per_second() == 0 ? 0 : std::max(demand.bits_per_second(), kMinBandwidth),
            .triples = {demand.triple_strategy() <= kTripleStrategies ? StrategyOnWire(demand.triple_strategy())
                                                                      : std::nullopt,
                        demand.link_bits_per_second()},
            .tau = std::min(demand.mascot_tau(), kMostTau),
            .ot = static_cast<OtSource>(std::min(demand.ot(), static_cast<std::uint32_t>(OtSource::kFerret))),
            .checks = OtChecksOnWire(demand.allows_unchecked_ot())};
  for (const wire::PoolDemand::Pool& pool : demand.pools()) {
    const KindInfo* kind = FindKind(pool.kind());
    if (kind == nullptr) continue;
    const std::uint64_t high = std::min(pool.high(), 2 * kMaxItemCount);
    side.marks[kind->counterpart] = {std::min(pool.low(), high), high};
    side.has_default_marks[kind->counterpart] = pool.default_marks();
    side.fill[kind->counterpart] = std::min(pool.fill(), kMaxItemCount);
  }
  Update(false, [&] { peers_ = side; });
}

void Targets::Update(bool announce, const std::function<void()>& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
    own_ = {.disk = config_.disk,
            .bits_per_second = config_.bits_per_second,
            .triples = config_.triples,
            .tau = config_.tau,
            .ot = config_.ot,
            .checks = config_.checks()};
    for (const KindInfo& kind : Kinds()) {
      own_.marks[kind.kind] = config_.marks[kind.kind].value_or(Marks{});
      own_.has_default_marks[kind.kind] = !config_.marks[kind.kind] && (used_[kind.kind] || !kind.is_costly);
      own_.fill[kind.kind] = fills_[kind.kind].empty() ? 0 : *fills_[kind.kind].rbegin();
    }
    current_ = Combine();
    if (closed_) return;
    if (announce) Announce();
    for (const KindInfo& kind : Kinds()) {
      metrics_.Pool(kind.name).low_mark.Set(static_cast<double>(current_.marks[kind.kind].low));
      metrics_.Pool(kind.name).high_mark.Set(static_cast<double>(current_.marks[kind.kind].high));
    }
  }
  notifier_.Wake();
}

void Targets::Announce() const {
  wire::Control message;
  wire::PoolDemand& demand = *message.mutable_pool_demand();
  for (const KindInfo& kind : Kinds()) {
    wire::PoolDemand::Pool& pool = *demand.add_pools();
    pool.set_kind(std::string(kind.name));
    pool.set_low(own_.marks[kind.kind].low);
    pool.set_high(own_.marks[kind.kind].high);
    pool.set_default_marks(own_.has_default_marks[kind.kind]);
    pool.set_fill(own_.fill[kind.kind]);
  }
  demand.set_disk_bytes(own_.disk);
  demand.set_bits_per_second(own_.bits_per_second);
  demand.set_triple_strategy(WireStrategy(own_.triples.named));
  demand.set_link_bits_per_second(own_.triples.bits_per_second);
  demand.set_mascot_tau(own_.tau);
  demand.set_ot(static_cast<std::uint32_t>(own_.ot));
  demand.set_allows_unchecked_ot(own_.checks == OtChecks::kOff);
  notifier_.Tell(message);
}

PoolTargets Targets::Combine() const {
  const Side peers = peers_.value_or(Side{.disk = std::numeric_limits<std::uint64_t>::max()});
  const std::uint64_t limit = LowerLimit(own_.bits_per_second, peers.bits_per_second);
  const TriplePreference preferred{own_.triples.named, LowerLimit(own_.triples.bits_per_second, limit)};
  const OtSource ot = AgreeOnOtSource(own_.ot, peers.ot);
  PoolTargets targets{.agreed = peers_.has_value(),
                      .own_disk = closed_ ? 0 : own_.disk,
                      .peers_disk = peers.disk,
                      .bits_per_second = limit,
                      .options = {.strategy = AgreeOnStrategy(preferred, peers.triples, ot),
                                  .tau = std::max(own_.tau, peers.tau),
                                  .ot = SourceForRefills(ot),
                                  .checks = AgreeOnOtChecks(own_.checks, peers.checks)},
                      .own_tau = own_.tau,
                      .own_ot = own_.ot};
  double own_bytes = 0;
  double peers_bytes = 0;
  for (const KindInfo& kind : Kinds()) {
    const Marks ours = own_.MarksOf(kind, ot);
    const Marks theirs = peers.MarksOf(kind, ot);
    const Marks larger = {std::max(ours.low, theirs.low), std::max(ours.high, theirs.high)};
    targets.marks[kind.kind] = larger;
    own_bytes += static_cast<double>(BlockFile::SizeOf(kind.kind, kind.Units(larger.high)));
    peers_bytes += static_cast<double>(BlockFile::SizeOf(kind.counterpart, kind.Units(larger.high)));
  }
  const double factor = kShareOfCapForMarks * std::min(static_cast<double>(own_.disk) / own_bytes,
                                                       static_cast<double>(peers.disk) / peers_bytes);
  targets.marks_cut = factor < 1;
  for (const KindInfo& kind : Kinds()) {
    Marks& marks = targets.marks[kind.kind];
    for (std::uint64_t* mark : {&marks.low, &marks.high}) {
      if (targets.marks_cut) {
        *mark = static_cast<std::uint64_t>(static_cast<double>(*mark) * factor) / kind.unit_items * kind.unit_items;
      }
      *mark = std::max({*mark, own_.fill[kind.kind], peers.fill[kind.kind]});
    }
  }
  return targets;
}

}  // namespace duet
