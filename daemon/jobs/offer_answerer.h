// Deals with the peer's jobs that nobody here has submitted: a standing offer answers or refuses each one that it
// matches, and the rest wait.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/jobs/admission.h"
#include "daemon/jobs/job_registry.h"
#include "daemon/jobs/offer_indexer.h"
#include "daemon/jobs/peer_announcements.h"
#include "daemon/jobs/peer_session.h"
#include "daemon/store/audit_log.h"
#include "daemon/telemetry/log.h"

namespace duet {

class OfferAnswerer {
 public:
  struct Environment {
    std::string peer;
    JobMutex& mutex;
    Executor& executor;
    const Admission& admission;
    JobRegistry& registry;
    PeerAnnouncements& announcements;
    PeerSession& session;
    Offers& offers;
    OfferIndexer& indexer;
    AuditLog& audit;
    PeerMetrics& metrics;
  };
  explicit OfferAnswerer(Environment environment) : env_(std::move(environment)) {}

  // The new offer also answers the peer's jobs that are already waiting. The jobs of an offer that it replaces go on.
  OfferStatus PutOffer(Offer offer, const ClientConfig& client) ABSL_LOCKS_EXCLUDED(kJobMutex);
  std::vector<OfferStatus> ListOffers(const ClientConfig& client) const ABSL_LOCKS_EXCLUDED(kJobMutex);
  // Fails the offer's jobs that have not started.
  void DeleteOffer(const std::string& id, const ClientConfig& client) ABSL_LOCKS_EXCLUDED(kJobMutex);

  // Answers or refuses an announcement whose id has no job here, or leaves it waiting.
  void Answer(const wire::Announcement& announcement) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Has the executor try every announcement that waits, oldest first.
  void AnswerAllSoon() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Frees the room of one of an offer's jobs, which has started or is ending.
  void Release(const std::string& offer) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Stops the offers that rely on the peer's honesty, and their jobs.
  void StopAfterCheating() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

 private:
  struct Answers {
    std::size_t waiting = 0;
    bool deferring = false;  // Some of the peer's jobs found no room, and later ones must not overtake them.
  };

  void Refuse(const wire::Announcement& announcement, const std::string& offer, const Error& reason)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  const Environment env_;
  LogThrottle refusal_log_;
  std::map<std::string, Answers> by_offer_ ABSL_GUARDED_BY(kJobMutex);
  bool will_answer_all_ ABSL_GUARDED_BY(kJobMutex) = false;
};

}  // namespace duet
