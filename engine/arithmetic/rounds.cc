#include "engine/arithmetic/rounds.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace duet {

void RoundScheduler::Place(std::uint32_t operation, bool is_exchanged, std::span<const std::uint32_t> operands,
                           std::uint32_t earliest) {
  Placement place{.round = earliest, .is_placed = true, .is_exchanged = is_exchanged};
  for (const std::uint32_t operand : operands) {
    if (!places_[operand].is_placed) throw InternalError("an operation comes before the shares that it reads");
    place.round = std::max(place.round, places_[operand].ready());
  }
  places_[operation] = place;
  order_.push_back(operation);
  all_ready_ = std::max(all_ready_, place.ready());
}

std::vector<RoundOfWork> RoundScheduler::Rounds() const {
  std::vector<RoundOfWork> rounds;
  for (const std::uint32_t operation : order_) {
    const Placement& place = places_[operation];
    if (place.round >= rounds.size()) rounds.resize(place.round + 1);
    (place.is_exchanged ? rounds[place.round].exchanged : rounds[place.round].local).push_back(operation);
  }
  return rounds;
}

}  // namespace duet
