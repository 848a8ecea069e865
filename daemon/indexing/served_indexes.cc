#include "daemon/indexing/served_indexes.h"

#include <utility>

namespace duet {
namespace {

constexpr std::uint32_t kMostPiecesInRequest = 16;
// A peer must not be able to keep an offer from being replaced.
constexpr std::chrono::seconds kLongestPauseAhead(5);
constexpr std::chrono::minutes kLongestWaitAhead(5);

}  // namespace

void ServedIndexes::Add(const std::shared_ptr<const OwnIndex>& index) {
  const Lock lock(mutex_);
  std::erase_if(served_, [](const auto& each) { return each.second.index.expired(); });
  served_[index->description.digest()].index = index;
}

void ServedIndexes::SetSession(std::shared_ptr<Session> session) {
  const Lock lock(mutex_);
  session_ = std::move(session);
  for (auto& [digest, served] : served_) served = {.index = served.index};
  changed_.notify_all();
}

void ServedIndexes::Hear(const wire::Control& message) {
  const Lock lock(mutex_);
  if (message.has_index_request()) SendPieces(message.index_request());
  if (!message.has_index_holding()) return;
  const auto found = served_.find(message.index_holding().digest());
  if (found == served_.end()) return;
  found->second.is_held = found->second.is_held.value_or(false) || message.index_holding().is_held();
  changed_.notify_all();
  if (!message.index_holding().is_held()) return;
  for (const auto& [job, changed] : std::exchange(found->second.waiting, {})) changed();
}

void ServedIndexes::SendPieces(const wire::IndexRequest& request) {
  if (!session_) return;
  if (request.digest().size() != sizeof(Digest)) throw PeerMisbehaved("the peer asked for an index with no name");
  wire::Control message;
  wire::IndexPiece& piece = *message.mutable_index_piece();
  piece.set_digest(request.digest());
  const auto found = served_.find(request.digest());
  const std::shared_ptr<const OwnIndex> own = found != served_.end() ? found->second.index.lock() : nullptr;
  if (!own) return session_->Send(message);
  const std::uint64_t pieces = PiecesOf(own->built.index.shape());
  if (request.pieces() > kMostPiecesInRequest || request.first_piece() > pieces ||
      request.pieces() > pieces - request.first_piece())
    throw PeerMisbehaved("the peer asked for too many pieces of an index, or for some that it lacks");
  found->second.last_asked = Clock::now();
  for (std::uint32_t i = 0; i < request.pieces(); ++i) {
    piece.set_piece(request.first_piece() + i);
    piece.mutable_content()->assign(AsText(PieceOf(own->built.index, piece.piece())));
    session_->Send(message);
  }
}

bool ServedIndexes::PeerHolds(std::span<const wire::Index> indexes, std::weak_ptr<const void> job,
                              std::function<void()> changed) {
  const Lock lock(mutex_);
  for (const wire::Index& index : indexes) {
    Served& served = served_.at(index.digest());
    if (served.is_held.value_or(false)) continue;
    std::erase_if(served.waiting, [](const auto& each) { return each.first.expired(); });
    served.waiting.emplace_back(std::move(job), std::move(changed));
    return false;
  }
  return true;
}

void ServedIndexes::SendAhead(const std::string& program, const OwnIndexes& indexes) {
  wire::Control message;
  message.mutable_index_news()->set_program_digest(program);
  for (const auto& index : indexes) *message.mutable_index_news()->add_indexes() = index->description;
  Lock lock(mutex_);
  const std::shared_ptr<Session> session = session_;
  if (!session || indexes.empty()) return;
  session->Send(message);
  const Clock::time_point start = Clock::now();
  for (const auto& index : indexes) {
    const Served& served = served_.at(index->description.digest());
    const auto deadline = [&] {
      return std::min(start + kLongestWaitAhead, std::max(start, served.last_asked) + kLongestPauseAhead);
    };
    while (session_ == session && !served.is_held.has_value() && Clock::now() < deadline())
      changed_.wait_until(lock, deadline());
  }
}

void ServedIndexes::TellOfDeletion(const std::string& program) {
  wire::Control message;
  message.mutable_index_news()->set_program_digest(program);
  const Lock lock(mutex_);
  if (session_) session_->Send(message);
}

}  // namespace duet
