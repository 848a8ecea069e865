// Programs for tests, with their inputs and outputs as the command line writes them.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "engine/base/text.h"
#include "engine/planner/binding.h"
#include "engine/planner/choice.h"
#include "tests/support/circuits.h"

namespace duet {

// By name: "7", or "[1,2]".
using Texts = std::map<std::string, std::string>;

// Its parties are a and b, and they take the first line.
inline SharedProgram ProgramOf(const std::string& body, const Texts& imports = {}) {
  return std::make_shared<const Program>(ProgramSource{"p.duet", "parties a, b\n" + body, imports});
}

inline Values InputsOf(const Program& program, const Texts& texts, std::optional<Party> party = std::nullopt) {
  InputCollector inputs(program.signature(), party);
  for (const auto& [name, text] : texts) {
    const bool is_array = text.starts_with('[');
    const std::size_t index = inputs.Open(name, is_array);
    const std::string items = is_array ? text.substr(1, text.size() - 2) : text;
    for (const std::string_view item : Split(items, ',')) {
      if (!items.empty()) inputs.AddText(index, item);
    }
  }
  return std::move(inputs).Finish();
}

inline Outline OutlineOf(const Program& program, const Values& inputs) {
  CircuitCache circuits;
  return MakeOutline(program.Unroll(program.signature(), ShapeOf(program.signature(), inputs), inputs, circuits));
}

// For a program with no public inputs.
inline Outline OutlineAt(const Program& program, const std::vector<std::optional<std::uint64_t>>& lengths) {
  CircuitCache circuits;
  const Values none(program.signature().inputs.size());
  const Shape shape{ShapeOf(program.signature(), none).is_array, lengths};
  return MakeOutline(program.Unroll(program.signature(), shape, none, circuits));
}

// As on a link so fast that only rounds count.
inline Plan PlanUnder(std::string_view protocol, const Outline& outline) {
  CircuitCache circuits;
  return Choose(ResolveMethod("", protocol, ""), outline, {1000, 1'000'000'000'000}, circuits).plan;
}

inline Plan BoundPlanOf(const Outline& outline) { return PlanOf(BindInputs(outline)); }

inline std::string TextOf(const Column& column) {
  std::vector<std::string> rows(column.rows());
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = column.Text(row);
  return column.is_array() ? fmt::format("[{}]", fmt::join(rows, ",")) : rows.at(0);
}

// The outputs in the clear, with spaces between.
inline std::string Evaluated(const std::string& body, const Texts& texts = {}, const Texts& imports = {}) {
  const SharedProgram program = ProgramOf(body, imports);
  const Values inputs = InputsOf(*program, texts);
  std::vector<std::string> outputs;
  for (const auto& output : RunInClear(PlanOf(OutlineOf(*program, inputs)), inputs)) outputs.push_back(TextOf(*output));
  return fmt::to_string(fmt::join(outputs, " "));
}

}  // namespace duet
