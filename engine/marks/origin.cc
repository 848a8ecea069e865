#include "engine/marks/origin.h"

#include <algorithm>
#include <vector>

#include "engine/ir/interpreter.h"
#include "engine/marks/checks.h"

namespace duet {

// Keeping a line beside every mark would slow every run. So only after a failure is the first node that raises the mark
// found, by bisection.
CheckedValues EvaluateChecked(const Computation& source, const Values& inputs,
                              const std::function<void(const Graph&)>& charge) {
  const Computation checked = WithChecks(source);
  charge(checked.graph);
  Values outputs = Evaluate(checked, inputs);
  const std::optional<MarkOnOutput> failed = FirstMarked(checked.signature, outputs);
  if (!failed) return {.outputs = WithoutMarks(checked.signature, std::move(outputs))};

  Computation alone = source;
  alone.outputs = {source.outputs[failed->output]};
  alone.signature.outputs = {source.signature.outputs[failed->output]};
  const auto is_raised_up_to = [&](NodeId last) {
    const Computation part =
        WithChecks(alone, [&](NodeId id, Mark mark) { return mark != failed->mark || id <= last; });
    const std::optional<MarkOnOutput> again = FirstMarked(part.signature, Evaluate(part, inputs));
    return again && again->mark == failed->mark;
  };
  std::vector<NodeId> nodes;
  const std::vector<bool> live = Ancestors(alone.graph, alone.outputs);
  for (NodeId id = 0; id < live.size(); ++id) {
    if (live[id] && (alone.graph[id].line > 0 || alone.graph[id].op == Op::kSelect)) nodes.push_back(id);
  }
  const auto first =
      std::partition_point(nodes.begin(), nodes.end() - 1, [&](NodeId id) { return !is_raised_up_to(id); });
  const GraphNode& origin = source.graph[*first];
  return {.failure = MarkOrigin{.output = failed->output,
                                .mark = failed->mark,
                                .line = origin.line > 0 ? origin.line : origin.statement}};
}

}  // namespace duet
