// `duet eval`.
#include <utility>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/kept_columns.h"
#include "daemon/cli/results.h"

namespace duet {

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
  if (program.msb_first) ReverseBits(inputs);
  Values values = loaded.program->Evaluate(signature, inputs);
  if (program.msb_first) ReverseBits(values);

  NamedColumns outputs;
  for (std::size_t i = 0; i < values.size(); ++i)
    outputs.emplace_back(signature.outputs[i].name, std::move(values[i]).value());
  const Json json = Json::object();
  DeliverOutputs(outputs, output_file, globals.json ? &json : nullptr, kept);
}

}  // namespace duet
