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
  void Add(std::string_view text) {
    if (bytes_.size() + text.size() + sizeof(std::uint32_t) * ends_.size() > kMaxTextColumnBytes)
      throw BadInput("a column of text is larger than the limit of {}", FormatSize(kMaxTextColumnBytes));
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    ends_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  }

  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t row) const {
    const std::size_t start = row == 0 ? 0 : ends_[row - 1];
    return AsText(Bytes(bytes_).subspan(start, ends_[row] - start));
  }

 private:
  SecretBytes bytes_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace duet
