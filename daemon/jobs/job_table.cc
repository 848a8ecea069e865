#include "daemon/jobs/job_table.h"

#include <fmt/format.h>

#include <utility>

#include "daemon/link/network_terms.h"
#include "daemon/telemetry/log.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

std::string OutputsFor(const Signature& signature, Party party) {
  std::vector<std::string> names;
  for (const OutputPort& port : signature.outputs) {
    if (Includes(port.audience, party)) names.push_back(port.is_shared ? "a share of " + port.name : port.name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::shared_ptr<Job> StoredJob(JobStore& store, const JobKey& key) {
  std::optional<JobRecord> record = store.Find(key);
  if (!record) return nullptr;
  if (!HasEnded(record->state)) {
    record->state = JobState::kFailed;
    record->error = SystemError("the job ended, and its outcome could not be written to the state folder");
  }
  return std::make_shared<Job>(*std::move(record));
}

JobTable::JobTable(std::string peer, JobPolicy policy, const Shared& shared, Pools& pools, Offers& offers,
                   PeerMetrics& metrics)
    : peer_(std::move(peer)),
      store_(shared.store),
      vault_(shared.vault),
      circuits_(shared.circuits),
      pools_(pools),
      offers_(offers),
      memory_(shared.memory),
      audit_(shared.audit),
      metrics_(metrics),
      policy_(std::move(policy)) {
  // So that the first of each shows as a rise.
  for (const JobState state : {JobState::kSucceeded, JobState::kFailed, JobState::kCancelled}) {
    metrics_.Jobs(kAuto, StateName(state));
    for (const Backend* protocol : Backends()) metrics_.Jobs(protocol->name(), StateName(state));
  }
  for (std::size_t code = 0; code < kCodeCount; ++code) metrics_.JobErrors(CodeName(static_cast<Code>(code)));
}

void JobTable::SetPolicy(JobPolicy policy) {
  const std::lock_guard lock(mutex_);
  policy_ = std::move(policy);
  for (auto& [id, entry] : entries_) {
    if (entry.ended() || entry.running()) continue;
    if (const std::optional<Error> refusal =
            RefusalOf(entry.record.client, entry.record.program, entry.submission->method.security))
      Abort(entry, *refusal);
  }
  AnswerAllSoon();
}

std::shared_ptr<Job> JobTable::Submit(Submission submission) {
  CheckName("the job id", submission.id);
  wire::Terms terms = TermsOf(submission);
  const Digest request_hash = HashRequest(peer_, submission, terms, vault_.hash_key());

  const std::lock_guard lock(mutex_);
  try {
    if (std::shared_ptr<Job> earlier = FindRepeated(submission, request_hash)) return earlier;
    CheckRoomFor(submission);
  } catch (const Error& error) {
    audit_.PostRefusal(
        {.client = submission.client, .peer = peer_, .job = submission.id, .program = submission.program->digest()},
        error);
    throw;
  }
  for (Load* load : {&load_, &client_loads_[submission.client]}) {
    ++load->jobs;
    load->input_bytes += BytesOf(*submission.inputs);
  }
  return Admit(std::move(submission), std::move(terms), {.request_hash = request_hash}, "");
}

// Another client's request is never compared, or it could test guesses of the inputs.
std::shared_ptr<Job> JobTable::FindRepeated(const Submission& submission, const Digest& request_hash) {
  const std::string& id = submission.id;
  std::shared_ptr<Job> earlier = FindLocked(id);
  if (!earlier) {
    if (!store_.SpentState({peer_, id})) return nullptr;
    throw Error(Code::kIdInUse, "a job with id {} has already run, and its record is gone; use a new id", id);
  }
  const JobRecord record = earlier->view().record;
  const bool own = record.client == submission.client;
  if (!record.started && HasEnded(record.state) && (own || !record.offer.empty())) return nullptr;
  if (!own) throw Error(Code::kIdInUse, "job {} is another client's; use a new id", id);
  if (!record.offer.empty()) throw Error(Code::kIdInUse, "offer {} has already answered job {}", record.offer, id);
  if (record.request_hash == request_hash) return earlier;
  throw Error(Code::kIdInUse, "job {} already exists with other terms or inputs; {}", id,
              record.started ? "use a new id" : "it is still waiting, so cancel it first");
}

std::shared_ptr<Job> JobTable::Admit(Submission submission, wire::Terms terms, JobRecord record,
                                     const std::string& answers) {
  SetNetwork(policy_.network, terms);

  record.key = {peer_, submission.id};
  record.program = submission.program->digest();
  record.party = submission.signature.parties.at(IndexOf(submission.party));
  record.protocol = submission.method.protocol;
  record.security = SecurityName(submission.method.security);
  record.created = Now();
  record.client = submission.client;
  record.own_outputs = OutputsFor(submission.signature, submission.party);
  record.peer_outputs = OutputsFor(submission.signature, Other(submission.party));
  Entry& entry = entries_[record.key.id] = {.record = record,
                                            .job = std::make_shared<Job>(record),
                                            .nonce = ToHex(Random<std::array<std::uint8_t, 8>>()),
                                            .submission = std::make_shared<const Submission>(std::move(submission)),
                                            .terms = std::move(terms),
                                            .answers = answers};
  metrics_.waiting_jobs.Increment();
  // If this write fails, so will the one that must succeed before the job starts.
  store_.Put(record, {}, [](const std::optional<Error>& /*failure*/) {});
  SetTimers(entry);
  Announce(entry);
  TryToAgree(entry);
  return entry.job;
}

std::shared_ptr<Job> JobTable::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return FindLocked(id);
}

void JobTable::Cancel(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (Entry* entry = Unended(id)) Abort(*entry, Error(Code::kCancelled, "the job was cancelled"));
}

void JobTable::Close(const Error& reason) {
  const std::lock_guard lock(mutex_);
  closed_ = reason;
  for (auto& [id, entry] : entries_) {
    if (!entry.ended() && !entry.running()) Abort(entry, reason);
  }
}

void JobTable::Drain(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return on_lanes_ == 0; });
  lock.unlock();
  pools_.FinishChecks();
  lock.lock();
  for (auto& [id, entry] : entries_) {
    if (entry.running()) Abort(entry, closed_.value());
  }
  changed_.wait(lock, [&] { return entries_.empty(); });
}

