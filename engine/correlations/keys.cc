#include "engine/correlations/keys.h"

#include "engine/base/errors.h"

namespace duet {

std::string_view RealmName(Realm realm) {
  constexpr auto kNames = std::to_array<std::string_view>({"semi-honest", "spdz", "authenticated", "cut-and-choose"});
  return kNames.at(static_cast<std::size_t>(realm));
}

std::size_t KeySetsOf(Realm realm) { return realm == Realm::kSpdz ? 1 + kFieldIds.size() : 1; }

RealmKeys::RealmKeys(Realm realm, OtChecks checks, std::vector<EpochKeys> sets)
    : realm_(realm), checks_(checks), sets_(std::move(sets)) {
  if (checks == OtChecks::kOff && realm != Realm::kSemiHonest)
    throw InternalError("{} keys cannot go unchecked", RealmName(realm));
}

RealmKeys::RealmKeys(Realm realm, Channel& peer, const TaskId& task, bool leads, const ParallelFor& parallel_for,
                     OtChecks checks)
    : RealmKeys(realm, checks, {}) {
  for (std::size_t index = 0; index < KeySetsOf(realm); ++index) {
    const TaskId own{Hasher("duet key set").Add(task.digest).Add(RealmName(realm)).Add(index).Finish()};
    sets_.push_back(MakeEpochKeys(peer, own, leads, parallel_for,
                                  checks == OtChecks::kOff ? BaseOt::kSemiHonest : BaseOt::kMalicious));
  }
}

const EpochKeys& RealmKeys::Set(Realm realm, std::size_t index) const {
  if (realm != realm_) throw InternalError("{} keys were asked of a {} epoch", RealmName(realm), RealmName(realm_));
  return sets_.at(index);
}

}  // namespace duet
