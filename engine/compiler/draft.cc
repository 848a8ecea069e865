#include "engine/compiler/draft.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/circuit/optimiser.h"
#include "engine/ir/gates.h"

namespace duet {
namespace {

// Of a constant of a ring type.
__uint128_t RingNumberOf(const GraphNode& constant) {
  const mpz_srcptr number = constant.number().get_mpz_t();
  return __uint128_t{mpz_getlimbn(number, 1)} << 64 | mpz_getlimbn(number, 0);
}

RingOp StoreFor(Fragment::Form form) {
  if (form == Fragment::Form::kWords) return RingOp::kStore;
  return form == Fragment::Form::kTotal ? RingOp::kStoreTotal : RingOp::kStoreRunningSums;
}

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
    for (std::size_t sink = 0; sink < fragment_.outputs.size(); ++sink) {
      const auto& [id, bits, form] = fragment_.outputs[sink];
      const Type type = fragment_.nodes[id].type;
      if (form != Fragment::Form::kBits) {
        Add({.op = StoreFor(form), .width = type.width, .left = Value(id), .number = sink});
      } else {
        builder_.Output(type.is_ring() ? Unpack(id, bits, Owner::kJoint)
                                       : Word(words_[id].begin(), words_[id].begin() + bits));
      }
    }
    // The wires that the ring reads pass the optimiser as further outputs.
    Word read;
    ForEachReadTerm([&](RingTerm& term) { read.push_back(term.slot); });
    builder_.Output(read);
    Circuit circuit = Optimise(std::move(builder_).Finish());
    const std::size_t kept = circuit.outputs.size() - read.size();
    ForEachReadTerm([&, index = kept](RingTerm& term) mutable { term.slot = circuit.outputs[index++]; });
    circuit.outputs.resize(kept);
    circuit.widths.outputs.pop_back();
    return {std::move(circuit), first_unpacked_, std::move(ring_)};
  }

 private:
  void ForEachReadTerm(auto visit) {
    for (const RingGate& gate : ring_.gates) {
      for (std::uint32_t i = 0; i < gate.terms && gate.op != RingOp::kUnpack; ++i)
        visit(ring_.terms[gate.first_term + i]);
    }
  }

  Word WordOf(const GraphNode& node) {
    if (node.op == Op::kShareOf) return Unpack(node.operands[0], node.bits, OwnerOf(node.Get<ShareAttribute>().party));
    std::vector<Word> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(words_[operand]);
    return Lower(builder_, fragment_.nodes, node, operands);
  }

  Slot RingValueOf(const GraphNode& node) {
    const std::uint32_t width = node.type.width;
    const NodeId first = node.operands.front();
    const GraphNode& last = fragment_.nodes[node.operands.back()];
    if (node.op == Op::kToRing)
      return Add({node.Get<ToRingAttribute>().is_whole ? RingOp::kPack : RingOp::kFromBits, width},
                 Weighted(words_[first]));
    if (node.op == Op::kBitTimes) {
      std::vector<RingTerm> terms;
      for (const std::uint32_t party : {0, 1}) {
        if (((static_cast<unsigned>(node.Get<HoldersAttribute>().holders) >> party) & 1) != 0)
          terms.push_back(WeightedTerm(words_[first][0], party, 1));
      }
      return Add({RingOp::kBitTimes, width, Value(node.operands.back())}, terms);
    }
    const Slot left = Value(first);
    if (node.op == Op::kCopy || (node.op == Op::kCast && width <= last.type.width)) return left;
    if (node.op == Op::kCast)
      return Add(
          {.op = RingOp::kKeep, .width = width, .left = left, .number = (__uint128_t{1} << last.type.width) - 1});
    if (node.op == Op::kMultiply && last.op == Op::kConstant)
      return Add({.op = RingOp::kScale, .width = width, .left = left, .number = RingNumberOf(last)});
    RingOp op = node.op == Op::kAdd ? RingOp::kAdd : RingOp::kSubtract;
    if (node.op == Op::kMultiply || node.op == Op::kTimesHeld)
      op = node.op == Op::kMultiply ? RingOp::kMultiply : RingOp::kTimes;
    return Add({op, width, left, Value(node.operands.back())});
  }

  Slot Value(NodeId id) {
    if (const std::optional<Slot> made = values_[id]) return *made;
    const GraphNode& node = fragment_.nodes[id];
    const RingGate gate{.op = node.op == Op::kInput ? RingOp::kLoad : RingOp::kConstant,
                        .width = node.type.width,
                        .number = node.op == Op::kInput ? node.input() : RingNumberOf(node)};
    return values_[id].emplace(Add(gate, Weighted(words_[id])));
  }

  Word Unpack(NodeId id, std::uint32_t bits, Owner parties) {
    Word word(bits);
    std::ranges::generate(word, [&] { return first_unpacked_ + unpacked_++; });
    Add({.op = RingOp::kUnpack, .width = bits, .left = Value(id), .parties = static_cast<std::uint32_t>(parties)},
        Weighted(word));
    return word;
  }

  static std::vector<RingTerm> Weighted(const Word& word) {
    std::vector<RingTerm> terms;
    for (std::size_t bit = 0; bit < word.size(); ++bit) {
      if (word[bit] != kZeroWire) terms.push_back(WeightedTerm(word[bit], 0, __uint128_t{1} << bit));
    }
    return terms;
  }

  Slot Add(RingGate gate, const std::vector<RingTerm>& terms = {}) {
    gate.first_term = static_cast<std::uint32_t>(ring_.terms.size());
    gate.terms = static_cast<std::uint32_t>(terms.size());
    ring_.terms.insert(ring_.terms.end(), terms.begin(), terms.end());
    ring_.gates.push_back(gate);
    return static_cast<Slot>(ring_.gates.size() - 1);
  }

  const Fragment& fragment_;
  Builder builder_;
  const Wire first_unpacked_;
  Wire next_input_ = kFirstInputWire;
  std::uint32_t unpacked_ = 0;
  std::vector<Word> words_;
  std::vector<std::optional<Slot>> values_;
  RingCircuit ring_;
};

}  // namespace

Draft DraftOf(const Fragment& fragment, Family family) {
  return Drafter(fragment, family, InputWidths(fragment)).Finish();
}

}  // namespace duet
