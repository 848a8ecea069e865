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

#include "engine/crypto/random_labels.h"
#include "engine/ir/network.h"
#include "engine/values/column.h"

namespace duet {

// `bit` is hidden from the compiler, which could otherwise make a branch of it.
inline RowLabel Chosen(RowLabel bit, RowLabel if_set, RowLabel if_clear) {
  asm("" : "+r"(bit));
  return if_clear ^ ((if_set ^ if_clear) & -bit);
}
inline RowLabel Differ(RowLabel a, RowLabel b) { return (std::uint64_t{0} - (a ^ b)) >> 63; }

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
  static constexpr std::uint64_t kBytesPerRow = 6 * sizeof(RowLabel);

  // The labels by row, as they enter the network and as they are to leave it.
  PermuterRouter(Array<RowLabel> entering, Array<RowLabel> leaving, Prg& coins)
      : rows_(static_cast<RowLabel>(entering.size())),
        in_{std::move(entering), Array<RowLabel>(rows_ + 1)},
        out_{std::move(leaving), Array<RowLabel>(rows_ + 1)},
        pairs_in_turn_(RandomLabels<Array>(rows_ / 2, coins)),
        starts_(rows_ + 2 * kMostWalkers),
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

  struct Walker {
    RowLabel first = 0;  // The place of its starts in `starts_`.
    RowLabel starts = 0;
    RowLabel tried = 0;
    RowLabel start = 0;  // Of the walk that it is on.
    RowLabel label = 0;
  };

  // They take turns, so that their waits for memory overlap.
  static constexpr RowLabel kMostWalkers = 16;
  // A label's half of the inner network is 0 for the lower, 1 for the higher, or this.
  static constexpr std::uint8_t kUndecided = 2;

  // The mate of a row that has no pair.
  RowLabel nobody() const { return rows_; }

  static RowLabel LowerRowOf(const Layer& layer, std::uint64_t pair) { return pair + (pair & ~(layer.distance - 1)); }

  static void SetSwaps(const Layer& layer, std::uint64_t* swaps, const auto& swaps_at) {
    for (std::uint64_t pair = 0; pair < layer.pairs; ++pair) {
      const std::uint64_t at = layer.before + pair;
      swaps[at / 64] |= std::uint64_t{swaps_at(LowerRowOf(layer, pair))} << (at % 64);
    }
  }

  void FindMates(End& end, RowLabel distance) {
    for (RowLabel row = 0; row < rows_; ++row)
      end.mates[end.labels[row]] = (row ^ distance) < rows_ ? end.labels[row ^ distance] : nobody();
  }

  // Rows that differ modulo the distance never meet, so each walker has its own. Its starts are one row of each pair,
  // and before those each row without a pair, which must take the lower half.
  SecretVector<Walker> ListStarts(const Layer& layer) {
    const auto distance = static_cast<RowLabel>(layer.distance);
    const RowLabel count = std::min(distance, kMostWalkers);
    SecretVector<Walker> walkers(count);
    for (RowLabel i = 0; i < count; ++i) walkers[i].first = i * ((rows_ + distance) / 2 / count + 2);
    const auto add = [&](RowLabel row) {
      Walker& walker = walkers[row & (count - 1)];
      starts_[walker.first + walker.starts++] = in_.labels[row];
    };
    for (RowLabel row = rows_ - distance; row < rows_; ++row) {
      if ((row ^ distance) >= rows_) add(row);
    }
    for (std::size_t index = 0; index < pairs_in_turn_.size(); ++index) {
      if (pairs_in_turn_[index] < layer.pairs) add(LowerRowOf(layer, pairs_in_turn_[index]));
    }
    for (Walker& walker : walkers) walker.label = walker.start = starts_[walker.first];
    return walkers;
  }

  // Mates take different halves, both on the way in and on the way out. A walk follows mates until it is back at its
  // start, or at nobody. How long the walks are depends on the order, so the walkers take as many steps as any order
  // could need: for each start, one that decides two mates, and one that finds them decided.
  void ChooseHalves(const Layer& layer) {
    std::ranges::fill(halves_, kUndecided);
    SecretVector<Walker> walkers = ListStarts(layer);
    const RowLabel most = std::ranges::max(walkers, {}, &Walker::starts).starts;
    for (RowLabel step = 0; step < 2 * most; ++step) {
      for (Walker& walker : walkers) {
        if (step < 2 * walker.starts) Advance(walker);
      }
    }
  }

  // Mates that are decided already get the same halves again, so that both kinds of step do the same work.
  void Advance(Walker& walker) {
    const RowLabel rival = out_.mates[walker.label];
    const RowLabel next = in_.mates[rival];
    const std::uint8_t half = halves_[walker.label];
    halves_[walker.label] = half % kUndecided;
    halves_[rival] = 1 - half % kUndecided;
    const RowLabel goes_on = half / kUndecided & Differ(next, walker.start) & Differ(next, nobody());
    walker.tried += 1 - goes_on;
    walker.tried = Chosen(Differ(walker.tried, walker.starts), walker.tried, 0);
    walker.start = starts_[walker.first + walker.tried];
    walker.label = Chosen(goes_on, next, walker.start);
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
  const Array<RowLabel> pairs_in_turn_;  // Every pair that a layer can have, in a random order.
  Array<RowLabel> starts_;
  Array<std::uint8_t> halves_;
};

}  // namespace duet
