// Runs both roles of a protocol in one process, over channels that record, alter and cut what passes.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <future>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engine/base/errors.h"
#include "engine/channel/memory_channel.h"
#include "engine/correlations/keys.h"
#include "engine/crypto/random.h"
#include "engine/ot/base_ot.h"

namespace duet {

// What one side sends.
struct Tap {
  std::vector<std::uint8_t> sent;
  std::function<void(std::size_t position, std::uint8_t& byte)> alter;
  std::vector<std::size_t> sizes;  // Of the messages, each of which is what one call passed.
  std::function<void(std::size_t index, MutableBytes message)> rewrite;
  std::size_t cut_after = std::numeric_limits<std::size_t>::max();
  Traffic traffic;
  std::array<std::size_t, 2> check{};  // How many messages had been sent when the last check began, and when it ended.

  std::vector<Block> BlocksAt(std::size_t position, std::size_t count) const {
    if (position + count * sizeof(Block) > sent.size()) throw InternalError("fewer bytes were sent than expected");
    std::vector<Block> blocks(count);
    std::copy_n(sent.data() + position, count * sizeof(Block), AsMutableBytes(blocks).begin());
    return blocks;
  }
};
using Taps = std::array<Tap, 2>;

class TappedChannel final : public Channel {
 public:
  TappedChannel(std::unique_ptr<Channel> inner, Tap& tap) : inner_(std::move(inner)), tap_(tap) {}
  ~TappedChannel() override { tap_.traffic = TakeTraffic(); }

  void Flush() override { inner_->Flush(); }
  void BeginCheck() noexcept override { tap_.check[0] = tap_.sizes.size(); }
  void EndCheck() noexcept override { tap_.check[1] = tap_.sizes.size(); }

  // Records `out` when it first sees it.
  void WriteOrRead(Bytes& out, MutableBytes& in) override {
    if (unsent_ == 0) unsent_ = Pass(out).size();
    Bytes rest = Bytes(tap_.sent).last(unsent_);
    inner_->WriteOrRead(rest, in);
    unsent_ = rest.size();
    out = out.last(unsent_);
  }

 private:
  void Write(Bytes bytes) override { inner_->Send(Pass(bytes)); }

  Bytes Pass(Bytes bytes) {
    const std::size_t start = tap_.sent.size();
    if (start + bytes.size() > tap_.cut_after) throw LinkLost("the test cut the channel");
    tap_.sent.insert(tap_.sent.end(), bytes.begin(), bytes.end());
    for (std::size_t i = start; tap_.alter && i < tap_.sent.size(); ++i) tap_.alter(i, tap_.sent[i]);
    if (!bytes.empty() && tap_.rewrite) tap_.rewrite(tap_.sizes.size(), std::span(tap_.sent).subspan(start));
    if (!bytes.empty()) tap_.sizes.push_back(bytes.size());
    return Bytes(tap_.sent).subspan(start);
  }

  std::unique_ptr<Channel> inner_;
  Tap& tap_;
  std::size_t unsent_ = 0;
};

// Calls `role` for sides 0 and 1 at once. If either throws, so does this, preferring a cause to a lost channel.
inline void RunBoth(Taps& taps, const std::function<void(std::size_t side, Channel& peer)>& role) {
  auto ends = MakeMemoryChannels();
  std::array<std::exception_ptr, 2> causes;
  std::array<std::exception_ptr, 2> losses;
  const auto run = [&](std::size_t side) {
    try {
      TappedChannel channel(std::move(ends.at(side)), taps.at(side));
      role(side, channel);
      channel.Flush();
    } catch (const LinkLost&) {
      losses.at(side) = std::current_exception();
    } catch (...) {
      causes.at(side) = std::current_exception();
    }
  };
  std::thread other(run, 1);
  run(0);
  other.join();
  for (const std::exception_ptr& failure : {causes[0], causes[1], losses[0], losses[1]}) {
    if (failure) std::rethrow_exception(failure);
  }
}

// A thread for each step.
inline void AllAtOnce(std::size_t count, const std::function<void(std::size_t)>& step) {
  std::vector<std::future<void>> steps;
  steps.reserve(count);
  for (std::size_t index = 0; index < count; ++index) steps.push_back(std::async(std::launch::async, step, index));
  for (std::future<void>& each : steps) each.get();
}

inline TaskId NewTask() { return {Random<Digest>()}; }

// From real base OTs, run once per process. Side 0 leads.
template <KeyDomain kDomain, OtChecks kChecks = OtChecks::kOn>
const DomainKeys& KeysInDomain(std::size_t side) {
  static const auto kKeys = [] {
    std::array<std::optional<DomainKeys>, 2> keys;
    Taps taps;
    const TaskId task = NewTask();
    RunBoth(taps, [&](std::size_t who, Channel& peer) {
      keys.at(who).emplace(kDomain, peer, task, who == 0, OneByOne, kChecks);
    });
    return keys;
  }();
  return *kKeys.at(side);
}

inline const DomainKeys& KeysIn(KeyDomain domain, std::size_t side, OtChecks checks = OtChecks::kOn) {
  if (domain == KeyDomain::kSemiHonest && checks == OtChecks::kOff)
    return KeysInDomain<KeyDomain::kSemiHonest, OtChecks::kOff>(side);
  constexpr std::array kOfDomain = {KeysInDomain<kKeyDomains[0]>, KeysInDomain<kKeyDomains[1]>,
                                    KeysInDomain<kKeyDomains[2]>, KeysInDomain<kKeyDomains[3]>};
  return kOfDomain.at(static_cast<std::size_t>(domain))(side);
}

// For the papers' own protocols.
inline const DomainKeys& UncheckedKeys(std::size_t side) {
  return KeysIn(KeyDomain::kSemiHonest, side, OtChecks::kOff);
}
inline const EpochKeys& KeysOfSide(std::size_t side) { return UncheckedKeys(side).semi_honest(); }

// Writes a letter for each call.
struct RecordingGuard final : Guard {
  void Judge(bool passed, std::string_view otherwise) override {
    calls += passed ? 'j' : 'F';
    if (!passed && !is_lenient) throw Cheating("{}", otherwise);
  }
  void RequireKeys() override {
    if (has_lost_keys) throw Cheating("the keys are lost");
  }
  void Challenging() override { calls += '?'; }
  void Unanswered() noexcept override { calls += 'U'; }
  void BrokenOff() noexcept override { calls += 'B'; }
  void Enter(Turn turn) override { calls += turn == Turn::kAlone ? '(' : '['; }
  void Opening() override {
    calls += 'o';
    if (on_opening) on_opening();
  }
  void Passed() override { calls += 'p'; }
  void Leave() noexcept override { calls += ')'; }

  std::string calls;
  bool is_lenient = false;  // As a cheater's is.
  bool has_lost_keys = false;
  std::function<void()> on_opening;
};

}  // namespace duet
