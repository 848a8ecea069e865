// An index of one party's table, which the other party stores and decodes alone. docs/index-security.md has the
// argument.
//
// It is a band store (band.h) that gives each key of the table an entry: a tag of 64 bits and then the row's payload,
// under a pad. Block i of that is AES of the key's fingerprint XOR i, under a key of its own, which only the table's
// owner knows. To the other party the index is random bytes, and it opens an entry only inside a circuit.
//
// The tag is zero, or in a checked index a MAC of the payload (Wegman and Carter 1981): the low half of the sum, in
// gf128, of each 128 bits of the payload times a further key.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/sets/band.h"
#include "engine/values/clear_rows.h"

namespace duet {

inline constexpr std::uint32_t kIndexTagBits = 64;
inline constexpr std::uint32_t kMaxIndexPayloadBits = 8 * kKiB;
inline constexpr std::uint64_t kMaxIndexRows = 1 << 25;

struct IndexShape {
  std::uint64_t rows;
  std::uint32_t payload_bits;
  bool is_checked;  // For jobs against a caller who cheats.

  bool is_valid() const { return rows > 0 && rows <= kMaxIndexRows && payload_bits <= kMaxIndexPayloadBits; }
  std::uint32_t entry_bits() const { return kIndexTagBits + payload_bits; }
  std::uint32_t pad_keys() const { return DivideRoundingUp(entry_bits(), kBlockBits); }
  std::uint32_t mac_keys() const { return is_checked ? DivideRoundingUp(payload_bits, kBlockBits) : 0; }
  BandLayout layout() const;
  std::uint64_t bytes() const;
  // What BuildIndex holds beside its operands and its result.
  std::uint64_t building_bytes() const;

  bool operator==(const IndexShape&) const = default;
};

// What a circuit takes from the party that asks, as unsigned integers: each key's fingerprint, and its entry.
struct DecodedEntries {
  Column fingerprints;
  Column entries;
};

// The public part.
class TableIndex {
 public:
  // Of zeros.
  TableIndex(const IndexShape& shape, const Block& seed);

  const IndexShape& shape() const { return shape_; }
  const Block& seed() const { return seed_; }
  // By segment, and within that by the word of an entry.
  MutableBytes bytes() { return AsMutableBytes(cells_).first(shape_.bytes()); }
  Bytes bytes() const { return AsBytes(cells_).first(shape_.bytes()); }
  std::span<std::uint64_t> Cells(std::uint32_t segment, std::uint32_t word);

  // A key that the table lacks gets random bits.
  DecodedEntries Decode(const ClearRows& keys, bool is_array) const;

 private:
  std::size_t FirstCell(std::uint32_t segment, std::uint32_t word) const;

  IndexShape shape_;
  BandLayout layout_;
  Block seed_;
  std::vector<std::uint64_t> cells_;  // Zeros follow them, since a kernel reads 128 cells from any start.
};

struct BuiltIndex {
  TableIndex index;
  // Those of the pad and then those of the MAC, as the integers that a circuit takes.
  SecretVector<Block> keys;
};

// Of rows with one key, the first counts. `payload` is null if it has no bits. The keys and the seed are drawn here and
// nowhere else, since two indexes under one key would let their holder test any key of the table.
BuiltIndex BuildIndex(const IndexShape& shape, const ClearRows& keys, const ClearRows* payload,
                      const std::function<void()>& tick);

}  // namespace duet
