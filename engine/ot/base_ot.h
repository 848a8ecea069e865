// 128 random OTs on ristretto255 (Asharov, Lindell, Schneider, Zohner 2013, Protocol 5.1 in its one-round form for
// random messages). Semi-honest, under DDH.
//
//   base sender   -> base receiver   u = g^r
//   base receiver -> base sender     (h0, h1) per OT: g^a at its choice, and a point of unknown logarithm at the other
//
// The two messages are independent and cross on the wire. Seed b of an OT is a hash of hb^r, the task, the OT's index,
// b, u and both points.
//
// Against a malicious peer, it is Masny and Rindal's (2019), in which the receiver cannot know both logarithms. It
// sends (r0, r1) instead, and hb = rb * H(the task, the OT's index, b, the other r). It draws the other r at random,
// and solves for the one at its choice.
#pragma once

#include <cstddef>
#include <functional>

#include "engine/base/threads.h"
#include "engine/channel/channel.h"
#include "engine/crypto/stream.h"
#include "engine/ot/keys.h"

namespace duet {

enum class BaseOt : std::uint8_t { kSemiHonest, kMalicious };

// The keys are named for the role in the extension, which is the opposite of the role in the base OTs.
SenderKeys MakeSenderKeys(Channel& peer, const TaskId& task, const ParallelFor& parallel_for, BaseOt kind);
ReceiverKeys MakeReceiverKeys(Channel& peer, const TaskId& task, const ParallelFor& parallel_for, BaseOt kind);

// Makes the keys of both directions, one after the other. Exactly one side `leads`.
EpochKeys MakeEpochKeys(Channel& peer, const TaskId& task, bool leads, const ParallelFor& parallel_for, BaseOt kind);

}  // namespace duet