bool JobTable::Start(const Execution& execution, Writer::Done recorded) {
  const std::lock_guard lock(mutex_);
  Entry* entry = Unended(execution.order().job_id());
  if (entry == nullptr || entry->running() || entry->execution.get() != &execution) return false;
  StopWaiting(*entry);
  announced_.erase(entry->record.key.id);  // Whichever it is: no offer may run the id again.
  ++on_lanes_;
  metrics_.running_jobs.Increment();
  entry->record.started = Now();
  entry->record.peer_may_have_output = execution.Learns(Other(entry->submission->party));
  SetState(*entry, JobState::kRunning);
  store_.Put(entry->record, {}, std::move(recorded));
  return true;
}

void JobTable::Finish(const Execution& execution, Outcome outcome) {
  const std::lock_guard lock(mutex_);
  End(entries_.at(execution.order().job_id()), std::move(outcome));
}

void JobTable::Leave() {
  const std::lock_guard lock(mutex_);
  --on_lanes_;
  changed_.notify_all();
}

JobTable::Entry* JobTable::Unended(const std::string& id) {
  const auto found = entries_.find(id);
  return found == entries_.end() || found->second.ended() ? nullptr : &found->second;
}

std::shared_ptr<Job> JobTable::FindLocked(const std::string& id) {
  const auto found = entries_.find(id);
  return found != entries_.end() ? found->second.job : StoredJob(store_, {peer_, id});
}

std::optional<Error> JobTable::RefusalOf(const std::string& client, const std::string& program,
                                         std::optional<Security> security) const {
  if (!policy_.submitters.contains(client)) return Refused("client {} may no longer submit to {}", client, peer_);
  if (!policy_.Approves(program)) return Refused("the program {} is not among peers.{}.programs", program, peer_);
  if (!security || *security >= policy_.min_security) return std::nullopt;
  return Refused("peers.{0}.min_security is {1}, and the job asks only for {2}; both sides must give --security {1}",
                 peer_, SecurityName(policy_.min_security), SecurityName(*security));
}

// A client on TCP gets half of the room, so that one which floods leaves some for the others.
void JobTable::CheckRoomFor(const Submission& submission) {
  if (closed_) throw Error(*closed_);
  if (const auto refusal = RefusalOf(submission.client, submission.program->digest(), submission.method.security))
    throw Error(*refusal);
  const auto check = [&](const Load& load, std::uint64_t parts, std::string_view whose, std::string_view share) {
    if (load.jobs >= DivideRoundingUp(policy_.waiting_jobs, parts))
      throw LimitPassed("{} jobs{} are already waiting for {} ({}limits.waiting_jobs)", load.jobs, whose, peer_, share);
    if (load.input_bytes + BytesOf(*submission.inputs) > policy_.waiting_inputs / parts) {
      throw LimitPassed("the inputs of the jobs{} that wait for {} would pass {} ({}limits.waiting_inputs)", whose,
                        peer_, FormatSize(policy_.waiting_inputs / parts), share);
    }
  };
  check(load_, 1, "", "");
  if (submission.client != kLocalClient) check(client_loads_[submission.client], 2, " of this client's", "half of ");
}

void JobTable::SetTimers(Entry& entry) {
  const auto after = [&](Milliseconds delay, std::function<void(Entry&)> act) {
    entry.timers.push_back(
        clerk_.At(Clock::now() + delay, [this, id = entry.record.key.id, nonce = entry.nonce, act = std::move(act)] {
          const std::lock_guard lock(mutex_);
          Entry* current = Unended(id);
          if (current != nullptr && current->nonce == nonce) act(*current);
        }));
  };
  after(entry.submission->timeout, [this](Entry& late) {
    if (!late.running()) Abort(late, WhyItDidNotStart(late));
  });
  if (const std::optional<Milliseconds> deadline = entry.submission->deadline) {
    after(*deadline, [this, limit = *deadline](Entry& late) {
      // A peer can make any deadline pass, by sending slowly.
      Abort(late,
            Error(Code::kDeadlineExceeded, "the job did not end within its deadline of {}", FormatDuration(limit)),
            EndedBy::kPeerOrLink);
    });
  }
}

