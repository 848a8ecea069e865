// How full the pools are to be: the larger of the two sides' demands, within both their limits. Thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "daemon/link/network_terms.h"
#include "daemon/pools/block_inventory.h"
#include "engine/base/mutex.h"

namespace duet {

struct PoolTargets {
  ByKind<Marks> marks;
  bool marks_cut = false;  // The marks were lowered, all by one factor, to fit the disk caps.
  bool agreed = false;     // The peer has said what it wants. Until then, these are this side's alone.
  std::uint64_t own_disk = 0;
  std::uint64_t peers_disk = 0;
  std::uint64_t bits_per_second = 0;  // Zero is no limit.
  GeneratorOptions options;           // What the two sides agree on.
  GeneratorPreferences own_preferences;

  // Some pool of that key domain is to hold something.
  bool Wants(KeyDomain domain) const;
  // The largest block that both sides' caps have room for.
  std::uint64_t RoomInUnits(Kind kind, const PoolLevels& levels) const;
};

class Targets {
 public:
  Targets(PoolNotifier& notifier, PeerMetrics& metrics) : notifier_(notifier), metrics_(metrics) {}

  PoolTargets current() const;

  void Configure(const PoolConfig& config);
  // A job has used this kind.
  void NoteUse(Kind kind);
  // While a fill is open, both marks of its kind are at least its count.
  void OpenFill(Kind kind, std::uint64_t count);
  void CloseFill(Kind kind, std::uint64_t count);
  // No refill starts after this, and no metric is set.
  void Close();

  // As the link comes up or goes down: forgets the peer's demand, and announces ours.
  void Restart();
  // Throws PeerMisbehaved.
  void Hear(const wire::PoolDemand& demand);

 private:
  struct Side {
    Marks MarksOf(const KindInfo& kind, GeneratorOptions agreed) const {
      return has_default_marks[kind.kind] ? kind.DefaultMarks(agreed) : marks[kind.kind];
    }

    ByKind<Marks> marks;  // By our names for the kinds.
    ByKind<bool> has_default_marks;
    ByKind<std::uint64_t> fill;
    std::uint64_t disk = 0;
    std::uint64_t bits_per_second = 0;
    std::uint64_t link_bits_per_second = 0;
    GeneratorPreferences generators;
    OtChecks checks = OtChecks::kOn;
  };

  // Applies a change under the mutex, and passes on what follows from it.
  void Update(bool announce, const std::function<void()>& change);
  void Announce() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  PoolTargets Combine() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  PoolNotifier& notifier_;
  PeerMetrics& metrics_;

  mutable Mutex mutex_;
  PoolConfig config_ ABSL_GUARDED_BY(mutex_);
  ByKind<bool> used_ ABSL_GUARDED_BY(mutex_);
  Side own_ ABSL_GUARDED_BY(mutex_);
  ByKind<std::multiset<std::uint64_t>> fills_ ABSL_GUARDED_BY(mutex_);
  std::optional<Side> peers_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  PoolTargets current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
