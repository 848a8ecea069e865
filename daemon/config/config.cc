#include "daemon/config/config.h"

#include <algorithm>
#include <charconv>

#include "daemon/config/section.h"
#include "daemon/system/copies.h"
#include "daemon/system/cores.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kMaxSocketPath = 107;
constexpr std::size_t kMaxPeers = 256;
constexpr std::size_t kMaxClients = 256;
constexpr Milliseconds kShortestPeriod = std::chrono::seconds(2);
constexpr Milliseconds kLongestRoundTrip = std::chrono::minutes(1);

std::uint64_t ParseCount(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> count = ParseUnsigned(text);
  if (!count || *count < least || *count > most) {
    throw BadInput("'{}' is not a whole number from {} to {}", Printable(text), least, most);
  }
  return *count;
}

bool ParseSwitch(std::string_view text) {
  const std::string lower = Lowercase(text);
  if (lower != "true" && lower != "false") throw BadInput("'{}' is not true or false", Printable(text));
  return lower == "true";
}

mode_t ParseMode(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with("0o") ? 2 : 0);
  mode_t mode = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), mode, 8);
  if (error != std::errc() || end != digits.data() + digits.size() || mode > 0777) {
    throw BadInput("'{}' is not an octal file mode like 0660", Printable(text));
  }
  return mode;
}

Milliseconds ParsePeriod(std::string_view text) {
  const Milliseconds period = ParseDuration(text);
  if (period < kShortestPeriod) throw BadInput("must be at least {}", FormatDuration(kShortestPeriod));
  return period;
}

std::uint32_t ParseRoundTrip(std::string_view text) {
  const Milliseconds time = ParseDuration(text);
  if (time > kLongestRoundTrip) throw BadInput("must be at most {}", FormatDuration(kLongestRoundTrip));
  return static_cast<std::uint32_t>(time.count());
}

std::uint64_t ParseRefillBandwidth(std::string_view text) { return text == "none" ? 0 : ParseBandwidth(text); }

std::string ParseLogLevel(const std::string& text) {
  if (text == "debug" || text == "info" || text == "warning" || text == "error") return text;
  throw BadInput("'{}' is not debug, info, warning or error", Printable(text));
}

std::string ParseLogFormat(const std::string& text) {
  if (text == "text" || text == "json") return text;
  throw BadInput("'{}' is not text or json", Printable(text));
}

bool IsDigest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string ParseDigest(const std::string& text) {
  std::string digest = Lowercase(Trim(text));
  if (!IsDigest(digest))
    throw BadInput("'{}' is not a program's digest, which is 64 hex digits; `duet inspect` prints it", Printable(text));
  return digest;
}

Path ParsePath(const std::string& text) {
  if (text.empty()) throw BadInput("has no value");
  return text;
}

Path FolderOf(const Path& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path());
}

std::optional<Address> ParseListen(const std::string& text) {
  return text == "none" ? std::nullopt : std::optional(ParseAddress(text));
}

// A reader that stores what `parse` makes of the value.
Section::Reader Into(auto& field, auto parse) {
  return [&field, parse](const std::string& value) { field = parse(value); };
}

// A list that is left out allows everything, and an empty one nothing.
std::optional<std::set<std::string>> ReadAllowed(const Section& section, const std::string& key, auto parse) {
  std::optional<std::set<std::string>> allowed;
  section.Check(key, [&] { allowed.emplace(); });
  section.ReadEach(key, [&](const std::string& value) { allowed->insert(parse(value)); });
  return allowed;
}

void ReadLimits(const Section& root, Limits& limits) {
  const Section section =
      root.Child("limits", {"memory", "waiting_jobs", "waiting_inputs", "offer_inputs", "indexes", "uploads",
                            "program_storage", "free_disk", "job_retention", "shutdown_grace"});
  section.Read("memory", Into(limits.memory, ParseSize));
  section.Read("waiting_jobs",
               [&](const std::string& value) { limits.waiting_jobs = ParseCount(value, 1, kMaxWaitingJobs); });
  section.Read("waiting_inputs", Into(limits.waiting_inputs, ParseSize));
  section.Read("offer_inputs", Into(limits.offer_inputs, ParseSize));
  section.Read("indexes", Into(limits.indexes, ParseSize));
  section.Read("uploads", Into(limits.uploads, ParseSize));
  section.Read("program_storage", Into(limits.program_storage, ParseSize));
  section.Read("free_disk", Into(limits.free_disk, ParseSize));
  section.Read("job_retention", Into(limits.job_retention, ParseDuration));
  section.Read("shutdown_grace", Into(limits.shutdown_grace, ParseDuration));
}

// A mark that is left out follows from the other.
std::optional<Marks> ReadMarks(const Section& pools, const KindInfo& kind) {
  const std::string name(kind.name);
  const Section section = pools.Child(name, {"low", "high"});
  std::optional<std::uint64_t> low;
  std::optional<std::uint64_t> high;
  section.Read("low", Into(low, ParseItemCount));
  section.Read("high", Into(high, ParseItemCount));
  if (!low && !high) return std::nullopt;
  const Marks marks = {low ? *low : *high / 2, high ? *high : std::max(kind.default_marks.high, 2 * *low)};
  pools.Check(name, [&] {
    if (marks.low > marks.high) throw BadInput("the low mark, {}, is above the high one, {}", marks.low, marks.high);
  });
  return marks;
}

