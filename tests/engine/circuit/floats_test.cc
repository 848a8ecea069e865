// Floats, from the language down to the gates, against the CPU.
#include <bit>
#include <cmath>
#include <limits>

#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

constexpr std::size_t kFloatOperands = 1'000'000;

template <typename Float>
class Floats : public testing::Test {
 protected:
  using Bits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int kFraction = std::numeric_limits<Float>::digits - 1;
  static constexpr int kWidth = 8 * sizeof(Float);
  static constexpr std::uint64_t kExponents = std::uint64_t{1} << (kWidth - 1 - kFraction);

  // Random bits, or runs of zeros and ones, which make ties and long carries.
  std::uint64_t Pattern() {
    const std::uint64_t bits = dice_();
    switch (Roll(dice_, 6)) {
      case 0:
        return bits << Roll(dice_, 64);
      case 1:
        return ~(bits << Roll(dice_, 64));
      case 2:
        return (std::uint64_t{1} << Roll(dice_, 64)) + Roll(dice_, 3) - 1;
      case 3:
        return Roll(dice_, 2) == 0 ? 0 : bits >> Roll(dice_, 64);
      default:
        return bits;
    }
  }

  // Exponents are at the ends of the range, near 1, near the other operand's, or where a product or a quotient with
  // that one is at an end.
  Float Operand(Float other) {
    const std::uint64_t near = (std::bit_cast<Bits>(other) >> kFraction) % kExponents;
    const std::array centres = {dice_(), std::uint64_t{0},      kExponents / 2,       near,
                                near,    kExponents / 2 - near, near + kExponents / 2};
    const std::uint64_t spread = std::array{1, 3, 2 * kFraction + 20}.at(Roll(dice_, 3));
    const std::uint64_t exponent =
        (centres.at(Roll(dice_, centres.size())) + Roll(dice_, spread) - spread / 2) % kExponents;
    const std::uint64_t fraction = Roll(dice_, 8) == 0 ? std::bit_cast<Bits>(other) + Roll(dice_, 3) - 1 : Pattern();
    return std::bit_cast<Float>(static_cast<Bits>(std::uint64_t{Roll(dice_, 2)} << (kWidth - 1) |
                                                  exponent << kFraction | fraction % (std::uint64_t{1} << kFraction)));
  }

  Floats() : x_(kFloatOperands), y_(kFloatOperands), k_(kFloatOperands) {
    for (std::size_t row = 0; row < kFloatOperands; ++row) {
      x_[row] = Operand(1);
      y_[row] = Operand(x_[row]);
      k_[row] = Pattern();
    }
  }

  template <typename Result>
  static Result Canonical(Result value) {
    if constexpr (std::is_floating_point_v<Result>)
      return std::isnan(value) ? std::numeric_limits<Result>::quiet_NaN() : value;
    return value;
  }

  // Shallow circuits meet a tenth of the operands.
  void Check(const std::string& expression, const auto& expected) {
    const std::string type = fmt::format("f{}", kWidth);
    const SharedProgram program = ProgramOf(
        fmt::format("input a.x: {0}[n]; input b.y: {0}[n]; input b.k: u64[n]; output r = {1} to a", type, expression));
    for (const Family family : {Family::kSize, Family::kDepth}) {
      const std::size_t rows = kFloatOperands / (family == Family::kSize ? 1 : 10);
      Values inputs;
      for (const Bytes bytes : {AsBytes(x_), AsBytes(y_), AsBytes(k_)}) {
        Column column(program->signature().inputs[inputs.size()].type, {}, true, rows);
        std::ranges::copy(bytes.first(column.bytes().size()), column.bytes().begin());
        inputs.emplace_back(std::move(column));
      }
      const Column result = RunInClear(PlanOf(GraphOf(*program, inputs), family), inputs)[0].value();
      const std::uint8_t* got = result.bytes().data();
      for (std::size_t row = 0; row < rows; ++row) {
        const auto value = Canonical(expected(x_[row], y_[row], k_[row]));
        if (std::memcmp(AsBytes(std::span(&value, 1)).data(), got + row * sizeof(value), sizeof(value)) == 0) continue;
        FAIL() << fmt::format("{} of {:a}, {:a} and {:#x} gives {} and not {}", expression, x_[row], y_[row], k_[row],
                              result.Text(row), value);
      }
    }
  }

  template <typename Integer>
  void CheckConversions() {
    using Limits = std::numeric_limits<Integer>;
    const std::string type = fmt::format("{}{}", Limits::is_signed ? 'i' : 'u', 8 * sizeof(Integer));
    Check(fmt::format("b.k as {} as f{}", type, kWidth),
          [](Float, Float, std::uint64_t k) { return static_cast<Float>(static_cast<Integer>(k)); });
    Check("a.x as " + type, [](Float x, Float, std::uint64_t) {
      if (std::isnan(x)) return Integer{0};
      if (x <= static_cast<Float>(Limits::min())) return Limits::min();
      return x >= static_cast<Float>(Limits::max()) ? Limits::max() : static_cast<Integer>(x);
    });
  }

 private:
  Dice dice_{kWidth};
  std::vector<Float> x_;
  std::vector<Float> y_;
  std::vector<std::uint64_t> k_;
};

using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Floats, FloatTypes, );

