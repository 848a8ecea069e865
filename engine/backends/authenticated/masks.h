// The wires' masks, which do not depend on any value. They run a segment of AND gates ahead of the labels.
#pragma once

#include <array>
#include <optional>

#include "engine/backends/authenticated/disclosure.h"
#include "engine/backends/bound/masked_inputs.h"
#include "engine/backends/yao/block_machine.h"
#include "engine/runtime/backend.h"

namespace duet {

// Each costs a round trip.
inline constexpr std::size_t kAndsPerSegment = 1 << 16;

struct MaskedAnd {
  SharedBit left;
  SharedBit right;
  SharedBit rest;  // left & right, ^ the output's mask.
  // Until the gate is opened, the key and the share for each opening. Afterwards, free for the labels.
  std::array<Block, 2> kept;
};

class Masks final : public BlockMachine {
 public:
  Masks(const Plan& plan, const Values& inputs, const Context& context, const BitKey& key, StreamIds& streams);

  static std::uint64_t Memory(const Plan& plan);

  // Gives up the last segment and returns the next, which is empty at the end. By then it has masked every input that
  // comes before the segment's last gate, or that comes at all if the segment is empty.
  std::span<MaskedAnd> NextSegment();
  MaskedInputs& inputs() { return inputs_; }

  Openings& openings() { return openings_; }
  // This side's shares of the masks of the peer's outputs.
  void SendOutputMasks() { to_peer_.Send(context_.peer); }
  // The whole masks of this side's.
  Bits ReceiveOutputMasks();

  void And(std::span<const SlotGate> gates) override;

 private:
  // Returns false at the plan's end.
  bool Advance();
  void KeepOutputs(const Sink& sink, std::span<const Slot> slots);
  void Open(std::span<MaskedAnd> segment);
  void NextInputs(Owner owner, std::span<Block> wires) override;

  const Plan& plan_;
  const Context& context_;
  const BitKey& key_;
  Openings openings_;
  Disclosure to_peer_;
  Disclosure from_peer_;
  Bits own_output_shares_;
  MaskedInputs inputs_;

  Sequence<Batch> batches_;
  std::optional<Batch> batch_;
  GateLoop loop_;
  AndTriples triples_{SecretArray<AndTriple>(0)};
  std::size_t triples_used_ = 0;
  SecretArray<MaskedAnd> ands_;  // A segment, and the rest of the level that ended it.
  std::size_t filled_ = 0;
  std::size_t opened_ = 0;
};

}  // namespace duet
