#include "engine/correlations/supply.h"

namespace duet {
namespace {

constexpr std::uint64_t kFlightsToStartFerret = 4;

// The first million OTs always come from a small round. A medium one is as fast, and is taken once it saves bytes. A
// large one takes a fifth longer for each OT, so it must save more than a megabyte.
FerretSize FerretSizeFor(std::uint64_t tiles) {
  constexpr std::uint64_t kLeastOtsForMedium = 2'300'000;
  constexpr std::uint64_t kLeastOtsForLarge = 1 << 24;
  if (tiles * kBlockBits >= kLeastOtsForLarge) return FerretSize::kLarge;
  return tiles * kBlockBits >= kLeastOtsForMedium ? FerretSize::kMedium : FerretSize::kSmall;
}

}  // namespace

bool Demand::is_extended() const {
  return Describe(kind).vole_role && AllowsFerret(options.ot) &&
         (options.extends_voles || items >= kLeastVolesToExtend);
}

std::uint64_t Demand::tiles() const {
  if (is_extended()) return TilesToExtend(items);
  return SumOverBlocks(Describe(kind).tiles, options, Describe(kind).job_block_items);
}

GeneratorOptions Demand::ResolvedOptions() const {
  GeneratorOptions resolved = options;
  resolved.ot = SourceForShortfall(options.ot, tiles());
  resolved.ferret = std::max(options.ferret, Describe(kind).job_ferret);
  if (Describe(kind).is_mostly_ferret) resolved.ferret = std::max(resolved.ferret, FerretSizeFor(tiles()));
  resolved.extends_voles = is_extended();
  // The base takes one large round or two medium ones, and the triples that follow can use the rest.
  if (is_extended()) resolved.ferret = FerretSize::kLarge;
  return resolved;
}

std::uint64_t Demand::BytesSentBesideFerret(Kind of) const {
  if (!is_extended()) return SumOverBlocks(Describe(of).traffic, ResolvedOptions(), block_items());
  return VoleExtension::Rounds(items) *
         VoleExtension::RoundTraffic(Describe(of).vole_role.value(), checks() == OtChecks::kOn);
}

// With Ferret, a free lane may have to start one of its own, and its order may take longer than the block. That pays
// only for blocks that have much to send, or for many that have much to compute.
bool Demand::IsWorthMakingAhead() const {
  constexpr std::uint64_t kManyBlocks = 4;
  if (is_extended()) return false;
  if (!uses_ferret() || BytesSentBesideFerret(kind) >= 16 * kMiB) return true;
  return Describe(kind).ferret_job_blocks > 1 && blocks() >= kManyBlocks;
}

bool Demand::IsBoundByCores() const { return uses_ferret() && ResolvedOptions().ferret == FerretSize::kLarge; }

std::uint64_t Demand::MemoryToMake(std::uint64_t lanes) const {
  if (is_extended()) return Ferret::Memory(ResolvedOptions().ferret) + VoleExtension::kMemory;
  if (uses_ferret()) return (IsWorthMakingAhead() ? lanes : 1) * Ferret::Memory(ResolvedOptions().ferret);
  const bool is_counted = Describe(kind).domain == KeyDomain::kSemiHonest || Describe(kind).vole_role;
  if (!is_counted || checks() == OtChecks::kOff) return 0;
  // A checked extension holds a block's rows, in both directions, until its check.
  const std::uint64_t block_tiles = Describe(kind).tiles(std::min(items, block_items()), options);
  return std::min(blocks(), lanes) * 2 * block_tiles * kBlockBits * sizeof(Block);
}

std::uint64_t Demand::MemoryInJob() const {
  const KindInfo& info = Describe(kind);
  // A block from a pool is held twice as it is unpacked.
  const std::uint64_t held = std::min(2 * units(), (kBlocksAheadOfFollower + 1) * info.Units(block_items()));
  return held * info.unit_bytes + MemoryToMake(kBlocksAhead + 1);
}

// A step's items are held as they are made, packed and sealed, and its OTs in both directions until they are checked.
std::uint64_t Demand::MemoryInRefill() const {
  const KindInfo& info = Describe(kind);
  const std::uint64_t step = std::min<std::uint64_t>(items, info.refill_step_items);
  const std::uint64_t ots = kind == Kind::kAuthenticatedTriples
                                ? AndTripleMemory(step)
                                : 2 * info.tiles(step, options) * kBlockBits * sizeof(Block);
  // As a round ends, a Ferret is there twice.
  const std::uint64_t generators = (options.ot == OtSource::kFerret ? 2 * Ferret::Memory(options.ferret) : 0) +
                                   (info.vole_role ? VoleExtension::kMemory : 0);
  constexpr std::uint64_t kScratch = 8 * kMiB;
  return 3 * info.Units(step) * info.unit_bytes + ots + generators + kScratch;
}

bool UsesGeneratorState(std::span<const Demand> demands) { return std::ranges::any_of(demands, &Demand::uses_ferret); }

bool Suits(const GeneratorState& state, std::span<const Demand> demands) {
  if (const auto voles = std::ranges::find_if(demands, &Demand::is_extended); voles != demands.end())
    return state.Extends(Describe(voles->kind).vole_role.value());
  const auto first = std::ranges::find_if(demands, &Demand::uses_ferret);
  return first != demands.end() && state.ferret().size() == first->ResolvedOptions().ferret;
}

// All of a job's demands draw on one Ferret, which starts once.
std::array<std::uint64_t, 2> TrafficToMake(std::span<const Demand> demands) {
  std::array<std::uint64_t, 2> traffic{};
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
  std::uint64_t flights = UsesGeneratorState(demands) ? kFlightsToStartFerret : 0;
  std::uint64_t of_ferret = 0;  // Its check serves every kind that takes nothing but its OTs.
  for (const Demand& demand : demands) {
    const KindInfo& kind = Describe(demand.kind);
    const bool is_checked = demand.checks() == OtChecks::kOn;
    if (is_checked && demand.uses_ferret() && kind.is_mostly_ferret) {
      of_ferret = std::max(of_ferret, kind.flights);
    } else if (is_checked) {
      flights += kind.flights;
    }
    if (demand.is_extended()) flights += VoleExtension::Rounds(demand.items) * (is_checked ? 3 : 1);
  }
  return flights + of_ferret;
}

}  // namespace duet
