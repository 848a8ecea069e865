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

enum class FirstCharacter : std::uint8_t { kLowest, kHighest };

// Of the character that has `before` bits of characters before it.
std::size_t FirstBitOf(std::size_t before, Type type, FirstCharacter first) {
  return first == FirstCharacter::kLowest ? before : type.width - kBitsPerCharacter - before;
}

void WriteCharacters(std::string_view text, Type type, FirstCharacter first, MutableBytes row) {
  std::ranges::fill(row, 0);
  std::size_t before = 0;
  for (std::int32_t point = 0; (point = TakeCharacter(text)) >= 0; before += kBitsPerCharacter) {
    if (before == type.width) throw BadInput("has more characters than its type, {}", type.name());
    if (point == 0) throw BadInput("has the character U+0000, which {} cannot hold", type.name());
    const std::size_t bit = FirstBitOf(before, type, first);
    const std::uint32_t shifted = static_cast<std::uint32_t>(point) << (bit % 8);
    for (std::size_t byte = 0; byte < sizeof(shifted) && bit / 8 + byte < row.size(); ++byte)
      row[bit / 8 + byte] |= static_cast<std::uint8_t>(shifted >> (8 * byte));
  }
}

std::string ReadCharacters(Bytes row, Type type, FirstCharacter first) {
  std::string text;
  for (std::size_t before = 0; before < type.width; before += kBitsPerCharacter) {
    const std::size_t bit = FirstBitOf(before, type, first);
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

}  // namespace

std::size_t CountCharacters(std::string_view text) {
  const SecretBytes normal = NormalText(text, false);
  std::size_t count = 0;
  for (std::string_view rest = AsText(normal); TakeCharacter(rest) >= 0;) ++count;
  return count;
}

void Spell(std::string_view text, Type type, MutableBytes row) {
  WriteSpelling(AsText(NormalText(text, false)), type, row);
}

void WriteSpelling(std::string_view text, Type type, MutableBytes row) {
  WriteCharacters(text, type, FirstCharacter::kLowest, row);
}

std::string ReadSpelling(Bytes row, Type type) { return ReadCharacters(row, type, FirstCharacter::kLowest); }

void WriteOrderedSpelling(std::string_view text, Type type, MutableBytes row) {
  WriteCharacters(text, type, FirstCharacter::kHighest, row);
}

std::string ReadOrderedSpelling(Bytes row, Type type) { return ReadCharacters(row, type, FirstCharacter::kHighest); }

}  // namespace duet
