#include "engine/backends/additive/additive.h"

#include <algorithm>

#include "engine/backends/additive/exchange.h"
#include "engine/backends/gmw/and_level.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/sliced_machine.h"

namespace duet {
namespace {

// What runs the tapes of the circuits whose slots are of this type.
template <typename Word>
struct RingUnit {
  RingUnit(const Context& context, std::span<RingRegister> registers)
      : words(context.party, registers), exchange(context, words) {}

  RingWords<Word> words;
  RingExchange<Word> exchange;
};

class MixedMachine final : public SlicedMachine {
 public:
  MixedMachine(const Plan& plan, LocalInputStream& local_inputs, const Context& context, WideAndsByOts when)
      : SlicedMachine(plan, local_inputs, context.party == Party::k0),
        plan_(plan),
        context_(context),
        ands_(plan, context, when),
        ring_registers_(plan.registers.size()),
        narrow_(context, ring_registers_),
        wide_(context, ring_registers_) {}

  // A register of ring words has no lines of bits, so as bits it reads as zeros.
  void Allocate(RegisterId id, std::uint32_t bits, std::uint64_t rows) override {
    if (plan_.registers[id].representation != Representation::kRingWords)
      return SlicedMachine::Allocate(id, bits, rows);
    ring_registers_[id] = RingRegister(bits, rows);
  }

  void Release(RegisterId id) override {
    SlicedMachine::Release(id);
    ring_registers_[id] = {};
  }

  void Locate(const Batch& batch) override { batch_ = batch; }

  void Run() override {
    const RingRoom room = RoomOf(part().tape);
    if (room.is_wide) return RunWith(wide_, room);
    RunWith(narrow_, room);
  }

 private:
  template <typename Word>
  void RunWith(RingUnit<Word>& unit, const RingRoom& room) {
    unit.words.Begin(batch_, part().tape, room.slots);
    ForEachLevel(*part().circuit, part().tape, [&](const MixedLevel& level) {
      context_.observer.Progress(work_done_);
      for (const Instruction& instruction : level.local) unit.words.RunLocal(instruction, slots());
      Xor(level.xors);
      if (!level.ands.empty() || !level.exchanged.empty()) ExchangeLevel(unit.exchange, level);
    });
  }

  template <typename Word>
  void ExchangeLevel(RingExchange<Word>& exchange, const MixedLevel& level) {
    const ExchangeCost cost(level.exchanged);
    ands_.Mask(slots(), part(), level.ands, rows());
    const Bytes message = exchange.Mask(level.exchanged, cost, slots());
    ands_.Exchange(message, exchange.incoming());
    ands_.Unmask(slots());
    exchange.Unmask(level.exchanged);
    work_done_ += (level.ands.size() + cost.work) * rows();
  }

  const Plan& plan_;
  const Context& context_;
  AndLevel ands_;
  std::vector<RingRegister> ring_registers_;
  RingUnit<std::uint64_t> narrow_;
  RingUnit<__uint128_t> wide_;
  Batch batch_{};
  std::uint64_t work_done_ = 0;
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
  LocalInputStream local_inputs = InputStreamOfShares(plan, inputs, context);
  MixedMachine machine(plan, local_inputs, context, when_);
  return RunOperators(plan, kSlicedBatching, machine, local_inputs, context);
}

}  // namespace duet
