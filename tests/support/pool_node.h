// A daemon's store, pools, link and scheduler, with jobs that only take correlations and report them.
#pragma once

#include <atomic>
#include <map>
#include <set>

#include "daemon/link/listener.h"
#include "daemon/scheduler/start.h"
#include "tests/support/correlations.h"
#include "tests/support/nodes.h"

namespace duet {

// Sees every block that either side's jobs are handed. Thread-safe.
class Auditor {
 public:
  void Report(std::size_t side, const std::string& place, Correlations block) {
    const std::lock_guard lock(mutex_);
    for (const std::uint64_t mark : MarksOf(block)) reused_ += seen_.at(side).insert(mark).second ? 0 : 1;
    const auto [other, is_first] = unmatched_.try_emplace(place, std::move(block));
    if (is_first) return;
    ++matched_;
    mismatched_ += Correlated(other->second, block) ? 0 : 1;  // NOLINT(bugprone-use-after-move): it was not moved.
    unmatched_.erase(other);
  }

  struct Counts {
    std::size_t reused;      // Units.
    std::size_t matched;     // Blocks that both sides took.
    std::size_t mismatched;  // Of those.
  };
  Counts counts() const {
    const std::lock_guard lock(mutex_);
    return {reused_, matched_, mismatched_};
  }

 private:
  // 64 random bits of each unit.
  static std::vector<std::uint64_t> MarksOf(const Correlations& block) {
    std::vector<std::uint64_t> marks;
    if (const auto* triples = std::get_if<BitTriples>(&block)) {
      for (std::size_t i = 0; i < triples->count; i += kBlockBits) marks.push_back(triples->a[i / 64]);
      return marks;
    }
    const auto* sender = std::get_if<SenderOts>(&block);
    const SecretArray<Block>& messages = sender != nullptr ? sender->zero : std::get<ReceiverOts>(block).messages;
    for (std::size_t i = 0; i < messages.size(); i += kBlockBits) marks.push_back(messages[i].low);
    return marks;
  }

  mutable std::mutex mutex_;
  std::array<std::set<std::uint64_t>, 2> seen_;
  std::map<std::string, Correlations> unmatched_;
  std::size_t reused_ = 0;
  std::size_t matched_ = 0;
  std::size_t mismatched_ = 0;
};

class TakingWork final : public Work {
 public:
  using Report = std::function<void(const std::string& place, Correlations block)>;

  TakingWork(const std::string& id, std::vector<Demand> demands, Report report)
      : cost_{.demands = std::move(demands)}, report_(std::move(report)) {
    order_.set_job_id(id);
  }

  bool succeeded() const { return succeeded_; }
  bool failed() const { return failed_; }

  const Cost& cost() const override { return cost_; }
  std::uint64_t memory() const override { return 0; }
  double size() const override { return 1; }
  void NoteQueueReason(QueueReason /*reason*/) override {}
  const wire::JobOrder& order() const override { return order_; }
  void Occupy(Lane& /*lane*/) override {}
  bool Start() override { return !started_.exchange(true); }
  void Fail(const Error& /*cause*/) override { failed_ = true; }

  void Run(const JobMeans& means) override {
    Lane& lane = means.lane;
    JobSupply& supply = means.supply;
    for (const Demand& demand : cost_.demands) {
      for (std::uint64_t taken = 0; taken < demand.items;) {
        Correlations block = supply.Take(demand.kind);
        const std::string place = fmt::format("{} {} {}", order_.job_id(), &demand - cost_.demands.data(), taken);
        taken += SizeOf(block);
        report_(place, std::move(block));
      }
    }
    lane.SendEnd();
    lane.ReceiveEnd();
    succeeded_ = true;
  }

 private:
  static std::size_t SizeOf(const Correlations& block) {
    if (const auto* triples = std::get_if<BitTriples>(&block)) return triples->count;
    const auto* sender = std::get_if<SenderOts>(&block);
    return sender != nullptr ? sender->zero.size() : std::get<ReceiverOts>(block).messages.size();
  }

  const Cost cost_;
  wire::JobOrder order_;
  Report report_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> succeeded_ = false;
  std::atomic<bool> failed_ = false;
};

class PoolNode final : private LinkHandler {
 public:
  PoolNode(const TlsContext& tls, const Config& config)
      : store_(config.state_dir),
        pools_(store_, config.peers.at("peer"), config.limits, metrics_),
        link_(tls, config.peers.at("peer"), config.link, metrics_, *this) {
    if (!config.link.listen) return;
    const auto admit = [this](std::unique_ptr<Connection>& connection, const std::string& /*host*/) {
      if (std::string frame; connection->ReadFrame(frame)) link_.Accept(std::move(connection), frame);
    };
    listener_ = std::make_unique<Listener>(Listen(*config.link.listen),
                                           Listener::Port{"the port", tls, registry_.refused_connections(), admit});
  }

  // As a daemon stops.
  ~PoolNode() override {
    pools_.Close(Refused("stopping"));
    listener_.reset();
    link_.Stop("stopping");
    pools_.Settle();
  }

  Pools& pools() { return pools_; }

  // The leader offers it on this connection and on every later one, for as long as the caller keeps it.
  void Submit(const std::shared_ptr<TakingWork>& work) {
    const std::lock_guard lock(mutex_);
    jobs_[work->order().job_id()] = work;
    if (scheduler_) scheduler_->Enqueue(work);
  }

 private:
  void OnUp(std::shared_ptr<Session> session) override {
    const std::lock_guard lock(mutex_);
    scheduler_ =
        StartScheduler({"peer", std::move(session), pools_, memory_, metrics_, [this](const wire::JobOrder& order) {
                          const std::lock_guard finding(mutex_);
                          return jobs_[order.job_id()].lock();
                        }});
    for (const auto& [id, work] : jobs_) scheduler_->Enqueue(work);
  }
  void OnMessage(const wire::Control& message) override { pools_.Hear(message); }
  void OnDown(const std::string& /*reason*/) override {
    std::unique_lock lock(mutex_);
    const std::unique_ptr<Scheduler> scheduler = std::move(scheduler_);
    lock.unlock();
  }

  Metrics registry_;
  PeerMetrics metrics_{registry_, "peer"};
  Budget memory_{kGiB};
  Store store_;
  Pools pools_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<TakingWork>> jobs_;
  std::unique_ptr<Scheduler> scheduler_;
  Link link_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace duet
