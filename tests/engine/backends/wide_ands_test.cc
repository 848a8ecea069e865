// Wide ANDs on OTs: their answers, their price, what each side sees of them, and where they are chosen.
#include "engine/circuit/wide_ands.h"

#include <gmock/gmock.h>

#include <set>

#include "engine/backends/additive/additive.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/backends/gmw/wide_level.h"
#include "tests/support/by_messages.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

const Gmw kGmwOnOts(WideAndsByOts::kAlways);
const Additive kAdditiveOnOts(WideAndsByOts::kAlways);

std::uint64_t DemandFor(Kind kind, const Cost& cost) {
  const auto found = std::ranges::find(cost.demands, kind, &Demand::kind);
  return found == cost.demands.end() ? 0 : found->items;
}

// Party 0's outputs. The run itself fails unless it takes just the correlations that were priced.
Values RunAtItsPrice(const Backend& protocol, const Plan& plan, const Values& inputs, ProtocolRun& run) {
  run.source = OtSource::kSoftSpoken;
  run.Run(protocol, plan, inputs);
  for (const Party party : {Party::k0, Party::k1}) {
    EXPECT_EQ(protocol.Price(plan, party).sent, run.sides.at(IndexOf(party)).online.size());
    EXPECT_EQ(protocol.Price(plan, party).received, run.sides.at(IndexOf(Other(party))).online.size());
  }
  return run.sides[0].outputs;
}

Values RunAtItsPrice(const Backend& protocol, const Plan& plan, const Values& inputs) {
  ProtocolRun run;
  return RunAtItsPrice(protocol, plan, inputs, run);
}

// The lowest bit of a value is the condition, and the rest is masked by it. Each is in0's, in1's or their XOR.
Circuit Masking(std::uint32_t width, Owner condition, Owner value) {
  Builder builder({1 + width, 1 + width});
  const std::array words = {builder.Input(0), builder.Input(1)};
  const auto bit = [&](Owner owner, std::uint32_t i) {
    return owner == Owner::kJoint ? builder.Xor(words[0][i], words[1][i])
                                  : words.at(owner == Owner::kParty0 ? 0 : 1)[i];
  };
  const Wire shared = bit(condition, 0);
  Word masked;
  for (std::uint32_t i = 1; i <= width; ++i) masked.push_back(builder.And(shared, bit(value, i)));
  builder.Output(masked);
  return std::move(builder).Finish();
}

Values RandomInputs(Dice& dice, const Circuit& circuit, std::size_t rows) {
  Values inputs;
  for (const std::uint32_t width : circuit.widths.inputs) inputs.emplace_back(RandomColumn(dice, width, true, rows));
  return inputs;
}

