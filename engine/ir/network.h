// Networks that work on an array in place, in layers of pairs of rows. Which rows pair up depends only on the length,
// which may be any number.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/values/row_run.h"

namespace duet {

// The lower rows of its pairs lie in a strided range from `first` on, and each higher row is `distance` further.
struct Layer {
  std::uint64_t first;
  StridedRange stride;
  std::uint64_t pairs;
  std::uint64_t distance;
  std::uint64_t before;  // The pairs of the layers that come earlier when the network runs forward.
};

struct RowNetwork {
  static constexpr std::uint32_t kAllLayers = ~std::uint32_t{0};

  enum class Kind : std::uint8_t {
    kSorter,    // Batcher's merge exchange (Knuth, TAOCP 5.2.2, Algorithm M): about n (log n)^2 / 4 pairs.
    kMerger,    // Batcher's odd-even merge of the rows before `split` with the others: n / 2 for each bit of the fewer.
    kPermuter,  // Beneš's, with an odd row passed straight on: n log n pairs, whose swaps can give any order.
    kScanner,   // Brent and Kung's, for a running total: 2n pairs.
    // Pairs rows that are 1, 2, 4 and so on apart, and so can bring any of the rows before `split` to the first `lanes`
    // places, in order: n / 2 pairs for each bit of `lanes`, and n more. The rows are a multiple of bit_ceil(lanes).
    kButterfly,
  };

  Kind kind = Kind::kSorter;
  std::uint64_t rows = 0;
  std::uint64_t split = 0;
  bool backward = false;    // The same swaps then undo what they did forward.
  std::uint64_t lanes = 1;  // A scanner has so many totals, each over the rows that are so far apart.
  // It may be only some of the layers, counted forward.
  std::uint32_t first_layer = 0;
  std::uint32_t most_layers = kAllLayers;

  // In the order in which they run. None is empty.
  std::vector<Layer> Layers() const;
  std::uint64_t Pairs() const;
  RowNetwork Part(std::uint32_t first, std::uint32_t count = kAllLayers) const;
};

}  // namespace duet
