#include "daemon/store/origin.h"

#include <utility>

#include "daemon/system/copies.h"
#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/crypto/random.h"

namespace duet {

Origin::Origin(Path database_file, Writer& writer)
    : database_file_(std::move(database_file)), stamps_(database_file_.parent_path() / "origin"), writer_(writer) {
  MakeFolderThatBackupsSkip(stamps_);
  bool is_copy = true;
  writer_.Apply([&](Database& database) {
    Rows row = database.Query("SELECT stamp, hash FROM origin");
    is_copy = !row.Next() || row.Text(1) != HashWith(row.Text(0));
  });
  if (is_copy) {
    Restamp(true);
  } else {
    RestampIfPossible();
  }
}

Origin::~Origin() { RestampIfPossible(); }

std::string Origin::HashWith(const std::string& stamp) const {
  return ToHex(Hasher("duet origin")
                   .Add(MachineId())
                   .Add(InodeOf(database_file_))
                   .Add(InodeOf(stamps_ / stamp))
                   .Add(ChangeTimeOf(stamps_ / stamp))
                   .Finish());
}

// The old stamp goes last, so after a crash at any point the database names one that is there.
void Origin::Restamp(bool is_copy) {
  const std::string stamp = fmt::format("{:016x}", Random<std::uint64_t>());
  CreateEmptyFile(stamps_ / stamp);
  const std::string hash = HashWith(stamp);
  writer_.Apply([&](Database& database) {
    if (is_copy) database.Run("UPDATE epochs SET copied = 1");
    database.Run("DELETE FROM origin");
    database.Run("INSERT INTO origin VALUES (?, ?)", stamp, hash);
  });
  for (const auto& entry : std::filesystem::directory_iterator(stamps_)) {
    if (entry.path().filename() != stamp && entry.path().filename() != kBackupTagFile) std::filesystem::remove(entry);
  }
}

void Origin::RestampIfPossible() noexcept {
  try {
    Restamp(false);
  } catch (const std::exception&) {
    return;  // The old stamp still holds, and a full disk must not keep the daemon from starting.
  }
}

}  // namespace duet
