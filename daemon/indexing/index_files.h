// A folder of indexes in the state folder. Nothing in it is synced, since an index is checked as it is read, and one
// that is lost is built or fetched again.
//
//   "duet index 1\n"
//   the size of the sealed header, in four little-endian bytes
//   the header, as in index.proto, sealed
//   each piece, sealed
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "daemon/indexing/index_description.h"

namespace duet {

struct StoredIndex {
  std::string name;
  wire::Index description;
  std::string program;
  // These two are only at the table's owner.
  SecretVector<Block> keys;
  std::string inputs_hash;
  std::uint64_t first_byte = 0;  // Of the pieces.
};

class IndexFiles {
 public:
  enum class Side : std::uint8_t { kOwn, kFetched };

  IndexFiles(const Store& store, const std::string& peer, Side side);
  static void ForgetOtherPeers(const Store& store, const std::set<std::string>& peers);

  // Deletes the files that are damaged. Those of a newer format are left as they are, and not listed.
  std::vector<StoredIndex> List() const;
  // These two throw SystemError. Create writes the header, and sets `first_byte`. It leaves that much of the disk free.
  void Create(StoredIndex& stored, std::uint64_t free_disk) const;
  void Append(const StoredIndex& stored, const TableIndex& index, std::uint64_t piece) const;
  // Returns how many pieces it has read, and cuts the file off after them.
  std::uint64_t Read(const StoredIndex& stored, TableIndex& index) const;
  // About how much of the index the file has.
  std::uint64_t HeldBytes(const StoredIndex& stored) const;
  void Remove(const std::string& name) const;

 private:
  std::string ContextOf(const std::string& name, std::string_view part) const;
  StoredIndex ReadHeader(const std::string& name) const;

  const Vault& vault_;
  const std::string scope_;
  const Path root_;
  const Path folder_;
};

}  // namespace duet
