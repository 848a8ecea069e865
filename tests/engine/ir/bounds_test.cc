// The bounds of a graph's values.
#include "engine/ir/bounds.h"

#include <gmock/gmock.h>

#include "tests/support/programs.h"

namespace duet {
namespace {

TEST(Bounds, FollowArithmeticUntilItMayWrap) {
  const auto text = [](const std::string& value) {
    const Computation computation =
        GraphAt(*ProgramOf("input a.x: i8[n]; input b.y: u4[n]; output r = " + value + " to a"), {10});
    const Bounds bounds = BoundsOfValues(computation.graph).at(computation.graph[computation.outputs[0]].operands[0]);
    return fmt::format("{} {} in {}", bounds.low.get_str(), bounds.high.get_str(), bounds.bits());
  };
  EXPECT_EQ(text("a.x as i64"), "-128 127 in 8");
  EXPECT_EQ(text("a.x as i64 - b.y as i64"), "-143 127 in 9");
  EXPECT_EQ(text("sum(a.x as i64 * b.y as i64)"), "-19200 19050 in 16");
  EXPECT_EQ(text("select(a.x < 0, b.y as i64 + 1, 100)"), "1 100 in 7");
  EXPECT_EQ(text("a.x + 1"), "-128 127 in 8");
  EXPECT_EQ(text("a.x as u16"), "0 65535 in 16");
  EXPECT_EQ(text("b.y as u8 - 1"), "0 255 in 8");
}

}  // namespace
}  // namespace duet
