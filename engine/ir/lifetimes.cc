#include "engine/ir/lifetimes.h"

#include <algorithm>
#include <set>

#include "engine/values/clear_rows.h"

namespace duet {

// It goes from the last node to the first. A row-by-row node takes the first home of its readers, after those homes
// have been merged as far as they can be. Any other node is a new home.
class Lifetimes::Finder {
 public:
  Finder(const Graph& graph, std::vector<Lifetime>& nodes)
      : graph_(graph), nodes_(nodes), readers_(graph.size()), homes_(graph.size() + 1) {
    for (NodeId id = 0; id <= graph.size(); ++id) homes_[id].merged_into = homes_[id].latest = id;
  }

  void Find(const Roots& roots) {
    for (const NodeId root : roots.streamed) nodes_[root].home = nodes_[root].last_use = graph_.size();
    for (const NodeId root : roots.whole) {
      const GraphNode& node = graph_[root];
      nodes_[root].last_use = graph_.size();
      nodes_[root].is_held = true;
      nodes_[root].is_zeroed_output = node.op == Op::kSelect && !graph_[node.operands[0]].is_array &&
                                      graph_[node.operands[1]].op == Op::kConstant && node.is_array;
    }
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (nodes_[id].last_use == 0 && readers_[id].empty()) continue;
      NoteWidening(id);
      Place(id);
      ForEachRead(graph_[id], [&](NodeId read) { readers_[read].push_back(id); });
    }
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (nodes_[id].home != kDead) FindLastUse(id);
    }
  }

 private:
  // Each reduction has lanes of its own.
  static constexpr std::size_t kMostReductionsTogether = 16;

  struct Home {
    NodeId merged_into = 0;
    NodeId latest = 0;  // It could be put off until then.
    std::size_t reductions = 0;
  };

  NodeId HomeNow(NodeId id) {
    NodeId& home = nodes_[id].home;
    while (homes_[home].merged_into != home)
      home = homes_[home].merged_into = homes_[homes_[home].merged_into].merged_into;
    return home;
  }

  // Whether the reader can take the node's rows as they are computed.
  bool CanFuse(NodeId id, NodeId reader) const {
    const GraphNode& user = graph_[reader];
    if (!IsRowByRow(graph_[id].op) || nodes_[reader].is_zeroed_output || nodes_[reader].is_widened_by_arrays)
      return false;
    return IsReduction(user.op) ? graph_[id].is_array : IsRowByRow(user.op) && graph_[id].is_array == user.is_array;
  }

  void NoteWidening(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op != Op::kCast || node.is_array || !node.type.is_integer()) return;
    const Type from = graph_[node.operands[0]].type;
    nodes_[id].is_widened_by_arrays =
        from.is_integer() && from.width < node.type.width &&
        std::ranges::any_of(readers_[id], [&](NodeId user) { return graph_[user].is_array; });
  }

  void Place(NodeId id) {
    const GraphNode& node = graph_[id];
    NodeId latest = nodes_[id].is_held ? graph_.size() - 1 : graph_.size();
    std::set<NodeId> fusing;
    if (nodes_[id].home != kDead) fusing.insert(nodes_[id].home);
    for (const NodeId reader : readers_[id]) {
      if (CanFuse(id, reader)) {
        fusing.insert(HomeNow(reader));
      } else {
        latest = std::min(latest, HomeNow(reader) - 1);
      }
    }
    while (fusing.size() > 1 && PutOff(*fusing.begin(), *std::next(fusing.begin()))) fusing.erase(fusing.begin());
    const NodeId home = nodes_[id].home = !fusing.empty() && *fusing.begin() <= latest ? *fusing.begin() : id;
    fusing.erase(home);
    if (!fusing.empty()) latest = std::min(latest, *fusing.begin());
    homes_[home].latest = home == id ? latest : std::min(homes_[home].latest, latest);
    if (IsReduction(node.op)) homes_[home].reductions = 1;
    if (home == id &&
        (IsReduction(node.op) || (node.is_array && ClassOf(node.op) != OpClass::kLeaf && node.op != Op::kView)))
      array_homes_.insert(id);
    if (!fusing.empty()) BringForwardNarrowing(id);
  }

  // Merges a home into a later one, if it can. A reduction frees the arrays that it reads, so it waits only for the
  // reductions between the two, and only if it can take them all along.
  bool PutOff(NodeId early, NodeId late) {
    std::vector moving = {early};
    if (homes_[early].reductions > 0) {
      for (auto next = array_homes_.upper_bound(early); next != array_homes_.end() && *next < late; ++next) {
        const bool is_alike = IsReduction(graph_[*next].op) && RowsOfHome(*next) == RowsOfHome(early);
        if (!is_alike || moving.size() == kMostReductionsTogether) return false;
        moving.push_back(*next);
      }
    }
    std::size_t reductions = homes_[late].reductions;
    for (const NodeId home : moving) {
      reductions += homes_[home].reductions;
      if (homes_[home].latest < late || reductions > kMostReductionsTogether) return false;
    }
    for (const NodeId home : moving) Merge(home, late);
    return true;
  }

  std::uint64_t RowsOfHome(NodeId home) const {
    return graph_[IsReduction(graph_[home].op) ? graph_[home].operands[0] : home].rows;
  }

  void Merge(NodeId early, NodeId late) {
    Home& from = homes_[early];
    Home& to = homes_[late];
    from.merged_into = late;
    to.latest = std::min(to.latest, from.latest);
    to.reductions += from.reductions;
    array_homes_.erase(early);
  }

  // A later reader that only narrows the value is computed with it, so that the narrow result is what is held.
  void BringForwardNarrowing(NodeId id) {
    const NodeId home = nodes_[id].home;
    for (const NodeId reader : readers_[id]) {
      const GraphNode& user = graph_[reader];
      if (!IsRowByRow(user.op) || !CanFuse(id, reader) || user.operands.size() != 1) continue;
      if (LaneBytes(user.type.width) < LaneBytes(graph_[id].type.width)) nodes_[reader].home = home;
    }
  }

  void FindLastUse(NodeId id) {
    Lifetime& lifetime = nodes_[id];
    const NodeId home = HomeNow(id);
    lifetime.is_held = lifetime.is_held || (lifetime.last_use == graph_.size() && home != graph_.size());
    for (const NodeId reader : readers_[id]) {
      const Lifetime& user = nodes_[reader];
      lifetime.is_held = lifetime.is_held || !CanFuse(id, reader) || user.home != home;
      // These are read again whenever their own readers run.
      const bool is_read_through = graph_[reader].op == Op::kView || user.is_widened_by_arrays;
      lifetime.last_use = std::max(lifetime.last_use, is_read_through ? user.last_use : user.home);
    }
  }

  const Graph& graph_;
  std::vector<Lifetime>& nodes_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<Home> homes_;
  std::set<NodeId> array_homes_;  // Those that compute on arrays.
};

Lifetimes::Lifetimes(const Graph& graph, const Roots& roots) : nodes_(graph.size()) {
  Finder(graph, nodes_).Find(roots);
}

std::map<NodeId, std::vector<NodeId>> Lifetimes::HeldByHome() const {
  std::map<NodeId, std::vector<NodeId>> held;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (IsHeld(id)) held[HomeOf(id)].push_back(id);
  }
  return held;
}

}  // namespace duet
