#include "engine/compiler/split_circuit.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "engine/compiler/draft.h"

namespace duet {
namespace {

// Each wire that passes from a party's own work into the joint circuit costs about as much as an AND gate. So XORs of
// its inputs are left to the joint circuit, where they are free, and the rest passes either as late as it can, or
// straight after its ANDs: whichever makes fewer wires.
enum class Handover : std::uint8_t { kLate, kAfterAnds };

class Splitter {
 public:
  Splitter(const Fragment& fragment, const Draft& draft)
      : draft_(draft), circuit_(draft.circuit), first_gate_(circuit_.first_gate_wire()), wires_(kFirstInputWire) {
    for (const GraphNode& node : fragment.nodes) {
      if (node.op != Op::kInput) continue;
      wires_.insert(wires_.end(), node.bits, {node.owner, node.is_array});
      leaves_.push_back(&node);
    }
    wires_.resize(first_gate_, {Owner::kJoint, true});
    for (const Gate& gate : circuit_.gates) {
      const Facts left = wires_[gate.left];
      const Facts right = wires_[gate.right];
      wires_.push_back({left.owner | right.owner, left.per_row || right.per_row,
                        gate.kind == GateKind::kXor && left.linear && right.linear});
    }
    for (const Instruction& instruction : draft.tape.instructions) {
      for (const WireTerm& term : instruction.wires)
        wires_[term.wire].whole |= instruction.code == Opcode::kPack && term.wire >= first_gate_;
    }
    const auto late = Mark(Handover::kLate);
    if (Mark(Handover::kAfterAnds) >= late) Mark(Handover::kLate);
  }

  SplitCircuit Split() {
    SplitCircuit split{};
    // From the last, since a part's outputs are what the later ones take from it.
    for (int part = kJointRows; part >= 0; --part) split.parts.at(part) = MakePart(part);
    return split;
  }

 private:
  struct Facts {
    Owner owner = Owner::kPublic;
    bool per_row = false;
    bool linear = true;
    bool whole = false;  // It is packed into an additive share, so it must reach the joint circuit from one side alone.
    std::uint8_t needed = 0;  // By which parts.
  };

  // The earlier part from which `part` takes a wire, if it does not read or compute it for itself.
  std::optional<int> SupplierOf(Wire wire, int part) const {
    const Facts& facts = wires_[wire];
    if (part >= kClearRows && !facts.per_row) return part - kClearRows;
    if (part % 2 == 0 || facts.owner == Owner::kJoint) return std::nullopt;
    if (facts.whole) return part - 1;
    if (facts.linear) return std::nullopt;
    if (handover_ == Handover::kAfterAnds && circuit_.gates[wire - first_gate_].kind == GateKind::kXor)
      return std::nullopt;
    return part - 1;
  }

  bool Needs(int part, Wire wire) const { return ((wires_[wire].needed >> part) & 1) != 0; }

  // Returns how many wires enter the joint circuits from the clear, for each row and once.
  std::array<std::uint64_t, 2> Mark(Handover handover) {
    handover_ = handover;
    for (Facts& facts : wires_) facts.needed = 0;
    for (const Wire wire : circuit_.outputs) wires_[wire].needed |= 1 << kJointRows;
    for (const Instruction& instruction : draft_.tape.instructions) {
      for (const WireTerm& term : instruction.wires) wires_[term.wire].needed |= 1 << kJointRows;
    }
    std::array<std::uint64_t, 2> handed{};
    for (auto wire = static_cast<Wire>(wires_.size()); wire-- > kFirstInputWire;) {
      for (int part = kJointRows; part >= 0; --part) {
        if (!Needs(part, wire)) continue;
        const std::optional<int> supplier = SupplierOf(wire, part);
        if (supplier) {
          wires_[wire].needed |= 1 << *supplier;
        } else if (wire >= first_gate_) {
          const Gate& gate = circuit_.gates[wire - first_gate_];
          for (const Wire operand : {gate.left, gate.right}) wires_[operand].needed |= 1 << part;
        }
        if (part % 2 == 1 && (supplier ? *supplier == part - 1 : wire < first_gate_))
          ++handed.at(part == kJointRows ? 0 : 1);
      }
    }
    return handed;
  }

