#include "engine/values/inputs.h"

#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

class Inputs : public testing::Test {
 protected:
  Signature signature_ = BristolSignature({{8, 8, 8, 0}, {1}}, {}, {});
  InputCollector inputs_{signature_, Party::k1};
};

TEST_F(Inputs, TakeNamesWithOrWithoutTheirPartyAndNeedNoneOfWidthZero) {
  inputs_.AddText(inputs_.Open("1.in1", false), "5");
  inputs_.AddText(inputs_.Continue("in2"), "6");
  inputs_.AddText(inputs_.Continue("in2"), "7");
  const Values expected = {std::nullopt, ColumnOf(8, false, {5}), ColumnOf(8, true, {6, 7}), ColumnOf(0, false, {0})};
  EXPECT_TRUE(std::move(inputs_).Finish() == expected);
}

TEST_F(Inputs, RefuseUnknownForeignRepeatedAndMissingNames) {
  EXPECT_THAT(ErrorOf([&] { inputs_.Open("in9", false); }),
              IsError("BAD_INPUT", "no input 'in9'; the circuit has in0 to in3"));
  EXPECT_THAT(ErrorOf([&] { inputs_.Open("in0", false); }), IsError("BAD_INPUT", "in0 belongs to party 0"));
  EXPECT_THAT(ErrorOf([&] { inputs_.Open("0.in1", false); }), IsError("BAD_INPUT", "in1 belongs to party 1"));
  inputs_.AddText(inputs_.Open("in1", false), "1");
  EXPECT_THAT(ErrorOf([&] { inputs_.Continue("in1"); }), IsError("BAD_INPUT", "in1 is given twice"));
  EXPECT_THAT(ErrorOf([&] { std::move(inputs_).Finish(); }),
              IsError("BAD_INPUT", "in2 (8 bits, from party 1) is missing"));
}

TEST_F(Inputs, NeedOneLength) {
  inputs_.AddText(inputs_.Open("in1", true), "1");
  inputs_.Open("in2", true);
  EXPECT_THAT(ErrorOf([&] { std::move(inputs_).Finish(); }), IsError("BAD_INPUT", "in1 has 1 rows and in2 has 0"));
}

TEST(InputLimits, AreCheckedBeforeNarrowElementsAreWidened) {
  const Signature wide = BristolSignature({{1 << 23}, {1}}, {}, {});
  InputCollector inputs(wide, Party::k0);
  const std::vector<std::uint8_t> elements(1'000'000);
  EXPECT_THAT(ErrorOf([&] { inputs.AddPacked(inputs.Open("in0", true), elements, 1, false); }),
              IsError("BAD_INPUT", "limit of 512 MiB"));
}

TEST(ProgramInputs, NeedTheirOwnerOnlyWhereItIsAmbiguous) {
  const SharedProgram program =
      ProgramOf("input a.x: u8; input b.x: u8[n]; input public.k: u8; output s = a.x + b.x to a");
  const auto error = [&](const Texts& texts, std::optional<Party> party) {
    return ErrorOf([&] { InputsOf(*program, texts, party); });
  };
  EXPECT_EQ(error({{"x", "1"}, {"k", "1"}}, Party::k0), "no error");
  EXPECT_THAT(error({{"x", "1"}}, std::nullopt), IsError("BAD_INPUT", "'x' could be a.x or b.x"));
  EXPECT_THAT(error({{"x", "1"}}, Party::k0), IsError("BAD_INPUT", "public.k (u8, from both parties) is missing"));
  EXPECT_THAT(error({{"b.x", "[1]"}}, Party::k0), IsError("BAD_INPUT", "b.x belongs to b, not to a"));
  EXPECT_THAT(error({{"x", "1"}}, Party::k1), IsError("BAD_INPUT", "b.x is an array"));
  EXPECT_THAT(error({{"public.x", "1"}}, Party::k0), IsError("BAD_INPUT", "the program has a.x, b.x, public.k"));
}

}  // namespace
}  // namespace duet
