// One operation of a graph, with its operands and what is known of its value.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/operations.h"
#include "engine/values/type.h"

namespace duet {

// One of the values of a node that has several. Other nodes read it through a kResult or a kCallResult.
struct NodeResult {
  Type type;
  std::uint32_t bits;
  std::uint64_t rows;
  Owner owner = Owner::kPublic;  // Only of an operation that sends messages: the party that gets the result.
};

struct GraphNode {
  Op op;
  Type type;               // Of a node with several results, only its width counts, which is theirs together.
  std::uint32_t bits = 0;  // The value's bits from this one up are known to be zero.
  Owner owner = Owner::kPublic;
  bool is_array = false;
  std::uint64_t rows = 1;
  std::vector<NodeId> operands;
  Attribute attribute;
  std::vector<NodeResult> results;  // Empty if the node is its one value.
  // A front end's graph uses these two, and marks/checks.h spells out what they mean. With a line, arithmetic is exact,
  // and a division or a lookup can mark its result. A node that wraps reads exact operands modulo 2^N, unchecked.
  std::uint32_t line = 0;
  bool wraps = false;
  std::uint32_t statement = 0;  // The line of the statement that it comes from, for errors and printed plans.

  template <typename Alternative>
  const Alternative& Get() const {
    return std::get<Alternative>(attribute);
  }
  std::uint32_t input() const { return Get<InputAttribute>().index; }
  const mpz_class& number() const { return Get<ConstantAttribute>().number; }
  // Empty unless it is a view.
  std::span<const ViewPiece> pieces() const {
    const auto* view = std::get_if<ViewAttribute>(&attribute);
    return view != nullptr ? view->pieces : std::span<const ViewPiece>();
  }
};

// Calls `visit` with the id of each node that this one reads: its operands, and a view's pieces. It may change them.
void ForEachRead(auto& node, const auto& visit) {
  for (auto& operand : node.operands) visit(operand);
  if (auto* view = std::get_if<ViewAttribute>(&node.attribute)) {
    for (auto& piece : view->pieces) visit(piece.node);
  }
}

}  // namespace duet
