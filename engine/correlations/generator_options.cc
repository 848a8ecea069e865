#include "engine/correlations/generator_options.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace duet {
namespace {

// Below 100 Mbit/s, one core makes triples by sacrifice faster than the link carries them. Above 1 Gbit/s, the bytes of
// a triple from half gates take less time than the OTs that would replace them.
LinkSpeed SpeedOf(std::uint64_t bits_per_second) {
  if (bits_per_second > 1'000'000'000) return LinkSpeed::kFast;
  return bits_per_second > 0 && bits_per_second < 100'000'000 ? LinkSpeed::kSlow : LinkSpeed::kUsual;
}

}  // namespace

GeneratorPreferences AgreeOnGenerators(const GeneratorPreferences& ours, const GeneratorPreferences& theirs,
                                       std::uint64_t bits_per_second) {
  const OtSource ot = AgreeOnOtSource(ours.ot, theirs.ot);
  return {.strategy = AgreeOnStrategy({ours.strategy, bits_per_second}, {theirs.strategy, bits_per_second}, ot),
          .tau = std::clamp(std::max(ours.tau, theirs.tau), kLeastTau, kMostTau),
          .ot = ot,
          .link = SpeedOf(bits_per_second)};
}

GeneratorOptions OptionsFrom(const GeneratorPreferences& agreed, OtChecks checks) {
  return {.strategy = agreed.strategy.value_or(TripleStrategy::kOneOfTwo),
          .tau = agreed.tau,
          .ot = agreed.ot,
          .link = agreed.link,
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
  return EncodeGeneratorPreferences({.strategy = options.strategy, .tau = options.tau, .ot = options.ot}) +
         static_cast<char>(2 * static_cast<int>(options.link) + (options.extends_voles ? 1 : 0));
}

GeneratorOptions DecodeGeneratorOptions(std::string_view bytes) {
  if (bytes.size() != 4 || AsBytes(bytes)[3] / 2 > static_cast<int>(LinkSpeed::kFast))
    throw PeerMisbehaved("the peer's options for generators have the wrong length or an unknown flag");
  GeneratorOptions options = OptionsFrom(DecodeGeneratorPreferences(bytes.substr(0, 3)), OtChecks::kOn);
  options.extends_voles = bytes[3] % 2 == 1;
  options.link = static_cast<LinkSpeed>(bytes[3] / 2);
  return options;
}

std::optional<GeneratorOptions> AcceptRefillOptions(std::string_view ordered, KeyDomain domain,
                                                    const GeneratorPreferences& ours) {
  const GeneratorOptions options = DecodeGeneratorOptions(ordered);
  if (options.ot == OtSource::kAuto) throw PeerMisbehaved("the peer ordered a refill with no source of OTs");
  if (AgreeOnOtSource(options.ot, ours.ot) != options.ot) return std::nullopt;
  if (domain == KeyDomain::kSpdz && (options.tau < ours.tau || options.tau > kMostTau)) return std::nullopt;
  return options;
}

}  // namespace duet
