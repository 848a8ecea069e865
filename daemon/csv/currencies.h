// The signs and codes that may stand beside an amount.
#pragma once

#include <string>
#include <string_view>

namespace duet {

// A code of ISO 4217, or a known sign.
bool IsCurrency(std::string_view word);
// Removes a currency from either end of a number, and returns it.
std::string TakeCurrency(std::string& cell);

}  // namespace duet
