// Sorting and routing in the clear, in a time that does not show the keys or their order.
//
// Each row gets a random label, and all that is kept about it is kept at that label. Every pass visits the labels in an
// order that is uniformly random whatever the rows hold, so rows that were already in order are no kinder to the caches
// or to the branch predictor than any others.
//
// `Array` is a vector template. Tests give one that records what is touched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "engine/crypto/random.h"
#include "engine/program/column.h"
#include "engine/program/network.h"

namespace duet {

using RowLabel = std::uint32_t;

// The numbers below `count`, in a secret order. Each draw takes 128 bits, so no order is measurably likelier.
template <template <typename> class Array>
Array<RowLabel> RandomLabels(std::size_t count, Prg& coins) {
  Array<RowLabel> labels(count);
  SecretVector<Block> draws(std::min<std::size_t>(count, 1024));
  for (RowLabel label = 0; label < count; ++label) {
    if (label % draws.size() == 0) coins.Fill(draws);
    const Block& draw = draws[label % draws.size()];
    const __uint128_t places = label + 1;
    const auto place = static_cast<RowLabel>((draw.high * places + (draw.low * places >> 64)) >> 64);
    labels[label] = labels[place];
    labels[place] = label;
  }
  return labels;
}

// Of a key with its row's number below it, which makes all keys distinct and the sort stable.
constexpr std::size_t WordsOfSortKey(std::size_t key_bytes) {
  return DivideRoundingUp(sizeof(std::uint32_t) + key_bytes, sizeof(std::uint64_t));
}

// The rows' labels, in stable order of their keys. The sort starts from the order of the labels, so all that it sees is
// distinct keys in a random order, and a comparison reads the whole of both.
template <template <typename> class Array>
Array<RowLabel> LabelsByKey(const Column& keys, const Array<RowLabel>& labels) {
  const std::size_t stride = keys.stride();
  const std::size_t words = WordsOfSortKey(stride);
  Array<std::uint64_t> sort_keys(labels.size() * words);
  Array<RowLabel> sorted(labels.size());
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    const MutableBytes key = AsMutableBytes(std::span(&sort_keys[labels[row] * words], words));
    std::memcpy(key.data(), &row, sizeof(row));
    std::memcpy(&key[sizeof(row)], &keys.bytes()[row * stride], stride);
    sorted[row] = row;
  }
  std::ranges::sort(sorted, [&](RowLabel a, RowLabel b) {
    std::uint64_t borrow = 0;
    for (std::size_t word = 0; word < words; ++word)
      borrow = (__uint128_t{sort_keys[a * words + word]} - sort_keys[b * words + word] - borrow) >> 127;
    return borrow != 0;
  });
  return sorted;
}

// Finds a permuter's swaps by the looping algorithm (Waksman 1968), from the outer layers inward. The number of its
// steps follows from the number of rows, and none of them branches on a label.
template <template <typename> class Array>
class PermuterRouter {
 public:
  static constexpr std::uint64_t kBytesPerRow = 7 * sizeof(RowLabel);

  // The labels by row, as they enter the network and as they are to leave it.
  PermuterRouter(Array<RowLabel> entering, Array<RowLabel> leaving, Prg& coins)
      : rows_(static_cast<RowLabel>(entering.size())),
        in_{std::move(entering), Array<RowLabel>(rows_ + 1)},
        out_{std::move(leaving), Array<RowLabel>(rows_ + 1)},
        candidates_(RandomLabels<Array>(rows_, coins)),
        starts_(rows_ + rows_ / 2 + 2),
        halves_(rows_ + 1) {
    in_.mates[nobody()] = out_.mates[nobody()] = nobody();
  }

  // Sets the bit of `swaps`, which start as zeros, for each pair that must swap. `tick` is called between layers, and
  // may throw.
  void Route(std::uint64_t* swaps, const std::function<void()>& tick) && {
    const std::vector<Layer> layers = RowNetwork{RowNetwork::Kind::kPermuter, rows_}.Layers();
    for (std::size_t outer = 0; outer < layers.size() / 2; ++outer) {
      FindMates(in_, layers[outer].distance);
      FindMates(out_, layers[outer].distance);
      ChooseHalves(layers[outer]);
      Cross(in_, layers[outer], swaps);
      Cross(out_, layers[layers.size() - 1 - outer], swaps);
      tick();
    }
    if (layers.empty()) return;
    SetSwaps(layers[layers.size() / 2], swaps, [&](RowLabel row) { return in_.labels[row] != out_.labels[row]; });
  }

