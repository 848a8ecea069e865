#include "daemon/cli/inspect_indexes.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/indexes/index_choice.h"

namespace duet {
namespace {

std::uint64_t BytesOfIndexes(const InspectedIndexes& indexes) {
  std::uint64_t bytes = 0;
  for (const IndexShape& shape : indexes.shapes) bytes += shape.bytes();
  return bytes;
}

InspectedIndexes IndexesOf(Party owner, const Program& program, const Values& given, const Network& network,
                           const Inspection& inspection) {
  CircuitCache circuits;
  Shape shape = inspection.shape;
  shape.indexer = owner;
  const Computation source = program.Unroll(inspection.signature, shape, given);
  const IndexedComputation job = WithIndexes(source, [](const IndexedTable& /*table*/) { return true; });
  const bool has_few_keys = std::ranges::all_of(source.graph.nodes(), [&](const GraphNode& node) {
    return node.op != Op::kInput || node.owner != OwnerOf(Other(owner)) || node.rows <= kMostKeysExpectingIndex;
  });
  InspectedIndexes indexes{.owner = owner, .why_none = job.uses.empty() && has_few_keys ? WhyNoIndex(job, source) : ""};
  std::set<Digest> seen;
  for (const IndexUse& use : job.uses) {
    if (seen.insert(use.lookup.table.name).second) indexes.shapes.push_back(use.lookup.table.shape);
  }
  std::optional<Choice> plain;
  indexes.choice = ChooseWithIndexes(job, inspection.method, network, circuits, [&]() -> const Choice& {
    Planner planner(program.Unroll(inspection.signature, inspection.shape, given), circuits);
    return plain.emplace(Choose(inspection.method, planner, network));
  });
  return indexes;
}

}  // namespace

std::vector<InspectedIndexes> InspectIndexes(const Program& program, const Values& given, OtSource ot,
                                             const Inspection& inspection) {
  const Method& method = inspection.method;
  const Network network = AgreeOnNetwork({.generators = {.ot = ot}}, {});
  std::vector<InspectedIndexes> all;
  if (inspection.signature.is_bristol() || !LeavesIndexesOpen(method)) return all;
  for (const Party owner : {Party::k0, Party::k1}) {
    try {
      InspectedIndexes indexes = IndexesOf(owner, program, given, network, inspection);
      if (!indexes.shapes.empty() || !indexes.why_none.empty()) all.push_back(std::move(indexes));
    } catch (const BadInput&) {
      continue;  // The cost of the job itself says why it cannot be priced.
    }
  }
  return all;
}

std::string DescribeIndexes(const InspectedIndexes& indexes, const Signature& signature) {
  const std::string owner = signature.NameOf(indexes.owner);
  if (indexes.shapes.empty())
    return fmt::format("An offer of {}'s would have no index, so each call passes over its table: {}.\n", owner,
                       indexes.why_none);
  const std::string start =
      fmt::format("If {} makes a standing offer, its daemon builds {} of {}, which {} fetches once. ", owner,
                  indexes.shapes.size() == 1 ? "an index" : "indexes", FormatSize(BytesOfIndexes(indexes)),
                  signature.NameOf(Other(indexes.owner)));
  if (!indexes.choice) return start + "A call of these lengths costs less without it.\n";
  const Cost cost = indexes.choice->Price(Party::k0);
  return fmt::format("{}A call of these lengths then takes {} and {} under {}, or {} with full pools.\n", start,
                     FormatSize(cost.unpooled_bytes()),
                     Counted(DivideRoundingUp(cost.UnpooledFlights(), 2), "round trip"),
                     indexes.choice->protocol->name(), FormatSize(cost.pooled_bytes()));
}

Json IndexesJson(const InspectedIndexes& indexes, const Signature& signature) {
  Json json = {{"party", signature.NameOf(indexes.owner)},
               {"indexes", indexes.shapes.size()},
               {"size_bytes", BytesOfIndexes(indexes)},
               {"is_used", indexes.choice.has_value()}};
  if (!indexes.why_none.empty()) json["why_none"] = indexes.why_none;
  if (!indexes.choice) return json;
  const Cost cost = indexes.choice->Price(Party::k0);
  json.update({{"protocol", indexes.choice->protocol->name()},
               {"and_gates", cost.and_gates},
               {"bytes", cost.unpooled_bytes()},
               {"pooled_bytes", cost.pooled_bytes()},
               {"rounds", DivideRoundingUp(cost.UnpooledFlights(), 2)}});
  return json;
}

}  // namespace duet
