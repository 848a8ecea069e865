// Exact arithmetic, as ordinary arithmetic in types that are too wide to wrap.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "engine/marks/ranges.h"

namespace duet {

class ExactValues {
 public:
  // It adds nodes to `to`. `plain` has there the value modulo 2^N of each earlier node of `from` that is read.
  ExactValues(const Graph& from, std::span<const Range> ranges, Graph& to, std::span<const NodeId> plain)
      : from_(from), ranges_(ranges), to_(to), plain_(plain) {}

  // For a node that has a reach, after its operands. If it takes no exact operands, its own `plain` must be there too.
  // Returns whether it passed MostExactBits, if it can.
  std::optional<NodeId> Compute(NodeId id);
  // After Compute.
  NodeId Wrapped(NodeId id) { return As(values_.at(id), from_[id].type); }
  std::optional<NodeId> Overflows(NodeId id) { return Outside(values_.at(id), from_[id].type); }

 private:
  struct Exact {
    NodeId node;
    Bounds bounds;
  };

  Exact Of(NodeId id) const;
  NodeId As(const Exact& value, Type type);
  std::optional<NodeId> Outside(const Exact& value, Type type);
  Exact Make(NodeId id);
  Exact Arithmetic(Op op, const Exact& x, const Exact& y, const Bounds& bounds, Type type);
  Exact Product(NodeId id);
  // The value, or one with the same low N bits that is past the reach if the value is.
  Exact Clamped(const Exact& value, const mpz_class& reach, Type type);
  Exact Total(Op op, const Exact& array, Type type);
  Exact Sum(const GraphNode& node);
  Exact Quotient(NodeId id);
  Exact View(const GraphNode& node);

  const Graph& from_;
  const std::span<const Range> ranges_;
  Graph& to_;
  const std::span<const NodeId> plain_;
  std::map<NodeId, Exact> values_;
  std::map<std::tuple<NodeId, TypeKind, std::uint32_t>, NodeId> casts_;
};

}  // namespace duet
