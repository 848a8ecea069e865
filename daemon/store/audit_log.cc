#include "daemon/store/audit_log.h"

#include <limits>
#include <utility>

#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::uint64_t kRefusalsPerMinute = 600;
constexpr std::uint64_t kStrangersPerHour = 20;
constexpr std::size_t kLongestDetail = 500;
// One page's limits, so that a search holds up no other reader for long, and its answer fits a message.
constexpr std::size_t kMostRecordsSearched = 50'000;
constexpr std::size_t kMostOutputNameBytes = kMiB;

AuditRecord ReadAudit(const Rows& row) {
  return {row.Integer(0), TimeIn(row, 1), row.Text(2),  row.Text(3), row.Text(4),  row.Text(5),
          row.Text(6),    row.Text(7),    row.Text(8),  row.Text(9), row.Text(10), row.Text(11),
          row.Text(12),   row.Text(13),   row.Text(14), row.Text(15)};
}

}  // namespace

void AppendAudit(Database& database, const AuditRecord& record) {
  database.Run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", StoredTime(record.time),
               record.event, record.outcome, record.client, record.peer, record.job, record.offer, record.program,
               record.party, record.protocol, record.security, record.lengths, record.own_outputs, record.peer_outputs,
               record.detail);
}

AuditLog::AuditLog(Store& store, std::function<void(const std::string& problem)> complain)
    : store_(store), complain_(std::move(complain)) {}

void AuditLog::Post(std::string event, Writer::Change change) {
  auto done = [complain = complain_, event = std::move(event)](const std::optional<Error>& failure) {
    if (failure) complain(fmt::format("an audit record of the event '{}' was lost: {}", event, failure->what()));
  };
  store_.writer().Post(std::move(change), Durability::kWritten, std::move(done));
}

void AuditLog::Post(AuditRecord record) {
  std::string event = record.event;
  Post(std::move(event), [record = std::move(record)](Database& database) { AppendAudit(database, record); });
}

void AuditLog::PostIdentity(std::string fingerprint) {
  Post("keys", [fingerprint = std::move(fingerprint)](Database& database) {
    std::string old;
    if (Rows row = database.Query("SELECT fingerprint FROM identity"); row.Next()) old = row.Text(0);
    if (old == fingerprint) return;
    database.Run("INSERT OR REPLACE INTO identity (rowid, fingerprint) VALUES (1, ?)", fingerprint);
    if (old.empty()) return;
    AppendAudit(database, {.event = "keys",
                           .outcome = "CHANGED",
                           .detail = fmt::format("the identity key, from {} to {}", old, fingerprint)});
  });
}

void AuditLog::PostRefusal(AuditRecord record, const Error& cause) {
  const Throttle fresh = record.client.empty() && record.peer.empty()
                             ? Throttle(kStrangersPerHour, std::chrono::hours(1))
                             : Throttle(kRefusalsPerMinute, std::chrono::minutes(1));
  const Lock lock(mutex_);
  if (!throttles_.try_emplace({record.client, record.client.empty() ? record.peer : ""}, fresh).first->second.Pass())
    return;
  record.event = "refusal";
  record.outcome = CodeName(cause.code());
  record.detail = Printable(cause.what(), kLongestDetail);
  Post(std::move(record));
}

void AuditLog::CountHeldRefusals() {
  const Lock lock(mutex_);
  for (auto& [source, throttle] : throttles_) {
    const std::uint64_t held = throttle.TakeHeld();
    if (held == 0) continue;
    Post({.event = "refusal",
          .outcome = "COUNTED",
          .client = source.first,
          .peer = source.second,
          .detail = fmt::format("{} more refusals came too fast to be recorded one by one", held)});
  }
}

// A few thousand records go in each commit, so that no job waits long for the disk.
std::uint64_t AuditLog::Prune(std::int64_t last_number, const std::string& client) {
  constexpr std::int64_t kRecordsInCommit = 5'000;
  std::int64_t first = 0;
  std::int64_t newest = 0;
  store_.Erase([&](Database& database) {
    first = database.Number("SELECT coalesce(min(number), 1) FROM audit");
    newest = database.Number("SELECT coalesce(max(number), 0) FROM audit");
    if (first > last_number || last_number > newest) return;
    AppendAudit(database, {.event = "audit",
                           .outcome = "PRUNED",
                           .client = client,
                           .detail = fmt::format("the records {} to {}", first, last_number)});
    database.Run("UPDATE pruned_audit SET last_number = max(last_number, ?)", last_number);
  });
  if (last_number > newest) throw BadInput("there is no record {}; the newest is {}", last_number, newest);
  for (std::int64_t next = first; next <= last_number; next += kRecordsInCommit) {
    const std::int64_t last = std::min(last_number, next + kRecordsInCommit - 1);
    store_.Erase([&](Database& database) { database.Run("DELETE FROM audit WHERE number <= ?", last); });
  }
  return std::max<std::int64_t>(last_number - first + 1, 0);
}

AuditLog::Page AuditLog::List(const Search& search) {
  store_.writer().Apply([](Database& /*database*/) {});  // So that all that was posted is listed.
  return store_.bulk_reads()([&](Database& database) {
    Rows rows = search.oldest_first
                    ? database.Query("SELECT * FROM audit WHERE number >= ? ORDER BY number", search.from)
                    : database.Query("SELECT * FROM audit WHERE number <= ? ORDER BY number DESC",
                                     search.from == 0 ? std::numeric_limits<std::int64_t>::max() : search.from);
    Page page;
    for (std::size_t searched = 0, bytes = 0; page.next == 0 && rows.Next(); ++searched) {
      AuditRecord record = ReadAudit(rows);
      const bool wanted = search.wanted(record);
      if (searched == kMostRecordsSearched ||
          (wanted && (page.records.size() == search.count || bytes > kMostOutputNameBytes))) {
        page.next = record.number;
      } else if (wanted) {
        bytes += record.lengths.size() + record.own_outputs.size() + record.peer_outputs.size();
        page.records.push_back(std::move(record));
      }
    }
    return page;
  });
}

}  // namespace duet
