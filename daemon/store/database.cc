#include "daemon/store/database.h"

#include <sqlite3.h>

#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr int kBusyMilliseconds = 5000;

void ResetStatement(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

}  // namespace

Rows::Rows(Database& database, sqlite3_stmt* statement) : database_(&database), statement_(statement, ResetStatement) {}

bool Rows::Next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_->Check(result);
  return result == SQLITE_ROW;
}

bool Rows::IsNull(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }
std::int64_t Rows::Integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }
double Rows::Real(int column) const { return sqlite3_column_double(statement_.get(), column); }
std::string Rows::Text(int column) const { return std::string(AsText(Blob(column))); }

Bytes Rows::Blob(int column) const {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::BindInteger(int index, std::int64_t value) {
  database_->Check(sqlite3_bind_int64(statement_.get(), index, value));
}
void Rows::Bind(int index, double value) { database_->Check(sqlite3_bind_double(statement_.get(), index, value)); }

// SQLite reads a null pointer as NULL, and an empty view may have one.
void Rows::Bind(int index, std::string_view text) {
  database_->Check(
      sqlite3_bind_text64(statement_.get(), index, text.empty() ? "" : text.data(), text.size(), nullptr, SQLITE_UTF8));
}

void Rows::Bind(int index, Bytes bytes) {
  const void* data = bytes.empty() ? static_cast<const void*>("") : bytes.data();
  database_->Check(sqlite3_bind_blob64(statement_.get(), index, data, bytes.size(), nullptr));
}

Database::Database(const Path& path, Access access) : path_(path), connection_(nullptr, sqlite3_close) {
  const int flags = access == Access::kWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(result);
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
}

void Database::RunScript(const std::string& sql) {
  Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::InTransaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

// SQLite reports a row that is replaced only as an insertion.
void Database::FlagDeletedSecrets(bool* flag) {
  const auto hook = [](void* raised, int change, const char* /*schema*/, const char* name, sqlite3_int64 /*row*/) {
    const std::string_view table = name;
    if (table == "offer_contents" || (table == "results" && change == SQLITE_DELETE))
      *static_cast<bool*>(raised) = true;
  };
  sqlite3_update_hook(connection_.get(), flag == nullptr ? nullptr : +hook, flag);
}

void Database::TidyLogOnlyWhenTold() {
  const auto hook = [](void* count, sqlite3* /*connection*/, const char* /*schema*/, int pages) {
    *static_cast<int*>(count) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(connection_.get(), hook, &pages_in_log_);
}

// As SQLite does by itself. If it fails, the next commit is followed by another try.
void Database::TidyLog() {
  constexpr int kPagesOfLongLog = 1000;
  if (std::exchange(pages_in_log_, 0) >= kPagesOfLongLog) sqlite3_wal_checkpoint(connection_.get(), "main");
}

bool Database::EmptyLog(Milliseconds patience) {
  sqlite3_busy_timeout(connection_.get(), static_cast<int>(patience.count()));
  const int result = sqlite3_wal_checkpoint_v2(connection_.get(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), kBusyMilliseconds);
  return result == SQLITE_OK;
}

sqlite3_stmt* Database::Prepare(const std::string& sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v3(connection_.get(), sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    found = statements_.try_emplace(sql, statement, sqlite3_finalize).first;
  }
  return found->second.get();
}

std::int64_t Database::Changes() const { return sqlite3_changes64(connection_.get()); }

void Database::Check(int result) const {
  if (result != SQLITE_OK) throw SystemError("{}: {}", path_.string(), sqlite3_errmsg(connection_.get()));
}

}  // namespace duet
