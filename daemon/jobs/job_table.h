// The unfinished jobs with one peer. job_table.cc has their life cycle, agreement.cc what is said to the peer about
// them, inquiries.cc what is asked about their ends, and answering.cc those that standing offers make. Thread-safe.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/jobs/clerk.h"
#include "daemon/jobs/execution.h"
#include "daemon/jobs/offers.h"
#include "daemon/link/link.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/telemetry/log.h"

namespace duet {

struct JobPolicy {
  Security min_security;
  Network network;
  std::uint64_t waiting_jobs;
  std::uint64_t waiting_inputs;
  std::uint64_t offer_inputs;
  std::optional<std::set<std::string>> programs;
  std::set<std::string> submitters;  // The clients that may submit to the peer.

  bool Approves(const std::string& digest) const { return !programs || programs->contains(digest); }
};

struct ReadyLink {
  std::size_t lanes;
  bool leads;
  std::vector<std::string> awaited_ids;
};

class JobTable final : public LinkHandler, private ExecutionOwner {
 public:
  // What the tables of all peers share.
  struct Shared {
    JobStore& store;
    const Vault& vault;
    CircuitCache& circuits;
    Budget& memory;
    AuditLog& audit;
  };
  JobTable(std::string peer, JobPolicy policy, const Shared& shared, Pools& pools, Offers& offers,
           PeerMetrics& metrics);

  // Fails the waiting jobs that the new policy would refuse.
  void SetPolicy(JobPolicy policy);

  // Returns the job that the same request made before, if there is one that started or has not ended.
  std::shared_ptr<Job> Submit(Submission submission);
  // Unfinished or stored; null if there is none.
  std::shared_ptr<Job> Find(const std::string& id);
  void Cancel(const std::string& id);
  // Nothing if the job has not started there. Throws LinkLost if the peer does not answer soon.
  std::optional<JobState> AskPeerAbout(const std::string& id);

  // The offer answers the peer's jobs that are already waiting, too. Those that one which it replaces took up go on.
  OfferStatus PutOffer(Offer offer, const ClientConfig& client);
  std::vector<OfferStatus> ListOffers(const ClientConfig& client) const;
  // Fails its jobs that have not started.
  void DeleteOffer(const std::string& id, const ClientConfig& client);

  // Refuses new jobs, and fails those that have not started.
  void Close(const Error& reason);
  // After Close: lets running jobs go on until `deadline`, fails the rest, and returns when all are recorded.
  void Drain(Clock::time_point deadline);

  // Nothing unless jobs can run now.
  std::optional<ReadyLink> ready_link() const;

  void OnUp(std::shared_ptr<Session> session) override;
  void OnMessage(const wire::Control& message) override;
  void OnDown(const std::string& reason) override;

 private:
  struct Entry {
    JobRecord record;
    std::shared_ptr<Job> job;
    std::string nonce;
    std::shared_ptr<const Submission> submission;  // Null once the job has ended and waits only for the disk.
    wire::Terms terms;
    std::string answers;                   // The peer's submission for which an offer made it. It ends with that one.
    std::string peers_nonce;               // Of the submission that it agreed with.
    std::uint64_t planning = 0;            // Numbers the plan that is being made for that agreement, if any.
    std::optional<Error> peers_end;        // Heard meanwhile. Our own plan's error, if it has one, says more.
    std::shared_ptr<Execution> execution;  // Once it is planned.
    std::vector<Clerk::Ticket> timers;

    bool ended() const { return submission == nullptr; }
    bool running() const { return !ended() && record.started; }
    bool is_answer() const { return !answers.empty(); }
  };

  struct Announced {
    wire::Announcement message;
    std::uint64_t arrival;
  };

  // Of jobs that clients submitted, and that have not started.
  struct Load {
    std::uint64_t jobs = 0;
    std::uint64_t input_bytes = 0;
  };

  struct Answers {
    std::size_t waiting = 0;
    bool deferring = false;  // Some of the peer's jobs found no room, and later ones must not overtake them.
  };

