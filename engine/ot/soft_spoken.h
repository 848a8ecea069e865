// The trees of SoftSpokenOT (Roy 2022, with k = 4), which turn four base OTs into 16 seeds of which the extension's
// sender lacks only the one that its digit of delta names. They are grown anew for each stream.
//
//   receiver -> sender   for each digit and each level below the first, the XOR of its left and of its right nodes,
//                        each under the base OT's key for the other side
//   receiver -> sender   against a malicious peer: for each digit, the XOR of its leaves' SHA-256; and one hash of
//                        them all
//
// From that XOR the sender gets the missing leaf's SHA-256. So the hash binds the receiver to one set of leaves,
// whatever delta is, and a wrong sum passes only for those digits that never read it.
#pragma once

#include <span>

#include "engine/crypto/stream.h"
#include "engine/ot/kernels.h"
#include "engine/ot/keys.h"

namespace duet {

// The blocks in the receiver's message, without the tree check and with it.
inline constexpr std::size_t kTreeBlocks = 2 * (kDigitBits - 1) * kDigits;
inline constexpr std::size_t kCheckedTreeBlocks = kTreeBlocks + 2 * kDigits + 2;

// Fills the message, which has either size, and returns the leaves, laid out for a LeafRun.
SecretArray<Block> GrowReceiversLeaves(const ReceiverKeys& keys, const StreamId::Parameters& stream,
                                       std::span<Block> message);
// Returns the same leaves from that message, except that the missing ones hold anything.
SecretArray<Block> GrowSendersLeaves(const SenderKeys& keys, const StreamId::Parameters& stream,
                                     std::span<const Block> message);

bool LeavesAreConsistent(const SecretArray<Block>& leaves, const Block& delta, const StreamId::Parameters& stream,
                         std::span<const Block> message);

}  // namespace duet
