#include "engine/runtime/cost.h"

#include <algorithm>

namespace duet {
namespace {

constexpr std::uint64_t kFlightsToStartFerret = 4;

}  // namespace

void Cost::Use(Kind kind, std::uint64_t items) {
  if (items == 0) return;
  const auto found = std::ranges::find(demands, kind, &Demand::kind);
  (found != demands.end() ? *found : demands.emplace_back(Demand{kind, 0})).items += items;
}

// All of a job's demands draw on one generator, which starts once.
std::array<std::uint64_t, 2> Cost::UnpooledTraffic() const {
  std::array traffic = {sent, received};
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

std::uint64_t Cost::UnpooledFlights() const {
  std::uint64_t all = flights + (std::ranges::any_of(demands, &Demand::uses_ferret) ? kFlightsToStartFerret : 0);
  for (const Demand& demand : demands) {
    if (demand.checks() == OtChecks::kOn) all += Describe(demand.kind).flights;
  }
  return all;
}

}  // namespace duet
