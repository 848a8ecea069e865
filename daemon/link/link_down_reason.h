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
  LinkDownError(LinkDownReason cause, const Error& error) : Error(error), cause_(cause) {}
  LinkDownReason cause() const { return cause_; }

 private:
  LinkDownReason cause_;
};

LinkDownReason LinkDownReasonOf(const std::exception& exception);

struct DownReason {
  LinkDownReason cause = LinkDownReason::kWaiting;
  std::string text;
};

}  // namespace duet
