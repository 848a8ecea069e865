#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace duet {

// Someone else's text, made safe for one line of a log or a terminal: escaped, and cut after `limit` characters.
std::string Printable(std::string_view text, std::size_t limit = 80);

}  // namespace duet
