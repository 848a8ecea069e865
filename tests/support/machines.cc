#include "tests/support/machines.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace duet {
namespace {

namespace fs = std::filesystem;

std::atomic<Machines*> running_machines = nullptr;

std::optional<std::string> ContentsOf(const Path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

// Runs a system call unless `ask` gives an error, with nothing else happening on either machine in between.
auto Intercept(int (Machines::*ask)(int), int descriptor, auto call) -> decltype(call()) {
  Machines* const machines = running_machines;
  if (machines == nullptr) return call();
  const std::lock_guard lock(machines->mutex());
  const int error = (machines->*ask)(descriptor);
  if (error == 0) return call();
  errno = error;
  return -1;
}

// A later socket may have the same descriptor, but not this.
ino_t InodeOfSocket(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status.st_ino;
}

bool IsListening(int descriptor) {
  int listens = 0;
  socklen_t size = sizeof(listens);
  return getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0;
}

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// SQLite's shared memory is left out, as it is rebuilt when nothing has the database open.
DiskImage ReadImage(const Path& folder) {
  DiskImage image;
  std::error_code vanished;
  for (const auto& entry : fs::recursive_directory_iterator(folder, vanished)) {
    if (entry.is_directory(vanished) || entry.path().native().ends_with("-shm")) continue;
    if (const auto bytes = ContentsOf(entry)) image[entry.path().lexically_relative(folder)] = *bytes;
  }
  return image;
}

void WriteImage(const DiskImage& image, const Path& folder) {
  fs::remove_all(folder);
  fs::create_directories(folder);
  for (const auto& [path, bytes] : image) {
    fs::create_directories((folder / path).parent_path());
    std::ofstream(folder / path, std::ios::binary) << bytes;
  }
}

void Machines::Machine::TakeAsSynced() {
  synced = ReadImage(folder);
  synced_names.clear();
  renamed.clear();
  for (const auto& [path, bytes] : synced) {
    for (Path name = path; !name.empty(); name = name.parent_path()) synced_names[name.parent_path()].insert(name);
  }
}

// Half the time all that was not synced is lost. Otherwise each file takes its own chance.
DiskImage Machines::Machine::AfterPowerLoss(Dice& dice) const {
  const auto is_named = [&](Path name) {
    for (; !name.empty(); name = name.parent_path()) {
      const auto names = synced_names.find(name.parent_path());
      if (names == synced_names.end() || !names->second.contains(name)) return false;
    }
    return true;
  };
  DiskImage image;
  for (const auto& [path, bytes] : synced) {
    if (is_named(path)) image[path] = bytes;
  }
  if (Roll(dice, 2) == 0) return image;
  for (const auto& [path, bytes] : ReadImage(folder)) {
    if (Roll(dice, 2) == 0) image[path] = bytes;
  }
  return image;
}

Machines::Machines(const std::array<Path, 2>& folders, std::uint16_t port, const Strike& strike)
    : port_(port), strike_(strike), dice_(strike.step) {
  for (const std::size_t side : {0, 1}) {
    machines_.at(side).folder = fs::canonical(folders.at(side));
    machines_.at(side).TakeAsSynced();
  }
  running_machines = this;
}

Machines::~Machines() { running_machines = nullptr; }

void Machines::StrikeAgain(const Strike& strike) {
  const std::lock_guard lock(mutex_);
  strike_ = strike;
  for (Machine& machine : machines_) machine.steps = 0;
  struck_ = false;
  counts_only_sends_ = true;
}

bool Machines::struck() const {
  const std::lock_guard lock(mutex_);
  return struck_;
}

std::uint64_t Machines::steps(std::size_t side) const {
  const std::lock_guard lock(mutex_);
  return machines_.at(side).steps;
}

bool Machines::IsDead(std::size_t side) const {
  const std::lock_guard lock(mutex_);
  return machines_.at(side).corpse.has_value();
}

void Machines::Revive(std::size_t side, const std::optional<DiskImage>& replacement) {
  const std::lock_guard lock(mutex_);
  Machine& machine = machines_.at(side);
  WriteImage(replacement.value_or(machine.corpse.value()), machine.folder);
  machine.corpse.reset();
  machine.TakeAsSynced();
}

void Machines::FreeTheDisks() {
  const std::lock_guard lock(mutex_);
  for (Machine& machine : machines_) machine.disk_full = false;
}

int Machines::OnWrite(int descriptor) {
  const auto file = FileOf(descriptor);
  if (!file || counts_only_sends_) return 0;
  Step(file->first);
  return machines_.at(file->first).disk_full ? ENOSPC : 0;
}

int Machines::OnSync(int descriptor) {
  const auto file = FileOf(descriptor);
  if (!file || counts_only_sends_) return 0;
  const auto& [side, path] = *file;
  Step(side);
  Machine& machine = machines_.at(side);
  if (machine.disk_full) return ENOSPC;
  if (!syncs_work_) return 0;
  if (fs::is_directory(machine.folder / path)) {
    std::set<Path>& names = machine.synced_names[path] = {};
    for (const auto& entry : fs::directory_iterator(machine.folder / path))
      names.insert(path / entry.path().filename());
    for (const Path& name : names) {
      if (auto moved = machine.renamed.extract(name)) machine.synced[name] = std::move(moved.mapped());
    }
  } else if (const auto bytes = ContentsOf(machine.folder / path)) {
    machine.synced[path] = *bytes;
  }
  return 0;
}

int Machines::OnSend(int descriptor) {
  const std::optional<std::size_t> side = SideOfSocket(descriptor);
  if (!side) return 0;
  Machine& machine = machines_.at(*side);
  machine.last_socket = descriptor;
  Step(*side);
  if (stalled_.contains(InodeOfSocket(descriptor))) return kVanishes;
  return machine.corpse ? EPIPE : 0;
}

void Machines::OnRename(const Path& from, const Path& to) {
  const std::lock_guard lock(mutex_);
  const auto file = FileAt(from);
  if (!file) return;
  Machine& machine = machines_.at(file->first);
  machine.renamed[FileAt(to).value().second] = machine.synced[file->second];
}

std::optional<std::pair<std::size_t, Path>> Machines::FileOf(int descriptor) const {
  std::error_code closed;
  return FileAt(fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed));
}

std::optional<std::pair<std::size_t, Path>> Machines::FileAt(const std::string& path) const {
  for (const std::size_t side : {0, 1}) {
    const std::string& folder = machines_.at(side).folder.native();
    if (path.starts_with(folder)) return std::pair(side, Path(path.substr(std::min(path.size(), folder.size() + 1))));
  }
  return std::nullopt;
}

// Of a connection only: after a restart, the listener may have the descriptor that one had.
std::optional<std::size_t> Machines::SideOfSocket(int descriptor) const {
  for (const std::size_t side : {0, 1}) {
    sockaddr_in address{};
    socklen_t size = sizeof(address);
    const int failed =
        (side == 0 ? getpeername : getsockname)(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    if (failed == 0 && address.sin_family == AF_INET && ntohs(address.sin_port) == port_ && !IsListening(descriptor))
      return side;
  }
  return std::nullopt;
}

void Machines::Step(std::size_t side) {
  Machine& machine = machines_.at(side);
  if (machine.steps++ != strike_.step || side != strike_.side) return;
  struck_ = true;
  switch (strike_.fault) {
    case Fault::kPowerLossOnBoth:
    case Fault::kPowerLossAndRestore:
      Kill(1 - side, true);
      [[fallthrough]];
    case Fault::kKill:
    case Fault::kPowerLoss:
      Kill(side, strike_.fault != Fault::kKill);
      break;
    case Fault::kCutLink:
      Cut(side, SocketsOf(side));
      break;
    case Fault::kCutConnection:
      Cut(side, {machine.last_socket});
      break;
    case Fault::kFullDisk:
      machine.disk_full = true;
      break;
    case Fault::kStallLink:
      Stall(SocketsOf(side));
      break;
    case Fault::kStallConnection:
      Stall({machine.last_socket});
      break;
  }
}

void Machines::Kill(std::size_t side, bool loses_power) {
  Machine& machine = machines_.at(side);
  machine.corpse = loses_power ? machine.AfterPowerLoss(dice_) : ReadImage(machine.folder);
  Cut(side, SocketsOf(side));
}

std::set<int> Machines::SocketsOf(std::size_t side) const {
  std::set<int> sockets;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    if (const int descriptor = std::stoi(entry.path().filename()); SideOfSocket(descriptor) == side)
      sockets.insert(descriptor);
  }
  return sockets;
}

void Machines::Stall(const std::set<int>& sockets) {
  for (const int socket : sockets) stalled_.insert(InodeOfSocket(socket));
}

void Machines::Cut(std::size_t side, const std::set<int>& sockets) const {
  for (const int socket : sockets) {
    if (SideOfSocket(socket) == side) shutdown(socket, SHUT_RDWR);
  }
}

}  // namespace duet

