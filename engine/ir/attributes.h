// What a node of a graph says beyond its operation and its operands. operations.cc gives each operation's alternative.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/circuit/circuit.h"
#include "engine/ir/network.h"
#include "engine/values/signature.h"
#include "engine/values/type.h"

namespace duet {

// Who can know a value. It is the set of the parties on whose inputs the value depends.
enum class Owner : std::uint8_t { kPublic = 0, kParty0 = 1, kParty1 = 2, kJoint = 3 };

constexpr Owner operator|(Owner a, Owner b) {
  return static_cast<Owner>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr Owner OwnerOf(std::optional<Party> party) {
  return party ? static_cast<Owner>(1 + IndexOf(*party)) : Owner::kPublic;
}

// Of a value that one party has alone.
constexpr bool IsOneParty(Owner owner) { return owner == Owner::kParty0 || owner == Owner::kParty1; }
constexpr Owner OtherParty(Owner owner) { return owner == Owner::kParty0 ? Owner::kParty1 : Owner::kParty0; }

using NodeId = std::uint32_t;

// `count` rows of a node that is no view: row `first`, and then every `step`-th, which is from -1 to 2.
struct ViewPiece {
  NodeId node;
  std::uint64_t first;
  std::uint64_t count;
  int step;
  std::uint64_t start = 0;  // Its first row within the view.
};

struct NamedCircuit {
  std::string digest;
  Circuit circuit;
};

struct NoAttribute {};

struct InputAttribute {
  std::uint32_t index;
};

struct ConstantAttribute {
  mpz_class number;  // With its sign. Of a float or a text, its bits.
};

struct ViewAttribute {
  std::vector<ViewPiece> pieces;
  bool is_held = false;  // The pieces are public, and enter a circuit as if they were the view's owner's.
};

struct FieldAttribute {
  std::uint32_t first_bit;
};

struct CallAttribute {
  std::shared_ptr<const NamedCircuit> circuit;
};

struct ResultAttribute {
  std::uint32_t index;
};

// How the values of some rows become one. A sum wraps. The least and the greatest are of bools and integers.
enum class Combination : std::uint8_t { kSum, kLeast, kGreatest, kFirst };

struct CombineAttribute {
  std::vector<Combination> combinations;  // One for each operand after the first.
};

struct NetworkAttribute {
  RowNetwork network;
  std::vector<std::string> columns;  // The names of the operands that it moves.
  std::size_t keys = 0;              // How many of the last columns decide a comparison. The very last counts most.
  std::vector<Combination> combinations;  // Of kCombineRows, for each column.
};

struct ToRingAttribute {
  bool is_whole;  // One side has each bit whole, which is then an additive sharing too.
};

struct ShareAttribute {
  Party party;
};

struct HoldersAttribute {
  Owner holders;  // The sides whose shares of the value may not be zero.
};

struct TypeAttribute {
  Type type;
};

struct LookupAttribute {
  std::size_t keys = 1;  // The columns of a key.
  // What becomes of a table that has one key twice, with different values. If neither holds, its first such row counts.
  std::optional<Owner> refused_by;  // That party checks the table before the job, or both do if it is kPublic.
  bool marks_repeats = false;
  // The caller knows that no two of the keys that are looked up are equal. That can make a lookup cheaper.
  bool has_distinct_keys = false;
};

struct SetAttribute {
  std::uint32_t statistical_bits;  // The operation fails or errs with a chance of at most one in two to this power.
};

using Attribute = std::variant<NoAttribute, InputAttribute, ConstantAttribute, ViewAttribute, FieldAttribute,
                               CallAttribute, ResultAttribute, NetworkAttribute, ToRingAttribute, ShareAttribute,
                               HoldersAttribute, TypeAttribute, LookupAttribute, SetAttribute, CombineAttribute>;

}  // namespace duet
