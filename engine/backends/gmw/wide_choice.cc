#include "engine/backends/gmw/wide_choice.h"

#include <algorithm>

#include "engine/circuit/wide_ands.h"

namespace duet {
namespace {

// What a link of 100 Mbit/s and 20 ms carries, both ways together, in the time of one flight.
constexpr std::uint64_t kBytesPerFlight = 250'000;
// The bits that a gate on a triple sends, both ways together.
constexpr std::uint64_t kBitsPerAnd = 4;

// The parties whose shares of a value may be other than zero. See gmw.h for how inputs are shared.
Owner HoldersOfInput(Owner owner) { return owner == Owner::kPublic ? Owner::kParty0 : owner; }
bool IsAmong(Party party, Owner holders) { return (holders | OwnerOf(party)) == holders; }

// By slot. A slot that is no input may come to hold a share of a value in a ring.
std::vector<Owner> HoldersAtStart(const WiredCircuit& part) {
  std::vector<Owner> holders(kFirstInputWire, Owner::kParty0);
  for (const Load& load : part.loads) {
    Owner all = Owner::kPublic;
    for (const Piece& piece : load.leaf.pieces) all = all | HoldersOfInput(piece.source.owner);
    holders.insert(holders.end(), load.bits.size(), all);
  }
  holders.resize(part.circuit->slots, Owner::kJoint);
  return holders;
}

std::vector<WideAnd> WideAndsOf(std::span<const SlotGate> ands, const std::vector<Owner>& holders) {
  std::vector<WideAnd> wides;
  for (const std::uint32_t width : WideAndWidths(ands)) wides.push_back({.width = width});
  ands = ands.last(WideCost(wides).gates);
  for (WideAnd& wide : wides) {
    Owner of_values = Owner::kPublic;
    for (const SlotGate& gate : ands.first(wide.width)) of_values = of_values | holders[gate.right];
    for (const Party party : {Party::k0, Party::k1})
      wide.sends.at(IndexOf(party)) = IsAmong(party, of_values) && IsAmong(Other(party), holders[ands[0].left]);
    ands = ands.subspan(wide.width);
  }
  return wides;
}

bool HasWideAnds(const CompiledCircuit& circuit) {
  bool has_any = false;
  ForEachLevel(circuit, {}, [&](const MixedLevel& level) { has_any = has_any || !WideAndWidths(level.ands).empty(); });
  return has_any;
}

// Calls `visit(a level's ANDs, its wide ANDs)` for each level that has some.
void ForEachWideLevel(const WiredCircuit& part, const auto& visit) {
  if (part.circuit == nullptr || !HasWideAnds(*part.circuit)) return;
  std::vector<Owner> holders = HoldersAtStart(part);
  ForEachLevel(*part.circuit, part.tape, [&](const MixedLevel& level) {
    for (const Instruction& instruction : level.local) {
      if (instruction.code != Opcode::kUnpack) continue;
      for (const WireTerm& term : instruction.wires) holders[term.wire] = static_cast<Owner>(instruction.detail);
    }
    for (const SlotGate& gate : level.xors) holders[gate.out] = holders[gate.left] | holders[gate.right];
    if (std::vector<WideAnd> wides = WideAndsOf(level.ands, holders); !wides.empty())
      visit(level.ands, std::move(wides));
    for (const SlotGate& gate : level.ands) holders[gate.out] = Owner::kJoint;
  });
}

// The bytes that making these OTs would add to a job that makes nothing else, with its flights counted as bytes.
std::uint64_t BytesToMake(const std::array<std::uint64_t, 2>& ots) {
  Cost cost;
  UseOts(ots, Party::k0, cost);
  for (Demand& demand : cost.demands) {
    demand.options.ot = OtSource::kAuto;
    if (!demand.uses_ferret()) cost.flights += demand.blocks() * kCheckedExtensionFlights;
  }
  return cost.unpooled_bytes() + kBytesPerFlight * cost.UnpooledFlights();
}

}  // namespace

WideCost::WideCost(std::span<const WideAnd> wides) {
  for (const WideAnd& wide : wides) {
    gates += wide.width;
    for (const std::size_t sender : {0, 1}) {
      if (!wide.sends.at(sender)) continue;
      bits.at(sender) += wide.width;
      ++bits.at(1 - sender);
      ++ots.at(sender);
    }
  }
}

void UseOts(const std::array<std::uint64_t, 2>& ots, Party party, Cost& cost) {
  for (const std::size_t sender : {0, 1})
    cost.Use(sender == IndexOf(party) ? Kind::kOtSend : Kind::kOtReceive, ots.at(sender));
}

// The triples that are no longer made count for nothing, since the job may have them in a pool.
WideChoice::WideChoice(const Plan& plan, WideAndsByOts when) {
  const bool must_pay = when == WideAndsByOts::kWhereCheaper;
  for (const PlannedOperator& planned : plan.operators) {
    if (must_pay && kBitsPerAnd * planned.totals.and_gates / 8 <= kBytesPerFlight) continue;
    std::map<const WiredCircuit*, std::uint64_t> rows;
    PassesOf(*planned.op, kMaxRows).ForEach([&](const Batch& pass) { rows[&pass.step->joint] += pass.rows; });
    decltype(levels_) levels;
    std::uint64_t saved_bits = 0;
    std::array<std::uint64_t, 2> ots{};
    ForEachStep(*planned.op, [&](const Step& step) {
      const std::uint64_t times = rows[&step.joint];
      ForEachWideLevel(step.joint, [&](std::span<const SlotGate> ands, std::vector<WideAnd> wides) {
        const WideCost each(wides);
        saved_bits += times * (kBitsPerAnd * each.gates - each.bits[0] - each.bits[1]);
        for (const std::size_t sender : {0, 1}) ots.at(sender) += times * each.ots.at(sender);
        levels[{&step.joint, ands.data()}] = std::move(wides);
      });
    });
    if (!must_pay || saved_bits / 8 > BytesToMake(ots)) levels_.merge(levels);
  }
}

std::span<const WideAnd> WideChoice::At(const WiredCircuit& part, std::span<const SlotGate> ands) const {
  const auto found = ands.empty() ? levels_.end() : levels_.find({&part, ands.data()});
  return found == levels_.end() ? std::span<const WideAnd>() : found->second;
}

}  // namespace duet
