#include "daemon/store/circuit_files.h"

#include <map>
#include <utility>

#include "engine/base/errors.h"

namespace duet {
namespace {

std::string CircuitContext(const std::string& key) { return "kernel " + key; }

}  // namespace

CircuitFiles::CircuitFiles(const Store& store, std::function<void(const std::string&)> report)
    : folder_(store.folder() / "kernels"), vault_(store.vault()), report_(std::move(report)) {}

void CircuitFiles::SetLimits(std::uint64_t capacity, std::uint64_t free_disk) {
  const Lock lock(mutex_);
  capacity_ = capacity;
  free_disk_ = free_disk;
}

std::optional<std::vector<std::uint8_t>> CircuitFiles::Read(const std::string& key) {
  std::error_code absent;
  std::filesystem::last_write_time(folder_ / key, std::filesystem::file_time_type::clock::now(), absent);
  if (absent) return std::nullopt;
  try {
    const SecretBytes encoded = vault_.Open(AsBytes(ReadFile(folder_ / key, 2 * kGiB)), CircuitContext(key));
    return std::vector(encoded.begin(), encoded.end());
  } catch (const Error& error) {
    report_(fmt::format("{}; it is compiled again", error.what()));
    return std::nullopt;
  }
}

void CircuitFiles::Write(const std::string& key, Bytes encoded) {
  const std::vector<std::uint8_t> sealed = vault_.Seal(encoded, CircuitContext(key));
  const Lock lock(mutex_);
  try {
    MakeFolder(folder_);
    if (sealed.size() > capacity_ || FreeSpaceAt(folder_) < free_disk_ + sealed.size()) return;
    // A quarter goes at a time, so that few writes list the folder.
    const std::uint64_t room = capacity_ - sealed.size();
    if (!bytes_) ShrinkTo(room);
    if (bytes_ > room) ShrinkTo(room / 4 * 3);
    WriteFileAtomically(folder_ / key, AsText(sealed), kPrivateFile);
    bytes_ = bytes_.value_or(0) + sealed.size();
  } catch (const std::exception& exception) {
    report_(fmt::format("a compiled circuit is not kept: {}", exception.what()));
  }
}

void CircuitFiles::ShrinkTo(std::uint64_t bytes) {
  std::multimap<std::filesystem::file_time_type, Path> by_use;
  std::uint64_t total = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    by_use.emplace(file.last_write_time(), file.path());
    total += file.file_size();
  }
  for (auto oldest = by_use.begin(); total > bytes && oldest != by_use.end(); ++oldest) {
    total -= std::filesystem::file_size(oldest->second);
    std::filesystem::remove(oldest->second);
  }
  bytes_ = total;
}

}  // namespace duet
