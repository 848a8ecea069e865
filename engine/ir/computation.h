// A graph with its ports: what a front end makes of a program, and what the planner takes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/values/inputs.h"

namespace duet {

// Past the signature's inputs come party 0's random masks, one for each output, and then the literals.
struct Computation {
  Signature signature;
  Shape shape;
  Graph graph;
  std::vector<NodeId> outputs;  // Each is a joint copy.
  // The last output is not the program's. It is false, and the others are zeros, if a party's claimed order was wrong.
  bool has_verdict = false;
  // A lookup cuts its keys short, so every text is multiplied by the job's text key as it enters. See
  // runtime/clear_registers.h.
  bool keys_texts = false;
  // The program says `allow extra_keys`, so even a malicious job may run as a plain intersection.
  bool allows_extra_keys = false;
  // By party: how many more keys than it has an altered daemon could ask about, in a plain intersection.
  std::array<std::uint64_t, 2> extra_answers{};
  std::vector<Column> literals;  // The program's own texts, which are then public inputs.

  // The same ports and settings, with an empty graph and no outputs, for a pass that rebuilds the graph.
  Computation WithoutGraph() const;
  // With a port that both parties learn, for work in the clear.
  void AddOutput(NodeId value);

  // Zeros in the shape of every output.
  Values BlankOutputs() const;
  std::uint64_t OutputBytes() const;
};

// Rebuilds the live part of a graph in order. `rebuild(id, places)` adds what stands for that node to `to`'s graph and
// returns it, where `places` has those of the earlier nodes. It fills in `to`'s outputs.
void Rebuild(const Computation& from, Computation& to, const auto& rebuild) {
  const std::vector<bool> live = Ancestors(from.graph, from.outputs);
  std::vector<NodeId> places(live.size());
  for (NodeId id = 0; id < live.size(); ++id) {
    if (live[id]) places[id] = rebuild(id, std::span<const NodeId>(places));
  }
  for (const NodeId output : from.outputs) to.outputs.push_back(places[output]);
}

}  // namespace duet
