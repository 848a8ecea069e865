// The API's TCP port. It ends TLS itself, and hands a connection to gRPC only once it knows the client, so nobody else
// reaches any call, health and reflection included. gRPC's own TLS would keep any number of half-open connections, and
// would never look again at a certificate that has expired since. Thread-safe.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <thread>

#include "daemon/api/client_server.h"
#include "daemon/api/client_tls.h"
#include "engine/base/mutex.h"

namespace duet {

class Gateway final : private TlsSource {
 public:
  Gateway(const Config& config, Node& node);
  // Gives open calls a moment to deliver their answers.
  ~Gateway() override;

  // Takes the files as `tls` read them, the clients and the limits. Connections that would no longer be let in are
  // closed, and with no `tls` that is all of them.
  void Reload(const Config& config, std::optional<ClientTls> tls);
  // Reads the certificate files again if they have changed. If they are not valid, the old ones stay in use.
  void FollowFiles();
  void BeginShutdown();

 private:
  struct Settings {
    ApiConfig config;
    ClientTls tls;
  };
  struct Visit {
    std::string client;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };
  struct Pass {
    std::shared_ptr<const Settings> settings;  // The settings that let the client in.
    std::string client;
    Timestamp expiry;
  };

  std::shared_ptr<ssl_ctx_st> context() const override { return settings()->tls.context(); }
  std::shared_ptr<const Settings> settings() const;
  void Use(const ApiConfig& config, ClientTls tls);
  // Throws Refused.
  Pass Identify(const Connection& connection) const;
  void Admit(std::unique_ptr<Connection>& connection);
  void Host(Connection& connection, const Descriptor& server, Pass pass);

  Node& node_;
  Event stop_;
  std::string stamps_;  // Tells whether the certificate files have changed. Only the thread that reloads uses it.
  LogThrottle closing_log_;

  mutable Mutex mutex_;
  std::shared_ptr<const Settings> settings_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t upload_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<std::string, ClientServer> servers_ ABSL_GUARDED_BY(mutex_);  // One for each client that has connected.
  std::list<Visit> visits_ ABSL_GUARDED_BY(mutex_);

  std::unique_ptr<Listener> listener_;
};

}  // namespace duet
