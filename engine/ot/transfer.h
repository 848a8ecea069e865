// General and correlated OT of 128-bit messages (Asharov, Lindell, Schneider, Zohner 2013, §5.3 and §5.4). Semi-honest.
// Each consumes random OTs whose choices are the receiver's real ones, and uses their messages m0, m1 as pads.
//
//   general      sender -> receiver   x0 ^ m0, x1 ^ m1
//   correlated   sender -> receiver   m0 ^ m1 ^ offset; the messages are m0 and m0 ^ offset
//
// OTs that were made before the choices were known get them first (Beaver 1995).
//
//   rechoosing   receiver -> sender   old choice ^ new choice; the sender swaps m0 and m1 where that is 1
#pragma once

#include <span>

#include "engine/channel/channel.h"
#include "engine/ot/random_ots.h"

namespace duet {

void SendGeneralOts(Channel& peer, SenderOts ots, std::span<const Block> zero, std::span<const Block> one);
SecretArray<Block> ReceiveGeneralOts(Channel& peer, ReceiverOts ots);

// Takes one offset for all the OTs, or one for each. Returns the messages for choice 0.
SecretArray<Block> SendCorrelatedOts(Channel& peer, SenderOts ots, std::span<const Block> offsets);
SecretArray<Block> ReceiveCorrelatedOts(Channel& peer, ReceiverOts ots);

SenderOts Rechoose(Channel& peer, SenderOts ots);
ReceiverOts Rechoose(Channel& peer, ReceiverOts ots, Choices choices);

}  // namespace duet
