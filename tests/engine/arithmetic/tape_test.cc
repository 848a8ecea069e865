// The one form of arithmetic, in rings and in fields: its recorder, scheduler, printer, verifier and encoding.
#include "engine/arithmetic/tape.h"

#include <functional>
#include <set>

#include "engine/arithmetic/encoding.h"
#include "engine/arithmetic/recorder.h"
#include "engine/arithmetic/schedule.h"
#include "engine/arithmetic/tape_printer.h"
#include "engine/arithmetic/tape_verifier.h"
#include "engine/compiler/circuit_printer.h"
#include "engine/compiler/circuit_verifier.h"
#include "engine/operators/arithmetic.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

constexpr Type kRingOfBytes{TypeKind::kRing, 8};

// It computes the sum of (x * y - 3 * x + 250 * 2) over the rows, from what `source` makes.
Spot RecordSum(Recorder& tape, Type domain, Opcode source, std::uint64_t rows) {
  const Spot x = tape.Add({.code = source, .domain = domain, .rows = rows, .detail = 0});
  const Spot y = tape.Add({.code = source, .domain = domain, .rows = rows, .detail = 1});
  tape.Times(y, y);  // Nothing reads it.
  const Spot known = tape.Times(tape.Constant(250, domain), tape.Constant(2, domain));
  return tape.Sum(tape.Linear({{tape.Times(x, y), 1}, {x, -3}, {known, 1}}), rows, 4);
}

Tape TapeInAField() {
  Recorder tape;
  const Spot sum = RecordSum(tape, kFp, Opcode::kInput, 4);
  tape.Output(tape.Gather({{.node = 0, .first = 3, .count = 2, .step = -1}, {.node = sum, .count = 1}}),
              Audience::kBoth);
  return std::move(tape).Finish();
}

// Wire 2 is an input, wire 3 is unpacked, and the last AND gate waits for the product.
SplitCircuit CircuitWithARing() {
  Recorder tape;
  const Spot sum = RecordSum(tape, kRingOfBytes, Opcode::kLoad, 1);
  tape.Add({.code = Opcode::kStore, .domain = kRingOfBytes, .terms = {{sum}}});
  tape.Add({.code = Opcode::kUnpack,
            .domain = {TypeKind::kRing, 1},
            .terms = {tape[sum].terms[0]},
            .wires = {WeightedWire(3, 1)},
            .detail = 3});
  const Spot late = tape.Add({.code = Opcode::kLoad, .domain = kRingOfBytes, .detail = 2});
  const Spot product =
      tape.Add({.code = Opcode::kBitTimes, .domain = kRingOfBytes, .terms = {{late}}, .wires = {WeightedWire(5, 1)}});
  tape.Add({.code = Opcode::kStore, .domain = kRingOfBytes, .terms = {{product}}, .detail = 1});
  const Circuit circuit{.widths = {{2}, {}}, .gates = {{GateKind::kAnd, 2, 2}, {GateKind::kAnd, 3, 4}}};
  SplitCircuit split{};
  for (CircuitPart& each : split.parts) each.circuit = Compile(Circuit());
  CircuitPart& part = split.parts[kJointRows];
  part.tape = std::move(tape).TakeUnscheduled();
  part.circuit = CompileWithTape(circuit, 3, part.tape);
  return split;
}

TEST(TapeForm, FoldsSchedulesAndPrintsAField) {
  EXPECT_EQ(Print(TapeInAField()), R"(round 0, exchanged:
  v0: fp[4] = input 0
  v1: fp[4] = input 1
round 1, exchanged:
  v2: fp[4] = multiply v0 v1
round 2, local:
  v3: fp[4] = v2 + -3 v0 + 500
  v4: fp[1] = sum v3 in groups of 4
  v5: fp[3] = gather (2 of v0 from 3 by -1) (1 of v4 from 0 by 0)
round 3, exchanged:
  v6: public fp[3] = open v5 for an output
output v6
)");
}

