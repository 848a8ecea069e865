// A way for two parties to run a plan.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "engine/runtime/plan.h"

namespace duet {

// What the peer is assumed capable of, weakest first.
enum class Security : std::uint8_t { kSemiHonest, kCovert, kMalicious };

std::string_view SecurityName(Security security);
Security ParseSecurity(std::string_view name);

// What a back end asks of the planner.
struct PlanTarget {
  enum class Kind : std::uint8_t {
    kBits,          // Circuits on secret bits, and each party's own work in the clear.
    kRings,         // As kBits, with integer arithmetic on additive shares.
    kBound,         // Only circuits, which a peer that cheats cannot bend. See planner/binding.h.
    kFields,        // Arithmetic in a field, and no circuits.
    kIntersection,  // One checked intersection, and the querier's work in the clear.
  };

  // How rows are matched and moved. The second is for machines whose secret bits are XOR shares.
  enum class Tables : std::uint8_t { kByNetworks, kByMessages };

  Kind kind;
  Family family = Family::kSize;
  Tables tables = Tables::kByNetworks;

  auto operator<=>(const PlanTarget&) const = default;
};

// The one protocol that the planner knows by name, since only in it can a party insist on garbling.
inline constexpr std::string_view kYaoName = "yao";
inline constexpr std::string_view kDefaultGarbling = "half-gates";

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  virtual Security security() const = 0;
  // A protocol that offers several garbling schemes has a row for each. The others count as having the default.
  virtual std::string_view garbling() const { return kDefaultGarbling; }

  // In words, something of the computation's that the back end cannot do. Empty if there is nothing.
  virtual std::string WhyUnsupported(const Computation& computation) const;
  // The plans that it can gain from, the usual one first.
  virtual std::span<const PlanTarget> targets() const = 0;

  virtual Cost Price(const Plan& plan, Party party) const = 0;
  // Takes this party's inputs and returns the outputs that it learns, with all that it sent flushed.
  virtual Values Run(const Plan& plan, const Values& inputs, const Context& context) const = 0;
};

}  // namespace duet
