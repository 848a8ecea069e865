#include "engine/planner/binding.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/support/programs.h"

namespace duet {
namespace {

void ExpectEachSecretBitEntersOnceAndUnworked(const Plan& plan) {
  std::set<std::array<std::uint64_t, 3>> entered;
  std::vector<Batch> batches;
  for (const PlannedOperator& planned : plan.operators) {
    const Owner owner = planned.op->description().owner;
    EXPECT_TRUE(owner == Owner::kPublic || owner == Owner::kJoint);
    BatchesOf(*planned.op, kSlicedBatching).ForEach([&](const Batch& batch) { batches.push_back(batch); });
  }
  for (const Batch& batch : batches) {
    for (const Load& load : batch.step->clear.loads) {
      for (const Piece& piece : load.leaf.pieces) EXPECT_EQ(piece.source.owner, Owner::kPublic);
    }
    for (const Load& load : batch.step->joint.loads) {
      ForEachPiece(load, batch, [&](const Source& source, std::uint64_t /*row*/, RowRun run) {
        if (source.owner == Owner::kJoint || source.owner == Owner::kPublic) return;
        ASSERT_EQ(source.kind, Source::Kind::kInput);
        EXPECT_EQ(source.owner, OwnerOf(plan.signature().inputs.at(source.index).owner));
        for (std::uint64_t i = 0; i < run.count * load.bits.size(); ++i) {
          const std::uint64_t row = run.first + run.step * (i % run.count);
          EXPECT_TRUE(entered.insert({source.index, row, load.bits[i / run.count]}).second);
        }
      });
    }
  }
  EXPECT_EQ(entered.size(), plan.FedBits(Owner::kParty0) + plan.FedBits(Owner::kParty1));
}

TEST(Binding, NoPartyWorksInTheClearAndNoInputBitEntersTwice) {
  for (const char* value : {"a.x * a.x + b.y", "a.x * a.k", "a.x + reverse(a.x)", "a.x * sum(a.x)", "a.x + a.x[1]",
                            "concat(a.x, a.x) ^ concat(b.y, b.y)", "concat(a.x, [a.k, a.k])", "edit_distance(a.x, b.y)",
                            "fill(n, a.k) + b.y", "a.k * a.k + sum(b.y * a.k)", "a.x[a.k & 3] + public.p * public.p",
                            "select(a.k > 3, min(a.x), a.x[0])"}) {
    SCOPED_TRACE(value);
    const SharedProgram program = ProgramOf(fmt::format(
        "input a.x: u8[n]; input a.k: u8; input b.y: u8[n]; input public.p: u8[n]; output r = {} to a", value));
    const Values inputs =
        InputsOf(*program, {{"x", "[9,200,3,77]"}, {"k", "6"}, {"y", "[1,3,77,250]"}, {"p", "[4,5,6,7]"}});
    const Computation computation = GraphOf(*program, inputs);
    const Plan plan = BoundPlanOf(computation);
    ExpectEachSecretBitEntersOnceAndUnworked(plan);
    EXPECT_TRUE(RunInClear(plan, inputs) == RunInClear(PlanOf(computation), inputs));
    for (const char* protocol : {"cut-and-choose", "authenticated"})
      EXPECT_EQ(PlanUnder(protocol, computation).hash, plan.hash);
  }
}

TEST(Binding, ACheatersNanLosesItsPayload) {
  const SharedProgram program = ProgramOf("input a.x: f32[n]; output r = reverse(a.x) to a");
  Values inputs = InputsOf(*program, {{"x", "[nan,-1]"}});
  inputs[0]->SetBit(0, 0, 1);
  EXPECT_EQ(ToHex(RunInClear(BoundPlanOf(GraphOf(*program, inputs)), inputs)[0]->bytes()), "000080bf0000c07f");
}

TEST(Binding, AnInputThatIsReadOnceStillStreams) {
  const SharedProgram program = ProgramOf("input a.x: u32[n]; input b.y: u32[n]; output r = sum(a.x * a.x + b.y) to a");
  const auto held = [&](std::uint64_t rows) {
    return FootprintOf(BoundPlanOf(GraphAt(*program, {rows})), kSlicedBatching).joint;
  };
  EXPECT_LT(held(100'000'000), 3 * held(1'000'000));
}

}  // namespace
}  // namespace duet
