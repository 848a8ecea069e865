#include "engine/correlations/kinds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <utility>
#include <vector>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/correlations/authenticated_kinds.h"
#include "engine/correlations/checked_kinds.h"
#include "engine/correlations/wide_ring_triples.h"

namespace duet {
namespace {

template <auto kMake>
Correlations FromOts(Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                     GeneratorOptions options) {
  return kMake({peer, task_keys, streams, options}, count);
}

// A unit is its share of each of a block's arrays, in turn.
void Interleave(std::initializer_list<Bytes> arrays, std::size_t units, MutableBytes out) {
  std::uint8_t* at = out.data();
  for (std::size_t unit = 0; unit < units; ++unit) {
    for (const Bytes array : arrays) {
      const std::size_t share = array.size() / units;
      at = std::copy_n(&array[unit * share], share, at);
    }
  }
}

void Deinterleave(Bytes in, std::size_t units, std::initializer_list<MutableBytes> arrays) {
  for (std::size_t unit = 0; unit < units; ++unit) {
    for (const MutableBytes array : arrays) {
      const std::size_t share = array.size() / units;
      std::copy_n(in.begin(), share, &array[unit * share]);
      in = in.subspan(share);
    }
  }
}

void PackOts(const SenderOts& ots, MutableBytes units) {
  Interleave({AsBytes(ots.zero), AsBytes(ots.one)}, ots.zero.size() / kBlockBits, units);
}

SenderOts UnpackSenderOts(Bytes units, std::size_t count) {
  const std::size_t tiles = DivideRoundingUp(count, kBlockBits);
  SenderOts ots = SenderOts::WithRoomFor(tiles * kBlockBits);
  Deinterleave(units, tiles, {AsMutableBytes(ots.zero), AsMutableBytes(ots.one)});
  ots.zero.Truncate(count);
  ots.one.Truncate(count);
  return ots;
}

void PackOts(const ReceiverOts& ots, MutableBytes units) {
  Interleave({ots.choices.packed(), AsBytes(ots.messages)}, ots.messages.size() / kBlockBits, units);
}

ReceiverOts UnpackReceiverOts(Bytes units, std::size_t count) {
  SecretArray<Block> choices(DivideRoundingUp(count, kBlockBits));
  SecretArray<Block> messages(choices.size() * kBlockBits);
  Deinterleave(units, choices.size(), {AsMutableBytes(choices), AsMutableBytes(messages)});
  messages.Truncate(count);
  return {Choices(std::move(choices), count), std::move(messages)};
}

void PackBitTriples(const Correlations& block, MutableBytes units) {
  const auto& triples = std::get<BitTriples>(block);
  Interleave({AsBytes(triples.a), AsBytes(triples.b), AsBytes(triples.c)}, triples.count / kBlockBits, units);
}

Correlations UnpackBitTriples(Bytes units, std::size_t count) {
  BitTriples triples(count);
  Deinterleave(units, DivideRoundingUp(count, kBlockBits),
               {AsMutableBytes(triples.a), AsMutableBytes(triples.b), AsMutableBytes(triples.c)});
  return triples;
}

constexpr std::size_t kTileBytes = kBlockBits * sizeof(Block);

// The matrix's own flight is shared with what follows it.
constexpr std::uint64_t kFlightsOfChecks = kCheckedExtensionFlights - 1;

std::uint64_t BothWaysTraffic(GeneratorOptions options, std::uint64_t tiles) {
  return OtTraffic(options, tiles, tiles);
}

template <typename Ots, auto kUnpack>
constexpr KindInfo OtKind(Kind kind, std::string_view name, Kind counterpart) {
  constexpr bool kSends = std::is_same_v<Ots, SenderOts>;
  return {.kind = kind,
          .name = name,
          .counterpart = counterpart,
          .unit_items = kBlockBits,
          .unit_bytes = kTileBytes + (kSends ? kTileBytes : sizeof(Block)),
          .tiles = TilesOfItems,
          .traffic =
              [](std::uint64_t count, GeneratorOptions options) {
                const std::uint64_t tiles = TilesOfItems(count, options);
                return OtTraffic(options, kSends ? tiles : 0, kSends ? 0 : tiles);
              },
          .flights = kFlightsOfChecks,
          .job_block_items = 1 << 16,
          .pool_block_items = 1 << 18,
          .refill_step_items = 1 << 16,
          .default_marks = {256'000, 512'000},
          .default_marks_with_ferret = {512'000, 1'024'000},
          .is_mostly_ferret = true,
          .generate = kSends ? FromOts<MakeSenderOts> : FromOts<MakeReceiverOts>,
          .pack = [](const Correlations& block, MutableBytes units) { PackOts(std::get<Ots>(block), units); },
          .unpack = [](Bytes units, std::size_t count) -> Correlations { return kUnpack(units, count); }};
}

template <typename Ots, auto kUnpack>
constexpr KindInfo CheckedOtKind(Kind kind, std::string_view name, Kind counterpart) {
  constexpr bool kSends = std::is_same_v<Ots, SenderOts>;
  KindInfo info = OtKind<Ots, kUnpack>(kind, name, counterpart);
  info.domain = KeyDomain::kCutAndChoose;
  info.traffic = OneWayTraffic<kSends>;
  info.flights = kCheckedExtensionFlights;
  info.is_costly = true;
  info.generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                     GeneratorOptions options) -> Correlations {
    constexpr auto kMake = std::get<kSends ? 0 : 1>(std::pair(&MakeCheckedSenderOts, &MakeCheckedReceiverOts));
    return Checked<Ots>{kMake({peer, task_keys, streams, options}, task_keys.keys.cut_and_choose(), count)};
  };
  info.pack = [](const Correlations& block, MutableBytes units) {
    PackOts(std::get<Checked<Ots>>(block).items, units);
  };
  info.unpack = [](Bytes units, std::size_t count) -> Correlations { return Checked<Ots>{kUnpack(units, count)}; };
  return info;
}

constexpr std::size_t kVolesPerUnit = 128;

// Each unit has delta, so that any run of units is a whole block.
void PackVoles(const SenderVoles& voles, MutableBytes units) {
  const SecretVector<Block> deltas(voles.size() / kVolesPerUnit, *voles.delta);
  Interleave({AsBytes(deltas), AsBytes(voles.keys)}, deltas.size(), units);
}

SenderVoles UnpackSenderVoles(Bytes units, std::size_t count) {
  SecretArray<Block> deltas(DivideRoundingUp(count, kVolesPerUnit));
  SecretArray<Block> keys(deltas.size() * kVolesPerUnit);
  Deinterleave(units, deltas.size(), {AsMutableBytes(deltas), AsMutableBytes(keys)});
  keys.Truncate(count);
  return {Secret(deltas[0]), std::move(keys)};
}

void PackVoles(const ReceiverVoles& voles, MutableBytes units) {
  Interleave({AsBytes(voles.factors), AsBytes(voles.macs)}, voles.size() / kVolesPerUnit, units);
}

ReceiverVoles UnpackReceiverVoles(Bytes units, std::size_t count) {
  const std::size_t whole = DivideRoundingUp(count, kVolesPerUnit);
  ReceiverVoles voles = ReceiverVoles::WithRoomFor(whole * kVolesPerUnit);
  Deinterleave(units, whole, {AsMutableBytes(voles.factors), AsMutableBytes(voles.macs)});
  voles.Truncate(count);
  return voles;
}

template <typename Voles, auto kMake, auto kUnpack>
constexpr KindInfo VoleKind(Kind kind, std::string_view name, Kind counterpart) {
  constexpr bool kSends = std::is_same_v<Voles, SenderVoles>;
  return {
      .kind = kind,
      .name = name,
      .counterpart = counterpart,
      .unit_items = kVolesPerUnit,
      .unit_bytes = kVolesPerUnit * sizeof(Block) + (kSends ? sizeof(Block) : kVolesPerUnit * sizeof(std::uint64_t)),
      .tiles = [](std::uint64_t count, GeneratorOptions /*options*/) { return TilesToPack(count); },
      .traffic =
          [](std::uint64_t count, GeneratorOptions options) {
            return OtTraffic(options, kSends ? TilesToPack(count) : 0, kSends ? 0 : TilesToPack(count));
          },
      .flights = kFlightsOfChecks,
      .job_block_items = 1 << 13,
      .pool_block_items = 1 << 18,
      .refill_step_items = 1 << 13,
      .default_marks = {32'000, 64'000},
      .default_marks_with_ferret = {384'000, 768'000},
      .is_costly = true,
      .refill_ferret = FerretSize::kLarge,
      .is_mostly_ferret = true,
      .voles = {.sent = kSends ? 1U : 0U, .received = kSends ? 0U : 1U},
      .generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                     GeneratorOptions options) -> Correlations {
        return kMake({peer, task_keys, streams, options}, task_keys.keys.semi_honest(), count);
      },
      .pack = [](const Correlations& block, MutableBytes units) { PackVoles(std::get<Voles>(block), units); },
      .unpack = [](Bytes units, std::size_t count) -> Correlations { return kUnpack(units, count); }};
}

template <typename Voles, auto kMake, auto kUnpack>
constexpr KindInfo CheckedVoleKind(Kind kind, std::string_view name, Kind counterpart) {
  KindInfo info = VoleKind<Voles, kMake, kUnpack>(kind, name, counterpart);
  info.domain = KeyDomain::kCutAndChoose;
  info.traffic = [](std::uint64_t count, GeneratorOptions options) {
    return OneWayTraffic<std::is_same_v<Voles, SenderVoles>>(count * kSubfieldBits, options);
  };
  info.flights = kCheckedExtensionFlights;
  info.generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                     GeneratorOptions options) -> Correlations {
    return Checked<Voles>{kMake({peer, task_keys, streams, options}, task_keys.keys.cut_and_choose(), count)};
  };
  info.pack = [](const Correlations& block, MutableBytes units) {
    PackVoles(std::get<Checked<Voles>>(block).items, units);
  };
  info.unpack = [](Bytes units, std::size_t count) -> Correlations { return Checked<Voles>{kUnpack(units, count)}; };
  return info;
}

