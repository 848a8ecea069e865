// The rows of kinds.cc for what MASCOT makes. A unit is one item.
#pragma once

#include <algorithm>

#include "engine/correlations/cope.h"
#include "engine/correlations/kind_info.h"

namespace duet {

// A step is a whole number of a block file's parts, and the default marks take about 50 MB of traffic.
template <FieldId kField, auto kMake>
constexpr KindInfo CheckedKind(Kind kind, std::string_view name, std::size_t elements, std::size_t step,
                               std::uint64_t mark) {
  return {.kind = kind,
          .name = name,
          .counterpart = kind,
          .domain = KeyDomain::kSpdz,
          .unit_items = 1,
          .unit_bytes = elements * sizeof(Block),
          .tiles = [](std::uint64_t count, GeneratorOptions options) { return options.tau * count; },
          .job_block_items = step,
          .pool_block_items = 16 * step,
          .refill_step_items = step,
          .default_marks = {mark / 2, mark},
          .default_marks_with_ferret = {mark / 2, mark},
          .is_costly = true,
          .voles = {.field = kField, .sent = kValuesPerTriple, .received = kValuesPerTriple},
          .generate = [](Channel& peer, const TaskKeys& task_keys, StreamIds& streams, std::size_t count,
                         GeneratorOptions options) -> Correlations {
            MacChecker checker(peer, task_keys, kField, streams.Next(kGeneratorsLabels));
            return kMake(checker, streams, options, count);
          },
          .pack =
              [](const Correlations& block, MutableBytes units) {
                std::ranges::copy(AsBytes(std::get<CheckedItems>(block).elements), units.begin());
              },
          .unpack = [](Bytes units, std::size_t count) -> Correlations {
            CheckedItems items{count, SecretArray<Block>(units.size() / sizeof(Block))};
            std::ranges::copy(units, AsMutableBytes(items.elements).begin());
            return items;
          }};
}

template <FieldId kField>
constexpr KindInfo FieldTripleKind(Kind kind, std::string_view name) {
  KindInfo info = CheckedKind<kField, MakeFieldTriples>(kind, name, 6, 512, 1000);
  info.flights = 23;
  info.traffic = [](std::uint64_t count, GeneratorOptions options) { return FieldTripleTraffic(options, count); };
  return info;
}

constexpr KindInfo RandomBitKind(Kind kind, std::string_view name) {
  KindInfo info = CheckedKind<FieldId::kPrime, MakeRandomBits>(kind, name, 2, 1024, 1000);
  info.flights = 31;
  info.traffic = [](std::uint64_t count, GeneratorOptions options) { return RandomBitTraffic(options, count); };
  return info;
}

template <bool kOwns>
CheckedItems MakeMasksOf(MacChecker& checker, StreamIds& streams, GeneratorOptions options, std::size_t count) {
  return MakeInputMasks(checker, streams, options, kOwns, count);
}

template <FieldId kField, bool kOwns>
constexpr KindInfo MaskKind(Kind kind, std::string_view name, Kind counterpart) {
  KindInfo info = CheckedKind<kField, MakeMasksOf<kOwns>>(kind, name, kOwns ? 2 : 1, 8192, 10'000);
  info.counterpart = counterpart;
  info.flights = 8;
  info.tiles = [](std::uint64_t /*count*/, GeneratorOptions /*options*/) { return std::uint64_t{0}; };
  info.traffic = [](std::uint64_t count, GeneratorOptions options) {
    return options.extends_voles ? 0 : CopeTraffic(kOwns ? count : 0);
  };
  info.voles = {.field = kField, .sent = kOwns ? 0U : 1U, .received = kOwns ? 1U : 0U};
  return info;
}

}  // namespace duet
