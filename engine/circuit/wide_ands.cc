#include "engine/circuit/wide_ands.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <utility>

namespace duet {
namespace {

void ForEachOperandOnce(const Gate& gate, const auto& visit) {
  visit(gate.left);
  if (gate.right != gate.left) visit(gate.right);
}

}  // namespace

std::vector<WideAndGatherer::Placed> WideAndGatherer::Gather(std::span<const Wire> ands) {
  readers_.resize(first_gate_ + circuit_.gates.size());
  for (const Wire out : ands) ForEachOperandOnce(GateOf(out), [&](Wire operand) { ++readers_[operand]; });
  std::unordered_map<Wire, std::vector<std::size_t>> places;  // Of the readers of each wire that has enough.
  for (std::size_t place = 0; place < ands.size(); ++place) {
    ForEachOperandOnce(GateOf(ands[place]), [&](Wire operand) {
      if (readers_[operand] >= kLeastWideAnd) places[operand].push_back(place);
    });
  }
  std::priority_queue<std::pair<std::uint32_t, Wire>> widest;
  for (const auto& [wire, unused] : places) widest.emplace(readers_[wire], wire);

  std::vector<Placed> wide;
  std::vector<bool> is_wide(ands.size());
  while (!widest.empty() && widest.top().first >= kLeastWideAnd) {
    const auto [width, shared] = widest.top();
    widest.pop();
    if (width != readers_[shared]) {
      widest.emplace(readers_[shared], shared);
      continue;
    }
    for (const std::size_t place : places.at(shared)) {
      if (is_wide[place]) continue;
      is_wide[place] = true;
      const Gate& gate = GateOf(ands[place]);
      ForEachOperandOnce(gate, [&](Wire operand) { --readers_[operand]; });
      wide.push_back({{GateKind::kAnd, shared, gate.left == shared ? gate.right : gate.left}, ands[place]});
    }
  }

  std::vector<Placed> placed;
  placed.reserve(ands.size());
  for (std::size_t place = 0; place < ands.size(); ++place) {
    const Gate& gate = GateOf(ands[place]);
    readers_[gate.left] = readers_[gate.right] = 0;
    if (!is_wide[place]) placed.push_back({gate, ands[place]});
  }
  placed.insert(placed.end(), wide.begin(), wide.end());
  return placed;
}

// The ANDs of a level do not read one another, so those that read one slot read one wire.
std::vector<std::uint32_t> WideAndWidths(std::span<const SlotGate> ands) {
  std::vector<std::uint32_t> widths;
  while (ands.size() >= kLeastWideAnd) {
    std::uint32_t width = 1;
    while (width < ands.size() && ands[ands.size() - 1 - width].left == ands.back().left) ++width;
    if (width < kLeastWideAnd) break;
    widths.push_back(width);
    ands = ands.first(ands.size() - width);
  }
  std::ranges::reverse(widths);
  return widths;
}

}  // namespace duet
