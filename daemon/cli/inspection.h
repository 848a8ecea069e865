// What `duet inspect` finds out about a job: its leak bound, and its price under each protocol.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/cli/arguments.h"
#include "daemon/cli/inspect_keys.h"
#include "engine/planner/choice.h"

namespace duet {

struct Inspection {
  std::string digest;
  Signature signature;
  Method method;
  Shape shape;
  std::vector<std::string> assumed;  // The lengths that nothing gave.
  std::vector<Choice> choices;       // One for each protocol that can run the job, unless it cannot be priced.
  std::vector<std::pair<std::string_view, std::string>> refusals;  // Why the others cannot.
  std::string why_only_semi_honest;                                // Of a query that no stronger job could verify.
  std::string_view chosen;
  std::uint64_t memory_to_plan = 0;
  std::string why_unpriced;
  std::array<std::optional<std::uint64_t>, 2> leak_bits;  // By party, unless the size of its outputs is not known.
  std::vector<ExtraKeys> extra_keys;
  std::optional<Saving> saving;
  std::vector<bool> can_fail;            // By output: whether this job can mark it, or, if that is not known, any job.
  std::vector<std::uint64_t> view_rows;  // By view: the most that it has in this job, if that is known.

  bool IsArray(const OutputPort& port) const {
    return signature.is_bristol() ? std::ranges::count(shape.is_array, true) > 0 : port.is_array;
  }
};

// Fills in only the members up to `assumed`.
Inspection JobToInspect(const LoadedProgram& loaded, const Values& given, const std::vector<std::string>& lengths,
                        const Method& method);
// Fills in the others. Who gives and learns what is worth showing even if the cost cannot be, for want of a length or a
// public input.
void Inspect(const Program& program, const Values& given, OtSource ot, Inspection& inspection);

}  // namespace duet
