#include "engine/relational/lower_groups.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <utility>

#include "engine/relational/totals.h"

namespace duet::relational {
namespace {

// With fewer, moving the groups together costs more than it saves the later steps.
constexpr std::uint64_t kFewestRowsForARun = 8;

using PendingValues = std::vector<std::pair<Expression, Totals::Result>>;

void Collect(const PendingValues& pending, KnownValues& known) {
  for (const auto& [column, result] : pending) known.insert_or_assign(column, result());
}

Totals::Combiner EachColumnBy(const std::function<NodeId(NodeId, Combination)>& combine) {
  return [combine](const std::vector<CombinedColumn>& columns) {
    std::vector<NodeId> results;
    results.reserve(columns.size());
    for (const auto& [column, combination] : columns) results.push_back(combine(column, combination));
    return results;
  };
}

// Whether any row is true is found by counting, since a view often counts the same rows anyway.
NodeId OverAllRows(Builder& builder, NodeId column, Combination combination) {
  if (combination == Combination::kSum) return builder.Reduce(Op::kSum, column);
  const bool is_least = combination == Combination::kLeast;
  if (!builder[column].type.is_bool()) return builder.Reduce(is_least ? Op::kMin : Op::kMax, column);
  if (is_least) return builder.Reduce(Op::kAll, column);
  const Type count = SumOf(builder.BoundsOf(column), builder[column].rows).type();
  return builder.Compare(Op::kLess, builder.Integer(0), builder.Reduce(Op::kSum, builder.Cast(column, count)));
}

NodeId OfTwoRows(Builder& builder, NodeId x, NodeId y, Combination combination) {
  if (combination == Combination::kSum) return builder.Apply(Op::kAdd, {x, y});
  const bool is_least = combination == Combination::kLeast;
  if (builder[x].type.is_bool()) return is_least ? builder.And(x, y) : builder.Or(x, y);
  return builder.Apply(Op::kSelect, {builder.Apply(Op::kLess, {x, y}), is_least ? x : y, is_least ? y : x});
}

// Two integers with the same sum, which wraps. Each term costs an AND gate for each bit, and no carry travels.
std::vector<NodeId> CarrySaved(Builder& builder, const std::vector<NodeId>& terms) {
  const Type type = builder[terms[0]].type;
  const Type bits = Unsigned(type.width);
  const auto differ = [&](NodeId x, NodeId y) { return builder.Apply(Op::kXor, {x, y}); };
  std::deque<NodeId> waiting;
  for (const NodeId term : terms) waiting.push_back(builder.Field(term, 0, bits));
  for (; waiting.size() > 2; waiting.erase(waiting.begin(), waiting.begin() + 3)) {
    const NodeId third = waiting[2];
    const NodeId gap = differ(waiting[0], third);
    const NodeId carries = differ(builder.Apply(Op::kAnd, {gap, differ(waiting[1], third)}), third);
    waiting.push_back(differ(gap, waiting[1]));
    waiting.push_back(builder.Field(builder.Pack({builder.Bool(false), carries}), 0, bits));
  }
  return {builder.Field(waiting[0], 0, type), builder.Field(waiting[1], 0, type)};
}

double NearestDouble(const mpq_class& fraction) {
  const double below = fraction.get_d();
  const double above = std::nextafter(below, 2.0);
  return fraction - below <= above - fraction ? below : above;
}

// Whether the row at that place, counted from 1, is the first by which the fraction of the rows has been reached.
NodeId IsAtFraction(Builder& builder, NodeId place, NodeId count, const mpq_class& fraction) {
  constexpr int kMostBitsOfDenominator = 20;
  if (fraction == 0) return builder.Compare(Op::kEqual, place, builder.Integer(1));
  const NodeId before = builder.Exact(Op::kSubtract, place, builder.Integer(1));
  // PostgreSQL multiplies the count by the nearest double. Integers cost less, and pick the same row unless that double
  // can put a product on the other side of a whole number, as 0.55 does for 100 rows.
  const double rounded = NearestDouble(fraction);
  const mpq_class tolerance(1, mpz_class(1) << 54);
  const bool needs_floats =
      rounded > fraction * (1 + tolerance) || WidthOf(fraction.get_den()) > kMostBitsOfDenominator;
  const auto is_short = [&](NodeId rows) {
    if (!needs_floats) {
      return builder.Compare(Op::kLess, builder.Exact(Op::kMultiply, rows, builder.Integer(fraction.get_den())),
                             builder.Exact(Op::kMultiply, count, builder.Integer(fraction.get_num())));
    }
    const NodeId factor = builder.Constant(kF64, std::bit_cast<std::uint64_t>(rounded));
    return builder.Apply(Op::kLess,
                         {builder.Cast(rows, kF64), builder.Apply(Op::kMultiply, {builder.Cast(count, kF64), factor})});
  };
  const NodeId was_short = is_short(before);
  return builder.And(was_short, builder.Not(is_short(place)));
}

class AggregateLowerer {
  using Kind = AggregateCall::Kind;

