#include "daemon/store/job_record.h"

#include <gtest/gtest.h>

#include "engine/base/text.h"
#include "engine/values/shares.h"

namespace duet {
namespace {

JobResult ViewOfTexts(std::size_t rows) {
  ViewCells cells{.name = "city", .type = "text", .values = Column(kText, {}, true), .present = SecretBytes(rows, 1)};
  for (std::size_t row = 0; row < rows; ++row) cells.texts.Add("Bath");
  JobResult result{.views = Views(1)};
  result.views[0] = {.name = "towns", .rows = rows};
  result.views[0].columns.push_back(std::move(cells));
  return result;
}

TEST(ResultRows, OfAViewTakeASizeThatDoesNotCountThem) {
  for (const std::size_t rows : {0, 1, 100}) {
    const SecretBytes bytes = EncodeResult(ViewOfTexts(rows), 1000);
    EXPECT_EQ(bytes.size(), 1000U);
    const JobResult read = DecodeResult(bytes);
    EXPECT_EQ(read.views.at(0).rows, rows);
    EXPECT_TRUE(rows == 0 || read.views[0].columns.at(0).Text(rows - 1) == "Bath");
  }
  EXPECT_EQ(EncodeResult(ViewOfTexts(300), 1000).size(), 4000U);
}

TEST(ResultRows, KeepTextsTimestampsAndMarks) {
  Outputs outputs = {{"name", Column(Spelling(3), {}, true)},
                     {"seen", Column(Signed(64), kTimestampWithZone, false, 1)},
                     {"marked", Column(Unsigned(8), {}, false, 1)},
                     {"plain", Column(Unsigned(8), {}, false, 1)}};
  outputs[0].value.AppendText("Zo\u00eb");
  outputs[2].value.set_share(WithMark({.half = 1}, 0));
  outputs[3].value.set_share({.half = 0});
  EXPECT_TRUE(DecodeOutputs(EncodeOutputs(outputs)) == outputs);
}

TEST(ResultRows, OfFormat2StillOpen) {
  const std::string share =
      "0100000000000000"                  // The size of its name.
      "0c00000000000000"                  // 12 bits.
      "0100000000000000"                  // An array,
      "0200000000000000"                  // of two rows.
      "0300000000000000"                  // Signed,
      "0200000000000000"                  // and decimal,
      "0100000000000000"                  // with one place.
      "0200000000000000"                  // Half 1.
      "000102030405060708090a0b0c0d0e0f"  // The tag.
      "78"                                // "x".
      "ff0f1900";
  std::vector<std::uint8_t> bytes(1 + share.size());
  ASSERT_TRUE(FromHex("02" + share + share, bytes));
  Column expected(Signed(12), ParseFormat("decimal(1)").value(), true);
  expected.AppendText("-0.1");
  expected.AppendText("2.5");
  expected.set_share(ParseLabel("000102030405060708090a0b0c0d0e0f", 1, std::nullopt));
  EXPECT_TRUE(DecodeOutputs(bytes) == Outputs(2, {"x", expected}));
}

}  // namespace
}  // namespace duet
