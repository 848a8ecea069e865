#include "tests/fuzz/broken_peer.h"

#include <cstring>
#include <thread>

#include "daemon/link/session_keys.h"
#include "daemon/pools/targets.h"
#include "daemon/scheduler/scheduler.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

constexpr std::uint64_t kMostUnitsRefilled = 16;
// The node moves on by one when it closes a lane.
constexpr std::uint64_t kGenerationStep = 2;
// How long to wait for an order that may never come, and for one that should.
constexpr Milliseconds kMomentForOrder(10);
constexpr std::chrono::seconds kWaitForDueOrder(20);

void SendFramed(Lane& lane, const std::string& body) {
  const std::array size = {static_cast<std::uint32_t>(body.size())};
  lane.Send(AsBytes(size));
  lane.Send(AsBytes(body));
  lane.Flush();
}

// With no heartbeats, it has to notice for itself that the node has hung up.
std::unique_ptr<Lane> LaneOver(std::unique_ptr<Connection> connection, const Digest& id) {
  auto lane = std::make_unique<Lane>(id, std::make_shared<Event>());
  lane->stream().Detach(1);
  lane->stream().Attach(std::move(connection), 0);
  lane->ExpectNoResumption(kFuzzPatience);
  return lane;
}

void FinishTask(Lane& lane) {
  lane.SendEnd();
  lane.ReceiveEnd();
}

// The node refuses a new control connection until it has noticed that the last one ended.
void RetryWhile(const std::function<bool(const Error&)>& is_passing, const std::function<void()>& attempt) {
  for (const auto deadline = Clock::now() + kFuzzPatience;; std::this_thread::sleep_for(Milliseconds(1))) {
    try {
      return attempt();
    } catch (const Error& error) {
      if (!is_passing(error)) throw;
      if (Clock::now() > deadline) Fault(fmt::format("the node takes no connection: {}", error.what()));
    }
  }
}

// The name of the case that is set in the message's oneof.
std::string CaseOf(const WireMessage& message) {
  const auto* field = message.GetReflection()->GetOneofFieldDescriptor(message, message.GetDescriptor()->oneof_decl(0));
  return field != nullptr ? field->name() : "nothing";
}

}  // namespace

BrokenPeer::BrokenPeer(const std::array<Identity, 2>& keys, PeerConfig node, std::string spent_id, Milestones& tally)
    : keys_(keys),
      tls_{TlsContext(keys[0]), TlsContext(keys[1])},
      node_(std::move(node)),
      spent_id_(std::move(spent_id)),
      tally_(tally) {}

std::unique_ptr<Connection> BrokenPeer::Open(const wire::Hello& hello) {
  const auto session_key = hello.session_id().empty() ? std::nullopt : std::optional(session_key_);
  Greeted greeted = Dial(tls_.at(key_), node_, hello, {Clock::now() + kFuzzPatience, never_}, session_key);
  Require(pinned_[key_], "a connection is taken only with a pinned key");
  return std::move(greeted.connection);
}

void BrokenPeer::Connect(const wire::Hello& hello) {
  HangUp();
  std::unique_ptr<Connection> connection = Open(hello);
  session_key_ = SessionKey(*connection);
  const Digest exporter = connection->Exporter();
  control_ = LaneOver(std::move(connection), exporter);
  control_key_ = key_;
  proved_ = KeySet().set(key_);
  const std::string id(AsText(control_->id()));
  placeholders_["$connection"] = id;
  placeholders_["$fingerprint"] = node_.fingerprints.at(0);
  const wire::Identities honest = SessionKeys(id, keys_.at(key_).fingerprint(), "").Prove({keys_[0], keys_[1]});
  for (int key = 0; key < honest.proofs_size(); ++key) {
    placeholders_[fmt::format("$key{}", key)] = honest.proofs(key).public_key();
    placeholders_[fmt::format("$proof{}", key)] = honest.proofs(key).signature();
  }
  wire::Control message;
  message.mutable_chosen();
  if (leads()) control_->SendMessage(message);
  CatchUp();
}

void BrokenPeer::EnsureConnected() {
  if (!control_) RetryWhile([&](const Error& /*error*/) { return pinned_.test(key_); }, [&] { Connect(NewHello()); });
}

void BrokenPeer::HangUp() {
  control_.reset();
  lanes_ = {};
  lane_is_idle_ = lane_is_garbled_ = reconciled_ = false;
}

void BrokenPeer::Forget() {
  HangUp();
  placeholders_.clear();
  pages_.clear();
  unused_.clear();
  key_ = blocks_made_ = 0;
}

void BrokenPeer::Greet(const std::string& body) {
  wire::Hello hello;
  if (hello.ParseFromString(body) && !hello.session_id().empty()) EnsureConnected();
  FillIn(body, placeholders_, hello);
  if (hello.session_id().empty()) {
    RetryWhile([](const Error& error) { return std::strstr(error.what(), "still up") != nullptr; },
               [&] { Connect(hello); });
    return;
  }
  CloseLanes();  // So that no order comes on a lane that nobody reads.
  OpenLane(hello);
}

