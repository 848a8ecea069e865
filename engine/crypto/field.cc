#include "engine/crypto/field.h"

#include <functional>
#include <numeric>
#include <vector>

#include "engine/crypto/prime_field.h"

namespace duet {
namespace {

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

const Field& FieldOf(FieldId id, std::size_t kernel) {
  static const std::vector<BinaryField> kBinary(FieldKernels().begin(), FieldKernels().end());
  return id == FieldId::kPrime ? PrimeFieldOf(kernel) : kBinary.at(kernel);
}

}  // namespace duet
