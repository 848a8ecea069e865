// The list of tags that ends an intersection. The table's owner sorts them, which hides their order as a shuffle would
// and lets them be sent in the code of Elias and Fano, whose length follows from their number alone:
//
//   table -> querier   the tags' high parts: for tag number i with the high part h, a 1 at bit i + h among zeros
//   table -> querier   the tags' low parts, with no gaps
#pragma once

#include <cstdint>
#include <vector>

#include "engine/sets/grouped_rows.h"

namespace duet {

class TagListCode {
 public:
  TagListCode(std::uint64_t tags, std::uint32_t bits);

  std::uint64_t tags() const { return tags_; }
  std::uint32_t bits() const { return bits_; }
  std::uint32_t high_bits() const { return high_bits_; }
  std::uint32_t low_bits() const { return bits_ - high_bits_; }
  // Of the first message.
  std::uint64_t length_of_highs() const { return tags_ + (std::uint64_t{1} << high_bits_) - 1; }
  std::uint64_t bytes() const;
  // The tag in a hash's lowest bits.
  __uint128_t TagIn(const Block& hash) const;

 private:
  std::uint64_t tags_;
  std::uint32_t bits_;
  std::uint32_t high_bits_;
};

class TagListWriter {
 public:
  explicit TagListWriter(const TagListCode& code);

  static std::uint64_t Memory(const TagListCode& code);

  // Of pseudorandom hashes.
  void Add(std::span<const Block> hashes);
  // Once it has them all.
  void Send(Channel& peer, const std::function<void()>& tick) &&;

 private:
  // The tags that begin with the same bits, without those bits.
  struct Bucket {
    SecretArray<std::uint8_t> bytes{0};
    std::size_t tags = 0;
  };

  __uint128_t Get(const Bucket& bucket, std::size_t index) const;
  void Append(Bucket& bucket, __uint128_t rest) const;
  void Sort(Bucket& bucket);

  const TagListCode code_;
  const std::uint32_t rest_bits_;
  std::vector<Bucket> buckets_;
  SecretVector<__uint128_t> sorted_;
  SecretVector<std::uint32_t> counts_;
};

// The querier's own tags. It looks for them in the same number of steps whatever the list holds.
class TagListReader {
 public:
  TagListReader(const TagListCode& code, const GroupedKeys& groups, std::size_t rows);

  // With its result.
  static std::uint64_t Memory(const TagListCode& code, std::uint64_t rows);

  void Set(std::span<const std::uint32_t> places, const Block* hashes);
  // Once every place has its tag. For each row, whether its key's tag is in the list.
  SharedRows Receive(Channel& peer, const std::function<void()>& tick) &&;

 private:
  const TagListCode code_;
  const GroupedKeys& groups_;
  SecretArray<SortRecord> records_;
};

}  // namespace duet
