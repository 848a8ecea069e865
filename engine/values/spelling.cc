#include "engine/values/spelling.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/base/secret.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::int32_t kReplacementCharacter = 0xfffd;

// Calls `visit` with each code point of the text as it is spelled.
void ForEachSpelledPoint(std::string_view text, const auto& visit) {
  const SecretBytes normal = SpelledText(text);
  for (std::string_view rest = AsText(normal); !rest.empty();) visit(TakeCharacter(rest));
}

}  // namespace

std::size_t CountCharacters(std::string_view text) {
  std::size_t count = 0;
  ForEachSpelledPoint(text, [&](std::int32_t /*point*/) { ++count; });
  return count;
}

void Spell(std::string_view text, Type type, MutableBytes row) {
  std::ranges::fill(row, 0);
  std::size_t bit = 0;
  ForEachSpelledPoint(text, [&](std::int32_t point) {
    if (bit == type.width) throw BadInput("has more characters than its type, {}", type.name());
    if (point == 0) throw BadInput("has the character U+0000, which {} cannot hold", type.name());
    const std::uint32_t shifted = static_cast<std::uint32_t>(point) << (bit % 8);
    for (std::size_t byte = 0; byte < sizeof(shifted) && bit / 8 + byte < row.size(); ++byte)
      row[bit / 8 + byte] |= static_cast<std::uint8_t>(shifted >> (8 * byte));
    bit += kBitsPerCharacter;
  });
}

std::string ReadSpelling(Bytes row, Type type) {
  std::string text;
  for (std::size_t bit = 0; bit < type.width; bit += kBitsPerCharacter) {
    std::uint32_t shifted = 0;
    for (std::size_t byte = 0; byte < sizeof(shifted) && bit / 8 + byte < row.size(); ++byte)
      shifted |= std::uint32_t{row[bit / 8 + byte]} << (8 * byte);
    const auto point = static_cast<std::int32_t>((shifted >> (bit % 8)) & ((1U << kBitsPerCharacter) - 1));
    if (point == 0) break;
    std::array<std::uint8_t, 4> encoded{};
    const auto size =
        utf8proc_encode_char(utf8proc_codepoint_valid(point) ? point : kReplacementCharacter, encoded.data());
    text += AsText(Bytes(encoded).first(size));
  }
  return text;
}

}  // namespace duet