void ReadPools(const Section& peer, PoolConfig& config) {
  peer.Read("pool_disk", Into(config.disk, ParseSize));
  peer.Read("refill_bandwidth", Into(config.bits_per_second, ParseRefillBandwidth));
  peer.Read("max_key_age", Into(config.max_key_age, ParsePeriod));
  const Section pools = peer.Child("pools", KindNames());
  for (const KindInfo& kind : Kinds()) config.marks[kind.kind] = ReadMarks(pools, kind);
}

void ReadPeer(const Section& peers, const std::string& name, Config& config) {
  peers.Check(name, [&] {
    CheckName("the peer's name", name);
    if (name == kBackupTagFile) throw BadInput("that name is taken by a file among the peers' keys");
    if (config.peers.size() == kMaxPeers) throw BadInput("there are more peers than the limit of {}", kMaxPeers);
  });
  const Section section =
      peers.Child(name, {"address", "fingerprint", "min_security", "programs", "network", "pools", "pool_disk",
                         "refill_bandwidth", "max_key_age", "ot", "checked_ot", "triple_strategy", "mascot_tau"});
  PeerConfig peer{.name = name};
  section.Read("address", Into(peer.address, ParseAddress));
  section.Read("min_security", Into(peer.min_security, ParseSecurity));
  peer.programs = ReadAllowed(section, "programs", ParseDigest);
  const Section network = section.Child("network", {"round_trip", "bandwidth"});
  network.Read("round_trip", Into(peer.network.round_trip_ms, ParseRoundTrip));
  network.Read("bandwidth", Into(peer.network.bits_per_second, ParseBandwidth));
  GeneratorPreferences& generators = peer.network.generators;
  section.Read("ot", Into(generators.ot, ParseOtSource));
  section.Read("checked_ot", Into(peer.pools.checked_ot, ParseSwitch));
  section.Read("triple_strategy", Into(generators.strategy, ParseStrategy));
  section.Read("mascot_tau",
               [&](const std::string& value) { generators.tau = ParseCount(value, kLeastTau, kMostTau); });
  peer.network.checks = peer.pools.checks();
  peer.pools.generators = generators;
  peer.pools.link_bits_per_second = peer.network.bits_per_second;
  ReadPools(section, peer.pools);
  section.Require("fingerprint");
  section.ReadEach("fingerprint", [&](const std::string& value) {
    peer.fingerprints.push_back(ParseFingerprint(value));
    for (const auto& [other_name, other] : config.peers) {
      if (other.Pins(peer.fingerprints.back())) throw BadInput("peer {} has the same fingerprint", other_name);
    }
  });
  section.Check("fingerprint", [&] {
    if (peer.fingerprints.empty()) throw BadInput("has no value");
    if (peer.fingerprints.size() > kMaxPins) throw BadInput("has more than the limit of {}", kMaxPins);
  });
  peers.Check(name, [&] {
    if (!peer.address && !config.link.listen) throw BadInput("needs an address, since link.listen is not set");
  });
  config.peers.emplace(name, std::move(peer));
}

void ReadClient(const Section& clients, const std::string& name, Config& config) {
  clients.Check(name, [&] {
    CheckName("the client's name", name);
    if (name == kLocalClient) throw BadInput("that name stands for the callers on api.socket");
    if (config.api.clients.size() == kMaxClients)
      throw BadInput("there are more clients than the limit of {}", kMaxClients);
  });
  const Section section = clients.Child(name, {"role", "certificate_name", "peers"});
  ClientConfig client{.name = name, .certificate_name = name};
  section.Require("role");
  section.Read("role", Into(client.role, ParseRole));
  section.Read("certificate_name", [&](const std::string& value) {
    if (value.empty()) throw BadInput("has no value");
    client.certificate_name = value;
  });
  client.peers = ReadAllowed(section, "peers", [&](const std::string& peer) {
    if (!config.peers.contains(peer)) throw BadInput("there is no peer '{}'", Printable(peer));
    return peer;
  });
  clients.Check(name, [&] {
    for (const auto& [other_name, other] : config.api.clients) {
      if (other.certificate_name == client.certificate_name)
        throw BadInput("client {} has the same certificate_name", other_name);
    }
  });
  config.api.clients.emplace(name, std::move(client));
}

