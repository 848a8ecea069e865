// Combines a party's own rows that have equal keys, in a time that shows neither the keys nor the values.
//
// sets/grouped_rows.h says why the grouping shows nothing. After it, each pass visits every row once, at its random
// label, and no step branches on a value.
#pragma once

#include <algorithm>
#include <functional>

#include "engine/ir/combiner.h"
#include "engine/operators/labelled_rows.h"
#include "engine/sets/grouped_rows.h"

namespace duet {

// A row's words are fetched so many rows before they are needed.
inline constexpr std::size_t kRowsFetchedAhead = 24;

// Calls `visit(index, its words)` for each index in order, or in reverse, where `label_of` tells the words' place.
void ForEachLabelled(std::size_t rows, bool backward, auto& by_label, auto words, const std::function<void()>& tick,
                     const auto& label_of, const auto& visit) {
  const auto index_at = [&](std::size_t done) { return backward ? rows - 1 - done : done; };
  ForEachSetRow(rows, tick, [&](std::size_t done) {
    const std::uint64_t* const later =
        by_label.data() + label_of(index_at(std::min(done + kRowsFetchedAhead, rows - 1))) * words;
    __builtin_prefetch(later, 1);
    if (words > 2) __builtin_prefetch(later + words - 1, 1);
    visit(index_at(done), &by_label[label_of(index_at(done)) * words]);
  });
}

// Each row becomes the combination of its group. That runs down the places, and is then carried back up.
template <template <typename> class Array>
SharedRows CombinedInGroups(const GroupedRows<Array>& groups, const ClearRows& column, const Combiner& combiner,
                            const std::function<void()>& tick) {
  const std::size_t rows = column.rows();
  SharedRows combined = Shared(ClearRows::Zeros(column.width(), rows));
  Array<std::uint64_t> by_label(rows * WordsOfWidth(column.width()));
  const auto of_row = [&](std::size_t row) -> std::size_t { return groups.LabelOfRow(row); };
  const auto of_place = [&](std::size_t place) -> std::size_t { return groups.LabelAt(place); };
  WithWordsOfRow(column.width(), [&](auto words) {
    WideRows lanes;
    SecretVector<std::uint64_t> batch(WideRows::kBatch * words, 0);
    const auto copy = [&](const std::uint64_t* from, std::uint64_t* to) {
      for (std::size_t word = 0; word < words; ++word) to[word] = from[word];
    };
    ForEachLabelled(rows, false, by_label, words, tick, of_row, [&](std::size_t row, std::uint64_t* value) {
      if (row % WideRows::kBatch == 0) lanes.Read(column, row, std::min(WideRows::kBatch, rows - row), batch.data());
      copy(&batch[row % WideRows::kBatch * words], value);
    });
    ReadInOrder(by_label, by_label.size());
    const std::uint64_t* before = batch.data();
    ForEachLabelled(rows, false, by_label, words, tick, of_place, [&](std::size_t place, std::uint64_t* value) {
      combiner.Step(words, ~MaskOfFlag(groups.BeginsAt(place)), before, value);
      before = value;
    });
    const Combiner carrier(Combination::kFirst, Unsigned(column.width()));
    std::uint64_t goes_on = 0;
    ForEachLabelled(rows, true, by_label, words, tick, of_place, [&](std::size_t place, std::uint64_t* value) {
      carrier.Step(words, goes_on, before, value);
      goes_on = ~MaskOfFlag(groups.BeginsAt(place));
      before = value;
    });
    ReadInOrder(by_label, by_label.size());
    ForEachLabelled(rows, false, by_label, words, tick, of_row, [&](std::size_t row, const std::uint64_t* value) {
      const std::size_t place = row % WideRows::kBatch;
      copy(value, &batch[place * words]);
      if (place + 1 == WideRows::kBatch || row + 1 == rows)
        lanes.Write(*combined, row - place, place + 1, batch.data());
    });
  });
  return combined;
}

}  // namespace duet
