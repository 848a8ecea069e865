// The units of a block that have not been handed out. Orders on different lanes overtake one another, so at the
// follower they need not be one run.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>

namespace duet {

struct UnitRun {
  std::uint64_t first;
  std::uint64_t units;

  std::uint64_t end() const { return first + units; }
};

class FreeUnits {
 public:
  // The units from `first` up to `size` start free.
  FreeUnits(std::uint64_t first, std::uint64_t size) : size_(size) {
    if (first < size) Add({first, size - first});
  }

  std::uint64_t count() const { return count_; }
  // The lowest free run. Some unit must be free.
  UnitRun Lowest() const { return {runs_.begin()->first, runs_.begin()->second - runs_.begin()->first}; }
  // No unit from this one on has been handed out.
  std::uint64_t used() const {
    return !runs_.empty() && runs_.rbegin()->second == size_ ? runs_.rbegin()->first : size_;
  }

  // Returns false, changing nothing, unless the run has units and all are free.
  bool Remove(UnitRun run) {
    auto holder = runs_.upper_bound(run.first);
    if (run.units == 0 || holder == runs_.begin()) return false;
    const auto [first, end] = *--holder;
    if (run.first >= end || run.units > end - run.first) return false;
    runs_.erase(holder);
    if (first < run.first) runs_[first] = run.first;
    if (run.end() < end) runs_[run.end()] = end;
    count_ -= run.units;
    return true;
  }

  // Frees a run that Remove took.
  void Add(UnitRun run) {
    const auto after = runs_.extract(run.end());
    const std::uint64_t end = after.empty() ? run.end() : after.mapped();
    const auto next = runs_.lower_bound(run.first);
    runs_[next != runs_.begin() && std::prev(next)->second == run.first ? std::prev(next)->first : run.first] = end;
    count_ += run.units;
  }

 private:
  std::uint64_t size_;
  std::uint64_t count_ = 0;
  std::map<std::uint64_t, std::uint64_t> runs_;  // From first to end.
};

}  // namespace duet
