#include "engine/ir/merged_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace duet {
namespace {

// The nodes that all searches for a cycle may visit together. Past that, no more operations are merged.
constexpr std::uint64_t kMostNodesSearched = 1 << 22;
constexpr NodeId kNotPlaced = ~NodeId{0};

// How many results come before those of the columns.
std::size_t LeadingResultsOf(const GraphNode& table) { return ResultOfColumn(table, KeyOperandsOf(table)); }

class TableMerger {
 public:
  explicit TableMerger(const Computation& computation)
      : source_(computation),
        from_(computation.graph),
        merged_(computation.WithoutGraph()),
        live_(from_.size()),
        head_of_(from_.size()),
        places_(from_.size(), kNotPlaced) {
    std::iota(head_of_.begin(), head_of_.end(), 0);
  }

  Computation Run() && {
    FindLive();
    FindGroups();
    for (NodeId id = 0; id < from_.size(); ++id) {
      if (live_[id]) PlaceWithAncestors(id);
    }
    for (const NodeId output : source_.outputs) merged_.outputs.push_back(places_[output]);
    return std::move(merged_);
  }

 private:
  // Operations that become one, under the id of the first.
  struct Group {
    std::vector<NodeId> results;  // Those that are read.
    std::vector<NodeId> reads;
    std::uint64_t width = 0;
  };

  std::uint32_t IndexOfResult(NodeId id) const { return from_[id].Get<ResultAttribute>().index; }

  void FindLive() {
    for (const NodeId output : source_.outputs) live_[output] = true;
    for (NodeId id = from_.size(); id-- > 0;) {
      const GraphNode& node = from_[id];
      if (!live_[id]) continue;
      if (node.op == Op::kResult && HasIndependentColumns(from_[node.operands[0]]))
        groups_[node.operands[0]].results.push_back(id);
      if (groups_.contains(id)) FindReads(node, groups_.at(id));
      ForEachNeeded(id, [&](NodeId read) { live_[read] = true; });
    }
  }

  void FindReads(const GraphNode& table, Group& group) const {
    std::ranges::reverse(group.results);
    const std::span keys = std::span(table.operands).first(KeyOperandsOf(table));
    group.reads.assign(keys.begin(), keys.end());
    for (const NodeResult& result : std::span(table.results).first(LeadingResultsOf(table)))
      group.width += result.type.width;
    for (const NodeId id : group.results) {
      if (IndexOfResult(id) < LeadingResultsOf(table)) continue;
      group.reads.push_back(table.operands[keys.size() + IndexOfResult(id) - LeadingResultsOf(table)]);
      group.width += from_[id].type.width;
    }
  }

  // Of a group's head or a node that is in none: the like that it reads.
  void ForEachNeeded(NodeId id, const auto& visit) const {
    const auto found = groups_.find(id);
    if (found == groups_.end()) return ForEachRead(from_[id], [&](NodeId read) { visit(head_of_[read]); });
    for (const NodeId read : found->second.reads) visit(read);
  }

  bool MayNeed(NodeId later, NodeId earlier) {
    std::set seen = {later};
    for (std::vector unseen = {later}; !unseen.empty() && !seen.contains(earlier);) {
      if (++searched_ > kMostNodesSearched) return true;
      const NodeId id = unseen.back();
      unseen.pop_back();
      ForEachNeeded(id, [&](NodeId read) {
        if (seen.insert(read).second) unseen.push_back(read);
      });
    }
    return seen.contains(earlier);
  }

  void FindGroups() {
    std::map<std::string, std::vector<NodeId>> heads;
    for (auto next = groups_.begin(); next != groups_.end() && searched_ <= kMostNodesSearched;) {
      const NodeId id = next->first;
      const Group& group = next->second;
      std::vector<NodeId>& alike = heads[TextOfKeys(from_[id])];
      const auto head = std::ranges::find_if(alike, [&](NodeId other) {
        return groups_.at(other).width + group.width <= kMaxIntegerBits && !MayNeed(id, other) && !MayNeed(other, id);
      });
      if (head == alike.end()) {
        alike.push_back(id);
        ++next;
        continue;
      }
      Group& all = groups_.at(head_of_[id] = *head);
      all.results.insert(all.results.end(), group.results.begin(), group.results.end());
      all.reads.insert(all.reads.end(), group.reads.begin(), group.reads.end());
      all.width += group.width;
      next = groups_.erase(next);
    }
  }

