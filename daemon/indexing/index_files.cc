#include "daemon/indexing/index_files.h"

#include <fmt/format.h>

#include <cstring>

#include "daemon/system/copies.h"
#include "daemon/telemetry/log.h"
#include "duet/store/v1/index.pb.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr const char* kIndexesFolder = "indexes";
constexpr std::string_view kAnyIndexFormat = "duet index ";
constexpr std::string_view kIndexFormat = "duet index 1\n";
constexpr std::uint32_t kLargestIndexHeader = 16 * kKiB;
constexpr std::uint64_t kSealedPieceBytes = kIndexPieceBytes + Vault::kOverhead;

class NewerIndexFormat : public SystemError {
 public:
  using SystemError::SystemError;
};

}  // namespace

IndexFiles::IndexFiles(const Store& store, const std::string& peer, Side side)
    : vault_(store.vault()),
      scope_(fmt::format("{}/{}", peer, side == Side::kOwn ? "own" : "fetched")),
      root_(store.folder() / kIndexesFolder),
      folder_(root_ / scope_) {}

void IndexFiles::ForgetOtherPeers(const Store& store, const std::set<std::string>& peers) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(store.folder() / kIndexesFolder, ignored)) {
    const std::string name = entry.path().filename();
    if (name != kBackupTagFile && !peers.contains(name)) std::filesystem::remove_all(entry, ignored);
  }
}

std::string IndexFiles::ContextOf(const std::string& name, std::string_view part) const {
  return fmt::format("{}{}/{} {}", kIndexFormat, scope_, name, part);
}

StoredIndex IndexFiles::ReadHeader(const std::string& name) const {
  std::string start(kIndexFormat.size() + sizeof(std::uint32_t), '\0');
  ReadFileAt(folder_ / name, 0, AsMutableBytes(start));
  if (start.starts_with(kAnyIndexFormat) && !start.starts_with(kIndexFormat))
    throw NewerIndexFormat("it has a format from a newer release");
  std::uint32_t size = 0;
  std::memcpy(&size, &start[kIndexFormat.size()], sizeof(size));
  if (!start.starts_with(kIndexFormat) || size > kLargestIndexHeader) throw SystemError("it is no index");
  std::vector<std::uint8_t> sealed(size);
  ReadFileAt(folder_ / name, start.size(), sealed);
  const SecretBytes plain = vault_.Open(sealed, ContextOf(name, "header"));
  store::v1::IndexHeader header;
  StoredIndex stored{.name = name, .first_byte = start.size() + size};
  if (!header.ParseFromArray(plain.data(), static_cast<int>(plain.size())) ||
      !stored.description.ParseFromString(header.description()))
    throw SystemError("its header cannot be read");
  stored.program = header.program_digest();
  stored.inputs_hash = header.inputs_hash();
  stored.keys.resize(header.keys().size() / sizeof(Block));
  std::ranges::copy(AsBytes(header.keys()).first(stored.keys.size() * sizeof(Block)),
                    AsMutableBytes(stored.keys).begin());
  Wipe(header.mutable_keys()->data(), header.keys().size());
  return stored;
}

std::vector<StoredIndex> IndexFiles::List() const {
  std::vector<StoredIndex> all;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    try {
      all.push_back(ReadHeader(name));
    } catch (const NewerIndexFormat& error) {
      Log(Severity::kWarning, "{} is not used: {}", entry.path().native(), error.what());
    } catch (const Error& error) {
      Log(Severity::kWarning, "{} is deleted: {}", entry.path().native(), error.what());
      Remove(name);
    }
  }
  return all;
}

void IndexFiles::Create(StoredIndex& stored, std::uint64_t free_disk) const {
  MakeFolderThatBackupsSkip(root_);
  MakeFolder(folder_);
  Remove(stored.name);
  if (FreeSpaceAt(folder_) < free_disk + kSealedPieceBytes * PiecesOf(IndexShapeIn(stored.description)))
    throw SystemError("it would leave less of the disk free than limits.free_disk");
  store::v1::IndexHeader header;
  header.set_description(stored.description.SerializeAsString());
  header.set_program_digest(stored.program);
  header.mutable_keys()->assign(AsText(AsBytes(stored.keys)));
  header.set_inputs_hash(stored.inputs_hash);
  SecretBytes plain(header.ByteSizeLong());
  header.SerializeToArray(plain.data(), static_cast<int>(plain.size()));
  Wipe(header.mutable_keys()->data(), header.keys().size());
  const std::vector<std::uint8_t> sealed = vault_.Seal(plain, ContextOf(stored.name, "header"));
  const std::array size = {static_cast<std::uint32_t>(sealed.size())};
  const std::string start = fmt::format("{}{}{}", kIndexFormat, AsText(AsBytes(size)), AsText(sealed));
  AppendToFile(folder_ / stored.name, AsBytes(start));
  stored.first_byte = start.size();
}

void IndexFiles::Append(const StoredIndex& stored, const TableIndex& index, std::uint64_t piece) const {
  AppendToFile(folder_ / stored.name,
               vault_.Seal(PieceOf(index, piece), ContextOf(stored.name, std::to_string(piece))));
}

std::uint64_t IndexFiles::Read(const StoredIndex& stored, TableIndex& index) const {
  const Path path = folder_ / stored.name;
  std::vector<std::uint8_t> sealed;
  std::uint64_t piece = 0;
  try {
    for (; piece < PiecesOf(index.shape()); ++piece) {
      const MutableBytes plain = PieceOf(index, piece);
      sealed.resize(plain.size() + Vault::kOverhead);
      ReadFileAt(path, stored.first_byte + piece * kSealedPieceBytes, sealed);
      vault_.OpenInto(sealed, ContextOf(stored.name, std::to_string(piece)), plain);
    }
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::resize_file(path, stored.first_byte + piece * kSealedPieceBytes, ignored);
  }
  return piece;
}

std::uint64_t IndexFiles::HeldBytes(const StoredIndex& stored) const {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(folder_ / stored.name, error);
  const std::uint64_t sealed = error ? 0 : size - std::min(size, stored.first_byte);
  return sealed - std::min(sealed, Vault::kOverhead * DivideRoundingUp(sealed, kSealedPieceBytes));
}

void IndexFiles::Remove(const std::string& name) const {
  std::error_code ignored;
  std::filesystem::remove(folder_ / name, ignored);
}

}  // namespace duet
