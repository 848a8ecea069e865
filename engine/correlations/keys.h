// The sets of long-lived keys that two daemons can hold. Each has its own epochs and pools, and a kind of correlation
// or a protocol belongs to one, so that semi-honest material never reaches a malicious job.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/correlations/generator_state.h"
#include "engine/crypto/field.h"
#include "engine/ot/base_ot.h"
#include "engine/ot/guard.h"

namespace duet {

// The link has these numbers, so they never change.
enum class KeyDomain : std::uint8_t { kSemiHonest = 0, kSpdz = 1, kAuthenticated = 2, kCutAndChoose = 3 };
inline constexpr std::array kKeyDomains = {KeyDomain::kSemiHonest, KeyDomain::kSpdz, KeyDomain::kAuthenticated,
                                           KeyDomain::kCutAndChoose};

std::string_view KeyDomainName(KeyDomain domain);
// How many sets of keys the domain has. Each set is from 128 base OTs in each direction.
std::size_t KeySetsOf(KeyDomain domain);

// Whether OTs hold against a peer that cheats. Unchecked ones are the papers' semi-honest protocols, and only the
// semi-honest key domain can have them.
enum class OtChecks : std::uint8_t { kOn, kOff };

// One side alone never turns the checks off.
constexpr OtChecks AgreeOnOtChecks(OtChecks ours, OtChecks theirs) { return std::min(ours, theirs); }

class DomainKeys {
 public:
  DomainKeys(KeyDomain domain, OtChecks checks, std::vector<EpochKeys> sets);
  // Runs the base OTs. Exactly one side `leads`.
  DomainKeys(KeyDomain domain, Channel& peer, const TaskId& task, bool leads, const ParallelFor& parallel_for,
             OtChecks checks = OtChecks::kOn);

  KeyDomain domain() const { return domain_; }
  // Whether the OTs under these keys are checked, whatever an order or a job's terms say.
  OtChecks checks() const { return checks_; }
  const std::vector<EpochKeys>& sets() const { return sets_; }

  // Each of these accessors throws unless the keys are of the domain that it belongs to.
  const EpochKeys& semi_honest() const { return Set(KeyDomain::kSemiHonest, 0); }
  const EpochKeys& checked_ots() const { return Set(KeyDomain::kSpdz, 0); }
  // The delta of these keys is this side's share of the field's MAC key.
  const EpochKeys& macs(FieldId field) const { return Set(KeyDomain::kSpdz, 1 + static_cast<std::size_t>(field)); }
  // The delta of these keys is this side's MAC key for bits, and its offset when it garbles.
  const EpochKeys& authenticated() const { return Set(KeyDomain::kAuthenticated, 0); }
  const EpochKeys& cut_and_choose() const { return Set(KeyDomain::kCutAndChoose, 0); }

 private:
  const EpochKeys& Set(KeyDomain domain, std::size_t index) const;

  KeyDomain domain_;
  OtChecks checks_;
  std::vector<EpochKeys> sets_;
};

// The keys that one task runs under, with the guard of its checks and its generators.
struct TaskKeys {
  const DomainKeys& keys;
  bool leads;
  Guard& guard;
  // A new state, or one that both sides kept from an earlier task under these keys.
  std::shared_ptr<GeneratorState> generators = std::make_shared<GeneratorState>();
};

}  // namespace duet
