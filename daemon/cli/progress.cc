#include "daemon/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "engine/base/text.h"

namespace duet {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() { Draw(""); }

void ProgressBar::Show(const v1::Job& job) {
  if (job.state() == v1::Job::WAITING) Draw(fmt::format("waiting for {} to submit job {}", job.peer(), job.job_id()));
  if (job.state() == v1::Job::QUEUED) Draw("waiting for " + job.waiting_for());
  if (job.state() == v1::Job::RUNNING) Show(job.progress());
}

void ProgressBar::Show(double progress) {
  constexpr std::size_t kBarWidth = 40;
  if (!first_time_) {
    first_time_ = Clock::now();
    first_progress_ = progress;
  }
  const std::string done(static_cast<std::size_t>(progress * kBarWidth), '#');
  std::string line = fmt::format("[{:{}}] {:3.0f}%", done, kBarWidth, 100 * progress);
  if (progress > first_progress_) {
    const auto left = (Clock::now() - *first_time_) * (1 - progress) / (progress - first_progress_);
    line += fmt::format("  {} left", FormatDuration(std::chrono::ceil<std::chrono::seconds>(left)));
  }
  Draw(line);
}

void ProgressBar::Draw(const std::string& line) const {
  if (!on_terminal_) return;
  winsize size{};
  const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  static_cast<void>(std::fprintf(stderr, "\r%.*s\033[K", columns - 1, line.c_str()));
}

}  // namespace duet
