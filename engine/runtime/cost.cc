#include "engine/runtime/cost.h"

#include <algorithm>

namespace duet {

void Cost::Use(Kind kind, std::uint64_t items) {
  if (items == 0) return;
  const auto found = std::ranges::find(demands, kind, &Demand::kind);
  (found != demands.end() ? *found : demands.emplace_back(Demand{kind, 0})).items += items;
}

std::array<std::uint64_t, 2> Cost::UnpooledTraffic() const {
  const std::array<std::uint64_t, 2> making = TrafficToMake(demands);
  return {sent + making[0], received + making[1]};
}

std::uint64_t Cost::UnpooledFlights() const { return flights + FlightsToMake(demands); }

}  // namespace duet
