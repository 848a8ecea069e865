#include "engine/operators/wavefront.h"

#include "engine/base/text.h"
#include "engine/ir/cells.h"

namespace duet {

WavefrontOperator::WavefrontOperator(PlanBuilder& builder, NodeId id)
    : Operator({"wavefront"}), columns_(builder.graph()[id].rows) {
  const GraphNode& node = builder.graph()[id];
  description_.rows = builder.graph()[node.operands[0]].rows;
  description_.work = fmt::format("edit distance, by {} columns", columns_);
  const Cell cell = WavefrontCell(builder.graph(), node);
  const auto leaf_of = [&](std::uint32_t input) {
    return builder.LeafOf(node.operands[input], input % 2 == 0 ? kRowAxis : kSecondAxis);
  };
  circuits_.push_back(builder.UseOfCell(cell.graph, cell.outputs, leaf_of,
                                        {{builder.RegisterOf(node.operands[2]), node.bits, kRowAxis},
                                         {builder.RegisterOf(node.operands[3]), node.bits, kSecondAxis}}));
}

Sequence<Batch> WavefrontOperator::Passes(std::uint64_t /*batch_rows*/) const {
  for (std::uint64_t index = 0; index + 1 < description_.rows + columns_; ++index) {
    const Diagonal diagonal = DiagonalOf(description_.rows, columns_, index);
    co_yield Batch{&circuits_[0].rows, diagonal.cells, {diagonal.first_row, diagonal.first_column}};
  }
}

}  // namespace duet
