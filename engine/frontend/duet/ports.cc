#include "engine/frontend/duet/ports.h"

namespace duet::language {

Value Ports::Input(std::uint32_t index) {
  const Signature& signature = computation_.signature;
  const InputPort& port = signature.inputs[index];
  Value value{.node = NodeOf(index), .scale = Scale::Of(port.format)};
  value.sources = {.parties = port.is_shared ? Owner::kJoint : OwnerOf(port.owner),
                   .has_public_input = port.is_public(),
                   .has_checks = port.is_shared};
  if (const auto spelling = signature.CompanionOf(index, InputPort::Part::kSpelling))
    value.spelling = NodeOf(*spelling);
  const std::optional<std::size_t> presence = signature.CompanionOf(index, InputPort::Part::kPresence);
  if (!presence) return value;

  // A partner who cheats could give a missing row any value. Nothing reads the hash of a missing text.
  const NodeId present = value.present.emplace(NodeOf(*presence));
  const auto or_zero = [&](NodeId node) {
    const Type type = graph_[node].type;
    if (type.is_field()) return graph_.Apply(Op::kMultiply, {node, graph_.Cast(present, type)});
    return graph_.Apply(Op::kSelect, {present, node, graph_.Constant(type, 0)});
  };
  if (!port.type.is_text()) value.node = or_zero(value.node);
  if (value.spelling) value.spelling = or_zero(*value.spelling);
  return value;
}

NodeId Ports::NodeOf(std::size_t place) {
  const auto index = static_cast<std::uint32_t>(place);
  const InputPort& port = computation_.signature.inputs[index];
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
  const NodeId node = value.spelling.value_or(types_.NeedType(value, place, "an output"));
  OutputPort& port = computation_.signature.outputs[index];
  port.type = graph_[node].type;
  port.is_array = graph_[node].is_array;
  if (port.type.is_text()) {
    errors_.Fail(place,
                 "this text cannot be output, since only its hash is known; declare its input with a greatest length, "
                 "like text(40), or "
                 "output a result for each row, and show your own text beside it with --keep");
  }
  if (const std::string why = WhyFormatIsUnfit(port.format, port.type); !why.empty()) errors_.Fail(place, why);
  scales_.NeedFormat(value, port.format, place);
  if (port.is_shared && !port.type.is_integer() && !port.type.is_bool())
    errors_.Fail(place, "shares are of bool and integers, and not of " + port.type.name());
  port.may_be_marked = value.sources.has_checks;
  computation_.outputs.push_back(graph_.Copy(node, Owner::kJoint));
}

}  // namespace duet::language
