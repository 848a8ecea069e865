#include "engine/correlations/generator_options.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace duet {

GeneratorPreferences AgreeOnGenerators(const GeneratorPreferences& ours, const GeneratorPreferences& theirs,
                                       std::uint64_t bits_per_second) {
  const OtSource ot = AgreeOnOtSource(ours.ot, theirs.ot);
  return {.strategy = AgreeOnStrategy({ours.strategy, bits_per_second}, {theirs.strategy, bits_per_second}, ot),
          .tau = std::clamp(std::max(ours.tau, theirs.tau), kLeastTau, kMostTau),
          .ot = ot};
}

GeneratorOptions OptionsFrom(const GeneratorPreferences& agreed, OtChecks checks) {
  return {.strategy = agreed.strategy.value_or(TripleStrategy::kOneOfTwo),
          .tau = agreed.tau,
          .ot = agreed.ot,
          .checks = checks};
}

std::string EncodeGeneratorPreferences(const GeneratorPreferences& preferences) {
  const int strategy = preferences.strategy ? static_cast<int>(*preferences.strategy) + 1 : 0;
  return {static_cast<char>(strategy), static_cast<char>(preferences.tau), static_cast<char>(preferences.ot)};
}

GeneratorPreferences DecodeGeneratorPreferences(std::string_view bytes) {
  if (bytes.empty()) return {};
  if (bytes.size() != 3) throw PeerMisbehaved("the peer's options for generators have the wrong length");
  const Bytes numbers = AsBytes(bytes);
  if (numbers[0] > kTripleStrategies) throw PeerMisbehaved("the peer named an unknown strategy for triples");
  return {.strategy = numbers[0] == 0 ? std::nullopt : std::optional(static_cast<TripleStrategy>(numbers[0] - 1)),
          .tau = numbers[1],
          .ot = OtSourceOnWire(numbers[2])};
}

std::string EncodeGeneratorOptions(const GeneratorOptions& options) {
  return EncodeGeneratorPreferences({.strategy = options.strategy, .tau = options.tau, .ot = options.ot});
}

std::optional<GeneratorOptions> AcceptRefillOptions(std::string_view ordered, KeyDomain domain,
                                                    const GeneratorPreferences& ours) {
  const GeneratorOptions options = OptionsFrom(DecodeGeneratorPreferences(ordered), OtChecks::kOn);
  if (options.ot == OtSource::kAuto) throw PeerMisbehaved("the peer ordered a refill with no source of OTs");
  if (AgreeOnOtSource(options.ot, ours.ot) != options.ot) return std::nullopt;
  if (domain == KeyDomain::kSpdz && (options.tau < ours.tau || options.tau > kMostTau)) return std::nullopt;
  return options;
}

}  // namespace duet
