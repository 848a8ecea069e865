// What a new operator can rely on: messages in mid-job, shares from and to circuits, its price and its checks.
#include "engine/runtime/operator.h"

#include <gmock/gmock.h>

#include "engine/compiler/circuit_verifier.h"
#include "engine/operators/plan_builder.h"
#include "engine/planner/local_work.h"
#include "engine/runtime/plan_printer.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

constexpr std::uint64_t kSharedRows = 1001;

// Party 0 sends a random mask, and each side reverses its shares under it and keeps them as its own words. Party 1 also
// XORs in words of its own.
class ReverseShares final : public Operator {
 public:
  ReverseShares(RegisterId shares, RegisterId own, const std::array<RegisterId, 2>& words)
      : Operator({"reverse shares", kSharedRows}) {
    reads_ = {shares, own};
    writes_ = {words[0], words[1]};
  }

  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override {
    (party == Party::k0 ? cost.sent : cost.received) += kSharedRows;
    ++cost.flights;
  }
  void RunMessages(const Exchange& exchange) const override {
    const Party party = exchange.context.party;
    Column mask(8, true, kSharedRows);
    mask.Randomise();
    party == Party::k0 ? exchange.context.peer.Send(mask.bytes()) : exchange.context.peer.Receive(mask.bytes());
    const Bytes shares = exchange.shares[reads_[0]].value().bytes();
    const SharedRows words = Shared(ClearRows::Zeros(8, kSharedRows));
    for (std::uint64_t row = 0; row < kSharedRows; ++row)
      *words->LanesAt(row) = shares[kSharedRows - 1 - row] ^ mask.bytes()[row];
    if (const SharedRows own = exchange.clear.Find({Source::Kind::kRegister, reads_[1], Owner::kParty1})) {
      for (std::uint64_t row = 0; row < kSharedRows; ++row) *words->LanesAt(row) ^= *own->LanesAt(row);
    }
    exchange.clear.Set(writes_[IndexOf(party)], words);
  }
};

const Program& ReversingProgram() {
  static const SharedProgram kProgram =
      ProgramOf("input a.x: u8[n]; input b.y: u8[n]; output r = wrap((reverse(a.x + b.y) ^ (b.y / 3)) * b.y) to a, b");
  return *kProgram;
}

// That program, with ReverseShares between its two circuits.
Plan PlanWithMessages(const std::function<void(std::vector<Register>&, std::vector<SharedOperator>&)>& spoil =
                          [](auto&... /*parts*/) {}) {
  const auto computation = std::make_shared<const Computation>(GraphAt(ReversingProgram(), {kSharedRows}));
  PlanBuilder builder(*computation);
  const RegisterId shares = builder.NewRegister({8, kSharedRows, Owner::kJoint, Representation::kShares});
  const std::array words = {builder.NewRegister({8, kSharedRows, Owner::kParty0, Representation::kWords}),
                            builder.NewRegister({8, kSharedRows, Owner::kParty1, Representation::kWords})};
  const std::array<Source, 4> sources = {{{Source::Kind::kInput, 0, Owner::kParty0},
                                          {Source::Kind::kInput, 1, Owner::kParty1},
                                          {Source::Kind::kRegister, words[0], Owner::kParty0},
                                          {Source::Kind::kRegister, words[1], Owner::kParty1}}};
  const auto third = static_cast<NodeId>(std::ranges::find(builder.graph().nodes(), Op::kDivide, &GraphNode::op) -
                                         builder.graph().nodes().begin());
  Graph cell;
  for (const Source& source : sources) cell.Input(cell.size(), Unsigned(8), source.owner, std::nullopt, 8);
  const auto map = [&](NodeId value, RegisterId to) {
    const auto leaf_of = [&](std::uint32_t input) { return Leaf{{{sources.at(input), 0, kSharedRows, 0, 1}}}; };
    return std::make_shared<MapOperator>(kSharedRows, builder.UseOfCell(cell, {value}, leaf_of, {{to, 8}}));
  };
  std::vector<SharedOperator> operators = {map(cell.Apply(Op::kAdd, {0, 1}), shares),
                                           std::make_shared<ReverseShares>(shares, builder.RegisterOf(third), words),
                                           map(cell.Apply(Op::kMultiply, {cell.Apply(Op::kXor, {2, 3}), 1}), 0),
                                           std::make_shared<OpenOperator>(computation)};
  operators = WithLocalWork(builder, operators);
  CircuitCache circuits;
  for (const SharedOperator& op : operators) {
    for (CircuitUse& use : op->circuits()) use.Compile(Family::kSize, circuits, builder.registers());
  }
  spoil(builder.registers(), operators);
  return AssemblePlan(computation, builder.registers(), operators);
}

