#include "engine/channel/memory_channel.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::size_t kPipeCapacity = 64 * kKiB;

struct Pipes {
  std::mutex mutex;
  std::condition_variable changed;
  std::array<std::deque<std::uint8_t>, 2> toward;
  bool cut = false;
};

class MemoryChannel final : public Channel {
 public:
  MemoryChannel(std::shared_ptr<Pipes> pipes, std::size_t side) : pipes_(std::move(pipes)), side_(side) {}

  ~MemoryChannel() override {
    const std::lock_guard lock(pipes_->mutex);
    pipes_->cut = true;
    pipes_->changed.notify_all();
  }

  void Flush() override {
    Bytes nothing;
    MutableBytes nowhere;
    MoveUntil(nothing, nowhere, [&] { return held_.empty(); });
  }

  void WriteOrRead(Bytes& out, MutableBytes& in) override {
    MoveUntil(out, in, [&, sending = !out.empty(), receiving = !in.empty()] {
      return (sending && out.empty()) || (receiving && in.empty());
    });
  }

 private:
  void Write(Bytes bytes) override {
    if (bytes.size() >= kPipeCapacity) return WriteAndRead(bytes, {});
    held_.insert(held_.end(), bytes.begin(), bytes.end());
    if (held_.size() >= kPipeCapacity) Flush();
  }

  void MoveUntil(Bytes& out, MutableBytes& in, const std::function<bool()>& done) {
    std::unique_lock lock(pipes_->mutex);
    auto& outgoing = pipes_->toward.at(1 - side_);
    auto& incoming = pipes_->toward.at(side_);
    const auto send = [&](Bytes bytes) {
      const auto size = static_cast<std::ptrdiff_t>(std::min(bytes.size(), kPipeCapacity - outgoing.size()));
      outgoing.insert(outgoing.end(), bytes.begin(), bytes.begin() + size);
      return size;
    };
    while (!done()) {
      const std::ptrdiff_t released = send(held_);
      held_.erase(held_.begin(), held_.begin() + released);
      const std::ptrdiff_t sent = send(out);
      out = out.subspan(sent);
      const auto received = static_cast<std::ptrdiff_t>(std::min(in.size(), incoming.size()));
      std::copy(incoming.begin(), incoming.begin() + received, in.begin());
      incoming.erase(incoming.begin(), incoming.begin() + received);
      in = in.subspan(received);
      if (released + sent + received > 0) {
        pipes_->changed.notify_all();
      } else if (pipes_->cut) {
        throw LinkLost("the other end of the channel is closed");
      } else {
        pipes_->changed.wait(lock);
      }
    }
  }

  std::shared_ptr<Pipes> pipes_;
  std::size_t side_;
  std::vector<std::uint8_t> held_;
};

}  // namespace

std::array<std::unique_ptr<Channel>, 2> MakeMemoryChannels() {
  const auto pipes = std::make_shared<Pipes>();
  return {std::make_unique<MemoryChannel>(pipes, 0), std::make_unique<MemoryChannel>(pipes, 1)};
}

}  // namespace duet
