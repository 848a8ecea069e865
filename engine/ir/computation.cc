#include "engine/ir/computation.h"

namespace duet {

Computation Computation::WithoutGraph() const {
  Computation empty{.signature = signature,
                    .shape = shape,
                    .has_verdict = has_verdict,
                    .keys_texts = keys_texts,
                    .allows_extra_keys = allows_extra_keys,
                    .extra_answers = extra_answers,
                    .literals = literals};
  empty.graph.RaiseLimits();
  return empty;
}

void Computation::AddOutput(NodeId value) {
  signature.outputs.push_back({.type = graph[value].type, .audience = Audience::kBoth});
  outputs.push_back(graph.Copy(value, Owner::kJoint));
}

Values Computation::BlankOutputs() const {
  Values values;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const GraphNode& node = graph[outputs[i]];
    values.emplace_back(std::in_place, signature.outputs[i].type, signature.outputs[i].format, node.is_array,
                        node.rows);
  }
  return values;
}

std::uint64_t Computation::OutputBytes() const {
  std::uint64_t bytes = 0;
  for (const NodeId output : outputs) bytes += StrideOf(graph[output].type.width) * graph[output].rows;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const std::optional<SentTexts>& sent = signature.outputs[i].sent_texts)
      bytes += StrideOf(Spelling(sent->characters).width) * graph[outputs[i]].rows;
  }
  return bytes;
}

}  // namespace duet
