#include "engine/sets/table_index.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/crypto/aes.h"
#include "engine/crypto/field.h"
#include "engine/crypto/random.h"
#include "engine/sets/key_hash.h"
#include "engine/sets/parameters.h"

namespace duet {
namespace {

// The owner draws again if a store cannot be solved, which tells the caller something. So that is as rare as an error.
constexpr std::uint32_t kIndexFailureBits = 40;

// A circuit's AES reads a block as a big-endian integer.
Block WithBytesReversed(const Block& block) { return {__builtin_bswap64(block.high), __builtin_bswap64(block.low)}; }

// The caller's keys are chosen once the seed is known, so the hash must resist that.
SecretArray<Block> IndexFingerprints(const KeyHash& hash, const ClearRows& keys, const std::function<void()>& tick) {
  SecretArray<Block> fingerprints(keys.rows());
  ForEachSetBatch(keys.rows(), tick, [&](std::size_t first, std::size_t count) {
    hash.StrongFingerprints(keys, first, std::span(fingerprints).subspan(first, count));
  });
  return fingerprints;
}

// A row that repeats an earlier key gets a random one, so that the store has as many entries whatever the table.
void ReplaceRepeats(std::span<Block> fingerprints, const std::function<void()>& tick) {
  constexpr std::size_t kRowsAhead = 16;
  SecretVector<std::uint32_t> slots(std::bit_ceil(2 * fingerprints.size()));  // One more than a row.
  const std::size_t mask = slots.size() - 1;
  SecretArray<Block> spares(kSetBatch);
  Prg random(Random<Block>());
  ForEachSetBatch(fingerprints.size(), tick, [&](std::size_t first, std::size_t count) {
    random.Fill(spares);
    for (std::size_t row = first; row < first + count; ++row) {
      __builtin_prefetch(&slots[fingerprints[std::min(row + kRowsAhead, fingerprints.size() - 1)].high & mask]);
      std::size_t slot = fingerprints[row].high & mask;
      while (slots[slot] != 0) {
        const bool repeats = fingerprints[slots[slot] - 1] == fingerprints[row];
        if (repeats) fingerprints[row] = spares[row - first];
        slot = (repeats ? fingerprints[row].high : slot + 1) & mask;
      }
      slots[slot] = row + 1;
    }
  });
}

class IndexEncoder {
 public:
  IndexEncoder(BuiltIndex& built, const ClearRows* payload, const std::function<void()>& tick)
      : built_(built),
        shape_(built.index.shape()),
        layout_(shape_.layout()),
        hash_(built.index.seed()),
        payload_words_(WordsOfRow(shape_.payload_bits)),
        payload_(shape_.rows * payload_words_),
        tick_(tick),
        solver_(layout_),
        cells_(layout_) {
    RowWords reader;
    SecretArray<std::uint64_t> values(kSetBatch);
    ForEachSetBatch(shape_.rows, tick, [&](std::size_t first, std::size_t count) {
      for (std::uint32_t word = 0; word < payload_words_; ++word) {
        reader.Read(*payload, first, word, std::span(values).first(count));
        for (std::size_t i = 0; i < count; ++i) payload_[(first + i) * payload_words_ + word] = values[i];
      }
    });
  }

  // Returns false if the store cannot be solved.
  bool Encode(const ClearRows& keys) {
    SecretArray<Block> fingerprints = IndexFingerprints(hash_, keys, tick_);
    ReplaceRepeats(fingerprints, tick_);
    SecretArray<std::uint16_t> segments(shape_.rows);
    for (std::size_t row = 0; row < shape_.rows; ++row) segments[row] = layout_.SegmentAt(fingerprints[row].low);
    const EntriesBySegment by_segment(segments, layout_, tick_);
    for (std::uint32_t segment = 0; segment < layout_.segments; ++segment) {
      tick_();
      if (!EncodeSegment(segment, by_segment[segment], fingerprints)) return false;
    }
    return true;
  }

 private:
  bool EncodeSegment(std::uint32_t segment, std::span<const std::uint32_t> rows, std::span<const Block> of_all) {
    SecretArray<Block> fingerprints(rows.size());
    SecretArray<Block> blocks(rows.size());
    SecretArray<std::uint32_t> starts(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      blocks[i] = fingerprints[i] = of_all[rows[i]];
      starts[i] = layout_.StartAt(fingerprints[i].low);
    }
    hash_.ToBands(blocks, layout_.width);
    if (!solver_.Eliminate(starts, blocks.data())) return false;

    const SecretVector<Block> tags = TagsOf(rows);
    SecretArray<std::uint64_t> values(rows.size());
    for (std::uint32_t word = 0; word <= payload_words_; ++word) {
      if (word % 2 == 0) {
        const Secret<Block> key(WithBytesReversed(built_.keys[word / 2]));
        const Block tweak = WithBytesReversed({word / 2, 0});
        for (std::size_t i = 0; i < rows.size(); ++i) blocks[i] = fingerprints[i] ^ tweak;
        Aes().encrypt(*key, blocks.data(), blocks.data(), rows.size());
      }
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Block pad = WithBytesReversed(blocks[i]);
        values[i] = (word % 2 == 0 ? pad.low : pad.high) ^ (word == 0 ? tags[i].low : PayloadWord(rows[i], word - 1));
      }
      solver_.Encode(values.data(), cells_);
      std::ranges::copy(cells_.words(), built_.index.Cells(segment, word).begin());
    }
    return true;
  }

