// For tests of a peer that cheats.
#pragma once

#include <cmath>
#include <numeric>

#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {

// Within five and a half standard deviations, which chance leaves once in 25 million tries.
inline auto IsAboutShare(double chance, int tries) {
  return testing::DoubleNear(chance * tries, 5.5 * std::sqrt(tries * chance * (1 - chance)));
}

inline double Log2Choose(double n, double k) {
  double sum = 0;
  for (int i = 0; i < k; ++i) sum += std::log2((n - i) / (k - i));
  return sum;
}

// Party 0 garbles in0 & in1, or with `wrong` !in0 & in1.
inline Plan OneGate(const Values& inputs, Audience audience, bool wrong = false) {
  const Circuit circuit{.widths = {{1, 1}, {1}},
                        .gates = {{GateKind::kXor, 2, wrong ? kOneWire : kZeroWire}, {GateKind::kAnd, 4, 3}},
                        .outputs = {5}};
  return VerbatimPlanOf(circuit, inputs, {}, {audience});
}

inline Values TwoBits(std::uint64_t first, std::uint64_t second) {
  return {ColumnOf(1, false, {first}), ColumnOf(1, false, {second})};
}

// The honest side's first output, or else the error.
inline std::string AgainstCheater(std::size_t cheater, ProtocolRun& run, const Backend& protocol, const Plan& plan,
                                  const Values& inputs) {
  run.sides.at(cheater).guard.is_lenient = true;
  const std::string error = ErrorOf([&] { run.Run(protocol, plan, inputs); });
  const Values& outputs = run.sides.at(1 - cheater).outputs;
  return outputs.empty() ? error : TextOf(outputs[0].value());
}

// Flips a bit of one message.
inline void FlipIn(Tap& tap, std::size_t message, std::size_t bit = 0) {
  tap.rewrite = [=](std::size_t index, MutableBytes bytes) {
    if (index == message) bytes[bit / 8 % bytes.size()] ^= 1 << (bit % 8);
  };
}

// Where a message starts.
inline std::size_t StartOf(const Tap& tap, std::size_t message) {
  return std::accumulate(tap.sizes.begin(), tap.sizes.begin() + message, std::size_t{0});
}

}  // namespace duet
