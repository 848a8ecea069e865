#include "engine/base/budget.h"

#include <algorithm>

#include "engine/base/text.h"

namespace duet {

Budget::CacheEntry::CacheEntry(Budget& budget, Trim trim) : budget_(budget) {
  const Lock lock(budget_.mutex_);
  place_ = budget_.caches_.insert(budget_.caches_.end(), std::move(trim));
}

Budget::CacheEntry::~CacheEntry() {
  const Lock lock(budget_.mutex_);
  budget_.caches_.erase(place_);
}

// A cache cannot drop what is in use, such as the circuits of queued jobs. Only running those jobs frees it, so one
// that would be alone starts all the same. A planner has reserved for the circuits that it holds itself.
bool Budget::Take(const Request& request) {
  const Lock lock(mutex_);
  const std::uint64_t used = used_;
  const std::uint64_t limit = limit_;
  const bool is_alone = used == request.own;
  if (request.bytes > limit || used + request.bytes + (is_alone ? 0 : request.spare) > limit) return false;
  std::uint64_t room = limit - used - request.bytes;
  for (const Trim& trim : caches_) {
    const std::uint64_t held = trim(room);
    if (held > room + request.own && (!is_alone || request.can_wait)) return false;
    room -= std::min(held, room);
  }
  used_ += request.bytes;
  return true;
}

bool Reservation::Add(Budget::Request request) {
  request.own = bytes_;
  if (!budget_.Take(request)) return false;
  bytes_ += request.bytes;
  return true;
}

void Reservation::Require(std::uint64_t bytes, std::string_view what) {
  CheckFits(budget_, bytes_ + bytes, what);
  if (!Add({.bytes = bytes, .spare = SpareFor(bytes), .can_wait = true}))
    throw NoRoomYet("{} waits for {} of limits.memory", what, FormatSize(bytes));
}

void CheckFits(const Budget& memory, std::uint64_t bytes, std::string_view what) {
  if (bytes <= memory.limit()) return;
  throw LimitPassed("{} needs {} of working memory, and limits.memory is {}", what, FormatSize(bytes),
                    FormatSize(memory.limit()));
}

}  // namespace duet
