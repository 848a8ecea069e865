// Shows a party's texts to its partner, after the outputs of a semi-honest plan are opened. The job carried only their
// codes, and opened those to their owner alone, since a code tells how many of the owner's texts come before it.
//
//   each owner -> the other   for each such output, the spelling of every row, both at once
//
// The size follows from the rows and the type. A row that is padding or NULL, or whose view failed, was opened as code
// 0, which spells as zeros. So does a code that the dictionary lacks: an error there would tell an altered partner
// about the dictionary's size.
#pragma once

#include <memory>

#include "engine/runtime/operator.h"

namespace duet {

bool SendsTexts(const Signature& signature);

class SendTextsOperator final : public Operator {
 public:
  explicit SendTextsOperator(std::shared_ptr<const Computation> computation);

  void AddToHash(Hasher& hasher) const override;
  std::uint64_t scratch_bytes() const override;
  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override;
  void RunMessages(const Exchange& exchange) const override;

 private:
  struct Sent {
    std::size_t output;
    Party owner;
    std::size_t dictionary;
    Type spelling;
    std::uint64_t rows;

    std::uint64_t bytes() const { return StrideOf(spelling.width) * rows; }
  };

  std::shared_ptr<const Computation> computation_;
  std::vector<Sent> sent_;
};

}  // namespace duet
