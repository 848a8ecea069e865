#include "engine/sets/match.h"

#include <algorithm>
#include <numeric>

#include "engine/base/errors.h"
#include "engine/crypto/aes.h"
#include "engine/sets/cuckoo.h"
#include "engine/sets/grouped_rows.h"
#include "engine/sets/match_store.h"

namespace duet {
namespace {

// The words of the values that the table's owner computes for a segment at once: as many as one hash gives.
constexpr std::uint32_t kWordsAtOnce = 4;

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

// The tags and payload shares of the table's owner. It computes those that are not given wherever it needs them, and
// keeps only their key.
class RandomShares {
 public:
  RandomShares(std::span<const std::uint64_t> given, std::uint64_t bins)
      : given_(given), given_words_(given.size() / bins) {}

  // That word of the values, for up to one batch of bins.
  void Fill(const std::uint32_t* bins, std::uint32_t word, std::span<std::uint64_t> out) {
    if (word < given_words_) {
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = given_[bins[i] * given_words_ + word];
      return;
    }
    for (std::size_t i = 0; i < out.size(); ++i) blocks_[i] = {bins[i], word};
    Aes().encrypt(*key_, blocks_.data(), blocks_.data(), out.size());
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = blocks_[i].low;
  }

  MatchShares OfEveryBin(const MatchStore& store, const std::function<void()>& tick) {
    MatchShares shares = store.ZeroShares();
    std::array<std::uint32_t, kSetBatch> bins{};
    SecretArray<std::uint64_t> values(kSetBatch);
    RowWords writer;
    for (std::uint32_t index = 0; const ValueWord& word : store.words()) {
      ForEachSetBatch(store.parameters().bins, tick, [&](std::size_t first, std::size_t count) {
        std::iota(bins.begin(), bins.end(), first);
        Fill(bins.data(), index, std::span(values).first(count));
        writer.Add(*(shares.*word.rows), first, word.word, std::span(values).first(count));
      });
      ++index;
      tick();
    }
    return shares;
  }

 private:
  const std::span<const std::uint64_t> given_;  // The first words of every bin.
  const std::size_t given_words_;
  const Secret<Block> key_{Random<Block>()};
  SecretArray<Block> blocks_{kSetBatch};
};

// By place.
struct DistinctRows {
  SecretArray<Block> fingerprints;
  std::vector<SecretArray<std::uint64_t>> payload_words;
};

DistinctRows DistinctRowsOf(const ClearRows& keys, const ClearRows* payloads, const KeyHash& hash,
                            const std::function<void()>& tick) {
  GroupedKeys groups(keys, hash, {}, tick);
  DistinctRows rows{.fingerprints = groups.TakeFingerprints()};
  for (std::uint32_t word = 0; payloads != nullptr && word < WordsOfRow(payloads->width()); ++word) {
    rows.payload_words.push_back(groups.ByPlace(*payloads, word));
    tick();
  }
  return rows;
}

// Entry 3p + j is that of the key at place p in its bin number j.
class StoreEncoder {
 public:
  StoreEncoder(const SetSession& session, const KeyHash& hash, MatchStore& store, DistinctRows rows)
      : session_(session),
        hash_(hash),
        store_(store),
        rows_(std::move(rows)),
        entries_(SegmentsOfEntries(), store.layout(), session.tick),
        oprf_(session, hash, store.parameters()) {}

  void Send(RandomShares& shares) {
    std::vector<std::uint8_t> burst;
    burst.reserve(store_.burst_bytes());
    for (std::uint32_t segment = 0; segment < store_.layout().segments; ++segment) {
      const std::span<const std::uint32_t> entries = entries_[segment];
      if (entries.size() > room_) FailToPlaceKeys();
      Locate(entries);
      if (!solver_.Eliminate(std::span(starts_).first(entries.size()), bands_.data())) FailToPlaceKeys();
      for (std::uint32_t word = 0; word < store_.words().size(); ++word) {
        if (word % kWordsAtOnce == 0) ComputeValues(entries, word, shares);
        solver_.Encode(&values_[word % kWordsAtOnce * room_], cells_);
        store_.AppendCells(store_.words()[word], cells_, burst);
        session_.tick();
      }
      if (burst.size() < store_.burst_bytes() && segment + 1 < store_.layout().segments) continue;
      session_.peer.Send(burst);
      session_.peer.Flush();
      burst.clear();
    }
  }

