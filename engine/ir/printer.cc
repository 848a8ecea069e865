#include "engine/ir/printer.h"

#include <fmt/format.h>

#include <array>

#include "engine/base/text.h"

namespace duet {
namespace {

std::string CombinationsText(const std::vector<Combination>& combinations) {
  constexpr auto kNames = std::to_array<std::string_view>({"sum", "least", "greatest", "first"});
  std::vector<std::string_view> names;
  names.reserve(combinations.size());
  for (const Combination combination : combinations) names.push_back(kNames.at(static_cast<std::size_t>(combination)));
  return fmt::to_string(fmt::join(names, ", "));
}

struct AttributeText {
  std::string operator()(const NoAttribute& /*none*/) const { return ""; }
  std::string operator()(const InputAttribute& input) const { return fmt::format(" {}", input.index); }
  std::string operator()(const ConstantAttribute& constant) const {
    constexpr std::size_t kMostBitsInDecimal = 64;
    const bool is_long = mpz_sizeinbase(constant.number.get_mpz_t(), 2) > kMostBitsInDecimal;
    return fmt::format(" {}{}", is_long ? "hex " : "", constant.number.get_str(is_long ? 16 : 10));
  }
  std::string operator()(const ViewAttribute& view) const {
    std::string text = view.is_held ? " held" : "";
    for (const ViewPiece& piece : view.pieces) {
      text += fmt::format(" %{}[{} from {}{}]", piece.node, piece.count, piece.first,
                          piece.step == 1 ? "" : fmt::format(" by {}", piece.step));
    }
    return text;
  }
  std::string operator()(const FieldAttribute& field) const { return fmt::format(" from bit {} of", field.first_bit); }
  std::string operator()(const CallAttribute& call) const { return fmt::format(" {}", call.circuit->digest); }
  std::string operator()(const ResultAttribute& result) const { return fmt::format(" {} of", result.index); }
  std::string operator()(const NetworkAttribute& network) const { return fmt::format(" ({})", NetworkText(network)); }
  std::string operator()(const TypeAttribute& other) const { return fmt::format(" {} with", other.type.name()); }
  std::string operator()(const LookupAttribute& lookup) const {
    return (lookup.keys > 1 ? fmt::format(" by {} columns", lookup.keys) : "") +
           (lookup.has_distinct_keys ? " of distinct keys" : "");
  }
  std::string operator()(const CombineAttribute& combine) const {
    return fmt::format(" ({})", CombinationsText(combine.combinations));
  }
  std::string operator()(const SetAttribute& set) const { return fmt::format(" at {} bits", set.statistical_bits); }
  std::string operator()(const ToRingAttribute& ring) const { return ring.is_whole ? " whole" : ""; }
  std::string operator()(const ShareAttribute& share) const {
    return fmt::format(" party {} of", IndexOf(share.party));
  }
  std::string operator()(const HoldersAttribute& held) const {
    return fmt::format(" holders {}", static_cast<int>(held.holders));
  }
};

std::string TypeText(Type type, std::uint32_t bits) {
  const std::string name = type.is_ring()                         ? fmt::format("ring{}", type.width)
                           : type.kind == TypeKind::kCaselessText ? "caseless"
                                                                  : type.name();
  return bits < type.width ? fmt::format("{} in {} bit{}", name, bits, bits == 1 ? "" : "s") : name;
}

}  // namespace

std::string OwnerName(const Signature& signature, Owner owner) {
  if (owner == Owner::kPublic || owner == Owner::kJoint) return owner == Owner::kPublic ? "public" : "joint";
  return signature.NameOf(owner == Owner::kParty0 ? Party::k0 : Party::k1);
}

std::string NetworkText(const NetworkAttribute& attribute) {
  const RowNetwork& network = attribute.network;
  constexpr auto kNames = std::to_array<std::string_view>({"sorter", "merger", "permuter", "scanner", "butterfly"});
  std::string text(kNames.at(static_cast<std::size_t>(network.kind)));
  if (network.kind == RowNetwork::Kind::kMerger) text += fmt::format(" after row {}", network.split);
  if (network.kind == RowNetwork::Kind::kButterfly) text += fmt::format(" from {} rows", network.split);
  if (network.lanes > 1) text += fmt::format(" in {} lanes", network.lanes);
  if (network.first_layer > 0) text += fmt::format(" after layer {}", network.first_layer);
  if (network.most_layers != RowNetwork::kAllLayers) text += " for " + Counted(network.most_layers, "layer");
  if (network.backward) text += " in reverse";
  if (!attribute.columns.empty()) text += fmt::format(" of {}", fmt::join(attribute.columns, ", "));
  if (attribute.keys > 0) text += fmt::format("; by the last {}", attribute.keys);
  if (!attribute.combinations.empty()) text += "; " + CombinationsText(attribute.combinations);
  return text;
}

std::string NodeText(const GraphNode& node) {
  std::string text = fmt::format("{}{}", InfoOf(node.op).name, std::visit(AttributeText(), node.attribute));
  for (const NodeId& operand : node.operands)
    text += fmt::format("{} %{}", &operand == node.operands.data() ? "" : ",", operand);
  if (node.results.empty()) return fmt::format("{} : {}", text, TypeText(node.type, node.bits));
  std::vector<std::string> types;
  types.reserve(node.results.size());
  for (const NodeResult& result : node.results) types.push_back(TypeText(result.type, result.bits));
  return fmt::format("{} : ({})", text, fmt::join(types, ", "));
}

std::string Print(const Computation& computation) {
  const Signature& signature = computation.signature;
  const std::vector<bool> live = Ancestors(computation.graph, computation.outputs);
  std::string text;
  for (NodeId id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    const GraphNode& node = computation.graph[id];
    text += fmt::format("%{} = {}{}, {}", id, NodeText(node), node.is_array ? fmt::format(", {} rows", node.rows) : "",
                        OwnerName(signature, node.owner));
    if (node.op == Op::kInput && node.input() < signature.inputs.size())
      text += fmt::format("  # {}", signature.NameOf(signature.inputs[node.input()]));
    text += '\n';
  }
  for (std::size_t i = 0; const OutputPort& port : signature.outputs) {
    text += fmt::format("output {} = %{} to {}\n", port.name, computation.outputs[i++],
                        port.is_shared ? "shares" : signature.NameOf(port.audience));
  }
  return text;
}

}  // namespace duet
