#include "daemon/pools/unfinished_checks.h"

#include <utility>

#include "daemon/telemetry/log.h"

namespace duet {

UnfinishedChecks::UnfinishedChecks(Store& store, std::string peer, PeerMetrics& metrics)
    : store_(store), peer_(std::move(peer)), metrics_(metrics) {
  store_.lookups()([&](Database& database) {
    Rows row = database.Query("SELECT count, last_at, suspends_covert FROM unfinished_checks WHERE peer = ?", peer_);
    if (!row.Next()) return;
    const Lock lock(mutex_);
    count_ = row.Integer(0);
    last_ = Timestamp(Milliseconds(row.Integer(1)));
    suspends_covert_ = row.Integer(2) != 0;
  });
  Show();
  ForgetOld(Now());
}

bool UnfinishedChecks::has_reached_limit() const {
  const Lock lock(mutex_);
  return count_ >= kLimit;
}

std::string UnfinishedChecks::WhyNoKeys() const {
  return fmt::format(
      "{0} checks with {1} were left unfinished, so no keys are made for covert or malicious jobs; if lost links "
      "explain them, run `duet rekey --peer {1}`",
      kLimit, peer_);
}

std::string UnfinishedChecks::WhySuspended(Security security) const {
  if (security > Security::kSemiHonest && has_reached_limit()) return WhyNoKeys();
  const Lock lock(mutex_);
  if (security != Security::kCovert || !suspends_covert_) return "";
  return fmt::format(
      "covert jobs with {0} are suspended, because one broke off when the peer was to open its copies; if a failure "
      "explains that, run `duet rekey --peer {0}`",
      peer_);
}

void UnfinishedChecks::SuspendCovert() {
  Lock lock(mutex_);
  suspends_covert_ = true;
  Record();
  lock.Release();
  LogPeer(Severity::kError, peer_, "{}", WhySuspended(Security::kCovert));
}

void UnfinishedChecks::Count(Timestamp now) {
  const Lock lock(mutex_);
  ++count_;
  last_ = now;
  Record();
  if (count_ == kLimit) LogPeer(Severity::kError, peer_, "{}", WhyNoKeys());
}

// The stored count is as old, so the next start forgets it too.
void UnfinishedChecks::ForgetOld(Timestamp now) {
  const Lock lock(mutex_);
  if (count_ == 0 || count_ >= kLimit || now < last_ + kForgottenAfter) return;
  count_ = 0;
  Show();
}

void UnfinishedChecks::Clear() {
  const Lock lock(mutex_);
  count_ = 0;
  suspends_covert_ = false;
  Record();
}

void UnfinishedChecks::Record() {
  const auto change = [peer = peer_, count = count_, last = last_, suspends = suspends_covert_](Database& database) {
    database.Run("INSERT OR REPLACE INTO unfinished_checks VALUES (?, ?, ?, ?)", peer, count, StoredTime(last),
                 suspends);
  };
  store_.writer().Post(change, Durability::kEssential, [peer = peer_](const std::optional<Error>& failure) {
    if (failure) LogPeer(Severity::kError, peer, "the count of unfinished checks was not stored: {}", failure->what());
  });
  Show();
}

void UnfinishedChecks::Show() {
  metrics_.SetUnfinishedChecks({.count = count_, .stops_keys = count_ >= kLimit, .suspends_covert = suspends_covert_});
}

}  // namespace duet
