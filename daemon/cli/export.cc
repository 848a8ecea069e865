// `duet export`.
#include <fmt/format.h>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/output.h"
#include "daemon/system/files.h"
#include "engine/circuit/bristol.h"
#include "engine/planner/flatten.h"

namespace duet {
namespace {

void CheckAllIsKnown(const Signature& signature, const Shape& shape, const Values& given) {
  for (std::size_t i = 0; i < signature.declared_inputs().size(); ++i) {
    const InputPort& port = signature.inputs[i];
    if (port.owner && given[i] && !shape.is_array[i])
      throw BadInput("{} stays an input of the circuit; only public inputs are built in", signature.NameOf(port));
    if (!port.owner && !given[i])
      throw BadInput("a circuit has its public inputs built in; give {} with --input", signature.NameOf(port));
    if (shape.is_array[i] && !shape.lengths[port.length]) {
      throw BadInput("a circuit has fixed lengths; add --length {}=ROWS", signature.lengths[port.length].name);
    }
  }
}

// What a Bristol file cannot say, and the options that say it to `duet run`.
Json RolesOf(const Signature& signature) {
  Json json = {{"inputs", Json::object()}, {"outputs", Json::object()}};
  std::vector<std::size_t> owners;
  for (const InputPort& port : signature.inputs) {
    if (!port.owner) continue;
    json["inputs"][fmt::format("in{}", owners.size())] = signature.NameOf(port);
    owners.push_back(IndexOf(*port.owner));
  }
  std::vector<std::string> audiences;
  for (const OutputPort& port : signature.outputs) {
    const std::string name = fmt::format("out{}", audiences.size());
    json["outputs"][name] = port.name;
    audiences.push_back(name + (port.audience == Audience::kBoth     ? "=both"
                                : port.audience == Audience::kParty0 ? "=0"
                                                                     : "=1"));
  }
  json["owners"] = fmt::to_string(fmt::join(owners, ","));
  json["reveal_to"] = fmt::to_string(fmt::join(audiences, ","));
  return json;
}

// What a circuit's user must know of the inputs and outputs that the program does not declare.
std::vector<std::string_view> NotesOn(const Signature& signature, const Program& program) {
  const auto has = [&](InputPort::Part part) {
    return std::ranges::any_of(signature.inputs,
                               [&](const InputPort& port) { return port.owner && port.part == part; });
  };
  std::vector<std::string_view> notes;
  if (has(InputPort::Part::kPresence))
    notes.emplace_back("A (present) input has a bit for each row, which is 0 if the value is missing.");
  if (has(InputPort::Part::kSpelling))
    notes.emplace_back(
        "A (spelling) input has each text's code points in 21 bits each, the first one lowest, and then zeros.");
  if (std::ranges::any_of(signature.outputs, [](const OutputPort& port) { return port.mark_of.has_value(); }))
    notes.emplace_back(
        "Read each (mark) output. Unless it is 0, its output has failed and is zero: 1 is OVERFLOW, 2 is "
        "DIVISION_BY_ZERO and 3 is REPEATED_KEY.");
  if (HasOwnTables(program.sketch().graph, std::nullopt))
    notes.emplace_back(
        "The circuit does not check a lookup table that one party has alone, so that party must see that it repeats no "
        "key.");
  return notes;
}

}  // namespace

void ExportCommand(const Globals& globals, const ProgramOptions& program, const std::string& least,
                   const std::string& output_file) {
  std::vector<std::string> sources = InputFiles(program);
  sources.push_back(program.file);
  const LoadedProgram loaded = LoadProgram(program);
  if (loaded.signature.is_query()) {
    throw BadInput(
        "{} is a query, which cannot be written as one circuit, since each side prepares its own tables and sorts its "
        "own views; see its steps with `duet inspect --plan`",
        program.file);
  }
  for (const auto& [name, text] : loaded.source ? loaded.source->imports : decltype(ProgramSource::imports)())
    sources.push_back(Path(program.file).parent_path() / name);
  CheckWritable(output_file, sources);
  const Signature& signature = loaded.signature;
  if (std::ranges::any_of(signature.inputs, &InputPort::is_shared) ||
      std::ranges::any_of(signature.outputs, &OutputPort::is_shared)) {
    throw BadInput("a circuit has no shares; give those inputs and outputs to a party");
  }
  InputCollector collector(signature, std::nullopt);
  CollectInputs(program, collector);
  const Values& given = collector.so_far();
  const Shape shape = ShapeToPlan(signature, given, program.lengths);
  CheckAllIsKnown(signature, shape, given);
  const Computation computation = loaded.program->Unroll(signature, shape, given);
  loaded.program->CheckOwnTables(signature, shape, given, std::nullopt);
  const Circuit circuit = Flatten(computation, given, least == "depth" ? Family::kDepth : Family::kSize);
  const std::string text = WriteBristol(circuit);
  if (!output_file.empty()) WriteFileAtomically(output_file, text, kOrdinaryFile);

  Json json = RolesOf(computation.signature);
  const std::vector<std::string_view> notes = NotesOn(computation.signature, *loaded.program);
  if (globals.json) {
    if (!notes.empty()) json["notes"] = notes;
    json["and_gates"] = std::ranges::count(circuit.gates, GateKind::kAnd, &Gate::kind);
    if (output_file.empty()) json["circuit"] = text;
    return PrintJson(json);
  }
  if (output_file.empty()) fmt::print("{}", text);
  for (const char* ports : {"inputs", "outputs"}) {
    for (const auto& port : json[ports].items())
      fmt::print(stderr, "{} is {}\n", port.key(), port.value().get<std::string>());
  }
  for (const std::string_view note : notes) fmt::print(stderr, "{}\n", note);
  fmt::print(stderr, "To run it with the same roles: --owners {} --reveal-to {}\n", json["owners"].get<std::string>(),
             json["reveal_to"].get<std::string>());
}

}  // namespace duet
