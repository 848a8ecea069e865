#include "engine/relational/lower_joins.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/relational/table_checks.h"

namespace duet::relational {
namespace {

// The whole of a packed frame, that many times over.
Frame Tiled(Lowerer& lowerer, const Frame& frame, std::uint64_t times) {
  Graph& graph = lowerer.graph();
  Cargo cargo(lowerer.builder());
  cargo.Add(frame);
  cargo.ArriveBy([&](NodeId array) {
    const ViewPiece whole = graph.Pieces(Showable(graph, array), 0, frame.rows)[0];
    graph.Charge(times);
    return graph.Array(graph[array].type, std::vector(times, whole));
  });
  return cargo(frame, frame.rows * times);
}

// Each row that many times.
NodeId Stretched(Graph& graph, NodeId array, std::uint64_t times) {
  const NodeId shown = Showable(graph, array);
  graph.Charge(graph[array].rows);
  std::vector<ViewPiece> pieces;
  pieces.reserve(graph[array].rows);
  for (std::uint64_t row = 0; row < graph[array].rows; ++row)
    pieces.push_back({.node = shown, .first = row, .count = times, .step = 0});
  return graph.Array(graph[array].type, pieces);
}

void AddSideBySide(Graph& graph, Frame other, Frame& frame) {
  frame.conditions.insert(frame.conditions.end(), other.conditions.begin(), other.conditions.end());
  frame.marks.Add(graph, other.marks);
  frame.known.merge(other.known);
}

class JoinLowerer {
 public:
  JoinLowerer(Lowerer& lowerer, const Relation& relation, const Request& request, const Shape& shape)
      : lowerer_(lowerer),
        shape_(shape),
        builder_(lowerer.builder()),
        graph_(lowerer.graph()),
        relation_(relation),
        join_(*relation.As<Join>()),
        request_(request),
        inputs_(relation.inputs),
        keys_(join_.condition, inputs_[0]->columns, inputs_[1]->columns),
        method_(lowerer.estimator().MethodOf(keys_, inputs_[1])),
        pads_(join_.kind == Join::Kind::kLeft),
        later_(With(request.wanted, keys_.rest)) {
    if (pads_ && method_ != JoinMethod::kLookup) throw InternalError("an outer join has not been planned");
    // Pairs keep the order of their left rows, and either side can be the left one.
    const auto is_of_right = [&](const Expression& key) { return ReadsOnly(key, inputs_[1]->columns); };
    if (method_ == JoinMethod::kExpand && !request.order.empty() && std::ranges::all_of(request.order, is_of_right)) {
      std::swap(inputs_[0], inputs_[1]);
      std::swap(keys_.left, keys_.right);
    }
  }

  Frame Run() {
    const auto [left, right] = std::pair(inputs_[0], inputs_[1]);
    const bool looks_up = method_ == JoinMethod::kLookup;
    Request of_left = looks_up ? request_ : Request();
    if (method_ == JoinMethod::kExpand) of_left.order = request_.order;
    of_left.wanted = With(later_, keys_.left);
    left_ = lowerer_.Lower(left, of_left);
    const ExpressionSet parts = PartsWithin(later_, right->columns, pads_);
    right_ = lowerer_.Lower(right, {.wanted = With(parts, keys_.right), .allows_repeats = looks_up});
    if (!looks_up || (!request_.keeps_places && IsJoint())) lowerer_.SortEarly(left_, *left, of_left);
    if (shape_.is_verified && shape_.indexer) VerifyWhatNoIndexDoes();
    FindKeys();
    // Only the parts themselves are sure to be NULL where there is no match.
    for (const Expression& part : pads_ ? parts : ExpressionSet()) lowerer_.Evaluate(right_, part);
    right_ = lowerer_.Packed(std::move(right_), parts);
    if (!looks_up) left_ = lowerer_.Packed(std::move(left_), PartsWithin(of_left.wanted, left->columns));

    Frame joined = looks_up ? ByLookup() : method_ == JoinMethod::kAllPairs ? ByAllPairs() : ByExpansion();
    if (pads_) return joined;
    for (const auto& [column, key] : LeftAliasesOf(keys_)) {
      const Expression alias = ColumnOf(column, key->type);
      if (joined.known.contains(alias)) joined.known.at(alias) = lowerer_.Evaluate(joined, key);
    }
    lowerer_.Require(joined, AllOf(keys_.rest));
    return joined;
  }