Error JobTable::WhyItDidNotStart(const Entry& entry) const {
  const std::string waited = FormatDuration(entry.submission->timeout);
  if (entry.planning != 0)
    return {Code::kQueueTimeout, "both sides submitted the job, and its circuits were not ready within {}", waited};
  if (entry.record.state == JobState::kQueued) {
    return {Code::kQueueTimeout, "both sides submitted the job, and no lane or memory came free within {}", waited};
  }
  if (!session_)
    return {Code::kPeerTimeout, "the link to {} is down after {} of waiting; `duet status` says why", peer_, waited};
  const std::vector<std::string> others = AwaitedIds();
  return {Code::kPeerTimeout,
          "{} did not submit job {} within {}{}",
          peer_,
          entry.record.key.id,
          waited,
          others.empty() ? ", and has no offer free for this program's digest and the other party"
                         : fmt::format("; it is waiting for us to submit {}", fmt::join(others, ", "))};
}

void JobTable::SetState(Entry& entry, JobState state) {
  entry.record.state = state;
  entry.job->Publish(entry.record);
  changed_.notify_all();
}

void JobTable::StopWaiting(const Entry& entry) {
  if (entry.is_answer()) {
    StopAnswering(entry.record.offer);
  } else {
    for (Load* load : {&load_, &client_loads_.at(entry.record.client)}) {
      --load->jobs;
      load->input_bytes -= BytesOf(*entry.submission->inputs);
    }
  }
  metrics_.waiting_jobs.Decrement();
  // The peer's matching job starts or ends with ours, so no later submission may agree with it.
  const auto announced = announced_.find(entry.record.key.id);
  if (announced != announced_.end() && announced->second.message.submission() == entry.peers_nonce)
    announced_.erase(announced);
}

void JobTable::Abort(Entry& entry, const Error& reason, EndedBy by) {
  if (entry.running()) {
    entry.execution->Stop(reason, by);
  } else {
    End(entry, {.error = reason});
  }
}

void JobTable::End(Entry& entry, Outcome outcome) {
  if (entry.running()) {
    metrics_.running_jobs.Decrement();
  } else {
    StopWaiting(entry);
  }
  if (outcome.error) AnnounceEnd(entry, outcome.error->code());
  for (const Clerk::Ticket& timer : entry.timers) clerk_.Cancel(timer);
  entry.submission.reset();
  entry.execution.reset();
  entry.planning = 0;
  const bool cheated = outcome.error && outcome.error->code() == Code::kCheating;
  Record(entry, std::move(outcome));
  if (cheated) StopOffersAfterCheating();
}

// Callers hear of the end only once it is written.
void JobTable::Record(Entry& entry, Outcome outcome) {
  JobRecord& record = entry.record;
  record.state = JobState::kSucceeded;
  if (outcome.error)
    record.state = outcome.error->code() == Code::kCancelled ? JobState::kCancelled : JobState::kFailed;
  record.ended = Now();
  record.error = outcome.error;
  record.peer_may_have_output = outcome.peer_may_have_output;
  record.stats = outcome.stats;
  store_.Put(record, std::move(outcome.sealed),
             [this, &entry, outputs = outcome.outputs](const std::optional<Error>& failure) {
               const std::lock_guard lock(mutex_);
               if (failure)
                 LogPeer(Severity::kError, peer_, "job {} could not be recorded: {}", entry.record.key.id,
                         failure->what());
               if (failure && outputs) {
                 Record(entry, {SystemError("the result could not be stored: {}", failure->what()),
                                entry.record.peer_may_have_output, entry.record.stats});
               } else {
                 Publish(entry, outputs);
               }
             });
}

void JobTable::Publish(Entry& entry, std::shared_ptr<const Outputs> outputs) {
  const auto node = entries_.extract(entry.record.key.id);
  const JobRecord& record = entry.record;
  metrics_.Jobs(record.protocol, StateName(record.state)).Increment();
  if (record.error) metrics_.JobErrors(CodeName(record.error->code())).Increment();
  metrics_.and_gates.Increment(static_cast<double>(record.stats.and_gates));
  if (record.started) metrics_.job_duration.Observe(record.stats.seconds);
  entry.job->Publish(record, std::move(outputs));
  if (record.error) {
    const std::string_view code = CodeName(record.error->code());
    WriteLog(Severity::kWarning, fmt::format("job {} ended with {}: {}", record.key.id, code, record.error->what()),
             {peer_, record.key.id, code});
  } else {
    WriteLog(Severity::kInfo, fmt::format("job {} succeeded in {:.4f} s", record.key.id, record.stats.seconds),
             {peer_, record.key.id});
  }
  if (announced_.contains(record.key.id)) AnswerAllSoon();  // It came while this one waited for the disk.
  changed_.notify_all();
}

}  // namespace duet