 private:
  SecretArray<std::uint16_t> SegmentsOfEntries() {
    const std::span<const Block> fingerprints = rows_.fingerprints;
    SecretArray<std::uint16_t> segments(kBinsPerKey * fingerprints.size());
    ForEachSetBatch(fingerprints.size(), session_.tick, [&](std::size_t first, std::size_t count) {
      hash_.Bins(fingerprints.subspan(first, count), store_.parameters().bins, key_bins_);
      for (std::size_t place = first; place < first + count; ++place) {
        for (std::size_t j = 0; j < kBinsPerKey; ++j) {
          const std::uint64_t position = store_.PositionOf(key_bins_[place - first][j], fingerprints[place]);
          segments[kBinsPerKey * place + j] = store_.layout().SegmentAt(position);
        }
      }
    });
    return segments;
  }

  void Locate(std::span<const std::uint32_t> entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) fingerprints_[i] = rows_.fingerprints[entries[i] / kBinsPerKey];
    ForEachSetBatch(entries.size(), session_.tick, [&](std::size_t first, std::size_t count) {
      const std::span<const Block> fingerprints = std::span(fingerprints_).subspan(first, count);
      hash_.Bins(fingerprints, store_.parameters().bins, key_bins_);
      for (std::size_t i = 0; i < count; ++i) bins_[first + i] = key_bins_[i][entries[first + i] % kBinsPerKey];
      store_.Locate(hash_, &bins_[first], fingerprints, &starts_[first], &bands_[first]);
    });
  }

  void ComputeValues(std::span<const std::uint32_t> entries, std::uint32_t first_word, RandomShares& shares) {
    const std::uint32_t end = std::min<std::size_t>(first_word + kWordsAtOnce, store_.words().size());
    ForEachSetBatch(entries.size(), session_.tick, [&](std::size_t first, std::size_t count) {
      OprfValues& masks = oprf_.ValuesAt(&bins_[first], std::span(fingerprints_).subspan(first, count));
      for (std::uint32_t word = first_word; word < end; ++word) {
        std::uint64_t* const values = &values_[word % kWordsAtOnce * room_ + first];
        shares.Fill(&bins_[first], word, {values, count});
        masks.AddWord(word, values);
        if (store_.words()[word].rows == &MatchShares::tags) continue;
        const SecretArray<std::uint64_t>& payloads = rows_.payload_words[store_.words()[word].word];
        for (std::size_t i = 0; i < count; ++i) values[i] ^= payloads[entries[first + i] / kBinsPerKey];
      }
    });
  }

  const SetSession& session_;
  const KeyHash& hash_;
  MatchStore& store_;
  const DistinctRows rows_;
  SecretArray<KeyBins> key_bins_{kSetBatch};
  const EntriesBySegment entries_;
  OprfKeys oprf_;

  // Of one segment, which cannot be solved if it has more entries than cells.
  const std::size_t room_ = store_.layout().cells();
  SecretArray<Block> fingerprints_{room_};
  SecretArray<std::uint32_t> bins_{room_};
  SecretArray<std::uint32_t> starts_{room_};
  SecretArray<Block> bands_{room_};
  SecretArray<std::uint64_t> values_{kWordsAtOnce * room_};
  BandSolver solver_{store_.layout()};
  BandCells cells_{store_.layout()};
};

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
  const std::uint64_t encoding =
      (row + 4 * kBinsPerKey) * shape.table_rows + sizeof(Block) * bins + store.burst_bytes();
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
    GroupedKeys groups(keys, hash, {.shuffles_groups = true}, session.tick);
    const SecretArray<Block> by_place = groups.TakeFingerprints();
    const SecretArray<std::uint32_t> places = PlaceInBins(by_place, hash, store.parameters().bins, session.tick);
    match.rows = groups.InBins(places);
    return FingerprintsByBin(by_place, places, session.tick);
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
  MatchStore store(shape);
  RequireRows(keys, shape.table_rows);
  if ((payloads != nullptr ? payloads->width() : 0) != shape.payload_bits)
    throw InternalError("a table's payloads are not as wide as its shape says");
  if (payloads != nullptr) RequireRows(*payloads, shape.table_rows);
  const KeyHash hash(SetCoins(session).Toss());
  RandomShares shares(tags, store.parameters().bins);
  StoreEncoder(session, hash, store, DistinctRowsOf(keys, payloads, hash, session.tick)).Send(shares);
  return shares.OfEveryBin(store, session.tick);
}

}  // namespace duet
