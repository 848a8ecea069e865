// An input is a program's text, or a program as it is stored.
#include "engine/base/text.h"
#include "engine/circuit/bristol.h"
#include "engine/ir/gates.h"
#include "engine/planner/binding.h"
#include "engine/planner/choice.h"
#include "tests/fuzz/fuzzer.h"

namespace duet {
namespace {

constexpr std::string_view kWordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
constexpr std::string_view kOperatorCharacters = "+-*/%&|^<>";
constexpr std::uint64_t kMostGatesPlanned = 8000;
constexpr std::uint64_t kMostRowsRun = 300;

// What a value may grow into. `@` is that value, `$` another of the program's words, `?` a number and `T` a type.
constexpr std::string_view kGrowths =
    "(@ + $);(@ - ?);(@ * @);(@ * ?);(@ / $);(? % @);(@ << ?);(@ >> $);(@ & $);(@ | ?);(@ ^ @);(-@);(~@);(not @);"
    "(@ == $);(@ != ?);(@ < $);(@ >= ?);(@ and $);(@ or true);(@ as T);(? as T);@[?];@[$];@[?:?];[@, $];[?, ?][@];"
    "select(@ > $, @, ?);select($, ?, @);len(@);iota(@);fill(?, @);concat(@, $);concat(@, @);reverse(@);sum(@);"
    "dot(@, $);count(@);any(@);all(@);min(@);max(@, $);argmin(@);argmax(@);abs(@);popcount(@);bit(@, ?);"
    "highest_bit(@);edit_distance(@, $);sort(@);sort(concat(@, $));shuffle(@);lookup(@, $);sqrt(@);(@ * 1.5);"
    "(@ == \"a\");$(@);$;$;?;?";
constexpr std::string_view kFuzzedTypes =
    "bool;u1;i1;u2;i3;u8;i8;u16;u32;i33;u64;i64;u65;u128;f32;f64;text;fp;gf128;u65536";
constexpr std::string_view kFuzzedOperators = "+;-;*;/;%;&;|;^;<<;>>;<;>;==; and ; or ";

std::string AnyOf(Dice& dice, std::string_view choices) { return std::string(OneOf(dice, Split(choices, ';'))); }

bool IsKeyword(std::string_view word) {
  static const std::vector<std::string_view> kWords =
      Split("parties input output let var for in if else require fn return import from to format as not and or", ' ');
  return std::ranges::count(kWords, word) > 0;
}

// The names and numbers that stand where a value may: in an expression, and not as a function or a type.
std::vector<Extent> OperandsOf(std::string_view text) {
  std::vector<Extent> operands;
  bool in_expression = false;
  std::size_t end = 0;
  for (const Extent run : RunsOf(text, kWordCharacters)) {
    const std::string_view gap = text.substr(end, run.first - end);
    const std::string_view word = text.substr(run.first, run.size);
    end = run.first + run.size;
    if (const std::size_t mark = gap.find_last_of("=\n\""); mark < gap.size()) in_expression = gap[mark] == '=';
    if (word == "to") in_expression = false;
    if (in_expression && !IsKeyword(word) && !ParseType(word) && !text.substr(end).starts_with('('))
      operands.push_back(run);
    if (word == "if" || word == "in" || word == "return" || word == "require") in_expression = true;
  }
  return operands;
}

// Unrolling is bounded, but its bound takes seconds to reach.
bool MayLoopLong(std::string_view text) {
  return text.find("for") < text.size() &&
         std::ranges::any_of(RunsOf(text, "0123456789"), [](Extent number) { return number.size > 3; });
}

// Nothing if the program fixes a long length. Public values are small, since they may be bounds.
std::optional<Values> SmallInputs(const Signature& signature, Dice& dice) {
  std::vector<std::uint64_t> lengths;
  lengths.reserve(signature.lengths.size());
  for (const Length& length : signature.lengths) lengths.push_back(length.fixed.value_or(Roll(dice, 6)));
  if (std::ranges::any_of(lengths, [](std::uint64_t rows) { return rows > kMostRowsRun; })) return std::nullopt;
  Values inputs;
  for (const InputPort& port : signature.inputs) {
    const bool is_array = port.rows == InputPort::Rows::kArray;
    Column column(port.type, port.format, is_array, is_array ? lengths.at(port.length) : 1);
    const std::uint32_t bits = port.is_public() ? 3 : port.type == kFp ? 127 : port.type.width;
    for (std::size_t row = 0; row < column.rows(); ++row) {
      for (std::uint32_t bit = 0; bit < std::min(bits, port.type.width); ++bit) column.SetBit(row, bit, Roll(dice, 2));
    }
    inputs.emplace_back(std::move(column));
  }
  return inputs;
}

bool IsCheap(const Computation& computation) {
  std::uint64_t gates = 0;
  for (const GraphNode& node : computation.graph.nodes())
    gates += EstimateGates(computation.graph.nodes(), node) * (IsRowByRow(node.op) ? 1 : 20);
  return gates <= kMostGatesPlanned && std::ranges::all_of(computation.graph.nodes(), [](const GraphNode& node) {
           return node.rows <= kMostRowsRun && node.type.width <= 1024;
         });
}

void PlanAndRun(const Program& program, Dice& dice, Milestones& tally) {
  Signature signature = program.signature();
  signature.is_opened = true;
  const std::optional<Values> inputs = SmallInputs(signature, dice);
  if (!inputs) return;
  CircuitCache circuits;
  const Computation computation = program.Unroll(signature, ShapeOf(signature, *inputs), *inputs);
  if (!IsCheap(computation)) return;

  Planner planner(computation, circuits);
  const Values outputs = RunInClear(planner.PlanFor({PlanTarget::Kind::kBits}), *inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const OutputPort& port = computation.signature.outputs.at(i);
    Require(outputs[i]->type() == port.type && outputs[i]->IsCanonical(), "an output is a value of its type");
  }
  ++tally["run"];
  const bool is_random = std::ranges::count(computation.graph.nodes(), Op::kShuffle, &GraphNode::op) > 0;
  Require(Evaluate(computation, *inputs) == outputs || is_random, "the interpreter agrees with the gates");
  const std::uint32_t other = is_random ? 2 : Roll(dice, 4);
  if (other == 0) {
    Require(RunInClear(planner.PlanFor({PlanTarget::Kind::kBits, Family::kDepth}), *inputs) == outputs,
            "both families agree");
  } else if (other == 1 && !signature.has_shares()) {
    const Plan& plan = planner.PlanFor({PlanTarget::Kind::kBound});
    Values bound = RunInClear(plan, *inputs);
    if (plan.computation->has_verdict) bound.pop_back();
    Require(bound == outputs, "binding the inputs keeps the outputs");
  } else {
    const Method method = ResolveMethod("", OneOf(dice, std::array{"yao", "additive", "spdz"}), "");
    const Choice choice = Choose(method, planner, AgreeOnNetwork({}, {}));
    const Cost first = choice.Price(Party::k0);
    const Cost second = choice.Price(Party::k1);
    Require(first.sent == second.received && first.received == second.sent, "the parties' prices mirror each other");
  }
}

class LanguageFuzzer final : public Fuzzer {
 public:
  LanguageFuzzer() {
    for (std::string& seed : SeedFiles("tests/fuzz/seeds", ".duet")) seeds_.push_back(std::move(seed));
    seeds_.push_back(ProgramSource{"p.duet", seeds_.back(), imports_}.Encode());
  }

