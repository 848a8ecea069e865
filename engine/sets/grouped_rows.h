// Makes a party's keys distinct and as many as its rows, in a time that does not show how many repeat or their order.
//
// The rows are sorted by fingerprint, which gives each a *place*. The first place of each group keeps its fingerprint,
// and each of the others gets a random one, which matches nothing. Every row also has a random label. A value goes
// between a row and its place only by way of its label, so each pass is either in order or in a uniformly random order.
//
// `Array` is an array template. Tests give one that records what is touched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "engine/sets/key_groups.h"
#include "engine/sets/key_hash.h"
#include "engine/sets/record_sort.h"

namespace duet {

struct GroupingOptions {
  bool shuffles_groups = false;  // Otherwise a group's rows stay in their order.
  decltype(&KeyHash::Fingerprints) fingerprints = &KeyHash::Fingerprints;
  Threads threads;
};

template <template <typename> class Array>
class GroupedRows {
 public:
  // While it is made; and from then on, beside the fingerprints.
  static constexpr std::uint64_t kMostBytesPerRow = 53;
  static constexpr std::uint64_t kBytesPerRow = 9;

  // `tick` must outlive it.
  GroupedRows(const ClearRows& keys, const KeyHash& hash, const GroupingOptions& options,
              const std::function<void()>& tick)
      : tick_(tick), rows_(keys.rows()) {
    Array<SortRecord> records = Records(keys, hash, options);
    SortRecordsOn(options.threads, records, rows_, tick_);
    Unpack(records);
  }

  // By place.
  Array<Block> TakeFingerprints() { return std::move(fingerprints_); }
  RowLabel LabelAt(std::size_t place) const { return labels_by_place_[place]; }
  RowLabel LabelOfRow(std::size_t row) const { return labels_by_row_[row]; }
  // 1 at the first place of a group.
  std::uint8_t BeginsAt(std::size_t place) const { return begins_[place]; }

  // One word of each row.
  Array<std::uint64_t> ByPlace(const ClearRows& rows, std::uint32_t word) const {
    Array<std::uint64_t> by_label(rows_);
    SecretArray<std::uint64_t> values(kSetBatch);
    RowWords reader;
    ForEachSetBatch(rows_, tick_, [&](std::size_t first, std::size_t count) {
      reader.Read(rows, first, word, std::span(values).first(count));
      for (std::size_t i = 0; i < count; ++i) by_label[labels_by_row_[first + i]] = values[i];
    });
    return ByPlace(by_label);
  }

  template <typename T>
  Array<T> ByPlace(const Array<T>& by_label) const {
    Array<T> by_place(rows_);
    ForEach([&](std::size_t place) { by_place[place] = by_label[labels_by_place_[place]]; });
    return by_place;
  }