TEST(WideAnds, TakeTwoOtsARowAndOneFlightAtAnyWidthAndRows) {
  Dice dice(1);
  const std::array widths = {kLeastWideAnd, 63U, 64U, 65U, 127U, 128U, 129U, 257U, 700U};
  for (std::size_t turn = 0;
       const std::size_t rows : {1,    2,    63,   64,   65,   127,  128, 129,    255,  256,  257,
                                 1023, 1024, 1025, 2047, 2048, 1025, 257, 65'537, 4096, 4097, 2049}) {
    const std::uint32_t width = widths.at(turn++ % widths.size());
    const Circuit circuit = Masking(width, Owner::kJoint, Owner::kJoint);
    const Values inputs = RandomInputs(dice, circuit, rows);
    const Plan plan = PlanOf(circuit, inputs, {}, {Audience::kParty0});
    EXPECT_TRUE(RunAtItsPrice(kGmwOnOts, plan, inputs) == EvaluateWireByWire(circuit, inputs))
        << rows << " of " << width;
    const Cost cost = kGmwOnOts.Price(plan, Party::k0);
    EXPECT_EQ(cost.and_gates, width * rows);
    EXPECT_EQ(cost.sent, DivideRoundingUp((width + 1) * rows, 8));
    EXPECT_EQ(cost.flights, 2U);
    EXPECT_EQ(DemandFor(Kind::kBitTriples, cost), 0U);
    EXPECT_EQ(DemandFor(Kind::kOtSend, cost), rows);
    EXPECT_EQ(DemandFor(Kind::kOtReceive, cost), rows);
  }
}

TEST(WideAnds, TakeNoOtForAShareThatIsAlwaysZero) {
  Dice dice(2);
  constexpr std::size_t kRows = 200;
  for (const Owner condition : {Owner::kParty0, Owner::kParty1, Owner::kJoint}) {
    for (const Owner value : {Owner::kParty0, Owner::kParty1, Owner::kJoint}) {
      const Circuit circuit = Masking(70, condition, value);
      const Values inputs = RandomInputs(dice, circuit, kRows);
      const Plan plan = VerbatimPlanOf(circuit, inputs);
      EXPECT_TRUE(RunAtItsPrice(kGmwOnOts, plan, inputs) == EvaluateWireByWire(circuit, inputs));
      const Cost cost = kGmwOnOts.Price(plan, Party::k0);
      EXPECT_EQ(DemandFor(Kind::kOtSend, cost), value != Owner::kParty1 && condition != Owner::kParty0 ? kRows : 0);
      EXPECT_EQ(DemandFor(Kind::kOtReceive, cost), value != Owner::kParty0 && condition != Owner::kParty1 ? kRows : 0);
    }
  }
}

// Bursts of gates share an operand, on either side, with constants, repeats and unread gates among them.
TEST(WideAnds, RandomCircuitsAgreeWithAPlainEvaluator) {
  Dice dice(3);
  std::uint64_t ots = 0;
  for (int turn = 0; turn < 60; ++turn) {
    Circuit circuit{.widths = {{1 + Roll(dice, 20), 1 + Roll(dice, 20)}, {60}}};
    Wire wires = circuit.first_gate_wire();
    for (int burst = 0; burst < 14; ++burst) {
      const Wire shared = Roll(dice, wires);
      const Wire below = 1 + Roll(dice, wires);
      const GateKind kind = Roll(dice, 3) == 0 ? GateKind::kXor : GateKind::kAnd;
      for (std::uint32_t i = Roll(dice, 4 * kLeastWideAnd); i > 0; --i, ++wires) {
        const Wire other = Roll(dice, below);
        circuit.gates.push_back(Roll(dice, 2) == 0 ? Gate{kind, shared, other} : Gate{kind, other, shared});
      }
    }
    while (circuit.outputs.size() < 60) circuit.outputs.push_back(Roll(dice, wires));
    const Values inputs = RandomInputs(dice, circuit, 1 + Roll(dice, 200));
    const Plan plan = turn % 3 == 0 ? PlanOf(circuit, inputs) : VerbatimPlanOf(circuit, inputs);
    EXPECT_TRUE(RunAtItsPrice(kGmwOnOts, plan, inputs) == EvaluateWireByWire(circuit, inputs)) << turn;
    EXPECT_EQ(kGmwOnOts.Price(plan, Party::k0).flights, Gmw().Price(plan, Party::k0).flights);
    ots += DemandFor(Kind::kOtSend, kGmwOnOts.Price(plan, Party::k0));
  }
  EXPECT_GT(ots, 10'000U);
}

TEST(WideAnds, RunInNetworksTreesAndScansAndBesideRings) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: u24[n]; input b.y: u24[n]; input public.p: u24
    let sums = wrap(a.x * b.y + a.x)
    let keys, moved = sort(sums, a.x ^ b.y)
    let found, value = lookup_first((sums & 63) as u6, (a.x & 63) as u6, b.y)
    output sorted = keys ^ moved ^ value ^ sort(concat(a.x, b.y))[0:n] to a
    output picked = select(a.x > public.p, sums ^ public.p, ~b.y) ^ select(sums > b.y, concat(a.x[1:n], b.y[0:1]), 0) to a
    output top = max(sums) ^ moved[argmin(a.x ^ b.y)] ^ wrap(sum(select(sums < a.x, sums, b.y))) to a)");
  Dice dice(4);
  const auto random = [&](bool is_array) {
    return RandomColumn(dice, 24, is_array, 131).As(Unsigned(24), {}, is_array);
  };
  const Values inputs = {random(true), random(true), random(false)};
  const Computation computation = GraphOf(*program, inputs);
  const Values expected = RunInClear(PlanOf(computation), inputs);
  CircuitCache circuits;
  Planner planner(computation, circuits);
  for (const Backend* protocol : std::array<const Backend*, 2>{&kGmwOnOts, &kAdditiveOnOts}) {
    for (const PlanTarget target : protocol->targets()) {
      const Plan& plan = planner.PlanFor(target);
      EXPECT_TRUE(RunAtItsPrice(*protocol, plan, inputs) == expected) << protocol->name();
      EXPECT_LT(DemandFor(Kind::kBitTriples, protocol->Price(plan, Party::k0)), plan.and_gates * 3 / 4);
    }
  }
}

// The inputs are zeros, so only the OTs make the lines differ. A side sends its flips, and then a line for each gate.
TEST(WideAnds, EveryBitSentHasAPadOfItsOwn) {
  constexpr std::size_t kRows = 256;
  for (const std::uint32_t width : {40, 128, 129, 600}) {
    const Circuit circuit = Masking(width, Owner::kJoint, Owner::kJoint);
    const Values zeros = {Column(1 + width, true, kRows), Column(1 + width, true, kRows)};
    std::set<std::uint64_t> seen;
    for (int job = 0; job < 2; ++job) {
      ProtocolRun run;
      RunAtItsPrice(kGmwOnOts, PlanOf(circuit, zeros), zeros, run);
      for (const ProtocolRun::Side& side : run.sides) {
        std::vector<std::uint64_t> words((1 + width) * kRows / 64);
        std::copy_n(side.online.begin(), 8 * words.size(), AsMutableBytes(words).begin());
        EXPECT_NEAR(ShareOfOnes(AsBytes(words).first(kRows / 8)), 0.5, 0.2);
        EXPECT_NEAR(ShareOfOnes(AsBytes(words)), 0.5, 0.03);
        seen.insert(words.begin(), words.end());
      }
    }
    EXPECT_EQ(seen.size(), 4 * (1 + width) * kRows / 64) << width;
  }
}

