// Finds the swaps with which a permuter gives an order, in a time that does not show the order.
//
// The permuter's outer layers are routed first (Waksman 1968). They leave two sub-networks of half the size, and so on.
// The two rows of a pair must take different halves, both on the way in and on the way out, so the pairs link the rows
// into cycles along which the halves alternate. Walking those would wait for memory at every step, and take a number of
// turns that shows the order. Here each pair on the way in starts as a path, and each pair on the way out joins two
// paths, or closes one. The same steps backward then give the halves.
//
// Each level labels its rows afresh, by the places where they leave. A pair's two labels lie half a sub-network apart,
// and which pair has which is random. So the pairs are joined in a random order, and every other pass visits the labels
// in one. The steps follow from the number of rows, and none branches on a label.
//
// `Array` is an array template. Tests give one that records what is touched.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/ir/network.h"
#include "engine/operators/labelled_rows.h"

namespace duet {

template <template <typename> class Array>
class PermuterRouter {
 public:
  // The most that it holds at once. The labels of two levels take three words a row while they are made.
  static std::uint64_t BytesFor(std::size_t rows) {
    return sizeof(RowLabel) * (2 * MostOf(rows, &Level::size) + MostOf(rows, &Level::size_of_batch) + 3 * rows);
  }

  // All three outlive it. `tick` is called every few milliseconds, and may throw.
  PermuterRouter(std::span<const RowLabels> order, Prg& coins, const std::function<void()>& tick)
      : order_(order), coins_(coins), tick_(tick) {}

  // Sets the bit of `swaps`, which start as zeros, for each pair that must swap.
  void Route(std::uint64_t* swaps) && {
    const std::vector<Layer> layers = RowNetwork{RowNetwork::Kind::kPermuter, order_.size()}.Layers();
    if (layers.empty()) return;
    Array<RowLabel> labels = DrawLabels(Level(order_.size(), 1));
    Enter(labels);
    for (std::size_t outer = 0; outer <= layers.size() / 2; ++outer) {
      const Level level(order_.size(), layers[outer].distance);
      const Level next(order_.size(), 2 * level.networks);
      Array<RowLabel> next_labels = DrawLabels(next);
      const Array<RowLabel> renamed = Renamed(level, labels, next_labels);
      const bool is_middle = outer == layers.size() / 2;
      for (std::size_t first = 0; first < level.networks; first += level.batch) {
        StartPaths(level, first);
        JoinPaths(level);
        ChooseHalves(level, renamed);
        SetSwaps(level, first, layers[outer], swaps, [&](std::size_t lane, std::size_t pair) {
          return is_middle ? HalfOf(level, lane, entering_[(first + lane) * level.stride])
                           : Cross(level, next.stride, first, lane, pair);
        });
        if (first * level.pairs % kPairsPerTick < level.batch * level.pairs) tick_();
        if (is_middle) continue;
        ReadInOrder(ends_, level.size_of_batch());
        SetSwaps(level, first, layers[layers.size() - 1 - outer], swaps,
                 [&](std::size_t lane, std::size_t pair) { return HalfOf(level, lane, labels[2 * pair]); });
      }
      for (std::size_t network = 0; !is_middle && level.pairs % 2 == 1 && network < next.networks; ++network)
        inner_[network * next.stride + level.pairs] = next_labels[level.pairs];
      std::swap(entering_, inner_);
      labels = std::move(next_labels);
    }
  }

 private:
  static constexpr std::size_t kPairsPerTick = 1 << 16;
  static constexpr std::size_t kMostInBatch = 16;
  static constexpr std::size_t kMostPairsInBatch = 1 << 15;

  // The sub-networks between the two layers of one distance: one for the rows with each remainder. Each is filled up to
  // the same even size with rows that leave where they enter. Those are in its last pair, which never swaps on the way
  // out.
  struct Level {
    Level(std::size_t rows, std::size_t distance)
        : networks(distance),
          pairs(DivideRoundingUp(rows, 2 * distance)),
          stride(2 * pairs + (pairs % 64 == 0 ? 16 : 0)),
          batch(std::clamp<std::size_t>(std::bit_floor(kMostPairsInBatch / pairs), 1,
                                        std::min(distance, kMostInBatch))) {}