// After the peers and the other ports.
void ReadApi(const Section& root, const Path& folder, Config& config) {
  const Section section =
      root.Child("api", {"socket", "mode", "group", "listen", "certificate", "key", "client_ca", "clients"});
  ApiConfig& api = config.api;
  section.Read("socket", Into(api.socket, ParsePath));
  section.Read("mode", Into(api.mode, ParseMode));
  section.Read("group", [&](const std::string& value) { api.group = value; });
  const auto file = [&](const std::string& value) { return (folder / ParsePath(value)).lexically_normal(); };
  section.Read("certificate", Into(api.certificate, file));
  section.Read("key", Into(api.key, file));
  section.Read("client_ca", Into(api.client_ca, file));
  section.Read("listen", [&](const std::string& value) {
    api.listen = ParseListen(value);
    if (!api.listen) return;
    if (api.listen == config.link.listen || api.listen == config.metrics_listen)
      throw BadInput("is the same as link.listen or metrics.listen");
    if (api.certificate.empty() || api.key.empty() || api.client_ca.empty())
      throw BadInput("needs api.certificate, api.key and api.client_ca, since TCP is served only with mutual TLS");
  });
  const Section clients = section.Child("clients", {});
  for (const std::string& name : clients.keys()) ReadClient(clients, name, config);
}

Config ReadConfig(const std::string& text, const Path& folder) {
  const Section root = Section::Parse(
      text, {"name", "state_dir", "identity", "storage_key", "log", "api", "link", "metrics", "limits", "peers"});
  Config config;
  root.Require("name");
  root.Read("name", [&](const std::string& value) {
    CheckName("the name", value);
    config.name = value;
  });
  root.Read("state_dir", Into(config.state_dir, ParsePath));
  root.Read("identity", Into(config.identity, ParsePath));
  root.Read("storage_key",
            [&](const std::string& value) { config.storage_key = (folder / ParsePath(value)).lexically_normal(); });
  const Section log = root.Child("log", {"level", "format"});
  log.Read("level", Into(config.log_level, ParseLogLevel));
  log.Read("format", Into(config.log_format, ParseLogFormat));

  const Section link = root.Child("link", {"listen", "lanes", "peer_timeout", "stall_timeout", "resume_timeout"});
  link.Read("listen", Into(config.link.listen, ParseListen));
  link.Read("lanes", [&](const std::string& value) { config.link.lanes = ParseCount(value, kMinLanes, kMaxLanes); });
  link.Read("peer_timeout", Into(config.link.peer_timeout, ParsePeriod));
  link.Read("stall_timeout", Into(config.link.stall_timeout, ParsePeriod));
  link.Read("resume_timeout", Into(config.link.resume_timeout, ParsePeriod));

  root.Child("metrics", {"listen"}).Read("listen", [&](const std::string& value) {
    config.metrics_listen = ParseListen(value);
    if (config.metrics_listen && config.metrics_listen == config.link.listen)
      throw BadInput("is the same as link.listen");
  });
  ReadLimits(root, config.limits);
  const Section peers = root.Child("peers", {});
  for (const std::string& name : peers.keys()) ReadPeer(peers, name, config);
  ReadApi(root, folder, config);

  for (Path* path : {&config.state_dir, &config.identity, &config.api.socket})
    *path = (folder / *path).lexically_normal();
  if (config.api.socket.native().size() > kMaxSocketPath) {
    throw BadInput(
        "api.socket: {} is longer than the {} bytes that a Unix socket's path may have; choose a shorter one",
        config.api.socket.string(), kMaxSocketPath);
  }
  return config;
}

}  // namespace

bool PeerConfig::Pins(std::string_view fingerprint) const {
  return std::ranges::find(fingerprints, fingerprint) != fingerprints.end();
}

void Config::CheckNoPeerHas(std::string_view own_fingerprint) const {
  for (const auto& [peer_name, peer] : peers) {
    if (peer.Pins(own_fingerprint))
      throw BadInput("peers.{}.fingerprint is this daemon's own; it must be the peer's", peer_name);
  }
}

Config ParseConfig(const std::string& text, const Path& file) {
  return Reading(file.string(), [&] { return ReadConfig(text, FolderOf(file)); });
}

Path ApiSocketOf(const Path& file) {
  const std::string text = ReadTextFile(file, kMaxConfigBytes);
  Path socket = ApiConfig().socket;
  Reading(file.string(), [&] { Section::Parse(text, {}).Child("api", {}).Read("socket", Into(socket, ParsePath)); });
  return (FolderOf(file) / socket).lexically_normal();
}

Config LoadConfig(const Path& file) {
  std::string text = ReadTextFile(file, kMaxConfigBytes);
  Config config = ParseConfig(text, file);
  config.file = file;
  config.text = std::move(text);
  return config;
}

bool Config::FileHasChanged() const {
  try {
    return !file.empty() && ReadTextFile(file, kMaxConfigBytes) != text;
  } catch (const Error&) {
    return true;  // It could be read before.
  }
}

std::string ParseFingerprint(std::string_view text) {
  constexpr std::string_view kPrefix = "sha256:";
  std::string lower = Lowercase(Trim(text));
  if (!lower.starts_with(kPrefix) || !IsDigest(std::string_view(lower).substr(kPrefix.size()))) {
    throw BadInput("'{}' is not a fingerprint, which is sha256: and 64 hex digits", Printable(text));
  }
  return lower;
}

std::uint32_t DefaultLanes() { return std::clamp(UsableCores(), kLeastDefaultLanes, 32U); }

}  // namespace duet
