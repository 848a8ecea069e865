// The audit record: a table that grows, and loses only its oldest records, when it is pruned. It holds names, digests,
// codes and lengths, and never an input or an output, public or not. So no error message of a job's goes into it.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/store/store.h"
#include "daemon/system/throttle.h"
#include "engine/base/mutex.h"

namespace duet {

inline constexpr auto kAuditEvents = std::to_array<std::string_view>({"job", "offer", "keys", "refusal", "audit"});

// Its fields are those of AuditRecord in the API.
struct AuditRecord {
  std::int64_t number = 0;
  Timestamp time = Now();
  std::string event;
  std::string outcome;
  std::string client;
  std::string peer;
  std::string job;
  std::string offer;
  std::string program;
  std::string party;
  std::string protocol;
  std::string security;
  std::string lengths;
  std::string own_outputs;
  std::string peer_outputs;
  std::string detail;
};

// Adds a record within the commit that makes the change which the record tells of.
void AppendAudit(Database& database, const AuditRecord& record);

// Thread-safe.
class AuditLog {
 public:
  AuditLog(Store& store, std::function<void(const std::string& problem)> complain);
  ~AuditLog() { CountHeldRefusals(); }

  // Adds a record without waiting for the disk. It is synced with the next change that is.
  void Post(AuditRecord record);
  // Makes a record if the fingerprint is not the one that was posted last, in this run or an earlier one.
  void PostIdentity(std::string fingerprint);
  // Sets the event, and takes the outcome and the detail from `cause`. Others can cause refusals at will, so past a
  // rate those of one client, of one peer or of all strangers are only counted.
  void PostRefusal(AuditRecord record, const Error& cause);
  // Makes a record of each count of refusals that came too fast.
  void CountHeldRefusals();

  struct Search {
    std::int64_t from = 0;  // The first number to look at; 0 for the start.
    bool oldest_first = false;
    std::size_t count = 0;
    std::function<bool(const AuditRecord&)> wanted;
  };
  struct Page {
    std::vector<AuditRecord> records;  // Perhaps none, though there are more.
    std::int64_t next = 0;             // 0 at the end.
  };
  Page List(const Search& search);

  // Deletes the records up to that number, after adding one that says so. Returns how many there were. Throws BadInput
  // for a number that no record has had yet.
  std::uint64_t Prune(std::int64_t last_number, const std::string& client);

 private:
  void Post(std::string event, Writer::Change change);

  Store& store_;
  const std::function<void(const std::string& problem)> complain_;
  Mutex mutex_;
  std::map<std::pair<std::string, std::string>, Throttle> throttles_
      ABSL_GUARDED_BY(mutex_);  // By client, or else by peer.
};

}  // namespace duet
