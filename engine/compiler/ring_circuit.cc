#include "engine/compiler/ring_circuit.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/arithmetic/rounds.h"
#include "engine/base/errors.h"
#include "engine/circuit/slot_allocator.h"

namespace duet {
namespace {

// Bits that are one wire, as a sign's copies are, take one OT between them, and constants take none. The two sides take
// turns to send, so that both directions of the link and both pools are used.
void MergeTerms(RingCircuit& draft) {
  std::vector<RingTerm> merged;
  std::uint32_t turn = 0;
  for (RingGate& gate : draft.gates) {
    const std::span<const RingTerm> terms = draft.TermsOf(gate);
    gate.first_term = static_cast<std::uint32_t>(merged.size());
    std::map<Wire, __uint128_t> weights;
    for (const RingTerm& term : terms) {
      if (gate.op == RingOp::kFromBits) {
        (term.slot == kOneWire ? gate.number : weights[term.slot]) += term.weight;
      } else {
        merged.push_back(term);
      }
    }
    for (const auto& [wire, weight] : weights) {
      if (wire != kZeroWire) merged.push_back(WeightedTerm(wire, turn++ % 2, weight));
    }
    gate.terms = static_cast<std::uint32_t>(merged.size()) - gate.first_term;
  }
  draft.terms = std::move(merged);
}

// To the scheduler, the wires are the first operations, and the ring gates follow them.
class MixedCompiler {
 public:
  MixedCompiler(const Circuit& circuit, Wire first_unpacked, RingCircuit draft)
      : circuit_(circuit),
        first_gate_(circuit.first_gate_wire()),
        first_ring_gate_(first_gate_ + circuit.gates.size()),
        draft_(std::move(draft)),
        scheduler_(first_ring_gate_ + draft_.gates.size()),
        wires_(first_ring_gate_),
        values_(draft_.gates.size()) {
    MergeTerms(draft_);
    for (Wire wire = 0; wire < first_unpacked; ++wire) scheduler_.Place(wire, false, {});
    wires_.CountReads(circuit);
    for (std::uint32_t index = 0; index < draft_.gates.size(); ++index) Schedule(index);
    ScheduleWiresBefore(first_ring_gate_);
    wires_.PlaceInputs(first_unpacked);
  }

  MixedCircuit Finish() && {
    for (const RoundOfWork& round : scheduler_.Rounds()) Emit(WorkOf(round));
    CompiledCircuit& boolean = compiled_.boolean;
    for (const Wire wire : circuit_.outputs) boolean.outputs.push_back(wires_[wire]);
    boolean.slots = wires_.slots();
    compiled_.ring.slots = values_.slots();
    compiled_.ring.is_wide = std::ranges::any_of(draft_.gates, [](const RingGate& gate) { return gate.width > 64; });
    compiled_.ring.words = (compiled_.ring.words + values_.slots()) * (compiled_.ring.is_wide ? 2 : 1);
    return std::move(compiled_);
  }

 private:
  struct Work {
    std::vector<std::uint32_t> local;
    std::vector<Wire> xors;
    std::vector<Wire> ands;
    std::vector<std::uint32_t> exchanged;
  };

  Work WorkOf(const RoundOfWork& round) const {
    const auto part = [&](const std::vector<std::uint32_t>& all, std::vector<Wire>& wires,
                          std::vector<std::uint32_t>& gates) {
      for (const std::uint32_t operation : all) {
        if (operation >= first_ring_gate_) {
          gates.push_back(operation - first_ring_gate_);
        } else if (operation >= first_gate_) {
          wires.push_back(operation);
        }
      }
    };
    Work work;
    part(round.local, work.xors, work.local);
    part(round.exchanged, work.ands, work.exchanged);
    return work;
  }

  // The optimiser keeps gates in order, so the gates before a wire read only what has been unpacked by then.
  void ScheduleWiresBefore(std::size_t end) {
    for (; next_wire_ < end; ++next_wire_) {
      const Gate& gate = circuit_.gates[next_wire_ - first_gate_];
      scheduler_.Place(next_wire_, gate.kind == GateKind::kAnd, std::array{gate.left, gate.right});
    }
  }

