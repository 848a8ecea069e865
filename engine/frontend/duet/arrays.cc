#include "engine/frontend/duet/arrays.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace duet::language {

Value Arrays::List(const Expression& list, const Arguments& items) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (types_.RowsOf(items[i]))
      errors_.Fail(list.operands[i].place, "an array holds single values; to join arrays, use concat");
  }
  return Join(list, items);
}

Value Arrays::Join(const Expression& where, const Arguments& parts) {
  std::uint64_t length = 0;
  for (const Value& part : parts) length += types_.RowsOf(part).value_or(1);
  const std::uint64_t rows = pass_.RowsFor(length);
  if (parts.empty()) {
    const auto zeros = [this, rows](Type type) { return graph_.Fill(rows, graph_.Constant(type, 0)); };
    return Scaled(conversions_.Defer(where.place, {}, rows, zeros), {.fits_any = true});
  }
  Value joined = conversions_.Moved(parts, where, rows, [this](const std::vector<NodeId>& nodes) {
    std::vector<ViewPiece> pieces;
    for (const NodeId node : nodes)
      std::ranges::copy(graph_.Pieces(node, 0, graph_[node].rows), std::back_inserter(pieces));
    return pass_.Joined(graph_[nodes[0]].type, pieces);
  });
  if (std::ranges::all_of(parts, [](const Value& part) { return part.exact.has_value(); })) {
    for (const Value& part : parts) joined.untyped->elements.push_back(*part.exact);
  }
  return joined;
}

bool Arrays::IsSecretIndex(const Expression& index, const Value& row) {
  const Place place = index.operands[1].place;
  if (types_.RowsOf(row)) {
    errors_.Fail(place,
                 "an index is a single value, and this is an array; to keep some rows for a sum or a mean write "
                 "only_if(c, a), to take a run of "
                 "them a[i:j], and to look each up use a loop");
  }
  return !row.exact && graph_[conversions_.Settled(row, place)].owner != Owner::kPublic;
}

Value Arrays::AtSecretIndex(const Expression& index, const Value& array, const Value& row) {
  const Place place = index.operands[1].place;
  types_.NeedArray(array, index.operands[0].place, "an index");
  types_.NeedInteger(row, place, "an index");
  scales_.NeedWhole(row, place, "an index");
  const auto pick = [this, by = conversions_.Settled(row, place)](const auto& nodes) {
    return graph_.Pick(nodes[0], by);
  };
  return PickedBy(row, conversions_.Moved({array}, index, std::nullopt, pick));
}

Value Arrays::AtPublicIndex(const Expression& index, const Value& array, const Value& row) {
  const std::uint64_t rows = types_.NeedArray(array, index.operands[0].place, "an index");
  const std::uint64_t at = numbers_.Row(row, index.operands[1].place, rows);
  if (array.untyped && !array.untyped->elements.empty())
    return PickedBy(row, Exact(array.untyped->elements[at], {array}));
  const auto pick = [this, at](const auto& nodes) { return FirstRowOf(graph_.Pieces(nodes[0], at, 1)[0]); };
  return PickedBy(row, conversions_.Moved({array}, index, std::nullopt, pick));
}

Value Arrays::AtPublicIndex(const Expression& index, Variable& variable, const Value& row) {
  const std::uint64_t at = numbers_.Row(row, index.operands[1].place, graph_[variable.last_whole().node].rows);
  Value element = variable.Map([&](RowPieces& rows) { return FirstRowOf(rows.PieceAt(graph_, at)); });
  element.owner_varies = element.owner_varies || row.owner_varies;
  return element;
}

Value Arrays::Slice(const Expression& slice, const Value& array, RowRange range) {
  return conversions_.Moved({array}, slice, range.count, [this, range](const auto& nodes) {
    return graph_.Slice(nodes[0], range.first, range.count);
  });
}

NodeId Arrays::FirstRowOf(const ViewPiece& piece) {
  const GraphNode& from = graph_[piece.node];
  if (from.op == Op::kInput && from.owner == Owner::kPublic) {
    if (const auto number = pass_.PublicInputAt(from.input(), piece.first)) return graph_.Constant(from.type, *number);
  }
  return graph_.Element(piece);
}

Value Arrays::PickedBy(const Value& row, Value element) const {
  element.owner_varies = element.owner_varies || row.owner_varies;
  return pass_.Varying(std::move(element));
}

}  // namespace duet::language
