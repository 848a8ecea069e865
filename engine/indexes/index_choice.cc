#include "engine/indexes/index_choice.h"

#include <algorithm>

namespace duet {
namespace {

// No way through a table sends less, and planning one takes longer than a whole call through an index.
constexpr std::uint64_t kFewestBytesForRow = 4;
// Against a cheater, each bit of a key that enters a circuit takes a label or a MAC.
constexpr std::uint64_t kFewestCheckedBytesForRow = 512;

std::uint64_t FewestBytesWithout(const IndexedComputation& job) {
  const bool is_all_circuits = job.computation.shape.is_verified && !job.computation.allows_extra_keys;
  std::uint64_t rows = 0;
  for (const IndexUse& use : job.uses) rows = std::max(rows, use.lookup.table.shape.rows);
  return rows * (is_all_circuits ? kFewestCheckedBytesForRow : kFewestBytesForRow);
}

}  // namespace

bool LeavesIndexesOpen(const Method& asked) {
  if (asked.security != Security::kSemiHonest) return asked.security == Security::kMalicious;
  return asked.protocol == kAuto || asked.protocol == kYaoName;
}

std::optional<Method> MethodWithIndexes(Method method, Party owner, OtChecks checks) {
  if (method.security == Security::kMalicious) return method;
  if (method.security != Security::kSemiHonest || checks != OtChecks::kOn) return std::nullopt;
  method.protocol = kYaoName;
  method.garbler = owner;
  return method;
}

std::optional<Choice> ChooseWithIndexes(const IndexedComputation& job, const Method& method, const Network& agreed,
                                        CircuitCache& circuits, const std::function<const Choice&()>& without) {
  const std::optional<Method> safe = MethodWithIndexes(method, job.owner, agreed.checks);
  if (job.uses.empty() || !safe || !CanRun(*safe, job.computation)) return std::nullopt;
  std::optional<Choice> choice;
  try {
    {
      // It gives its memory back before the other plan asks for any.
      Planner planner(job.computation, circuits, NoExtraAnswers());
      choice = Choose(*safe, planner, agreed);
    }
    if (choice->protocol->security() != Security::kMalicious && choice->protocol->name() != kYaoName)
      throw InternalError("an index would be opened under {}", choice->protocol->name());
    const Cost cost = choice->Price(Party::k0);
    if (cost.unpooled_bytes() > FewestBytesWithout(job) &&
        TimeOn(agreed, without().Price(Party::k0)) < TimeOn(agreed, cost))
      choice.reset();
  } catch (const BadInput&) {
    // One of the two plans passes a limit, which leaves the other.
    return choice;
  }
  return choice;
}

}  // namespace duet
