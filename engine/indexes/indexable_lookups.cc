#include "engine/indexes/indexable_lookups.h"

#include <algorithm>
#include <optional>
#include <set>

#include "engine/ir/printer.h"

namespace duet {
namespace {

// A cheater can make any key miss. That is the same as asking about another key only if some key is absent.
constexpr std::uint32_t kFewestFreeKeyBits = 32;
// The caller works its keys out while the owner waits, and the time of a longer sort could show its rows.
constexpr std::uint64_t kMostRowsSortedForKeys = 1 << 10;

Subgraph PackedParts(const Graph& graph, const std::vector<std::vector<NodeId>>& groups) {
  std::vector<NodeId> all;
  for (const std::vector<NodeId>& group : groups) all.insert(all.end(), group.begin(), group.end());
  Subgraph part = Cut(graph, all, [](NodeId /*id*/) { return false; });
  const std::vector<NodeId> roots = std::exchange(part.roots, {});
  for (auto root = roots.begin(); const std::vector<NodeId>& group : groups) {
    const bool is_payload = root != roots.begin();
    std::vector<NodeId> parts(root, root + std::ssize(group));
    root += std::ssize(group);
    for (NodeId& each : parts) {
      const GraphNode& node = part.graph[each];
      each = part.graph.Field(each, 0, Unsigned(is_payload ? std::max(node.bits, 1U) : node.type.width));
    }
    if (!parts.empty()) part.roots.push_back(part.graph.Pack(std::move(parts)));
  }
  return part;
}

// It does not depend on the order in which the nodes were made.
Digest NameOfContents(const Subgraph& contents, bool is_checked) {
  std::vector<Digest> digests;
  for (GraphNode node : contents.graph.nodes()) {
    Hasher hasher("duet indexed node");
    ForEachRead(node, [&](NodeId& read) { hasher.Add(digests[std::exchange(read, 0)]); });
    digests.push_back(hasher.Add(NodeText(node)).Add(node.rows).Finish());
  }
  Hasher hasher("duet indexed table 1");
  for (const NodeId root : contents.roots) hasher.Add(digests[root]);
  return hasher.Add(is_checked ? 1 : 0).Finish();
}

class LookupFinder {
 public:
  LookupFinder(const Computation& source, Party owner)
      : source_(source), graph_(source.graph), owner_(owner), live_(Ancestors(graph_, source.outputs)) {
    for (NodeId id = 0; id < live_.size(); ++id) {
      if (!live_[id]) continue;
      ForEachRead(graph_[id], [&](NodeId read) { ++readers_[read]; });
      if (graph_[id].op == Op::kInput) ++input_nodes_[graph_[id].input()];
      if (graph_[id].op == Op::kResult)
        read_results_[graph_[id].operands[0]].insert(graph_[id].Get<ResultAttribute>().index);
    }
  }

  IndexableLookups Run() && {
    for (NodeId id = 0; id < live_.size(); ++id) {
      if (live_[id] && graph_[id].op == Op::kLookup) Try(id);
    }
    return std::move(all_);
  }

 private:
  Owner OwnerOfAll(std::span<const NodeId> nodes) const {
    Owner owner = Owner::kPublic;
    for (const NodeId node : nodes) owner = owner | graph_[node].owner;
    return owner;
  }

  // Whether the nodes come out the same each time, with no operation on tables of more rows than that.
  bool IsRepeatable(std::span<const NodeId> nodes, std::uint64_t most_sorted) const {
    const std::vector<bool> is_read = Ancestors(graph_, nodes);
    for (NodeId id = 0; id < is_read.size(); ++id) {
      const GraphNode& node = graph_[id];
      if (!is_read[id] || !IsOnTables(node.op)) continue;
      if (node.op == Op::kShuffle || graph_[node.operands.back()].rows > most_sorted) return false;
    }
    return true;
  }

  void Try(NodeId id) {
    const GraphNode& node = graph_[id];
    const auto parts = static_cast<std::ptrdiff_t>(node.Get<LookupAttribute>().keys);
    const std::vector keys(node.operands.begin(), node.operands.begin() + parts);
    const std::vector table_keys(node.operands.begin() + parts, node.operands.begin() + 2 * parts);
    IndexableLookup lookup{.line = node.statement};
    for (std::size_t operand = 2 * parts; operand < node.operands.size(); ++operand) {
      if (!read_results_[id].contains(ResultOfColumn(node, operand))) continue;
      lookup.read_operands.push_back(operand);
      if (std::ranges::count(lookup.stored, node.operands[operand]) == 0)
        lookup.stored.push_back(node.operands[operand]);
    }
    std::vector table = table_keys;
    table.insert(table.end(), lookup.stored.begin(), lookup.stored.end());
    const std::uint64_t rows = graph_[table_keys[0]].rows;
    if (rows < kFewestIndexedRows || OwnerOfAll(keys) != OwnerOf(Other(owner_)) ||
        OwnerOfAll(table) != OwnerOf(owner_) || !IsRepeatable(keys, kMostRowsSortedForKeys) ||
        !IsRepeatable(table, kMaxTableRows))
      return;
    const bool is_checked = source_.shape.is_verified;
    if (is_checked && !FitForCheaters(keys, table_keys, lookup)) return;

    std::uint64_t payload_bits = 0;
    std::uint64_t key_bits = 0;
    for (const NodeId column : lookup.stored) payload_bits += std::max(graph_[column].bits, 1U);
    for (std::size_t part = 0; part < keys.size(); ++part) {
      if (graph_[keys[part]].type.width != graph_[table_keys[part]].type.width) return;
      key_bits += graph_[keys[part]].type.width;
    }
    if (payload_bits > kMaxIndexPayloadBits || key_bits > kMaxIntegerBits || rows > kMaxIndexRows) return;
    lookup.table.shape = {
        .rows = rows, .payload_bits = static_cast<std::uint32_t>(payload_bits), .is_checked = is_checked};
    lookup.table.contents = PackedParts(graph_, {table_keys, lookup.stored});
    lookup.table.name = NameOfContents(lookup.table.contents, is_checked);
    lookup.keys = PackedParts(graph_, {keys});
    all_.found.emplace(id, std::move(lookup));
  }

