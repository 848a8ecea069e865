// The blocks of one peer's pools of one key domain, and which of their units have been handed out. Thread-safe.
//
// Memory knows exactly which. The ledger knows a bound, the lease, which is synced before any unit below it is used and
// is where a block resumes after a crash. block_inventory.cc has the blocks' coming and going, and leases.cc their use.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/pools/block_file.h"
#include "daemon/pools/ledger.h"
#include "daemon/pools/pool_notifier.h"
#include "engine/base/mutex.h"
#include "engine/correlations/supply.h"

namespace duet {

// The most blocks that the pools with one peer hold.
inline constexpr std::size_t kMaxPoolBlocks = 16384;
// What one job takes, so that its order fits a message and checking its blocks takes seconds at most.
inline constexpr std::size_t kMaxRangesPerJob = 1024;
inline constexpr std::uint64_t kMaxPoolBytesPerJob = kGiB;

// One block of a pool. Only BlockInventory changes it, under its lock.
struct PoolBlock {
  enum class State : std::uint8_t {
    kMaking,
    kStored,   // Here. The leader may have heard that, so it may already order units of it.
    kCounted,  // On both sides.
  };

  BlockRecord record;
  State state;
  FreeUnits free;
  std::size_t ranges_out = 0;
  std::unique_ptr<BlockFile> file;
};
using SharedBlock = std::shared_ptr<PoolBlock>;

// Units that are handed out for one of a job's demands.
struct PoolRange {
  std::size_t demand;
  SharedBlock block;
  UnitRun run;
};

struct PoolLevel {
  std::uint64_t units = 0;
  std::uint64_t incoming_units = 0;  // Of the refills under way.
  std::size_t refills = 0;
  std::uint64_t disk_bytes = 0;
};

// Bytes include the refills under way.
struct PoolLevels {
  ByKind<PoolLevel> pools;
  std::uint64_t own_bytes = 0;
  std::uint64_t peers_bytes = 0;
  std::size_t blocks = 0;
};

// By block: the units below this may have been handed out.
using Holdings = std::map<std::string, std::uint64_t>;

class BlockInventory {
 public:
  BlockInventory(Ledger& ledger, PoolNotifier& notifier, PeerMetrics& metrics);

  PoolLevels levels() const;

  // At start-up: reads the epoch's blocks, if there is an epoch, and deletes every other file.
  void Load(const std::optional<TaskId>& epoch);
  // Drops every block, whose entries go with their epoch's. Returns, in words, what they held.
  std::string Reset(const std::optional<TaskId>& new_epoch);
  // Reads every block, until `stop` says so, and drops those that are damaged.
  void Scrub(const std::function<bool()>& stop);

  // A refill reserves a block, names it, writes its file, records it, and counts it once the peer has done the same.
  // Reserve returns null if that epoch has ended.
  SharedBlock Reserve(const TaskId& epoch, Kind kind, std::uint64_t units);
  const BlockFile& Name(const SharedBlock& block, const TaskId& task);
  void Record(const TaskId& epoch, const SharedBlock& block);
  void Count(const SharedBlock& block);

  // Abandon and DropDamaged have the peer drop the block too.
  void Abandon(const SharedBlock& block);
  void DropDamaged(const SharedBlock& block, const Error& cause);
  void Hear(const wire::BlockDropped& dropped);

  // The leader picks a job's ranges, oldest first.
  std::vector<PoolRange> Pick(const TaskId& epoch, const std::vector<Demand>& demands);
  // The follower takes the ones that it is told to, or none if it lacks a block or that epoch has ended. Throws
  // PeerMisbehaved if they do not fit the demands or were handed out before.
  std::vector<PoolRange> Claim(const TaskId& epoch, const std::vector<Demand>& demands, const wire::Order& order);
  // Returns once the ledger covers the ranges.
  void Lease(const std::vector<PoolRange>& ranges);
  // Each range ends by being spent or given back. Only a range that neither side has used can be given back.
  void Spend(const PoolRange& range);
  void GiveBack(const PoolRange& range);

  // The next three functions need every range to have ended.
  Holdings holdings() const;
  // Keeps the blocks that the peer holds too, each from the later of the two sides' marks.
  void Reconcile(const Holdings& theirs);
  // At a clean stop: pulls each lease back to what was really handed out.
  void Settle();

 private:
  // Holds the mutex. On release it brings the levels up to date, and then deletes the files of the blocks that left.
  class ABSL_SCOPED_LOCKABLE Change {
   public:
    explicit Change(BlockInventory& inventory) ABSL_EXCLUSIVE_LOCK_FUNCTION(inventory.mutex_)
        : inventory_(inventory), lock_(inventory.mutex_) {}
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() ABSL_UNLOCK_FUNCTION() { inventory_.UpdateLevels(); }

    // Returns false if the block had left already.
    bool Remove(const SharedBlock& block);
    // Remove, and then delete its entry and tell the peer.
    bool Drop(const SharedBlock& block, bool damaged);

   private:
    BlockInventory& inventory_;
    std::vector<SharedBlock> removed_;
    Lock lock_;
  };

  std::unique_ptr<BlockFile> FileOf(const BlockRecord& record) const;
  PoolMetrics& MetricsOf(Kind kind) { return metrics_.Pool(Describe(kind).name); }
  static std::string InWords(const ByKind<std::uint64_t>& units);

  SharedBlock Find(const std::string& id) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsEpoch(const TaskId& epoch) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return epoch_ && epoch_->digest == epoch.digest;
  }
  void TellDropped(const std::string& id, bool damaged);
  void UpdateLevels() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Ledger& ledger_;
  PoolNotifier& notifier_;
  PeerMetrics& metrics_;

  mutable Mutex mutex_;
  std::optional<TaskId> epoch_ ABSL_GUARDED_BY(mutex_);
  std::vector<SharedBlock> blocks_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  // The last few that the peer dropped and that were not here: its news can overtake its answer to a refill's order.
  std::deque<std::string> dropped_unknown_ ABSL_GUARDED_BY(mutex_);
  PoolLevels levels_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
