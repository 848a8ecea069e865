// The live epoch of one key domain with one peer. An epoch that ends is deleted with its pools, and never repaired;
// tasks that are running finish with the keys that they hold, unless a check has lost those. Thread-safe.
#pragma once

#include <cstdint>
#include <string_view>

#include "daemon/pools/block_inventory.h"
#include "daemon/pools/epoch_check_monitor.h"
#include "daemon/pools/generator_cache.h"
#include "daemon/pools/unfinished_checks.h"
#include "engine/base/mutex.h"

namespace duet {

enum class EpochEnd : std::uint8_t {
  kRekey,
  kAge,
  kPeer,
  kMismatch,
  kIdentity,
  kDamaged,
  kCopied,
  kRemoved,
  kCheckedOt,
  kCheating,
  kUnfinishedCheck,
  kAtRisk
};

class Keyring {
 public:
  // Loads the stored epoch, and has the inventory load its blocks.
  Keyring(Ledger& ledger, BlockInventory& inventory, UnfinishedChecks& unfinished, PoolNotifier& notifier,
          PeerMetrics& metrics);

  // Null if no epoch is live.
  SharedEpoch epoch() const;

  // After keys are lost, no new ones are made until then. It is kNever after too many unfinished checks.
  Clock::time_point not_before() const;

  // What this side's configuration asks for. While that is kOn, no unchecked epoch is live.
  OtChecks own_checks() const;
  void SetOwnChecks(OtChecks checks);

  // Returns once the epoch is stored.
  void Begin(Epoch epoch);
  // Ends the epoch if it is the live one, without waiting for the disk.
  void End(std::string_view id, EpochEnd reason);
  // Ends whichever is live, and returns once none is stored.
  void EndDurably(EpochEnd reason);

  // Tells the peer to end the epoch too.
  void TellEnded(std::string_view id);

 private:
  SharedEpoch Watched(Epoch epoch);
  void Lose(const TaskId& id, const Error& cause);
  void EndIfUnchecked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndLocked(EpochEnd reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string KeysInWords() const;
  void Report(EpochEnd reason, const std::string& items);

  Ledger& ledger_;
  BlockInventory& inventory_;
  UnfinishedChecks& unfinished_;
  PoolNotifier& notifier_;
  PeerMetrics& metrics_;

  // Held while waiting for the disk. `mutex_` never is: the writer's callbacks can be waiting for one who wants it.
  Mutex storing_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  SharedEpoch epoch_ ABSL_GUARDED_BY(mutex_);
  OtChecks own_checks_ ABSL_GUARDED_BY(mutex_) = OtChecks::kOn;
  Milliseconds pause_ ABSL_GUARDED_BY(mutex_){0};
  Clock::time_point not_before_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
