#include "daemon/scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "daemon/pools/reconciliation.h"
#include "daemon/scheduler/parallel.h"
#include "daemon/system/cores.h"
#include "daemon/telemetry/log.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

constexpr std::size_t kTaskNonceSize = sizeof(Block);

// Runs `keep` at the point where this side may rely on a task's result.
void EndTask(Lane& lane, bool leads, const std::function<void()>& keep) {
  if (!leads) keep();
  lane.SendEnd();
  lane.ReceiveEnd();
  if (leads) keep();
}

}  // namespace

TaskId HashTaskId(const Digest& lane_id, const TaskId& epoch, std::string_view leaders_nonce,
                  std::string_view followers_nonce) {
  return {Hasher("duet task").Add(lane_id).Add(epoch.digest).Add(leaders_nonce).Add(followers_nonce).Finish()};
}

void Scheduler::StartLanes() {
  pools().OnUp(environment_.session, [this] { Wake(); });
  for (std::size_t index = 0; index < environment_.session->all_lanes(); ++index) {
    threads_.emplace_back([this, index] { RunLane(index); });
  }
}

void Scheduler::JoinLanes() {
  environment_.session->Close("the daemon is stopping");
  pacer_.Stop();
  for (std::thread& thread : threads_) thread.join();
  pools().OnDown();
}

void Scheduler::RunLane(std::size_t index) {
  while (const std::shared_ptr<Lane> lane = environment_.session->OpenLane(index)) {
    try {
      for (;;) ServeTask(*lane);
    } catch (const std::exception& exception) {
      lane->Interrupt();
      const Error error = AsError(exception);
      if (error.code() == Code::kPeerMisbehaved)
        environment_.session->Close(fmt::format("protocol error: {}", error.what()));
      LogPeer(Severity::kDebug, environment_.peer, "lane {} closed: {}", index, error.what());
    }
  }
}

Scheduler::RunningJobs Scheduler::running_jobs() const {
  const Lock lock(mutex_);
  return running_jobs_;
}

// A small machine has more lanes than cores by default, so only a larger number of lanes says how many to use.
std::size_t Scheduler::cores() const {
  const std::size_t lanes = environment_.session->lane_count();
  return lanes > kLeastDefaultLanes ? lanes : std::min<std::size_t>(lanes, UsableCores());
}

std::string Scheduler::NewNonce() {
  std::string nonce(kTaskNonceSize, '\0');
  FillRandom(AsMutableBytes(nonce));
  return nonce;
}

Scheduler::AcceptedTask Scheduler::MakeAcceptedTask(const Lane& lane, SharedEpoch epoch, const wire::Order& order,
                                                    const wire::Answer& answer, GeneratorCache::Entry named) {
  return {HashTaskId(lane.id(), epoch ? epoch->id : TaskId{}, order.nonce(), answer.nonce()), std::move(epoch),
          answer.has_generator_state() ? std::move(named.state) : std::make_shared<GeneratorState>()};
}

void Scheduler::RunReconciliation(Lane& lane, const TaskId& task, KeyDomain domain) {
  Session& session = *environment_.session;
  try {
    for (const KeyDomain other : kKeyDomains) {
      if (other != domain && !ready()) Reconcile(pools(), other, session, lane);
    }
    if (const std::optional<OtChecks> checks = Reconcile(pools(), domain, session, lane)) {
      pools().keyring(domain).Begin(
          {task, session.own_fingerprint(), session.peer_fingerprint(), Now(),
           DomainKeys(domain, lane, task, session.leads(), UpToThreads(cores()).for_each, *checks)});
      environment_.metrics.base_ots.Increment(static_cast<double>(2 * kBaseOts * KeySetsOf(domain)));
    }
    EndTask(lane, session.leads(), [&] { session.NoteReady(); });
  } catch (const std::exception& exception) {
    // One side may have keys or blocks that the other lacks.
    session.Close(fmt::format("the keys and pools could not be agreed: {}", exception.what()));
    throw;
  }
}

void Scheduler::RunJobBlock(Lane& lane, const AcceptedTask& task, PrefetchQueue& prefetch, JobBlockRef ref) {
  const Demand& demand = prefetch.demands().at(ref.demand);
  StreamIds streams(task.id);
  lane.TakeTraffic();
  TaskGuard guard(*task.epoch->monitor);
  Correlations block =
      Describe(demand.kind)
          .generate(lane, TaskKeysOf(task, guard), streams, demand.ItemsInBlock(ref.block), demand.ResolvedOptions());
  const Traffic traffic = lane.TakeTraffic();
  EndTask(lane, environment_.session->leads(), [&] {
    task.KeepGenerators();
    prefetch.Deliver(ref, std::move(block), traffic);
  });
}

