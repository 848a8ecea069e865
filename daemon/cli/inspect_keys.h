// What `duet inspect` says of the extra keys that some plans of a lookup let an altered daemon ask about.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/cli/output.h"
#include "engine/planner/choice.h"

namespace duet {

struct ExtraKeys {
  std::string_view protocol;
  Party querier;
  std::uint64_t declared;
  std::uint64_t answers;
};

// Of the choices that a job with that method could take, for each querier the one that gives it the most answers.
std::vector<ExtraKeys> ExtraKeysUnder(const Method& method, std::span<const Choice> choices);
std::string DescribeExtraKeys(const ExtraKeys& keys, const Signature& signature);
Json ExtraKeysJson(const ExtraKeys& keys, const Signature& signature);

// What `allow extra_keys` would do for a covert or malicious job.
struct Saving {
  ExtraKeys keys;
  std::uint64_t bytes;
  std::optional<std::uint64_t> bytes_without;  // Unless the job would then pass a limit.
};

// Nothing unless the program lacks the statement, and such a job would take another protocol if it had it.
std::optional<Saving> SavingOfAllowance(const Method& method, Planner& planner, CircuitCache& circuits,
                                        const Network& network);
std::string DescribeSaving(const Saving& saving, const Signature& signature);
Json SavingJson(const Saving& saving, const Signature& signature);

}  // namespace duet
