#include "engine/runtime/operator.h"

#include <algorithm>
#include <optional>

namespace duet {
namespace {

std::vector<RegisterId> WithThoseOfCircuits(const Operator& op, std::vector<RegisterId> ids, const auto& add) {
  ForEachStep(op, [&](const Step& step) {
    add(step.clear, ids);
    add(step.joint, ids);
  });
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace

std::vector<RegisterId> RegistersRead(const Operator& op) {
  return WithThoseOfCircuits(op, op.reads(), [](const WiredCircuit& part, std::vector<RegisterId>& ids) {
    for (const Load& load : part.loads) {
      for (const Piece& piece : load.leaf.pieces) {
        if (piece.source.kind == Source::Kind::kRegister) ids.push_back(piece.source.index);
      }
    }
  });
}

std::vector<RegisterId> RegistersWritten(const Operator& op) {
  return WithThoseOfCircuits(op, op.writes(), [](const WiredCircuit& part, std::vector<RegisterId>& ids) {
    for (const Sink& sink : part.sinks) ids.push_back(sink.to);
  });
}

Sequence<Batch> PassesOf(const Operator& op, std::uint64_t batch_rows) {
  for (const CircuitUse& use : op.circuits()) {
    if (use.once.clear.circuit != nullptr || use.once.joint.circuit != nullptr)
      co_yield Batch{.step = &use.once, .rows = 1};
  }
  Sequence<Batch> passes = op.Passes(batch_rows);
  while (const std::optional<Batch> pass = passes.Next()) {
    if (pass->rows > 0) co_yield *pass;
  }
}

}  // namespace duet
