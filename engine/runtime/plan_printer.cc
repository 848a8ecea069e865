#include "engine/runtime/plan_printer.h"
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/compiler/circuit_printer.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

std::string_view RepresentationText(Representation how) {
  switch (how) {
    case Representation::kWords:
      return "in words";
    case Representation::kPackedBits:
      return "in packed bits";
    case Representation::kStreamedWords:
      return "in words, streamed";
    case Representation::kSecretBits:
    case Representation::kTreeLevel:
      return "as secret bits";
    case Representation::kRingWords:
      return "as ring shares in words";
    case Representation::kShares:
      return "as shares";
  }
  return "";
}

// Of the registers that pass between operators.
std::vector<std::string> RegisterTexts(const Plan& plan, const PlannedOperator& planned,
                                       const std::vector<RegisterId>& ids) {
  std::vector<std::string> texts;
  for (const RegisterId id : ids) {
    const auto& [bits, rows, owner, how] = plan.registers[id];
    const bool stays =
        std::ranges::binary_search(planned.makes, id) && std::ranges::binary_search(planned.releases, id);
    if (!stays || how == Representation::kShares)
      texts.push_back(
          fmt::format("r{}: {} of {}, {}", id, Counted(rows, "row"), Counted(bits, "bit"), RepresentationText(how)));
  }
  return texts;
}

Cost Beyond(Cost cost, const Cost& rest) {
  for (const auto figure : {&Cost::and_gates, &Cost::work, &Cost::sent, &Cost::received, &Cost::flights})
    cost.*figure -= std::min(cost.*figure, rest.*figure);
  for (Demand& demand : cost.demands) {
    const auto also = std::ranges::find(rest.demands, demand.kind, &Demand::kind);
    if (also != rest.demands.end()) demand.items -= std::min(demand.items, also->items);
  }
  std::erase_if(cost.demands, [](const Demand& demand) { return demand.items == 0; });
  cost.memory = 0;
  return cost;
}

// Empty if it costs nothing.
std::string CostLine(const Cost& cost) {
  std::vector<std::string> parts;
  if (cost.and_gates > 0) parts.push_back(Counted(cost.and_gates, "AND gate"));
  if (cost.pooled_bytes() > 0) parts.push_back(FormatSize(cost.pooled_bytes()));
  if (cost.flights > 0) parts.push_back(Counted(cost.flights, "flight"));
  for (const Demand& demand : cost.demands)
    parts.push_back(fmt::format("{} {}", Grouped(demand.items), Describe(demand.kind).name));
  return parts.empty() ? "" : fmt::format("     costs  {}\n", fmt::join(parts, ", "));
}

}  // namespace

ExplainedPlan Explain(const Plan& plan, const Backend& backend) {
  Plan alone = plan;
  alone.operators.clear();
  static_cast<Totals&>(alone) = {};
  const Cost rest = backend.Price(alone, Party::k0);
  ExplainedPlan explained{.rest = Beyond(rest, {})};
  for (const PlannedOperator& planned : plan.operators) {
    alone.operators = {{.op = planned.op, .totals = planned.totals}};
    static_cast<Totals&>(alone) = planned.totals;
    explained.operators.push_back({.description = planned.op->description(),
                                   .lines = planned.op->lines(),
                                   .by = OwnerName(plan.signature(), planned.op->description().owner),
                                   .reads = RegisterTexts(plan, planned, RegistersRead(*planned.op)),
                                   .writes = RegisterTexts(plan, planned, RegistersWritten(*planned.op)),
                                   .cost = Beyond(backend.Price(alone, Party::k0), rest)});
  }
  return explained;
}

std::string Print(const ExplainedPlan& explained) {
  std::string text;
  for (std::size_t number = 1; const ExplainedOperator& each : explained.operators) {
    text += fmt::format("{:>3}. {}, {}, {}: {}\n", number++, each.description.name,
                        Counted(each.description.rows, "row"), each.by, each.description.work);
    if (!each.lines.empty())
      text += fmt::format("     from   line{} {}\n", each.lines.size() == 1 ? "" : "s", fmt::join(each.lines, ", "));
    for (const std::string& read : each.reads) text += fmt::format("     reads  {}\n", read);
    for (const std::string& written : each.writes) text += fmt::format("     writes {}\n", written);
    text += CostLine(each.cost);
  }
  if (const std::string rest = CostLine(explained.rest); !rest.empty())
    text += fmt::format("     the protocol's own setup and checks\n{}", rest);
  return text;
}

std::string PrintWork(const Plan& plan) {
  std::string text;
  for (std::size_t number = 1; const PlannedOperator& planned : plan.operators) {
    const Operator& op = *planned.op;
    text += fmt::format("operator {}, {}\n{}", number, op.description().name, op.Listing());
    for (std::size_t place = 1; const CircuitUse& use : op.circuits())
      text += fmt::format("circuit {}.{}\n{}", number, place++, Print(*use.circuit));
    ++number;
  }
  return text;
}

}  // namespace duet
