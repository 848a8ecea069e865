#include "engine/backends/intersection/plain_lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace duet {
namespace {

class PlainLookupFinder {
 public:
  explicit PlainLookupFinder(const Computation& computation)
      : computation_(computation), signature_(computation.signature), graph_(computation.graph) {}

  std::variant<PlainLookup, std::string> Run() && {
    if (signature_.has_shares()) return "shares as inputs or outputs";
    const std::vector<bool> live = Ancestors(graph_, computation_.outputs);
    for (NodeId id = 0; id < live.size(); ++id) {
      if (!live[id] || graph_[id].op != Op::kLookup || graph_[id].owner != Owner::kJoint) continue;
      if (lookup_.node) return "more than one lookup";
      lookup_.node = id;
    }
    if (!lookup_.node && !computation_.allows_extra_keys)
      return "circuits (it only looks one party's keys up in the other's table)";
    const bool is_first = lookup_.node ? graph_[graph_[*lookup_.node].operands[0]].owner == Owner::kParty0
                                       : signature_.outputs.at(0).audience == Audience::kParty0;
    lookup_.querier = is_first ? Party::k0 : Party::k1;
    std::string lack = lookup_.node ? ReadKeys(graph_[*lookup_.node]) : "";
    if (lack.empty()) lack = ReadOutputs();
    if (!lack.empty()) return lack;
    return std::move(lookup_);
  }

 private:
  bool IsPart(NodeId id, InputPort::Part part) const {
    return graph_[id].op == Op::kInput && signature_.inputs.at(graph_[id].input()).part == part;
  }

  // The front end makes a missing number zero, which leaves it free to be any number.
  std::optional<std::uint32_t> InputAsItStands(NodeId id) const {
    const GraphNode& node = graph_[id];
    if (IsPart(id, InputPort::Part::kValue)) return node.input();
    if (node.op != Op::kSelect || !IsPart(node.operands[0], InputPort::Part::kPresence) ||
        !IsPart(node.operands[1], InputPort::Part::kValue) || !IsConstant(node.operands[2], 0))
      return std::nullopt;
    const std::uint32_t input = graph_[node.operands[1]].input();
    return signature_.inputs[graph_[node.operands[0]].input()].declared == input ? std::optional(input) : std::nullopt;
  }

  bool IsConstant(NodeId id, int number) const {
    const GraphNode& node = graph_[id];
    if (node.pieces().size() == 1) return IsConstant(node.pieces()[0].node, number);
    return node.op == Op::kConstant && node.number() == number;
  }

  // Whether it says that some of the party's own inputs are all present.
  bool IsPresence(NodeId id, Party party) const {
    const auto is_one = [&](NodeId each) {
      return IsPart(each, InputPort::Part::kPresence) && graph_[each].owner == OwnerOf(party);
    };
    while (graph_[id].op == Op::kAnd && is_one(graph_[id].operands[1])) id = graph_[id].operands[0];
    return is_one(id);
  }

  // Where keys can be missing, the front end adds a column that is 0 for a key that is present, and else `if_missing`.
  bool IsColumnOfMissing(NodeId id, Party party, int if_missing) const {
    const GraphNode& node = graph_[id];
    return IsConstant(id, 0) || (node.op == Op::kSelect && IsPresence(node.operands[0], party) &&
                                 IsConstant(node.operands[1], 0) && IsConstant(node.operands[2], if_missing));
  }

  void TakeColumnOfMissing(PlainKeys& keys) const {
    const GraphNode& column = graph_[keys.columns.back()];
    if (column.op == Op::kSelect) keys.is_present = column.operands[0];
    keys.columns.pop_back();
  }

  bool AreOwnInputs(const PlainKeys& keys, Party party) const {
    std::set<std::uint32_t> inputs;
    return std::ranges::all_of(keys.columns, [&](NodeId column) {
      const std::optional<std::uint32_t> input = InputAsItStands(column);
      return input && graph_[column].owner == OwnerOf(party) && inputs.insert(*input).second;
    });
  }