 private:
  // The way into the layers that are still to be routed, or the way out of them.
  struct End {
    Array<RowLabel> labels;  // By row.
    Array<RowLabel> mates;   // By label: the other of its pair in the outermost of those layers.
  };

  // A label's half of the inner network is 0 for the lower, 1 for the higher, or this.
  static constexpr std::uint8_t kUndecided = 2;

  // The mate of a row that has no pair.
  RowLabel nobody() const { return rows_; }

  // Hidden from the compiler, which could otherwise make a branch of it.
  static RowLabel Chosen(RowLabel bit, RowLabel if_set, RowLabel if_clear) {
    asm("" : "+r"(bit));
    return if_clear ^ ((if_set ^ if_clear) & -bit);
  }

  static void SetSwaps(const Layer& layer, std::uint64_t* swaps, const auto& swaps_at) {
    for (std::uint64_t pair = 0; pair < layer.pairs; ++pair) {
      const std::uint64_t at = layer.before + pair;
      swaps[at / 64] |= std::uint64_t{swaps_at(pair + (pair & ~(layer.distance - 1)))} << (at % 64);
    }
  }

  void FindMates(End& end, RowLabel distance) {
    for (RowLabel row = 0; row < rows_; ++row)
      end.mates[end.labels[row]] = (row ^ distance) < rows_ ? end.labels[row ^ distance] : nobody();
  }

  // A row without a pair must take the lower half, so walks start from those first. Returns how many there are in all.
  std::size_t ListStarts(RowLabel distance) {
    std::size_t count = 0;
    for (RowLabel row = rows_ - distance; row < rows_; ++row) {
      if ((row ^ distance) >= rows_) starts_[count++] = in_.labels[row];
    }
    for (RowLabel index = 0; index < rows_; ++index) starts_[count++] = candidates_[index];
    starts_[count] = nobody();
    return count;
  }

  // Mates take different halves, both on the way in and on the way out. A walk follows mates until it is back at its
  // start, or at nobody. How long the walks are depends on the order, so one loop makes them all: each step either
  // decides two mates or tries the next start, and does the same work on nobody in place of the other.
  void ChooseHalves(const Layer& layer) {
    std::ranges::fill(halves_, kUndecided);
    const std::size_t steps = ListStarts(layer.distance) + rows_ - layer.pairs;
    std::size_t tried = 0;
    RowLabel start = nobody();
    RowLabel label = nobody();
    for (std::size_t step = 0; step < steps; ++step) {
      const RowLabel is_between_walks = label == nobody() ? 1 : 0;
      const RowLabel candidate = Chosen(is_between_walks, starts_[tried], nobody());
      const RowLabel rival = out_.mates[label];
      const RowLabel next = in_.mates[rival];
      const RowLabel may_start = halves_[candidate] / kUndecided;
      // A walk's start has just been read, so another place is fetched for it. Short walks would otherwise miss less.
      __builtin_prefetch(&halves_[Chosen(label == start ? 1 : 0, rows_ - label, label)], 1);
      halves_[label] = 0;
      halves_[rival] = 1;
      tried += is_between_walks;
      label = Chosen(is_between_walks, Chosen(may_start, candidate, nobody()),
                     Chosen(next == start ? 1 : 0, nobody(), next));
      start = Chosen(is_between_walks, candidate, start);
    }
  }

  // Moves the labels through the layer.
  void Cross(End& end, const Layer& layer, std::uint64_t* swaps) {
    SetSwaps(layer, swaps, [&](RowLabel row) {
      const RowLabel low = end.labels[row];
      const RowLabel high = end.labels[row + layer.distance];
      const std::uint8_t half = halves_[low];
      end.labels[row] = Chosen(half, high, low);
      end.labels[row + layer.distance] = Chosen(half, low, high);
      return half;
    });
  }

  const RowLabel rows_;
  End in_;
  End out_;
  const Array<RowLabel> candidates_;  // Every label, in an order of their own.
  Array<RowLabel> starts_;
  Array<std::uint8_t> halves_;
};

}  // namespace duet
