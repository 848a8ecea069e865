#include "engine/crypto/field.h"

#include <functional>
#include <numeric>
#include <vector>

#include "engine/crypto/prime_field.h"

namespace duet {
namespace {

Block TimesX(Block a) { return {(a.low << 1) ^ Times(a.high >> 63, kBinaryOffset), a.high << 1 | a.low >> 63}; }

Block MultiplyPortably(Block a, Block b) {
  Block product{};
  for (std::size_t bit = kBlockBits; bit-- > 0;) product = TimesX(product) ^ Times(BitOf(b, bit), a);
  return product;
}

void MultiplyAddPortably(Block* sum, const Block* a, std::size_t a_step, const Block* b, std::size_t b_step,
                         std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sum[i] ^= MultiplyPortably(a[i * a_step], b[i * b_step]);
}

Block DotPortably(const Block* a, const Block* b, std::size_t count) {
  Block sum{};
  for (std::size_t i = 0; i < count; ++i) sum ^= MultiplyPortably(a[i], b[i]);
  return sum;
}

void WeighRunsPortably(Block* sums, const Block* runs, const Block* weights, std::size_t count) {
  for (std::size_t run = 0; run < count; ++run)
    MultiplyAddPortably(sums, runs + run * kBlockBits, 1, weights + run, 0, kBlockBits);
}

template <typename Combine>
FieldKernel::LimbSums CombineLimbsPortably(const Block* run, Block bits) {
  FieldKernel::LimbSums sums{};
  for (std::size_t place = 0; place < kBlockBits; ++place) {
    const Block element = Times(BitOf(bits, place), run[place]);
    for (std::size_t limb = 0; std::uint64_t& sum : sums.at(place / 32)) {
      const auto value = static_cast<std::uint32_t>((limb < 2 ? element.low : element.high) >> (32 * (limb % 2)));
      sum = Combine()(sum, std::uint64_t{value} << (place % 32));
      ++limb;
    }
  }
  return sums;
}

std::vector<FieldKernel> DetectFieldKernels() {
  std::vector<FieldKernel> kernels = {{"portable", CombineLimbsPortably<std::plus<>>,
                                       CombineLimbsPortably<std::bit_xor<>>, MultiplyAddPortably, DotPortably,
                                       WeighRunsPortably}};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("pclmul") || !__builtin_cpu_supports("ssse3")) return kernels;
  kernels.push_back(pclmul::kField);
  if (!__builtin_cpu_supports("vpclmulqdq") || !__builtin_cpu_supports("avx2")) return kernels;
  kernels.push_back(vpclmul256::kField);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw")) kernels.push_back(vpclmul512::kField);
#endif
  return kernels;
}

class BinaryField final : public Field {
 public:
  explicit BinaryField(const FieldKernel& kernel) : kernel_(kernel) {}

  FieldId id() const override { return FieldId::kBinary; }
  bool AreCanonical(Elements /*elements*/) const override { return true; }

  void Add(MutableElements sum, Elements a) const override {
    for (std::size_t i = 0, step = StepOf(a); i < sum.size(); ++i) sum[i] ^= a[i * step];
  }
  void Subtract(MutableElements sum, Elements a) const override { Add(sum, a); }
  void MultiplyAdd(MutableElements sum, Elements a, Elements b) const override {
    kernel_.multiply_add(sum.data(), a.data(), StepOf(a), b.data(), StepOf(b), sum.size());
  }
  Block Sum(Elements a) const override { return std::accumulate(a.begin(), a.end(), Block{}, std::bit_xor()); }
  Block Dot(Elements a, Elements b) const override { return kernel_.dot(a.data(), b.data(), a.size()); }

  void Correct(Elements zero, MutableElements one, Elements x) const override {
    for (std::size_t i = 0; i < one.size(); ++i) one[i] ^= zero[i] ^ x[i / kBlockBits];
  }

  void AddPowers(MutableElements sum, Elements runs, Elements bits) const override {
    for (std::size_t run = 0; run < sum.size(); ++run) {
      const FieldKernel::LimbSums limbs = kernel_.xor_limbs(&runs[run * kBlockBits], bits[run * StepOf(bits)]);
      std::array<std::uint64_t, 7> at{};
      for (std::size_t group = 0; group < 4; ++group) {
        for (std::size_t limb = 0; limb < 4; ++limb) at[group + limb] ^= limbs[group][limb];
      }
      const Block low = {at[0] ^ at[1] << 32, at[1] >> 32 ^ at[2] ^ at[3] << 32};
      const Block high = {at[3] >> 32 ^ at[4] ^ at[5] << 32, at[5] >> 32 ^ at[6]};
      sum[run] ^= low;
      MultiplyAdd(sum.subspan(run, 1), Single(high), Single({kBinaryOffset, 0}));
    }
  }

 private:
  const FieldKernel& kernel_;
};

}  // namespace

Block Field::Negative(const Block& element) const {
  Block negative{};
  Subtract({&negative, 1}, Single(element));
  return negative;
}

std::span<const FieldKernel> FieldKernels() {
  static const std::vector<FieldKernel> kKernels = DetectFieldKernels();
  return kKernels;
}

const Field& FieldOf(FieldId id, std::size_t kernel) {
  static const std::vector<BinaryField> kBinary(FieldKernels().begin(), FieldKernels().end());
  return id == FieldId::kPrime ? PrimeFieldOf(kernel) : kBinary.at(kernel);
}

}  // namespace duet