  bool Start(const Execution& execution, Writer::Done recorded) override;
  void Finish(const Execution& execution, Outcome outcome) override;
  void Leave() override;
  std::shared_ptr<Work> FindWork(const wire::JobOrder& order);

  // The rest need the mutex.
  Entry* Unended(const std::string& id);
  std::shared_ptr<Job> FindLocked(const std::string& id);
  // The job that the same request made. Throws if the id is not free for another.
  std::shared_ptr<Job> FindRepeated(const Submission& submission, const Digest& request_hash);
  std::optional<Error> RefusalOf(const std::string& client, const std::string& program,
                                 std::optional<Security> security) const;
  void CheckRoomFor(const Submission& submission);
  // `record` has what only the job's maker knows.
  std::shared_ptr<Job> Admit(Submission submission, wire::Terms terms, JobRecord record, const std::string& answers);
  void SetTimers(Entry& entry);
  Error WhyItDidNotStart(const Entry& entry) const;
  void SetState(Entry& entry, JobState state);
  void StopWaiting(const Entry& entry);
  // Ends a job, by way of its lane if it is running.
  void Abort(Entry& entry, const Error& reason, EndedBy by = EndedBy::kThisSide);
  void End(Entry& entry, Outcome outcome);
  void Record(Entry& entry, Outcome outcome);
  void Publish(Entry& entry, std::shared_ptr<const Outputs> outputs);

  // A few of the ids that the peer has submitted and this side has not.
  std::vector<std::string> AwaitedIds() const;
  void Announce(const Entry& entry);
  void AnnounceEnd(const Entry& entry, Code code);
  void TryToAgree(Entry& entry);
  void StartPlanning(Entry& entry, Agreed agreed);
  void FinishPlanning(Entry& entry, std::shared_ptr<Execution> execution);
  void WaitAgain(Entry& entry);
  void Hear(const wire::Announcement& announcement);
  void Hear(const wire::Ending& ending);
  void Hear(const wire::Spent& spent);

  // Of a job that has started. An end shows only once it is on the disk.
  std::optional<JobState> StartedState(const std::string& id);
  void Hear(const wire::Inquiry& inquiry);
  void Hear(const wire::InquiryAnswer& answer);

  // For an announcement that has no entry. It may erase the announcement.
  void Answer(const wire::Announcement& announcement);
  // For all such, oldest first, on the clerk's thread. It does not need the mutex.
  void AnswerAllSoon();
  void StopOffersAfterCheating();
  void StopAnswering(const std::string& offer);
  void Refuse(const wire::Announcement& announcement, const std::string& offer, const Error& reason);
  void Hear(const wire::Refusal& refusal);

  const std::string peer_;
  JobStore& store_;
  const Vault& vault_;
  CircuitCache& circuits_;
  Pools& pools_;
  Offers& offers_;
  Budget& memory_;
  AuditLog& audit_;
  PeerMetrics& metrics_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  JobPolicy policy_;
  std::map<std::string, Entry> entries_;
  Load load_;
  std::map<std::string, Load> client_loads_;
  std::map<std::string, Answers> answers_;  // By offer.
  std::size_t on_lanes_ = 0;
  std::uint64_t plans_begun_ = 0;
  std::optional<Error> closed_;
  std::shared_ptr<Session> session_;
  std::unique_ptr<Scheduler> scheduler_;
  std::map<std::string, Announced> announced_;  // The peer's unstarted jobs, under ids that have not started here.
  std::uint64_t announcements_ = 0;
  LogThrottle refusal_log_;
  std::map<std::uint64_t, std::optional<std::string>> inquiries_;  // Ours that are open, with their answers.
  std::uint64_t inquiries_made_ = 0;

  std::atomic<std::size_t> backlog_bytes_ = 0;
  std::atomic<bool> answering_all_ = false;
  Clerk clerk_;        // Takes the peer's messages off the control thread, and keeps the timers.
  Clerk planners_{3};  // One more than may compile large circuits at once.
};

// A job that is no longer in any table, from its record.
std::shared_ptr<Job> StoredJob(JobStore& store, const JobKey& key);

}  // namespace duet
