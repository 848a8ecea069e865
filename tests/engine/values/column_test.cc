#include "engine/values/column.h"

#include "tests/support/errors.h"

namespace duet {
namespace {

std::string ReadAs(std::uint32_t width, std::string_view text) {
  Column column(width, false);
  const std::string error = ErrorOf([&] { column.AppendText(text); });
  return column.rows() == 1 ? column.Text(0) : error;
}

TEST(Column, ReadsEverySpellingOfANumber) {
  EXPECT_EQ(ReadAs(8, " 200 "), "0xc8");
  EXPECT_EQ(ReadAs(8, "+0007"), "0x07");
  EXPECT_EQ(ReadAs(8, "0XfF"), "0xff");
  EXPECT_EQ(ReadAs(8, "-0"), "0x00");
  EXPECT_EQ(ReadAs(8, "-0x10"), "0xf0");
  EXPECT_EQ(ReadAs(1, "TRUE"), "0x1");
  EXPECT_EQ(ReadAs(1, "false"), "0x0");
  EXPECT_EQ(ReadAs(0, "0"), "0x0");
  EXPECT_EQ(ReadAs(130, "340282366920938463463374607431768211456"), "0x100000000000000000000000000000000");
  EXPECT_EQ(ReadAs(200, "-1"), "0x" + std::string(50, 'f'));
  EXPECT_EQ(ReadAs(64, "-9223372036854775808"), "0x8000000000000000");
  EXPECT_THAT(ReadAs(64, "-9223372036854775809"), IsError("BAD_INPUT", "too wide"));
  EXPECT_THAT(ReadAs(64, "18446744073709551616"), IsError("BAD_INPUT", "too wide"));
  for (const char* bad : {"", "-", "0x", "1.5", "1,000", "1e3", "12a", "0xg", "--1", "yes"}) {
    EXPECT_THAT(ReadAs(32, bad), IsError("BAD_INPUT", "not an integer")) << bad;
  }
}

TEST(Column, TakesExactlyTheValuesThatFit) {
  for (const std::uint32_t width : {0, 1, 2, 7, 8, 9}) {
    const int limit = 1 << width;
    for (std::int16_t value = -600; value <= 600; ++value) {
      Column packed(width, true);
      const std::string error = ErrorOf([&] { packed.AppendPacked(AsBytes(std::span(&value, 1)), 2, true); });
      if (value >= -limit / 2 && value < limit) {
        const std::string hex = fmt::format("0x{:0{}x}", value & (limit - 1), std::max((width + 3) / 4, 1U));
        ASSERT_EQ(ReadAs(width, std::to_string(value)), hex) << width;
        ASSERT_EQ(packed.Text(0), hex) << width;
      } else {
        ASSERT_THAT(ReadAs(width, std::to_string(value)), IsError("BAD_INPUT", "too wide")) << width << " " << value;
        ASSERT_THAT(error, IsError("BAD_INPUT", "at index 0 is too wide")) << width << " " << value;
      }
    }
  }
}

TEST(Column, ExtendsNarrowElementsBySignOnlyIfAsked) {
  Column column(20, true);
  column.AppendPacked(std::array<std::uint8_t, 1>{0x80}, 1, false);
  column.AppendPacked(std::array<std::uint8_t, 1>{0x80}, 1, true);
  EXPECT_EQ(column.Text(0), "0x00080");
  EXPECT_EQ(column.Text(1), "0xfff80");
  EXPECT_THAT(ErrorOf([&] { column.AppendPacked(std::array<std::uint8_t, 3>{}, 2, false); }),
              IsError("BAD_INPUT", "whole number"));
  EXPECT_THAT(ErrorOf([&] { column.AppendPacked({}, 0, false); }), IsError("BAD_INPUT", "0-byte"));
}

std::string ReadAs(Type type, Format format, std::string_view text) {
  Column column(type, format, false);
  const std::string error = ErrorOf([&] { column.AppendText(text); });
  return column.rows() == 1 ? column.Text(0) : error;
}

TEST(Column, AnElementOfThePrimeFieldIsBelowThePrime) {
  const std::string largest = "340282366920938463463374607431768211282";
  EXPECT_EQ(ReadAs(kFp, {}, largest), largest);
  for (const char* bad : {"340282366920938463463374607431768211283", "340282366920938463463374607431768211455", "-1"})
    EXPECT_THAT(ReadAs(kFp, {}, bad), IsError("BAD_INPUT", "out of range")) << bad;
  Column packed(kFp, {}, true);
  EXPECT_THAT(ErrorOf([&] { packed.AppendPacked(std::vector<std::uint8_t>(16, 0xff), 16, false); }),
              IsError("BAD_INPUT", "out of range"));
}

TEST(Column, AProgramsTypeTakesOnlyItsOwnRangeInTextAndPacked) {
  for (const Type type : {Signed(1), Unsigned(1), Signed(7), Signed(8), Unsigned(8), Signed(9)}) {
    const int least = type.is_signed() ? -(1 << (type.width - 1)) : 0;
    for (std::int16_t value = -300; value <= 300; ++value) {
      Column packed(type, {}, true);
      const std::string error = ErrorOf([&] { packed.AppendPacked(AsBytes(std::span(&value, 1)), 2, true); });
      if (value < least || value >= least + (1 << type.width)) {
        ASSERT_THAT(ReadAs(type, {}, std::to_string(value)), IsError("BAD_INPUT", "is out of range: " + type.name()));
        ASSERT_THAT(error, IsError("BAD_INPUT", "out of range"));
        continue;
      }
      ASSERT_EQ(ReadAs(type, {}, std::to_string(value)), std::to_string(value));
      ASSERT_EQ(packed.Packed(0, 1), AsText(AsBytes(std::span(&value, 1)).first(packed.stride())));
    }
  }
  Column bytes(Signed(8), {}, true);
  EXPECT_THAT(ErrorOf([&] { bytes.AppendPacked(std::array<std::uint8_t, 1>{200}, 1, false); }),
              IsError("BAD_INPUT", "-128 to 127"));
}

TEST(Column, ReadsAndWritesFormats) {
  const Format cents = *ParseFormat("decimal(2)");
  for (const auto& [text, written] : std::vector<std::pair<std::string, std::string>>{{"12.5", "12.50"},
                                                                                      {"-.05", "-0.05"},
                                                                                      {"7", "7.00"},
                                                                                      {"7.", "7.00"},
                                                                                      {"-0", "0.00"},
                                                                                      {"-327.68", "-327.68"}}) {
    EXPECT_EQ(ReadAs(Signed(16), cents, text), written);
  }
  EXPECT_THAT(ReadAs(Signed(16), cents, "327.68"), IsError("BAD_INPUT", "out of range"));
  EXPECT_THAT(ReadAs(Signed(16), cents, "1.234"), IsError("BAD_INPUT", "more decimal places"));
  for (const char* bad : {"", ".", "1,5", "1.2.3", "0x10", "1e2"})
    EXPECT_THAT(ReadAs(Signed(16), cents, bad), IsError("BAD_INPUT", "not a decimal")) << bad;
  EXPECT_EQ(ReadAs(Signed(70), kHex, "-255"), "-0x0000000000000000ff");
  EXPECT_EQ(ReadAs(kBool, {}, "TRUE"), "true");
  EXPECT_THAT(ReadAs(kBool, {}, "2"), IsError("BAD_INPUT", "not a bool"));
  EXPECT_THAT(ReadAs(Unsigned(8), {}, "true"), IsError("BAD_INPUT", "not an integer"));
}

TEST(Column, ReversesBitsWithinItsWidth) {
  Column column(10, false);
  column.AppendText("0x003");
  column.ReverseBits();
  EXPECT_EQ(column.Text(0), "0x300");
}

TEST(Column, AnErrorNeverShowsTheValue) {
  for (const char* secret : {"987654321", "987654321x"})
    EXPECT_THAT(ReadAs(8, secret), testing::Not(testing::HasSubstr("98765")));
}

}  // namespace
}  // namespace duet
