// Runs a front end's graph in the clear, and finds the line from which a mark comes.
#pragma once

#include <functional>
#include <optional>

#include "engine/ir/computation.h"
#include "engine/values/marks.h"

namespace duet {

struct MarkOrigin {
  std::size_t output;
  Mark mark;
  std::uint32_t line;  // The first that raises the mark on a value which reaches the output.
};

struct CheckedValues {
  Values outputs;  // Empty if one of them failed.
  std::optional<MarkOrigin> failure;
};

// `charge` is given each graph before it runs. The outputs are no shares.
CheckedValues EvaluateChecked(
    const Computation& source, const Values& inputs,
    const std::function<void(const Graph&)>& charge = [](const Graph& /*graph*/) {});

}  // namespace duet
