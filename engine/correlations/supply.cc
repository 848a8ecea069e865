#include "engine/correlations/supply.h"

namespace duet {
namespace {

constexpr std::uint64_t kFlightsToStartFerret = 4;

}  // namespace

// With Ferret, a free lane may have to start one of its own, and its order may take longer than the block. That pays
// only for blocks that have much to send, or for many that have much to compute.
bool Demand::IsWorthMakingAhead() const {
  constexpr std::uint64_t kManyBlocks = 4;
  if (!uses_ferret() || BytesSentBesideFerret(kind) >= 16 * kMiB) return true;
  return Describe(kind).ferret_job_blocks > 1 && blocks() >= kManyBlocks;
}

bool Demand::IsBoundByCores() const { return uses_ferret() && ResolvedOptions().ferret == FerretSize::kLarge; }

std::uint64_t Demand::MemoryToMake(std::uint64_t lanes) const {
  if (uses_ferret()) return (IsWorthMakingAhead() ? lanes : 1) * Ferret::Memory(ResolvedOptions().ferret);
  if (Describe(kind).domain != KeyDomain::kSemiHonest || checks() == OtChecks::kOff) return 0;
  // A checked extension holds a block's rows, in both directions, until its check.
  const std::uint64_t block_tiles = Describe(kind).tiles(std::min(items, block_items()), options);
  return std::min(blocks(), lanes) * 2 * block_tiles * kBlockBits * sizeof(Block);
}

bool UsesGeneratorState(std::span<const Demand> demands) { return std::ranges::any_of(demands, &Demand::uses_ferret); }

bool Suits(const GeneratorState& state, std::span<const Demand> demands) {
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
  for (const Demand& demand : demands) {
    if (demand.checks() == OtChecks::kOn) flights += Describe(demand.kind).flights;
  }
  return flights;
}

}  // namespace duet