// Hands out one OT again and again, whose receiver's message is known to the test.
class FixedOts final : public Supply {
 public:
  FixedOts(Block zero, Block one) : zero_(zero), one_(one) {}

  Correlations Take(Kind /*kind*/) override {
    SenderOts ots = SenderOts::WithRoomFor(1);
    ots.zero[0] = zero_;
    ots.one[0] = one_;
    return ots;
  }
  const TaskKeys& task_keys() const override { throw InternalError("no keys"); }

 private:
  Block zero_;
  Block one_;
};

// The peer has one of the two messages, so a pad that followed from that one alone would hide nothing.
TEST(WideAnds, EveryWordOfAPadDependsOnBothMessages) {
  constexpr std::uint32_t kWidth = 320;
  const std::vector<Block> messages = SeededBlocks(3, 5);
  const auto sent_under = [&](Block zero, Block one) {
    std::vector<std::uint64_t> words(kWidth / 64);
    Taps taps;
    RunBoth(taps, [&](std::size_t index, Channel& peer) {
      if (index == 1) return;
      FixedOts supply(zero, one);
      ProtocolRun::Side observer;
      const Context context{Party::k0, NewTask(), peer, supply, observer};
      BitMatrix slots;
      slots.ShapeForGates(2, 1);
      const std::array wides = {WideAnd{kWidth, {true, false}}};
      WideLevel level(context);
      std::ranges::copy(level.Mask(slots, wides, std::vector<SlotGate>(kWidth), 1), AsMutableBytes(words).begin());
    });
    return words;
  };
  const std::vector<std::uint64_t> first = sent_under(messages[0], messages[1]);
  EXPECT_THAT(sent_under(messages[2], messages[1]), testing::Pointwise(testing::Ne(), first));
  EXPECT_THAT(sent_under(messages[0], messages[2]), testing::Pointwise(testing::Ne(), first));
}

Plan PlanOfRows(std::string_view outputs, std::uint64_t rows) {
  const SharedProgram program =
      ProgramOf(fmt::format("input a.k: u32[n]; input b.l: u32[n]; input a.x: u64[n]; input b.y: u64[n]\n{}", outputs));
  return PlanOf(GraphAt(*program, {rows}));
}

constexpr std::string_view kSharedSort = "let k, moved = sort(a.k ^ b.l, a.x ^ b.y); output r = moved to a";

// A comparator has 32 + 17 bits of key, and swaps 64 more. Only the comparison is left to take triples.
TEST(WideAnds, ALargeSortOfSharedKeysTakesTheLowerPrice) {
  const Plan plan = PlanOfRows(kSharedSort, 100'000);
  for (const Cost& cost : {Gmw().Price(plan, Party::k0), Additive().Price(plan, Party::k1)}) {
    const std::uint64_t comparators = DemandFor(Kind::kOtSend, cost);
    EXPECT_EQ(cost.and_gates, comparators * (49 + 49 + 64));
    EXPECT_EQ(DemandFor(Kind::kOtReceive, cost), comparators);
    EXPECT_LE(DemandFor(Kind::kBitTriples, cost), comparators * 50);
    EXPECT_LT(cost.pooled_bytes(), comparators * (4 * 50 + 2 * 113 + 2) / 8);
  }
}

TEST(WideAnds, TheOptimiserLeavesSelectsAndSwapsWhole) {
  const auto share_on_triples = [](std::string_view outputs) {
    const Plan plan = PlanOfRows(outputs, 1'000'000);
    return static_cast<double>(DemandFor(Kind::kBitTriples, Gmw().Price(plan, Party::k0))) / plan.and_gates;
  };
  EXPECT_LT(share_on_triples("output r = select((a.k ^ b.l) & 1 == 1, a.x, b.y) to a"), 0.01);
  EXPECT_LT(share_on_triples("output r = max(a.x ^ b.y) to a"), 0.52);
  EXPECT_LT(share_on_triples("output r = sort(concat(a.x, b.y))[n] to a"), 0.52);
  EXPECT_LT(share_on_triples("output r = shuffle(a.x ^ b.y) to a"), 0.01);
  EXPECT_LT(share_on_triples("output r = (a.x ^ b.y)[a.k[0] as u19] to a"), 0.1);
}

TEST(WideAnds, ASmallJobKeepsToTriples) {
  for (const std::uint64_t rows : {2, 100, 2000}) {
    const Plan plan = PlanOfRows(kSharedSort, rows);
    EXPECT_GT(DemandFor(Kind::kOtSend, kGmwOnOts.Price(plan, Party::k0)), 0U);
    const Cost cost = Gmw().Price(plan, Party::k0);
    EXPECT_EQ(cost.demands.size(), 1U) << rows;
    EXPECT_EQ(DemandFor(Kind::kBitTriples, cost), plan.and_gates);
  }
}

}  // namespace
}  // namespace duet
