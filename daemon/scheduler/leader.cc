#include "daemon/scheduler/leader.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/scope_exit.h"

namespace duet {
namespace {

// How soon a job is tried again after "later", or when another peer's jobs held the memory.
constexpr Milliseconds kRetryPause(25);
// Each try checks the job's pool blocks anew, so the pause is at least this many times as long as that took.
constexpr int kPausePerCheck = 10;
constexpr Milliseconds kKeysRetryPause(250);
// A block lasts a second or a few, so refills take about a tenth of the link from long jobs.
constexpr std::chrono::seconds kRestBesideLongJobs(10);
// A job overtakes only those that are at least this many times its size.
constexpr double kOvertakingFactor = 4;
constexpr double kAnySize = std::numeric_limits<double>::infinity();

bool IsForMemory(QueueReason reason) {
  return reason == QueueReason::kOwnMemory || reason == QueueReason::kPeersMemory;
}

}  // namespace

Leader::~Leader() {
  {
    const Lock lock(queue_mutex_);
    stopping_ = true;
  }
  environment().session->Close("the daemon is stopping");
  changed_.notify_all();
  JoinLanes();
}

void Leader::Enqueue(std::weak_ptr<Work> work) {
  {
    const Lock lock(queue_mutex_);
    if (queue_.size() >= 2 * kMaxWaitingJobs)
      queue_.remove_if([](const Queued& queued) { return queued.work.expired(); });
    queue_.push_back({std::move(work)});
  }
  changed_.notify_one();
}

void Leader::Wake() {
  const Lock lock(queue_mutex_);
  changed_.notify_all();
}

void Leader::ServeTask(Lane& lane) {
  const Task task = AwaitTask();
  const Lane::InTask in_task(lane);
  const ScopeExit release([&, bulk = IsBulk(task)] {
    const Lock lock(queue_mutex_);
    const auto* job = std::get_if<JobTask>(&task);
    const bool is_long_job = job != nullptr && job->work->is_long();
    if (job != nullptr) --job_lanes_;
    if (is_long_job) long_job_sizes_.erase(long_job_sizes_.find(job->work->size()));
    if (TakesSpareLane(task)) --spare_lanes_taken_;
    if (bulk) --bulk_lanes_;
    if (std::holds_alternative<SeatTask>(task)) --shard_lanes_taken_;
    if (std::holds_alternative<RefillTask>(task)) refills_rest_until_ = Clock::now() + kRestBesideLongJobs;
    if (bulk || TakesSpareLane(task)) changed_.notify_one();
  });
  std::visit([&](const auto& chosen) { Lead(lane, chosen); }, task);
}

void Leader::CountAsRunning(const Task& task) {
  if (IsBulk(task)) ++bulk_lanes_;
  if (TakesSpareLane(task)) ++spare_lanes_taken_;
  if (const auto* job = std::get_if<JobTask>(&task)) {
    ++job_lanes_;
    if (job->work->is_long() && long_job_sizes_.empty()) refills_rest_until_ = Clock::now() + kRestBesideLongJobs;
    if (job->work->is_long()) long_job_sizes_.insert(job->work->size());
  }
  if (!queue_.empty() || !seats_.empty() || IsBulk(task) || TakesSpareLane(task)) changed_.notify_one();
}

Leader::Task Leader::AwaitTask() {
  Lock lock(queue_mutex_);
  while (!stopping_) {
    const Clock::time_point now = Clock::now();
    if (std::optional<Task> task = PickTask()) {
      CountAsRunning(*task);
      return std::move(*task);
    }
    Clock::time_point for_refills = planner_.not_before();
    if (!long_job_sizes_.empty()) for_refills = std::max(for_refills, refills_rest_until_);
    if (for_refills <= now) for_refills = kNever;
    changed_.wait_until(lock, std::min(for_refills, queue_.empty() && !awaits_keys_ ? kNever : now + kRetryPause));
  }
  throw LinkLost("the session has ended");
}

SharedEpoch Leader::EpochOf(KeyDomain domain) {
  return reconciling_.contains(domain) ? nullptr : pools().keyring(domain).epoch();
}

// Semi-honest keys are always made, and others once a job or a pool needs them. Jobs under other keys go on while a
// failed check puts off the semi-honest ones.
std::optional<Leader::Task> Leader::PickTask() {
  awaits_keys_ = false;
  if (!ready()) return PickReconciliation(KeyDomain::kSemiHonest);
  if (!seats_.empty()) {
    SeatTask seat = std::move(seats_.front());
    seats_.pop_front();
    return seat;
  }
  if (!EpochOf(KeyDomain::kSemiHonest)) {
    if (std::optional<Task> keys = PickReconciliation(KeyDomain::kSemiHonest)) return keys;
  }
  const bool may_be_bulk = bulk_lanes_ + 1 < environment().session->lane_count();
  if (std::optional<Task> job = PickJob(may_be_bulk)) return job;
  if (!may_be_bulk) {
    // With the fewest lanes, a job makes its own blocks.
    const bool has_spare = spare_lanes_taken_ < kOvertakingLanes && environment().session->lane_count() > kMinLanes;
    return has_spare ? PickJobBlock(true) : std::nullopt;
  }
  if (std::optional<Task> block = PickJobBlock(false)) return block;
  for (const KeyDomain domain : kKeyDomains) {
    if (EpochOf(domain) || !pools().targets().Wants(domain)) continue;
    if (std::optional<Task> keys = PickReconciliation(domain)) return keys;
  }
  return PickRefill();
}

std::optional<Leader::Task> Leader::PickReconciliation(KeyDomain domain) {
  if (const Clock::time_point not_before = std::max(keys_not_before_[domain], pools().keyring(domain).not_before());
      ready() && Clock::now() < not_before) {
    awaits_keys_ |= not_before != kNever;
    return std::nullopt;
  }
  return reconciling_.insert(domain).second ? std::optional(ReconciliationTask{domain}) : std::nullopt;
}

std::optional<Leader::Task> Leader::PickJob(bool may_be_bulk) {
  if (environment().session->pause()) return std::nullopt;
  const Clock::time_point now = Clock::now();
  double largest_to_pass = kAnySize;
  for (const Queued& ordered : ordered_) largest_to_pass = std::min(largest_to_pass, LargestToPass(ordered));
  for (auto queued = queue_.begin(); queued != queue_.end();) {
    JobTask task{.work = queued->work.lock(), .memory = Reservation(environment().memory), .place = queued};
    if (!task.work) {
      queued = queue_.erase(queued);
      continue;
    }
    Work& work = *task.work;
    const bool is_long = work.is_long();
    task.epoch = EpochOf(work.cost().domain);
    task.overtakes = is_long && !may_be_bulk;
    if (!task.epoch) {
      SetReason(*queued, work, QueueReason::kKeys);
      if (std::optional<Task> keys = PickReconciliation(work.cost().domain)) return keys;
    } else if (task.overtakes && !MayOvertake(work)) {
      SetReason(*queued, work, QueueReason::kLane);
    } else if (queued->not_before <= now) {
      if ((!is_long || work.size() <= largest_to_pass) && task.memory.GrowLeavingRoom(work.memory())) {
        ordered_.splice(ordered_.end(), queue_, queued);
        return task;
      }
      SetReason(*queued, work, QueueReason::kOwnMemory);
    }
    largest_to_pass = std::min(largest_to_pass, LargestToPass(*queued));
    ++queued;
  }
  return std::nullopt;
}

double Leader::LargestToPass(const Queued& queued) {
  const std::shared_ptr<Work> work = IsForMemory(queued.reason) ? queued.work.lock() : nullptr;
  return work && work->is_long() ? work->size() / kOvertakingFactor : kAnySize;
}

bool Leader::MayOvertake(const Work& work) const {
  return spare_lanes_taken_ < kOvertakingLanes && !long_job_sizes_.empty() &&
         work.size() * kOvertakingFactor <= *long_job_sizes_.begin();
}

void Leader::SetReason(Queued& queued, Work& work, QueueReason reason) const {
  if (std::exchange(queued.reason, reason) == reason) return;
  work.NoteQueueReason(reason);
  if (IsForMemory(reason))
    reason = reason == QueueReason::kOwnMemory ? QueueReason::kPeersMemory : QueueReason::kOwnMemory;
  wire::Control message;
  message.mutable_queued_job()->set_job_id(work.order().job_id());
  message.mutable_queued_job()->set_reason(static_cast<std::uint32_t>(reason));
  environment().session->Send(message);
}

bool Leader::DoesAJobLackMemory() const {
  return std::ranges::any_of(queue_, IsForMemory, &Queued::reason) ||
         std::ranges::any_of(ordered_, IsForMemory, &Queued::reason);
}

std::optional<Leader::Task> Leader::PickJobBlock(bool on_spare_lane) {
  if (job_lanes_ == 0) return std::nullopt;
  const bool is_memory_spare = !long_job_sizes_.empty() && !DoesAJobLackMemory();
  const auto reach = is_memory_spare ? PrefetchQueue::Reach::kSpareMemory : PrefetchQueue::Reach::kOwnMemory;
  for (const auto& [id, job] : running_jobs()) {
    if (on_spare_lane && std::ranges::any_of(job.prefetch->demands(), &Demand::IsBoundByCores)) continue;
    if (const std::optional<JobBlockRef> ref = job.prefetch->StartNext(reach))
      return JobBlockTask{.job_task = id, .job = job, .ref = *ref, .is_on_spare_lane = on_spare_lane};
  }
  return std::nullopt;
}

// While a job runs, refills get one lane, and leave it the rest of the link and the other lanes. Beside long jobs they
// also rest between blocks. None starts while a job waits for memory, unless that job waits for a long one anyway.
std::optional<Leader::Task> Leader::PickRefill() {
  if (long_job_sizes_.empty() ? DoesAJobLackMemory() : Clock::now() < refills_rest_until_) return std::nullopt;
  const std::size_t lanes = job_lanes_ > 0 ? 1 : environment().session->lane_count() - 1;
  PoolTargets targets = pools().targets();
  for (const KindInfo& kind : Kinds()) {
    if (!EpochOf(kind.domain)) targets.marks[kind.kind] = {};
  }
  const std::optional<Refill> refill = planner_.Next(targets, pools().levels(), lanes);
  const SharedEpoch epoch = refill ? EpochOf(Describe(refill->kind).domain) : nullptr;
  if (!epoch) return std::nullopt;
  try {
    Reservation memory(environment().memory);
    memory.Require(refill->AsDemand().MemoryInRefill(), "a refill");
    if (SharedBlock block = pools().Reserve(epoch->id, refill->kind, refill->units)) {
      return RefillTask{.refill = *refill, .memory = std::move(memory), .block = std::move(block), .epoch = epoch};
    }
  } catch (const NoRoomYet&) {
    planner_.Failed();
  } catch (const Error& error) {
    pools().NoteRefill(error.what());
    planner_.Failed();
  }
  return std::nullopt;
}

bool Leader::TakesSpareLane(const Task& task) {
  if (const auto* job = std::get_if<JobTask>(&task)) return job->overtakes;
  const auto* block = std::get_if<JobBlockTask>(&task);
  return block != nullptr && block->is_on_spare_lane;
}

bool Leader::IsBulk(const Task& task) {
  if (TakesSpareLane(task)) return false;
  const auto* job = std::get_if<JobTask>(&task);
  return job != nullptr ? job->work->is_long()
                        : std::holds_alternative<JobBlockTask>(task) || std::holds_alternative<RefillTask>(task);
}

std::optional<Scheduler::AcceptedTask> Leader::SendOrder(Lane& lane, const SharedEpoch& epoch,
                                                         const std::vector<Demand>& to_make, wire::Order order,
                                                         wire::Answer& answer) {
  order.set_nonce(NewNonce());
  if (epoch) order.set_epoch(std::string(epoch->wire_id()));
  GeneratorCache::Entry named = epoch ? epoch->generators->TakeBestFor(to_make) : GeneratorCache::Entry{};
  order.set_generator_state(named.id);
  lane.SendMessage(order);
  lane.ReceiveMessage(answer, Lane::Waiting::kBusy);
  if (answer.accepted()) return MakeAcceptedTask(lane, epoch, order, answer, std::move(named));
  if (epoch) epoch->generators->Keep(std::move(named));
  return std::nullopt;
}

void Leader::Lead(Lane& lane, const ReconciliationTask& task) {
  const ScopeExit finish([&] {
    const Lock lock(queue_mutex_);
    reconciling_.erase(task.domain);
    if (!pools().keyring(task.domain).epoch()) keys_not_before_[task.domain] = Clock::now() + kKeysRetryPause;
    changed_.notify_all();
  });
  wire::Order order;
  order.mutable_reconcile()->set_domain(static_cast<std::uint32_t>(task.domain));
  wire::Answer answer;
  const std::optional<AcceptedTask> accepted = SendOrder(lane, nullptr, {}, std::move(order), answer);
  if (!accepted && !ready()) throw PeerMisbehaved("the peer refused to agree on keys");
  if (accepted) RunReconciliation(lane, accepted->id, task.domain);
}

void Leader::Lead(Lane& lane, const JobTask& task) {
  std::optional<AcceptedTask> accepted;
  Clock::duration pause = kRetryPause;
  // If the lane broke after the follower accepted, its job has failed, and it will say so.
  const ScopeExit requeue([&] {
    if (accepted) return;
    const Lock lock(queue_mutex_);
    task.place->not_before = Clock::now() + pause;
    queue_.splice(queue_.begin(), ordered_, task.place);
    changed_.notify_one();
  });
  const Clock::time_point start = Clock::now();
  BlockInventory& inventory = pools().inventory(task.epoch->keys.domain());
  PoolReservation reservation(inventory, pools().peer(), inventory.Pick(task.epoch->id, task.work->cost().demands));
  pause = std::max(pause, kPausePerCheck * (Clock::now() - start));

  if (lane.interrupted()) reservation.GiveBack();  // The order below will not leave.
  wire::Order order;
  *order.mutable_job() = task.work->order();
  reservation.AddTo(order);
  wire::Answer answer;
  accepted = SendOrder(lane, task.epoch, ShortfallOf(task.work->cost().demands, reservation), std::move(order), answer);
  if (const Lock lock(queue_mutex_); accepted) {
    ordered_.erase(task.place);
  } else {
    SetReason(*task.place, *task.work, answer.lacks_memory() ? QueueReason::kPeersMemory : QueueReason::kLane);
  }
  if (!accepted || !answer.pooled()) reservation.GiveBack();
  if (!accepted) return;
  if (!task.work->Start()) throw LinkLost("the job ended as the peer started it");
  RunJob(lane, *accepted, *task.work, reservation, [&](const RunningJob& job) {
    if (task.work->is_long()) BeginLongJob(accepted->id, *task.work, job);
  });
}

// One core is left to making the job's correlations.
void Leader::BeginLongJob(const TaskId& task, const Work& work, const RunningJob& job) {
  const ShardsWanted& shards = work.cost().shards;
  const Lock lock(queue_mutex_);
  const std::size_t seats = std::min(std::max(shards.for_round_trips, std::min(shards.for_cores, cores() - 1)),
                                     ShardLanesFor(environment().session->lane_count()) - shard_lanes_taken_);
  if (seats > 1) {
    job.shard_lanes->Expect(seats);
    shard_lanes_taken_ += seats;
    for (std::size_t seat = 0; seat < seats; ++seat)
      seats_.push_back({.job_task = std::string(AsText(task.digest)), .job = job.shard_lanes, .seat = seat});
  }
  changed_.notify_all();  // Also for the job's blocks, or to refill what it took.
}

void Leader::Lead(Lane& lane, const SeatTask& task) {
  bool is_seated = false;
  const ScopeExit give_up([&] {
    if (!is_seated) task.job->GiveUpSeat();
  });
  wire::Order order;
  order.mutable_seat()->set_job_task_id(task.job_task);
  order.mutable_seat()->set_seat(task.seat);
  wire::Answer answer;
  is_seated = SendOrder(lane, nullptr, {}, std::move(order), answer) && task.job->Sit(task.seat, lane);
  if (is_seated) RunSeat(lane, *task.job, task.seat);
}

void Leader::Lead(Lane& lane, const JobBlockTask& task) {
  bool delivered = false;
  wire::Answer answer;
  const ScopeExit abandon([&] {
    if (delivered) return;
    answer.lacks_memory() ? task.job.prefetch->Withdraw(task.ref) : task.job.prefetch->Abandon(task.ref);
  });
  wire::Order order;
  wire::BlockOrder& block = *order.mutable_block();
  block.set_job_task_id(task.job_task);
  block.set_demand(task.ref.demand);
  block.set_block(task.ref.block);
  const std::optional<AcceptedTask> accepted =
      SendOrder(lane, task.job.epoch, {task.job.prefetch->demands().at(task.ref.demand)}, std::move(order), answer);
  if (!accepted) return;
  RunJobBlock(lane, *accepted, *task.job.prefetch, task.ref);
  delivered = true;
}

void Leader::Lead(Lane& lane, const RefillTask& task) {
  bool stored = false;
  const ScopeExit give_up([&] {
    if (stored) return;
    const Lock lock(queue_mutex_);
    pools().inventory(task.epoch->keys.domain()).Abandon(task.block);
    planner_.Failed();
  });
  wire::Order order;
  order.mutable_refill()->set_kind(std::string(Describe(task.refill.kind).name));
  order.mutable_refill()->set_units(task.refill.units);
  order.mutable_refill()->set_generator_options(EncodeGeneratorOptions(task.refill.options));
  wire::Answer answer;
  const Clock::time_point start = Clock::now();
  const std::optional<AcceptedTask> accepted =
      SendOrder(lane, task.epoch, {task.refill.AsDemand()}, std::move(order), answer);
  const Clock::duration round_trip = Clock::now() - start;
  if (!accepted) {
    if (!answer.lacks_memory() && pools().keyring(task.epoch->keys.domain()).epoch() == task.epoch)
      pools().NoteRefill("the peer refused a block; its log says why");
    return;
  }
  RunRefill(lane, *accepted, task.block, task.refill.options, [] {});
  stored = true;
  const Lock lock(queue_mutex_);
  planner_.Succeeded(task.refill, round_trip, Clock::now() - start);
}

}  // namespace duet
