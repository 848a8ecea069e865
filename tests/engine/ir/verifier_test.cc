#include "engine/ir/verifier.h"

#include <gmock/gmock.h>

#include "engine/ir/printer.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

Computation SmallGraph() {
  return GraphAt(
      *ProgramOf(
          "input a.k: u8[n]; input b.v: i4[n]; let k, v = sort(a.k, b.v); output r = wrap(sum(v[1:n] * 3)) to a"),
      {5});
}

TEST(Graph, IsPrintedWithItsResultsAndAttributes) {
  EXPECT_EQ(Print(SmallGraph()), R"(%0 = input 0 : u8, 5 rows, a  # a.k
%1 = input 1 : i4, 5 rows, b  # b.v
%2 = sort %0, %1 : (u8, i4), 5 rows, joint
%4 = result 1 of %2 : i4, 5 rows, joint
%5 = view %4[4 from 1] : i4, 4 rows, joint
%6 = constant 3 : i4 in 2 bits, public
%7 = multiply %5, %6 : i4, 4 rows, joint
%8 = sum %7 : i4, joint
%9 = copy %8 : i4, joint
output r = %9 to a
)");
}

TEST(Graph, TheVerifierNamesTheNodeThatIsWrong) {
  const auto error = [](Op op, const std::function<void(GraphNode&)>& spoil) {
    Computation computation = SmallGraph();
    std::vector<GraphNode> nodes = std::move(computation.graph).TakeNodes();
    spoil(*std::ranges::find(nodes, op, &GraphNode::op));
    computation.graph = Graph(std::move(nodes));
    return ErrorOf([&] { Verify(computation); });
  };
  EXPECT_EQ(error(Op::kSum, [](GraphNode& /*node*/) {}), "no error");
  EXPECT_THAT(error(Op::kSum, [](GraphNode& node) { node.owner = Owner::kParty0; }),
              IsError("INTERNAL", "could not know"));
  EXPECT_THAT(error(Op::kSum, [](GraphNode& node) { node.type = Signed(9); }), IsError("INTERNAL", "wrong type"));
  EXPECT_THAT(error(Op::kSum, [](GraphNode& node) { node.attribute = FieldAttribute{}; }),
              IsError("INTERNAL", "attribute"));
  EXPECT_THAT(error(Op::kMultiply, [](GraphNode& node) { node.operands.pop_back(); }),
              IsError("INTERNAL", "number of operands"));
  EXPECT_THAT(error(Op::kMultiply, [](GraphNode& node) { ++node.rows; }), IsError("INTERNAL", "other lengths"));
  EXPECT_THAT(error(Op::kMultiply, [](GraphNode& node) { node.operands[0] = 99; }), IsError("INTERNAL", "later node"));
  EXPECT_THAT(error(Op::kResult, [](GraphNode& node) { node.attribute = ResultAttribute{2}; }),
              IsError("INTERNAL", "no result"));
  EXPECT_THAT(error(Op::kView, [](GraphNode& node) { ++std::get<ViewAttribute>(node.attribute).pieces[0].first; }),
              IsError("INTERNAL", "do not exist"));
}

}  // namespace
}  // namespace duet
