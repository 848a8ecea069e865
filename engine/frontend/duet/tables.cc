#include "engine/frontend/duet/tables.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"

namespace duet::language {
namespace {

std::size_t ColumnsOfKey(const Expression& key) { return key.kind == Expression::Kind::kKey ? key.operands.size() : 1; }

}  // namespace

std::vector<const Expression*> LookupOperands(const Expression& call) {
  std::vector<const Expression*> operands;
  for (std::size_t i = 0; const Expression& operand : call.operands) {
    const bool is_key = i++ < 2 && operand.kind == Expression::Kind::kKey;
    for (const Expression& each : is_key ? std::span(operand.operands) : std::span(&operand, 1))
      operands.push_back(&each);
  }
  return operands;
}

Arguments Tables::Columns(Operands operands, std::span<const Value> values, std::uint64_t rows) {
  Arguments columns;
  for (std::size_t i = 0; i < values.size(); ++i) {
    types_.NeedType(values[i], operands[i]->place, "a column");
    columns.push_back(conversions_.Spread(values[i], rows, operands[i]->place));
  }
  return columns;
}

std::vector<NodeId> Tables::NodesOf(const Arguments& columns) {
  std::vector<NodeId> nodes;
  for (const Value& column : columns) {
    nodes.push_back(column.node);
    for (const auto companion : kCompanions) {
      if (const std::optional<NodeId>& node = column.*companion) nodes.push_back(*node);
    }
  }
  return nodes;
}

Arguments Tables::WithNodes(Arguments columns, std::span<const NodeId> nodes, const Arguments& from) {
  auto next = nodes.begin();
  for (Value& column : columns) {
    column.node = *next++;
    column.owner_varies = std::ranges::any_of(from, &Value::owner_varies);
    for (const auto companion : kCompanions) {
      if (column.*companion) column.*companion = *next++;
    }
  }
  return columns;
}

Arguments Tables::Reorder(const Expression& call, const Arguments& arguments, Op op) {
  const std::uint64_t rows = types_.NeedArray(arguments[0], call.operands[0].place, call.text);
  const Arguments columns = Columns(LookupOperands(call), arguments, rows);
  if (op == Op::kSort && types_.TypeOf(columns[0]).is_text())
    throw TypeError("text has no order, so it cannot be the key of sort");
  return WithNodes(columns, graph_.ReorderTogether(op, NodesOf(columns)), arguments);
}

std::optional<NodeId> Tables::PresenceOfKey(const Arguments& key) {
  std::optional<NodeId> all;
  for (const Value& column : key) {
    if (column.present) all = all ? graph_.Apply(Op::kAnd, {*all, *column.present}) : column.present;
  }
  return all;
}

// A party can check a table before the job only if nothing of its partner's bears on it. An offer does not know its
// free public inputs by then either, so a table that depends on any public input is checked in the job as well.
LookupAttribute Tables::RuleForRepeats(const Arguments& table) const {
  Sources sources;
  for (const Value& column : table) {
    sources |= column.sources;
    sources.parties = sources.parties | graph_[column.node].owner;
  }
  if (sources.parties == Owner::kJoint) return {.marks_repeats = true};
  return {.refused_by = sources.parties, .marks_repeats = sources.has_public_input};
}

Arguments Tables::Lookup(const Expression& call, const Arguments& arguments, Repeats repeats) {
  const std::vector<const Expression*> operands = LookupOperands(call);
  const std::size_t width = ColumnsOfKey(call.operands[0]);
  if (ColumnsOfKey(call.operands[1]) != width) {
    errors_.Fail(call.operands[1].place,
                 fmt::format("the keys have {}, and the table's have {}; list the same on both sides, like "
                             "lookup((a.first, a.last), (b.first, b.last))",
                             Counted(width, "column"), ColumnsOfKey(call.operands[1])));
  }
  std::array<Arguments, 2> keys;  // Those that are looked up, and the table's.
  for (std::size_t i = 0; i < width; ++i) {
    const Arguments pair = {arguments[i], arguments[width + i]};
    const Type type = types_.SettledType(pair, call.place, call.text);
    for (const std::size_t side : {0, 1}) {
      Value& key = keys.at(side).emplace_back(Typed(
          conversions_.Convert(pair[side], type, scales_.Common(pair), operands[side * width + i]->place, call.text),
          pair));
      key.present = pair[side].present;
      key.sources = pair[side].sources;
    }
  }
  const std::optional<std::uint64_t> table_rows = types_.CommonRows(keys[1], call.operands[1].place);
  const std::uint64_t rows = table_rows ? *table_rows : types_.NeedArray(keys[1][0], operands[width]->place, call.text);
  const Arguments columns =
      Columns(Operands(operands).subspan(2 * width), std::span(arguments).subspan(2 * width), rows);
  Arguments table = keys[1];
  table.insert(table.end(), columns.begin(), columns.end());
  const LookupAttribute rule =
      repeats == Repeats::kRefused && !columns.empty() ? RuleForRepeats(table) : LookupAttribute();

  // Missing keys are told apart by one more column, which differs between the two sides. The table's are all one key,
  // so their rows are made equal.
  std::vector<NodeId> values = NodesOf(columns);
  const std::array present = {PresenceOfKey(keys[0]), PresenceOfKey(keys[1])};
  const auto if_present = [&](std::size_t side, NodeId value, NodeId otherwise) {
    return present.at(side) ? graph_.Apply(Op::kSelect, {*present.at(side), value, otherwise}) : value;
  };
  for (NodeId& value : values) value = if_present(1, value, graph_.Constant(graph_[value].type, 0));
  std::array<std::vector<NodeId>, 2> nodes;
  for (const std::size_t side : {0, 1}) {
    for (const Value& key : keys.at(side)) nodes.at(side).push_back(key.node);
    if (present[0] || present[1])
      nodes.at(side).push_back(
          if_present(side, graph_.Constant(Unsigned(2), 0), graph_.Constant(Unsigned(2), 1 + side)));
    if (const std::optional<std::uint64_t> length = types_.CommonRows(keys.at(side), call.operands[side].place)) {
      for (NodeId& node : nodes.at(side)) node = conversions_.Spread(node, *length, call.place);
    }
  }
  const std::vector<NodeId> found = graph_.LookupTogether(nodes[0], nodes[1], values, rule, call.place.line);
  Arguments results = WithNodes(columns, std::span(found).subspan(1), arguments);
  results.insert(results.begin(), Typed(found[0], arguments));
  return results;
}

}  // namespace duet::language
