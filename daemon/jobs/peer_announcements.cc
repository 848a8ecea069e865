#include "daemon/jobs/peer_announcements.h"

#include <algorithm>

namespace duet {

void PeerAnnouncements::Add(const wire::Announcement& announcement, std::uint64_t own_waiting_jobs) {
  const std::string& id = announcement.job_id();
  if (by_id_.size() >= kMaxWaitingJobs + own_waiting_jobs)
    throw PeerMisbehaved("the peer announced more than {} waiting jobs", kMaxWaitingJobs);
  if (!by_id_.emplace(id, Announced{std::make_shared<const wire::Announcement>(announcement), ++arrivals_}).second)
    throw PeerMisbehaved("the peer announced job {} twice", id);
}

void PeerAnnouncements::RemoveSubmission(const std::string& id, const std::string& nonce) {
  const auto found = by_id_.find(id);
  if (found != by_id_.end() && found->second.message->submission() == nonce) by_id_.erase(found);
}

SharedAnnouncement PeerAnnouncements::Find(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second.message;
}

std::vector<SharedAnnouncement> PeerAnnouncements::Unmatched() const {
  std::vector<const Announced*> unmatched;
  for (const auto& [id, announced] : by_id_) {
    if (!registry_.Has(id)) unmatched.push_back(&announced);
  }
  std::ranges::sort(unmatched, {}, &Announced::arrival);
  std::vector<SharedAnnouncement> messages(unmatched.size());
  std::ranges::transform(unmatched, messages.begin(), &Announced::message);
  return messages;
}

std::vector<std::string> PeerAnnouncements::AwaitedIds() const {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> ids;
  for (const auto& [id, announced] : by_id_) {
    if (!registry_.Has(id) && announced.message->answers().empty()) ids.push_back(id);
    if (ids.size() == kMostShown) break;
  }
  return ids;
}

}  // namespace duet
