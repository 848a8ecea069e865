// Sorting and moving rows in the clear, in a time that does not show the keys or their order.
//
// Each row gets a random label, and all that is kept about it is kept at that label. Every pass visits the labels in an
// order that is uniformly random whatever the rows hold, so rows that were already in order are no kinder to the caches
// or to the branch predictor than any others.
//
// `Array` is an array template. Tests give one that records what is touched.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>

#include "engine/crypto/random_labels.h"
#include "engine/sets/record_sort.h"
#include "engine/sets/row_words.h"
#include "engine/sets/session.h"

namespace duet {

// `bit` is hidden from the compiler, which could otherwise make a branch of it.
inline RowLabel Chosen(RowLabel bit, RowLabel if_set, RowLabel if_clear) {
  asm("" : "+r"(bit));
  return if_clear ^ ((if_set ^ if_clear) & -bit);
}
inline RowLabel Differ(RowLabel a, RowLabel b) { return (std::uint64_t{0} - (a ^ b)) >> 63; }

// Between two passes whose orders are related. Otherwise the second is quicker if it starts where the first ended.
void ReadInOrder(const auto& array, std::size_t size) {
  constexpr std::size_t kFewestInALine = 8;
  for (std::size_t index = 0; index < size; index += kFewestInALine) asm volatile("" : : "r"(array[index]));
}

// An order of rows has these for each place: the label of the row that is there, and of the row that is to be there.
struct RowLabels {
  RowLabel entering;
  RowLabel leaving;
};

template <template <typename> class Array>
void DrawLabels(std::span<RowLabels> order, RowLabel RowLabels::* which, Prg& coins,
                const std::function<void()>& tick) {
  const Array<RowLabel> labels = RandomLabels<Array>(order.size(), coins);
  ForEachSetRow(order.size(), tick, [&](std::size_t row) { order[row].*which = labels[row]; });
}

// A sort key's lowest word has its row's number above its label, which makes all keys distinct and the sort stable.
constexpr std::size_t WordsOfSortKey(std::uint32_t key_bits) { return 1 + WordsOfRow(key_bits); }

// It reads the whole of both.
inline bool IsSortKeyLess(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
  const auto lowest = [](const std::uint64_t* key) { return __uint128_t{key[1]} << 64 | key[0]; };
  std::uint64_t borrow = lowest(a) < lowest(b) ? 1 : 0;
  for (std::size_t word = 2; word < words; ++word) borrow = (__uint128_t{a[word]} - b[word] - borrow) >> 127;
  return borrow != 0;
}

template <std::size_t kWords>
struct ShortSortKey {
  std::array<std::uint64_t, kWords> words;

  bool operator<(const ShortSortKey& other) const { return IsSortKeyLess(words.data(), other.words.data(), kWords); }
};

// A key that is too long to be worth moving.
struct LongSortKey {
  std::span<std::uint64_t> words;

  bool operator<(const LongSortKey& other) const {
    return IsSortKeyLess(words.data(), other.words.data(), words.size());
  }
};

// The sort starts from the order of the labels, so all that it sees is distinct keys in a random order.
void SortByLabel(const ClearRows& keys, auto& sort_keys, std::span<RowLabels> order,
                 const std::function<void()>& tick) {
  SecretArray<std::uint64_t> values(kSetBatch);
  RowWords reader;
  ForEachSetBatch(order.size(), tick, [&](std::size_t first, std::size_t count) {
    for (std::uint64_t row = first; row < first + count; ++row)
      sort_keys[order[row].entering].words[0] = row << 32 | order[row].entering;
    for (std::uint32_t word = 0; word < WordsOfRow(keys.width()); ++word) {
      reader.Read(keys, first, word, std::span(values).first(count));
      for (std::size_t i = 0; i < count; ++i) sort_keys[order[first + i].entering].words[1 + word] = values[i];
    }
  });
  SortRecords(sort_keys, 0, order.size(), tick);
  ForEachSetRow(order.size(), tick, [&](std::size_t place) { order[place].leaving = sort_keys[place].words[0]; });
}

// Given the entering labels, sets the leaving ones to the stable order of the keys.
template <template <typename> class Array>
void OrderByKey(const ClearRows& keys, std::span<RowLabels> order, const std::function<void()>& tick) {
  const auto sort = [&](auto sort_keys) { SortByLabel(keys, sort_keys, order, tick); };
  const std::size_t words = WordsOfSortKey(keys.width());
  if (words == 2) return sort(Array<ShortSortKey<2>>(order.size()));
  if (words == 3) return sort(Array<ShortSortKey<3>>(order.size()));
  if (words == 4) return sort(Array<ShortSortKey<4>>(order.size()));
  SecretArray<std::uint64_t> all(order.size() * words);
  Array<LongSortKey> sort_keys(order.size());
  for (std::size_t label = 0; label < order.size(); ++label) sort_keys[label] = {{&all[label * words], words}};
  sort(std::move(sort_keys));
}

constexpr std::uint64_t BytesOfSortingARow(std::uint32_t key_bits) {
  return sizeof(std::uint64_t) * WordsOfSortKey(key_bits) + (WordsOfSortKey(key_bits) > 4 ? sizeof(LongSortKey) : 0);
}

// The rows in that order, or with `backward`, as they were before it.
template <template <typename> class Array>
SharedRows MovedRows(const ClearRows& rows, std::span<const RowLabels> order, bool backward,
                     const std::function<void()>& tick) {
  const auto from = backward ? &RowLabels::leaving : &RowLabels::entering;
  const auto to = backward ? &RowLabels::entering : &RowLabels::leaving;
  SharedRows moved = Shared(ClearRows::Zeros(rows.width(), order.size()));
  Array<std::uint64_t> by_label(order.size());
  SecretArray<std::uint64_t> values(kSetBatch);
  RowWords words;
  for (std::uint32_t word = 0; word < WordsOfRow(rows.width()); ++word) {
    if (word > 0) ReadInOrder(by_label, order.size());
    ForEachSetBatch(order.size(), tick, [&](std::size_t first, std::size_t count) {
      words.Read(rows, first, word, std::span(values).first(count));
      for (std::size_t i = 0; i < count; ++i) by_label[order[first + i].*from] = values[i];
    });
    ReadInOrder(by_label, order.size());
    ForEachSetBatch(order.size(), tick, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) values[i] = by_label[order[first + i].*to];
      words.Add(*moved, first, word, std::span(values).first(count));
    });
  }
  return moved;
}

}  // namespace duet