  std::string ReadKeys(const GraphNode& node) {
    const auto width = static_cast<std::ptrdiff_t>(node.Get<LookupAttribute>().keys);
    const auto first = node.operands.begin();
    PlainKeys& keys = lookup_.keys = {.columns = {first, first + width}};
    PlainKeys& table_keys = lookup_.table_keys = {.columns = {first + width, first + 2 * width}};
    if (width > 1 && IsColumnOfMissing(keys.columns.back(), lookup_.querier, 1) &&
        IsColumnOfMissing(table_keys.columns.back(), Other(lookup_.querier), 2)) {
      TakeColumnOfMissing(keys);
      TakeColumnOfMissing(table_keys);
    }
    constexpr std::string_view kRule =
        "each column must be a different input of one party's, of the type that is compared";
    if (!AreOwnInputs(keys, lookup_.querier)) return fmt::format("keys that are computed or converted ({})", kRule);
    if (!AreOwnInputs(table_keys, Other(lookup_.querier)))
      return fmt::format("a table whose keys are computed or converted ({})", kRule);
    std::uint64_t bits = table_keys.is_present ? kMissingKeyBits : 0;
    for (const NodeId column : keys.columns) bits += graph_[column].type.width;
    if (bits <= kMaxIntegerBits) return "";
    return fmt::format("a table whose optional keys have more than {} bits", kMaxIntegerBits - kMissingKeyBits);
  }

  std::string ReadOutputs() {
    const Party querier = lookup_.querier;
    const std::string owner = signature_.NameOf(Other(querier));
    for (const OutputPort& port : signature_.outputs) {
      if (port.audience != Only(querier)) return fmt::format("outputs for the table's owner, {}", owner);
    }
    std::vector<bool>& is_needed = lookup_.is_needed;
    is_needed.resize(graph_.size());
    for (const NodeId output : computation_.outputs) is_needed[output] = true;
    for (NodeId id = graph_.size(); id-- > 0;) {
      const GraphNode& node = graph_[id];
      if (!is_needed[id]) continue;
      if (node.op == Op::kResult && node.operands[0] == lookup_.node) {
        if (node.Get<ResultAttribute>().index > 0) return "a lookup with columns";
        continue;
      }
      if (node.owner == OwnerOf(Other(querier)))
        return fmt::format("outputs that depend on {}'s inputs other than through which keys are found", owner);
      // The time of these, in the clear, would show what they work on.
      if (IsOnTables(node.op) && node.owner != Owner::kPublic) return "a sort, a shuffle or a second lookup";
      ForEachRead(node, [&](NodeId read) { is_needed[read] = true; });
    }
    if (!lookup_.node || LearnsWhichAreFound(computation_, *lookup_.node, querier)) return "";
    return fmt::format("a way to hide from {} which keys are found, and no output tells it that",
                       signature_.NameOf(querier));
  }

  const Computation& computation_;
  const Signature& signature_;
  const Graph& graph_;
  PlainLookup lookup_{};
};

}  // namespace

std::variant<PlainLookup, std::string> FindPlainLookup(const Computation& computation) {
  return PlainLookupFinder(computation).Run();
}

bool LearnsWhichAreFound(const Computation& computation, NodeId lookup, Party party) {
  const Graph& graph = computation.graph;
  for (std::size_t i = 0; const OutputPort& port : computation.signature.outputs) {
    const GraphNode* value = &graph[graph[computation.outputs[i++]].operands[0]];
    if (value->op == Op::kNot) value = &graph[value->operands[0]];
    const bool is_found =
        value->op == Op::kResult && value->operands[0] == lookup && value->Get<ResultAttribute>().index == 0;
    if (is_found && !port.is_shared && Includes(port.audience, party)) return true;
  }
  return false;
}

}  // namespace duet
