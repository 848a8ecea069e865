// What holds for every protocol that runs circuits, and how one is chosen.
#include "engine/planner/choice.h"

#include "tests/support/correlations.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/property.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

class EveryProtocol : public testing::TestWithParam<const Backend*> {
 protected:
  // Each party gets what `clear` gives for its own outputs, and nothing for the others, at the price that was quoted.
  static bool AgreesWithClear(const Plan& plan, const Values& inputs, const std::optional<Plan>& in_bits = std::nullopt,
                              OtSource source = OtSource::kAlsz) {
    ProtocolRun run;
    run.source = source;
    run.Run(*GetParam(), plan, inputs);
    for (const Party party : {Party::k0, Party::k1}) {
      Values expected = RunInClear(in_bits.value_or(plan), inputs);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        if (!Includes(plan.signature().outputs[i].audience, party)) expected[i].reset();
      }
      if (run.sides.at(IndexOf(party)).outputs != expected) return false;
      const std::array traffic = {run.taps.at(IndexOf(party)).sent.size(),
                                  run.taps.at(IndexOf(Other(party))).sent.size()};
      Cost cost = GetParam()->Price(plan, party);
      for (Demand& demand : cost.demands) demand.options.ot = source;
      // Each demand is priced with a Ferret of its own, and here they share one.
      const bool is_exact = source != OtSource::kFerret || cost.demands.size() <= 1;
      if (is_exact && cost.UnpooledTraffic() != traffic) return false;
    }
    return true;
  }

  static bool IsBound() { return GetParam()->targets()[0].kind == PlanTarget::Kind::kBound; }
  // Roughly, how many times as long as half-gates it takes.
  static std::uint64_t Slowness() {
    const std::uint64_t scheme = GetParam()->garbling() == kDefaultGarbling ? 1 : 3;
    if (GetParam()->name() != "cut-and-choose") return IsBound() ? 2 : scheme;
    return scheme * (GetParam()->security() == Security::kCovert ? 3 : 20);
  }
};

std::vector<const Backend*> CircuitProtocols() {
  std::vector<const Backend*> all(Backends().begin(), Backends().end());
  std::erase_if(all, [](const Backend* protocol) {
    const PlanTarget::Kind kind = protocol->targets()[0].kind;
    return kind == PlanTarget::Kind::kFields || kind == PlanTarget::Kind::kIntersection;
  });
  return all;
}

INSTANTIATE_TEST_SUITE_P(Table, EveryProtocol, testing::ValuesIn(CircuitProtocols()), [](const auto& row) {
  std::string name =
      fmt::format("{}_{}_{}", row.param->name(), SecurityName(row.param->security()), row.param->garbling());
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST_P(EveryProtocol, AgreesWithClearOnRandomCircuits) {
  ForManySeeds(
      [](Dice& dice) {
        const Circuit circuit = RandomCircuit(dice, 400);
        const std::size_t rows = std::array{0, 1, 2, 3, 7, 127, 128, 129, 300}.at(
            Roll(dice, GetParam()->name() == "cut-and-choose" ? 5 : 9));
        Values inputs;
        std::vector<Party> owners;
        std::vector<Audience> audiences(circuit.widths.outputs.size());
        for (const std::uint32_t width : circuit.widths.inputs) {
          inputs.emplace_back(RandomColumn(dice, width, Roll(dice, 2) == 0, rows));
          owners.push_back(static_cast<Party>(Roll(dice, 2)));
        }
        for (Audience& audience : audiences) audience = static_cast<Audience>(1 + Roll(dice, 3));
        const Computation computation =
            GraphOf(circuit, ShapeOf(BristolSignature(circuit.widths, {}, {}), inputs), owners, audiences);
        RC_ASSERT(
            AgreesWithClear(IsBound() ? BoundPlanOf(computation) : PlanOf(computation), inputs, PlanOf(computation)));
        RC_ASSERT(AgreesWithClear(VerbatimPlanOf(circuit, inputs, owners, audiences), inputs));
      },
      Slowness());
}

TEST_P(EveryProtocol, AgreesWithClearOnOtsFromEverySource) {
  Dice dice(8);
  for (const OtSource source : {OtSource::kSoftSpoken, OtSource::kFerret, OtSource::kAuto}) {
    const std::size_t rows = Slowness() > 2 ? 3 : 1100;
    const Values inputs = {RandomColumn(dice, 64, true, rows), RandomColumn(dice, 64, true, rows)};
    EXPECT_TRUE(AgreesWithClear(PlanOf(Comparison(64), inputs), inputs, std::nullopt, source)) << OtSourceName(source);
  }
}

TEST_P(EveryProtocol, AgreesWithClearAroundABlockOfCorrelations) {
  Dice dice(7);
  for (const std::size_t rows : {1023, 1024, 1025, 2049, 4095, 4096, 4097}) {
    if (GetParam()->name() == "cut-and-choose" || (Slowness() > 1 && rows > 1025)) break;
    const Values inputs = {RandomColumn(dice, 64, true, rows), RandomColumn(dice, 64, true, rows)};
    EXPECT_TRUE(AgreesWithClear(PlanOf(Comparison(64), inputs), inputs)) << rows;
  }
}

TEST_P(EveryProtocol, AgreesWithClearOnEveryKindOfStage) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: i7[n]; input b.y: i7[m]; input public.k: i7; input public.t: i7[m]
    let all = concat(a.x * a.x, reverse(b.y), public.t)
    let scaled = all * sum(a.x) + public.k
    output least = min(scaled) to a
    output place = argmax(scaled - least) to b
    output shifted = scaled[1:len(all)] ^ all[0:len(all) - 1] to a, b
    output picked = all[place] to a
    output edits = edit_distance(a.x & 3, b.y & 3) to b)");
  Dice dice(9);
  for (const std::size_t n : {0, 1, 2, 62, 126, 253, 254, 255, 510, 511}) {
    if (n * Slowness() > 2000) break;
    const std::size_t m = 1 + n % 3;
    Values inputs;
    for (const std::size_t rows : {n, m, std::size_t{1}, m}) {
      const Column bits = RandomColumn(dice, 7, true, rows);
      inputs.emplace_back(Column(Signed(7), {}, inputs.size() != 2, rows));
      std::ranges::copy(bits.bytes(), inputs.back()->bytes().begin());
    }
    const Computation computation = GraphOf(*program, inputs);
    EXPECT_TRUE(IsBound() || AgreesWithClear(PlanOf(computation, Family::kSize), inputs)) << n;
    EXPECT_TRUE(AgreesWithClear(PlanUnder(GetParam()->name(), computation), inputs, PlanOf(computation))) << n;
  }
}