 private:
  // One side's keys, and the conditions under which a row may match.
  struct Side {
    std::vector<NodeId> keys;
    std::vector<NodeId> conditions;
  };

  bool IsJoint() {
    Owner owner = lowerer_.OwnerOf(right_.conditions);
    for (const auto& [expression, value] : right_.known) owner = owner | lowerer_.OwnerOf(value);
    for (const Expression& key : keys_.left) owner = owner | lowerer_.OwnerOf(left_, key);
    return owner == Owner::kJoint && right_.rows > 1;
  }

  // An index has one row for each whole key that is looked up, which does not make a part of that key unique.
  void VerifyWhatNoIndexDoes() {
    const Expressions key = lowerer_.estimator().Of(inputs_[1]).dependencies.Reduced(keys_.right);
    if (method_ == JoinMethod::kLookup && key.size() < keys_.right.size() && !key.empty())
      VerifyKey(lowerer_, right_, key, relation_.line);
  }

  void FindKeys() {
    for (std::size_t i = 0; i < keys_.left.size(); ++i) {
      const std::array values = {lowerer_.Evaluate(left_, keys_.left[i]), lowerer_.Evaluate(right_, keys_.right[i])};
      lowerer_.FailWith(left_, values[0].marks);
      lowerer_.FailWith(right_, values[1].marks);
      const bool compares_presence = keys_.matches_nulls[i] && (values[0].present || values[1].present);
      std::vector<NodeId> nodes;
      nodes.reserve(values.size());
      for (const Value& value : values) nodes.push_back(compares_presence ? builder_.Zeroed(value) : value.node);
      nodes = builder_.InOneType(nodes);
      for (const std::size_t side : {0, 1}) {
        Side& each = sides_.at(side);
        const NodeId present = builder_.Present(values.at(side));
        each.keys.push_back(builder_[nodes[side]].type.is_float() ? builder_.Rank(nodes[side]) : nodes[side]);
        (compares_presence ? each.keys : each.conditions).push_back(present);
      }
    }
  }

  // The keys get further bits, in which a row that may not match differs from every row of the other side.
  std::array<std::vector<NodeId>, 2> KeysThatMatch() {
    std::array keys = {sides_[0].keys, sides_[1].keys};
    for (const std::size_t side : {0, 1}) {
      const NodeId may_match = lowerer_.AllOf(sides_.at(side).conditions);
      if (builder_.Is(may_match, 1) && !keys[0].empty()) continue;
      keys.at(side).push_back(may_match);
      keys.at(1 - side).push_back(builder_.Bool(true));
    }
    for (NodeId& key : keys[0]) key = builder_.Spread(key, left_.rows);
    for (NodeId& key : keys[1]) key = builder_.Spread(key, right_.rows);
    return keys;
  }

  // Moves the right side's conditions into its keys, so that a row which does not count hides none that does. Where the
  // keys are distinct anyway, those that the keys' owner does not know stay, and travel with the row.
  void PutConditionsInKeys() {
    const Owner owner = lowerer_.OwnerOf(sides_[1].keys);
    const Frame::Distinct* const distinct = lowerer_.DistinctBy(right_, keys_.right);
    if (distinct != nullptr && distinct->among) sides_[1].conditions.push_back(*distinct->among);
    for (const NodeId condition : std::exchange(right_.conditions, {})) {
      const bool stays = distinct != nullptr && owner != Owner::kJoint && (owner | builder_[condition].owner) != owner;
      (stays ? right_.conditions : sides_[1].conditions).push_back(condition);
    }
  }