// These take the place of the C library's, for Duet and for SQLite. No sync is real, as the simulation keeps its own.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t write(int descriptor, const void* data, size_t size) {
  static auto* const kReal = duet::Real<decltype(write)>("write");
  return duet::Intercept(&duet::Machines::OnWrite, descriptor, [&] { return kReal(descriptor, data, size); });
}

ssize_t pwrite64(int descriptor, const void* data, size_t size, off64_t offset) {
  static auto* const kReal = duet::Real<decltype(pwrite64)>("pwrite64");
  return duet::Intercept(&duet::Machines::OnWrite, descriptor, [&] { return kReal(descriptor, data, size, offset); });
}

ssize_t send(int descriptor, const void* data, size_t size, int flags) {
  static auto* const kReal = duet::Real<decltype(send)>("send");
  const ssize_t sent =
      duet::Intercept(&duet::Machines::OnSend, descriptor, [&] { return kReal(descriptor, data, size, flags); });
  return sent < 0 && errno == duet::Machines::kVanishes ? static_cast<ssize_t>(size) : sent;
}

int fsync(int descriptor) {
  return duet::Intercept(&duet::Machines::OnSync, descriptor, [] { return 0; });
}

int fdatasync(int descriptor) { return fsync(descriptor); }

int rename(const char* from, const char* to) noexcept {
  static auto* const kReal = duet::Real<int(const char*, const char*)>("rename");
  if (duet::Machines* const machines = duet::running_machines) machines->OnRename(from, to);
  return kReal(from, to);
}

int statx(int folder, const char* path, int flags, unsigned int /*mask*/, struct statx* status) noexcept {
  *status = {};
  return faccessat(folder, path, F_OK, flags);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
