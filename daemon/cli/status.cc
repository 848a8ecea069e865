// `duet status`.
#include <algorithm>
#include <map>
#include <thread>

#include "daemon/cli/client.h"
#include "daemon/cli/config_edit.h"
#include "daemon/cli/output.h"
#include "daemon/config/client.h"
#include "daemon/system/descriptor.h"
#include "engine/base/text.h"

namespace duet {
namespace {

struct DaemonStatus {
  v1::Daemon daemon;
  std::vector<v1::Peer> peers;
};

DaemonStatus FetchStatus(const Globals& globals) {
  Client client(globals);
  client.set_patience(std::chrono::seconds(5));
  return {client.Call(&v1::Peers::Stub::GetDaemon, v1::GetDaemonRequest()), client.Peers()};
}

std::string ReloadAdvice() {
  return fmt::format("has changed since it was last loaded; apply it with {}", kHowToReload);
}

// Waits for the daemon to start, too.
DaemonStatus AwaitLinks(const Globals& globals, Milliseconds most) {
  const Clock::time_point deadline = Clock::now() + most;
  for (;; std::this_thread::sleep_for(Milliseconds(20))) {
    try {
      DaemonStatus status = FetchStatus(globals);
      const auto down = std::ranges::find(status.peers, false, &v1::Peer::up);
      if (down == status.peers.end()) return status;
      throw LinkLost(
          "the link to {} is still down after {}: {}\n{}", down->peer_id(), FormatDuration(most), down->down_reason(),
          status.daemon.has_unloaded_changes() ? "The configuration " + ReloadAdvice() : down->down_advice());
    } catch (const Error& error) {
      if (error.code() == Code::kBadInput || Clock::now() >= deadline) throw;
    }
  }
}

std::map<std::string, std::string> KernelsOf(const v1::Daemon& daemon) {
  return {daemon.kernels().begin(), daemon.kernels().end()};
}

Json StatusJson(const DaemonStatus& status) {
  const v1::Daemon& daemon = status.daemon;
  Json json = {{"name", daemon.display_name()}, {"version", daemon.version()}, {"fingerprint", daemon.fingerprint()},
               {"kernels", KernelsOf(daemon)},  {"client", daemon.client()},   {"role", daemon.role()},
               {"peers", Json::array()}};
  if (!daemon.next_fingerprint().empty()) json["next_fingerprint"] = daemon.next_fingerprint();
  if (!daemon.reload_error().empty()) json["reload_error"] = daemon.reload_error();
  if (daemon.has_unloaded_changes()) json["has_unloaded_changes"] = true;
  for (const v1::Peer& peer : status.peers) {
    Json entry = {{"name", peer.peer_id()}, {"up", peer.up()}};
    if (!peer.address().empty()) entry["address"] = peer.address();
    entry.update(
        peer.up() ? Json{{"lanes", peer.lanes()}, {"leads", peer.leads()}}
                  : Json{{"cause", peer.down_cause()}, {"reason", peer.down_reason()}, {"advice", peer.down_advice()}});
    if (!daemon.next_fingerprint().empty()) entry["pins_next_fingerprint"] = peer.pins_next_fingerprint();
    if (!peer.suspension().empty()) entry["suspension"] = peer.suspension();
    entry["awaited_jobs"] = std::vector<std::string>(peer.awaited_job_ids().begin(), peer.awaited_job_ids().end());
    json["peers"].push_back(entry);
  }
  return json;
}

void PrintStatus(const DaemonStatus& status) {
  const v1::Daemon& daemon = status.daemon;
  Table table = {{"name", daemon.display_name()}, {"version", daemon.version()}, {"fingerprint", daemon.fingerprint()}};
  if (!daemon.next_fingerprint().empty()) table.push_back({"next fingerprint", daemon.next_fingerprint()});
  if (daemon.client() != kLocalClient) table.push_back({"client", daemon.client() + ", " + daemon.role()});
  for (const auto& [work, kernel] : KernelsOf(daemon)) table.push_back({work + " kernel", kernel});
  for (const v1::Peer& peer : status.peers) {
    table.push_back(
        {"peer " + peer.peer_id(), peer.up() ? fmt::format("up, {} lanes", peer.lanes())
                                             : fmt::format("down ({}): {}", peer.down_cause(), peer.down_reason())});
    if (!peer.up()) table.push_back({"", peer.down_advice()});
    if (peer.up() && !daemon.next_fingerprint().empty())
      table.push_back({"", peer.pins_next_fingerprint() ? "pins the next key" : "does not pin the next key yet"});
    if (!peer.suspension().empty()) table.push_back({"", peer.suspension()});
    for (const std::string& id : peer.awaited_job_ids()) table.push_back({"", "waiting for us to submit job " + id});
  }
  if (daemon.has_unloaded_changes()) {
    table.push_back({"configuration", ReloadAdvice()});
  } else if (status.peers.empty()) {
    table.push_back(
        {"peers", daemon.client() == kLocalClient ? "none; see `duet peers add`" : "none that this client may use"});
  }
  if (!daemon.reload_error().empty()) table.push_back({"not reloaded", daemon.reload_error()});
  PrintTable(table);
}

}  // namespace

void StatusCommand(const Globals& globals, const std::string& wait) {
  const DaemonStatus status =
      wait.empty() ? FetchStatus(globals) : AwaitLinks(globals, Reading("--wait", [&] { return ParseDuration(wait); }));
  if (!globals.json) PrintStatus(status);
  if (!status.daemon.disk_error().empty()) throw LimitPassed("{}", status.daemon.disk_error());
  if (globals.json) PrintJson(StatusJson(status));
}

}  // namespace duet
