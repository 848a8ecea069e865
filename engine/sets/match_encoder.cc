#include "engine/sets/match_encoder.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "engine/crypto/aes.h"
#include "engine/sets/cuckoo.h"
#include "engine/sets/grouped_rows.h"

namespace duet {
namespace {

// The words of the values that the table's owner computes for a segment at once: as many as one hash gives.
constexpr std::uint32_t kWordsAtOnce = 4;

std::uint32_t MostEncoders(const MatchStore& store) {
  constexpr std::uint32_t kMost = 8;
  constexpr std::uint32_t kLeastSegmentsForEach = 4;
  return std::clamp(store.layout().segments / kLeastSegmentsForEach, 1U, kMost);
}

// The tags and payload shares of the table's owner. It computes those that are not given wherever it needs them, and
// keeps only their key.
class RandomShares {
 public:
  RandomShares(std::span<const std::uint64_t> given, std::uint64_t bins)
      : given_(given), given_words_(given.size() / bins) {}

  // That word of the values, for up to one batch of bins.
  void Fill(const std::uint32_t* bins, std::uint32_t word, std::span<std::uint64_t> out) const {
    if (word < given_words_) {
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = given_[bins[i] * given_words_ + word];
      return;
    }
    SecretArray<Block> blocks(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) blocks[i] = {bins[i], word};
    Aes().encrypt(*key_, blocks.data(), blocks.data(), out.size());
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = blocks[i].low;
  }

  MatchShares OfEveryBin(const MatchStore& store, const std::function<void()>& tick) const {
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
};

// By place.
struct DistinctRows {
  SecretArray<Block> fingerprints;
  std::vector<SecretArray<std::uint64_t>> payload_words;
};

DistinctRows DistinctRowsOf(const TableOfMatch& table, const KeyHash& hash, const SetSession& session) {
  const ClearRows* const payloads = table.payloads;
  GroupedKeys groups(table.keys, hash, {.threads = session.threads}, session.tick);
  DistinctRows rows{.fingerprints = groups.TakeFingerprints()};
  for (std::uint32_t word = 0; payloads != nullptr && word < WordsOfRow(payloads->width()); ++word) {
    rows.payload_words.push_back(groups.ByPlace(*payloads, word));
    session.tick();
  }
  return rows;
}

// Entry 3p + j is that of the key at place p in its bin number j.
SecretArray<std::uint16_t> SegmentsOfEntries(std::span<const Block> fingerprints, const KeyHash& hash,
                                             const MatchStore& store, const SetSession& session) {
  SecretArray<std::uint16_t> segments(kBinsPerKey * fingerprints.size());
  ForEachSetBatchOn(session.threads, fingerprints.size(), session.tick, [&] {
    return [&, key_bins = SecretArray<KeyBins>(kSetBatch)](std::size_t first, std::size_t count) mutable {
      hash.Bins(fingerprints.subspan(first, count), store.parameters().bins, key_bins);
      for (std::size_t place = first; place < first + count; ++place) {
        for (std::size_t j = 0; j < kBinsPerKey; ++j) {
          const std::uint64_t position = store.PositionOf(key_bins[place - first][j], fingerprints[place]);
          segments[kBinsPerKey * place + j] = store.layout().SegmentAt(position);
        }
      }
    };
  });
  return segments;
}

EntriesBySegment EntriesOfKeys(std::span<const Block> fingerprints, const KeyHash& hash, const MatchStore& store,
                               const SetSession& session) {
  return {SegmentsOfEntries(fingerprints, hash, store, session), store.layout(), session.tick};
}

// What every encoder reads.
struct StoreEntries {
  const SetSession& session;
  const KeyHash& hash;
  const MatchStore& store;
  const DistinctRows rows;
  const EntriesBySegment by_segment = EntriesOfKeys(rows.fingerprints, hash, store, session);
  const OprfKeys oprf{session, store.parameters()};
};

class SegmentEncoder {
 public:
  SegmentEncoder(const StoreEntries& all, const RandomShares& shares) : all_(all), shares_(shares) {}

  void Encode(std::uint32_t segment, MutableBytes message) {
    const std::span<const std::uint32_t> entries = all_.by_segment[segment];
    if (entries.size() > room_) FailToPlaceKeys();
    Locate(entries);
    if (!solver_.Eliminate(std::span(starts_).first(entries.size()), bands_.data())) FailToPlaceKeys();
    for (std::uint32_t word = 0; word < store_.words().size(); ++word) {
      if (word % kWordsAtOnce == 0) ComputeValues(entries, word);
      solver_.Encode(&values_[word % kWordsAtOnce * room_], cells_);
      message = store_.PutCells(store_.words()[word], cells_, packed_, message);
      all_.session.tick();
    }
  }

