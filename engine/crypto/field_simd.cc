#include <algorithm>

#include "engine/crypto/carryless_simd.h"
#include "engine/crypto/field_kernels.h"

namespace duet::DUET_ISA {
namespace {

// By Horner's rule, from the highest place of each 32. A lane takes every kLanes-th element.
template <bool kCarries>
FieldKernel::LimbSums CombineLimbs(const Block* run, Block bits) {
  const auto combine = [](auto a, auto b) { return kCarries ? a + b : a ^ b; };
  const Vector lanes = LowHalves(kLaneNumbers);
  FieldKernel::LimbSums sums{};
  for (std::size_t group = 0; group < 4; ++group) {
    const std::uint64_t word = (group < 2 ? bits.low : bits.high) >> (32 * (group % 2));
    const Vector chosen = Broadcast({word, word}) >> lanes;
    Vector even{};
    Vector odd{};
#pragma GCC unroll 32
    for (std::size_t end = 32; end > 0; end -= kLanes) {
      const Vector elements = Load(run + 32 * group + end - kLanes) & -((chosen >> (end - kLanes)) & 1);
      even = combine(even << kLanes, elements & 0xffffffff);
      odd = combine(odd << kLanes, elements >> 32);
    }
    even <<= lanes;
    odd <<= lanes;
    for (std::size_t i = 0; i < 2 * kLanes; ++i) {
      sums[group][i % 2 * 2] = combine(sums[group][i % 2 * 2], even[i]);
      sums[group][i % 2 * 2 + 1] = combine(sums[group][i % 2 * 2 + 1], odd[i]);
    }
  }
  return sums;
}

// A sum of products, each from three multiplications of halves (Karatsuba).
struct Unreduced {
  void AddProduct(Vector a, Vector b) {
    low ^= Carryless<0x00>(a, b);
    mixed ^= Carryless<0x00>(a ^ SwapHalves(a), b ^ SwapHalves(b));
    high ^= Carryless<0x11>(a, b);
  }

  Vector Reduced() const {
    const Vector offset = Broadcast({kBinaryOffset, 0});
    const Vector swapped = SwapHalves(mixed ^ low ^ high ^ Carryless<0x01>(high, offset));
    return low ^ (swapped & Broadcast({0, ~std::uint64_t{0}})) ^ Carryless<0x00>(high ^ swapped, offset);
  }

  Vector low{};
  Vector mixed{};
  Vector high{};
};

// Lanes past the end repeat the last element.
void MultiplyAdd(Block* sum, const Block* a, std::size_t a_step, const Block* b, std::size_t b_step,
                 std::size_t count) {
  for (std::size_t done = 0; done < count; done += kLanes) {
    const auto at = [&](auto* array, std::size_t step) {
      return [=](std::size_t lane) { return array + step * std::min(done + lane, count - 1); };
    };
    Unreduced product;
    product.AddProduct(Gather(at(a, a_step)), Gather(at(b, b_step)));
    Scatter(at(sum, 1), Gather(at(sum, 1)) ^ product.Reduced());
  }
}

Block Dot(const Block* a, const Block* b, std::size_t count) {
  Unreduced products;
  const std::size_t whole = count / kLanes * kLanes;
  for (std::size_t i = 0; i < whole; i += kLanes) products.AddProduct(Load(a + i), Load(b + i));
  Block sum = XorOfLanes(products.Reduced());
  for (std::size_t i = whole; i < count; ++i) MultiplyAdd(&sum, a + i, 0, b + i, 0, 1);
  return sum;
}

// Some runs at a time, which stay in the cache and share a reduction.
void WeighRuns(Block* sums, const Block* runs, const Block* weights, std::size_t count) {
  constexpr std::size_t kRuns = 16;
  for (std::size_t first = 0; first < count; first += kRuns) {
    const std::size_t end = std::min(first + kRuns, count);
    for (std::size_t i = 0; i < kBlockBits; i += kLanes) {
      Unreduced products;
      for (std::size_t run = first; run < end; ++run)
        products.AddProduct(Load(runs + run * kBlockBits + i), Broadcast(weights[run]));
      Store(sums + i, Load(sums + i) ^ products.Reduced());
    }
  }
}

}  // namespace

const FieldKernel kField = {kCarrylessName, CombineLimbs<true>, CombineLimbs<false>, MultiplyAdd, Dot, WeighRuns};

}  // namespace duet::DUET_ISA
