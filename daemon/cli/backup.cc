#include "daemon/store/backup.h"

#include "daemon/cli/commands.h"
#include "daemon/cli/output.h"
#include "daemon/config/config.h"
#include "daemon/store/store.h"
#include "engine/base/text.h"

namespace duet {
namespace {

void CheckIsNotTheDaemons(const Path& file, const Path& config_file, const Config& config) {
  const auto resolved = [](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  const Path target = resolved(file);
  if (const Path within = target.lexically_relative(resolved(config.state_dir)); *within.begin() != "..")
    throw BadInput("{} is in the state folder; a backup belongs elsewhere", file.string());
  for (const Path& own :
       {config_file, config.identity, NextIdentityFile(config.identity), config.storage_key,
        config_file.parent_path() / kStorageKeyFile, config.api.certificate, config.api.key, config.api.client_ca}) {
    if (!own.empty() && resolved(own) == target)
      throw BadInput("{} is one of the daemon's own files; it is left as it is", file.string());
  }
}

}  // namespace

void BackupCommand(const Globals& globals, const std::string& file) {
  if (file.empty()) throw BadInput("FILE is empty; name the file to write");
  const Config config = LoadConfig(LocalConfigFile(globals));
  CheckIsNotTheDaemons(file, globals.config, config);
  try {
    BackUpDatabase(config.state_dir, file);
  } catch (const SystemError& error) {
    throw SystemError("no backup was written to {}: {}", file, error.what());
  }
  const std::uint64_t bytes = std::filesystem::file_size(file);
  if (globals.json) {
    PrintJson({{"file", file}, {"bytes", bytes}});
  } else {
    fmt::print("Wrote and verified {} ({}). Restoring it needs the storage key, which it does not hold.\n", file,
               FormatSize(bytes));
  }
}

}  // namespace duet
