// The daemon's log: one line per event on standard error, as text or JSON. No secret is ever passed here.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/system/throttle.h"
#include "engine/base/mutex.h"

namespace duet {

enum class Severity : std::uint8_t { kDebug, kInfo, kWarning, kError };

// Takes "debug", "info", "warning" or "error".
void SetLogLevel(const std::string& level);
// Takes "text" or "json".
void SetLogFormat(const std::string& format);

// In JSON, each that is not empty has a key of its own. In text, the peer's name starts the line.
struct LogFields {
  std::string_view peer;
  std::string_view job;
  std::string_view code;
};

// Control characters in `line` are escaped, whoever wrote them.
void WriteLog(Severity severity, std::string_view line, const LogFields& fields = {});

template <typename... Args>
void Log(Severity severity, fmt::format_string<Args...> format, Args&&... args) {
  WriteLog(severity, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void LogPeer(Severity severity, std::string_view peer, fmt::format_string<Args...> format, Args&&... args) {
  WriteLog(severity, fmt::format(format, std::forward<Args>(args)...), {peer});
}

// Keeps lines that outsiders can cause from filling the log: ten a minute, and then a count. Thread-safe.
class LogThrottle {
 public:
  void Write(Severity severity, std::string_view line, const LogFields& fields = {});

 private:
  Mutex mutex_;
  Throttle throttle_ ABSL_GUARDED_BY(mutex_){10, std::chrono::minutes(1)};
};

}  // namespace duet
