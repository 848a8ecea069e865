#include "engine/planner/arithmetise.h"

#include <algorithm>
#include <utility>

#include "engine/compiler/ring_circuit.h"
#include "engine/ir/bounds.h"
#include "engine/ir/gates.h"
#include "engine/planner/ring_widths.h"

namespace duet {
namespace {

Type RingOf(Type type) { return {TypeKind::kRing, type.width}; }

class Arithmetiser {
 public:
  Arithmetiser(const Computation& from, Computation& to)
      : from_(from.graph), to_(to.graph), bounds_(BoundsOfValues(from_)), forms_(from_.nodes().size()) {
    const std::vector<bool> live = Ancestors(from_, from.outputs);
    for (std::size_t i = 0; i < from.outputs.size(); ++i)
      forms_[from_[from.outputs[i]].operands[0]].is_wanted |= from.signature.outputs[i].is_shared;
    for (auto id = static_cast<NodeId>(live.size()); id-- > 0;) {
      if (live[id]) PassOnWant(id);
    }
    for (NodeId id = 0; id < live.size(); ++id) {
      if (live[id]) Translate(id);
    }
    for (const NodeId output : from.outputs) {
      const NodeId value = from_[output].operands[0];
      to.outputs.push_back(forms_[value].is_additive ? to_.Copy(Ring(value), Owner::kJoint) : Bits(output));
    }
  }

 private:
  struct Forms {
    bool is_wanted = false;    // A user needs its additive form.
    bool is_whole = false;     // One side has each of its bits, so both forms are free.
    bool is_additive = false;  // That is the form in which it is computed, or in which some of a view's rows are.
    std::optional<NodeId> bits;
    std::optional<NodeId> ring;
  };

  // The operands that an operation on additive shares takes as such. None if it has no such form.
  std::span<const NodeId> RingOperands(const GraphNode& node) const {
    const std::span operands = node.operands;
    if (node.owner != Owner::kJoint || !FitsRing(node.type)) return {};
    if (node.op == Op::kSelect) return operands.subspan(1);
    if (IsPrefixSum(node.op)) return from_[operands[0]].operands;  // A scan works on a copy, and makes its own.
    if (node.op == Op::kShiftLeft) return operands.first(from_[operands[1]].op == Op::kConstant ? 1 : 0);
    if (node.op == Op::kCast)
      return operands.first(FitsRing(from_[operands[0]].type) && from_[operands[0]].type.width >= node.type.width ? 1
                                                                                                                  : 0);
    constexpr std::array kOthers = {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kNot, Op::kSum};
    return std::ranges::count(kOthers, node.op) > 0 ? operands : std::span<const NodeId>();
  }

  void PassOnWant(NodeId id) {
    const GraphNode& node = from_[id];
    forms_[id].is_wanted |= GainsFromRings(from_, node);
    if (!forms_[id].is_wanted) return;
    for (const NodeId operand : RingOperands(node)) forms_[operand].is_wanted = true;
    for (const ViewPiece& piece : node.pieces()) forms_[piece.node].is_wanted = true;
  }

  void Translate(NodeId id) {
    const GraphNode& node = from_[id];
    Forms& forms = forms_[id];
    to_.NoteStatement(node.statement);
    if (node.op == Op::kView) {
      forms.is_whole =
          std::ranges::all_of(node.pieces(), [&](const ViewPiece& piece) { return forms_[piece.node].is_whole; });
      forms.is_additive =
          std::ranges::any_of(node.pieces(), [&](const ViewPiece& piece) { return forms_[piece.node].is_additive; });
      return;
    }
    forms.is_whole = node.owner != Owner::kJoint || (IsRewiring(node) && forms_[node.operands[0]].is_whole);
    if (!forms.is_whole) forms.ring = AsRing(node, forms.is_wanted);
    forms.is_additive = forms.ring.has_value();
    if (!forms.is_additive) forms.bits = AsBits(node);
  }

  bool IsRewiring(const GraphNode& node) const { return node.op == Op::kCast && !IsOnFloats(from_.nodes(), node); }

