#include "engine/relational/lower_orders.h"

#include <algorithm>

#include "engine/relational/totals.h"

namespace duet::relational {
namespace {

Expressions ValuesOfOrder(Expressions first, const SortKeys& order) {
  for (const SortKey& key : order) first.push_back(key.value);
  return first;
}

// Enough of the wanted values to order the rows that are equal in `keys`, unless those are equal in all of them. Keys
// of tables are the cheapest, so plain columns are kept in preference.
NodeId BitsForTies(Lowerer& lowerer, Frame& frame, const RelationPtr& input, const Expressions& keys,
                   const ExpressionSet& wanted) {
  Expressions values(wanted.begin(), wanted.end());
  std::ranges::stable_partition(
      values, [&](const Expression& value) { return lowerer.OwnerOf(frame, value) != Owner::kJoint; });
  std::ranges::stable_partition(values, IsColumn);
  values = lowerer.estimator().Of(input).dependencies.Reduced(values, keys);
  // A value's marks count only if its row is kept.
  return lowerer.UncheckedBitsOf(frame, Ascending(values));
}

// Whether the expression needs no more of a row's number than whether it is 1.
bool AsksOnlyIfFirst(const Expression& expression, const Expression& number) {
  if (!ReadsAny(expression, {number->column})) return true;
  const auto compares = [&](Function function, std::size_t side, int constant) {
    if (expression->function != function || expression[side] != number) return false;
    const Expression& other = expression[1 - side];
    return IsConstant(other) && other->type.is_integer() && other->number == constant;
  };
  if (compares(Function::kEqual, 0, 1) || compares(Function::kEqual, 1, 1) || compares(Function::kLessOrEqual, 0, 1) ||
      compares(Function::kLess, 0, 2))
    return true;
  return expression != number && std::ranges::all_of(expression->operands, [&](const Expression& part) {
           return AsksOnlyIfFirst(part, number);
         });
}

class WindowLowerer {
  using Kind = WindowCall::Kind;

 public:
  WindowLowerer(Lowerer& lowerer, const Relation& relation, const Request& request)
      : lowerer_(lowerer),
        builder_(lowerer.builder()),
        graph_(lowerer.graph()),
        window_(*relation.As<Window>()),
        input_(relation.inputs[0]),
        request_(request),
        keys_(ValuesOfOrder(window_.partition, window_.order)),
        wanted_(With(PartsWithin(request.wanted, input_->columns), keys_)) {
    for (const WindowCall& call : window_.calls)
      wanted_ = With(With(std::move(wanted_), {call.argument, call.fallback}), ConjunctsOf(call.filter));
  }

  Frame Run() && {
    const bool finds_firsts = FindsOnlyFirsts();
    frame_ = lowerer_.Lower(input_, {.wanted = wanted_, .order = finds_firsts ? window_.partition : Expressions()});
    lowerer_.FailWith(frame_, std::exchange(frame_.marks, {}));
    if (finds_firsts && GatherPartitions()) {
      const NodeId number = builder_.Select(IsFirst(), builder_.Integer(1), builder_.Integer(2));
      frame_.known.emplace(window_.calls[0].column, Value{.node = number});
      return std::move(frame_);
    }
    NodeId bits = PeerBits();
    if (std::ranges::any_of(window_.calls, TellsPeersApart)) bits = builder_.Pack({TieBits(), bits});
    frame_ = lowerer_.Sorted(lowerer_.Packed(std::move(frame_), wanted_), bits);
    partitions_ = lowerer_.RunStarts(PartitionBits());
    peers_ = lowerer_.RunStarts(PeerBits());
    row_numbers_ = CountInPartition(builder_.Bool(true));
    KnownValues results;
    for (const WindowCall& call : window_.calls) results.emplace(call.column, ValueOf(call));
    frame_.known.merge(results);
    return std::move(frame_);
  }

 private:
  static bool TellsPeersApart(const WindowCall& call) {
    return call.kind == Kind::kRowNumber || call.kind == Kind::kLag || call.end == WindowCall::End::kRow;
  }

  NodeId PartitionBits() { return lowerer_.WithUncountedLast(frame_, lowerer_.BitsOf(frame_, window_.partition)); }
  NodeId PeerBits() { return builder_.Pack({lowerer_.BitsOf(frame_, window_.order), PartitionBits()}); }

  NodeId TieBits() { return BitsForTies(lowerer_, frame_, input_, keys_, wanted_); }

  bool FindsOnlyFirsts() const {
    const auto asks_if_first = [&](const Expression& each) { return AsksOnlyIfFirst(each, window_.calls[0].column); };
    return window_.calls.size() == 1 && window_.calls[0].kind == Kind::kRowNumber &&
           std::ranges::all_of(request_.wanted, asks_if_first);
  }

  // Brings each partition's rows together, unless that takes a sorting network.
  bool GatherPartitions() {
    if (window_.partition.empty() || frame_.sorted_by == window_.partition) return true;
    NodeId bits = lowerer_.BitsOf(frame_, window_.partition);
    if (builder_[bits].owner == Owner::kJoint) return false;
    frame_ = lowerer_.Sorted(lowerer_.Packed(std::move(frame_), wanted_), bits);
    return true;
  }

  // The least row of a partition is the last that lowers the least so far.
  NodeId IsFirst() {
    const NodeId starts = lowerer_.RunStarts(lowerer_.BitsOf(frame_, window_.partition));
    const NodeId ranks =
        lowerer_.WithUncountedLast(frame_, builder_.Pack({TieBits(), lowerer_.BitsOf(frame_, window_.order)}));
    const NodeId lowers =
        builder_.Or(starts, lowerer_.RunStarts(graph_.ScanRuns(starts, {{ranks, Combination::kLeast}})[0]));
    return builder_.And(lowers, lowerer_.ScanRunsBack(lowers, {{lowerer_.RunEnds(starts), Combination::kFirst}})[0]);
  }