  // The right rows beside the left ones, with the conditions under which they are a match.
  Frame LookedUp() {
    Cargo cargo(builder_);
    if (right_.rows == 1) {
      cargo.Add(right_);
      for (const NodeId node : sides_[1].keys) cargo.Add(node);
      for (const NodeId node : sides_[1].conditions) cargo.Add(node);
      cargo.ArriveBy([&](NodeId array) { return graph_.Row(array, 0); });
      Frame found = cargo(right_, left_.rows);
      for (std::size_t i = 0; i < sides_[0].keys.size(); ++i)
        found.conditions.push_back(builder_.Compare(Op::kEqual, sides_[0].keys[i], cargo(sides_[1].keys[i])));
      for (const NodeId condition : sides_[0].conditions) found.conditions.push_back(condition);
      for (const NodeId condition : sides_[1].conditions) found.conditions.push_back(cargo(condition));
      return found;
    }
    PutConditionsInKeys();
    cargo.Add(right_);
    const Frame::Distinct* const distinct = lowerer_.DistinctBy(left_, keys_.left);
    const bool has_distinct_keys = distinct != nullptr && !distinct->among;
    // What a row does not find then needs no masking later.
    const Owner owner = lowerer_.OwnerOf(sides_[0].keys);
    for (const NodeId condition : cargo.nodes().empty() ? std::vector<NodeId>() : left_.conditions) {
      if ((builder_[condition].owner | owner) == owner && owner != Owner::kJoint)
        sides_[0].conditions.push_back(condition);
    }
    const auto [keys, table] = KeysThatMatch();
    const std::vector<NodeId> results =
        graph_.Lookup(keys, table, cargo.nodes(), {.has_distinct_keys = has_distinct_keys});
    cargo.Arrive(std::span(results).subspan(1));
    for (const NodeId condition : sides_[0].conditions) builder_.NoteZeroUnless(condition, results[0]);
    builder_.NoteZeroUnless(lowerer_.AllOf(sides_[0].conditions), results[0]);
    for (const NodeId node : cargo.nodes()) builder_.NoteZeroUnless(results[0], node);
    Frame found = cargo(right_, left_.rows);
    found.conditions.push_back(results[0]);
    return found;
  }

  Frame ByLookup() {
    Frame right = LookedUp();
    if (!pads_) {
      AddSideBySide(graph_, std::move(right), left_);
      return std::move(left_);
    }
    const KnownValues values = right.known;
    right.known.insert(left_.known.begin(), left_.known.end());
    lowerer_.Require(right, AllOf(keys_.rest));
    const NodeId matched = lowerer_.AllOf(right.conditions);
    const MarkFlags doubts = builder_.MarksWhere(matched, right.marks);
    for (auto [expression, value] : values) {
      value.present = builder_.And(matched, builder_.Present(value));
      value.marks = doubts.Steering(graph_, builder_.MarksWhere(matched, value.marks));
      left_.known.insert_or_assign(expression, value);
    }
    if (join_.found) left_.known.insert_or_assign(join_.found, Value{.node = matched, .marks = doubts});
    return std::move(left_);
  }

  Frame ByAllPairs() {
    if (left_.rows * right_.rows > kMaxAllPairs) {
      throw QueryError(relation_.line,
                       "this join has no equality between its two sides, so it must try all {} pairs of rows, which is "
                       "more than the limit of {}; add an equality, or make one side smaller",
                       Grouped(left_.rows * right_.rows), Grouped(kMaxAllPairs));
    }
    const auto [few, many] = left_.rows < right_.rows ? std::pair(&left_, &right_) : std::pair(&right_, &left_);
    Frame pairs = Tiled(lowerer_, *many, few->rows);
    Cargo cargo(builder_);
    cargo.Add(*few);
    cargo.ArriveBy([&](NodeId array) { return Stretched(graph_, array, many->rows); });
    AddSideBySide(graph_, cargo(*few, pairs.rows), pairs);
    return pairs;
  }

