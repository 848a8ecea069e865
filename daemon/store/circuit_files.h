// Compiled circuits in the state folder, one sealed file each. They are a cache: any may be deleted at any time, and
// one that is damaged is compiled again. Thread-safe.
#pragma once

#include "daemon/store/store.h"
#include "engine/base/mutex.h"
#include "engine/compiler/circuit_cache.h"

namespace duet {

class CircuitFiles final : public CircuitStore {
 public:
  // `report` hears of each failure, since none stops a job.
  CircuitFiles(const Store& store, std::function<void(const std::string&)> report);

  // The least recently used files are deleted when the files pass `capacity`. None is written that would leave the disk
  // less free.
  void SetLimits(std::uint64_t capacity, std::uint64_t free_disk);

  std::optional<std::vector<std::uint8_t>> Read(const std::string& key) override;
  void Write(const std::string& key, Bytes encoded) override;

 private:
  void ShrinkTo(std::uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Path folder_;
  const Vault& vault_;
  const std::function<void(const std::string&)> report_;
  Mutex mutex_;
  std::uint64_t capacity_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t free_disk_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<std::uint64_t> bytes_ ABSL_GUARDED_BY(mutex_);  // Unknown until the folder is listed.
};

}  // namespace duet
