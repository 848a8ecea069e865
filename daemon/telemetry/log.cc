#include "daemon/telemetry/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "engine/base/text.h"

namespace duet {
namespace {

// systemd names the stream that it has connected to the journal.
bool WritesToJournal() {
  const char* stream = secure_getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

std::string JsonMember(std::string_view key, std::string_view printable) {
  std::string member = fmt::format(R"("{}":")", key);
  for (const char c : printable) {
    if (c == '"' || c == '\\') member += '\\';
    member += c;
  }
  return member + '"';
}

// A logger for each severity, since the journal takes a line's priority from its start, and adds the time itself.
class Loggers {
 public:
  Loggers() {
    for (std::size_t i = 0; i < kLevels.size(); ++i)
      loggers_.at(i) = std::make_shared<spdlog::logger>("duetd", std::make_shared<spdlog::sinks::stderr_sink_st>());
    SetFormat(false);
  }

  void SetLevel(spdlog::level::level_enum level) {
    for (const auto& logger : loggers_) logger->set_level(level);
  }

  void SetFormat(bool is_json) {
    constexpr std::array kPriorities = {"<7>", "<6>", "<4>", "<3>"};
    const bool journal = WritesToJournal();
    const char* text = journal ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %l %v";
    const char* pattern = is_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})" : text;
    const Lock lock(mutex_);
    is_json_ = is_json;
    for (std::size_t i = 0; i < kLevels.size(); ++i) {
      loggers_.at(i)->set_pattern(std::string(journal ? kPriorities.at(i) : "") + pattern,
                                  spdlog::pattern_time_type::utc);
    }
  }

  void Write(Severity severity, std::string_view line, const LogFields& fields) {
    constexpr std::size_t kLongestLine = 4096;
    const auto index = static_cast<std::size_t>(severity);
    if (!loggers_.at(index)->should_log(kLevels.at(index))) return;
    std::string text = Printable(line, kLongestLine);
    const Lock lock(mutex_);
    if (is_json_) {
      text = JsonMember("message", text);
      for (const auto& [key, value] : {std::pair("peer", fields.peer), {"job", fields.job}, {"code", fields.code}}) {
        if (!value.empty()) text += ',' + JsonMember(key, Printable(value, kLongestLine));
      }
    } else if (!fields.peer.empty()) {
      text = fmt::format("peer {}: {}", fields.peer, text);
    }
    loggers_.at(index)->log(kLevels.at(index), text);
  }

 private:
  static constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                         spdlog::level::err};

  std::array<std::shared_ptr<spdlog::logger>, kLevels.size()> loggers_;
  Mutex mutex_;  // Also held to set a logger's pattern or write with it. Its level is atomic.
  bool is_json_ ABSL_GUARDED_BY(mutex_) = false;
};

// Never destroyed, since gRPC's threads may log while the process exits.
Loggers& TheLog() {
  static auto* const kLoggers = new Loggers();
  return *kLoggers;
}

}  // namespace

void SetLogLevel(const std::string& level) { TheLog().SetLevel(spdlog::level::from_str(level)); }

void SetLogFormat(const std::string& format) { TheLog().SetFormat(format == "json"); }

void WriteLog(Severity severity, std::string_view line, const LogFields& fields) {
  TheLog().Write(severity, line, fields);
}

void LogThrottle::Write(Severity severity, std::string_view line, const LogFields& fields) {
  const Lock lock(mutex_);
  if (!throttle_.Pass()) return;
  if (const std::uint64_t held = throttle_.TakeHeld(); held > 0)
    WriteLog(severity, fmt::format("{} lines like the next were left out", held), {fields.peer});
  WriteLog(severity, line, fields);
}

}  // namespace duet
