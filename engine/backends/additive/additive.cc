#include "engine/backends/additive/additive.h"

#include <algorithm>

#include "engine/backends/additive/exchange.h"
#include "engine/backends/gmw/and_level.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/backends/gmw/share_machine.h"

namespace duet {
namespace {

// What runs the tapes of the circuits whose slots are of this type.
template <typename Word>
struct RingUnit {
  RingUnit(const Context& context, RingRegisters& registers)
      : words(context.party, registers), exchange(context, words) {}

  RingWords<Word> words;
  RingExchange<Word> exchange;
};

class MixedLevels final : public LevelRunner {
 public:
  MixedLevels(const WideChoice& choice, RingRegisters& registers, const Context& context, WorkDone& work)
      : ands_(choice, context), narrow_(context, registers), wide_(context, registers), work_(work) {}

  void Run(const Batch& batch, BitMatrix& slots) override {
    const RingRoom room = RoomOf(batch.step->joint.tape);
    room.is_wide ? RunWith(wide_, room, batch, slots) : RunWith(narrow_, room, batch, slots);
  }

 private:
  template <typename Word>
  void RunWith(RingUnit<Word>& unit, const RingRoom& room, const Batch& batch, BitMatrix& slots) {
    const WiredCircuit& part = batch.step->joint;
    unit.words.Begin(batch, part.tape, room.slots);
    ForEachLevel(*part.circuit, part.tape, [&](const MixedLevel& level) {
      for (const Instruction& instruction : level.local) unit.words.RunLocal(instruction, slots);
      slots.Xor(level.xors);
      const ExchangeCost cost(level.exchanged);
      if (!level.ands.empty() || !level.exchanged.empty()) {
        ands_.Mask(slots, part, level.ands, batch.rows);
        const Bytes message = unit.exchange.Mask(level.exchanged, cost, slots);
        ands_.Exchange(message, unit.exchange.incoming());
        ands_.Unmask(slots);
        unit.exchange.Unmask(level.exchanged);
      }
      work_.Add((level.ands.size() + cost.work) * batch.rows);
    });
  }

  AndLevel ands_;
  RingUnit<std::uint64_t> narrow_;
  RingUnit<__uint128_t> wide_;
  WorkDone& work_;
};

class MixedMachine final : public ShareMachine {
 public:
  MixedMachine(const Plan& plan, const Values& inputs, const Context& context, WideAndsByOts when)
      : ShareMachine(plan, inputs, context), plan_(plan), choice_(plan, when) {
    const Lock lock(rings_.mutex);
    rings_.by_id.resize(plan.registers.size());
  }

  // A register of ring words has no lines of bits, so as bits it reads as zeros.
  void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) override {
    if (plan_.registers[id].representation != Representation::kRingWords) return ShareMachine::Allocate(id, bits, rows);
    const Lock lock(rings_.mutex);
    rings_.by_id[id] = RingRegister(bits, rows);
  }

  void Release(RegisterId id) override {
    ShareMachine::Release(id);
    const Lock lock(rings_.mutex);
    rings_.by_id[id] = {};
  }

 private:
  std::unique_ptr<LevelRunner> NewRunner(const Context& context, WorkDone& work) override {
    return std::make_unique<MixedLevels>(choice_, rings_, context, work);
  }

  const Plan& plan_;
  const WideChoice choice_;
  RingRegisters rings_;
};

}  // namespace

// Always the shallow circuits, so that no operation takes more rounds than in the thesis.
std::span<const PlanTarget> Additive::targets() const {
  static constexpr std::array kTargets = {
      PlanTarget{PlanTarget::Kind::kRings, Family::kDepth},
      PlanTarget{PlanTarget::Kind::kRings, Family::kDepth, PlanTarget::Tables::kByMessages}};
  return kTargets;
}

Cost Additive::Price(const Plan& plan, Party party) const {
  Cost cost = Gmw(when_).Price(plan, party);
  ByKind<std::uint64_t> items;
  std::array<std::uint64_t, 2> ots{};
  std::array<std::uint64_t, 2> most_words{};  // In narrow circuits, and in wide ones.
  ForEachJointBatch(plan, kSlicedBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t times) {
    if (part.tape.empty()) return;
    const RingRoom room = RoomOf(part.tape);
    std::uint64_t& most = most_words.at(room.is_wide ? 1 : 0);
    most = std::max(most, room.words * rows);
    ForEachLevel(*part.circuit, part.tape, [&](const MixedLevel& level) {
      const ExchangeCost each(level.exchanged);
      cost.sent += times * DivideRoundingUp(each.bits.at(IndexOf(party)) * rows, 8);
      cost.received += times * DivideRoundingUp(each.bits.at(IndexOf(Other(party))) * rows, 8);
      cost.work += each.work * rows * times;
      if (level.ands.empty() && !level.exchanged.empty()) cost.flights += times;
      for (const KindInfo& kind : Kinds()) items[kind.kind] += each.triples[kind.kind] * rows * times;
      for (const std::size_t sender : {0, 1}) ots.at(sender) += each.ots.at(sender) * rows * times;
    });
  });
  cost.memory += 2 * (most_words[0] + most_words[1]) * sizeof(std::uint64_t);  // The buffers grow at different times.
  for (const KindInfo& kind : Kinds()) cost.Use(kind.kind, items[kind.kind]);
  UseOts(ots, party, cost);
  return cost;
}

Values Additive::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  return MixedMachine(plan, inputs, context, when_).RunPlan();
}

}  // namespace duet