TEST(Operator, CanTakeSharesFromACircuitTalkToThePeerAndFeedTheNextCircuit) {
  Dice dice(1);
  Values inputs;
  for (int side = 0; side < 2; ++side)
    inputs.emplace_back(RandomColumn(dice, 8, true, kSharedRows).As(Unsigned(8), {}, true));
  const Values expected = Evaluate(GraphOf(ReversingProgram(), inputs), inputs);
  const Plan plan = PlanWithMessages();
  for (const Backend* backend : Backends()) {
    if (backend->security() != Security::kSemiHonest) continue;
    for (const Party garbler : {Party::k0, Party::k1}) {
      const Backend& chosen = *WithGarbler(backend, garbler);
      ProtocolRun run;
      run.Run(chosen, plan, inputs);
      for (const Party party : {Party::k0, Party::k1}) {
        EXPECT_TRUE(run.sides.at(IndexOf(party)).outputs == expected) << chosen.name();
        EXPECT_EQ(chosen.Price(plan, party).UnpooledTraffic()[0], run.taps.at(IndexOf(party)).sent.size())
            << chosen.name();
      }
    }
  }
}

TEST(Operator, NoInputBitIsReadAheadOfItsMessagesAndAReplayRefusesIt) {
  const Plan plan = PlanWithMessages();
  const Values inputs = {Column(Unsigned(8), {}, true, kSharedRows), std::nullopt};
  LocalInputStream local_inputs(plan, kSlicedBatching, inputs, {Owner::kParty0}, [] {}, NewTask());
  std::vector<std::uint64_t> bits(WordsFor(8 * kSharedRows));
  local_inputs.Take(bits.data(), 0, 8 * kSharedRows);
  EXPECT_THAT(ErrorOf([&] { local_inputs.Take(bits.data(), 0, 1); }), IsError("INTERNAL", "before they can be known"));

  LocalInputStream nothing(plan, kSlicedBatching, inputs, {}, [] {}, NewTask());
  SlicedMachine machine(plan, nothing, true);
  EXPECT_THAT(ErrorOf([&] { RunCircuits(plan, kSlicedBatching, machine, [](auto&&... /*shares*/) {}); }),
              IsError("INTERNAL", "cannot be replayed"));
}

TEST(Operator, ThePlansVerifierNamesOneThatIsWiredWrongly) {
  const auto error = [](const auto& spoil) { return ErrorOf([&] { PlanWithMessages(spoil); }); };
  EXPECT_THAT(error([](auto& /*registers*/, auto& operators) { std::swap(operators[2], operators[3]); }),
              IsError("INTERNAL", "operator 2 of the plan, map, reads a register that nothing has written"));
  EXPECT_THAT(
      error([](auto& registers, auto& /*operators*/) { registers[1].representation = Representation::kSecretBits; }),
      IsError("INTERNAL", "outside a circuit"));
  EXPECT_THAT(error([](auto& registers, auto& /*operators*/) { registers[1].representation = Representation::kWords; }),
              IsError("INTERNAL", "cannot hold them"));
  EXPECT_THAT(
      error([](auto& registers, auto& /*operators*/) { registers[2].representation = Representation::kShares; }),
      IsError("INTERNAL", "another representation"));
  EXPECT_THAT(error([](auto& registers, auto& /*operators*/) { --registers[2].rows; }),
              IsError("INTERNAL", "rows that a register lacks"));
}

TEST(Operator, TheCircuitsVerifierRefusesSlotsAndLevelsThatDoNotFit) {
  const SplitCircuit right = *PlanWithMessages().operators[0].op->circuits()[0].circuit;
  const auto error = [&](const auto& spoil) {
    SplitCircuit split = right;
    spoil(split.parts[kJointRows]);
    return ErrorOf([&] { Verify(split); });
  };
  EXPECT_THAT(error([](CircuitPart& part) { part.circuit.gates[0].left = part.circuit.slots; }),
              IsError("INTERNAL", "slot that it lacks"));
  EXPECT_THAT(error([](CircuitPart& part) { part.circuit.levels.pop_back(); }),
              IsError("INTERNAL", "other gates than its levels"));
  EXPECT_THAT(error([](CircuitPart& part) { part.inputs[0].from_part = true; }),
              IsError("INTERNAL", "no earlier part"));
}

TEST(Operator, TheCostsInAPrintedPlanAddUpToItsPrice) {
  const SharedProgram program = ProgramOf(R"(
    input a.k: u16[n]; input a.x: u32[n]; input b.t: u16[m]; input b.y: u32[m]
    let found, y = lookup(a.k, b.t, b.y * 3 + 1)
    output r = wrap(sum(a.x * y)) to a, b)");
  const Computation computation = GraphAt(*program, {800, 400});
  for (const char* name : {"yao", "gmw", "additive", "authenticated"}) {
    const Choice choice = ChoiceFor(ResolveMethod("", name, ""), computation, AgreeOnNetwork({}, {}));
    const ExplainedPlan explained = Explain(choice.plan, *choice.protocol);
    std::uint64_t gates = 0;
    std::uint64_t bytes = explained.rest.pooled_bytes();
    for (const ExplainedOperator& each : explained.operators) {
      gates += each.cost.and_gates;
      bytes += each.cost.pooled_bytes();
    }
    const Cost price = choice.Price(Party::k0);
    EXPECT_EQ(gates, price.and_gates) << name;
    // Bits that several operators send may share a byte.
    EXPECT_NEAR(bytes, price.pooled_bytes(), 4 * explained.operators.size()) << name;
  }
}

}  // namespace
}  // namespace duet
