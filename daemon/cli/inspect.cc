// `duet inspect`.
#include <fmt/format.h>

#include <utility>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/inspect_forms.h"
#include "daemon/cli/inspect_indexes.h"
#include "daemon/cli/inspect_query.h"
#include "daemon/cli/inspection.h"
#include "daemon/cli/output.h"
#include "engine/base/text.h"
#include "engine/operators/arithmetic.h"
#include "engine/planner/job_memory.h"
#include "engine/relational/compiled_query.h"
#include "engine/relational/printer.h"

namespace duet {
namespace {

std::string TypeNameOf(const InputPort& port) { return port.type_name(); }
std::string TypeNameOf(const OutputPort& port) { return port.type.name(); }

Json PortJson(const auto& port, bool is_array) {
  Json json = {{"name", port.name}, {"width", port.type.width}, {"type", TypeNameOf(port)}, {"is_array", is_array}};
  if (port.format != Format{}) json["format"] = port.format.name();
  return json;
}

// At the daemon that needs more.
std::uint64_t MemoryOf(const Choice& choice) {
  return std::max(MemoryToRun(choice, choice.Price(Party::k0)), MemoryToRun(choice, choice.Price(Party::k1)));
}

// For the job as the options describe it.
std::uint64_t MemoryOf(const Inspection& inspection) {
  const auto chosen = std::ranges::find(inspection.choices, inspection.chosen,
                                        [](const Choice& choice) { return choice.protocol->name(); });
  return std::max(inspection.memory_to_plan,
                  MemoryOf(chosen != inspection.choices.end() ? *chosen : inspection.choices.front()));
}

Json ProtocolJson(const Choice& choice) {
  const Cost cost = choice.Price(Party::k0);
  return {{"protocol", choice.protocol->name()},
          {"security", SecurityName(choice.protocol->security())},
          {"and_gates", cost.and_gates},
          {"depth", choice.plan.depth},
          {"bytes", cost.unpooled_bytes()},
          {"pooled_bytes", cost.pooled_bytes()},
          {"rounds", DivideRoundingUp(cost.UnpooledFlights(), 2)},
          {"pooled_rounds", DivideRoundingUp(cost.flights, 2)},
          {"memory", MemoryOf(choice)},
          {"party_0_pool_use", PoolUseJson(cost)}};
}

Json PortsJson(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  Json json = {{"inputs", Json::array()}, {"outputs", Json::array()}};
  for (std::size_t i = 0; const InputPort& port : signature.declared_inputs()) {
    const bool is_array = inspection.shape.is_array[i++];
    Json& input = json["inputs"].emplace_back(PortJson(port, is_array));
    input["from"] = signature.GiverOf(port);
    if (port.is_optional) input["is_optional"] = true;
    if (is_array) input["length"] = signature.lengths[port.length].name;
  }
  for (std::size_t i = 0; const OutputPort& port : signature.outputs) {
    Json& output = json["outputs"].emplace_back(PortJson(port, inspection.IsArray(port)));
    output["to"] = port.is_shared ? std::vector<std::string>{"shares"} : signature.Members(port.audience);
    if (inspection.can_fail[i++]) output["can_fail"] = true;
  }
  return json;
}

Json InspectionJson(const Inspection& inspection, const Json& ports) {
  const Signature& signature = inspection.signature;
  Json json = {{"digest", inspection.digest}, {"parties", signature.parties}};
  json.update(ports);
  json.update({{"lengths", Json::object()}, {"assumed_lengths", inspection.assumed}});
  for (std::size_t i = 0; const InputPort& port : signature.declared_inputs()) {
    if (inspection.shape.is_array[i++])
      json["lengths"][signature.lengths[port.length].name] = inspection.shape.lengths[port.length].value();
  }
  for (std::size_t i = 0; const std::optional<std::uint64_t>& bits : inspection.leak_bits)
    json["leak_bound_bits"][signature.parties.at(i++)] = bits ? Json(*bits) : Json();
  for (const ExtraKeys& keys : inspection.extra_keys) json["extra_keys"].push_back(ExtraKeysJson(keys, signature));
  if (inspection.saving) json["with_allow_extra_keys"] = SavingJson(*inspection.saving, signature);
  json["memory"] = inspection.choices.empty() ? Json() : Json(MemoryOf(inspection));
  if (inspection.choices.empty()) {
    for (const char* figure : {"and_gates", "xor_gates", "depth", "working_set"}) json[figure] = nullptr;
    json["unpriced"] = inspection.why_unpriced;
    return json;
  }
  const Plan& plan = inspection.choices.front().plan;
  json.update({{"and_gates", plan.and_gates},
               {"xor_gates", plan.xor_gates},
               {"depth", plan.depth},
               {"working_set", plan.working_set},
               {"auto", inspection.chosen}});
  for (const Choice& choice : inspection.choices) json["protocols"].push_back(ProtocolJson(choice));
  json["refusals"] = Json::object();
  for (const auto& [protocol, why] : inspection.refusals) json["refusals"][std::string(protocol)] = why;
  return json;
}

std::string KindOf(const auto& port, bool is_array, std::string_view length = "") {
  const bool is_bits = port.type.kind == TypeKind::kBits;
  std::string text = is_bits ? Counted(port.type.width, "bit") : TypeNameOf(port);
  if (is_array)
    text = is_bits ? text + " per row" : fmt::format("an array of {}{}{}", length, length.empty() ? "" : " ", text);
  return is_bits || port.format == Format{} ? text : fmt::format("{}, as {}", text, port.format.name());
}

void AddDisclosedLengths(const Inspection& inspection, std::vector<std::vector<std::string>>& table) {
  const Signature& signature = inspection.signature;
  for (std::size_t length = 0; length < signature.lengths.size(); ++length) {
    std::vector<std::string> arrays;
    for (std::size_t i = 0; const InputPort& port : signature.declared_inputs()) {
      if (inspection.shape.is_array[i++] && port.length == length) arrays.push_back(signature.NameOf(port));
    }
    if (arrays.empty() || signature.lengths[length].fixed) continue;
    table.push_back(
        {"both learn", signature.lengths[length].name, fmt::format("the length of {}", fmt::join(arrays, ", "))});
  }
}

Table RowsOfInputs(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  Table table;
  for (const Audience givers : {Audience::kParty0, Audience::kParty1, Audience::kBoth}) {
    const std::string who = givers == Audience::kBoth ? "both give, alike" : signature.NameOf(givers) + " gives";
    for (std::size_t i = 0; const InputPort& port : signature.declared_inputs()) {
      const bool is_array = inspection.shape.is_array[i++];
      if (port.givers() == givers)
        table.push_back({port.is_shared ? "outsiders give" : who, signature.NameOf(port),
                         KindOf(port, is_array, is_array ? signature.lengths[port.length].name : "") +
                             (port.is_optional ? ", optional: a value may be missing" : "")});
    }
  }
  return table;
}

void PrintPorts(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  Table table = RowsOfInputs(inspection);
  for (const Party party : {Party::k0, Party::k1}) {
    const std::string who = signature.NameOf(party) + " learns";
    const std::size_t before = table.size();
    for (const OutputPort& port : signature.outputs) {
      if (Includes(port.audience, party) && !port.is_shared)
        table.push_back({who, port.name, KindOf(port, inspection.IsArray(port))});
    }
    if (table.size() == before) table.push_back({who, "no output"});
  }
  for (const OutputPort& port : signature.outputs) {
    if (port.is_shared) table.push_back({"whoever gets both shares learns", port.name, KindOf(port, port.is_array)});
  }
  AddDisclosedLengths(inspection, table);
  PrintTable(table);
}

void PrintFailures(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; const OutputPort& port : signature.outputs) {
    if (inspection.can_fail[i++]) names.emplace_back(port.name);
  }
  if (names.empty()) return;
  fmt::print(
      "An overflow, a division by zero or a repeated key can fail the output{} {}. Only those who would learn an "
      "output are told that it failed.\n\n",
      names.size() == 1 ? "" : "s", fmt::join(names, ", "));
}

void PrintLeakBound(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  for (const Party party : {Party::k0, Party::k1}) {
    const std::optional<std::uint64_t>& bits = inspection.leak_bits.at(IndexOf(party));
    PrintLines(fmt::format("With an altered daemon, {} learns at most {} about {}'s {}.\n", signature.NameOf(party),
                           bits ? Counted(*bits, "bit") : "as many bits as its outputs hold",
                           signature.NameOf(Other(party)),
                           signature.is_query() ? "tables in one job of the lengths below" : "inputs in one job"));
    for (const ExtraKeys& keys : inspection.extra_keys) {
      if (keys.querier == party) PrintLines(DescribeExtraKeys(keys, signature));
    }
  }
  if (inspection.method.security == Security::kSemiHonest) {
    fmt::print(
        "It may choose which bits, and make the other's outputs wrong. There is no bound if both set checked_ot to "
        "false.\n");
  }
  if (inspection.method.security == Security::kCovert) fmt::print("That holds unless it cheats and is not caught.\n");
}

std::string DescribeCost(const Choice& choice, const Signature& signature) {
  const Cost cost = choice.Price(Party::k0);
  const auto round_trips = [](std::uint64_t flights) { return Counted(DivideRoundingUp(flights, 2), "round trip"); };
  std::string text =
      fmt::format("{}, {}{}, {} of memory, {} of traffic", SecurityName(choice.protocol->security()),
                  TapeOf(choice.plan) != nullptr ? "" : Counted(cost.and_gates, "AND gate") + ", ",
                  round_trips(cost.UnpooledFlights()), FormatSize(MemoryOf(choice)), FormatSize(cost.unpooled_bytes()));
  if (!cost.demands.empty())
    text += fmt::format("; {}{} if {}'s pools hold", FormatSize(cost.pooled_bytes()),
                        cost.flights < cost.UnpooledFlights() ? " and " + round_trips(cost.flights) : "",
                        signature.NameOf(Party::k0));
  for (const Demand& demand : cost.demands)
    text += fmt::format("{} {} {}", &demand == cost.demands.data() ? "" : ",", Grouped(demand.items),
                        Describe(demand.kind).name);
  return text;
}

void PrintCost(const Inspection& inspection) {
  const Signature& signature = inspection.signature;
  Table table = {{"digest", inspection.digest}};
  for (std::size_t i = 0; const Length& length : signature.lengths) {
    const std::optional<std::uint64_t> rows = inspection.shape.lengths[i++];
    const bool assumed = std::ranges::count(inspection.assumed, length.name) > 0;
    if (rows && !length.fixed)
      table.push_back(
          {length.name,
           Grouped(*rows) + (assumed ? fmt::format(", assumed; set it with --length {}=ROWS", length.name) : "")});
  }
  if (inspection.choices.empty()) {
    table.push_back({"cost", "not known, because of this:\n" + inspection.why_unpriced});
    return PrintLines(FormatTable(table));
  }
  const Plan& plan = inspection.choices.front().plan;
  if (TapeOf(plan) == nullptr) {
    table.push_back({"gates", fmt::format("{} AND, {} XOR or INV", Grouped(plan.and_gates), Grouped(plan.xor_gates))});
    table.push_back({"depth", Counted(plan.depth, "AND gate")});
    table.push_back({"working set", Counted(plan.working_set, "wire")});
  }
  for (const Choice& choice : inspection.choices)
    table.push_back({std::string(choice.protocol->name()), DescribeCost(choice, signature)});
  for (const auto& [protocol, why] : inspection.refusals)
    table.push_back({std::string(protocol), "cannot run this: " + why});
  const Network usual = AgreeOnNetwork({}, {});
  table.push_back({"auto", fmt::format("{}, with --security {}, on a link of {} ms and {} Mbit/s", inspection.chosen,
                                       SecurityName(inspection.method.security), usual.round_trip_ms,
                                       usual.bits_per_second / 1'000'000)});
  table.push_back({"memory", fmt::format("{} of limits.memory; planning takes {}", FormatSize(MemoryOf(inspection)),
                                         FormatSize(inspection.memory_to_plan))});
  PrintLines(FormatTable(table));
}

}  // namespace

