#include "daemon/cli/inspect_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"

namespace duet {
namespace {

std::string CouldAsk(const ExtraKeys& keys, const Signature& signature) {
  return fmt::format("{} could ask about up to {} in place of its {}", signature.NameOf(keys.querier),
                     Counted(keys.answers, "key"), Grouped(keys.declared));
}

std::optional<Choice> ChoiceWithinLimits(const Method& method, Planner& planner, const Network& network) {
  try {
    return Choose(method, planner, network);
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<ExtraKeys> ExtraKeysUnder(const Method& method, std::span<const Choice> choices) {
  std::vector<ExtraKeys> all;
  for (const Party querier : {Party::k0, Party::k1}) {
    std::uint64_t most = 0;
    for (const Choice& choice : choices) {
      const Computation& planned = *choice.plan.computation;
      const std::uint64_t extra = planned.extra_answers.at(IndexOf(querier));
      const bool is_semi_honest = choice.protocol->security() == Security::kSemiHonest;
      if (extra <= most || is_semi_honest != (method.security == Security::kSemiHonest)) continue;
      if (std::exchange(most, extra) > 0) all.pop_back();
      const std::uint64_t declared = DeclaredKeys(planned, querier);
      all.push_back(
          {.protocol = choice.protocol->name(), .querier = querier, .declared = declared, .answers = declared + extra});
    }
  }
  return all;
}

std::string DescribeExtraKeys(const ExtraKeys& keys, const Signature& signature) {
  return fmt::format("That counts extra keys: {}. If {}'s bounds allow fewer, the job runs another way.",
                     CouldAsk(keys, signature), signature.NameOf(Other(keys.querier)));
}

Json ExtraKeysJson(const ExtraKeys& keys, const Signature& signature) {
  return {{"protocol", keys.protocol},
          {"party", signature.parties.at(IndexOf(keys.querier))},
          {"declared_keys", keys.declared},
          {"most_keys", keys.answers}};
}

std::optional<Saving> SavingOfAllowance(const Method& method, Planner& planner, CircuitCache& circuits,
                                        const Network& network) {
  if (planner.source().allows_extra_keys) return std::nullopt;
  const Security security = method.security == Security::kCovert ? Security::kCovert : Security::kMalicious;
  Computation allowing = planner.source();
  allowing.allows_extra_keys = true;
  const auto gained = std::ranges::find_if(Backends(), [&](const Backend* protocol) {
    return protocol->WhyUnsupported(allowing).empty() && !protocol->WhyUnsupported(planner.source()).empty();
  });
  if (gained == Backends().end()) return std::nullopt;
  Planner allowed(std::move(allowing), circuits);
  const std::optional<Choice> with =
      ChoiceWithinLimits(ResolveMethod(SecurityName(security), (*gained)->name(), ""), allowed, network);
  if (!with) return std::nullopt;
  const std::vector<ExtraKeys> keys = ExtraKeysUnder({.security = security}, {&*with, 1});
  if (keys.empty()) return std::nullopt;
  Saving saving{.keys = keys[0], .bytes = with->Price(Party::k0).unpooled_bytes()};
  if (const auto without = ChoiceWithinLimits(ResolveMethod(SecurityName(security), "", ""), planner, network)) {
    if (TimeOn(network, without->Price(Party::k0)) <= TimeOn(network, with->Price(Party::k0))) return std::nullopt;
    saving.bytes_without = without->Price(Party::k0).unpooled_bytes();
  }
  return saving;
}

std::string DescribeSaving(const Saving& saving, const Signature& signature) {
  return fmt::format(
      "If the program said 'allow extra_keys', a covert or malicious job would run under {}, with {} of traffic{}. "
      "With an altered daemon, {}.",
      saving.keys.protocol, FormatSize(saving.bytes),
      saving.bytes_without ? " in place of " + FormatSize(*saving.bytes_without) : "",
      CouldAsk(saving.keys, signature));
}

Json SavingJson(const Saving& saving, const Signature& signature) {
  Json json = ExtraKeysJson(saving.keys, signature);
  json["bytes"] = saving.bytes;
  json["bytes_without"] = saving.bytes_without ? Json(*saving.bytes_without) : Json();
  return json;
}

}  // namespace duet
