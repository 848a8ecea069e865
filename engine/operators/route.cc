#include "engine/operators/route.h"

#include <algorithm>
#include <utility>

#include "engine/operators/labelled_rows.h"

namespace duet {

RouteOperator::RouteOperator(const std::vector<Register>& registers, std::uint64_t rows, std::optional<RegisterId> keys,
                             RegisterId swaps)
    : Operator({"route", rows, keys ? "the swaps that sort" : "random swaps", registers[swaps].owner}),
      key_bytes_(keys ? StrideOf(registers[*keys].bits) : 0),
      pairs_(registers[swaps].rows) {
  if (keys) reads_.push_back(*keys);
  writes_.push_back(swaps);
}

std::uint64_t RouteOperator::scratch_bytes() const {
  const std::uint64_t sorting = key_bytes_ + sizeof(std::uint64_t) * WordsOfSortKey(key_bytes_) + 2 * sizeof(RowLabel);
  return description_.rows * std::max(sorting, PermuterRouter<SecretVector>::kBytesPerRow);
}

void RouteOperator::RunAhead(ClearRegisters& clear) const {
  const std::uint64_t rows = description_.rows;
  Prg coins(Random<Block>());
  SecretVector<RowLabel> entering = RandomLabels<SecretVector>(rows, coins);
  const auto sorted = [&] {
    const SharedRows keys = clear.Find({Source::Kind::kRegister, reads_[0], description_.owner});
    return LabelsByKey<SecretVector>(keys->ToColumn(Unsigned(keys->width()), {}, true), entering);
  };
  SecretVector<RowLabel> leaving = reads_.empty() ? RandomLabels<SecretVector>(rows, coins) : sorted();
  const SharedRows swaps = Shared(ClearRows::PackedZeros(pairs_));
  PermuterRouter<SecretVector>(std::move(entering), std::move(leaving), coins)
      .Route(swaps->packed_words(), clear.tick());
  clear.Set(writes_[0], swaps);
}

}  // namespace duet
