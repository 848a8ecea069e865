// Jobs and their encrypted results in the database.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/store/job_record.h"
#include "daemon/store/store.h"

namespace duet {

// Whether the job ran to its end, and failed here only because an output was marked. To the peer it has succeeded.
bool IsMarked(const JobRecord& record);
// Whether the peer is to take the job for a success, even if it fails here.
bool RanToEnd(const JobRecord& record);

class JobStore {
 public:
  // Fails every job that the last run of the daemon left unfinished.
  explicit JobStore(Store& store);

  using SealedResult = std::vector<std::uint8_t>;
  // `least_bytes` is as in EncodeResult.
  SealedResult Seal(const JobKey& key, const JobResult& result, std::uint64_t least_bytes = 0) const;

  // Both throw LimitPassed if the disk lacks room for a result of that size. A small result gets no room of its own,
  // since the standing reserve covers it.
  using Room = std::shared_ptr<const ResultRoom>;
  void CheckRoomFor(std::uint64_t result_bytes) const;
  Room SecureRoomFor(std::uint64_t result_bytes) const;

  // Writes the record in place of one with its key, and the result unless it is empty. Synced if the job has started.
  // The room is given up just before the result is written.
  void Put(const JobRecord& record, SealedResult result, Writer::Done done, Room room = nullptr);

  std::optional<JobRecord> Find(const JobKey& key);
  // The state that the peer may learn of the job that started under this id, even if its record is gone.
  std::optional<JobState> SpentState(const JobKey& key);
  std::vector<std::string> PeersWithJob(const std::string& id);
  // As it is stored; 0 if there is none.
  std::uint64_t ResultBytes(const JobKey& key);
  // Nothing if it takes more than `most_bytes`.
  std::optional<JobResult> ReadResult(const JobKey& key, std::uint64_t most_bytes);

  struct Page {
    std::vector<JobRecord> records;
    std::int64_t next = 0;  // 0 at the end.
  };
  // What is empty lets all through.
  struct Filter {
    std::string peer;
    std::string client;                          // One of api.clients.
    std::optional<std::set<std::string>> among;  // Of peers.
  };
  // Newest first, from `from` (0 for the start).
  Page List(const Filter& filter, std::int64_t from, std::size_t count);

  // Deletes the record only if it is still the one that was read.
  void Delete(const JobRecord& record);
  // A job is kept for the longest retention that has been set since it ended, so that no reload deletes a result.
  void DeleteExpired(Timestamp now, Milliseconds retention);

 private:
  Store& store_;
};

}  // namespace duet
