// The labels of one party's input bits, made only as the batches need them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/backends/yao/scheme.h"
#include "engine/runtime/backend.h"
#include "engine/runtime/local_input_stream.h"

namespace duet {

// From FedBitsByStretch. No label is made for a stretch until the one before it is used up.
using Stretches = std::vector<std::uint64_t>;

// Hands out, in spans of any size, the labels that `refill` makes in blocks.
class LabelStream {
 public:
  explicit LabelStream(std::function<SecretArray<Block>()> refill) : refill_(std::move(refill)) {}

  void Refill();
  void Next(std::span<Block> labels);

 private:
  std::function<SecretArray<Block>()> refill_;
  SecretArray<Block> block_{0};
  std::size_t used_ = 0;
};

// The garbler's secret difference between the two labels of each input wire. Its lowest bit is 1.
class Differences {
 public:
  // `offset` must outlive it.
  Differences(const Scheme& scheme, const Block& offset) : free_xor_(scheme.free_xor), offset_(offset) {}

  // One for every label, or one for each.
  SecretArray<Block> For(std::size_t labels) const;
  // The labels for 0 as the scheme's wires.
  SecretArray<Block> Wires(SecretArray<Block> labels, const SecretArray<Block>& differences) const;

 private:
  bool free_xor_;
  const Block& offset_;
};

// The garbler's inputs. The evaluator's labels only have to look random to it, so it expands them from `seed` instead
// of receiving them one by one. The label for 0 is the expanded one ^ bit * difference.
LabelStream GarblersOwnLabels(Stretches bits, LocalInputStream& local_inputs, const Block& seed,
                              Differences differences);
LabelStream GarblersLabelsAtEvaluator(Stretches bits, const Block& seed);

// The evaluator's inputs, by correlated OT, one block of the supply at a time. The first block is transferred at once,
// so that the evaluator opens the conversation and the garbler answers with everything else.
LabelStream EvaluatorsLabelsAtGarbler(Stretches bits, const Context& context, Differences differences);
LabelStream EvaluatorsOwnLabels(Stretches bits, LocalInputStream& local_inputs, const Context& context);

}  // namespace duet
