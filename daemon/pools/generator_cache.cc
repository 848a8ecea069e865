#include "daemon/pools/generator_cache.h"

#include <algorithm>
#include <utility>

namespace duet {

GeneratorCache::Kept GeneratorCache::TakeBest(FerretSize size) {
  const std::lock_guard lock(mutex_);
  return Remove(std::ranges::max_element(
      kept_, {}, [&](const Kept& kept) { return std::pair(kept.ferret->size() == size, kept.since); }));
}

GeneratorCache::Kept GeneratorCache::Take(std::string_view id) {
  const std::lock_guard lock(mutex_);
  return Remove(std::ranges::find(kept_, id, &Kept::id));
}

GeneratorCache::Kept GeneratorCache::Remove(const std::deque<Kept>::iterator& place) {
  if (place == kept_.end()) return {};
  Kept kept = std::move(*place);
  kept_.erase(place);
  return kept;
}

void GeneratorCache::Keep(Kept kept) {
  if (!kept.ferret->is_ready()) return;
  const std::lock_guard lock(mutex_);
  if (kept_.size() == kMostKeptFerrets) kept_.pop_front();
  kept_.push_back(std::move(kept));
}

void GeneratorCache::DropIdleSince(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kept_, [&](const Kept& kept) { return kept.since <= time; });
}

std::size_t GeneratorCache::size() const {
  const std::lock_guard lock(mutex_);
  return kept_.size();
}

}  // namespace duet
