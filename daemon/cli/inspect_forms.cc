#include "daemon/cli/inspect_forms.h"
#include <fmt/format.h>

#include <utility>

#include "daemon/cli/output.h"
#include "engine/ir/printer.h"
#include "engine/runtime/plan_printer.h"

namespace duet {
namespace {

Json CostJson(const Cost& cost) {
  return {{"and_gates", cost.and_gates},
          {"pooled_bytes", cost.pooled_bytes()},
          {"flights", cost.flights},
          {"party_0_pool_use", PoolUseJson(cost)}};
}

Json PlanJson(const ExplainedPlan& explained) {
  Json operators = Json::array();
  for (const auto& [description, lines, by, reads, writes, cost] : explained.operators) {
    operators.push_back({{"operator", description.name},
                         {"rows", description.rows},
                         {"lines", lines},
                         {"by", by},
                         {"work", description.work},
                         {"reads", reads},
                         {"writes", writes},
                         {"cost", CostJson(cost)}});
  }
  return {{"operators", operators}, {"setup", CostJson(explained.rest)}};
}

}  // namespace

Json PoolUseJson(const Cost& cost) {
  Json uses = Json::object();
  for (const Demand& demand : cost.demands) uses[std::string(Describe(demand.kind).name)] = demand.items;
  return uses;
}

void PrintForms(Computation computation, const std::string& relational_plan, const Method& method, OtSource ot,
                const InspectOptions& options, bool as_json) {
  Json json = Json::object();
  std::vector<std::string> sections;
  if (options.graph) json["graph"] = sections.emplace_back(Print(computation));
  if (options.plan || options.circuits) {
    if (!relational_plan.empty()) {
      json["relational_plan"] = relational_plan;
      sections.push_back("The relational plan, in which each step reads those below it:\n" + relational_plan);
    }
    CircuitCache circuits;
    Planner planner(std::move(computation), circuits);
    const Choice choice = Choose(method, planner, AgreeOnNetwork({.generators = {.ot = ot}}, {}));
    const std::string_view security = SecurityName(choice.protocol->security());
    const ExplainedPlan explained = Explain(choice.plan, *choice.protocol);
    json.update({{"protocol", choice.protocol->name()}, {"security", security}, {"plan", PlanJson(explained)}});
    sections.push_back(fmt::format("The plan under {} ({}), with costs for full pools:\n{}", choice.protocol->name(),
                                   security, Print(explained)));
    if (options.circuits) json["circuits"] = sections.emplace_back(PrintWork(choice.plan));
  }
  if (as_json) return PrintJson(json);
  PrintLines(fmt::to_string(fmt::join(sections, "\n")));
}

}  // namespace duet