TYPED_TEST(Floats, ArithmeticAgreesWithTheCpu) {
  this->Check("a.x + b.y", [](auto x, auto y, auto) { return x + y; });
  this->Check("a.x - b.y", [](auto x, auto y, auto) { return x - y; });
  this->Check("a.x * b.y", [](auto x, auto y, auto) { return x * y; });
  this->Check("a.x / b.y", [](auto x, auto y, auto) { return x / y; });
  this->Check("sqrt(a.x)", [](auto x, auto, auto) { return std::sqrt(x); });
  // The product makes a NaN canonical, as reading an input does.
  this->Check("-(a.x * 1)", [](auto x, auto, auto) { return -x; });
  this->Check("abs(a.x * 1)", [](auto x, auto, auto) { return std::abs(x); });
  this->Check("a.x / 3 + 0.1 * b.y", [](auto x, auto y, auto) {
    const volatile TypeParam product = static_cast<TypeParam>(0.1) * y;  // Never fused with the sum.
    return x / 3 + product;
  });
}

TYPED_TEST(Floats, ComparisonsAgreeWithTheCpu) {
  this->Check("a.x == b.y", [](auto x, auto y, auto) { return x == y; });
  this->Check("a.x != b.y", [](auto x, auto y, auto) { return x != y; });
  this->Check("a.x < b.y", [](auto x, auto y, auto) { return x < y; });
  this->Check("a.x <= b.y", [](auto x, auto y, auto) { return x <= y; });
  this->Check("a.x > b.y", [](auto x, auto y, auto) { return x > y; });
  this->Check("a.x >= b.y", [](auto x, auto y, auto) { return x >= y; });
}

TYPED_TEST(Floats, ConversionsAgreeWithTheCpu) {
  using Other = std::conditional_t<std::is_same_v<TypeParam, float>, double, float>;
  this->Check(fmt::format("a.x as f{}", 8 * sizeof(Other)), [](auto x, auto, auto) { return static_cast<Other>(x); });
  this->template CheckConversions<std::int8_t>();
  this->template CheckConversions<std::uint16_t>();
  this->template CheckConversions<std::int32_t>();
  this->template CheckConversions<std::int64_t>();
  this->template CheckConversions<std::uint64_t>();
}

std::string OnFloats(const std::string& expression) {
  return Evaluated("input a.v: f64[n]; input b.w: f32[m]; input b.i: u8\noutput r = " + expression + " to a",
                   {{"v", "[1e16,1,-1e16,2.5]"}, {"w", "[0,-0,nan,-inf,1.5,-2]"}, {"i", "3"}});
}

TEST(FloatPrograms, TheNarrowestAndWidestIntegersConvert) {
  EXPECT_EQ(OnFloats("b.w as i1"), "[0,0,0,-1,0,-1]");
  EXPECT_EQ(OnFloats("b.w as u1"), "[0,0,0,0,1,0]");
  EXPECT_EQ(OnFloats("b.w as i1 as f64"), "[0,0,0,-1,0,-1]");
  EXPECT_EQ(OnFloats("(b.w > 1) as f32"), "[0,0,0,0,1,0]");
  EXPECT_EQ(OnFloats("(a.v * 1e284) as i2000 as f64"), fmt::format("[1e+300,1e+284,-1e+300,{}]", 2.5 * 1e284));
  EXPECT_EQ(OnFloats("b.w[3] as i300 == -(1 << 299)"), "true");
  EXPECT_EQ(OnFloats("((b.i as u3000) << 2500) as f64"), "inf");
}

TEST(FloatPrograms, ReductionsGoByPairsAndKeepANan) {
  EXPECT_EQ(OnFloats("sum(a.v)"), fmt::to_string((1e16 + 1) + (-1e16 + 2.5)));
  EXPECT_EQ(OnFloats("[min(a.v), max(a.v), sum(a.v[0:0]), a.v[b.i], a.v[b.i + 1], dot(a.v[3:4], a.v[3:4])]"),
            "[-1e+16,1e+16,0,2.5,0,6.25]");
  EXPECT_EQ(OnFloats("[min(b.w), max(b.w), min(b.w[3:6]), max(b.w[1], b.w[2])]"), "[nan,nan,-inf,nan]");
  EXPECT_EQ(OnFloats("[argmin(b.w), argmax(b.w), argmax(b.w[3:6])]"), "[2,2,1]");
  EXPECT_EQ(OnFloats("sort(b.w)"), "[-inf,-2,0,-0,1.5,nan]");
}

TEST(FloatPrograms, LiteralsTakeTheTypeThatTheyMeet) {
  EXPECT_EQ(OnFloats("[0.1 + 0.2, sum(a.v[1:2]) / n, -1_000.5e-1, sqrt(2), 1 / 2, 1.0 / 2]"),
            "[0.30000000000000004,0.25,-100.05,1.4142135623730951,0,0.5]");
  EXPECT_EQ(OnFloats("(0.1 + 0.2) as f32"), "0.3");
  EXPECT_EQ(OnFloats("[-2.9 as i8, 0x1e+1]"), "[-2,31]");
  EXPECT_EQ(OnFloats("1.5 < 2 and sqrt(2) > 1"), "true");
}

}  // namespace
}  // namespace duet
