// The 128 bits that stand for a text: BLAKE2b-128 of its UTF-8, in NFC or, if it is caseless, in NFKC_Casefold, and
// then without white space at its ends.
//
// Partners compare these hashes and offers store them, so they must not depend on a machine's version of Unicode.
// Unicode promises never to change the normal forms or the case folding of a character once it is assigned. It makes no
// such promise for white space and ignorable characters, so those are listed here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/base/bytes.h"
#include "engine/base/secret.h"

namespace duet {

inline constexpr std::size_t kMaxTextBytes = 65'536;
// Putting them in order takes the square of their number. Unicode's stream-safe text has at most 30.
inline constexpr std::size_t kMaxMarksInARow = 64;

using TextHash = std::array<std::uint8_t, 16>;

// These three throw BadInput, with words that follow the value's name and never hold the value.
TextHash HashText(std::string_view text, bool caseless);
// What that hash is taken of.
SecretBytes NormalText(std::string_view text, bool caseless);
// Refuses a text that a later version of Unicode might hash differently. A hash that leaves the process needs this.
void CheckCharactersAreKnown(std::string_view text);

TextHash HashNormalText(Bytes normal);

// Removes the first character and returns it. Negative, with nothing removed, if the text does not start with one.
std::int32_t TakeCharacter(std::string_view& text);
bool IsWhiteSpace(std::int32_t point);
// Unicode's Default_Ignorable_Code_Point: it has no shape of its own, and caseless text drops it.
bool IsIgnorable(std::int32_t point);

// Of UTF-8.
std::string_view TrimWhiteSpace(std::string_view text);
std::size_t CharactersInUtf8(std::string_view text);
// Most characters take one, those of Chinese two, and accents none.
std::size_t ColumnsOnTerminal(std::string_view text);
bool IsUtf8(std::string_view text);

}  // namespace duet
