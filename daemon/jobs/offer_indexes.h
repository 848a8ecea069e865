// The indexes of one version of an offer: plain ones for semi-honest jobs, and checked ones for malicious jobs.
// Thread-safe.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "daemon/indexing/served_indexes.h"

namespace duet {

class OfferIndexes {
 public:
  // True for the one caller who is then to make those of that kind, and call Finish.
  bool Begin(bool is_checked) {
    const Lock lock(mutex_);
    return !std::exchange(kinds_.at(is_checked ? 1 : 0).has_begun, true);
  }

  // For a builder that takes over from one that has stopped.
  void ForgetUnfinished() {
    const Lock lock(mutex_);
    for (Kind& kind : kinds_) kind.has_begun = kind.indexes.has_value();
  }

  // `problem` says why some are missing.
  void Finish(bool is_checked, OwnIndexes indexes, std::string problem) {
    const Lock lock(mutex_);
    Kind& kind = kinds_.at(is_checked ? 1 : 0);
    kind.indexes = std::move(indexes);
    kind.problem = std::move(problem);
  }

  // Nothing until they are finished.
  std::optional<OwnIndexes> Of(bool is_checked) const {
    const Lock lock(mutex_);
    return kinds_.at(is_checked ? 1 : 0).indexes;
  }
  std::array<OwnIndexes, 2> All() const { return {Of(false).value_or(OwnIndexes()), Of(true).value_or(OwnIndexes())}; }

  std::vector<IndexStatus> List(const std::string& program) const {
    const Lock lock(mutex_);
    std::vector<IndexStatus> all;
    for (const bool is_checked : {false, true}) {
      const Kind& kind = kinds_.at(is_checked ? 1 : 0);
      for (const auto& index : kind.indexes.value_or(OwnIndexes()))
        all.push_back(StatusOfIndex(index->description, program, IndexState::kReady));
      if (!kind.has_begun || (kind.indexes && kind.problem.empty())) continue;
      all.push_back({.program = program,
                     .state = kind.indexes ? IndexState::kNone : IndexState::kBuilding,
                     .is_checked = is_checked,
                     .problem = kind.problem});
    }
    return all;
  }

 private:
  struct Kind {
    bool has_begun = false;
    std::optional<OwnIndexes> indexes;
    std::string problem;
  };

  mutable Mutex mutex_;
  std::array<Kind, 2> kinds_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
