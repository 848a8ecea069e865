// `duet eval`.
#include <set>
#include <utility>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/kept_columns.h"
#include "daemon/cli/results.h"
#include "engine/ir/input_warnings.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/wraps.h"

namespace duet {
namespace {

// It is a run of its own, so that a program that is too large to watch still gives its outputs.
void WarnOfWraps(const Program& program, Computation& computation, const Values& inputs) {
  std::set<std::uint32_t> lines = computation.graph.wraps();
  try {
    const auto flags = WatchWraps(computation.graph, std::exchange(computation.outputs, {}));
    computation.signature.outputs.clear();
    for (const auto& [line, flag] : flags) computation.AddOutput(flag);
    const Values wrapped = Evaluate(computation, inputs);
    for (std::size_t index = 0; const auto& [line, flag] : flags) {
      if (wrapped[index++].value().Bit(0, 0) == 1) lines.insert(line);
    }
  } catch (const BadInput&) {
    PrintWarning("the program is too large to check for arithmetic that wraps");
  }
  for (const std::uint32_t line : lines) {
    fmt::print(stderr,
               "{}: warning: arithmetic wraps here on these inputs; if that is not meant, give its operands a wider or "
               "a signed type with 'as'\n",
               program.Where(line));
  }
}

}  // namespace

void EvalCommand(const Globals& globals, const ProgramOptions& program, const std::string& output_file) {
  CheckOutputFile(output_file, InputFiles(program));
  const LoadedProgram loaded = LoadProgram(program);
  Signature signature = loaded.signature;
  signature.is_opened = true;
  CheckKeep(program.csv, output_file);
  InputCollector collector(signature, std::nullopt);
  const std::vector<KeptColumn> kept = CollectInputs(program, collector);
  Values inputs = std::move(collector).Finish();
  CheckKeptColumns(kept, *loaded.program, std::nullopt);
  for (const std::string& warning : InputWarnings(loaded.program->sketch(), inputs)) PrintWarning(warning);
  if (program.msb_first) ReverseBits(inputs);
  Computation computation = loaded.program->Unroll(signature, ShapeOf(signature, inputs), inputs);
  Values values = Evaluate(computation, inputs);
  if (program.msb_first) ReverseBits(values);
  if (loaded.source) WarnOfWraps(*loaded.program, computation, inputs);

  NamedColumns outputs;
  for (std::size_t i = 0; i < values.size(); ++i)
    outputs.emplace_back(signature.outputs[i].name, std::move(values[i]).value());
  Json json = Json::object();
  DeliverOutputs(outputs, output_file, globals.json ? &json : nullptr, kept);
  if (globals.json) PrintJson(json);
}

}  // namespace duet
