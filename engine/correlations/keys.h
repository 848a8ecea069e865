// The sets of long-lived keys that two daemons can hold. Each has its own epochs and pools, and a kind of correlation
// or a protocol belongs to one, so that semi-honest material never reaches a malicious job.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/crypto/field.h"
#include "engine/ot/base_ot.h"
#include "engine/ot/ferret.h"
#include "engine/ot/guard.h"

namespace duet {

// The link has these numbers, so they never change.
enum class Realm : std::uint8_t { kSemiHonest = 0, kSpdz = 1, kAuthenticated = 2, kCutAndChoose = 3 };
inline constexpr std::array kRealms = {Realm::kSemiHonest, Realm::kSpdz, Realm::kAuthenticated, Realm::kCutAndChoose};

std::string_view RealmName(Realm realm);
// Each is from 128 base OTs in each direction.
std::size_t KeySetsOf(Realm realm);

// Whether OTs hold against a peer that cheats. Unchecked ones are the papers' semi-honest protocols, and only the
// semi-honest realm can have them.
enum class OtChecks : std::uint8_t { kOn, kOff };

// One side alone never turns them off.
constexpr OtChecks AgreeOnOtChecks(OtChecks ours, OtChecks theirs) { return std::min(ours, theirs); }

class RealmKeys {
 public:
  RealmKeys(Realm realm, OtChecks checks, std::vector<EpochKeys> sets);
  // Runs the base OTs. Exactly one side `leads`.
  RealmKeys(Realm realm, Channel& peer, const TaskId& task, bool leads, const ParallelFor& parallel_for,
            OtChecks checks = OtChecks::kOn);

  Realm realm() const { return realm_; }
  // Every OT under these keys follows this, whatever an order or a job's terms say.
  OtChecks checks() const { return checks_; }
  const std::vector<EpochKeys>& sets() const { return sets_; }

  // These throw in any other realm than their own.
  const EpochKeys& semi_honest() const { return Set(Realm::kSemiHonest, 0); }
  const EpochKeys& checked_ots() const { return Set(Realm::kSpdz, 0); }
  // Its delta is this side's share of that field's MAC key.
  const EpochKeys& macs(FieldId field) const { return Set(Realm::kSpdz, 1 + static_cast<std::size_t>(field)); }
  // Its delta is this side's MAC key for bits, and its offset when it garbles.
  const EpochKeys& authenticated() const { return Set(Realm::kAuthenticated, 0); }
  const EpochKeys& cut_and_choose() const { return Set(Realm::kCutAndChoose, 0); }

 private:
  const EpochKeys& Set(Realm realm, std::size_t index) const;

  Realm realm_;
  OtChecks checks_;
  std::vector<EpochKeys> sets_;
};

// What a task has of an epoch.
struct Keying {
  const RealmKeys& keys;
  bool leads;
  Guard& guard;
  // A new one, or one that both sides kept from an earlier task under these keys.
  std::shared_ptr<Ferret> ferret = std::make_shared<Ferret>();
};

}  // namespace duet
