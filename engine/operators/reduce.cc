#include "engine/operators/reduce.h"

#include <algorithm>
#include <utility>

#include "engine/ir/cells.h"

namespace duet {

ReduceOperator::ReduceOperator(PlanBuilder& builder, std::uint64_t rows, CircuitUse use,
                               std::vector<Reduction> reductions)
    : Operator({"reduce", rows}) {
  std::vector<GraphNode> tops;
  tops.reserve(reductions.size());
  for (const Reduction& reduction : reductions) tops.push_back(builder.graph()[reduction.node]);
  description_.work = fmt::format("{}; then {}", SummaryOf(use.fragment.nodes), SummaryOf(tops));
  circuits_.push_back(std::move(use));
  for (std::uint32_t level = 0; rows > 1; ++level)
    AddLevel(builder, reductions, level, rows = DivideRoundingUp(rows, 2));
}

void ReduceOperator::AddLevel(PlanBuilder& builder, std::vector<Reduction>& reductions, std::uint32_t level,
                              std::uint64_t rows_out) {
  Graph cell;
  std::vector<Leaf> leaves;
  std::array<std::vector<NodeId>, 2> outputs;
  std::vector<Sink> sinks;
  for (Reduction& reduction : reductions) {
    const GraphNode& node = builder.graph()[reduction.node];
    const auto read = [&](std::uint64_t first, int step) {
      Partial partial;
      for (const RegisterId from : reduction.operands) {
        const Type type =
            partial.size() < node.operands.size() ? builder.graph()[node.operands[partial.size()]].type : node.type;
        partial.push_back(cell.Input(static_cast<std::uint32_t>(leaves.size()), type, Owner::kJoint, std::nullopt,
                                     builder.registers()[from].bits));
        leaves.push_back({{{{Source::Kind::kRegister, from, Owner::kJoint}, 0, kMaxRows, first, step}}});
      }
      return level == 0 ? StartPartial(cell, node.op, partial) : partial;
    };
    const Partial left = read(0, 2);
    const Partial both = Combine(cell, node.op, level, left, read(1, 2));
    const Partial alone = read(0, 1);
    reduction.operands.clear();
    const bool is_top = rows_out == 1;
    const std::size_t first = is_top && node.results.empty() ? both.size() - 1 : 0;
    for (std::size_t i = first; i < both.size(); ++i) {
      const auto result = static_cast<std::uint32_t>(i - first);
      if (is_top && !builder.IsWanted(reduction.node, result)) continue;
      const RegisterId to =
          is_top ? builder.RegisterOf(reduction.node, result)
                 : builder.NewRegister({cell[both[i]].bits, rows_out, Owner::kJoint, Representation::kTreeLevel});
      tree_bits_ += builder.registers()[to].bits;
      reduction.operands.push_back(to);
      outputs[0].push_back(both[i]);
      outputs[1].push_back(alone[i]);
      sinks.push_back({to, builder.registers()[to].bits, kSecondAxis});
    }
  }
  for (const std::vector<NodeId>& each : outputs)
    circuits_.push_back(builder.UseOfCell(cell, each, [&](std::uint32_t input) { return leaves.at(input); }, sinks));
}

Sequence<Batch> ReduceOperator::Passes(std::uint64_t batch_rows) const {
  const std::uint64_t rows = description_.rows;
  const std::size_t levels = circuits_.size() / 2;
  std::vector<std::uint64_t> held(levels + 1);
  for (std::uint64_t done = 0; done < rows;) {
    const std::uint64_t now = std::min(batch_rows, rows - done);
    co_yield Batch{&circuits_[0].rows, now, {done, held[0]}};
    done += now;
    held[0] += now;
    for (std::size_t level = 0; level < levels && (done == rows || held[level] == 2 * batch_rows); ++level) {
      const std::uint64_t count = std::exchange(held[level], 0);
      co_yield Batch{&circuits_[1 + 2 * level].rows, count / 2, {0, held[level + 1]}};
      co_yield Batch{&circuits_[2 + 2 * level].rows, count % 2, {count - 1, held[level + 1] + count / 2}};
      held[level + 1] += DivideRoundingUp(count, 2);
    }
  }
}

}  // namespace duet
