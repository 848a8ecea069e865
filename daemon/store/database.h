// One SQLite connection, for one thread at a time. Values reach SQL only as bound parameters.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/system/files.h"
#include "engine/base/bytes.h"

struct sqlite3;
struct sqlite3_stmt;

namespace duet {

class Database;

// A statement in use. Bound text and bytes are not copied, so they must outlive it.
class Rows {
 public:
  bool Next();

  bool IsNull(int column) const;
  std::int64_t Integer(int column) const;
  double Real(int column) const;
  std::string Text(int column) const;
  // Valid until the next row.
  Bytes Blob(int column) const;

 private:
  friend class Database;
  Rows(Database& database, sqlite3_stmt* statement);

  void Bind(int index, std::integral auto value) { BindInteger(index, static_cast<std::int64_t>(value)); }
  void Bind(int index, double value);
  void Bind(int index, std::string_view text);
  void Bind(int index, Bytes bytes);
  void BindInteger(int index, std::int64_t value);

  Database* database_;
  std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  enum class Access : std::uint8_t { kRead, kWrite };

  Database(const Path& path, Access access);

  // Statements are prepared once and kept.
  template <typename... Args>
  Rows Query(const std::string& sql, const Args&... args) {
    Rows rows(*this, Prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.Bind(++index, args), ...);
    return rows;
  }

  // Returns the number of rows changed.
  template <typename... Args>
  std::int64_t Run(const std::string& sql, const Args&... args) {
    Query(sql, args...).Next();
    return Changes();
  }

  // The first column of the first row, or 0.
  template <typename... Args>
  std::int64_t Number(const std::string& sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    return rows.Next() ? rows.Integer(0) : 0;
  }

  void RunScript(const std::string& sql);
  bool InTransaction() const;

  // Sets `flag` whenever this connection deletes a result, or deletes or writes an offer's contents.
  void FlagDeletedSecrets(bool* flag);
  // From now on a commit does not move a long write-ahead log into the file, and TidyLog does. So whoever waits for the
  // commit need not wait for that too. The database must not be moved afterwards.
  void TidyLogOnlyWhenTold();
  void TidyLog();
  // Moves the write-ahead log into the file and cuts it to nothing. Returns false if a reader needs it for longer than
  // `patience`, or the disk fails.
  bool EmptyLog(Milliseconds patience);

 private:
  friend class Rows;

  sqlite3_stmt* Prepare(const std::string& sql);
  std::int64_t Changes() const;
  void Check(int result) const;

  Path path_;
  int pages_in_log_ = 0;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace duet
