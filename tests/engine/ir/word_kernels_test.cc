// The kernels of every instruction set, on more values than their gates could be run on.
#include "engine/ir/word_kernels.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/support/circuits.h"

namespace duet {
namespace {

template <typename Out, typename In>
std::vector<Out> RunKernel(WordCall call, const std::vector<In>& a, const std::vector<In>& b) {
  std::vector<Out> out(a.size());
  const auto* const second = reinterpret_cast<const std::uint8_t*>(b.data());
  call.in = {reinterpret_cast<const std::uint8_t*>(a.data()), second, second};
  call.out = reinterpret_cast<std::uint8_t*>(out.data());
  call.kernel(call, a.size());
  return out;
}

// Whether a subnormal entered or left a floating-point instruction.
bool MeetsSubnormals(const std::function<void()>& work) {
#ifdef __x86_64__
  // Without flushing to zero, a subnormal result that is exact would raise no flag.
  const unsigned before = _mm_getcsr();
  _mm_setcsr((before & ~_MM_EXCEPT_MASK) | _MM_FLUSH_ZERO_ON);
  work();
  const bool met = (_mm_getcsr() & (_MM_EXCEPT_DENORM | _MM_EXCEPT_UNDERFLOW)) != 0;
  _mm_setcsr(before);
  return met;
#else
  std::feclearexcept(FE_ALL_EXCEPT);
  work();
  return std::fetestexcept(FE_UNDERFLOW) != 0;
#endif
}

// Pairs of floats whose sums, products and quotients fall on and around subnormals, ties and infinity.
template <typename F, typename Bits>
std::array<std::vector<Bits>, 2> HardFloats(std::size_t count) {
  constexpr int kPlaces = std::numeric_limits<F>::digits - 1;
  constexpr int kBias = std::numeric_limits<F>::max_exponent - 1;
  constexpr int kTop = 2 * kBias + 1;
  Dice dice(kPlaces);
  const auto make = [&](int exponent) {
    const Bits all = (Bits{1} << kPlaces) - 1;
    const auto random = static_cast<Bits>(dice());
    const std::array<Bits, 8> fractions = {random,
                                           random,
                                           static_cast<Bits>(random << Roll(dice, kPlaces)),
                                           static_cast<Bits>((random & all) >> Roll(dice, kPlaces)),
                                           static_cast<Bits>(Bits{1} << Roll(dice, kPlaces) | Roll(dice, 2)),
                                           all - Roll(dice, 3),
                                           Roll(dice, 3),
                                           0};
    return static_cast<Bits>(Bits{Roll(dice, 2)} << (8 * sizeof(F) - 1) |
                             static_cast<Bits>(std::clamp(exponent, 0, kTop)) << kPlaces |
                             (fractions.at(Roll(dice, fractions.size())) & all));
  };
  const auto near = [&](int exponent, int reach) {
    return exponent - reach + static_cast<int>(Roll(dice, 2 * reach + 1));
  };
  std::array<std::vector<Bits>, 2> pairs;
  while (pairs[0].size() < count) {
    const std::array firsts = {near(0, 3),         near(kPlaces, kPlaces), near(kBias / 2, kPlaces),
                               near(kBias, kBias), near(kBias, 140),       near(kBias - 137, 15),
                               near(kTop, 3)};
    const int first = std::clamp(firsts.at(Roll(dice, firsts.size())), 0, kTop);
    const int result = Roll(dice, 3) == 0   ? near(kTop, 2)
                       : Roll(dice, 2) == 0 ? near(0, 2)
                                            : near(-kPlaces / 2, kPlaces);
    const std::array seconds = {near(first, 1),         near(first, kPlaces + 3), kBias + result - first,
                                kBias - result + first, near(kBias, kBias + 9),   0};
    pairs[0].push_back(make(first));
    pairs[1].push_back(make(seconds.at(Roll(dice, seconds.size()))));
  }
  return pairs;
}

constexpr std::size_t kHardValues = 100'003;

// `on_cpu` is the operation in C++.
template <typename F, typename Bits, typename Result, typename Out>
void ExpectAsTheCpu(const WordOperation& operation, const std::array<std::vector<Bits>, 2>& pairs, const auto& on_cpu) {
  const auto& [a, b] = pairs;
  std::vector<Out> expected(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto result = static_cast<Result>(on_cpu(std::bit_cast<F>(a[i]), std::bit_cast<F>(b[i])));
    expected[i] = std::bit_cast<Out>(std::isnan(result) ? std::numeric_limits<Result>::quiet_NaN() : result);
  }
  for (const WordKernelSet& kernels : WordKernelSets()) {
    SCOPED_TRACE(fmt::format("{} of {} to {}, {}", InfoOf(operation.op).name, operation.first.name(),
                             operation.result.name(), kernels.name));
    const WordCall seen = WordCallFor(operation, Timing::kSeen, kernels).value();
    EXPECT_FALSE(MeetsSubnormals([&] { RunKernel<Out>(seen, a, b); }));
    for (const WordCall& call : {seen, WordCallFor(operation, Timing::kUnseen, kernels).value()}) {
      const std::vector<Out> results = RunKernel<Out>(call, a, b);
      const std::size_t i = std::ranges::mismatch(results, expected).in1 - results.begin();
      ASSERT_EQ(i, a.size()) << fmt::format("{:x}, {:x} gave {:x} for {:x}", a[i], b[i], results[i], expected[i]);
    }
  }
}

template <typename F, typename Bits, typename OtherF, typename OtherBits>
void ExpectFloatsAsTheCpu(Type type, Type other) {
  const auto pairs = HardFloats<F, Bits>(kHardValues);
  const auto operation = [&](Op op, Type result) {
    return WordOperation{.op = op, .result = result, .first = type, .is_on_floats = true};
  };
  const WordCall unseen = WordCallFor(operation(Op::kMultiply, type), Timing::kUnseen).value();
  EXPECT_TRUE(MeetsSubnormals([&] { RunKernel<Bits>(unseen, pairs[0], pairs[1]); }));
  ExpectAsTheCpu<F, Bits, F, Bits>(operation(Op::kAdd, type), pairs, std::plus());
  ExpectAsTheCpu<F, Bits, F, Bits>(operation(Op::kSubtract, type), pairs, std::minus());
  ExpectAsTheCpu<F, Bits, F, Bits>(operation(Op::kMultiply, type), pairs, std::multiplies());
  ExpectAsTheCpu<F, Bits, F, Bits>(operation(Op::kDivide, type), pairs, std::divides());
  ExpectAsTheCpu<F, Bits, F, Bits>(operation(Op::kSqrt, type), pairs, [](F a, F /*b*/) { return std::sqrt(a); });
  ExpectAsTheCpu<F, Bits, std::uint8_t, std::uint8_t>(operation(Op::kLess, kBool), pairs, std::less());
  ExpectAsTheCpu<F, Bits, std::uint8_t, std::uint8_t>(operation(Op::kEqual, kBool), pairs, std::equal_to());
  ExpectAsTheCpu<F, Bits, OtherF, OtherBits>(operation(Op::kCast, other), pairs, [](F a, F /*b*/) { return a; });
  ExpectAsTheCpu<F, Bits, std::int32_t, std::uint32_t>(operation(Op::kCast, Signed(32)), pairs, [](F a, F /*b*/) {
    return std::isnan(a) ? 0.0 : std::clamp<double>(a, -0x1p31, 0x1p31 - 1);
  });
}

TEST(WordKernels, FloatsGiveTheBitsOfTheCpuAndMeetNoSubnormalWhenTimeIsSeen) {
  ExpectFloatsAsTheCpu<float, std::uint32_t, double, std::uint64_t>(kF32, kF64);
  ExpectFloatsAsTheCpu<double, std::uint64_t, float, std::uint32_t>(kF64, kF32);
}

// Of any length, and often with long runs of equal bits.
template <typename T>
T HardInteger(Dice& dice) {
  constexpr unsigned kBits = 8 * sizeof(T);
  const __uint128_t random = __uint128_t{dice()} << 64 | dice();
  const __uint128_t power = __uint128_t{1} << Roll(dice, kBits);
  const std::array<__uint128_t, 5> choices = {random, random % power, random * power + Roll(dice, 3) - 1,
                                              power + Roll(dice, 3) - 1, -power + Roll(dice, 3) - 1};
  return static_cast<T>(choices.at(Roll(dice, choices.size())));
}

TEST(WordKernels, IntegersAreRoundedToFloatsOnce) {
  Dice dice(1);
  std::vector<std::uint64_t> values(kHardValues);
  for (std::uint64_t& value : values) value = HardInteger<std::uint64_t>(dice);
  const auto cast = [](Type from, Type to) {
    return WordOperation{.op = Op::kCast, .result = to, .first = from, .is_on_floats = true};
  };
  const auto same = [](auto a, auto /*b*/) { return a; };
  using Word = std::uint64_t;
  ExpectAsTheCpu<Word, Word, float, std::uint32_t>(cast(Unsigned(64), kF32), {values, values}, same);
  ExpectAsTheCpu<Word, Word, double, Word>(cast(Unsigned(64), kF64), {values, values}, same);
  ExpectAsTheCpu<std::int64_t, Word, float, std::uint32_t>(cast(Signed(64), kF32), {values, values}, same);
}

template <typename T>
void ExpectExactQuotients(std::uint32_t width) {
  Dice dice(width);
  const auto mask = static_cast<T>(~__uint128_t{} >> (128 - width));
  std::vector<T> a;
  std::vector<T> b;
  for (std::size_t i = 0; i < 1 << 16; ++i) {
    b.push_back(width == 8 ? i / 256 : HardInteger<T>(dice) & mask);
    const auto value = static_cast<T>(width == 8 ? i : HardInteger<T>(dice) & mask);
    // An estimate is nearest to being wrong at a multiple of the divisor, and just below one.
    const bool is_at_multiple = width > 8 && b[i] != 0 && i % 2 == 0;
    a.push_back(is_at_multiple ? (value - value % b[i] - Roll(dice, 2)) & mask : value);
  }
  for (const WordKernelSet& kernels : WordKernelSets()) {
    const auto run = [&](Op op) {
      const WordOperation operation{.op = op, .result = Unsigned(width), .first = Unsigned(width)};
      return RunKernel<T>(WordCallFor(operation, Timing::kSeen, kernels).value(), a, b);
    };
    const auto [quotients, remainders] = std::pair(run(Op::kDivide), run(Op::kRemainder));
    for (std::size_t i = 0; i < a.size(); ++i) {
      ASSERT_TRUE(quotients[i] == (b[i] == 0 ? mask : a[i] / b[i]) && remainders[i] == (b[i] == 0 ? a[i] : a[i] % b[i]))
          << fmt::format("{} / {} in {} bits, {}", a[i], b[i], width, kernels.name);
    }
  }
}

TEST(WordKernels, QuotientsAreExact) {
  ExpectExactQuotients<std::uint8_t>(8);
  ExpectExactQuotients<std::uint16_t>(16);
  ExpectExactQuotients<std::uint32_t>(32);
  ExpectExactQuotients<std::uint64_t>(64);
  for (const std::uint32_t width : {70, 128}) ExpectExactQuotients<__uint128_t>(width);
}

template <typename T, typename Word>
void ExpectHighWords(Type word) {
  Dice dice(word.width);
  std::array<std::vector<T>, 2> operands;
  for (std::size_t i = 0; i < 2000; ++i) operands.at(i % 2).push_back(HardInteger<T>(dice));
  const auto& [a, b] = operands;
  for (const WordKernelSet& kernels : WordKernelSets()) {
    for (const Op op : {Op::kAdd, Op::kSubtract, Op::kMultiply}) {
      const std::vector<T> highs = RunKernel<T>({.kernel = kernels.find_high_word(op, word),
                                                 .width = word.width,
                                                 .operand_width = word.width,
                                                 .is_signed = word.is_signed()},
                                                a, b);
      for (std::size_t i = 0; i < a.size(); ++i) {
        const auto widened = [](auto value) { return static_cast<__uint128_t>(static_cast<Word>(value)); };
        const auto [x, y] = std::pair(widened(a[i]), widened(b[i]));
        const __uint128_t exact = op == Op::kMultiply ? x * y : x + (op == Op::kAdd ? y : -y);
        ASSERT_EQ(highs[i], static_cast<T>(((exact - widened(exact)) >> word.width) + b[i]))
            << InfoOf(op).name << ' ' << word.name() << ' ' << kernels.name;
      }
    }
  }
}

TEST(WordKernels, HighWordsCountTheWraps) {
  ExpectHighWords<std::uint8_t, std::int8_t>(Signed(8));
  ExpectHighWords<std::uint16_t, std::uint16_t>(Unsigned(16));
  ExpectHighWords<std::uint32_t, std::int32_t>(Signed(32));
  ExpectHighWords<std::uint64_t, std::int64_t>(Signed(64));
  ExpectHighWords<std::uint64_t, std::uint64_t>(Unsigned(64));
}

}  // namespace
}  // namespace duet
