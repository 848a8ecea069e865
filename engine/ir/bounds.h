// What is known of an integer from public facts alone: that it lies between two numbers. The checks for overflow, and
// every back end that does arithmetic, work out bounds by these rules, and then compare, convert or mask only the bits
// that they leave open.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// The bits of a number that is not negative, and at least one.
std::uint32_t WidthOf(const mpz_class& number);

struct Bounds {
  mpz_class low;
  mpz_class high;

  // Of the values of a type whose bits from `bits` up are zero.
  static Bounds Of(Type type, std::uint32_t bits);
  static Bounds Of(Type type) { return Of(type, type.width); }

  bool IsWithin(const Bounds& other) const { return low >= other.low && high <= other.high; }
  bool Has(const mpz_class& number) const { return low <= number && number <= high; }
  // The greatest distance from zero.
  mpz_class size() const;
  // The fewest bits that hold every value: in two's complement if one may be negative.
  std::uint32_t bits() const;
  // The narrowest type, of at least that many bits, that holds every value.
  Type type(std::uint32_t least_width = 1) const;
  // The fewest low bits that are all zero only if the value is.
  std::uint32_t bits_to_tell_zero() const { return WidthOf(size()); }
};

// These do not wrap.
Bounds operator+(const Bounds& x, const Bounds& y);
Bounds operator-(const Bounds& x, const Bounds& y);
Bounds operator*(const Bounds& x, const Bounds& y);
// Of a value that is one or the other.
Bounds Either(const Bounds& x, const Bounds& y);
// Of a sum of from one to `rows` values.
Bounds SumOf(const Bounds& each, std::uint64_t rows);

// Of a node's value before it wraps, if that follows from the bounds of the nodes that it reads.
std::optional<Bounds> BoundsBeforeWrapping(const Graph& graph, const GraphNode& node,
                                           const std::function<Bounds(NodeId)>& bounds_of);
// Of its value. They are those of its type if it may wrap.
Bounds BoundsAfterWrapping(const GraphNode& node, const std::optional<Bounds>& before);
// By node, for the values of a graph's bools and integers.
std::vector<Bounds> BoundsOfValues(const Graph& graph);

}  // namespace duet