TEST(TapeForm, ARingSharesItsRoundsWithTheGatesOfItsCircuit) {
  const SplitCircuit split = CircuitWithARing();
  EXPECT_EQ(Print(split), R"(for each row jointly:
  v0: ring8 = load 0
  v1: ring8 = load 1
  s2 = s2 & s2
  v2: ring8 = multiply v0 v1
  v3: ring8 = v2 + -3 v0 + -12
  v4: ring8 = sum v3 in groups of 4
  v5: ring8 = store v4 to sink 0
  v6: ring1 = unpack v3 for audience 3 s3
  s2 = s3 & s2
  v7: ring8 = load 2
  v8: ring8 = bit_times v7 s2
  v9: ring8 = store v8 to sink 1
)");
  EXPECT_EQ(split.parts[kJointRows].circuit.depth, 3U);
  EXPECT_EQ(RoomOf(split.parts[kJointRows].tape.instructions).slots, 3U);
}

TEST(TapeForm, TheSchedulerRefusesWiresThatAreNotReady) {
  const Circuit circuit{.widths = {{1}, {}}, .gates = {{GateKind::kXor, 2, kOneWire}}};
  const auto error = [&](Opcode reader) {
    Tape tape{.instructions = {{.code = reader, .domain = kRingOfBytes, .wires = {WeightedWire(3, 1)}},
                               {.code = Opcode::kUnpack, .terms = {{0}}, .wires = {WeightedWire(2, 1)}}}};
    return ErrorOf([&] { Schedule(tape, circuit); });
  };
  EXPECT_THAT(error(Opcode::kFromBits), IsError("INTERNAL", "comes before the shares"));
  EXPECT_THAT(error(Opcode::kPack), IsError("INTERNAL", "XOR sharing"));
}

struct TapeDamage {
  Spot spot;
  std::function<void(Instruction&)> apply;
  const char* error;
};

TEST(TapeForm, TheVerifierNamesEachFaultOfAJobsTape) {
  const Tape sound = TapeInAField();
  EXPECT_EQ(ErrorOf([&] { ArithmeticOperator{sound}; }), "no error");
  const std::vector<TapeDamage> damages = {
      {0, [](auto& each) { each.code = static_cast<Opcode>(99); }, "opcode 99 has no row"},
      {0, [](auto& each) { each.domain = kRingOfBytes; }, "v0 of a tape, input, is in a domain that lacks it"},
      {4, [](auto& each) { each.code = Opcode::kKeep; }, "keep, is in a domain that lacks it"},
      {3, [](auto& each) { each.domain = Unsigned(128); }, "is in a domain that lacks it"},
      {2, [](auto& each) { each.terms.pop_back(); }, "wrong operands"},
      {5, [](auto& each) { each.pieces.clear(); }, "wrong operands"},
      {3, [](auto& each) { each.wires = {WeightedWire(0, 1)}; }, "wrong operands"},
      {3, [](auto& each) { each.terms[0].spot = 3; }, "nothing has made"},
      {2, [](auto& each) { each.phase = 1; }, "not there in its round"},
      {0, [](auto& each) { each.last_use = 3; }, "v5 of a tape, gather, reads a vector that is not there"},
      {1, [](auto& each) { each.domain = kGf128; }, "another field"},
      {4, [](auto& each) { each.is_public = true; }, "is public but reads a secret"},
      {3, [](auto& each) { each.code = Opcode::kScale; }, "takes a secret for a public value"},
      {5, [](auto& each) { each.phase = 5; }, "out of its round"},
      {3, [](auto& each) { each.phase = 6; }, "v4 of a tape, sum, is out of its round"},
      {1, [](auto& each) { each.rows = 3; }, "v2 of a tape, multiply, has other rows"},
      {4, [](auto& each) { each.detail = 2; }, "other rows"},
      {5, [](auto& each) { each.pieces[0].first = 0; }, "other rows"},
      {5, [](auto& each) { each.pieces[1].start = 1; }, "other rows"},
      {5, [](auto& each) { each.rows = 2; }, "v5 of a tape, gather, has other rows"},
      {6, [](auto& each) { each.is_public = false; }, "output v6"},
      {6, [](auto& each) { each.last_use = 6; }, "output v6"}};
  for (const auto& [spot, apply, error] : damages) {
    Tape tape = sound;
    apply(tape.instructions[spot]);
    EXPECT_THAT(ErrorOf([&] { ArithmeticOperator{tape}; }), IsError("INTERNAL", error));
  }
}

