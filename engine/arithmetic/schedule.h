// The order in which a tape runs, and where its exchanges and its checks fall. It runs in rounds, each of two phases:
// some local work, and then one exchange of messages for all the instructions that are ready for theirs.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/arithmetic/tape.h"

namespace duet {

// Of one exchange, so that its messages and its correlations stay in the cache.
inline constexpr std::uint64_t kRoundRows = 1 << 15;
// A check comes once a field has this many openings waiting for one.
inline constexpr std::uint64_t kMostUnchecked = 1 << 19;

// By place: whether an output, or an instruction that is there for its effect, comes from the instruction.
std::vector<bool> NeededOf(const Tape& tape);

// Keeps the instructions that are needed, each in the earliest round that its operands allow. The gates of the tape's
// circuit, if it has one, share those rounds: the result lists their wires for each phase of each round. Throws
// TooLarge.
std::vector<std::vector<Wire>> Schedule(Tape& tape, const Circuit& circuit = {});

// Some rows of an exchanged instruction.
struct Slice {
  Spot spot;
  std::uint64_t first;
  std::uint64_t count;
};

// What runs a tape in fields, or prices it.
class Performer {
 public:
  virtual ~Performer() = default;

  virtual void Local(Spot spot) = 0;
  virtual void Round(std::span<const Slice> slices) = 0;
  // Of all that has been opened in that field, or said to be zero.
  virtual void Check(FieldId field) = 0;
  virtual void Forget(Spot spot) = 0;
};

// A value that was altered, or came from an input out of range, could overflow its mask. So everything is checked
// before any kOpen. Returns, by field, how many openings are still unchecked at the end.
std::array<std::uint64_t, kFieldIds.size()> Perform(const Tape& tape, Performer& performer);

}  // namespace duet
