#include "engine/operators/key_totals.h"

#include <algorithm>

#include "engine/operators/combined_groups.h"

namespace duet {

KeyTotalsOperator::KeyTotalsOperator(PlanBuilder& builder, NodeId id, std::span<const NodeId> neighbours)
    : Operator({"groups", builder.graph()[id].rows, std::string(InfoOf(builder.graph()[id].op).name),
                builder.graph()[id].owner}) {
  const Graph& graph = builder.graph();
  const GraphNode& node = graph[id];
  const std::vector<Combiner> combiners = CombinersOf(node);
  reads_ = {builder.WordsOf(node.operands[0])};
  for (const NodeId result : neighbours) {
    if (graph[result].op != Op::kResult || graph[result].operands[0] != id || !builder.IsWanted(result)) continue;
    const std::uint32_t index = graph[result].Get<ResultAttribute>().index;
    combiners_.push_back(combiners[index]);
    reads_.push_back(builder.WordsOf(node.operands[1 + index]));
    writes_.push_back(builder.RegisterOf(result));
  }
  scratch_bytes_ = kSetScratchBytes + node.rows * std::max(GroupedKeys::kMostBytesPerRow,
                                                           GroupedKeys::kBytesPerRow + BytesOfWidestResult(node));
}

void KeyTotalsOperator::RunAhead(ClearRegisters& clear) const {
  const std::function<void()> tick = clear.tick();
  GroupedKeys groups(clear.At(reads_[0]), KeyHash(Random<Block>()), {}, tick);
  groups.TakeFingerprints();
  for (std::size_t i = 0; i < writes_.size(); ++i)
    clear.Set(writes_[i], CombinedInGroups(groups, clear.At(reads_[1 + i]), combiners_[i], tick));
}

}  // namespace duet