// With no input from outside, nothing but the fresh mask can make these shares random.
TEST_P(EveryProtocol, OutputSharesAreUniformAndJoinToTheValue) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: u8[n]; input b.y: u8[n]; input shares.w: i72; input shares.f: bool
    output own = a.x to shares; output theirs = b.y to shares; output total = a.x + b.y to shares
    output gate = a.x & b.y to shares; output wide = shares.w - 1 to shares; output flag = not shares.f to shares)");
  if (IsBound()) {
    EXPECT_EQ(GetParam()->WhyUnsupported(program->sketch()), "shares as inputs or outputs");
    return;
  }
  const Column zeros(Unsigned(8), {}, true, 4096);
  Values inputs = {zeros, zeros, Column(Signed(72), {}, false, 1), Column(kBool, {}, false, 1)};
  inputs.resize(program->signature().inputs.size());
  const Plan plan = PlanUnder(GetParam()->name(), GraphOf(*program, inputs));
  std::array<ProtocolRun, 2> runs;
  for (ProtocolRun& run : runs) run.Run(*GetParam(), plan, inputs);
  const auto share = [&](std::size_t run, std::size_t side, std::size_t index) -> const Column& {
    return *runs.at(run).sides.at(side).outputs[index];
  };
  for (std::size_t index = 0; index < 4; ++index) {
    EXPECT_TRUE(JoinShares(share(0, 0, index), share(0, 1, index)) == zeros);
    for (const std::size_t side : {0, 1}) {
      EXPECT_TRUE(LooksUniform(share(0, side, index).bytes())) << index;
      for (const Column* other : {&share(1, side, index), &share(0, side, (index + 1) % 4)}) {
        EXPECT_FALSE(std::ranges::equal(share(0, side, index).bytes(), other->bytes()));
        EXPECT_NE(share(0, side, index).share()->tag, other->share()->tag);
      }
    }
  }
  EXPECT_EQ(TextOf(JoinShares(share(0, 1, 4), share(0, 0, 4))), "-1");
  EXPECT_EQ(TextOf(JoinShares(share(0, 0, 5), share(0, 1, 5))), "true");
}

TEST_P(EveryProtocol, ComparesInTheRightOrder) {
  const Values inputs = {ColumnOf(8, false, {100}), ColumnOf(8, true, {7, 200})};
  ProtocolRun run;
  run.Run(*GetParam(), PlanOf(Comparison(8), inputs, {}, {Audience::kParty1}), inputs);
  EXPECT_FALSE(run.sides[0].outputs[0].has_value());
  EXPECT_TRUE(run.sides[1].outputs[0] == ColumnOf(1, true, {1, 0}));
}