  bool AnyIsAdditive(std::span<const NodeId> ids) const {
    return std::ranges::any_of(ids, [&](NodeId id) { return forms_[id].is_additive; });
  }
  bool AllAreFreeInRing(std::span<const NodeId> ids) const {
    return std::ranges::all_of(ids, [&](NodeId id) { return forms_[id].is_additive || forms_[id].is_whole; });
  }

  std::optional<NodeId> AsRing(const GraphNode& node, bool is_wanted) {
    const std::span operands = RingOperands(node);
    if (operands.empty()) {
      if (!FitsRing(node.type) || node.operands.size() != 1 || !AnyIsAdditive(node.operands)) return std::nullopt;
      if (node.op == Op::kAbs) return Abs(node.operands[0]);
      return node.op == Op::kCast && is_wanted ? std::optional(CastUp(node.operands[0], node.type)) : std::nullopt;
    }
    const bool is_free =
        (node.op == Op::kAdd || node.op == Op::kSubtract || node.op == Op::kMultiply) && AllAreFreeInRing(operands);
    if (!is_wanted && !is_free && !AnyIsAdditive(operands)) return std::nullopt;
    if (node.op == Op::kMultiply) return Product(operands[0], operands[1]);
    if (node.op == Op::kSelect) return Select(node.operands[0], operands[0], operands[1]);
    const NodeId first = Ring(operands[0]);
    if (node.op == Op::kSum) return to_.Reduce(Op::kSum, first);
    if (IsPrefixSum(node.op)) return to_.Scan(node.op, first);
    if (node.op == Op::kCast) return OnRing(Op::kCast, node.type, {first});
    if (node.op == Op::kNot) return OnRing(Op::kSubtract, node.type, {Constant(node.type, -1), first});
    if (node.op != Op::kShiftLeft) return OnRing(node.op, node.type, {first, Ring(operands[1])});
    return Scaled(first, mpz_class(1) << std::min<mpz_class>(from_[node.operands[1]].number(), kWidestRing).get_ui());
  }

  NodeId AsBits(GraphNode node) {
    if ((node.op == Op::kEqual || node.op == Op::kLess) && AnyIsAdditive(node.operands) &&
        AllAreFreeInRing(node.operands)) {
      return node.op == Op::kEqual ? Equal(node.operands[0], node.operands[1])
                                   : Less(node.operands[0], node.operands[1]);
    }
    for (NodeId& operand : node.operands) operand = Bits(operand);
    return to_.Append(std::move(node));
  }

  // Bits and Ring give the two forms of a node of `from_`.
  NodeId Bits(NodeId id) {
    const GraphNode& node = from_[id];
    if (const std::optional<NodeId> made = forms_[id].bits) return *made;
    // The low bits of a value come from the adder that gives the others.
    if (node.op == Op::kCast && !RingOperands(node).empty() && forms_[node.operands[0]].is_additive)
      return forms_[id].bits.emplace(to_.Cast(Bits(node.operands[0]), node.type));
    return forms_[id].bits.emplace(node.op == Op::kView ? View(node, false) : ToBits(Ring(id), id));
  }

  NodeId Ring(NodeId id) {
    const GraphNode& node = from_[id];
    if (const std::optional<NodeId> made = forms_[id].ring) return *made;
    if (node.op == Op::kConstant) return forms_[id].ring.emplace(Constant(node.type, node.number()));
    const bool is_whole = forms_[id].is_whole;
    return forms_[id].ring.emplace(node.op == Op::kView && !is_whole ? View(node, true) : ToRing(Bits(id), is_whole));
  }

