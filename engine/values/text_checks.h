// Signs that a text is not what its owner meant. Nobody can check a private result, so every client's inputs pass
// through these.
#pragma once

#include <string_view>

namespace duet {

// Refuses a text that is probably a mistake, and says how to have the input of that name taken as written. Throws
// BadInput, with words that follow the value's name and never hold the value.
void CheckTextIsMeant(std::string_view text, bool caseless, std::string_view input);

// Of a job in parts: U+0000, a party's name, a space and a number. It is never refused, and has no spelling.
bool IsPadding(std::string_view text);

}  // namespace duet
