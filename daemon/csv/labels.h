// The words with which a table marks a row that is no data.
#pragma once

#include <cstdint>
#include <string_view>

namespace duet {

enum class TotalLabel : std::uint8_t {
  kNone,
  kPossible,  // Like "North Total", which could be a name too.
  kPlain,     // Like "Total:", "Total EUR" or "(12 rows)".
};

// Each takes a trimmed cell.
TotalLabel LabelOfTotal(std::string_view cell);
// Like "(000)", "EUR 000" or "$'000".
bool IsThousands(std::string_view cell);
// Like "EUR", "in €", "kg" or "[m/s]"; or the name of a type.
bool IsUnit(std::string_view cell);

}  // namespace duet
