#include "engine/planner/whole_intersection.h"

#include <memory>
#include <utility>

#include "engine/backends/intersection/plain_lookup.h"
#include "engine/ir/verifier.h"
#include "engine/operators/checked_intersect.h"
#include "engine/operators/match.h"
#include "engine/planner/lookup.h"
#include "engine/planner/messages.h"
#include "engine/sets/checked_intersection.h"

namespace duet {
namespace {

PlainLookup PlainLookupOf(const Computation& source) {
  std::variant<PlainLookup, std::string> lookup = FindPlainLookup(source);
  if (const auto* lack = std::get_if<std::string>(&lookup))
    throw InternalError("an intersection does not have {}", *lack);
  return std::get<PlainLookup>(std::move(lookup));
}

std::uint64_t ExtraAnswersOf(const Computation& source, const PlainLookup& lookup) {
  const SetShape shape{.keys = source.graph[lookup.keys.columns[0]].rows,
                       .table_rows = source.graph[lookup.table_keys.columns[0]].rows,
                       .statistical_bits = StatisticalBitsOfLookups(1, source.shape)};
  return AnswersOfCheckedIntersection(shape) - shape.keys;
}

// Adds the intersection to `planned`, in which `places` has the source's nodes, and returns whether each key is found.
NodeId AddWholeIntersection(const PlainLookup& lookup, std::span<const NodeId> places, Computation& planned) {
  Graph& graph = planned.graph;
  const Owner querier = OwnerOf(lookup.querier);
  std::vector<NodeId> keys = lookup.keys.columns;
  std::vector<NodeId> table_keys = lookup.table_keys.columns;
  for (std::vector<NodeId>* columns : {&keys, &table_keys}) {
    for (NodeId& column : *columns) column = places[column];
  }
  // Under a fixed value for the table's missing keys, a cheater could ask whether there are any.
  if (lookup.table_keys.is_present) {
    const Type type = Unsigned(kMissingKeyBits);
    const auto index = static_cast<std::uint32_t>(planned.signature.inputs.size() + planned.signature.outputs.size());
    const NodeId random = graph.Input(index, type, OtherParty(querier), std::nullopt, type.width);
    keys.push_back(graph.Constant(type, 0));
    table_keys.push_back(graph.Apply(Op::kSelect, {places[*lookup.table_keys.is_present], keys.back(), random}));
  }
  const bool is_array = graph[keys[0]].is_array;
  auto [ours, theirs] = PackedKeys(graph, keys, table_keys, kMaxIntegerBits);
  ours = graph.Copy(is_array ? ours : graph.Fill(1, ours), querier);
  theirs = graph.Copy(theirs, OtherParty(querier));
  NodeId found = Intersect(graph, ours, theirs, StatisticalBitsOfLookups(1, planned.shape));
  if (!is_array) found = Showable(graph, graph.Row(found, 0));
  return lookup.keys.is_present ? graph.Apply(Op::kAnd, {found, places[*lookup.keys.is_present]}) : found;
}

// The nodes from which the two sides' sets are made.
std::vector<bool> AncestorsOfSets(const Graph& graph, const PlainLookup& lookup) {
  std::vector<NodeId> roots;
  for (const PlainKeys* keys : {&lookup.keys, &lookup.table_keys}) {
    roots.insert(roots.end(), keys->columns.begin(), keys->columns.end());
    if (keys->is_present) roots.push_back(*keys->is_present);
  }
  std::vector<bool> ancestors = Ancestors(graph, roots);
  ancestors.resize(graph.size());
  return ancestors;
}

}  // namespace

Plan PlanWholeIntersection(const Computation& source) {
  const PlainLookup lookup = PlainLookupOf(source);
  const Graph& from = source.graph;
  const std::vector<bool> makes_sets = AncestorsOfSets(from, lookup);
  const auto planned = std::make_shared<Computation>(source.WithoutGraph());
  std::vector<NodeId> places(from.size());
  for (NodeId id = 0; id < from.size(); ++id) {
    GraphNode node = from[id];
    planned->graph.NoteStatement(node.statement);
    if (id == lookup.node) {
      places[id] = AddWholeIntersection(lookup, places, *planned);
      planned->extra_answers.at(IndexOf(lookup.querier)) = ExtraAnswersOf(source, lookup);
    } else if (node.op == Op::kResult && node.operands[0] == lookup.node) {
      places[id] = places[node.operands[0]];
    } else if (lookup.is_needed[id] || makes_sets[id]) {
      if (node.owner == Owner::kJoint && std::ranges::count(source.outputs, id) == 0)
        node.owner = OwnerOf(lookup.querier);
      places[id] = planned->graph.Adopt(std::move(node), places);
    }
  }
  for (const NodeId output : source.outputs) planned->outputs.push_back(places[output]);
  Verify(*planned);
  return AssemblePlan(planned, {}, {std::make_shared<CheckedIntersectOperator>(planned, lookup.querier)});
}

bool AdmitsWholeIntersection(const AnswerBounds& bounds, const Computation& source) {
  const PlainLookup lookup = PlainLookupOf(source);
  return !lookup.node ||
         AdmitsExtraAnswers(bounds, source, *lookup.node, lookup.querier, ExtraAnswersOf(source, lookup));
}

}  // namespace duet
