#include "engine/base/text.h"

#include "tests/support/errors.h"

namespace duet {
namespace {

using std::string_literals::operator""s;

TEST(Text, DecodesFilesAsTheyAreSaved) {
  EXPECT_EQ(DecodeText("\xef\xbb\xbf"
                       "a\r\nb\rc\n\r"),
            "a\nb\nc\n\n");
  EXPECT_EQ(DecodeText("\xff\xfe"
                       "a\0\r\0\n\0\xe9\0\x3d\xd8\x00\xde"s),
            "a\n\xc3\xa9\xf0\x9f\x98\x80");
  EXPECT_EQ(DecodeText("\xfe\xff\0a\x20\xac"s), "a\xe2\x82\xac");
}

TEST(Text, RefusesBytesThatAreNotWhatTheMarkSays) {
  EXPECT_EQ(DecodeText("\xff\xfe\0\0\xe9\0\0\0"s), "\xc3\xa9");
  for (const std::string& bytes : {"\xff\xfe\n\0\x3d\xd8x\0"s, "\xff\xfe\n\0x"s, "\xef\xbb\xbf\n\xe9x"s})
    EXPECT_THAT([&] { DecodeText(bytes); }, testing::ThrowsMessage<BadInput>(testing::StartsWith("line 2 has bytes")));
}

TEST(Text, EscapesAndCutsOtherPeoplesText) {
  EXPECT_EQ(Printable("a\nb\033[2J"), "a\\x0ab\\x1b[2J");
  EXPECT_EQ(Printable("abcdef", 3), "abc...");
}

TEST(Text, ReadsDurations) {
  EXPECT_EQ(ParseDuration("250ms").count(), 250);
  EXPECT_EQ(ParseDuration("1h30m").count(), 5'400'000);
  EXPECT_EQ(ParseDuration("1.5 s").count(), 1500);
  EXPECT_EQ(FormatDuration(ParseDuration("90s")), "1m30s");
  for (const char* bad : {"", "10", "s", "-1s", "0s", "1w", "nans", "infs", "99999d"}) {
    EXPECT_THAT(ErrorOf([&] { ParseDuration(bad); }), IsError("BAD_INPUT", "is not")) << bad;
  }
}

TEST(Text, ReadsSizes) {
  EXPECT_EQ(ParseSize("4096"), 4096U);
  EXPECT_EQ(ParseSize("1.5 GiB"), 3 * kGiB / 2);
  EXPECT_EQ(ParseSize("500MB"), 500'000'000U);
  EXPECT_EQ(FormatSize(1536), "1.5 KiB");
  for (const char* bad : {"", "GiB", "1 parsec", "1GB2", "-4"}) {
    EXPECT_THAT(ErrorOf([&] { ParseSize(bad); }), IsError("BAD_INPUT", "not a size")) << bad;
  }
}

TEST(Text, ReadsBandwidthsInBitsOnly) {
  for (const char* text : {"50Mbit", "50 Mbit/s", "50Mbps", "0.05gbit", "50000kbit"})
    EXPECT_EQ(ParseBandwidth(text), 50'000'000U);
  for (const char* bad : {"", "50", "50MB", "50MBps", "50Mbit/h", "0Mbit", "1kbit", "2000Gbit"}) {
    EXPECT_THAT(ErrorOf([&] { ParseBandwidth(bad); }), IsError("BAD_INPUT", "is not")) << bad;
  }
}

TEST(Text, ReadsCounts) {
  for (const char* text : {"2300000", "2_300_000", "2.3M", "2300k"}) EXPECT_EQ(ParseItemCount(text), 2'300'000U);
  for (const char* bad : {"", "-1", "1.000", "1,000", "1e6", "1MiB", "1001G", "inf"}) {
    EXPECT_THAT(ErrorOf([&] { ParseItemCount(bad); }), IsError("BAD_INPUT", "not a count")) << bad;
  }
}

TEST(Text, NamesNeedNoQuoting) {
  EXPECT_EQ(ErrorOf([] { CheckName("id", "q3-2026_a.b:c"); }), "no error");
  for (const std::string& bad : {""s, "-"s, "a/b"s, "a b"s, "a\n"s, "x';--"s, std::string(129, 'a')}) {
    EXPECT_THAT(ErrorOf([&] { CheckName("id", bad); }), IsError("BAD_INPUT", "must be 1 to 128")) << bad;
  }
}

}  // namespace
}  // namespace duet
