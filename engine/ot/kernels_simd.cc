#include <algorithm>
#include <bit>
#include <utility>

#include "engine/crypto/aes_simd.h"
#include "engine/ot/kernels.h"

namespace duet::DUET_ISA {
namespace {

static_assert(kLeavesPerDigit == 2 * kInFlight && kInFlight == 8);

// Returns four XORs of the eight vectors: of those whose number has bit 0, bit 1 or bit 2 set, and of them all.
[[gnu::always_inline]] inline FourVectors SumsByBit(const KeyGroup::Vectors& r) {
  const FourVectors pairs = {r[0] ^ r[1], r[2] ^ r[3], r[4] ^ r[5], r[6] ^ r[7]};
  const Vector upper = pairs[2] ^ pairs[3];
  return {r[1] ^ r[3] ^ r[5] ^ r[7], pairs[1] ^ pairs[3], upper, pairs[0] ^ pairs[1] ^ upper};
}

// Each lane of a vector works on one digit.
template <bool kMasked>
void ExpandDigits(const LeafRun run, const Block* masks) {
  KeyGroup lower;
  KeyGroup upper;
  for (std::size_t digit = 0; digit < kDigits; digit += kLanes) {
    const auto column = [digit](auto* tile, std::size_t bit) {
      return [=](std::size_t lane) { return tile + (digit + lane) * kDigitBits + bit; };
    };
    lower.Schedule([&](std::size_t x) { return Load(run.leaves + kDigits * x + digit); });
    upper.Schedule([&](std::size_t x) { return Load(run.leaves + kDigits * (kInFlight + x) + digit); });
    FourVectors chosen{};
    for (std::size_t bit = 0; kMasked && bit < kDigitBits; ++bit) chosen[bit] = Gather(column(masks, bit));
    Vector counter = Broadcast({run.first, 0});
    for (std::size_t tile = 0; tile < run.tiles; ++tile, counter += Broadcast({1, 0})) {
      const FourVectors low = SumsByBit(lower.Encrypt(counter));
      const FourVectors high = SumsByBit(upper.Encrypt(counter));
      const FourVectors columns = {low[0] ^ high[0], low[1] ^ high[1], low[2] ^ high[2], high[3]};
      Block* const sums = run.sums + tile * kDigits + digit;
      const Vector sum = Load(sums) ^ low[3] ^ high[3];
      Store(sums, sum);
#pragma GCC unroll 4
      for (std::size_t bit = 0; bit < kDigitBits; ++bit)
        Scatter(column(run.columns + tile * kBlockBits, bit),
                kMasked ? columns[bit] ^ (sum & chosen[bit]) : columns[bit]);
    }
  }
}

void ExpandLeaves(const LeafRun& run, const Block* masks) {
  masks != nullptr ? ExpandDigits<true>(run, masks) : ExpandDigits<false>(run, masks);
}

// Two siblings of a level, after the fix that the level above left for this one to apply.
template <bool kPunctured>
[[gnu::always_inline]] inline std::array<Vector, 2> Mended(Vector left, Vector right, Vector fix) {
  const Vector change = kPunctured ? LowestBitMask(right) & fix : Vector{};
  return {left ^ change, right ^ change};
}

[[gnu::always_inline]] inline Vector LeftChild(Vector mixed, Vector hidden) {
  return (hidden ^ mixed) & Broadcast({~1ULL, ~0ULL});
}

// The levels of a tree that have fewer nodes than this cannot keep AES busy, so each lane grows them for another tree.
constexpr std::size_t kNarrowNodes = kInFlight * kLanes;
using NarrowNodes = std::array<Vector, kNarrowNodes>;

// Grows the level of kNodes nodes, and returns the XOR of its left children.
template <bool kPunctured, std::size_t kNodes>
[[gnu::always_inline]] inline Vector GrowNarrowLevel(const KeySchedule& schedule, NarrowNodes& nodes, Vector fix) {
  constexpr std::size_t kAtOnce = std::min(kNodes, kInFlight);
  for (std::size_t j = 0; j < kNodes / 2; ++j) {
    const auto parents = Mended<kPunctured>(nodes[j], nodes[kNodes / 2 + j], fix);
    nodes[j] = parents[0];
    nodes[kNodes / 2 + j] = parents[1];
  }
  Vector sum{};
  for (std::size_t first = 0; first < kNodes; first += kAtOnce) {
    std::array<Vector, kAtOnce> mixed;
    for (std::size_t i = 0; i < kAtOnce; ++i) mixed[i] = Sigma(nodes[first + i]);
    const auto hidden = schedule.Encrypt(mixed);
    for (std::size_t i = 0; i < kAtOnce; ++i) {
      const Vector left = LeftChild(mixed[i], hidden[i]);
      nodes[kNodes + first + i] = nodes[first + i] ^ left;
      sum ^= nodes[first + i] = left;
    }
  }
  return sum;
}

// Grows the narrow levels from kLevel on, and returns the fix that they leave. `words_at` takes a level, and gives a
// function from a lane to its word.
template <bool kPunctured, std::size_t kLevel = 1>
[[gnu::always_inline]] inline Vector GrowNarrowLevels(const KeySchedule& schedule, NarrowNodes& nodes,
                                                      const auto& words_at, Vector fix) {
  if constexpr ((1U << kLevel) == kNarrowNodes) {
    return fix;
  } else {
    const Vector sum = GrowNarrowLevel<kPunctured, 1U << kLevel>(schedule, nodes, fix);
    if (!kPunctured) Scatter(words_at(kLevel), sum);
    return GrowNarrowLevels<kPunctured, kLevel + 1>(schedule, nodes, words_at, sum ^ Gather(words_at(kLevel)));
  }
}

// Grows a wide level of n nodes, and returns the XOR of its left children. Each batch of nodes is made ready between
// the AES rounds of the batch before, with the parent and its Sigma in its children's places.
template <bool kPunctured>
[[gnu::always_inline]] inline Block GrowWideLevel(const KeySchedule& schedule, Block* nodes, std::size_t n,
                                                  Vector fix) {
  constexpr std::size_t kPairs = kInFlight / 2;
  const std::array<Block*, 2> lefts = {nodes, nodes + n / 2};
  const std::array<Block*, 2> rights = {lefts[0] + n, lefts[1] + n};
  const auto prepare = [&](std::size_t j) {
    const auto parents = Mended<kPunctured>(Load(lefts[0] + j), Load(lefts[1] + j), fix);
    for (std::size_t side = 0; side < 2; ++side) {
      Store(lefts[side] + j, Sigma(parents[side]));
      Store(rights[side] + j, parents[side]);
    }
  };
  for (std::size_t pair = 0; pair < kPairs; ++pair) prepare(pair * kLanes);
  Vector sums{};
  for (std::size_t j = 0, next = kPairs * kLanes; j < n / 2; j = std::exchange(next, next + kPairs * kLanes)) {
    std::array<Vector, kInFlight> states;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kInFlight; ++i) states[i] = Load(lefts[i % 2] + j + i / 2 * kLanes);
    states = schedule.Encrypt(states, [&](std::size_t round) {
      if (round % 2 == 1 && round / 2 < kPairs && next < n / 2) prepare(next + round / 2 * kLanes);
    });
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kInFlight; ++i) {
      const std::size_t at = j + i / 2 * kLanes;
      const Vector left = LeftChild(Load(lefts[i % 2] + at), states[i]);
      Store(rights[i % 2] + at, Load(rights[i % 2] + at) ^ left);
      Store(lefts[i % 2] + at, left);
      sums ^= left;
    }
  }
  return XorOfLanes(sums);
}

