#include "daemon/store/schema.h"

#include <fmt/core.h>

#include <array>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr std::int64_t kApplicationId = 0x44756574;  // "Duet"

constexpr std::int64_t kFirstFormat = 4;
constexpr const char* kFirstSchema = R"(
  CREATE TABLE programs (
    digest TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    create_ms INTEGER NOT NULL,
    source BLOB NOT NULL
  ) STRICT;
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    peer TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    request_hash BLOB NOT NULL,
    program TEXT NOT NULL,
    party TEXT NOT NULL,
    protocol TEXT NOT NULL,
    security TEXT NOT NULL,
    create_ms INTEGER NOT NULL,
    start_ms INTEGER,
    end_ms INTEGER,
    error_code TEXT NOT NULL,
    error_message TEXT NOT NULL,
    peer_may_have_output INTEGER NOT NULL,
    and_gates INTEGER NOT NULL,
    bytes_sent INTEGER NOT NULL,
    bytes_received INTEGER NOT NULL,
    rounds INTEGER NOT NULL,
    seconds REAL NOT NULL,
    client TEXT NOT NULL DEFAULT 'local',
    offer TEXT NOT NULL DEFAULT '',
    lengths TEXT NOT NULL DEFAULT '',
    own_outputs TEXT NOT NULL DEFAULT '',
    peer_outputs TEXT NOT NULL DEFAULT '',
    UNIQUE (id, peer)
  ) STRICT;
  CREATE INDEX jobs_by_end ON jobs (end_ms);
  CREATE TABLE results (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    sealed BLOB NOT NULL
  ) STRICT;
  -- Jobs that started, and whose records are gone.
  CREATE TABLE spent_ids (
    peer TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (peer, id)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER spend_id AFTER DELETE ON jobs WHEN old.start_ms IS NOT NULL BEGIN
    INSERT INTO spent_ids VALUES (old.peer, old.id, old.state);
  END;
  -- One row: a keyed hash by which the storage key is recognised.
  CREATE TABLE storage_key (mark BLOB NOT NULL) STRICT;
  -- For a protocol with keys of its own, `peer` is the peer's name, "@" and the name of that protocol's key domain.
  CREATE TABLE epochs (
    id BLOB PRIMARY KEY,
    peer TEXT NOT NULL,
    own_fingerprint TEXT NOT NULL,
    peer_fingerprint TEXT NOT NULL,
    create_ms INTEGER NOT NULL,
    -- A check may have given the epoch's keys away.
    at_risk INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  -- A block's first `used` units are gone, and its first `leased` may be.
  CREATE TABLE blocks (
    id BLOB NOT NULL UNIQUE,
    epoch BLOB NOT NULL REFERENCES epochs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    units INTEGER NOT NULL,
    leased INTEGER NOT NULL,
    used INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX jobs_by_client ON jobs (client) WHERE client != 'local';
  CREATE TABLE offers (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    peer TEXT NOT NULL,
    id TEXT NOT NULL,
    program TEXT NOT NULL REFERENCES programs,
    client TEXT NOT NULL,
    create_ms INTEGER NOT NULL,
    jobs INTEGER NOT NULL DEFAULT 0,
    -- A job with the peer has ended with CHEATING since the offer was made.
    cheated INTEGER NOT NULL DEFAULT 0,
    UNIQUE (peer, id)
  ) STRICT;
  -- Apart, since SQLite writes a whole row again when a count in it grows.
  CREATE TABLE offer_contents (
    offer INTEGER PRIMARY KEY REFERENCES offers ON DELETE CASCADE,
    sealed_terms BLOB NOT NULL,
    sealed_inputs BLOB NOT NULL
  ) STRICT;
  -- The jobs that an offer answered in a short span of time, which ended at `until_ms`.
  CREATE TABLE offer_uses (
    offer INTEGER NOT NULL REFERENCES offers ON DELETE CASCADE,
    until_ms INTEGER NOT NULL,
    jobs INTEGER NOT NULL,
    PRIMARY KEY (offer, until_ms)
  ) STRICT, WITHOUT ROWID;
  -- The last one, so that a change while the daemon was stopped is audited too.
  CREATE TABLE identity (fingerprint TEXT NOT NULL) STRICT;
  CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    event TEXT NOT NULL,
    outcome TEXT NOT NULL,
    client TEXT NOT NULL,
    peer TEXT NOT NULL,
    job TEXT NOT NULL,
    offer TEXT NOT NULL,
    program TEXT NOT NULL,
    party TEXT NOT NULL,
    protocol TEXT NOT NULL,
    security TEXT NOT NULL,
    lengths TEXT NOT NULL,
    own_outputs TEXT NOT NULL,
    peer_outputs TEXT NOT NULL,
    detail TEXT NOT NULL
  ) STRICT;
  CREATE TRIGGER audit_is_not_changed BEFORE UPDATE ON audit BEGIN
    SELECT raise(ABORT, 'the audit record is append-only');
  END;
  CREATE TRIGGER audit_is_not_deleted BEFORE DELETE ON audit BEGIN
    SELECT raise(ABORT, 'the audit record is append-only');
  END;
)";

// Entry n takes the database from format kFirstFormat + n to the next. A released entry never changes.
constexpr std::array kMigrations = {R"(
  INSERT INTO audit
    SELECT NULL, unixepoch() * 1000, 'keys', 'ENDED', '', peer, '', '', '', '', '', '', '', '', '',
           'all keys, because an earlier release made them'
    FROM (SELECT DISTINCT substr(peer, 1, instr(peer || '@', '@') - 1) AS peer FROM epochs);
  -- Format 4 made keys and pools with unchecked OTs. Their files are deleted at start-up, as files with no row.
  DELETE FROM blocks;
  DELETE FROM epochs;
  -- The state folder was copied or restored since the epoch began.
  ALTER TABLE epochs ADD COLUMN copied INTEGER NOT NULL DEFAULT 0;
  -- One row, by which that is noticed.
  CREATE TABLE origin (stamp TEXT NOT NULL, hash TEXT NOT NULL) STRICT;
  -- SQLite moves rows between pages and can leave their old bytes behind. The padding puts the inputs on overflow
  -- pages, which are zeroed when they are freed, and move only from a part of the file that is then cut off.
  ALTER TABLE offer_contents RENAME TO unpadded;
  CREATE TABLE offer_contents (
    offer INTEGER PRIMARY KEY REFERENCES offers ON DELETE CASCADE,
    sealed_terms BLOB NOT NULL,
    padding BLOB GENERATED ALWAYS AS (zeroblob(4096)) STORED,
    sealed_inputs BLOB NOT NULL
  ) STRICT;
  INSERT INTO offer_contents SELECT * FROM unpadded;
  DROP TABLE unpadded;
  -- A job that ended before `until_ms` is kept for at least `keep_ms`.
  CREATE TABLE retention (until_ms INTEGER NOT NULL, keep_ms INTEGER NOT NULL UNIQUE) STRICT;
  -- The checks that a peer left unfinished, each of which was a free try for a cheater.
  CREATE TABLE unfinished_checks (
    peer TEXT PRIMARY KEY,
    count INTEGER NOT NULL,
    last_at INTEGER NOT NULL
  ) STRICT;
)",
                                    R"(
  -- The job ran to its end, and failed here only because an output was marked. The peer must not learn that.
  ALTER TABLE jobs ADD COLUMN is_marked INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE jobs ADD COLUMN state_for_peer TEXT GENERATED ALWAYS AS (iif(is_marked, 'SUCCEEDED', state));
  DROP TRIGGER spend_id;
  CREATE TRIGGER spend_id AFTER DELETE ON jobs WHEN old.start_ms IS NOT NULL BEGIN
    INSERT INTO spent_ids VALUES (old.peer, old.id, old.state_for_peer);
  END;
  -- When some of the offer's uses were first found to lie in the future.
  ALTER TABLE offers ADD COLUMN ahead_since_ms INTEGER;
  -- A covert job was broken off, and no operator has allowed another since.
  ALTER TABLE unfinished_checks ADD COLUMN suspends_covert INTEGER NOT NULL DEFAULT 0;
  -- One row: the audit records up to this number may be deleted, and a later one says so.
  CREATE TABLE pruned_audit (last_number INTEGER NOT NULL) STRICT;
  INSERT INTO pruned_audit VALUES (0);
  DROP TRIGGER audit_is_not_deleted;
  CREATE TRIGGER audit_is_not_deleted BEFORE DELETE ON audit WHEN old.number > (SELECT last_number FROM pruned_audit) BEGIN
    SELECT raise(ABORT, 'the audit record is append-only');
  END;
)"};
constexpr std::int64_t kFormat = kFirstFormat + std::ssize(kMigrations);

