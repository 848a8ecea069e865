#include "engine/frontend/duet/ports.h"

namespace duet::language {

NodeId Ports::Input(std::uint32_t index, const InputPort& port) {
  const auto rows = port.rows == InputPort::Rows::kArray ? computation_.shape.lengths[port.length] : std::nullopt;
  const auto from = [&](Owner owner) { return graph_.Input(index, port.type, owner, rows, port.type.width); };
  if (port.is_shared && computation_.signature.is_opened) return from(Owner::kParty0);
  if (port.is_shared)
    return graph_.Apply(port.type.is_bool() ? Op::kXor : Op::kAdd, {from(Owner::kParty0), from(Owner::kParty1)});
  if (port.is_public() && !rows) {
    if (const auto number = pass_.PublicInputAt(index, 0)) return graph_.Constant(port.type, *number);
  }
  return from(OwnerOf(port.owner));
}

void Ports::Output(std::uint32_t index, const Value& value, Place place) {
  NodeId node = types_.NeedType(value, place, "an output");
  OutputPort& port = computation_.signature.outputs[index];
  port.type = graph_[node].type;
  port.is_array = graph_[node].is_array;
  if (port.type.is_text()) {
    errors_.Fail(
        place,
        "text cannot be output, since only its hash is known; output a result for each row, and show the text beside "
        "it with --keep");
  }
  if (const std::string why = WhyFormatIsUnfit(port.format, port.type); !why.empty()) errors_.Fail(place, why);
  if (port.is_shared && !port.type.is_integral())
    errors_.Fail(place, "shares are of bool and integers, and not of " + port.type.name());
  if (port.is_shared && !computation_.signature.is_opened) {
    const auto mask_input = static_cast<std::uint32_t>(computation_.signature.inputs.size() + index);
    const NodeId mask = graph_.Input(mask_input, port.type, Owner::kParty0, types_.RowsOf(value), port.type.width);
    node = graph_.Apply(port.type.is_bool() ? Op::kXor : Op::kSubtract, {node, mask});
  }
  computation_.outputs.push_back(graph_.Copy(node, Owner::kJoint));
}

}  // namespace duet::language