  // Lists the part's inputs, and gives each its wire there.
  std::vector<Wiring> WireInputs(int part, std::vector<Wire>& renamed, Wire& next) {
    std::vector<Wiring> inputs;
    const auto add = [&](Wiring wiring, Wire wire, std::uint32_t bit) {
      const auto source = [](const Wiring& each) { return std::tie(each.from_part, each.index, each.owner); };
      if (inputs.empty() || source(inputs.back()) != source(wiring)) inputs.push_back(std::move(wiring));
      inputs.back().bits.push_back(bit);
      renamed[wire] = next++;
    };
    Wire wire = kFirstInputWire;
    for (const GraphNode* leaf : leaves_) {
      for (std::uint32_t bit = 0; bit < leaf->bits; ++bit, ++wire) {
        if (Needs(part, wire) && !SupplierOf(wire, part)) add({false, leaf->input(), leaf->owner}, wire, bit);
      }
    }
    std::map<std::pair<int, Owner>, std::vector<Wire>> supplied;
    for (wire = kFirstInputWire; wire < wires_.size(); ++wire) {
      const std::optional<int> supplier = Needs(part, wire) ? SupplierOf(wire, part) : std::nullopt;
      if (supplier) supplied[{*supplier, *supplier == kJointOnce ? Owner::kJoint : wires_[wire].owner}].push_back(wire);
    }
    for (const auto& [source, taken] : supplied) {
      std::vector<Wire>& outputs = outputs_.at(source.first);
      for (const Wire each : taken) {
        add({true, static_cast<std::uint32_t>(source.first), source.second}, each,
            static_cast<std::uint32_t>(outputs.size()));
        outputs.push_back(each);
      }
    }
    return inputs;
  }

  CircuitPart MakePart(int part) {
    if (part == kJointRows) outputs_.at(part) = circuit_.outputs;
    std::vector<Wire> renamed(wires_.size(), kZeroWire);
    renamed[kOneWire] = kOneWire;
    Wire next = kFirstInputWire;
    std::vector<Wiring> inputs = WireInputs(part, renamed, next);
    const Wire first_unpacked = next;
    for (Wire wire = draft_.first_unpacked; part == kJointRows && wire < first_gate_; ++wire) renamed[wire] = next++;
    Circuit own{.widths = {{next - kFirstInputWire}, {static_cast<std::uint32_t>(outputs_.at(part).size())}}};
    for (Wire wire = first_gate_; wire < wires_.size(); ++wire) {
      if (!Needs(part, wire) || SupplierOf(wire, part)) continue;
      const Gate& gate = circuit_.gates[wire - first_gate_];
      own.gates.push_back({gate.kind, renamed[gate.left], renamed[gate.right]});
      renamed[wire] = next++;
    }
    for (const Wire wire : outputs_.at(part)) own.outputs.push_back(renamed[wire]);
    if (part != kJointRows || draft_.tape.instructions.empty()) return {Compile(own), std::move(inputs)};
    Tape tape = draft_.tape;
    for (Instruction& instruction : tape.instructions) {
      for (WireTerm& term : instruction.wires) term.wire = renamed[term.wire];
      if (instruction.code != Opcode::kLoad) continue;
      inputs.push_back({.from_part = false, .index = instruction.detail, .owner = Owner::kJoint});
      instruction.detail = static_cast<std::uint32_t>(inputs.size() - 1);
    }
    CompiledCircuit compiled = CompileWithTape(own, first_unpacked, tape);
    return {std::move(compiled), std::move(inputs), std::move(tape)};
  }

  const Draft& draft_;
  const Circuit& circuit_;
  const Wire first_gate_;
  std::vector<const GraphNode*> leaves_;
  std::vector<Facts> wires_;
  Handover handover_ = Handover::kLate;
  std::array<std::vector<Wire>, kCircuitParts> outputs_;
};

}  // namespace

SplitCircuit CompileFragment(const Fragment& fragment, Family family) {
  const Draft draft = DraftOf(fragment, family);
  return Splitter(fragment, draft).Split();
}

}  // namespace duet
