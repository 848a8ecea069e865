#include "daemon/api/rpc.h"

#include <algorithm>

#include "daemon/telemetry/log.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

grpc::StatusCode CanonicalCode(Code code) {
  switch (code) {
    case Code::kBadInput:
      return grpc::INVALID_ARGUMENT;
    case Code::kNotFound:
      return grpc::NOT_FOUND;
    case Code::kIdInUse:
      return grpc::ALREADY_EXISTS;
    case Code::kResourceExhausted:
      return grpc::RESOURCE_EXHAUSTED;
    case Code::kRefused:
    case Code::kTermsMismatch:
      return grpc::FAILED_PRECONDITION;
    case Code::kPermissionDenied:
      return grpc::PERMISSION_DENIED;
    case Code::kPeerTimeout:
    case Code::kQueueTimeout:
    case Code::kDeadlineExceeded:
      return grpc::DEADLINE_EXCEEDED;
    case Code::kCancelled:
      return grpc::CANCELLED;
    case Code::kLinkLost:
    case Code::kPeerFailed:
    case Code::kPeerMisbehaved:
    case Code::kCheating:
    case Code::kBrokenOff:
    case Code::kRestarted:
      return grpc::ABORTED;
    case Code::kOverflow:
    case Code::kDivisionByZero:
    case Code::kRepeatedKey:
    case Code::kBoundExceeded:
      return grpc::OUT_OF_RANGE;
    case Code::kUnreachable:
      return grpc::UNAVAILABLE;
    case Code::kSystem:
    case Code::kInternal:
      break;
  }
  return grpc::INTERNAL;
}

}  // namespace

grpc::Status StatusOf(const Error& error, grpc::ServerContext& context) {
  const grpc::StatusCode status = CanonicalCode(error.code());
  if (status == grpc::INTERNAL) Log(Severity::kError, "an API call failed: {}", error.what());
  context.AddTrailingMetadata("duet-error-code", std::string(CodeName(error.code())));
  return {status, error.what()};
}

std::vector<std::string> ParseResourceName(std::string_view name, std::string_view pattern) {
  const std::vector<std::string_view> expected = Split(pattern, '/');
  const std::vector<std::string_view> given = Split(name.substr(0, kKiB), '/');
  std::vector<std::string> parts;
  const auto fits = [&](std::string_view part, std::string_view wanted) {
    if (wanted == "*") parts.emplace_back(part);
    return wanted == "*" ? !part.empty() : part == wanted;
  };
  if (!std::ranges::equal(given, expected, fits))
    throw BadInput("the name '{}' is not of the form {}", Printable(name), pattern);
  return parts;
}

std::size_t PageSize(std::int32_t requested) {
  if (requested < 0) throw BadInput("page_size is negative");
  return requested == 0 ? 100 : std::min(requested, 1000);
}

std::uint64_t PageOffset(const std::string& token) {
  const auto offset = token.empty() ? 0 : ParseUnsigned(token);
  if (!offset) throw BadInput("page_token is not one that this call returned");
  return *offset;
}

void SetTime(google::protobuf::Timestamp& message, Timestamp time) {
  const std::int64_t milliseconds = time.time_since_epoch().count();
  message.set_seconds(milliseconds / 1000);
  message.set_nanos(static_cast<std::int32_t>(milliseconds % 1000 * 1'000'000));
}

Milliseconds DurationOf(const google::protobuf::Duration& duration, std::string_view field) {
  constexpr std::int64_t kLongestSeconds = 3650LL * 86400;
  if (duration.seconds() >= 0 && duration.seconds() <= kLongestSeconds) {
    const auto length = std::chrono::seconds(duration.seconds()) + std::chrono::nanoseconds(duration.nanos());
    if (length.count() > 0) return std::chrono::ceil<Milliseconds>(length);
  }
  throw BadInput("{} must be more than zero and at most 3650 days", field);
}

std::string PeerOfParent(const std::string& parent, const ClientConfig& client) {
  std::string peer = parent.empty() ? "-" : ParseResourceName(parent, "peers/*").front();
  if (peer == "-") return "";
  client.CheckMayUse(peer);
  return peer;
}

void GrowUpload(Reservation& upload, std::uint64_t bytes) {
  if (!upload.Grow(bytes)) throw LimitPassed("too much is being uploaded at once (limits.uploads); try again shortly");
}

}  // namespace duet
