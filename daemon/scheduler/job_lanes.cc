#include "daemon/scheduler/job_lanes.h"

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

// An order takes a round trip. A lane that has not answered by then may have no connection.
constexpr std::chrono::seconds kWaitForSeats(1);
// How soon the shards stop after their job's own lane has been broken.
constexpr Milliseconds kLookAtOwnLane(20);

}  // namespace

void JobLanes::Expect(std::size_t seats) {
  const Lock lock(mutex_);
  awaited_ = seats;
}

void JobLanes::GiveUpSeat() {
  const Lock lock(mutex_);
  --awaited_;
  changed_.notify_one();
}

bool JobLanes::Sit(std::size_t seat, Lane& lane) {
  const Lock lock(mutex_);
  if (seat >= seats_.size() || seats_.at(seat).lane != nullptr) return false;
  seats_.at(seat).lane = &lane;
  if (leads_) --awaited_;
  changed_.notify_one();
  return true;
}

void JobLanes::Serve(std::size_t seat) {
  Lock lock(mutex_);
  Seat& own_seat = seats_.at(seat);
  Lane& lane = *own_seat.lane;
  const Lane::RelyingOnOthers relying(lane);
  lane.TakeTraffic();
  for (;;) {
    own_seat.has_work.wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return own_seat.shard != nullptr || ending_ || seat >= staying_;
    });
    if (own_seat.shard == nullptr) break;
    const std::function<void(std::size_t)>& shard = *std::exchange(own_seat.shard, nullptr);
    lock.Release();
    std::exception_ptr failure;
    try {
      shard(seat);
      lane.Flush();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.Retake();
    if (!failure_) failure_ = std::move(failure);
    if (--running_ == 0 || failure_) changed_.notify_one();
  }
  if (ending_ == Ending::kFailed) throw LinkLost("the lane's job has failed");
}

std::size_t JobLanes::SeatsTaken() const { return std::ranges::find(seats_, nullptr, &Seat::lane) - seats_.begin(); }

std::size_t JobLanes::AwaitSeats() {
  Lock lock(mutex_);
  changed_.wait_for(lock, kWaitForSeats, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return awaited_ == 0; });
  return SeatsTaken();
}

std::span<Channel* const> JobLanes::Agree() {
  if (agreed_) return *agreed_;
  wire::SeatsTaken message;
  if (leads_) {
    own_.Flush();
    message.set_seats(AwaitSeats());
    own_.SendMessage(message);
  } else {
    own_.ReceiveMessage(message, Lane::Waiting::kBusy);
  }
  const Lock lock(mutex_);
  if (message.seats() > SeatsTaken()) throw PeerMisbehaved("the peer named lanes that its job was never given");
  staying_ = message.seats();
  for (Seat& seat : std::span(seats_).subspan(staying_)) seat.has_work.notify_one();
  std::vector<Channel*>& lanes = agreed_.emplace();
  for (const Seat& seat : std::span(seats_).first(message.seats())) lanes.push_back(seat.lane);
  return lanes;
}

void JobLanes::Run(std::size_t count, const std::function<void(std::size_t)>& shard) {
  own_.Flush();
  const Lane::RelyingOnOthers relying(own_);
  Lock lock(mutex_);
  running_ = count;
  for (Seat& seat : std::span(seats_).first(count)) {
    seat.shard = &shard;
    seat.has_work.notify_one();
  }
  for (; running_ > 0; changed_.wait_for(lock, kLookAtOwnLane)) {
    if (!failure_ && !own_.interrupted()) continue;
    own_.InterruptAfterCheck();
    for (const Seat& seat : std::span(seats_).first(count)) seat.lane->Interrupt();
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

Traffic JobLanes::TakeTraffic() {
  const Lock lock(mutex_);
  Traffic all;
  for (Channel* const lane : agreed_.value_or(std::vector<Channel*>())) {
    const Traffic each = lane->TakeTraffic();
    all.bytes_sent += each.bytes_sent;
    all.bytes_received += each.bytes_received;
    all.flights = std::max(all.flights, each.flights);
  }
  return all;
}

void JobLanes::End(Ending ending) {
  const Lock lock(mutex_);
  ending_ = ending;
  for (Seat& seat : seats_) seat.has_work.notify_one();
}

}  // namespace duet
