// Programs for tests, with their inputs and outputs as the command line writes them.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "engine/base/text.h"
#include "engine/operators/arithmetic.h"
#include "engine/planner/choice.h"
#include "engine/values/marks.h"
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

inline Computation GraphOf(const Program& program, const Values& inputs) {
  return program.Unroll(program.signature(), ShapeOf(program.signature(), inputs), inputs);
}

// For a program with no public inputs.
inline Computation GraphAt(const Program& program, const std::vector<std::optional<std::uint64_t>>& lengths) {
  const Values none(program.signature().inputs.size());
  const Shape shape{ShapeOf(program.signature(), none).is_array, lengths};
  return program.Unroll(program.signature(), shape, none);
}

inline Choice ChoiceFor(const Method& method, const Computation& computation, const Network& network) {
  CircuitCache circuits;
  Planner planner(computation, circuits);
  return Choose(method, planner, network);
}

// As on a link so fast that only rounds count.
inline Plan PlanUnder(std::string_view protocol, const Computation& computation) {
  return ChoiceFor(ResolveMethod("", protocol, ""), computation, {1000, 1'000'000'000'000}).plan;
}

inline Plan BoundPlanOf(const Computation& computation) {
  CircuitCache circuits;
  return Planner(computation, circuits).PlanFor({PlanTarget::Kind::kBound});
}

inline std::string TextOf(const Column& column) {
  std::vector<std::string> rows(column.rows());
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = column.Text(row);
  return column.is_array() ? fmt::format("[{}]", fmt::join(rows, ",")) : rows.at(0);
}

// The outputs in the clear, with spaces between, or the code of the first that is marked. The interpreter and the
// plan's gates must agree on them.
inline std::string Evaluated(const std::string& body, const Texts& texts = {}, const Texts& imports = {}) {
  const SharedProgram program = ProgramOf(body, imports);
  const Values inputs = InputsOf(*program, texts);
  const Computation computation = GraphOf(*program, inputs);
  const Values values = Evaluate(computation, inputs);
  if (RunInClear(PlanOf(computation), inputs) != values) return "the gates give other outputs than the interpreter";
  if (const auto failed = FirstMarked(computation.signature, values))
    return std::string(CodeName(MarkedOutput(failed->mark, "").code()));
  std::vector<std::string> outputs;
  for (const auto& output : WithoutMarks(computation.signature, values)) outputs.push_back(TextOf(*output));
  return fmt::to_string(fmt::join(outputs, " "));
}

}  // namespace duet