  std::uint64_t PayloadWord(std::uint64_t row, std::uint32_t word) const {
    return word < payload_words_ ? payload_[row * payload_words_ + word] : 0;
  }

  SecretVector<Block> TagsOf(std::span<const std::uint32_t> rows) const {
    SecretVector<Block> tags(rows.size());
    SecretArray<Block> parts(rows.size());
    for (std::uint32_t part = 0; part < shape_.mac_keys() && !rows.empty(); ++part) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        parts[i] = {PayloadWord(rows[i], 2 * part), PayloadWord(rows[i], 2 * part + 1)};
      FieldOf(FieldId::kBinary).MultiplyAdd(tags, parts, Single(built_.keys[shape_.pad_keys() + part]));
    }
    return tags;
  }

  BuiltIndex& built_;
  const IndexShape shape_;
  const BandLayout layout_;
  const KeyHash hash_;
  const std::uint32_t payload_words_;
  SecretArray<std::uint64_t> payload_;  // Row by row.
  const std::function<void()>& tick_;
  BandSolver solver_;
  BandCells cells_;
};

}  // namespace

BandLayout IndexShape::layout() const { return BandLayoutFor(rows, kIndexFailureBits); }

std::uint64_t IndexShape::bytes() const {
  const BandLayout band = layout();
  return sizeof(std::uint64_t) * band.segments * band.cells() * WordsOfRow(entry_bits());
}

std::uint64_t IndexShape::building_bytes() const {
  constexpr std::uint64_t kBytesOfSlots = 4 * sizeof(std::uint32_t);
  return rows * (sizeof(Block) + kBytesOfSlots + sizeof(std::uint64_t) * WordsOfRow(payload_bits));
}

TableIndex::TableIndex(const IndexShape& shape, const Block& seed)
    : shape_(shape), layout_(shape.layout()), seed_(seed), cells_(shape.bytes() / sizeof(std::uint64_t) + kBlockBits) {}

std::size_t TableIndex::FirstCell(std::uint32_t segment, std::uint32_t word) const {
  return (std::size_t{segment} * WordsOfRow(shape_.entry_bits()) + word) * layout_.cells();
}

std::span<std::uint64_t> TableIndex::Cells(std::uint32_t segment, std::uint32_t word) {
  return std::span(cells_).subspan(FirstCell(segment, word), layout_.cells());
}

DecodedEntries TableIndex::Decode(const ClearRows& keys, bool is_array) const {
  const KeyHash hash(seed_);
  const SecretArray<Block> fingerprints = IndexFingerprints(hash, keys, [] {});
  DecodedEntries decoded{.fingerprints = Column(Unsigned(kBlockBits), {}, is_array, keys.rows()),
                         .entries = Column(Unsigned(shape_.entry_bits()), {}, is_array, keys.rows())};
  SecretArray<std::uint64_t> entry(WordsOfRow(shape_.entry_bits()));
  for (std::size_t row = 0; row < keys.rows(); ++row) {
    const Block& fingerprint = fingerprints[row];
    std::array band = {fingerprint};
    hash.ToBands(band, layout_.width);
    const std::uint32_t start = layout_.StartAt(fingerprint.low);
    for (std::uint32_t word = 0; word < entry.size(); ++word) {
      entry[word] = 0;
      BandKernels().back().add_values(&cells_[FirstCell(layout_.SegmentAt(fingerprint.low), word)], &start, band.data(),
                                      &entry[word], 1);
    }
    const Block as_integer = WithBytesReversed(fingerprint);
    std::memcpy(&decoded.fingerprints.bytes()[row * sizeof(Block)], &as_integer, sizeof(Block));
    std::memcpy(&decoded.entries.bytes()[row * decoded.entries.stride()], entry.data(), decoded.entries.stride());
  }
  decoded.entries.Canonicalise();
  return decoded;
}

BuiltIndex BuildIndex(const IndexShape& shape, const ClearRows& keys, const ClearRows* payload,
                      const std::function<void()>& tick) {
  if (!shape.is_valid() || keys.rows() != shape.rows) throw InternalError("an index does not fit its table");
  for (;;) {
    BuiltIndex built{.index = TableIndex(shape, Random<Block>()),
                     .keys = SecretVector<Block>(shape.pad_keys() + shape.mac_keys())};
    FillRandom(AsMutableBytes(built.keys));
    if (IndexEncoder(built, payload, tick).Encode(keys)) return built;
  }
}

}  // namespace duet
