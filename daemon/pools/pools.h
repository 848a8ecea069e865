// All that is kept with one peer from job to job: the keys, the blocks, and how full the pools are to be. Thread-safe.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "daemon/pools/keyring.h"
#include "daemon/pools/targets.h"
#include "engine/base/mutex.h"

namespace duet {

struct PoolStatus {
  Kind kind;
  std::uint64_t available;
  Marks marks;
  std::uint64_t disk_bytes;
  bool refilling;
  std::string problem;  // Why it is not filling as configured, if that is so.
};

class Pools {
 public:
  Pools(Store& store, const PeerConfig& peer, const Limits& limits, PeerMetrics& metrics);

  const std::string& peer() const { return domains_.front().ledger.peer(); }
  BlockInventory& inventory(KeyDomain domain) { return domains_.at(static_cast<std::size_t>(domain)).inventory; }
  Keyring& keyring(KeyDomain domain) { return domains_.at(static_cast<std::size_t>(domain)).keyring; }
  // The levels of the pools of every key domain.
  PoolLevels levels() const;
  PoolTargets targets() const { return targets_.current(); }

  void Configure(const PoolConfig& config, const Limits& limits);
  // Ends the epochs that are past max_key_age, that are checked although neither side still asks for that, or that too
  // many unfinished checks rule out. It also frees the generators' states that have been idle.
  void EndOldEpochs();
  // Ends every live epoch, without waiting for the disk.
  void EndEpochs(EpochEnd reason);
  // Returns once no keys are stored. It also allows the jobs that unfinished checks have suspended.
  void Rekey();
  // Why jobs at this level may not start until then; empty if they may.
  std::string WhySuspended(Security security) const { return unfinished_.WhySuspended(security); }
  // As Budget::Trim, for the generators' states.
  std::uint64_t TrimGenerators(std::uint64_t most);
  void NoteUse(Kind kind) { targets_.NoteUse(kind); }

  // `wake` is called when there may be a refill or new keys to make.
  void OnUp(std::shared_ptr<Session> session, std::function<void()> wake);
  void OnDown() { OnUp(nullptr, nullptr); }
  // Takes the messages that are about pools, and does not wait for the disk.
  void Hear(const wire::Control& message);

  PoolStatus Status(Kind kind) const;
  // Returns once the pool holds `count`, and calls `report`, which may throw, as it waits. Throws if the count does not
  // fit the disk caps, or if the pool does not grow for `patience`.
  PoolStatus Fill(Kind kind, std::uint64_t count, Milliseconds patience,
                  const std::function<void(const PoolStatus&)>& report);

  // Reserves a block for a refill. Returns null if the epoch has ended, and throws LimitPassed if there is no room.
  SharedBlock Reserve(const TaskId& epoch, Kind kind, std::uint64_t units);
  // How the last refill went: empty if well. A new problem is logged.
  void NoteRefill(const std::string& problem);

  // Ends the fills, and starts no more refills.
  void Close(const Error& reason);
  // Before jobs or the link are stopped. See EpochCheckMonitor::Close.
  void FinishChecks();
  // After Close, once the link has stopped: saves the exact levels.
  void Settle();

 private:
  struct OfDomain {
    OfDomain(Store& store, const std::string& peer, KeyDomain domain, UnfinishedChecks& unfinished,
             PoolNotifier& notifier, PeerMetrics& metrics)
        : ledger(store, peer, domain),
          inventory(ledger, notifier, metrics),
          keyring(ledger, inventory, unfinished, notifier, metrics) {}

    Ledger ledger;
    BlockInventory inventory;
    Keyring keyring;
  };

  PoolNotifier notifier_;
  UnfinishedChecks unfinished_;
  std::deque<OfDomain> domains_;
  Targets targets_;

  mutable Mutex mutex_;
  Milliseconds max_key_age_ ABSL_GUARDED_BY(mutex_){};
  std::uint64_t free_disk_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string refill_problem_ ABSL_GUARDED_BY(mutex_);
  std::optional<Error> closed_ ABSL_GUARDED_BY(mutex_);

  Mutex reserve_mutex_;    // Makes the check for room and the reserving of a block one step.
  std::jthread scrubber_;  // Finds, soon after the start, the blocks that were damaged while the daemon was down.
};

}  // namespace duet
