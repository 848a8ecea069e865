#include "engine/ir/ranks.h"

namespace duet {

NodeId RankOfFloat(Graph& graph, NodeId key) {
  const Type type = graph[key].type;
  const mpz_class top = mpz_class(1) << (type.width - 1);
  const Type bits = Unsigned(type.width);
  const NodeId as_bits = graph.Pack({key});
  const NodeId rank = graph.Apply(
      Op::kSelect, {graph.Apply(Op::kLess, {key, graph.Constant(type, 0)}), graph.Apply(Op::kNot, {as_bits}),
                    graph.Apply(Op::kOr, {as_bits, graph.Constant(bits, top)})});
  return graph.Apply(Op::kSelect, {graph.Apply(Op::kEqual, {key, key}), rank, graph.Constant(bits, -1)});
}

}  // namespace duet
