#include "engine/marks/checks.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "engine/marks/exact_values.h"
#include "engine/marks/flags.h"
#include "engine/marks/outputs.h"

namespace duet {
namespace {

class CheckWriter {
 public:
  CheckWriter(const Computation& source, const RaisesMark& raises)
      : source_(source),
        from_(source.graph),
        raises_(raises),
        ranges_(RangesOf(source)),
        checked_(source.WithoutGraph()),
        to_(checked_.graph),
        plain_(from_.size()),
        carried_(from_.size()),
        once_checked_(from_.size()),
        exact_(from_, ranges_, to_, plain_) {}

  Computation Run() && {
    const std::set<NodeId> outputs(source_.outputs.begin(), source_.outputs.end());
    for (NodeId id = 0; id < from_.size(); ++id) {
      if (!ranges_[id].is_live()) continue;
      to_.NoteStatement(from_[id].statement);
      if (IsOnTables(from_[id].op)) {
        AddTable(id);
      } else if (from_[id].op == Op::kResult) {
        std::tie(plain_[id], carried_[id]) =
            results_.at({from_[id].operands[0], from_[id].Get<ResultAttribute>().index});
      } else if (!outputs.contains(id)) {
        AddValue(id);
      }
    }
    AddOutputs(OutputValues(), checked_);
    return std::move(checked_);
  }

 private:
  bool Raises(NodeId id, Mark mark) const { return !raises_ || raises_(id, mark); }

  // The marks of a node's value as a reader gets it, who may check it.
  const MarkFlags& MarksOf(NodeId id, bool checks) const {
    return checks && ranges_[id].is_checked ? once_checked_[id] : carried_[id];
  }

  void AddValue(NodeId id) {
    const GraphNode& node = from_[id];
    const Range& range = ranges_[id];
    const bool takes_exact = !ExactOperandsOf(from_, node).empty();
    const bool follows_exact = takes_exact && range.reach > 0 && node.op != Op::kView;
    if (!takes_exact || (range.is_read && !follows_exact)) plain_[id] = Plain(node);
    carried_[id] = Carried(id, !takes_exact && !node.wraps);
    const std::optional<NodeId> too_large = range.reach > 0 ? exact_.Compute(id) : std::nullopt;
    if (Raises(id, Mark::kOverflow)) carried_[id].Add(to_, Mark::kOverflow, too_large);
    if (follows_exact && range.is_read) plain_[id] = Showable(to_, exact_.Wrapped(id));
    if (!range.is_checked) return;
    if (range.reach == 0 || node.op == Op::kView) {
      once_checked_[id] = Carried(id, true);
      return;
    }
    once_checked_[id] = carried_[id];
    if (Raises(id, Mark::kOverflow)) once_checked_[id].Add(to_, Mark::kOverflow, exact_.Overflows(id));
  }

  NodeId Plain(GraphNode node) {
    if (IsNetwork(node.op) && node.line > 0) return to_.Scan(node.op, plain_[ExactOperandsOf(from_, node)[0]]);
    node.line = 0;
    return to_.Adopt(std::move(node), plain_);
  }

  // The marks that a node gets from what it reads, with those that it raises beside overflow.
  MarkFlags Carried(NodeId id, bool checks) {
    const GraphNode& node = from_[id];
    if (node.op == Op::kInput) return OfShares(node);
    if (node.op == Op::kView) return OfView(node, checks);
    if (node.op == Op::kSelect) return OfSelect(node, checks);
    if (IsNetwork(node.op)) {
      const NodeId array = node.line > 0 ? ExactOperandsOf(from_, node)[0] : node.operands[0];
      return MarksOf(array, checks).Map(to_, [&](NodeId flag) { return to_.Scan(Op::kCumulativeAny, flag); });
    }
    MarkFlags marks;
    for (const NodeId operand : node.operands) {
      const MarkFlags& own = MarksOf(operand, checks);
      marks.Add(to_, IsRowByRow(node.op) ? own : own.OfAnyRow(to_, from_[operand].rows));
    }
    if ((node.op == Op::kDivide || node.op == Op::kRemainder) && node.line > 0) AddDivisionByZero(id, marks);
    return marks;
  }

  void AddDivisionByZero(NodeId id, MarkFlags& marks) {
    const NodeId divisor = from_[id].operands[1];
    if (!Raises(id, Mark::kDivisionByZero) || (!ranges_[divisor].is_exact && !ranges_[divisor].bounds.Has(0))) return;
    const NodeId is_zero = to_.Apply(Op::kEqual, {plain_[divisor], to_.Constant(from_[id].type, 0)});
    marks.Add(to_, Mark::kDivisionByZero, MarksOf(divisor, true).UnlessLess(to_, Mark::kDivisionByZero, is_zero));
  }

