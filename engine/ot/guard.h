// Stands between a task and the long-lived keys that its checks could give away. A peer that fails an OT check has had
// one guess at a bit of delta, and one that fails a MAC check learns the whole MAC key from this side's opening.
//
// A task has a guard of its own. Once the keys are lost, every call but Leave throws.
#pragma once

#include <cstdint>
#include <string_view>

namespace duet {

class Guard {
 public:
  virtual ~Guard() = default;

  // Takes the verdict of any check. If the check failed, the keys are lost, durably, before the peer can tell, and this
  // throws Cheating.
  virtual void Judge(bool passed, std::string_view otherwise) = 0;
  // Throws if the keys are lost. Work that rests on an earlier check calls this.
  virtual void RequireKeys() = 0;
  // Called before the peer sees a challenge that it could walk away from. Returns once the keys are durably marked as
  // at risk.
  virtual void Challenging() = 0;
  // Called if the peer has not answered a challenge, which would give a cheater a free try. The keys are lost.
  virtual void Unanswered() noexcept = 0;
  // The same in a covert job, where walking away is how a cheater escapes. Covert jobs are suspended as well.
  virtual void BrokenOff() noexcept = 0;

  // A check that opens something of the keys runs alone. One that only tosses coins, which a cheater could try its luck
  // with, may run beside others, but passes only once all that were opened before it have passed.
  enum class Turn : std::uint8_t { kAlone, kBesideOthers };
  // Such a check is Enter, Opening, Passed and Leave. Enter returns once it has its turn, and the keys are durably
  // marked as at risk.
  virtual void Enter(Turn turn) = 0;
  // Called before this side's opening is sent. From then on, the keys are lost unless Passed comes before Leave.
  virtual void Opening() = 0;
  virtual void Passed() = 0;
  virtual void Leave() noexcept = 0;
};

}  // namespace duet
