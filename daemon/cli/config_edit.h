// Writes configurations as text, so that what an operator put in one, comments included, stays as it is.
#pragma once

#include <optional>
#include <string>

#include "daemon/config/config.h"

namespace duet {

inline constexpr const char* kServiceUser = "duet";
inline constexpr std::string_view kHowToReload = "`systemctl reload duetd`, or SIGHUP";

// Where a daemon keeps its state and its socket: beside the configuration, or where the systemd unit has its folders.
enum class Layout : std::uint8_t { kBeside, kSystem };

std::string NewConfigText(const std::string& name, const std::optional<Address>& listen,
                          const std::optional<Address>& metrics, Layout layout = Layout::kBeside);

// Throws BadInput if the layout of `text` leaves no sure place for the peer.
std::string WithPeer(const std::string& text, const PeerConfig& peer);
// These two take the text of a valid configuration that has the peer, and replace its fingerprints or its address.
std::string WithPins(const std::string& text, const std::string& peer, const std::vector<std::string>& fingerprints);
std::string WithAddress(const std::string& text, const std::string& peer, const std::optional<Address>& address);

// The command that a partner runs to reach this daemon, with those of its keys.
std::string PairingLine(const Config& config, const std::vector<std::string>& fingerprints);
std::string PinningLine(const Config& config, const std::vector<std::string>& fingerprints);

}  // namespace duet