constexpr std::size_t kRingTriplesPerUnit = 8;

// The strategies of 1-of-N OT go up to 64 bits.
constexpr bool IsByOneOfN(unsigned width, GeneratorOptions options, OtChecks checks) {
  return width <= 64 && options.UsesOneOfN(checks);
}

template <typename Word>
Correlations MakeRingBlock(Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                           GeneratorOptions options) {
  const OtTask task{peer, task_keys, streams, options};
  if (!IsByOneOfN(8 * sizeof(Word), options, task_keys.keys.checks())) return MakeRingTriples<Word>(task, count);
  const RingTriples<std::uint64_t> wide = MakeWideRingTriples(task, 8 * sizeof(Word), options.strategy, count);
  RingTriples<Word> triples(count);
  std::ranges::copy(wide.a, triples.a.begin());
  std::ranges::copy(wide.b, triples.b.begin());
  std::ranges::copy(wide.c, triples.c.begin());
  return triples;
}

template <typename Word>
void PackRingTriples(const Correlations& block, MutableBytes units) {
  const auto& triples = std::get<RingTriples<Word>>(block);
  Interleave({AsBytes(triples.a), AsBytes(triples.b), AsBytes(triples.c)}, triples.a.size() / kRingTriplesPerUnit,
             units);
}

template <typename Word>
Correlations UnpackRingTriples(Bytes units, std::size_t count) {
  RingTriples<Word> triples(DivideRoundingUp(count, kRingTriplesPerUnit) * kRingTriplesPerUnit);
  constexpr std::size_t kShare = kRingTriplesPerUnit * sizeof(Word);
  for (std::size_t index = 0; SecretArray<Word> * part : {&triples.a, &triples.b, &triples.c}) {
    for (std::size_t unit = 0; unit * kRingTriplesPerUnit < count; ++unit)
      std::memcpy(&(*part)[unit * kRingTriplesPerUnit], &units[(3 * unit + index) * kShare], kShare);
    part->Truncate(count);
    ++index;
  }
  return triples;
}

