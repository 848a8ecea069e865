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
  const Lock lock(mutex_);
  return current_;
}

void Targets::Configure(const PoolConfig& config) {
  Update(true, [&] {
    mutex_.AssumeHeld();
    config_ = config;
  });
}

void Targets::NoteUse(Kind kind) {
  if (const Lock lock(mutex_); used_[kind] || !Describe(kind).is_costly) return;
  Update(true, [&] {
    mutex_.AssumeHeld();
    used_[kind] = true;
  });
}

void Targets::OpenFill(Kind kind, std::uint64_t count) {
  Update(true, [&] {
    mutex_.AssumeHeld();
    fills_[kind].insert(count);
  });
}

void Targets::CloseFill(Kind kind, std::uint64_t count) {
  Update(true, [&] {
    mutex_.AssumeHeld();
    fills_[kind].extract(count);
  });
}

void Targets::Close() {
  Update(false, [&] {
    mutex_.AssumeHeld();
    closed_ = true;
  });
}

void Targets::Restart() {
  Update(true, [&] {
    mutex_.AssumeHeld();
    peers_.reset();
  });
}

void Targets::Hear(const wire::PoolDemand& demand) {
  Side side{.disk = demand.disk_bytes(),
            .bits_per_second = demand.bits_per_second() == 0 ? 0 : std::max(demand.bits_per_second(), kMinBandwidth),
            .link_bits_per_second = demand.link_bits_per_second(),
            .generators = DecodeGeneratorPreferences(demand.generator_preferences()),
            .checks = OtChecksOnWire(demand.allows_unchecked_ot())};
  for (const wire::PoolDemand::Pool& pool : demand.pools()) {
    const KindInfo* kind = FindKind(pool.kind());
    if (kind == nullptr) continue;
    const std::uint64_t high = std::min(pool.high(), 2 * kMaxItemCount);
    side.marks[kind->counterpart] = {std::min(pool.low(), high), high};
    side.has_default_marks[kind->counterpart] = pool.default_marks();
    side.fill[kind->counterpart] = std::min(pool.fill(), kMaxItemCount);
  }
  Update(false, [&] {
    mutex_.AssumeHeld();
    peers_ = side;
  });
}

void Targets::Update(bool announce, const std::function<void()>& change) {
  {
    const Lock lock(mutex_);
    change();
    own_ = {.disk = config_.disk,
            .bits_per_second = config_.bits_per_second,
            .link_bits_per_second = config_.link_bits_per_second,
            .generators = config_.generators,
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
  demand.set_link_bits_per_second(own_.link_bits_per_second);
  demand.set_generator_preferences(EncodeGeneratorPreferences(own_.generators));
  demand.set_allows_unchecked_ot(own_.checks == OtChecks::kOff);
  notifier_.Tell(message);
}

PoolTargets Targets::Combine() const {
  const Side peers = peers_.value_or(Side{.disk = std::numeric_limits<std::uint64_t>::max()});
  const std::uint64_t limit = LowerLimit(own_.bits_per_second, peers.bits_per_second);
  const std::uint64_t speed = LowerLimit(limit, LowerLimit(own_.link_bits_per_second, peers.link_bits_per_second));
  PoolTargets targets{.agreed = peers_.has_value(),
                      .own_disk = closed_ ? 0 : own_.disk,
                      .peers_disk = peers.disk,
                      .bits_per_second = limit,
                      .options = OptionsFrom(AgreeOnGenerators(own_.generators, peers.generators, speed),
                                             AgreeOnOtChecks(own_.checks, peers.checks)),
                      .own_preferences = own_.generators};
  double own_bytes = 0;
  double peers_bytes = 0;
  for (const KindInfo& kind : Kinds()) {
    const Marks ours = own_.MarksOf(kind, targets.options);
    const Marks theirs = peers.MarksOf(kind, targets.options);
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
