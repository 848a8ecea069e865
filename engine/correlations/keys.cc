#include "engine/correlations/keys.h"

#include "engine/base/errors.h"

namespace duet {

std::string_view KeyDomainName(KeyDomain domain) {
  constexpr auto kNames = std::to_array<std::string_view>({"semi-honest", "spdz", "authenticated", "cut-and-choose"});
  return kNames.at(static_cast<std::size_t>(domain));
}

std::size_t KeySetsOf(KeyDomain domain) { return domain == KeyDomain::kSpdz ? 1 + kFieldIds.size() : 1; }

DomainKeys::DomainKeys(KeyDomain domain, OtChecks checks, std::vector<EpochKeys> sets)
    : domain_(domain), checks_(checks), sets_(std::move(sets)) {
  if (checks == OtChecks::kOff && domain != KeyDomain::kSemiHonest)
    throw InternalError("{} keys cannot go unchecked", KeyDomainName(domain));
}

DomainKeys::DomainKeys(KeyDomain domain, Channel& peer, const TaskId& task, bool leads, const ParallelFor& parallel_for,
                       OtChecks checks)
    : DomainKeys(domain, checks, {}) {
  for (std::size_t index = 0; index < KeySetsOf(domain); ++index) {
    const TaskId own{Hasher("duet key set").Add(task.digest).Add(KeyDomainName(domain)).Add(index).Finish()};
    sets_.push_back(MakeEpochKeys(peer, own, leads, parallel_for,
                                  checks == OtChecks::kOff ? BaseOt::kSemiHonest : BaseOt::kMalicious));
  }
}

const EpochKeys& DomainKeys::Set(KeyDomain domain, std::size_t index) const {
  if (domain != domain_)
    throw InternalError("{} keys were asked of a {} epoch", KeyDomainName(domain), KeyDomainName(domain_));
  return sets_.at(index);
}

}  // namespace duet