  // A value that comes as shares is the sum of two inputs. Party 0's stands for both here.
  MarkFlags OfShares(const GraphNode& input) {
    if (input.owner != Owner::kParty0 || !source_.shape.marked.contains(input.input())) return {};
    const auto index =
        static_cast<std::uint32_t>(source_.signature.CompanionOf(input.input(), InputPort::Part::kMark).value());
    const auto share = [&](Owner owner) {
      return to_.Input(index, kMarkType, owner, input.is_array ? std::optional(input.rows) : std::nullopt,
                       kMarkType.width);
    };
    return MarkFlags::OfNumber(to_, to_.Apply(Op::kAdd, {share(Owner::kParty0), share(Owner::kParty1)}));
  }

  MarkFlags OfView(const GraphNode& view, bool checks) {
    MarkFlags marks;
    for (const Mark mark : kMarks) {
      const auto flag_of = [&](const ViewPiece& piece) { return MarksOf(piece.node, checks)[mark]; };
      if (std::ranges::none_of(view.pieces(), [&](const ViewPiece& piece) { return flag_of(piece).has_value(); }))
        continue;
      const NodeId unmarked = to_.Constant(kBool, 0);
      std::vector<ViewPiece> pieces;
      for (ViewPiece piece : view.pieces()) {
        piece.node = Showable(to_, flag_of(piece).value_or(unmarked));
        pieces.push_back(to_[piece.node].is_array
                             ? piece
                             : ViewPiece{.node = piece.node, .first = 0, .count = piece.count, .step = 0});
      }
      marks.Add(to_, mark, view.is_array ? to_.Array(kBool, pieces) : to_.Element(pieces[0]));
    }
    return marks;
  }

  MarkFlags OfSelect(const GraphNode& select, bool checks) {
    MarkFlags chosen;
    for (const Mark mark : kMarks) {
      const auto [first, second] =
          std::pair(MarksOf(select.operands[1], checks)[mark], MarksOf(select.operands[2], checks)[mark]);
      if (first == second) {
        chosen.Add(to_, mark, first);
        continue;
      }
      const NodeId unmarked = to_.Constant(kBool, 0);
      chosen.Add(
          to_, mark,
          to_.Apply(Op::kSelect, {plain_[select.operands[0]], first.value_or(unmarked), second.value_or(unmarked)}));
    }
    return carried_[select.operands[0]].Steering(to_, chosen);
  }

  // A column's marks go with its rows, as further columns.
  void AddTable(NodeId id) {
    const GraphNode& node = from_[id];
    const std::vector<bool> is_read = ResultsRead(from_, ranges_, id);
    const std::size_t key_operands = KeyOperandsOf(node);
    std::vector<NodeId> columns;
    std::map<std::size_t, std::size_t> column_of_result;
    std::map<NodeId, std::size_t> column_of_flag;
    for (std::size_t i = node.op == Op::kLookup ? key_operands : 0; i < node.operands.size(); ++i) {
      if (i >= key_operands && !is_read[ResultOfColumn(node, i)]) continue;
      column_of_result[i] = columns.size();
      columns.push_back(plain_[node.operands[i]]);
      for (const Mark mark : kMarks) {
        const std::optional<NodeId> flag = MarksOf(node.operands[i], !node.wraps)[mark];
        if (i >= key_operands && flag && column_of_flag.try_emplace(*flag, columns.size()).second)
          columns.push_back(to_[*flag].is_array ? *flag : to_.Fill(from_[node.operands[i]].rows, *flag));
      }
    }
    const MarkFlags steering = OfKeys(id);
    std::vector<NodeId> moved = node.op == Op::kLookup ? LookUp(node, columns) : to_.ReorderTogether(node.op, columns);
    if (node.op == Op::kLookup) {
      results_[{id, 0}] = {moved[0], steering};
      moved.erase(moved.begin());
    }
    for (const auto& [operand, column] : column_of_result) {
      const MarkFlags own = operand < key_operands ? MarkFlags() : MarksOf(node.operands[operand], !node.wraps);
      results_[{id, ResultOfColumn(node, operand)}] = {
          moved[column],
          steering.Steering(to_, own.Map(to_, [&](NodeId flag) { return moved[column_of_flag.at(flag)]; }))};
    }
  }

