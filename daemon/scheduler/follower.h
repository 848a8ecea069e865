// The side that takes orders. It checks each against its own records and limits, and answers "later" to the rest.
#pragma once

#include "daemon/scheduler/scheduler.h"
#include "engine/base/mutex.h"

namespace duet {

class Follower final : public Scheduler {
 public:
  explicit Follower(Environment environment) : Scheduler(std::move(environment)) {}
  ~Follower() override { JoinLanes(); }

  // The leader's queue is the only one.
  void Enqueue(std::weak_ptr<Work> /*work*/) override {}

 private:
  // One order, and the answer to it.
  struct Request {
    Lane& lane;
    wire::Order order;
    wire::Answer answer;

    // Call this before Accept, whose answer says whether this side had the generators' state that the order names.
    AcceptedTask TaskUnder(SharedEpoch epoch);
    void Accept();
  };

  void ServeTask(Lane& lane) override;

  // Null if the order names none that is live.
  SharedEpoch FindEpoch(const wire::Order& order);

  // Each of these returns without having accepted if the order is not taken.
  void FollowReconciliation(Request& request);
  void FollowJob(Request& request, const SharedEpoch& epoch);
  void FollowJobBlock(Request& request);
  void FollowSeat(Request& request);
  void FollowRefill(Request& request, const SharedEpoch& epoch);

  Mutex reconciliation_mutex_;  // Lets one reconciliation run at a time.
};

}  // namespace duet
