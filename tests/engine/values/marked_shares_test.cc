#include "engine/values/shares.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

using testing::ElementsAre;

// The two shares of some rows, and of a mark if one is given.
std::array<Column, 2> SharesOfRows(std::size_t rows, std::optional<std::uint8_t> mark) {
  std::array<Column, 2> halves = SplitIntoShares(Column(Unsigned(8), {}, true, rows));
  if (!mark) return halves;
  halves[0].set_share(WithMark(halves[0].share().value(), 3));
  halves[1].set_share(WithMark(halves[1].share().value(), (*mark + 1) % 4));
  return halves;
}

class MarkedShares : public testing::Test {
 protected:
  Values Collect(const std::vector<Column>& shares) const {
    InputCollector inputs(program_->signature(), Party::k0);
    for (const Column& share : shares) inputs.AddColumn(inputs.OpenShare("x", share), share);
    return std::move(inputs).Finish();
  }

  SharedProgram program_ = ProgramOf("input shares.x: u8[n]; output r = shares.x to a");
};

TEST_F(MarkedShares, FillTheCompanionRowForRowAndOnlyIfOneHasAMark) {
  const Column plain = SharesOfRows(2, std::nullopt)[0];
  EXPECT_FALSE(Collect({plain})[1].has_value());
  const Values values =
      Collect({plain, SharesOfRows(2, 1)[0], SharesOfRows(1, std::nullopt)[0], SharesOfRows(1, 1)[1]});
  EXPECT_THAT(values[1].value().bytes(), ElementsAre(0, 0, 3, 3, 0, 2));
  // Without a label, the terms would tell the peer a hash of these few bits.
  EXPECT_EQ(values[1].value().share(), values[0].value().share());
}

TEST_F(MarkedShares, JoinOnlyIfTheirMarksAddUpToNone) {
  const auto join = [](std::uint8_t mark) {
    const std::array<Column, 2> halves = SharesOfRows(1, mark);
    return ErrorOf([&] { JoinShares(halves[0], halves[1], "total"); });
  };
  EXPECT_EQ(join(0), "no error");
  EXPECT_THAT(join(1), IsError("OVERFLOW", "'total'"));
  EXPECT_THAT(join(2), IsError("DIVISION_BY_ZERO", "'total'"));
  EXPECT_THAT(join(3), IsError("REPEATED_KEY", "'total'"));
}

TEST(Companions, CountAgainstTheLimits) {
  const SharedProgram program = ProgramOf("input a.x: optional text(8)[n]; output r = a.x to a");
  std::uint64_t reserved = 0;
  InputCollector inputs(program->signature(), Party::k0, [&](std::uint64_t bytes) { reserved += bytes; });
  inputs.AddTexts(inputs.Open("x", true), std::to_array<std::string_view>({"oak", ""}));
  const Values values = std::move(inputs).Finish();
  EXPECT_EQ(reserved, 2 * (16 + 1 + 21));
  EXPECT_EQ(BytesOf(values), reserved);
  EXPECT_EQ(values[0].value().Text(1), std::string(32, '0'));
}

}  // namespace
}  // namespace duet
