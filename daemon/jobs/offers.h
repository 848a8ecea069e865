// The standing offers to one peer, in memory and in the store. They outlast the peer's place in the configuration.
// Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/jobs/offer_bounds.h"
#include "daemon/jobs/programs.h"
#include "engine/base/mutex.h"

namespace duet {

inline constexpr std::size_t kMaxOffers = 256;

// A StandingOffer never changes: an offer that is made again is another object.
struct StandingOffer {
  OfferRecord record;
  std::optional<Offer> offer;  // Nothing if it could not be read.
  OfferSummary summary;
  std::string problem;  // Why the offer could not be read, or which check it fails.
  wire::Terms terms;
};
using SharedOffer = std::shared_ptr<const StandingOffer>;

struct OfferStatus {
  SharedOffer standing;
  std::uint64_t jobs;       // Answered since the offer was first made.
  std::uint64_t used_jobs;  // The jobs that count against its quota now.
  std::string problem;      // Why it answers nothing; empty if it does.
  Leak leak;
  std::vector<IndexStatus> indexes;
};

class Offers {
 public:
  // Loads the peer's stored offers.
  Offers(std::string peer, Store& store, Programs& programs, CircuitCache& circuits, TableChecker& tables);
  // The peers that have offers in the store.
  static std::set<std::string> StoredPeers(Store& store);

  // Takes the peer's entry in the configuration, or null if it has none. The offers are then dormant until it returns
  // with a key that it had, so that nobody who is given an old name inherits them.
  void SetPeer(const PeerConfig* config);

  // Put and Delete return once the change is on the disk. They touch only an offer that the client sees.
  // `prepare` is given an offer that has passed its checks, before it takes the place of any other.
  OfferStatus Put(Offer offer, const ClientConfig& client, std::uint64_t most_input_bytes,
                  const std::function<void(const StandingOffer&)>& prepare);
  void Delete(const std::string& id, const ClientConfig& client);

  // The offers that the client sees, in order of id.
  std::vector<OfferStatus> List(const ClientConfig& client) const;
  // Throws NotFound.
  OfferStatus Get(const std::string& id, const ClientConfig& client) const;
  bool empty() const;
  bool Has(std::int64_t number) const;

  // The offer for the other half of the peer's job, or null.
  SharedOffer Match(const wire::Terms& theirs) const;
  // For the peer, when Match gives null.
  std::string WhyNoneMatches(const wire::Terms& theirs) const;
  // Counts a job. Throws Refused if the quota has no room, or after NoteCheating.
  OfferUse Use(const StandingOffer& standing);
  // A cheater who may try again unattended will get through. So the offers that rely on the peer's honesty, or on its
  // fear of being caught, stop until they are made again.
  void NoteCheating();
  // Keeps a clock that ran ahead, and has been put right, from locking a quota for the length of its error.
  void FollowClock();

 private:
  struct Entry {
    SharedOffer standing;
    Quota quota;
    bool cheated = false;

    bool stopped() const {
      return cheated && standing->offer && standing->offer->job.method.security < Security::kMalicious;
    }
  };

  // Reads as much of a stored offer as it can. Throws if the offer is to answer nothing.
  void Load(StandingOffer& standing, OfferContents contents, Programs& programs);
  OfferStatus StatusOf(const Entry& entry) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Makes an offer dormant, or lets it stand again, as the peer's entry in the configuration requires.
  void FollowPeer(const StandingOffer& before, const PeerConfig* config) ABSL_EXCLUSIVE_LOCKS_REQUIRED(storing_mutex_);

  // Throws if the offer may not be put. Returns whether it replaces one.
  bool CheckRoomFor(const StandingOffer& standing, const ClientConfig& client, std::uint64_t most_input_bytes) const;

  const std::string peer_;
  CircuitCache& circuits_;
  TableChecker& tables_;

  // Held through each change that is stored, and so while waiting for the disk, which `mutex_` never is.
  Mutex storing_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  OfferStore store_;

  mutable Mutex mutex_;
  std::optional<PeerConfig> config_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