  std::vector<NodeId> PlainOperands(const GraphNode& node, std::size_t first, std::size_t count) const {
    std::vector<NodeId> values;
    values.reserve(count);
    for (const NodeId operand : std::span(node.operands).subspan(first, count)) values.push_back(plain_[operand]);
    return values;
  }

  std::vector<NodeId> LookUp(const GraphNode& node, const std::vector<NodeId>& columns) {
    const std::size_t keys = node.Get<LookupAttribute>().keys;
    return to_.LookupTogether(PlainOperands(node, 0, keys), PlainOperands(node, keys, keys), columns,
                              {.has_distinct_keys = node.Get<LookupAttribute>().has_distinct_keys});
  }

  // A key that is looked up steers its own row. Any other steers them all.
  MarkFlags OfKeys(NodeId id) {
    const GraphNode& node = from_[id];
    const auto* lookup = std::get_if<LookupAttribute>(&node.attribute);
    const auto of_any_row = [&](std::size_t first, std::size_t end) {
      MarkFlags marks;
      for (const NodeId operand : std::span(node.operands).subspan(first, end - first))
        marks.Add(to_, MarksOf(operand, !node.wraps).OfAnyRow(to_, from_[operand].rows));
      return marks;
    };
    if (lookup == nullptr) return of_any_row(0, KeyOperandsOf(node));
    MarkFlags marks = of_any_row(lookup->keys, 2 * lookup->keys);
    if (lookup->marks_repeats && Raises(id, Mark::kRepeatedKey) && from_[node.operands.back()].rows > 1)
      marks.Add(to_, Mark::kRepeatedKey, marks.UnlessLess(to_, Mark::kRepeatedKey, HasRepeats(node, lookup->keys)));
    for (const NodeId key : std::span(node.operands).first(lookup->keys)) marks.Add(to_, MarksOf(key, !node.wraps));
    return marks;
  }

  // Whether the table has one key twice, with different values. Marked values count as equal to each other alone.
  NodeId HasRepeats(const GraphNode& lookup, std::size_t keys) {
    const std::vector<NodeId> key = PlainOperands(lookup, keys, keys);
    std::vector table = {keys == 1 ? key[0] : to_.Pack(key)};
    for (const NodeId column : std::span(lookup.operands).subspan(2 * keys)) {
      const MarkFlags& marks = MarksOf(column, !lookup.wraps);
      table.push_back(plain_[column]);
      if (marks.empty()) continue;
      const NodeId is_marked = marks.Any(to_);
      table.back() = to_.Pack({ZeroedIf(to_, is_marked, plain_[column]), is_marked});
    }
    table = to_.ReorderTogether(Op::kSort, table);
    const std::uint64_t pairs = to_[table[0]].rows - 1;
    const auto stays = [&](NodeId column) {
      return to_.Apply(Op::kEqual, {to_.Slice(column, 0, pairs), to_.Slice(column, 1, pairs)});
    };
    const NodeId differs = to_.Apply(Op::kNot, {stays(to_.Pack({table.begin() + 1, table.end()}))});
    return to_.Reduce(Op::kAny, to_.Apply(Op::kAnd, {stays(table[0]), differs}));
  }

  std::vector<MarkedValue> OutputValues() {
    std::vector<MarkedValue> values;
    for (const NodeId output : source_.outputs) {
      to_.NoteStatement(from_[output].statement);
      const NodeId value = from_[output].operands[0];
      values.push_back({.node = plain_[value],
                        .marks = MarksOf(value, true).OfAnyRow(to_, from_[value].rows),
                        .statement = from_[output].statement});
    }
    return values;
  }

  const Computation& source_;
  const Graph& from_;
  const RaisesMark& raises_;
  const std::vector<Range> ranges_;
  Computation checked_;
  Graph& to_;
  // By the nodes of `from_`.
  std::vector<NodeId> plain_;            // The value modulo 2^N. It is no view unless the node is one.
  std::vector<MarkFlags> carried_;       // The marks that it came with.
  std::vector<MarkFlags> once_checked_;  // Those, and its own overflow.
  ExactValues exact_;
  std::map<std::pair<NodeId, std::size_t>, std::pair<NodeId, MarkFlags>> results_;  // Of the operations on tables.
};

}  // namespace

Computation WithChecks(const Computation& source, const RaisesMark& raises) {
  return CheckWriter(source, raises).Run();
}

}  // namespace duet