TEST_P(EveryProtocol, ReportsProgress) {
  Dice dice(8);
  const Values inputs = {RandomColumn(dice, 64, false, 1), RandomColumn(dice, 64, true,
                                                                        GetParam()->name() == "cut-and-choose" ? 1
                                                                        : GetParam()->garbling() == "prf-ss"   ? 60
                                                                                                               : 300)};
  const Plan plan = PlanOf(Comparison(64, true), inputs);
  ProtocolRun run;
  run.Run(*GetParam(), plan, inputs);
  for (const ProtocolRun::Side& side : run.sides) {
    ASSERT_GE(side.progress.size(), 3U);
    EXPECT_TRUE(std::ranges::is_sorted(side.progress));
    const std::uint64_t work = GetParam()->Price(plan, Party::k0).work;
    EXPECT_THAT(side.progress.back(), testing::AllOf(testing::Gt(work / 2), testing::Le(work)));
  }
}

TEST(Method, NeverResolvesToSomethingWeakerThanWasAsked) {
  EXPECT_EQ(ResolveMethod("", "", "").protocol, "auto");
  EXPECT_EQ(ResolveMethod("", "spdz", "").security, Security::kMalicious);
  EXPECT_EQ(ResolveMethod("covert", "authenticated", "").security, Security::kMalicious);
  EXPECT_EQ(ResolveMethod("", "cut-and-choose", "").security, Security::kMalicious);
  EXPECT_EQ(ResolveMethod("covert", "cut-and-choose", "grr3").security, Security::kCovert);
  for (const auto& words : std::vector<std::array<std::string, 4>>{
           {"", "clear", "", "'clear' is not a protocol; they are auto, yao, gmw"},
           {"", "gmw", "rot13", "'rot13' is not a garbling scheme; they are half-gates, grr3, prf-ss"},
           {"", "authenticated", "grr3", "authenticated does not garble with grr3; that is for yao and cut-and-choose"},
           {"malicious", "yao", "", "yao is only semi-honest; malicious security needs one of cut-and-choose, auth"},
           {"covert", "", "prf-ss", "prf-ss is only semi-honest"},
           {"none", "", "", "not a security level"}}) {
    EXPECT_THAT(ErrorOf([&] { ResolveMethod(words[0], words[1], words[2]); }), IsError("BAD_INPUT", words[3]));
  }
}

