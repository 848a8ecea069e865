#include "engine/relational/text_functions.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "engine/relational/ports.h"
#include "engine/relational/text_casts.h"
#include "engine/values/dictionary.h"
#include "engine/values/spelling.h"

namespace duet::relational {
namespace {

using Characters = std::vector<std::string>;

std::string Joined(std::span<const std::string> characters) {
  std::string text;
  for (const std::string& character : characters) text += character;
  return text;
}

Characters RandomCharacters(std::mt19937& dice, const Characters& alphabet, std::size_t most) {
  Characters characters(dice() % (most + 1));
  for (std::string& character : characters) character = alphabet[dice() % alphabet.size()];
  return characters;
}

bool Like(std::string_view text, std::string_view written, std::string_view escape = "\\", bool is_caseless = false) {
  LikePattern pattern;
  EXPECT_TRUE(pattern.Parse(written, escape, is_caseless));
  return pattern.Matches(text);
}

bool LikeByDefinition(std::span<const std::string> text, std::span<const std::string> pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == "%")
    return LikeByDefinition(text, pattern.subspan(1)) || (!text.empty() && LikeByDefinition(text.subspan(1), pattern));
  const bool fits = !text.empty() && (pattern[0] == "_" || pattern[0] == text[0] || pattern[0] == "\\" + text[0]);
  return fits && LikeByDefinition(text.subspan(1), pattern.subspan(1));
}

TEST(Like, AgreesWithItsDefinition) {
  std::mt19937 dice(1);
  int matches = 0;
  for (int round = 0; round < 30'000; ++round) {
    const Characters text = RandomCharacters(dice, {"a", "a", "é", "😀", "%"}, 6);
    const Characters pattern = RandomCharacters(dice, {"a", "é", "😀", "%", "%", "_", "\\%", "\\a"}, 5);
    const bool is_match = LikeByDefinition(text, pattern);
    ASSERT_EQ(Like(Joined(text), Joined(pattern)), is_match) << Joined(text) << " LIKE " << Joined(pattern);
    matches += is_match ? 1 : 0;
  }
  EXPECT_GT(matches, 1'000);
}

TEST(Like, TakesAnyEscapeAndEitherCase) {
  EXPECT_TRUE(Like("5%", "5é%", "é"));
  EXPECT_FALSE(Like("55", "5é%", "é"));
  EXPECT_TRUE(Like("a\\b", "a\\_", ""));
  EXPECT_TRUE(Like("%", "%%", "%"));
  EXPECT_FALSE(Like("a", "%%", "%"));
  EXPECT_TRUE(Like("ÉCOLE_", "éc%A_", "A", true));
  EXPECT_FALSE(Like("ÉCOLE", "éc%"));
  EXPECT_FALSE(LikePattern().Parse("a\\\\\\", "\\", false));
}

TEST(Like, NeverGoesBack) {
  std::string pattern;
  for (int part = 0; part < 2'000; ++part) pattern += "%a_";
  EXPECT_FALSE(Like(std::string(60'000, 'a'), pattern + "%b"));
  EXPECT_TRUE(Like(std::string(60'000, 'a') + "b", pattern + "%b"));
}

TEST(TextFunctions, CountCharactersAsPostgresDoes) {
  EXPECT_EQ(LengthOfText("añ😀"), 3);
  EXPECT_EQ(LeftOfText("añ😀z", 2), "añ");
  EXPECT_EQ(LeftOfText("añ😀z", -2), "añ");
  EXPECT_EQ(LeftOfText("añ", -3), "");
  EXPECT_EQ(RightOfText("añ😀z", 2), "😀z");
  EXPECT_EQ(RightOfText("añ😀z", -3), "z");
  EXPECT_EQ(RightOfText("añ", 9), "añ");
  EXPECT_EQ(SubstringOfText("añ😀z", 2, 2), "ñ😀");
  EXPECT_EQ(SubstringOfText("añ😀z", -1, 4), "añ");
  EXPECT_EQ(SubstringOfText("añ😀z", -5, 2), "");
  EXPECT_EQ(SubstringOfText("añ😀z", 3, std::nullopt), "😀z");
  EXPECT_EQ(SubstringOfText("añ😀z", 9, 1), "");
  EXPECT_EQ(PositionInText("añ😀z", "z"), 4);
  EXPECT_EQ(PositionInText("añ", ""), 1);
  EXPECT_EQ(PositionInText(std::string(300, 'a') + "ñz", "z"), 302);
  EXPECT_EQ(PositionInText(std::string(300, 'a'), "z"), 0);
  // The first byte of ñ is also that of é.
  EXPECT_EQ(TrimStartOfText("éxéñé", "xé"), "ñé");
  EXPECT_EQ(TrimEndOfText("éñéx", "xé"), "éñ");
}

TEST(TextFunctions, ChangeEachLetterAlone) {
  const auto in_case = [](std::string_view text, LetterCase to) {
    SecretVector<char> result;
    AppendInCase(text, to, result);
    return std::string(result.begin(), result.end());
  };
  EXPECT_EQ(in_case("@AZ[`az{", LetterCase::kLower), "@az[`az{");
  EXPECT_EQ(in_case("@AZ[`az{", LetterCase::kUpper), "@AZ[`AZ{");
  EXPECT_EQ(in_case("Straße ǆ ı", LetterCase::kUpper), "STRAßE Ǆ I");
  EXPECT_EQ(in_case("ΟΔΟΣ İ ẞ", LetterCase::kLower), "οδοσ i ß");
}

std::string CastAndBack(std::string_view text, SqlType type) {
  Column column(PortTypeOf(type), FormatOf(type), true);
  const bool is_read = AppendCastOfText(text, type, column);
  EXPECT_EQ(column.rows(), is_read ? 1 : 0);
  return is_read ? CastToText(column, 0) : "fails";
}

TEST(CastsOfTexts, ReadWhatPostgresReads) {
  using enum SqlType::Kind;
  const SqlType money{.kind = kNumeric, .precision = 5, .scale = 2};
  const std::vector<std::tuple<std::string, SqlType, std::string>> cases = {
      {" +32767\t", {kSmallint}, "32767"},
      {"-32768", {kSmallint}, "-32768"},
      {"32768", {kSmallint}, "fails"},
      {"-9223372036854775808", kBigintType, "-9223372036854775808"},
      {"9223372036854775808", kBigintType, "fails"},
      {"1.0", kIntegerType, "fails"},
      {"+-1", kIntegerType, "fails"},
      {"0x10", kIntegerType, "fails"},
      {"", kIntegerType, "fails"},
      {"-1.005", money, "-1.01"},
      {"000999.994", money, "999.99"},
      {"999.995", money, "fails"},
      {"1e3", money, "fails"},
      {".5E+1", money, "5.00"},
      {"5e-3", money, "0.01"},
      {"-5e-4", money, "0.00"},
      {"1.", money, "1.00"},
      {".", money, "fails"},
      {"1e", money, "fails"},
      {"NaN", money, "fails"},
      {"YE", kBooleanType, "true"},
      {"o", kBooleanType, "fails"},
      {"1e15", {kDouble}, "1e+15"},
      {"-infinity", {kReal}, "-Infinity"},
      {"1e40", {kReal}, "fails"},
      {"word", {kDouble}, "fails"},
      {"2024-02-29", {kDate}, "2024-02-29"},
      {"2023-02-29", {kDate}, "fails"},
      {"2024-02-29 23:30:00-05", {kDate}, "2024-02-29"},
      {"2024-02-29T23:30:00.50-05", {kTimestamp}, "2024-02-29 23:30:00.5"},
      {"2024-02-29 23:30-05", {kTimestampTz}, "2024-03-01 04:30:00+00"},
      {"2024-02-29", {kTimestampTz}, "2024-02-29 00:00:00+00"},
      {"2024-02-29 25:00", {kTimestamp}, "fails"},
      {"{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", {kUuid}, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
  };
  for (const auto& [text, type, expected] : cases) EXPECT_EQ(CastAndBack(text, type), expected) << text;
}

TEST(Dictionary, NumbersItsTextsInTheOrderOfTheirCodePoints) {
  std::mt19937 dice(2);
  std::vector<std::string> texts;
  while (texts.size() < 5'000)
    texts.push_back(Joined(RandomCharacters(dice, {"a", "aaaaaaa", "z", "é", "\uffee", "😀"}, 5)));
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  DictionaryBuilder builder;
  std::vector<std::uint32_t> numbers(texts.size());
  builder.Add(views, numbers);
  EXPECT_EQ(builder.Find(texts.back()), numbers.back());
  EXPECT_EQ(builder.Find("b"), std::nullopt);
  const SecretVector<std::uint32_t> codes = builder.Sort();
  const Column kept = builder.Kept();
  for (std::size_t i = 0; i < texts.size(); ++i) ASSERT_EQ(TextOfCode(kept, codes[numbers[i]]), texts[i]);
  const std::set<std::string> sorted(texts.begin(), texts.end());
  for (std::size_t code = 0; const std::string& text : sorted) ASSERT_EQ(TextOfCode(kept, code++), text);
  EXPECT_EQ(TextOfCode(kept, sorted.size()), std::nullopt);
}

// Offers store these bytes.
TEST(Dictionary, KeepsItsFormatAndNoticesDamage) {
  DictionaryBuilder builder;
  for (const std::string_view text : {"bc", "", "a", "bc"}) builder.Add(text);
  builder.Sort();
  Column kept = builder.Kept();
  EXPECT_EQ(AsText(kept.bytes()), std::string_view("\3\0\0\0\0\0\0\0\1\0\0\0\3\0\0\0abc", 19));
  kept.bytes()[12] = 4;
  EXPECT_THROW(TextOfCode(kept, 2), SystemError);
}

TEST(OrderedSpelling, IsInTheOrderOfItsTexts) {
  constexpr Type kThree = Spelling(3);
  std::optional<std::uint64_t> before;
  for (const std::string_view text : {"", "a", "a ", "aaa", "az", "b", "é", "\uffee", "😀", "😀😀😀"}) {
    std::uint64_t number = 0;
    WriteOrderedSpelling(text, kThree, AsMutableBytes(std::span(&number, 1)));
    EXPECT_EQ(ReadOrderedSpelling(AsBytes(std::span(&number, 1)), kThree), text);
    EXPECT_LT(std::exchange(before, number), number);
  }
}

}  // namespace
}  // namespace duet::relational
