// A leader that holds the right key, and says whatever a test makes it say to a real follower.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/nodes.h"
#include "tests/support/two_parties.h"

namespace duet {

class ScriptedLeader : public TwoNodes, private LinkHandler {
 protected:
  void Connect() {
    PeerOf(1).network.generators.ot = source_;
    Start(1);
    link_ = std::make_unique<Link>(tls_, PeerOf(0), configs_[0].link, metrics_, static_cast<LinkHandler&>(*this));
    ASSERT_TRUE(Eventually([&] { return session() != nullptr; }));
    lane_ = session()->OpenLane(0);
  }

  void ConnectWithKeys() {
    Connect();
    MakeKeys();
  }

  // Before Connect.
  void TurnChecksOffOnBothSides() {
    PeerOf(1).pools.checked_ot = false;
    PeerOf(1).network.checks = checks_ = OtChecks::kOff;
  }

  static wire::Order ReconcileOrder(KeyDomain domain) {
    wire::Order order;
    order.mutable_reconcile()->set_domain(static_cast<std::uint32_t>(domain));
    return order;
  }

  // Says that this side has no keys, up to where the base OTs begin. Later orders are under the new ones.
  void AskForKeys(KeyDomain domain) {
    epoch_ = {};
    ASSERT_TRUE(Eventually([&] { return Order(ReconcileOrder(domain)); }));
    for (std::size_t left = keys_ ? 1 : kKeyDomains.size(); left > 0; --left) {
      wire::Holdings holdings;
      holdings.set_allows_unchecked_ot(checks_ == OtChecks::kOff);
      lane_->SendMessage(holdings);
      lane_->ReceiveMessage(holdings, Lane::Waiting::kBusy);
    }
    epoch_ = LastTask();
  }

  void MakeKeys(KeyDomain domain = KeyDomain::kSemiHonest) {
    AskForKeys(domain);
    keys_.emplace(domain, *lane_, epoch_, true, OneByOne, domain == KeyDomain::kSemiHonest ? checks_ : OtChecks::kOn);
    EndTask();
  }

  void EndTask() {
    lane_->SendEnd();
    lane_->ReceiveEnd();
  }

  wire::Order RefillOrder(Kind kind, std::uint64_t units, OtSource source = OtSource::kAlsz) const {
    wire::Order order;
    order.set_epoch(std::string(AsText(epoch_.digest)));
    order.mutable_refill()->set_kind(std::string(Describe(kind).name));
    order.mutable_refill()->set_units(units);
    order.mutable_refill()->set_generator_options(EncodeGeneratorOptions({.ot = source}));
    return order;
  }

  // Makes a block, of which this side keeps nothing, and returns its id.
  std::string Refill(Kind kind, std::uint64_t units) {
    EXPECT_TRUE(Order(RefillOrder(kind, units)));
    const TaskId task = LastTask();
    StreamIds streams(task);
    Describe(kind).generate(*lane_, {keys_.value(), true, guard_}, streams, units * Describe(kind).unit_items, {});
    EndTask();
    return std::string(AsText(task.digest));
  }

  // Of the order that was last accepted. Our orders carry no nonce.
  TaskId LastTask() const { return HashTaskId(lane_->id(), epoch_, "", answer_.nonce()); }

  std::vector<std::uint8_t> Receive(std::size_t size) {
    std::vector<std::uint8_t> bytes(size);
    lane_->Receive(bytes);
    return bytes;
  }

  // Returns whether the follower accepts.
  bool Order(const wire::Order& order) {
    lane_->SendMessage(order);
    lane_->ReceiveMessage(answer_, Lane::Waiting::kBusy);
    return answer_.accepted();
  }

  void Announce(const std::string& id, const wire::Terms& terms) {
    wire::Control message;
    message.mutable_announcement()->set_job_id(id);
    message.mutable_announcement()->set_submission("ours");
    *message.mutable_announcement()->mutable_terms() = terms;
    session()->Send(message);
  }

  // Submits the follower's half of a job, announces ours, and returns the order that an honest leader would give.
  wire::Order Agreed(const std::string& id, std::size_t rows = 1, Audience audience = Audience::kBoth) {
    std::array halves = {Half(0, id, rows), Half(1, id, rows)};
    for (Submission& half : halves) half.signature.outputs[0].audience = audience;
    return Agreed(halves);
  }

  wire::Order Agreed(const std::array<Submission, 2>& halves) {
    const std::string& id = halves[0].id;
    job_ = Submit(1, halves[1]);
    wire::Terms terms = TermsOf(halves[0]);
    terms.set_allows_unchecked_ot(checks_ == OtChecks::kOff);
    Announce(id, terms);
    wire::Order order;
    order.set_epoch(std::string(AsText(epoch_.digest)));
    wire::JobOrder& job = *order.mutable_job();
    job.set_job_id(id);
    job.set_leader_submission("ours");
    EXPECT_TRUE(Eventually([&] {
      const std::lock_guard lock(mutex_);
      job.set_follower_submission(submissions_[id]);
      return !job.follower_submission().empty();
    }));
    job.set_plan_hash(PlanHash(AgreedChoice(halves)));
    return order;
  }

  Choice AgreedChoice(const std::array<Submission, 2>& halves) {
    return ChoiceOf(halves[0], halves[1], source_, AgreeOnOtChecks(checks_, PeerOf(1).network.checks));
  }

  // Why the follower closed the link.
  std::string Goodbye() {
    std::string reason;
    EXPECT_TRUE(Eventually([&] {
      const std::lock_guard lock(mutex_);
      reason = goodbye_;
      return !reason.empty();
    }));
    return reason;
  }

  std::shared_ptr<Session> session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  void TearDown() override { link_.reset(); }

  TlsContext tls_{identities_[0]};
  Metrics registry_;
  PeerMetrics metrics_{registry_, "peer"};
  std::shared_ptr<Lane> lane_;
  OtSource source_ = OtSource::kAlsz;  // The follower's, for jobs.
  OtChecks checks_ = OtChecks::kOn;    // What this side asks for.
  TaskId epoch_{};
  std::optional<DomainKeys> keys_;
  RecordingGuard guard_;
  wire::Answer answer_;
  std::shared_ptr<Job> job_;

 private:
  void OnUp(std::shared_ptr<Session> session) override {
    const std::lock_guard lock(mutex_);
    if (!session_) session_ = std::move(session);
  }
  void OnMessage(const wire::Control& message) override {
    const std::lock_guard lock(mutex_);
    submissions_[message.announcement().job_id()] = message.announcement().submission();
  }
  void OnDown(const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    if (goodbye_.empty()) goodbye_ = reason;
  }

  std::mutex mutex_;
  std::shared_ptr<Session> session_;
  std::map<std::string, std::string> submissions_;
  std::string goodbye_;
  std::unique_ptr<Link> link_;
};

}  // namespace duet
