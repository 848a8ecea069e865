// The table of the kinds of correlated randomness that protocols consume. Supplies and pools know a kind only by its
// row, so a new one is a row in kinds.cc, and in kind_info.h a Kind and perhaps an alternative of Correlations.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "engine/correlations/kind_info.h"

namespace duet {

std::span<const KindInfo> Kinds();
inline const KindInfo& Describe(Kind kind) { return Kinds()[static_cast<std::size_t>(kind)]; }
std::vector<std::string_view> KindNames();
// Returns null if no kind has that name.
const KindInfo* FindKind(std::string_view name);
// Throws BadInput, naming the kinds that there are.
Kind ParseKind(std::string_view name);

// A value for each kind.
template <typename T>
class ByKind {
 public:
  T& operator[](Kind kind) { return values_.at(static_cast<std::size_t>(kind)); }
  const T& operator[](Kind kind) const { return values_.at(static_cast<std::size_t>(kind)); }

 private:
  std::array<T, kKindCount> values_{};
};

}  // namespace duet
