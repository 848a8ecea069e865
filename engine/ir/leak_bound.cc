#include "engine/ir/leak_bound.h"

#include <algorithm>

namespace duet {

std::uint64_t LeakBoundBits(const Computation& computation, Party party) {
  std::uint64_t bits = computation.extra_answers.at(IndexOf(party));
  for (std::size_t i = 0; const OutputPort& port : computation.signature.outputs) {
    const std::uint64_t rows = computation.graph[computation.outputs[i++]].rows;
    if (Includes(port.audience, party))
      bits += port.type.width * rows;
    else if (port.sent_texts)
      bits += Spelling(port.sent_texts->characters).width * rows;
  }
  return bits;
}

std::optional<std::uint64_t> ConstantLeakBoundBits(const Computation& sketch, Party party) {
  const auto is_its_view = [&](const ViewPort& view) { return Includes(view.audience, party); };
  // Even a view of one row has sums whose widths follow the lengths.
  if (std::ranges::any_of(sketch.signature.views, is_its_view)) return std::nullopt;
  const auto is_its_array = [&](const OutputPort& port) { return port.is_array && Includes(port.audience, party); };
  if (sketch.signature.is_bristol() || std::ranges::any_of(sketch.signature.outputs, is_its_array)) return std::nullopt;
  const auto is_its_and_marked = [&](const OutputPort& port) {
    return port.may_be_marked && Includes(port.audience, party);
  };
  return LeakBoundBits(sketch, party) +
         kMarkType.width * std::ranges::count_if(sketch.signature.outputs, is_its_and_marked);
}

}  // namespace duet
