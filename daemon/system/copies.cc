#include "daemon/system/copies.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

std::optional<struct statx> StatusOf(const Path& path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME | STATX_CTIME, &status) == 0) return status;
  if (errno == ENOENT) return std::nullopt;
  throw SystemError("cannot examine {}: {}", path.string(), ErrnoText(errno));
}

std::string TimeText(const statx_timestamp& time) { return fmt::format("{}.{:09}", time.tv_sec, time.tv_nsec); }

}  // namespace

// The device's number is left out, since a reboot can change it.
std::string InodeOf(const Path& path) {
  const auto status = StatusOf(path);
  if (!status) return "";
  return fmt::format("{} {}", status->stx_ino,
                     (status->stx_mask & STATX_BTIME) != 0 ? TimeText(status->stx_btime) : "");
}

std::string ChangeTimeOf(const Path& path) {
  const auto status = StatusOf(path);
  return status ? TimeText(status->stx_ctime) : "";
}

std::string MachineId() {
  constexpr const char* kFile = "/etc/machine-id";
  return access(kFile, R_OK) == 0 ? std::string(Trim(ReadFile(kFile, kKiB))) : "";
}

void MakeFolderThatBackupsSkip(const Path& folder) {
  MakeFolder(folder);
  if (!std::filesystem::exists(folder / kBackupTagFile)) {
    WriteFileAtomically(folder / kBackupTagFile,
                        "Signature: 8a477f597d28d172789f06886806bc55\n"
                        "# Duet makes what is in this folder again. It must not be backed up or restored.\n",
                        kPrivateFile);
  }
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  int attributes = 0;
  if (ioctl(opened.get(), FS_IOC_GETFLAGS, &attributes) != 0 || (attributes & FS_NODUMP_FL) != 0) return;
  attributes |= FS_NODUMP_FL;
  ioctl(opened.get(), FS_IOC_SETFLAGS, &attributes);
}

}  // namespace duet
