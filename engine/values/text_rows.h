// Texts as they were given, where their hashes will not do.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/base/errors.h"
#include "engine/base/secret.h"
#include "engine/base/text.h"

namespace duet {

inline constexpr std::uint64_t kMaxTextColumnBytes = kGiB;

class TextRows {
 public:
  // Throws BadInput past the limit.
  void Add(std::string_view text);

  std::size_t size() const { return ends_.size(); }
  std::uint64_t memory() const { return sizeof(std::uint32_t) * size() + (ends_.empty() ? 0 : ends_.back()); }
  std::string_view operator[](std::size_t row) const;

 private:
  // Whole texts, one after another. With pieces, none is copied as the column grows.
  struct Piece {
    std::size_t start;  // The bytes of all texts before it.
    SecretArray<char> bytes;
  };

  std::vector<Piece> pieces_;
  std::vector<std::uint32_t> ends_;  // The bytes of all texts up to each.
};

}  // namespace duet
