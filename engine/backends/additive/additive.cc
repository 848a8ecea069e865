#include "engine/backends/additive/additive.h"

#include <algorithm>
#include <utility>

#include "engine/backends/additive/exchange.h"
#include "engine/backends/gmw/and_level.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/sliced_machine.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

class MixedMachine final : public SlicedMachine {
 public:
  MixedMachine(const Plan& plan, LocalInputStream& local_inputs, const Context& context)
      : SlicedMachine(plan, local_inputs, context.party == Party::k0),
        plan_(plan),
        context_(context),
        ands_(plan, context),
        words_(context.party),
        exchange_(context, words_),
        totals_(plan.registers.size()) {
    total_bit_.Shape(1, 1);
  }

  void Run() override {
    const RingCircuit& ring = part().ring != nullptr ? *part().ring : no_ring_;
    words_.Shape(ring.slots, rows());
    ForEachLevel(*part().circuit, part().ring, [&](const MixedLevel& level) {
      context_.observer.Progress(work_done_);
      for (const RingGate& gate : level.local) words_.RunLocal(gate, ring.TermsOf(gate), slots());
      Xor(level.xors);
      if (!level.ands.empty() || !level.exchanged.empty()) Exchange(ring, level);
    });
  }

  void Write(Slot slot, RegisterId id, std::uint32_t bit, const RowRun& run) override {
    if (plan_.registers[id].representation != Representation::kRingTotal)
      return SlicedMachine::Write(slot, id, bit, run);
    const std::uint64_t* const line = slots()[slot];
    const std::uint64_t last = (rows() - 1) / 64;
    std::uint64_t ones = OnesIn(LowBits(line[last], rows() - 64 * last));
    for (std::uint64_t word = 0; word < last; ++word) ones += OnesIn(line[word]);
    totals_[id] += ones << bit;
  }

  void Read(RegisterId id, std::uint32_t bit, const RowRun& run, Slot slot, std::uint64_t row) override {
    if (plan_.registers[id].representation != Representation::kRingTotal)
      return SlicedMachine::Read(id, bit, run, slot, row);
    *total_bit_[0] = totals_[id] >> bit;
    total_bit_.Read(0, run, slots()[slot], row);
  }

 private:
  void Exchange(const RingCircuit& ring, const MixedLevel& level) {
    const ExchangeCost cost(ring, level.exchanged);
    std::array out = {ands_.Mask(slots(), level.ands, rows()), exchange_.Mask(ring, level.exchanged, cost, slots())};
    std::array in = {ands_.incoming(), exchange_.incoming()};
    const auto next = [](auto& parts) { return std::exchange(parts.at(parts[0].empty() ? 1 : 0), {}); };
    context_.peer.Stream([&] { return next(out); }, [&] { return next(in); });
    ands_.Unmask(slots(), level.ands, rows());
    exchange_.Unmask(ring, level.exchanged);
    work_done_ += (level.ands.size() + cost.work) * rows();
  }

  const Plan& plan_;
  const Context& context_;
  const RingCircuit no_ring_;
  AndLevel ands_;
  RingWords words_;
  RingExchange exchange_;
  SecretVector<std::uint64_t> totals_;
  BitMatrix total_bit_;
  std::uint64_t work_done_ = 0;
};

}  // namespace

// Always the shallow circuits, so that no operation takes more rounds than in the thesis.
std::span<const PlanTarget> Additive::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kRings, Family::kDepth}};
  return kTargets;
}

Cost Additive::Price(const Plan& plan, Party party) const {
  Cost cost = Gmw().Price(plan, party);
  ByKind<std::uint64_t> items;
  std::array<std::uint64_t, 2> ots{};
  std::uint64_t most_words = 0;
  ForEachJointBatch(plan, kSlicedBatching, [&](const WiredCircuit& part, std::uint64_t rows, std::uint64_t times) {
    if (part.ring == nullptr) return;
    most_words = std::max(most_words, part.ring->words * rows);
    ForEachLevel(*part.circuit, part.ring, [&](const MixedLevel& level) {
      const ExchangeCost each(*part.ring, level.exchanged);
      cost.sent += times * DivideRoundingUp(each.bits.at(IndexOf(party)) * rows, 8);
      cost.received += times * DivideRoundingUp(each.bits.at(IndexOf(Other(party))) * rows, 8);
      cost.work += each.work * rows * times;
      if (level.ands.empty() && !level.exchanged.empty()) cost.flights += times;
      for (const KindInfo& kind : Kinds()) items[kind.kind] += each.triples[kind.kind] * rows * times;
      for (const std::size_t sender : {0, 1}) ots.at(sender) += each.ots.at(sender) * rows * times;
    });
  });
  cost.memory += 2 * most_words * sizeof(std::uint64_t);  // The buffers grow at different times.
  for (const KindInfo& kind : Kinds()) cost.Use(kind.kind, items[kind.kind]);
  for (const std::size_t sender : {0, 1})
    cost.Use(sender == IndexOf(party) ? Kind::kOtSend : Kind::kOtReceive, ots.at(sender));
  return cost;
}

Values Additive::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  LocalInputStream local_inputs = InputStreamOfShares(plan, inputs, context);
  MixedMachine machine(plan, local_inputs, context);
  return RunOperators(plan, kSlicedBatching, machine, local_inputs, context);
}

}  // namespace duet
