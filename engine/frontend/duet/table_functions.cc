// sort, shuffle and lookup.
#include "engine/frontend/duet/unroller.h"

namespace duet {

std::vector<NodeId> Unroller::TableOf(const Expression& call, const Arguments& arguments, std::size_t first) {
  const std::uint64_t rows = ArrayRows(arguments[first], call.operands[first], call.text);
  std::vector<NodeId> table;
  for (std::size_t i = first; i < arguments.size(); ++i) {
    const Place place = call.operands[i].place;
    table.push_back(Spread(NeedType(arguments[i], place, "a column"), rows, place));
  }
  return table;
}

Unroller::Arguments Unroller::OnTables(const Expression& call, const Arguments& arguments, Op op) {
  std::vector<NodeId> nodes;
  if (op == Op::kLookup) {
    const Arguments keys = {arguments[0], arguments[1]};
    const Type type = SettledType(keys, call.place, "lookup");
    Arguments typed = arguments;
    for (const std::size_t i : {0, 1}) typed[i] = Typed(Convert(keys[i], type, call.operands[i].place), keys);
    nodes = graph_.Lookup(typed[0].node, TableOf(call, typed, 1));
  } else {
    nodes = graph_.Reorder(op, TableOf(call, arguments, 0));
  }
  Arguments results;
  for (const NodeId node : nodes) results.push_back(Typed(node, arguments));
  return results;
}

}  // namespace duet
