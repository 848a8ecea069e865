// The indexes of one peer's offers that this side holds, on the disk and in memory. Thread-safe.
//
// An index is fetched when a job needs it, or ahead of its offer if a job has used the one that it replaces. It is used
// only once it is whole, so neither what is asked for nor what fails can depend on a key.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/indexing/index_files.h"
#include "daemon/link/session.h"
#include "daemon/threads/executor.h"

namespace duet {

class FetchedIndexes {
 public:
  // It must not wait.
  using Done = std::function<void(const std::optional<Error>& failure)>;

  FetchedIndexes(const Store& store, std::string peer);

  // To keep within `bytes`, the indexes that were used longest ago are dropped.
  void SetLimits(std::uint64_t bytes, std::uint64_t free_disk);
  // With null, the link is down, and whatever waits for a fetch is dropped.
  void SetSession(std::shared_ptr<Session> session);
  // Throws PeerMisbehaved.
  void Hear(const wire::Control& message);
  // No `done` is called afterwards.
  void Stop() { worker_.Stop(); }

  // For a job. Null unless it is whole and in memory.
  std::shared_ptr<const TableIndex> Use(const wire::Index& description);
  // Reads it from the disk, and fetches what that lacks.
  void Fetch(const std::string& program, const wire::Index& description, Done done);

  std::vector<IndexStatus> List() const;

 private:
  struct Entry {
    StoredIndex stored;
    bool has_file = false;
    std::shared_ptr<TableIndex> index;  // Null while it is only on the disk.
    std::uint64_t pieces = 0;           // Those that `index` has.
    std::uint64_t pieces_asked = 0;     // In this session, with those.
    bool is_ready = false;
    bool is_told = false;    // The peer has heard in this session that it is held.
    bool may_renew = false;  // A job has used it since its offer's last index was fetched ahead.
    bool awaits_tidying = false;
    Clock::time_point last_used;
    std::vector<Done> waiting;
  };
  using Entries = std::map<std::string, Entry>;  // By digest.

  // All of these run on the worker.
  void Begin(const std::string& program, const wire::Index& description, Done done);
  void Continue(Entry& entry);
  void Take(const wire::IndexPiece& piece);
  void Consider(const wire::IndexNews& news);
  void NoteUse(const std::string& digest);
  void DropThoseReplacedBy(const std::string& digest);
  void Drop(const std::string& digest, const Error& reason);
  void DropDownTo(std::uint64_t bytes);
  std::uint64_t TotalBytes() const;
  void WriteOrGoWithout(Entry& entry, const std::function<void()>& write);
  void Tell(const std::string& digest, bool is_held);
  void Publish();

  const std::string peer_;
  const IndexFiles files_;
  std::atomic<std::uint64_t> backlog_bytes_ = 0;

  // Used by the worker alone.
  Entries entries_;
  std::shared_ptr<Session> session_;
  std::uint64_t most_bytes_ = 0;
  std::uint64_t free_disk_ = 0;

  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<const TableIndex>> ready_ ABSL_GUARDED_BY(mutex_);
  std::vector<IndexStatus> statuses_ ABSL_GUARDED_BY(mutex_);

  Executor worker_;
};

}  // namespace duet
