#include "engine/sets/checked_intersection.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/crypto/aes.h"
#include "engine/crypto/short_sha.h"
#include "engine/sets/chosen_voles.h"
#include "engine/sets/cuckoo.h"
#include "engine/sets/parameters.h"
#include "engine/sets/tag_list.h"

namespace duet {
namespace {

constexpr std::uint32_t kLabelParts = 3;
constexpr std::uint32_t kWordsOfPart = 2;
constexpr std::array kHalvesOfPart = {&Block::low, &Block::high};
GroupingOptions StrongGrouping(const SetSession& session) {
  return {.fingerprints = &KeyHash::StrongFingerprints, .threads = session.threads};
}

TagListCode CodeOfCheckedIntersection(const SetShape& shape) { return {shape.table_rows, kBlockBits}; }

std::uint64_t CellsOfCheckedIntersection(const SetShape& shape) {
  const BandLayout layout = LayoutOfCheckedIntersection(shape);
  return std::uint64_t{layout.segments} * layout.cells();
}

// One side's keys, segment by segment, and the sum for each that both sides reach if both have the key.
class KeysInStore {
 public:
  KeysInStore(SecretArray<Block> fingerprints, const KeyHash& hash, const BandLayout& layout,
              const std::function<void()>& tick)
      : hash_(hash),
        layout_(layout),
        tick_(tick),
        fingerprints_(std::move(fingerprints)),
        places_(Segments(), layout, tick),
        sums_(fingerprints_.size()),
        halves_{BandCells(layout), BandCells(layout)} {
    ForEachSetRow(sums_.size(), tick, [&](std::size_t place) { sums_[place] = {}; });
  }

  std::span<const std::uint32_t> PlacesIn(std::uint32_t segment) const { return places_[segment]; }

  void Locate(std::span<const std::uint32_t> places, Block* fingerprints, std::uint32_t* starts, Block* bands) const {
    for (std::size_t i = 0; i < places.size(); ++i) {
      bands[i] = fingerprints[i] = fingerprints_[places[i]];
      starts[i] = layout_.StartAt(fingerprints[i].low);
    }
    hash_.ToBands({bands, places.size()}, layout_.width);
  }

  void LabelParts(std::uint32_t part, std::span<const Block> fingerprints, Block* out) const {
    Aes().encrypt(hash_.KeyFor(KeyHash::Use::kLongLabel, part), fingerprints.data(), out, fingerprints.size());
  }

  // Decodes the segment's keys from its macs or VOLE keys, and adds the hashes of those points to their sums. The
  // table's owner first adds each label's product with delta.
  void AddPart(std::uint32_t segment, std::uint32_t part, std::span<const Block> cells, const ChosenVoleKeys* keys) {
    for (std::size_t half = 0; half < kWordsOfPart; ++half)
      std::ranges::transform(cells, halves_[half].words().begin(), kHalvesOfPart[half]);
    ForEachSetBatch(PlacesIn(segment).size(), tick_, [&](std::size_t first, std::size_t count) {
      const std::span<const std::uint32_t> places = PlacesIn(segment).subspan(first, count);
      const std::span<const Block> fingerprints = std::span(batch_).first(count);
      const std::span<Block> points = std::span(points_).first(count);
      Locate(places, batch_.data(), starts_.data(), bands_.data());
      for (std::size_t half = 0; half < kWordsOfPart; ++half) {
        std::ranges::fill(words_, 0);
        halves_[half].AddValues(starts_.data(), bands_.data(), std::span(words_).first(count));
        for (std::size_t i = 0; i < count; ++i) points[i].*kHalvesOfPart[half] = words_[i];
      }
      if (keys != nullptr) {
        LabelParts(part, fingerprints, hashes_.data());
        keys->AddProducts(points, hashes_);
      }
      HashVolePoints(hash_.KeyFor(KeyHash::Use::kOprf, part), fingerprints, points, hashes_.data());
      for (std::size_t i = 0; i < count; ++i) sums_[places[i]] ^= hashes_[2 * i];
    });
  }

