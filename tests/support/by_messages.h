// Plans whose tables go by messages, and their runs between two threads.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "engine/backends/backends.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {

inline const Backend& BackendNamed(std::string_view name) {
  return **std::ranges::find(Backends(), name, &Backend::name);
}

// Whatever the networks would cost. `protocol` is gmw or additive.
inline Plan PlanByMessages(std::string_view protocol, const Computation& computation, const AnswerBounds& bounds = {}) {
  CircuitCache circuits;
  return Planner(computation, circuits, bounds).PlanFor(BackendNamed(protocol).targets().back());
}

// The names of the operators that send messages, with spaces between.
inline std::string MessagesIn(const Plan& plan) {
  std::vector<std::string_view> names;
  for (const PlannedOperator& planned : plan.operators) {
    if (planned.op->sends_messages()) names.push_back(planned.op->description().name);
  }
  return fmt::to_string(fmt::join(names, " "));
}

// Every output, from a party that learns it. It checks each side's bytes against the price.
inline Values OutputsOfRun(std::string_view protocol, const Plan& plan, const Values& inputs, ProtocolRun& run) {
  run.source = OtSource::kSoftSpoken;
  run.Run(BackendNamed(protocol), plan, inputs);
  Values outputs = run.sides[0].outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) outputs[i] = run.sides[1].outputs[i];
  }
  for (const Party party : {Party::k0, Party::k1})
    EXPECT_EQ(BackendNamed(protocol).Price(plan, party).sent, run.sides.at(IndexOf(party)).online.size());
  return outputs;
}

inline Values OutputsOfRun(std::string_view protocol, const Plan& plan, const Values& inputs) {
  ProtocolRun run;
  return OutputsOfRun(protocol, plan, inputs, run);
}

// How far the ones among some bytes' bits are from half, in standard deviations.
inline double BiasOf(Bytes bytes) {
  double ones = 0;
  for (const std::uint8_t byte : bytes) ones += std::popcount(byte);
  const auto bits = static_cast<double>(8 * bytes.size());
  return std::abs(ones - bits / 2) / std::sqrt(bits / 4);
}

// With empty pools and default settings, both ways together.
inline std::uint64_t BytesOfJob(const Computation& computation) {
  return ChoiceFor(ResolveMethod("", "", ""), computation, AgreeOnNetwork({}, {})).Price(Party::k0).unpooled_bytes();
}

}  // namespace duet
