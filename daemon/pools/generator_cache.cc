#include "daemon/pools/generator_cache.h"

#include <algorithm>
#include <utility>

namespace duet {

GeneratorCache::Entry GeneratorCache::TakeBestFor(std::span<const Demand> demands) {
  if (!UsesGeneratorState(demands)) return {};
  const Lock lock(mutex_);
  return Remove(std::ranges::max_element(
      entries_, {}, [&](const Entry& entry) { return std::pair(Suits(*entry.state, demands), entry.since); }));
}

GeneratorCache::Entry GeneratorCache::Take(std::string_view id) {
  const Lock lock(mutex_);
  return Remove(std::ranges::find(entries_, id, &Entry::id));
}

GeneratorCache::Entry GeneratorCache::Remove(const std::deque<Entry>::iterator& place) {
  if (place == entries_.end()) return {};
  Entry entry = std::move(*place);
  entries_.erase(place);
  return entry;
}

void GeneratorCache::Keep(Entry entry) {
  if (!entry.state->can_continue()) return;
  const Lock lock(mutex_);
  entries_.push_back(std::move(entry));
  while (entries_.size() > kMostCachedGenerators || Memory() > most_bytes_) entries_.pop_front();
}

std::uint64_t GeneratorCache::Memory() const {
  std::uint64_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.state->memory();
  return bytes;
}

std::uint64_t GeneratorCache::TrimTo(std::uint64_t most_bytes) {
  const Lock lock(mutex_);
  while (Memory() > most_bytes) entries_.pop_front();
  return Memory();
}

void GeneratorCache::DropIdle(Clock::time_point now) {
  const Lock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) {
    return now - entry.since >= (entry.state->was_costly() ? kCostlyGeneratorIdleTime : kGeneratorIdleTime);
  });
}

std::size_t GeneratorCache::size() const {
  const Lock lock(mutex_);
  return entries_.size();
}

}  // namespace duet
