#include "engine/operators/map.h"

#include <utility>

namespace duet {

MapOperator::MapOperator(std::uint64_t rows, CircuitUse use) : Operator({"map", rows, SummaryOf(use.fragment.nodes)}) {
  circuits_.push_back(std::move(use));
}

Sequence<Batch> MapOperator::Passes(std::uint64_t /*batch_rows*/) const {
  co_yield Batch{.step = &circuits_[0].rows, .rows = description_.rows};
}

}  // namespace duet