void BrokenPeer::CloseLanes() {
  lanes_ = {};
  wire::Control message;
  generation_ += kGenerationStep;
  for (std::size_t lane = 0; lane < kMinLanes + kOvertakingLanes; ++lane)
    message.mutable_heartbeat()->add_lanes()->set_generation(generation_);
  control_->SendMessage(message);
  CatchUp();
}

// A script that leaves out the generation or the connection's number gets new ones.
void BrokenPeer::OpenLane(wire::Hello hello) {
  if (hello.generation() == 0) hello.set_generation(generation_ += kGenerationStep);
  if (hello.connection_number() == 0) hello.set_connection_number(1);
  // The node would wait for the old connection's bytes on the new one, and nothing would wake this peer.
  if (hello.resumes_control() || hello.connection_number() > 1) throw Refused("this peer resumes nothing");
  std::unique_ptr<Connection> connection = Open(hello);
  Require(hello.session_id() == AsText(control_->id()), "a lane is taken only for its own connection");
  Require(proved_[key_], "a lane is taken only with a key that was proved on its connection");
  if (key_ != control_key_) ++tally_["lanes with another key"];
  lane_ = hello.lane() % lanes_.size();
  lanes_.at(lane_) = LaneOver(std::move(connection), LaneId(session_key_, hello.lane(), hello.generation()));
  lane_is_idle_ = true;
  lane_is_garbled_ = false;
}

// Control messages are handled in order, and announcing a spent id always gets an answer.
void BrokenPeer::CatchUp() {
  EnsureConnected();
  const std::string question = fmt::format("question {}", ++questions_);
  wire::Control message;
  message.mutable_announcement()->set_job_id(spent_id_);
  message.mutable_announcement()->set_submission(question);
  control_->SendMessage(message);
  for (const auto deadline = Clock::now() + kFuzzPatience; message.spent().submission() != question;) {
    Require(Clock::now() < deadline, "the node handles control messages");
    control_->ReceiveMessage(message, Lane::Waiting::kBusy);
    if (!message.has_announcement()) continue;
    heard_ = message.announcement();
    placeholders_["$submission"] = heard_.submission();
  }
  Require((pinned_ & proved_).any(), "a connection ends once none of its proved keys is pinned");
  if (!pinned_[control_key_]) ++tally_["messages after the first key was unpinned"];
}

wire::Control BrokenPeer::Tell(const std::string& body) {
  EnsureConnected();
  wire::Control message;
  SendFramed(*control_, FillIn(body, placeholders_, message));
  ++tally_["told " + CaseOf(message)];
  if (message.has_identities()) NoteProofs(message.identities());
  CatchUp();
  return message;
}

void BrokenPeer::NoteProofs(const wire::Identities& identities) {
  proved_ = KeySet().set(control_key_);
  for (const wire::Identities::Proof& proof : identities.proofs()) {
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      if (proof.public_key() == keys_.at(key).public_key() &&
          proof.signature() == placeholders_.at(fmt::format("$proof{}", key)))
        proved_.set(key);
    }
  }
}

void BrokenPeer::TellBytes(std::string bytes, bool last) {
  EnsureConnected();
  std::uint32_t size = 0;
  for (std::size_t at = 0; !last && at < bytes.size() && size <= kMaxFrameBytes; at += sizeof size + size) {
    bytes.resize(std::max(bytes.size(), at + sizeof size));
    std::memcpy(&size, &bytes[at], sizeof size);
    if (size <= kMaxFrameBytes) bytes.resize(std::max(bytes.size(), at + sizeof size + size));
  }
  control_->Send(AsBytes(bytes));
  control_->Flush();
  last ? HangUp() : CatchUp();
}

// A lane whose task was left unfinished stays open while the other is used.
Lane& BrokenPeer::IdleLane() {
  EnsureConnected();
  if (!lane_is_idle_) {
    wire::Hello hello = NewHello();
    hello.set_session_id(placeholders_["$connection"]);
    hello.set_lane(lane_is_garbled_ ? lane_ : (lane_ + 1) % lanes_.size());
    if (lane_is_garbled_) lanes_.at(lane_).reset();
    OpenLane(hello);
  }
  return *lanes_.at(lane_);
}

void BrokenPeer::SendOnLane(const std::string& bytes) {
  Lane& lane = lanes_.at(lane_) ? *lanes_.at(lane_) : IdleLane();
  if (std::exchange(lane_is_idle_, false)) lane_is_garbled_ = true;
  lane.Send(AsBytes(bytes));
  lane.Flush();
}

void BrokenPeer::Order(const std::string& body) {
  Lane& lane = IdleLane();
  wire::Order order;
  SendFramed(lane, FillIn(body, placeholders_, order));
  wire::Answer answer;
  lane.ReceiveMessage(answer, Lane::Waiting::kBusy);
  Perform(lane, order, answer);
}

