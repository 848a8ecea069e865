#include "engine/compiler/draft.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/arithmetic/recorder.h"
#include "engine/circuit/optimiser.h"
#include "engine/ir/gates.h"

namespace duet {
namespace {

std::vector<std::uint32_t> InputWidths(const Fragment& fragment) {
  std::vector<std::uint32_t> widths(2);
  for (const GraphNode& node : fragment.nodes) {
    if (node.op == Op::kInput) widths[0] += node.bits;
    if (node.op == Op::kShareOf) widths[1] += node.bits;
  }
  for (const Fragment::Output& output : fragment.outputs)
    widths[1] += fragment.nodes[output.node].type.is_ring() ? output.bits : 0;
  return widths;
}

class Drafter {
 public:
  Drafter(const Fragment& fragment, Family family, const std::vector<std::uint32_t>& widths)
      : fragment_(fragment),
        builder_(widths, family),
        first_unpacked_(kFirstInputWire + widths[0]),
        words_(fragment.nodes.size()),
        values_(words_.size()) {}

  Draft Finish() && {
    for (NodeId id = 0; id < words_.size(); ++id) {
      const GraphNode& node = fragment_.nodes[id];
      if (node.op == Op::kInput) {
        words_[id].resize(node.type.width, kZeroWire);
        std::generate_n(words_[id].begin(), node.bits, [&] { return next_input_++; });
      } else if (!node.type.is_ring()) {
        words_[id] = WordOf(node);
      } else if (node.op != Op::kConstant) {
        values_[id] = RingValueOf(node);
      }
    }
    for (std::uint32_t sink = 0; sink < fragment_.outputs.size(); ++sink) Output(sink);
    // The wires that the tape reads pass the optimiser as further outputs.
    Tape tape = std::move(tape_).TakeUnscheduled();
    Word read;
    ForEachWireRead(tape, [&](Wire wire) { read.push_back(wire); });
    builder_.Output(read);
    Circuit circuit = Optimise(std::move(builder_).Finish());
    const std::size_t kept = circuit.outputs.size() - read.size();
    ForEachWireRead(tape, [&, index = kept](Wire& wire) mutable { wire = circuit.outputs[index++]; });
    circuit.outputs.resize(kept);
    circuit.widths.outputs.pop_back();
    return {std::move(circuit), first_unpacked_, std::move(tape)};
  }

 private:
  static void ForEachWireRead(Tape& tape, auto visit) {
    for (Instruction& instruction : tape.instructions) {
      if (instruction.info().wires != OpcodeInfo::Wires::kRead) continue;
      for (WireTerm& term : instruction.wires) visit(term.wire);
    }
  }

  void Output(std::uint32_t sink) {
    const auto& [id, bits, form] = fragment_.outputs[sink];
    const Type type = fragment_.nodes[id].type;
    if (form == Fragment::Form::kBits) {
      builder_.Output(type.is_ring() ? Unpack(id, bits, Owner::kJoint)
                                     : Word(words_[id].begin(), words_[id].begin() + bits));
      return;
    }
    const Spot stored = form == Fragment::Form::kTotal ? tape_.Sum(Value(id), 1, kMaxRows) : Value(id);
    tape_.Add({.code = form == Fragment::Form::kRunningSums ? Opcode::kStoreRunningSums : Opcode::kStore,
               .domain = type,
               .terms = {{stored}},
               .detail = sink});
  }

  Word WordOf(const GraphNode& node) {
    if (node.op == Op::kShareOf) return Unpack(node.operands[0], node.bits, OwnerOf(node.Get<ShareAttribute>().party));
    std::vector<Word> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(words_[operand]);
    return Lower(builder_, fragment_.nodes, node, operands);
  }

  Spot RingValueOf(const GraphNode& node) {
    const Type ring = node.type;
    const NodeId first = node.operands.front();
    const NodeId last = node.operands.back();
    if (node.op == Op::kToRing) {
      const Opcode code = node.Get<ToRingAttribute>().is_whole ? Opcode::kPack : Opcode::kFromBits;
      return tape_.Add({.code = code, .domain = ring, .wires = Weighted(words_[first])});
    }
    if (node.op == Op::kBitTimes) {
      Instruction product{.code = Opcode::kBitTimes, .domain = ring, .terms = {{Value(last)}}};
      for (const Party party : {Party::k0, Party::k1}) {
        if (Includes(static_cast<Audience>(node.Get<HoldersAttribute>().holders), party))
          product.wires.push_back(WeightedWire(words_[first][0], 1, party));
      }
      return tape_.Add(std::move(product));
    }
    const Spot left = Value(first);
    const Spot right = Value(last);
    const std::uint32_t width = fragment_.nodes[first].type.width;
    if (node.op == Op::kCopy || (node.op == Op::kCast && ring.width <= width)) return left;
    if (node.op == Op::kCast)
      return tape_.Add({.code = Opcode::kKeep, .domain = ring, .terms = {{left}}, .detail = width});
    if (node.op == Op::kMultiply) return tape_.Product(ring, left, right);
    if (node.op == Op::kTimesHeld)
      return tape_.Add({.code = Opcode::kScale, .domain = ring, .terms = {{left}, {right}}});
    return tape_.Combine(ring, {{left}, {right, ElementOf(node.op == Op::kAdd ? 1 : -1, ring)}});
  }

  Spot Value(NodeId id) {
    if (const std::optional<Spot> made = values_[id]) return *made;
    const GraphNode& node = fragment_.nodes[id];
    if (node.op == Op::kConstant) return values_[id].emplace(tape_.Constant(node.number(), node.type));
    return values_[id].emplace(
        tape_.Add({.code = Opcode::kLoad, .domain = node.type, .wires = Weighted(words_[id]), .detail = node.input()}));
  }

  Word Unpack(NodeId id, std::uint32_t bits, Owner parties) {
    Word word(bits);
    std::ranges::generate(word, [&] { return first_unpacked_ + unpacked_++; });
    tape_.Add({.code = Opcode::kUnpack,
               .domain = {TypeKind::kRing, bits},
               .terms = {{Value(id)}},
               .wires = Weighted(word),
               .detail = static_cast<std::uint32_t>(parties)});
    return word;
  }

  static std::vector<WireTerm> Weighted(const Word& word) {
    std::vector<WireTerm> terms;
    for (std::size_t bit = 0; bit < word.size(); ++bit) {
      if (word[bit] != kZeroWire) terms.push_back(WeightedWire(word[bit], __uint128_t{1} << bit));
    }
    return terms;
  }

  const Fragment& fragment_;
  Builder builder_;
  const Wire first_unpacked_;
  Wire next_input_ = kFirstInputWire;
  std::uint32_t unpacked_ = 0;
  std::vector<Word> words_;
  std::vector<std::optional<Spot>> values_;
  Recorder tape_;
};

}  // namespace

Draft DraftOf(const Fragment& fragment, Family family) {
  return Drafter(fragment, family, InputWidths(fragment)).Finish();
}

}  // namespace duet
