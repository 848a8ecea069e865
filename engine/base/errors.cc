#include "engine/base/errors.h"

#include <algorithm>
#include <array>
#include <new>
#include <system_error>

namespace duet {
namespace {

constexpr auto kCodeNames = std::to_array<std::string_view>(
    {"BAD_INPUT",         "NOT_FOUND",      "ID_IN_USE",      "RESOURCE_EXHAUSTED", "REFUSED",
     "PERMISSION_DENIED", "TERMS_MISMATCH", "PEER_TIMEOUT",   "QUEUE_TIMEOUT",      "DEADLINE_EXCEEDED",
     "CANCELLED",         "LINK_LOST",      "PEER_FAILED",    "PEER_MISBEHAVED",    "CHEATING",
     "RESTARTED",         "UNREACHABLE",    "SYSTEM",         "INTERNAL",           "OVERFLOW",
     "DIVISION_BY_ZERO",  "REPEATED_KEY",   "BOUND_EXCEEDED", "BROKEN_OFF"});
static_assert(kCodeNames.size() == kCodeCount);

}  // namespace

std::string_view CodeName(Code code) { return kCodeNames.at(static_cast<std::size_t>(code)); }

std::optional<Code> ParseCode(std::string_view name) {
  const auto* found = std::ranges::find(kCodeNames, name);
  if (found == kCodeNames.end()) return std::nullopt;
  return static_cast<Code>(found - kCodeNames.begin());
}

Error AsError(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) return LimitPassed("out of memory");
  if (dynamic_cast<const std::system_error*>(&exception) != nullptr) return SystemError("{}", exception.what());
  return InternalError("{}", exception.what());
}

std::string ErrnoText(int number) { return std::generic_category().message(number); }

}  // namespace duet