    std::size_t size() const { return networks * stride; }
    std::size_t size_of_batch() const { return batch * stride; }

    std::size_t networks;
    std::size_t pairs;   // Of each.
    std::size_t stride;  // From one to the next in an array. A power of two would crowd them into one set of a cache.
    std::size_t batch;   // So many take turns, so that no step of a small one waits for the step before.
  };

  static std::size_t MostOf(std::size_t rows, std::size_t (Level::*figure)() const) {
    std::size_t most = 0;
    for (std::size_t distance = 1; distance < rows; distance *= 2)
      most = std::max(most, (Level(rows, distance).*figure)());
    return most;
  }

  static Array<RowLabel> Zeros(std::size_t size) {
    Array<RowLabel> zeros(size);
    std::ranges::fill(zeros, 0);
    return zeros;
  }

  // By the place where a row leaves its sub-network. Pair i of the joining has the labels i and `pairs` + i.
  Array<RowLabel> DrawLabels(const Level& level) {
    const Array<RowLabel> turns = RandomLabels<Array>(level.pairs - 1, coins_);
    Array<RowLabel> labels(2 * level.pairs);
    std::uint64_t flips = 0;
    ForEachSetRow(level.pairs - 1, tick_, [&](std::size_t pair) {
      flips = pair % 64 == 0 ? DrawWord() : flips >> 1;
      labels[2 * pair] = turns[pair] + Chosen(flips & 1, level.pairs, 0);
      labels[2 * pair + 1] = turns[pair] + Chosen(flips & 1, 0, level.pairs);
    });
    labels[2 * level.pairs - 2] = level.pairs - 1;
    labels[2 * level.pairs - 1] = 2 * level.pairs - 1;
    return labels;
  }

  std::uint64_t DrawWord() {
    Block block{};
    coins_.Fill(std::span(&block, 1));
    return block.low;
  }

  void Enter(const Array<RowLabel>& labels) {
    const std::size_t rows = order_.size();
    ForEachSetRow(rows, tick_, [&](std::size_t place) { ends_[order_[place].leaving] = labels[place]; });
    ReadInOrder(ends_, rows);
    ForEachSetRow(rows, tick_, [&](std::size_t row) { entering_[row] = ends_[order_[row].entering]; });
    if (rows % 2 == 1) entering_[rows] = labels[rows];
  }

  // For each pair of the joining: the label that both its rows have at the next level, each in its own half.
  Array<RowLabel> Renamed(const Level& level, const Array<RowLabel>& labels, const Array<RowLabel>& next_labels) const {
    Array<RowLabel> renamed(level.pairs);
    ForEachSetRow(level.pairs, tick_, [&](std::size_t pair) {
      renamed[(labels[2 * pair] + labels[2 * pair + 1] - level.pairs) / 2] = next_labels[pair];
    });
    return renamed;
  }

  void StartPaths(const Level level, std::size_t first) {
    ReadInOrder(ends_, level.size_of_batch());
    for (std::size_t lane = 0; lane < level.batch; ++lane) {
      const std::size_t from = (first + lane) * level.stride;
      const std::size_t at = lane * level.stride;
      ForEachSetRow(level.pairs, tick_, [&](std::size_t pair) {
        const RowLabel low = entering_[from + 2 * pair];
        const RowLabel high = entering_[from + 2 * pair + 1];
        ends_[at + low] = high;
        ends_[at + high] = low;
      });
    }
  }