  // By place.
  SecretArray<Block> Tags(const Block& salt) && {
    ShortSha256 sha(salt, 2 * sizeof(Block));
    ForEachSetRow(sums_.size(), tick_, [&](std::size_t place) {
      sums_[place] = sha.Set(0, fingerprints_[place]).Set(sizeof(Block), sums_[place]).Hash()[0];
    });
    fingerprints_ = SecretArray<Block>(0);
    return std::move(sums_);
  }

 private:
  SecretArray<std::uint16_t> Segments() const {
    SecretArray<std::uint16_t> segments(fingerprints_.size());
    ForEachSetRow(segments.size(), tick_,
                  [&](std::size_t place) { segments[place] = layout_.SegmentAt(fingerprints_[place].low); });
    return segments;
  }

  const KeyHash& hash_;
  const BandLayout layout_;
  const std::function<void()>& tick_;
  SecretArray<Block> fingerprints_;
  const EntriesBySegment places_;
  SecretArray<Block> sums_;
  std::array<BandCells, kWordsOfPart> halves_;

  SecretArray<Block> batch_{kSetBatch};
  SecretArray<std::uint32_t> starts_{kSetBatch};
  SecretArray<Block> bands_{kSetBatch};
  SecretArray<std::uint64_t> words_{kSetBatch};
  SecretArray<Block> points_{kSetBatch};
  SecretArray<Block> hashes_{2 * kSetBatch};
};

std::uint64_t BlocksOfBurst(const BandLayout& layout) {
  return std::uint64_t{std::min(layout.segments, kSegmentsPerBurst)} * kLabelParts * layout.cells();
}

using CellStep = std::function<void(std::uint32_t segment, std::uint32_t part, std::span<Block> cells)>;

// Each step goes over all the segments and parts of a burst before the next step begins.
void InBursts(const BandLayout& layout, std::initializer_list<CellStep> steps) {
  SecretArray<Block> burst(BlocksOfBurst(layout));
  for (std::uint32_t first = 0; first < layout.segments; first += kSegmentsPerBurst) {
    const std::size_t parts = std::size_t{std::min(kSegmentsPerBurst, layout.segments - first)} * kLabelParts;
    for (const CellStep& step : steps) {
      for (std::size_t i = 0; i < parts; ++i)
        step(first + i / kLabelParts, i % kLabelParts, std::span(burst).subspan(i * layout.cells(), layout.cells()));
    }
  }
}

void SendStoreOfLabels(const SetSession& session, const BandLayout& layout, KeysInStore& keys) {
  const std::size_t room = layout.cells();
  SecretArray<Block> fingerprints(room);
  SecretArray<std::uint32_t> starts(room);
  SecretArray<Block> blocks(room);  // The bands, the labels of one part, or its macs.
  SecretArray<std::uint64_t> values(room);
  BandSolver solver(layout);
  BandCells solved(layout);
  const auto encode = [&](std::uint32_t segment, std::uint32_t part, std::span<Block> cells) {
    const std::span<const std::uint32_t> places = keys.PlacesIn(segment);
    if (part == 0) {
      if (places.size() > room) FailToPlaceKeys();
      keys.Locate(places, fingerprints.data(), starts.data(), blocks.data());
      if (!solver.Eliminate(std::span(starts).first(places.size()), blocks.data())) FailToPlaceKeys();
      session.tick();
    }
    keys.LabelParts(part, std::span(fingerprints).first(places.size()), blocks.data());
    for (const auto half : kHalvesOfPart) {
      for (std::size_t i = 0; i < places.size(); ++i) values[i] = blocks[i].*half;
      solver.Encode(values.data(), solved);
      for (std::size_t cell = 0; cell < room; ++cell) cells[cell].*half = solved.words()[cell];
    }
  };
  const auto send = [&](std::uint32_t /*segment*/, std::uint32_t /*part*/, std::span<Block> cells) {
    ChooseVoles(session, VoleChecks::kChecked, kWordsOfPart, cells, blocks);
    std::ranges::copy(blocks, cells.begin());
  };
  const auto decode = [&](std::uint32_t segment, std::uint32_t part, std::span<Block> macs) {
    keys.AddPart(segment, part, macs, nullptr);
    session.tick();
  };
  InBursts(layout, {encode, send, decode});
}

}  // namespace

SetPrice PriceOfCheckedIntersection(const SetShape& shape) {
  const std::uint64_t voles = CellsOfCheckedIntersection(shape) * kLabelParts * kWordsOfPart;
  const TagListCode code = CodeOfCheckedIntersection(shape);
  // Each side holds its keys' tags and their places in the store.
  const std::uint64_t per_row = sizeof(Block) + 4;
  const std::uint64_t scratch = sizeof(Block) * BlocksOfBurst(LayoutOfCheckedIntersection(shape)) + kSetScratchBytes;
  const std::uint64_t writing = per_row * shape.table_rows + TagListWriter::Memory(code);
  return {.from_querier = 2 * Commitments::kTossBytes + 8 * voles,
          .from_table = 2 * Commitments::kTossBytes + code.bytes(),
          .flights = 6,
          .voles = voles,
          .querier_memory =
              (GroupedKeys::kBytesPerRow + per_row) * shape.keys + TagListReader::Memory(code, shape.keys) + scratch,
          .table_memory = std::max(GroupedKeys::kMostBytesPerRow * shape.table_rows, writing) + scratch};
}

// There are 2^(384 * cells) stores, and fewer than (2^128 * e / k)^k sets of k fingerprints. A store gives the labels
// of all in a set with a chance of about 2^(-384 * k). The bound is a k for which the product is negligible.
std::uint64_t AnswersOfCheckedIntersection(const SetShape& shape) {
  const std::uint64_t cells = CellsOfCheckedIntersection(shape);
  const std::uint64_t bits_per_key = (kLabelParts - 1) * kBlockBits + std::bit_width(cells) - 3;
  return DivideRoundingUp(cells * kLabelParts * kBlockBits + kBlockBits, bits_per_key);
}

SharedRows CheckedIntersectAsQuerier(const SetSession& session, const SetShape& shape, const ClearRows& keys) {
  const BandLayout layout = LayoutOfCheckedIntersection(shape);
  RequireRows(keys, shape.keys);
  SetCoins coins(session);
  const KeyHash hash(coins.Toss());
  GroupedKeys groups(keys, hash, StrongGrouping(session), session.tick);
  KeysInStore located(groups.TakeFingerprints(), hash, layout, session.tick);
  SendStoreOfLabels(session, layout, located);

  const SecretArray<Block> own = std::move(located).Tags(coins.Toss());
  TagListReader tags(CodeOfCheckedIntersection(shape), groups, shape.keys);
  std::array<std::uint32_t, kSetBatch> places{};
  ForEachSetBatch(own.size(), session.tick, [&](std::size_t first, std::size_t count) {
    std::iota(places.begin(), places.end(), first);
    tags.Set(std::span(places).first(count), &own[first]);
  });
  return std::move(tags).Receive(session.peer, session.tick);
}

void CheckedIntersectAsTable(const SetSession& session, const SetShape& shape, const ClearRows& keys,
                             const std::function<void()>& releasing) {
  const BandLayout layout = LayoutOfCheckedIntersection(shape);
  RequireRows(keys, shape.table_rows);
  SetCoins coins(session);
  const KeyHash hash(coins.Toss());
  SecretArray<Block> fingerprints = GroupedKeys(keys, hash, StrongGrouping(session), session.tick).TakeFingerprints();
  KeysInStore located(std::move(fingerprints), hash, layout, session.tick);
  ChosenVoleKeys voles(session, VoleChecks::kChecked, kWordsOfPart);
  const auto receive = [&](std::uint32_t /*segment*/, std::uint32_t /*part*/, std::span<Block> cells) {
    voles.Receive(cells);
  };
  const auto decode = [&](std::uint32_t segment, std::uint32_t part, std::span<Block> cells) {
    located.AddPart(segment, part, cells, &voles);
    session.tick();
  };
  InBursts(layout, {receive, decode});

  const Block salt = coins.Toss();
  releasing();
  const SecretArray<Block> own = std::move(located).Tags(salt);
  TagListWriter tags(CodeOfCheckedIntersection(shape));
  ForEachSetBatch(own.size(), session.tick,
                  [&](std::size_t first, std::size_t count) { tags.Add(std::span(own).subspan(first, count)); });
  std::move(tags).Send(session.peer, session.tick);
}

}  // namespace duet