TEST(TapeForm, TheVerifierNamesEachFaultOfACircuitsTape) {
  const SplitCircuit sound = CircuitWithARing();
  EXPECT_EQ(ErrorOf([&] { Verify(sound); }), "no error");
  const std::vector<TapeDamage> damages = {
      {0, [](auto& each) { each.domain.width = kWidestRing + 1; }, "is in a domain that lacks it"},
      {0, [](auto& each) { each.domain.width = 7; }, "narrower ring"},
      {8, [](auto& each) { each.wires[0].wire = 4; }, "wire outside"},
      {8, [](auto& each) { each.wires[0].shift = 8; }, "wire outside"},
      {9, [](auto& each) { each.terms[0].spot = 5; }, "nothing has made"},
      {9, [](auto& each) { each.phase += 2; }, "after its last level"}};
  for (const auto& [spot, apply, error] : damages) {
    SplitCircuit split = sound;
    apply(split.parts[kJointRows].tape.instructions[spot]);
    EXPECT_THAT(ErrorOf([&] { Verify(split); }), IsError("INTERNAL", error));
  }
}

TEST(TapeForm, EveryFieldOfAnInstructionIsHashedAndReadBack) {
  const std::vector<std::function<void(Instruction&)>> changes = {
      [](auto& each) { each.code = Opcode::kLoad; },
      [](auto& each) { each.domain.kind = TypeKind::kRing; },
      [](auto& each) { each.domain.width = 9; },
      [](auto& each) { each.is_public = true; },
      [](auto& each) { each.rows = 7; },
      [](auto& each) { each.terms = {{1}}; },
      [](auto& each) { each.terms[0].spot = 2; },
      [](auto& each) { each.terms[0].factor.high = 3; },
      [](auto& each) { each.pieces.emplace_back(); },
      [](auto& each) { each.pieces[0].node = 1; },
      [](auto& each) { each.pieces[0].first = 1; },
      [](auto& each) { each.pieces[0].count = 1; },
      [](auto& each) { each.pieces[0].step = -1; },
      [](auto& each) { each.wires = {WeightedWire(5, 12)}; },
      [](auto& each) { each.wires[0].wire = 6; },
      [](auto& each) { each.wires[0].sender = Party::k1; },
      [](auto& each) { each.wires[0].weight <<= 64; },
      [](auto& each) { each.constant.high = 1; },
      [](auto& each) { each.detail = 1; },
      [](auto& each) { each.bit = 0; },
      [](auto& each) { each.bit = 1; },
      [](auto& each) { each.phase = 2; },
      [](auto& each) { each.slot = 2; }};
  Tape tape{.instructions = {Instruction{}}};
  std::set<Digest> hashes = {HashOf(tape)};
  for (const auto& change : changes) {
    change(tape.instructions[0]);
    EXPECT_TRUE(hashes.insert(HashOf(tape)).second) << hashes.size();
  }
  Coder writer;
  Walk(writer, tape.instructions[0]);
  Tape read{.instructions = {Instruction{}}};
  Coder reader(writer.written());
  Walk(reader, read.instructions[0]);
  EXPECT_EQ(HashOf(read), HashOf(tape));
  Coder cut(Bytes(writer.written()).first(writer.written().size() - 1));
  EXPECT_THAT(ErrorOf([&] { Walk(cut, read.instructions[0]); }), IsError("INTERNAL", "cut short"));
}

}  // namespace
}  // namespace duet