  // A join tells the two far ends of each other. A pair that closes a cycle has nothing to tell, so it adds zero to
  // the labels of a later pair, which are as likely to be in a cache as far ends are. That pair need not be secret.
  void JoinPaths(const Level level) {
    std::uint64_t scattered = state_;
    ForEachSetRow(level.pairs - 1, tick_, [&](std::size_t pair) {
      const RowLabel low = pair;
      const RowLabel high = level.pairs + pair;
      scattered = scattered * 6364136223846793005U + 1;
      const RowLabel later = pair + 1 + ((scattered >> 32) * (level.pairs - 1 - pair) >> 32);
      const RowLabel later_of_low = later + Chosen(scattered >> 31 & 1, level.pairs, 0);
      const RowLabel later_of_high = 2 * later + level.pairs - later_of_low;
      for (std::size_t at = 0; at < level.size_of_batch(); at += level.stride) {
        const RowLabel far_of_low = ends_[at + low];
        const RowLabel far_of_high = ends_[at + high];
        const RowLabel joins = Differ(far_of_low, high);
        const RowLabel told = Chosen(joins, far_of_low, later_of_low);
        ends_[at + told] ^= low ^ far_of_high;
        ends_[at + Chosen(joins, far_of_high, later_of_high)] ^= high ^ far_of_low;
        ends_[at + low] = told;
      }
    });
    state_ = scattered;
  }

  // The two ends of a path take different halves. A pair that closed a cycle may take either.
  void ChooseHalves(const Level level, const Array<RowLabel>& renamed) {
    const auto decide = [&](std::size_t pair, const auto& half_of_high) {
      const RowLabel label = 2 * renamed[pair];
      for (std::size_t at = 0; at < level.size_of_batch(); at += level.stride) {
        const RowLabel high = label + half_of_high(at);
        ends_[at + pair] = high ^ 1;
        ends_[at + level.pairs + pair] = high;
      }
    };
    decide(level.pairs - 1, [](std::size_t /*at*/) { return 1; });
    ForEachSetRow(level.pairs - 1, tick_, [&](std::size_t done) {
      const std::size_t pair = level.pairs - 2 - done;
      decide(pair, [&](std::size_t at) { return ends_[at + ends_[at + pair]] & 1; });
    });
  }

  RowLabel HalfOf(const Level& level, std::size_t lane, RowLabel label) const {
    return ends_[lane * level.stride + label] & 1;
  }

  // Takes a pair's rows into their halves, and returns whether they swap.
  RowLabel Cross(const Level& level, std::size_t next_stride, std::size_t first, std::size_t lane, std::size_t pair) {
    const std::size_t network = first + lane;
    const RowLabel low = ends_[lane * level.stride + entering_[network * level.stride + 2 * pair]];
    const RowLabel high = ends_[lane * level.stride + entering_[network * level.stride + 2 * pair + 1]];
    const RowLabel lower_half = Chosen(low & 1, high, low);
    inner_[network * next_stride + pair] = lower_half / 2;
    inner_[(level.networks + network) * next_stride + pair] = (lower_half ^ low ^ high) / 2;
    return low & 1;
  }

  // A layer has the sub-networks' first pairs side by side, and then their second ones.
  void SetSwaps(const Level level, std::size_t first, const Layer& layer, std::uint64_t* swaps, const auto& swaps_at) {
    const std::uint64_t last_word = (layer.before + layer.pairs - 1) / 64;
    ForEachSetRow(level.pairs, tick_, [&](std::size_t pair) {
      std::uint64_t bits = 0;
      for (std::size_t lane = level.batch; lane-- > 0;) bits = 2 * bits + swaps_at(lane, pair);
      const std::uint64_t at = layer.before + pair * level.networks + first;
      if (at / 64 <= last_word) swaps[at / 64] |= bits << at % 64;
      if (at % 64 + level.batch > 64 && at / 64 < last_word) swaps[at / 64 + 1] |= bits >> (64 - at % 64);
    });
  }

  const std::span<const RowLabels> order_;
  Prg& coins_;
  const std::function<void()>& tick_;
  std::uint64_t state_ = DrawWord();
  // The labels by sub-network and by row, as they enter this level, and the next.
  Array<RowLabel> entering_ = Array<RowLabel>(MostOf(order_.size(), &Level::size));
  Array<RowLabel> inner_ = Array<RowLabel>(entering_.size());
  // By sub-network of a batch and by label: first the other end of its path, and then its next label, with its half as
  // the lowest bit.
  Array<RowLabel> ends_ = Zeros(MostOf(order_.size(), &Level::size_of_batch));
};

}  // namespace duet
