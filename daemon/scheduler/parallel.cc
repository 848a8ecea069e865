#include "daemon/scheduler/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

namespace duet {
namespace {

// A job counts as making progress while its own thread uses the CPU, so that thread wakes while the others work.
constexpr std::chrono::milliseconds kShowOfProgress(100);

}  // namespace

Threads UpToThreads(std::size_t most) {
  return {most, [most](std::size_t count, const std::function<void(std::size_t)>& step) {
            std::atomic<std::size_t> next = 0;
            const auto work = [&] {
              for (std::size_t index = next++; index < count; index = next++) step(index);
            };
            std::vector<std::future<void>> helpers;
            while (helpers.size() + 1 < std::min(count, most)) helpers.push_back(std::async(std::launch::async, work));
            work();
            for (std::future<void>& helper : helpers) {
              while (helper.wait_for(kShowOfProgress) == std::future_status::timeout) {
              }
              helper.get();
            }
          }};
}

}  // namespace duet
