#include "daemon/store/job_store.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "daemon/store/offer_store.h"
#include "engine/values/marks.h"

namespace duet {
namespace {

const std::string& SelectJobs() {
  static const std::string kSql =
      "SELECT peer, id, state, request_hash, program, party, protocol, security, create_ms, start_ms, end_ms, "
      "error_code, error_message, peer_may_have_output, and_gates, bytes_sent, bytes_received, rounds, seconds, "
      "number, "
      "client, offer, lengths, own_outputs, peer_outputs, is_marked FROM jobs ";
  return kSql;
}
constexpr int kNumberColumn = 19;

std::int64_t Stored(std::optional<Timestamp> time) { return StoredTime(time.value_or(Timestamp())); }

JobState StoredState(const std::string& name) {
  const std::optional<JobState> state = ParseState(name);
  if (!state) throw SystemError("a stored job has an unknown state");
  return *state;
}

JobRecord ReadRecord(const Rows& row) {
  const auto time = [&](int column) { return row.IsNull(column) ? std::nullopt : std::optional(TimeIn(row, column)); };
  const auto count = [&](int column) { return static_cast<std::uint64_t>(row.Integer(column)); };
  JobRecord record{.key = {row.Text(0), row.Text(1)},
                   .state = StoredState(row.Text(2)),
                   .program = row.Text(4),
                   .party = row.Text(5),
                   .protocol = row.Text(6),
                   .security = row.Text(7),
                   .created = time(8).value_or(Timestamp()),
                   .started = time(9),
                   .ended = time(10),
                   .peer_may_have_output = row.Integer(13) != 0,
                   .ran_to_end = row.Integer(25) != 0,
                   .stats = {count(14), count(15), count(16), count(17), row.Real(18)},
                   .client = row.Text(20),
                   .offer = row.Text(21),
                   .lengths = row.Text(22),
                   .own_outputs = row.Text(23),
                   .peer_outputs = row.Text(24)};
  const Bytes hash = row.Blob(3);
  std::copy_n(hash.begin(), std::min(hash.size(), sizeof(Digest)), record.request_hash.begin());
  if (!row.Blob(11).empty())
    record.error = Error(ParseCode(row.Text(11)).value_or(Code::kInternal), "{}", row.Text(12));
  return record;
}

std::string DetailOf(const JobRecord& job) {
  if (!job.started) return "it did not start";
  return job.error && RanToEnd(job) ? "it ran to its end, and the peer was not told that it failed here" : "";
}

AuditRecord AuditOf(const JobRecord& job) {
  return {.event = "job",
          .outcome = std::string(job.error ? CodeName(job.error->code()) : StateName(job.state)),
          .client = job.client,
          .peer = job.key.peer,
          .job = job.key.id,
          .offer = job.offer,
          .program = job.program,
          .party = job.party,
          .protocol = job.protocol,
          .security = job.security,
          .lengths = job.lengths,
          .own_outputs = job.error ? "" : job.own_outputs,
          .peer_outputs = job.error && !job.peer_may_have_output ? "" : job.peer_outputs,
          .detail = DetailOf(job)};
}

// The column is_marked has RanToEnd. A job is audited in the commit that ends it. Its offer counts it in the one that
// starts it, at the latest.
void WriteRecord(Database& database, const JobRecord& record) {
  const auto& [peer, id] = record.key;
  // A new submission takes a new place in the list. The record that it replaces never started.
  if (record.state == JobState::kWaiting) database.Run("DELETE FROM jobs WHERE id = ? AND peer = ?", id, peer);
  const JobStats& stats = record.stats;
  database.Run(
      "INSERT INTO jobs VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, nullif(?10, 0), nullif(?11, 0), ?12, ?13, "
      "?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25) ON CONFLICT DO UPDATE SET state = ?3, request_hash "
      "= ?4, "
      "program = ?5, party = ?6, protocol = ?7, security = ?8, create_ms = ?9, start_ms = nullif(?10, 0), "
      "end_ms = nullif(?11, 0), error_code = ?12, error_message = ?13, peer_may_have_output = ?14, and_gates = ?15, "
      "bytes_sent = ?16, bytes_received = ?17, rounds = ?18, seconds = ?19, client = ?20, offer = ?21, lengths = ?22, "
      "own_outputs = ?23, peer_outputs = ?24, is_marked = ?25",
      peer, id, StateName(record.state), Bytes(record.request_hash), record.program, record.party, record.protocol,
      record.security, Stored(record.created), Stored(record.started), Stored(record.ended),
      record.error ? CodeName(record.error->code()) : "", std::string_view(record.error ? record.error->what() : ""),
      record.peer_may_have_output, stats.and_gates, stats.bytes_sent, stats.bytes_received, stats.rounds, stats.seconds,
      record.client, record.offer, record.lengths, record.own_outputs, record.peer_outputs, RanToEnd(record));
  if (record.ended) {
    AppendAudit(database, AuditOf(record));
    if (record.error && record.error->code() == Code::kCheating) WriteCheating(database, peer);
  } else if (record.use) {
    WriteUse(database, *record.use);
  }
}

// `unfinished` is a query of jobs whose end was never written.
void FailUnfinished(Database& database, Rows unfinished, const Error& reason) {
  std::vector<JobRecord> records;
  while (unfinished.Next()) records.push_back(ReadRecord(unfinished));
  for (JobRecord& record : records) {
    record.state = JobState::kFailed;
    record.ended = Now();
    record.error = reason;
    WriteRecord(database, record);
  }
}

std::string ResultContext(const JobKey& key) { return fmt::format("result of peers/{}/jobs/{}", key.peer, key.id); }

}  // namespace

bool IsMarked(const JobRecord& record) { return record.error && IsCodeOfMark(record.error->code()); }

bool RanToEnd(const JobRecord& record) { return record.ran_to_end || IsMarked(record); }

JobStore::JobStore(Store& store) : store_(store) {
  store_.writer().Apply([](Database& database) {
    FailUnfinished(database, database.Query(SelectJobs() + "WHERE end_ms IS NULL"),
                   Error(Code::kRestarted, "the daemon restarted before the job ended"));
  });
}

JobStore::SealedResult JobStore::Seal(const JobKey& key, const JobResult& result, std::uint64_t least_bytes) const {
  return store_.vault().Seal(EncodeResult(result, least_bytes), ResultContext(key));
}

void JobStore::CheckRoomFor(std::uint64_t result_bytes) const {
  if (const std::optional<Error> lack = LackOfDisk(store_.folder(), result_bytes)) throw Error(*lack);
}

JobStore::Room JobStore::SecureRoomFor(std::uint64_t result_bytes) const {
  constexpr std::uint64_t kSmallResult = 64 * kKiB;
  return result_bytes <= kSmallResult ? nullptr : std::make_shared<const ResultRoom>(store_.folder(), result_bytes);
}

void JobStore::Put(const JobRecord& record, SealedResult result, Writer::Done done, Room room) {
  auto change = [record, sealed = std::move(result), room = std::move(room)](Database& database) mutable {
    room.reset();
    WriteRecord(database, record);
    if (sealed.empty()) return;
    database.Run("INSERT INTO results SELECT number, ? FROM jobs WHERE id = ? AND peer = ?", Bytes(sealed),
                 record.key.id, record.key.peer);
  };
  const Durability once_started = record.ended || record.ran_to_end ? Durability::kEssential : Durability::kSynced;
  store_.writer().Post(std::move(change), record.started ? once_started : Durability::kWritten, std::move(done));
}

std::optional<JobRecord> JobStore::Find(const JobKey& key) {
  return store_.lookups()([&](Database& database) {
    Rows rows = database.Query(SelectJobs() + "WHERE id = ? AND peer = ?", key.id, key.peer);
    return rows.Next() ? std::optional(ReadRecord(rows)) : std::nullopt;
  });
}

std::optional<JobState> JobStore::SpentState(const JobKey& key) {
  return store_.lookups()([&](Database& database) {
    Rows rows = database.Query(
        "SELECT state_for_peer FROM jobs WHERE id = ?1 AND peer = ?2 AND start_ms IS NOT NULL "
        "UNION ALL SELECT state FROM spent_ids WHERE id = ?1 AND peer = ?2",
        key.id, key.peer);
    return rows.Next() ? std::optional(StoredState(rows.Text(0))) : std::nullopt;
  });
}

std::vector<std::string> JobStore::PeersWithJob(const std::string& id) {
  return store_.lookups()([&](Database& database) {
    std::vector<std::string> peers;
    for (Rows rows = database.Query("SELECT peer FROM jobs WHERE id = ?", id); rows.Next();)
      peers.push_back(rows.Text(0));
    return peers;
  });
}

std::uint64_t JobStore::ResultBytes(const JobKey& key) {
  return store_.lookups()([&](Database& database) {
    Rows rows = database.Query("SELECT length(sealed) FROM results JOIN jobs ON job = number WHERE id = ? AND peer = ?",
                               key.id, key.peer);
    return static_cast<std::uint64_t>(rows.Next() ? rows.Integer(0) : 0);
  });
}

std::optional<JobResult> JobStore::ReadResult(const JobKey& key, std::uint64_t most_bytes) {
  return store_.bulk_reads()([&](Database& database) -> std::optional<JobResult> {
    Rows rows = database.Query(
        "SELECT iif(length(sealed) <= ?, sealed, NULL) FROM results JOIN jobs ON job = number WHERE id = ? AND peer = "
        "?",
        most_bytes, key.id, key.peer);
    if (!rows.Next()) throw NotFound("job {} has no stored result", key.id);
    if (rows.IsNull(0)) return std::nullopt;
    return DecodeResult(store_.vault().Open(rows.Blob(0), ResultContext(key)));
  });
}

JobStore::Page JobStore::List(const Filter& filter, std::int64_t from, std::size_t count) {
  store_.writer().Apply([](Database& /*database*/) {});  // So that every job submitted before now is listed.
  return store_.bulk_reads()([&](Database& database) {
    Page page;
    // The second condition lets SQLite use the index, which leaves the socket's jobs out.
    const char* of_client = filter.client.empty() ? "?3 = ''" : "client = ?3 AND client != 'local'";
    Rows rows = database.Query(
        fmt::format("{}WHERE number <= ?1 AND ?2 IN ('', peer) AND {} ORDER BY number DESC", SelectJobs(), of_client),
        from == 0 ? std::numeric_limits<std::int64_t>::max() : from, filter.peer, filter.client);
    while (page.next == 0 && rows.Next()) {
      if (filter.among && !filter.among->contains(rows.Text(0))) continue;
      if (page.records.size() < count) {
        page.records.push_back(ReadRecord(rows));
      } else {
        page.next = rows.Integer(kNumberColumn);
      }
    }
    return page;
  });
}

void JobStore::Delete(const JobRecord& record) {
  store_.Erase([&](Database& database) {
    const std::string which = "WHERE id = ? AND peer = ? AND create_ms = ?";
    const auto& [peer, id] = record.key;
    FailUnfinished(database,
                   database.Query(SelectJobs() + which + " AND end_ms IS NULL", id, peer, Stored(record.created)),
                   SystemError("its outcome could not be written"));
    database.Run("DELETE FROM jobs " + which, id, peer, Stored(record.created));
  });
}

void JobStore::DeleteExpired(Timestamp now, Milliseconds retention) {
  store_.Erase([&](Database& database) {
    database.Run("DELETE FROM retention WHERE keep_ms < ?1 OR until_ms < ?2 - keep_ms", retention.count(), Stored(now));
    database.Run("UPDATE retention SET until_ms = ?2 WHERE keep_ms > ?1 AND until_ms > ?2", retention.count(),
                 Stored(now));
    database.Run(
        "INSERT INTO retention VALUES (?1, ?2) ON CONFLICT (keep_ms) DO UPDATE SET until_ms = ?1 WHERE until_ms != ?1",
        std::numeric_limits<std::int64_t>::max(), retention.count());
  });
  // In small steps, so that jobs' commits get in between.
  constexpr std::int64_t kStep = 256;
  for (std::int64_t deleted = kStep; deleted == kStep;) {
    store_.Erase([&](Database& database) {
      deleted = database.Run(R"(
        DELETE FROM jobs WHERE number IN (
          SELECT number FROM jobs WHERE end_ms < ?1 - ?2
            AND NOT EXISTS (SELECT 1 FROM retention WHERE end_ms <= until_ms AND end_ms >= ?1 - keep_ms)
          LIMIT ?3))",
                             Stored(now), retention.count(), kStep);
    });
  }
}

}  // namespace duet
