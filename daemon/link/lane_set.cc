#include "daemon/link/lane_set.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"

namespace duet {
namespace {

// A heartbeat can overtake the last bytes of the lane that it closes.
constexpr Milliseconds kWaitForLastBytes(2000);

}  // namespace

Digest LaneId(const Digest& session_key, std::size_t index, std::uint64_t generation) {
  return Hasher("duet lane id", session_key).Add(std::uint64_t{index}).Add(generation).Finish();
}

LaneSet::LaneSet(std::size_t count, const Digest& session_key, LinkConfig config, std::shared_ptr<Event> attention)
    : size_(count),
      session_key_(session_key),
      config_(std::move(config)),
      attention_(std::move(attention)),
      slots_(count) {
  const Lock lock(mutex_);
  for (std::size_t index = 0; index < count; ++index) MoveOn(index, 0);
}

std::shared_ptr<Lane> LaneSet::Open(std::size_t index) {
  Lock lock(mutex_);
  changed_.wait(lock, [&] {
    mutex_.AssumeHeld();
    return closed_ || SlotAt(index).current.lane->stream().connected();
  });
  if (closed_) return nullptr;
  Slot& slot = slots_.at(index);
  slot.opened = slot.current.lane;
  return slot.current.lane;
}

LaneSet::Current LaneSet::At(std::size_t index) {
  const Lock lock(mutex_);
  return SlotAt(index).current;
}

std::shared_ptr<Lane> LaneSet::AtGeneration(std::size_t index, std::uint64_t generation) {
  const Lock lock(mutex_);
  const Current& current = FollowPeer(index, generation).current;
  return current.generation == generation ? current.lane : nullptr;
}

void LaneSet::Report(wire::Heartbeat& heartbeat) {
  const Lock lock(mutex_);
  for (std::size_t index = 0; index < size_; ++index) {
    Slot& slot = SlotAt(index);
    Lane& lane = *slot.current.lane;
    wire::LaneState& state = *heartbeat.add_lanes();
    state.set_generation(slot.current.generation);
    state.set_sent(lane.stream().sent());
    state.set_received(lane.stream().received());
    state.set_lost_connection(lane.stream().lost_number());
    state.set_awaits_bytes(lane.awaits_bytes());
    const std::chrono::nanoseconds before = std::exchange(slot.task_cpu_time, lane.TaskCpuTime());
    state.set_computes(slot.task_cpu_time > before && !lane.holds_up_task());
    state.set_relies_on_others(lane.relies_on_others() && !lane.holds_up_task());
  }
}

void LaneSet::Hear(const wire::Heartbeat& heartbeat, Clock::duration elapsed) {
  const Lock lock(mutex_);
  bool is_any_active = false;
  std::vector<Slot*> relying;
  for (std::size_t index = 0; const wire::LaneState& peers : heartbeat.lanes()) {
    if (index == size_) throw PeerMisbehaved("the peer reports on more lanes than there are");
    Slot& slot = FollowPeer(index++, peers.generation());
    if (slot.current.generation != peers.generation()) continue;
    ResumableStream& stream = slot.current.lane->stream();
    stream.Acknowledge(peers.received());
    if (stream.connected() && peers.lost_connection() == stream.connection_number())
      stream.Disconnect("the peer lost the connection");
    is_any_active |= CheckProgress(slot, peers, elapsed);
    if (peers.relies_on_others()) relying.push_back(&slot);
  }
  if (!is_any_active) return;
  for (Slot* const slot : relying) slot->stalled = {};
}

bool LaneSet::CheckProgress(Slot& slot, const wire::LaneState& peers, Clock::duration elapsed) const {
  Lane& lane = *slot.current.lane;
  ResumableStream& stream = lane.stream();
  const std::uint64_t moved = stream.sent() + stream.received() + peers.received();
  if (std::exchange(slot.moved, moved) != moved || peers.computes()) {
    slot.stalled = slot.cut_off = slot.silent = {};
    return true;
  }
  if (!lane.in_task()) stream.FreeSpareMemory();

  const bool is_owed_bytes = lane.awaits_bytes() && peers.sent() > stream.received();
  if (is_owed_bytes && stream.connected()) slot.silent += elapsed;
  if (slot.silent > config_.peer_timeout) {
    slot.silent = {};
    stream.Disconnect("the connection went silent");
  }
  if (!lane.holds_up_task()) return false;
  // Bytes that one side has sent and the other awaits are held up by the network.
  const bool is_network =
      !stream.connected() || is_owed_bytes || (peers.awaits_bytes() && stream.sent() > peers.received());
  Clock::duration& waited = is_network ? slot.cut_off : slot.stalled;
  const Milliseconds limit = is_network ? config_.resume_timeout : config_.stall_timeout;
  waited += elapsed;
  if (waited >= limit) lane.Interrupt(fmt::format("the task made no progress for {}", FormatDuration(limit)));
  return is_network;
}

std::vector<ResumableStream::Watch> LaneSet::CatchUp() {
  const Lock lock(mutex_);
  changed_.notify_all();  // A lane may have got its first connection.
  std::vector<ResumableStream::Watch> watches;
  for (const Slot& slot : slots_) {
    ResumableStream& stream = slot.current.lane->stream();
    if (stream.catching_up()) stream.Flush();
    if (stream.catching_up()) watches.push_back(stream.WatchFor(false));
  }
  return watches;
}

void LaneSet::Disconnect(const std::string& reason) {
  const Lock lock(mutex_);
  for (const Slot& slot : slots_) slot.current.lane->stream().Disconnect(reason);
}

bool LaneSet::IsAtRest() {
  const Lock lock(mutex_);
  for (std::size_t index = 0; index < size_; ++index) {
    if (!SlotAt(index).current.lane->IsAtRest()) return false;
  }
  return true;
}

void LaneSet::Close() {
  const Lock lock(mutex_);
  closed_ = true;
  for (const Slot& slot : slots_) {
    slot.current.lane->Interrupt();
    if (const std::shared_ptr<Lane> opened = slot.opened.lock()) opened->Interrupt();
  }
  changed_.notify_all();
}

LaneSet::Slot& LaneSet::SlotAt(std::size_t index) {
  Slot& slot = slots_.at(index);
  if (slot.current.lane->interrupted()) MoveOn(index, slot.current.generation + 1);
  return slot;
}

void LaneSet::MoveOn(std::size_t index, std::uint64_t generation) {
  if (closed_) return;
  Slot& slot = slots_.at(index);
  slot = {.current = {std::make_shared<Lane>(LaneId(session_key_, index, generation), attention_), generation},
          .opened = slot.opened};
  attention_->Set();
}

LaneSet::Slot& LaneSet::FollowPeer(std::size_t index, std::uint64_t generation) {
  Slot& slot = SlotAt(index);
  if (generation > slot.current.generation) {
    slot.current.lane->ExpectNoResumption(kWaitForLastBytes);
    MoveOn(index, generation);
  }
  return slot;
}

}  // namespace duet
