// Compiled circuits by their fragments, compiled once (Henecka, Schneider 2013, §3.4 and §3.5). Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/base/budget.h"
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

// At its peak, and so for the moment in which the circuit is made.
std::uint64_t MemoryToCompile(const Fragment& fragment, Family family);

class CircuitCache {
 public:
  // With no store, and no limit on its memory.
  CircuitCache() : CircuitCache(nullptr) {}
  explicit CircuitCache(CircuitStore* store, Budget* memory = nullptr);

  // It calls `before_making`, which may throw, if it has to read or compile a circuit that is not small.
  SharedCircuit Get(const Fragment& fragment, Family family, const std::function<void()>& before_making = {});

  // What planning and compiling reserve from. The cache lives in what they and the jobs leave.
  Budget& memory() { return memory_; }

 private:
  CircuitStore* const store_;
  Budget unlimited_{std::uint64_t{1} << 62};
  Budget& memory_;
  Mutex mutex_;
  std::condition_variable made_;
  std::set<std::string> making_ ABSL_GUARDED_BY(mutex_);  // The keys of the large circuits that are being made.
  Cache<SplitCircuit> circuits_ ABSL_GUARDED_BY(mutex_){512 * kMiB};
  const Budget::CacheEntry entry_;
};

}  // namespace duet
