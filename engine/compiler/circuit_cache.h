// Compiled circuits by their fragments, compiled once (Henecka, Schneider 2013, §3.4 and §3.5). Thread-safe.
#pragma once

#include <condition_variable>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/base/cache.h"
#include "engine/base/mutex.h"
#include "engine/compiler/split_circuit.h"

namespace duet {

// Where encoded circuits outlive the process. It may forget any, and must give back nothing that it was not given.
class CircuitStore {
 public:
  virtual ~CircuitStore() = default;

  virtual std::optional<std::vector<std::uint8_t>> Read(const std::string& key) = 0;
  virtual void Write(const std::string& key, Bytes encoded) = 0;
};

class CircuitCache {
 public:
  explicit CircuitCache(CircuitStore* store = nullptr) : store_(store) {}

  SharedCircuit Get(const Fragment& fragment, Family family);

 private:
  CircuitStore* const store_;
  Mutex mutex_;
  std::condition_variable made_;
  std::set<std::string> making_ ABSL_GUARDED_BY(mutex_);  // The keys of the large circuits that are being made.
  Cache<SplitCircuit> circuits_ ABSL_GUARDED_BY(mutex_){512 * kMiB};
};

}  // namespace duet
