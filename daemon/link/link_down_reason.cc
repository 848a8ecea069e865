#include "daemon/link/link_down_reason.h"

#include <array>
#include <cerrno>

#include "daemon/system/socket.h"

namespace duet {
namespace {

struct DownText {
  std::string_view name;
  std::string_view advice;
};

// In the order of LinkDownReason.
constexpr auto kDownTexts = std::to_array<DownText>({
    {"waiting",
     "If this lasts, the partner's daemon is down or cannot reach link.listen; its `duet status` says which."},
    {"refused", "Nothing listens there: the partner's daemon is down, the port is wrong, or a firewall rejects it."},
    {"timed-out",
     "Nothing answers: a firewall drops the traffic, the address is wrong, or the partner's machine is down."},
    {"unreachable", "Check the peer's address, and this machine's DNS and routes."},
    {"wrong-fingerprint",
     "Confirm the partner's fingerprint by a route that you trust, and never from this message; then `duet peers "
     "pin`."},
    {"not-pinned",
     "The partner must pin this daemon's fingerprint, and reload; `duet identity` prints the line. If the key was just "
     "switched, reload this daemon."},
    {"wrong-version", "The side with the older release must upgrade."},
    {"lost", "The dialling side tries again every second. If this lasts, look at both daemons' logs."},
});

}  // namespace

std::string_view LinkDownReasonName(LinkDownReason cause) {
  return kDownTexts.at(static_cast<std::size_t>(cause)).name;
}
std::string_view AdviceFor(LinkDownReason cause) { return kDownTexts.at(static_cast<std::size_t>(cause)).advice; }

bool IsPeersRefusal(const std::exception& exception) {
  const auto* known = dynamic_cast<const LinkDownError*>(&exception);
  return known != nullptr && known->is_peers_refusal();
}

LinkDownReason LinkDownReasonOf(const std::exception& exception) {
  if (const auto* known = dynamic_cast<const LinkDownError*>(&exception)) return known->cause();
  const auto* socket = dynamic_cast<const NoConnection*>(&exception);
  if (socket == nullptr) return LinkDownReason::kLost;
  if (socket->number() == ECONNREFUSED) return LinkDownReason::kRefused;
  return socket->number() == ETIMEDOUT ? LinkDownReason::kTimedOut : LinkDownReason::kUnreachable;
}

}  // namespace duet
