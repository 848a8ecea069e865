// The rows of kinds.cc for shared bits. Their items are stored as they lie in memory.
#pragma once

#include <algorithm>

#include "engine/correlations/kind_info.h"
#include "engine/correlations/sacrificed_triples.h"

namespace duet {

// The tiles of a kind that takes one OT for each item.
inline std::uint64_t TilesOfItems(std::uint64_t count, GeneratorOptions /*options*/) {
  return DivideRoundingUp(count, kBlockBits);
}

// The traffic of a kind that takes checked OTs in one direction.
template <bool kSends>
std::uint64_t OneWayTraffic(std::uint64_t count, GeneratorOptions options) {
  const std::uint64_t tiles = TilesOfItems(count, options);
  return CheckedOtTraffic(options.ot, kSends ? tiles : 0, kSends ? 0 : tiles);
}

template <typename Items>
void PackItems(const Correlations& block, MutableBytes units) {
  std::ranges::copy(AsBytes(std::get<Items>(block).items), units.begin());
}

template <typename Items>
Correlations UnpackItems(Bytes units, std::size_t count) {
  Items block{decltype(Items::items)(count)};
  const MutableBytes bytes = AsMutableBytes(block.items);
  std::ranges::copy(units.first(bytes.size()), bytes.begin());
  return block;
}

// A full block is the least that has the smallest buckets and is a whole number of a block file's parts.
template <typename Triples, auto kMake>
constexpr KindInfo AndTripleKind(Kind kind, std::string_view name) {
  constexpr std::size_t kBlock = 326'656;
  static_assert(SacrificeSizes::For(kBlock).triples == kBlock && SacrificeSizes::For(kBlock).per_combination == 3 &&
                kBlock % 1024 == 0);
  constexpr TripleForm kForm = std::is_same_v<Triples, AndTriples> ? TripleForm::kWhole : TripleForm::kShort;
  return {
      .kind = kind,
      .name = name,
      .counterpart = kind,
      .domain = KeyDomain::kAuthenticated,
      .unit_items = 1,
      .unit_bytes = kForm == TripleForm::kWhole ? sizeof(AndTriple) : sizeof(ShortTriple),
      .tiles = [](std::uint64_t count, GeneratorOptions options) { return CostOfTriples(kForm, options, count).tiles; },
      .traffic = [](std::uint64_t count,
                    GeneratorOptions options) { return CostOfTriples(kForm, options, count).traffic; },
      .memory = [](std::uint64_t count,
                   GeneratorOptions options) { return CostOfTriples(kForm, options, count).memory; },
      .flights = 16,
      .job_block_items = kBlock,
      .pool_block_items = kForm == TripleForm::kWhole ? kBlock : 4 * kBlock,
      .refill_step_items = kBlock,
      .default_marks = {50'000, 100'000},
      .default_marks_with_ferret = {kBlock, 2 * kBlock},
      .is_costly = true,
      .refill_ferret = FerretSize::kMedium,
      .is_mostly_ferret = true,
      .generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                     GeneratorOptions options) -> Correlations {
        return kMake({peer, task_keys, streams, options}, count);
      },
      .pack = PackItems<Triples>,
      .unpack = UnpackItems<Triples>};
}

template <bool kOwns>
constexpr KindInfo BitMaskKind(Kind kind, std::string_view name, Kind counterpart) {
  return {.kind = kind,
          .name = name,
          .counterpart = counterpart,
          .domain = KeyDomain::kAuthenticated,
          .unit_items = kBlockBits,
          .unit_bytes = kBlockBits * sizeof(Block),
          .tiles = TilesOfItems,
          .traffic = OneWayTraffic<!kOwns>,
          .flights = kCheckedExtensionFlights,
          .job_block_items = 1 << 16,
          .pool_block_items = 1 << 18,
          .refill_step_items = 1 << 16,
          .default_marks = {64'000, 128'000},
          .default_marks_with_ferret = {256'000, 512'000},
          .is_costly = true,
          .generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                         GeneratorOptions options) -> Correlations {
            return MakeBitMasks({peer, task_keys, streams, options}, kOwns, count);
          },
          .pack = PackItems<BitMasks>,
          .unpack = UnpackItems<BitMasks>};
}

}  // namespace duet
