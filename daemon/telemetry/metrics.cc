#include "daemon/telemetry/metrics.h"

#include <prometheus/exposer.h>

#include <array>
#include <future>

#include "daemon/system/socket.h"
#include "daemon/telemetry/log.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// The registry returns the family that it already has under a name.
prometheus::Family<prometheus::Counter>& Counters(prometheus::Registry& registry, const std::string& name,
                                                  const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

prometheus::Family<prometheus::Gauge>& Gauges(prometheus::Registry& registry, const std::string& name,
                                              const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

prometheus::Family<prometheus::Gauge>& PeersUp(prometheus::Registry& registry) {
  return Gauges(registry, "duet_peer_up", "1 if the link to the peer is ready for jobs.");
}

std::array<prometheus::Family<prometheus::Gauge>*, 3> CheckGauges(prometheus::Registry& registry) {
  return {&Gauges(registry, "duet_unfinished_checks", "Recent checks against cheating that were left unfinished."),
          &Gauges(registry, "duet_rekeying_stopped", "1 if unfinished checks have stopped new keys."),
          &Gauges(registry, "duet_covert_jobs_suspended", "1 if a covert job was broken off, which stops others.")};
}

std::array<prometheus::Family<prometheus::Gauge>*, 4> PoolGauges(prometheus::Registry& registry) {
  return {&Gauges(registry, "duet_pool_available", "Items in the pool."),
          &Gauges(registry, "duet_pool_low_mark", "The level at which a refill starts."),
          &Gauges(registry, "duet_pool_high_mark", "The level at which a refill ends."),
          &Gauges(registry, "duet_pool_disk_bytes", "The size of the pool's files.")};
}

prometheus::Counter& Blocks(prometheus::Registry& registry, const std::string& peer, const std::string& lane) {
  return Counters(registry, "duet_job_blocks_total",
                  "Blocks of correlations made for running jobs, on their own lane or a free one.")
      .Add({{"peer", peer}, {"lane", lane}});
}

prometheus::Counter& OfferJobs(prometheus::Registry& registry, const std::string& peer, const std::string& outcome) {
  return Counters(registry, "duet_offer_jobs_total", "The peer's jobs that a standing offer answered or refused.")
      .Add({{"peer", peer}, {"outcome", outcome}});
}

prometheus::Histogram& JobDurations(prometheus::Registry& registry, const std::string& peer) {
  const prometheus::Histogram::BucketBoundaries seconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                           0.5,   1,      2.5,   10,   60,    600,  3600};
  return prometheus::BuildHistogram()
      .Name("duet_job_duration_seconds")
      .Help("How long jobs ran, from start to end.")
      .Register(registry)
      .Add({{"peer", peer}}, seconds);
}

}  // namespace

Metrics::Metrics()
    : registry_(std::make_shared<prometheus::Registry>()),
      refused_connections_(Counters(*registry_, "duet_link_refused_connections_total",
                                    "Connections to the link port that did not come from a known peer.")
                               .Add({})) {
  Gauges(*registry_, "duet_build_info", "Always 1; the label is the release.").Add({{"version", DUET_VERSION}}).Set(1);
  ApiRefusedConnections();
  ApiDeniedCalls();
}

// The HTTP server would notice that it is to stop only at its next two-second tick, unless a connection wakes it.
Metrics::~Metrics() {
  if (!exposer_) return;
  try {
    const Event never;
    const auto stopped = std::async(std::launch::async, [this] { exposer_.reset(); });
    while (stopped.wait_for(Milliseconds(5)) != std::future_status::ready)
      Connect(address_, {Clock::now() + Milliseconds(100), never});
  } catch (const std::exception& exception) {
    Log(Severity::kDebug, "stopping the metrics endpoint: {}", exception.what());
  }
}

// The HTTP library has IPv6 only in some builds, and tells that only by trying.
void Metrics::CheckAddress(const Address& address) {
  if (address.host.find(':') == std::string::npos) return;
  try {
    const prometheus::Exposer trial(std::vector<std::string>{"listening_ports", "[::1]:0", "num_threads", "1"});
  } catch (const std::exception&) {
    throw BadInput("metrics.listen: the metrics cannot be served on IPv6 here; use an IPv4 address, like 127.0.0.1:{}",
                   address.port);
  }
}

void Metrics::Serve(const Address& address) {
  try {
    // A silent client holds one of the threads until its timeout.
    exposer_ = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address.ToString(), "num_threads", "4", "request_timeout_ms", "3000"});
  } catch (const std::exception&) {
    CheckAddress(address);
    throw SystemError("cannot listen on {} (metrics.listen): the port is in use, or the address is not this machine's",
                      address.ToString());
  }
  address_ = address;
  exposer_->RegisterCollectable(registry_);
}

prometheus::Counter& Metrics::ApiRefusedConnections() {
  return Counters(*registry_, "duet_api_refused_connections_total", "Connections to api.listen that were turned away.")
      .Add({});
}

prometheus::Counter& Metrics::ApiDeniedCalls() {
  return Counters(*registry_, "duet_api_denied_calls_total", "Calls that a client's role or peers did not allow.")
      .Add({});
}

prometheus::Gauge& Metrics::ApiCertificateExpiry() {
  return Gauges(*registry_, "duet_api_certificate_expiry_timestamp_seconds", "When api.certificate expires.").Add({});
}

void Metrics::SetDisk(std::uint64_t free, std::uint64_t size, std::uint64_t reserve) {
  const auto set = [&](const char* name, const char* help, std::uint64_t bytes) {
    Gauges(*registry_, name, help).Add({}).Set(static_cast<double>(bytes));
  };
  set("duet_disk_free_bytes", "Free space on the state folder's file system.", free);
  set("duet_disk_size_bytes", "The size of the state folder's file system.", size);
  set("duet_disk_reserve_bytes", "The free space below which refills pause.", reserve);
}

