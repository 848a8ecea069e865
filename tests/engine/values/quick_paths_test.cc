// Each quick way through a cell gives what the general way does.
#include <gmpxx.h>

#include <map>

#include "engine/base/ascii.h"
#include "engine/crypto/short_blake.h"
#include "engine/ir/clear_tables.h"
#include "engine/values/input_reader.h"
#include "engine/values/text_checks.h"
#include "engine/values/text_hash.h"
#include "engine/values/text_hasher.h"
#include "engine/values/text_rows.h"
#include "tests/support/circuits.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

// Every byte at every place of texts of up to two words and a half.
void ForEachOddByte(const std::function<void(const std::string&)>& check) {
  for (std::size_t size = 1; size <= 20; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      std::string text = std::string("kM@z[A`Z{a~!7kM@z[A`").substr(0, size);
      for (int byte = 0; byte < 256; ++byte) {
        text[at] = static_cast<char>(byte);
        check(text);
      }
    }
  }
}

TEST(QuickPaths, ScansAgreeWithLoops) {
  ForEachOddByte([](const std::string& text) {
    const bool is_printable = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    ASSERT_EQ(ascii::IsPrintable(text), is_printable);
    for (const std::size_t from : {0, 1})
      ASSERT_EQ(ascii::FindAny(text, from, ',', '\n', '"'), std::min(text.find_first_of(",\n\"", from), text.size()));
    if (!is_printable) return;
    std::string lower(text.size(), '?');
    ascii::CopyInLowerCase(text, lower.data());
    ASSERT_EQ(lower, Lowercase(text));
  });
}

TEST(QuickPaths, EveryBlakeKernelHashesAsLibsodiumDoes) {
  Dice dice(1);
  std::vector<ShortMessage> messages(kBlakeBlockBytes + 1);
  for (std::size_t size = 0; size < messages.size(); ++size) {
    messages[size].size = size;
    for (std::uint8_t& byte : AsMutableBytes(messages[size].words).first(size)) byte = dice();
  }
  for (const BlakeKernel& kernel : BlakeKernels()) {
    for (const std::size_t count : {0, 1, 3, 4, 5, 7, 8, 9, 129}) {
      std::vector<Block> hashes(count + 1);
      kernel.hash(messages.data(), hashes.data(), count);
      for (std::size_t i = 0; i <= count; ++i) {
        ASSERT_EQ(ToHex(AsBytes(std::span(&hashes[i], 1))),
                  ToHex(i < count ? HashNormalText(AsBytes(messages[i].words).first(i)) : TextHash{}))
            << kernel.name;
      }
    }
  }
}

TEST(QuickPaths, ATextHasTheHashOrTheErrorOfTheGeneralWay) {
  for (const Type type : {kText, kCaselessText}) {
    const InputPort port{.name = "x", .type = type, .is_optional = true};
    const InputReader reader(port, {}, false);
    Column quick(type, {}, false);
    Column general(type, {}, false);
    {
      TextHasher hasher(quick);
      const auto check = [&](const std::string& text) {
        const std::string expected = ErrorOf([&] {
          if (NormalText(text, type == kCaselessText).empty()) return void(general.AppendZeros(1));
          CheckTextIsMeant(text, type == kCaselessText, "x");
          general.AppendText(text);
        });
        ASSERT_EQ(ErrorOf([&] { reader.Append(text, quick, &hasher); }), expected);
      };
      ForEachOddByte(check);
      for (std::size_t size = 0; size < 300; ++size) check(std::string(size, 'Q'));
      for (const char* text : {"1001.0", "1.23E+15", "Jose\u0301"}) check(text);
    }
    EXPECT_GT(quick.rows(), 20'000);
    EXPECT_TRUE(quick == general);
  }
}

// A space before a number takes it the general way.
TEST(QuickPaths, ANumberReadsAndPrintsAsInTheGeneralWay) {
  Dice dice(2);
  std::size_t quick_ones = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::uint32_t width = 1 + Roll(dice, 72);
    const std::uint32_t places = Roll(dice, 2) * Roll(dice, 6);
    const Format format = places > 0 ? Format{Format::Notation::kDecimal, places} : Format{};
    const mpz_class size = (mpz_class(1) << (width - Roll(dice, 2))) - Roll(dice, 2);
    std::string text = (Roll(dice, 2) == 0 ? size : mpz_class(dice() >> Roll(dice, 64))).get_str();
    const std::size_t fraction = Roll(dice, 4) == 0 ? Roll(dice, 7) : places;
    if (fraction > 0 && fraction <= text.size()) text.insert(text.size() - fraction, ".");
    if (Roll(dice, 3) == 0) text.insert(0, "-");
    if (Roll(dice, 8) == 0) text[Roll(dice, text.size())] = static_cast<char>(Roll(dice, 128));

    const Column empty(Roll(dice, 2) == 0 ? Signed(width) : Unsigned(width), format, true);
    Column quick = empty;
    Column general = empty;
    quick_ones += Column(empty).AppendShortNumber(text, '.') ? 1 : 0;
    ASSERT_EQ(ErrorOf([&] { quick.AppendText(text); }), ErrorOf([&] { general.AppendText(" " + text); })) << text;
    ASSERT_TRUE(quick == general) << text;
    if (quick.rows() == 0) continue;
    Column wide(Signed(100), format, true);
    wide.AppendText(" " + text);
    ASSERT_EQ(quick.Text(0), wide.Text(0));
  }
  EXPECT_GT(quick_ones, 4000);
}

TEST(QuickPaths, KeptTextsSurviveTheEndsOfPieces) {
  Dice dice(3);
  std::vector<std::string> texts = {"", std::string(kKiB, 'a'), "", std::string(100'000, 'b')};
  while (texts.size() < 3000) texts.emplace_back(Roll(dice, 3) * Roll(dice, 900), static_cast<char>(dice()));
  TextRows rows;
  for (const std::string& text : texts) rows.Add(text);
  ASSERT_EQ(rows.size(), texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) ASSERT_EQ(rows[row], texts[row]);
}

TEST(QuickPaths, TheFirstRepeatedKeyIsThatOfAMap) {
  Dice dice(4);
  for (const std::uint32_t rows : {0, 1, 2, 31, 32, 33, 255, 256, 3000}) {
    for (const std::uint32_t width : {3, 8, 17, 128}) {
      const Column keys = RandomColumn(dice, width, true, rows);
      const Column values = RandomColumn(dice, 1, true, rows);
      std::optional<std::pair<std::uint32_t, std::uint32_t>> expected;
      std::map<std::string, std::uint32_t> firsts;
      for (std::uint32_t row = 0; row < rows && !expected; ++row) {
        const std::uint32_t first = firsts.emplace(keys.Text(row), row).first->second;
        if (values.Bit(first, 0) != values.Bit(row, 0)) expected = {first, row};
      }
      const std::array table = {Shared(ClearRows::Borrowed(keys)), Shared(ClearRows::Borrowed(values))};
      EXPECT_EQ(FindRepeatedRows(table, 1), expected);
    }
  }
}

}  // namespace
}  // namespace duet
