// Prometheus metrics. Labels hold only configured names and fixed words.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/system/address.h"

namespace prometheus {
class Exposer;
}

namespace duet {

class Metrics {
 public:
  Metrics();
  ~Metrics();

  // Throws BadInput for a kind of address that Serve cannot listen on.
  static void CheckAddress(const Address& address);
  // Starts to answer at /metrics.
  void Serve(const Address& address);

  prometheus::Counter& refused_connections() { return refused_connections_; }
  prometheus::Counter& ApiRefusedConnections();
  prometheus::Counter& ApiDeniedCalls();
  // It is on the page once it has been asked for.
  prometheus::Gauge& ApiCertificateExpiry();
  void SetDisk(std::uint64_t free, std::uint64_t size, std::uint64_t reserve);

 private:
  friend class PeerMetrics;

  std::shared_ptr<prometheus::Registry> registry_;
  prometheus::Counter& refused_connections_;
  Address address_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

// All count items, but for the bytes.
struct PoolMetrics {
  prometheus::Gauge& available;
  prometheus::Gauge& low_mark;
  prometheus::Gauge& high_mark;
  prometheus::Gauge& disk_bytes;
  prometheus::Counter& generated;
  prometheus::Counter& consumed;
  prometheus::Counter& dropped;
  prometheus::Counter& shortfall;
};

struct CheckFigures {
  std::int64_t count;
  bool stops_keys;
  bool suspends_covert;
};

struct IndexFigures {
  std::map<std::string, std::int64_t> by_state;
  std::uint64_t bytes = 0;
  double oldest_seconds = 0;
};

class PeerMetrics {
 public:
  PeerMetrics(Metrics& metrics, const std::string& peer);

  // These make a series at 0 if it is new.
  prometheus::Counter& Jobs(std::string_view protocol, std::string_view state);
  prometheus::Counter& JobErrors(std::string_view code);
  prometheus::Counter& EpochsEnded(std::string_view reason);
  void SetUnfinishedChecks(const CheckFigures& figures);
  // `side` is "own" or "fetched". For one thread at a time, as Retire is.
  void SetIndexes(const std::string& side, const IndexFigures& figures);
  // Thread-safe once the kind has been asked for.
  PoolMetrics& Pool(std::string_view kind);
  // For a peer that left the configuration: the gauges of its link and pools leave the page, so that no alert fires
  // for ever. Nothing may set them afterwards.
  void Retire();

  prometheus::Gauge& up;
  prometheus::Counter& sent_bytes;
  prometheus::Counter& received_bytes;
  prometheus::Counter& resumed_connections;
  prometheus::Counter& base_ots;
  prometheus::Counter& cheating;
  prometheus::Counter& own_lane_blocks;
  prometheus::Counter& free_lane_blocks;
  prometheus::Counter& and_gates;
  prometheus::Counter& offer_answers;
  prometheus::Counter& offer_refusals;
  prometheus::Gauge& waiting_jobs;
  prometheus::Gauge& running_jobs;
  prometheus::Histogram& job_duration;

 private:
  prometheus::Registry& registry_;
  std::map<std::string, PoolMetrics, std::less<>> pools_;
  std::map<prometheus::Gauge*, prometheus::Family<prometheus::Gauge>*> index_gauges_;
  prometheus::Family<prometheus::Counter>& jobs_;
  std::string peer_;
};

}  // namespace duet
