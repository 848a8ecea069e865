// Why a link is down, and what an operator can do about it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/base/errors.h"

namespace duet {

enum class LinkDownReason : std::uint8_t {
  kWaiting,
  kRefused,
  kTimedOut,
  kUnreachable,
  kWrongFingerprint,
  kNotPinned,
  kWrongVersion,
  kLost
};

// Clients know a reason by its name, so a name never changes.
std::string_view LinkDownReasonName(LinkDownReason cause);
std::string_view AdviceFor(LinkDownReason cause);

class LinkDownError : public Error {
 public:
  LinkDownError(LinkDownReason cause, const Error& error, bool is_peers_refusal = false)
      : Error(error), cause_(cause), is_peers_refusal_(is_peers_refusal) {}
  LinkDownReason cause() const { return cause_; }
  // Whether the other end proved a pinned key, and then would not take the connection.
  bool is_peers_refusal() const { return is_peers_refusal_; }

 private:
  LinkDownReason cause_;
  bool is_peers_refusal_;
};

LinkDownReason LinkDownReasonOf(const std::exception& exception);
bool IsPeersRefusal(const std::exception& exception);

struct DownReason {
  LinkDownReason cause = LinkDownReason::kWaiting;
  std::string text;
};

}  // namespace duet
