#include "engine/arithmetic/schedule.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace duet {
namespace {

// Inputs are exchanged in round 0, squared in round 1, and claimed to be bits in this one.
constexpr std::uint32_t kRoundOfProofs = 2;

bool IsSource(const Instruction& each) {
  return each.terms.empty() && each.pieces.empty() && each.wires.empty() && !each.is_exchanged();
}

bool IsOutput(const Instruction& instruction) { return instruction.code == Opcode::kOpen && instruction.detail != 0; }

// The first phase for work whose last operand is made in phase `latest`.
std::uint32_t PhaseAfter(std::uint32_t latest, bool is_exchanged) {
  return latest + latest % 2 + (is_exchanged ? 1 : 0);
}

// Sets the phases of some instructions, and of the gates of their circuit.
class PhasePlacer {
 public:
  PhasePlacer(std::vector<Instruction>& all, const std::vector<Spot>& kept, const Circuit& circuit)
      : all_(all), circuit_(circuit), first_gate_(circuit.first_gate_wire()), wires_(first_gate_) {
    for (const Instruction& each : all) {
      if (each.code != Opcode::kUnpack) continue;
      for (const WireTerm& term : each.wires) wires_[term.wire] = kNotUnpacked;
    }
    for (const Spot spot : kept) Place(all[spot]);
    PlaceGatesBefore(first_gate_ + circuit.gates.size());
    // Outputs wait for all else. A source waits until it is needed, which saves memory.
    for (const Spot spot : kept) {
      Instruction& each = all[spot];
      if (IsOutput(each) || IsSource(each)) each.phase = PhaseAfter(last_phase_, IsOutput(each));
      ForEachOperand(each, [&](Spot operand) {
        if (IsSource(all[operand])) all[operand].phase = std::min(all[operand].phase, each.phase / 2 * 2);
      });
    }
  }

  std::vector<std::vector<Wire>> GatesByPhase() const {
    std::vector<std::vector<Wire>> gates(last_phase_ / 2 * 2 + 2);
    for (Wire wire = first_gate_; wire < wires_.size(); ++wire) gates[wires_[wire]].push_back(wire);
    return gates;
  }

 private:
  static constexpr std::uint32_t kNotUnpacked = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t PlaceAfter(std::uint32_t latest, bool is_exchanged) {
    if (latest == kNotUnpacked) throw InternalError("a gate comes before the shares that it reads");
    const std::uint32_t phase = PhaseAfter(latest, is_exchanged);
    last_phase_ = std::max(last_phase_, phase);
    return phase;
  }

  void Place(Instruction& each) {
    const bool unpacks = each.code == Opcode::kUnpack;
    std::uint32_t latest = each.code == Opcode::kOpen ? 2 * kRoundOfProofs : 0;
    ForEachOperand(each, [&](Spot operand) { latest = std::max(latest, all_[operand].phase); });
    for (const WireTerm& term : std::span(each.wires).first(unpacks ? 0 : each.wires.size())) {
      if (!each.is_exchanged() && term.wire >= first_gate_)
        throw InternalError("an XOR sharing was taken for an additive one");
      PlaceGatesBefore(term.wire + 1);
      latest = std::max(latest, wires_[term.wire]);
    }
    each.phase = PlaceAfter(latest, each.is_exchanged());
    if (!unpacks) return;
    for (const WireTerm& term : each.wires) wires_[term.wire] = each.phase;
  }

  // The optimiser keeps gates in order, so the gates before a wire read only what has been unpacked by then.
  void PlaceGatesBefore(std::size_t end) {
    while (wires_.size() < end) {
      const Gate& gate = circuit_.gates[wires_.size() - first_gate_];
      wires_.push_back(PlaceAfter(std::max(wires_[gate.left], wires_[gate.right]), gate.kind == GateKind::kAnd));
    }
  }

  std::vector<Instruction>& all_;
  const Circuit& circuit_;
  const Wire first_gate_;
  std::vector<std::uint32_t> wires_;  // The phases of the inputs, and of the gates that are placed so far.
  std::uint32_t last_phase_ = 0;
};

class Conductor {
 public:
  Conductor(const Tape& tape, Performer& performer) : all_(tape.instructions), performer_(performer) {}

  std::array<std::uint64_t, kFieldIds.size()> Run() {
    for (Spot first = 0, end = 0; first < all_.size(); first = end) {
      ++end;
      if (all_[first].is_exchanged()) {
        while (end < all_.size() && all_[end].phase == all_[first].phase) ++end;
        Exchange(first, end);
      } else {
        Local(first);
      }
      for (Spot spot = first; spot < end; ++spot) {
        ForEachOperand(all_[spot], [&](Spot operand) {
          if (all_[operand].last_use == spot) performer_.Forget(operand);
        });
      }
    }
    return unchecked_;
  }

