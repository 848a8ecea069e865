// How far one job has come with the peer, and what belongs to each stage.
//
//   kWaiting --> kPlanning --> kQueued --> kRunning
//                    |
//                    +--> kAbandoned
//
// A job can end at any stage. From kPlanning, kAbandoned and kQueued it can also go back to kWaiting, which forgets the
// peer's submission. A job that has run never goes back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "daemon/jobs/execution.h"

namespace duet {

class Negotiation {
 public:
  enum class Stage : std::uint8_t {
    kWaiting,    // The peer has announced no submission of the id.
    kPlanning,   // Both sides have submitted, and the plan is being made.
    kAbandoned,  // The peer's job has ended. Planning goes on, because an error of our own plan would say more.
    kQueued,     // The job is planned, and waits for a lane.
    kRunning,
    kEnded,  // The job waits only for its end to be written.
  };

  // The changes of stage. Each throws InternalError, and changes nothing, at a stage that does not allow it.
  // `plan` is a number that no other plan with this peer has had.
  void BeginPlanning(std::string peers_nonce, std::uint64_t plan);
  void Abandon(const Error& peers_end);
  void Queue(std::shared_ptr<Execution> execution);
  void Run();
  void WaitAgain();
  void End();

  // Notes that the plan waits for the caller to fetch an index, which lasts as long as the stage does.
  void AwaitIndex() { awaits_index_ = true; }
  bool awaits_index() const { return awaits_index_; }

  Stage stage() const { return stage_; }
  bool is_planning() const { return stage_ == Stage::kPlanning || stage_ == Stage::kAbandoned; }
  // False for a plan that was begun before the job last went back to kWaiting.
  bool Awaits(std::uint64_t plan) const { return is_planning() && plan == plan_; }
  // Names the peer's submission that ours was compared with. Empty if there is none.
  const std::string& peers_nonce() const { return peers_nonce_; }
  // Why the peer's job ended. Set only at kAbandoned.
  const std::optional<Error>& peers_end() const { return peers_end_; }
  // Null except at kQueued and kRunning.
  const std::shared_ptr<Execution>& execution() const { return execution_; }

 private:
  // Makes every change of stage, and drops what the new stage does not have.
  void MoveTo(Stage next);

  Stage stage_ = Stage::kWaiting;
  std::string peers_nonce_;
  std::uint64_t plan_ = 0;
  bool awaits_index_ = false;
  std::optional<Error> peers_end_;
  std::shared_ptr<Execution> execution_;
};

}  // namespace duet