// A job's block has 2^18 OTs each way under 1-of-2, and the default marks take about 50 MB of traffic.
template <typename Word>
constexpr KindInfo RingKind(Kind kind, std::string_view name) {
  constexpr unsigned kWidth = 8 * sizeof(Word);
  constexpr std::uint64_t kHighMark = 1'280'000 / kWidth / (kWidth > 64 ? 2 : 1);
  return {.kind = kind,
          .name = name,
          .counterpart = kind,
          .unit_items = kRingTriplesPerUnit,
          .unit_bytes = 3 * kRingTriplesPerUnit * sizeof(Word),
          .tiles =
              [](std::uint64_t count, GeneratorOptions options) {
                return IsByOneOfN(kWidth, options, options.checks) ? 0 : RingTripleTiles(kWidth, count);
              },
          .traffic =
              [](std::uint64_t count, GeneratorOptions options) {
                if (IsByOneOfN(kWidth, options, options.checks))
                  return WideRingTripleTraffic(kWidth, options.strategy, count);
                return BothWaysTraffic(options, RingTripleTiles(kWidth, count)) + RingCorrectionBytes(kWidth, count);
              },
          .flights = kFlightsOfChecks,
          .job_block_items = (1 << 18) / kWidth,
          .pool_block_items = (1 << 23) / kWidth,
          .refill_step_items = (1 << 19) / kWidth,
          .default_marks = {kHighMark / 2, kHighMark},
          .default_marks_with_ferret = {5 * kHighMark / 2, 5 * kHighMark},
          .is_costly = true,
          .generate = MakeRingBlock<Word>,
          .pack = PackRingTriples<Word>,
          .unpack = UnpackRingTriples<Word>};
}

