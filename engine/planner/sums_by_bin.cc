#include "engine/planner/sums_by_bin.h"

#include <algorithm>
#include <set>

namespace duet {
namespace {

// A type that holds zero and these values, or else that is right modulo the ring.
Type TypeWithin(const Bounds& bounds, std::uint32_t ring_bits) {
  const Type type = Either(bounds, {0, 0}).type();
  return type.width < ring_bits ? type : Unsigned(ring_bits);
}

}  // namespace

SumsByBin::SumsByBin(const Rebuilding& rebuilding, const LookupUses& uses, MatchOperands operands)
    : graphs_(rebuilding), uses_(uses), operands_(std::move(operands)), rows_(graphs_.to[operands_.keys].rows) {
  for (const auto& [id, sum] : uses.sums) {
    for (const auto& [shared, own] : sum.terms) {
      if (!shared.by_key.empty()) totals_.try_emplace({own, sum.ring.width});
    }
  }
}

Type SumsByBin::TypeOfTotals(const Own& own, std::uint64_t rows) const {
  return TypeWithin(SumOf(BoundsOfPolynomial(own.first, graphs_.bounds), rows), own.second);
}

// If the querier's total is 0 or 1, it selects the shared value, which is brought into the ring once for all such sums.
bool SumsByBin::SelectsSharedValue(const Product& by_key, const Own& own) const {
  return TypeByKey(own) == Unsigned(1) && !BoundsOfProduct(by_key, graphs_.bounds).IsWithin({0, 1});
}

// Of the differences that being found makes to a product, summed over the table's rows.
Type SumsByBin::TypeOfGaps(const Product& by_key, Type ring) const {
  const Bounds each = BoundsOfProduct(by_key, graphs_.bounds);
  const mpz_class widest = each.high - each.low;
  return TypeWithin(SumOf({-widest, widest}, graphs_.to[operands_.table_keys].rows), ring.width);
}

SumsByBin::Size SumsByBin::SizeWith(Querier querier) const {
  Size size;
  if (querier == Querier::kKeys) size.payload_bits = PackedBits(graphs_.to, operands_.columns);
  for (const auto& [own, totals] : totals_) size.payload_bits += querier == Querier::kTable ? TypeByKey(own).width : 0;
  std::set<std::pair<Product, std::uint32_t>> in_rings;
  for (const auto& [id, sum] : uses_.sums) {
    for (const auto& [shared, own] : sum.terms) {
      if (shared.by_key.empty()) continue;
      if (querier == Querier::kKeys && SelectsSharedValue(shared.by_key, {own, sum.ring.width})) {
        const bool is_new = in_rings.emplace(shared.by_key, sum.ring.width).second;
        const std::uint64_t ots = 1 + (is_new ? BoundsOfProduct(shared.by_key, graphs_.bounds).bits() : 0);
        size.ots_per_bin += ots;
        size.bits_per_bin += ots * sum.ring.width;
        continue;
      }
      const std::uint64_t total_bits = TypeByKey({own, sum.ring.width}).width;
      const std::uint64_t ots = querier == Querier::kTable
                                    ? total_bits
                                    : TypeWithin(BoundsOfProduct(shared.by_key, graphs_.bounds), sum.ring.width).width;
      size.ots_per_bin += ots;
      size.bits_per_bin += ots * (querier == Querier::kTable ? TypeOfGaps(shared.by_key, sum.ring).width
                                                             : TypeOfTotals({own, sum.ring.width}, rows_).width);
    }
  }
  return size;
}

void SumsByBin::AddMatch(Querier querier) {
  Graph& to = graphs_.to;
  querier_ = querier;
  if (querier == Querier::kKeys) {
    const MatchedBins bins =
        Match(to, operands_.keys, operands_.table_keys, operands_.columns, operands_.statistical_bits);
    by_bin_.values = bins.payloads;
    by_bin_.values.insert(by_bin_.values.begin(), bins.found);
    for (auto& [own, totals] : totals_) totals = TotalsByBin(to, bins, ColumnOf(own, TypeByKey(own)));
    return;
  }
  std::vector<NodeId> payloads;
  payloads.reserve(totals_.size());
  for (const auto& [own, totals] : totals_) {
    const NodeId column = ColumnOf(own, TypeByKey(own));
    payloads.push_back(operands_.attribute.has_distinct_keys ? column : TotalsByKey(to, operands_.keys, column));
  }
  const MatchedBins bins = Match(to, operands_.table_keys, operands_.keys, payloads, operands_.statistical_bits);
  for (std::size_t place = 0; auto& [own, totals] : totals_) totals = bins.payloads[place++];
  by_bin_.values = {to.Constant(kBool, 1)};
  if_not_found_.values = {to.Constant(kBool, 0)};
  for (const NodeId column : operands_.columns) {
    by_bin_.values.push_back(FirstsByBin(to, bins, column));
    if_not_found_.values.push_back(to.Constant(to[column].type, 0));
  }
}

// The nodes are visited without recursion, since a loop can make a long chain of them.
NodeId SumsByBin::Remade(NodeId id, Results& results) {
  const auto place_of = [&](NodeId of) -> std::optional<NodeId> {
    const GraphNode& node = graphs_.from[of];
    if (!graphs_.lookup_of[of]) return graphs_.places[of];
    if (node.op == Op::kResult) return results.values.at(node.Get<ResultAttribute>().index);
    const auto made = results.made.find(of);
    return made != results.made.end() ? std::optional(made->second) : std::nullopt;
  };
  for (std::vector waiting = {id}; !place_of(id);) {
    GraphNode node = graphs_.from[waiting.back()];
    const auto missing = std::ranges::find_if(node.operands, [&](NodeId operand) { return !place_of(operand); });
    if (missing != node.operands.end()) {
      waiting.push_back(*missing);
      continue;
    }
    for (NodeId& operand : node.operands) operand = place_of(operand).value();
    node.owner = Owner::kPublic;  // The operands give it these three.
    node.is_array = false;
    node.rows = 1;
    results.made[waiting.back()] = graphs_.to.Append(std::move(node));
    waiting.pop_back();
  }
  return place_of(id).value();
}

NodeId SumsByBin::ValueOf(const Product& product, Type type, Results& results) {
  Graph& to = graphs_.to;
  std::optional<NodeId> number;
  std::optional<NodeId> condition;
  for (const Factor& factor : product) {
    NodeId value = Remade(factor.node, results);
    const bool is_bool = to[value].type.is_bool();
    value = factor.is_inverted ? to.Apply(Op::kNot, {value}) : is_bool ? value : to.Cast(value, type);
    std::optional<NodeId>& so_far = is_bool ? condition : number;
    so_far = so_far ? to.Apply(is_bool ? Op::kAnd : Op::kMultiply, {*so_far, value}) : value;
  }
  if (!condition) return number ? *number : to.Constant(type, 1);
  return number ? to.Apply(Op::kSelect, {*condition, *number, to.Constant(type, 0)}) : to.Cast(*condition, type);
}

NodeId SumsByBin::ColumnOf(const Own& own, Type type) {
  Graph& to = graphs_.to;
  std::optional<NodeId> column;
  for (const auto& [product, coefficient] : own.first) {
    NodeId term = ValueOf(product, type, by_bin_);
    if (coefficient != 1) term = to.Apply(Op::kMultiply, {term, to.Constant(type, coefficient)});
    column = column ? to.Apply(Op::kAdd, {*column, term}) : term;
  }
  return to[column.value()].is_array ? *column : to.Fill(rows_, *column);
}

// Each bit of the shared value selects the other, which one party holds. Under additive that is one OT for each bit,
// which is no more than bringing the shared value into a ring would take, and needs no triple.
NodeId SumsByBin::SumOfProducts(NodeId shared, NodeId held, Type ring) {
  Graph& to = graphs_.to;
  const Type type = to[shared].type;
  std::vector<ViewPiece> parts;
  for (std::uint32_t bit = 0; bit < std::min(to[shared].bits, ring.width); ++bit) {
    const NodeId kept = ring.width - bit < to[held].type.width ? to.Cast(held, Unsigned(ring.width - bit)) : held;
    const NodeId zero = to.Constant(to[kept].type, 0);
    const NodeId part = to.Reduce(Op::kSum, to.Apply(Op::kSelect, {to.Field(shared, bit, kBool), kept, zero}));
    const mpz_class weight = mpz_class(type.is_signed() && bit + 1 == type.width ? -1 : 1) << bit;
    const NodeId wide = to.Cast(part, ring);
    parts.push_back(
        to.Pieces(weight == 1 ? wide : to.Apply(Op::kMultiply, {wide, to.Constant(ring, weight)}), 0, 1)[0]);
  }
  return to.Reduce(Op::kSum, to.Array(ring, parts));
}

NodeId SumsByBin::AddTerm(const Product& by_key, const Own& own, Type ring) {
  Graph& to = graphs_.to;
  const auto over_all_rows = [&] {
    return to.Cast(to.Reduce(Op::kSum, ColumnOf(own, TypeOfTotals(own, rows_))), ring);
  };
  if (by_key.empty()) return over_all_rows();
  if (querier_ == Querier::kKeys && SelectsSharedValue(by_key, own)) {
    const auto [value, is_new] = in_rings_.try_emplace({by_key, ring.width});
    if (is_new) value->second = ValueOf(by_key, Unsigned(ring.width), by_bin_);
    const NodeId zero = to.Constant(Unsigned(ring.width), 0);
    const NodeId selected = to.Apply(Op::kSelect, {to.Field(totals_.at(own), 0, kBool), value->second, zero});
    return to.Cast(to.Reduce(Op::kSum, selected), ring);
  }
  if (querier_ == Querier::kKeys) {
    const Type type = TypeWithin(BoundsOfProduct(by_key, graphs_.bounds), ring.width);
    const NodeId totals = to.Cast(totals_.at(own), TypeOfTotals(own, rows_));
    return SumOfProducts(ValueOf(by_key, type, by_bin_), totals, ring);
  }
  // Every row is first taken as not found, and each bin then adds the difference for the rows with its key.
  const Type type = TypeOfGaps(by_key, ring);
  const NodeId gaps = to.Apply(Op::kSubtract, {ValueOf(by_key, type, by_bin_), ValueOf(by_key, type, if_not_found_)});
  const NodeId if_none = to.Apply(Op::kMultiply, {ValueOf(by_key, ring, if_not_found_), over_all_rows()});
  return to.Apply(Op::kAdd, {SumOfProducts(totals_.at(own), gaps, ring), if_none});
}

NodeId SumsByBin::AddReduction(NodeId id) {
  Graph& to = graphs_.to;
  const FactoredSum& sum = uses_.sums.at(id);
  std::vector<ViewPiece> terms;
  for (const auto& [shared, own] : sum.terms) {
    NodeId term = AddTerm(shared.by_key, {own, sum.ring.width}, sum.ring);
    if (!shared.singles.empty()) term = to.Apply(Op::kMultiply, {term, ValueOf(shared.singles, sum.ring, by_bin_)});
    terms.push_back(to.Pieces(term, 0, 1)[0]);
  }
  const NodeId total = to.Reduce(Op::kSum, to.Array(sum.ring, terms));
  const GraphNode& node = graphs_.from[id];
  if (node.op == Op::kSum) return Showable(to, to.Cast(total, node.type));
  const NodeId is_zero = to.Apply(Op::kEqual, {total, to.Constant(sum.ring, 0)});
  return node.op == Op::kAll ? is_zero : to.Apply(Op::kNot, {is_zero});
}

}  // namespace duet
