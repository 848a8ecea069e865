#include "daemon/scheduler/follower.h"

namespace duet {
namespace {

void CheckKeyDomain(KeyDomain needed, const Epoch& epoch) {
  if (epoch.keys.domain() != needed)
    throw PeerMisbehaved("the peer ordered {} work under {} keys", KeyDomainName(needed),
                         KeyDomainName(epoch.keys.domain()));
}

}  // namespace

Scheduler::AcceptedTask Follower::Request::TaskUnder(SharedEpoch epoch) {
  GeneratorCache::Entry named = epoch ? epoch->generators->Take(order.generator_state()) : GeneratorCache::Entry{};
  answer.set_has_generator_state(!named.id.empty());
  return MakeAcceptedTask(lane, std::move(epoch), order, answer, std::move(named));
}

void Follower::Request::Accept() {
  answer.set_accepted(true);
  lane.SendMessage(answer);
}

void Follower::ServeTask(Lane& lane) {
  Request request{lane};
  const wire::Order& order = request.order;
  lane.ReceiveMessage(request.order, Lane::Waiting::kIdle);
  const Lane::InTask in_task(lane);
  if (order.task_case() == wire::Order::TASK_NOT_SET) throw PeerMisbehaved("the peer ordered an unknown task");
  if (!order.has_reconcile() && !ready()) throw PeerMisbehaved("the peer ordered a task before the keys were agreed");

  request.answer.set_nonce(NewNonce());
  if (order.has_reconcile()) {
    FollowReconciliation(request);
  } else if (order.has_block()) {
    FollowJobBlock(request);
  } else if (order.has_seat()) {
    FollowSeat(request);
  } else if (const SharedEpoch epoch = FindEpoch(order); !epoch) {
    pools().keyring(KeyDomain::kSemiHonest).TellEnded(order.epoch());
  } else if (order.has_job()) {
    FollowJob(request, epoch);
  } else {
    FollowRefill(request, epoch);
  }
  if (!request.answer.accepted()) lane.SendMessage(request.answer);
}

SharedEpoch Follower::FindEpoch(const wire::Order& order) {
  for (const KeyDomain domain : kKeyDomains) {
    if (SharedEpoch epoch = pools().keyring(domain).epoch(); epoch && epoch->wire_id() == order.epoch()) return epoch;
  }
  return nullptr;
}

// Only the first of a session may keep an epoch. Later ones come among running tasks, and mean that the leader has
// none.
void Follower::FollowReconciliation(Request& request) {
  if (request.order.reconcile().domain() >= kKeyDomains.size())
    throw PeerMisbehaved("the peer ordered keys of an unknown kind");
  const KeyDomain domain = kKeyDomains.at(request.order.reconcile().domain());
  Keyring& keyring = pools().keyring(domain);
  const Lock lock(reconciliation_mutex_);
  if (const SharedEpoch epoch = keyring.epoch(); epoch && ready()) keyring.End(epoch->wire_id(), EpochEnd::kPeer);
  if (ready() && Clock::now() < keyring.not_before()) return;
  request.Accept();
  RunReconciliation(request.lane, request.TaskUnder(nullptr).id, domain);
}

void Follower::FollowJob(Request& request, const SharedEpoch& epoch) {
  const std::shared_ptr<Work> work = environment().find_work(request.order.job());
  Reservation memory(environment().memory);
  request.answer.set_lacks_memory(work && !memory.GrowLeavingRoom(work->memory()));
  if (!work || request.answer.lacks_memory()) return;
  CheckKeyDomain(work->cost().domain, *epoch);
  BlockInventory& inventory = pools().inventory(work->cost().domain);
  PoolReservation reservation(inventory, pools().peer(),
                              inventory.Claim(epoch->id, work->cost().demands, request.order));
  if (!work->Start()) {
    reservation.GiveBack();
    return;
  }
  request.answer.set_pooled(!reservation.empty());
  RunJob(request.lane, request.TaskUnder(epoch), *work, reservation,
         [&](const RunningJob& /*job*/) { request.Accept(); });
}

void Follower::FollowJobBlock(Request& request) {
  const wire::BlockOrder& order = request.order.block();
  const RunningJobs running = running_jobs();
  const auto job = running.find(order.job_task_id());
  const JobBlockRef ref{order.demand(), order.block()};
  if (job == running.end()) return;
  const PrefetchQueue::Answer answer = [&] {
    const Lane::RelyingOnOthers relying(request.lane);
    return job->second.prefetch->Start(ref);
  }();
  request.answer.set_lacks_memory(answer == PrefetchQueue::Answer::kLacksMemory);
  if (answer != PrefetchQueue::Answer::kStarted) return;
  // A block that fails needs no clearing up here: the leader has the job make it, and the job then drops its place.
  const AcceptedTask task = request.TaskUnder(job->second.epoch);
  request.Accept();
  RunJobBlock(request.lane, task, *job->second.prefetch, ref);
}

void Follower::FollowSeat(Request& request) {
  const wire::SeatOrder& order = request.order.seat();
  const RunningJobs running = running_jobs();
  const auto job = running.find(order.job_task_id());
  if (job == running.end()) return;
  JobLanes* const lanes = job->second.shard_lanes.get();
  if (lanes == nullptr || !lanes->Sit(order.seat(), request.lane))
    throw PeerMisbehaved("the peer gave a job a lane that it has no seat for");
  // The job may use the lane from now on, so the lane stays even if it breaks.
  try {
    request.Accept();
  } catch (const LinkLost&) {
    request.lane.Interrupt();
  }
  RunSeat(request.lane, *lanes, order.seat());
}

void Follower::FollowRefill(Request& request, const SharedEpoch& epoch) {
  const wire::RefillOrder& order = request.order.refill();
  const KindInfo* leaders = FindKind(order.kind());
  if (leaders == nullptr || order.units() == 0 || order.units() > leaders->Units(leaders->pool_block_items)) {
    throw PeerMisbehaved("the peer ordered a refill of an unknown kind or an impossible size");
  }
  CheckKeyDomain(leaders->domain, *epoch);
  const std::optional<GeneratorOptions> options =
      AcceptRefillOptions(order.generator_options(), leaders->domain, pools().targets().own_preferences);
  if (!options) return;
  Reservation memory(environment().memory);
  SharedBlock block;
  try {
    const Demand demand{.kind = leaders->counterpart,
                        .items = order.units() * leaders->unit_items,
                        .options = leaders->ForRefill(*options)};
    memory.Require(demand.MemoryInRefill(), "a refill");
    block = pools().Reserve(epoch->id, leaders->counterpart, order.units());
  } catch (const NoRoomYet&) {
    request.answer.set_lacks_memory(true);
  } catch (const Error& error) {
    pools().NoteRefill(error.what());
  }
  if (block)
    RunRefill(request.lane, request.TaskUnder(epoch), block, leaders->ForRefill(*options), [&] { request.Accept(); });
}

}  // namespace duet