  void Schedule(std::uint32_t index) {
    const RingGate& gate = draft_.gates[index];
    const std::span<const RingTerm> terms = draft_.TermsOf(gate);
    const bool writes_terms = gate.op == RingOp::kUnpack;
    std::vector<std::uint32_t> reads;
    for (const std::array operands = {gate.left, gate.right};
         const Slot operand : std::span(operands).first(OperandCount(gate.op))) {
      values_.CountRead(operand);
      reads.push_back(first_ring_gate_ + operand);
    }
    for (const RingTerm& term : terms.first(writes_terms ? 0 : terms.size())) {
      if (!gate.is_exchanged() && term.slot >= first_gate_)
        throw InternalError("an XOR sharing was taken for an additive one");
      ScheduleWiresBefore(term.slot + 1);
      wires_.CountRead(term.slot);
      reads.push_back(term.slot);
    }
    scheduler_.Place(first_ring_gate_ + index, gate.is_exchanged(), reads);
    for (const RingTerm& term : terms.first(writes_terms ? terms.size() : 0))
      scheduler_.Place(term.slot, false, std::array{first_ring_gate_ + index});
  }

  void Emit(const Work& work) {
    CompiledCircuit& boolean = compiled_.boolean;
    const auto size = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    for (const std::uint32_t index : work.local) {
      RingGate& gate = EmitReads(index);
      if (HasResult(gate.op)) gate.out = values_.Write(index);
    }
    for (const Wire wire : work.xors) boolean.gates.push_back(wires_.Run(circuit_.gates[wire - first_gate_], wire));
    // An exchanged gate reads its operands again after the exchange, so its result takes none of their slots.
    for (const std::uint32_t index : work.exchanged) {
      values_.CountRead(index);
      values_.Write(index);
    }
    std::uint32_t held = 0;
    for (const std::uint32_t index : work.exchanged) {
      RingGate& gate = EmitReads(index);
      gate.out = values_.Read(index);
      held += gate.op == RingOp::kMultiply ? 4 : 2 * gate.terms;
    }
    for (const Wire wire : work.ands) boolean.gates.push_back(wires_.Run(circuit_.gates[wire - first_gate_], wire));
    boolean.levels.push_back({size(work.xors), size(work.ands)});
    boolean.and_gates += size(work.ands);
    boolean.widest = std::max(boolean.widest, size(work.ands));
    boolean.depth += work.ands.empty() && work.exchanged.empty() ? 0 : 1;
    compiled_.ring.levels.push_back({size(work.local), size(work.exchanged)});
    compiled_.ring.words = std::max(compiled_.ring.words, held);
  }

  RingGate& EmitReads(std::uint32_t index) {
    const RingGate& from = draft_.gates[index];
    RingCircuit& ring = compiled_.ring;
    RingGate& gate = ring.gates.emplace_back(from);
    if (OperandCount(gate.op) > 0) gate.left = values_.Read(gate.left);
    if (OperandCount(gate.op) > 1) gate.right = values_.Read(gate.right);
    gate.first_term = static_cast<std::uint32_t>(ring.terms.size());
    for (const RingTerm& term : draft_.TermsOf(from))
      ring.terms.emplace_back(term).slot =
          gate.op == RingOp::kUnpack ? wires_.Write(term.slot) : wires_.Read(term.slot);
    return gate;
  }

  const Circuit& circuit_;
  const Wire first_gate_;
  const std::uint32_t first_ring_gate_;
  RingCircuit draft_;
  RoundScheduler scheduler_;
  Wire next_wire_ = first_gate_;  // The first gate that is not yet scheduled.
  SlotAllocator wires_;
  SlotAllocator values_;
  MixedCircuit compiled_;
};

}  // namespace

std::size_t OperandCount(RingOp op) {
  if (op == RingOp::kAdd || op == RingOp::kSubtract || op == RingOp::kTimes || op == RingOp::kMultiply) return 2;
  return op == RingOp::kPack || op == RingOp::kConstant || op == RingOp::kLoad || op == RingOp::kFromBits ? 0 : 1;
}

bool HasResult(RingOp op) {
  return op != RingOp::kUnpack && op != RingOp::kStore && op != RingOp::kStoreTotal && op != RingOp::kStoreRunningSums;
}

std::string_view RingOpName(RingOp op) {
  constexpr auto kNames = std::to_array<std::string_view>({"pack", "unpack", "constant", "add", "subtract", "scale",
                                                           "times", "keep", "load", "store", "store_total",
                                                           "store_running_sums", "multiply", "from_bits", "bit_times"});
  return kNames.at(static_cast<std::size_t>(op));
}

MixedCircuit CompileMixed(const Circuit& circuit, Wire first_unpacked, RingCircuit draft) {
  return MixedCompiler(circuit, first_unpacked, std::move(draft)).Finish();
}

}  // namespace duet