 public:
  AggregateLowerer(Lowerer& lowerer, const Relation& relation, const Request& request)
      : lowerer_(lowerer),
        builder_(lowerer.builder()),
        aggregate_(*relation.As<Aggregate>()),
        input_(relation.inputs[0]),
        estimate_(lowerer.estimator().Of(input_)),
        request_(request),
        keys_(ValuesOf(aggregate_.keys)),
        deciding_(lowerer.estimator().DecidingKeys(keys_, estimate_)) {
    for (const AggregateCall& call : aggregate_.calls) by_order_[OrderNeededBy(call)].push_back(call);
    const auto is_ordered = [](const auto& each) { return each.first.has_value(); };
    if (const auto first = std::ranges::find_if(by_order_, is_ordered); first != by_order_.end()) {
      for (const AggregateCall& call : by_order_[std::nullopt]) first->second.push_back(call);
      by_order_.erase(std::nullopt);
    }
    if (by_order_.empty()) by_order_[std::nullopt];
  }

  Frame Run() {
    const ExpressionSet wanted = With(With({}, keys_), ExpressionsOf(aggregate_.calls));
    const bool has_order = by_order_.begin()->first.has_value();
    const bool has_single_rows = !keys_.empty() && estimate_.dependencies.IsKey(keys_);
    if (has_single_rows) return OfSingleRows(lowerer_.Lower(input_, {.wanted = wanted}));
    if (keys_.empty() && !has_order) return OfAllRows(lowerer_.Lower(input_, {.wanted = wanted}));
    Frame frame = lowerer_.Lower(input_, {.wanted = wanted, .order = KeysWith(by_order_.begin()->first)});
    Owner owner = lowerer_.OwnerOf(frame.conditions);
    for (const Expression& each : wanted) owner = owner | lowerer_.OwnerOf(frame, each);
    if (owner != Owner::kJoint && !has_order) return ByKey(std::move(frame));
    // Each order has the same runs of keys, so all their results lie in the same rows.
    std::optional<Frame> groups;
    for (const auto& [order, calls] : by_order_) {
      Frame more = ByRuns(frame, order, calls);
      if (groups) groups->known.merge(more.known);
      if (!groups) groups = std::move(more);
    }
    return keys_.empty() ? LastRowOf(groups.value()) : WithoutSpareRows(std::move(groups).value());
  }

 private:
  // A value, and whether it descends, by which each group's rows must be in order.
  using Order = std::optional<std::pair<Expression, bool>>;

  Order OrderNeededBy(const AggregateCall& call) const {
    if (call.kind == Kind::kPercentile) return std::pair(call.order.at(0).value, call.order[0].is_descending);
    if (!call.is_distinct || (call.kind != Kind::kCount && call.kind != Kind::kSum)) return std::nullopt;
    Expressions values = keys_;
    values.push_back(call.argument);
    return estimate_.dependencies.IsKey(values, {call.argument}) ? Order() : std::pair(call.argument, false);
  }

  // Empty if the rows cannot be put in that order early.
  Expressions KeysWith(const Order& order) const {
    Expressions keys = deciding_;
    if (order) keys.push_back(order->first);
    return order && order->second ? Expressions() : keys;
  }

  Frame OfAllRows(Frame frame) {
    Totals totals(lowerer_, frame, {.most_rows = frame.rows, .may_be_empty = true, .totals = estimate_.totals});
    PendingValues pending;
    for (const AggregateCall& call : aggregate_.calls) pending.emplace_back(call.column, totals.Add(call));
    totals.Combine(EachColumnBy([&](NodeId column, Combination how) { return OverAllRows(builder_, column, how); }));
    Frame row;
    Collect(pending, row.known);
    return row;
  }

  Frame LastRowOf(const Frame& groups) {
    return lowerer_.Sliced({.rows = groups.rows, .known = groups.known}, groups.rows - 1, 1);
  }