// Each side's end of task says that it has stored the block.
void Scheduler::RunRefill(Lane& lane, const AcceptedTask& task, const SharedBlock& block, GeneratorOptions options,
                          const std::function<void()>& begin) {
  BlockInventory& inventory = pools().inventory(task.epoch->keys.domain());
  try {
    begin();
    const BlockFile& file = inventory.Name(block, task.id);
    TaskGuard guard(*task.epoch->monitor);
    StreamIds streams(task.id);
    PacedChannel channel(lane, pacer_, pools().targets().bits_per_second);
    // Jobs wait for a refill's checks, and keys are lost if one stalls.
    RunAt(task.epoch->keys.domain() == KeyDomain::kSemiHonest ? pacer_.priority() : Priority::kLow, [&] {
      file.Write(
          [&](std::size_t count) {
            return Describe(block->record.kind).generate(channel, TaskKeysOf(task, guard), streams, count, options);
          },
          [&] { channel.GiveWay(); });
    });
    inventory.Record(task.epoch->id, block);
    EndTask(lane, environment_.session->leads(), [&] { task.KeepGenerators(); });
  } catch (const std::exception& exception) {
    inventory.Abandon(block);
    if (AsError(exception).code() == Code::kSystem) pools().NoteRefill(exception.what());
    throw;
  }
  inventory.Count(block);
  pools().NoteRefill("");
}

void Scheduler::RunSeat(Lane& lane, JobLanes& job, std::size_t seat) const {
  job.Serve(seat);
  EndTask(lane, environment_.session->leads(), [] {});
}

void Scheduler::RunJob(Lane& lane, const AcceptedTask& task, Work& work, PoolReservation& reservation,
                       const std::function<void(const RunningJob&)>& begin) {
  const Session& session = *environment_.session;
  const std::string key(AsText(task.id.digest));
  const bool is_short = !work.is_long();
  if (is_short) pacer_.BeginShortJob();
  RunningJob job{.epoch = task.epoch};
  const auto leave = [&](JobLanes::Ending ending) {
    if (is_short) pacer_.EndShortJob();
    if (job.prefetch) job.prefetch->Close();
    if (job.shard_lanes) job.shard_lanes->End(ending);
    const Lock lock(mutex_);
    running_jobs_.erase(key);
  };
  work.Occupy(lane);
  try {
    // The leader orders no more blocks than it has cores for.
    job.prefetch = std::make_shared<PrefetchQueue>(ShortfallOf(work.cost().demands, reservation), environment_.memory,
                                                   session.leads() ? cores() : session.lane_count());
    if (!is_short) job.shard_lanes = std::make_shared<JobLanes>(lane, session.leads());
    {
      const Lock lock(mutex_);
      running_jobs_.emplace(key, job);
    }
    begin(job);
    TaskGuard guard(*task.epoch->monitor);
    const TaskKeys task_keys = TaskKeysOf(task, guard);
    JobSupply supply(work.cost().demands, {reservation, *job.prefetch, task_keys}, lane, task.id, environment_.metrics,
                     {.on_room = [this] { Wake(); },
                      .on_used_up =
                          [&] {
                            if (!task_keys.leads) task.KeepGenerators();
                          }});
    lane.TakeTraffic();
    work.Run({.lane = lane,
              .task = task.id,
              .supply = supply,
              .threads = UpToThreads(cores()),
              .shard_lanes = job.shard_lanes.get()});
    if (task_keys.leads) task.KeepGenerators();
    for (const Demand& demand : work.cost().demands) pools().NoteUse(demand.kind);
  } catch (const std::exception& exception) {
    leave(JobLanes::Ending::kFailed);
    lane.Interrupt();
    // A cheater that is caught on another lane may hang up on this one.
    const std::optional<Error> loss = task.epoch->monitor->loss();
    work.Fail(loss && loss->code() == Code::kCheating ? *loss : AsError(exception));
    throw;
  }
  leave(JobLanes::Ending::kSucceeded);
}

}  // namespace duet
