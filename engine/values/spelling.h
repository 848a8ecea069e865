// The characters of a text of bounded length, which a job can carry and output. Each code point takes
// kBitsPerCharacter bits, the first one lowest, and zeros follow the last.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/bytes.h"
#include "engine/values/type.h"

namespace duet {

// Of UTF-8 in NFC, without the white space at its ends.
std::size_t CountCharacters(std::string_view text);

// Fills one row of a spelling's type. Throws BadInput, with words that follow the value's name and never hold the
// value.
void Spell(std::string_view text, Type type, MutableBytes row);
// The same for UTF-8 that is to stay just as it is, such as what ReadSpelling gave.
void WriteSpelling(std::string_view text, Type type, MutableBytes row);
// As UTF-8. Bits that are no character, which only a partner's altered daemon gives, read as U+FFFD.
std::string ReadSpelling(Bytes row, Type type);

// The same with the first character highest, so that the rows are in the order of their texts as unsigned numbers.
void WriteOrderedSpelling(std::string_view text, Type type, MutableBytes row);
std::string ReadOrderedSpelling(Bytes row, Type type);

}  // namespace duet
