// Hashes the texts of a column in batches, which is several times faster than one by one.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "engine/crypto/short_blake.h"
#include "engine/values/column.h"

namespace duet {

// The rows that it appends are zero until it is destroyed, and then hold what HashNormalText gives.
class TextHasher {
 public:
  explicit TextHasher(Column& column) : column_(column) {}
  TextHasher(const TextHasher&) = delete;
  TextHasher& operator=(const TextHasher&) = delete;
  ~TextHasher();

  void Append(std::string_view normal);

 private:
  static constexpr std::size_t kBatch = 32;

  void HashWaiting();

  Column& column_;
  std::array<ShortMessage, kBatch> messages_;
  std::array<std::size_t, kBatch> offsets_;  // Of their rows in the column's bytes.
  std::size_t waiting_ = 0;
};

}  // namespace duet