  // A program makes a missing key zero, and gives it a last part in which it differs from every key of the other side.
  bool IsFreeIfPresent(NodeId id, NodeId last_part) const {
    const GraphNode& select = graph_[id];
    const GraphNode& flag = graph_[last_part];
    if (source_.signature.is_query() || select.op != Op::kSelect || flag.op != Op::kSelect || readers_.at(id) > 1)
      return false;
    const GraphNode& condition = graph_[select.operands[0]];
    const GraphNode& value = graph_[select.operands[1]];
    const auto is_constant = [&](NodeId operand) { return graph_[operand].op == Op::kConstant; };
    return condition.op == Op::kInput && value.op == Op::kInput && flag.operands[0] == select.operands[0] &&
           is_constant(flag.operands[1]) && is_constant(flag.operands[2]) && flag.type == Unsigned(2) &&
           source_.signature.CompanionOf(value.input(), InputPort::Part::kPresence) == condition.input() &&
           IsFree(select.operands[1]);
  }

  // Whether it is a party's input, perhaps cut short, that nothing else reads. Its giver may then make it any value.
  bool IsFree(NodeId id) const {
    const GraphNode& node = graph_[id];
    if (readers_.at(id) > 1 || node.owner == Owner::kPublic) return false;
    if (node.op == Op::kInput) return !node.type.is_float() && input_nodes_.at(node.input()) == 1;
    return node.op == Op::kCast && node.type.is_integer() && node.type.width <= graph_[node.operands[0]].type.width &&
           IsFree(node.operands[0]);
  }

  // Adds the owner's arrays from which the node follows row by row. Returns false if it does not.
  bool AddInputsOf(NodeId root, std::set<NodeId>& inputs) const {
    std::set<NodeId> seen;
    for (std::vector waiting = {root}; !waiting.empty();) {
      const NodeId id = WithoutFill(graph_, waiting.back());
      waiting.pop_back();
      const GraphNode& node = graph_[id];
      if (!node.is_array || !seen.insert(id).second) continue;
      if (node.op == Op::kInput && node.owner != Owner::kPublic && !node.type.is_field()) {
        inputs.insert(id);
      } else if (IsRowByRow(node.op)) {
        waiting.insert(waiting.end(), node.operands.begin(), node.operands.end());
      } else {
        return false;
      }
    }
    return true;
  }

  // Nothing checks how a party made a fingerprint or an index. So those hold only what it could choose anyway.
  bool FitForCheaters(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys, IndexableLookup& lookup) {
    std::vector<NodeId> recomputed = lookup.stored;
    std::uint32_t free_bits = 0;
    for (std::size_t part = 0; part < keys.size(); ++part) {
      const auto is_free = [&](const std::vector<NodeId>& side) {
        return IsFree(side[part]) || IsFreeIfPresent(side[part], side.back());
      };
      if (is_free(keys) && is_free(table_keys)) {
        free_bits += graph_[keys[part]].type.width;
      } else {
        lookup.compared.push_back(part);
        recomputed.push_back(table_keys[part]);
      }
    }
    if (free_bits < kFewestFreeKeyBits) {
      all_.why_not = fmt::format(
          "the lookup of line {} needs a key of at least {} bits that each side gives as it is, in the same type, and "
          "that the program uses nowhere else: not in an output, an order or another condition, and not as a declared "
          "key of the caller's",
          lookup.line, kFewestFreeKeyBits);
      return false;
    }
    std::set<NodeId> inputs;
    if (!std::ranges::all_of(recomputed, [&](NodeId node) { return AddInputsOf(node, inputs); })) {
      all_.why_not =
          fmt::format("the table of line {} does not follow row by row from its owner's inputs", lookup.line);
      return false;
    }
    lookup.stored.assign(inputs.begin(), inputs.end());
    std::ranges::sort(lookup.stored, {}, [&](NodeId input) { return graph_[input].input(); });
    return true;
  }

  const Computation& source_;
  const Graph& graph_;
  const Party owner_;
  const std::vector<bool> live_;
  std::map<NodeId, std::size_t> readers_;
  std::map<std::uint32_t, std::size_t> input_nodes_;  // By the input's index.
  std::map<NodeId, std::set<std::size_t>> read_results_;
  IndexableLookups all_;
};

}  // namespace

IndexableLookups FindIndexableLookups(const Computation& source, Party owner) {
  return LookupFinder(source, owner).Run();
}

NodeId WithoutFill(const Graph& graph, NodeId node) {
  const std::span<const ViewPiece> pieces = graph[node].pieces();
  return pieces.size() == 1 && !graph[pieces[0].node].is_array ? pieces[0].node : node;
}

}  // namespace duet