void InspectCommand(const Globals& globals, const ProgramOptions& program, const MethodOptions& options,
                    const InspectOptions& inspect) {
  const Method method = ResolveMethod(options.security, options.protocol, options.garbling);
  const LoadedProgram loaded = LoadProgram(program);
  if (method.protocol != kAuto || IsVerified(method)) CheckMethod(method, loaded.program->sketch(IsVerified(method)));
  Signature opened = loaded.signature;
  opened.is_opened = true;
  InputCollector collector(opened, std::nullopt);
  CollectInputs(program, collector);
  const OtSource ot = ParseOtSource(inspect.ot);
  const relational::CompiledQuery* const query = loaded.program->query();
  Inspection inspection = JobToInspect(loaded, collector.so_far(), program.lengths, method);
  if (inspect.graph || inspect.plan || inspect.circuits) {
    Computation computation = loaded.program->Unroll(loaded.signature, inspection.shape, collector.so_far());
    const std::string steps = query != nullptr ? ToString(query->Outline(inspection.shape).planned) : "";
    return PrintForms(std::move(computation), steps, method, ot, inspect, globals.json);
  }
  Inspect(*loaded.program, collector.so_far(), ot, inspection);
  if (!inspection.choices.empty() && MemoryOf(inspection) > kDefaultMemoryLimit) {
    fmt::print(stderr,
               "warning: the job needs {} of memory, so both sides must raise limits.memory from its default of {}\n",
               FormatSize(MemoryOf(inspection)), FormatSize(kDefaultMemoryLimit));
  }
  const std::vector<InspectedIndexes> indexes = InspectIndexes(*loaded.program, collector.so_far(), ot, inspection);
  if (globals.json) {
    Json json = InspectionJson(
        inspection, query != nullptr ? QueryJson(inspection, query->Outline(inspection.shape)) : PortsJson(inspection));
    for (const InspectedIndexes& each : indexes)
      json["offer_indexes"].push_back(IndexesJson(each, inspection.signature));
    return PrintJson(json);
  }
  if (query != nullptr) {
    PrintLines(DescribeQuery(inspection, query->Outline(inspection.shape)));
  } else {
    PrintPorts(inspection);
    fmt::print("\n");
    PrintFailures(inspection);
  }
  PrintLeakBound(inspection);
  fmt::print("\n");
  PrintCost(inspection);
  if (inspection.saving) fmt::print("\n{}\n", DescribeSaving(*inspection.saving, inspection.signature));
  for (const InspectedIndexes& each : indexes) PrintLines("\n" + DescribeIndexes(each, inspection.signature));
}

}  // namespace duet
