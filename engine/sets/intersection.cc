#include "engine/sets/intersection.h"

#include <algorithm>

#include "engine/sets/cuckoo.h"
#include "engine/sets/oprf.h"
#include "engine/sets/tag_list.h"

namespace duet {
namespace {

TagListCode CodeOfIntersection(const SetShape& shape) {
  return {kBinsPerKey * shape.table_rows, ParametersOfIntersection(shape).tag_bits};
}

}  // namespace

SetPrice PriceOfIntersection(const SetShape& shape) {
  const BinParameters parameters = ParametersOfIntersection(shape);
  const TagListCode code = CodeOfIntersection(shape);
  const std::uint64_t bins = parameters.bins;
  const std::uint64_t placing = sizeof(Block) * shape.keys + CuckooTable::kMostBytesPerBin * bins;
  const std::uint64_t reading = (4 + sizeof(Block)) * bins + TagListReader::Memory(code, shape.keys);
  const std::uint64_t writing = sizeof(Block) * (shape.table_rows + bins) + TagListWriter::Memory(code);
  return {.from_querier = Commitments::kTossBytes + 8 * parameters.voles(),
          .from_table = Commitments::kTossBytes + code.bytes(),
          .flights = 4,
          .voles = parameters.voles(),
          .querier_memory = GroupedKeys::kBytesPerRow * shape.keys + std::max(placing, reading) + kSetScratchBytes,
          .table_memory = std::max(GroupedKeys::kMostBytesPerRow * shape.table_rows, writing) + kSetScratchBytes};
}

std::uint64_t AnswersOfIntersection(const SetShape& shape) { return ParametersOfIntersection(shape).bins; }

SharedRows IntersectAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys) {
  const BinParameters parameters = ParametersOfIntersection(shape);
  RequireRows(keys, shape.keys);
  const KeyHash hash(SetCoins(session).Toss());
  GroupedKeys groups(keys, hash, {.threads = session.threads}, session.tick);
  SecretArray<std::uint32_t> places(0);
  const SecretArray<Block> by_bin = [&] {
    const SecretArray<Block> by_place = groups.TakeFingerprints();
    places = PlaceInBins(by_place, hash, parameters.bins, session.tick);
    return FingerprintsByBin(by_place, places, session);
  }();

  TagListReader tags(CodeOfIntersection(shape), groups, shape.keys);
  SecretArray<Block> hashes(kSetBatch);
  SecretArray<std::uint32_t> taken(kSetBatch);
  QueryOprf(session, hash, parameters.label_words, by_bin,
            [&](std::size_t first, std::size_t count, OprfValues& values) {
              values.CopyFirstBlocks(hashes.data());
              std::size_t kept = 0;
              for (std::size_t i = 0; i < count; ++i) {
                hashes[kept] = hashes[i];
                taken[kept] = places[first + i];
                kept += places[first + i] < shape.keys ? 1 : 0;
              }
              tags.Set(std::span(taken).first(kept), hashes.data());
            });
  return std::move(tags).Receive(session.peer, session.tick);
}

void IntersectAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                      const std::function<void()>& releasing) {
  const BinParameters parameters = ParametersOfIntersection(shape);
  RequireRows(keys, shape.table_rows);
  const KeyHash hash(SetCoins(session).Toss());
  const SecretArray<Block> fingerprints =
      GroupedKeys(keys, hash, {.threads = session.threads}, session.tick).TakeFingerprints();
  TagListWriter tags(CodeOfIntersection(shape));
  const OprfKeys oprf_keys(session, parameters);
  OprfEvaluator oprf(oprf_keys, hash);
  releasing();

  SecretArray<KeyBins> key_bins(kSetBatch);
  SecretArray<std::uint32_t> bins(kSetBatch);
  SecretArray<Block> hashes(kSetBatch);
  ForEachSetBatch(fingerprints.size(), session.tick, [&](std::size_t first, std::size_t count) {
    const std::span<const Block> batch = std::span(fingerprints).subspan(first, count);
    hash.Bins(batch, parameters.bins, key_bins);
    for (std::size_t j = 0; j < kBinsPerKey; ++j) {
      for (std::size_t i = 0; i < count; ++i) bins[i] = key_bins[i][j];
      oprf.ValuesAt(bins.data(), batch).CopyFirstBlocks(hashes.data());
      tags.Add(std::span(hashes).first(count));
    }
  });
  std::move(tags).Send(session.peer, session.tick);
}

}  // namespace duet
