#include "engine/operators/prefix_sum.h"

#include <utility>

namespace duet {

PrefixSumOperator::PrefixSumOperator(PlanBuilder& builder, NodeId scan)
    : MapOperator({"prefix sum", builder.graph()[scan].rows, std::string(InfoOf(builder.graph()[scan].op).name)}) {
  const Fragment::Output output{.node = builder.graph()[scan].operands[0], .form = Fragment::Form::kRunningSums};
  Fragment fragment = CutFragment(builder.graph(), {output}, [](NodeId /*id*/) { return true; }, false);
  circuits_.push_back(builder.Use(std::move(fragment), [&](NodeId id) { return builder.LeafOf(id); },
                                  {Sink{builder.RegisterOf(scan), 0}}));
}

}  // namespace duet
