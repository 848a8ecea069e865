// How two daemons come to hold the same keys and blocks: the first task of every connection, and the one that follows
// the end of an epoch.
#pragma once

#include <optional>

#include "daemon/pools/pools.h"

namespace duet {

// If both have the same epoch of that key domain, and it is checked as they now ask, they keep the blocks that both
// hold. Otherwise neither keeps any, and this returns the checks that new keys are to have, unless a side puts those
// off.
std::optional<OtChecks> Reconcile(Pools& pools, KeyDomain domain, const Session& session, Lane& lane);

}  // namespace duet
