#include "engine/runtime/operator.h"

#include <algorithm>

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

}  // namespace duet
