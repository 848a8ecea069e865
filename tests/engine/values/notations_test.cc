// Text, dates and floats as they are given and shown.
#include "engine/base/text.h"
#include "engine/values/column.h"
#include "engine/values/text_hash.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

std::string ShownAs(Type type, Format format, std::string_view text) {
  Column column(type, format, false);
  const std::string error = ErrorOf([&] { column.AppendText(text); });
  return column.rows() == 1 ? column.Text(0) : error;
}

// From Python's hashlib.blake2b(digest_size=16), after str.strip, str.casefold and unicodedata.normalize.
TEST(Text, HashesNeverChange) {
  EXPECT_EQ(ToHex(HashText("", false)), "cae66941d9efbd404e4d88758ea67670");
  EXPECT_EQ(ToHex(HashText(" Ann@Example.org\r\n", false)), "3d717c745b8e1ff9e15cf1e2b7ee7a85");
  EXPECT_EQ(ToHex(HashText(" Ann@Example.org\r\n", true)), "b7b49ef60b118d378cfcb0b2a2e7d6de");
  EXPECT_EQ(ToHex(HashText("\u3000STRA\u00dfE Jose\u0301 \u03a3\u0130\u00a0\u2028", true)),
            "488ab59f6020169e1a1a5846a22e59ce");
}

TEST(Text, OnlyWhiteSpaceCaseAndFormAreIgnored) {
  EXPECT_EQ(HashText("e\u0323\u0302", false), HashText("\u1ec7", false));
  EXPECT_EQ(HashText("\u212a\u0085", true), HashText("k", true));
  EXPECT_NE(HashText("\u00c9", false), HashText("\u00e9", false));
  EXPECT_NE(HashText("a  b", true), HashText("a b", true));
  EXPECT_NE(HashText("[@", true), HashText("{`", true));
  EXPECT_EQ(HashText("\u00b2", true), HashText("2", true));
  EXPECT_NE(HashText("\u00b2", false), HashText("2", false));
  EXPECT_NE(HashText(std::string_view("\u00e9\0a", 4), true), HashText(std::string_view("\u00e9\0b", 4), true));
}

TEST(Text, IsUtf8AndWithinItsLimit) {
  for (const char* bad : {"Jos\xe9", "\x80 ", "\xed\xa0\x80", " \xc2"})
    EXPECT_EQ(ShownAs(kText, {}, bad), "BAD_INPUT: is not UTF-8");
  EXPECT_THAT(ShownAs(kText, {}, std::string(kMaxTextBytes + 1, 'a')), IsError("BAD_INPUT", "limit of 65536"));
  std::string marked = "a";
  for (std::size_t mark = 0; mark < kMaxMarksInARow; ++mark) marked += "\u0301";
  EXPECT_EQ(ShownAs(kText, {}, marked + marked).size(), 32U);
  EXPECT_THAT(ShownAs(kText, {}, marked + "\u0316"), IsError("BAD_INPUT", "combining marks"));
  EXPECT_THAT(ErrorOf([] { Column(kText, {}, true).AppendPacked(TextHash{}, 16, false); }),
              IsError("BAD_INPUT", "as texts"));
}

TEST(Dates, AreDaysFrom1970AndReadBackAsTheyAreShown) {
  for (const auto& [date, days] :
       std::initializer_list<std::pair<std::string, std::string>>{{"1970-01-01", "0"},
                                                                  {"1969-12-31", "-1"},
                                                                  {"2024-02-29", "19782"},
                                                                  {"0001-01-01", "-719162"},
                                                                  {"9999-12-31", "2932896"}}) {
    EXPECT_EQ(ShownAs(Signed(32), kDate, date), date);
    EXPECT_EQ(ShownAs(Signed(32), kDate, days + " days"), date);
  }
  for (const char* far : {"2932897 days", "-719163 days", "100000000000000000000000 days"})
    EXPECT_EQ(ShownAs(Signed(100), kDate, far), far);
  for (const char* bad :
       {"2026-02-29", "2026-13-01", "2026-00-10", "2026-3-1", "20513", "0000-01-01", "2026-257-1", ""})
    EXPECT_THAT(ShownAs(Signed(32), kDate, bad), IsError("BAD_INPUT", "is not a date")) << bad;
  EXPECT_THAT(ShownAs(Unsigned(16), kDate, "1969-12-31"), IsError("BAD_INPUT", "0 to 65535 days from 1970"));
}

TEST(FloatTexts, ReadBackAsTheyAreShown) {
  for (const char* text : {"0", "-0", "0.1", "5e-324", "1.7976931348623157e+308", "inf", "-inf", "nan"})
    EXPECT_EQ(ShownAs(kF64, {}, text), text);
  EXPECT_EQ(ShownAs(kF32, {}, " +16777217 "), "16777216");
  EXPECT_EQ(ShownAs(kF32, {}, "-NaN"), "nan");
  for (const char* bad : {"", "1,5", "1e", "0x1p3", "+-1"})
    EXPECT_THAT(ShownAs(kF64, {}, bad), IsError("BAD_INPUT", "not a float"));
  for (const char* bad : {"1e39", "1e-50"}) EXPECT_THAT(ShownAs(kF32, {}, bad), IsError("BAD_INPUT", "out of range"));
}

TEST(FloatTexts, APackedNanBecomesTheCanonicalOne) {
  Column column(kF32, {}, true);
  column.AppendPacked(AsBytes(std::array<std::uint32_t, 2>{0xff800001, 0xff800000}), 4, false);
  EXPECT_EQ(ToHex(column.bytes()), "0000c07f000080ff");
  EXPECT_THAT(ErrorOf([&] { column.AppendPacked(TextHash{}, 8, false); }), IsError("BAD_INPUT", "have 4 bytes"));
}

}  // namespace
}  // namespace duet
