#include "daemon/scheduler/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "daemon/system/cores.h"

namespace duet {

void SplitOverThreads(std::size_t count, const std::function<void(std::size_t)>& step) {
  constexpr unsigned kMostThreads = 16;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) step(index);
  };
  std::vector<std::future<void>> helpers;
  for (unsigned i = 1; i < std::min(UsableCores(), kMostThreads); ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace duet