  // Only the rows that it shows are converted, and a repeated one once.
  NodeId View(const GraphNode& view, bool as_ring) {
    std::vector<ViewPiece> pieces;
    for (ViewPiece piece : view.pieces()) {
      const GraphNode& source = from_[piece.node];
      const Forms& forms = forms_[piece.node];
      const std::uint64_t shown = piece.step == 0 ? 1 : piece.count;
      if (forms.is_whole || (as_ring ? forms.ring : forms.bits) || shown == source.rows) {
        piece.node = Showable(to_, as_ring && !forms.is_whole ? Ring(piece.node) : Bits(piece.node));
      } else {
        ViewPiece rows{Showable(to_, as_ring ? Bits(piece.node) : Ring(piece.node)), piece.first, shown, piece.step};
        const NodeId part = piece.step == 0 ? to_.Element(rows) : to_.Array(to_[rows.node].type, {rows});
        piece = {Showable(to_, as_ring ? ToRing(part, false) : ToBits(part, piece.node)), 0, piece.count,
                 piece.step == 0 ? 0 : 1};
      }
      pieces.push_back(piece);
    }
    return view.is_array ? to_.Array(as_ring ? RingOf(view.type) : view.type, pieces) : to_.Element(pieces[0]);
  }

  // From here to HoldersOf, the arguments are nodes of `from_`.
  NodeId Product(NodeId x, NodeId y) {
    if (from_[x].owner == Owner::kPublic || (from_[y].owner != Owner::kPublic && from_[x].bits <= 1)) std::swap(x, y);
    const GraphNode& factor = from_[y];
    const NodeId other = Ring(x);
    if (factor.op == Op::kConstant) return Scaled(other, factor.number());
    if (factor.owner == Owner::kPublic) {
      const auto held = [&](Party party) { return ToRing(to_.HeldBy(Bits(y), party), true); };
      return OnRing(Op::kTimesHeld, factor.type,
                    {other, OnRing(Op::kAdd, factor.type, {held(Party::k0), held(Party::k1)})});
    }
    if (factor.bits <= 1) return BitTimes(to_.Field(Bits(y), 0, kBool), other, HoldersOf(x));
    return OnRing(Op::kMultiply, factor.type, {other, Ring(y)});
  }

  NodeId Select(NodeId condition, NodeId chosen, NodeId otherwise) {
    const Type type = from_[chosen].type;
    const NodeId gap = OnRing(Op::kSubtract, type, {Ring(chosen), Ring(otherwise)});
    return OnRing(Op::kAdd, type,
                  {Ring(otherwise), BitTimes(Bits(condition), gap, HoldersOf(chosen) | HoldersOf(otherwise))});
  }

  NodeId Abs(NodeId x) {
    const Type type = from_[x].type;
    if (bounds_[x].low >= 0) return Ring(x);
    const NodeId is_negative = TopBit(x);
    return OnRing(Op::kAdd, type, {Ring(x), BitTimes(is_negative, Scaled(Ring(x), -2), Owner::kJoint)});
  }

  // A value that may be negative is first raised until it cannot be.
  NodeId CastUp(NodeId x, Type type) {
    const GraphNode& node = from_[x];
    const mpz_class raise = std::max<mpz_class>(-bounds_[x].low, 0);
    const std::uint32_t bits = WidthOf(bounds_[x].high + raise);
    const NodeId raised = OnRing(Op::kAdd, Unsigned(bits), {Ring(x), Constant(node.type, raise)});
    const NodeId overflow = to_.Apply(
        Op::kLess, {to_.Apply(Op::kNot, {ShareOf(raised, Party::k1, bits)}), ShareOf(raised, Party::k0, bits)});
    const NodeId excess =
        OnRing(Op::kAdd, type,
               {BitTimes(overflow, Constant(type, mpz_class(1) << bits), Owner::kParty0), Constant(type, raise)});
    return OnRing(Op::kSubtract, type, {OnRing(Op::kCast, type, {raised}), excess});
  }

  NodeId Equal(NodeId x, NodeId y) {
    const std::uint32_t bits = std::min((bounds_[x] - bounds_[y]).bits_to_tell_zero(), from_[x].type.width);
    const NodeId gap = OnRing(Op::kSubtract, from_[x].type, {Ring(x), Ring(y)});
    return to_.Apply(Op::kEqual, {ShareOf(gap, Party::k0, bits), ShareOf(Scaled(gap, -1), Party::k1, bits)});
  }

