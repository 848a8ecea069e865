#include <algorithm>

#include "engine/crypto/carryless_simd.h"
#include "engine/crypto/subfield.h"

namespace duet::DUET_ISA {
namespace {

// low + high * x^64, in each element.
Vector Reduce(Vector low, Vector high) {
  high ^= (high >> 63) ^ (high >> 61) ^ (high >> 60);
  return low ^ high ^ (high << 1) ^ (high << 3) ^ (high << 4);
}

// A sum of vectors, each times a factor.
struct Unreduced {
  // The factor is that half of `factors`.
  template <int kHalf>
  void AddProduct(Vector factors, Vector vector) {
    first ^= Carryless<kHalf>(factors, vector);
    second ^= Carryless<0x10 + kHalf>(factors, vector);
  }

  Vector Reduced() const {
    const auto [low, high] = InterleaveHalves(first, second);
    return Reduce(low, high);
  }

  Vector first{};
  Vector second{};
};

// Lanes past the end repeat the last element.
void AddScaled(Block* sums, const std::uint64_t* factors, const Block& vector, std::size_t count) {
  const Vector scaled = Broadcast(vector);
  for (std::size_t done = 0; done < count; done += kLanes) {
    const auto index = [&](std::size_t lane) { return std::min(done + lane, count - 1); };
    const auto sum = [&](std::size_t lane) { return sums + index(lane); };
    Vector spread{};
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kLanes; ++lane) spread[2 * lane] = factors[index(lane)];
    Unreduced product;
    product.AddProduct<0>(spread, scaled);
    Scatter(sum, Gather(sum) ^ product.Reduced());
  }
}

void Pack(const Block* rows, Block* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i, rows += kSubfieldBits) {
    Vector low{};
    Vector high{};
#pragma GCC unroll 64
    for (std::size_t j = 0; j < kSubfieldBits; j += kLanes) {
      const Vector powers = LowHalves(kLaneNumbers) + j;
      const Vector row = Load(rows + j) & Broadcast({~1ULL, ~0ULL});
      low ^= row << powers;
      high ^= (row >> 1) >> (63 - powers);
    }
    out[i] = XorOfLanes(Reduce(low, high));
  }
}

std::array<Block, 2> Weigh(const Block* vectors, const Block* weights, std::size_t count) {
  Unreduced by_low;
  Unreduced by_high;
  for (std::size_t i = 0; i < count; i += kLanes) {
    by_low.AddProduct<0>(Load(weights + i), Load(vectors + i));
    by_high.AddProduct<1>(Load(weights + i), Load(vectors + i));
  }
  return {XorOfLanes(by_low.Reduced()), XorOfLanes(by_high.Reduced())};
}

// A lane is a column.
void AddColumns(Block* sums, const SparseColumns& columns, const Block* vectors, std::size_t step) {
  const auto [count, pairs, rows, coefficients] = columns;
  for (std::size_t first = 0; first < count; first += kLanes) {
    const auto gather = [=](const std::uint16_t* places) {
      return Gather([=](std::size_t lane) { return vectors + step * places[lane]; });
    };
    Unreduced sum;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const Vector factors = Load(coefficients + pair * count + first);
      sum.AddProduct<0>(factors, gather(rows + 2 * pair * count + first));
      sum.AddProduct<1>(factors, gather(rows + (2 * pair + 1) * count + first));
    }
    Store(sums + first, Load(sums + first) ^ sum.Reduced());
  }
}

}  // namespace

const SubfieldKernel kSubfield = {kCarrylessName, AddScaled, Pack, Weigh, AddColumns};

}  // namespace duet::DUET_ISA