 private:
  std::uint64_t& UncheckedOf(Spot spot) { return unchecked_.at(static_cast<std::size_t>(all_[spot].field())); }

  void CheckFrom(std::uint64_t least) {
    for (const FieldId field : kFieldIds) {
      std::uint64_t& count = unchecked_.at(static_cast<std::size_t>(field));
      if (count < least) continue;
      performer_.Check(field);
      count = 0;
    }
  }

  // A claim waits until the openings behind it are checked. If one was altered, the claim is wrong by an amount that
  // depends on secrets, and a failed check shows that amount to a peer that has guessed a few bits of the MAC key.
  void Local(Spot spot) {
    const bool claims = all_[spot].code == Opcode::kZero;
    if (claims && std::exchange(has_exchanged_, false)) CheckFrom(1);
    performer_.Local(spot);
    if (claims) UncheckedOf(spot) += all_[spot].rows;
    CheckFrom(kMostUnchecked);
  }

  void Exchange(Spot first, Spot end) {
    has_exchanged_ = true;
    if (std::ranges::count(all_.subspan(first, end - first), Opcode::kOpen, &Instruction::code) > 0) CheckFrom(1);
    std::vector<Slice> slices;
    std::uint64_t room = kRoundRows;
    const auto flush = [&] {
      performer_.Round(slices);
      CheckFrom(kMostUnchecked);
      slices.clear();
      room = kRoundRows;
    };
    for (Spot spot = first; spot < end; ++spot) {
      const Opcode code = all_[spot].code;
      for (std::uint64_t row = 0; row < all_[spot].rows;) {
        const std::uint64_t count = std::min(room, all_[spot].rows - row);
        slices.push_back({spot, std::exchange(row, row + count), count});
        if (code != Opcode::kInput) UncheckedOf(spot) += code == Opcode::kMultiply ? 2 * count : count;
        room -= count;
        if (room == 0) flush();
      }
    }
    if (!slices.empty()) flush();
  }

  std::span<const Instruction> all_;
  Performer& performer_;
  std::array<std::uint64_t, kFieldIds.size()> unchecked_{};
  bool has_exchanged_ = false;  // Since the last claim.
};

}  // namespace

std::vector<bool> NeededOf(const Tape& tape) {
  std::vector<bool> needed(tape.instructions.size());
  for (const TapeOutput& output : tape.outputs) needed[output.value] = true;
  for (auto spot = static_cast<Spot>(needed.size()); spot-- > 0;) {
    if (!tape.instructions[spot].info().has_result) needed[spot] = true;
    if (needed[spot]) ForEachOperand(tape.instructions[spot], [&](Spot operand) { needed[operand] = true; });
  }
  return needed;
}

std::vector<std::vector<Wire>> Schedule(Tape& tape, const Circuit& circuit) {
  const std::vector<bool> needed = NeededOf(tape);
  std::vector<Instruction> all = std::exchange(tape.instructions, {});
  std::vector<Spot> kept;
  std::uint64_t rows = 0;
  for (Spot spot = 0; spot < all.size(); ++spot) {
    if (!needed[spot]) continue;
    kept.push_back(spot);
    rows += all[spot].rows * (all[spot].code == Opcode::kRandom ? all[spot].detail : 1);
  }
  if (rows > kMaxTapeRows)
    throw TooLarge("the job would compute more than the limit of {} field elements; split it", kMaxTapeRows);

  const PhasePlacer placer(all, kept, circuit);
  std::vector<std::pair<std::uint32_t, Spot>> ordered;
  ordered.reserve(kept.size());
  for (const Spot spot : kept) ordered.emplace_back(all[spot].phase, spot);
  std::ranges::sort(ordered);

  std::vector<Spot> moved(all.size());
  tape.instructions.reserve(kept.size());
  for (const auto& [phase, spot] : ordered) {
    const auto place = static_cast<Spot>(tape.instructions.size());
    moved[spot] = place;
    ForEachOperand(tape.instructions.emplace_back(std::move(all[spot])), [&](Spot& operand) {
      operand = moved[operand];
      tape.instructions[operand].last_use = place;
    });
  }
  const auto keep = [&](Spot& spot) {
    spot = moved[spot];
    tape.instructions[spot].last_use = static_cast<Spot>(kept.size());
  };
  for (TapeOutput& output : tape.outputs) {
    keep(output.value);
    if (output.mask) keep(*output.mask);
  }
  return placer.GatesByPhase();
}

std::array<std::uint64_t, kFieldIds.size()> Perform(const Tape& tape, Performer& performer) {
  return Conductor(tape, performer).Run();
}

}  // namespace duet
