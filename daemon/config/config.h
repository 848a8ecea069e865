// The configuration file, checked and with its defaults filled in.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config/client.h"
#include "daemon/system/address.h"
#include "daemon/system/files.h"
#include "engine/planner/job_memory.h"

namespace duet {

inline constexpr const char* kDefaultConfigFile = "/etc/duet/duet.yaml";
inline constexpr std::uint64_t kMaxConfigBytes = kMiB;
inline constexpr std::uint32_t kMinLanes = 2;
inline constexpr std::uint32_t kLeastDefaultLanes = 4;
inline constexpr std::uint32_t kMaxLanes = 64;
// One for each core that this process may use, from 4 to 32.
std::uint32_t DefaultLanes();
inline constexpr std::size_t kMaxPins = 16;
inline constexpr std::uint64_t kMaxWaitingJobs = 16384;

struct ApiConfig {
  Path socket = "duet.sock";
  mode_t mode = 0660;
  std::string group;

  // The rest is for clients on TCP.
  std::optional<Address> listen;
  Path certificate;
  Path key;
  Path client_ca;
  std::map<std::string, ClientConfig> clients;
};

struct LinkConfig {
  std::optional<Address> listen;
  std::uint32_t lanes = DefaultLanes();
  Milliseconds peer_timeout = std::chrono::seconds(8);
  Milliseconds stall_timeout = std::chrono::seconds(60);
  Milliseconds resume_timeout = std::chrono::minutes(5);
};

struct Limits {
  std::uint64_t memory = kDefaultMemoryLimit;
  std::uint64_t waiting_jobs = 1024;
  std::uint64_t waiting_inputs = 2 * kGiB;
  std::uint64_t offer_inputs = 2 * kGiB;
  std::uint64_t indexes = 2 * kGiB;
  std::uint64_t uploads = 2 * kGiB;
  std::uint64_t program_storage = 4 * kGiB;
  std::uint64_t free_disk = 512 * kMiB;
  Milliseconds job_retention = std::chrono::days(30);
  Milliseconds shutdown_grace = std::chrono::seconds(30);
};

struct PoolConfig {
  OtChecks checks() const { return checked_ot ? OtChecks::kOn : OtChecks::kOff; }

  ByKind<std::optional<Marks>> marks;  // Marks that are not given follow from the generators that the sides agree on.
  GeneratorPreferences generators;
  bool checked_ot = true;                  // The OTs of semi-honest jobs go unchecked only if both sides turn this off.
  std::uint64_t link_bits_per_second = 0;  // Zero if the link's speed is not given.
  std::uint64_t disk = kGiB;
  std::uint64_t bits_per_second = 0;  // Of refills, in each direction. Zero is no limit.
  Milliseconds max_key_age = std::chrono::days(30);
};

struct PeerConfig {
  std::string name;
  std::optional<Address> address;
  std::vector<std::string> fingerprints;
  Security min_security = Security::kSemiHonest;
  Network network;
  PoolConfig pools;
  std::optional<std::set<std::string>> programs;  // The approved digests. With none, any.

  bool Pins(std::string_view fingerprint) const;
};

struct Config {
  std::string name;
  Path state_dir = "state";
  Path identity = "identity.key";
  Path storage_key;  // Empty for the default.
  std::string log_level = "info";
  std::string log_format = "text";
  ApiConfig api;
  LinkConfig link;
  std::optional<Address> metrics_listen;
  Limits limits;
  std::map<std::string, PeerConfig> peers;
  // What LoadConfig read.
  Path file;
  std::string text;

  bool FileHasChanged() const;
  // Catches the slip of pasting one's own fingerprint.
  void CheckNoPeerHas(std::string_view own_fingerprint) const;
};

// Throws BadInput with the file, the line and the cause. Paths come out absolute.
Config ParseConfig(const std::string& text, const Path& file);
Config LoadConfig(const Path& file);
// Reads only that key, so that a slip elsewhere in the file does not lock a client out of a running daemon.
Path ApiSocketOf(const Path& file);

// Where a key that is to replace the identity waits.
inline Path NextIdentityFile(const Path& identity) { return identity.string() + ".next"; }

// Returns "sha256:" and 64 lower-case hex digits.
std::string ParseFingerprint(std::string_view text);

}  // namespace duet
