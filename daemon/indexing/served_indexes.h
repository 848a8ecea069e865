// The owner's side of the link for its indexes: it sends the pieces that the peer asks for, and knows which indexes the
// peer holds. Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "daemon/indexing/index_description.h"
#include "daemon/link/session.h"

namespace duet {

struct OwnIndex {
  wire::Index description;
  BuiltIndex built;
};
using OwnIndexes = std::vector<std::shared_ptr<const OwnIndex>>;

class ServedIndexes {
 public:
  // An index is served for as long as an offer or a job holds it.
  void Add(const std::shared_ptr<const OwnIndex>& index);

  // With null, the link is down, and whatever waits for the peer is dropped.
  void SetSession(std::shared_ptr<Session> session);
  // Throws PeerMisbehaved.
  void Hear(const wire::Control& message);

  // Whether it has held them all in this session. If not, `changed` is called once it holds one more, unless `job` has
  // gone. That must not wait or call this object.
  bool PeerHolds(std::span<const wire::Index> indexes, std::weak_ptr<const void> job, std::function<void()> changed);

  // Tells the peer of the indexes that a program's offer is about to have, and waits while it fetches them.
  void SendAhead(const std::string& program, const OwnIndexes& indexes);
  void TellOfDeletion(const std::string& program);

 private:
  struct Served {
    std::weak_ptr<const OwnIndex> index;
    // In this session. It stays true, since the peer may drop an index once its jobs have taken what they need.
    std::optional<bool> is_held;
    Clock::time_point last_asked;
    std::vector<std::pair<std::weak_ptr<const void>, std::function<void()>>> waiting;
  };

  void SendPieces(const wire::IndexRequest& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Session> session_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Served> served_ ABSL_GUARDED_BY(mutex_);  // By digest.
};

}  // namespace duet
