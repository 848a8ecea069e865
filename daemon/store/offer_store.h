// Standing offers in the database: their sealed terms and inputs, and their counts. Each change is synced, with its
// audit record, before it returns.
#pragma once

#include <string>
#include <vector>

#include "daemon/store/audit_log.h"
#include "daemon/store/job_record.h"
#include "daemon/store/quota.h"

namespace duet {

struct OfferRecord {
  std::int64_t number = 0;  // It stays when the offer is replaced, and is never used again once that is deleted.
  std::string peer;
  std::string id;
  std::string program;
  std::string client;
  Timestamp created;
  bool cheated = false;  // When it was read: a job with the peer had ended with CHEATING since it was made.
};

struct OfferContents {
  std::string terms;
  Outputs inputs;
};

// For the commit of the job's own record. It does nothing if the offer has been deleted.
void WriteUse(Database& database, const OfferUse& use);
// For the commit of a job that ends with CHEATING.
void WriteCheating(Database& database, const std::string& peer);

class OfferStore {
 public:
  explicit OfferStore(Store& store) : store_(store) {}

  // Takes the place of the peer's offer with that id, whose counts it keeps. Returns the number. Throws NotFound if the
  // program is not stored.
  std::int64_t Put(const OfferRecord& record, OfferContents contents, const AuditRecord& audit);
  // Keeps the inputs. Unless `outcome` is empty, the change is audited under it.
  void PutTerms(const OfferRecord& record, const std::string& terms, const std::string& outcome);
  void Delete(const OfferRecord& record, const std::string& client);
  // After Quota::FollowClock has changed the quota. It does not wait for the disk.
  void PostClock(const OfferRecord& record, const Quota& quota);

  std::vector<OfferRecord> List();
  // Throws SystemError if they are damaged.
  OfferContents ReadContents(const OfferRecord& record);
  Quota ReadQuota(const OfferRecord& record);

 private:
  Store& store_;
};

}  // namespace duet
