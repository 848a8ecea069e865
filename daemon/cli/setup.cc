// The commands that write configurations: init, sandbox and those that change a peer.
#include <pwd.h>
#include <unistd.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/config_edit.h"
#include "daemon/cli/output.h"
#include "daemon/link/identity.h"
#include "daemon/store/store.h"
#include "daemon/system/socket.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

// A configuration and its keys, which have not been written yet.
struct NewDaemon {
  Path file;
  std::string text;
  Identity identity = Identity::Generate();

  void Check() const {
    for (const Path& path : {file, ParseConfig(text, file).identity}) {
      if (std::filesystem::exists(path)) throw BadInput("{} already exists; it is left as it is", path.string());
    }
  }

  void Write() const {
    std::filesystem::create_directories(file.parent_path());
    identity.Save(ParseConfig(text, file).identity);
    const Path storage_key = file.parent_path() / kStorageKeyFile;
    if (!std::filesystem::exists(storage_key)) Vault::CreateKeyFile(storage_key);
    WriteFileAtomically(file, text, kOrdinaryFile);
  }
};

std::optional<Address> AddressOption(std::string_view option, const std::string& text) {
  if (text.empty() || text == "none") return std::nullopt;
  return Reading(option, [&] { return ParseAddress(text); });
}

// Below the range that the kernel gives to outgoing connections, so that none takes it before the daemon starts.
Address FreeLoopbackPort(std::vector<Descriptor>& held) {
  constexpr int kAttempts = 100;
  for (int attempt = 1;; ++attempt) {
    Address address{"127.0.0.1", static_cast<std::uint16_t>(20000 + Random<std::uint32_t>() % 12000)};
    try {
      held.push_back(Listen(address));
      return address;
    } catch (const SystemError&) {
      if (attempt == kAttempts) throw;
    }
  }
}