// Filling the default marks of the kinds that are not costly takes 80 MB of traffic in all under alsz, and 20 with
// Ferret.
constexpr std::array<KindInfo, kKindCount> kKinds = {{
    OtKind<SenderOts, UnpackSenderOts>(Kind::kOtSend, "ot-send", Kind::kOtReceive),
    OtKind<ReceiverOts, UnpackReceiverOts>(Kind::kOtReceive, "ot-receive", Kind::kOtSend),
    {.kind = Kind::kBitTriples,
     .name = "bit-triples",
     .counterpart = Kind::kBitTriples,
     .unit_items = kBlockBits,
     .unit_bytes = 3 * sizeof(Block),
     .tiles = TilesOfItems,
     .traffic = [](std::uint64_t count,
                   GeneratorOptions options) { return BothWaysTraffic(options, TilesOfItems(count, options)); },
     .flights = kFlightsOfChecks,
     .job_block_items = 1 << 18,
     .pool_block_items = 1 << 24,
     .refill_step_items = 1 << 20,
     .default_marks = {1'000'000, 2'000'000},
     .default_marks_with_ferret = {16'000'000, 64'000'000},
     .ferret_job_blocks = 16,
     .job_ferret = FerretSize::kMedium,
     .refill_ferret = FerretSize::kLarge,
     .is_mostly_ferret = true,
     .generate = FromOts<MakeBitTriples>,
     .pack = PackBitTriples,
     .unpack = UnpackBitTriples},
    RingKind<std::uint8_t>(Kind::kRing8Triples, "ring8-triples"),
    RingKind<std::uint16_t>(Kind::kRing16Triples, "ring16-triples"),
    RingKind<std::uint32_t>(Kind::kRing32Triples, "ring32-triples"),
    RingKind<std::uint64_t>(Kind::kRing64Triples, "ring64-triples"),
    RingKind<__uint128_t>(Kind::kRing128Triples, "ring128-triples"),
    FieldTripleKind<FieldId::kPrime>(Kind::kFpTriples, "fp-triples"),
    MaskKind<FieldId::kPrime, true>(Kind::kFpOwnMasks, "fp-own-masks", Kind::kFpPeerMasks),
    MaskKind<FieldId::kPrime, false>(Kind::kFpPeerMasks, "fp-peer-masks", Kind::kFpOwnMasks),
    RandomBitKind(Kind::kFpBits, "fp-bits"),
    FieldTripleKind<FieldId::kBinary>(Kind::kGf128Triples, "gf128-triples"),
    MaskKind<FieldId::kBinary, true>(Kind::kGf128OwnMasks, "gf128-own-masks", Kind::kGf128PeerMasks),
    MaskKind<FieldId::kBinary, false>(Kind::kGf128PeerMasks, "gf128-peer-masks", Kind::kGf128OwnMasks),
    AndTripleKind<AndTriples, MakeAndTriples>(Kind::kAuthenticatedTriples, "authenticated-triples"),
    BitMaskKind<true>(Kind::kAuthenticatedOwnMasks, "authenticated-own-masks", Kind::kAuthenticatedPeerMasks),
    BitMaskKind<false>(Kind::kAuthenticatedPeerMasks, "authenticated-peer-masks", Kind::kAuthenticatedOwnMasks),
    CheckedOtKind<SenderOts, UnpackSenderOts>(Kind::kCheckedOtSend, "checked-ot-send", Kind::kCheckedOtReceive),
    CheckedOtKind<ReceiverOts, UnpackReceiverOts>(Kind::kCheckedOtReceive, "checked-ot-receive", Kind::kCheckedOtSend),
    VoleKind<SenderVoles, MakeSenderVoles, UnpackSenderVoles>(Kind::kVoleSend, "vole-send", Kind::kVoleReceive),
    VoleKind<ReceiverVoles, MakeReceiverVoles, UnpackReceiverVoles>(Kind::kVoleReceive, "vole-receive",
                                                                    Kind::kVoleSend),
    CheckedVoleKind<SenderVoles, MakeSenderVoles, UnpackSenderVoles>(Kind::kCheckedVoleSend, "checked-vole-send",
                                                                     Kind::kCheckedVoleReceive),
    CheckedVoleKind<ReceiverVoles, MakeReceiverVoles, UnpackReceiverVoles>(
        Kind::kCheckedVoleReceive, "checked-vole-receive", Kind::kCheckedVoleSend),
    AndTripleKind<ShortTriples, MakeShortTriples>(Kind::kTinyOtTriples, "tinyot-triples"),
}};

}  // namespace

std::span<const KindInfo> Kinds() { return kKinds; }

const KindInfo* FindKind(std::string_view name) {
  const auto* found = std::ranges::find(kKinds, name, &KindInfo::name);
  return found == kKinds.end() ? nullptr : found;
}

std::vector<std::string_view> KindNames() {
  std::vector<std::string_view> names(kKinds.size());
  std::ranges::transform(kKinds, names.begin(), &KindInfo::name);
  return names;
}

Kind ParseKind(std::string_view name) {
  if (const KindInfo* found = FindKind(name)) return found->kind;
  throw BadInput("'{}' is not a kind of pool; they are {}", Printable(name), fmt::join(KindNames(), ", "));
}

}  // namespace duet
