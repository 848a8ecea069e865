// Runs a protocol between two threads, with correlations made in line, and keeps what each side did.
#pragma once

#include <optional>

#include "engine/planner/choice.h"
#include "engine/values/shares.h"
#include "tests/support/two_parties.h"

namespace duet {

class InlineSupply final : public Supply {
 public:
  InlineSupply(Channel& peer, const Tap& tap, const TaskKeys& task_keys, const TaskId& task,
               std::vector<Demand> demands)
      : peer_(peer), tap_(tap), task_keys_(task_keys), streams_(task), demands_(std::move(demands)) {}

  const TaskKeys& task_keys() const override { return task_keys_; }

  Correlations Take(Kind kind) override {
    const auto demand = std::ranges::find(demands_, kind, &Demand::kind);
    if (demand == demands_.end() || taken_[kind] == demand->blocks())
      throw InternalError("the protocol took more than it priced");
    const std::size_t count = demand->ItemsInBlock(taken_[kind]++);
    const std::size_t start = tap_.sent.size();
    Correlations block = Describe(kind).generate(peer_, task_keys_, streams_, count, demand->ResolvedOptions());
    if (const auto* ots = std::get_if<SenderOts>(&block); ots != nullptr && !first_pads)
      first_pads = ots->zero[0] ^ ots->one[0];
    spans.emplace_back(start, tap_.sent.size());
    return block;
  }

  bool used_up() const {
    return std::ranges::all_of(demands_, [&](const Demand& demand) { return taken_[demand.kind] == demand.blocks(); });
  }

  std::optional<Block> first_pads;                         // The XOR of the two messages of the first OT sent.
  std::vector<std::pair<std::size_t, std::size_t>> spans;  // Of the bytes that it sent.

 private:
  Channel& peer_;
  const Tap& tap_;
  const TaskKeys task_keys_;
  StreamIds streams_;
  const std::vector<Demand> demands_;
  ByKind<std::uint64_t> taken_;
};

// A back end that replays a plan opens the outputs itself, so it can run a semi-honest plan's circuits without that
// step.
inline Plan FittedTo(const Backend& protocol, Plan plan) {
  if (protocol.targets()[0].kind == PlanTarget::Kind::kBound)
    std::erase_if(plan.operators, [](const PlannedOperator& each) { return each.op->description().name == "open"; });
  return plan;
}

struct ProtocolRun {
  struct Side final : Observer {
    void Progress(std::uint64_t and_gates) override { progress.push_back(and_gates); }
    void CheckStop() override {}
    bool StoppedHere() override { return stopped_here; }
    void Releasing() override { released_at = released_at.value_or(tap->sent.size()); }

    const Tap* tap = nullptr;
    std::optional<Plan> plan;  // In place of the agreed one.
    bool stopped_here = false;
    RecordingGuard guard;
    Values outputs;
    std::vector<std::uint64_t> progress;
    std::optional<std::size_t> released_at;  // How much it had sent by then.
    std::optional<Block> first_pads;
    std::vector<std::uint8_t> online;  // What it sent, without the making of correlations.
  };

  // Side n plays party n, and is given only that party's inputs, and its half of the outsiders'.
  void Run(const Backend& protocol, const Plan& plan, const Values& inputs) {
    std::array<Values, 2> own = {Values(plan.signature().inputs.size()), Values(plan.signature().inputs.size())};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const InputPort& port = plan.signature().inputs[i];
      if (!inputs[i]) continue;
      const auto halves = port.is_shared ? split(*inputs[i]) : std::array{*inputs[i], *inputs[i]};
      for (const std::size_t side : {0, 1}) {
        if (Includes(port.givers(), static_cast<Party>(side))) own.at(side)[i] = halves.at(side);
      }
    }
    RunBoth(taps, [&](std::size_t index, Channel& peer) {
      const auto party = static_cast<Party>(index);
      Side& side = sides.at(index);
      side.tap = &taps.at(index);
      Cost cost = protocol.Price(plan, party);
      for (Demand& demand : cost.demands) demand.options = {.ot = source, .checks = checks};
      InlineSupply supply(peer, *side.tap, {KeysIn(cost.domain, index, checks), index == leader, side.guard}, task,
                          cost.demands);
      side.outputs = protocol.Run(FittedTo(protocol, side.plan.value_or(plan)), own.at(index),
                                  {.party = party, .task = task, .peer = peer, .supply = supply, .observer = side});
      side.first_pads = supply.first_pads;
      std::size_t from = 0;
      supply.spans.emplace_back(side.tap->sent.size(), 0);
      for (const auto& [start, end] : supply.spans) {
        std::ranges::copy(Bytes(side.tap->sent).subspan(from, start - from), std::back_inserter(side.online));
        from = end;
      }
      if (!supply.used_up()) throw InternalError("the protocol took less than it priced");
    });
  }

  TaskId task = NewTask();
  std::size_t leader = 0;
  OtSource source = OtSource::kAlsz;
  OtChecks checks = OtChecks::kOn;
  std::function<std::array<Column, 2>(const Column&)> split = SplitIntoShares;
  Taps taps;
  std::array<Side, 2> sides;
};

}  // namespace duet
