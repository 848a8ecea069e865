#include "engine/values/text_rows.h"

#include <algorithm>
#include <iterator>

namespace duet {

void TextRows::Add(std::string_view text) {
  const std::size_t start = ends_.empty() ? 0 : ends_.back();
  if (start + text.size() + sizeof(std::uint32_t) * ends_.size() > kMaxTextColumnBytes)
    throw BadInput("a column of text is larger than the limit of {}", FormatSize(kMaxTextColumnBytes));
  if (pieces_.empty() || start + text.size() > pieces_.back().start + pieces_.back().bytes.size()) {
    const std::size_t usual = std::clamp<std::size_t>(2 * start, kKiB, 8 * kMiB);
    pieces_.push_back({start, SecretArray<char>(std::max(usual, text.size()))});
  }
  std::ranges::copy(text, pieces_.back().bytes.data() + (start - pieces_.back().start));
  ends_.push_back(static_cast<std::uint32_t>(start + text.size()));
}

std::string_view TextRows::operator[](std::size_t row) const {
  const std::size_t start = row == 0 ? 0 : ends_[row - 1];
  const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, start, {}, &Piece::start));
  return {piece.bytes.data() + (start - piece.start), ends_[row] - start};
}

}  // namespace duet
