#include "daemon/cli/config_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "daemon/config/yaml_tree.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// In quotes if a YAML reader might take it for anything but text. Names and addresses hold no quotes themselves.
std::string YamlText(const std::string& text) {
  const std::set<std::string> words = {"null", "true", "false", "yes", "no", "on", "off"};
  const std::string lower = Lowercase(text);
  const bool numeric = text.find_first_not_of("0123456789") == std::string::npos;
  return words.contains(lower) || numeric || text.starts_with('[') || text.ends_with(':') ? '"' + text + '"' : text;
}

std::string PinsLine(const std::vector<std::string>& fingerprints) {
  if (fingerprints.size() == 1) return "fingerprint: " + fingerprints.front();
  return fmt::format(R"(fingerprint: ["{}"])", fmt::join(fingerprints, R"(", ")"));
}

std::string AddressLine(const Address& address) { return "address: " + YamlText(address.ToString()); }

// Its name is `indent` spaces in, and its keys `step` further.
std::string PeerLines(const PeerConfig& peer, std::size_t indent = 2, std::size_t step = 2) {
  const std::string inner(indent + step, ' ');
  std::string lines = fmt::format("{}{}:\n", std::string(indent, ' '), YamlText(peer.name));
  if (peer.address) lines += inner + AddressLine(*peer.address) + "\n";
  return lines + inner + PinsLine(peer.fingerprints);
}

// With `added` as a line after the first `kept`, in place of the next `removed`.
std::string WithLines(const std::string& text, std::size_t kept, std::size_t removed,
                      const std::optional<std::string>& added) {
  std::vector<std::string_view> lines = Split(text, '\n');
  lines.resize(std::max(lines.size(), kept + removed + 1), "");
  const auto place = lines.erase(lines.begin() + kept, lines.begin() + kept + removed);
  if (added) lines.insert(place, *added);
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::string WithEntry(const std::string& text, const YamlEntry& old, const std::optional<std::string>& line) {
  return WithLines(text, old.key.line - 1, old.value.last_line - old.key.line + 1,
                   line ? std::optional(std::string(old.key.column, ' ') + *line) : std::nullopt);
}

// `change` is what to write by hand instead.
const YamlNode& KeysOfPeer(const YamlNode& root, const std::string& peer, const std::string& change) {
  const YamlNode* mapping = &root;
  for (const std::string& key : {std::string("peers"), peer}) {
    const YamlEntry* entry = mapping->is_block ? mapping->Find(key) : nullptr;
    if (entry == nullptr || !entry->value.is_block)
      throw BadInput("peer {} is not written a key to a line, so change it by hand:\n{}", peer, change);
    mapping = &entry->value;
  }
  return *mapping;
}

// Of a line that holds no # in a value.
std::string CommentOn(const std::string& text, std::size_t line) {
  const std::string_view whole = Split(text, '\n').at(line - 1);
  return whole.find('#') == std::string_view::npos ? "" : fmt::format(" {}", whole.substr(whole.find('#')));
}

}  // namespace

std::string NewConfigText(const std::string& name, const std::optional<Address>& listen,
                          const std::optional<Address>& metrics, Layout layout) {
  const bool system = layout == Layout::kSystem;
  std::string text = fmt::format(
      "# Relative paths start at this file's folder. `man duetd` says where every key is explained.\n"
      "name: {}\nstate_dir: {}\nidentity: identity.key\n{}api:\n  socket: {}\n",
      YamlText(name), system ? "/var/lib/duet" : "state", system ? "" : "storage_key: storage.key\n",
      system ? "/run/duet/duet.sock" : "duet.sock");
  if (listen) text += fmt::format("link:\n  listen: {}\n", YamlText(listen->ToString()));
  if (metrics) text += fmt::format("metrics:\n  listen: {}\n", YamlText(metrics->ToString()));
  return text + "peers: {}\n";
}

std::string WithPeer(const std::string& text, const PeerConfig& peer) {
  const YamlNode root = ParseYaml(text);
  const YamlEntry* peers = root.Find("peers");
  if (!root.is_block || (peers != nullptr && !peers->value.is_block && !peers->value.entries.empty()))
    throw BadInput("`peers` is not written a key to a line, so add the peer by hand:\n{}", PeerLines(peer));
  const std::size_t margin = root.entries.front().key.column;
  const std::string key = std::string(margin, ' ') + "peers:";
  if (peers == nullptr) return WithLines(text, root.last_line, 0, key + "\n" + PeerLines(peer, margin + 2));
  const std::size_t line = peers->key.line;
  if (peers->value.is_block) {
    const std::size_t indent = peers->value.entries.at(0).key.column;
    return WithLines(text, line, 0, PeerLines(peer, indent, indent - margin));
  }
  return WithLines(text, line - 1, peers->value.last_line - line + 1,
                   key + CommentOn(text, line) + "\n" + PeerLines(peer, margin + 2));
}

std::string WithPins(const std::string& text, const std::string& peer, const std::vector<std::string>& fingerprints) {
  const YamlNode root = ParseYaml(text);
  const std::string line = PinsLine(fingerprints);
  return WithEntry(text, *KeysOfPeer(root, peer, line).Find("fingerprint"), line);
}

std::string WithAddress(const std::string& text, const std::string& peer, const std::optional<Address>& address) {
  const YamlNode root = ParseYaml(text);
  const std::string line = address ? AddressLine(*address) : "remove its address";
  const YamlNode& keys = KeysOfPeer(root, peer, line);
  if (const YamlEntry* old = keys.Find("address"))
    return WithEntry(text, *old, address ? std::optional(line + CommentOn(text, old->key.line)) : std::nullopt);
  if (!address) return text;
  const auto& first = keys.entries.front().key;
  return WithLines(text, first.line - 1, 0, std::string(first.column, ' ') + line);
}

std::string PairingLine(const Config& config, const std::vector<std::string>& fingerprints) {
  return fmt::format("duet peers add {} --fingerprint {}{}", config.name, fmt::join(fingerprints, " --fingerprint "),
                     config.link.listen ? fmt::format(" --address YOUR_HOST:{}", config.link.listen->port) : "");
}

std::string PinningLine(const Config& config, const std::vector<std::string>& fingerprints) {
  return fmt::format("duet peers pin {} --fingerprint {}", config.name, fmt::join(fingerprints, " --fingerprint "));
}

}  // namespace duet
