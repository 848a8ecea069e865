// Every failure that Duet reports. A message never holds a secret value.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace duet {

// Clients, the store and the peer know a code by its name, so a name never changes.
enum class Code : std::uint8_t {
  kBadInput,
  kNotFound,
  kIdInUse,
  kResourceExhausted,
  kRefused,
  kPermissionDenied,
  kTermsMismatch,
  kPeerTimeout,
  kQueueTimeout,
  kDeadlineExceeded,
  kCancelled,
  kLinkLost,
  kPeerFailed,
  kPeerMisbehaved,
  kCheating,
  kRestarted,
  kUnreachable,
  kSystem,
  kInternal,
  kOverflow,
  kDivisionByZero,
  kRepeatedKey,
  kBoundExceeded,
  kBrokenOff,
};

inline constexpr std::size_t kCodeCount = static_cast<std::size_t>(Code::kBrokenOff) + 1;

std::string_view CodeName(Code code);
std::optional<Code> ParseCode(std::string_view name);

// Not a std::runtime_error: copies go to other threads, and TSan cannot see how that class shares its text.
class Error : public std::exception {
 public:
  template <typename... Args>
  Error(Code code, fmt::format_string<Args...> format, Args&&... args)
      : code_(code), message_(std::make_shared<const std::string>(fmt::format(format, std::forward<Args>(args)...))) {}

  Code code() const { return code_; }
  const char* what() const noexcept override { return message_->c_str(); }

 private:
  Code code_;
  std::shared_ptr<const std::string> message_;
};

template <Code kCode>
class TypedError : public Error {
 public:
  template <typename... Args>
  explicit TypedError(fmt::format_string<Args...> format, Args&&... args)
      : Error(kCode, format, std::forward<Args>(args)...) {}
};

using BadInput = TypedError<Code::kBadInput>;
using NotFound = TypedError<Code::kNotFound>;
using LimitPassed = TypedError<Code::kResourceExhausted>;
using Refused = TypedError<Code::kRefused>;
using PermissionDenied = TypedError<Code::kPermissionDenied>;
using TermsMismatch = TypedError<Code::kTermsMismatch>;
using LinkLost = TypedError<Code::kLinkLost>;
using PeerMisbehaved = TypedError<Code::kPeerMisbehaved>;
using Cheating = TypedError<Code::kCheating>;
using SystemError = TypedError<Code::kSystem>;
using InternalError = TypedError<Code::kInternal>;

// Runs `read`, and puts `source` (an option or a file) in front of the message of any BadInput.
auto Reading(std::string_view source, auto read) {
  try {
    return read();
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", source, error.what());
  }
}

// Gives any exception a code, at the edge of a task or a request.
Error AsError(const std::exception& exception);

// What the operating system calls an errno value.
std::string ErrnoText(int number);

}  // namespace duet