  const std::vector<std::string>& seeds() const override { return seeds_; }

  void Mutate(std::string& input, Dice& dice) const override {
    const auto replace = [&](const std::vector<Extent>& places, const std::string& text) {
      if (places.empty()) return;
      const Extent place = OneOf(dice, places);
      input.replace(place.first, place.size, text);
    };
    std::vector<Extent> words = RunsOf(input, kWordCharacters);
    switch (Roll(dice, 10)) {
      case 0:
        return MutateBytes(input, dice);
      case 1:
        return MutateLines(input, seeds_, dice);
      case 2:
        return replace(RunsOf(input, kOperatorCharacters), AnyOf(dice, kFuzzedOperators));
      case 3:
        return replace(RunsOf(input, "0123456789"), std::to_string(EdgyNumber(dice)));
      case 4:
        std::erase_if(words, [&](Extent word) { return !ParseType(input.substr(word.first, word.size)); });
        return replace(words, AnyOf(dice, kFuzzedTypes));
      default:
        return Grow(input, dice);
    }
  }

  bool Run(const std::string& input) override {
    std::optional<ProgramSource> stored;
    if (!Passes({Code::kSystem}, [&] { stored = ProgramSource::Decode(input); })) return false;
    ProgramSource source = stored.value_or(ProgramSource{"p.duet", input, imports_});
    const ProgramSource again = ProgramSource::Decode(source.Encode()).value();
    Require(again.file == source.file && again.text == source.text && again.imports == source.imports,
            "decoding undoes encoding");

    std::optional<Program> program;
    if (!Passes({Code::kBadInput}, [&] { program.emplace(source); })) return false;
    ++tally()["checked"];
    Dice dice(std::hash<std::string>()(input));
    if (!MayLoopLong(input)) Passes({Code::kBadInput, Code::kRefused}, [&] { PlanAndRun(*program, dice, tally()); });
    if (Roll(dice, 4) > 0) return true;
    source.text = "# A comment.\n\n" + DecodeText(source.text);
    return Passes({}, [&] { Require(Program(source).digest() == program->digest(), "a comment keeps the digest"); });
  }

 private:
  static void Grow(std::string& text, Dice& dice) {
    const std::vector<Extent> operands = OperandsOf(text);
    if (operands.empty()) return;
    const Extent place = OneOf(dice, operands);
    std::string grown;
    for (const char c : AnyOf(dice, kGrowths)) {
      const Extent word = c == '@' ? place : OneOf(dice, operands);
      grown += c == '@' || c == '$' ? text.substr(word.first, word.size)
               : c == '?'           ? std::to_string(EdgyNumber(dice))
               : c == 'T'           ? AnyOf(dice, kFuzzedTypes)
                                    : std::string(1, c);
    }
    text.replace(place.first, place.size, grown);
  }

  std::map<std::string, std::string> imports_ = {{"compare.txt", WriteBristol(Comparison(4, true))}};
  std::vector<std::string> seeds_ = SeedFiles("docs/examples", ".duet");
};

}  // namespace

std::unique_ptr<Fuzzer> MakeLanguageFuzzer() { return std::make_unique<LanguageFuzzer>(); }

}  // namespace duet
