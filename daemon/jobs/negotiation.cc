#include "daemon/jobs/negotiation.h"

#include <utility>

namespace duet {
namespace {

bool MayMove(Negotiation::Stage from, Negotiation::Stage to) {
  using enum Negotiation::Stage;
  switch (to) {
    case kWaiting:
      return from == kPlanning || from == kAbandoned || from == kQueued;
    case kPlanning:
      return from == kWaiting;
    case kAbandoned:
      return from == kPlanning || from == kAbandoned;
    case kQueued:
      return from == kPlanning;
    case kRunning:
      return from == kQueued;
    case kEnded:
      return from != kEnded;
  }
  return false;
}

}  // namespace

void Negotiation::BeginPlanning(std::string peers_nonce, std::uint64_t plan) {
  MoveTo(Stage::kPlanning);
  peers_nonce_ = std::move(peers_nonce);
  plan_ = plan;
}

void Negotiation::Abandon(const Error& peers_end) {
  MoveTo(Stage::kAbandoned);
  peers_end_ = peers_end;
}

void Negotiation::Queue(std::shared_ptr<Execution> execution) {
  MoveTo(Stage::kQueued);
  execution_ = std::move(execution);
}

void Negotiation::Run() { MoveTo(Stage::kRunning); }

void Negotiation::WaitAgain() { MoveTo(Stage::kWaiting); }

void Negotiation::End() { MoveTo(Stage::kEnded); }

void Negotiation::MoveTo(Stage next) {
  if (!MayMove(stage_, next))
    throw InternalError("a job cannot go from stage {} to stage {}", static_cast<int>(stage_), static_cast<int>(next));
  stage_ = next;
  awaits_index_ = false;
  peers_end_.reset();
  if (next != Stage::kRunning) execution_.reset();
  if (next == Stage::kWaiting) peers_nonce_.clear();
}

}  // namespace duet