  // A group may need nodes that came after its head.
  void PlaceWithAncestors(NodeId root) {
    for (std::vector waiting = {head_of_[root]}; !waiting.empty();) {
      const NodeId id = waiting.back();
      const std::size_t before = waiting.size();
      if (places_[id] == kNotPlaced) {
        ForEachNeeded(id, [&](NodeId read) {
          if (places_[read] == kNotPlaced) waiting.push_back(read);
        });
      }
      if (waiting.size() > before) continue;
      waiting.pop_back();
      if (places_[id] != kNotPlaced) continue;
      if (groups_.contains(id)) {
        PlaceGroup(id);
      } else {
        places_[id] = merged_.graph.Adopt(from_[id], places_);
      }
    }
  }

  void PlaceGroup(NodeId head) {
    GraphNode node = from_[head];
    const std::size_t keys = KeyOperandsOf(node);
    const std::size_t leading = LeadingResultsOf(node);
    node.operands.resize(keys);
    node.results.resize(leading);
    auto* const combine = std::get_if<CombineAttribute>(&node.attribute);
    if (combine != nullptr) combine->combinations.clear();
    std::vector<std::size_t> indexes;
    for (const NodeId id : groups_.at(head).results) {
      const GraphNode& table = from_[from_[id].operands[0]];
      const std::size_t index = IndexOfResult(id);
      indexes.push_back(index < leading ? index : node.results.size());
      if (index < leading) continue;
      node.operands.push_back(table.operands[keys + index - leading]);
      node.results.push_back(table.results[index]);
      if (combine != nullptr) combine->combinations.push_back(table.Get<CombineAttribute>().combinations[index]);
    }
    for (NodeId& operand : node.operands) operand = places_[operand];
    merged_.graph.NoteStatement(node.statement);
    const std::vector<NodeId> results = merged_.graph.AppendWithResults(std::move(node));
    places_[head] = merged_.graph[results[0]].operands[0];
    for (std::size_t i = 0; const NodeId id : groups_.at(head).results) places_[id] = results[indexes[i++]];
  }

  const Computation& source_;
  const Graph& from_;
  Computation merged_;
  std::vector<bool> live_;
  std::vector<NodeId> head_of_;
  std::vector<NodeId> places_;
  std::map<NodeId, Group> groups_;
  std::uint64_t searched_ = 0;
};

}  // namespace

bool HasIndependentColumns(const GraphNode& node) {
  const auto* lookup = std::get_if<LookupAttribute>(&node.attribute);
  const bool compares_rows = lookup != nullptr && (lookup->refused_by || lookup->marks_repeats);
  return IsOnTables(node.op) && node.op != Op::kShuffle && !compares_rows;
}

std::string TextOfKeys(const GraphNode& table) {
  const auto* lookup = std::get_if<LookupAttribute>(&table.attribute);
  return fmt::format("{} by {} {} {} {}", InfoOf(table.op).name,
                     fmt::join(std::span(table.operands).first(KeyOperandsOf(table)), ","), table.rows,
                     static_cast<int>(table.owner), lookup != nullptr && lookup->has_distinct_keys);
}

std::string TextOfResult(const GraphNode& table, std::uint32_t result) {
  const std::size_t leading = LeadingResultsOf(table);
  if (result < leading) return fmt::format("{}: result {}", TextOfKeys(table), result);
  const auto* combine = std::get_if<CombineAttribute>(&table.attribute);
  return fmt::format("{}: column {} {}", TextOfKeys(table), table.operands[KeyOperandsOf(table) + result - leading],
                     combine != nullptr ? static_cast<int>(combine->combinations[result]) : 0);
}

Computation WithTablesMerged(const Computation& computation) { return TableMerger(computation).Run(); }

}  // namespace duet
