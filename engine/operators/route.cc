#include "engine/operators/route.h"

#include <algorithm>
#include <utility>

#include "engine/operators/labelled_rows.h"

namespace duet {
namespace {

Column KeysIn(BitMatrix& sheet, std::uint64_t rows) {
  Column keys(static_cast<std::uint32_t>(sheet.lines()), true, rows);
  sheet.Unslice(keys, 0, rows);
  return keys;
}

}  // namespace

void FindSwaps(BitMatrix* keys, std::uint64_t rows, BitMatrix& swaps, const std::function<void()>& tick) {
  Prg coins(Random<Block>());
  SecretVector<RowLabel> entering = RandomLabels<SecretVector>(rows, coins);
  SecretVector<RowLabel> leaving = keys != nullptr ? LabelsByKey<SecretVector>(KeysIn(*keys, rows), entering)
                                                   : RandomLabels<SecretVector>(rows, coins);
  std::fill_n(swaps[0], swaps.stride(), 0);
  PermuterRouter<SecretVector>(std::move(entering), std::move(leaving), coins).Route(swaps[0], tick);
}

std::uint64_t RoutingMemory(const Plan& plan, const Stage& stage) {
  const std::optional<RegisterId> keys = stage.routing.value().keys;
  const std::uint64_t key_bytes = keys ? StrideOf(plan.registers[*keys].bits) : 0;
  const std::uint64_t sorting = key_bytes + sizeof(std::uint64_t) * WordsOfSortKey(key_bytes) + 2 * sizeof(RowLabel);
  return stage.rows * std::max(sorting, PermuterRouter<SecretVector>::kBytesPerRow);
}

}  // namespace duet