  // Keys of a few bits have only so many runs, and the party that has sorted them knows where those end.
  Frame WithoutSpareRows(Frame groups) {
    if (groups.distinct.empty()) return groups;
    const auto [keys, ends] = groups.distinct[0];
    const std::uint32_t bits = builder_[lowerer_.UncheckedBitsOf(groups, Ascending(keys))].type.width;
    if (builder_[ends.value()].owner == Owner::kJoint ||
        std::cmp_greater_equal(bits, std::bit_width(groups.rows / kFewestRowsForARun)))
      return groups;
    std::erase(groups.conditions, *ends);
    groups = lowerer_.Compacted(groups, *ends, std::uint64_t{1} << bits).first;
    groups.distinct.push_back({.columns = keys, .among = groups.conditions.back()});
    return groups;
  }

  // The frame with the keys' columns in place of its values.
  Frame WithKeys(Frame& frame) {
    Frame groups{.rows = frame.rows, .conditions = frame.conditions, .marks = frame.marks};
    for (const auto& [column, value] : aggregate_.keys) groups.known.emplace(column, lowerer_.Evaluate(frame, value));
    return groups;
  }

  Expressions ColumnsOf(const Expressions& keys) const {
    Expressions columns;
    for (const Expression& key : keys)
      columns.push_back(std::ranges::find(aggregate_.keys, key, &Definition::value)->column);
    return columns;
  }

  Frame OfSingleRows(Frame frame) {
    Totals totals(lowerer_, frame, {.most_rows = 1});
    PendingValues pending;
    for (const AggregateCall& call : aggregate_.calls) pending.emplace_back(call.column, totals.Add(call));
    totals.Combine(EachColumnBy([](NodeId column, Combination /*how*/) { return column; }));
    Frame groups = WithKeys(frame);
    Collect(pending, groups.known);
    if (const Frame::Distinct* distinct = lowerer_.DistinctBy(frame, keys_))
      groups.distinct.push_back({.columns = ColumnsOf(keys_), .among = distinct->among});
    return groups;
  }

  // The first row of each key stands for its group.
  Frame ByKey(Frame frame) {
    const NodeId bits =
        lowerer_.WithUncountedLast(frame, lowerer_.BitsOf(frame, estimate_.dependencies.Reduced(keys_)));
    Totals totals(lowerer_, frame, {.most_rows = frame.rows, .totals = estimate_.totals});
    PendingValues pending;
    for (const AggregateCall& call : aggregate_.calls) pending.emplace_back(call.column, totals.Add(call));
    const Totals::Result existence = totals.AddExistence();
    const NodeId numbers = lowerer_.graph().Iota(frame.rows);
    Frame groups = WithKeys(frame);
    std::optional<NodeId> first;
    const auto combine = [&](std::vector<CombinedColumn> columns) {
      columns.push_back({numbers, Combination::kFirst});
      std::vector<NodeId> results = lowerer_.graph().CombineByKey(bits, columns);
      first = results.back();
      return results;
    };
    totals.Combine(combine);
    Collect(pending, groups.known);
    groups.marks = existence().marks;
    if (request_.allows_repeats) return groups;
    if (!first) combine({});
    groups.conditions.push_back(builder_.Apply(Op::kEqual, {numbers, first.value()}));
    return groups;
  }

  // Of the rows with one value, the last is taken if any counts.
  Totals::Narrowing OncePerRun(NodeId starts, std::uint64_t rows) {
    return [=, this](const std::vector<NodeId>& conditions) {
      const NodeId counts = builder_.Spread(lowerer_.AllOf(conditions), rows);
      return std::vector{lowerer_.RunEnds(starts),
                         lowerer_.graph().ScanRuns(starts, {{counts, Combination::kGreatest}})[0]};
    };
  }

  Totals::Narrowing AtFraction(NodeId starts, std::uint64_t rows, const mpq_class& fraction) {
    return [=, this](std::vector<NodeId> conditions) {
      const NodeId ones = builder_.Spread(builder_.Cast(lowerer_.AllOf(conditions), Bounds{0, rows}.type()), rows);
      const NodeId place = lowerer_.graph().ScanRuns(starts, {{ones, Combination::kSum}})[0];
      const NodeId count = lowerer_.ScanRunsBack(starts, {{place, Combination::kFirst}})[0];
      conditions.push_back(IsAtFraction(builder_, place, count, fraction));
      return conditions;
    };
  }

