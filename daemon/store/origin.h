// Tells whether the state folder is the one that the daemon last wrote, and not a copy or an earlier state of it. A
// copy's ledger lists pool items that may have been used since, so the epochs of a copy are marked for the pools to
// drop.
//
// The database names one empty file, the stamp, and holds a hash of what no copy keeps: the machine's id, the inodes
// of the database and the stamp, and the stamp's time of change. Each start and each clean stop replace the stamp, so a
// database that is written back over the present one names a stamp that is gone. A snapshot of the whole file system
// that is rolled back on the same machine keeps all of these, and is not noticed.
#pragma once

#include "daemon/store/writer.h"

namespace duet {

class Origin {
 public:
  Origin(Path database_file, Writer& writer);
  Origin(const Origin&) = delete;
  ~Origin();

 private:
  std::string HashWith(const std::string& stamp) const;
  void Restamp(bool is_copy);
  void RestampIfPossible() noexcept;

  const Path database_file_;
  const Path stamps_;
  Writer& writer_;
};

}  // namespace duet
