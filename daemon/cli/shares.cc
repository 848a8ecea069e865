// `duet share` and `duet combine`, for outsiders, who have no daemon.
#include "engine/values/shares.h"

#include <algorithm>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/results.h"
#include "daemon/cli/share_files.h"
#include "daemon/system/files.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// From --output, or from what `run --json` printed.
NamedColumns SharesIn(const std::string& file) {
  constexpr int kDeepest = 4;
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth <= kDeepest; };
  Json json;
  try {
    json = Json::parse(ReadTextFile(file, kMaxInputFileBytes), shallow, true, true);
  } catch (const Json::parse_error& error) {
    throw BadInput("{}: this is not valid JSON, from byte {}; it may have been cut short or edited", file, error.byte);
  } catch (const Json::out_of_range&) {
    throw BadInput("{}: it has a number that no file of shares has", file);
  }
  if (!json.is_object()) throw BadInput("{}: this is not a JSON object of outputs", file);
  NamedColumns shares;
  const bool is_job =
      json.contains("job") && json["job"].is_string() && json.contains("outputs") && !IsShare(json["outputs"]);
  for (const auto& item : (is_job ? json["outputs"] : json).items()) {
    if (!item.value().is_object()) continue;
    const std::string name = Printable(item.key());
    shares.emplace_back(name, Reading(fmt::format("{}: {}", file, name), [&] { return ShareFromJson(item.value()); }));
  }
  if (shares.empty())
    throw BadInput("{}: it has no shares; they come from outputs `to shares`, and may be in a .shares.json file", file);
  return shares;
}

}  // namespace

void ShareCommand(const Globals& globals, const ProgramOptions& program, std::string prefix) {
  Signature signature = LoadProgram(program).signature;
  if (signature.is_query())
    throw BadInput("{} is a query, whose tables come from its two parties; shares are for a .duet program",
                   program.file);
  const auto first_shared = std::ranges::find_if(signature.inputs, &InputPort::is_shared);
  if (first_shared == signature.inputs.end())
    throw BadInput("{} has no input from outsiders, like: input shares.income: u64[n]", program.file);
  signature.is_opened = true;
  for (Length& length : signature.lengths) length.fixed.reset();  // Other outsiders may give the other rows.
  InputCollector collector(signature, std::nullopt);
  CollectInputs(program, collector);
  const Values& values = collector.so_far();
  ShapeOf(signature, values);

  std::array<NamedColumns, 2> halves;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<Column>& value = values[i];
    if (!value) continue;
    if (!signature.inputs[i].is_shared)
      throw BadInput("{} is no outsider's input; the parties give it to `duet run`",
                     signature.NameOf(signature.inputs[i]));
    for (Column& share : SplitIntoShares(*value))
      halves.at(share.share().value().half).emplace_back(signature.NameOf(signature.inputs[i]), share);
  }
  if (halves[0].empty())
    throw BadInput("there is nothing to share; give {} with --input or --inputs", signature.NameOf(*first_shared));
  if (prefix.ends_with(".json")) prefix.erase(prefix.rfind('.'));
  Json files = Json::object();
  if (!Path(prefix).has_filename()) throw BadInput("--output takes the start of a file's name, like {}acme", prefix);
  for (const std::string& party : signature.parties) {
    const std::string file = files[party] = fmt::format("{}.{}.json", prefix, party);
    CheckWritable(file, InputFiles(program));
    if (std::filesystem::exists(file))
      throw BadInput("{} exists, and its other half may have been sent; delete it, or choose another name", file);
  }
  for (std::size_t half = 0; const std::string& party : signature.parties) {
    DeliverOutputs(halves.at(half++), files[party], nullptr);
    if (!globals.json) fmt::print("Send {} to {}, and to nobody else.\n", files[party].get<std::string>(), party);
  }
  if (globals.json) PrintJson({{"files", files}});
}

void CombineCommand(const Globals& globals, const std::vector<std::string>& files, const std::string& output_file) {
  CheckOutputFile(output_file, files);
  NamedColumns values = SharesIn(files.at(0));
  const NamedColumns others = SharesIn(files.at(1));
  for (auto& value : values) {
    const auto other = std::ranges::find(others, value.first, &NamedColumns::value_type::first);
    if (other == others.end() || others.size() != values.size())
      throw BadInput("the two files have shares of different outputs, so they are not from the same job");
    value.second = Reading(value.first, [&] { return JoinShares(value.second, other->second, value.first); });
  }
  const Json json = Json::object();
  DeliverOutputs(values, output_file, globals.json ? &json : nullptr);
}

}  // namespace duet