// Grows one tree from its narrow levels on.
template <bool kPunctured>
[[gnu::always_inline]] inline void GrowWideLevels(const KeySchedule& schedule, std::size_t depth, Block* words,
                                                  Block* nodes, Vector fix) {
  for (std::size_t level = std::countr_zero(kNarrowNodes); level < depth; ++level) {
    const Block sum = GrowWideLevel<kPunctured>(schedule, nodes, std::size_t{1} << level, fix);
    if (kPunctured) fix = Broadcast(sum ^ words[level]);
    if (!kPunctured) words[level] = sum;
  }
  const std::size_t half = std::size_t{1} << (depth - 1);
  for (std::size_t j = 0; kPunctured && j < half; j += kLanes) {
    const auto leaves = Mended<true>(Load(nodes + j), Load(nodes + half + j), fix);
    Store(nodes + j, leaves[0]);
    Store(nodes + half + j, leaves[1]);
  }
}

// Lanes past the last tree repeat it.
template <bool kPunctured>
void Grow(const TreeRun& run, const Block& offset) {
  const KeySchedule schedule(Broadcast(run.key));
  const std::size_t depth = run.depth;
  NarrowNodes narrow;
  alignas(Vector) std::array<Block, kLanes> fixes;
  for (std::size_t first = 0; first < run.trees; first += kLanes) {
    const auto tree_of = [&](std::size_t lane) { return std::min(first + lane, run.trees - 1); };
    const auto words_at = [&](std::size_t level) {
      return [&, level](std::size_t lane) { return run.words + tree_of(lane) * depth + level; };
    };
    narrow[0] = Gather(words_at(0));
    narrow[1] = narrow[0] ^ Broadcast(offset);
    Store(fixes.data(), GrowNarrowLevels<kPunctured>(schedule, narrow, words_at, Vector{}));
    for (std::size_t j = 0; j < kNarrowNodes; ++j)
      Scatter([&](std::size_t lane) { return run.leaves + (tree_of(lane) << depth) + j; }, narrow[j]);
    for (std::size_t tree = first; tree < std::min(first + kLanes, run.trees); ++tree) {
      GrowWideLevels<kPunctured>(schedule, depth, run.words + tree * depth, run.leaves + (tree << depth),
                                 Broadcast(fixes[tree - first]));
    }
  }
  Wipe(&narrow, sizeof(narrow));
  Wipe(&fixes, sizeof(fixes));
}

