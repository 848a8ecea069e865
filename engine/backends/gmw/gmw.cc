#include "engine/backends/gmw/gmw.h"

#include "engine/backends/gmw/and_level.h"
#include "engine/backends/gmw/share_machine.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/footprint.h"

namespace duet {
namespace {

class GateLevels final : public LevelRunner {
 public:
  GateLevels(const WideChoice& choice, const Context& context, WorkDone& work) : level_(choice, context), work_(work) {}

  void Run(const Batch& batch, BitMatrix& slots) override {
    const WiredCircuit& part = batch.step->joint;
    ForEachLevel(*part.circuit, {}, [&](const MixedLevel& level) {
      slots.Xor(level.xors);
      if (!level.ands.empty()) {
        level_.Mask(slots, part, level.ands, batch.rows);
        level_.Exchange();
        level_.Unmask(slots);
      }
      work_.Add(level.ands.size() * batch.rows);
    });
  }

 private:
  AndLevel level_;
  WorkDone& work_;
};

class GateMachine final : public ShareMachine {
 public:
  GateMachine(const Plan& plan, const Values& inputs, const Context& context, WideAndsByOts when)
      : ShareMachine(plan, inputs, context), choice_(plan, when) {}

 private:
  std::unique_ptr<LevelRunner> NewRunner(const Context& context, WorkDone& work) override {
    return std::make_unique<GateLevels>(choice_, context, work);
  }

  const WideChoice choice_;
};

}  // namespace

// Shallow circuits save rounds, but with many rows their extra gates cost more than those.
std::span<const PlanTarget> Gmw::targets() const {
  constexpr auto kBits = PlanTarget::Kind::kBits;
  constexpr auto kByMessages = PlanTarget::Tables::kByMessages;
  static constexpr std::array kTargets = {PlanTarget{kBits, Family::kDepth}, PlanTarget{kBits, Family::kSize},
                                          PlanTarget{kBits, Family::kDepth, kByMessages},
                                          PlanTarget{kBits, Family::kSize, kByMessages}};
  return kTargets;
}

Cost Gmw::Price(const Plan& plan, Party party) const {
  const Footprint bits = FootprintOf(plan, kSlicedBatching);
  Cost cost{.and_gates = plan.and_gates, .work = plan.and_gates, .memory = (bits.sliced_joint + bits.clear) / 8};
  AndLevel::Price(plan, party, when_, cost);
  ShareMachine::PriceShards(plan, cost);
  PriceMessages(plan, party, cost);
  return cost;
}

Values Gmw::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  return GateMachine(plan, inputs, context, when_).RunPlan();
}

}  // namespace duet