  // The last row of each run stands for its group. Where a party has sorted the keys, rows that do not count lie among
  // those that do, so a key that only follows from the others is taken from a row that counts.
  Frame ByRuns(Frame frame, const Order& order, const AggregateCalls& calls) {
    Owner owner = Owner::kPublic;
    for (const Expression& key : deciding_) owner = owner | lowerer_.OwnerOf(frame, key);
    const bool is_sorted = !frame.sorted_by.empty() && frame.sorted_by == KeysWith(order);
    const bool is_joint = owner == Owner::kJoint && !is_sorted;
    const Expressions keys = is_joint ? estimate_.dependencies.Reduced(keys_) : deciding_;
    const auto group_bits = [&] {
      const NodeId bits = lowerer_.BitsOf(frame, keys);
      return is_joint ? lowerer_.WithUncountedLast(frame, bits) : bits;
    };
    const auto all_bits = [&] {
      if (!order) return group_bits();
      // The call carries this value's marks, from the rows that it counts.
      return builder_.Pack({lowerer_.UncheckedBitsOf(frame, {{order->first, order->second, true}}), group_bits()});
    };
    if (!is_sorted) {
      NodeId bits = all_bits();
      frame = lowerer_.Sorted(lowerer_.Packed(std::move(frame), With(With({}, keys_), ExpressionsOf(calls))), bits);
    }
    const NodeId starts = lowerer_.RunStarts(group_bits());

    Totals totals(lowerer_, frame,
                  {.most_rows = frame.rows, .may_be_empty = keys_.empty(), .totals = estimate_.totals});
    PendingValues pending;
    for (const AggregateCall& call : calls) {
      Totals::Narrowing narrow;
      if (call.kind == Kind::kPercentile) narrow = AtFraction(starts, frame.rows, call.fraction);
      if (call.kind != Kind::kPercentile && OrderNeededBy(call))
        narrow = OncePerRun(lowerer_.RunStarts(all_bits()), frame.rows);
      pending.emplace_back(call.column, totals.Add(call, narrow));
    }
    for (const auto& [column, value] : aggregate_.keys) {
      if (!is_joint && std::ranges::count(keys, value) == 0)
        pending.emplace_back(column, totals.Add({.kind = Kind::kFirst, .column = column, .argument = value}));
    }
    const Totals::Result existence = totals.AddExistence();
    totals.Combine([&](const auto& columns) { return lowerer_.graph().ScanRuns(starts, columns); });
    Frame groups = WithKeys(frame);
    Collect(pending, groups.known);
    const NodeId ends = lowerer_.RunEnds(starts);
    groups.conditions = {ends, is_joint ? lowerer_.AllOf(frame.conditions) : existence().node};
    groups.marks = existence().marks;
    if (!is_joint) groups.distinct.push_back({.columns = ColumnsOf(keys), .among = ends});
    return groups;
  }

  Lowerer& lowerer_;
  Builder& builder_;
  const Aggregate& aggregate_;
  const RelationPtr input_;
  const Estimate& estimate_;
  const Request& request_;
  const Expressions keys_;
  const Expressions deciding_;
  std::map<Order, AggregateCalls> by_order_;  // A call that needs no order goes with the first that does.
};

}  // namespace

Frame LowerAggregate(Lowerer& lowerer, const Relation& relation, const Request& request) {
  return AggregateLowerer(lowerer, relation, request).Run();
}

// The copies of a row lie a whole table apart.
Frame LowerFold(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const Fold& fold = *relation.As<Fold>();
  Builder& builder = lowerer.builder();
  Request below = request;
  below.wanted = PartsWithin(request.wanted, fold.original->columns);
  below.keeps_places = fold.count > 1;
  Frame copies = lowerer.Lower(relation.inputs[0], below.Reading(ExpressionsOf(fold.calls)));
  const std::uint64_t rows = copies.rows / fold.count;

  // A row's own conditions and marks stay with the row, and are no part of its results.
  Frame all{.rows = copies.rows, .known = copies.known};
  Totals totals(lowerer, all, {.most_rows = fold.count});
  PendingValues pending;
  for (const AggregateCall& call : fold.calls) pending.emplace_back(call.column, totals.Add(call));
  totals.Combine(EachColumnBy([&](NodeId column, Combination how) {
    std::vector<NodeId> terms;
    terms.reserve(fold.count);
    for (std::uint64_t copy = 0; copy < fold.count; ++copy)
      terms.push_back(builder.graph().Slice(column, copy * rows, rows));
    if (how == Combination::kSum && terms.size() > 2 && builder[column].type.is_integer() &&
        builder[column].owner == Owner::kJoint)
      terms = CarrySaved(builder, terms);
    NodeId combined = terms[0];
    for (const NodeId term : std::span(terms).subspan(1)) combined = OfTwoRows(builder, combined, term, how);
    return combined;
  }));
  Frame frame = lowerer.Packed(copies, below.wanted);
  if (fold.count > 1) frame = lowerer.Sliced(frame, 0, rows);
  frame.sorted_by = copies.sorted_by;
  Collect(pending, frame.known);
  return frame;
}

}  // namespace duet::relational