PeerMetrics::PeerMetrics(Metrics& metrics, const std::string& peer)
    : up(PeersUp(*metrics.registry_).Add({{"peer", peer}})),
      sent_bytes(Counters(*metrics.registry_, "duet_link_sent_bytes_total", "Bytes sent to the peer, TLS included.")
                     .Add({{"peer", peer}})),
      received_bytes(
          Counters(*metrics.registry_, "duet_link_received_bytes_total", "Bytes received from the peer, TLS included.")
              .Add({{"peer", peer}})),
      resumed_connections(Counters(*metrics.registry_, "duet_link_resumed_connections_total",
                                   "Connections that took the place of a lost one.")
                              .Add({{"peer", peer}})),
      base_ots(
          Counters(*metrics.registry_, "duet_base_ots_total", "Base OTs run with the peer.").Add({{"peer", peer}})),
      cheating(Counters(*metrics.registry_, "duet_cheating_detected_total", "Checks that the peer failed.")
                   .Add({{"peer", peer}})),
      own_lane_blocks(Blocks(*metrics.registry_, peer, "own")),
      free_lane_blocks(Blocks(*metrics.registry_, peer, "free")),
      and_gates(Counters(*metrics.registry_, "duet_and_gates_total", "AND gates of the jobs that ran to their end.")
                    .Add({{"peer", peer}})),
      offer_answers(OfferJobs(*metrics.registry_, peer, "answered")),
      offer_refusals(OfferJobs(*metrics.registry_, peer, "refused")),
      waiting_jobs(
          Gauges(*metrics.registry_, "duet_jobs_waiting", "Jobs that have not started.").Add({{"peer", peer}})),
      running_jobs(Gauges(*metrics.registry_, "duet_jobs_running", "Jobs that are running.").Add({{"peer", peer}})),
      job_duration(JobDurations(*metrics.registry_, peer)),
      registry_(*metrics.registry_),
      jobs_(Counters(registry_, "duet_jobs_total", "Jobs that have ended, by their final state.")),
      peer_(peer) {}

prometheus::Counter& PeerMetrics::Jobs(std::string_view protocol, std::string_view state) {
  return jobs_.Add({{"peer", peer_}, {"protocol", std::string(protocol)}, {"state", Lowercase(state)}});
}

prometheus::Counter& PeerMetrics::JobErrors(std::string_view code) {
  return Counters(registry_, "duet_job_errors_total", "Jobs that ended without a result, by their error code.")
      .Add({{"peer", peer_}, {"code", std::string(code)}});
}

prometheus::Counter& PeerMetrics::EpochsEnded(std::string_view reason) {
  return Counters(registry_, "duet_epochs_ended_total", "Sets of long-lived keys that were deleted, with their pools.")
      .Add({{"peer", peer_}, {"reason", std::string(reason)}});
}

void PeerMetrics::SetUnfinishedChecks(const CheckFigures& figures) {
  const auto [unfinished, stopped, suspended] = CheckGauges(registry_);
  unfinished->Add({{"peer", peer_}}).Set(static_cast<double>(figures.count));
  stopped->Add({{"peer", peer_}}).Set(figures.stops_keys ? 1 : 0);
  suspended->Add({{"peer", peer_}}).Set(figures.suspends_covert ? 1 : 0);
}

void PeerMetrics::SetIndexes(const std::string& side, const IndexFigures& figures) {
  const auto set = [&](const char* name, const char* help, prometheus::Labels labels, auto value) {
    prometheus::Family<prometheus::Gauge>& family = Gauges(registry_, name, help);
    labels.insert({{"peer", peer_}, {"side", side}});
    index_gauges_.emplace(&family.Add(labels), &family).first->first->Set(static_cast<double>(value));
  };
  for (const auto& [state, count] : figures.by_state)
    set("duet_indexes", "The indexes of this side's offers, and those that it has fetched.", {{"state", state}}, count);
  set("duet_index_bytes", "The size of those indexes.", {}, figures.bytes);
  set("duet_index_age_seconds", "How long ago the offer of the oldest was made.", {}, figures.oldest_seconds);
}

PoolMetrics& PeerMetrics::Pool(std::string_view kind) {
  if (const auto found = pools_.find(kind); found != pools_.end()) return found->second;
  const prometheus::Labels labels = {{"peer", peer_}, {"kind", std::string(kind)}};
  const auto [available, low, high, disk] = PoolGauges(registry_);
  const auto counter = [&](const char* name, const char* help) -> prometheus::Counter& {
    return Counters(registry_, name, help).Add(labels);
  };
  const PoolMetrics pool{available->Add(labels),
                         low->Add(labels),
                         high->Add(labels),
                         disk->Add(labels),
                         counter("duet_pool_generated_total", "Items that refills added to the pool."),
                         counter("duet_pool_consumed_total", "Items that jobs took from the pool."),
                         counter("duet_pool_dropped_total", "Items that left the pool unused."),
                         counter("duet_pool_shortfall_total", "Items that jobs needed and the pool lacked.")};
  return pools_.emplace(kind, pool).first->second;
}

void PeerMetrics::Retire() {
  PeersUp(registry_).Remove(&up);
  for (const auto& [gauge, family] : index_gauges_) family->Remove(gauge);
  for (auto* family : CheckGauges(registry_)) family->Remove(&family->Add({{"peer", peer_}}));
  const auto [available, low, high, disk] = PoolGauges(registry_);
  for (const auto& [kind, pool] : pools_) {
    available->Remove(&pool.available);
    low->Remove(&pool.low_mark);
    high->Remove(&pool.high_mark);
    disk->Remove(&pool.disk_bytes);
  }
}

}  // namespace duet
