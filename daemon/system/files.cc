#include "daemon/system/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

bool WriteAll(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

SystemError Unwritable(const Path& path) { return SystemError("cannot write {}: {}", path.string(), ErrnoText(errno)); }

void SyncNameOf(const Path& path) {
  const Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && fsync(folder.get()) != 0) throw SystemError("cannot sync {}: {}", path.string(), ErrnoText(errno));
}

// `fill` gets a private file beside `path`, and the status of the file that it will replace, if there is one.
void ReplaceFile(const Path& path,
                 const std::function<void(const Descriptor& file, const Path& name, const struct stat* old)>& fill) {
  const Path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  struct stat old{};
  const bool replaces = stat(target.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) throw BadInput("cannot write {}: it is not a regular file", path.string());

  std::string temporary = target.string() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) throw Unwritable(path);
  try {
    fill(file, temporary, replaces ? &old : nullptr);
    if (fsync(file.get()) != 0 || rename(temporary.c_str(), target.c_str()) != 0) throw Unwritable(path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  SyncNameOf(target);
}

}  // namespace

std::string ReadFile(const Path& path, std::uint64_t limit) {
  const auto unreadable = [&] { return BadInput("cannot read {}: {}", path.string(), ErrnoText(errno)); };
  const auto too_large = [&] {
    return BadInput("{} is larger than the limit of {}", path.string(), FormatSize(limit));
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw unreadable();
  if (static_cast<std::uint64_t>(status.st_size) > limit) throw too_large();

  std::string bytes(status.st_size + 1, '\0');
  std::size_t size = 0;
  for (;;) {
    if (size == bytes.size()) bytes.resize(std::min<std::uint64_t>(2 * size + 64 * kKiB, limit + 1));
    const ssize_t got = read(file.get(), &bytes[size], bytes.size() - size);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw unreadable();
    size += std::max<ssize_t>(got, 0);
    if (size > limit) throw too_large();
  }
  bytes.resize(size);
  return bytes;
}

std::string ReadTextFile(const Path& path, std::uint64_t limit) {
  std::string bytes = ReadFile(path, limit);
  return Reading(path.string(), [&] { return DecodeText(std::move(bytes)); });
}

void WriteFileAtomically(const Path& path, std::string_view bytes, mode_t mode) {
  StreamFileAtomically(path, mode, [&](const TextSink& write) { write(bytes); });
}

void StreamFileAtomically(const Path& path, mode_t mode, const std::function<void(const TextSink&)>& produce) {
  const auto check = [&](bool done) {
    if (!done) throw Unwritable(path);
  };
  ReplaceFile(path, [&](const Descriptor& file, const Path& /*name*/, const struct stat* old) {
    check(old == nullptr || fchown(file.get(), old->st_uid, old->st_gid) == 0 || errno == EPERM);
    check(fchmod(file.get(), old != nullptr ? old->st_mode & ACCESSPERMS : mode) == 0);
    produce([&](std::string_view bytes) { check(WriteAll(file, bytes)); });
  });
}

void MakePrivateFileAtomically(const Path& path, const std::function<void(const Path& empty)>& fill) {
  ReplaceFile(path, [&](const Descriptor& /*file*/, const Path& name, const struct stat* /*old*/) { fill(name); });
}

void CreateEmptyFile(const Path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateFile));
  if (!file || fsync(file.get()) != 0) throw Unwritable(path);
  SyncNameOf(path);
}

void RenameFile(const Path& from, const Path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw Unwritable(to);
  SyncNameOf(std::filesystem::absolute(to));
}

NewFile::NewFile(Path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateFile)) {
  if (!file_) throw Unwritable(path_);
}

void NewFile::Write(Bytes bytes) {
  if (!WriteAll(file_, AsText(bytes)) || fdatasync(file_.get()) != 0) throw Unwritable(path_);
}

void NewFile::Finish() { SyncNameOf(path_); }

void AppendToFile(const Path& path, Bytes bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kPrivateFile));
  if (!file || !WriteAll(file, AsText(bytes))) throw Unwritable(path);
}

void ReadFileAt(const Path& path, std::uint64_t offset, MutableBytes bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  while (!bytes.empty()) {
    const ssize_t got = file ? pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) : -1;
    if (got == 0) throw SystemError("{} is cut short", path.string());
    if (got < 0 && errno != EINTR) {
      const bool passing = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
      const std::string message = fmt::format("cannot read {}: {}", path.string(), ErrnoText(errno));
      if (passing) throw LimitPassed("{}", message);
      throw SystemError("{}", message);
    }
    offset += std::max<ssize_t>(got, 0);
    bytes = bytes.subspan(std::max<ssize_t>(got, 0));
  }
}

void MakeFolder(const Path& path) {
  if (std::filesystem::is_directory(path)) return;
  MakeFolder(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw Unwritable(path);
  SyncNameOf(path);
}

std::uint64_t FreeSpaceAt(const Path& path) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(path, error);
  if (error) throw SystemError("cannot tell the free space at {}: {}", path.string(), error.message());
  return space.available;
}

Descriptor LockFile(const Path& path, std::string_view what) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivateFile));
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) throw SystemError("{} is in use by another duetd, which holds its lock", what);
  throw SystemError("cannot lock {}: {}", path.string(), ErrnoText(errno));
}

}  // namespace duet