// AES draws each column some way ahead of its use, while the fetches of earlier ones wait for the cache.
template <bool kFetchesAhead>
void EncodeColumns(const ColumnRun& run, const Block* sent_noise, const Block* received_noise, Block* sent,
                   Block* received) {
  using Pair = std::uint64_t __attribute__((vector_size(sizeof(RowPair)), may_alias));
  constexpr std::size_t kVectors = kLanes == 1 ? 2 : 1;
  constexpr std::size_t kColumns = kVectors * kLanes / 2;
  constexpr std::size_t kAhead = 16;
  constexpr std::size_t kColumnsFetchedAhead = 6;
  const KeySchedule schedule(Broadcast(run.key));
  const auto* const rows = reinterpret_cast<const std::uint8_t*>(run.rows);
  const std::uint32_t mask = (run.row_count - 1) * sizeof(RowPair);
  alignas(Vector) std::array<Block, 2 * kAhead> ring;
  Vector counter = Broadcast({2 * run.first, run.round}) + kLaneNumbers;
  const auto draw = [&](std::size_t column) {
    std::array<Vector, kVectors> counters;
    for (Vector& each : counters) each = std::exchange(counter, counter + Broadcast({kLanes, 0}));
    const auto drawn = schedule.Encrypt(counters);
    for (std::size_t i = 0; i < kVectors; ++i) Store(&ring[2 * (column % kAhead) + i * kLanes], drawn[i]);
  };
  const auto row = [&](std::size_t column, std::size_t entry) {
    std::uint32_t place = 0;
    std::memcpy(&place, reinterpret_cast<const std::uint8_t*>(&ring[2 * (column % kAhead)]) + 3 * entry, sizeof(place));
    return reinterpret_cast<const Pair*>(rows + (place & mask));
  };
  for (std::size_t first = 0; first < kAhead; first += kColumns) draw(first);
  for (std::size_t first = 0, end = run.count; first < end; first += kColumns) {
    for (std::size_t column = first; column < first + kColumns; ++column) {
      Pair sum{};
#pragma GCC unroll 10
      for (std::size_t entry = 0; entry < kEntriesPerColumn; ++entry) {
        if (kFetchesAhead) __builtin_prefetch(row(column + kColumnsFetchedAhead, entry));
        sum ^= *row(column, entry);
      }
      sent[column] = sent_noise[column] ^ std::bit_cast<Block>(__builtin_shufflevector(sum, sum, 0, 1));
      received[column] = received_noise[column] ^ std::bit_cast<Block>(__builtin_shufflevector(sum, sum, 2, 3));
    }
    draw(first);
  }
}

// Fetching ahead costs a tenth while the rows are near in the cache, and doubles the rate when they are not. It is into
// the first cache: on Zen 5 a fetch into the second takes half as long again as none at all.
void Encode(const ColumnRun& run, const Block* sent_noise, const Block* received_noise, Block* sent, Block* received) {
  constexpr std::size_t kMostRowsCached = 1 << 16;
  (run.row_count > kMostRowsCached ? EncodeColumns<true> : EncodeColumns<false>)(run, sent_noise, received_noise, sent,
                                                                                 received);
}

Block Pick(const Block* rows, const Block* weights, std::size_t count) {
  Vector sums{};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; i += kLanes) sums ^= LowestBitMask(Load(rows + i)) & Load(weights + i);
  return XorOfLanes(sums);
}

void LowestBits(const Block* rows, Block* out, std::size_t tiles) {
  for (; tiles > 0; --tiles, rows += kBlockBits) {
    Vector bits{};
#pragma GCC unroll 64
    for (std::size_t i = 0; i < kBlockBits / 2; i += kLanes)
      bits ^= (InterleaveHalves(Load(rows + i), Load(rows + kBlockBits / 2 + i))[0] & 1) << i;
    *out++ = XorOfLanes(bits << LowHalves(kLaneNumbers));
  }
}

}  // namespace

const OtKernel kOtKernel = {ExpandLeaves, Grow<false>, [](const TreeRun& run) { Grow<true>(run, OnlyBit(0)); },
                            Encode,       Pick,        LowestBits};

}  // namespace duet::DUET_ISA
