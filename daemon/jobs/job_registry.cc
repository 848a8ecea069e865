#include "daemon/jobs/job_registry.h"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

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

std::shared_ptr<Job> AsOldFailure(JobRecord record) {
  const Error old = record.error.value();
  record.error = Error(old.code(), "{}; this is the old result of job {}, which does not run again, so use a new id",
                       old.what(), record.key.id);
  return std::make_shared<Job>(std::move(record));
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

JobRegistry::JobRegistry(std::string peer, JobMutex& mutex, JobStore& store, PeerMetrics& metrics, Observer& observer)
    : peer_(std::move(peer)), mutex_(mutex), store_(store), metrics_(metrics), observer_(observer) {
  // Each counter starts at zero, so that its first job shows as a rise.
  for (const JobState state : {JobState::kSucceeded, JobState::kFailed, JobState::kCancelled}) {
    metrics_.Jobs(kAuto, StateName(state));
    for (const Backend* protocol : Backends()) metrics_.Jobs(protocol->name(), StateName(state));
  }
  for (std::size_t code = 0; code < kCodeCount; ++code) metrics_.JobErrors(CodeName(static_cast<Code>(code)));
}

std::shared_ptr<Job> JobRegistry::Add(Submission submission, wire::Terms terms, JobRecord record, std::string answers) {
  record.key = {peer_, submission.id};
  record.program = submission.program->digest();
  record.party = submission.signature.parties.at(IndexOf(submission.party));
  record.protocol = submission.method.protocol;
  record.security = SecurityName(submission.method.security);
  record.created = Now();
  record.client = submission.client;
  record.own_outputs = OutputsFor(submission.signature, submission.party);
  record.peer_outputs = OutputsFor(submission.signature, Other(submission.party));
  JobEntry& entry = entries_[record.key.id] = {.record = record,
                                               .job = std::make_shared<Job>(record),
                                               .nonce = ToHex(Random<std::array<std::uint8_t, 8>>()),
                                               .submission = std::make_shared<const Submission>(std::move(submission)),
                                               .terms = std::move(terms),
                                               .answers = std::move(answers)};
  metrics_.waiting_jobs.Increment();
  // If this write fails, so will the one that must succeed before the job starts.
  store_.Put(record, {}, [](const std::optional<Error>& /*failure*/) {});
  observer_.OnAdded(entry);
  return entry.job;
}

JobEntry* JobRegistry::Unended(const std::string& id) {
  const auto found = entries_.find(id);
  return found == entries_.end() || found->second.ended() ? nullptr : &found->second;
}

std::shared_ptr<Job> JobRegistry::Find(const std::string& id) {
  const auto found = entries_.find(id);
  return found != entries_.end() ? found->second.job : StoredJob(store_, {peer_, id});
}

// Another client's request is never compared, or it could test guesses of the inputs.
std::shared_ptr<Job> JobRegistry::FindRepeated(const Submission& submission, const Digest& request_hash) {
  const std::string& id = submission.id;
  std::shared_ptr<Job> earlier = Find(id);
  if (!earlier) {
    if (!store_.SpentState({peer_, id})) return nullptr;
    throw Error(Code::kIdInUse, "a job with id {} has already run, and its record is gone; use a new id", id);
  }
  const JobRecord record = earlier->view().record;
  const bool own = record.client == submission.client;
  if (!record.started && HasEnded(record.state) && (own || !record.offer.empty())) return nullptr;
  if (!own) throw Error(Code::kIdInUse, "job {} is another client's; use a new id", id);
  if (!record.offer.empty()) throw Error(Code::kIdInUse, "offer {} has already answered job {}", record.offer, id);
  if (record.request_hash == request_hash) return record.error ? AsOldFailure(record) : earlier;
  throw Error(Code::kIdInUse, "job {} already exists with other terms or inputs; {}", id,
              record.started ? "use a new id" : "it is still waiting, so cancel it first");
}

std::optional<JobState> JobRegistry::StartedState(const std::string& id) {
  if (const auto ours = entries_.find(id); ours != entries_.end()) {
    if (!ours->second.record.started) return std::nullopt;
    return ours->second.has_stored_its_run ? JobState::kSucceeded : JobState::kRunning;
  }
  // A job that is stored as running, and has no entry, ended on a disk that could not be written.
  const std::optional<JobState> stored = store_.SpentState({peer_, id});
  return stored == JobState::kRunning ? JobState::kFailed : stored;
}

void JobRegistry::SetState(JobEntry& entry, JobState state) {
  entry.record.state = state;
  entry.job->Publish(entry.record);
  mutex_.NotifyAll();
}

void JobRegistry::Abort(JobEntry& entry, const Error& reason, EndedBy by) {
  if (entry.running()) {
    entry.negotiation.execution()->Stop(reason, by);
  } else {
    End(entry, {.error = reason});
  }
}

void JobRegistry::End(JobEntry& entry, Outcome outcome) {
  const bool ran = entry.running();
  entry.negotiation.End();
  if (ran) {
    metrics_.running_jobs.Decrement();
  } else {
    StopWaiting(entry);
  }
  entry.submission.reset();
  Record(entry, std::move(outcome));
  observer_.OnEnded(entry);
}

bool JobRegistry::Start(const Execution& execution, Writer::Done recorded) {
  const JobLock lock(mutex_);
  JobEntry* entry = Unended(execution.order().job_id());
  if (entry == nullptr || entry->running() || entry->negotiation.execution().get() != &execution) return false;
  entry->negotiation.Run();
  StopWaiting(*entry);
  ++on_lanes_;
  metrics_.running_jobs.Increment();
  entry->record.started = Now();
  entry->record.peer_may_have_output = execution.Learns(Other(entry->submission->party));
  SetState(*entry, JobState::kRunning);
  store_.Put(entry->record, {}, std::move(recorded));
  return true;
}

void JobRegistry::Finish(const Execution& execution, Outcome outcome) {
  const JobLock lock(mutex_);
  End(entries_.at(execution.order().job_id()), std::move(outcome));
}

void JobRegistry::FinishOffLane(const Execution& execution, std::function<Outcome()> complete) {
  const JobLock lock(mutex_);
  JobEntry& entry = entries_.at(execution.order().job_id());
  entry.record.ran_to_end = true;
  // The job's end is written after this, so the entry outlasts both callbacks.
  store_.Put(entry.record, {}, [this, &entry](const std::optional<Error>& failure) {
    const JobLock again(mutex_);
    entry.has_stored_its_run = !failure;
  });
  finisher_.Post([this, &entry, complete = std::move(complete)] {
    Outcome outcome = complete();
    const JobLock again(mutex_);
    End(entry, std::move(outcome));
  });
}

void JobRegistry::Leave() {
  const JobLock lock(mutex_);
  --on_lanes_;
  mutex_.NotifyAll();
}

void JobRegistry::StopWaiting(const JobEntry& entry) {
  metrics_.waiting_jobs.Decrement();
  observer_.OnStoppedWaiting(entry);
}

// Callers hear of the end only once it is written. Nothing else removes an entry, so this one outlasts the write.
void JobRegistry::Record(JobEntry& entry, Outcome outcome) {
  JobRecord& record = entry.record;
  record.state = JobState::kSucceeded;
  if (outcome.error)
    record.state = outcome.error->code() == Code::kCancelled ? JobState::kCancelled : JobState::kFailed;
  record.ended = Now();
  record.error = outcome.error;
  record.peer_may_have_output = outcome.peer_may_have_output;
  record.stats = outcome.stats;
  store_.Put(
      record, std::move(outcome.sealed),
      [this, &entry, result = outcome.result](const std::optional<Error>& failure) {
        const JobLock lock(mutex_);
        if (failure) LogPeer(Severity::kError, peer_, "job {} could not be recorded: {}", entry.id(), failure->what());
        if (failure && result) {
          Record(entry, {.error = SystemError("the result could not be stored: {}", failure->what()),
                         .peer_may_have_output = entry.record.peer_may_have_output,
                         .stats = entry.record.stats});
        } else {
          Remove(entry, result);
        }
      },
      std::move(outcome.room));
}

void JobRegistry::Remove(JobEntry& entry, std::shared_ptr<const JobResult> result) {
  const auto node = entries_.extract(entry.id());  // Keeps the entry alive to the end of this function.
  const JobRecord& record = entry.record;
  metrics_.Jobs(record.protocol, StateName(record.state)).Increment();
  if (record.error) metrics_.JobErrors(CodeName(record.error->code())).Increment();
  metrics_.and_gates.Increment(static_cast<double>(record.stats.and_gates));
  if (record.started) metrics_.job_duration.Observe(record.stats.seconds);
  entry.job->Publish(record, record.error ? nullptr : std::move(result));
  if (record.error) {
    const std::string_view code = CodeName(record.error->code());
    // A mark is no fault of the daemon's, and writing a line that a success does not would take time.
    WriteLog(IsMarked(record) ? Severity::kInfo : Severity::kWarning,
             fmt::format("job {} ended with {}: {}", entry.id(), code, record.error->what()),
             {peer_, entry.id(), code});
  } else {
    WriteLog(Severity::kInfo, fmt::format("job {} succeeded in {:.4f} s", entry.id(), record.stats.seconds),
             {peer_, entry.id()});
  }
  observer_.OnRemoved(entry.id());
  mutex_.NotifyAll();
}

}  // namespace duet
