// Whether a job that an offer answers goes through the offer's indexes, and under which protocol.
#pragma once

#include <optional>

#include "engine/indexes/indexed_computation.h"
#include "engine/planner/choice.h"

namespace duet {

// Whether a side that asked for this method would take a job through indexes. One that names another semi-honest
// protocol is held to it.
bool LeavesIndexesOpen(const Method& asked);

// The keys of an index open all of it, so they enter only a circuit that the caller cannot bend: one that their owner
// garbles on checked OTs, or that of a malicious job. Nothing if a job under `method` can be neither. A semi-honest
// method's protocol is replaced.
std::optional<Method> MethodWithIndexes(Method method, Party owner, OtChecks checks);

// The plan through the indexes, unless the one that `without` gives would end first. That is called only if it could,
// and may throw BadInput. Nothing means that the job is to run without them.
std::optional<Choice> ChooseWithIndexes(const IndexedComputation& job, const Method& method, const Network& agreed,
                                        CircuitCache& circuits, const std::function<const Choice&()>& without);

}  // namespace duet
