#include "engine/correlations/supply.h"

#include <set>
#include <utility>

#include "engine/correlations/cope.h"

namespace duet {
namespace {

constexpr std::array kVoleRoles = {VoleRole::kSender, VoleRole::kReceiver};
constexpr std::uint64_t kFlightsToStartFerret = 4;
// An extension in each direction, and their bases as COPE makes them.
constexpr std::uint64_t kMemoryOfFieldVoles = 3 * VoleExtension::kMemory;

// The first million OTs always come from a small round. A medium one is as fast, and is taken once it saves bytes. A
// large one takes a fifth longer for each OT, so it must save more than a megabyte, on a link where that counts.
FerretSize FerretSizeFor(const KindInfo& kind, std::uint64_t tiles, LinkSpeed link) {
  constexpr std::uint64_t kLeastOtsForMedium = 2'300'000;
  constexpr std::uint64_t kLeastOtsForLarge = 1 << 24;
  const bool are_bytes_dear = kind.computes_much() ? link == LinkSpeed::kSlow : link != LinkSpeed::kFast;
  if (tiles * kBlockBits >= kLeastOtsForLarge && are_bytes_dear) return FerretSize::kLarge;
  return tiles * kBlockBits >= kLeastOtsForMedium ? FerretSize::kMedium : FerretSize::kSmall;
}

bool MayExtend(const Demand& demand) {
  return demand.items > 0 && (demand.is_extended() ||
                              (Describe(demand.kind).voles.field && demand.ResolvedOptions().ot == OtSource::kFerret));
}

// The bytes that this side sends and receives to start the demands' extensions over fields, each of which starts once.
std::array<std::uint64_t, 2> TrafficToStartFields(std::span<const Demand> demands) {
  std::array<std::uint64_t, 2> traffic{};
  std::set<std::pair<FieldId, VoleRole>> started;
  for (const Demand& demand : demands) {
    const VolesPerItem& voles = Describe(demand.kind).voles;
    if (!voles.field || !demand.is_extended() || demand.items == 0) continue;
    const auto starts = [&](VoleRole role) { return voles.Of(role) > 0 && started.emplace(*voles.field, role).second; };
    const std::array owns = {starts(VoleRole::kReceiver), starts(VoleRole::kSender)};
    if (!owns[0] && !owns[1]) continue;
    for (const std::size_t side : {0, 1})
      traffic.at(side) += CopeTraffic(owns.at(side) ? VoleExtension::kBase : 0) + Commitments::kTossBytes;
  }
  return traffic;
}

}  // namespace

bool Demand::is_extended() const {
  const std::uint64_t each = Describe(kind).voles.most();
  return each > 0 && AllowsFerret(options.ot) && (options.extends_voles || items * each >= kLeastVolesToExtend);
}

std::uint64_t Demand::tiles() const {
  const KindInfo& info = Describe(kind);
  const std::uint64_t of_blocks = SumOverBlocks(info.tiles, options, info.job_block_items);
  if (!is_extended() || items == 0) return of_blocks;
  const std::uint64_t rounds = VoleRounds(kind, VoleRole::kSender) + VoleRounds(kind, VoleRole::kReceiver);
  return (info.voles.field ? of_blocks : TilesToPack(VoleExtension::kBase)) + rounds * VoleExtension::kTilesPerRound;
}

// One lane makes all the blocks that draw on a field's extension, so each must last many round trips.
std::uint64_t Demand::block_items() const {
  constexpr std::uint64_t kBlocksJoinedWhenExtended = 8;
  const KindInfo& info = Describe(kind);
  if (is_extended() && info.voles.field) return kBlocksJoinedWhenExtended * info.job_block_items;
  return info.job_block_items * (uses_ferret() ? info.ferret_job_blocks : 1);
}

GeneratorOptions Demand::ResolvedOptions() const {
  GeneratorOptions resolved = options;
  // Masks take no OTs, and Ferret only lets them draw on an extension that is there. A job that fails loses that.
  constexpr std::uint64_t kLeastMasksToBorrow = 4096;
  const bool borrows = Describe(kind).voles.field && AllowsFerret(options.ot) && items >= kLeastMasksToBorrow;
  resolved.ot = is_extended() || borrows ? OtSource::kFerret : SourceForShortfall(options.ot, tiles());
  resolved.ferret = std::max(options.ferret, Describe(kind).job_ferret);
  if (Describe(kind).is_mostly_ferret)
    resolved.ferret = std::max(resolved.ferret, FerretSizeFor(Describe(kind), tiles(), options.link));
  resolved.extends_voles = is_extended();
  // The base takes one large round or two medium ones, and the triples that follow can use the rest.
  if (is_extended() && !Describe(kind).voles.field) resolved.ferret = FerretSize::kLarge;
  return resolved;
}

std::uint64_t Demand::BytesSent(Kind of) const { return TrafficToMake({this, 1}).at(of == kind ? 0 : 1); }

std::uint64_t Demand::BytesSentBesideFerret(Kind of) const {
  std::uint64_t bytes = SumOverBlocks(Describe(of).traffic, ResolvedOptions(), block_items());
  for (const VoleRole role : kVoleRoles) {
    if (is_extended()) bytes += VoleRounds(of, role) * VoleExtension::RoundTraffic(role, checks() == OtChecks::kOn);
  }
  return bytes;
}

// With Ferret, a free lane may have to start one of its own, and its order may take longer than the block. That pays
// only for blocks that have much to send, or for many that have much to compute.
bool Demand::IsWorthMakingAhead() const {
  constexpr std::uint64_t kManyBlocks = 4;
  if (is_extended()) return false;
  if (!uses_ferret() || BytesSentBesideFerret(kind) >= 16 * kMiB) return true;
  const bool is_worth_a_lane = Describe(kind).ferret_job_blocks > 1 || Describe(kind).computes_much();
  return is_worth_a_lane && blocks() >= kManyBlocks;
}

std::uint64_t Demand::blocks_ahead() const {
  constexpr std::uint64_t kMostMemoryToMake = 768 * kMiB;
  if (!Describe(kind).computes_much() || items == 0) return kBlocksAhead;
  return std::clamp<std::uint64_t>(kMostMemoryToMake / MemoryToMake(1), 2, kBlocksAhead + 1) - 1;
}

// Each lane may have a Ferret to start, so it must have several blocks to make.
std::uint64_t Demand::MostBlocksAhead(std::uint64_t lanes) const {
  constexpr std::uint64_t kLeastBlocksForLane = 8;
  return std::max(blocks_ahead(), std::min(lanes, blocks() / kLeastBlocksForLane));
}

std::uint64_t Demand::MemoryOfBlock() const {
  return Describe(kind).Units(block_items()) * Describe(kind).unit_bytes + MemoryToMake(1);
}

bool Demand::IsBoundByCores() const { return uses_ferret() && ResolvedOptions().ferret == FerretSize::kLarge; }

std::uint64_t Demand::MemoryToMake(std::uint64_t lanes) const {
  // A checked extension holds a block's rows, in both directions, until its check, and MASCOT does with any source.
  const std::uint64_t rows =
      2 * Describe(kind).tiles(std::min(items, block_items()), options) * kBlockBits * sizeof(Block);
  const bool has_field = Describe(kind).voles.field.has_value();
  if (is_extended()) {
    return Ferret::Memory(ResolvedOptions().ferret) + (has_field ? rows + kMemoryOfFieldVoles : VoleExtension::kMemory);
  }
  if (const auto memory = Describe(kind).memory) {
    const std::uint64_t ferret = uses_ferret() ? Ferret::Memory(ResolvedOptions().ferret) : 0;
    return std::min(blocks(), IsWorthMakingAhead() ? lanes : 1) * (memory(ItemsInBlock(0), ResolvedOptions()) + ferret);
  }
  if (uses_ferret())
    return (IsWorthMakingAhead() ? lanes : 1) * (Ferret::Memory(ResolvedOptions().ferret) + (has_field ? rows : 0));
  return checks() == OtChecks::kOff ? 0 : std::min(blocks(), lanes) * rows;
}

std::uint64_t Demand::MemoryInJob() const {
  const KindInfo& info = Describe(kind);
  // A block from a pool is held twice as it is unpacked.
  const std::uint64_t held =
      std::min(2 * units(), (blocks_ahead() + kBlocksOfFollowersLag + 1) * info.Units(block_items()));
  return held * info.unit_bytes + MemoryToMake(blocks_ahead() + 1);
}

// A step's items are held as they are made, packed and sealed, and its OTs in both directions until they are checked.
std::uint64_t Demand::MemoryInRefill() const {
  const KindInfo& info = Describe(kind);
  const std::uint64_t step = std::min<std::uint64_t>(items, info.refill_step_items);
  const std::uint64_t ots =
      info.memory != nullptr ? info.memory(step, options) : 2 * info.tiles(step, options) * kBlockBits * sizeof(Block);
  // As a round ends, a Ferret is there twice.
  const std::uint64_t generators =
      (options.ot == OtSource::kFerret ? 2 * Ferret::Memory(options.ferret) : 0) +
      (info.voles.field ? kMemoryOfFieldVoles : info.voles.most() * VoleExtension::kMemory);
  constexpr std::uint64_t kScratch = 8 * kMiB;
  return 3 * info.Units(step) * info.unit_bytes + ots + generators + kScratch;
}

void Supply::HandOut(Kind kind, std::uint64_t wanted, SizeOfBlock size_of, UseRun use) {
  for (ItemRun& run = next_[kind]; wanted > 0; wanted -= run.count) {
    if (!run.block) run.block = std::make_shared<const Correlations>(Take(kind));
    const std::size_t size = size_of(*run.block);
    run.count = std::min<std::uint64_t>(wanted, size - run.first);
    use(run);
    run.place += run.count;
    run.first = (run.first + run.count) % size;
    if (run.first == 0) run.block.reset();
  }
}

// A field's extension is used if the state has it, even where it would not be worth starting.
bool UsesGeneratorState(std::span<const Demand> demands) {
  return std::ranges::any_of(demands, [](const Demand& demand) { return demand.uses_ferret() || MayExtend(demand); });
}

bool Suits(const GeneratorState& state, std::span<const Demand> demands) {
  if (const auto extended = std::ranges::find_if(demands, MayExtend); extended != demands.end()) {
    const VolesPerItem& voles = Describe(extended->kind).voles;
    const auto is_met = [&](VoleRole role) { return voles.Of(role) == 0 || state.voles(voles.field).Has(role); };
    return std::ranges::all_of(kVoleRoles, is_met);
  }
  const auto first = std::ranges::find_if(demands, &Demand::uses_ferret);
  return first != demands.end() && state.ferret().size() == first->ResolvedOptions().ferret;
}

// All of a job's demands draw on one Ferret, which starts once.
std::array<std::uint64_t, 2> TrafficToMake(std::span<const Demand> demands) {
  std::array<std::uint64_t, 2> traffic = TrafficToStartFields(demands);
  std::uint64_t tiles = 0;
  FerretSize size{};
  for (const Demand& demand : demands) {
    traffic[0] += demand.BytesSentBesideFerret(demand.kind);
    traffic[1] += demand.BytesSentBesideFerret(Describe(demand.kind).counterpart);
    if (!demand.uses_ferret()) continue;
    tiles += demand.tiles();
    size = std::max(size, demand.ResolvedOptions().ferret);
  }
  const std::uint64_t each_way = tiles > 0 ? FerretTraffic(demands[0].checks(), size, tiles) : 0;
  return {traffic[0] + each_way, traffic[1] + each_way};
}

std::uint64_t FlightsToMake(std::span<const Demand> demands) {
  std::uint64_t flights = std::ranges::any_of(demands, &Demand::uses_ferret) ? kFlightsToStartFerret : 0;
  std::uint64_t of_ferret = 0;  // Its check serves every kind that takes nothing but its OTs.
  for (const Demand& demand : demands) {
    const KindInfo& kind = Describe(demand.kind);
    const bool is_checked = demand.checks() == OtChecks::kOn;
    if (is_checked && demand.uses_ferret() && kind.is_mostly_ferret && !kind.computes_much()) {
      of_ferret = std::max(of_ferret, kind.flights);
    } else if (is_checked) {
      flights += kind.flights;
    }
    if (demand.is_extended())
      flights += VoleExtension::Rounds(demand.items * (kind.voles.sent + kind.voles.received)) * (is_checked ? 3 : 1);
  }
  return flights + of_ferret;
}

}  // namespace duet
