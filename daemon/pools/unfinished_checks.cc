#include "daemon/pools/unfinished_checks.h"

#include <utility>

#include "daemon/telemetry/log.h"

namespace duet {

UnfinishedChecks::UnfinishedChecks(Store& store, std::string peer, PeerMetrics& metrics)
    : store_(store), peer_(std::move(peer)), metrics_(metrics) {
  store_.lookups()([&](Database& database) {
    Rows row = database.Query("SELECT count, last_at FROM unfinished_checks WHERE peer = ?", peer_);
    if (!row.Next()) return;
    const Lock lock(mutex_);
    count_ = row.Integer(0);
    last_ = Timestamp(Milliseconds(row.Integer(1)));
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

void UnfinishedChecks::Count(Timestamp now) {
  const Lock lock(mutex_);
  ++count_;
  last_ = now;
  Record([peer = peer_, count = count_, now](Database& database) {
    database.Run("INSERT OR REPLACE INTO unfinished_checks VALUES (?, ?, ?)", peer, count,
                 now.time_since_epoch().count());
  });
  Show();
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
  Record([peer = peer_](Database& database) { database.Run("DELETE FROM unfinished_checks WHERE peer = ?", peer); });
  Show();
}

void UnfinishedChecks::Record(std::function<void(Database&)> change) {
  store_.writer().Post(std::move(change), Durability::kSynced, [peer = peer_](const std::optional<Error>& failure) {
    if (failure) LogPeer(Severity::kError, peer, "the count of unfinished checks was not stored: {}", failure->what());
  });
}

void UnfinishedChecks::Show() { metrics_.SetUnfinishedChecks(count_, count_ >= kLimit); }

}  // namespace duet
