// The labels of authenticated garbling. A label for 0 has colour 0, so the evaluator's label has its masked value for a
// colour.
//
// A gate is a plain half gate of the two masked values, to which each side adds its share of delta times the masks: the
// garbler's is key ^ share * delta, and the evaluator's is its MAC. The table's bit is what the new label's colour was.
#pragma once

#include <vector>

#include "engine/backends/authenticated/masks.h"
#include "engine/backends/yao/yao.h"

namespace duet {

class Labels final : public BlockMachine {
 public:
  Labels(const Plan& plan, const Context& context, const BitKey& key, Masks& masks, StreamIds& streams);

  // Each runs every gate and every check, and returns the bits of this side's outputs.
  Bits Garble();
  Bits Evaluate();

  void And(std::span<const SlotGate> gates) override;

 private:
  void NextInputs(Owner owner, std::span<Block> wires) override;
  // Returns the evaluator's outputs under their masks.
  Bits RunPlan();
  // These work on the piece's next gates, whose operands have been gathered.
  void GarbleGathered(std::span<MaskedAnd> gates);
  void EvaluateGathered(std::span<const MaskedAnd> gates);
  GateRun Gathered(std::size_t count) { return {gathered_.data(), 0, wiring_.data(), count}; }
  MutableBytes PieceBytes();
  void EndSegment();

  const Plan& plan_;
  const Context& context_;
  const BitKey& key_;
  Masks& masks_;
  const bool garbles_;
  const HalfGatesKernel& kernel_;
  const JobKeys keys_;
  Prg input_labels_;
  MacAccumulator operands_;  // The labels of each AND's masked inputs.
  MacAccumulator errors_;    // The MACs of the garbler's shares of each AND's error.
  Disclosure garblers_outputs_;

  std::span<MaskedAnd> segment_;
  std::size_t segment_used_ = 0;
  Bits masked_operands_;  // The segment's.
  std::uint64_t ands_done_ = 0;
  std::size_t piece_size_ = 0;
  std::size_t piece_used_ = 0;
  SecretVector<Block> piece_;     // Its tables, and then their bits.
  SecretVector<Block> tables_;    // Of the plain half gates.
  SecretVector<Block> gathered_;  // Pairs of operands, and then results.
  std::vector<SlotGate> wiring_;
};

}  // namespace duet
