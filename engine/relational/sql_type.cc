#include "engine/relational/sql_type.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

namespace duet::relational {

std::string SqlType::name() const {
  constexpr auto kNames = std::to_array<std::string_view>({"boolean", "smallint", "integer", "bigint", "numeric",
                                                           "real", "double precision", "date", "timestamp",
                                                           "timestamptz", "interval", "uuid", "text", "hash", "bits"});
  if (kind == Kind::kNumeric && precision > 0) return fmt::format("numeric({}, {})", precision, scale);
  if (is_text() && characters > 0) return fmt::format("{}({})", is_padded ? "char" : "varchar", characters);
  return std::string(kNames.at(static_cast<std::size_t>(kind)));
}

}  // namespace duet::relational
