// The daemon's process: its arguments, its signals, what it tells systemd, and the order in which its parts start and
// stop.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "daemon/api/server.h"
#include "daemon/system/memory.h"
#include "daemon/telemetry/log.h"

namespace duet {
namespace {

// Must precede the first thread, which inherits the signal mask. Returns the signals that the main thread waits for.
// NOLINTBEGIN(concurrency-mt-unsafe)
sigset_t PrepareProcess() {
  umask(077);
  const rlimit no_core_dumps{0, 0};  // One would hold keys and inputs.
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  prctl(PR_SET_DUMPABLE, 0);  // The limit alone does not stop a dump to a pipe.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  KeepFreedPages();

  // A closed log pipe or a file size limit must fail a write, and not end the process.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_IGN));
  sigset_t signals;
  sigemptyset(&signals);
  for (const int awaited : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, awaited);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}
// NOLINTEND(concurrency-mt-unsafe)

// Does nothing unless systemd started the daemon.
void Notify(const std::string& state) { sd_notify(0, state.c_str()); }

std::int64_t Microseconds(Clock::duration time) { return std::chrono::ceil<std::chrono::microseconds>(time).count(); }

bool NeedsRestart(const Config& config, const Config& at_start) {
  const auto fixed = [](const Config& each) {
    return std::tie(each.state_dir, each.storage_key, each.api.socket, each.api.mode, each.api.group, each.api.listen,
                    each.link.listen, each.metrics_listen);
  };
  return fixed(config) != fixed(at_start);
}

class Service {
 public:
  Service(Path file, const Config& config)
      : file_(std::move(file)),
        at_start_(config),
        grace_(config.limits.shutdown_grace),
        node_(config),
        api_(config, node_) {}

  void Run(const sigset_t& signals) {
    std::uint64_t watchdog = 0;
    const bool watched = sd_watchdog_enabled(0, &watchdog) > 0;
    constexpr std::uint64_t kLongestTick = 999'999;
    const timespec tick{
        0, static_cast<std::int64_t>(1000 * (watched ? std::min(watchdog / 4, kLongestTick) : kLongestTick))};
    Log(Severity::kInfo, "duetd {} is ready as {} with fingerprint {}", DUET_VERSION, at_start_.name,
        node_.fingerprint());
    Notify("READY=1");
    for (int signal = 0; (signal = sigtimedwait(&signals, nullptr, &tick)) != SIGTERM && signal != SIGINT;) {
      if (signal == SIGHUP) Reload();
      api_.FollowCertificates();
      node_.AwaitSignsOfLife();
      if (watched) Notify("WATCHDOG=1");
    }
    Log(Severity::kInfo, "stopping");
    // With time for open checks and for the disk.
    Notify(fmt::format("STOPPING=1\nEXTEND_TIMEOUT_USEC={}", Microseconds(grace_ + std::chrono::minutes(1))));
    api_.BeginShutdown();
    node_.Shutdown();
  }

 private:
  void Reload() {
    Notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", Microseconds(Clock::now().time_since_epoch())));
    try {
      const Config config = LoadConfig(file_);
      api_.Reload(config, [&] { node_.Reload(config); });
      grace_ = config.limits.shutdown_grace;
      SetLogLevel(config.log_level);
      SetLogFormat(config.log_format);
      if (NeedsRestart(config, at_start_)) {
        Log(Severity::kWarning,
            "changes to state_dir, storage_key, the API's socket and any listen take effect only at a restart");
      }
      node_.set_reload_error("");
      Log(Severity::kInfo, "reloaded the configuration");
      Notify("READY=1\nSTATUS=");
    } catch (const std::exception& exception) {
      node_.set_reload_error(exception.what());
      Log(Severity::kError, "the configuration was not reloaded: {}", exception.what());
      Notify("READY=1\nSTATUS=The last reload failed, and the old configuration stands");
    }
  }

  const Path file_;
  const Config at_start_;
  Milliseconds grace_;
  Node node_;
  ApiServer api_;
};

int StatusFor(const std::exception& exception) { return AsError(exception).code() == Code::kBadInput ? 2 : 1; }

int Serve(const Path& file) {
  const sigset_t signals = PrepareProcess();
  const Config config = LoadConfig(file);
  SetLogLevel(config.log_level);
  SetLogFormat(config.log_format);
  try {
    CheckApiConfig(config.api, config.state_dir);
    Service(file, config).Run(signals);
    return 0;
  } catch (const std::exception& exception) {
    Log(Severity::kError, "duetd cannot run: {}", exception.what());
    return StatusFor(exception);
  }
}

void CheckConfiguration(const Path& file) {
  const Config config = LoadConfig(file);
  CheckApiConfig(config.api, config.state_dir);
  if (config.metrics_listen) Metrics::CheckAddress(*config.metrics_listen);
  config.CheckNoPeerHas(Identity::Load(config.identity).fingerprint());
  if (const auto next = Identity::LoadIfThere(NextIdentityFile(config.identity)))
    config.CheckNoPeerHas(next->fingerprint());
  // Without `storage_key`, the key may be a credential that only the service is given.
  if (!config.storage_key.empty()) Store::Check(config.state_dir, config.storage_key);
  fmt::print("{} is valid\n", file.string());
}

int RunDaemon(int argc, char** argv) {
  CLI::App app("Duet's daemon: secure two-party computation with paired peers. It runs in the foreground.", "duetd");
  std::string file = kDefaultConfigFile;
  bool check = false;
  app.add_option("--config", file, "The configuration")
      ->type_name("FILE")
      ->envname("DUET_CONFIG")
      ->capture_default_str();
  app.add_flag("--check", check, "Validate the configuration and exit");
  app.set_version_flag("--version", "duetd " DUET_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!check) return Serve(file);
  CheckConfiguration(file);
  return 0;
}

}  // namespace
}  // namespace duet

int main(int argc, char** argv) {
  try {
    return duet::RunDaemon(argc, argv);
  } catch (const std::exception& exception) {
    static_cast<void>(std::fprintf(stderr, "duetd: %s\n", exception.what()));
    return duet::StatusFor(exception);
  }
}
