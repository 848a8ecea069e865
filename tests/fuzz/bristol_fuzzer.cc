// An input is a circuit's file.
#include "engine/base/text.h"
#include "engine/circuit/bristol.h"
#include "engine/circuit/optimiser.h"
#include "tests/fuzz/fuzzer.h"

namespace duet {
namespace {

constexpr std::string_view kDigitCharacters = "0123456789";

// The reader's work follows the wires that the header promises, however short the file is.
bool PromisesManyWires(std::string_view text) {
  const std::vector<Extent> numbers = RunsOf(text, kDigitCharacters);
  if (numbers.size() < 2) return false;
  const std::uint64_t wires = ParseUnsigned(text.substr(numbers[1].first, numbers[1].size)).value_or(0);
  return wires > 1 << 14 && wires <= kMaxWires;
}

void CompareEvaluations(const Circuit& circuit, Dice& dice) {
  const std::size_t rows = OneOf(dice, std::array{0, 1, 2, 3, 65});
  Values inputs;
  std::vector<Party> owners;
  for (const std::uint32_t width : circuit.widths.inputs) {
    inputs.emplace_back(RandomColumn(dice, width, Roll(dice, 2) == 0, rows));
    owners.push_back(static_cast<Party>(Roll(dice, 2)));
  }
  const Values expected = EvaluateWireByWire(circuit, inputs);

  const Circuit optimised = Optimise(circuit);
  Require(EvaluateWireByWire(optimised, inputs) == expected, "the optimiser keeps the function");
  const CompiledCircuit before = Compile(circuit);
  const CompiledCircuit after = Compile(optimised);
  Require(after.and_gates <= before.and_gates && after.depth <= before.depth, "the optimiser adds no cost");
  Require(RunInClear(PlanOf(circuit, inputs, owners), inputs) == expected, "the plan keeps the function");
}

class BristolFuzzer final : public Fuzzer {
 public:
  BristolFuzzer() {
    Dice dice(1);
    for (const std::size_t gates : {0, 4, 10, 30, 80}) seeds_.push_back(WriteBristol(RandomCircuit(dice, gates)));
    seeds_.push_back(WriteBristol(Comparison(4, true)));
    std::string utf16 = "\xff\xfe";
    for (const char c : seeds_.front()) utf16 += {c, '\0'};
    seeds_.push_back(utf16);
  }

  const std::vector<std::string>& seeds() const override { return seeds_; }

  void Mutate(std::string& input, Dice& dice) const override {
    const std::vector<Extent> numbers = RunsOf(input, kDigitCharacters);
    const std::vector<Extent> names = RunsOf(input, "ADEIMNOQRVWX");
    const std::uint32_t change = numbers.empty() || names.empty() ? 0 : Roll(dice, 8);
    if (change == 0) {
      MutateBytes(input, dice);
    } else if (change == 1) {
      MutateLines(input, seeds_, dice);
    } else if (change < 4) {
      const Extent name = OneOf(dice, names);
      input.replace(name.first, name.size, OneOf(dice, std::array{"XOR", "AND", "OR", "MAND", "INV", "EQ", "EQW"}));
    } else {
      const Extent number = OneOf(dice, numbers);
      const Extent other = OneOf(dice, numbers);
      input.replace(number.first, number.size,
                    change < 6 ? input.substr(other.first, other.size) : std::to_string(EdgyNumber(dice)));
    }
  }

  bool Run(const std::string& input) override {
    Circuit circuit;
    bool skipped = false;
    const auto read = [&] {
      const std::string text = DecodeText(input);
      skipped = PromisesManyWires(text);
      if (!skipped) circuit = ReadBristol(text);
    };
    if (!Passes({Code::kBadInput}, read) || skipped) return false;
    ++tally()["read"];
    return Passes({}, [&] {
      Require(DigestOf(ReadBristol(WriteBristol(circuit))) == DigestOf(circuit), "writing keeps the digest");
      Dice dice(std::hash<std::string>()(input));
      if (circuit.first_gate_wire() + circuit.gates.size() + circuit.outputs.size() >= 1000) return;
      CompareEvaluations(circuit, dice);
      ++tally()["evaluated"];
    });
  }

 private:
  std::vector<std::string> seeds_ = SeedFiles("tests/fuzz/seeds", ".txt");
};

}  // namespace

std::unique_ptr<Fuzzer> MakeBristolFuzzer() { return std::make_unique<BristolFuzzer>(); }

}  // namespace duet
