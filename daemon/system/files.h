// Reading, writing and locking files, with errors that name the path.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "daemon/system/descriptor.h"
#include "engine/base/bytes.h"

namespace duet {

using Path = std::filesystem::path;

inline constexpr mode_t kPrivateFile = 0600;
inline constexpr mode_t kOrdinaryFile = 0644;

// Reads a file or a pipe. Throws BadInput if it cannot, or if it holds more than `limit` bytes.
std::string ReadFile(const Path& path, std::uint64_t limit);
// ReadFile, then DecodeText.
std::string ReadTextFile(const Path& path, std::uint64_t limit);

// After a crash the file is whole, as it was or as it is now. One that is replaced keeps its mode and, if it can,
// owner.
void WriteFileAtomically(const Path& path, std::string_view bytes, mode_t mode);
// Replaces the file with what `produce` writes in pieces. If it throws, the file stays as it was.
using TextSink = std::function<void(std::string_view)>;
void StreamFileAtomically(const Path& path, mode_t mode, const std::function<void(const TextSink&)>& produce);
// Replaces the file with what `fill` writes to the empty one that it is given. The result is private to this user.
void MakePrivateFileAtomically(const Path& path, const std::function<void(const Path& empty)>& fill);
// A private one, which must not exist. Its name and its times survive the machine's crash.
void CreateEmptyFile(const Path& path);
// Replaces `to`, in a way that survives the machine's crash.
void RenameFile(const Path& from, const Path& to);

// A private file that did not exist. Its writer removes it after a failure.
class NewFile {
 public:
  explicit NewFile(Path path);

  // Syncs the bytes at once. A disk flushes all that it holds for any file's sync, so a backlog would hold those up.
  void Write(Bytes bytes);
  // After this, the file's name survives the machine's crash too.
  void Finish();

 private:
  Path path_;
  Descriptor file_;
};

// Makes a private file if there is none. Nothing is synced.
void AppendToFile(const Path& path, Bytes bytes);

// Throws SystemError unless the file holds all of those bytes, and LimitPassed if the process lacks the means to read
// it.
void ReadFileAt(const Path& path, std::uint64_t offset, MutableBytes bytes);

// Makes the folder and its parents if they are missing, so that they survive the machine's crash.
void MakeFolder(const Path& path);
// The bytes that an ordinary user may still write to the file system that holds `path`.
std::uint64_t FreeSpaceAt(const Path& path);

// Holds a lock for as long as the descriptor lives. Throws, saying that `what` is in use, if another process has it.
Descriptor LockFile(const Path& path, std::string_view what);

}  // namespace duet
