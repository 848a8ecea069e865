#include "engine/ir/network.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/base/bytes.h"

namespace duet {
namespace {

class LayerList {
 public:
  // The network is laid out as if `padding` rows came before the array's.
  explicit LayerList(std::uint64_t rows, std::uint64_t padding = 0) : first_(padding), end_(padding + rows) {}

  // Of the strided range that starts at `origin`, the pairs whose rows are both in the array.
  void Add(std::uint64_t origin, std::uint64_t length, std::uint64_t period, std::uint64_t distance) {
    const auto pairs_below = [&](std::uint64_t row) {
      const std::uint64_t span = std::max(row, origin) - origin;
      return span / period * length + std::min(span % period, length);
    };
    const std::uint64_t skipped = pairs_below(first_);
    const std::uint64_t all = pairs_below(std::max(end_, distance) - distance);
    if (all <= skipped) return;
    const StridedRange stride{length, period};
    layers_.push_back({.first = origin + stride.Offset(skipped) - first_,
                       .stride = stride.After(skipped),
                       .pairs = all - skipped,
                       .distance = distance});
  }

  // Later layers leave out the rows from this one on.
  void EndAt(std::uint64_t row) { end_ = row; }

  std::vector<Layer> Finish() && { return std::move(layers_); }

 private:
  std::uint64_t first_;
  std::uint64_t end_;
  std::vector<Layer> layers_;
};

// The greatest power of two below the rows, or 0.
std::uint64_t LongestDistance(std::uint64_t rows) { return std::bit_ceil(rows) / 2; }

std::vector<Layer> SorterLayers(std::uint64_t rows) {
  LayerList layers(rows);
  for (std::uint64_t p = LongestDistance(rows); p > 0; p /= 2) {
    layers.Add(0, p, 2 * p, p);
    for (std::uint64_t q = LongestDistance(rows); q > p; q /= 2) layers.Add(p, p, 2 * p, q - p);
  }
  return std::move(layers).Finish();
}

// The two runs meet in the middle of a network for a power of two. Rows before them would be least and rows after them
// greatest, so those never move. The rows that are equal modulo a distance need its layer only if both runs have some.
std::vector<Layer> MergerLayers(std::uint64_t first, std::uint64_t second) {
  const std::uint64_t half = std::bit_ceil(std::max(first, second));
  LayerList layers(first + second, half - first);
  for (std::uint64_t distance = half; distance > 0; distance /= 2) {
    const std::uint64_t from = distance - std::min(distance, first);
    const std::uint64_t to = std::min(distance, second);
    if (from < to) layers.Add(distance % half + from, to - from, 2 * distance, distance);
  }
  return std::move(layers).Finish();
}

std::vector<Layer> PermuterLayers(std::uint64_t rows) {
  LayerList layers(rows);
  for (std::uint64_t d = 1; d < LongestDistance(rows); d *= 2) layers.Add(0, d, 2 * d, d);
  for (std::uint64_t d = LongestDistance(rows); d > 0; d /= 2) layers.Add(0, d, 2 * d, d);
  return std::move(layers).Finish();
}

std::vector<Layer> ScannerLayers(std::uint64_t rows, std::uint64_t lanes) {
  LayerList layers(rows);
  for (std::uint64_t d = lanes; d < rows; d *= 2) layers.Add(d - lanes, lanes, 2 * d, d);
  for (std::uint64_t d = lanes * LongestDistance(DivideRoundingUp(rows, lanes)); d >= lanes; d /= 2)
    layers.Add(2 * d - lanes, lanes, 2 * d, d);
  return std::move(layers).Finish();
}

// A row never leaves its block of twice the distance, so the blocks past `split` are empty. Once a block has room for
// all the lanes, only its first places matter.
std::vector<Layer> ButterflyLayers(std::uint64_t rows, std::uint64_t split, std::uint64_t lanes) {
  LayerList layers(rows);
  for (std::uint64_t d = 1; d < rows; d *= 2) {
    layers.EndAt(std::min(rows, DivideRoundingUp(split, 2 * d) * 2 * d));
    layers.Add(0, std::min(d, lanes), 2 * d, d);
  }
  return std::move(layers).Finish();
}

std::vector<Layer> AllLayersOf(const RowNetwork& network) {
  switch (network.kind) {
    case RowNetwork::Kind::kSorter:
      return SorterLayers(network.rows);
    case RowNetwork::Kind::kMerger:
      return MergerLayers(network.split, network.rows - network.split);
    case RowNetwork::Kind::kPermuter:
      return PermuterLayers(network.rows);
    case RowNetwork::Kind::kScanner:
      return ScannerLayers(network.rows, network.lanes);
    case RowNetwork::Kind::kButterfly:
      break;
  }
  return ButterflyLayers(network.rows, network.split, network.lanes);
}

}  // namespace

std::vector<Layer> RowNetwork::Layers() const {
  std::vector<Layer> layers = AllLayersOf(*this);
  layers.erase(layers.begin(), layers.begin() + std::min<std::ptrdiff_t>(first_layer, std::ssize(layers)));
  layers.resize(std::min<std::size_t>(most_layers, layers.size()));
  for (std::uint64_t before = 0; Layer & layer : layers) layer.before = std::exchange(before, before + layer.pairs);
  if (backward) std::ranges::reverse(layers);
  return layers;
}

RowNetwork RowNetwork::Part(std::uint32_t first, std::uint32_t count) const {
  RowNetwork part = *this;
  part.first_layer = first;
  part.most_layers = count;
  return part;
}

std::uint64_t RowNetwork::Pairs() const {
  std::uint64_t pairs = 0;
  for (const Layer& layer : Layers()) pairs += layer.pairs;
  return pairs;
}

}  // namespace duet
