// A peer that holds the right keys and sends whatever it is given to a real node. It has no threads, and waits only for
// what the node owes it, so a long silence is a fault. Every call throws LinkLost or Refused if the node hangs up.
#pragma once

#include <array>
#include <bitset>
#include <set>

#include "daemon/link/lane.h"
#include "engine/correlations/kinds.h"
#include "tests/fuzz/link_script.h"

namespace duet {

inline constexpr std::chrono::seconds kFuzzPatience(120);

// Some of the broken peer's two keys.
using KeySet = std::bitset<2>;

class BrokenPeer {
 public:
  // It leads with the first key, and follows with the second. The node has run a job with the id `spent_id`.
  BrokenPeer(const std::array<Identity, 2>& keys, PeerConfig node, std::string spent_id, Milestones& tally);

  // It keeps these up to date: "$connection", "$epoch", "$task", "$block0" and "$block1"; "$key0" and "$key1", with
  // their "$proof0" and "$proof1"; and the node's "$fingerprint" and "$submission".
  Placeholders& placeholders() { return placeholders_; }
  // The node's latest.
  const wire::Announcement& heard() const { return heard_; }
  // On the connection that is up, or else on the next one.
  bool leads() const { return (control_ ? control_key_ : key_) == 0; }

  // For new connections, lanes included.
  void UseKey(std::size_t key) { key_ = key; }
  void NotePins(KeySet pinned) { pinned_ = pinned; }

  void Greet(const std::string& body);
  // Returns the message as it was sent, once it has been handled.
  wire::Control Tell(const std::string& body);
  // Unless the bytes are the `last`, zeros complete a frame that they leave open.
  void TellBytes(std::string bytes, bool last);
  void Order(const std::string& body);
  // Does nothing unless an order comes. It waits for more than a moment only while a job is due.
  void Answer(const std::string& body, const std::function<bool()>& job_is_due);
  void Hold(const std::string& body) { pages_.push_back(body); }
  void SendOnLane(const std::string& bytes);

  // Connects if need be, and returns once the node has handled every control message so far.
  void CatchUp();
  void HangUp();
  // Hangs up, and keeps nothing but its keys.
  void Forget();

 private:
  std::unique_ptr<Connection> Open(const wire::Hello& hello);
  void Connect(const wire::Hello& hello);
  void EnsureConnected();
  void NoteProofs(const wire::Identities& identities);
  void CloseLanes();
  void OpenLane(wire::Hello hello);
  Lane& IdleLane();
  // Sees reconciliations and small refills through, and leaves other tasks unfinished.
  void Perform(Lane& lane, const wire::Order& order, const wire::Answer& answer);
  void Reconcile(Lane& lane, KeyDomain domain, const TaskId& task);
  // Returns whether the node keeps its keys.
  bool CompareHoldings(Lane& lane, KeyDomain domain);
  void Refill(Lane& lane, const wire::RefillOrder& order, const TaskId& task);
  void NoteRanges(const wire::Order& order);

  const std::array<Identity, 2> keys_;
  const std::array<TlsContext, 2> tls_;
  const PeerConfig node_;
  const std::string spent_id_;
  const Event never_;
  Milestones& tally_;
  Placeholders placeholders_;
  wire::Announcement heard_;
  std::uint64_t questions_ = 0;

  std::size_t key_ = 0;
  std::size_t control_key_ = 0;
  KeySet pinned_ = KeySet().set();
  KeySet proved_;

  std::unique_ptr<Lane> control_;
  Digest session_key_{};
  std::array<std::unique_ptr<Lane>, kMinLanes> lanes_;
  std::size_t lane_ = 0;
  std::uint64_t generation_ = 0;
  bool lane_is_idle_ = false;
  bool lane_is_garbled_ = false;  // By bytes outside a task, which may have begun one that holds up others.
  bool reconciled_ = false;

  std::map<KeyDomain, TaskId> epochs_;
  std::optional<DomainKeys> semi_honest_keys_;
  std::vector<std::string> pages_;
  std::size_t blocks_made_ = 0;
  std::set<std::pair<std::string, std::uint64_t>> unused_;  // The units of those blocks.
};

}  // namespace duet