void BrokenPeer::Answer(const std::string& body, const std::function<bool()>& job_is_due) {
  Lane& lane = IdleLane();
  const Clock::time_point start = Clock::now();
  const bool is_alone = !lanes_.at((lane_ + 1) % lanes_.size());
  std::string frame;
  while (!lane.stream().ReadFrame(frame)) {
    if (!lane.stream().connected()) throw LinkLost("the node closed the lane");
    const bool is_due = !reconciled_ || (is_alone && job_is_due());
    if (Clock::now() > start + (is_due ? kWaitForDueOrder : kMomentForOrder)) return;
    std::array entry = {lane.stream().WatchFor(true).entries[0]};
    Poll(entry, Clock::now() + kMomentForOrder);
  }
  wire::Order order;
  ParseFrame(frame, order);
  wire::Answer answer;
  SendFramed(lane, FillIn(body, placeholders_, answer));
  Perform(lane, order, answer);
}

void BrokenPeer::Perform(Lane& lane, const wire::Order& order, const wire::Answer& answer) {
  lane_is_idle_ = !answer.accepted();
  if (!answer.accepted()) return;
  ++tally_[(leads() ? "led " : "followed ") + CaseOf(order)];
  Require(reconciled_ || order.has_reconcile(), "a session's first task is a reconciliation");

  TaskId epoch{};
  if (!order.has_reconcile()) order.epoch().copy(reinterpret_cast<char*>(epoch.digest.data()), epoch.digest.size());
  const TaskId task = HashTaskId(lane.id(), epoch, order.nonce(), answer.nonce());
  if (order.has_reconcile()) Reconcile(lane, kKeyDomains.at(order.reconcile().domain()), task);
  if (order.has_refill()) Refill(lane, order.refill(), task);
  if (order.has_job()) placeholders_["$task"] = AsText(task.digest);
  if (answer.pooled()) NoteRanges(order);
}

void BrokenPeer::Reconcile(Lane& lane, KeyDomain domain, const TaskId& task) {
  for (const KeyDomain other : kKeyDomains) {
    if (other != domain && !reconciled_) CompareHoldings(lane, other);
  }
  if (!CompareHoldings(lane, domain)) {
    DomainKeys keys(domain, lane, task, leads(), OneByOne);
    if (domain == KeyDomain::kSemiHonest) semi_honest_keys_ = std::move(keys);
    epochs_[domain] = task;
    placeholders_["$epoch"] = AsText(task.digest);
  }
  pages_.clear();
  FinishTask(lane);
  lane_is_idle_ = reconciled_ = true;
}

// The script's pages count up to the first that says it is the last. If none does, an honest one follows them.
bool BrokenPeer::CompareHoldings(Lane& lane, KeyDomain domain) {
  placeholders_["$epoch"] = AsText(epochs_[domain].digest);
  wire::Holdings theirs;
  const auto receive = [&] {
    do {
      lane.ReceiveMessage(theirs, Lane::Waiting::kBusy);
    } while (theirs.more());
  };
  if (!leads()) receive();
  wire::Holdings ours;
  ours.set_epoch("$epoch");
  std::vector<std::string> pages = pages_;
  pages.push_back(ours.SerializeAsString());
  for (const std::string& page : pages) {
    SendFramed(lane, FillIn(page, placeholders_, ours));
    if (!ours.more()) break;
  }
  if (leads()) receive();
  return !ours.epoch().empty() && ours.epoch() == theirs.epoch();
}

void BrokenPeer::Refill(Lane& lane, const wire::RefillOrder& order, const TaskId& task) {
  const KindInfo& leaders = Describe(ParseKind(order.kind()));
  const KindInfo& kind = leads() ? leaders : Describe(leaders.counterpart);
  if (kind.domain != KeyDomain::kSemiHonest || order.units() > kMostUnitsRefilled) return;
  StreamIds streams(task);
  RecordingGuard guard;
  kind.generate(lane, {semi_honest_keys_.value(), leads(), guard}, streams, order.units() * kind.unit_items,
                leaders.ForRefill(DecodeGeneratorOptions(order.generator_options())));
  FinishTask(lane);
  lane_is_idle_ = true;
  const std::string block(AsText(task.digest));
  placeholders_[fmt::format("$block{}", blocks_made_++ % 2)] = block;
  for (std::uint64_t unit = 0; unit < order.units(); ++unit) unused_.emplace(block, unit);
}

void BrokenPeer::NoteRanges(const wire::Order& order) {
  for (const wire::PoolRange& range : order.ranges()) {
    ++tally_["ranges from the pools"];
    for (std::uint64_t i = 0; i < range.units(); ++i)
      Require(unused_.erase({range.block(), range.first() + i}) == 1,
              "a job gets only units that exist and are unused");
  }
}

}  // namespace duet