  // Gives every row of a group what its first place has, as one word of rows that were made of zeros.
  template <typename T>
  void CopyToRows(const Array<T>& by_place, ClearRows& rows, std::uint32_t word) const {
    Array<T> by_label(rows_);
    std::uint64_t value = 0;
    ForEach([&](std::size_t place) {
      value ^= Times(begins_[place], value ^ by_place[place]);
      by_label[labels_by_place_[place]] = value;
    });
    SecretArray<std::uint64_t> values(kSetBatch);
    RowWords writer;
    ForEachSetBatch(rows_, tick_, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) values[i] = by_label[labels_by_row_[first + i]];
      writer.Add(rows, first, word, std::span(values).first(count));
    });
  }

  // The rows, bin after bin. `places` has the place in each bin, or the number of rows for an empty one.
  RowsInGroups InBins(const Array<std::uint32_t>& places) const {
    // First how many rows each place stands for, and then where they begin.
    Array<std::uint32_t> figures(rows_ + 1);
    figures[rows_] = 0;
    std::uint32_t later = 0;
    ForEachBackward([&](std::size_t place) {
      figures[place] = Times(begins_[place], later + 1);
      later = Times(1 - begins_[place], later + 1);
    });
    RowsInGroups groups{Shared(ClearRows::Zeros(32, rows_)), Shared(ClearRows::Zeros(32, places.size()))};
    auto* const ends = reinterpret_cast<std::uint32_t*>(groups.ends->LanesAt(0));
    std::uint32_t total = 0;
    ForEachSetRow(places.size(), tick_, [&](std::size_t bin) {
      total += std::exchange(figures[places[bin]], Times(places[bin] < rows_ ? 1 : 0, total));
      ends[bin] = total;
    });

    Array<std::uint32_t> targets(rows_);  // By label.
    std::uint32_t target = 0;
    ForEach([&](std::size_t place) {
      target ^= Times(begins_[place], target ^ figures[place]);
      targets[labels_by_place_[place]] = target++;
    });
    ForEach([&](std::size_t row) { figures[labels_by_row_[row]] = row; });
    Array<std::uint32_t> order(rows_);
    ForEach([&](std::size_t label) { order[targets[label]] = figures[label]; });
    groups.order->Write({.first = 0, .step = 1, .count = rows_}, AsBytes(order).data());
    return groups;
  }

 private:
  void ForEach(const auto& work) const { ForEachSetRow(rows_, tick_, work); }
  void ForEachBackward(const auto& work) const {
    ForEach([&](std::size_t done) { work(rows_ - 1 - done); });
  }

  // By label. What orders equal keys is independent of the labels, so the sort starts from a uniformly random order.
  Array<SortRecord> Records(const ClearRows& keys, const KeyHash& hash, const GroupingOptions& options) {
    const Array<RowLabel> ties = RandomLabels<Array>(options.shuffles_groups ? rows_ : 0, coins_);
    Array<SortRecord> records(rows_);
    ForEachSetBatchOn(options.threads, rows_, tick_, [&] {
      return [&, batch = SecretArray<Block>(kSetBatch)](std::size_t first, std::size_t count) mutable {
        for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(records.data() + labels_by_row_[first + i]);
        (hash.*options.fingerprints)(keys, first, std::span(batch).first(count));
        for (std::uint32_t row = first; row < first + count; ++row) {
          const RowLabel label = labels_by_row_[row];
          records[label] = {.low = batch[row - first].low,
                            .high = batch[row - first].high,
                            .tie = options.shuffles_groups ? ties[row] : row,
                            .label = label};
        }
      };
    });
    return records;
  }

  void Unpack(const Array<SortRecord>& records) {
    SecretArray<Block> padding(kSetBatch);
    Block before{};
    ForEachSetBatch(rows_, tick_, [&](std::size_t first, std::size_t count) {
      coins_.Fill(std::span(padding).first(count));
      for (std::size_t place = first; place < first + count; ++place) {
        const SortRecord& record = records[place];
        const std::uint64_t difference = (record.low ^ before.low) | (record.high ^ before.high) | (place == 0 ? 1 : 0);
        const std::uint64_t begins = (difference | (0 - difference)) >> 63;
        before = {record.low, record.high};
        fingerprints_[place] = padding[place - first] ^ Times(begins, padding[place - first] ^ before);
        labels_by_place_[place] = record.label;
        begins_[place] = begins;
      }
    });
  }

  const std::function<void()>& tick_;
  const std::size_t rows_;
  Prg coins_{Random<Block>()};
  const Array<RowLabel> labels_by_row_ = RandomLabels<Array>(rows_, coins_);
  Array<RowLabel> labels_by_place_ = Array<RowLabel>(rows_);
  Array<std::uint8_t> begins_ = Array<std::uint8_t>(rows_);  // By place: 1 at the first of a group.
  Array<Block> fingerprints_ = Array<Block>(rows_);
};

using GroupedKeys = GroupedRows<SecretArray>;

}  // namespace duet
