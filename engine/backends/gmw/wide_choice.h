// Which of a plan's wide ANDs (circuit/wide_ands.h) run on OTs in place of triples. It follows from the plan alone, and
// is decided for each operator by itself.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/runtime/plan.h"

namespace duet {

// c & x, for a bit c and `width` bits x.
struct WideAnd {
  std::uint32_t width;
  // By party: whether it sends an OT. It need not if its share of x, or the other's share of c, is zero in every job.
  std::array<bool, 2> sends;
};

// What some wide ANDs take for each row.
struct WideCost {
  explicit WideCost(std::span<const WideAnd> wides);

  std::uint64_t gates = 0;
  std::array<std::uint64_t, 2> bits{};  // By the party that sends them.
  std::array<std::uint64_t, 2> ots{};   // By their sender.
};

// Adds OTs, by their sender, to a party's demands.
void UseOts(const std::array<std::uint64_t, 2>& ots, Party party, Cost& cost);

enum class WideAndsByOts : std::uint8_t { kWhereCheaper, kAlways };

class WideChoice {
 public:
  WideChoice(const Plan& plan, WideAndsByOts when);

  // The wide ANDs that end these ANDs, which are one level of that circuit. None if the level runs on triples alone.
  std::span<const WideAnd> At(const WiredCircuit& part, std::span<const SlotGate> ands) const;

 private:
  std::map<std::pair<const WiredCircuit*, const SlotGate*>, std::vector<WideAnd>> levels_;
};

}  // namespace duet
