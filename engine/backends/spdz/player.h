// One side's run of a tape. player.cc has the local instructions and the outputs, and rounds.cc the exchanges.
#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "engine/arithmetic/schedule.h"
#include "engine/runtime/backend.h"

namespace duet {

Kind TriplesOf(FieldId field);
Kind MasksOf(FieldId field, bool own);
// That this party sends, and that it receives.
std::array<std::uint64_t, 2> ElementsPerRow(const Plan& plan, const Instruction& exchanged, Party party);

class Player final : private Performer {
 public:
  Player(const Plan& plan, const Values& inputs, const Context& context);

  // Returns the outputs that this party learns, once all is checked.
  Values Run();

 private:
  // A slice's part of a round's buffers.
  struct Parts {
    MutableElements out;
    MutableElements in;
    MutableElements macs;   // Of what is sent.
    MutableElements spare;  // A triple's b, and then its MAC.
  };

  void Local(Spot spot) override;
  void Round(std::span<const Slice> slices) override;
  void Check(FieldId field) override;
  void Forget(Spot spot) override { vectors_[spot] = Shares(); }

  void Linear(const Instruction& instruction, Shares& result);
  void Gather(const Instruction& instruction, Shares& result);
  void Random(const Instruction& instruction, Shares& result);
  // Adds public values to some rows of shares.
  void AddPublic(FieldId field, MutableElements values, MutableElements macs, Elements addends);
  Values Outputs();

  // Before a round's exchange, and after it.
  void Prepare(const Slice& slice, const Parts& parts);
  void Complete(const Slice& slice, const Parts& parts);

  // Fills each line with one of the elements of the next items.
  void Take(Kind kind, std::initializer_list<MutableElements> lines);
  void TakeMasks(FieldId field, bool own, MutableElements values, MutableElements macs);
  Shares& Make(Spot spot);
  MacChecker& CheckerOf(FieldId field) { return checkers_.at(static_cast<std::size_t>(field)); }

  const Plan& plan_;
  const std::vector<Instruction>& all_;
  const Values& inputs_;
  const Context& context_;
  std::vector<MacChecker> checkers_;
  Values publics_;
  std::vector<Shares> vectors_;  // A public one has whole values, and no MACs.
  std::uint64_t work_ = 0;
  std::array<SecretElements, 4> buffers_;
};

// Some rows of a vector, or its one row.
template <typename Vector>
auto RowsOf(Vector& vector, std::uint64_t first, std::uint64_t count) {
  return vector.size() == 1 ? std::span(vector) : std::span(vector).subspan(first, count);
}

// The bits of some rows of a column, each as a number.
void ReadRows(const Column& column, std::uint64_t first, MutableElements numbers);

}  // namespace duet
