// How full the pools are to be: the larger of the two sides' demands, within both their limits. Thread-safe.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>

#include "daemon/link/network_terms.h"
#include "daemon/pools/block_inventory.h"

namespace duet {

struct PoolTargets {
  ByKind<Marks> marks;
  bool marks_cut = false;  // They were lowered, all by one factor, to fit the disk caps.
  bool agreed = false;     // The peer has said what it wants. Until then, these are this side's alone.
  std::uint64_t own_disk = 0;
  std::uint64_t peers_disk = 0;
  std::uint64_t bits_per_second = 0;  // Zero is no limit.
  GeneratorOptions options;
  std::uint32_t own_tau = kLeastTau;
  OtSource own_ot = OtSource::kAuto;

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
  void Hear(const wire::PoolDemand& demand);

 private:
  struct Side {
    Marks MarksOf(const KindInfo& kind, OtSource agreed) const {
      return has_default_marks[kind.kind] ? kind.DefaultMarks(agreed) : marks[kind.kind];
    }

    ByKind<Marks> marks;  // By our names for the kinds.
    ByKind<bool> has_default_marks;
    ByKind<std::uint64_t> fill;
    std::uint64_t disk = 0;
    std::uint64_t bits_per_second = 0;
    TriplePreference triples;
    std::uint32_t tau = kLeastTau;
    OtSource ot = OtSource::kAuto;
    OtChecks checks = OtChecks::kOn;
  };

  // Applies a change under the mutex, and passes on what follows from it.
  void Update(bool announce, const std::function<void()>& change);
  void Announce() const;
  PoolTargets Combine() const;

  PoolNotifier& notifier_;
  PeerMetrics& metrics_;

  mutable std::mutex mutex_;
  PoolConfig config_;
  ByKind<bool> used_;
  Side own_;
  ByKind<std::multiset<std::uint64_t>> fills_;
  std::optional<Side> peers_;
  bool closed_ = false;
  PoolTargets current_;
};

}  // namespace duet