// As a shell needs it.
std::string ShellWord(const std::string& word) {
  if (word.find_first_of(" \t\n\"'\\$`!*?[](){}<>|&;#~") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// One of Duet's programs, from the folder that this one is in.
std::string Sibling(const std::string& program) {
  std::error_code error;
  const Path self = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? program : ShellWord(self.parent_path() / program);
}

std::pair<uid_t, gid_t> ServiceUser() {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> buffer(64 * kKiB);
  getpwnam_r(kServiceUser, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) throw BadInput("--system needs the user {}, which `systemd-sysusers` makes", kServiceUser);
  if (geteuid() != 0) throw BadInput("--system is for root");
  return {entry.pw_uid, entry.pw_gid};
}

// The service reads its identity itself, at each reload. The storage key is root's, and reaches it as a credential.
void WriteForService(const NewDaemon& daemon) {
  const auto [user, group] = ServiceUser();
  daemon.Write();
  const Path identity = ParseConfig(daemon.text, daemon.file).identity;
  if (chown(identity.c_str(), user, group) != 0)
    throw SystemError("cannot give {} to {}: {}", identity.string(), kServiceUser, ErrnoText(errno));
}

std::vector<std::string> FingerprintsOf(const PeerOptions& options) {
  std::vector<std::string> fingerprints(options.fingerprints.size());
  Reading("--fingerprint",
          [&] { std::ranges::transform(options.fingerprints, fingerprints.begin(), ParseFingerprint); });
  return fingerprints;
}

std::optional<Address> PeerAddress(std::string_view option, const std::string& text) {
  if (text.starts_with("YOUR_HOST:"))
    throw BadInput("{}: put the partner's host in place of YOUR_HOST, or leave it out so that the partner dials",
                   option);
  return AddressOption(option, text);
}

PeerConfig PeerIn(const Globals& globals, const std::string& text, const std::string& name) {
  const Config config = ParseConfig(text, globals.config);
  if (!config.peers.contains(name))
    throw BadInput("{} has no peer '{}'; use this side's name for the partner", globals.config, Printable(name));
  return config.peers.at(name);
}

// Unless the daemon would refuse the new text, or it does not say what was meant.
void SavePeer(const Globals& globals, const std::string& text, const PeerConfig& peer, std::string_view done) {
  const Config config = Reading("the configuration was not changed", [&] { return ParseConfig(text, globals.config); });
  const auto saved = config.peers.find(peer.name);
  if (saved == config.peers.end() || saved->second.fingerprints != peer.fingerprints ||
      saved->second.address != peer.address)
    throw BadInput("{} is laid out in a way that this command cannot change; edit it by hand", globals.config);
  if (access(config.identity.c_str(), R_OK) == 0) config.CheckNoPeerHas(Identity::Load(config.identity).fingerprint());
  WriteFileAtomically(globals.config, text, kOrdinaryFile);
  if (globals.json) {
    PrintJson({{"peer", peer.name}, {"config", globals.config}});
  } else {
    fmt::print("{} {}. If the daemon is running, reload it: {}.\n", done, globals.config, kHowToReload);
  }
}

}  // namespace

void InitCommand(const Globals& globals, const InitOptions& options) {
  CheckName("the name", options.name);
  const std::optional<Address> listen = AddressOption("--listen", options.listen);
  const NewDaemon daemon{Path(options.folder) / "duet.yaml",
                         NewConfigText(options.name, listen, AddressOption("--metrics", options.metrics),
                                       options.system ? Layout::kSystem : Layout::kBeside)};
  daemon.Check();
  if (options.system) {
    WriteForService(daemon);
  } else {
    daemon.Write();
  }
  const std::string fingerprint = daemon.identity.fingerprint();
  if (globals.json) {
    PrintJson({{"name", options.name}, {"config", daemon.file}, {"fingerprint", fingerprint}});
    return;
  }
  fmt::print("Wrote {} and its keys. Send your partner this line, in a way that they can trust:\n\n",
             daemon.file.string());
  fmt::print("  {}\n\n", PairingLine(ParseConfig(daemon.text, daemon.file), {fingerprint}));
  if (options.system) {
    fmt::print("Run the line that they send you, and then `systemctl reload-or-restart duetd`.\n");
  } else {
    fmt::print("Run the line that they send you with --config {0}, and then start the daemon:\n\n  {1} --config {0}\n",
               ShellWord(daemon.file), Sibling("duetd"));
  }
}

void AddPeerCommand(const Globals& globals, const PeerOptions& options) {
  CheckName("the peer's name", options.name);
  const PeerConfig peer{options.name, PeerAddress("--address", options.address), FingerprintsOf(options)};
  const std::string before = ReadTextFile(LocalConfigFile(globals), kMaxConfigBytes);
  if (ParseConfig(before, globals.config).peers.contains(peer.name))
    throw BadInput(
        "{} already has a peer {}; `duet peers pin` changes its fingerprint, and `duet peers address` its address",
        globals.config, peer.name);
  SavePeer(globals, Reading(globals.config, [&] { return WithPeer(before, peer); }), peer,
           "Added " + peer.name + " to");
}

void PinPeerCommand(const Globals& globals, const PeerOptions& options) {
  const std::vector<std::string> fingerprints = FingerprintsOf(options);
  const std::string before = ReadTextFile(LocalConfigFile(globals), kMaxConfigBytes);
  PeerConfig peer = PeerIn(globals, before, options.name);
  peer.fingerprints = fingerprints;
  SavePeer(globals, Reading(globals.config, [&] { return WithPins(before, peer.name, peer.fingerprints); }), peer,
           "Changed the fingerprints of " + peer.name + " in");
}

void PeerAddressCommand(const Globals& globals, const PeerOptions& options) {
  if (options.address.empty()) throw BadInput("the address is empty; `none` removes it");
  const std::string before = ReadTextFile(LocalConfigFile(globals), kMaxConfigBytes);
  PeerConfig peer = PeerIn(globals, before, options.name);
  peer.address = PeerAddress("the address", options.address);
  SavePeer(globals, Reading(globals.config, [&] { return WithAddress(before, peer.name, peer.address); }), peer,
           "Changed the address of " + peer.name + " in");
}

void SandboxCommand(const Globals& globals, const std::string& folder) {
  std::vector<Descriptor> held;
  const Address bobs_link = FreeLoopbackPort(held);
  NewDaemon alice{Path(folder) / "alice" / "duet.yaml",
                  NewConfigText("alice", FreeLoopbackPort(held), FreeLoopbackPort(held))};
  NewDaemon bob{Path(folder) / "bob" / "duet.yaml", NewConfigText("bob", bobs_link, FreeLoopbackPort(held))};
  alice.text = WithPeer(alice.text, {"bob", bobs_link, {bob.identity.fingerprint()}});
  bob.text = WithPeer(bob.text, {"alice", std::nullopt, {alice.identity.fingerprint()}});
  for (const NewDaemon* daemon : {&alice, &bob}) daemon->Check();
  for (const NewDaemon* daemon : {&alice, &bob}) daemon->Write();
  if (globals.json) {
    PrintJson({{"alice", {{"config", alice.file}}}, {"bob", {{"config", bob.file}}}});
    return;
  }
  fmt::print(
      "Wrote a paired alice and bob. Start them, and wait for their link:\n\n"
      "  {0} --config {2} &\n  {0} --config {3} &\n  {1} --config {2} status --wait 10s\n",
      Sibling("duetd"), Sibling("duet"), ShellWord(alice.file), ShellWord(bob.file));
}

}  // namespace duet
