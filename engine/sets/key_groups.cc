#include "engine/sets/key_groups.h"

#include "engine/sets/grouped_rows.h"
#include "engine/sets/parameters.h"

namespace duet {

std::vector<SharedRows> TotalsByKey(const ClearRows& keys, std::span<const SharedRows> columns,
                                    const std::function<void()>& tick) {
  GroupedKeys groups(keys, KeyHash(Random<Block>()), {}, tick);
  groups.TakeFingerprints();
  std::vector<SharedRows> totals;
  for (const SharedRows& column : columns) {
    RequireRows(*column, keys.rows());
    totals.push_back(groups.Totals(*column));
  }
  return totals;
}

std::uint64_t MemoryOfTotalsByKey(std::uint64_t rows) {
  return GroupedKeys::kMostBytesPerRow * rows + kSetScratchBytes;
}

}  // namespace duet
