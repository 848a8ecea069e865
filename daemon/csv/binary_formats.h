// Tells the files that people give in place of CSV by their first bytes.
#pragma once

#include <string_view>

namespace duet {

// Throws BadInput, which names the format and how to get CSV from it.
void RefuseBinaryFormat(std::string_view start);

}  // namespace duet