void RunAsFormat(Database& database, const char* sql, std::int64_t format) {
  database.RunScript(fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", sql,
                                 kApplicationId, format));
}

}  // namespace

// Read-only, since closing a connection that can write would fold the write-ahead log into the file.
Database OpenToRead(const Path& file) {
  constexpr const char* kRemedy = "restore a backup, or move the state folder away to start anew";
  const std::string& path = file.native();
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(file, error);
  if (error) throw SystemError("cannot read {}: {}", path, error.message());
  // SQLite would take it for a new database, and delete its write-ahead log.
  if (size == 0) throw SystemError("{} is empty; {}", path, kRemedy);
  Database database(file, Database::Access::kRead);
  const std::int64_t format = database.Number("PRAGMA user_version");
  if (database.Number("PRAGMA application_id") != kApplicationId)
    throw SystemError("{} is not Duet's database; {}", path, kRemedy);
  if (format > kFormat) {
    throw SystemError("{} has format {}, from a newer release; this one reads up to format {}", path, format, kFormat);
  }
  if (format < kFirstFormat) {
    throw SystemError("{} has format {}, which no release wrote; this one reads formats {} to {}", path, format,
                      kFirstFormat, kFormat);
  }
  return database;
}

void CreateTables(Database& database) { RunAsFormat(database, kFirstSchema, kFirstFormat); }

void Migrate(Database& database) {
  for (std::int64_t format = database.Number("PRAGMA user_version"); format < kFormat; ++format)
    RunAsFormat(database, kMigrations.at(format - kFirstFormat), format + 1);
}

}  // namespace duet