 private:
  void Locate(std::span<const std::uint32_t> entries) {
    for (std::size_t i = 0; i < entries.size(); ++i)
      fingerprints_[i] = all_.rows.fingerprints[entries[i] / kBinsPerKey];
    ForEachSetBatch(entries.size(), all_.session.tick, [&](std::size_t first, std::size_t count) {
      const std::span<const Block> fingerprints = std::span(fingerprints_).subspan(first, count);
      all_.hash.Bins(fingerprints, store_.parameters().bins, key_bins_);
      for (std::size_t i = 0; i < count; ++i) bins_[first + i] = key_bins_[i][entries[first + i] % kBinsPerKey];
      store_.Locate(all_.hash, &bins_[first], fingerprints, &starts_[first], &bands_[first]);
    });
  }

  void ComputeValues(std::span<const std::uint32_t> entries, std::uint32_t first_word) {
    const std::uint32_t end = std::min<std::size_t>(first_word + kWordsAtOnce, store_.words().size());
    ForEachSetBatch(entries.size(), all_.session.tick, [&](std::size_t first, std::size_t count) {
      OprfValues& masks = oprf_.ValuesAt(&bins_[first], std::span(fingerprints_).subspan(first, count));
      for (std::uint32_t word = first_word; word < end; ++word) {
        std::uint64_t* const values = &values_[word % kWordsAtOnce * room_ + first];
        shares_.Fill(&bins_[first], word, {values, count});
        masks.AddWord(word, values);
        if (store_.words()[word].rows == &MatchShares::tags) continue;
        const SecretArray<std::uint64_t>& payloads = all_.rows.payload_words[store_.words()[word].word];
        for (std::size_t i = 0; i < count; ++i) values[i] ^= payloads[entries[first + i] / kBinsPerKey];
      }
    });
  }

  const StoreEntries& all_;
  const MatchStore& store_ = all_.store;
  const RandomShares& shares_;
  OprfEvaluator oprf_{all_.oprf, all_.hash};
  SecretArray<KeyBins> key_bins_{kSetBatch};

  // Of one segment, which cannot be solved if it has more entries than cells.
  const std::size_t room_ = store_.layout().cells();
  SecretArray<Block> fingerprints_{room_};
  SecretArray<std::uint32_t> bins_{room_};
  SecretArray<std::uint32_t> starts_{room_};
  SecretArray<Block> bands_{room_};
  SecretArray<std::uint64_t> values_{kWordsAtOnce * room_};
  BandSolver solver_{store_.layout()};
  BandCells cells_{store_.layout()};
  BitStream packed_;
};

// Each thread takes whichever segment is next, in a secret order. So the time of the thread that ends last says nothing
// of which segments have more entries.
void SendBursts(const StoreEntries& entries, const RandomShares& shares) {
  const SetSession& session = entries.session;
  const std::uint32_t segments = entries.store.layout().segments;
  const std::uint64_t bytes = entries.store.segment_bytes();
  Prg coins(Random<Block>());
  std::vector<std::uint8_t> burst(entries.store.burst_bytes());
  for (std::uint32_t first = 0; first < segments; first += kSegmentsPerBurst) {
    const std::uint32_t count = std::min(kSegmentsPerBurst, segments - first);
    const SecretArray<RowLabel> order = RandomLabels<SecretArray>(count, coins);
    std::atomic<std::uint32_t> next = 0;
    session.threads.for_each(
        std::min<std::size_t>(session.threads.count, MostEncoders(entries.store)), [&](std::size_t /*thread*/) {
          SegmentEncoder encoder(entries, shares);
          for (std::uint32_t turn = next++; turn < count; turn = next++)
            encoder.Encode(first + order[turn], MutableBytes(burst).subspan(order[turn] * bytes, bytes));
        });
    session.peer.Send(Bytes(burst).first(count * bytes));
    session.peer.Flush();
  }
}

}  // namespace

MatchShares SendStore(const SetSession& session, const KeyHash& hash, const MatchStore& store,
                      const TableOfMatch& table) {
  const RandomShares shares(table.tags, store.parameters().bins);
  SendBursts({.session = session, .hash = hash, .store = store, .rows = DistinctRowsOf(table, hash, session)}, shares);
  return shares.OfEveryBin(store, session.tick);
}

std::uint64_t BytesOfMoreEncoders(const MatchStore& store) {
  constexpr std::uint64_t kBytesOfEncoder = 4 * kMiB;
  return (MostEncoders(store) - 1) * kBytesOfEncoder;
}

}  // namespace duet