  // The right rows are put in runs of equal keys. Each left row finds its run, is repeated for the run's length, and
  // each repeat then fetches its row of the run.
  Frame ByExpansion() {
    sides_[1].conditions.insert(sides_[1].conditions.end(), right_.conditions.begin(), right_.conditions.end());
    right_.conditions.clear();
    const auto [keys, table] = KeysThatMatch();
    NodeId runs = builder_.Pack(table);
    right_ = lowerer_.Sorted(right_, runs);
    const Type place = Bounds{0, right_.rows}.type();
    const NodeId places = builder_.Cast(graph_.Iota(right_.rows), place);
    const NodeId ones = builder_.Spread(builder_.Constant(place, 1), right_.rows);
    const NodeId lengths = lowerer_.ScanRunsBack(lowerer_.RunStarts(runs), {{ones, Combination::kSum}})[0];
    const std::vector<NodeId> run = graph_.Lookup({builder_.Pack(keys)}, {runs}, {lengths, places});
    const NodeId counts = builder_.Spread(lowerer_.Masked(std::exchange(left_.conditions, {}), run[1]), left_.rows);

    const std::uint64_t most = left_.rows * right_.rows;
    Estimator& estimator = lowerer_.estimator();
    const std::uint64_t rows =
        std::min(most, estimator.PairsOf(estimator.Of(inputs_[0]).rows, estimator.Of(inputs_[1]).rows));
    const NodeId total = builder_.Reduce(Op::kSum, builder_.Cast(counts, Bounds{0, most}.type()));
    const std::uint64_t bound = lowerer_.query().max_join_rows.value_or(rows);
    if (bound < most)
      lowerer_.FailIf(builder_.Compare(Op::kLess, builder_.Integer(bound), total), Mark::kJoinBound, relation_.line);
    Cargo left(builder_);
    left.Add(left_);
    left.Add(run[2]);
    const std::vector<NodeId> repeated = graph_.Repeat(counts, left.nodes(), rows);
    left.Arrive(std::span(repeated).subspan(1));
    Frame pairs = left(left_, rows);
    pairs.sorted_by = left_.sorted_by;
    pairs.conditions.push_back(builder_.Compare(Op::kLess, graph_.Iota(rows), total));

    Cargo right(builder_);
    right.Add(right_);
    const NodeId wanted =
        builder_.Apply(Op::kAdd, {builder_.Cast(left(run[2]), place), builder_.Cast(repeated[0], place)});
    const std::vector<NodeId> fetched = graph_.Lookup({builder_.Spread(wanted, rows)}, {places}, right.nodes());
    right.Arrive(std::span(fetched).subspan(1));
    AddSideBySide(graph_, right(right_, rows), pairs);
    return pairs;
  }

  Lowerer& lowerer_;
  const Shape& shape_;
  Builder& builder_;
  Graph& graph_;
  const Relation& relation_;
  const Join& join_;
  const Request& request_;
  std::vector<RelationPtr> inputs_;
  JoinKeys keys_;
  const JoinMethod method_;
  const bool pads_;
  const ExpressionSet later_;  // What is evaluated on the pairs.
  Frame left_;
  Frame right_;
  std::array<Side, 2> sides_;
};

}  // namespace

Frame LowerJoin(Lowerer& lowerer, const Relation& relation, const Request& request, const Shape& shape) {
  return JoinLowerer(lowerer, relation, request, shape).Run();
}

Frame LowerCopies(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const Copies& copies = *relation.As<Copies>();
  const RelationPtr& input = relation.inputs[0];
  const Request below{.wanted = PartsWithin(request.wanted, input->columns), .order = request.order};
  Frame frame = lowerer.Lower(input, below);
  lowerer.SortEarly(frame, *input, below);
  Frame tiled = Tiled(lowerer, lowerer.Packed(frame, below.wanted), copies.count);
  const NodeId numbers = lowerer.builder().Within(lowerer.graph().Iota(copies.count), {0, copies.count - 1});
  tiled.known.emplace(copies.number, Value{.node = Stretched(lowerer.graph(), numbers, frame.rows)});
  if (request.keeps_places) tiled.sorted_by = frame.sorted_by;  // For the Fold.
  return tiled;
}

}  // namespace duet::relational