  NodeId CountInPartition(NodeId flags) {
    const NodeId ones = builder_.Spread(builder_.Cast(flags, Bounds{0, frame_.rows}.type()), frame_.rows);
    return graph_.ScanRuns(partitions_, {{ones, Combination::kSum}})[0];
  }

  Value ValueOf(const WindowCall& call) {
    if (call.kind == Kind::kRowNumber) return {.node = row_numbers_};
    if (call.kind == Kind::kRank) return {.node = graph_.ScanRuns(peers_, {{row_numbers_, Combination::kFirst}})[0]};
    if (call.kind == Kind::kDenseRank) return {.node = CountInPartition(peers_)};
    return call.kind == Kind::kLag ? Lagged(call) : Aggregated(call);
  }

  // Each row takes the one that is `offset` before it, or zero.
  NodeId Shifted(NodeId array, std::int64_t offset) {
    const std::uint64_t distance = std::min<std::uint64_t>(std::abs(offset), frame_.rows);
    const NodeId zeros = graph_.Fill(distance, builder_.ZeroLike(array));
    if (distance == 0 || distance == frame_.rows) return distance == 0 ? array : zeros;
    const NodeId kept = graph_.Slice(array, offset > 0 ? 0 : distance, frame_.rows - distance);
    return offset > 0 ? graph_.Concat(zeros, kept) : graph_.Concat(kept, zeros);
  }

  Value Lagged(const WindowCall& call) {
    const SqlType type = call.column->type;
    const Value value = lowerer_.Evaluate(frame_, call.argument);
    Cargo cargo(builder_);
    cargo.Add(value);
    cargo.ArriveBy([&](NodeId array) { return Shifted(array, call.offset); });
    const NodeId later_number = call.offset < 0 ? Shifted(row_numbers_, call.offset) : row_numbers_;
    const NodeId exists = builder_.Compare(Op::kLess, builder_.Integer(abs(mpz_class(call.offset))), later_number);
    const Expression fallback = call.fallback ? call.fallback : NullOf(type);
    const Expressions operands = {ColumnOf(0, kBooleanType), ColumnOf(1, call.argument->type),
                                  ColumnOf(2, fallback->type)};
    KnownValues known = {{operands[0], {.node = exists}},
                         {operands[1], cargo(value)},
                         {operands[2], lowerer_.Evaluate(frame_, fallback)}};
    return lowerer_.scalars().Lower(Call(Function::kCase, type, operands, call.column->line), known);
  }

  Value Aggregated(const WindowCall& call) {
    const AggregateCall::Kind kind = call.kind == Kind::kCount ? AggregateCall::Kind::kCount
                                     : call.kind == Kind::kSum ? AggregateCall::Kind::kSum
                                     : call.kind == Kind::kMin ? AggregateCall::Kind::kMin
                                                               : AggregateCall::Kind::kMax;
    // The rows that do not count have partitions of their own.
    Frame all{.rows = frame_.rows, .known = frame_.known};
    Totals totals(lowerer_, all, {.most_rows = frame_.rows});
    const Totals::Result result =
        totals.Add({.kind = kind, .column = call.column, .argument = call.argument, .filter = call.filter});
    totals.Combine([&](std::vector<CombinedColumn> columns) {
      std::vector<NodeId> running = graph_.ScanRuns(partitions_, columns);
      if (call.end == WindowCall::End::kRow) return running;
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = {running[i], Combination::kFirst};
      return lowerer_.ScanRunsBack(call.end == WindowCall::End::kPartition ? partitions_ : peers_, columns);
    });
    return result();
  }

  Lowerer& lowerer_;
  Builder& builder_;
  Graph& graph_;
  const Window& window_;
  const RelationPtr input_;
  const Request& request_;
  const Expressions keys_;
  ExpressionSet wanted_;
  Frame frame_;
  // Whether each row starts a partition, and whether it starts a run of rows that are equal in the order.
  NodeId partitions_ = 0;
  NodeId peers_ = 0;
  NodeId row_numbers_ = 0;
};

}  // namespace

Frame LowerLimit(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const Limit& limit = *relation.As<Limit>();
  const Expressions keys = ValuesOfOrder({}, limit.order);
  Frame frame = lowerer.Lower(relation.inputs[0], {.wanted = With(request.wanted, keys)});
  lowerer.FailWith(frame, std::exchange(frame.marks, {}));
  const NodeId order = lowerer.BitsOf(frame, limit.order);
  const NodeId ties = BitsForTies(lowerer, frame, relation.inputs[0], keys, request.wanted);
  NodeId bits = lowerer.WithUncountedLast(frame, lowerer.builder().Pack({ties, order}));
  const std::uint64_t left = frame.rows - std::min(frame.rows, limit.offset);
  const std::uint64_t count = std::min(left, limit.count.value_or(left));
  frame = lowerer.Packed(std::move(frame), request.wanted);
  if (count > 0) return lowerer.Sliced(lowerer.Sorted(frame, bits), limit.offset, count);
  frame = lowerer.Sliced(frame, 0, 1);
  frame.conditions = {lowerer.builder().Bool(false)};
  return frame;
}

Frame LowerWindow(Lowerer& lowerer, const Relation& relation, const Request& request) {
  return WindowLowerer(lowerer, relation, request).Run();
}

}  // namespace duet::relational