  NodeId Less(NodeId x, NodeId y) {
    const Type type = from_[x].type;
    const std::uint32_t bits = Either(bounds_[x] - bounds_[y], {-1, 0}).bits();  // Of the gap, with its sign.
    const std::uint32_t sign = std::min(bits, type.width) - 1;
    const NodeId gap = OnRing(Op::kSubtract, type, {Ring(x), Ring(y)});
    const NodeId is_negative = to_.Field(LowBitsOf(gap, sign + 1), sign, kBool);
    if (bits <= type.width) return is_negative;
    const std::array tops = {TopBit(x), TopBit(y)};
    return to_.Apply(Op::kSelect,
                     {to_.Apply(Op::kXor, {tops[0], tops[1]}), tops.at(type.is_signed() ? 0 : 1), is_negative});
  }

  NodeId TopBit(NodeId x) { return to_.Field(Bits(x), from_[x].type.width - 1, kBool); }

  // The sides whose additive shares may not be zero. Party 0 has every public bit, those of party 1's values included.
  Owner HoldersOf(NodeId x) const {
    while (IsRewiring(from_[x]) && forms_[x].is_whole) x = from_[x].operands[0];
    const GraphNode& node = from_[x];
    if (node.op == Op::kConstant && node.number() == 0) return Owner::kPublic;
    const bool is_given_whole = !IsRowByRow(node.op) && node.op != Op::kView;
    if (node.owner == Owner::kParty1) return is_given_whole ? Owner::kParty1 : Owner::kJoint;
    return node.owner | Owner::kParty0;
  }

  // From here on, the arguments are nodes of `to_`.
  NodeId OnRing(Op op, Type type, std::vector<NodeId> operands, Attribute attribute = {}) {
    return to_.Append({.op = op,
                       .type = RingOf(type),
                       .bits = type.width,
                       .owner = Owner::kJoint,
                       .operands = std::move(operands),
                       .attribute = std::move(attribute)});
  }
  NodeId Constant(Type type, const mpz_class& number) { return to_.Constant(RingOf(type), number); }
  NodeId Scaled(NodeId x, const mpz_class& factor) {
    const Type type = to_[x].type;
    return OnRing(Op::kMultiply, type, {x, Constant(type, factor)});
  }
  NodeId BitTimes(NodeId bit, NodeId x, Owner holders) {
    return OnRing(Op::kBitTimes, to_[x].type, {bit, x}, HoldersAttribute{holders});
  }
  NodeId ToRing(NodeId x, bool is_whole) { return OnRing(Op::kToRing, to_[x].type, {x}, ToRingAttribute{is_whole}); }
  NodeId ShareOf(NodeId x, Party party, std::uint32_t bits) {
    return to_.Append({.op = Op::kShareOf,
                       .type = Unsigned(bits),
                       .bits = bits,
                       .owner = Owner::kJoint,
                       .operands = {x},
                       .attribute = ShareAttribute{party}});
  }
  NodeId LowBitsOf(NodeId x, std::uint32_t bits) {
    return to_.Apply(Op::kAdd, {ShareOf(x, Party::k0, bits), ShareOf(x, Party::k1, bits)});
  }
  // `x` has rows of `value`, which is a node of `from_`.
  NodeId ToBits(NodeId x, NodeId value) {
    const Bounds& bounds = bounds_[value];
    const NodeId low = LowBitsOf(x, bounds.bits());
    return to_.Cast(bounds.low < 0 ? to_.Cast(low, Signed(bounds.bits())) : low, from_[value].type);
  }

  const Graph& from_;
  Graph& to_;
  const std::vector<Bounds> bounds_;
  std::vector<Forms> forms_;
};

}  // namespace

std::optional<Computation> Arithmetise(const Computation& computation) {
  Computation additive = computation.WithoutGraph();
  const Computation widened = WithRingsWidened(computation);
  const Arithmetiser arithmetiser(widened, additive);
  const bool has_rings =
      std::ranges::any_of(additive.graph.nodes(), [](const GraphNode& node) { return node.type.is_ring(); });
  return has_rings ? std::optional(std::move(additive)) : std::nullopt;
}

}  // namespace duet
