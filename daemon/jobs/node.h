// A whole daemon but for its API: the store, the link port, and a link, pools and jobs for each peer.
// Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/config.h"
#include "daemon/jobs/peer_jobs.h"
#include "daemon/jobs/programs.h"
#include "daemon/link/listener.h"
#include "daemon/store/circuit_files.h"
#include "engine/base/mutex.h"

namespace duet {

struct PeerStatus {
  PeerConfig config;
  std::optional<ReadyLink> link;
  DownReason down_reason;
  std::optional<Timestamp> keys_created;
  bool pins_next_identity;
  std::string suspension;
};

class Node {
 public:
  explicit Node(const Config& config);
  ~Node();

  // Applies the identity, clients, peers, limits and link settings. Only the jobs of a peer that was removed end. For
  // one thread at a time.
  void Reload(const Config& config);
  // Starts nothing new, gives running jobs their grace period, and tells the peers.
  void Shutdown();

  std::string name() const;
  // Whether the configuration file differs from what is in force.
  bool HasUnloadedChanges() const;
  // Why the last reload changed nothing; empty if it worked.
  std::string reload_error() const;
  void set_reload_error(std::string error);
  // Nothing unless the disk is full.
  std::optional<Error> disk_error() const { return LackOfDisk(store_.folder()); }
  std::string fingerprint() const { return tls_.fingerprint(); }
  // The fingerprint of the key that is to replace the identity; empty if there is none.
  std::string next_fingerprint() const;
  // Throws PermissionDenied unless the client is the socket's, or is in the configuration.
  ClientConfig Client(const std::string& name) const;
  AuditLog& audit() { return audit_; }
  Programs& programs() { return programs_; }
  Metrics& metrics() { return metrics_; }
  std::vector<PeerStatus> Peers() const;
  // Returns once each peer's jobs, link and pools have answered. In a deadlock it does not.
  void AwaitSignsOfLife();

  // Throws BadInput, naming the peers that there are, if `peer` is none of them.
  void CheckPeer(const std::string& peer) const { FindPeer(peer); }
  std::shared_ptr<Job> Submit(const std::string& peer, Submission submission);
  Security MinSecurity(const std::string& peer) const { return FindPeer(peer)->jobs.min_security(); }
  TableChecker& tables() { return tables_; }

  // Throws NotFound. Holding the pools keeps them alive, even if the peer is removed.
  std::shared_ptr<Pools> PoolsOf(const std::string& peer) const;

  // The peers, and those that have left the configuration and still have offers.
  std::vector<std::string> OfferHolders() const;
  std::vector<OfferStatus> ListOffers(const std::string& peer, const ClientConfig& client) const;
  std::vector<IndexStatus> FetchedIndexesOf(const std::string& peer) const;
  OfferStatus PutOffer(const std::string& peer, Offer offer, const ClientConfig& client);
  void DeleteOffer(const std::string& peer, const std::string& id, const ClientConfig& client);

  // The next four functions look only among the jobs that the client sees, and throw NotFound. An empty peer means
  // whichever has a job with that id.
  std::shared_ptr<Job> FindJob(const JobKey& key, const ClientConfig& client);
  std::shared_ptr<Job> CancelJob(const JobKey& key, const ClientConfig& client);
  std::optional<JobState> StateAtPeer(const JobKey& key, const ClientConfig& client);
  void DeleteJob(const JobKey& key, const ClientConfig& client);

  struct JobPage {
    std::vector<JobView> jobs;
    std::int64_t next;
  };
  JobPage ListJobs(const std::string& peer, const ClientConfig& client, std::int64_t from, std::size_t count);
  std::uint64_t ResultBytes(const JobKey& key) { return job_store_.ResultBytes(key); }
  // Of a job that succeeded. It may be null if it takes more than `most_bytes`.
  std::shared_ptr<const JobResult> ResultOf(const JobView& job, std::uint64_t most_bytes);

 private:
  struct Peer {
    Peer(Node& node, const PeerConfig& peer, const Config& config, std::shared_ptr<Offers> its_offers);

    PeerMetrics metrics;
    Pools pools;
    std::shared_ptr<Offers> offers;
    PeerJobs jobs;
    Link link;
  };
  using PeerMap = std::map<std::string, std::shared_ptr<Peer>>;

  PeerMap peers() const;
  std::shared_ptr<Peer> FindPeer(const std::string& name, Code otherwise = Code::kBadInput) const;
  // Loads the peer's offers if they are not yet in memory.
  std::shared_ptr<Offers> OffersOf(const std::string& peer);
  // Null unless the peer has left the configuration and still has offers.
  std::shared_ptr<Offers> DormantOffers(const std::string& peer) const;
  std::shared_ptr<Job> FindExactly(const JobKey& key);
  void LoadIdentities(const Config& config);
  void Route(std::unique_ptr<Connection>& connection, const std::string& host);
  void ExpireJobs();
  void FollowClock();
  void MeasureDisk();
  void MeasureIndexes();
  void CountHeldRefusals();

  Store store_;
  AuditLog audit_;
  JobStore job_store_;
  Programs programs_;
  CircuitFiles circuit_files_;
  Metrics metrics_;
  TlsContext tls_;
  Budget memory_;
  CircuitCache circuits_{&circuit_files_, &memory_};
  TableChecker tables_{memory_};

  Mutex retiring_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);  // So that no gauge of a peer is set once they are retired.
  mutable Mutex mutex_;
  Config config_ ABSL_GUARDED_BY(mutex_);
  std::string reload_error_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Offers>> offers_
      ABSL_GUARDED_BY(mutex_);  // By peer, including those that have left.
  PeerMap peers_ ABSL_GUARDED_BY(mutex_);

  std::unique_ptr<Listener> listener_;
  Executor housekeeper_;
};

}  // namespace duet
