#include "daemon/store/program_store.h"

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {

void ProgramStore::Put(const std::string& digest, const std::string& source, std::uint64_t capacity) {
  store_.writer().Apply([&](Database& database) {
    const auto others =
        static_cast<std::uint64_t>(database.Number("SELECT sum(size) FROM programs WHERE digest != ?", digest));
    if (others + source.size() > capacity) {
      throw LimitPassed("stored programs would pass limits.program_storage ({}); delete some or raise it",
                        FormatSize(capacity));
    }
    database.Run("INSERT INTO programs VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET size = ?2, source = ?4",
                 digest, source.size(), StoredTime(Now()), AsBytes(source));
  });
}

std::optional<ProgramRecord> ProgramStore::Find(const std::string& digest) {
  const std::vector<ProgramRecord> records = List(digest, 1);
  if (records.empty() || records.front().digest != digest) return std::nullopt;
  return records.front();
}

std::optional<std::string> ProgramStore::ReadSource(const std::string& digest) {
  return store_.bulk_reads()([&](Database& database) {
    Rows rows = database.Query("SELECT source FROM programs WHERE digest = ?", digest);
    return rows.Next() ? std::optional(rows.Text(0)) : std::nullopt;
  });
}

std::vector<ProgramRecord> ProgramStore::List(const std::string& first, std::size_t count) {
  return store_.lookups()([&](Database& database) {
    std::vector<ProgramRecord> records;
    Rows rows = database.Query("SELECT digest, size, create_ms FROM programs WHERE digest >= ? ORDER BY digest LIMIT ?",
                               first, count);
    while (rows.Next()) {
      records.push_back({rows.Text(0), static_cast<std::uint64_t>(rows.Integer(1)), TimeIn(rows, 2)});
    }
    return records;
  });
}

bool ProgramStore::Delete(const std::string& digest) {
  bool deleted = false;
  store_.Erase([&](Database& database) {
    if (database.Number("SELECT count(*) FROM offers WHERE program = ?", digest) > 0)
      throw Refused("a standing offer uses the program; delete the offer first");
    deleted = database.Run("DELETE FROM programs WHERE digest = ?", digest) > 0;
  });
  return deleted;
}

}  // namespace duet
