// The kinds of correlated randomness, and what the table in kinds.cc says of each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "engine/channel/channel.h"
#include "engine/correlations/and_triples.h"
#include "engine/correlations/bit_triples.h"
#include "engine/correlations/mascot.h"
#include "engine/correlations/ring_triples.h"
#include "engine/correlations/voles.h"
#include "engine/ot/random_ots.h"

namespace duet {

// Random OTs or VOLEs under the keys of cut-and-choose.
template <typename Items>
struct Checked {
  std::size_t size() const { return items.size(); }

  Items items;
};

// A block of one kind.
using Correlations =
    std::variant<SenderOts, ReceiverOts, BitTriples, RingTriples<std::uint8_t>, RingTriples<std::uint16_t>,
                 RingTriples<std::uint32_t>, RingTriples<std::uint64_t>, RingTriples<__uint128_t>, CheckedItems,
                 AndTriples, ShortTriples, BitMasks, Checked<SenderOts>, Checked<ReceiverOts>, SenderVoles,
                 ReceiverVoles, Checked<SenderVoles>, Checked<ReceiverVoles>>;
enum class Kind : std::uint8_t {
  kOtSend,
  kOtReceive,
  kBitTriples,
  kRing8Triples,
  kRing16Triples,
  kRing32Triples,
  kRing64Triples,
  kRing128Triples,
  kFpTriples,
  kFpOwnMasks,
  kFpPeerMasks,
  kFpBits,
  kGf128Triples,
  kGf128OwnMasks,
  kGf128PeerMasks,
  kAuthenticatedTriples,
  kAuthenticatedOwnMasks,
  kAuthenticatedPeerMasks,
  kCheckedOtSend,
  kCheckedOtReceive,
  kVoleSend,
  kVoleReceive,
  kCheckedVoleSend,
  kCheckedVoleReceive,
  kTinyOtTriples,
};
inline constexpr std::size_t kKindCount = static_cast<std::size_t>(Kind::kTinyOtTriples) + 1;

// Makes a block of `count` items while the peer runs the generator of the counterpart kind.
using Generator = Correlations (*)(Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                                   GeneratorOptions options);

// A pool refills from the low mark to the high one.
struct Marks {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

struct VolesPerItem {
  std::uint64_t Of(VoleRole role) const { return role == VoleRole::kSender ? sent : received; }
  constexpr std::uint64_t most() const { return std::max(sent, received); }

  std::optional<FieldId> field;  // None for the subfield's, which are the items themselves.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

struct KindInfo {
  Kind kind;
  std::string_view name;
  Kind counterpart;  // The kind that the peer holds of the same correlations.
  KeyDomain domain = KeyDomain::kSemiHonest;

  // Items are made, stored and handed out in whole units. A unit's stored bytes are part of the pools' format.
  std::size_t unit_items;
  std::size_t unit_bytes;
  // The tiles of OTs that making a block draws in the busier direction, and the bytes that this side sends for the
  // block, without Ferret's.
  std::uint64_t (*tiles)(std::uint64_t count, GeneratorOptions options);
  std::uint64_t (*traffic)(std::uint64_t count, GeneratorOptions options);
  // The most that making a block holds beside the block itself, where that is not just its OTs.
  std::uint64_t (*memory)(std::uint64_t count, GeneratorOptions options) = nullptr;
  std::uint64_t flights = 0;  // The flights to make a block. A semi-honest kind counts only those of the checks.

  std::size_t job_block_items;    // The items in a full block for a running job.
  std::size_t pool_block_items;   // The items in the largest block of a pool.
  std::size_t refill_step_items;  // The items that a refill makes and holds at a time.
  Marks default_marks;
  Marks default_marks_with_ferret;
  bool is_costly = false;  // A costly kind's default marks apply only once a job has used it.
  // With Ferret, a job's block is this many times job_block_items, so that it still takes longer than a round trip.
  std::size_t ferret_job_blocks = 1;
  // A small Ferret is the fastest, and is enough for a kind that sends much beside its OTs.
  FerretSize job_ferret = FerretSize::kSmall;
  FerretSize refill_ferret = FerretSize::kSmall;
  bool is_mostly_ferret = false;  // The kind sends little else, so a job that lacks many items takes a larger Ferret.
  // The VOLEs that an item takes, which LPN can extend. `tiles` and `traffic` leave the extension out.
  VolesPerItem voles = {};

  Generator generate;
  // Convert between a block and the bytes of its units, one after another. Only a block of whole units can be packed.
  void (*pack)(const Correlations& block, MutableBytes units);
  Correlations (*unpack)(Bytes units, std::size_t count);

  // A field's extension takes much traffic to start, so only a pool that `lacks` many items asks for one.
  constexpr GeneratorOptions ForRefill(GeneratorOptions options, std::uint64_t lacks = 0) const {
    options.ot = SourceForRefills(options.ot);
    options.ferret = refill_ferret;
    options.extends_voles = options.extends_voles || !voles.field || lacks * voles.most() >= kLeastVolesToExtend;
    return options;
  }
  // Whether a block is far more work than its OTs.
  constexpr bool computes_much() const { return memory != nullptr; }
  constexpr Marks DefaultMarks(GeneratorOptions agreed) const {
    return AllowsFerret(agreed.ot) ? default_marks_with_ferret : default_marks;
  }
  constexpr std::uint64_t Units(std::uint64_t items) const { return DivideRoundingUp(items, unit_items); }
};

}  // namespace duet
