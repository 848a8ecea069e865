#include "daemon/api/gateway.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "daemon/api/tunnel.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::ptrdiff_t kMaxConnectionsPerClient = 256;

std::string StampsOf(const ApiConfig& config) {
  std::string stamps;
  for (const Path* file : {&config.certificate, &config.key, &config.client_ca}) {
    struct stat status{};
    stat(file->c_str(), &status);
    stamps += fmt::format("{} {} {}.{} ", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return stamps;
}

std::array<Descriptor, 2> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw SystemError("cannot make a socket: {}", ErrnoText(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

Gateway::Gateway(const Config& config, Node& node) : node_(node), stamps_(StampsOf(config.api)) {
  Reload(config, ClientTls(config.api));
  listener_ = std::make_unique<Listener>(
      Listen(config.api.listen.value()),
      Listener::Port{
          "the API port", *this, node.metrics().ApiRefusedConnections(),
          [this](std::unique_ptr<Connection>& connection, const std::string& /*host*/) { Admit(connection); },
          [this](const Error& cause) { node_.audit().PostRefusal({}, cause); }});
}

Gateway::~Gateway() {
  listener_.reset();
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(2);
  for (auto& [client, server] : servers_) server.Shutdown(deadline);
  stop_.Set();
  visits_.clear();
}

void Gateway::Reload(const Config& config, std::optional<ClientTls> tls) {
  ApiConfig api = tls ? config.api : settings()->config;
  if (!tls) api.clients.clear();
  Use(api, tls ? *std::move(tls) : settings()->tls);
  const Lock lock(mutex_);
  upload_bytes_ = config.limits.uploads;
  for (auto& [client, server] : servers_) server.SetUploadLimit(upload_bytes_);
}

void Gateway::FollowFiles() {
  const std::shared_ptr<const Settings> current = settings();
  const ApiConfig& config = current->config;
  if (std::string stamps = StampsOf(config); std::exchange(stamps_, stamps) == stamps) return;
  try {
    Use(config, ClientTls(config));
    Log(Severity::kInfo, "read the API's certificates again");
  } catch (const Error& error) {
    Log(Severity::kWarning, "the API keeps its old certificates: {}", error.what());
  }
}

void Gateway::BeginShutdown() {
  const Lock lock(mutex_);
  stopping_ = true;
  for (auto& [client, server] : servers_) server.BeginShutdown();
}

std::shared_ptr<const Gateway::Settings> Gateway::settings() const {
  const Lock lock(mutex_);
  return settings_;
}

void Gateway::Use(const ApiConfig& config, ClientTls tls) {
  node_.metrics().ApiCertificateExpiry().Set(static_cast<double>(StoredTime(tls.expiry())) / 1000);
  auto settings = std::make_shared<const Settings>(Settings{config, std::move(tls)});
  const Lock lock(mutex_);
  settings_.swap(settings);
}

Gateway::Pass Gateway::Identify(const Connection& connection) const {
  Pass pass{settings()};
  const ClientTls::Verified certificate = pass.settings->tls.Verify(connection);
  pass.expiry = certificate.expiry;
  for (const auto& [name, client] : pass.settings->config.clients) {
    if (std::ranges::count(certificate.names, client.certificate_name) == 0) continue;
    if (!pass.client.empty())
      throw Refused("its certificate has the names of two clients, {} and {}", pass.client, name);
    pass.client = name;
  }
  if (pass.client.empty()) {
    throw Refused("its certificate is for '{}', and none of api.clients has that certificate_name",
                  Printable(fmt::to_string(fmt::join(certificate.names, "', '")), 200));
  }
  return pass;
}

void Gateway::Admit(std::unique_ptr<Connection>& connection) {
  Pass pass = Identify(*connection);
  const Lock lock(mutex_);
  visits_.remove_if([](const Visit& visit) { return visit.ended.load(); });
  if (std::ranges::count(visits_, pass.client, &Visit::client) == kMaxConnectionsPerClient)
    throw Refused("client {} already has {} connections", pass.client, kMaxConnectionsPerClient);
  auto [ours, servers] = SocketPair();
  ClientServer& server = servers_.try_emplace(pass.client, node_, pass.client, upload_bytes_).first->second;
  if (stopping_) server.BeginShutdown();
  server.Adopt(std::move(servers));
  connection->LimitReceiving(std::nullopt);
  std::list<Visit> added(1);  // Apart until it has its thread, which may fail to start.
  Visit& visit = added.front();
  visit.client = pass.client;
  visit.thread =
      std::jthread([this, &visit, tls = std::move(connection), plain = std::move(ours), pass = std::move(pass)] {
        Host(*tls, plain, pass);
        visit.ended = true;
      });
  visits_.splice(visits_.end(), added);
}

void Gateway::Host(Connection& connection, const Descriptor& server, Pass pass) {
  const std::string client = pass.client;
  try {
    RunTunnel(connection, server, stop_, [&] {
      if (pass.settings != settings() || Now() >= pass.expiry) pass = Identify(connection);
      if (pass.client != client) throw Refused("its certificate is now that of client {}", pass.client);
    });
  } catch (const Refused& refusal) {
    const Refused told("the API port closed a connection of client {}: {}", client, refusal.what());
    closing_log_.Write(Severity::kWarning, told.what());
    node_.audit().PostRefusal({.client = client}, told);
  } catch (const std::exception& exception) {
    Log(Severity::kDebug, "a connection of client {} ended: {}", client, exception.what());
  }
}

}  // namespace duet
