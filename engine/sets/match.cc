#include "engine/sets/match.h"

#include <algorithm>
#include <numeric>

#include "engine/base/errors.h"
#include "engine/sets/cuckoo.h"
#include "engine/sets/grouped_rows.h"
#include "engine/sets/match_encoder.h"
#include "engine/sets/match_store.h"

namespace duet {
namespace {

// Adds the value that the store has for each bin's key to the shares.
void DecodeStore(const SetSession& session, const KeyHash& hash, MatchStore& store, std::span<const Block> by_bin,
                 const MatchShares& shares) {
  BandCells cells(store.layout());
  std::array<std::uint32_t, kSetBatch> bins{};
  SecretArray<std::uint32_t> starts(kSetBatch);
  SecretArray<Block> bands(kSetBatch);
  SecretArray<std::uint64_t> values(kSetBatch);
  RowWords writer;
  for (std::uint32_t segment = 0, end = 0; segment < store.layout().segments; ++segment) {
    const std::uint32_t begin = end;
    while (end < by_bin.size() && store.layout().SegmentAt(store.PositionOf(end, by_bin[end])) == segment) ++end;
    for (const ValueWord& word : store.words()) {
      store.ReceiveCells(session.peer, word, cells);
      ForEachSetBatch(end - begin, session.tick, [&](std::size_t first, std::size_t count) {
        std::iota(bins.begin(), bins.end(), begin + first);
        store.Locate(hash, bins.data(), by_bin.subspan(begin + first, count), starts.data(), bands.data());
        const std::span<std::uint64_t> sums = std::span(values).first(count);
        std::ranges::fill(sums, 0);
        cells.AddValues(starts.data(), bands.data(), sums);
        writer.Add(*(shares.*word.rows), begin + first, word.word, sums);
      });
      session.tick();
    }
  }
}

}  // namespace

std::uint64_t BinsOf(const SetShape& shape) { return ParametersOfMatch(shape).bins; }

std::uint32_t TagBitsOf(const SetShape& shape) { return ParametersOfMatch(shape).tag_bits; }

SetPrice PriceOfMatch(const SetShape& shape) {
  const MatchStore store(shape);
  const std::uint64_t bins = store.parameters().bins;
  const std::uint64_t shares = bins * (StrideOf(store.parameters().tag_bits) + DivideRoundingUp(shape.payload_bits, 8));
  const std::uint64_t row = sizeof(Block) + 8 * WordsOfRow(shape.payload_bits);
  // The querier, as it finds the bins, and then with the order, the ends, each bin's fingerprint and the shares.
  const std::uint64_t placing = (GroupedKeys::kBytesPerRow + 16) * shape.keys + CuckooTable::kMostBytesPerBin * bins;
  const std::uint64_t decoding = 4 * shape.keys + (4 + 16) * bins + shares;
  // The table's owner, as it sorts its rows or its entries, and then with the OPRF's keys.
  const std::uint64_t sorting = std::max(GroupedKeys::kMostBytesPerRow, row + 6 * kBinsPerKey) * shape.table_rows;
  const std::uint64_t encoding = (row + 4 * kBinsPerKey) * shape.table_rows + sizeof(Block) * bins +
                                 store.burst_bytes() + BytesOfMoreEncoders(store);
  return {.from_querier = Commitments::kTossBytes + 8 * store.parameters().voles(),
          .from_table = Commitments::kTossBytes + store.bytes(),
          .flights = 4,
          .voles = store.parameters().voles(),
          .querier_memory = std::max(placing, decoding) + kSetScratchBytes,
          .table_memory = std::max({sorting, encoding, shares}) + kSetScratchBytes};
}

QuerierMatch MatchAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys) {
  MatchStore store(shape);
  RequireRows(keys, shape.keys);
  const KeyHash hash(SetCoins(session).Toss());
  QuerierMatch match;
  const SecretArray<Block> by_bin = [&] {
    GroupedKeys groups(keys, hash, {.shuffles_groups = true, .threads = session.threads}, session.tick);
    const SecretArray<Block> by_place = groups.TakeFingerprints();
    const SecretArray<std::uint32_t> places = PlaceInBins(by_place, hash, store.parameters().bins, session.tick);
    match.rows = groups.InBins(places);
    return FingerprintsByBin(by_place, places, session);
  }();

  match.shares = store.ZeroShares();
  SecretArray<std::uint64_t> values(kSetBatch);
  RowWords writer;
  QueryOprf(session, hash, store.parameters().label_words, by_bin,
            [&](std::size_t first, std::size_t count, OprfValues& masks) {
              const std::span<std::uint64_t> sums = std::span(values).first(count);
              for (std::uint32_t index = 0; const ValueWord& word : store.words()) {
                std::ranges::fill(sums, 0);
                masks.AddWord(index++, sums.data());
                writer.Add(*(match.shares.*word.rows), first, word.word, sums);
              }
            });
  DecodeStore(session, hash, store, by_bin, match.shares);
  return match;
}

MatchShares MatchAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                         const ClearRows* payloads, std::span<const std::uint64_t> tags) {
  const MatchStore store(shape);
  RequireRows(keys, shape.table_rows);
  if ((payloads != nullptr ? payloads->width() : 0) != shape.payload_bits)
    throw InternalError("a table's payloads are not as wide as its shape says");
  if (payloads != nullptr) RequireRows(*payloads, shape.table_rows);
  const KeyHash hash(SetCoins(session).Toss());
  return SendStore(session, hash, store, {.keys = keys, .payloads = payloads, .tags = tags});
}

}  // namespace duet
