// `duet eval`.
#include <utility>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/kept_columns.h"
#include "daemon/cli/results.h"
#include "daemon/cli/views.h"

namespace duet {

void EvalCommand(const Globals& globals, const ProgramOptions& program, const std::string& output_file) {
  CheckOutputFile(output_file, InputFiles(program));
  const LoadedProgram loaded = LoadProgram(program);
  Signature signature = loaded.signature;
  signature.is_opened = true;
  if (!signature.is_query()) CheckKeep(program.csv, output_file);
  CheckViewsFile(output_file, signature, std::nullopt, InputFiles(program));
  InputCollector collector(signature, std::nullopt);
  const auto [kept, tables] = CollectInputs(program, collector);
  Values inputs;
  NamingLinesOfRepeats(signature, tables, [&] { inputs = loaded.program->Prepare(std::move(collector), false); });
  const Json json = Json::object();
  if (signature.is_query())
    return DeliverViews(loaded.program->EvaluateViews(inputs), output_file, globals.json ? &json : nullptr);
  CheckKeptColumns(kept, *loaded.program, std::nullopt);
  if (program.msb_first) ReverseBits(inputs);
  Values values = loaded.program->Evaluate(signature, inputs);
  if (program.msb_first) ReverseBits(values);

  NamedColumns outputs;
  for (std::size_t i = 0; i < values.size(); ++i)
    outputs.emplace_back(signature.outputs[i].name, std::move(values[i]).value());
  DeliverOutputs(outputs, output_file, globals.json ? &json : nullptr, kept);
}

}  // namespace duet
