// What an expression gives: an exact integer, a value that waits for a type, or a node of the graph.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/ir/graph.h"

namespace duet::language {

// What an integer counts. It is part of a value's type, and the graph knows nothing of it.
struct Scale {
  enum class Clock : std::uint8_t { kNone, kWithoutZone, kWithZone };

  std::uint32_t places = 0;
  Clock clock = Clock::kNone;  // A timestamp has one, and a difference of two has none.
  bool fits_any = false;       // The value is a zero, which is the same on every scale.

  static Scale Of(Format format) {
    return {.places = format.places,
            .clock = !format.is_timestamp() ? Clock::kNone
                     : format == kTimestamp ? Clock::kWithoutZone
                                            : Clock::kWithZone};
  }
  bool is_whole() const { return fits_any || places == 0; }
  bool is_timestamp() const { return clock != Clock::kNone; }
  bool operator==(const Scale&) const = default;
};

// What a value may come from in some job of its program, whatever the lengths and the branches of this one.
struct Sources {
  Owner parties = Owner::kPublic;  // Their inputs, or lengths that only they know before the job.
  bool has_public_input = false;
  bool has_checks = false;  // Something that can mark it.

  Sources& operator|=(const Sources& other) {
    parties = parties | other.parties;
    has_public_input = has_public_input || other.has_public_input;
    has_checks = has_checks || other.has_checks;
    return *this;
  }
};

// A value made of literals that is no exact integer, such as 1.5, "EUR", [1, 2] or select(c, 1, 0). It enters the graph
// when it meets a type.
struct Untyped {
  std::function<NodeId(Type)> make;
  std::optional<std::uint64_t> rows;
  Type natural;  // The type that it takes if nothing else gives it one.
  int depth = 1;
  std::optional<std::uint32_t> characters;    // Of strings: those of the longest.
  std::vector<mpz_class> elements;            // Of an array whose rows are all exact integers.
  std::vector<std::pair<Type, NodeId>> made;  // The nodes that `make` has given so far.
};

struct Value {
  std::optional<mpz_class> exact;
  std::shared_ptr<Untyped> untyped;
  NodeId node = 0;
  // `exact` only stands in for a number that each job will have, such as a length, so no error may rest on its value.
  bool is_stand_in = false;
  // The value came through a var, or through a select with a public condition, so it may be secret in one job and
  // public in another.
  bool owner_varies = false;
  Scale scale;  // An untyped value has the places of its literals, in case it meets an integer type.
  Sources sources;
  // These have the node's rows, and move with them.
  std::optional<NodeId> present;   // Without it, no row is missing.
  std::optional<NodeId> spelling;  // Of a text(N).

  bool is_typed() const { return !exact && !untyped; }
};
// The members of a value that move with its rows.
inline constexpr std::array kCompanions = {&Value::present, &Value::spelling};

inline Value Scaled(Value value, Scale scale) {
  value.scale = scale;
  return value;
}

using Arguments = std::vector<Value>;

// A node that was computed from the values in `from`.
inline Value Typed(NodeId node, const Arguments& from) {
  return {.node = node, .owner_varies = std::ranges::any_of(from, &Value::owner_varies)};
}

// An exact integer that was computed from the values in `from`.
inline Value Exact(mpz_class number, const Arguments& from) {
  return {.exact = std::move(number),
          .is_stand_in = std::ranges::any_of(from, &Value::is_stand_in),
          .owner_varies = std::ranges::any_of(from, &Value::owner_varies)};
}

struct RowRange {
  std::uint64_t first;
  std::uint64_t count;
};

}  // namespace duet::language
