// One peer's epoch and blocks of one key domain in the database, and the epoch's keys in a file beside it, so that a
// backup of the database holds no key. Every change is synced before it returns, but for those named Post.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "daemon/store/store.h"
#include "daemon/system/throttle.h"
#include "engine/base/mutex.h"
#include "engine/correlations/kinds.h"

namespace duet {

class GeneratorCache;
class EpochCheckMonitor;

// One set of long-lived keys with a peer. The id is that of the task that ran the base OTs.
struct Epoch {
  TaskId id;
  std::string own_fingerprint;
  std::string peer_fingerprint;
  Timestamp created;
  DomainKeys keys;
  // The keyring sets these two when the epoch becomes live.
  std::shared_ptr<EpochCheckMonitor> monitor;
  std::shared_ptr<GeneratorCache> generators;

  std::string_view wire_id() const { return AsText(id.digest); }
};
using SharedEpoch = std::shared_ptr<const Epoch>;

struct BlockRecord {
  std::string id;
  Kind kind;
  std::uint64_t units;
  std::uint64_t leased = 0;  // The units below this may have been handed out.
  std::uint64_t used = 0;    // How many had been when that was written. It only tells what a crash cost.
};

class Ledger {
 public:
  Ledger(Store& store, std::string peer, KeyDomain domain);
  ~Ledger() { CountHeldEvents(); }

  // Deletes the keys and the pools of every peer but these.
  static void ForgetOtherPeers(Store& store, const std::set<std::string>& peers);

  const std::string& peer() const { return peer_; }
  KeyDomain domain() const { return domain_; }
  const Vault& vault() const { return store_.vault(); }
  const Path& state_folder() const { return store_.folder(); }
  Path block_folder() const;

  // Nothing if there is none, or if its keys are missing or damaged.
  std::optional<Epoch> ReadEpoch();
  // Deleting an epoch, or putting another in its place, deletes its blocks.
  void PutEpoch(const Epoch& epoch);
  // Returns whether there was one.
  bool DeleteEpoch();
  void PostDeleteEpoch(const TaskId& id);

  // For the audit record. The peer can cause these at will, so past a rate they are only counted.
  void PostKeysEvent(const std::string& outcome, const std::string& detail);

  // Whether the state folder was copied or restored since the epoch began.
  bool IsCopied();

  bool IsAtRisk();
  void MarkAtRisk(const TaskId& epoch);
  void PostSafe(const TaskId& epoch);

  // Oldest first.
  std::vector<BlockRecord> ReadBlocks(const TaskId& epoch);
  // Does nothing if the epoch has been deleted.
  void AddBlock(const TaskId& epoch, const BlockRecord& block);
  // Never lowers a lease. Throws if a block has been deleted: a crash could undo that, and bring back its old lease.
  void ExtendLeases(std::span<const BlockRecord> blocks);
  // For when nothing is using the blocks. One whose lease reaches its end is deleted.
  void SetLeases(std::span<const BlockRecord> blocks);
  // So that a crash is reported once.
  void PostLeaseAsUsed(const std::string& id);
  // It may be lost, since a block that comes back has its lease.
  void PostDeleteBlock(const std::string& id);

 private:
  Path keys_file() const;
  void DeleteKeys() const;
  void CountHeldEvents() ABSL_EXCLUSIVE_LOCKS_REQUIRED(events_mutex_);
  void PostAudit(const std::string& outcome, const std::string& detail);

  Store& store_;
  const std::string peer_;
  const KeyDomain domain_;
  const std::string scope_;  // Names its row, its keys' file and its blocks' folder.
  Mutex events_mutex_;
  Throttle events_ ABSL_GUARDED_BY(events_mutex_){120, std::chrono::hours(1)};
};

}  // namespace duet
