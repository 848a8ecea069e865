#include "engine/crypto/prime_field.h"

#include <vector>

#include "engine/crypto/field_kernels.h"
#include "engine/crypto/prime_arithmetic.h"

namespace duet {
namespace {

// A number as four columns of weight 2^64, each of which has room for 2^40 terms.
struct Columns {
  void AddProduct(Block a, Block b) {
    const Wide low = Wide{a.low} * b.low;
    const Wide left = Wide{a.low} * b.high;
    const Wide right = Wide{a.high} * b.low;
    const Wide high = Wide{a.high} * b.high;
    at[0] += Low(low);
    at[1] += Wide{High(low)} + Low(left) + Low(right);
    at[2] += Wide{High(left)} + High(right) + Low(high);
    at[3] += High(high);
  }

  Block Reduced() const {
    const Wide low = at[0] + at[2] * kPrimeOffset;
    const Wide high = at[1] + at[3] * kPrimeOffset + High(low);
    return PortablePrime::Plus({Low(low), Low(high)}, {High(high) * kPrimeOffset, 0});
  }

  std::array<Wide, 4> at{};
};

template <typename Prime>
class PrimeField final : public Field {
 public:
  explicit PrimeField(const FieldKernel& kernel) : kernel_(kernel) {}

  FieldId id() const override { return FieldId::kPrime; }

  bool AreCanonical(Elements elements) const override {
    std::uint64_t past = 0;
    for (const Block element : elements) past |= Prime::IsPastPrime(element);
    return past == 0;
  }

  void Add(MutableElements sum, Elements a) const override {
    for (std::size_t i = 0, step = StepOf(a); i < sum.size(); ++i) sum[i] = Prime::Plus(sum[i], a[i * step]);
  }

  void Subtract(MutableElements sum, Elements a) const override {
    for (std::size_t i = 0, step = StepOf(a); i < sum.size(); ++i) sum[i] = Prime::Minus(sum[i], a[i * step]);
  }

  void MultiplyAdd(MutableElements sum, Elements a, Elements b) const override {
    for (std::size_t i = 0, a_step = StepOf(a), b_step = StepOf(b); i < sum.size(); ++i)
      sum[i] = Prime::ProductPlus(a[i * a_step], b[i * b_step], sum[i]);
  }

  Block Sum(Elements a) const override {
    Columns columns;
    for (const Block element : a) {
      columns.at[0] += element.low;
      columns.at[1] += element.high;
    }
    return columns.Reduced();
  }

  Block Dot(Elements a, Elements b) const override {
    Columns columns;
    for (std::size_t i = 0; i < a.size(); ++i) columns.AddProduct(a[i], b[i]);
    return columns.Reduced();
  }

  void Correct(Elements zero, MutableElements one, Elements x) const override {
    for (std::size_t run = 0; run < x.size(); ++run) {
      const Block negative = Prime::Minus({}, x[run]);
      for (std::size_t i = run * kBlockBits; i < (run + 1) * kBlockBits; ++i)
        one[i] = Prime::Minus(Prime::Minus(zero[i], one[i]), negative);
    }
  }

  void AddPowers(MutableElements sum, Elements runs, Elements bits) const override {
    for (std::size_t run = 0; run < sum.size(); ++run) {
      const FieldKernel::LimbSums limbs = kernel_.sum_limbs(&runs[run * kBlockBits], bits[run * StepOf(bits)]);
      std::array<Wide, 8> places{};
      for (std::size_t group = 0; group < 4; ++group) {
        for (std::size_t limb = 0; limb < 4; ++limb) places[group + limb] += limbs[group][limb];
      }
      Columns columns{{sum[run].low, sum[run].high}};
      for (std::size_t i = 0; i < 4; ++i) columns.at[i] += places[2 * i] + (places[2 * i + 1] << 32);
      sum[run] = columns.Reduced();
    }
  }

 private:
  const FieldKernel& kernel_;
};

}  // namespace

const Field& PrimeFieldOf([[maybe_unused]] std::size_t kernel) {
#ifdef __x86_64__
  static const std::vector<PrimeField<X86Prime>> kFast(FieldKernels().begin(), FieldKernels().end());
  if (kernel > 0) return kFast.at(kernel);
#endif
  static const PrimeField<PortablePrime> kPortable(FieldKernels().front());
  return kPortable;
}

}  // namespace duet