TEST(Method, AutoWeighsRoundsAgainstBytes) {
  const Circuit circuit = Comparison(64);
  const auto choice = [&](std::uint64_t rows, Network network, std::string_view protocol = "auto") {
    return ChoiceFor(ResolveMethod("", protocol, ""), GraphOf(circuit, {{false, true}, {rows}}), network)
        .protocol->name();
  };
  // Each row saves gmw about 2,000 bytes in the busier direction, and its 66 further flights take 660 ms.
  EXPECT_EQ(choice(1, {20, 100'000'000}), "yao");
  EXPECT_EQ(choice(3500, {20, 100'000'000}), "yao");
  EXPECT_EQ(choice(5000, {20, 100'000'000}), "gmw");
  EXPECT_EQ(choice(5000, {.round_trip_ms = 20, .bits_per_second = 100'000'000, .generators = {.ot = OtSource::kAlsz}}),
            "yao");
  EXPECT_EQ(choice(5000, {100, 100'000'000}), "yao");
  EXPECT_EQ(choice(5000, {20, 1'000'000'000}), "yao");
  EXPECT_EQ(choice(1, {20, 100'000'000}, "gmw"), "gmw");
}

TEST(Method, AutoTakesAdditiveForArithmeticAlone) {
  const auto choice = [](const std::string& value) {
    const SharedProgram program = ProgramOf("input a.x: u64[n]; input b.y: u64[n]; output r = " + value + " to a");
    return ChoiceFor(ResolveMethod("", "", ""), GraphAt(*program, {100'000}), {20, 100'000'000}).protocol->name();
  };
  EXPECT_EQ(choice("dot(a.x, b.y)"), "additive");
  EXPECT_EQ(choice("sum(select(a.x > 5, b.y, 0))"), "additive");
  EXPECT_EQ(choice("a.x & b.y"), "gmw");
  EXPECT_EQ(choice("(a.x + b.y) / b.y"), "gmw");
}

TEST(Method, TakesAStrongerProtocolOnlyForSecurityOrAFieldAndSaysWhatAProtocolLacks) {
  const auto choice = [](std::string_view security, std::string_view protocol, const std::string& value) {
    const SharedProgram program =
        ProgramOf("input a.x: u32[n]; input b.y: u32[n]; input a.w: u65; output r = " + value + " to a");
    const Method method = ResolveMethod(security, protocol, "");
    std::string name;
    const std::string error =
        ErrorOf([&] { name = ChoiceFor(method, GraphAt(*program, {10}), {20, 100'000'000}).protocol->name(); });
    EXPECT_EQ(ErrorOf([&] { CheckMethod(method, program->sketch()); }), error);
    return name.empty() ? error : name;
  };
  EXPECT_EQ(choice("", "", "a.x < b.y"), "yao");
  EXPECT_EQ(choice("malicious", "spdz", "a.x * (iota(n) / 3 >> 1)"), "spdz");
  EXPECT_EQ(choice("", "", "a.x as fp"), "spdz");
  EXPECT_EQ(choice("", "yao", "a.x as fp"),
            "BAD_INPUT: yao does not have the field fp; this program runs under spdz (malicious)");
  EXPECT_THAT(choice("", "spdz", "a.x to b\nlet q = a.x / b.y\noutput s = q + 1"),
              testing::HasSubstr("division of secrets (line 3)"));
  EXPECT_THAT(choice("", "", "(a.x / b.y) as fp"), IsError("BAD_INPUT", "no protocol has all"));
  for (const char* value :
       {"a.x / 3", "a.x % b.y", "a.x >> 1", "bit(a.x, 0)", "abs(a.x)", "popcount(a.x)", "highest_bit(a.x)", "a.w",
        "a.x as u65", "edit_distance(a.x, b.y)", "aes128(a.w as u128, 1)"}) {
    EXPECT_THAT(choice("malicious", "spdz", value),
                testing::AllOf(IsError("BAD_INPUT", "spdz does not have"), testing::HasSubstr("runs under yao")));
  }
  EXPECT_THAT(ErrorOf([] {
                CheckMethod(ResolveMethod("", "spdz", ""),
                            ProgramOf("input a.x: u8; output r = a.x to shares")->sketch());
              }),
              IsError("BAD_INPUT", "for semi-honest jobs only"));
}

TEST(Method, AutoTakesTheCheapestProtocolThatIsSecureEnough) {
  const auto choice = [](std::string_view security, const std::string& value, std::uint64_t rows,
                         std::string_view garbling = "") {
    const SharedProgram program = ProgramOf(
        "input a.x: u64[n]; input b.y: u64[n]; input a.k: u64; input b.j: u64; output r = " + value + " to a");
    const Backend& chosen =
        *ChoiceFor(ResolveMethod(security, "", garbling), GraphAt(*program, {rows}), {20, 100'000'000}).protocol;
    return fmt::format("{} {} {}", chosen.name(), SecurityName(chosen.security()), chosen.garbling());
  };
  EXPECT_EQ(choice("covert", "sum(a.x / b.y)", 100), "cut-and-choose covert half-gates");
  EXPECT_EQ(choice("covert", "a.x < b.y", 1), "cut-and-choose covert half-gates");
  EXPECT_EQ(choice("covert", "a.x < b.y", 1000), "tinyot malicious half-gates");
  EXPECT_EQ(choice("malicious", "sum(a.x / b.y)", 100), "authenticated malicious half-gates");
  EXPECT_EQ(choice("malicious", "a.x < b.y", 1), "authenticated malicious half-gates");
  EXPECT_EQ(choice("malicious", "dot(a.x as fp, b.y as fp)", 100), "spdz malicious half-gates");
  EXPECT_EQ(choice("malicious", "wrap(sum(a.k * iota(n) as u64) + b.j)", 1000), "spdz malicious half-gates");
  EXPECT_EQ(choice("malicious", "a.x < b.y", 1, "grr3"), "cut-and-choose malicious grr3");
  EXPECT_EQ(choice("", "a.x < b.y", 1, "prf-ss"), "yao semi-honest prf-ss");
}

TEST(Method, GmwTakesShallowCircuitsForFewRowsAndSmallOnesForMany) {
  const SharedProgram program = ProgramOf("input a.x: u64[n]; input b.y: u64[n]; output s = wrap(a.x + b.y) to a");
  const auto depth = [&](std::uint64_t rows) {
    return ChoiceFor(ResolveMethod("", "gmw", ""), GraphAt(*program, {rows}), {20, 100'000'000}).plan.depth;
  };
  EXPECT_EQ(depth(10), 6U);
  EXPECT_EQ(depth(100'000), 63U);
}

TEST(Method, BothSidesTakeTheWorseOfTwoDescriptionsOfTheLink) {
  const auto agreed = [](Network a, Network b) {
    const auto figures = [](Network network) {
      return std::pair<int, int>(network.round_trip_ms, network.bits_per_second);
    };
    EXPECT_EQ(figures(AgreeOnNetwork(a, b)), figures(AgreeOnNetwork(b, a)));
    return figures(AgreeOnNetwork(a, b));
  };
  EXPECT_EQ(agreed({}, {}), std::pair(20, 100'000'000));
  EXPECT_EQ(agreed({1, 0}, {0, 1'000'000'000}), std::pair(1, 1'000'000'000));
  EXPECT_EQ(agreed({80, 9'000'000}, {30, 5'000'000}), std::pair(80, 5'000'000));
}

}  // namespace
}  // namespace duet
